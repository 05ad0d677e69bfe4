"""Says which operation a call of one of NumPy's functions, or of an array's method, is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numba.core import types
from numba.np import ufunc_db

from . import folds
from . import operations as ops
from .indexing import Axis
from .kinds import holds_arrays, is_fusable, is_number, is_operand, is_plain
from .operations import Operation

if TYPE_CHECKING:
    from .recognise import Body

# With plain arguments, the functions of these modules reach no existing array.
_HARMLESS_MODULES = {"builtins", "math", "cmath", "_operator", "numpy", "random"}
# These read their arguments, keep none, and give numbers or new arrays.
_READERS = """all amax amin any argmax argmin argsort array astype cholesky column_stack concatenate
copy count_nonzero cov cross cumprod cumsum det diff dot eigh eigvalsh flatten hstack inv max mean
median min nonzero norm prod ptp repeat roll searchsorted solve stack std sum trace tril triu unique
var vdot vstack where""".split()  # noqa: SIM905
_VIEWS = {"reshape", "transpose", "flip", "expand_dims", "swapaxes"}
_FOLDS = {
    "sum": folds.Sum,
    "prod": folds.Product,
    "mean": folds.Mean,
    "min": folds.Minimum,
    "amin": folds.Minimum,
    "max": folds.Maximum,
    "amax": folds.Maximum,
    "argmin": folds.PlaceOfMinimum,
    "argmax": folds.PlaceOfMaximum,
    "any": folds.AnyTrue,
    "all": folds.AllTrue,
    "count_nonzero": folds.CountNonzero,
}


def is_numpy_ufunc(function: Any) -> bool:
    return isinstance(function, np.ufunc) and getattr(np, function.__name__, None) is function


@dataclass
class _Call:
    """The array of a method is its first argument. `kind` is the type of the result."""

    body: "Body"
    name: str
    names: list[str]
    keywords: dict[str, str]
    kind: Any

    def typeof(self, name: str) -> Any:
        kind = self.body.typeof(name)
        return kind.this if isinstance(kind, types.BoundFunction) else kind

    def bind(self, required: int, *parameters: str) -> list[str | None] | None:
        """The variable for each parameter. None stands for a missing one, and for None itself."""
        given = dict(zip(parameters, self.names, strict=False)) | self.keywords
        if len(self.names) > len(parameters) or not given.keys() <= set(parameters):
            return None
        names = [given.get(parameter) for parameter in parameters]
        names = [None if name and self.typeof(name) == types.none else name for name in names]
        return names if all(names[:required]) else None

    def narrow_axes(self, shape: str | None) -> list[bool]:
        extents = self.body.constants(shape) if shape and is_plain(self.typeof(shape)) else []
        known = extents if len(extents) == self.kind.ndim else [None] * self.kind.ndim
        return [extent == 1 for extent in known]


def update(body: "Body", ufunc: Any, inputs: Sequence[str], target: str, signature: Any) -> Any:
    whole, kinds = body.typeof(target), [body.typeof(name) for name in inputs]
    arrays = [name for name, kind in zip(inputs, kinds, strict=True) if is_fusable(kind)]
    if not (
        is_fusable(whole)
        and signature.return_type == whole
        and all(is_operand(kind) and getattr(kind, "ndim", 0) <= whole.ndim for kind in kinds)
        and all(is_number(a) or a == b for a, b in zip(kinds, signature.args, strict=False))
    ):
        return NotImplemented
    typed = list(zip(inputs, signature.args, strict=False))
    return ops.Update("update", [target, *(n for n in arrays if n != target)], whole, ufunc, typed)


def _reduce(call: _Call) -> Operation | None:
    bound, fold = call.bind(1, "a", "axis"), _FOLDS[call.name]
    if not bound or not is_fusable(source := call.typeof(call.names[0])):
        return None
    if issubclass(fold, folds.Minimum) and isinstance(source.dtype, types.Complex):
        return None
    # With any other, an axis means that the user has written the overload. For an empty axis,
    # `argmin` raises what the error model says.
    is_place = issubclass(fold, folds.PlaceOfMinimum) and call.body.raises_on_zero
    if bound[1] and fold not in (folds.Sum, folds.CountNonzero) and not is_place:
        return None
    axis = call.body.constant(bound[1]) if bound[1] else None
    if bound[1] and not (isinstance(axis, int) and -source.ndim <= axis < source.ndim):
        return None
    if axis is None or source.ndim == 1:
        layout = source.layout if fold.follows_layout else "C"
        found = ops.Reduce("reduce", call.names[:1], call.kind, fold, None, layout)
        return found if is_number(call.kind) else None
    is_new = is_fusable(call.kind) and call.kind.layout == "C"
    return (
        ops.Reduce("reduce", call.names[:1], call.kind, fold, axis % source.ndim)
        if is_new
        else None
    )


def _convert(call: _Call) -> Operation | None:
    if len(call.names) != 1 + (call.name == "astype") or not is_fusable(call.typeof(call.names[0])):
        return None
    is_block_copy = call.typeof(call.names[0]).copy(readonly=False) == call.kind
    return ops.Converted(
        "map", call.names[:1], call.kind, int(call.name == "astype"), is_block_copy
    )


def _where(call: _Call) -> Operation | None:
    kinds = list(map(call.typeof, call.names))
    if len(kinds) != 3 or not is_fusable(kinds[0]) or not all(map(is_operand, kinds)):
        return None
    arrays = [name for name in dict.fromkeys(call.names) if is_fusable(call.typeof(name))]
    return ops.Where("map", arrays, call.kind, 1, operands=call.names)


def _clip(call: _Call) -> Operation | None:
    bound = call.bind(1, "a", "a_min", "a_max")
    if not bound or not is_fusable(call.typeof(call.names[0])):
        return None
    pairs: list[tuple[Callable[..., Any], str | None]] = [(max, bound[1]), (min, bound[2])]
    limits = [(f, name, types.unliteral(call.typeof(name))) for f, name in pairs if name]
    if not limits or not all(kind in types.number_domain for *_, kind in limits):
        return None
    return ops.Clip("map", call.names[:1], call.kind, 2, limits=limits)


def _fill(call: _Call) -> Operation | None:
    value = {"zeros": 0, "ones": 1}.get(call.name.removesuffix("_like"))
    bound = call.bind(1, "shape", *["fill_value"] * (value is None), "dtype")
    if not bound or not bound[0]:
        return None
    source, is_like = call.typeof(bound[0]), call.name.endswith("_like")
    filling = bound[1] if value is None else value
    if filling is None or (isinstance(filling, str) and not is_number(call.typeof(filling))):
        return None
    if not (is_fusable(source) if is_like else is_plain(source)):
        return None
    role, is_narrow = "zeros" if value == 0 else "map", call.narrow_axes(bound[0])
    return ops.Fill(
        role, [], call.kind, 0, True, bound[0], filling, is_narrow, measured=[bound[0]] * is_like
    )


def _range(call: _Call) -> Operation | None:
    are_words = all(types.unliteral(call.typeof(name)) == types.intp for name in call.names)
    if call.keywords or not are_words or call.kind.dtype != types.intp:
        return None
    return ops.Range("map", [], call.kind, 1, True, call.names)


def _is_vector(kind: Any) -> bool:
    return is_fusable(kind) and kind.ndim == 1


def _roll(call: _Call) -> Operation | None:
    bound = call.bind(2, "a", "shift")
    if not bound or not bound[1] or not _is_vector(call.typeof(call.names[0])):
        return None
    is_signed = call.typeof(bound[1]).__class__ in (types.Integer, types.IntegerLiteral)
    is_signed = is_signed and call.typeof(bound[1]).signed
    return ops.Roll("gather", call.names[:1], call.kind, 2, shift=bound[1]) if is_signed else None


def _outer(call: _Call) -> Operation | None:
    fits = len(call.names) == 2 and not call.keywords
    fits = fits and all(_is_vector(call.typeof(name)) for name in call.names)
    return ops.Outer("map", call.names, call.kind, 1) if fits else None


def _difference(call: _Call) -> Operation | None:
    fits = len(call.names) == 1 and not call.keywords and is_fusable(call.typeof(call.names[0]))
    fits = fits and call.typeof(call.names[0]).layout == "C"
    return ops.Difference("map", call.names, call.kind, 1) if fits else None


_MAPS: dict[str, Callable[[_Call], Operation | None]] = {
    **dict.fromkeys(["copy", "astype"], _convert),
    **dict.fromkeys(["zeros", "ones", "full", "zeros_like", "ones_like", "full_like"], _fill),
    "where": _where,
    "clip": _clip,
    "arange": _range,
    "roll": _roll,
    "outer": _outer,
    "diff": _difference,
}


def _view(call: _Call) -> Operation | None:
    source = call.typeof(call.names[0])
    if not (is_fusable(source) and is_fusable(call.kind)):
        return None
    if call.name == "transpose" and len(call.names) == 1 and not call.keywords:
        axes = [Axis(axis) for axis in reversed(range(source.ndim))]
        is_exact = call.kind.layout == {"C": "F", "F": "C"}.get(source.layout, "A")
        if is_exact:
            return ops.Slice("slice", call.names, call.kind, axes=axes)
    if call.name == "flip":
        return ops.Flipped("alias", call.names[:1], call.kind)
    if call.name == "reshape" and len(call.names) > 2:
        is_narrow = [call.body.constant(name) == 1 for name in call.names[1:]]
        return ops.Shaped("alias", call.names[:1], call.kind, is_narrow)
    if call.name == "reshape" and len(call.names) == 2:
        return ops.Shaped("alias", call.names[:1], call.kind, call.narrow_axes(call.names[1]))
    is_view = call.name in _VIEWS or (
        source.layout == "C" and len(call.names) == 1 and not call.keywords
    )
    return Operation("alias", call.names[:1], call.kind) if is_view else None


def _numpy_name(callee: Any) -> str | None:
    if isinstance(callee, types.BoundFunction):
        if type(callee.this) is not types.Array:
            return None
        key = callee.typing_key
        return str(key[1] if isinstance(key, tuple) else key).removeprefix("array.")
    name = getattr(callee.typing_key, "__name__", "")
    is_numpys = any(getattr(each, name, None) is callee.typing_key for each in (np, np.linalg))
    return name if is_numpys else None


def _is_harmless(callee: Any) -> bool:
    function = callee.typing_key
    owner = type(getattr(function, "__self__", None)).__module__  # Of `np.random.rand`, say.
    module = getattr(function, "__module__", None) or owner.replace("builtins", "")
    return is_numpy_ufunc(function) or module.partition(".")[0] in _HARMLESS_MODULES


def recognise(body: "Body", value: Any, kind: Any, arrays: list[str]) -> Any:
    """NotImplemented if the call is not understood."""
    callee, signature = body.typeof(value.func.name), body.description.calltypes[value]
    if isinstance(callee, types.NumberClass) and not arrays and is_plain(kind):
        return None
    if type(callee) not in (types.Function, types.BoundFunction) or not holds_arrays(kind):
        return NotImplemented
    names = [value.func.name] * isinstance(callee, types.BoundFunction) + [
        a.name for a in value.args
    ]
    keywords = {key: each.name for key, each in value.kws}
    call, function = (
        _Call(body, _numpy_name(callee) or "", names, keywords, kind),
        callee.typing_key,
    )
    if not all(holds_arrays(call.typeof(name)) for name in arrays):
        return NotImplemented
    found = None
    if signature.return_type != kind or not names:
        pass
    elif call.name in _FOLDS:
        found = _reduce(call)
    elif call.name in _MAPS and is_fusable(kind) and kind.layout in "CF":
        found = _MAPS[call.name](call)
    elif call.name in _VIEWS or call.name in ("ravel", "ascontiguousarray", "asarray"):
        found = _view(call)
    elif is_numpy_ufunc(function) and function in ufunc_db.get_ufuncs() and not keywords:
        has_output = len(names) == function.nin + 1 == function.nargs
        if has_output:
            return update(body, function, names[:-1], names[-1], signature)
    if found:
        return found
    if call.name in ("empty", "empty_like") and is_fusable(kind) and names:
        return ops.Shaped("read", [], kind, call.narrow_axes(names[0]), measured=arrays)
    if function is len:
        return Operation("", [], measured=arrays)
    if not arrays and _is_harmless(callee):
        return None if is_plain(kind) else Operation("read", [], kind)
    has_output = "out" in keywords or (call.name == "dot" and len(names) > 2)
    kind = types.pyobject if is_plain(kind) else kind  # It stands for what is allocated inside.
    return (
        Operation("read", arrays, kind)
        if call.name in _READERS and not has_output
        else NotImplemented
    )
