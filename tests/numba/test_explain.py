"""`explain` speaks of the user's own lines."""

import json
import sys
import textwrap
from pathlib import Path

import numba
from conftest import attempt, run

HAS_SLOTS = numba.version_info.short >= (0, 62)
HAS_FUSION = numba.version_info.short == (0, 68)
PRELUDE = "import json, numba, numpy as np, tenure.numba\nfrom numba import njit\n"


def python(program):
    Path("program.py").write_text(PRELUDE + textwrap.dedent(program))
    return run(sys.executable, "program.py")


def findings(program):
    """Of the function `f`."""
    dump = "\nprint(json.dumps([vars(found) for found in tenure.numba.explain(f)]))"
    return json.loads(python("tenure.numba.enable()\n" + textwrap.dedent(program) + dump))


def allocations(found):
    return {each["text"]: each for each in found if each["kind"] == "allocation"}


def test_each_allocation_has_its_line_its_fate_and_its_reason():
    found = findings("""
        @njit
        def f(n):
            out, total = [], 0.0
            once = np.empty(n)
            for i in range(n):
                scratch = np.empty(n)
                scratch[:] = i
                few = np.empty(4)
                few[:] = i
                once[i] = scratch[i // 2] + few[i % 4]
                kept = np.empty(2)
                out.append(kept)
            return out, once
        f(3)
    """)
    made, lines = allocations(found), Path("program.py").read_text().split("\n")
    assert all(lines[each["line"] - 1].strip() == each["text"] for each in found)
    assert {Path(each["file"]).name for each in found} == {"program.py"}
    loops = [each["in_loop"] for each in found]
    assert loops == sorted(loops, reverse=True)
    scratch, kept, once = (
        made[f"{name}"]
        for name in ("scratch = np.empty(n)", "kept = np.empty(2)", "once = np.empty(n)")
    )
    assert [each["in_loop"] for each in (scratch, kept, once)] == [True, True, False]
    assert [each["may_pass"] for each in (scratch, kept, once)] == [HAS_SLOTS, False, False]
    assert [each["passed"] for each in (scratch, kept, once)] == [False, False, False]
    assert made["few = np.empty(4)"]["passed"] == HAS_SLOTS
    if HAS_SLOTS:
        assert kept["message"].startswith(
            f"the array is appended to `out` at line {kept['line'] + 1}"
        )
        assert (once["cause"], kept["cause"]) == ("return out, once", "out.append(kept)")
    else:
        assert "Numba 0.62" in scratch["message"]
    assert {each["passed"] for each in found if each["kind"] == "count"} == {True, False}
    assert not any("%" in each["message"] or "NRT" in each["message"] for each in found)


def test_what_a_callee_does_is_put_on_the_line_of_the_call():
    """A recursive callee is never inlined whole."""
    found = findings("""
        @njit
        def deep(n):
            a = np.empty(n + 1)
            a[:] = n
            return 0.0 if n == 0 else deep(n - 1) + deep(n // 2) + a[n // 2]
        @njit
        def f(n):
            total = 0.0
            for i in range(n):
                total += deep(i)
            return total
        f(3)
    """)
    made = [each for each in found if each["kind"] == "allocation"]
    assert {(each["text"], each["in_loop"], each["may_pass"]) for each in made} == {
        ("total += deep(i)", True, HAS_SLOTS)
    }


def test_what_only_builds_an_exception_is_not_blamed_on_the_loop():
    found = findings("""
        @njit
        def f(n):
            for i in range(n):
                if i * i == 50:
                    raise ValueError("no root", i)
        f(3)
    """)
    assert {(each["message"], each["in_loop"]) for each in allocations(found).values()} == {
        ("only on the way to an exception", False)
    }


def test_nor_is_what_a_callee_makes_only_to_raise_or_for_an_overlap():
    """Neither recursive function is inlined whole."""
    found = findings("""
        @njit
        def label(n):
            return np.empty(n + 200) if n < 2 else label(n // 2)[1:]
        @njit
        def store(table, row, depth):
            table[depth:] = row
            if table[0, 0] < 0:
                raise ValueError(len(label(depth)))
            return 0 if depth == 0 else store(table, row, depth - 1) + store(table, row, depth // 2)
        @njit
        def f(table, rows):
            for k in range(len(rows)):
                store(table, rows[k], k)
        f(np.zeros((4, 3)), np.ones((2, 3)))
    """)
    made = [each for each in found if each["kind"] == "allocation"]
    assert "only on the way to an exception" in {each["message"] for each in made}
    assert sum(each["number"] for each in made if each["in_loop"]) == (0 if HAS_FUSION else 1)


