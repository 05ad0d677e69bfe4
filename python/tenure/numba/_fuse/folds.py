"""Reductions. Each takes its elements in the order that Numba's own would, and with its types."""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from .formula import ZERO, Code, Formula, Node, Scalar, Steps, Word, dense_steps
from .loops import NOT_UNROLLED, SCALAR, Nest, Place, Row, assign, clear, count_up, order_of

State = tuple[Any, ...]


class Fold:
    """`item` is the type of an element, and `kind` that of the result."""

    follows_layout = True  # A Fortran array is visited in its own order.

    def __init__(self, code: Code, item: Any, kind: Any) -> None:
        self.code, self.builder, self.item, self.kind = code, code.builder, item, kind

    def constant(self, kind: Any, number: Any) -> Any:
        return self.code.context.get_constant(kind, number)

    def start(self) -> State:
        raise NotImplementedError

    def add(self, state: State, item: Scalar, number: Any) -> State:
        raise NotImplementedError

    def neutral(self) -> Any:
        """An element that changes nothing, or None."""
        return None

    def matters(self, state: State, value: Any) -> Any:
        """False only if the element changes neither this state nor any that may follow."""
        return cgutils.true_bit

    def is_settled(self, state: State) -> Any:
        """A condition under which no further element matters, or None."""
        return None

    def result(self, state: State, count: Any) -> Any:
        return state[0]

    @property
    def is_associative(self) -> bool:
        """Whether LLVM may vectorise it as it stands."""
        options = self.code.context.fastmath
        may_reorder = bool(options) and not options.flags.isdisjoint({"fast", "reassoc"})
        return may_reorder or isinstance(self.kind, (types.Integer, types.Boolean))


class Sum(Fold):
    follows_layout = False

    def start(self) -> State:
        return (self.constant(self.kind, 0),)

    def add(self, state: State, item: Scalar, number: Any) -> State:
        term = Scalar(self.code.cast(item, self.kind), self.kind)
        total = self.code.apply(operator.add, Scalar(state[0], self.kind), term)
        return (self.code.cast(total, self.kind),)

    def neutral(self) -> Any:
        # A sum that starts at 0.0 is never -0.0, to which adding 0.0 would make a difference.
        return self.constant(self.item, 0)


class CountNonzero(Sum):
    def add(self, state: State, item: Scalar, number: Any) -> State:
        return super().add(
            state, Scalar(self.code.cast(item, types.boolean), types.boolean), number
        )


class Mean(Sum):
    follows_layout = True

    def result(self, state: State, count: Any) -> Any:
        code, is_complex = self.code, isinstance(self.kind, types.Complex)
        nothing = self.constant(self.kind, complex(math.nan, math.nan) if is_complex else math.nan)
        mean = cgutils.alloca_once_value(self.builder, nothing)
        with self.builder.if_then(code.less(ZERO, count), likely=True):
            total, size = Scalar(state[0], self.kind), Scalar(count, types.intp)
            self.builder.store(
                code.cast(code.apply(operator.truediv, total, size), self.kind), mean
            )
        return self.builder.load(mean)


class Product(Fold):
    def start(self) -> State:
        return (self.constant(self.kind, 1),)

    def add(self, state: State, item: Scalar, number: Any) -> State:
        product = self.code.apply(operator.mul, Scalar(state[0], self.kind), item)
        return (self.code.cast(product, self.kind),)


class AnyTrue(Fold):
    def start(self) -> State:
        return (cgutils.false_bit,)

    def add(self, state: State, item: Scalar, number: Any) -> State:
        return (self.builder.or_(state[0], self.code.cast(item, types.boolean)),)

    def is_settled(self, state: State) -> Any:
        return state[0]


class AllTrue(AnyTrue):
    """Looks for an element that is false."""

    def add(self, state: State, item: Scalar, number: Any) -> State:
        return (self.builder.or_(state[0], self.builder.not_(self.code.cast(item, types.boolean))),)

    def result(self, state: State, count: Any) -> Any:
        return self.builder.not_(state[0])


