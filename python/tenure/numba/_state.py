"""Which pruner is in charge, and which have had a part in each library.

Numba compiles each function into a library, and links a copy of that into each caller's. A
library's "pruners" name all that has decided on counts in it: "numba", or what `our_name` gives.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import codegen
from numba.core.runtime import _nrt_python

COUNTS = "NRT_incref", "NRT_decref"
OVERLAP = "tenure.overlap"  # Metadata on an allocation that only arrays which overlap need.

enabled = False  # For every function.
packages: set[str] = set()  # Those that have turned tenure on for themselves.
is_covered = False  # Whether what is being compiled is for one of them.
pruners_used: set[str] = set()  # In this process, so far.


@contextmanager
def replacing(owner: Any, **attributes: Any) -> Iterator[None]:
    saved = {name: getattr(owner, name) for name in attributes}
    try:
        for name, value in attributes.items():
            setattr(owner, name, value)
        yield
    finally:
        for name, value in saved.items():
            setattr(owner, name, value)


def in_charge() -> bool:
    """Whether what Numba is compiling now is for tenure."""
    return enabled or is_covered


def left_out() -> str:
    """Goes after the name of a stage."""
    # While Numba keeps statistics, a program can see even an array that it never reads.
    return ",-dead-alloc" if _nrt_python.memsys_stats_enabled() else ""


def our_name() -> str:
    return "tenure" + left_out()


def has_counts(text: str) -> bool:
    return any(f"call void @{count}(" in text for count in COUNTS)


def pruners(library: Any) -> frozenset[str]:
    """The pruners of a finished library."""
    if not hasattr(library, "_pruners"):
        # Numba compiled it. That matters if it has counts left, or may call back its caller.
        text = str(library._get_module_for_linking())
        matters = has_counts(text) or codegen.RuntimeLinker.PREFIX in text
        library._pruners = frozenset(["numba"] if matters else [])
    return frozenset(library._pruners)


def has_our_code(library: Any) -> bool:
    return any(pruner != "numba" for pruner in getattr(library, "_pruners", ()))


def is_wanted(library: Any) -> bool:
    """Whether tenure was in charge when `library` was lowered. Its callers may be ours without."""
    return bool(getattr(library, "_is_wanted", False))


def is_ours(library: Any) -> bool:
    """Whether tenure has pruned `library`, or is going to."""
    if library._finalized:
        return has_our_code(library)
    # A callee of ours relies on its caller's references, so that caller must be ours too.
    return in_charge() or is_wanted(library) or any(map(has_our_code, library._linking_libraries))
