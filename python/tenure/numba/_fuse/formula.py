"""Arrays as formulas: a shape, and a tree that computes the element at any place in it.

The leaves of the tree are accesses, whose address is linear in the place. Axes line up from the
last, and one with a single element has stride 0, so a broadcast changes nothing. A slice changes
every access alike.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, NamedTuple

from llvmlite import ir
from numba.core import cgutils, types
from numba.np import arrayobj

from .. import _state as state

Word = cgutils.intp_t
ZERO, ONE = Word(0), Word(1)

# For each axis, the stride in elements that it probably has, or None. 0 is a fact and no guess:
# the axis has at most one element, or the access does not move along it.
Steps = tuple[int | None, ...]


class Scalar(NamedTuple):
    value: Any
    type: Any


@dataclass(frozen=True, eq=False)
class Access:
    start: Any  # A pointer to bytes, or for a counter an integer.
    strides: tuple[Any, ...]
    steps: Steps
    unit: int = 1  # The bytes of an element.
    array: int | None = None  # The number of the stored array that it reads.
    whole: "Formula | None" = None  # That array, if any of its elements may be read.
    is_cut: bool = False  # Slicing has made it, so its length is probably meant to match.

    def widened(self, rank: int) -> "Access":
        missing = rank - len(self.strides)
        return replace(
            self, strides=(ZERO,) * missing + self.strides, steps=(0,) * missing + self.steps
        )


@dataclass(frozen=True, eq=False)
class Node:
    """`compute` takes the address of the access, if there is one, and the children's values."""

    type: Any
    compute: Callable[..., Any]
    children: tuple["Node", ...] = ()
    access: Access | None = None
    work: int = 0
    vectorises: bool = True

    def walk(self, seen: set["Node"] | None = None) -> Iterator["Node"]:
        seen = set() if seen is None else seen
        if self not in seen:
            seen.add(self)
            yield self
            for child in self.children:
                yield from child.walk(seen)

    def moved(self, move: Callable[[Access], Access], done: dict["Node", "Node"]) -> "Node":
        if self not in done:
            children = tuple(child.moved(move, done) for child in self.children)
            done[self] = replace(self, children=children, access=self.access and move(self.access))
        return done[self]


def accesses_of(*nodes: Node) -> list[Access]:
    seen: set[Node] = set()
    found = (each.access for node in nodes for each in node.walk(seen) if each.access)
    return list(dict.fromkeys(found))


@dataclass(frozen=True)
class Formula:
    shape: tuple[Any, ...]
    node: Node
    mask: Node | None = None  # Only the elements at which this is true belong to it.

    @property
    def access(self) -> Access:
        """Of an array that is stored."""
        assert self.node.access
        return self.node.access

    def moved(self, shape: Sequence[Any], move: Callable[[Access], Access]) -> "Formula":
        rank = len(self.shape)
        return Formula(tuple(shape), self.node.moved(lambda each: move(each.widened(rank)), {}))


def dense_steps(layout: str, is_narrow: Sequence[bool]) -> Steps:
    """For an array whose elements follow each other, or are hoped to."""
    wide = [axis for axis, narrow in enumerate(is_narrow) if not narrow]
    inner = wide[0 if layout == "F" else -1] if wide else None
    return tuple(0 if narrow else 1 if i == inner else None for i, narrow in enumerate(is_narrow))