class Minimum(Fold):
    """The first of equal elements wins, which tells the two zeros apart. Any NaN beats all."""

    comparison = "<"
    if_empty = "zero-size array to reduction operation minimum which has no identity"
    # `fastmath` adds its flags only to an instruction that has none. This one means nothing here.
    _EXACT = ("arcp",)

    @property
    def is_float(self) -> bool:
        return isinstance(self.item, types.Float)

    @property
    def is_associative(self) -> bool:
        return not self.is_float

    def worst(self) -> Any:
        if self.is_float:
            low, high = -math.inf, math.inf
        else:
            low, high = (
                (0, 1) if self.item == types.boolean else (self.item.minval, self.item.maxval)
            )
        return self.constant(self.item, high if self.comparison == "<" else low)

    def beats(self, value: Any, best: Any) -> Any:
        if self.is_float:
            return self.builder.fcmp_ordered(self.comparison, value, best, flags=self._EXACT)
        is_signed = getattr(self.item, "signed", False)
        compare = self.builder.icmp_signed if is_signed else self.builder.icmp_unsigned
        return compare(self.comparison, value, best)

    def is_nan(self, value: Any) -> Any:
        if not self.is_float:
            return cgutils.false_bit
        return self.builder.fcmp_unordered("uno", value, value, flags=self._EXACT)

    def matters(self, state: State, value: Any) -> Any:
        return self.builder.or_(self.beats(value, state[0]), self.is_nan(value))

    def start(self) -> State:
        return self.worst(), cgutils.false_bit

    def add(self, state: State, item: Scalar, number: Any) -> State:
        best = self.builder.select(self.beats(item.value, state[0]), item.value, state[0])
        return best, self.builder.or_(state[1], self.is_nan(item.value))

    def is_settled(self, state: State) -> Any:
        return state[1] if self.is_float else None

    def result(self, state: State, count: Any) -> Any:
        self.code.fail_if(self.code.equal(count, ZERO), self.if_empty)
        if not self.is_float:
            return state[0]
        return self.builder.select(state[1], self.constant(self.item, math.nan), state[0])


class Maximum(Minimum):
    comparison = ">"
    if_empty = "zero-size array to reduction operation maximum which has no identity"


class PlaceOfMinimum(Minimum):
    follows_layout = False
    is_associative = False
    if_empty = "attempt to get argmin of an empty sequence"

    def start(self) -> State:
        return self.worst(), cgutils.false_bit, ZERO

    def add(self, state: State, item: Scalar, number: Any) -> State:
        wins = self.builder.and_(self.matters(state, item.value), self.builder.not_(state[1]))
        return *super().add(state, item, number), self.builder.select(wins, number, state[2])

    def result(self, state: State, count: Any) -> Any:
        self.code.fail_if(self.code.equal(count, ZERO), self.if_empty)
        return state[2]


class PlaceOfMaximum(PlaceOfMinimum):
    comparison = ">"
    if_empty = "attempt to get argmax of an empty sequence"


# A fold that must keep its order takes a chunk of elements at a time. Vector code computes them,
# and finds whether any of them matters.
_CHUNK, _LEAST_WORK_FOR_CHUNKS = 16, 4
_EXIT_CHUNK = 64


