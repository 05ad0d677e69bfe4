"""Runs a Python program with tenure on, and then explains each function that it compiled."""

import argparse
import runpy
import sys
from pathlib import Path
from typing import Any

from numba.core import caching

from . import _state as state
from . import enable
from ._explain import report
from ._recording import is_users, record


def _is_written_by_user(function: Any) -> bool:
    return is_users(function.__code__.co_filename) and not function.__name__.startswith("__numba")


def _do_nothing(*_: Any) -> None:
    pass


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tenure.numba", description=__doc__)
    parser.add_argument("script", type=Path)
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="for the script")
    script = parser.parse_args(sys.argv[1:2]).script
    if not script.is_file():
        parser.error(f"no such file: {script}")
    del sys.argv[0]
    sys.path[0] = str(script.resolve().parent)
    enable()
    # Code from the cache has no line tables, and code that has them is not for the cache.
    with (
        state.replacing(caching.Cache, _load_overload=_do_nothing, _save_overload=_do_nothing),
        record(_is_written_by_user) as recordings,
    ):
        try:
            runpy.run_path(str(script.absolute()), run_name="__main__")
        finally:
            print(report(recordings) if recordings else "The program compiled no Numba function.")


if __name__ == "__main__":
    main()
