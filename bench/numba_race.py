"""Times the same Numba jobs in one process for each variant: Numba, tenure, by hand, or a peer.

A shared machine changes speed by the second, so the variants take turns, over many rounds.
"""

import hashlib
import json
import math
import os
import runpy
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import peers

PROGRAMS = Path(__file__).parent / "programs"
SIZES = {"loops": 100_000, "arrays": 1_000_000}


class Result(NamedTuple):
    answer: Any
    allocations: int
    compile_seconds: float
    seconds: float = math.inf


def prepare(suite: str, variant: str) -> dict[str, Callable[[], Callable[[], Any]]]:
    """For each job, a function that makes its input and gives the job."""
    path = PROGRAMS / f"{suite}.py"
    names = runpy.run_path(str(path))
    if "WORKLOADS" in names:
        return {make.__name__: make for make in names["WORKLOADS"]}

    def make(function: Any, arguments: Any) -> Callable[[], Any]:
        return partial(function, *arguments(SIZES[suite]))

    def choose(natural: Any, by_hand: Any, arguments: Any) -> Any:
        if variant == "NumPy":
            return peers.with_numpy(path, natural.__name__)
        if variant == "Pythran":
            return peers.with_pythran(path, natural.__name__, arguments(1000))
        return by_hand if variant == "by hand" else natural

    return {name: partial(make, choose(*job), job[-1]) for name, job in names["LOOPS"].items()}


def serve(suite: str, variant: str) -> None:
    """Reports on each job once, and then times the one that each line of input names."""
    from numba.core.registry import cpu_target
    from numba.core.runtime import _nrt_python, rtsys

    if variant == "tenure":
        import tenure.numba

        tenure.numba.enable()
    warnings.simplefilter("ignore")
    rtsys.initialize(cpu_target.target_context)  # A peer compiles nothing that would.
    makers, jobs, results = prepare(suite, variant), {}, {}
    for name, make in makers.items():
        start = time.process_time()
        jobs[name] = make()
        jobs[name]()
        first = time.process_time() - start
        _nrt_python.memsys_enable_stats()
        before, start = rtsys.get_allocation_stats().alloc, time.process_time()
        answer = jobs[name]()
        again, after = time.process_time() - start, rtsys.get_allocation_stats().alloc
        _nrt_python.memsys_disable_stats()
        results[name] = answer, after - before, first - again
    print(json.dumps(results, default=lambda array: hashlib.sha1(array).hexdigest()), flush=True)
    for name in map(str.strip, sys.stdin):
        job = makers[name]() if suite == "arrays" else jobs[name]  # Those change their arguments.
        start = time.process_time()
        job()
        print(time.process_time() - start, flush=True)


def ask(child: "subprocess.Popen[str]", question: str = "") -> Any:
    assert child.stdin and child.stdout
    child.stdin.write(question)
    return json.loads(child.stdout.readline() or sys.exit(f"{child.args!r} died"))


def race(suite: str, variants: list[str], rounds: int) -> list[dict[str, Result]]:
    """Each variant's results, with the CPU time of its best round. All must give one answer."""
    one_thread = {"NUMBA_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with tempfile.TemporaryDirectory() as caches:
        children = [
            subprocess.Popen(
                [sys.executable, __file__, suite, variant],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                bufsize=1,
                env=os.environ | one_thread | {"NUMBA_CACHE_DIR": f"{caches}/{variant}"},
            )
            for variant in variants
        ]
        tables = [{name: Result(*row) for name, row in ask(child).items()} for child in children]
        for turn in range(rounds):
            for name in tables[0]:
                for child, table in list(zip(children, tables, strict=True))[:: turn % 2 or -1]:
                    best = min(table[name].seconds, ask(child, f"{name}\n"))
                    table[name] = table[name]._replace(seconds=best)
        for child in children:
            child.communicate()
    for name, plain in tables[0].items():
        if tables[1][name].answer != plain.answer:
            sys.exit(f"{name}: {tables[1][name].answer} is not {plain.answer}")
    return tables


if __name__ == "__main__":
    serve(*sys.argv[1:])
