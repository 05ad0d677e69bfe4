"""What the command reports, and how it fits in with other tools."""

import json
import os
import pty
import subprocess
from pathlib import Path

import pytest
from conftest import LIT, ROOT, TENURE, attempt, run

EXAMPLE = ROOT / "examples/calls.mlir"


def test_a_mistyped_flag_gets_a_hint():
    done = attempt(TENURE, "--remaks", EXAMPLE)
    assert done.returncode == 1 and "--remarks" in done.stderr and not done.stdout


def test_an_unknown_pass_points_to_the_list():
    assert "--list-passes" in attempt(TENURE, "-passes=refcounts", EXAMPLE).stderr
    assert "refcount " in run(TENURE, "-list-passes")


@pytest.mark.parametrize("sample", ["mlir/cancel.mlir", "llvm/numba.ll", "sil/refcount.sil"])
def test_patch_applies_the_diff(sample):
    name = Path(sample).name
    Path(name).write_text((LIT / sample).read_text())
    run("patch", name, stdin=run(TENURE, "--diff", name))
    assert Path(name).read_text() == run(TENURE, LIT / sample)


def test_statistics_and_remarks_account_for_each_count():
    done = attempt(TENURE, "--stats=json", EXAMPLE)
    stats, before = json.loads(done.stderr), EXAMPLE.read_text()
    for name, word in [("retains", "add_ref"), ("releases", "drop_ref")]:
        change = stats[f"{name}-inserted"] - stats[f"{name}-erased"]
        assert done.stdout.count(word) == before.count(word) + change
    remarks = attempt(TENURE, "--remarks=missed", EXAMPLE).stderr.splitlines()
    kept = [line for line in remarks if " kept: " in line and line.endswith("[refcount]")]
    assert len(kept) == stats["counts-kept"] > 0


def test_llvm_reads_the_remarks_whatever_the_names():
    name = "a: b' #é\n.mlir"
    Path(name).write_text(EXAMPLE.read_text().replace("@show_twice", '@"- {x}: \\22y"'))
    run(TENURE, name, "--remarks-output=remarks.yaml")
    records = Path("remarks.yaml").read_text()
    assert records.count("\nDebugLoc:") == records.count("--- !") > 0
    table = run("llvm-remarkutil-22", "count", "--parser=yaml", "--group-by=total", "remarks.yaml")
    assert table.split()[-1] == f"Total,{records.count('--- !')}"


NAMES = ["it's", "x', [y]", "a: b #é", "- {x}", "größe", "null", "a b " * 50 + "c"]


def count_remarks(file, names, group):
    """The rows that LLVM reads from the remarks on a file with a function of each name."""
    body = "  call void @swift_retain(ptr %p)\n  call void @swift_release(ptr %p)\n  ret void\n"
    Path(file).write_text(
        "".join(f'define void @"{name}"(ptr %p) {{\n{body}}}\n' for name in names)
    )
    run(TENURE, "--remarks-output=remarks.yaml", "--", file)
    table = run(
        "llvm-remarkutil-22", "count", "--parser=yaml", f"--group-by={group}", "remarks.yaml"
    )
    return sorted(row.rpartition(",")[0] for row in table.splitlines()[1:])


def test_the_names_of_functions_read_back_from_the_remarks():
    assert count_remarks("a.ll", NAMES, "function") == sorted(NAMES)


def test_a_name_that_llvm_cannot_read_exactly_stays_distinct():
    assert count_remarks("a.ll", ["f", "f'"], "function") == ['"f\'"', "f"]


@pytest.mark.parametrize("name", NAMES, ids=lambda name: name[:10])
def test_the_name_of_a_file_reads_back_from_the_remarks(name):
    assert count_remarks(f"{name}.ll", NAMES, "source") == [f"{name}.ll"]


def test_remarks_are_utf_8_whatever_the_input_is():
    text = EXAMPLE.read_bytes().replace(b"@show_twice", b'@"gr\xf6\xdfe"')
    run(TENURE, "--remarks-output=remarks.yaml", stdin=text)
    assert "größe" in Path("remarks.yaml").read_text()


def test_remarks_that_cannot_be_written_are_one_error():
    done = attempt(TENURE, EXAMPLE, "--remarks-output=/dev/full")
    assert (done.returncode, done.stdout, done.stderr.count("error")) == (1, "", 1)


def test_bisecting_goes_from_nothing_to_everything():
    runs = attempt(TENURE, "--opt-bisect-limit=999", EXAMPLE).stderr.count("BISECT: running")
    outputs = [run(TENURE, f"--opt-bisect-limit={n}", EXAMPLE) for n in range(runs + 1)]
    assert outputs[0] == EXAMPLE.read_text() and outputs[-1] == run(TENURE, EXAMPLE)
    assert len(set(outputs)) > 2


def test_each_pass_is_timed_and_printed():
    done = attempt(TENURE, "--time-passes", "--print-after-all", EXAMPLE)
    assert " ms refcount\n" in done.stderr and "after refcount on @show_twice" in done.stderr
    assert done.stdout == run(TENURE, EXAMPLE)


@pytest.mark.parametrize("no_color, coloured", [("", True), ("1", False)])
def test_colour_on_a_terminal(no_color, coloured):
    Path("bad.mlir").write_text("}")
    screen, terminal = pty.openpty()
    environment = os.environ | {"NO_COLOR": no_color}
    subprocess.run([TENURE, "bad.mlir"], stderr=terminal, env=environment, check=False)
    assert (b"\033[" in os.read(screen, 1000)) == coloured
    assert "\033" not in attempt(TENURE, "bad.mlir").stderr


def test_a_pass_on_the_public_header():
    text = "func.func @f(%a: i32) {\n  %b = arith.addi %a, %a : i32\n  return\n}\n"
    example = Path(TENURE).parent / "tests/erase_unused"
    assert run(example, stdin=text) == "func.func @f(%a: i32) {\n  return\n}\n"
