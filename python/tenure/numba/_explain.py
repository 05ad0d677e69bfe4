"""Says what became of each allocation and count, by running the recorded steps with remarks."""

import dataclasses
import linecache
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numba
from numba.core import errors
from numba.core.compiler_lock import global_compiler_lock

import tenure

from . import _pruner, _wording
from . import _state as state
from ._recording import Place, Recording, record
from ._report import Finding, Report

# By the start of an allocator's name. The first that fits counts.
_SUBJECTS = {
    "NRT_MemInfo_alloc_aligned": "the array",
    "NRT_MemInfo_alloc_safe_aligned": "the array",
    "NRT_MemInfo_alloc": "the object",
    "NRT_MemInfo_new_varsize": "the container",
    "NRT_Allocate": "the buffer",
    **{f"numba_{kind}_new": "the typed container" for kind in ("list", "dict", "set")},
}
_GONE = {
    *("RETAIN_ERASED", "RELEASE_ERASED", "NULL_COUNT_ERASED", "NEVER_READ"),
    *("STACK_COUNT_ERASED", "STACK_COUNT_SKIPPED"),
}
_MOVED = {"RETAIN_MOVED", "RELEASE_MOVED"}
_LENT = {"IN_CALLERS_REGION", "REGION_LENT"}
_IN_REGION = "the array is in this function's scratch area whenever it has at most 1024 bytes"


class _Fate(NamedTuple):
    """Of one operation."""

    sites: list[tenure.Remark]  # Where the user's code runs it.
    is_gone: bool
    why: tenure.Remark | str
    is_reused: bool = False


def _subject(site: tenure.Remark) -> str | None:
    return next((said for name, said in _SUBJECTS.items() if site.callee.startswith(name)), None)


def _why_no_slot(recording: Recording) -> str:
    if not hasattr(recording.library, "_by_tenure"):
        return "tenure was off"
    if not _pruner.gives_slots():
        return "stack slots need Numba 0.62 or later, and optimisation"
    return "tenure has no stack slot for this kind of object"


def _fates(recording: Recording) -> Iterator[_Fate]:
    def remarks(text: str, passes: str) -> list[tenure.Remark]:
        models = _pruner.models(recording.library)
        return tenure.remarks(text, format="llvm", passes=passes, models=models)

    def sites_by_line(text: str) -> dict[int, list[tenure.Remark]]:
        sites = defaultdict(list)
        for site in remarks(text, "sites"):
            if site.function in recording.symbols:
                sites[site.line].append(site)
        return sites

    # What stays is read from the code as it is before it gets slots, because their guards multiply
    # operations. LLVM does not run from there on.
    text, sites = "", {}
    placed: dict[int, tenure.Remark] = {}
    gone: set[int] = set()
    reused: set[int] = set()
    lent: set[int] = set()  # Allocations, and the calls that offer them a region.
    for step in recording.steps:
        sites, said = sites_by_line(step.text), remarks(step.text, step.passes)
        is_last = step.stage == "after-linking"
        for remark in said:
            if remark.reason in _GONE and not (is_last and remark.line in gone):
                if is_last:
                    gone.add(remark.line)
                yield _Fate(sites[remark.line], True, remark)
        if is_last:
            text = step.text
            placed = {each.line: each for each in remarks(text, "temporaries")}
            reused = {each.line for each in said if each.reason == "REUSED"}
            lent = {each.line for each in said if each.reason in _LENT}

    if not text:
        text = str(recording.library._final_module)
        sites = sites_by_line(text)
    for line, found in sites.items():
        if found and _subject(found[0]) and line not in gone:
            why = placed.get(line)
            in_region = [site for site in found if {line, site.cause_line} <= lent]
            yield _Fate(in_region, True, _IN_REGION)
            yield _Fate(
                [site for site in found if site not in in_region],
                bool(why and why.passed),
                why or _why_no_slot(recording),
                line in reused,
            )
    for remark in remarks(text, "refcount"):
        if remark.reason not in _MOVED and remark.line not in gone:
            erasable = "a run of tenure on this code would remove it"
            yield _Fate(sites[remark.line], False, erasable if remark.passed else remark)


def _source(place: Place | None) -> str:
    return linecache.getline(*place).strip() if place else ""


def _finding(recording: Recording, fate: _Fate, site: tenure.Remark) -> Finding:
    """A site with a cause is inside a callee, and the cause is the user's call."""
    subject, why = _subject(site) or "the object", fate.why
    is_count, cause = site.callee in state.COUNTS, None
    here = _wording.past_decorators(recording.place(site.cause_source_line or site.source_line))
    if isinstance(why, tenure.Remark) and why.function in recording.symbols and why.cause_line:
        cause = _wording.past_decorators(recording.place(why.cause_source_line))
    inside = _wording.inside(site.other)
    if site.only_fails:
        message, cause = "" if fate.is_gone else "only on the way to an exception", None
    elif not site.cause_line:
        message = why if isinstance(why, str) else _wording.reword(why, subject, here, cause)
    elif is_count:
        message = inside
    elif isinstance(why, str):
        message = f"{inside}, {why}"
    elif why.reason == "GIVEN_TO_CALLER":
        message = f"{subject} is made {inside}, which is not inlined"
    else:
        message = f"{inside}, {_wording.reword(why, subject, Place('', 0), None)}"
    if not is_count and (site.cause_source_line or site.source_line) in recording.overlap_lines:
        message, cause = "only if the target overlaps what is read", None
    if fate.is_reused and not (fate.is_gone or site.only_fails):
        message += "; it reuses a block of its size if one was just released"
    return Finding(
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
        in_loop=site.in_loop and not site.only_fails,
    )


def _fusions(recording: Recording) -> Iterator[Finding]:
    """One for each array that `fuse` has decided on."""
    for text, places, in_loop in recording.arrays:
        for remark in tenure.remarks(text, format="mlir", passes="fuse"):
            if remark.reason in ("COPY_ONTO_ITSELF", "CLEARED_IN_PART"):
                continue
            here = places[remark.line - 1]
            cause = places[remark.cause_line - 1] if remark.cause_line else None
            message = _wording.reword(remark, "the array", here, cause)
            yield Finding(
                passed=remark.reason == "FUSED",
                function=recording.title,
                line=here.line,
                text=_source(here),
                message=message if remark.passed else f"not fused, as {message}",
                cause_line=cause.line if cause else 0,
                cause=_source(cause),
                file=here.file,
                kind="allocation",
                number=1,
                in_loop=in_loop[remark.line - 1],
            )


def _findings(recording: Recording) -> Iterator[Finding]:
    why_stored: dict[tuple[str, int], dict[str, None]] = defaultdict(dict)
    for found in _fusions(recording):
        if found.passed:
            yield found
        elif found.cause_line != found.line or "in memory" not in found.message:
            why_stored[found.file, found.line][found.message] = None
    for fate in _fates(recording):
        for site in fate.sites:
            if site.callee in state.COUNTS:
                yield _finding(recording, fate, site)
            elif _subject(site):
                found = _finding(recording, fate, site)
                more = why_stored[found.file, found.line] if not site.only_fails else []
                yield dataclasses.replace(found, message="; ".join([found.message, *more]))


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
                is_wanted = state.is_wanted(compiled.library)
                with state.replacing(state, enabled=is_wanted, packages=set()):
                    _compile_again(dispatcher, compiled.signature)
    return report(recordings)
