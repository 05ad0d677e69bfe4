"""Each way of installing tenure works, outside the checkout."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from conftest import ROOT, TENURE, attempt, run

BUILD, EXAMPLE = Path(TENURE).parent, ROOT / "examples/calls.mlir"
PIP = [sys.executable, "-m", "pip"]
UNUSED = "func.func @f() {\n  %a = arith.constant 1 : i32\n  return\n}\n"
ERASED = "func.func @f() {\n  return\n}\n"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree, as a git repository of its own."""
    folder = tmp_path_factory.mktemp("repository")
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns("build", ".*"), dirs_exist_ok=True)
    run("git", "init", "-b", "main", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", "-c", "user.name=test", "-c", "user.email=", "commit", "-m", "All", cwd=folder)
    return folder


def test_the_unpacked_deb_optimises_a_file():
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", ".")
    (deb,) = Path().glob("*.deb")
    assert "libyaml" in run("dpkg-deb", "--field", deb, "Depends")
    run("dpkg-deb", "--extract", deb, "root")
    assert run("root/usr/bin/tenure", EXAMPLE) == run(TENURE, EXAMPLE) != EXAMPLE.read_text()
    assert run("root/usr/bin/tenure-cc", "echo", "passed on") == "passed on\n"
    flags = ["-std=c++20", "-O2", "-c", ROOT / "examples/phases.cpp", "-Rpass=tenure"]
    assert "frame shrunk" in attempt("root/usr/bin/tenure-cc", "clang++-22", *flags).stderr


def test_only_the_public_api_is_exported(prefix):
    headers = "".join(path.read_text() for path in prefix.glob("include/tenure/*.h"))
    declared = re.findall(r"(?m)^TN_API[^(]*?(\w+)\(", headers)
    exported = run("nm", "-Dj", "--defined-only", next(prefix.rglob("libtenure.so")))
    assert sorted(exported.split()) == sorted(declared)


def test_the_man_page_has_each_flag(prefix):
    page = (prefix / "share/man/man1/tenure.1").read_text().replace("\\-", "-")
    assert [f for f in re.findall(r"--[a-z][\w-]+", run(TENURE, "--help")) if f not in page] == []


def test_pkg_config(prefix):
    library = next(prefix.rglob("libtenure.so")).parent
    environment = os.environ | {"PKG_CONFIG_PATH": f"{library}/pkgconfig"}
    flags = run("pkg-config", "--cflags", "--libs", "tenure", env=environment).split()
    run("cc", ROOT / "examples/erase_unused.c", *flags, f"-Wl,-rpath,{library}")
    assert run("./a.out", stdin=UNUSED) == ERASED


def build_with(lines, *flags):
    shutil.copy(ROOT / "examples/erase_unused.c", ".")
    Path("CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.21)
project(user C)
{lines}
foreach(kind shared static)
  add_executable(${{kind}} erase_unused.c)
  target_link_libraries(${{kind}} tenure::${{kind}})
endforeach()
""")
    run("cmake", "-B", "build", *flags)
    run("cmake", "--build", "build", "--parallel", "2")
    return [run(f"build/{kind}", stdin=UNUSED) for kind in ("shared", "static")]


def test_find_package(prefix):
    made = build_with("find_package(tenure 0.1 REQUIRED)", f"-DCMAKE_PREFIX_PATH={prefix}")
    assert made == [ERASED] * 2


# Prints the size of each frame that goes on the heap.
COUNTER = """#include <cstdio>
#include <cstdlib>
void *operator new(std::size_t size) { std::printf("%zu\\n", size); return std::malloc(size); }
"""


def configure_and_build(prefix, *flags):
    tools = ROOT / "build/cmake/bin"
    flags = [*flags, f"-DCMAKE_MAKE_PROGRAM={tools}/ninja", f"-DCMAKE_PREFIX_PATH={prefix}"]
    run(tools / "cmake", "-B", "build", "-G", "Ninja", "-DCMAKE_BUILD_TYPE=Release", *flags)
    assert "tenure:" not in run(tools / "cmake", "--build", "build")


@pytest.mark.parametrize("thin_lto", [False, True], ids=["", "ThinLTO"])
@pytest.mark.parametrize("cache", ["", "ccache"])
def test_one_line_optimises_a_target(prefix, cache, thin_lto, monkeypatch):
    monkeypatch.setenv("CCACHE_DIR", os.path.abspath("cache"))
    Path("counter.cpp").write_text(COUNTER)
    Path("CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.29)
project(user CXX)
set(CMAKE_CXX_STANDARD 20)
find_package(tenure 0.1 REQUIRED)
foreach(name plain smaller)
  add_executable(${{name}} {ROOT}/examples/phases.cpp counter.cpp)
endforeach()
tenure_optimise(smaller)
""")
    flags = ["-DCMAKE_CXX_COMPILER=clang++-22", f"-DCMAKE_CXX_COMPILER_LAUNCHER={cache}"]
    if thin_lto:
        flags += ["-DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON", "-DCMAKE_LINKER_TYPE=LLD"]
    configure_and_build(prefix, *flags)
    frame, total = map(int, run("build/plain").split())
    smaller, same = map(int, run("build/smaller").split())
    assert smaller < frame and same == total
    if cache:
        assert "cache_miss\t4\n" in run("ccache", "--print-stats")


def test_one_line_optimises_fortran(prefix):
    Path("CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.29)
project(user Fortran)
find_package(tenure 0.1 REQUIRED)
add_library(plain OBJECT {ROOT}/examples/smooth.f90)
add_library(lean OBJECT {ROOT}/examples/smooth.f90)
tenure_optimise(lean)
""")
    configure_and_build(
        prefix, "-DCMAKE_Fortran_COMPILER=flang-22", "-DCMAKE_Fortran_COMPILER_LAUNCHER=ccache"
    )
    plain, lean = (
        run("nm", *Path(f"build/CMakeFiles/{name}.dir").rglob("*.o")).split()
        for name in ("plain", "lean")
    )
    assert "_FortranAAssign" in plain and "_FortranAAssign" not in lean


def test_fetch_content(repository):
    declare = f"FetchContent_Declare(tenure GIT_REPOSITORY file://{repository} GIT_TAG main)"
    made = build_with(f"include(FetchContent)\n{declare}\nFetchContent_MakeAvailable(tenure)")
    assert made == [ERASED] * 2


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    pytest.importorskip("auditwheel")
    folder = tmp_path_factory.mktemp("wheel")
    run(repository / "packaging/wheel", sys.executable, folder)
    (made,) = folder.glob("tenure-*-py3-none-manylinux*.whl")
    return made


def test_the_wheel_needs_no_compiler_and_no_library_but_libc(wheel):
    run(sys.executable, "-m", "venv", "--without-pip", "clean")
    no_programs = {"PATH": "", "LANG": "C.UTF-8"}
    run(*PIP, "--python", "clean/bin/python", "install", "--no-index", wheel, env=no_programs)
    program = f"import tenure; print(tenure.optimize({UNUSED!r}, passes='verify'), end='')"
    assert run("clean/bin/python", "-c", program, env=no_programs) == UNUSED
    (library,) = Path("clean").glob("lib/*/site-packages/tenure/libtenure.so")
    needed = dict(re.findall(r"(\w+)\S* => (\S+)", run("ldd", library.resolve())))
    outside = {name for name, path in needed.items() if not path.startswith(os.getcwd())}
    assert "libyaml" in needed and outside <= {"libc", "libpthread"}


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_python_package(repository, source, request):
    package = request.getfixturevalue("wheel") if source == "wheel" else f"git+file://{repository}"
    run(*PIP, "install", "--no-build-isolation", "--no-index", "--target", "site", package)
    shutil.copy(ROOT / "examples/walk.py", ".")
    environment = os.environ | {"PYTHONPATH": "site"}
    place = run(sys.executable, "-c", "import tenure; print(tenure.__file__)", env=environment)
    assert Path(place).is_relative_to(Path("site").resolve())
    # Time is the benchmark's to measure. What it depends on is the calls left in the loop.
    stock, ours = re.findall(r"(\d+) count calls", run(sys.executable, "walk.py", env=environment))
    assert int(ours) < int(stock) / 2
    switched = "import sys, numba; numba.njit(lambda: 0)(); print('tenure.numba' in sys.modules)"
    assert run(sys.executable, "-c", switched, env=environment | {"TENURE_NUMBA": "1"}) == "True\n"
