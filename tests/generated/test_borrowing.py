"""Generated programs do the same once their helpers borrow."""

import pytest
from borrowing import MODELS, generate
from conftest import SEEDS, TENURE, attempt, optimise
from counted import execute, fault

COUNT = 40


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("runtime", MODELS)
def test_borrowing_keeps_the_contract_after_one_run_or_two(runtime, seed):
    text = generate(runtime, seed, COUNT)
    remarks = attempt(TENURE, "--remarks", "--model=model.yaml", stdin=text).stderr
    assert min(remarks.count("is now borrowed"), remarks.count("stays owned")) >= 10
    without = execute(runtime, optimise(text, "--model=model.yaml", "--passes=refcount"), COUNT)
    before = execute(runtime, text, COUNT)
    assert len(before) == COUNT and all(row[0] != "FAULT" for row in before)
    for _ in range(2):
        text = optimise(text, "--model=model.yaml")
        after = execute(runtime, text, COUNT)
        assert [fault(runtime, b, a) for b, a in zip(before, after, strict=True)] == [None] * COUNT
        assert sum(int(row[2]) for row in after) < sum(int(row[2]) for row in without)
