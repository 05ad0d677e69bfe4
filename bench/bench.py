"""Measures tenure beside its peers, prints Markdown tables and draws docs/speed.svg.

Arguments: any of speed, growth, frames, compiling and numba. Without one, all of them.
"""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import inputs
from inputs import FOLDER, ROOT, run

Command = Sequence[str | Path]
TENURE = ROOT / "build/tenure"
MLIR_OPT = ["mlir-opt-22", "--async-runtime-ref-counting-opt"]
OBJC_ARC = ["opt-22", "-S", "-passes=objc-arc"]
CORO_SPLIT = ["opt-22", "-S", "-passes=cgscc(coro-split<reuse-storage>)"]
REFPRUNE = [sys.executable, str(ROOT / "bench/refprune.py")]
CAT = ["sh", "-c", 'exec cat "$0" > "$2"']


class Cost(NamedTuple):
    wall: float
    cpu: float


def cost(command: Command, runs: int) -> Cost:
    """The seconds of the fastest run."""
    costs = []
    for _ in range(runs):
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        costs.append(Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime))
        if process.returncode:
            sys.exit(f"{command} failed")
    return min(costs)


def on(command: Command, path: Path) -> Command:
    return [*command, path, "-o", FOLDER / "output"]


def peak_megabytes(command: Command) -> int:
    """Through `time`, since a child of this process would start with its peak."""
    run("time", "-f%M", "-o", "peak", *command)
    return int((FOLDER / "peak").read_text()) // 1024


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def table(*names: str) -> None:
    print()
    row(*names)
    row(*["---"] * len(names))


def draw(ratios: dict[str, float]) -> None:
    scale, bars = 340 / max(ratios.values()), []
    for index, (name, ratio) in enumerate(ratios.items()):
        y, width = 40 + 26 * index, round(ratio * scale)
        bars.append(
            f'<text x="290" y="{y + 14}" text-anchor="end">{name}</text>'
            f'<rect x="300" y="{y}" width="{width}" height="18" fill="#2a6f97"/>'
            f'<text x="{306 + width}" y="{y + 14}">{ratio:.0f}×</text>\n'
        )
    (ROOT / "docs/speed.svg").write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="700" height="{50 + 26 * len(ratios)}" '
        'font-family="sans-serif" font-size="13">\n<rect width="100%" height="100%" fill="white"/>\n'
        '<text x="300" y="24" font-weight="bold">Times faster than the peer, whole process</text>\n'
        f"{''.join(bars)}</svg>\n"
    )


def speed() -> None:
    cases = [
        ("Flang FIR", inputs.fortran(), "fir-opt", ["fir-opt-22"]),
        ("C++ with -g", inputs.asio_with_debug_information(), "coro-split", CORO_SPLIT),
        ("C++", inputs.asio(), "coro-split", CORO_SPLIT),
        ("Numba", inputs.numba(), "refprune", REFPRUNE),
        ("Objective-C", inputs.objective_c(), "objc-arc", OBJC_ARC),
        ("MLIR async", inputs.async_calls(), "mlir-opt", MLIR_OPT),
        ("Dense Objective-C", inputs.dense_objc(), "objc-arc", OBJC_ARC),
        ("Dense async", inputs.dense_async(), "mlir-opt", MLIR_OPT),
        ("Start-up", ROOT / "examples/calls.mlir", "mlir-opt", MLIR_OPT),
    ]
    ratios = {}
    table("Input", "Command", "Wall ms", "CPU ms", "Peak MB", "MB/s", "× peer")
    for name, path, peer_name, peer in cases:
        size = path.stat().st_size / 1e6
        commands: dict[str, Command] = {peer_name: peer}
        for flags in ([], ["-j1"], ["--passes=verify"], ["--passes=verify", "-j1"]):
            commands[" ".join(["tenure", *flags])] = [TENURE, *flags]
        commands["cat"] = CAT
        walls: dict[str, float] = {}
        for label, words in commands.items():
            command = on(words, path)
            best = cost(command, 50 if size < 1 else 3 if label == peer_name else 7)
            title = "" if walls else f"**{name}**, {size:.2g} MB"
            walls[label] = best.wall
            times = f"{best.wall * 1e3:.1f}", f"{best.cpu * 1e3:.1f}"
            rates = f"{size / best.wall:.0f}", f"{walls[peer_name] / best.wall:.1f}"
            row(title, label, *times, peak_megabytes(command), *rates)
        ratios[f"{name}, against {peer_name}"] = walls[peer_name] / walls["tenure"]
    draw(ratios)


