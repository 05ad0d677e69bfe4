"""`tenure cc` in real builds."""

import os
import re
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


@pytest.mark.parametrize("flag", ["-O0", "-E"])
def test_what_is_not_optimised_is_the_same(flag):
    said = attempt(*COMPILE, flag, "-o", "expected").stderr
    assert attempt(TENURE, "cc", *COMPILE, flag, "-o", "actual").stderr == said
    assert Path("actual").read_bytes() == Path("expected").read_bytes()


def script(name, text):
    Path(name).write_text(f"#!/bin/sh\n{text}\n")
    Path(name).chmod(0o755)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ('exec g++ "$@"', "does not know the compiler ./compiler"),
        ('[ "$1" = --version ] && echo clang version 14.0.6 || exec g++ "$@"', "for LLVM 14"),
        ('[ "$1" = --version ] && echo clang version 22.1.0 || exec g++ "$@"', "cannot load"),
    ],
)
def test_where_it_cannot_act_it_compiles_once_and_says_why(body, reason):
    script("compiler", f'case "$*" in *phases.cpp*) echo "$*" >> runs;; esac\n{body}')
    done = attempt(TENURE, "cc", "./compiler", *COMPILE[1:])
    assert done.returncode == 0 and reason in done.stderr and done.stderr.count("\n") == 1
    assert Path("runs").read_text() == " ".join(COMPILE[1:]) + "\n"


def frame_size(*command):
    done = attempt(*command, "-Rpass=coro-split")
    assert done.returncode == 0 and "tenure" not in done.stderr, done.stderr
    return int(re.search(r"frame_size=(\d+)", done.stderr)[1])


@pytest.mark.parametrize(
    "command",
    [
        "clang++-22 @arguments",
        "./c++ @arguments",
        "./wrapper @arguments",
        "ccache clang++-22 @arguments",
        "clang++-22 @arguments -g -gsplit-dwarf -Wp,-DX -Werror",
        "clang++-22 @arguments -flto",
        "clang++-22 @arguments -O1 -fsanitize=address -fprofile-generate",
    ],
)
def test_any_name_and_any_flags(command):
    Path("arguments").write_text("--std=c++20 -O2 -c phases.cpp")
    Path("c++").symlink_to(shutil.which("clang++-22"))
    script("wrapper", 'exec clang++-22 "$@"')
    assert frame_size(TENURE, "cc", *command.split()) < frame_size(*command.split())


def test_the_plugin_is_added_once():
    done = attempt(
        TENURE,
        "cc",
        "ccache",
        *COMPILE,
        "-Rpass-missed=tenure",
        "-Rpass=tenure",
        env=os.environ | {"CCACHE_PREFIX": f"{TENURE}-cc"},
    )
    assert done.stderr.count("remark: frame") == 1


def test_thin_lto_needs_the_linker():
    flags = ["-std=c++20", "-O2", "-flto=thin"]
    run(TENURE, "cc", "clang++-22", *flags, "-c", "phases.cpp", "counter.cpp")

    def link(*command):
        done = attempt(*command, *flags, "phases.o", "counter.o")
        return [int(word) for word in run("./a.out").split()], done.stderr

    (frame, total), _ = link("clang++-22", "-fuse-ld=lld")
    (smaller, same), said = link(TENURE, "cc", "clang++-22", "-fuse-ld=lld")
    assert smaller < frame and same == total and said == ""
    assert "-fuse-ld=lld" in link(TENURE, "cc", "clang++-22", "-fuse-ld=bfd")[1]


def test_a_source_that_is_a_pipe_is_read_once():
    flags = ["-std=c++20", "-O2", "-c", "-x", "c++", "/dev/stdin", "-o", "a.o"]
    run(TENURE, "cc", "clang++-22", *flags, stdin="int answer = 42;")
    assert "answer" in run("nm", "a.o")
