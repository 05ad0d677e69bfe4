"""The statements for which tenure builds loops, each as Numba itself defines it.

An operation's `role` is its name in models/arrays.yaml. Its `arrays` are the operands there.
"""

import math
import operator
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Protocol

import numpy as np
from numba.core import cgutils, types
from numba.np import arrayobj, npyimpl, numpy_support

from . import folds, indexing
from .formula import ONE, ZERO, Access, Code, Formula, Node, Scalar, Steps, dense_steps
from .indexing import Axis
from .kernels import Kernel
from .loops import order_of
from .writes import Write, span

WRITING_ROLES = "store", "update", "masked_store", "write"


class Site(Protocol):
    """A statement that is being lowered. Variables go by name."""

    code: Code
    location: Any

    def load(self, name: str, kind: Any = None) -> Scalar: ...
    def formula(self, name: str) -> Formula: ...
    def steps(self, name: str) -> Steps: ...
    def is_deferred(self, name: str) -> bool: ...
    def is_costly(self, name: str) -> bool: ...
    def apart(self) -> Collection[int]: ...
    def clears(self) -> bool: ...


@dataclass
class Operation:
    """As it stands, one that Numba lowers. It gives a value of type `kind`, if any."""

    role: str
    arrays: list[str]
    kind: Any = None
    measured: Sequence[str] = field(default=(), kw_only=True)  # Only their shapes are needed.

    def inner_axis(self, operands: list[Steps]) -> int | None:
        """That along which its innermost loop runs, counted from the end."""
        return None

    def result_steps(self, operands: list[Steps]) -> Steps:
        return dense_steps(self.kind.layout, [False] * self.kind.ndim)


@dataclass
class Shaped(Operation):
    """Numba lowers it too, but some extents of its result are known to be 1."""

    is_narrow: Sequence[bool] = ()

    def result_steps(self, operands: list[Steps]) -> Steps:
        return dense_steps(self.kind.layout, self.is_narrow)


@dataclass
class Flipped(Operation):
    def result_steps(self, operands: list[Steps]) -> Steps:
        return tuple(step and -step for step in operands[0])


def _inner_axis(layout: str, steps: Steps) -> int:
    return order_of(layout, steps)[-1] - len(steps)


# ---- Operations that give a formula


@dataclass
class Map(Operation):
    work: int = 0
    is_best_left_alone: bool = False  # Unless a mark concerns it.

    def result_steps(self, operands: list[Steps]) -> Steps:
        axes = range(-self.kind.ndim, 0)
        is_narrow = [all(each[i] == 0 for each in operands if -i <= len(each)) for i in axes]
        return dense_steps(self.kind.layout, is_narrow)

    def inner_axis(self, operands: list[Steps]) -> int | None:
        return _inner_axis(self.kind.layout, self.result_steps(operands))

    def formula(self, site: Site) -> Formula:
        raise NotImplementedError


@dataclass
class Expression(Map):
    kernel: Kernel = field(kw_only=True)

    def formula(self, site: Site) -> Formula:
        def message(number: int) -> str:
            place = f'File "{site.location.filename}", line {site.location.line}, '
            return f"unable to broadcast argument {number} to output array\n{place}"

        operands = [site.formula(name) for name in self.kernel.names]
        node = self.kernel.node(site.code, [each.node for each in operands])
        return Formula(site.code.broadcast(operands, message), node)


@dataclass
class Converted(Map):
    """`copy` and `astype`."""

    def formula(self, site: Site) -> Formula:
        source = site.formula(self.arrays[0])
        return Formula(source.shape, site.code.converted(source.node, self.kind.dtype))


