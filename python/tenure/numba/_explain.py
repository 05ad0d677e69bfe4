"""Says what became of each allocation and count, by running the recorded steps with remarks."""

import dataclasses
import warnings
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator
from typing import Any, NamedTuple

import numba
from numba.core import errors
from numba.core.compiler_lock import global_compiler_lock

import tenure

from . import _pruner, _sites, _wording
from . import _state as state
from ._recording import NOWHERE, Place, Recording, place_at, record
from ._report import Finding, Report

_GONE = {"RETAIN_ERASED", "RELEASE_ERASED", "NULL_COUNT_ERASED", "NEVER_READ", "STACK_COUNT_ERASED"}
_MOVED = {"RETAIN_MOVED", "RELEASE_MOVED"}


class _Fate(NamedTuple):
    """Of one operation."""

    sites: list[tenure.Remark]  # Where the user's code runs it.
    verdict: str  # As a `Finding` has it.
    why: tenure.Remark | str
    is_reused: bool = False


def _allocation_fates(
    decisions: _sites.Decisions, line: int, sites: list[tenure.Remark]
) -> Iterator[_Fate]:
    slot, region = decisions.slots.get(line), decisions.regions.get(line)
    if region:
        offers = {at for at, each in decisions.regions.items() if each.reason == "REGION_LENT"}
        yield _Fate([site for site in sites if site.cause_line in offers], "maybe", region)
        sites = [site for site in sites if site.cause_line not in offers]
    why = slot or _sites.why_no_slot(decisions.library)
    if not (slot and slot.passed):
        yield _Fate(sites, "stays", why, line in decisions.reused)
    elif line not in decisions.left:
        yield _Fate(sites, "gone", why)
    else:
        is_busy = slot.reason == "ON_STACK"
        why = "it is on the stack unless earlier ones are still in use" if is_busy else why
        yield _Fate(sites, "maybe", why, line in decisions.reused)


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
    decisions, sites = None, {}
    done: set[int] = set()
    for step in recording.steps:
        sites, is_last = sites_by_line(step.text), step.stage == "after-linking"
        decisions = _sites.Decisions(recording.library, step) if is_last else None
        for remark in decisions.said if decisions else remarks(step.text, step.passes):
            is_gone = remark.reason in _GONE
            if (is_gone or remark.reason == "STACK_COUNT_SKIPPED") and remark.line not in done:
                if is_last:
                    done.add(remark.line)
                yield _Fate(sites[remark.line], "gone" if is_gone else "maybe", remark)

    text = decisions.step.text if decisions else str(recording.library._final_module)
    sites = sites if decisions else sites_by_line(text)
    for line, found in sites.items():
        if not (found and _sites.subject_of(found[0].callee)) or line in done:
            continue
        if decisions:
            yield from _allocation_fates(decisions, line, found)
        else:
            yield _Fate(found, "stays", _sites.why_no_slot(recording.library))
    for remark in remarks(text, "refcount"):
        if remark.reason not in _MOVED and remark.line not in done:
            erasable = "a run of tenure on this code would remove it"
            yield _Fate(sites[remark.line], "stays", erasable if remark.passed else remark)


def _finding(
    recording: Recording, here: Place, cause: Place | None, verdict: str, **fields: Any
) -> Finding:
    return Finding(
        passed=verdict == "gone",
        may_pass=verdict == "maybe",
        function=recording.title,
        file=here.file,
        line=here.line,
        text=_wording.source(here),
        cause_line=cause.line if cause else 0,
        cause=_wording.source(cause),
        number=1,
        **fields,
    )


def _finding_at(recording: Recording, fate: _Fate, site: tenure.Remark) -> Finding:
    """A site with a cause is inside a callee, and the cause is the user's call."""
    subject, why = _sites.subject_of(site.callee) or "the object", fate.why
    is_count, cause = site.callee in state.COUNTS, None
    here = _wording.past_decorators(place_at(site.cause_source_line or site.source_line))
    if isinstance(why, tenure.Remark) and why.function in recording.symbols and why.cause_line:
        cause = _wording.past_decorators(place_at(why.cause_source_line))
    inside = "inside " + (f"`{here.callee}`" if here.callee else _wording.name_of(site.other))
    is_for_overlap = state.OVERLAP in site.text
    if site.only_fails:
        message, cause = "" if fate.verdict == "gone" else "only on the way to an exception", None
    elif is_for_overlap:
        message, cause = "only if the target overlaps what is read", None
    elif not site.cause_line:
        message = why if isinstance(why, str) else _wording.advise(why, subject, here, cause).why
    elif is_count:
        message = inside
    elif isinstance(why, str):
        message = f"{inside}, {why}"
    elif why.reason == "GIVEN_TO_CALLER":
        message = f"{subject} is made {inside}, which is not inlined"
    else:
        message = f"{inside}, {_wording.advise(why, subject, NOWHERE, None).why}"
    is_rare = site.only_fails or is_for_overlap
    if fate.is_reused and not is_rare:
        message += "; it reuses a block of its size if one was just released"
    kind, in_loop = "count" if is_count else "allocation", site.in_loop and not is_rare
    return _finding(
        recording, here, cause, fate.verdict, message=message, kind=kind, in_loop=in_loop
    )