def growth() -> None:
    table("One function", "Size", "Wall ms", "Peak MB")
    cases = [
        ("Nested pairs", inputs.nested_pairs, (10_000, 100_000)),
        ("Chain of suspends", inputs.chain, (250, 2000)),
    ]
    for name, make, sizes in cases:
        for size in sizes:
            command = on([TENURE], make(size))
            row(name, size, f"{cost(command, 7).wall * 1e3:.1f}", peak_megabytes(command))


def frame_bytes(compiler: Command, sources: Sequence[str | Path]) -> int:
    total = 0
    for source in sources:
        command = [*compiler, "-Rpass=coro-split", "-c", source, "-o", FOLDER / "frames.o"]
        said = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        total += sum(map(int, re.findall(r"frame_size=(\d+)", said)))
    return total


def frames() -> None:
    clang = ["clang++-22", "-std=c++20", "-O2", "-w"]
    compilers: dict[str, Command] = {
        "clang": clang,
        "clang, long search": [
            *clang,
            "-mllvm",
            "-dom-tree-reachability-max-bbs-to-explore=100000",
        ],
        "tenure cc": [TENURE, "cc", *clang],
    }
    table("Compiler", "asio examples, bytes", "phases.cpp, bytes", "phases.cpp, ms")
    for name, compiler in compilers.items():
        asio = frame_bytes([*compiler, *inputs.ASIO], inputs.asio_examples())
        phases = frame_bytes(compiler, [ROOT / "examples/phases.cpp"])
        run("clang++-22", "frames.o", "-o", "phases")
        row(name, asio, phases, f"{cost([FOLDER / 'phases', '20000000'], 9).wall * 1e3:.0f}")


def instructions(command: Command) -> int:
    """What the command executes. A few per cent of a compiler's time are lost in the noise."""
    tool = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null"]
    said = subprocess.run(
        [*tool, "--trace-children=yes", *command], capture_output=True, text=True, check=True
    ).stderr
    return sum(int(count.replace(",", "")) for count in re.findall(r"I +refs: +([\d,]+)", said))


def compiling() -> None:
    """Files without coroutines."""
    cases: dict[str, Command] = {
        "C++: asio's HTTP request handler": ["clang++-22", "-std=c++20", inputs.asio_handler()],
        "C: tenure's flow graph": [
            *["clang-22", "-D_GNU_SOURCE", f"-I{ROOT}/include", f"-I{ROOT}/src"],
            ROOT / "src/analysis/flow.c",
        ],
    }
    table("File", "clang, ms", "tenure cc, ms", "× time", "× instructions")
    for name, words in cases.items():
        plain: Command = [*words, "-O2", "-w", "-c", "-o", FOLDER / "compiled.o"]
        ours: Command = [TENURE, "cc", *plain]
        rounds = [(cost(plain, 1).cpu, cost(ours, 1).cpu) for _ in range(15)]
        before, after = map(min, zip(*rounds, strict=True))
        ratios = f"{after / before:.2f}", f"{instructions(ours) / instructions(plain):.3f}"
        row(name, f"{before * 1e3:.0f}", f"{after * 1e3:.0f}", *ratios)


def numba() -> None:
    print(f"\n```\n{run(sys.executable, ROOT / 'examples/walk.py')}```")


PARTS: dict[str, Callable[[], None]] = {
    f.__name__: f for f in (speed, growth, frames, compiling, numba)
}
for part in sys.argv[1:] or PARTS:
    PARTS[part]()
