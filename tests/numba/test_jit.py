"""Numba with tenure in place of its pruners. Each program runs with freed memory poisoned."""

import os
import shutil
import sys
import textwrap
from pathlib import Path

import pytest
import tenure
from conftest import LIT, ROOT, TENURE, attempt, run

POISON = os.environ | {
    "MALLOC_PERTURB_": "165",
    "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0",
    "NUMBA_NRT_STATS": "1",
    "PYTHONPATH": str(Path(__file__).parent),
}
IMPORTS = "import sys, numba, numpy as np, tenure.numba\nfrom numba import njit\n"


def python(program, *arguments):
    if program:
        Path("program.py").write_text("import checked; " + IMPORTS + textwrap.dedent(program))
    return run(sys.executable, "program.py", *arguments, env=POISON)


def test_optimize_is_the_command():
    path = LIT / "llvm/numba.ll"
    assert tenure.optimize(path.read_text()) == run(TENURE, path)
    assert tenure.optimize(path.read_text(), passes="verify") == path.read_text()


def test_a_remark_is_data():
    text = """target datalayout = "e"
target triple = "x86_64-linux-gnu"
declare ptr @malloc(i64)
declare void @keep(ptr)
define void @f() {
  %p = call ptr @malloc(i64 8)
  call void @keep(ptr %p)
  ret void
}"""
    leaf = "{version: 2, name: leaf, format: llvm, stack: {leaf-functions: keep}}"
    [found] = tenure.remarks(text, passes="temporaries", models=[leaf])
    assert (found.reason, found.value, found.callee) == ("CALLEE_MAY_KEEP", "%p", "keep")
    assert (found.line, found.cause_line) == (6, 7)


def test_the_reasons_that_the_report_knows_exist():
    from tenure.numba import _explain, _wording

    header = (ROOT / "include/tenure/reasons.h").read_text()
    known = {*_wording._REASONS, *_explain._GONE, *_explain._MOVED}
    assert [name for name in known if f"X({name}," not in header] == []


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


def test_numbas_pruner_does_not_run_beside_tenure():
    program = """
        if sys.argv[1] == "tenure":
            tenure.numba.enable()
        f = njit(lambda a: a[1:][0])
        f(np.arange(3))
        print(any(f.get_metadata(f.signatures[0])["prune_stats"]))
    """
    assert [python(program, "tenure"), python(None, "numba")] == ["False\n", "True\n"]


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


def test_numba_prunes_and_caches_again_after_disable():
    program = """
        if sys.argv[1] == "tenure":
            tenure.numba.enable()
            njit(lambda a: a.copy())(np.arange(4))
            tenure.numba.disable()
        @njit(cache=True)
        def unrelated(a):
            return a[1:]
        @njit(cache=True)
        def shares_a_routine(a):
            return a.copy()
        for f in unrelated, shares_a_routine:
            print(f(np.arange(4))[1], sum(f.stats.cache_hits.values()), end=";")
    """
    runs = [python(program, "tenure"), python(None, "tenure"), python(None, "numba")]
    assert runs == ["2 0;1 0;", "2 1;1 1;", "2 1;1 1;"]


def test_the_cache_follows_the_library_the_python_code_and_the_passes():
    package = Path(tenure.__file__).parent
    # A wheel keeps its libyaml beside the package.
    for folder in [package, *package.parent.glob("tenure.libs")]:
        shutil.copytree(folder, folder.name)
    program = """
        from numba.core.runtime import _nrt_python
        tenure.numba.enable()
        @njit(cache=True)
        def f(a):
            return a[0]
        f.targetctx.refresh()
        if sys.argv[1:]:
            _nrt_python.memsys_disable_stats()
        f(np.arange(4))
        print(sum(f.stats.cache_hits.values()), end="")
    """
    hits = python(program) + python(None) + python(None, "without statistics")
    for name in "libtenure.so", "numba/_holders.py":
        with Path("tenure", name).open("ab") as file:
            file.write(b"\n")
        hits += python(None)
    assert hits == "01000"


def test_a_cached_caller_is_not_linked_to_a_callee_of_the_other_pruner():
    """The callee is too large to inline, and its result says which process compiled it."""
    program = """
        PROCESS = len(sys.argv)
        @njit
        def callee(a, n):
            b = a[1:]
            b = np.sort(b * n + a[1:])
            b = np.sort(b * n + a[1:])
            b = np.sort(b * n + a[1:])
            b = np.sort(b * n + a[1:])
            return PROCESS + b[0] * 0
        @njit(cache=True)
        def caller(a):
            return callee(a, len(a)) + 10 * callee(a, len(a) + 1)
        if sys.argv[1:]:
            tenure.numba.enable()
        callee(np.arange(3), 2)
        tenure.numba.disable()
        print(caller(np.arange(3)), sum(caller.stats.cache_hits.values()))
    """
    assert [python(program), python(None, "tenure")] == ["11 0\n", "11 1\n"]