@dataclass
class Where(Map):
    operands: Sequence[str] = ()

    def formula(self, site: Site) -> Formula:
        code, operands = site.code, [site.formula(name) for name in self.operands]

        def choose(condition: Scalar, first: Scalar, second: Scalar) -> Scalar:
            both = (types.unliteral(each.type) for each in (first, second))
            kind = code.context.typing_context.unify_types(*both)
            values = (code.cast(each, kind) for each in (first, second))
            return Scalar(code.builder.select(code.cast(condition, types.boolean), *values), kind)

        message = "shape mismatch: objects cannot be broadcast to a single shape"
        shape = code.broadcast(operands, lambda _: message)
        return Formula(shape, code.combine(self.kind.dtype, choose, *(o.node for o in operands)))


@dataclass
class Clip(Map):
    limits: Sequence[tuple[Callable[..., Any], str, Any]] = ()  # `max` or `min`, a name, its type.

    def formula(self, site: Site) -> Formula:
        code, source = site.code, site.formula(self.arrays[0])
        limits = [(function, site.load(name, kind)) for function, name, kind in self.limits]

        def clip(item: Scalar) -> Scalar:
            for function, limit in limits:
                item = code.apply(function, item, limit)
            return item

        return Formula(source.shape, code.combine(self.kind.dtype, clip, source.node, work=2))


@dataclass
class Fill(Map):
    """The variable `extents` is a shape, or an array that has it."""

    extents: str = ""
    value: str | int = 0
    is_narrow: Sequence[bool] = ()

    def result_steps(self, operands: list[Steps]) -> Steps:
        return dense_steps(self.kind.layout, self.is_narrow)

    def formula(self, site: Site) -> Formula:
        code, extents = site.code, site.load(self.extents)
        if isinstance(extents.type, types.Array):
            shape = code.shape_of(extents)
        else:
            shape = tuple(arrayobj._parse_shape(code.context, code.builder, *reversed(extents)))
            _check_size(code, shape, self.kind.dtype)
        if isinstance(self.value, str):
            value = site.load(self.value)
        else:
            value = Scalar(ZERO.type(self.value), types.intp)
        return Formula(shape, code.converted(code.constant(value).node, self.kind.dtype))


def _check_size(code: Code, shape: Sequence[Any], item: Any) -> None:
    size, overflows = ONE, []
    for factor in (*shape, ONE.type(code.item_bytes(item))):
        size, overflow = cgutils.unpack_tuple(
            code.builder, code.builder.smul_with_overflow(size, factor), 2
        )
        overflows.append(overflow)
    code.fail_if(
        code.any(overflows),
        "array is too big; `arr.size * arr.dtype.itemsize` is larger than the maximum possible size.",
    )


@dataclass
class Range(Map):
    """Of integers."""

    bounds: Sequence[str] = ()

    def result_steps(self, operands: list[Steps]) -> Steps:
        return (1,)

    def formula(self, site: Site) -> Formula:
        code, builder = site.code, site.code.builder
        bounds = [site.load(name, types.intp).value for name in self.bounds]
        start, stop, step = (ZERO, *bounds, ONE) if len(bounds) == 1 else (*bounds, ONE)[:3]
        code.fail_if(code.equal(step, ZERO), "Maximum allowed size exceeded")
        width, pace = (Scalar(each, types.intp) for each in (builder.sub(stop, start), step))
        count = code.cast(
            code.apply(math.ceil, code.apply(operator.truediv, width, pace)), types.intp
        )
        count = builder.select(code.less(count, ZERO), ZERO, count)
        _check_size(code, [count], self.kind.dtype)
        node = Node(
            types.intp, lambda i: builder.add(start, builder.mul(i, step)), (code.counter(count),)
        )
        return Formula((count,), node)


def _pick(code: Code, source: Formula, index: Node, index_rank: int) -> Node:
    """The element, or the row of elements, of a stored array that `index` gives."""
    rows, kind = source.access, source.node.type

    def load(start: Any, place: Any) -> Any:
        return code.load(code.advance(start, code.builder.mul(place, rows.strides[0])), kind)

    def before_row(access: Access) -> Access:
        access, extra = access.widened(index_rank), len(source.shape) - 1
        return replace(
            access, strides=access.strides + (ZERO,) * extra, steps=access.steps + (0,) * extra
        )

    within = replace(rows, strides=rows.strides[1:], steps=rows.steps[1:], whole=source)
    return Node(kind, load, (index.moved(before_row, {}),), within, work=2)


