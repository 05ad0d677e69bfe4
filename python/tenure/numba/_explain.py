"""Says why counts stay."""

from typing import Any

import tenure

from . import _holders
from . import _state as state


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
            if state.COUNT.search(remark.text)
            and not remark.function.startswith(("_ZN7cpython", "cfunc."))
            and not remark.function.endswith(_holders.SUFFIX)
        ]
    return found
