"""`tenure cc` in real builds."""

import os
import shutil
from pathlib import Path

import pytest
from conftest import ROOT, TENURE, attempt, run

COMPILE = ["clang++-22", "-std=c++20", "-O2", "-c", "phases.cpp"]
# Prints the size of each frame that goes on the heap.
COUNTER = """#include <cstdio>
#include <cstdlib>
void *operator new(std::size_t size) { std::printf("%zu\\n", size); return std::malloc(size); }
"""


@pytest.fixture(autouse=True)
def sources(in_empty_folder, monkeypatch):
    for name in ("phases.cpp", "generator.h"):
        shutil.copy(ROOT / "examples" / name, name)
    Path("counter.cpp").write_text(COUNTER)
    monkeypatch.setenv("TMPDIR", os.getcwd())
    monkeypatch.setenv("CCACHE_DIR", os.path.abspath("cache"))


def build(folder, launcher):
    Path("CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.20)\nproject(phases CXX)\nset(CMAKE_CXX_STANDARD 20)\n"
        "add_executable(phases phases.cpp counter.cpp)\n"
    )
    flags = ["-DCMAKE_CXX_COMPILER=clang++-22", "-DCMAKE_BUILD_TYPE=RelWithDebInfo"]
    run("cmake", "-B", folder, *flags, f"-DCMAKE_CXX_COMPILER_LAUNCHER={launcher}")
    run("cmake", "--build", folder)
    return [int(word) for word in run(f"{folder}/phases").split()]


def test_a_cmake_project_alone_and_behind_ccache(monkeypatch):
    frame, total = build("plain", "")
    smaller, same = build("alone", f"{TENURE};cc")
    assert smaller < frame and same == total
    assert "phases.cpp" in run("llvm-dwarfdump-22", "--show-sources", "alone/phases")
    Path("generator.h").touch()
    assert "phases.cpp.o" in run("cmake", "--build", "alone")
    monkeypatch.setenv("CCACHE_PREFIX", f"{TENURE}-cc")
    assert build("cached", "ccache") == [smaller, total]


@pytest.mark.parametrize("tail", ["", "int f() { int unused; return 0; }", "wrong"])
@pytest.mark.parametrize(
    "flags",
    [["-MD"], ["--write-dependencies"], ["-MMD", "-MP", "-MF", "x.d", "-MT", "y", "-o", "z.o"]],
)
def test_messages_status_and_files_are_the_compilers(tail, flags):
    with open("phases.cpp", "a") as source:
        source.write(tail)
    inputs = set(os.listdir())

    def outcome(*launcher):
        done = attempt(*launcher, *COMPILE, "-Wall", *flags)
        made = {name: name.endswith(".d") and Path(name).read_text() for name in os.listdir()}
        for name in made.keys() - inputs:
            os.remove(name)
        return done.returncode, done.stdout, done.stderr, made

    assert outcome(TENURE, "cc") == outcome()


@pytest.mark.parametrize("command", [[*COMPILE, "-O0"], [*COMPILE, "-E"], ["g++", *COMPILE[1:]]])
def test_the_rest_passes_through(command):
    run(*command, "-o", "expected")
    run(TENURE, "cc", *command, "-o", "actual")
    assert Path("actual").read_bytes() == Path("expected").read_bytes()


def test_a_source_that_is_a_pipe_is_read_once():
    flags = ["-std=c++20", "-O2", "-c", "-x", "c++", "/dev/stdin", "-o", "a.o"]
    run(TENURE, "cc", "clang++-22", *flags, stdin="int answer = 42;")
    assert "answer" in run("nm", "a.o")