@dataclass
class Gather(Map):
    def result_steps(self, operands: list[Steps]) -> Steps:
        return dense_steps("C", [step == 0 for step in operands[1] + operands[0][1:]])

    def formula(self, site: Site) -> Formula:
        code, (source, index) = site.code, map(site.formula, self.arrays)

        def wrap(place: Any) -> Any:
            kind, size = index.node.type, source.shape[0]
            return arrayobj.fix_integer_index(code.context, code.builder, kind, place, size)

        node = _pick(code, source, Node(types.intp, wrap, (index.node,)), len(index.shape))
        return Formula(index.shape + source.shape[1:], node)


@dataclass
class Roll(Map):
    shift: str = ""

    def formula(self, site: Site) -> Formula:
        code, builder, source = site.code, site.code.builder, site.formula(self.arrays[0])
        [size] = source.shape
        period = builder.select(code.equal(size, ZERO), ONE, size)
        turn = builder.srem(site.load(self.shift, types.intp).value, period)
        turn = builder.add(turn, builder.select(code.less(turn, ZERO), size, ZERO))

        def before_turning(place: Any) -> Any:
            place = builder.sub(place, turn)
            return builder.add(place, builder.select(code.less(place, ZERO), size, ZERO))

        index = Node(types.intp, before_turning, (code.counter(size),))
        return Formula(source.shape, _pick(code, source, index, 1))


@dataclass
class OfViews(Map):
    """Each operand is read through some views, which is what the pass is told too."""

    def views(self) -> list[tuple[str, list[Axis]]]:
        raise NotImplementedError


@dataclass
class Outer(OfViews):
    def views(self) -> list[tuple[str, list[Axis]]]:
        axes = [Axis(0), Axis(None, step=0)]
        return [(self.arrays[0], axes), (self.arrays[1], axes[::-1])]

    def formula(self, site: Site) -> Formula:
        code = site.code
        column, row = (
            indexing.take_view(code, site.formula(n), axes, []) for n, axes in self.views()
        )
        node = code.combine(
            self.kind.dtype, partial(code.apply, np.multiply), column.node, row.node
        )
        return Formula((column.shape[0], row.shape[1]), node)


@dataclass
class Difference(OfViews):
    def views(self) -> list[tuple[str, list[Axis]]]:
        return [(self.arrays[0], [Axis(axis) for axis in range(self.kind.ndim)])] * 2

    def formula(self, site: Site) -> Formula:
        code, source = site.code, site.formula(self.arrays[0])
        *outer, size = source.shape
        count = code.builder.select(code.equal(size, ZERO), ZERO, code.builder.sub(size, ONE))

        def shifted(places: int, access: Access) -> Access:
            *rest, stride = access.strides
            start = code.advance(access.start, stride) if places else access.start
            return replace(access, start=start, strides=(*rest, code.unless_single(count, stride)))

        after, before = (source.moved((*outer, count), partial(shifted, by)) for by in (1, 0))
        subtract = partial(code.apply, operator.sub)
        return Formula(
            after.shape, code.combine(self.kind.dtype, subtract, after.node, before.node)
        )


@dataclass
class Filter(Map):
    def result_steps(self, operands: list[Steps]) -> Steps:
        return (1,)

    def formula(self, site: Site) -> Formula:
        source, mask = map(site.formula, self.arrays)
        return Formula(site.code.shortest([source, mask]), source.node, mask.node)


