"""Generators give back what they yield and hold. Each program runs with freed memory poisoned."""

import textwrap
from pathlib import Path

from test_jit import python

PRELUDE = """
import gc
from numba.core.runtime import rtsys

def outcome(function, *arguments):
    try:
        return repr(function(*arguments))
    except ValueError as error:
        return repr(error)

def check(function, *arguments):
    'Prints the outcome, and the heap blocks that a call does not give back.'
    first = outcome(function, *arguments)
    gc.collect()
    before = rtsys.get_allocation_stats()
    assert outcome(function, *arguments) == first
    gc.collect()
    after = rtsys.get_allocation_stats()
    print(first, (after.alloc - after.free) - (before.alloc - before.free))

@njit
def block(value):
    'Too large for a slot.'
    made = np.empty(600, np.int64)
    for i in range(600):
        made[i] = value
    return made

@njit
def frames(source, fails_at):
    'Yields new arrays, one that it goes on using, and its argument.'
    kept = block(100)
    for k in range(2):
        scratch = block(k)
        if k == fails_at:
            raise ValueError("frames")
        yield block(source[0] + scratch[0])
        yield kept
    yield source
"""
# What `frames(block(1), -1)` yields: 1, 100, 2, 100, 1.


def lines(program, switch="tenure.numba.enable()\n"):
    return python(switch + PRELUDE + textwrap.dedent(program)).splitlines()


def test_in_compiled_code():
    program = """
        @njit
        def take(count, fails_at):
            total, last = 0, block(0)
            for _ in range(3):
                seen = 0
                generator = frames(block(1), fails_at)
                if count:
                    for last in generator:
                        total += last[0]
                        seen += 1
                        if seen == count:
                            break
                        if seen == -count:
                            raise ValueError("take")
            return total + 1000 * last[599]
        for count, fails_at in (9, -1), (2, -1), (0, -1), (9, 0), (9, 1), (-3, -1):
            check(take, count, fails_at)

        @njit
        def builtins():
            items = list(frames(block(1), -1))
            a, b, c, d, e = frames(block(1), -1)
            numbered = sum([i * item[0] for i, item in enumerate(frames(block(1), -1))])
            firsts = list(map(lambda item: item[0], items))
            return next(frames(block(7), -1))[0], a[0] + d[0] + e[0], numbered, firsts
        check(builtins)

        @njit
        def cells(table):
            for row in table:
                for cell in table.T.flat:
                    yield row[0] * cell
        check(njit(lambda: list(cells(np.array([[1, 2], [3, 4]])))))
    """
    assert lines(program) == [
        *("1612 0", "100303 0", "0 0"),
        *("ValueError('frames') 0", "ValueError('frames') 0", "ValueError('take') 0"),
        "(7, 102, 408, [1, 100, 2, 100, 1]) 0",
        "[1, 3, 2, 4, 3, 9, 6, 12] 0",
    ]


def test_from_python():
    program = """
        def take(count, fails_at):
            generator, items = frames(block(1), fails_at), []
            try:
                items += [item for _, item in zip(range(count), generator)]
            except ValueError:
                items += [np.array([-1]), *generator]
            del generator
            return [int(item[-1]) for item in items]
        for count, fails_at in (9, -1), (2, -1), (0, -1), (9, 0), (9, 1):
            check(take, count, fails_at)

        @njit
        def started():
            generator = frames(block(1), -1)
            next(generator)
            return generator
        check(lambda: [int(item[0]) for item in started()])
        check(lambda: bool(started()))

        @njit(debug=True)
        def words(text):
            parts = [text, text + "s"]
            for part in parts:
                longer = part + "!"
                yield longer + "?", parts
        check(lambda: (list(words("a")), next(words("b"))))
    """
    assert lines(program) == [
        *("[1, 100, 2, 100, 1] 0", "[1, 100] 0", "[] 0", "[-1] 0", "[-1] 0"),
        *("[100, 2, 100, 1] 0", "True 0"),
        "([('a!?', ['a', 'as']), ('as!?', ['a', 'as'])], ('b!?', ['b', 'bs'])) 0",
    ]


