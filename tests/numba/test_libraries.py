"""`enable(only=...)` covers a library, and leaves its users' own code to Numba."""

import os
import sys
import textwrap
from pathlib import Path

import pytest
from conftest import run
from test_jit import POISON

LOOPS = """
import numba, numpy as np

@numba.njit(cache=True, nogil=True)
def total(points):
    result = 0.0
    for k in range(len(points)):
        result += points[k].copy()[k % 3] + np.arange(k % 3 + 1)[k % 3]
    return result

def pruners(function):
    'Of the function, and of all that is linked into it.'
    [compiled] = function.overloads.values()
    names = getattr(compiled.library, "_pruners", ())
    return "+".join(sorted({name.split(",")[0] for name in names})) or "numba"

def probe(_=None):
    return total(np.ones((30, 3))), pruners(total)
"""


@pytest.fixture(autouse=True)
def packages(in_empty_folder):
    for name in "first", "second", "first_aid", "plain":
        Path(name, "deep").mkdir(parents=True)
        switch = "import tenure.numba\ntenure.numba.enable(only=__name__)\n"
        Path(name, "__init__.py").write_text(switch * (name in ("first", "second")))
        Path(name, "deep/loops.py").write_text(LOOPS)


def python(program, *arguments, **variables):
    if program:
        Path("program.py").write_text(LOOPS + textwrap.dedent(program))
    environment = {name: value for name, value in POISON.items() if name != "TENURE_NUMBA"}
    return run(sys.executable, "program.py", *arguments, env=environment | variables)


def test_each_side_has_its_own_pruner_its_own_routines_and_its_own_cache():
    """All use the same routines of Numba's, and take turns."""
    program = """
        import multiprocessing, os, sys
        if not sys.argv[1:]:
            import first.deep.loops as a, second.deep.loops as b, first_aid.deep.loops as c

            @numba.njit(cache=True)
            def caller(points):
                return a.total(points) + np.roll(points[0], 1).repeat(2)[0]

        functions = [total] if sys.argv[1:] else [c.total, a.total, total, b.total, caller]
        for function in functions:
            result = function(np.ones((30, 3)))
            print(result, pruners(function), sum(function.stats.cache_hits.values()))
        print("TENURE_NUMBA" in os.environ, "tenure" in multiprocessing.current_process()._config)
    """
    lines = ["60.0 numba", "60.0 tenure", "60.0 numba", "60.0 tenure", "61.0 numba+tenure"]
    for hits, output in enumerate([python(program), python(None)]):
        assert output.splitlines() == [*(f"{line} {hits}" for line in lines), "False False"]
    assert python(None, "without the libraries") == "60.0 numba 1\nFalse False\n"


def test_a_callback_stays_the_users_and_the_library_keeps_its_routines():
    Path("first/apply.py").write_text(
        "import numba\n@numba.njit\ndef apply(callback, a):\n    return a.copy()[0] + callback(a)\n"
    )
    program = """
        import first.apply, tenure.numba
        callback = numba.njit(lambda a: a.copy()[1])
        print(first.apply.apply(callback, np.arange(3)), pruners(callback))
        print(tenure.numba.explain(callback).notes, tenure.numba.explain(first.apply.apply).notes)
        print(tenure.numba.is_enabled())
    """
    off = "['<lambda>(array(int64, 1d, C)) was compiled while tenure was off.'] []"
    assert python(program).splitlines() == ["1 numba", off, "False"]


def test_the_user_has_the_last_word():
    program = """
        import sys, tenure.numba, first.deep.loops
        if sys.argv[1:]:
            tenure.numba.disable()
        print(*first.deep.loops.probe())
    """
    assert python(program, TENURE_NUMBA="0") == python(None, "disable") == "60.0 numba\n"


@pytest.mark.parametrize("only", ["", ".relative", os])
def test_only_takes_a_name(only):
    import tenure.numba

    with pytest.raises(ValueError, match="must name a package"):
        tenure.numba.enable(only=only)


def test_workers_of_dask_with_several_threads():
    """The workers are running before either switch is thrown, as remote ones would be."""
    program = """
        import importlib
        from distributed import Client, LocalCluster

        def probe_all(client, *packages):
            probes = [importlib.import_module(f"{name}.deep.loops").probe for name in packages]
            tasks = [client.map(each, range(12), pure=False) for each in probes]
            print(*(set(client.gather(each)) for each in tasks))

        if __name__ == "__main__":
            with (
                LocalCluster(
                    n_workers=2, threads_per_worker=3, host="127.0.0.1", local_directory=".",
                    dashboard_address=None, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
                ) as cluster,
                Client(cluster) as client,
            ):
                client.run(exec, "import first", {})
                probe_all(client, "first", "first_aid")
                import tenure.numba
                client.run(tenure.numba.enable)
                probe_all(client, "plain")
    """
    ours, numbas = "{(60.0, 'tenure')}", "{(60.0, 'numba')}"
    assert python(program) == f"{ours} {numbas}\n{ours}\n"
