"""Files as people save them, and files that are wrong."""

import os
import re
import subprocess
import time
from pathlib import Path

import pytest
from conftest import LIT, ROOT, TENURE, attempt, optimise, run

SAMPLES = ["mlir/cancel.mlir", "llvm/numba.ll", "sil/refcount.sil", "frame/remat.ll"]
SAVED_AS = {
    "crlf": lambda text: text.replace(b"\n", b"\r\n"),
    "bom": lambda text: b"\xef\xbb\xbf" + text,
    "tabs": lambda text: text.replace(b"\n  ", b"\n\t"),
    "no-last-newline": lambda text: text.rstrip(b"\n"),
}


@pytest.mark.parametrize("form", SAVED_AS)
@pytest.mark.parametrize("sample", SAMPLES)
def test_the_way_of_saving_changes_nothing_else(sample, form):
    clean, save = (LIT / sample).read_bytes(), SAVED_AS[form]
    assert optimise(clean) != clean
    assert optimise(save(clean)) == save(optimise(clean))


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_model_may_be_saved_in_any_way(form):
    model = (
        b"version: 1\nname: own\nformat: llvm\nfunctions: {\n  hold: retain,\n  drop: release}\n"
    )
    Path("größe.yaml").write_bytes(SAVED_AS[form](model))
    text = "define void @f(ptr %p) {\n  call void @hold(ptr %p)\n  call void @drop(ptr %p)\n"
    assert "call" not in optimise(text + "  ret void\n}\n", "--model=größe.yaml")


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_lone_carriage_return_ends_a_line(sample):
    def lines(text):
        return [line.strip() for line in text.splitlines() if line.strip()]

    text = (LIT / sample).read_bytes()
    assert lines(optimise(text.replace(b"\n", b"\r"))) == lines(optimise(text))


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_cut_off_file_is_a_located_error_and_loses_nothing(sample):
    text, name = (LIT / sample).read_text(), "cut" + Path(sample).suffix
    Path("out").write_text("earlier")
    for end in re.finditer(r"(?m)^}", text):
        Path(name).write_text(text[: end.start() - 3])
        done = attempt(TENURE, name, "-o", "out")
        assert done.returncode == 1
        assert re.fullmatch(rf"{name}:\d+:\d+: error: .*\n.*\n\s*\^\n", done.stderr)
    assert sorted(path.name for path in Path().iterdir()) == [name, "out"]
    assert Path("out").read_text() == "earlier"


def test_the_caret_stands_under_the_fault():
    done = attempt(TENURE, "--passes=verify", stdin="func.func @é() {\n\t/**/\n}\n")
    assert done.stderr == "<stdin>:2:2: error: expected an operation\n\t/**/\n\t^\n"


@pytest.mark.parametrize(
    "magic, tool", [(b"ML\xefR\x0d", b"mlir-opt"), (b"BC\xc0\xde\x35", b"llvm-dis")]
)
def test_binary_input_names_the_tool_that_reads_it(magic, tool):
    done = attempt(TENURE, stdin=magic)
    assert done.returncode == 1 and tool in done.stderr


HEAD = "version: 1\nname: own\nformat: llvm\n"


@pytest.mark.parametrize(
    "model, error",
    [
        ("", "1:1: error: the model is empty"),
        ("name: own\n", "1:1: error: the model needs 'version: 2'"),
        ("version: 3\nnew: key\n", "1:10: error: this release reads models of versions 1 to 2"),
        (HEAD + "function: {}\n", "4:1: error: unknown key 'function'"),
        (HEAD + "functions: {é: retian}\n", "4:17: error: unknown role 'retian'"),
        (HEAD + "functions: {a: retain, a: release}\n", "4:24: error: 'a' is given twice"),
        (HEAD + "functions: {a: {role: pure, amount: 1}}\n", "4:37: error: 'amount' does not"),
        (HEAD + "functions: {a: &x retain, b: *x}\n", "4:30: error: a model cannot use aliases"),
        (HEAD + "functions: " + "[" * 5000, "error: no model is nested this deep"),
        (HEAD + "#" * 2**20, "error: a model may have at most 1 MiB"),
    ],
    ids=lambda text: text[-20:],
)
def test_a_wrong_model_is_a_located_error(model, error):
    Path("own.yaml").write_text(model)
    done = attempt(TENURE, "--model=own.yaml", stdin="")
    assert done.returncode == 1 and done.stderr.startswith("own.yaml:") and error in done.stderr