class Fusion(NamedTuple):
    """What `fuse` has decided about one array."""

    remark: tenure.Remark
    here: Place
    cause: Place | None
    in_loop: bool

    @property
    def tells_why_stored(self) -> bool:
        """That its own statement needs it in memory goes without saying."""
        is_plain = self.remark.reason == "NEEDED_IN_MEMORY" and self.cause == self.here
        return not self.remark.passed and not is_plain


def fusions(recording: Recording, files: Container[str] | None = None) -> Iterator[Fusion]:
    for text, places, in_loop in recording.arrays:
        if files is None or places[0].file in files:
            for remark in tenure.remarks(text, format="mlir", passes="fuse"):
                cause = places[remark.cause_line - 1] if remark.cause_line else None
                yield Fusion(remark, places[remark.line - 1], cause, in_loop[remark.line - 1])


def _findings(recording: Recording) -> Iterator[Finding]:
    why_stored: dict[tuple[str, int], dict[str, None]] = defaultdict(dict)
    for fusion in fusions(recording):
        remark, here, cause, in_loop = fusion
        why = _wording.advise(remark, "the array", here, cause).why
        if remark.reason == "FUSED":
            fields = {"message": why, "kind": "allocation", "in_loop": in_loop}
            yield _finding(recording, here, cause, "gone", **fields)
        elif fusion.tells_why_stored:
            why_stored[here.file, here.line][f"not fused, as {why}"] = None
        elif remark.reason == "OVERWRITES_OPERAND":
            why_stored[here.file, here.line][why] = None
    for fate in _fates(recording):
        for site in fate.sites:
            if site.callee in state.COUNTS:
                yield _finding_at(recording, fate, site)
            elif _sites.subject_of(site.callee):
                found = _finding_at(recording, fate, site)
                more = why_stored[found.file, found.line] if not site.only_fails else []
                yield dataclasses.replace(found, message="; ".join([found.message, *more]))


def report(recordings: Iterable[Recording]) -> Report:
    finished = [each for each in recordings if each.library._finalized and each.symbols]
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


def _dispatchers(subject: Any) -> list[Any]:
    """That of a function or of a jitclass's method, or all those of a jitclass or an instance."""
    owner = getattr(subject, "__self__", subject)
    kind = getattr(owner, "class_type", None) or getattr(owner, "_numba_type_", None)
    kind = getattr(kind, "class_type", kind)
    if not isinstance(kind, numba.types.ClassType):
        return [getattr(subject, "_dispatcher", subject)]
    if owner is not subject:
        return [kind.jit_methods.get(subject.__name__)]
    accessors = (each for pair in kind.jit_props.values() for each in pair.values())
    return [*kind.jit_methods.values(), *kind.jit_static_methods.values(), *accessors]


def explain(function: Any) -> Report:
    """Says what became of each allocation and count of a compiled function, by line of Python.

    It also takes a jitclass, an instance of one, or a method of that instance. It compiles a copy
    with line tables for each signature, under the pruner that the original had.
    """
    dispatchers = [each for each in _dispatchers(function) if getattr(each, "overloads", None)]
    if not dispatchers:
        raise ValueError("explain needs a Numba function that has been compiled: call it first")
    with (
        global_compiler_lock,
        warnings.catch_warnings(),
        record(lambda chosen: any(chosen is each.py_func for each in dispatchers)) as recordings,
    ):
        warnings.simplefilter("ignore", errors.NumbaWarning)  # The user has seen them.
        for dispatcher in dispatchers:
            for compiled in list(dispatcher.overloads.values()):
                if not compiled.objectmode:
                    is_wanted = state.is_wanted(compiled.library)
                    with state.replacing(state, enabled=is_wanted, packages=set()):
                        _compile_again(dispatcher, compiled.signature)
    return report(recordings)
