"""Builds the loops that visit each element of some formulas.

The innermost loop comes twice. The *fast* one has the strides that the accesses are expected to
have, as constants, so that LLVM can vectorise it. The *general* one takes any, and keeps the order.
A short formula has a second fast loop, for operands that are broadcast at run time.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from .formula import ONE, ZERO, Access, Code, Formula, Node, Scalar, Steps, Word, accesses_of

# With more, it is unlikely that all are contiguous, and the test is not worth compiling.
_MOST_TO_FLATTEN = 6
_MOST_TO_BLEND = 4
SHORT_ROW = 7  # Vector code gains nothing on it.


class _Distinct(ir.MDValue):  # type: ignore[misc]
    """llvmlite merges equal nodes, and has no way to make one that names itself."""

    __eq__, __hash__ = object.__eq__, object.__hash__

    def __init__(self, module: Any) -> None:
        super().__init__(module, [], str(len(module.metadata)))

    def descr(self, text: list[str]) -> None:
        text.append("distinct ")
        super().descr(text)


@contextmanager
def count_up(code: Code, start: Any, end: Any, *hints: Sequence[Any]) -> Iterator[Any]:
    """Each hint is the name of one of LLVM's loop properties, and its operands."""
    builder = code.builder
    before, body, after = builder.block, *map(builder.append_basic_block, ["loop", "loop.end"])
    builder.cbranch(code.less(start, end), body, after)
    builder.position_at_end(body)
    place = builder.phi(Word)
    yield place
    following = builder.add(place, ONE, flags=["nsw"])
    place.add_incoming(start, before)
    place.add_incoming(following, builder.block)
    latch, loop = builder.cbranch(code.less(following, end), body, after), _Distinct(builder.module)
    properties = ([f"llvm.loop.{name}", *operands] for name, *operands in hints)
    loop.operands = (loop, *map(builder.module.add_metadata, properties))
    latch.set_metadata("llvm.loop", loop)
    builder.position_at_end(after)


NOT_UNROLLED = ["unroll.runtime.disable"]
SCALAR = ["isvectorized", cgutils.int32_t(1)], NOT_UNROLLED


class Place:
    """One element of a row."""

    def __init__(self, row: "Row", index: Any, is_fast: bool) -> None:
        self.row, self.index, self.is_fast = row, index, is_fast
        self.known: dict[Node | Access, Any] = {}

    def address(self, access: Access) -> Any:
        if access not in self.known:
            code, nest = self.row.nest.code, self.row.nest
            stride = nest.expected(access) if self.is_fast else nest.row_strides[access]
            distance = code.builder.mul(self.index, stride, flags=["nsw"])
            self.known[access] = code.advance(self.row.starts[access], distance)
        return self.known[access]

    def value(self, node: Node) -> Any:
        if node not in self.known:
            address = [self.address(node.access)] if node.access else []
            value = node.compute(*address, *map(self.value, node.children))
            self.known[node] = self.row.blends[node](value) if node in self.row.blends else value
        return self.known[node]


class Row:
    def __init__(self, nest: "Nest", starts: dict[Access, Any]) -> None:
        self.nest, self.starts = nest, starts
        self.blends: dict[Node, Callable[[Any], Any]] = {}

    def blend(self, load: Node, target: Access) -> None:
        """Lets a fast loop serve a load whose stride may be 0.

        It then loads from the target instead, and puts the row's one value in the place of that.
        A `select` would make LLVM copy the loop for each case, so this is done on the bits.
        """
        assert load.access
        builder, access = self.nest.code.builder, load.access
        bits, stride = ir.IntType(8 * access.unit), self.nest.row_strides[access]
        moves = builder.trunc(builder.neg(builder.udiv(stride, Word(access.unit))), bits)
        first = builder.bitcast(load.compute(self.starts[access]), bits)
        constant = builder.and_(first, builder.not_(moves))
        stands = self.nest.code.equal(stride, ZERO)
        self.starts[access] = builder.select(stands, self.starts[target], self.starts[access])
        self.blends[load] = lambda value: builder.bitcast(
            builder.or_(builder.and_(builder.bitcast(value, bits), moves), constant), value.type
        )


