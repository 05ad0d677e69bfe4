"""Generated programs do the same with their counts split, and leak less where they fail."""

import pytest
from conftest import SEEDS, TENURE, attempt, optimise
from counted import execute, fault
from paths import generate

COUNT = 40


def remarks(text, *flags):
    return attempt(TENURE, "--remarks=passed", *flags, stdin=text).stderr


@pytest.mark.parametrize("seed", SEEDS)
def test_split_counts_keep_the_contract(seed):
    text, flags = (
        generate(seed, COUNT, may_fail=False),
        ["--model=model.yaml", "--passes=refcount,split,refcount"],
    )
    assert remarks(text, *flags).count("count split in two") >= 5
    before = execute("numba", optimise(text, flags[0], "--passes=refcount"), COUNT)
    after = execute("numba", optimise(text, *flags), COUNT)
    assert all(row[0] != "FAULT" for row in before)
    assert [fault("numba", b, a) for b, a in zip(before, after, strict=True)] == [None] * COUNT
    assert sum(int(row[2]) for row in after) < sum(int(row[2]) for row in before)


@pytest.mark.parametrize("seed", SEEDS)
def test_failures_leak_less_after_one_run_or_two(seed):
    text = generate(seed, COUNT, may_fail=True)
    flags = ["--model=model.yaml", "--passes=cleanup,refcount,split,refcount"]
    assert remarks(text, *flags).count("release added") >= 10
    before = execute("numba", text, COUNT)
    assert all(row[0] != "FAULT" for row in before)
    for _ in range(2):
        text = optimise(text, *flags)
        after = execute("numba", text, COUNT)
        assert [row[0] for row in after] == [row[0] for row in before]
        assert all(int(a[3]) <= int(b[3]) for b, a in zip(before, after, strict=True))
        assert sum(int(row[3]) for row in after) < sum(int(row[3]) for row in before)
