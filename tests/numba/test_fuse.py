"""Whole-array code gives plain Numba's bytes, and does without its temporaries."""

import json
import subprocess
import sys
import textwrap
from pathlib import Path

import numba
import pytest
from conftest import SEEDS
from tenure.numba._fuse import RELEASES
from test_jit import POISON, python

pytestmark = pytest.mark.skipif(numba.version_info.short not in RELEASES, reason="no fusion")


def under_both(*arguments):
    """What Python prints under Numba, and under tenure with each step checked."""
    start = (
        "import checked, runpy, sys; del sys.argv[0]; runpy.run_path(sys.argv[0], None, '__main__')"
    )
    children = [
        subprocess.Popen(
            [sys.executable, "-c", start, *map(str, arguments)],
            env=POISON | {"TENURE_NUMBA": switch},
            stdout=subprocess.PIPE,
            text=True,
        )
        for switch in "01"
    ]
    outputs = [child.communicate()[0].splitlines() for child in children]
    assert [child.returncode for child in children] == [0, 0]
    return outputs


def test_generated_programs():
    plain, ours = under_both(Path(__file__).with_name("array_programs.py"), 0, 2 * len(SEEDS))
    assert len(plain) > 20 * len(SEEDS) and ours == plain


RUNNER = """
import json, tracemalloc, numpy as np
from numba import carray, njit, prange
from numba.extending import intrinsic, overload
from numba.types import voidptr
from array_programs import describe

@njit
def growth(x, food):
    return x * (food - x)

@njit
def spoil(x):
    x[0] = -1

@njit(cache=True)
def cached(x):
    return x * 2 + 1

@njit
def scaled(x, *factors):
    return x * factors[0]

@njit
def window(start, stop):
    return slice(start, stop)

@njit
def sizes(x):
    t = x + x
    yield 1
    yield (t * 2).size

@intrinsic
def pointer(_, address):
    def build(context, builder, signature, values):
        return builder.inttoptr(values[0], context.get_value_type(voidptr))
    return voidptr(address), build

@njit
def borrow(x):
    return carray(pointer(x.ctypes.data), len(x), np.float64)

@overload(np.mean)
def mean_along(a, axis):
    return lambda a, axis: a.sum(axis=axis) / a.shape[axis]

def measure(function):
    random = np.random.default_rng(0)
    for is_compiled in False, True:
        u, v, w, a, b = *random.random((3, 40_000)), *random.random((2, 200, 200))
        arguments = u, v, w, a, b, random.integers(-9, 40_000, 40_000)
        if is_compiled:
            tracemalloc.start()
        try:
            result = function(*arguments)
        except (ValueError, IndexError, ZeroDivisionError) as error:
            result = str(error).partition("\\n")[0]
        peak = tracemalloc.get_traced_memory()[1] / u.nbytes
        outcome, result = describe((0 if result is None else result, *arguments)), None
        left = tracemalloc.get_traced_memory()[0] / u.nbytes
        tracemalloc.stop()
    print(json.dumps([outcome, round(peak, 1), round(left, 1)]))
"""


def peaks(bodies):
    """In arrays, under tenure. The bytes must be Numba's, and neither the peak nor a leak higher."""
    program = RUNNER
    for body in bodies:
        options, _, body = textwrap.dedent(body).rpartition("@")
        program += f"@measure\n@njit({options})\ndef f(u, v, w, a, b, at):\n"
        program += textwrap.indent(body, "    ") + "\n"
    Path("program.py").write_text(program)
    found = {}
    for body, plain, ours in zip(bodies, *under_both("program.py"), strict=True):
        plain, ours = json.loads(plain), json.loads(ours)
        assert ours[0] == plain[0] and ours[1] <= plain[1] and ours[2] <= plain[2], body
        found[body] = ours[1]
    return found


