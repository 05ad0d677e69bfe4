"""Numba with tenure in place of its pruners. Each program runs with freed memory poisoned."""

import os
import sys
import textwrap
from pathlib import Path

import pytest
import tenure
from conftest import LIT, TENURE, attempt, run

POISON = os.environ | {
    "MALLOC_PERTURB_": "165",
    "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0",
    "NUMBA_NRT_STATS": "1",
}
IMPORTS = "import sys, numba, numpy as np, tenure.numba\nfrom numba import njit\n"


def python(program, *arguments):
    if program:
        Path("program.py").write_text(IMPORTS + textwrap.dedent(program))
    return run(sys.executable, "program.py", *arguments, env=POISON)


def test_optimize_is_the_command():
    path = LIT / "llvm/numba.ll"
    assert tenure.optimize(path.read_text()) == run(TENURE, path)
    assert tenure.optimize(path.read_text(), passes="verify") == path.read_text()


def test_an_error_has_a_place():
    with pytest.raises(tenure.Error, match="nothing defines '%x'") as caught:
        tenure.optimize("define void @f() {\n  ret i8 %x\n}\n")
    assert (caught.value.line, caught.value.column) == (2, 10)


def test_an_array_with_two_names_outlives_the_first():
    program = """
        tenure.numba.enable()
        @njit
        def f(rounds):
            first, second = np.full(3, 5), np.full(3, 5)
            either = first if rounds > 1 else second
            total = 0
            for i in range(rounds):
                total += i * total
            total += first[1] - second[1]
            return either[2] + total
        print(f(2))
    """
    assert python(program) == "5\n"


def test_each_kind_of_function_gives_the_same_and_leaks_no_more():
    program = """
        from numba.core.runtime import rtsys
        from numba.experimental import jitclass
        from numba.typed import Dict, List
        if sys.argv[1] == "tenure":
            tenure.numba.enable()

        @njit(parallel=True)
        def parallel(rows):
            sums = np.zeros(len(rows))
            for i in numba.prange(len(rows)):
                sums[i] = (rows[i] * 2).sum()
            return sums.sum()

        @njit
        def pairs(rows):
            for row in rows:
                yield row[:2].copy()

        @njit
        def generator(rows):
            return sum([pair[1] for pair in pairs(rows)])

        @jitclass([("items", numba.float64[:])])
        class Box:
            def __init__(self, items):
                self.items = items
            def swap(self, other):
                old = self.items
                self.items = other.copy()
                return old[0] + self.items[0]

        @njit
        def boxes(rows):
            box = Box(rows[0].copy())
            return sum([box.swap(row) for row in rows])

        @numba.vectorize
        def vectorized(x):
            return np.full(2, x).sum()

        @njit
        def containers(rows):
            names, held = Dict(), List([rows[0].copy()])
            for i, row in enumerate(rows):
                first = held[0]
                held[0] = row.copy()
                names[str(i % 2)] = first
            return names["0"][1] + held[0][0]

        @njit
        def raises(rows):
            copy = rows.copy()
            if copy[0, 0] == 0:
                raise ValueError("zero")

        rows = np.arange(12.0).reshape(4, 3)
        print(parallel(rows), generator(rows), boxes(rows), vectorized(rows).sum(), containers(rows))
        try:
            raises(rows)
        except ValueError as error:
            print(error)
        stats = rtsys.get_allocation_stats()
        print(stats.mi_alloc - stats.mi_free)
    """
    *results, leaks = python(program, "tenure").split()
    assert results == ["132.0", "22.0", "27.0", "132.0", "13.0", "zero"]
    assert int(leaks) <= int(python(None, "numba").split()[-1])


def test_each_pruner_has_its_own_cache():
    program = """
        if sys.argv[1] == "tenure":
            tenure.numba.enable()
        @njit(cache=True)
        def f(a):
            return a[1:].sum()
        print(f(np.arange(4)), sum(f.stats.cache_hits.values()))
    """
    runs = [python(program, "numba")] + [python(None, p) for p in ("tenure", "numba", "tenure")]
    assert runs == ["6 0\n", "6 0\n", "6 1\n", "6 1\n"]


def test_functions_of_both_pruners_call_each_other():
    program = """
        @njit
        def early(a):
            return a[1:]
        early(np.arange(3))
        tenure.numba.enable()
        @njit
        def middle(a):
            return early(a.copy())[0] + a[2]
        middle(np.arange(3))
        tenure.numba.disable()
        print(njit(lambda: middle(np.arange(3)))())
    """
    assert python(program) == "3\n"


def test_explain_says_why_a_count_stays():
    program = """
        tenure.numba.enable()
        tail = njit(lambda a: a[1:])
        tail(np.arange(3))
        for remark in tenure.numba.explain(tail):
            print(remark)
    """
    assert python(program).count("@NRT_incref") == 1 and "retain kept: " in python(None)


def test_an_unread_array_goes_unless_allocations_are_counted():
    program = """
        from numba.core.runtime import _nrt_python
        tenure.numba.enable()
        def unread(n):
            np.empty(n)[0] = 1
        for switch in (_nrt_python.memsys_enable_stats, _nrt_python.memsys_disable_stats):
            switch()
            f = njit(unread)
            f(3)
            print("call ptr @NRT_MemInfo_alloc" in f.inspect_llvm(f.signatures[0]))
    """
    assert python(program) == "True\nFalse\n"


def test_a_changed_hook_is_refused():
    change = "numba.core.codegen.CPUCodeLibrary._optimize_final_module = lambda self: None\n"
    done = attempt(sys.executable, "-c", IMPORTS + change + "tenure.numba.enable()")
    assert "RuntimeError: tenure cannot replace the pruner" in done.stderr