class Nest:
    """Loops over `shape`. `order` lists the axes from the outermost."""

    def __init__(
        self, code: Code, shape: Sequence[Any], order: Sequence[int], nodes: Sequence[Node]
    ) -> None:
        self.code, self.extents, self.order, self.inner = code, list(shape), order, order[-1]
        self.accesses = accesses_of(*nodes)
        self.row_strides = {each: self.stride(each, self.inner) for each in self.accesses}
        self.has_fast = all(each.vectorises for node in nodes for each in node.walk()) and all(
            self.step(each, self.inner) is not None for each in self.accesses
        )

    def stride(self, access: Access, axis: int) -> Any:
        axis -= len(self.extents)
        return access.strides[axis] if -axis <= len(access.strides) else ZERO

    def step(self, access: Access, axis: int) -> int | None:
        axis -= len(self.extents)
        return access.steps[axis] if -axis <= len(access.steps) else 0

    def expected(self, access: Access) -> Any:
        return Word((self.step(access, self.inner) or 0) * access.unit)

    def is_as_expected(self, may_stand: Collection[Access | None] = ()) -> Any:
        code, conditions = self.code, []
        for access, stride in self.row_strides.items():
            allowed = [self.expected(access)] + [ZERO] * (access in may_stand)
            if self.step(access, self.inner):
                conditions.append(code.any([code.equal(stride, each) for each in allowed]))
        return code.all(conditions)

    def flatten(self) -> None:
        """Makes one row of several, at run time, where each access goes straight on to the next."""
        code, builder, inner = self.code, self.code.builder, self.inner
        goes_on = cgutils.true_bit
        for axis in reversed(self.order[:-1]):
            stands = [self.step(each, axis) == 0 for each in self.accesses]
            if len(self.accesses) > _MOST_TO_FLATTEN or stands != [
                self.step(each, inner) == 0 for each in self.accesses
            ]:
                return
            is_single = builder.and_(goes_on, code.equal(self.extents[inner], ONE))
            for each in self.accesses:
                across = self.stride(each, axis)
                along = self.row_strides[each] = builder.select(
                    is_single, across, self.row_strides[each]
                )
                row_bytes = builder.mul(along, self.extents[inner])
                goes_on = builder.and_(goes_on, code.equal(across, row_bytes))
            both = builder.mul(self.extents[inner], self.extents[axis])
            self.extents[inner] = builder.select(goes_on, both, self.extents[inner])
            self.extents[axis] = builder.select(goes_on, ONE, self.extents[axis])

    @contextmanager
    def rows(self) -> Iterator[Row]:
        code, starts = self.code, {each: each.start for each in self.accesses}
        with ExitStack() as loops:
            for axis in self.order[:-1]:
                place = loops.enter_context(count_up(code, ZERO, self.extents[axis], *SCALAR))
                for each in self.accesses:
                    if self.step(each, axis) != 0:
                        distance = code.builder.mul(place, self.stride(each, axis))
                        starts[each] = code.advance(starts[each], distance)
            yield Row(self, starts)


def order_of(layout: str, steps: Steps) -> list[int]:
    """Axes of one element go outermost, which changes the order of no elements."""
    axes = range(len(steps))
    return sorted(reversed(axes) if layout == "F" else axes, key=lambda axis: steps[axis] != 0)


def _loads_to_blend(nest: Nest, value: Node, target: Access) -> list[Node]:
    """Those that may turn out to be broadcast along the rows, if they are few."""
    loads = [
        node
        for node in value.walk()
        if node.access and node.access is not target and nest.step(node.access, nest.inner)
    ]
    chosen = [
        node
        for node in loads
        if node.access
        and not node.access.is_cut
        and node.access.array is not None
        and isinstance(node.type, (types.Float, types.Integer))
        and not node.children
        and nest.step(node.access, nest.inner) == nest.step(target, nest.inner) == 1
        and node.access.unit == target.unit
    ]
    # A new array has the shape of its only operand.
    may_spread = len(loads) > 1 or target.array is not None
    return chosen if may_spread and len(loads) <= _MOST_TO_BLEND else []


