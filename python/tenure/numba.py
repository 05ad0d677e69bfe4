"""Puts tenure in the place of Numba's two reference-count pruners.

Numba has no public hook for this. `enable` replaces a few private attributes of
`numba.core.codegen`, after checking that they are used as this module expects.
"""

import functools
import re
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
import numba
from numba.core import codegen, config
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import _nrt_python

import tenure

__all__ = ["disable", "enable", "explain"]

_COUNT = re.compile(r"call void @NRT_(?:in|de)cref\(")

# Numba's pruner may remove the reference that a caller holds for its callee.
_NOT_HELD = """
version: 1
name: numba-after-refprune
format: llvm
counting:
  references: stay-with-names
  finalizers: hidden
  exceptions: none
  failure-output: excinfo
functions: {NRT_incref: retain, NRT_decref: release}
"""

# Each private name, and the names that its code must use.
_EXPECTED = {
    "CPUCodeLibrary._optimize_final_module": {"_final_module", "remove_redundant_nrt_refct"},
    "CPUCodeLibrary.add_llvm_module": {"_optimize_functions", "remove_redundant_nrt_refct"},
    "CPUCodeLibrary.finalize": {"_linking_libraries", "_optimize_final_module"},
    "CPUCodeLibrary._unserialize": {"_final_module"},
    "CPUCodeLibrary._get_module_for_linking": {"_shared_module"},
    "CPUCodeLibrary._finalize_dynamic_globals": {"_dynamic_globals"},
    "CPUCodegen._module_pass_manager": {"config", "LLVM_REFPRUNE_PASS", "add_refprune_pass"},
    "CPUCodegen._function_pass_manager": {"config", "LLVM_REFPRUNE_PASS", "add_refprune_pass"},
    "CPUCodegen.magic_tuple": set(),
}

_enabled = False


class _WithoutRefprune:
    """Numba's configuration, as its code generator sees it while tenure prunes."""

    LLVM_REFPRUNE_PASS = 0

    def __getattr__(self, name: str) -> Any:
        return getattr(config, name)


def _pruning_by(rewrite: Callable[[Any], Any], step: Callable[..., None], *arguments: Any) -> None:
    """Runs `step` without refprune. Numba then calls its older pruner, which is now `rewrite`."""
    saved = codegen.config, codegen.remove_redundant_nrt_refct
    codegen.config, codegen.remove_redundant_nrt_refct = _WithoutRefprune(), rewrite
    try:
        step(*arguments)
    finally:
        codegen.config, codegen.remove_redundant_nrt_refct = saved


def _rewrite(module: Any, models: list[str]) -> Any:
    if not any(function.name in ("NRT_incref", "NRT_decref") for function in module.functions):
        return module
    text = str(module)
    if not _COUNT.search(text):
        return module
    # While Numba keeps statistics, a program can see even an array that it never reads.
    passes = "refcount" if _nrt_python.memsys_stats_enabled() else "refcount,dead-alloc"
    new = tenure.optimize(text, format="llvm", passes=passes, models=models)
    if new == text:
        return module
    rewritten = llvm.parse_assembly(new)
    rewritten.name = module.name
    return rewritten


def _pruners(library: Any) -> frozenset[str]:
    """Which of "numba" and "tenure" have decided on counts in a finished library."""
    if not hasattr(library, "_pruners"):
        counts = _COUNT.search(str(library._get_module_for_linking()))
        library._pruners = frozenset(["numba"] if counts else [])
    return frozenset(library._pruners)


def _check_hooks() -> None:
    for path, names in _EXPECTED.items():
        owner, name = path.split(".")
        function = getattr(getattr(codegen, owner, None), name, None)
        while hasattr(function, "__wrapped__"):
            function = getattr(function, "__wrapped__")  # noqa: B009
        if not hasattr(function, "__code__") or not names <= set(function.__code__.co_names):  # type: ignore[union-attr]
            raise RuntimeError(
                f"tenure cannot replace the pruner of Numba {numba.__version__}: "
                f"numba.core.codegen.{path} has changed. It is tested with Numba 0.68."
            )


@functools.cache
def _install() -> None:
    _check_hooks()
    library_class, codegen_class = codegen.CPUCodeLibrary, codegen.CPUCodegen
    add, optimise = library_class.add_llvm_module, library_class._optimize_final_module
    load, describe = library_class._unserialize.__func__, codegen_class.magic_tuple

    def links_tenure(library: Any) -> bool:
        return any(
            "tenure" in getattr(other, "_pruners", ()) for other in library._linking_libraries
        )

    def add_module(library: Any, module: Any) -> None:
        if _enabled or links_tenure(library):
            _pruning_by(lambda same: same, add, library, module)
        else:
            add(library, module)

    def optimise_module(library: Any) -> None:
        # A callee of ours relies on its caller's references, so that caller must be ours too.
        if not _enabled and not links_tenure(library):
            optimise(library)
            return
        library._pruners = frozenset(["tenure"]).union(*map(_pruners, library._linking_libraries))
        is_mixed = "numba" in library._pruners
        models = [_NOT_HELD] if is_mixed else []
        # Once before the full optimisation, which can then vectorise, and once after its inlining.
        _pruning_by(lambda module: _rewrite(module, models), optimise, library)
        library._final_module = _rewrite(library._final_module, models)
        if is_mixed or not _enabled:
            library._dynamic_globals.append("code from two pruners")  # Keeps it out of the cache.

    def load_library(cls: Any, generator: Any, state: Any) -> Any:
        library = load(cls, generator, state)
        if _enabled:
            library._pruners = frozenset(["tenure"])
        return library

    def cache_key(generator: Any) -> Any:
        return describe(generator) + ((f"tenure {tenure.__version__}",) if _enabled else ())

    library_class.add_llvm_module = add_module
    library_class._optimize_final_module = optimise_module
    library_class._unserialize = classmethod(load_library)
    codegen_class.magic_tuple = cache_key


def enable() -> None:
    """Makes tenure prune what Numba compiles from now on. Best called before anything is."""
    global _enabled
    with global_compiler_lock:
        _install()
        _enabled = True


def disable() -> None:
    """Gives pruning back to Numba, except in functions that call one that tenure has pruned."""
    global _enabled
    with global_compiler_lock:
        _enabled = False


def explain(function: Any) -> list[tenure.Remark]:
    """Lists the count operations that remain in a compiled function, each with the reason.

    Lines are those of `function.inspect_llvm(signature)`. Numba's wrappers are left out.
    """
    if not getattr(function, "overloads", None):
        raise ValueError("explain needs a Numba function that has been compiled: call it first")
    found: list[tenure.Remark] = []
    for compiled in function.overloads.values():
        text = str(
            compiled.library._shared_module
            if compiled.library._disable_inspection
            else compiled.library._final_module
        )
        found += [
            remark
            for remark in tenure.remarks(text, format="llvm", passes="refcount")
            if _COUNT.search(remark.text)
            and not remark.function.startswith(("_ZN7cpython", "cfunc."))
        ]
    return found
