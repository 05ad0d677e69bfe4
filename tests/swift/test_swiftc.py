"""`tenure cc swiftc`, beside plain `swiftc`."""

import re
import shutil
from pathlib import Path

import pytest
from conftest import ROOT, attempt, outcome, run
from toolchain import swift_folder

LAUNCHER = ["tenure", "cc"]
EXAMPLE = (ROOT / "examples/tree.swift").read_text()
TREE, SIZE, MAIN = EXAMPLE.split("\n\n")
# Reports the number of retains at exit. Swift's retain keeps more registers than a C function does.
COUNTER = r"""#include <stdio.h>
__attribute__((visibility("hidden"))) unsigned long retains;
__attribute__((destructor)) static void report(void) { fprintf(stderr, "%lu", retains); }
__asm__(".text; .globl __wrap_swift_retain\n"
        "__wrap_swift_retain: lock incq retains(%rip); jmp __real_swift_retain@PLT");
"""


@pytest.fixture
def inside():
    with swift_folder() as words:
        yield words


def write(**sources):
    for name, text in sources.items():
        Path(f"{name}.swift").write_text(text)
    return [f"{name}.swift" for name in sources]


def compare(inside, *arguments):
    """Builds and runs both ways. Gives the share of retains that is left, and tenure's notes."""
    run("cc", "-fPIC", "-c", "-x", "c", "-", "-o", "counter.o", stdin=COUNTER)
    counting = ["counter.o", "-Xlinker", "--wrap=swift_retain", "-o", "program"]
    results = []
    for launcher in ([], LAUNCHER):
        build = attempt(*inside, *launcher, "swiftc", *arguments, *counting)
        assert build.returncode == 0, build.stderr
        results.append(attempt(*inside, "./program"))
    plain, launched = results
    assert (launched.returncode, launched.stdout) == (0, plain.stdout) and plain.stdout != ""
    return int(launched.stderr) / int(plain.stderr), build.stderr


def assert_gain(inside, *arguments):
    share, notes = compare(inside, *arguments)
    assert share < 0.1 and notes == ""


def test_the_page(inside):
    shutil.copytree(ROOT / "examples", "examples")
    [commands] = re.findall(r"(?ms)^```console\n(.*?)^```", (ROOT / "docs/swift.md").read_text())
    assert run(*inside, "sh", "-e", stdin=commands) == "8191\n"
    assert_gain(inside, "-O", "examples/tree.swift")


def test_a_private_class(inside):
    text = EXAMPLE.replace("final class", "private final class").replace("func", "private func")
    assert_gain(inside, "-O", *write(main=text + "print(type(of: [Tree(depth: 0)]))\n"))


def test_dispatch(inside):
    main = """
let group = DispatchGroup(), queue = DispatchQueue(label: "sizes")
for depth in 10...12 { queue.async(group: group) { print(size(Tree(depth: depth))) } }
group.wait()
"""
    assert_gain(inside, "-O", *write(main=f"import Dispatch\n{TREE}\n{SIZE}\n{main}"))


def test_a_function_with_a_generic_closure_an_array_and_an_error(inside):
    size = """
struct TooDeep: Error { let path: [Int] }
@inline(never) func apply<T>(_ value: T, _ body: (T) throws -> Int) rethrows -> Int { try body(value) }
@inline(never) func size(_ tree: Tree?, _ depth: Int = 0) throws -> Int {
  guard let tree else { return 0 }
  if depth > 20 { throw TooDeep(path: [1, 2, 3]) }
  if depth == 0 { print(String(decoding: Array("tree".utf8), as: UTF8.self).dropFirst().description) }
  return try 1 + size(tree.left, depth + 1) + size(tree.right, depth + 1)
}
print(try size(Tree(depth: 12)))
"""
    assert_gain(inside, "-O", *write(main=TREE + size))


@pytest.mark.parametrize(
    "flags",
    ["-O", "-O -g", "-Osize -wmo", "-O -g -wmo -num-threads 2"],
)
def test_several_files(inside, flags):
    sources = write(main=MAIN, other="func other() {}", **{"tree size": f"{TREE}\n{SIZE}"})
    assert_gain(inside, *flags.split(), "-module-name", "trees", *sources)