@pytest.mark.parametrize("path", sorted(ROOT.glob("models/*.yaml")), ids=lambda path: path.name)
def test_a_built_in_model_is_an_ordinary_one(path):
    assert run(TENURE, "--list-models", f"--model={path}").count(f"\n{path.stem} ") >= 1


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("tests/fuzz/regressions/*")), ids=lambda path: path.name
)
def test_what_the_fuzzers_found(path):
    """Each is refused with a place, or gives sound output."""
    done = attempt(TENURE, "--passes=verify", path, "-o", "/dev/null")
    if path.stem.endswith("refused"):
        assert done.returncode == 1 and re.match(r".*:\d+:\d+: error: ", done.stderr)
        assert attempt(TENURE, path, "-o", "/dev/null").returncode in (0, 1)
    else:
        run(TENURE, "--check", path, "-o", f"out{path.suffix}")
        run(TENURE, "--passes=verify", f"out{path.suffix}", "-o", "/dev/null")


@pytest.mark.parametrize("sample", [*SAMPLES, "sil/guaranteed.sil", "dead-alloc/new.ll"])
def test_bodies_that_are_not_read_in_large_input_make_no_difference(sample):
    text = (LIT / sample).read_text()
    padding = (";" if sample.endswith(".ll") else "//") + " " * 2**20 + "\n"
    assert run(TENURE, stdin=text + padding) == run(TENURE, stdin=text) + padding


def test_verify_reads_what_other_passes_have_no_need_of():
    text = "define i8 @f() {\n  ret i8 %nothing\n}\n;" + " " * 2**20
    assert run(TENURE, stdin=text) == text
    assert "nothing defines" in attempt(TENURE, "--passes=verify", stdin=text).stderr


MANY_FUNCTIONS = "".join(f"define i8 @f{i}() {{\n  ret i8 1\n}}\n" for i in range(20_000))


def overwrite(path):
    """Changes the bytes in place, and keeps the size and the time of modification."""
    before = path.stat()
    with path.open("r+") as file:
        file.write(MANY_FUNCTIONS.replace("i8 1", "i8 2"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def run_while(change, name="in.ll", age=0):
    """Changes the input while tenure waits to write to a full pipe."""
    Path("in.ll").write_text(MANY_FUNCTIONS)
    time.sleep(age)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
    with open("in.ll") as stdin, subprocess.Popen([TENURE, name], stdin=stdin, **pipes) as process:
        first = process.stdout.read(1)
        change(Path("in.ll"))
        rest, errors = process.communicate()
    assert (first + rest).decode() == MANY_FUNCTIONS
    return process.returncode, errors.decode()


@pytest.mark.parametrize("name, shown", [("in.ll", "in.ll"), ("-", "<stdin>")])
@pytest.mark.parametrize(
    "change",
    [overwrite, lambda path: os.truncate(path, 0), lambda path: os.truncate(path, 1 << 24)],
    ids=["overwritten", "emptied", "extended"],
)
def test_a_file_that_changes_during_the_run_is_an_error(change, name, shown):
    assert run_while(change, name) == (1, f"tenure: error: '{shown}' changed during the run\n")


def test_an_old_file_that_changes_is_an_error():
    assert run_while(overwrite, age=3.1)[0] == 1


@pytest.mark.parametrize("change", [Path.touch, Path.unlink])
def test_a_change_that_keeps_the_bytes_is_no_error(change):
    assert run_while(change) == (0, "")


def test_check_gives_no_verdict_on_a_file_that_changed():
    Path("before.ll").write_text(MANY_FUNCTIONS)
    os.mkfifo("after.ll")
    with subprocess.Popen([TENURE, "check", "before.ll", "after.ll"]) as process:
        with open("after.ll", "w") as pipe:
            overwrite(Path("before.ll"))
            pipe.write(MANY_FUNCTIONS)
        assert process.wait() == 1


def test_standard_input_is_read_from_where_it_stands():
    Path("in.ll").write_text("a header\n" + MANY_FUNCTIONS)
    assert run("sh", "-c", '{ read header; "$0"; } < in.ll', TENURE) == MANY_FUNCTIONS
