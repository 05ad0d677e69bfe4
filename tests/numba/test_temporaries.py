"""Numba's temporaries on the stack. Each program runs with freed memory poisoned."""

import random

import pytest
from conftest import SEEDS
from test_jit import python

METER = """
        from numba.core.runtime import rtsys
        tenure.numba.enable()

        def meter(function, *arguments):
            'The result, the heap blocks that a call takes, and those that it does not give back.'
            function(*arguments)
            before = rtsys.get_allocation_stats()
            result = function(*arguments)
            after = rtsys.get_allocation_stats()
            taken = after.alloc - before.alloc
            return result, taken, taken - (after.free - before.free)
"""


def test_natural_loops_allocate_nothing():
    program = """
        from numba.experimental import jitclass

        @jitclass([("x", numba.float64)])
        class Point:
            def __init__(self, x):
                self.x = x

        @njit
        def slope(y):
            return np.array([y[1], -y[0], 1.0])

        @njit
        def f(n):
            y, total, rows = np.ones(3), 0.0, np.ones((4, 3))
            for i in range(n):
                y = y + slope(y) / 64
                rows[i % 4] += np.cross(y, np.roll(y, 1)) * (y > 0)
                odd = [k for k in range(i % 9) if k % 2]
                total += min([i, 3]) + sum(odd) + len(str(i)) + Point(y[0]).x
            return total + rows.sum()

        result, taken, leaked = meter(f, 500)
        print(np.isclose(result, f.py_func(500), rtol=1e-12), taken, leaked)
    """
    assert python(METER + program) == "True 0 0\n"


def test_a_list_outgrows_its_slot_and_still_releases_its_items():
    program = """
        @njit
        def f(n):
            total = 0
            for round in range(3):
                numbers, arrays = [round], [np.full(200, round)]
                for i in range(n):
                    numbers.append(i)
                    arrays.append(np.full(200, i))
                while len(numbers) > 5:
                    total += numbers.pop() + arrays.pop()[199]
                total += sum(numbers) + arrays[-1][0]
            return total

        for n in 0, 3, 12, 20, 60, 130, 1000:
            result, _, leaked = meter(f, n)
            print(result == f.py_func(n), leaked)
    """
    assert python(METER + program) == "True 0\n" * 7


def test_what_escapes_outlives_the_call():
    program = """
        from numba.experimental import jitclass
        from numba.typed import List

        @jitclass([("kept", numba.float64[:])])
        class Holder:
            def __init__(self):
                self.kept = np.zeros(1)

        @njit
        def viewed(x):
            return (x + 1)[1:]

        @njit
        def stored(x, holder, items):
            holder.kept = x + 2
            items.append(x + 3)

        @njit
        def yielded(x):
            for _ in range(2):
                yield x + 4

        @njit
        def raised(x):
            raise ValueError(str(len(x)) + "!")

        @njit
        def scribble(x):
            return ((x - 9) * (x - 8)).sum() + (x * 7).sum() + (x / 3).sum()

        x, holder, items = np.arange(3.0), Holder(), List([np.zeros(1)])
        found = [viewed(x), *yielded(x)]
        stored(x, holder, items)
        try:
            raised(x)
        except ValueError as error:
            found.append(error)
        scribble(x)
        print(*found, holder.kept, items[1])
    """
    assert python(METER + program) == "[2. 3.] [4. 5. 6.] [4. 5. 6.] 3! [2. 3. 4.] [3. 4. 5.]\n"


def test_size_checks_and_alignment_stay():
    program = """
        @njit
        def f(n):
            return np.empty(n).ctypes.data % 32 == 0

        print(*(f(n) for n in (0, 1, 128, 129)))
        for n in -1, 2**58, 2**62:
            try:
                f(n)
            except (ValueError, MemoryError) as error:
                print(type(error).__name__)
    """
    assert python(METER + program) == "True True True True\nValueError\nMemoryError\nValueError\n"


def test_elements_that_were_never_written_are_arbitrary_but_harmless():
    program = """
        @njit
        def padded(a, b):
            divisors = np.empty(3, np.int64)
            divisors[:2] = a, b
            quotients = 100 // divisors
            return quotients[0] + quotients[1]

        def updater(size):
            @njit
            def update(n, value):
                cells = np.empty(size or n, np.int64)
                if cells[1] != value:
                    cells[1] = value
                return cells[1]
            return update

        print(*meter(padded, 5, 10), *(meter(updater(size), 3, 77) for size in (0, 2, 40)))
    """
    assert python(METER + program) == "30 0 0 (77, 0, 0) (77, 0, 0) (77, 0, 0)\n"


