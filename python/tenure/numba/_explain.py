"""Says what became of each allocation and count, by running the recorded steps with remarks."""

import dataclasses
import functools
import linecache
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numba
from numba.core import errors
from numba.core.compiler_lock import global_compiler_lock

import tenure

from . import _pruner, _wording
from . import _state as state
from ._listing import Listing
from ._recording import Place, Recording, record
from ._report import Finding, Report

_SUBJECTS = {
    "aligned": "the array",
    "varsize": "the container",
    "numba_": "the typed container",
    "NRT_Allocate": "the buffer",
}


class _Fate(NamedTuple):
    """Of the operation on `line`."""

    listing: Listing
    line: int
    is_gone: bool
    message: str = ""
    cause_line: int = 0
    is_reused: bool = False


def _key(remark: tenure.Remark) -> tuple[str, str]:
    """Tells an operation again after tenure has edited around it."""
    return remark.function, remark.text.removeprefix("tail ")


def _why_no_slot(recording: Recording) -> str:
    if not hasattr(recording.library, "_by_tenure"):
        return "tenure was off"
    if not _pruner.gives_slots():
        return "stack slots need Numba 0.62 or later, and optimisation"
    return "tenure has no stack slot for this kind of object"


def _fates(recording: Recording) -> Iterator[_Fate]:
    read = functools.cache(lambda text: Listing(text, recording))

    def remarks(text: str, passes: str) -> list[tenure.Remark]:
        models = _pruner.models(recording.library)
        return tenure.remarks(text, format="llvm", passes=passes, models=models)

    # What stays is read from the code as it is before it gets slots, because their guards multiply
    # operations. LLVM does not run from there on, so each operation keeps its spelling.
    unplaced = None
    placed: dict[int, tenure.Remark] = {}
    gone: Counter[tuple[str, str]] = Counter()
    reused = set()
    for step in recording.steps:
        said = remarks(step.text, step.passes)
        known = set(gone)
        if step.passes == "temporaries":
            unplaced, placed = step.text, {remark.line: remark for remark in said}
        for remark in (remark for remark in said if remark.passed and _key(remark) not in known):
            if " reuses " in remark.message:
                reused.add(_key(remark))
            elif " erased" in remark.message or " skipped " in remark.message:
                if unplaced:
                    gone[_key(remark)] += 1
                yield _Fate(read(step.text), remark.line, True, remark.message)

    text = unplaced or str(recording.library._final_module)
    listing = read(text)
    for line, callee in listing.callees.items():
        found = placed.get(line)
        if not state.ALLOCATOR.match(callee) or (found and gone[_key(found)]):
            continue
        if found:
            is_reused = _key(found) in reused
            yield _Fate(listing, line, found.passed, found.message, found.cause_line, is_reused)
        else:
            yield _Fate(listing, line, False, _why_no_slot(recording))

    for remark in remarks(text, "refcount"):
        if not state.COUNT.search(remark.text) or " moved here" in remark.message:
            continue
        if gone[_key(remark)]:
            gone[_key(remark)] -= 1
        else:
            why = (
                "a run of tenure on this code would remove it" if remark.passed else remark.message
            )
            yield _Fate(listing, remark.line, False, why, remark.cause_line)


def _source(place: Place | None) -> str:
    return linecache.getline(*place).strip() if place else ""


def _findings(recording: Recording) -> Iterator[Finding]:
    for fate in _fates(recording):
        operation = fate.listing.callees.get(fate.line, "")
        is_count = bool(state.COUNT.search(fate.listing.lines[fate.line]))
        if not (is_count or state.ALLOCATOR.match(operation)):
            continue
        subject = next((s for word, s in _SUBJECTS.items() if word in operation), "the object")
        for site in fate.listing.sites(fate.line):
            here, cause = _wording.past_decorators(site.place), fate.listing.place(fate.cause_line)
            cause = cause and _wording.past_decorators(cause)
            if site.only_raises:
                message, cause = "" if fate.is_gone else "only on the way to an exception", None
            elif not site.callee:
                message = _wording.reword(fate.message, subject, here, cause)
            elif is_count:
                message = _wording.inside(site.callee)
            elif "given to the caller" in fate.message:
                message = f"{subject} is made {_wording.inside(site.callee)}, which is not inlined"
            else:
                reason = _wording.reword(fate.message, subject, Place("", 0), None)
                message = f"{_wording.inside(site.callee)}, {reason}"
            if fate.is_reused and not (fate.is_gone or site.only_raises):
                message += "; it reuses a block of its size if one was just released"
            yield Finding(
                passed=fate.is_gone,
                function=recording.title,
                line=here.line,
                text=_source(here),
                message=message,
                cause_line=cause.line if cause else 0,
                cause=_source(cause),
                file=here.file,
                kind="count" if is_count else "allocation",
                number=1,
                in_loop=site.in_loop and not site.only_raises,
            )


def report(recordings: Iterable[Recording]) -> Report:
    finished = [each for each in recordings if each.library._finalized and each.places]
    numbers = Counter(found for recording in finished for found in _findings(recording))
    return Report(
        (dataclasses.replace(found, number=number) for found, number in numbers.items()),
        (
            f"{recording.title} was compiled while tenure was off."
            for recording in finished
            if not hasattr(recording.library, "_by_tenure")
        ),
    )


def _compile_again(dispatcher: Any, signature: Any) -> None:
    """The dispatcher keeps the code that it has, and the cache is left alone."""
    if not hasattr(dispatcher, "_compiler"):  # That of a ufunc.
        copy = type(dispatcher)(dispatcher.py_func, dispatcher.locals, dispatcher.targetoptions)
        copy.compile(signature)
        return
    is_generator = isinstance(signature.return_type, numba.types.Generator)
    result = None if is_generator else signature.return_type
    with dispatcher._compiling_counter:  # By this Numba knows a recursive call.
        dispatcher._compiler._compile_core(signature.args, result)


def explain(function: Any) -> Report:
    """Says what became of each allocation and count of a compiled function, by line of Python.

    It compiles a copy with line tables for each signature, under the pruner that the original had.
    """
    dispatcher = getattr(function, "_dispatcher", function)
    if not getattr(dispatcher, "overloads", None):
        raise ValueError("explain needs a Numba function that has been compiled: call it first")
    with (
        global_compiler_lock,
        warnings.catch_warnings(),
        record(lambda compiled: compiled is dispatcher.py_func) as recordings,
    ):
        warnings.simplefilter("ignore", errors.NumbaWarning)  # The user has seen them.
        for compiled in list(dispatcher.overloads.values()):
            if not compiled.objectmode:
                with state.replacing(state, enabled=hasattr(compiled.library, "_by_tenure")):
                    _compile_again(dispatcher, compiled.signature)
    return report(recordings)
