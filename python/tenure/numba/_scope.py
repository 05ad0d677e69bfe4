"""Says which functions tenure compiles, and gives each pruner its own copy of Numba's routines.

A *routine* is what Numba compiles on behalf of a caller: the implementation of an `@overload`, such
as `np.sum`, or a subroutine. Numba keeps one for all callers. If tenure pruned that one, it would
have to prune every later caller too; if Numba did, a library's functions would keep more counts.
"""

import weakref
from collections import ChainMap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import compiler, cpu, types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.typing import templates

from . import _state as state

_routines: "weakref.WeakSet[Any]" = weakref.WeakSet()  # Of which tenure has a copy.


def is_in(function: Any, packages: set[str]) -> bool:
    spec = getattr(function, "__globals__", {}).get("__spec__")  # Names one that `-m` runs.
    modules = getattr(function, "__module__", None), getattr(spec, "name", None)
    return any(f"{module}.".startswith(f"{package}.") for module in modules for package in packages)


@contextmanager
def compiling(function: Any, is_part_of_caller: bool = False) -> Iterator[None]:
    """Puts the right pruner in charge while `function` is compiled, loaded or saved."""
    with global_compiler_lock:
        inherits = state.is_covered and (is_part_of_caller or function in _routines)
        with state.replacing(state, is_covered=inherits or is_in(function, state.packages)):
            yield


def _own_copy(cache: dict[Any, Any]) -> dict[Any, Any]:
    """Of either pruner's `cache`, that of the pruner in charge. Each has a link to the other."""
    if "tenure" not in cache and state.in_charge():
        ours: dict[Any, Any] = {}
        for each in cache, ours:
            each.update(numba=cache, tenure=ours)
    own: dict[Any, Any] = cache.get("tenure" if state.in_charge() else "numba", cache)
    return own


def _install_copies() -> None:
    overload = templates._OverloadFunctionTemplate
    find, find_decorator = overload._get_impl, overload._get_jit_decorator
    subroutine = cpu.CPUContext.compile_subroutine

    def find_own(template: Any, *arguments: Any) -> Any:
        with state.replacing(template, _impl_cache=_own_copy(template._impl_cache)):
            return find(template, *arguments)

    def find_noting_decorator(template: Any) -> Any:
        jit = find_decorator(template)

        def with_options(**options: Any) -> Callable[[Any], Any]:
            def decorate(function: Any) -> Any:
                _routines.add(function)
                return jit(**options)(function)

            return decorate

        return with_options if state.is_covered else jit

    def own_subroutine(context: Any, builder: Any, function: Any, *rest: Any, **more: Any) -> Any:
        if state.is_covered:
            _routines.add(function)
        with state.replacing(context, cached_internal_func=_own_copy(context.cached_internal_func)):
            return subroutine(context, builder, function, *rest, **more)

    # Here typing leaves word for lowering of the routine that it chose. A callee of the other
    # pruner may be compiled between the two.
    def chosen(kind: Any) -> Any:
        both = vars(kind)["_impl_keys"], vars(kind).setdefault("_impl_keys_of_tenure", {})
        return ChainMap(*(reversed(both) if state.in_charge() else both))

    overload._get_impl, overload._get_jit_decorator = find_own, find_noting_decorator
    cpu.CPUContext.compile_subroutine = own_subroutine
    types.BaseFunction._impl_keys = property(chosen, lambda k, new: vars(k).update(_impl_keys=new))


def install() -> None:
    pipeline_class = compiler.CompilerBase
    from_function, from_ir = pipeline_class.compile_extra, pipeline_class.compile_ir

    def compile_function(pipeline: Any, func: Any) -> Any:
        with compiling(func):
            return from_function(pipeline, func)

    def compile_part(pipeline: Any, func_ir: Any, *arguments: Any, **options: Any) -> Any:
        """Such as a parallel loop or a stencil."""
        with compiling(func_ir.func_id.func, is_part_of_caller=True):
            return from_ir(pipeline, func_ir, *arguments, **options)

    pipeline_class.compile_extra, pipeline_class.compile_ir = compile_function, compile_part
    _install_copies()
