"""Compiles and runs edited SIL. Each program would print something else after a wrong edit."""

from pathlib import Path

import pytest
from conftest import optimise, run
from toolchain import swift_folder

IN_ORDER = ["-Xfrontend", "-disable-swift-specific-llvm-optzns"]
FINISH = {"-Onone": [], "-O": ["-Xfrontend", "-disable-sil-perf-optzns", *IN_ORDER]}


@pytest.mark.parametrize("level", FINISH)
@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parent.glob("*.swift")), ids=lambda p: p.stem
)
def test_counts_go_and_the_output_stays(path, level):
    with swift_folder() as inside:
        swiftc = [*inside, "swiftc", "-module-name", "main", level]
        Path("main.swift").write_text(path.read_text())
        before = run(*swiftc, "-emit-sil", "-Xllvm", "-sil-print-debuginfo", "main.swift")
        after = optimise(before, "--format=sil")
        assert after.count("retain") < before.count("retain")
        outputs = []
        for text in (before, after):
            Path("main.sil").write_text(text)
            unverified = ["-Xfrontend", "-sil-verify-none", "-lswiftSwiftOnoneSupport"]
            run(*swiftc, *FINISH[level], *unverified, "main.sil", "-o", "main")
            outputs.append(run(*inside, "./main"))
        assert outputs[0] == outputs[1] != ""
