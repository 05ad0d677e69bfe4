"""Makes it safe to call a function that tenure pruned through its address.

Such a function relies on its caller to keep its arguments alive, and Numba's pruner may drop the
references that do so. A direct caller is always pruned by tenure, but any code may get hold of an
address. So every address that Numba hands out is that of a holder:

    holder(a):  incref(a); result = function(a); decref(a); return result

tenure erases that pair if the function can release nothing.
"""

from collections.abc import Callable
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, codegen, cpu, errors, lowering, types

SUFFIX = ".holder"


def _needs_holder(context: Any, description: Any) -> bool:
    models = context.data_model_manager
    return context.enable_nrt and any(
        models[kind].contains_nrt_meminfo() for kind in description.argtypes
    )


def _define_holder(context: Any, module: Any, description: Any, name: str, *attributes: str) -> Any:
    """Defines a holder in `module`. Its call of the function has the `attributes`."""
    callee = context.declare_function(module, description)
    holder = ir.Function(module, callee.ftype, name)
    builder = ir.IRBuilder(holder.append_basic_block())
    pointer = cgutils.voidptr_t
    # LLVM compiles this to nothing. To tenure its result is no argument, and so is not held.
    disguise = cgutils.get_or_insert_function(
        module, ir.FunctionType(pointer, [pointer]), "llvm.strip.invariant.group.p0"
    )
    arguments = context.call_conv.decode_arguments(builder, description.argtypes, holder)
    objects = [
        builder.call(disguise, [builder.bitcast(meminfo, pointer)])
        for kind, argument in zip(description.argtypes, arguments, strict=True)
        for _, meminfo in context.nrt.get_meminfos(builder, kind, argument)
    ]
    meminfo_type = types.misc.MemInfoPointer(types.voidptr)
    for meminfo in objects:
        context.nrt.incref(builder, meminfo_type, meminfo)
    status = builder.call(callee, holder.args, attrs=attributes)
    for meminfo in objects:
        context.nrt.decref(builder, meminfo_type, meminfo)
    builder.ret(status)
    return holder


def install(is_ours: Callable[[Any], bool]) -> None:
    """Gives holders to the functions of each library for which `is_ours` is true."""
    python_wrapper = lowering.BaseLower.create_cpython_wrapper
    c_wrapper, cast = cpu.CPUContext.create_cfunc_wrapper, cpu.CPUContext.cast
    find_address = codegen.JITCodeLibrary.get_pointer_to_function

    def entry_point(context: Any, library: Any, description: Any) -> str:
        """The name of the function's holder, which is added to `library`; or else its own."""
        name: str = description.llvm_func_name
        if not (
            isinstance(library, codegen.JITCodeLibrary)
            and is_ours(library)
            and _needs_holder(context, description)
        ):
            return name
        holders = vars(library).setdefault("_holders", set())
        if name not in holders:
            holders.add(name)
            module = context.create_module("holder")
            _define_holder(context, module, description, name + SUFFIX, "noinline")
            library.add_ir_module(module)
        return name + SUFFIX

    def make_python_wrapper(lower: Any, *arguments: Any, **options: Any) -> None:
        # Python holds the arguments itself, but can ask for the address of what it can call.
        entry_point(lower.context, lower.library, lower.fndesc)
        python_wrapper(lower, *arguments, **options)

    def make_c_wrapper(context: Any, library: Any, description: Any, *arguments: Any) -> None:
        callee = SimpleNamespace(
            restype=description.restype,
            argtypes=description.argtypes,
            llvm_func_name=entry_point(context, library, description),
            llvm_cfunc_wrapper_name=description.llvm_cfunc_wrapper_name,
        )
        c_wrapper(context, library, callee, *arguments)

    def find_entry_point(library: Any, name: str) -> Any:
        return find_address(library, name + SUFFIX) or find_address(library, name)

    def cast_value(context: Any, builder: Any, value: Any, source: Any, target: Any) -> Any:
        """Compiled code takes an address where it casts a function to a first-class one."""
        value = cast(context, builder, value, source, target)
        compiled = None
        if isinstance(source, types.Dispatcher) and isinstance(target, types.FunctionType):
            target = target.get_precise()
            with suppress(errors.NumbaError):  # The cast has then taken no address.
                compiled = source.dispatcher.get_compile_result(target.signature)
        if not (compiled and is_ours(compiled.library) and _needs_holder(context, compiled.fndesc)):
            return value
        name = builder.module.get_unique_name("holder")
        holder = _define_holder(context, builder.module, compiled.fndesc, name)
        holder.linkage = "internal"
        function = cgutils.create_struct_proxy(target)(context, builder, value=value)
        function.jit_addr = builder.bitcast(holder, cgutils.voidptr_t)
        return function._getvalue()

    lowering.BaseLower.create_cpython_wrapper = make_python_wrapper
    cpu.CPUContext.create_cfunc_wrapper = make_c_wrapper
    if numba.version_info.short >= (0, 61):  # Earlier, the cast takes that of the C wrapper.
        cpu.CPUContext.cast = cast_value
    codegen.JITCodeLibrary.get_pointer_to_function = find_entry_point
