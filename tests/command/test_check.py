"""`tenure check`, on one module and on two."""

import re
from pathlib import Path

import pytest
from conftest import LIT, ROOT, TENURE, attempt, run

STEPS = {
    "+": "async.runtime.add_ref %t {count = 1 : i64} : !async.token",
    "-": "async.runtime.drop_ref %t {count = 1 : i64} : !async.token",
    "u": "async.runtime.await %t : !async.token",
    "t": "func.call @take(%t) : (!async.token) -> ()",
    "s": "%z = arith.select %c, %t, %o : !async.token",
    "Z": "async.runtime.add_ref %z {count = 1 : i64} : !async.token",
    "z": "async.runtime.drop_ref %z {count = 1 : i64} : !async.token",
    "o": "async.runtime.drop_ref %o {count = 1 : i64} : !async.token",
    "(": "scf.for %i = %n to %n step %n {",
    ")": "}",
}


def check(*programs):
    """Each program is a function that owns %t, with a letter for each line from line 3 on."""
    for index, steps in enumerate(programs):
        Path(f"{index}.mlir").write_text(
            "func.func private @take(!async.token)\n"
            "func.func @f(%t: !async.token, %n: index, %o: !async.token, %c: i1) {\n"
            + "".join(f"  {STEPS[step]}\n" for step in steps)
            + "  return\n}\n"
        )
    return attempt(TENURE, "check", *(f"{index}.mlir" for index in range(len(programs))))


@pytest.mark.parametrize("before, after", [("+u--", "u-"), ("+t-", "t"), ("(+u-)-", "(u)-")])
def test_a_right_rewrite_is_proved(before, after):
    done = check(before, after)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    "before, after", [("+tu-", "tu"), ("(+t)-", "(t)"), ("+u--", "+u-"), ("u-", "-u")]
)
def test_a_wrong_rewrite_is_shown_with_its_path(before, after):
    done = check(before, after)
    assert done.returncode == 1
    assert re.match(r"[01].mlir:\d+:\d+: error: .*\n.*\n.*\^\n.*: note: ", done.stderr)


def test_an_object_that_has_died_is_followed_through_a_select():
    assert check("+tsZ-zo", "tsZzo").returncode == 1
    assert check("+usZ--zo", "usZ-zo").returncode == 0


def test_a_fault_that_was_there_is_not_the_rewrites():
    assert check("+-uu", "uu").returncode == 0


def test_another_program_is_undecided():
    assert check("uu-", "u-").returncode == 2


@pytest.mark.parametrize("steps, line", [("-u", 4), ("--", 4), ("t-", 4), ("++u-", 7)])
def test_definite_errors(steps, line):
    done = check(steps)
    assert done.returncode == 1 and re.match(rf"0.mlir:{line}:3: error: ", done.stderr)


def test_a_double_free():
    text = "define void @f() {\n  %p = call ptr @malloc(i64 1)\n"
    text += "  call void @free(ptr %p)\n" * 2 + "  ret void\n}\n"
    assert attempt(TENURE, "check", stdin=text).stderr.startswith("<stdin>:4:3: error: ")


def test_no_false_error():
    assert attempt(TENURE, "check", ROOT / "examples/calls.mlir").stderr == ""
    assert check("+u-").returncode == 0  # It may be meant to borrow.


def test_names_and_spelling_may_differ():
    source = LIT / "mlir/cancel.mlir"
    generic = run("mlir-opt-22", "--mlir-print-op-generic", stdin=run(TENURE, source))
    Path("after.mlir").write_text(generic)
    assert attempt(TENURE, "check", source, "after.mlir").returncode == 0


def test_a_stored_reference_must_not_become_the_only_one():
    source = LIT / "sil/must-keep.sil"
    Path("after.sil").write_text(re.sub(r"  strong_re\w+ %3 .*\n", "", source.read_text()))
    assert "to be the only one" in attempt(TENURE, "check", source, "after.sil").stderr
