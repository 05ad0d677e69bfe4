"""Measures tenure beside its peers, prints Markdown tables and draws docs/gains.svg.

Arguments: any of numba, arrays, models, native, swift, frames, compiling, speed, interfaces and
growth. Without one, all of them.
"""

import os
import re
import runpy
import shutil
import subprocess
import sys
import time
import timeit
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import chart
import inputs
import tenure
from inputs import FOLDER, ROOT, run
from numba_race import race

Command = Sequence[str | Path]
TENURE = ROOT / "build/tenure"
MLIR_OPT = ["mlir-opt-22", "--async-runtime-ref-counting-opt"]
OBJC_ARC = ["opt-22", "-S", "-passes=objc-arc"]
CORO_SPLIT = ["opt-22", "-S", "-passes=cgscc(coro-split<reuse-storage>)"]
COMPILERS = {
    ".c": ["clang-22"],
    ".cpp": ["clang++-22", "-std=c++20", "-I/usr/include/eigen3"],
    ".F90": ["flang-22", f"-J{FOLDER}"],
}
REFPRUNE = [sys.executable, str(ROOT / "bench/refprune.py")]


class Cost(NamedTuple):
    wall: float
    cpu: float


def cost(command: Command) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        sys.exit(f"{command} failed")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime)


def in_turns(commands: Sequence[Command], rounds: int) -> list[Cost]:
    """The seconds of each command's fastest run. A machine's speed changes, so they take turns."""
    costs = [[cost(command) for command in commands] for _ in range(rounds)]
    return [
        Cost(min(run.wall for run in runs), min(run.cpu for run in runs))
        for runs in zip(*costs, strict=True)
    ]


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
    table("Input", "MB", "Peer", "Peer, ms", "tenure, ms", "× peer", "One core, ms", "Peak MB")
    for name, path, peer_name, peer in cases:
        size = path.stat().st_size / 1e6
        commands = [on(peer, path), on([TENURE], path), on([TENURE, "-j1"], path)]
        theirs, ours, alone = (c.wall * 1e3 for c in in_turns(commands, 50 if size < 1 else 9))
        times = f"{theirs:.0f}", f"{ours:.1f}", f"{theirs / ours:.1f}", f"{alone:.1f}"
        row(name, f"{size:.2g}", peer_name, *times, peak_megabytes(commands[1]))


def interfaces() -> None:
    """The same work through each of them. Python calls the C API."""
    cases = {
        "100 temporaries": inputs.temporaries(100),
        "1,000 temporaries": inputs.temporaries(1000),
        "10,000 temporaries": inputs.temporaries(10_000),
        "C++ with -g": inputs.asio_with_debug_information(),
        "Objective-C": inputs.objective_c(),
    }
    opt = ["opt-22", "-disable-output", f"-load-pass-plugin={ROOT}/build/libtenure-llvm-22.so"]
    table("Input", "Command, ms", "Python, ms", "opt alone, ms", "opt with the plugin, ms")
    for name, path in cases.items():
        in_opt = [[*opt, f"-passes={each}", str(path)] for each in ("no-op-module", "tenure")]
        command, *hosted = (each.wall for each in in_turns([on([TENURE], path), *in_opt], 7))
        python = min(timeit.repeat(partial(tenure.optimize, path.read_text()), number=1, repeat=7))
        row(name, *(f"{seconds * 1e3:.1f}" for seconds in (command, python, *hosted)))


def growth() -> None:
    table("One function", "Size", "Wall ms", "Peak MB")
    cases = [
        ("Nested pairs", inputs.nested_pairs, (10_000, 100_000)),
        ("Chain of suspends", inputs.chain, (200, 2000)),
        ("Temporaries in a loop", inputs.temporaries, (10_000, 100_000)),
    ]
    for name, make, sizes in cases:
        for size in sizes:
            command = on([TENURE], make(size))
            row(name, size, f"{in_turns([command], 7)[0].wall * 1e3:.1f}", peak_megabytes(command))


