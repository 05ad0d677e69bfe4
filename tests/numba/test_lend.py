"""Arrays that a helper returns are built in its caller's region, if they stay in that caller."""

import textwrap

from test_jit import python
from test_temporaries import METER

HELPERS = """
@njit
def ramp(n, start):
    out = np.empty(n)
    for i in range(n):
        out[i] = start + i
        for power in range(i % 5):
            out[i] += np.sin(out[i]) ** power if start > power else np.log1p(abs(out[i]))
    if start < 0:
        raise ValueError("negative")
    return out

@njit
def pair(n, start):
    first = ramp(n, start)
    for _ in range(n % 3):
        first = ramp(n, first[0] + 1)
    return first[1:], ramp(n + 1, start)

@njit
def local(n, rounds):
    total, older = 0.0, ramp(n, 1.0)
    for i in range(rounds):
        a, b = pair(n, float(i))
        total += a[0] + b[-1] + older[0]
        older = a
    return total

@njit
def kept(n, rounds):
    return [pair(n, float(i))[0] for i in range(rounds)]

@njit
def last(n, rounds):
    a = ramp(n, 0.0)
    for i in range(rounds):
        a = pair(n, a[0] + i)[1]
    return a

@njit
def raising(n, rounds):
    a = ramp(n, 2.0)
    return a[0] + pair(n, -1.0)[1][0]

@njit
def deep(n, rounds):
    a, b = pair(n, float(rounds))
    return (deep(n, rounds - 1) if rounds else 0.0) + a[0] + b[1]
"""


def check(program):
    return python(textwrap.dedent(METER) + HELPERS + textwrap.dedent(program))


def test_results_are_the_interpreters_at_any_size_and_depth():
    program = """
        def outcome(function, *arguments):
            try:
                return np.ravel(function(*arguments))
            except ValueError:
                return np.zeros(1)

        for function in local, kept, last, raising, deep:
            for n, rounds in (2, 1), (5, 40), (127, 3), (128, 3), (500, 20):
                results = [outcome(function, n, rounds) for _ in range(20)]
                local(n, 9)
                expected = outcome(function.py_func, n, rounds)
                assert all(np.array_equal(each, expected) for each in results), function
    """
    check(program)


def test_mutual_recursion():
    """Numba calls one of the two through its name, so none of them may become private."""
    program = """
        @njit
        def even(n, depth):
            return pair(n, 0.0)[1] if depth == 0 else odd(n, depth - 1)
        @njit
        def odd(n, depth):
            return pair(n, 3.0)[1] if depth == 0 else even(n, depth - 1)
        @njit
        def both(n, rounds):
            return sum([even(n, i % 4)[0] for i in range(rounds)])
        print(*meter(both, 3, 8)[::2])
        print(["tn_region" in f.inspect_llvm(f.signatures[0]) for f in (even, odd, both)])
    """
    assert check(program) == "12.0 0\n[False, False, False]\n"


def test_only_small_results_that_stay_leave_the_heap():
    program = """
        local(5, 1)
        print("tn_region_open" in local.inspect_llvm(local.signatures[0]))
        print("`pair`, the array is on the heap unless it has at most 1,024" in str(tenure.numba.explain(local)))
        print(meter(local, 5, 40)[1:], meter(local, 500, 40)[1] > 100, meter(local, 500, 40)[2])
    """
    assert check(program) == "True\nTrue\n(0, 0) True 0\n"
