"""Puts tenure in the place of Numba's two reference-count pruners.

Numba has no public hook for this. `enable` replaces a few private attributes of `numba.core`,
after checking that they are used as this package expects.
"""

import functools
import multiprocessing
import os
from typing import Any

from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

from tenure import _switch

from . import _cache, _fuse, _generators, _holders, _hooks, _pruner, _scope
from . import _state as state
from ._explain import explain
from ._report import Finding, Report

__all__ = ["Finding", "Report", "disable", "enable", "explain", "is_enabled"]

_IS_FORBIDDEN = _switch.is_off()  # By the user, whose word counts for more than a library's.


def _numba_has_compiled() -> bool:
    """Whether it has compiled or loaded a function. Those of its runtime have plain names."""
    if not rtsys._init:
        return False
    symbols = cpu_target.target_context.codegen()._engine._defined_symbols
    return any(name.startswith("_Z") for name in symbols)


@functools.cache
def _install() -> None:
    _hooks.check()
    if _numba_has_compiled():
        state.pruners_used.add("numba")
    _scope.install()
    _pruner.install()
    _cache.install_names()
    _cache.install_keys()
    _holders.install(state.is_ours)
    _generators.install()
    _fuse.install(state.in_charge)


class _Setting:
    """Travels to each new worker of `multiprocessing`, and applies itself when unpickled there.

    The environment is not enough: a fork server keeps the one with which it started.
    """

    def __reduce__(self) -> tuple[Any, ...]:
        return _inherit, (state.enabled,)


def _inherit(enabled: bool) -> _Setting:
    if enabled != state.enabled:
        (enable if enabled else disable)()
    return _Setting()


def _pass_to_workers() -> None:
    os.environ[_switch.NAME] = "1" if state.enabled else "0"
    multiprocessing.current_process()._config["tenure"] = _Setting()  # type: ignore[attr-defined]


def enable(*, only: str | None = None) -> None:
    """Makes tenure prune what Numba compiles from now on, here and in processes started later.

    Best called before anything is compiled. `only` names a package or a module, as `__name__` does.
    tenure then compiles just the functions in and below that, and their callers, in this process.
    """
    if only is not None and not (isinstance(only, str) and all(only.split("."))):
        raise ValueError(f"`only` must name a package, as `__name__` does, and not be {only!r}")
    with global_compiler_lock:
        if only is None:
            _install()
            state.enabled = True
            _pass_to_workers()
        elif not _IS_FORBIDDEN:
            _install()
            state.packages.add(only)
            if not state.enabled:
                state.pruners_used |= {"numba", state.our_name()}


def disable() -> None:
    """Gives pruning back to Numba, except in functions that call one that tenure has pruned."""
    with global_compiler_lock:
        state.enabled = False
        state.packages.clear()
        state.pruners_used.add("numba")
        _pass_to_workers()


def is_enabled() -> bool:
    """Whether tenure is on for every function, and not just for some packages."""
    return state.enabled


if _switch.is_on():
    enable()
