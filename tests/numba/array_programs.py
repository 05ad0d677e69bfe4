"""Random whole-array programs. `python array_programs.py SEED COUNT` prints how each call ends.

Every program takes the same kinds of arguments: matrices `a` and `b` of one shape, vectors `u`, `v`
and `w` as long as a row, indices `at` into those, and a scalar `s`. A program is called with many
shapes, strides and overlaps, but only one set of types, so that it is compiled once.
"""

import random
import sys
import traceback
import warnings
import zlib
from typing import NamedTuple

import numba
import numpy as np
from numpy.lib.stride_tricks import as_strided

# Numba checks no bounds on a line that ends so. A call in which NumPy fails there is left out.
UNCHECKED = "  # unchecked"
TYPES = {"f": ["f8", "f8", "f4"], "i": ["i8", "i4", "i1", "u1"], "b": ["?"], "c": ["c16"]}
KINDS = "bifc"
HELPERS = """
@njit
def blend(x, y, k):
    part = x * (k + 1)
    return part - y

@njit
def twice(x):
    return blend(x, x[::-1], 2) + x

@njit
def spoil(x):
    x[...] = x[::-1].copy()
"""


class Array(NamedTuple):
    text: str
    shape: tuple[str, ...]  # "n" and "m", each perhaps with a mark for every cut; or "1".
    kind: str


