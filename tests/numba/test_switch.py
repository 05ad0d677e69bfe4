"""TENURE_NUMBA and `enable` reach every way of compiling, and every kind of worker."""

import os
import sys
import textwrap
from pathlib import Path

import pytest
from conftest import attempt, run

# Without importing tenure. Only what it may prune has its name in the symbol.
PRELUDE = """
import multiprocessing, sys, numba

def pruner(_=None):
    f = numba.njit("int64(int64)")(lambda x: x + 1)
    return "tenure" if "B6tenure" in f.overloads[f.signatures[0]].fndesc.mangled_name else "numba"

def in_worker(method):
    with multiprocessing.get_context(method).Pool(1) as pool:
        return pool.apply(pruner)
"""


def python(program, switch=None, *arguments):
    if program:
        Path("program.py").write_text(PRELUDE + textwrap.dedent(program))
    environment = os.environ | {"TENURE_NUMBA": switch or ""}
    return run(sys.executable, "-Werror::UserWarning", "program.py", *arguments, env=environment)


@pytest.mark.parametrize(
    "first",
    [
        "f = numba.njit(lambda x: x); f(1); name = f.overloads[f.signatures[0]].fndesc.mangled_name",
        "name = numba.cfunc('int64(int64)')(lambda x: x).native_name",
        (
            "f = numba.vectorize(['int64(int64)'])(lambda x: x)._dispatcher\n"
            "name = next(iter(f.overloads.values())).fndesc.mangled_name"
        ),
    ],
    ids=["lazy", "cfunc", "vectorize"],
)
def test_the_switch_holds_from_the_first_function(first):
    assert python(first + "\nprint('B6tenure' in name, pruner())", "1") == "True tenure\n"


@pytest.mark.parametrize("switch", [None, "0"])
def test_installing_changes_nothing(switch):
    assert python("print(pruner(), 'tenure.numba' in sys.modules)", switch) == "numba False\n"


def test_another_value_is_reported():
    environment = os.environ | {"TENURE_NUMBA": "yes"}
    done = attempt(sys.executable, "-c", PRELUDE + "print(pruner())", env=environment)
    assert done.stdout == "numba\n" and "TENURE_NUMBA must be 0 or 1, not 'yes'" in done.stderr


def test_a_program_can_ask_and_overrule():
    program = """
        import tenure.numba
        print(tenure.numba.is_enabled())
        tenure.numba.disable()
        print(pruner(), tenure.numba.is_enabled())
    """
    assert python(program, "1") == "True\nnumba False\n"


def test_the_switch_reaches_workers():
    program = """
        if __name__ == "__main__":
            print(*map(in_worker, ["spawn", "fork", "forkserver"]))
    """
    assert python(program, "1") == "tenure tenure tenure\n"


def test_workers_inherit_enable_and_disable():
    """The fork server starts while tenure is off."""
    program = """
        if __name__ == "__main__":
            import tenure.numba
            print(in_worker("forkserver"))
            tenure.numba.enable()
            print(*map(in_worker, ["spawn", "fork", "forkserver"]))
            tenure.numba.disable()
            print(in_worker("spawn"))
    """
    assert python(program) == "numba\ntenure tenure tenure\nnumba\n"


def test_joblib_and_plain_subprocesses_inherit_enable():
    pytest.importorskip("joblib")
    program = """
        import joblib, subprocess, tenure.numba
        tenure.numba.enable()
        print(*joblib.Parallel(2)(joblib.delayed(pruner)(i) for i in range(2)), flush=True)
        subprocess.run([sys.executable, "-c", sys.argv[1] + "print(pruner())"])
    """
    assert python(program, None, PRELUDE) == "tenure tenure\ntenure\n"


def test_the_switch_and_enable_share_a_cache():
    program = """
        if sys.argv[1:]:
            import tenure.numba
            tenure.numba.enable()
        @numba.njit("int64(int64)", cache=True)
        def f(x):
            return len([x] * x)
        print(sum(f.stats.cache_hits.values()), end="")
    """
    assert python(program, "1") + python(None, None, "enable") + python(None) == "010"


def test_code_of_both_pruners_is_cached_without_a_warning():
    program = """
        import numpy as np, tenure.numba, warnings
        warnings.simplefilter("error", numba.NumbaWarning)
        early = numba.njit(lambda a: a[1:])
        early(np.arange(3))
        tenure.numba.enable()
        @numba.njit(cache=True)
        def late(a):
            return early(a)[0]
        print(late(np.arange(3)), sum(late.stats.cache_hits.values()))
    """
    assert python(program) + python(None) == "1 0\n1 1\n"


def test_threads_wait_for_the_switch():
    program = """
from concurrent.futures import ThreadPoolExecutor
import numpy as np
from numba import njit

@njit
def double(a):
    return a * 2

with ThreadPoolExecutor(4) as pool:
    list(pool.map(double, [np.ones(3)] * 4))
print("tenure" in double.overloads[double.signatures[0]].fndesc.mangled_name)
"""
    assert run(sys.executable, "-c", program, env=os.environ | {"TENURE_NUMBA": "1"}) == "True\n"
