"""The pass `flang-runtime`: which calls it leaves alone, and the errors of those that it expands."""

import re
from pathlib import Path

import pytest
from conftest import ROOT, TENURE, attempt, run

HERE = Path(__file__).parent / "fortran"
FLANG = ["flang-22", "-w"]
LAUNCHER = [TENURE, "cc"]
REMARKS = ["-Rpass=tenure", "-Rpass-missed=tenure"]
SMOOTH = ROOT / "examples/smooth.f90"
CALL = re.compile(r":(\d+):\d+: remark: call of _FortranA(\w+) (expanded|stays)")


def remarks(*command):
    done = attempt(*command, *REMARKS)
    assert done.returncode == 0, done.stderr
    return done.stderr


def test_each_call_is_expanded_or_stays_as_its_line_says():
    source = HERE / "calls.f90"
    said = remarks(*LAUNCHER, *FLANG, "-O2", "-mllvm", "-tenure-check", source, "-o", "lean")
    verdicts = {}
    for line, routine, verdict in CALL.findall(said):
        verdicts.setdefault((int(line), routine), set()).add(verdict)
    expected = {
        (number, routine): {verdict}
        for number, line in enumerate(source.read_text().splitlines(), 1)
        for routine, verdict in re.findall(r"! (\w+) (expanded|stays)", line)
    }
    assert len(expected) > 30
    assert "not built in" not in said  # The trial for a STAT= is not the user's call.
    assert {place: verdicts.get(place) for place in expected} == expected
    run(*FLANG, "-O2", source, "-o", "plain")
    assert run("./lean") == run("./plain") != ""


def test_errors_are_the_runtimes():
    source = HERE / "errors.f90"
    assert " stays: " not in remarks(*LAUNCHER, *FLANG, "-O2", source, "-o", "lean")
    run(*FLANG, "-O2", source, "-o", "plain")
    for case in range(1, 11):
        plain, lean = (attempt(program, str(case)) for program in ("./plain", "./lean"))
        assert plain.returncode != 0 and "fatal Fortran runtime error" in plain.stderr
        assert (lean.returncode, lean.stdout, lean.stderr) == (
            plain.returncode,
            plain.stdout,
            plain.stderr,
        )


@pytest.mark.parametrize("flags", ["-O1", "-O2", "-O3", "-O2 -flto -fuse-ld=lld"])
def test_swapped_arguments_survive_inlining(flags):
    run(*LAUNCHER, *FLANG, *flags.split(), HERE / "swapped.f90")
    assert run("./a.out").split() == ["40", "39", "3", "4", "4"]


def test_a_function_keeps_its_own_tags_and_is_not_inlined_by_a_linker():
    source = HERE / "swapped.f90"
    text = run(*LAUNCHER, *FLANG, "-O2", "-flto", "-S", "-emit-llvm", source, "-o", "-")
    assert "dummy arg data/_QMstepsFstepEold" in text
    assert re.search(r"noinline.*\ndefine .*@_QMstepsPstep\(", text)


@pytest.mark.parametrize("trims", [0, 2])
def test_only_so_many_calls_of_a_function_are_expanded(trims):
    """A section takes three calls of the runtime, and the limit falls between two of them."""
    header = "subroutine long(a, text)\n integer :: a(:, :)\n character(*) :: text\n"
    body = " print *, trim(text)\n" * trims + " call bump(a(1, :))\n" * 140
    Path("long.f90").write_text(
        "subroutine bump(x)\n integer :: x(3)\n x = x + 1\nend\n"
        f"{header}{body}end\n"
        f"interface\n{header}end\nend interface\n"
        "integer :: a(2, 3) = 0\ncall long(a, 'is  ')\nprint *, a\nend\n"
    )
    said = remarks(*LAUNCHER, *FLANG, "-O1", "long.f90")
    assert said.count(" expanded") == 400
    assert said.count("too many such calls") == 20 + trims
    assert run("./a.out").split() == ["is"] * trims + ["140", "0"] * 3


def test_sections_that_are_apart_need_no_temporary():
    """The program compares every pair of sections with loops, and asks for the allocations."""
    Path("count.c").write_text(
        "void *__real_malloc(unsigned long); static int calls; int mallocs_(void) { return calls; }"
        "void *__wrap_malloc(unsigned long n) { calls++; return __real_malloc(n); }"
    )
    run("clang-22", "-c", "count.c")
    only = ["-mllvm", "-tenure-passes=flang-runtime"]
    run(*LAUNCHER, *FLANG, "-O2", *only, HERE / "sections.f90", "count.o", "-Wl,--wrap=malloc")
    assert run("./a.out").split() == ["0", "wrong", "0", "needless"]


@pytest.mark.parametrize(
    "flags",
    [
        "-O0",
        "-O2 -mllvm -tenure-passes=none",
        "-O2 -mllvm -tenure-passes=dead-alloc",
        "-O2 -mllvm -tenure-keep-storage",
    ],
)
def test_it_does_not_run(flags):
    run(*LAUNCHER, *FLANG, *flags.split(), "-c", SMOOTH)
    assert "_FortranAAssign" in run("llvm-nm-22", "smooth.o").split()


def test_it_runs_alone():
    said = remarks(*LAUNCHER, *FLANG, "-O2", "-mllvm", "-tenure-passes=flang-runtime", "-c", SMOOTH)
    assert "_FortranAAssign expanded" in said and "allocation" not in said


def test_it_leaves_what_it_does_not_know():
    text = run(
        *FLANG, "-O2", "-S", "-emit-llvm", "-mllvm", "-opt-bisect-limit=0", SMOOTH, "-o", "-"
    )
    plugin = Path(TENURE).parent / "libtenure-llvm-22.so"

    def is_expanded(old, new):
        assert old in text
        command = [f"-load-pass-plugin={plugin}", "-passes=default<O2>", "-pass-remarks=tenure"]
        done = attempt("opt-22", *command, "-disable-output", stdin=text.replace(old, new))
        assert done.returncode == 0, done.stderr
        return "_FortranAAssign expanded" in done.stderr

    assert is_expanded("", "")
    triple = re.search(r'target triple = "[^-]*', text)[0]
    for old, new in [
        ("flang version 22.", "flang version 23."),
        ("i32 20240719", "i32 20260101"),
        (triple, 'target triple = "nvptx64'),
        ("attributes #0 = {", "attributes #0 = { sanitize_address"),
        ("attributes #0 = {", "attributes #0 = { optsize"),
        ("attributes #0 = {", "attributes #0 = { noinline optnone"),
        ("i8 27, i8 2, i8 0", "i8 27, i8 2, i8 4"),  # Another allocator.
        ("declare void @free(ptr)", "declare void @free(ptr) declare void @_FortranACUFInit()"),
    ]:
        assert not is_expanded(old, new), new


def test_a_component_that_was_given_a_polymorphic_value_is_copied_as_its_own_type():
    run(*LAUNCHER, *FLANG, "-O2", HERE / "sliced.f90")
    assert run("./a.out").split() == ["1", "2", "3", "4", "5", "6", "3", "20", "7"]


def test_norm2_follows_the_rounding_mode_and_sets_the_flags():
    said = remarks(*LAUNCHER, *FLANG, "-O2", HERE / "rounding.f90")
    assert said.count("_FortranANorm2_") == said.count(" expanded") == 3
    assert run("./a.out").split() == ["T", "T"]