@pytest.mark.parametrize("flags", [["-O"], ["-O", "-g"]])
def test_a_retain_that_moves_to_the_branch_that_needs_it(inside, flags):
    text = """
final class Cell {
  var next: Cell?
  init(_ next: Cell?) { self.next = next }
}
@inline(never) func length(_ cell: Cell?) -> Int { cell == nil ? 0 : 1 + length(cell!.next) }
@inline(never) func step(_ cell: Cell, _ round: Int) -> Int {
  let next = cell.next
  if round % 1000 != length(next) { return 1 }
  cell.next = Cell(Cell(nil))
  return length(next)
}
let first = Cell(Cell(Cell(nil)))
print((1...10000).reduce(0) { $0 + step(first, $1) })
"""
    share, notes = compare(inside, *flags, *write(main=text))
    assert 0 < share < 0.1 and notes == ""


def test_one_job_for_several_objects(inside):
    flags = ["-O", "-enable-batch-mode", "-j1", "-module-name", "trees", "-c"]
    sources = write(main=MAIN, tree=f"{TREE}\n{SIZE}")
    retains = []
    for launcher in ([], LAUNCHER):
        run(*inside, *launcher, "swiftc", *flags, *sources)
        retains.append(run("objdump", "-r", "tree.o").count("swift_retain"))
    run(*inside, "swiftc", "main.o", "tree.o", "-o", "program")
    assert retains[1] < retains[0] and run(*inside, "./program") == "8191\n"


def test_a_library_and_its_module(inside):
    library = f"{TREE}\n{SIZE}\npublic func total() -> Int {{ size(Tree(depth: 12)) }}"
    flags = ["-O", "-wmo", "-emit-module", "-emit-library", *write(trees=library)]
    made = []
    for launcher in ([], LAUNCHER):
        run(*inside, *launcher, "swiftc", *flags)
        symbols = run("nm", "-D", "--defined-only", "--format=just-symbols", "libtrees.so")
        retains = run("objdump", "-d", "libtrees.so").count("<swift_retain@plt>")
        made.append((retains, symbols, Path("trees.swiftmodule").read_bytes()))
    assert made[1][0] < made[0][0] and made[1][1:] == made[0][1:]
    run(*inside, "swiftc", "-I.", "-L.", "-ltrees", *write(main="import trees\nprint(total())"))
    assert run(*inside, "./main") == "8191\n"


def test_debug_information_is_that_of_the_source(inside):
    found = []
    for launcher in ([], LAUNCHER):
        run(*inside, *launcher, "swiftc", "-O", "-g", "-c", *write(main=EXAMPLE))
        names = re.findall(
            r"DW_AT_(?:name|decl_file|decl_line).*", run("llvm-dwarfdump-22", "main.o")
        )
        found.append((set(names), Path("main.o").read_bytes()))
    assert found[0][0] == found[1][0] != set() and found[0][1] != found[1][1]
    assert b"tenure-" not in found[1][1]


@pytest.mark.parametrize(
    "tail, flags",
    [
        ("func f() { var unused = 1 }", ["-c"]),
        ("func f() { var unused = 1 }", ["-c", "-warnings-as-errors"]),
        ("let wrong: Int = size", []),
        ("", ["-no-such-flag"]),
        ("", ["--version"]),
    ],
    ids=["warning", "warning as error", "error", "flag", "version"],
)
def test_messages_status_and_files_are_the_compilers(inside, tail, flags):
    sources = write(main=EXAMPLE + tail)
    command = ["swiftc", "-O", *sources, *flags]
    expected = outcome(*inside, *command)
    assert outcome(*inside, *LAUNCHER, *command) == expected and expected[1] + expected[2] != ""


def assert_plain(inside, reason, *arguments, compiler="swiftc"):
    run(*inside, "swiftc", "-c", *arguments)
    objects = {path: path.read_bytes() for path in Path().glob("*.o")}
    for path in objects:
        path.unlink()
    done = attempt(*inside, *LAUNCHER, compiler, "-c", *arguments)
    assert done.returncode == 0 and {path: path.read_bytes() for path in objects} == objects != {}
    assert re.fullmatch(rf"tenure: note: .* is compiled as usual: .*{reason}.*\n", done.stderr)