def test_two_slots_may_not_be_enough():
    found = findings("""
        @njit
        def f(n):
            a = b = c = np.zeros(3)
            for i in range(n):
                a, b, c = b, c, np.empty(3)
                c[:] = i
            return a[n % 3] + b[n % 3] + c[n % 3]
        f(9)
    """)
    assert not allocations(found)["a, b, c = b, c, np.empty(3)"]["passed"]


def test_a_jitclass_an_instance_and_a_method():
    program = """
        @numba.experimental.jitclass([("a", numba.float64[::1])])
        class Box:
            def __init__(self):
                self.a = np.empty(3)
            def grow(self):
                self.a = np.empty(len(self.a) + 1)
            def never_called(self):
                return np.empty(1)
        box = Box()
        box.grow()
        for subject in Box, box, box.grow:
            print(*{found.function.split("(")[0]: 0 for found in tenure.numba.explain(subject)})
    """
    both = "Box.__init__ Box.grow"
    assert python(program).splitlines() == [both, both, "Box.grow"]


def test_a_loop_that_catches_is_still_a_loop():
    found = findings("""
        @njit
        def f(n):
            out = []
            for i in range(n):
                try:
                    if i * i == 50:
                        raise ValueError
                except Exception:
                    out.append(np.empty(i))
            return out
        f(3)
    """)
    assert any(each["in_loop"] and each["kind"] == "allocation" for each in found)


def test_a_parallel_loop():
    found = findings("""
        @njit(parallel=True)
        def f(n):
            total = 0
            for i in numba.prange(n):
                total += len([i] * i)
            return total
        f(3)
    """)
    assert allocations(found)["total += len([i] * i)"]["in_loop"]


def test_generators_recursion_ufuncs_debug_and_cached_functions():
    program = """
        tenure.numba.enable()
        @njit(cache=True)
        def generator(n):
            for i in range(n):
                yield np.empty(i)
        @njit(debug=True)
        def recursive(n):
            return np.empty(n) if n < 2 else recursive(n - 1)
        @numba.vectorize
        def ufunc(n):
            return len([n] * n)
        list(generator(2)), recursive(3), ufunc(2)
        for f in generator, recursive, ufunc:
            print(*{found.text for found in tenure.numba.explain(f) if found.kind == "allocation"})
        print(sum(generator.stats.cache_hits.values()), len(recursive(3)))
    """
    lines = [
        "yield np.empty(i)",
        "return np.empty(n) if n < 2 else recursive(n - 1)",
        "return len([n] * n)",
    ]
    assert python(program).splitlines() == [*lines, "0 1"]
    assert run(sys.executable, "program.py").splitlines() == [*lines, "1 1"]


def test_explaining_leaves_no_trace_in_the_programs_code():
    program = """
        tenure.numba.enable()
        f = njit(lambda a: a.copy())
        f(np.arange(3))
        before = dict(f.overloads)
        assert tenure.numba.explain(f)
        g = njit(lambda a: f(a))
        g(np.arange(3))
        print(f.overloads == before, "!dbg" in g.inspect_llvm(g.signatures[0]))
    """
    assert python(program) == "True False\n"


def test_a_function_from_before_enable_is_not_credited_with_gains():
    program = """
        f = njit(lambda n: len([n] * n))
        f(3)
        tenure.numba.enable()
        report = tenure.numba.explain(f)
        print(any(found.passed for found in report), tenure.numba.is_enabled())
        print(report)
    """
    assert python(program).startswith(
        "False True\n<lambda>(int64) was compiled while tenure was off"
    )


def test_source_stays_text_in_a_notebook():
    program = """
        f = njit(lambda a, b: a[1:] if len(a)<b else a)
        f(np.arange(3), 1)
        print(tenure.numba.explain(f)._repr_html_())
    """
    page = python(program)
    assert "len(a)&lt;b" in page and "<b else" not in page and "<lambda>" not in page


def test_a_function_that_was_never_called_is_refused():
    done = attempt(sys.executable, "-c", PRELUDE + "tenure.numba.explain(njit(lambda: 0))")
    assert "call it first" in done.stderr