def frame_bytes(compiler: Command, sources: Sequence[str | Path]) -> int:
    total = 0
    for source in sources:
        command = [*compiler, "-Rpass=coro-split", "-c", source, "-o", FOLDER / "frames.o"]
        said = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        total += sum(map(int, re.findall(r"frame_size=(\d+)", said)))
    return total


def frames() -> None:
    clang = ["clang++-22", "-std=c++20", "-O2", "-w"]
    programs: dict[str, tuple[Command, Sequence[str | Path]]] = {
        "asio's examples": (inputs.ASIO, inputs.asio_examples()),
        "`examples/phases.cpp`": ([], [ROOT / "examples/phases.cpp"]),
    }
    table("Programs", "clang, bytes", "tenure cc, bytes")
    for name, (flags, sources) in programs.items():
        plain: Command = [*clang, *flags]
        row(name, frame_bytes(plain, sources), frame_bytes([TENURE, "cc", *plain], sources))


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
        before, after = (run.cpu for run in in_turns([plain, ours], 15))
        ratios = f"{after / before:.2f}", f"{instructions(ours) / instructions(plain):.3f}"
        row(name, f"{before * 1e3:.0f}", f"{after * 1e3:.0f}", *ratios)


def numba_suite(suite: str, variants: list[str], rounds: int) -> list[chart.Bar]:
    tables = race(suite, variants, rounds)
    plain, ours = tables[:2]
    table("Job", "Allocations, Numba", "tenure", *(f"{variant}, ms" for variant in variants), "×")
    bars = []
    for name in plain:
        seconds = [results[name].seconds for results in tables]
        bars.append(chart.Bar(name, *(seconds[0] / other for other in seconds[1:])))
        counts = (f"{results[name].allocations:,}" for results in (plain, ours))
        row(
            name,
            *counts,
            *(f"{s * 1e3:.{int(s < 0.1) * 2}f}" for s in seconds),
            f"{bars[-1].gain:.1f}",
        )
    before, after = (sum(r.compile_seconds for r in results.values()) for results in (plain, ours))
    print(f"\nGeometric mean: {geometric_mean(bar.gain for bar in bars):.2f} times faster.")
    if by_hand := [bar.by_hand for bar in bars if bar.by_hand]:
        print(f"By hand: {geometric_mean(by_hand):.2f}.")
    print(f"Compiling: {before:.1f} s, and {after:.1f} s with tenure.")
    return bars


def numba() -> None:
    groups = {
        "Other people's libraries: times faster than under plain Numba": numba_suite(
            "libraries", ["Numba", "tenure"], 12
        ),
        "Loops written for this project. The dot is a rewrite by hand": numba_suite(
            "loops", ["Numba", "tenure", "by hand"], 30
        ),
        "Whole-array code written for this project": numba_suite(
            "arrays", ["Numba", "tenure", "by hand"], 30
        ),
    }
    (ROOT / "docs/gains.svg").write_text(chart.draw(groups))


def arrays() -> None:
    """Whole-array code beside its peers."""
    variants = ["Numba", "tenure", "NumPy", "Pythran"]
    tables = dict(zip(variants, race("arrays", variants, 30), strict=True))
    table("Job", *(f"{variant}, ms" for variant in variants))
    for name in tables["tenure"]:
        row(name, *(f"{results[name].seconds * 1e3:.2f}" for results in tables.values()))
    print()
    ours = tables.pop("tenure")
    for variant, results in tables.items():
        gain = geometric_mean(results[name].seconds / ours[name].seconds for name in ours)
        print(f"Geometric mean: {gain:.2f} times as fast as {variant}.")


def models() -> None:
    """The code that PyTensor generates."""
    numba_suite("models", ["Numba", "tenure"], 12)


def allocations(program: Path) -> int:
    said = subprocess.run(["valgrind", program], capture_output=True, text=True, check=True).stderr
    return int(re.findall(r"heap usage: ([\d,]+) allocs", said)[0].replace(",", ""))


