"""Releases what a generator yields and holds.

A generator is a struct of its arguments and its saved variables, which Numba copies freely and
never destroys. For a *managed* one, each copy of the struct owns a reference to all that is in it:

    A copy                                    Is released
    in a function's frame                     when the function exits, or makes that copy again
    in another managed generator              with that generator
    in a Python object                        by the object's finaliser
    anywhere else, as in a list               never

Its saved variables are null unless it is suspended, and what it yields is a new reference.

Whether a generator is managed is part of its type, so that code of either pruner agrees on it.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from llvmlite import ir
from numba.core import cgutils, cpu, generators, lowering, pythonapi, targetconfig, typeinfer, types
from numba.core import ir as numba_ir
from numba.core.datamodel import models
from numba.core.registry import cpu_target
from numba.core.runtime.context import NRTContext

from . import _state as state

_MANAGED = "tenure"  # In place of `has_finalizer=True`. Numba can unpickle that without tenure.
_ARGUMENTS, _VARIABLES = 1, 2  # Fields of the struct.
_FINISHED = -1
_SUCCESSES = {0, -2, -3}  # The statuses for a value, for None, and for StopIteration.
# These give out pointers into an array without a reference. Whoever keeps one relies on the leak.
_UNCOUNTED = (types.Record, types.NumpyNdIterType)
# An exception may carry a record. A list or a set that has failed to grow cannot be destroyed.
_KEPT_ON_FAILURE = (types.Record, types.List, types.Set)

_is_moving = False  # Whether the data that becomes a value gives up its references to that.


def _is_managed(kind: Any) -> bool:
    return isinstance(kind, types.Generator) and kind.has_finalizer == _MANAGED


def _model(kind: Any) -> Any:
    return cpu_target.target_context.data_model_manager[kind]


def _mentions(kinds: Iterable[Any], classes: tuple[type, ...]) -> bool:
    """Looks into containers and classes too, whose models hide what they hold."""
    pending, seen = list(kinds), set()
    while pending:
        each = pending.pop()
        if isinstance(each, classes):
            return True
        if isinstance(each, (tuple, list, Mapping)):
            pending += each.values() if isinstance(each, Mapping) else each
        elif isinstance(each, types.Type) and id(each) not in seen:
            seen.add(id(each))
            pending += vars(each).values()
    return False


def _members(model: Any) -> list[Any]:
    if isinstance(model, models.UniTupleModel):
        return list(model.inner_models()) * len(model.fe_type)
    return list(model.inner_models()) if isinstance(model, models.StructModel) else []


def _holds_managed(model: Any) -> bool:
    return _is_managed(model.fe_type) or any(map(_holds_managed, _members(model)))


def _holds_references(model: Any) -> bool:
    return model.contains_nrt_meminfo() or _holds_managed(model)


def _should_manage(kind: Any, variable_types: Iterable[Any]) -> bool:
    flags = targetconfig.ConfigStack.top_or_none()
    if not (flags and flags.nrt) or kind.yield_type == types.unknown:
        return False
    try:
        parts = [_model(each) for each in (kind.yield_type, *kind.arg_types, *kind.state_types)]
    except KeyError:  # Such a type is never lowered.
        return False
    if _mentions(variable_types, _UNCOUNTED):
        return False
    return any(map(_holds_references if state.in_charge() else _holds_managed, parts))


# ---- Counting


def _owned(builder: Any, model: Any, address: Any) -> Iterator[tuple[Any, Any]]:
    """The model and the value of each counted thing at `address`, even in a managed generator."""
    if _is_managed(model.fe_type):
        for field, parts in (_ARGUMENTS, model._arg_models), (_VARIABLES, model._state_models):
            for index, part in enumerate(parts):
                inner = cgutils.gep_inbounds(builder, address, 0, field, index)
                yield from _owned(builder, part, inner)
    elif _holds_managed(model):
        for index, part in enumerate(_members(model)):
            yield from _owned(builder, part, cgutils.gep_inbounds(builder, address, 0, index))
    elif model.contains_nrt_meminfo():
        yield model, model.load_from_data_pointer(builder, address)


def _retain(builder: Any, model: Any, address: Any) -> None:
    for part, value in _owned(builder, model, address):
        NRTContext(cpu_target.target_context, True).incref(builder, part.fe_type, value)


def _release(builder: Any, model: Any, address: Any, but: tuple[type, ...] = ()) -> None:
    for part, value in _owned(builder, model, address):
        if not _mentions([part.fe_type], but):
            NRTContext(cpu_target.target_context, True).decref(builder, part.fe_type, value)


def _stored(builder: Any, data: Any) -> Any:
    address = cgutils.alloca_once(builder, data.type)
    builder.store(data, address)
    return address


def _moving(convert: Callable[..., Any], *arguments: Any) -> Any:
    global _is_moving
    before, _is_moving = _is_moving, True
    try:
        return convert(*arguments)
    finally:
        _is_moving = before


# ---- Copies in a frame


def _frame(builder: Any) -> list[tuple[Any, Any]] | None:
    """The model and the address of each copy. None in a wrapper, which releases none."""
    return getattr(builder.function, "_generators", None)


def _counted_variables(lower: Any) -> list[str]:
    """Each of these is null, or owns its references, between any two statements."""
    blocks = lower.func_ir.blocks.values()
    names = {each.value for block in blocks for each in block.find_insts(numba_ir.Del)}
    names &= lower.varmap.keys()
    return sorted(name for name in names if _model(lower.typeof(name)).contains_nrt_meminfo())


def _reopen(builder: Any, block: Any) -> Any:
    """Removes the return that ends `block`, so that code with branches may follow. Gives its value."""
    value = block.instructions.pop().return_value
    block.terminator = None
    builder.position_at_end(block)
    return value


def _release_at_exits(lower: Any, is_managed: bool = False) -> None:
    """Releases the frame's copies at each exit.

    An exit that fails also releases the variables, which may hold an item or a saved variable. The
    `cleanup` pass cannot, as they have come from memory.
    """
    builder, copies = lower.builder, _frame(lower.builder) or []
    if not (copies or is_managed):
        return
    exits = [block for block in lower.function.blocks if isinstance(block.terminator, ir.Ret)]
    failures = []
    for block in exits:
        if getattr(block.terminator.return_value, "constant", None) in _SUCCESSES:
            status = _reopen(builder, block)
            for model, address in copies:
                _release(builder, model, address)
            builder.ret(status)
        else:
            failures.append(block)
    if not failures:
        return
    failed = lower.function.append_basic_block("failed")
    builder.position_at_end(failed)
    status = builder.phi(cgutils.int32_t)
    for model, address in copies:
        _release(builder, model, address, but=_KEPT_ON_FAILURE)
    for name in _counted_variables(lower):
        if not _mentions([lower.typeof(name)], _KEPT_ON_FAILURE):
            lower.decref(lower.typeof(name), lower.loadvar(name))
    builder.ret(status)
    for block in failures:
        status.add_incoming(_reopen(builder, block), block)
        builder.branch(failed)


def _install_copies() -> None:
    model_class, api_class = models.GeneratorModel, pythonapi.PythonAPI
    as_data, from_data = model_class.as_data, model_class.from_data
    returned, box = cpu.CPUContext.get_returned_value, api_class.from_native_generator
    setup, lower_function = lowering.Lower.setup_function, lowering.Lower.lower_normal_function

    def copy_out(model: Any, builder: Any, value: Any) -> Any:
        if _is_managed(model.fe_type):
            _retain(builder, model, value)
        return as_data(model, builder, value)

    def copy_in(model: Any, builder: Any, data: Any) -> Any:
        if not _is_managed(model.fe_type):
            return from_data(model, builder, data)
        address, copies = cgutils.alloca_once(builder, data.type), _frame(builder)  # Null at first.
        if not _is_moving:
            _retain(builder, model, _stored(builder, data))
        if copies is not None:
            _release(builder, model, address)
            copies.append((model, address))
        builder.store(data, address)
        return address

    def box_copy(api: Any, value: Any, kind: Any, env: Any = None) -> Any:
        if _is_managed(kind) and _frame(api.builder) is not None:
            _retain(api.builder, _model(kind), value)
        return box(api, value, kind, env)

    def setup_with_frame(lower: Any, description: Any) -> None:
        setup(lower, description)
        lower.function._generators = []
        if any(map(_is_managed, lower.fndesc.typemap.values())):
            lower._singly_assigned_vars = set()  # Then every variable has an address.

    def lower_and_release(lower: Any, description: Any) -> None:
        lower_function(lower, description)
        _release_at_exits(lower)

    model_class.as_data, model_class.from_data = copy_out, copy_in
    cpu.CPUContext.get_returned_value = lambda *arguments: _moving(returned, *arguments)
    api_class.from_native_generator = box_copy
    lowering.Lower.setup_function = setup_with_frame
    lowering.Lower.lower_normal_function = lower_and_release


# ---- A generator's own code


def _lower_yield(lower: Any, result_type: Any, statement: Any) -> Any:
    context, builder, generator = lower.context, lower.builder, lower.genlower
    point, kind = lower.generator_info.yield_points[statement.index], lower.gentype.yield_type
    name = statement.value.name
    value = context.cast(builder, lower.loadvar(name), lower.typeof(name), kind)
    lower.incref(kind, value)
    result = context.get_return_value(builder, kind, value)

    def saved() -> Iterator[tuple[str, Any, Any]]:
        for name in sorted(point.live_vars):
            index = lower.generator_info.state_vars.index(name)
            address = cgutils.gep_inbounds(builder, generator.gen_state_ptr, 0, index)
            yield name, lower.gentype.state_types[index], address

    for name, kind, address in saved():
        context.pack_value(builder, kind, lower.loadvar(name), address)
    # Normally a variable is deleted at its last use, so only the yielded one can be left over.
    left = _counted_variables(lower) if lower.flags.dbg_extend_lifetimes else point.weak_live_vars
    for name in sorted({*left} - point.live_vars):
        lower.delvar(name)
    builder.store(cgutils.int32_t(statement.index), generator.resume_index_ptr)
    lower.call_conv.return_value(builder, result)

    generator.create_resumption_block(lower, statement.index)
    builder.store(cgutils.int32_t(_FINISHED), generator.resume_index_ptr)  # Should it raise.
    for name, kind, address in saved():
        source = address
        if _holds_references(_model(kind)):
            # An iterator goes on counting in the place from which it is unpacked.
            source = _stored(builder, builder.load(address))
            builder.store(address.type.pointee(None), address)
        lower.storevar(_moving(context.unpack_value, builder, kind, source), name)
    return context.get_constant_generic(builder, result_type, None)


class _GeneratorLower(generators.GeneratorLower):  # type: ignore[misc]
    def lower_next_func(self, lower: Any) -> None:
        super().lower_next_func(lower)
        if _is_managed(self.gentype):
            lower.library._is_wanted = lower.library._has_our_lowering = True
            lower.builder.position_at_start(self.resume_blocks[0])
            lower.builder.store(cgutils.int32_t(_FINISHED), self.resume_index_ptr)
        _release_at_exits(lower, _is_managed(self.gentype))

    def lower_finalize_func_body(self, builder: Any, address: Any) -> None:
        if _is_managed(self.gentype):
            _release(builder, _model(self.gentype), address)
            builder.ret_void()
        else:
            super().lower_finalize_func_body(builder, address)


def install() -> None:
    infer, lower_yield = typeinfer.TypeInferer.get_generator_type, lowering.Lower.lower_yield
    find_function = cpu.CPUContext.get_function

    def infer_managed(inferer: Any, variables: Any, *arguments: Any, **options: Any) -> Any:
        kind = infer(inferer, variables, *arguments, **options)
        is_for_cpu = inferer.context is cpu_target.typing_context
        if kind and is_for_cpu and _should_manage(kind, variables.values()):
            parts = kind.gen_func, kind.yield_type, kind.arg_types, kind.state_types
            return types.Generator(*parts, has_finalizer=_MANAGED)
        return kind

    def lower_any_yield(lower: Any, *arguments: Any) -> Any:
        return (_lower_yield if _is_managed(lower.gentype) else lower_yield)(lower, *arguments)

    def find_taking(context: Any, function: Any, signature: Any, **options: Any) -> Any:
        """Numba's `iternext` retains the item, which a managed generator has done already."""
        found = find_function(context, function, signature, **options)
        is_retry = bool(options)  # Numba's function has called itself.
        if is_retry or not (function == "iternext" and _is_managed(signature.args[0])):
            return found

        def take(builder: Any, arguments: Any) -> Any:
            pair = found(builder, arguments)
            if context.enable_nrt:
                context.nrt.decref(builder, signature.return_type, pair)
            return pair

        return take

    typeinfer.TypeInferer.get_generator_type = infer_managed
    lowering.Lower.lower_yield, lowering.Lower.GeneratorLower = lower_any_yield, _GeneratorLower
    cpu.CPUContext.get_function = find_taking
    _install_copies()