def test_mutual_recursion_across_a_change_of_pruner():
    program = """
        def define():
            @njit
            def even(a, n):
                return a[0] if n == 0 else odd(a[1:], n - 1)
            @njit
            def odd(a, n):
                return -a[0] if n == 0 else even(a[1:], n - 1)
            return even
        tenure.numba.enable()
        print(define()(np.arange(9), 4), end=" ")
        tenure.numba.disable()
        print(define()(np.arange(9), 5))
    """
    assert python(program) == "4 -5\n"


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


def test_a_function_pointer_may_pass_between_the_pruners():
    """Numba's pruner drops the caller's reference to the item, which the callee then replaces."""
    program = """
        from numba import types
        from numba.experimental import jitclass

        @jitclass([("item", types.int64[::1])])
        class Box:
            def __init__(self):
                self.item = np.full(3, 7)

        box_type = Box.class_type.instance_type
        signature = types.int64(types.int64[::1], box_type)

        def callee(item, box):
            for _ in range(len(item)):
                box.item = np.zeros(3, np.int64)
            return item[2]

        # Without a branch on the callee's status, which would stop Numba's pruner.
        @numba.extending.intrinsic
        def call(_, function, item, box):
            def lower(context, builder, _, arguments):
                shape = signature.return_type, signature.args
                pointer = context.call_conv.get_function_type(*shape).as_pointer()
                address = builder.bitcast(builder.extract_value(arguments[0], 2), pointer)
                return context.call_conv.call_function(builder, address, *shape, arguments[1:])[1]
            return types.int64(function, item, box), lower

        if numba.version_info.short < (0, 61):  # A first-class function has only a C address.
            call = njit(inline="always")(lambda function, item, box: function(item, box))

        def compile_caller():
            caller = lambda function, box: call(function, box.item, box) + len(box.item)
            return njit(types.int64(types.FunctionType(signature), box_type))(caller)

        def compile_c_caller(function):
            return njit(types.int64(box_type))(lambda box: function(box.item, box) + len(box.item))

        early, theirs = compile_caller(), njit(signature)(callee)
        their_cfunc = numba.cfunc(signature)(callee)
        tenure.numba.enable()
        ours, our_cfunc = njit(signature)(callee), numba.cfunc(signature)(callee)
        print(compile_caller()(theirs, Box()), compile_c_caller(their_cfunc)(Box()))
        print(early(ours, Box()))

        # Here compiled code takes the address, and Numba's caller is itself behind a pointer.
        pointer = types.FunctionType(early.nopython_signatures[0])
        print(njit(types.int64(pointer, box_type))(lambda f, box: f(ours, box))(early, Box()))

        tenure.numba.disable()
        print(compile_caller()(ours, Box()), compile_c_caller(our_cfunc)(Box()))
    """
    assert python(program).split() == ["10"] * 6


def test_a_pointer_to_a_function_that_releases_nothing_costs_no_counts():
    program = """
        tenure.numba.enable()
        first = njit("int64(int64[:])")(lambda a: a[0])
        (holder,) = [
            str(function)
            for function in first.overloads[first.signatures[0]].library.get_defined_functions()
            if function.name.endswith(".holder")
        ]
        print("@NRT_" in holder)
    """
    assert python(program) == "False\n"


def test_explain_says_why_a_count_stays():
    program = """
        tenure.numba.enable()
        tail = njit(lambda a: a[1:])
        tail(np.arange(3))
        for remark in tenure.numba.explain(tail):
            print(remark)
    """
    assert "stays  1 count: the object is returned" in python(program)


def test_an_unread_array_goes_unless_allocations_are_counted():
    program = """
        import re
        from numba.core.runtime import _nrt_python
        tenure.numba.enable()
        def unread(n):
            np.empty(n)[0] = 1
        for switch in (_nrt_python.memsys_enable_stats, _nrt_python.memsys_disable_stats):
            switch()
            f = njit(unread)
            f(3)
            print(bool(re.search("call .*@NRT_MemInfo_alloc", f.inspect_llvm(f.signatures[0]))))
    """
    assert python(program) == "True\nFalse\n"


def test_a_changed_hook_is_refused():
    change = "numba.core.codegen.CPUCodeLibrary._optimize_final_module = lambda self: None\n"
    done = attempt(sys.executable, "-c", IMPORTS + change + "tenure.numba.enable()")
    assert "RuntimeError: tenure cannot replace the pruner" in done.stderr


@pytest.mark.parametrize("options", ["", "cache=True", "debug=True"])
def test_large_constants_are_not_printed_and_keep_their_contents(options):
    program = f"""
        from tenure.numba import _pruner
        tenure.numba.enable()
        sizes, run = [], _pruner._run
        _pruner._run = lambda library, text, stage: sizes.append(len(text)) or run(library, text, stage)
        A, B = np.arange(100_000.0), np.arange(100_000.0) * 3
        @njit({options})
        def inner(a, i):
            return (a * A[i] + B[i]).sum()
        @njit({options})
        def outer(a, i):
            return inner(a + A[i + 1], i) + B[i + 1]
        print(outer(np.ones(2), 70_000), inner(np.ones(2), 5))
        assert max(sizes, default=0) < 800_000 or numba.version_info.short < (0, 62)
    """
    assert python(program) == python(None) == "9800910003.0 40.0\n"