@dataclass
class Slice(Map):
    axes: list[Axis] = field(default_factory=list)
    index: tuple[str, Any] | None = None  # A name and its type.

    def result_steps(self, operands: list[Steps]) -> Steps:
        return indexing.steps_after(operands[0], self.axes)

    def parts(self, site: Site) -> list[Scalar]:
        return indexing.parts_of(site.code, site.load(*self.index)) if self.index else []

    def formula(self, site: Site) -> Formula:
        return indexing.take_view(
            site.code, site.formula(self.arrays[0]), self.axes, self.parts(site)
        )


# ---- Operations that only run


@dataclass
class Action(Operation):
    def run(self, site: Site) -> Any:
        """Gives the statement's value, with a new reference, if it has one."""
        raise NotImplementedError


@dataclass
class Reduce(Action):
    fold: type[folds.Fold] = folds.Fold
    axis: int | None = None
    layout: str = "C"  # Of the order in which it takes the elements.

    def inner_axis(self, operands: list[Steps]) -> int | None:
        if self.axis is not None and not issubclass(self.fold, folds.Sum):
            return self.axis - len(operands[0])
        return _inner_axis(self.layout, operands[0])

    def run(self, site: Site) -> Any:
        [name] = self.arrays
        code, source = site.code, site.formula(name)
        if self.axis is None:
            fold = self.fold(code, source.node.type, self.kind)
            return folds.fold_whole(fold, source, self.layout, site.steps(name))
        fold = self.fold(code, source.node.type, self.kind.dtype)
        if isinstance(fold, folds.PlaceOfMinimum):  # Numba divides by the length of the axis.
            sizes = code.size(source.shape), source.shape[self.axis]
            code.apply(operator.mod, *(Scalar(each, types.intp) for each in sizes))
        return folds.fold_axis(fold, source, self.axis, self.kind).value


def _write_in_order(
    site: Site,
    target: str,
    layout: str,
    names: Sequence[str],
    build: Callable[[list[Node]], tuple[Node, Node | None]],
) -> None:
    write = Write(site.code, site.formula(target), layout, site.apart())
    operands = [site.formula(name) for name in names]
    deferred = [number for number, name in enumerate(names) if site.is_deferred(name)]
    risks = [write.spreads(site.formula(name)) for name in names if site.is_costly(name)]
    write.update(build, operands, deferred, risks)


@dataclass
class Update(Action):
    """`+=` and its kin, and a ufunc with an output. Numba checks neither shapes nor overlap."""

    ufunc: Any = None
    inputs: Sequence[tuple[str, Any]] = ()  # Names, and the types to which they are cast.

    @property
    def layout(self) -> str:
        layouts = [getattr(kind, "layout", None) for _, kind in self.inputs]
        return "F" if layouts.count("F") > layouts.count("C") else "C"

    def inner_axis(self, operands: list[Steps]) -> int | None:
        return _inner_axis(self.layout, operands[0])

    def node(self, code: Code, nodes: list[Node]) -> Node:
        kinds = [getattr(kind, "dtype", kind) for _, kind in self.inputs]
        signature = numpy_support._ufunc_loop_sig([self.kind.dtype], kinds)
        kernel = npyimpl._ufunc_db_function(self.ufunc)(code.context, code.builder, signature)
        children = tuple(map(code.converted, nodes, kinds))
        return Node(self.kind.dtype, kernel.generate, children, work=1)

    def run(self, site: Site) -> Any:
        code, target = site.code, site.load(self.arrays[0])
        names = [name for name, _ in self.inputs]
        _write_in_order(
            site, self.arrays[0], self.layout, names, lambda nodes: (self.node(code, nodes), None)
        )
        code.retain(target)
        return target.value


@dataclass
class Updated(Map):
    """What an update makes of a new array that has no other name, as in `a[mask] += b`."""

    update: Update = field(kw_only=True)

    def formula(self, site: Site) -> Formula:
        operands = [site.formula(name) for name, _ in self.update.inputs]
        node = self.update.node(site.code, [each.node for each in operands])
        return Formula(operands[0].shape, node)


