"""The model format: its tests, `extends`, failure stores, and files of version 1."""

from pathlib import Path

import pytest
from conftest import LIT, ROOT, TENURE, attempt, run

# The models and the example of release 0.1.0. These never change.
VERSION_1 = sorted((Path(__file__).parent / "version1").glob("*.yaml"))
HEAD = "version: {}\nname: own\nformat: {}\n"


def under(model, text, version=2):
    format = "mlir" if "func.func" in text else "llvm"
    Path("own.yaml").write_text(HEAD.format(version, format) + model)
    return run(TENURE, "--check", "--model=own.yaml", f"--format={format}", stdin=text)


@pytest.mark.parametrize(
    "sample",
    [
        "dead-alloc/alias.mlir",
        "dead-alloc/escapes.mlir",
        "dead-alloc/memref.mlir",
        "dead-alloc/new.ll",
        "dead-alloc/private.mlir",
        "frame/remat.ll",
        "llvm/numba.ll",
        "llvm/numba-must-keep.ll",
        "llvm/objc.ll",
        "llvm/swift-must-keep.ll",
        "mlir/cancel.mlir",
        "mlir/must-keep.mlir",
        "mlir/run.mlir",
        "sil/must-keep.sil",
        "sil/refcount.sil",
    ],
)
def test_the_models_of_version_1_mean_what_their_successors_do(sample):
    flags = ["--check", "--passes=refcount,dead-alloc,remat", LIT / sample]
    old = [f"--model={path}" for path in VERSION_1]
    assert len(old) == 11 and run(TENURE, *old, *flags) == run(TENURE, *flags)


def test_the_example_of_version_1_means_what_its_successor_does():
    folder = ROOT / "examples/own-runtime"
    text = run("clang-22", "-O2", "-S", "-emit-llvm", folder / "program.c", "-o", "-")
    old = run(TENURE, f"--model={VERSION_1[0].with_name('box.yaml')}", stdin=text)
    assert old == run(TENURE, f"--model={folder / 'box.yaml'}", stdin=text) != text


RESULTS = """
define void @f(ptr %x) {
  call void @hold(ptr %x)
  %y = call ptr @make(ptr %x)
  call void @drop(ptr %y)
  ret void
}
declare void @hold(ptr)
declare void @drop(ptr)
declare ptr @make(ptr)
"""


@pytest.mark.parametrize(
    "old, new, left",
    [
        ("operand", "result-aliases: operand", 0),
        ("part", "result-aliases: part", 2),
        ("new", "result-aliases: nothing", 2),
        ("null", "result-null: true", 1),
        ("reserved", "result-reserves: true", 2),
    ],
)
def test_result_is_becomes_one_of_several_keys(old, new, left):
    model = "functions: {hold: retain, drop: release, make: {effects: [], operands: ignore, %s}}"
    result = under(model % new, RESULTS)
    assert result == under(model % f"result-is: '{old}'", RESULTS, version=1)
    assert result.count("call void") == left


def is_erased(model, rest, version=2, aliases=""):
    text = f"{aliases}func.func @f() {{\n  %kept = my.alloc {rest}\n  return\n}}\n"
    return "my.alloc" not in under(model, text, version)


@pytest.mark.parametrize(
    "rest, found",
    [
        ("{kept} : !my.a", True),
        (": !my.unkept_thing", True),
        ('{kind = "kept"} : !my.a', True),
        ("@kept : !my.a", True),
        ('{url = "a // loc("} : !my.kept', True),
        (": !my.a", False),
        (': !my.a loc("kept.py":1:1)', False),
        ("// kept\n : !my.a", False),
    ],
)
def test_the_texts_of_version_1_are_found_anywhere_in_the_operation_itself(rest, found):
    entry = "operations: {my.alloc: {role: pure, allocates: heap%s}}\n"
    assert is_erased("keep-mentions: kept\n" + entry % "", rest, version=1) != found
    assert is_erased(entry % ", storage-needs: kept", rest, version=1) == found


