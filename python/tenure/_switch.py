"""The environment variable that turns tenure on in Numba."""

import importlib
import os
import warnings

NAME = "TENURE_NUMBA"


def is_on() -> bool:
    value = os.environ.get(NAME, "").strip()
    if value not in ("", "0", "1"):
        warnings.warn(f"tenure stays off: {NAME} must be 0 or 1, not {value!r}", stacklevel=2)
    return value == "1"


def is_off() -> bool:
    """Whether the variable says so, and is not just unset."""
    return os.environ.get(NAME, "").strip() == "0"


def init() -> None:
    """Numba calls this entry point before it first compiles a function or loads one."""
    if is_on():
        importlib.import_module("tenure.numba")  # Which reads the variable, once.