def assign(
    code: Code,
    target: Formula,
    value: Node,
    order: Sequence[int],
    *,
    mask: Node | None = None,
    is_free: Any = cgutils.true_bit,
) -> None:
    """Computes `value` into `target`. While `is_free` holds, a row may be done in any order."""
    builder, kind = code.builder, target.node.type
    value = code.converted(value, kind)
    nest = Nest(code, target.shape, order, [target.node, value, *filter(None, [mask])])
    nest.flatten()
    end = builder.append_basic_block("assigned")

    def build(is_fast: bool, blended: Sequence[Node] = ()) -> None:
        code.group = None
        with nest.rows() as row:
            for load in blended:
                row.blend(load, target.access)
            code.group = _Distinct(builder.module) if is_fast else None
            # More copies of a long body gain nothing, and take time to compile.
            copies = ["interleave.count", cgutils.int32_t(2 if len(nest.accesses) <= 2 else 1)]
            hints = (["parallel_accesses", code.group], copies, NOT_UNROLLED) if is_fast else SCALAR
            with (
                count_up(code, ZERO, nest.extents[nest.inner], *hints) as index,
                ExitStack() as stack,
            ):
                place = Place(row, index, is_fast)
                if mask:
                    stack.enter_context(builder.if_then(place.value(mask)))
                code.store(Scalar(place.value(value), kind), place.address(target.access))
        builder.branch(end)

    if nest.has_fast and nest.step(target.access, nest.inner):
        with builder.if_then(builder.and_(is_free, nest.is_as_expected())):
            build(True)
        if loads := _loads_to_blend(nest, value, target.access):
            fits = nest.is_as_expected([load.access for load in loads])
            is_long = code.less(Word(SHORT_ROW), nest.extents[nest.inner])
            with builder.if_then(code.all([is_free, fits, is_long])):
                build(True, loads)
    build(False)
    builder.position_at_end(end)


def copy_rows(code: Code, target: Formula, source: Formula, order: Sequence[int]) -> None:
    """Between arrays of one type that do not overlap. It is little code, but slow for few bytes."""
    nest = Nest(code, target.shape, order, [target.node, source.node])
    nest.flatten()
    to, read, count = target.access, source.access, nest.extents[nest.inner]
    is_dense = code.all([code.equal(each, Word(to.unit)) for each in nest.row_strides.values()])
    with nest.rows() as row, code.builder.if_else(is_dense) as (dense, strided):
        with dense:
            cgutils.raw_memcpy(code.builder, row.starts[to], row.starts[read], count, to.unit)
        with strided, count_up(code, ZERO, count, *SCALAR) as index:
            place = Place(row, index, False)
            code.store(Scalar(place.value(source.node), source.node.type), place.address(to))


def compute_into(code: Code, array: Scalar, formula: Formula, steps: Steps) -> None:
    target = code.stored(array, steps, broadcasts=False)
    assign(
        code, Formula(formula.shape, target.node), formula.node, order_of(array.type.layout, steps)
    )


def allocate_or_take(code: Code, kind: Any, shape: Sequence[Any], old: Scalar | None) -> Scalar:
    """Gives a new reference, which is to `old` if that has the shape."""
    if old is None:
        return code.allocate(kind, shape)
    builder = code.builder
    fits = code.all(list(map(code.equal, shape, code.shape_of(old))))
    result = cgutils.alloca_once_value(builder, old.value)
    with builder.if_else(fits, likely=True) as (same, other):
        with same:
            code.retain(old)
            code.note_spared()
        with other:
            builder.store(code.allocate(kind, shape).value, result)
    return Scalar(builder.load(result), kind)


def clear(code: Code, start: Any, size: Any) -> None:
    cgutils.memset(code.builder, start, size, 0)