class Code:
    """Builds LLVM IR where Numba's lowering stands."""

    def __init__(self, context: Any, builder: Any, tables: Any) -> None:
        self.context, self.builder, self.tables = context, builder, tables
        self.group: Any = None  # The access group of the loop that is being built.

    # ---- Scalars

    def cast(self, scalar: Scalar, kind: Any) -> Any:
        return self.context.cast(self.builder, scalar.value, scalar.type, kind)

    def apply(self, function: Any, *operands: Scalar) -> Scalar:
        """What Numba makes of a call of `function`."""
        typing = self.context.typing_context
        kind = typing.resolve_value_type(function)
        signature = kind.get_call_type(typing, tuple(each.type for each in operands), {})
        is_variadic = isinstance(signature.args[0], (types.StarArgTuple, types.StarArgUniTuple))
        kinds = signature.args[0] if is_variadic else signature.args
        values = [self.cast(*pair) for pair in zip(operands, kinds, strict=True)]
        if is_variadic:
            values = [self.context.make_tuple(self.builder, signature.args[0], values)]
        result = self.context.get_function(kind, signature)(self.builder, values)
        return Scalar(result, signature.return_type)

    def all(self, conditions: Sequence[Any]) -> Any:
        return reduce(self.builder.and_, conditions) if conditions else cgutils.true_bit

    def any(self, conditions: Sequence[Any]) -> Any:
        return reduce(self.builder.or_, conditions) if conditions else cgutils.false_bit

    def equal(self, first: Any, second: Any) -> Any:
        return self.builder.icmp_signed("==", first, second)

    def less(self, first: Any, second: Any) -> Any:
        return self.builder.icmp_signed("<", first, second)

    def size(self, shape: Sequence[Any]) -> Any:
        return reduce(self.builder.mul, shape)

    def shortest(self, formulas: Sequence[Formula]) -> tuple[Any]:
        """Of vectors. Numba does not compare a mask's length, and touches nothing where it is false."""
        [count], *others = (each.shape for each in formulas)
        for [other] in others:
            count = self.builder.select(self.less(other, count), other, count)
        return (count,)

    def fail_if(self, condition: Any, message: str) -> None:
        with cgutils.if_unlikely(self.builder, condition):
            self.context.call_conv.return_user_exc(self.builder, ValueError, (message,))

    # ---- Memory

    def advance(self, start: Any, distance: Any) -> Any:
        if isinstance(start.type, ir.IntType):
            return self.builder.add(start, distance)
        return self.builder.gep(start, [distance])

    def _typed(self, address: Any, kind: Any) -> Any:
        return self.builder.bitcast(address, self.context.get_data_type(kind).as_pointer())

    def _in_group(self, instruction: Any) -> Any:
        if self.group:
            instruction.set_metadata("llvm.access.group", self.group)
        return instruction

    def load(self, address: Any, kind: Any) -> Any:
        return self.from_data(self._in_group(self.builder.load(self._typed(address, kind))), kind)

    def from_data(self, data: Any, kind: Any) -> Any:
        """Numba would branch on a boolean, and LLVM then move other loads into the branches."""
        return (
            self.builder.icmp_unsigned("!=", data, data.type(0)) if kind == types.boolean else data
        )

    def store(self, scalar: Scalar, address: Any) -> None:
        data = self.context.get_value_as_data(self.builder, scalar.type, scalar.value)
        self._in_group(self.builder.store(data, self._typed(address, scalar.type)))

    # ---- Arrays

    def item_bytes(self, kind: Any) -> int:
        return int(self.context.get_abi_sizeof(self.context.get_data_type(kind)))

    def fields(self, array: Scalar) -> dict[str, Any]:
        model = self.context.data_model_manager[array.type]
        names = "data", "shape", "strides"
        return {name: model.get(self.builder, array.value, name) for name in names}

    def shape_of(self, array: Scalar) -> tuple[Any, ...]:
        return tuple(cgutils.unpack_tuple(self.builder, self.fields(array)["shape"]))

    def unless_single(self, extent: Any, stride: Any) -> Any:
        return (
            stride if stride is ZERO else self.builder.select(self.less(ONE, extent), stride, ZERO)
        )

    def stored(
        self,
        array: Scalar,
        steps: Steps,
        number: int | None = None,
        *,
        broadcasts: bool = True,
        is_cut: bool = False,
    ) -> Formula:
        """Like Numba, it does not trust the strides of a contiguous array."""
        fields, kind = self.fields(array), array.type.dtype
        shape, unit = cgutils.unpack_tuple(self.builder, fields["shape"]), self.item_bytes(kind)
        if array.type.layout == "A":
            strides = cgutils.unpack_tuple(self.builder, fields["strides"])
        else:
            direction = -1 if array.type.layout == "C" else 1
            strides = [Word(unit)]
            for extent in shape[::direction][:-1]:
                strides.append(self.builder.mul(strides[-1], extent))
            strides = strides[::direction]
        if broadcasts:
            strides = map(self.unless_single, shape, strides)
        strides = [ZERO if step == 0 else each for step, each in zip(steps, strides, strict=True)]
        start = self.builder.bitcast(fields["data"], cgutils.voidptr_t)
        return self.reading(
            shape, kind, Access(start, tuple(strides), steps, unit, number, None, is_cut)
        )

    def reading(self, shape: Sequence[Any], kind: Any, access: Access) -> Formula:
        return Formula(tuple(shape), Node(kind, lambda at: self.load(at, kind), access=access))

    def allocate(self, kind: Any, shape: Sequence[Any]) -> Scalar:
        made = arrayobj._empty_nd_impl(self.context, self.builder, kind, list(shape))
        return Scalar(made._getvalue(), kind)

    def allocate_for_overlap(self, kind: Any, shape: Sequence[Any]) -> Scalar:
        """A report tells it apart from the allocations that its line always makes."""
        context = self.context.subtarget()

        def call_allocator(builder: Any, _: Any, signature: Any, arguments: Any) -> Any:
            call = context.nrt.meminfo_alloc_aligned(builder, *arguments[1:])
            call.set_metadata(state.OVERLAP, builder.module.add_metadata([]))
            return call

        context.compile_internal = call_allocator
        made = arrayobj._empty_nd_impl(context, self.builder, kind, list(shape))
        return Scalar(made._getvalue(), kind)

    def note_spared(self) -> None:
        """Tells a measurement that Numba would have made an array here."""
        if hasattr(self.tables, "note_spared"):
            self.tables.note_spared(self.builder)

    def shell(self, kind: Any, shape: Sequence[Any]) -> Any:
        """An array without storage, of which only the shape and the size may be asked."""
        model, builder = self.context.data_model_manager[kind], self.builder
        value = self.context.get_constant_null(kind)
        value = model.set(builder, value, cgutils.pack_array(builder, shape), "shape")
        value = model.set(builder, value, Word(self.item_bytes(kind.dtype)), "itemsize")
        return model.set(builder, value, self.size(shape), "nitems")

    def release(self, array: Scalar) -> None:
        self.context.nrt.decref(self.builder, array.type, array.value)

    def retain(self, array: Scalar) -> None:
        self.context.nrt.incref(self.builder, array.type, array.value)

    # ---- Formulas

    def constant(self, scalar: Scalar) -> Formula:
        return Formula((), Node(scalar.type, lambda: scalar.value))

    def counter(self, extent: Any) -> Node:
        """The place along the last axis."""
        access = Access(ZERO, (self.unless_single(extent, ONE),), (1,))
        return Node(types.intp, lambda place: place, access=access)

    def combine(
        self, kind: Any, function: Callable[..., Scalar], *children: Node, work: int = 1
    ) -> Node:
        def compute(*values: Any) -> Any:
            operands = map(Scalar, values, (child.type for child in children))
            return self.cast(function(*operands), kind)

        return Node(kind, compute, children, work=work)

    def converted(self, node: Node, kind: Any) -> Node:
        return node if node.type == kind else self.combine(kind, lambda same: same, node)

    def broadcast(
        self, operands: Sequence[Formula], message: Callable[[int], str]
    ) -> tuple[Any, ...]:
        """Their common shape. `message` is told the number of an operand that does not fit."""
        extents: dict[int, Any] = {}
        for number, operand in enumerate(operands):
            misfits = []
            for axis, extent in enumerate(reversed(operand.shape)):
                known = extents.setdefault(axis, extent)
                if known is not extent:
                    is_open = self.equal(known, ONE)
                    fits = self.any([is_open, self.equal(extent, known), self.equal(extent, ONE)])
                    misfits.append(self.builder.not_(fits))
                    extents[axis] = self.builder.select(is_open, extent, known)
            if misfits:
                self.fail_if(self.any(misfits), message(number))
        return tuple(extents[axis] for axis in reversed(range(len(extents))))
