"""Runs tenure where Numba would run its two reference-count pruners."""

import functools
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numba
from numba.core import codegen, config

import tenure

from . import _state as state

_BODY = re.compile(r"^define .*?^}", re.DOTALL | re.MULTILINE)

# For code that Numba has pruned in part: its pruner may remove the reference with which a caller
# keeps an argument alive.
_NOT_HELD = """
version: 2
name: numba-after-refprune
format: llvm
extends: numba
counting: {arguments: unknown}
"""


class Step(NamedTuple):
    """One run of tenure. A library that has a list `_steps` gets each of its runs added."""

    passes: str
    text: str


class _WithoutRefprune:
    """Numba's configuration, as its code generator sees it while tenure prunes."""

    LLVM_REFPRUNE_PASS = 0

    def __getattr__(self, name: str) -> Any:
        return getattr(config, name)


@functools.cache
def _pass_managers(generator: Any) -> dict[str, Any]:
    """Numba 0.60 makes its pass managers once. These are the same without refprune."""
    if not hasattr(generator, "_mpm_full"):
        return {}
    is_max = config.OPT.is_opt_max
    cheap = {"opt": 3 if is_max else 0, "loop_vectorize": is_max, "slp_vectorize": False}
    return {
        "_mpm_cheap": generator._module_pass_manager(cost="cheap", **cheap),
        "_mpm_full": generator._module_pass_manager(),
    }


@contextmanager
def _pruning_by(rewrite: Callable[[Any], Any], library: Any) -> Iterator[None]:
    """Turns refprune off. Numba then calls its older pruner, which is now `rewrite`."""
    with (
        state.replacing(codegen, config=_WithoutRefprune(), remove_redundant_nrt_refct=rewrite),
        state.replacing(library._codegen, **_pass_managers(library._codegen)),
    ):
        yield


def _parse(text: str, like: Any) -> Any:
    module = llvm.parse_assembly(text)
    module.name = like.name
    return module


def models(library: Any) -> list[str]:
    return [_NOT_HELD] if "numba" in getattr(library, "_pruners", ["numba"]) else []


def _optimize(library: Any, text: str, passes: str) -> str:
    if hasattr(library, "_steps"):
        library._steps.append(Step(passes, text))
    return tenure.optimize(text, format="llvm", passes=passes, models=models(library))


def _prune(library: Any, text: str, *more_passes: str) -> str:
    """Prunes the text of a module of `library`."""
    if not state.COUNT.search(text):
        return text
    passes = state.passes()
    new = _optimize(library, text, ",".join([passes, *more_passes]))
    if new != text:
        library._pruners |= {passes}
        state.pruners_used.add(passes)
    return new


def gives_slots() -> bool:
    """`temporaries` needs opaque pointers, which Numba has since it left LLVM 15, in 0.62."""
    return bool(config.OPT) and llvm.llvm_version_info[0] > 15


def _bodies(module: Any) -> list[Any]:
    return [function for function in module.functions if not function.is_declaration]


def _uses_runtime(module: Any) -> bool:
    return any(function.name.startswith("NRT_") for function in module.functions)


def _before_inlining(library: Any, module: Any) -> Any:
    """Fewer counts let LLVM vectorise. An allocation that it inlines can then go on the stack."""
    if not _uses_runtime(module):
        return module
    text = str(module)
    new = _prune(library, text, *["inline-allocators"] * gives_slots())
    return module if new == text else _parse(new, module)


def _after_inlining(library: Any) -> None:
    if not _uses_runtime(library._final_module):
        return
    text = str(library._final_module)
    pruned = _prune(library, text, "split", "refcount")
    if pruned != text:
        library._final_module = _parse(pruned, library._final_module)
    if not gives_slots():
        return
    # Callers link the code as it is now, without slots. They know more once they have inlined it,
    # and a recursive one must not inherit any.
    with state.replacing(library, _finalized=True):
        library._get_module_for_linking()
    on_stack = _optimize(library, pruned, "temporaries")
    if on_stack != pruned or state.ALLOCATOR.search(pruned):
        # With the temporaries' releases gone, other counts may go too.
        on_stack = _prune(library, on_stack, "reuse")
    if on_stack == pruned:
        return
    library._final_module = _parse(on_stack, library._final_module)
    bodies = _bodies(library._final_module)
    for body, old, new in zip(bodies, _BODY.findall(pruned), _BODY.findall(on_stack), strict=True):
        if old != new:
            _tidy(library, body)


def _tidy(library: Any, function: Any) -> None:
    """Lets LLVM take the new slots apart, and drop what is stored in them for nothing."""
    builder = library._codegen._pass_builder()
    builder.getFunctionPassManager().run(function, builder)


def install() -> None:
    library_class = codegen.CPUCodeLibrary
    add, optimise = library_class.add_llvm_module, library_class._optimize_final_module
    simplify = library_class._optimize_functions

    def add_module(library: Any, module: Any) -> None:
        if state.is_ours(library):
            with _pruning_by(lambda same: same, library):
                add(library, module)
        else:
            add(library, module)

    def optimise_functions(library: Any, module: Any) -> None:
        # From 0.62, Numba builds a pass manager for each function, even for a mere declaration.
        if state.is_ours(library) and numba.version_info.short >= (0, 62):
            module.data_layout = library._codegen._data_layout
            module = SimpleNamespace(functions=_bodies(module))
        simplify(library, module)

    def optimise_module(library: Any) -> None:
        if not state.is_ours(library):
            optimise(library)
            return
        library._pruners = frozenset().union(*map(state.pruners, library._linking_libraries))
        library._by_tenure = True
        with _pruning_by(functools.partial(_before_inlining, library), library):
            optimise(library)
        _after_inlining(library)

    library_class.add_llvm_module = add_module
    library_class._optimize_functions = optimise_functions
    library_class._optimize_final_module = optimise_module