@pytest.mark.parametrize(
    "test, rest, is_own, is_anywhere",
    [
        ("type: f32", ": f32", True, True),
        ("type: f32", ": memref<?x4xf32>", False, True),
        ("type: f32", "{of = f32} : i8", False, True),
        ("type: f32", ': !my.a<"f32">', False, False),
        ("type: '!my.a'", ": !my.a<i8>", True, True),
        ("type: '!my.a'", ": !my.ab", False, False),
        ("type: '!my.a*'", ": !my.ab", True, True),
        ("type: '!my.a<i8>'", ": !my.a< i8 >", True, True),
        ("type: '!my.a<i8>'", ": !my.a<i16>", False, False),
        ("attribute: pinned", "pinned : i8", True, True),
        ("attribute: pinned", "{a = 1, pinned} : i8", True, True),
        ("attribute: pinned", "{a = #my.flags<b, pinned>} : i8", False, True),
        ("attribute: pinned", "{unpinned, pinned_once} : i8", False, False),
        ("attribute: n = 1", "{n = 1 : i64} : i8", True, True),
        ("attribute: n = 1", "{n = 12 : i64} : i8", False, False),
    ],
)
def test_types_and_attributes(test, rest, is_own, is_anywhere):
    model = "operations: {my.alloc: {role: pure, allocates: heap, %s: {%s}}}"
    assert is_erased(model % ("storage-if", test), rest) == is_own
    assert is_erased(model % ("storage-unless", test), rest) != is_anywhere


@pytest.mark.parametrize("depth, erased", [(4, True), (15, False), (60, False)])
def test_storage_stays_where_aliases_stand_for_too_much(depth, erased):
    model = "operations: {my.alloc: {role: pure, allocates: heap, storage-unless: {type: f32}}}"
    aliases = "!t0 = i8\n" + "".join(f"!t{i + 1} = tuple<!t{i}, !t{i}>\n" for i in range(depth))
    assert is_erased(model, f": !t{depth}", aliases=aliases) == erased


HELD = """
define i8 @f(ptr %x) {
  %unread = call ptr @NRT_MemInfo_alloc(i64 8)
  call void @NRT_decref(ptr %unread)
  call void @NRT_incref(ptr %x)
  call void @unknown()
  %first = load i8, ptr %x
  call void @NRT_decref(ptr %x)
  ret i8 %first
}
declare ptr @NRT_MemInfo_alloc(i64)
declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
declare void @unknown()
"""


def test_a_model_that_extends_another_changes_only_what_it_says():
    assert "call void @NRT" not in under("extends: numba", HELD)
    weaker = "extends: numba\ncounting: {arguments: unknown}\n"
    assert under(weaker, HELD).count("call void @NRT") == 2
    assert "call void @NRT" not in under(weaker + "functions: {unknown: {effects: []}}", HELD)


FAILING = """
define void @f(ptr %x, ptr %status, i1 %c) {
  call void @hold(ptr %x)
  br i1 %c, label %fail, label %pass
fail:
  STORE
  ret void
pass:
  call void @drop(ptr %x)
  ret void
}
declare void @hold(ptr)
declare void @drop(ptr)
@error = external global i8
!0 = !{}
"""


@pytest.mark.parametrize(
    "store, fails",
    [
        ("store ptr @error, ptr %status", True),
        ("store ptr null, ptr %status", False),
        ("store ptr @error, ptr %x", False),
        ("store ptr null, ptr %status, !raises !0", True),
        ("store ptr @error, ptr %status\n  store ptr null, ptr %status", False),
    ],
)
def test_a_model_says_which_stores_report_a_failure(store, fails):
    text = FAILING.replace("STORE", store)
    model = "functions: {hold: retain, drop: release}\ncounting: {arguments: held, %s}\n"
    stores = "failure-stores: {parameter: status, metadata: raises}"
    result = under(model % "failures: leak" + stores, text)
    assert result == under(model % "failure-output: [status, raises]", text, version=1)
    assert ("call void @hold" not in result) == fails
    assert "call void @hold" in under(model % "failures: clean-up" + stores, text)


@pytest.mark.parametrize(
    "version, model, error",
    [
        (2, "keep-mentions: a", "4:1: error: 'keep-mentions' is only in version 1"),
        (2, "functions: {a: {result-is: new}}", "4:17: error: 'result-is' is only in version 1"),
        (1, "extends: numba", "4:1: error: 'extends' is only in version 2"),
        (2, "extends: async", "4:10: error: no earlier model of this format is named 'async'"),
        (2, "storage-unless: {type: i8}", "4:24: error: 'type' does not apply to this format"),
        (2, "functions: {a: {dispatches: true}}", "4:29: error: 'dispatches' does not apply"),
        (2, "functions: {a: {result-null: true, result-owns: 1}}", "4:30: error: a null result"),
        (
            2,
            "functions: {a: {block: {size-operand: 1, old-operand: 0, align: 8, unwritten: zero}}}",
            "4:24: error: a block has one source of contents",
        ),
    ],
)
def test_a_misplaced_key_is_a_located_error(version, model, error):
    Path("own.yaml").write_text(HEAD.format(version, "llvm") + model)
    done = attempt(TENURE, "--model=own.yaml", stdin="")
    assert done.returncode == 1 and done.stderr.startswith(f"own.yaml:{error}")