@dataclass
class MaskedStore(Action):
    value: str = ""

    def run(self, site: Site) -> None:
        target, mask = self.arrays
        code, value = site.code, site.load(self.value, site.load(target).type.dtype)
        whole, chosen = site.formula(target), site.formula(mask)
        write = Write(code, Formula(code.shortest([whole, chosen]), whole.node), "C", site.apart())
        node = code.constant(value).node
        write.update(lambda nodes: (node, nodes[0]), [chosen], [0] * site.is_deferred(mask), [])


@dataclass
class MaskedCopy(Action):
    """Its arrays are the target, the mask and the value. Numba lowers it unless that is deferred."""

    def run(self, site: Site) -> None:
        whole, mask, value = map(site.formula, self.arrays)
        shape = site.code.shortest([whole, value])
        write = Write(site.code, Formula(shape, whole.node), "C", site.apart())
        write.store_masked(Formula(shape, value.node, mask.node), site.is_deferred(self.arrays[1]))


@dataclass
class Store(Action):
    """Its arrays are the one that is indexed, and the value."""

    view: Slice = field(kw_only=True)
    layout: str = field(kw_only=True)  # F only if the target cannot overlap itself.

    def inner_axis(self, operands: list[Steps]) -> int | None:
        return _inner_axis(self.layout, operands[0])

    def run(self, site: Site) -> None:
        whole, name = self.arrays
        code, target, value = site.code, self.view.formula(site), site.formula(name)
        _check_store(code, value.shape, target.shape)
        kind, copies, layout = site.load(whole).type, cgutils.true_bit, self.layout
        is_tested = not site.is_deferred(name) and value.access.array not in site.apart()
        if is_tested and len(target.shape) < kind.ndim:
            copies, layout = self._numba_would_copy(site, value), "C"
        write = Write(code, target, layout, site.apart())
        if site.clears():
            write.clear_around(site.formula(whole))
        write.store(value, [write.spreads(value)] if site.is_costly(name) else [], copies)

    def _numba_would_copy(self, site: Site, value: Formula) -> Any:
        """With an integer in the index, Numba's test misses some overlaps. Its result stands."""
        code, array = site.code, site.load(self.arrays[0])
        context, builder = code.context, code.builder
        fields, known = (
            context.make_array(array.type)(context, builder, array.value),
            len(builder.function.blocks),
        )
        values, kinds = zip(*self.view.parts(site), strict=True)
        indexer = arrayobj.FancyIndexer(context, builder, array.type, fields, kinds, values, ())
        indexer.prepare()
        for block in builder.function.blocks[known:]:  # It has made these for its own loops.
            if not block.is_terminated and block is not builder.block:
                with builder.goto_block(block):
                    builder.unreachable()
        offsets = indexer.get_offset_bounds(
            cgutils.unpack_tuple(builder, fields.strides), fields.itemsize
        )
        written = arrayobj.compute_memory_extents(context, builder, *offsets, fields.data)
        offsets = span(code, value.access, value.shape)
        read = arrayobj.compute_memory_extents(context, builder, *offsets, value.access.start)
        return arrayobj.extents_may_overlap(context, builder, *read, *written)


def _check_store(code: Code, source: Sequence[Any], target: Sequence[Any]) -> None:
    wanted = ((ONE,) * len(source) + tuple(target))[-len(source) :]
    fits = [
        code.any([code.equal(extent, other), code.equal(extent, ONE)])
        for extent, other in zip(source, wanted, strict=True)
    ]
    with cgutils.if_unlikely(code.builder, code.builder.not_(code.all(fits))):
        kinds = [types.UniTuple(types.intp, len(shape)) for shape in (source, target)]
        shapes = [cgutils.pack_array(code.builder, shape) for shape in (source, target)]
        code.apply(arrayobj.raise_with_shape_context, *map(Scalar, shapes, kinds))
