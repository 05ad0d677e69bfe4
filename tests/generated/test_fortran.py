"""Generated Fortran programs do the same without Flang's runtime, with fewer allocations."""

from pathlib import Path

import pytest
from conftest import SEEDS, TENURE, attempt, run
from fortran import generate

LEVELS = ["-O1", "-O2", "-O3", "-O2 -g", "-O2 -flto -fuse-ld=lld", "-O2 -flto=thin -fuse-ld=lld"]


@pytest.fixture(scope="module")
def heap(tmp_path_factory):
    path = tmp_path_factory.mktemp("heap") / "heap.o"
    run("clang-22", "-fno-builtin", "-DREPORTS", "-c", Path(__file__).parent / "heap.c", "-o", path)
    return path


# These programs are slow to compile, so they get three of every eight seeds.
@pytest.mark.parametrize("seed", SEEDS[: max(1, len(SEEDS) * 3 // 8)])
def test_programs_do_the_same_on_less_heap(seed, heap):
    def measure(*command):
        run(*command, "-w", "program.f90", heap, "-o", "program")
        done = attempt("./program")
        assert done.returncode == 0, done.stderr
        return done.stdout, *map(int, done.stderr.split())

    Path("program.f90").write_text(generate(seed))
    flags = LEVELS[seed % len(LEVELS)].split()
    expected, taken, leaked = measure("flang-22", "-O0")
    output, now_taken, now_leaked = measure(
        TENURE, "cc", "flang-22", *flags, "-mllvm", "-tenure-check"
    )
    assert output == expected
    assert now_taken < taken and now_leaked <= leaked
