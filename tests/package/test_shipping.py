"""Each way of installing tenure works, outside the checkout."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from conftest import ROOT, TENURE, run

BUILD, EXAMPLE = Path(TENURE).parent, ROOT / "examples/calls.mlir"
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


def test_fetch_content(repository):
    declare = f"FetchContent_Declare(tenure GIT_REPOSITORY file://{repository} GIT_TAG main)"
    made = build_with(f"include(FetchContent)\n{declare}\nFetchContent_MakeAvailable(tenure)")
    assert made == [ERASED] * 2


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_python_package(repository, source):
    pip, offline = [sys.executable, "-m", "pip"], ["--no-build-isolation", "--no-index"]
    package = f"git+file://{repository}"
    if source == "wheel":
        run(*pip, "wheel", *offline, repository)
        (package,) = Path().glob("*.whl")
    run(*pip, "install", *offline, "--target", "site", package)
    shutil.copy(ROOT / "examples/walk.py", ".")
    environment = os.environ | {"PYTHONPATH": "site"}
    place = run(sys.executable, "-c", "import tenure; print(tenure.__file__)", env=environment)
    assert Path(place).is_relative_to(Path("site").resolve())
    # Time is the benchmark's to measure. What it depends on is the calls left in the loop.
    stock, ours = re.findall(r"(\d+) count calls", run(sys.executable, "walk.py", env=environment))
    assert int(ours) < int(stock) / 2
