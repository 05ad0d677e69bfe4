"""`tenure cc flang` in real builds."""

import os
import re
import shutil
from pathlib import Path

import pytest
from conftest import ROOT, TENURE, attempt, outcome, run

FLANG = "flang-22"
LAUNCHER = [TENURE, "cc"]
# The runtime call that fills the dead array in each program.
DEAD = "_FortranAAssign"
MODULE = """module filters
contains
  subroutine scale(values)
    real :: values(:)
    real, allocatable :: history(:)
    integer :: i
    history = values
    !$omp parallel do
    do i = 1, size(values)
      values(i) = values(i) * FACTOR
    end do
  end subroutine
end module
"""
MAIN = """program main
  use filters
  real :: values(64) = 1
  call scale(values)
  print '(f6.1)', sum(values)
end program
"""


@pytest.fixture(autouse=True)
def sources(in_empty_folder, monkeypatch):
    shutil.copy(ROOT / "examples/smooth.f90", ".")
    Path("filters.F90").write_text(MODULE)
    Path("main.f90").write_text(MAIN)
    Path("tmp").mkdir()
    monkeypatch.setenv("TMPDIR", os.path.abspath("tmp"))
    yield
    assert os.listdir("tmp") == []


def launch(*arguments, compiler=FLANG):
    done = attempt(*LAUNCHER, compiler, *arguments)
    assert (done.returncode, done.stderr) == (0, "")


def has_dead_array(path):
    return DEAD in run("llvm-nm-22", path).split()


def wrapper(name, script):
    """A compiler that runs `script`, and then Flang."""
    Path(name).write_text(f'#!/bin/sh\n{script}\nexec {FLANG} "$@"\n')
    Path(name).chmod(0o755)
    return f"./{name}"


@pytest.mark.parametrize("flags", ["-O1", "-O3 -ffast-math -fPIC", "-O2 -g", "-O2 -fopenmp"])
def test_the_dead_array_goes_and_the_output_stays(flags):
    run(FLANG, *flags.split(), "-c", "smooth.f90", "-o", "plain.o")
    launch(*flags.split(), "-c", "smooth.f90")
    assert has_dead_array("plain.o") and not has_dead_array("smooth.o")
    run(FLANG, "plain.o", "-o", "plain")
    launch("smooth.o", "-o", "smooth")
    assert run("./smooth") == run("./plain") != ""


@pytest.mark.parametrize("flags", ["-O2", "-O3 -march=haswell -funroll-loops"])
def test_the_code_is_that_of_a_source_without_the_array(flags):
    # Without the overlap there is no temporary, which would go on the stack.
    text = Path("smooth.f90").read_text().replace("values(1:n - 1)", "1")
    Path("smooth.f90").write_text(text)
    lines = text.splitlines(keepends=True)
    launch(*flags.split(), "-S", "smooth.f90", "-o", "launched.s")
    Path("smooth.f90").write_text("".join(line for line in lines if "history" not in line))
    by_hand = run(FLANG, *flags.split(), "-S", "smooth.f90", "-o", "-")
    packed = re.compile(r"\bv?(?:add|mul)ps\b")
    assert packed.findall(Path("launched.s").read_text()) == packed.findall(by_hand) != []


def test_several_files_with_a_module_in_one_command():
    Path("modules").mkdir()
    Path("flags").write_text("-O2 -g -fopenmp -DFACTOR=3 -J modules")
    launch("@flags", "-c", "filters.F90", "main.f90")
    assert not has_dead_array("filters.o") and os.listdir("modules") == ["filters.mod"]
    os.remove("modules/filters.mod")
    launch("-O2", "-DFACTOR=3", "filters.F90", "main.f90")
    assert run("./a.out") == " 192.0\n"
    code = run("llvm-objdump-22", "--disassemble-symbols=_QMfiltersPscale", "a.out")
    assert "mul" in code and DEAD not in code


@pytest.mark.parametrize("name", ["flang", "flang-new", "flang-new-19", "x86_64-linux-gnu-flang"])
def test_any_name_of_flang(name):
    launch("-O2", "-c", "smooth.f90", compiler=wrapper(name, ""))
    assert not has_dead_array("smooth.o")


def test_make():
    Path("Makefile").write_text(
        "main: filters.o main.o\n\t$(FC) $^ -o $@\nmain.o: filters.o\n"
        "%.o: %.F90\n\t$(FC) -O2 -DFACTOR=2 -c $<\n%.o: %.f90\n\t$(FC) -O2 -c $<\n"
    )
    run("make", f"FC={TENURE} cc {FLANG}")
    assert run("./main") == " 128.0\n" and not has_dead_array("filters.o")


def test_cmake():
    Path("CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.24)\nproject(filters Fortran)\n"
        "add_compile_options(-O2 -g -cpp -DFACTOR=2)\nadd_executable(main main.f90 filters.F90)\n"
    )
    settings = [
        f"-DCMAKE_Fortran_COMPILER={FLANG}",
        f"-DCMAKE_Fortran_COMPILER_LAUNCHER={TENURE};cc",
    ]
    run("cmake", "-B", "build", *settings)
    run("cmake", "--build", "build")
    assert run("build/main") == " 128.0\n"
    assert not has_dead_array("build/CMakeFiles/main.dir/filters.F90.o")


@pytest.mark.parametrize(
    "tail, flags",
    [
        ("subroutine s\n  integer(1) :: i\n  i = 127_1 + 1_1\nend\n", ["-c"]),
        ("wrong\n", ["-c"]),
        ("", ["-c", "-lm"]),
        ("", ["-c", "-fno-such-flag"]),
        ("", ["-c", "missing.f90"]),
        ("", ["-c", "-o", "no/folder.o"]),
        ("", ["-lmissing"]),
        ("", ["-E"]),
        ("", ["--version"]),
    ],
    ids=["warning", "error", "unused", "flag", "input", "output", "link", "preprocess", "version"],
)
def test_messages_status_and_files_are_the_compilers(tail, flags):
    with open("smooth.f90", "a") as source:
        source.write(tail)
    command = [FLANG, "-O2", "smooth.f90", *flags]
    expected = outcome(*command)
    assert outcome(*LAUNCHER, *command) == expected and expected[1] + expected[2] != ""


@pytest.mark.parametrize(
    "flags",
    [
        "-O2 -g -gsplit-dwarf smooth.f90",
        "-O2 -frecord-command-line smooth.f90",
        "-O2 -ffree-form -x f95 -",
    ],
)
def test_it_compiles_once_under_any_flags(flags):
    counted = wrapper("flang", 'case "$*" in *a.o) echo run >> runs;; esac')
    arguments = [*flags.split(), "-c", "-o", "a.o"]
    done = attempt(*LAUNCHER, counted, *arguments, stdin=Path("smooth.f90").read_text())
    assert (done.returncode, done.stderr) == (0, "") and not has_dead_array("a.o")
    assert Path("runs").read_text() == "run\n"


def test_without_a_plugin_it_says_so_and_compiles_as_usual():
    old = wrapper("flang", '[ "$1" = --version ] && { echo flang version 14.0.0; exit; }')
    done = attempt(*LAUNCHER, old, "-O2", "-c", "smooth.f90")
    assert done.returncode == 0 and "no plugin for LLVM 14" in done.stderr
    assert has_dead_array("smooth.o")