# With the number of arrays that must remain.
FUSED = {
    "t = u - v; s = 2 * t * t; return s + t * w": 1,
    "a[1:-1, 1:-1] = b[2:, 1:-1] + b[1:-1, :-2]; u += 0.5 * v; np.multiply(u - v, w, w)": 0,
    "a[:, 1:] -= 2 * b[:, 1:]; a[:, :100] = a[:, 100:] + 1; u[::2] = u[1::2] * 2; u[:] = u * u": 0,
    "t = u - v; return t.sum(), t.mean(), np.argmin(t)": 0,
    "return (u * 2).prod(), (u - v).max(), np.any(u > v), np.all(u < 2), np.count_nonzero(u > v)": 0,
    "return np.sum(a * b, axis=0), (a - b).sum(axis=1), np.argmax(a + b, axis=1)": 0,
    "return np.clip(np.where(u > v, u, 0), 0.2, 0.8).astype(np.float32).copy().sum()": 0,
    "u[v * w > 0.5] = 0; return u[v > w].mean(), np.sum(u[at] * w)": 0,
    "m = u > 0.5; v[m] = u[m] / w[m]; w[m] += 0.1 * v[m]; return np.sum((u[m] - 1) * w[m])": 0.1,
    "a += np.outer(u[:200], v[:200]); return np.sum(np.diff(u) ** 2), np.sum(np.roll(u, 3) * v)": 0,
    "u[:] = np.zeros(len(u)) + np.ones_like(v) * np.full(len(u), 2.0) + np.arange(len(u))": 0,
    "t = a * b; return np.sum(t[1:] - t[:-1])": 0,
    "x = u.copy()\nfor _ in range(3):\n    x = x + 0.1 * growth(x, v)\nreturn x": 1,
    "out = np.zeros((202, 200)); out[1:-1] = a + b; return out": 1,
    "e = np.exp(u); return e * v + w": 1,
    "u[1:-1] += u[2:] - u[:-2]; u[1:] = u[:-1] * 2": 1,
}
KEPT = [
    "t = u + v; u[0] = 9; return t.sum()",
    "t = u + v; spoil(v); return t.sum()",
    "t = u + v; items = [u]; items[0][0] = 5; return t.sum()",
    "t = u + v; t[0] = 1; return t.sum()",
    "t = (u + 1j) / (np.floor(v) + 0j); w[0] = 1; return t.sum()",
    "boundscheck=True@u[:] = v[at + 9] + 1",
    "x = u + 0; t = borrow(x) * 2; first = x[0]; return t.sum() + first",
    "c = np.cumsum(u); m = c > 5; k = np.median(v); return m.sum() + k",
    "t = a.T * b.T + 1; return t.sum()",
    "x = u + 0; y = x[1:]; x = x * 2; return x, y",
    "x = u + 0; kept = [x]; spoil(x); x = x * 2; return x, kept[0]",
    "x = u + 0; spoil(u); return x + x[::-1]",
    "try:\n    u[:] = v + w; a[:] = b + u\nexcept Exception:\n    u[0] = -1",
]


def test_temporaries_go():
    assert peaks(FUSED) == FUSED


def test_temporaries_that_matter_stay():
    assert [body for body, peak in peaks(KEPT).items() if peak < 1] == []


def test_a_helpers_large_table_is_not_copied_into_its_caller():
    program = """
        tenure.numba.enable()
        for size in 3, 5000:
            table = np.ones(size)
            helper = njit(lambda x: x * table[1])
            caller = njit(lambda x: (helper(x) + 1).sum())
            assert caller(np.ones(3)) == 6
            [compiled] = helper.overloads.values()
            print(hasattr(compiled.library, "_helper"))
    """
    assert python(program) == "True\nFalse\n"


def test_errors_and_odd_cases_are_numbas():
    bodies = [
        "t = u + v[1:]; w[0] = 1; return t.sum()",
        "w[0] = 1; u[1:] = v * 2",
        "return (u[:0] * 2).max()",
        "return np.argmin(a[:, :0] * 2, axis=1)",
        "return np.zeros(-len(u)).sum()",
        "return np.where(a > b, u, 0)",
        "return (u * 2)[:: len(u) - len(v)].sum()",
        # Numba misses this overlap, and copies one element along the row.
        "a[1, 2:] = a[1, 1:-1]",
        "u[1:] += u[:-1]",
        "p = u[u > 0.5]; return p.sum() / p.size, len(v[v > 2]), np.zeros_like(w[u > 0.9])",
        "return u[v > 0.999], u[v > 0.5]",
        "m = w[1:] > 0.5; u[1:][m] = u[:-1][m] + 1; v[m] += v[::-1][m]",
        "m = w > 0.5; u[m] = v[w > 0.4]",
        "m = w > 0.5; p = u[m] * v[m]; m[0] = True; u[m] /= 0; return p.sum(), np.exp(v[m]).sum()",
        "m = u > 0.5; u[m] += np.ones(1); v[m] = w[:1]; return len(u[m] * 2), (u[m] + 1)[1:].sum()",
        "return cached(u).sum(), scaled(u, 2.0).sum(), (u[window(1, 4)] * 2).sum()",
        "return sum(list(sizes(u))), np.mean(a + b, 0)",
        "big = np.cumsum(u); t = big[:2] * 2; v[:] = t",
        "parallel=True@for i in prange(200):\n    a[i] = a[i] * 2 + b[i]",
    ]
    assert list(peaks(bodies)) == bodies
