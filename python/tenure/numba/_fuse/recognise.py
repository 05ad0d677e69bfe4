"""Says which operation each statement of Numba's typed IR is.

A statement that is not understood gets the role "unknown": it may read, write and keep anything.
One that cannot concern an array gets no operation at all.
"""

import copy
import operator
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba.core import ir, types
from numba.core.typing import npydecl
from numba.core.unsafe import eh

from . import calls, indexing
from . import operations as ops
from .kernels import Kernel
from .kinds import holds_arrays, is_fusable, is_number, is_operand, is_plain
from .operations import Operation

_SHAPE_ONLY = {"shape", "size", "ndim", "dtype", "itemsize", "nbytes"}
# With the work of each. On real numbers they cannot fail.
_SAFE_UPDATES = {"add": 1, "subtract": 1, "multiply": 1, "true_divide": 8}
_UNPACKING = {"build_tuple", "exhaust_iter", "getiter", "iternext", "pair_first", "pair_second"}


@dataclass
class Copy(Operation):
    """The variable is another name for the same value."""


@dataclass
class HelperCall(Operation):
    """A call whose callee's statements may stand in its place."""

    helper: "Body | None" = None


def _functions_in(tree: Any) -> Iterator[Any]:
    if isinstance(tree, tuple):
        yield tree[0]
        for child in tree[1]:
            yield from _functions_in(child)


def _is_mask(kind: Any) -> bool:
    return is_fusable(kind) and kind.dtype == types.boolean and kind.ndim == 1


def _is_numpys(function: Any) -> bool:
    return function in npydecl.supported_array_operators or calls.is_numpy_ufunc(function)


