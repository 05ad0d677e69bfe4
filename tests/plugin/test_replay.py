"""The plugin makes the edits that the command makes to the text."""

import re
from pathlib import Path

import pytest
from conftest import LIT, TENURE, attempt, run

PLUGIN = Path(TENURE).with_name("libtenure-llvm-22.so")


def opt(text, *flags):
    return attempt("opt-22", f"-load-pass-plugin={PLUGIN}", "-S", *flags, stdin=text)


def without_names(text):
    done = opt(text, "-passes=strip,strip-dead-prototypes")
    assert done.returncode == 0, done.stderr
    return done.stdout


def functions(text):
    """With each group of attributes written out."""
    groups = dict(re.findall(r"(?m)^attributes (#\d+) = (.*)", text))
    text = re.sub(r" #\d+", lambda group: " " + groups[group[0][1:]], text)
    text = re.sub(r"!\d+| *; preds.*", "", text)
    return re.findall(r"(?ms)^define .*?^}", text)


def test_each_case_of_the_passes():
    edited = 0
    for path in sorted(LIT.rglob("*.ll")):
        # On Linux the plugin has areas, and text has none.
        source = path.read_text(errors="replace").replace("-linux-gnu", "-freebsd")
        read = opt(source, "-passes=verify")
        # LLVM refuses some of what the reader is tested on, and text cannot renumber such labels.
        if read.returncode or "blockaddress(" in read.stdout:
            continue
        replayed = opt(read.stdout, "-passes=tenure", "-pass-remarks-missed=tenure")
        assert replayed.returncode == 0, f"{path}: {replayed.stderr}"
        assert not re.search("verifier|edit|LLVM meant|expected", replayed.stderr), path
        before, ours, text = (
            functions(without_names(module))
            for module in (read.stdout, replayed.stdout, run(TENURE, stdin=read.stdout))
        )
        for function, as_text, old in zip(ours, text, before, strict=True):
            # The plugin does not take every function, but those that it changes it changes alike.
            assert function == old or function == as_text, f"{path}\n{function}\n{as_text}"
            edited += function != old
    assert edited > 40


PAIR = """
declare void @swift_retain(ptr)
declare void @swift_release(ptr)
define void @%s(ptr %%x) %s {
  call void @swift_retain(ptr %%x)
  call void @swift_release(ptr %%x)
  ret void
}
"""


def test_bitcode():
    run("llvm-as-22", "-o", "a.bc", stdin=PAIR % ("f", ""))
    assert "call" not in run(
        "opt-22", f"-load-pass-plugin={PLUGIN}", "-passes=tenure", "-S", "a.bc"
    )


def test_optnone():
    assert opt(PAIR % ("f", "noinline optnone"), "-passes=tenure").stdout.count("call") == 2


@pytest.mark.parametrize(
    "callee", ["linkonce_odr i1 @reads(ptr %p)", "i1 @reads(ptr %p) noinline optnone"]
)
def test_a_callee_that_is_not_edited_is_still_read(callee):
    text = f"""
declare ptr @swift_allocObject()
declare void @swift_retain(ptr)
declare void @swift_release(ptr)
declare i1 @swift_isUniquelyReferenced_native(ptr)
define {callee} {{
  %unique = call i1 @swift_isUniquelyReferenced_native(ptr %p)
  ret i1 %unique
}}
define i1 @f() {{
  %p = call ptr @swift_allocObject()
  call void @swift_retain(ptr %p)
  %unique = call i1 @reads(ptr %p)
  call void @swift_release(ptr %p)
  call void @swift_release(ptr %p)
  ret i1 %unique
}}"""
    assert "call void @swift_retain" in opt(text, "-passes=tenure").stdout
    unseen = text.replace("call i1 @reads", "call i1 @unseen") + "\ndeclare i1 @unseen(ptr)"
    assert "call void @swift_retain" not in opt(unseen, "-passes=tenure").stdout


def test_a_function_whose_labels_are_values():
    jump = "indirectbr ptr blockaddress(@f, %next), [label %next]\nnext:\n  ret void"
    edited = opt(
        (PAIR % ("f", "")).replace("ret void", jump), "-passes=tenure", "-tenure-check"
    ).stdout
    assert "blockaddress(@f, %next)" in edited and "call" not in edited


@pytest.mark.parametrize(("limit", "left"), [(0, 4), (1, 4), (2, 2), (3, 0)])
def test_bisection_takes_one_function_at_a_time(limit, left):
    text = PAIR % ("f", "") + (PAIR % ("g", "")).split("\n", 3)[3]
    done = opt(text, "-passes=tenure", f"-opt-bisect-limit={limit}")
    assert done.stdout.count("call") == left


# The copy of @handler is not valid, because @parent is only declared beside it.
UNREPLAYABLE = """
define void @parent() {
  %slot = alloca i32
  call void (...) @llvm.localescape(ptr %slot)
  call void @other(ptr %slot)
  ret void
}
declare void @other(ptr)
define ptr @handler(ptr %x) {
  call void @swift_retain(ptr %x)
  call void @swift_release(ptr %x)
  %found = call ptr @llvm.localrecover(ptr @parent, ptr %x, i32 0)
  ret ptr %found
}
"""


def test_edits_that_cannot_all_be_made_leave_everything_as_it_was():
    text = PAIR % ("f", "") + UNREPLAYABLE
    done = opt(text, "-passes=tenure", "-pass-remarks-missed=tenure", "-pass-remarks=tenure")
    assert done.stdout == opt(text, "-passes=verify").stdout
    assert re.fullmatch(r".*function left alone: LLVM's verifier says.*\n", done.stderr)
    assert "in handler" in opt(text, "-passes=tenure", "-tenure-check").stderr


@pytest.mark.parametrize(
    ("free", "goes"),
    [
        ("declare void @free(ptr)", True),
        ("define internal void @free(ptr %p) optnone noinline {\n ret void\n}", False),
        ("@free = alias void (ptr), ptr @own\ndefine void @own(ptr %p) {\n ret void\n}", False),
        ("declare void @free(ptr) nobuiltin", False),
    ],
)
def test_what_a_callee_is_comes_from_the_whole_module(free, goes):
    text = f"""{free}
declare ptr @malloc(i64)
define void @f() {{
  %p = call ptr @malloc(i64 8)
  call void @free(ptr %p)
  ret void
}}"""
    done = opt(text, "-passes=tenure", "-tenure-passes=dead-alloc", "-tenure-check")
    assert done.returncode == 0 and ("call ptr @malloc" not in done.stdout) == goes
