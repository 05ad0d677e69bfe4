"""The result does not depend on the number of threads."""

import pytest
from conftest import TENURE, attempt
from counted import flags_for, generate


@pytest.mark.parametrize("runtime", ["async", "numba"])
@pytest.mark.parametrize("flags", [["--remarks", "--stats"], ["--check"]])
def test_any_number_of_threads(runtime, flags):
    text = generate(runtime, 1, 200)
    assert len(text) > 4 << 16, "too small to be given threads"
    runs = [attempt(TENURE, f"-j{n}", *flags, *flags_for(runtime), stdin=text) for n in (1, 2, 7)]
    assert runs[0].returncode == 0 and runs[0].stdout != text
    assert len({(done.returncode, done.stdout, done.stderr) for done in runs}) == 1


def test_the_same_error_is_reported():
    text = generate("async", 1, 200).replace("return", "return %nothing : i1")
    runs = [attempt(TENURE, f"-j{n}", stdin=text) for n in (1, 2, 7)]
    assert runs[0].returncode == 1 and "%nothing" in runs[0].stderr
    assert len({(done.returncode, done.stdout, done.stderr) for done in runs}) == 1
