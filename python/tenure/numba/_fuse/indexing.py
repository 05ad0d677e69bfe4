"""Indexing by integers, slices, None and an ellipsis, which gives a strided view."""

from dataclasses import replace
from typing import Any, NamedTuple

from numba.core import cgutils, types
from numba.cpython import slicing
from numba.np import arrayobj

from .formula import ONE, ZERO, Access, Code, Formula, Scalar, Steps


class Axis(NamedTuple):
    """What one part of an index does."""

    source: int | None  # The axis that it indexes. None makes a new one.
    part: int | None = None  # Its number in the index. None takes the whole axis.
    is_dropped: bool = False
    step: int | None = 1  # If it is known. 0 says that at most one element is left.


def part_types(index: Any) -> tuple[Any, ...]:
    return tuple(index.types) if isinstance(index, types.BaseTuple) else (index,)


def parts_of(code: Code, index: Scalar) -> list[Scalar]:
    if not isinstance(index.type, types.BaseTuple):
        return [index]
    values = cgutils.unpack_tuple(code.builder, index.value, len(index.type))
    return list(map(Scalar, values, index.type.types))


def _step_of(kind: Any, constant: Any) -> int | None:
    if not isinstance(constant, slice):
        return None if kind.has_step else 1
    start, stop = constant.start or 0, constant.stop
    if constant.step in (None, 1) and stop is not None and stop == start + 1:
        return 0
    return 1 if constant.step is None else constant.step or None


def find_axes(rank: int, index: Any, constants: list[Any]) -> list[Axis] | None:
    """None for any other index. `constants` has each part's value, or None."""
    parts = part_types(index)
    taken = sum(isinstance(part, (types.Integer, types.SliceType)) for part in parts)
    axes: list[Axis] = []
    sources = iter(range(rank))
    for number, part in enumerate(parts):
        if isinstance(part, types.Integer):
            axes.append(Axis(next(sources), number, is_dropped=True))
        elif isinstance(part, types.SliceType):
            axes.append(Axis(next(sources), number, step=_step_of(part, constants[number])))
        elif part == types.ellipsis:
            axes += [Axis(next(sources)) for _ in range(rank - taken)]
        elif part == types.none:
            axes.append(Axis(None, step=0))
        else:
            return None
    return axes + [Axis(source) for source in sources]


def steps_after(steps: Steps, axes: list[Axis]) -> Steps:
    def after(axis: Axis) -> int | None:
        before = 0 if axis.source is None else steps[axis.source]
        if before == 0 or axis.step == 0:
            return 0
        return None if before is None or axis.step is None else before * axis.step

    return tuple(after(axis) for axis in axes if not axis.is_dropped)


def take_view(code: Code, whole: Formula, axes: list[Axis], parts: list[Scalar]) -> Formula:
    """Fails where Numba's own indexing would."""
    context, builder = code.context, code.builder
    starts: list[tuple[int, Any]] = []
    kept: list[tuple[int | None, Any, Any]] = []  # The source, the extent and the step.
    for axis in axes:
        extent = ONE if axis.source is None else whole.shape[axis.source]
        if axis.source is None or axis.part is None:
            kept.append((axis.source, extent, ONE))
            continue
        value, kind = parts[axis.part]
        if axis.is_dropped:
            place = arrayobj.fix_integer_index(context, builder, kind, value, extent)
            if context.enable_boundscheck:
                cgutils.do_boundscheck(context, builder, place, extent, axis.source)
            starts.append((axis.source, place))
            continue
        cut = context.make_helper(builder, kind, value=value)
        slicing.guard_invalid_slice(context, builder, kind, cut)
        slicing.fix_slice(builder, cut, extent)
        starts.append((axis.source, cut.start))
        kept.append((axis.source, slicing.get_slice_length(builder, cut), cut.step))

    def move(access: Access) -> Access:
        start = access.start
        for source, place in starts:
            start = code.advance(start, builder.mul(place, access.strides[source]))
        steps = steps_after(access.steps, axes)
        strides = tuple(
            ZERO
            if source is None or known == 0
            else code.unless_single(extent, builder.mul(access.strides[source], step))
            for (source, extent, step), known in zip(kept, steps, strict=True)
        )
        return replace(access, start=start, strides=strides, steps=steps, is_cut=True)

    return whole.moved([extent for _, extent, _ in kept], move)