class Program:
    def __init__(self, chance):
        self.chance, self.lines, self.count, self.depth = chance, [], 0, 1
        kinds = chance.choices("fffffiic" if chance.random() < 0.5 else "f", k=5)
        shapes = [("n", "m")] * 2 + [("m",)] * 3
        self.arrays = list(map(Array, "abuvw", shapes, kinds))
        self.types = [chance.choice(TYPES[kind]) for kind in kinds]
        self.layouts = chance.choices("CCAAF", k=5)
        self.is_unchecked = False
        for _ in range(chance.randint(3, 7)):
            self.statement()
        kept = [each.text for each in self.arrays[5:] if chance.random() < 0.25]
        self.emit(f"return (total, {self.value().text}, {', '.join(kept)})")

    def source(self, name):
        start = f"def {name}(a, b, u, v, w, at, s):\n    total = 0j\n"
        return start + "\n".join(self.lines) + "\n"

    def emit(self, line, is_unchecked=False):
        self.lines.append(
            "    " * self.depth + line + UNCHECKED * (is_unchecked or self.is_unchecked)
        )
        self.is_unchecked = False

    def named(self):
        return self.chance.choice(self.arrays + self.arrays[5:] * 2 + self.arrays[-1:] * 3)

    def view(self, array):
        chance, parts, shape = self.chance, [], []
        if chance.random() < 0.5:
            return array
        if len(array.shape) == 2 and chance.random() < 0.15:
            return Array(f"{array.text}.T", array.shape[::-1], array.kind)
        for extent in array.shape:
            part = chance.choice([":", ":", "::-1", "1:", ":-1", "::2", "0:1", "0", "-1"])
            if part in ("0", "-1") and (len(array.shape) == 1 or len(parts) > len(shape)):
                part = ":"
            mark = {"1:": "-", ":-1": "-", "::2": "/"}.get(part, "")
            shape += [] if part in ("0", "-1") else ["1" if part == "0:1" else extent + mark]
            parts.append(part)
            self.is_unchecked |= part in ("0", "-1")
        if len(shape) == 1 and chance.random() < 0.15:
            parts, shape = [*parts, "None"], [*shape, "1"]
        return Array(f"{array.text}[{', '.join(parts)}]", tuple(shape), array.kind)

    def like(self, shape, depth=1):
        """A value that broadcasts to `shape`."""
        for _ in range(60):
            found = self.value(self.chance.randint(0, depth))
            pairs = zip(found.shape[::-1], shape[::-1], strict=False)
            if len(found.shape) <= len(shape) and all(
                own in ("1", wanted) for own, wanted in pairs
            ):
                return found
        return Array("s", (), "f")

    def value(self, depth=2):
        chance = self.chance
        if depth == 0:
            return self.view(self.named())
        first = self.value(depth - 1)
        if chance.random() < 0.5:
            return self.binary(first, depth)
        made = self.function(first)
        return self.view(made) if chance.random() < 0.2 else made

    def binary(self, first, depth):
        chance = self.chance
        other = self.like(first.shape, depth - 1)
        if chance.random() < 0.2:
            other = Array(*chance.choice([("s", (), "f"), ("2", (), "i"), ("0.5", (), "f")]))
        kind = max(first.kind, other.kind, "i", key=KINDS.index)
        left, right = chance.sample([first.text, other.text], 2)
        sign = chance.choice(
            ["+", "-", "*", "*", "/"] + ["<", "//", "where", "max"] * (kind != "c")
        )
        if first.kind == other.kind == "b":
            return Array(f"({left} {chance.choice('&|^')} {right})", first.shape, "b")
        if sign == "where":
            return Array(f"np.where({first.text} > 1, {left}, {right})", first.shape, kind)
        if sign == "max":
            return Array(f"np.maximum({left}, {right})", first.shape, kind)
        kind = "b" if sign == "<" else max(kind, "f", key=KINDS.index) if sign == "/" else kind
        return Array(f"({left} {sign} {right})", first.shape, kind)

    def function(self, array):
        text, shape, kind = array
        real, wide = "f" if kind == "c" else kind, "c" if kind == "c" else "f"
        fill = self.chance.choice(["zeros", "ones"])
        options = [
            (f"{text}.copy()", shape, kind),
            (f"np.abs({text})", shape, real),
            (f"np.sin({text} * 1.0)", shape, wide),
            (f"(({text} * 1) ** 2)", shape, max(kind, "i", key=KINDS.index)),
            (f"blend({text}, {text}, s)", shape, wide),
            (f"twice({text})", shape, max(kind, "i", key=KINDS.index)),
            (f"np.{fill}({text}.shape)", shape, "f"),
            (f"np.{fill}_like({text})", shape, kind),
            (f"np.full({text}.shape, s)", shape, "f"),
        ]
        if kind in "fi":
            options += [
                (f"{text}.astype(np.float32)", shape, "f"),
                (f"np.clip({text}, -1, {self.chance.choice(['2', 'None'])})", shape, kind),
                (f"np.diff({text}.copy())", (*shape[:-1], shape[-1] + "-"), kind),
            ]
        if kind in "ib":
            options.append((f"{text}.astype(np.int8)", shape, "i"))
        if len(shape) == 1:
            options += [
                (f"np.roll({text}, {self.chance.choice([1, -2, 40])})", shape, kind),
                (f"np.arange(len({text}))", shape, "i"),
                (
                    f"np.outer({text}, u)",
                    (*shape, "m"),
                    max(kind, self.arrays[2].kind, key=KINDS.index),
                ),
            ]
        else:
            axis = self.chance.choice([0, 1, -1])
            options += [
                (f"{text}.sum(axis={axis})", (shape[axis - 1],), "i" if kind == "b" else kind)
            ] * 2
            options.append((f"np.count_nonzero({text}, axis={axis})", (shape[axis - 1],), "i"))
            if kind != "c":
                options.append((f"np.argmax({text}, axis={axis})", (shape[axis - 1],), "i"))
        if shape[0] == "m" and self.chance.random() < 0.3:
            self.is_unchecked = True
            return Array(f"{text}[at]", shape, kind)
        return Array(*self.chance.choice(options))

    def scalar(self):
        array = self.value()
        folds = ["sum", "sum", "prod", "mean", "any", "all", "count_nonzero"]
        folds += ["min", "max", "argmin", "argmax"] * (array.kind != "c")
        text, mask = array.text, self.like(array.shape)
        if len(array.shape) == 1 and mask.shape == array.shape and self.chance.random() < 0.5:
            text, self.is_unchecked = f"{text}[np.abs({mask.text}) > 1]", True
        return f"np.{self.chance.choice(folds)}({text})"

    def write(self):
        chance, target = self.chance, self.view(self.named())
        value, form = self.like(target.shape, 2), chance.random()
        if KINDS.index(value.kind) > KINDS.index(target.kind) or target.kind == "b":
            self.emit(f"{target.text}[...] = 1")
        elif form < 0.5:
            self.emit(f"{target.text}{'' if target.text.endswith(']') else '[:]'} = {value.text}")
        elif form < 0.8 and not target.text.endswith(".T"):
            self.emit(f"{target.text} {chance.choice('+-*')}= {value.text}", True)
        elif form < 0.9 or len(target.shape) > 1:
            other = self.like(target.shape)
            other = value if KINDS.index(other.kind) > KINDS.index(target.kind) else other
            self.emit(f"np.add({value.text}, {other.text}, {target.text})", True)
        else:
            mask = value if value.shape == target.shape else target
            self.emit(f"{target.text}[np.abs({mask.text}) > 1] = 3", True)

    def masked(self):
        """Several selections, most of them by one mask."""
        chance, self.count = self.chance, self.count + 1
        vectors = [self.view(self.named()) for _ in range(40)]
        vectors = [each for each in vectors if len(each.shape) == 1] + self.arrays[2:3]
        target = vectors[0]
        vectors = [each for each in vectors if each.shape == target.shape]
        mask = f"m{self.count}"
        self.emit(f"{mask} = np.abs({chance.choice(vectors).text}) > {chance.choice([1, 3, 9])}")
        lower = [each for each in vectors if KINDS.index(each.kind) <= KINDS.index(target.kind)]

        def selected():
            other = chance.choice([mask] * 8 + [f"{mask}.copy()"])
            return f"{chance.choice(lower).text}[{other}]"

        for _ in range(chance.randint(1, 2)):
            first, second = selected(), selected()
            forms = [
                f"{first} * {second}",
                f"{first}.copy()",
                f"np.where({first} == 2, {second}, 1)",
            ]
            value, form = chance.choice([first, *forms]), chance.random()
            if form < 0.3 or target.kind == "b":
                fold = chance.choice(["sum", "mean", "any", "prod", "argmax", "max"])
                self.emit(f"total += np.{fold}(np.abs({value}))", True)
            else:
                sign = chance.choice(["", "", "+", "*"])
                self.emit(f"{target.text}[{mask}] {sign}= {value}", True)

    def statement(self):
        chance, form = self.chance, self.chance.random()
        if chance.random() < 0.1:
            self.masked()
        elif form < 0.4:
            value, self.count = self.value(chance.choice([0, 1, 1, 2])), self.count + 1
            self.emit(f"t{self.count} = {value.text}")
            self.arrays.append(value._replace(text=f"t{self.count}"))
        elif form < 0.7:
            self.write()
        elif form < 0.85:
            self.emit(f"total += {self.scalar()}")
        elif form < 0.89:
            self.emit(f"spoil({self.named().text})")
        elif self.depth == 1:
            self.loop()

    def loop(self):
        """Its state is new in each round, and a second name may keep an old one."""
        first, self.count = self.value(1), self.count + 1
        state, old = (Array(f"{name}{self.count}", first.shape, "f") for name in "xy")
        self.emit(f"{state.text} = np.abs({first.text}).astype(np.float64).copy()")
        self.emit(f"{old.text} = {state.text}{self.chance.choice(['', '.copy()'])}")
        self.arrays += [old, state]
        known, self.depth = len(self.arrays), 2
        self.lines.append("    for turn in range(3):")
        self.statement()
        if self.chance.random() < 0.4:
            self.emit(f"if turn == 1: {old.text} = {state.text}")
        self.emit(f"{state.text} = {state.text} * 0.5 + np.abs({self.like(first.shape).text})")
        self.arrays, self.depth = self.arrays[:known], 1