@pytest.mark.parametrize(
    "flags, reason", [("-Onone", "optimisation is off"), ("-O -profile-generate", "-profile-")]
)
def test_where_it_cannot_act_it_says_why(inside, flags, reason):
    assert_plain(inside, reason, *flags.split(), *write(main=EXAMPLE))


def with_deinit(body):
    return f"var count = 0\nfinal class Noisy {{\n  var id = 0, next: Noisy?\n  deinit {{ {body} }}\n}}\n"


@pytest.mark.parametrize(
    "body", ["print(id)", "count = id", "count += id", "count *= 2", "if count < 5 { count += 1 }"]
)
def test_a_deinit_that_could_show_the_order_of_deaths(inside, body):
    assert_plain(inside, "Noisy.deinit", "-O", *write(main=with_deinit(body) + EXAMPLE))


def test_such_a_deinit_in_another_file(inside):
    sources = write(main=EXAMPLE, noisy=with_deinit("print(id)"))
    assert_plain(inside, "Noisy.deinit", "-O", "-module-name", "trees", *sources)


HANDLE = """
open class Handle {
  public let name: String
  public init(_ name: String) { self.name = name }
  deinit { print("closed", name) }
}
@inline(never) public func join(_ a: Handle?, _ b: Handle?) { print(a!.name, b!.name) }
"""


def test_such_a_deinit_in_another_module(inside):
    run(*inside, "swiftc", "-O", "-emit-module", "-emit-library", *write(handles=HANDLE))
    work = """
@inline(never) func work() {
  let outer = Handle("outer"), inner = Handle("inner")
  join(outer, inner)
}
work()
"""
    main = write(main=f"import handles\n{EXAMPLE}{work}")
    share, notes = compare(inside, "-O", "-I.", "-L.", "-lhandles", *main)
    assert share < 0.1 and "part of main.swift" in notes and "a deinitialiser of handles" in notes


def test_a_deinit_that_only_counts(inside):
    assert_gain(inside, "-O", *write(main=with_deinit("count += 1") + EXAMPLE))


def with_frontend(inside, script):
    """A swiftc whose front end runs `script` on the output `$out` of each job that succeeds."""
    frontend = run(*inside, "swiftc", "-###", "-print-target-info").split()[0]
    Path("bin/frontend").write_text(
        f'#!/bin/sh\n{frontend} "$@" || exit\nfor out; do :; done\n{script}\n'
    )
    Path("bin/odd-swiftc").write_text(
        '#!/bin/sh\n[ "$1" = "-###" ] && exec echo "$PWD/bin/frontend -frontend -c"\nexec swiftc "$@"\n'
    )
    for name in ("frontend", "odd-swiftc"):
        Path("bin", name).chmod(0o755)
    return "odd-swiftc"


@pytest.mark.parametrize(
    "script, reason",
    [
        ("case $out in */subset.ll) sed -i s/sadd.with/ssub.with/ $out;; esac", "read back"),
        (
            "case $out in */subset.ll) sed -i '/call.*size/s/(i64 %[0-9]*)/(i64 %0)/' $out;; esac",
            "read back",
        ),
        ("case $out in */subset.ll) exit 1;; esac", "its own SIL back"),
        ("case $out in */0.ll) sed -i 's/c\"left/c\"LEFT/' $out;; esac", "another object"),
    ],
    ids=["other instruction", "other operand", "unreadable", "other data"],
)
def test_a_round_trip_that_is_not_faithful_is_not_used(inside, script, reason):
    compiler = with_frontend(inside, script)
    assert_plain(inside, reason, "-O", *write(main=EXAMPLE), compiler=compiler)


def test_a_function_that_swift_cannot_read_back_keeps_its_counts_alone(inside):
    # Swift prints both generic parameters as T, and its error has no place.
    unreadable = """
public class Outer<T> {
  public class Inner<T> { var next: Inner? }
  public func isShort(_ list: Inner<T>?) -> Bool {
    guard let list else { return true }
    return list.next == nil
  }
}
"""
    share, notes = compare(inside, "-O", "-suppress-warnings", *write(main=unreadable + EXAMPLE))
    assert share < 0.1 and "part of main.swift" in notes and "isShort" in notes
