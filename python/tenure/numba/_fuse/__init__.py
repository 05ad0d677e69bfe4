"""Joins the `fuse` pass to Numba's lowering.

    Numba's typed IR ──translate──▶ MLIR ──fuse──▶ marks ──lower──▶ loops in LLVM IR

`recognise` says which of `operations` a statement is. An operation gives a `formula`, which is
either kept for a later statement or run by `loops`, `writes` or `folds`. Which of the two is for
the marks to say.
"""

from collections.abc import Callable
from typing import Any

import numba
from numba.core import config, cpu, lowering

from .lower import lower_with_marks
from .recognise import Body

# The operations repeat what these releases do, to the bit. Others sum in another order, say.
RELEASES = [(0, 68)]


def _applies(lower: Any) -> bool:
    return (
        isinstance(lower.context, cpu.CPUContext)
        and lower.context.enable_nrt
        and bool(config.OPT)
        and lower.flags is not None
        and not lower.flags.debuginfo
    )


def install(is_enabled: Callable[[], bool]) -> None:
    if numba.version_info.short not in RELEASES:
        return
    lower_body = lowering.Lower.lower_function_body

    def lower_function_body(lower: Any) -> Any:
        body = Body.of(lower) if is_enabled() and _applies(lower) else None
        return lower_with_marks(lower, body, lower_body) if body else lower_body(lower)

    lowering.Lower.lower_function_body = lower_function_body