def native() -> None:
    """C, C++ and Fortran beside mimalloc, and beside their rewrites."""
    names = "plain", "tenure", "mimalloc", "by hand"
    table("Program", "Allocations, plain", "tenure", *(f"{name}, ms" for name in names), "×")
    gains, compile_ratios = [], defaultdict(list)
    plain, ours, by_hand = (FOLDER / name for name in ("plain", "ours", "by-hand"))
    for source in sorted((ROOT / "bench/programs/native").iterdir()):
        build = [*COMPILERS[source.suffix], "-O2", "-DNDEBUG", "-w"]
        run(*build, "-DBY_HAND", source, "-o", by_hand)
        builds: list[Command] = [
            [*build, source, "-o", plain],
            [TENURE, "cc", *build, source, "-o", ours],
        ]
        before, after = in_turns(builds, 5)
        compile_ratios[source.suffix].append(after.cpu / before.cpu)
        if run(plain) != run(ours):
            sys.exit(f"{source.name} prints something else")
        heaps = (plain, ""), (ours, ""), (plain, "libmimalloc.so.2"), (by_hand, "")
        programs = [("env", f"LD_PRELOAD={heap}", program) for program, heap in heaps]
        seconds = [each.cpu for each in in_turns(programs, 15)]
        gains.append([seconds[0] / other for other in seconds[1:]])
        counts = (f"{allocations(program):,}" for program in (plain, ours))
        row(source.name, *counts, *(f"{s * 1e3:.1f}" for s in seconds), f"{gains[-1][0]:.1f}")
    print()
    for name, column in zip(names[1:], zip(*gains, strict=True), strict=True):
        print(f"Geometric mean, {name}: {geometric_mean(column):.2f} times faster.")
    for suffix, ratios in compile_ratios.items():
        print(f"Building a {suffix} file takes {geometric_mean(ratios):.2f} times as long.")

    build = [*COMPILERS[".cpp"], "-O2"]
    run(*build, ROOT / "examples/life.cpp", "-o", plain)
    run(TENURE, "cc", *build, ROOT / "examples/life.cpp", "-o", ours)
    before, after = in_turns([[plain], [ours]], 15)
    print(f"examples/life.cpp: {before.cpu * 1e3:.1f} ms, and {after.cpu * 1e3:.1f} with tenure.")


def swift() -> None:
    root = os.environ.get("SWIFT_ROOT")
    if not (Path(root, "usr/bin/swiftc").exists() if root else shutil.which("swiftc")):
        print("\nNo Swift: run `scripts/install swift`, or set SWIFT_ROOT.")
        return
    sys.path.append(str(ROOT / "tests"))
    toolchain = runpy.run_path(str(ROOT / "tests/swift/toolchain.py"))
    with_proc = ["unshare", f"--mount-proc={root}/proc"] if root else []
    table("Program", "swiftc -O, ms", "tenure cc, ms", "×", "Building, s", "With tenure, s")
    gains = []
    for path in sorted((ROOT / "bench/programs/swift").glob("*.swift")):
        with toolchain["swift_folder"]() as words:
            inside = [*with_proc, *(word for word in words if word not in toolchain["POISON"])]
            shutil.copy(path, "main.swift")
            build = ["swiftc", "-O", "main.swift", "-o"]
            builds = [[*inside, *build, "plain"], [*inside, "tenure", "cc", *build, "ours"]]
            building = (f"{each.cpu:.2f}" for each in in_turns(builds, 2))
            programs = [[*inside, "./plain"], [*inside, "./ours"]]
            if run(*programs[0]) != run(*programs[1]):
                sys.exit(f"{path.name} prints something else")
            before, after = (each.cpu for each in in_turns(programs, 9))
        gains.append(before / after)
        row(path.stem, f"{before * 1e3:.0f}", f"{after * 1e3:.0f}", f"{gains[-1]:.2f}", *building)
    os.chdir(ROOT)
    print(f"\nGeometric mean: {geometric_mean(gains):.2f} times faster.")


PARTS: dict[str, Callable[[], None]] = {
    f.__name__: f
    for f in (numba, arrays, models, native, swift, frames, compiling, speed, interfaces, growth)
}
for part in sys.argv[1:] or PARTS:
    PARTS[part]()