def test_nested_copied_passed_and_returned():
    """A generator that is given to another is copied, as in plain Numba, and both can go on."""
    program = """
        @njit
        def doubled(inner):
            for i, item in enumerate(inner):
                yield block(2 * item[0] + i)

        @njit
        def pair(fails_at):
            generator = frames(block(1), fails_at)
            next(generator)
            return generator, block(5)

        @njit
        def total(generator, count):
            result = 0
            for item in generator:
                result, count = result + item[599], count - 1
                if count == 0:
                    break
            return result

        @njit
        def f(count, fails_at):
            original, extra = pair(fails_at)
            copy, alias = doubled(original), original
            return total(copy, count), total(original, 1), total(alias, count), extra[0]
        for count, fails_at in (9, -1), (1, -1), (9, 1):
            check(f, count, fails_at)

        @njit
        def outer():
            return doubled(pair(-1)[0])
        check(lambda: int(next(outer())[0]))
    """
    assert lines(program) == [
        *("(412, 100, 103, 5) 0", "(200, 100, 2, 5) 0", "ValueError('frames') 0", "200 0")
    ]


def test_what_is_not_certain_leaks_and_stays_valid():
    program = """
        ROW = np.dtype([("x", np.int64)])

        @njit
        def records(table):
            for i in range(len(table)):
                yield table[i]

        @njit
        def first():
            table = np.empty(600, ROW)
            table[0].x = 7
            for record in records(table):
                break
            return block(1)[0] + record.x
        check(first)

        @njit
        def listed():
            generator = frames(block(1), -1)
            next(generator)
            return [generator, generator]

        @njit
        def twice():
            generators, total = listed(), 0
            for i in range(4):
                for item in generators[i % 2]:
                    total += item[0]
            return total
        print(twice())
    """
    assert lines(program) == ["8 1", "812"]


def test_records_in_containers_and_their_fields_keep_their_arrays():
    program = """
        ROW = np.dtype([("x", np.int64), ("pair", np.int64, (2,))])

        @numba.experimental.jitclass([("rows", numba.from_dtype(ROW)[::1])])
        class Table:
            def __init__(self, rows):
                self.rows = rows

        @njit
        def tables():
            yield Table(block(7).view(ROW))

        @njit
        def dicts():
            yield {0: block(7).view(ROW)}

        @njit
        def fields(numbers):
            yield numbers.view(ROW)[50].pair

        @njit
        def first_field():
            return next(fields(block(7)))

        @njit
        def total():
            sum = 0
            for table in tables():
                row = table.rows[50]
                sum += row.x
            for each in dicts():
                other = each[0][50]
                sum += other.x
            return sum
        print(total(), njit(lambda: first_field()[0])())
    """
    assert lines("import numba\n" + textwrap.dedent(program)) == ["14 7"]


def test_a_saved_variable_whose_load_needs_a_branch():
    program = """
        @njit
        def flagged(pair):
            for i in range(2):
                yield i == 0, block(i + pair[1][0])

        @njit
        def total():
            sum = 0
            for is_first, item in flagged((True, block(3))):
                sum += item[0] + is_first
            return sum
        check(total)
    """
    assert lines(program) == ["8 0"]


def test_a_new_caller_of_a_cached_generator():
    Path("library.py").write_text(
        "import numpy as np, tenure.numba\nfrom numba import njit\n"
        "tenure.numba.enable(only=__name__)\n"
        "@njit(cache=True)\ndef rows():\n    for i in range(3):\n        yield np.full(600, i)\n"
    )
    program = """
        from library import rows
        print(njit(lambda: sum([row[0] for row in rows()]))(), len(rows.stats.cache_hits))
    """
    assert [lines(program, switch="") for _ in range(2)] == [["3 0"], ["3 1"]]


def test_generators_of_both_pruners_take_from_each_other():
    Path("library.py").write_text(
        "import numpy as np, tenure.numba\nfrom numba import njit\n"
        "tenure.numba.enable(only=__name__)\n" + PRELUDE + "@njit\n"
        "def relay(inner):\n    for item in inner:\n        yield item\n"
    )
    program = """
        import library

        @njit
        def relay(inner):
            for item in inner:
                yield item

        @njit
        def of_library():
            return [item[0] for item in relay(library.frames(block(1), -1))]
        check(of_library)

        @njit
        def of_user():
            return [item[0] for item in library.relay(frames(block(1), -1))]
        print(of_user())
    """
    assert lines(program, switch="") == ["[1, 100, 2, 100, 1] 0", "[1, 100, 2, 100, 1]"]
