"""One Numba function with Numba's own pruner, and with tenure in its place."""

import re
import timeit

import numba
import numpy as np
import tenure.numba
from numpy.typing import NDArray


def walk(left: NDArray[np.int64], right: NDArray[np.int64], steps: int) -> int:
    """Each choice of an array counts a reference to it, atomically."""
    total = 0
    for step in range(steps):
        side = left if total & 1 else right
        for item in side[: step & 3]:
            total += item
        if total % 3 == 0:
            left, right = right, left
    return total


def measure(name: str) -> None:
    compiled = numba.njit(walk)
    arguments = np.arange(8), np.arange(8), 10_000_000
    result = compiled(*arguments)
    seconds = min(timeit.repeat(lambda: compiled(*arguments), number=1, repeat=5))
    code = compiled.inspect_llvm(compiled.signatures[0]).split("\n}\n")[0]
    calls = len(re.findall(r"call void @NRT_(?:in|de)cref", code))
    print(f"{name}: {result} in {seconds * 1e3:.0f} ms, {calls} count calls in the code")


measure("Numba ")
tenure.numba.enable()
measure("tenure")
