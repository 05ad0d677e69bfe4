"""The checker catches every mutant of a pass's log, apart from those that are right.

A mutant that the checker proves is compiled and run, and must do what the original does.
`make mutation` runs more rounds, and prints the score.
"""

import os
from collections import Counter
from pathlib import Path

import buffers
import coroutines
import counted
import paths
import pytest
import storage
import temporaries
from conftest import SEEDS, TENURE, attempt, optimise, run

MUTATE = Path(TENURE).parent / "tests/mutate"
ROUNDS = int(os.environ.get("TENURE_ROUNDS", "1"))
COUNT = 40


def output_of(*build):
    run(*build, "-w", "-fverify-intermediate-code", "-o", "program")
    return attempt("timeout", "20", "./program").stdout.splitlines()


class Counted:
    def __init__(self, runtime):
        self.runtime = runtime

    def generate(self, seed):
        self.models = ["model.yaml"] if counted.flags_for(self.runtime) else []
        return counted.generate(self.runtime, seed, COUNT)

    def execute(self, text):
        return counted.execute(self.runtime, text, COUNT)

    def differs(self, before, after):
        return counted.fault(self.runtime, before, after)


class Splitting(Counted):
    models = ("model.yaml",)

    def generate(self, seed):
        text = paths.generate(seed, COUNT, may_fail=False)
        return optimise(text, "--model=model.yaml", "--passes=refcount")


class Failing(Splitting):
    def generate(self, seed):
        return paths.generate(seed, COUNT, may_fail=True)

    def differs(self, before, after):
        """It runs more counts than the original, which leaks."""
        return after[0] != before[0] or int(after[3]) > int(before[3])


class Storage:
    models = ()
    generator = storage

    def generate(self, seed):
        flags = "-w -O1 -Xclang -disable-llvm-passes -S -emit-llvm -x c - -o -"
        text = run("clang-22", *flags.split(), stdin=self.generator.program(seed, COUNT))
        return run("opt-22", "-S", "-passes=mem2reg", stdin=text) if seed % 2 else text

    def execute(self, text):
        Path("program.ll").write_text(text)
        Path("runtime.c").write_text(self.generator.RUNTIME)
        return output_of("clang-22", "program.ll", "runtime.c", "-Wl,--wrap=malloc,--wrap=free")

    def differs(self, before, after):
        return before != after


class Temporaries(Storage):
    generator = temporaries
    models = ("model.yaml",)

    def __init__(self, stack="leaf-functions: observe keep coin length"):
        self.model = f"{{version: 2, name: host, format: llvm, stack: {{{stack}}}}}"

    def generate(self, seed):
        Path("model.yaml").write_text(self.model)
        return run("opt-22", "-S", "-passes=sroa,early-cse", stdin=super().generate(seed))

    def execute(self, text):
        """Once more optimised, since that is what acts on lifetime markers and tail calls."""
        return super().execute(text) + super().execute(run("opt-22", "-S", "-O2", stdin=text))


class Buffers(Storage):
    def generate(self, seed):
        return buffers.program(seed, COUNT)

    def execute(self, text):
        lowered = run(
            "mlir-opt-22", "--convert-to-llvm", "--reconcile-unrealized-casts", stdin=text
        )
        Path("program.ll").write_text(run("mlir-translate-22", "--mlir-to-llvmir", stdin=lowered))
        Path("driver.c").write_text(buffers.driver(COUNT))
        return output_of("clang-22", "program.ll", "driver.c")


class Coroutines(Storage):
    def generate(self, seed):
        flags = "-std=c++20 -w -O2 -flto=thin -Xclang -fno-lto-unit -S -emit-llvm -x c++ - -o -"
        return run("clang++-22", *flags.split(), stdin=coroutines.program(seed, 10))

    def execute(self, text):
        Path("program.ll").write_text(text)
        return output_of("clang++-22", "-O2", "program.ll")


PROGRAMS = {
    "guaranteed": [Counted("pinning")],
    "cleanup": [Failing("numba")],
    "split": [Splitting("numba")],
    "refcount": [Counted(name) for name in ("numba", "swift", "own", "async")],
    "dead-alloc": [Storage()],
    "fuse": [Buffers()],
    "temporaries": [Temporaries(), Temporaries("areas: pool")],
    "reuse": [Temporaries()],
    "frame": [Coroutines()],
}


def score(name, programs, seed, kept, rounds):
    """Counts the checker's verdicts, and the kept mutants that do something else."""
    text, tally = programs.generate(seed), Counter()
    Path("input").write_text(text)
    expected = programs.execute(text)
    for number in range(seed * rounds, (seed + 1) * rounds):
        done = attempt(MUTATE, kept, number, name, "input", *programs.models)
        assert done.returncode == 0, done.stderr[-1000:]
        tally.update(line.split("\t")[0] for line in done.stderr.splitlines())
        found = programs.execute(done.stdout)
        tally["differs"] += abs(len(expected) - len(found))
        for before, after in zip(expected, found, strict=False):
            tally["differs"] += bool(programs.differs(before, after))
    return tally


@pytest.mark.parametrize("name", PROGRAMS)
def test_only_right_mutants_are_proved(name):
    tally = Counter()
    for seed in SEEDS:
        for programs in PROGRAMS[name]:
            tally += score(name, programs, seed, "proved", ROUNDS)
            assert tally["differs"] == 0, f"seed {seed}"
    caught = tally["malformed"] + tally["refused"] + tally["undecided"]
    print(
        f"\n{name}: {caught + tally['proved']} mutants: {tally['malformed']} malformed,",
        f"{tally['refused']} refused, {tally['undecided']} undecided, {tally['proved']} proved.",
        f"Of those, {tally['differs']} do something else when run.",
    )
    assert tally["refused"] > 0


@pytest.mark.parametrize("name", PROGRAMS)
def test_running_a_wrong_mutant_shows_it(name):
    assert score(name, PROGRAMS[name][0], 0, "refused", 4 if name == "frame" else 1)["differs"] > 0