def test_a_deep_recursion_takes_no_more_stack():
    program = """
        import threading

        @njit
        def helper(x):
            return (x * 2).sum()

        @njit
        def descend(x, depth):
            return 0.0 if depth == 0 else descend(x, depth - 1) + (x + 1).sum() + helper(x)

        descend(np.ones(3), 1)
        threading.stack_size(4 << 20)
        thread = threading.Thread(target=lambda: print(descend(np.ones(3), 8000)))
        thread.start()
        thread.join()
    """
    assert python(METER + program) == "96000.0\n"


def test_a_large_block_is_reused_and_released():
    program = """
        @njit
        def f(n, rounds):
            state = np.arange(n) * 1.0
            for round in range(rounds):
                kept = state
                state = state[::-1] + 1
                if round == 40:
                    state = np.append(state, kept[0])
            return state.sum()

        result, taken, leaked = meter(f, 1000, 80)
        print(result == f.py_func(1000, 80), taken < 12, leaked)
    """
    assert python(METER + program) == "True True 0\n"


STATEMENTS = [
    "{a} = ({b} + {c}) % 7",
    "{a} = {b}[::-1] + 1",
    "{a} = {b}",
    "{a}, {b} = {b}, {a}",
    "{a} = mixed({b}, {c})",
    "{a} = either({b}, {c}, i)",
    "{a}[:] = {b}[::-1]",
    "{a}[1:] += {b}[:-1] % 3",
    "{a} = np.roll({b}, i)",
    "total += {a}[{b} > 2].sum()",
    "total += sum([x for x in {a} if x > i])",
    "pair = [{a} + 1, {b}]; {c} = pair[i % 2]",
    "kept.append({a})",
    "total += np.sort({a})[:2].sum()",
]


def block(chance, indent, depth):
    lines = []
    for _ in range(chance.randint(2, 4)):
        names = {name: chance.choice("pqr") for name in "abc"}
        if depth and chance.random() < 0.35:
            head = chance.choice(
                ["for _ in range(2):", f"if (total + i) % {chance.randint(2, 3)}:"]
            )
            lines += [indent + head, *block(chance, indent + "    ", depth - 1)]
        else:
            lines.append(indent + chance.choice(STATEMENTS).format(**names))
    return lines


@pytest.mark.parametrize("seed", SEEDS)
def test_generated_loops_agree_with_python(seed):
    chance = random.Random(seed)
    body = "\n".join(line for _ in range(2) for line in block(chance, " " * 16, 2))
    program = f"""
        @njit
        def mixed(a, b):
            return (a * 3 + b) % 5

        @njit
        def either(a, b, i):
            return a if i % 3 else b - 1

        @njit
        def f(n):
            p, q, r, total = np.arange(n), np.arange(n) % 3, np.full(n, 2), 0
            kept = [np.full(n, 1)]
            for i in range(5):
{body}
                total = (total + p.sum() + 3 * q.sum() + 5 * r.sum()) % 1000003
            for array in kept:
                total += array.sum()
            return total

        for n in 0, 1, 5, 32, 33, 64, 65, 128, 129, 700:
            result, _, leaked = meter(f, n)
            assert (result, leaked) == (f.py_func(n), 0), n
        print("same")
    """
    assert python(METER + program) == "same\n"


def test_unseen_calls_and_recursion_get_areas_and_no_stack():
    program = """
        import ctypes, threading
        root = ctypes.CDLL("libm.so.6").cbrt
        root.restype, root.argtypes = ctypes.c_double, [ctypes.c_double]

        @njit(nogil=True)
        def descend(depth):
            row = np.full(100, 8.0) + depth % 2 * 19
            return 0.0 if depth == 0 else descend(depth - 1) + root(row[depth % 100])

        @njit(parallel=True)
        def side_by_side(n):
            total = 0.0
            for i in numba.prange(n):
                total += descend(4)
            return total

        print(meter(descend, 10), round(side_by_side(100)))
        result, taken, leaked = meter(descend, 2000)
        print(round(result), 0 < taken < 4002, leaked)
        threading.stack_size(1 << 20)  # Slots in each of 2,000 frames would take 4 MB.
        for _ in range(3):
            thread = threading.Thread(target=lambda: print(round(descend(2000))))
            thread.start(), thread.join()
    """
    expected = "(25.0, 0, 0) 1000\n5000 True 0\n5000\n5000\n5000\n"
    assert python(METER + program) == expected


def test_code_that_is_compiled_ahead_of_time_needs_no_library():
    program = """
        import subprocess
        from numba.pycc import CC
        compiler = CC("ahead")

        @compiler.export("total", "f8(i8)")
        def total(n):
            found = 0.0
            for i in range(n):
                found += (np.ones(3) * i).sum()
                if found < 0:
                    print(found)
            return found

        compiler.compile()
        check = "import sys, ahead; print(ahead.total(4), 'tenure' in sys.modules)"
        subprocess.run(["env", "TENURE_NUMBA=0", sys.executable, "-c", check])
    """
    assert python(METER + program) == "18.0 False\n"
