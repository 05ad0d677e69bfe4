"""Runs tenure where Numba would run its two reference-count pruners."""

import ctypes
import functools
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numba
from numba.core import callconv, codegen, config

import tenure

from . import _state as state
from ._text import Text

# For code that Numba has pruned in part: its pruner may remove the reference with which a caller
# keeps an argument alive.
_NOT_HELD = """
version: 2
name: numba-after-refprune
format: llvm
extends: numba
counting: {arguments: unknown}
"""


_WITH_POOL = "{version: 2, name: numba-jit, format: llvm, stack: {areas: pool}}"


_RUNTIME = [
    *("tn_area_take", "tn_area_give", "tn_views_allow_any_order"),
    *(f"tn_region_{verb}" for verb in ("open", "close", "offer", "claim", "make")),
]
_ACCESS_GROUP = re.compile(r", !llvm\.access\.group !\d+(?=,|$)", re.MULTILINE)


class Step(NamedTuple):
    """One run of tenure. A library that has a list `_steps` gets each of its runs added."""

    stage: str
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


def models(library: Any) -> list[str]:
    is_mixed = "numba" in getattr(library, "_pruners", ["numba"])
    # Code that is compiled ahead of time must run without tenure's library.
    has_pool = isinstance(library, codegen.JITCodeLibrary)
    return [_NOT_HELD] * is_mixed + [_WITH_POOL] * has_pool


def _note_our_code(library: Any) -> None:
    library._pruners |= {state.our_name()}
    state.pruners_used.add(state.our_name())


def step_for(text: str, stage: str) -> Step:
    passes = stage + state.left_out() + ("" if gives_slots() else ",-inline-allocators")
    # Numba looks such a callee up by its name, which a private function does not have.
    passes += ",-lend" * (codegen.RuntimeLinker.PREFIX in text)
    return Step(stage, passes, text)


def _run(library: Any, text: str, stage: str) -> tuple[str, list[bool]]:
    """Gives the new text of a module of `library`, and whether each function has changed."""
    step = step_for(text, stage)
    if hasattr(library, "_steps"):
        library._steps.append(step)
    new, changed = tenure._rewrite(text, "llvm", step.passes, models(library))
    if any(changed):
        _note_our_code(library)
    return new, changed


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
    printed = Text(module)
    text = printed.original
    new = _run(library, text, "before-inlining")[0] if state.has_counts(text) else text
    return module if new == text else printed.parse(new)


def _after_inlining(library: Any) -> None:
    if not _uses_runtime(library._final_module):
        return
    printed = Text(library._final_module)
    # These have served the vectoriser. They would keep slots out of every loop around them.
    text = _ACCESS_GROUP.sub("", printed.original)
    pruned = _run(library, text, "after-inlining")[0] if state.has_counts(text) else text
    final, changed = _run(library, pruned, "after-linking") if gives_slots() else (pruned, [])
    if final != text:
        library._final_module = printed.parse(final)
    if final == pruned:
        return
    # Callers link the code as it was before it got slots. They know more once they have inlined
    # it, and a recursive one must not inherit any.
    library._parse_for_linking = printed.parse_later(pruned)
    for body, is_changed in zip(_bodies(library._final_module), changed, strict=True):
        if is_changed:
            _tidy(library, body)


def _tidy(library: Any, function: Any) -> None:
    """Lets LLVM take the new slots apart, and drop what is stored in them for nothing."""
    builder = library._codegen._pass_builder()
    builder.getFunctionPassManager().run(function, builder)


def _keep_name_of_excinfo() -> None:
    """The model knows that parameter by name, which Numba changes if a function calls itself."""
    decorate = callconv.CPUCallConv.decorate_function

    def decorate_again(convention: Any, function: Any, *arguments: Any, **options: Any) -> Any:
        name = function.args[1].name
        decorated = decorate(convention, function, *arguments, **options)
        if name == "excinfo" and state.in_charge():
            function.args[1]._name = name
        return decorated

    callconv.CPUCallConv.decorate_function = decorate_again


def install() -> None:
    _keep_name_of_excinfo()
    for name in _RUNTIME:
        llvm.add_symbol(name, ctypes.cast(tenure._native.library[name], ctypes.c_void_p).value)
    library_class = codegen.CPUCodeLibrary
    add, optimise = library_class.add_llvm_module, library_class._optimize_final_module
    simplify, for_linking = library_class._optimize_functions, library_class._get_module_for_linking

    def module_for_linking(library: Any) -> Any:
        if not hasattr(library, "_parse_for_linking"):
            return for_linking(library)
        module = vars(library).pop("_parse_for_linking")()
        with state.replacing(library, _final_module=module):
            return for_linking(library)

    def add_module(library: Any, module: Any) -> None:
        library._is_wanted = state.is_wanted(library) or state.in_charge()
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
        if hasattr(library, "_has_our_lowering"):
            _note_our_code(library)
        with _pruning_by(functools.partial(_before_inlining, library), library):
            optimise(library)
        _after_inlining(library)

    library_class.add_llvm_module = add_module
    library_class._get_module_for_linking = module_for_linking
    library_class._optimize_functions = optimise_functions
    library_class._optimize_final_module = optimise_module