class Body:
    """A function's typed IR, and the operation that each of its statements is."""

    def __init__(self, lower: Any) -> None:
        self.ir, self.description = lower.func_ir, copy.copy(lower.fndesc)  # Caching empties it.
        self.single_names = lower._singly_assigned_vars
        context = lower.context
        self.options = context.fastmath, type(context.error_model), context.enable_boundscheck
        self.checks_bounds: bool = context.enable_boundscheck
        self.raises_on_zero: bool = context.error_model.raise_on_fp_zero_division
        self.definitions: dict[str, list[Any]] = defaultdict(list)
        for statement in self._statements():
            if isinstance(statement, ir.Assign):
                self.definitions[statement.target.name].append(statement.value)
        self.operations: dict[int, Operation | None] = {}
        self.has_unknown = False

    @classmethod
    def of(cls, lower: Any) -> "Body | None":
        """None if there is nothing to do for it."""
        if not any(map(is_fusable, lower.fndesc.typemap.values())):
            return None
        body = cls(lower)
        # After an error in a `try`, Numba's code runs on for a while with values that mean nothing.
        values = (each for values in body.definitions.values() for each in values)
        if any(isinstance(each, ir.Global) and each.value is eh.mark_try_block for each in values):
            return None
        body.operations = {id(each): body._recognise(lower, each) for each in body._statements()}
        found = body.operations.values()
        body.has_unknown = any(each.role in ("unknown", "fetch") for each in found if each)
        is_ours = (isinstance(each, (ops.Map, ops.Action, HelperCall)) for each in found)
        return body if any(is_ours) else None

    def _statements(self) -> Iterator[Any]:
        return (statement for block in self.ir.blocks.values() for statement in block.body)

    def typeof(self, name: str) -> Any:
        return self.description.typemap[name]

    def definition(self, name: str) -> Any:
        """What the variable is always given, looking through copies; or None."""
        for _ in range(8):
            values = self.definitions.get(name, [])
            if len(values) != 1 or not isinstance(values[0], ir.Var):
                return values[0] if len(values) == 1 else None
            name = values[0].name
        return None

    def constant(self, name: str) -> Any:
        """The integer or the slice that the variable always is; or None."""
        kind, value = self.typeof(name), self.definition(name)
        if isinstance(kind, (types.IntegerLiteral, types.SliceLiteral)):
            return kind.literal_value
        if isinstance(kind, types.SliceType) and getattr(value, "op", None) == "call":
            bounds = [(self.typeof(each.name), self.constant(each.name)) for each in value.args]
            is_known = all(kind == types.none or bound is not None for kind, bound in bounds)
            if (
                bounds
                and is_known
                and getattr(self.typeof(value.func.name), "typing_key", None) is slice
            ):
                return slice(*(bound for _, bound in bounds))
        return None

    def constants(self, name: str) -> list[Any]:
        """The same for each part of a tuple. Anything else is one part."""
        kind, value = self.typeof(name), self.definition(name)
        if not isinstance(kind, types.BaseTuple):
            return [self.constant(name)]
        if getattr(value, "op", None) == "build_tuple":
            return [self.constant(item.name) for item in value.items]
        return [getattr(part, "literal_value", None) for part in kind]

    def arrays_among(self, variables: list[Any]) -> list[str]:
        names = dict.fromkeys(each.name for each in variables)
        return [name for name in names if not is_plain(self.description.typemap.get(name))]

    # ---- Statements

    def _recognise(self, lower: Any, statement: Any) -> Operation | None:
        if isinstance(statement, (ir.Del, ir.Terminator, ir.PopBlock)):
            return None
        if isinstance(statement, ir.Assign):
            kind, value = self.typeof(statement.target.name), statement.value
            variables = (
                [value] if isinstance(value, ir.Var) else getattr(value, "list_vars", list)()
            )
            arrays = self.arrays_among(variables)
            found = self._assignment(lower, value, kind, arrays)
            return Operation("unknown", arrays, kind) if found is NotImplemented else found
        arrays = self.arrays_among(statement.list_vars())
        if isinstance(statement, (ir.SetItem, ir.StaticSetItem)):
            return self._store(statement, arrays)
        return Operation("unknown", arrays)

    def _assignment(self, lower: Any, value: Any, kind: Any, arrays: list[str]) -> Any:
        """NotImplemented if it is not understood."""
        operator_name = value.op if isinstance(value, ir.Expr) else None
        if isinstance(value, (ir.Arg, ir.Const, ir.Global, ir.FreeVar)):
            return None if is_plain(kind) else Operation("given", [], kind)
        if operator_name == "call":
            return self._call(value, kind, arrays)
        if isinstance(value, ir.Yield):
            return NotImplemented
        if not arrays:
            is_undefined = operator_name in ("null", "undef")
            return (
                None
                if is_plain(kind)
                else Operation("fetch", [], kind)
                if is_undefined
                else NotImplemented
            )
        are_transparent = all(holds_arrays(self.typeof(name)) for name in arrays)
        if isinstance(value, ir.Var) or operator_name == "cast":
            if self.typeof(arrays[0]) == kind:
                return Copy("copy", arrays, kind)
            return (
                Operation("alias", arrays, kind)
                if holds_arrays(kind) and are_transparent
                else NotImplemented
            )
        if operator_name == "getattr":
            return self._attribute(value, kind)
        if operator_name in ("getitem", "static_getitem"):
            return self._item(value, kind, arrays)
        if operator_name in _UNPACKING and are_transparent:
            return Operation("read", arrays) if is_plain(kind) else Operation("alias", arrays, kind)
        if operator_name == "arrayexpr":
            return self._expression(lower, value, kind, arrays)
        if operator_name == "inplace_binop" and self.typeof(value.lhs.name) == kind:
            name = npydecl.NumpyRulesInplaceArrayOperator._op_map.get(value.fn)
            names, signature = [value.lhs.name, value.rhs.name], self.description.calltypes[value]
            if name:
                found = calls.update(self, getattr(np, name), names, names[0], signature)
                work = _SAFE_UPDATES.get(name) if self._is_new_selection(names[0]) else None
                if work and found is not NotImplemented and kind.dtype not in types.complex_domain:
                    return ops.Updated("map", found.arrays, kind, work, update=found)
                return found
        if operator_name == "binop" and value.fn is operator.matmul and are_transparent:
            return Operation("read", arrays, kind)
        return NotImplemented

    def _is_new_selection(self, name: str) -> bool:
        """Whether the variable is one of Numba's own, for a vector that a mask has selected."""
        value, *others = self.definitions[name] or [None]
        if others or not name.startswith("$") or getattr(value, "op", None) != "getitem":
            return False
        whole, index = (self.typeof(each.name) for each in (value.value, value.index))
        return is_fusable(whole) and whole.ndim == 1 and _is_mask(index)

    def _expression(self, lower: Any, value: Any, kind: Any, arrays: list[str]) -> Any:
        if not (
            is_fusable(kind)
            and kind == value.ty
            and all(is_operand(self.typeof(each.name)) for each in value.list_vars())
            and all(map(_is_numpys, _functions_in(value.expr)))
        ):
            return NotImplemented
        kernel = Kernel(lower, value)
        role = "checked_map" if kernel.may_fail else "map"
        return ops.Expression(role, arrays, kind, kernel.work, kernel=kernel)

    def _attribute(self, value: Any, kind: Any) -> Any:
        name, owner = value.value.name, self.typeof(value.value.name)
        if isinstance(owner, types.ClassInstanceType) and value.attr in owner.struct:
            return None if is_plain(kind) else Operation("fetch", [], kind)
        if (
            isinstance(owner, types.BaseNamedTuple)
            and value.attr in owner.fields
            and holds_arrays(owner)
        ):
            return None if is_plain(kind) else Operation("alias", [name], kind)
        if type(owner) is not types.Array:
            return NotImplemented
        if isinstance(kind, types.BoundFunction) and kind.this == owner:
            return Copy("copy", [name], kind)
        if value.attr == "T" and is_fusable(owner) and kind == owner.copy(layout=kind.layout):
            axes = [indexing.Axis(axis) for axis in reversed(range(owner.ndim))]
            return ops.Slice("slice", [name], kind, axes=axes)
        if value.attr in ("real", "imag") and isinstance(owner.dtype, types.Complex):
            return Operation("alias", [name], kind)
        is_measure = value.attr in _SHAPE_ONLY and is_plain(kind)
        return Operation("", [], measured=[name]) if is_measure else NotImplemented

    def _view(self, name: str, index: str, index_type: Any) -> ops.Slice | None:
        whole = self.typeof(name)
        axes = indexing.find_axes(whole.ndim, index_type, self.constants(index))
        if axes is None or all(axis.is_dropped for axis in axes):
            return None
        kind = whole.copy(ndim=sum(not axis.is_dropped for axis in axes), layout="A")
        return ops.Slice("slice", [name], kind, axes=axes, index=(index, index_type))

    def _item(self, value: Any, kind: Any, arrays: list[str]) -> Any:
        name, whole = value.value.name, self.typeof(value.value.name)
        index = value.index if value.op == "getitem" else value.index_var
        signature = self.description.calltypes.get(value)
        if isinstance(whole, (types.List, types.ListType)) and arrays == [name]:
            is_item = index is not None and isinstance(self.typeof(index.name), types.Integer)
            return (
                NotImplemented
                if not is_item
                else None
                if is_plain(kind)
                else Operation("fetch", [], kind)
            )
        if not all(holds_arrays(self.typeof(each)) for each in arrays):
            return NotImplemented
        if is_plain(kind):
            return Operation("read", arrays)
        if isinstance(whole, types.BaseTuple):
            return Operation("alias", [name], kind)
        if not (is_fusable(whole) and is_fusable(kind) and index and signature):
            return NotImplemented
        index_type, is_exact = self.typeof(index.name), signature.return_type == kind
        if is_plain(index_type):
            view = self._view(name, index.name, signature.args[1]) if is_exact else None
            if not view:
                return Operation("alias", [name], kind)
            view.kind = kind
            return view
        if is_fusable(index_type) and is_exact and not self.checks_bounds:
            if isinstance(index_type.dtype, types.Integer):
                return ops.Gather("gather", [name, index.name], kind, 2)
            if whole.ndim == index_type.ndim == 1:
                return ops.Filter("filter", [name, index.name], kind)
        is_copy = any(map(is_fusable, indexing.part_types(index_type)))
        return Operation("read", arrays, kind) if is_copy else NotImplemented

    def _store(self, statement: Any, arrays: list[str]) -> Operation:
        name, value = statement.target.name, statement.value.name
        index = statement.index if isinstance(statement, ir.SetItem) else statement.index_var
        whole, signature = self.typeof(name), self.description.calltypes.get(statement)
        if not (is_fusable(whole) and all(holds_arrays(self.typeof(each)) for each in arrays)):
            return Operation("unknown", arrays)
        index_type = index and signature and self.typeof(index.name)
        source, view = self.typeof(value), None
        if (
            index_type
            and is_plain(index_type)
            and is_fusable(source)
            and signature.args[2] == source
        ):
            view = self._view(name, index.name, signature.args[1])
        if view:
            return ops.Store(
                "store", [name, value], view=view, layout=whole.layout.replace("A", "C")
            )
        if _is_mask(index_type) and whole.ndim == 1 and not self.checks_bounds:
            if is_number(source):
                return ops.MaskedStore("update", [name, index.name], value=value)
            if is_fusable(source) and signature.args[2] == source:
                return ops.MaskedCopy("masked_store", [name, index.name, value])
        others = self.arrays_among(list(filter(None, [index, statement.value])))
        return Operation("write", [name, *others])

    def _call(self, value: Any, kind: Any, arrays: list[str]) -> Any:
        callee, signature = self.typeof(value.func.name), self.description.calltypes.get(value)
        if value.vararg or signature is None:
            return NotImplemented
        if type(callee) is not types.Dispatcher:
            return calls.recognise(self, value, kind, arrays)
        compiled = callee.dispatcher.overloads.get(signature.args)
        helper = getattr(getattr(compiled, "library", None), "_helper", None)
        names = [each.name for each in value.args]
        if (
            helper
            and helper.options == self.options
            and not value.kws
            and not any(
                isinstance(t, (types.StarArgTuple, types.StarArgUniTuple)) for t in signature.args
            )
            and len(names) == len(signature.args)
            and kind == signature.return_type
            and all(
                is_plain(t) or t == self.typeof(n)
                for n, t in zip(names, signature.args, strict=True)
            )
        ):
            return HelperCall("unknown", arrays, kind, helper)
        return NotImplemented