def make_array(chance, pool, shape, layout):
    """A view of `pool`, which other arguments may share."""
    size, start = int(np.prod(shape)), chance.choice([0, 0, 1, 2, shape[-1]])
    if layout != "A":
        return pool[start : start + size].reshape(shape, order=layout)
    steps = [chance.choice([1, 1, 1, 2, -1, 0]) for _ in shape]
    if len(shape) == 2:
        wide = chance.randrange(2)
        steps[wide] *= 2 * shape[1 - wide] + chance.randrange(2)
    middle = pool[len(pool) // 2 + start :]
    return as_strided(middle, shape, [step * pool.itemsize for step in steps])


def make_arguments(program, seed):
    chance, numbers = random.Random(seed), np.random.default_rng(seed)
    rows, columns = chance.choice([1, 2, 3, 5, 18, 0]), chance.choice([1, 2, 3, 7, 37, 70, 150, 0])
    pools, arrays, shares = {}, [], chance.random() < 0.5
    for number, (name, layout) in enumerate(zip(program.types, program.layouts, strict=True)):
        shape = (rows, columns)[number > 1 :]
        if chance.random() < 0.08:
            shape = tuple(chance.choice([1, 1, each, each + 1]) for each in shape)
        pool = numbers.normal(0, 3, 8 * (rows + 2) * (columns + 2))
        if name[0] in "fc" and chance.random() < 0.3:
            pool = np.where(
                numbers.random(len(pool)) < 0.3, numbers.choice([0.0, -0.0], len(pool)), pool
            )
            pool[numbers.integers(0, len(pool), 9)] = chance.choice([np.nan, np.inf, 0])
        pool = (pool + 1j * pool[::-1] if name == "c16" else pool).astype(name)
        pool = pools.setdefault(name if shares else number, pool)
        arrays.append(make_array(chance, pool, shape, layout))
    return [*arrays, numbers.integers(-columns, max(columns, 1), columns), 1.5], pools.values()


def describe(value):
    if isinstance(value, tuple):
        return list(map(describe, value))
    if isinstance(value, str):
        return value
    array = np.asarray(value)
    parts = [array.real, array.imag] if array.dtype.kind == "c" else [array]
    data = b"".join(np.where(np.isnan(part), np.nan, part).tobytes() for part in parts)
    data = data if array.dtype.kind in "fc" else array.tobytes()
    return array.dtype.str, array.shape, array.flags.c_contiguous, zlib.crc32(data)


def is_defined(source, function, arguments):
    try:
        function(*arguments)
    except ValueError as error:
        line = traceback.extract_tb(error.__traceback__)[1].lineno
        return not source.splitlines()[line - 1].endswith(UNCHECKED)
    except (TypeError, IndexError, OverflowError):
        return False
    return True


def try_program(seed):
    program = Program(random.Random(seed))
    source = program.source("program")
    plain, compiled = (define(source, names) for names in (PLAIN, COMPILED))
    kinds = [numba.from_dtype(np.dtype(name)) for name in program.types]
    layouts = program.layouts[:2] + [each.replace("F", "C") for each in program.layouts[2:]]
    signature = (
        *map(numba.types.Array, kinds, [2, 2, 1, 1, 1], layouts),
        numba.intp[::1],
        numba.float64,
    )
    try:
        function = numba.njit(signature)(compiled["program"]).overloads[signature].entry_point
    except (numba.TypingError, AttributeError) as error:
        # For some types of `+=`, Numba's typing fails with the second.
        last = traceback.extract_tb(error.__traceback__)[-1].filename
        assert isinstance(error, numba.TypingError) or last.endswith("npydecl.py")
        print(seed, "not typed")
        return
    for case in range(30):
        if is_defined(source, plain["program"], make_arguments(program, case + seed)[0]):
            arguments, pools = make_arguments(program, case + seed)
            try:
                outcome = describe(function(*arguments))
            except (ValueError, ZeroDivisionError) as error:
                outcome = type(error).__name__, str(error).partition("\n")[0]
            print(seed, case, outcome, describe(tuple(pools)), flush=True)


def define(source, names):
    names = dict(names)
    exec(source, names)  # noqa: S102
    return names


PLAIN = define(HELPERS, {"np": np, "njit": lambda same: same})
COMPILED = define(HELPERS, {"np": np, "njit": numba.njit})

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    first, count = map(int, sys.argv[1:])
    for seed in range(first, first + count):
        try_program(seed)
