"""What a Numba function holds when it raises is released, and nothing that is still needed."""

import numba
from test_jit import python

HARNESS = """
    import gc
    from numba.core.runtime import rtsys
    from numba.experimental import jitclass
    from numba.typed import List
    if sys.argv[1] == "tenure":
        tenure.numba.enable()

    def alive():
        gc.collect()
        stats = rtsys.get_allocation_stats()
        return stats.mi_alloc - stats.mi_free

    def attempt(function, arguments):
        try:
            return repr(function(*arguments))
        except Exception as error:
            return repr(error)

    def report(function, *arguments):
        attempt(function, arguments)
        before = alive()
        outcomes = {attempt(function, arguments) for _ in range(3)}
        print(function.__name__, "".join(str(outcomes).split()), (alive() - before) // 3)

    @njit
    def require(ok):
        if not ok:
            raise ValueError("rejected")
"""

MENDED = """
    @njit
    def returned(n, limit):
        out = np.arange(n) * 0.5
        require(out[-1] < limit)
        return out

    @njit
    def divided(a, d):
        b = np.sort(a)
        return b[a.size // d] + b.sum()

    @njit
    def carried(n, last):
        y = np.ones(n)
        for i in range(5):
            y = y + 1
            require(i < last)
        return y

    @njit
    def nested(n):
        first = np.cumsum(np.ones(n))
        second = returned(n, 0.0)
        return first[-1] + second[-1]

    @njit(boundscheck=True)
    def outside(n, i):
        text, numbers = str(n) + "x", [n] * n
        return numbers[i] + len(text)

    @njit
    def reads_argument(a):
        if a[0] > 0:
            raise ValueError(a[-1])

    @njit
    def lends(n):
        a = np.arange(1, n)
        reads_argument(a)
        return a

    for limit in 1e9, 0.0:
        report(returned, 500, limit)
    report(divided, np.arange(900), 0)
    report(carried, 500, 3)
    report(nested, 500)
    report(outside, 500, 500)
    report(lends, 500)
"""

STILL_NEEDED = """
    @njit
    def throws_argument(a, s):
        raise ValueError(a[1:], s)

    @njit
    def thrown(n):
        a, s = np.arange(n), str(n) + " items"
        throws_argument(a, s)
        return a.sum() + len(s)

    @njit
    def handled(n):
        a = np.arange(n)
        try:
            b = a + 1
            require(n < 0)
            a = b
        except Exception:
            require(a[-1] < 400)
        return a[-1]

    @jitclass([("item", numba.int64[::1]), ("other", numba.int64[::1])])
    class Holder:
        def __init__(self):
            self.item = np.arange(300)
            self.other = np.arange(200)

    @njit
    def replaces(holder, ok):
        holder.other = holder.item
        holder.item = np.arange(400)
        require(ok)
        holder.item = np.arange(500)

    @njit
    def appends(rows, ok):
        row = np.arange(300)
        rows.append(row)
        require(ok)
        return row[-1]

    @njit
    def rows_of(n):
        a = np.arange(n)
        yield a
        require(n < 0)
        yield a

    @njit
    def optional(n):
        return None if n % 2 else np.arange(n)

    @njit
    def unwraps(n):
        a = optional(n)
        require(n < 0)
        return a

    @njit
    def chooses(a, fresh):
        b = a.copy() if fresh else a
        require(a.size < 0)
        return b

    for n in 300, 500:
        report(handled, n)
    report(thrown, 5)
    holder, rows, given = Holder(), List([np.arange(2)]), np.arange(300)
    for flag in False, True, False:
        report(replaces, holder, flag)
        report(appends, rows, flag)
        report(unwraps, 300 + flag)
        report(chooses, given, flag)
    generator = rows_of(300)
    first = next(generator)
    attempt(next, [generator])
    del generator
    print("kept", holder.item.sum() + holder.other.sum() + sum(map(np.sum, rows)) + first.sum(), 0)
    print("given", given.sum(), sys.getrefcount(given))
"""


def compare(program):
    """For each call: its name, and what Numba and tenure leak."""
    stock = [line.split() for line in python(HARNESS + program, "numba").splitlines()]
    ours = [line.split() for line in python(None, "tenure").splitlines()]
    assert [row[:2] for row in ours] == [row[:2] for row in stock]
    return [(old[0], int(old[2]), int(new[2])) for old, new in zip(stock, ours, strict=True)]


def test_nothing_leaks_that_the_function_made():
    rows = compare(MENDED)
    assert all(old > 0 for _, old, _ in rows[1:])
    if numba.version_info.short >= (0, 62):
        assert [row for row in rows if row[2]] == []
    else:  # With its older LLVM, some of these leaks stay.
        assert all(new <= old for _, old, new in rows)
        assert any(new < old for _, old, new in rows)


def test_exceptions_handlers_and_containers_keep_their_objects():
    assert [row for row in compare(STILL_NEEDED) if row[2] > row[1]] == []


def test_the_checker_proves_a_function_that_loops_and_always_raises():
    program = """
        tenure.numba.enable()
        @njit
        def f(numbers):
            numbers.add(42)
            raise ZeroDivisionError
        numbers = {1, 2}
        try:
            f(numbers)
        except ZeroDivisionError:
            print(sorted(numbers))
    """
    assert python(program) == "[1, 2, 42]\n"
