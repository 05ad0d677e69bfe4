"""Runs a Python program with tenure on, and says which of its compiled lines allocate, and why."""

import argparse
import atexit
import runpy
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from . import _costs, _explain, _scope, enable
from ._measure import Measurement, measure
from ._recording import is_users


def _parse(words: list[str]) -> tuple[argparse.Namespace, list[str]]:
    """Gives this command's options, and the arguments of the program."""
    parser = argparse.ArgumentParser(
        prog="python -m tenure.numba",
        usage="%(prog)s [--all] [--only PACKAGE] (script | -m module) [argument ...]",
        description=__doc__,
        allow_abbrev=False,
    )
    parser.add_argument("--all", action="store_true", help="show every line, and each function")
    parser.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="PACKAGE",
        help="report on this package or module alone; may be repeated",
    )
    program = parser.add_mutually_exclusive_group(required=True)
    program.add_argument("-m", dest="module", metavar="module", help="run it as `python -m` does")
    program.add_argument("script", nargs="?", type=Path)
    end = 0
    while end < len(words) and words[end].startswith("-") and not words[end].startswith("-m"):
        end += 2 if words[end] == "--only" else 1
    end += 2 if words[end : end + 1] == ["-m"] else 1
    options = parser.parse_args(words[:end])
    if options.script and not options.script.is_file():
        parser.error(f"no such file: {options.script}")
    return options, words[end:]


def _report(measurement: Measurement, options: argparse.Namespace) -> str:
    if not measurement.recordings:
        where = f" of {' or '.join(options.only)}" * bool(options.only)
        return f"The program compiled no Numba function{where} that has a source file."
    text = _costs.report(measurement, shows_all=options.all, needs_place=bool(options.only))
    return f"{text}\n\n{_explain.report(measurement.recordings)}" if options.all else text


def main() -> None:
    options, arguments = _parse(sys.argv[1:])

    def is_chosen(function: Any) -> bool:
        return (
            is_users(function.__code__.co_filename)
            and not function.__name__.startswith("__numba")
            and (not options.only or _scope.is_in(function, set(options.only)))
        )

    sys.argv[:] = [options.module or str(options.script), *arguments]
    enable()
    measuring = ExitStack()
    measurement = measuring.enter_context(measure(is_chosen))

    @atexit.register  # Then the program's threads have ended.
    def finish() -> None:
        with measuring:
            print(_report(measurement, options))

    if options.module:
        runpy.run_module(options.module, run_name="__main__", alter_sys=True)
    else:
        sys.path[0] = str(options.script.resolve().parent)
        runpy.run_path(str(options.script.absolute()), run_name="__main__")


if __name__ == "__main__":
    main()
