"""Questions about Numba's types."""

from typing import Any

from numba.core import types

_SCALARS = (
    *(types.Number, types.Boolean, types.NoneType, types.SliceType, types.EllipsisType),
    *(types.RangeType, types.RangeIteratorType, types.StringLiteral, types.Omitted),
    *(types.Module, types.Function, types.NumberClass, types.DType, types.Dispatcher),
)


def _parts(kind: Any) -> list[Any] | None:
    """Of a value that only bundles others, and never changes."""
    if isinstance(kind, (types.BaseAnonymousTuple, types.BaseNamedTuple)):
        return list(kind.types)
    if type(kind) is types.Pair:
        return [kind.first_type, kind.second_type]
    if type(kind) is types.UniTupleIter:
        return [kind.container]
    if type(kind) is types.ArrayIterator:
        return [kind.array_type]
    return [kind.type] if type(kind) is types.Optional else None


def is_plain(kind: Any) -> bool:
    """Whether a value of this type leads to no array."""
    parts = _parts(kind)
    return isinstance(kind, _SCALARS) if parts is None else all(map(is_plain, parts))


def holds_arrays(kind: Any) -> bool:
    """Whether it is made of arrays of numbers, and of plain values."""
    parts = _parts(kind)
    if parts is not None:
        return all(map(holds_arrays, parts))
    return is_plain(kind) or (type(kind) is types.Array and is_number(kind.dtype))


def is_number(kind: Any) -> bool:
    kind = types.unliteral(kind)
    return kind in types.number_domain or kind == types.boolean


def is_fusable(kind: Any) -> bool:
    return type(kind) is types.Array and kind.ndim > 0 and kind.aligned and is_number(kind.dtype)


def is_operand(kind: Any) -> bool:
    return is_number(kind) or is_fusable(kind)
