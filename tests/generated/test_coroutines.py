"""Random C++ coroutines print the same with smaller frames, whose sizes are estimated well."""

import json
import re
from pathlib import Path
from typing import NamedTuple

import pytest
from conftest import ROOT, SEEDS, TENURE, attempt, optimise, run
from coroutines import HEADER, program

CLANG = ["clang++-22", "-std=c++20", "-w"]
LEVELS = ["-O2", "-Os", "-O1", "-O3"]


class Build(NamedTuple):
    sizes: dict
    elisions: int
    lines: list


def flags_for(seed):
    """Every level, with and without strict vtable pointers."""
    return [LEVELS[seed % 4]] + ["-fstrict-vtable-pointers"] * (seed // 4 % 2 != seed % 2)


def emit(source, *flags):
    unsplit = "-flto=thin -Xclang -fno-lto-unit -S -emit-llvm -x c++ - -o -"
    return run(*CLANG, *flags, *unsplit.split(), stdin=source)


def build(name, text, *flags, launcher=()):
    Path(name).write_text(text)
    flags = [*flags, "-fverify-intermediate-code", "-Rpass=coro-", "-fno-caret-diagnostics"]
    done = attempt(*launcher, *CLANG, *flags, "-c", name, "-o", "program.o")
    assert done.returncode == 0, done.stderr
    run(*CLANG, "program.o", "-o", "program")
    sizes = re.findall(r"Split '(.*?)' \(frame_size=(\d+)", done.stderr)
    return Build(
        {name: int(size) for name, size in sizes},
        done.stderr.count("' elided in '"),
        run("./program").splitlines(),
    )


def compare(source, before, after):
    if after.lines != before.lines:
        # Clang itself can read a coroutine's result from its freed frame, or subtract two
        # addresses of one buffer from different stacks.
        truth = build("truth.cpp", source, "-O0").lines
        lines = zip(truth, before.lines, after.lines, strict=True)
        assert [ours for right, clangs, ours in lines if clangs == right != ours] == []
    assert {name: size for name, size in after.sizes.items() if size > before.sizes[name]} == {}
    assert after.elisions >= before.elisions
    assert after.sizes != before.sizes, "no frame of this program shrinks"


@pytest.mark.parametrize("seed", SEEDS)
def test_through_the_launcher(seed):
    source, flags = program(seed, 5), flags_for(seed)
    before = build("program.cpp", source, *flags)
    compare(source, before, build("program.cpp", source, *flags, launcher=[TENURE, "cc"]))


@pytest.mark.parametrize("seed", SEEDS)
def test_as_text_that_is_optimised_again(seed):
    source, flags = program(1000 + seed, 5), flags_for(seed)
    text = emit(source, *flags)
    before = build("program.ll", text, *flags)
    compare(source, before, build("program.ll", optimise(text), *flags))


def test_the_estimates_are_close():
    text = emit(program(0, 8).replace("static Task", "[[gnu::noinline]] Task"), "-O2")
    view = json.loads(run(TENURE, "frames", "--json", stdin=text))
    before = sum(build("program.ll", text, "-O2").sizes.values())
    after = sum(build("program.ll", optimise(text), "-O2").sizes.values())
    assert after < before
    assert sum(frame["estimated_bytes"] for frame in view) == pytest.approx(before, rel=0.1)
    assert sum(frame["estimated_bytes_after"] for frame in view) == pytest.approx(after, rel=0.1)


def test_a_long_chain_needs_one_value():
    body = "v = v * 31 + in(); co_await Pause{}; out(v);" * 100
    source = f"""{HEADER} Task f(Word v, unsigned, Row<long, 5>) {{ {body} co_return v; }}
        int main() {{ drive("f", f); }}"""
    text = emit(source, "-O2")
    before, after = build("program.ll", text, "-O2"), build("program.ll", optimise(text), "-O2")
    assert after.lines == before.lines
    assert max(after.sizes.values()) <= 64 < max(before.sizes.values())


def test_the_view_names_the_variable_and_the_suspend_that_it_crosses():
    source = ROOT / "examples/phases.cpp"
    flags = "-std=c++20 -O2 -g -flto=thin -Xclang -fno-lto-unit -S -emit-llvm -o -"
    text = run("clang++-22", *flags.split(), source)
    (frame,) = json.loads(run(TENURE, "frames", "--json", stdin=text))
    values = [row for row in frame["rows"] if row["kind"] == "value"]
    assert {"i", "rounds"} <= {row["variable"] for row in values}
    lines = source.read_text().split("\n")
    assert all("co_yield" in lines[row["suspend"]["line"] - 1] for row in values)