class _Run:
    """One fold over the rows of a nest, up to `finish`."""

    def __init__(self, fold: Fold, formula: Formula) -> None:
        self.fold, self.formula, self.code, self.builder = fold, formula, fold.code, fold.builder
        self.slots = [cgutils.alloca_once_value(self.builder, each) for each in fold.start()]
        self.count = cgutils.alloca_once_value(self.builder, ZERO)
        self.end = self.builder.append_basic_block("folded")

    def _state(self) -> State:
        return tuple(map(self.builder.load, self.slots))

    def _increase(self, slot: Any, is_taken: Any) -> Any:
        before = self.builder.load(slot)
        self.builder.store(self.builder.add(before, self.builder.zext(is_taken, Word)), slot)
        return before

    def _add(self, value: Any, is_taken: Any, number: Any) -> None:
        state = self._state()
        new = self.fold.add(state, Scalar(value, self.fold.item), number)
        for slot, before, after in zip(self.slots, state, new, strict=True):
            self.builder.store(self.builder.select(is_taken, after, before), slot)

    def _element(self, place: Place) -> tuple[Any, Any]:
        """Its value, and whether it is taken."""
        value, mask = place.value(self.formula.node), self.formula.mask
        if not mask:
            return value, cgutils.true_bit
        return value, place.value(mask)

    def _add_at(self, place: Place) -> None:
        value, is_taken = self._element(place)
        self._add_taken(
            self._neutralised(value, is_taken), is_taken, self._increase(self.count, is_taken)
        )

    def _neutralised(self, value: Any, is_taken: Any) -> Any:
        neutral = self.fold.neutral()
        return self.builder.select(is_taken, value, neutral) if neutral else value

    def _add_taken(self, value: Any, is_taken: Any, number: Any) -> None:
        self._add(value, cgutils.true_bit if self.fold.neutral() else is_taken, number)

    def _leave_if_settled(self) -> None:
        if is_settled := self.fold.is_settled(self._state()):
            following = self.builder.append_basic_block("unsettled")
            self.builder.cbranch(is_settled, self.end, following)
            self.builder.position_at_end(following)

    def _add_through_buffers(self, row: Row, first: Any, is_fast: bool) -> None:
        code, builder, fold = self.code, self.builder, self.fold
        kinds = code.context.get_value_type(fold.item), cgutils.int8_t
        values, flags = (cgutils.alloca_once(builder, ir.ArrayType(each, _CHUNK)) for each in kinds)
        any_matters = cgutils.alloca_once_value(builder, cgutils.false_bit)
        number, state = cgutils.alloca_once_value(builder, builder.load(self.count)), self._state()
        with count_up(code, ZERO, Word(_CHUNK), ["unroll.disable"]) as index:
            value, is_taken = self._element(
                Place(row, builder.add(first, index, flags=["nsw"]), is_fast)
            )
            builder.store(self._neutralised(value, is_taken), builder.gep(values, [ZERO, index]))
            if self.formula.mask:
                builder.store(builder.zext(is_taken, kinds[1]), builder.gep(flags, [ZERO, index]))
            matters = builder.and_(is_taken, fold.matters(state, value))
            builder.store(builder.or_(builder.load(any_matters), matters), any_matters)
            if isinstance(fold, Minimum):  # For any other, a chunk that is skipped is empty.
                self._increase(self.count, is_taken)
        with builder.if_then(builder.load(any_matters)):
            hints = SCALAR if isinstance(fold, Minimum) else SCALAR[:1]
            with count_up(code, ZERO, Word(_CHUNK), *hints) as index:
                is_taken = cgutils.true_bit
                if self.formula.mask:
                    is_taken = builder.trunc(
                        builder.load(builder.gep(flags, [ZERO, index])), is_taken.type
                    )
                value = builder.load(builder.gep(values, [ZERO, index]))
                self._add_taken(value, is_taken, self._increase(number, is_taken))
            builder.store(builder.load(number), self.count)
            self._leave_if_settled()

    def _add_chunks(self, row: Row, count: Any, is_fast: bool) -> Any:
        """Gives how many of the first `count` elements it has added."""
        code, builder, fold = self.code, self.builder, self.fold
        is_direct = is_fast and fold.is_associative
        if is_direct and not fold.is_settled(self._state()):
            with count_up(code, ZERO, count, NOT_UNROLLED) as index:
                self._add_at(Place(row, index, True))
            return count
        size = Word(_EXIT_CHUNK if is_direct else _CHUNK)
        chunks = builder.udiv(count, size)
        with count_up(code, ZERO, chunks, *SCALAR) as chunk:
            first = builder.mul(chunk, size, flags=["nsw"])
            if is_direct:
                with count_up(code, ZERO, size, ["unroll.disable"]) as index:
                    self._add_at(Place(row, builder.add(first, index, flags=["nsw"]), True))
                self._leave_if_settled()
            else:
                self._add_through_buffers(row, first, is_fast)
        return builder.mul(chunks, size)

    def add_row(self, row: Row) -> None:
        nest, done, fold, nodes = row.nest, ZERO, self.fold, list(self.formula.node.walk())
        count, work = nest.extents[nest.inner], sum(node.work for node in nodes)
        skips = isinstance(fold, Minimum) or self.formula.mask
        is_gathered = any(each.whole for each in nest.accesses)
        if nest.has_fast and (
            fold.is_associative or skips or (work >= _LEAST_WORK_FOR_CHUNKS and not is_gathered)
        ):
            done = self._add_chunks(
                row, self.builder.select(nest.is_as_expected(), count, ZERO), True
            )
        elif work >= _LEAST_WORK_FOR_CHUNKS and not all(node.vectorises for node in nodes):
            done = self._add_chunks(row, count, False)
        with count_up(self.code, done, count, *SCALAR) as index:
            self._add_at(Place(row, index, False))
            self._leave_if_settled()

    def finish(self, size: Any) -> Any:
        self.builder.branch(self.end)
        self.builder.position_at_end(self.end)
        return self.fold.result(
            self._state(), self.builder.load(self.count) if self.formula.mask else size
        )


