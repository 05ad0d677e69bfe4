"""Compiles and runs edited SIL. Each program would print something else after a wrong edit.

SWIFT_ROOT names a root to run `swiftc` in with chroot. Without it, `swiftc` is on the PATH.
"""

import os
import tempfile
from pathlib import Path

import pytest
from conftest import optimise, run

ROOT = os.environ.get("SWIFT_ROOT")
POISON = os.environ | {"MALLOC_PERTURB_": "165", "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}
IN_ORDER = ["-Xfrontend", "-disable-swift-specific-llvm-optzns"]
FINISH = {"-Onone": [], "-O": ["-Xfrontend", "-disable-sil-perf-optzns", *IN_ORDER]}


@pytest.fixture
def inside():
    """Runs a command where Swift is, in a folder that is also the current one."""
    with tempfile.TemporaryDirectory(dir=ROOT and f"{ROOT}/tmp") as folder:
        os.chdir(folder)
        enter = ["chroot", ROOT, "env", "-C", f"/tmp/{Path(folder).name}"] if ROOT else []
        yield lambda *command: run(*enter, *command, env=POISON)


@pytest.mark.parametrize("level", FINISH)
@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parent.glob("*.swift")), ids=lambda p: p.stem
)
def test_the_output_stays(inside, path, level):
    swiftc = ["swiftc", "-module-name", "main", level]
    Path("main.swift").write_text(path.read_text())
    before = inside(*swiftc, "-emit-sil", "-Xllvm", "-sil-print-debuginfo", "main.swift")
    after = optimise(before, "--format=sil")
    outputs = []
    for text in (before, after):
        Path("main.sil").write_text(text)
        unverified = ["-Xfrontend", "-sil-verify-none", "-lswiftSwiftOnoneSupport"]
        inside(*swiftc, *FINISH[level], *unverified, "main.sil", "-o", "main")
        outputs.append(inside("./main"))
    assert outputs[0] == outputs[1] != ""
    assert level == "-O" or after.count("retain") < before.count("retain")
