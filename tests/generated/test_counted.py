"""Generated programs do the same after tenure, and the checker sees what the runtime does."""

import random
import re
from pathlib import Path

import pytest
from conftest import SEEDS, TENURE, attempt, optimise
from counted import RUNTIMES, execute, fault, flags_for, generate

COUNT = 40


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("runtime", RUNTIMES)
def test_rewrites_keep_the_contract(runtime, seed):
    text = generate(runtime, seed, COUNT)
    before = execute(runtime, text, COUNT)
    after = execute(runtime, optimise(text, *flags_for(runtime)), COUNT)
    # Counts of null would go in any case.
    remarks = attempt(TENURE, "--remarks", *flags_for(runtime), stdin=text).stderr
    assert min(remarks.count("retain erased"), remarks.count("release erased")) >= 10
    assert len(before) == COUNT and all(row[0] != "FAULT" for row in before)
    assert [fault(runtime, b, a) for b, a in zip(before, after, strict=True)] == [None] * COUNT
    assert sum(int(row[2]) for row in after) < sum(int(row[2]) for row in before)


def is_count(name, line):
    return re.search(rf"{name}\b", line) and not line.lstrip().startswith(("declare", "invoke"))


def mutate(runtime, function, rng):
    """Erases a retain and a later release of one value, or swaps a count with the next call."""
    rt, lines = RUNTIMES[runtime], function.split("\n")
    retains = [i for i, line in enumerate(lines) if is_count(rt.retain, line)]
    releases = [i for i, line in enumerate(lines) if is_count(rt.release, line)]

    def operand(i):
        return re.findall(r"%[\w#.]+", lines[i].rpartition(" = call")[2])[:1]

    pairs = [(i, j) for i in retains for j in releases if i < j and operand(i) == operand(j)]
    swaps = [
        i for i in retains + releases if re.match(r"\s*(call void|func.call|async)", lines[i - 1])
    ]
    if pairs and (not swaps or rng.random() < 0.6):
        i, j = rng.choice(pairs)
        del lines[j], lines[i]
    elif swaps:
        i = rng.choice(swaps)
        lines[i - 1], lines[i] = lines[i], lines[i - 1]
    return "\n".join(lines)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("runtime", [name for name in RUNTIMES if not RUNTIMES[name].promises])
def test_the_checker_rejects_each_edit_that_the_runtime_catches(runtime, seed):
    rng, text = random.Random(seed), generate(runtime, seed, COUNT)
    parts = re.split(r"(?m)^(?=define .*@f\d+\(|func\.func @f\d)", text)
    mutants = parts[:1] + [mutate(runtime, part, rng) for part in parts[1:]]
    before, after = execute(runtime, text, COUNT), execute(runtime, "".join(mutants), COUNT)
    caught = [i for i in range(COUNT) if fault(runtime, before[i], after[i])]
    assert any(mutants[i + 1].count("\n") < parts[i + 1].count("\n") for i in caught)
    Path("before").write_text(text)
    for i in caught:
        Path("after").write_text("".join(parts[: i + 1] + [mutants[i + 1]] + parts[i + 2 :]))
        done = attempt(TENURE, "check", *flags_for(runtime), "before", "after")
        assert done.returncode == 1 and ": error: " in done.stderr, f"f{i}: {done.stderr}"