def fold_whole(fold: Fold, formula: Formula, layout: str, steps: Steps) -> Any:
    order = order_of(layout, steps)
    nest = Nest(fold.code, formula.shape, order, [formula.node, *filter(None, [formula.mask])])
    nest.flatten()
    size, run = fold.code.size(formula.shape), _Run(fold, formula)
    with nest.rows() as row:
        run.add_row(row)
    return run.finish(size)


def _with_axis(items: Sequence[Any], axis: int, item: Any) -> tuple[Any, ...]:
    return (*items[:axis], item, *items[axis:])


def fold_axis(fold: Fold, formula: Formula, axis: int, kind: Any) -> Scalar:
    code, shape, rank = fold.code, formula.shape, len(formula.shape)
    result = code.allocate(kind, shape[:axis] + shape[axis + 1 :])
    own = code.stored(result, dense_steps("C", [False] * kind.ndim), broadcasts=False)
    strides, steps = (
        _with_axis(own.access.strides, axis, ZERO),
        _with_axis(own.access.steps, axis, 0),
    )
    target = code.reading(shape, kind.dtype, replace(own.access, strides=strides, steps=steps))
    if isinstance(fold, Sum) and axis != rank - 1:
        # Each element of the result still gets its terms in order, but a row of them at a time.
        def add(total: Any, item: Any) -> Any:
            return fold.add((total,), Scalar(item, fold.item), None)[0]

        clear(code, own.access.start, code.builder.mul(code.size(own.shape), Word(own.access.unit)))
        assign(code, target, Node(kind.dtype, add, (target.node, formula.node)), range(rank))
        return result
    order = sorted(range(rank), key=lambda each: each == axis)
    with Nest(code, shape, order, [target.node, formula.node]).rows() as row:
        run = _Run(fold, formula)
        run.add_row(row)
        code.store(Scalar(run.finish(shape[axis]), kind.dtype), row.starts[target.access])
    return result


def compress(code: Code, formula: Formula, kind: Any, allocate: Callable[..., Scalar]) -> Scalar:
    """Stores the elements that a mask selects, without a branch on it."""
    assert formula.mask
    builder, counter = code.builder, Sum(code, types.boolean, types.intp)
    total = fold_whole(counter, Formula(formula.shape, formula.mask), "C", (1,))
    result = allocate(kind, [total])
    target = code.stored(result, (1,), broadcasts=False).access
    done = cgutils.alloca_once_value(builder, ZERO)
    end = builder.append_basic_block("compressed")
    nest = Nest(code, formula.shape, [0], [formula.node, formula.mask])
    [size], chunk_size = formula.shape, Word(_EXIT_CHUNK)
    chunks = builder.udiv(builder.add(size, Word(_EXIT_CHUNK - 1)), chunk_size)
    # Few of many are found sooner by vector code that skips whole chunks.
    skips = builder.and_(nest.is_as_expected(), code.less(builder.mul(total, chunk_size), size))
    with nest.rows() as row, count_up(code, ZERO, chunks, *SCALAR) as chunk:
        first = builder.mul(chunk, chunk_size, flags=["nsw"])
        following = builder.add(first, chunk_size)
        is_whole = code.less(following, size)
        has_any = cgutils.alloca_once_value(builder, cgutils.true_bit)
        with builder.if_then(code.all([skips, is_whole, cgutils.bool_t(nest.has_fast)])):
            builder.store(cgutils.false_bit, has_any)
            with count_up(code, ZERO, chunk_size, ["unroll.disable"]) as index:
                place = Place(row, builder.add(first, index, flags=["nsw"]), True)
                builder.store(
                    builder.or_(builder.load(has_any), place.value(formula.mask)), has_any
                )
        last = builder.select(
            builder.load(has_any), builder.select(is_whole, following, size), first
        )
        with count_up(code, first, last, *SCALAR) as index:
            place, taken = Place(row, index, False), builder.load(done)
            with builder.if_then(code.equal(taken, total)):
                builder.branch(end)
            address = code.advance(target.start, builder.mul(taken, Word(target.unit)))
            code.store(Scalar(place.value(formula.node), kind.dtype), address)
            builder.store(builder.add(taken, builder.zext(place.value(formula.mask), Word)), done)
    builder.branch(end)
    builder.position_at_end(end)
    return result
