"""Random programs raise with data, fail to allocate and read counts, as they do under Numba."""

import random

import pytest
from conftest import SEEDS
from test_jit import python

PRELUDE = """
    from numba.core.unsafe.refcount import get_refcount
    if sys.argv[1] == "tenure":
        tenure.numba.enable()
    ROW = np.dtype([("id", "i8"), ("mass", "f8")])

    @njit
    def reject(value):
        raise ValueError("rejected", value)

    @njit
    def grow(items, times):
        items *= times

    @njit
    def is_shared(array, least):
        return get_refcount(array) > least

    def show(function, *arguments):
        try:
            print(function(*arguments))
        except (ValueError, MemoryError) as error:
            litter = [np.full(n, -1) for n in range(64)]
            print(type(error).__name__, *error.args, len(litter))
"""
FAILURES = [
    "raise ValueError(total, numbers)",
    "reject(rows[2])",
    "reject(given[0])",
    "reject(numbers[1:])",
    "reject(str(n) + '!')",
    "reject(numbers[-1])",
    "arrays *= huge",
    "grow(arrays, huge)",
    "grow(nested[0], huge)",
    "total += len(np.ones(huge).cumsum())",
]


def function(chance, name):
    failures = chance.sample(FAILURES, 4)
    yield from [
        "@njit",
        f"def {name}(n, case, huge, given):",
        "    total, rows, numbers = 0, np.zeros(n, ROW), np.arange(n)",
        "    rows[1].id, rows[2].id = 41, 42",
        "    arrays, nested = [numbers + 1], [[numbers * 2]]",
    ]
    if chance.random() < 0.4:
        yield "    before = get_refcount(numbers)"
        yield "    arrays += [numbers] * 8"
        yield "    total += is_shared(numbers, before + 4)"
    for case, failure in enumerate(failures):
        yield from [f"    if case == {case}:", f"        {failure}"]
    yield "    return total + rows[1].id + arrays[0][1] + nested[0][0][1] + len(given) + len(rows)"
    yield f"for case in range({len(failures) + 1}):"
    yield f"    show({name}, 4, case, 1 << 45, [np.arange(3)])"


@pytest.mark.parametrize("seed", SEEDS)
def test_the_same_as_numba(seed):
    chance = random.Random(seed)
    lines = [line for i in range(3) for line in function(chance, f"f{i}")]
    program = PRELUDE + "".join(f"\n    {line}" for line in lines)
    expected = python(program, "numba")
    assert "Error" in str(expected) and python(program, "tenure") == expected
