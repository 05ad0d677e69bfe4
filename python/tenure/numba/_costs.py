"""Ranks the lines of a measured run, and says of each why it allocates and what to change."""

import dataclasses
import shutil
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import tenure

from . import _sites, _wording
from ._explain import fusions
from ._measure import Count, Measurement, Site
from ._recording import NOWHERE, Place, is_users
from ._wording import Advice, short_name

_SCREEN_ROWS = 24
_PAGE_BYTES = 4096  # To touch one costs about as much as an allocation does.
_Stored = dict[Place, tuple[tenure.Remark, Place | None]]  # Why an array is not fused, and where.


@dataclass
class _Amount:
    count: int = 0
    bytes: int = 0

    def add(self, more: Count) -> None:
        self.count += more.times
        self.bytes += more.bytes

    @property
    def cost(self) -> float:
        return self.count + self.bytes / _PAGE_BYTES

    def __str__(self) -> str:
        return f"{self.count:,} allocation{'s' * (self.count != 1)}, {_size(self.bytes)}"


@dataclass
class _Line:
    heap: _Amount = field(default_factory=_Amount)
    marks: int = 0
    counts: list[Count] = field(default_factory=list)

    @property
    def without_tenure(self) -> int:
        return max(self.marks, self.heap.count)  # A copy for an overlap has no mark.


def _size(size: float) -> str:
    for unit in "bytes", "kB", "MB", "GB":
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:,.1f} TB"


def _duration(nanoseconds: int) -> str:
    return (
        f"{nanoseconds / 1e9:,.1f} s" if nanoseconds >= 999.5e6 else f"{nanoseconds / 1e6:.3g} ms"
    )


def _here(count: Count) -> Place:
    return count.site.place if count.site.place.line else count.call.place


# ---- Why an allocation has used the heap


def _outgrown(count: Count, subject: str, limit: int, stored: _Stored) -> Advice:
    """For one that has room off the heap, of `limit` bytes."""
    here = _here(count)
    if count.largest <= limit and "varsize" not in count.site.callee:  # A list has a header too.
        return _wording.NO_ROOM.about(subject, here)
    return _with_fusion(_wording.TOO_LARGE.about(subject, here, limit=limit), here, stored)


def _with_fusion(advice: Advice, here: Place, stored: _Stored) -> Advice:
    if here not in stored:
        return advice
    remark, cause = stored[here]
    fusion = _wording.advise(remark, "it", here, cause)
    return Advice(f"{advice.why}; not fused, as {fusion.why}", fusion.remedy)


def _advice_of(remark: tenure.Remark, site: Site, subject: str) -> Advice:
    assert site.decisions
    cause = site.decisions.place(remark.cause_line)
    return _wording.advise(remark, subject, site.place, cause if cause.line else None)


def _advise_on_result(count: Count, subject: str, stored: _Stored) -> Advice:
    """For one that leaves a function which is not inlined, so that the caller decides."""
    call, site = count.call, count.site
    assert call.decisions and site.decisions
    offer, region = call.decisions.regions.get(call.line), site.decisions.regions.get(site.line)
    if refusal := call.decisions.refusals.get(call.line):
        advice = _advice_of(refusal, call, subject)
    elif offer and region and offer.reason == "REGION_LENT":
        advice = _outgrown(count, subject, region.numbers[0], stored)
    elif offer and region:
        advice = _wording.HANDED_ON.about(subject, call.place)
    else:
        advice = _wording.NOT_INLINED.about(
            subject, _here(count), callee=_wording.name_of(call.callee)
        )
    if site.place.line:
        return advice._replace(why=f"for the call at {short_name(call.place)}, {advice.why}")
    return advice


def _advise(count: Count, stored: _Stored) -> Advice:
    site, here = count.site, _here(count)
    subject = str(_sites.subject_of(site.callee)) + f" from `{here.callee}`" * bool(here.callee)
    slot = site.decisions.slots.get(site.line) if site.decisions else None
    if site.is_for_overlap:
        return _wording.OVERLAP
    if not here.line:
        return _wording.FROM_PYTHON
    if not (slot and site.decisions):
        return Advice(f"{subject} stays: {_sites.why_no_slot(site.library)}")
    if slot.passed:
        return _outgrown(count, subject, slot.numbers[0], stored)
    if slot.reason == "UNFIT_FOR_STACK":
        return _with_fusion(_advice_of(slot, site, subject), here, stored)
    if slot.reason == "GIVEN_TO_CALLER" and count.call.decisions:
        cause = site.decisions.place(slot.cause_line)
        if not _wording.is_stored_at(cause) and (cause.line or not site.place.line):
            return _advise_on_result(count, subject, stored)
    return _advice_of(slot, dataclasses.replace(site, place=here), subject)


# ---- The report


def _heading(place: Place) -> str:
    if not place.line:
        return "Numba's own code, called from Python"
    return f"{short_name(place)}: {_wording.source(place)}".removesuffix(": ")


def _line_rows(place: Place, line: _Line, stored: _Stored, shows_all: bool) -> list[str]:
    amounts: dict[Advice, _Amount] = defaultdict(_Amount)
    for count in line.counts:
        amounts[_advise(count, stored)].add(count)
    ranked = sorted(amounts.items(), key=lambda item: (-item[1].cost, item[0]))
    rows = [_heading(place)]
    if shows_all or len(ranked) > 1:
        rows.append(f"  {line.heap}; without tenure, at least {line.without_tenure:,}")
    for advice, amount in ranked if shows_all else ranked[:1]:
        share = f"{amount.count:,} of these, {_size(amount.bytes)}" if len(ranked) > 1 else amount
        rows.append(f"  {share}: {advice.why}")
        rows += [f"  Try: {advice.remedy}"] * bool(advice.remedy)
    return rows


def _python_loops(measurement: Measurement) -> Iterator[list[str]]:
    """Those that take more of the time than the compiled code does that they call."""
    loops: dict[Place, list[int]] = defaultdict(lambda: [0, 0, 0])
    for calls in measurement.calls:
        stack = [place for place in calls.stack if is_users(place.file)]
        if loop := next(filter(None, map(_wording.loop_around, stack)), None):
            amounts = calls.between, calls.inside, calls.count
            loops[loop] = [sum(pair) for pair in zip(loops[loop], amounts, strict=True)]
    whole = sum(calls.between + calls.inside for calls in measurement.calls)
    for loop, (between, inside, count) in sorted(loops.items(), key=lambda item: -item[1][0]):
        if between > inside and between > whole / 10:
            said = (
                f"  This Python loop spends {_duration(between)} between its {count:,} calls of "
                f"compiled code, and {_duration(inside)} in them. "
                "tenure cannot help until the loop is compiled."
            )
            yield [_heading(loop), said]


def _wrapped(rows: Iterable[str]) -> list[str]:
    """A heading is cut off, and the rest is wrapped."""
    width, (heading, *rest) = max(shutil.get_terminal_size((100, 0)).columns, 60), rows
    wrapper = textwrap.TextWrapper(width, subsequent_indent="    ", break_on_hyphens=False)
    keeps = max(width - 4, heading.find(": ") + 20)
    cut = heading if len(heading) <= keeps + 4 else f"{heading[:keeps]} ..."
    return [cut, *(part for row in rest for part in wrapper.wrap(row))]


def report(measurement: Measurement, *, shows_all: bool, needs_place: bool) -> str:
    """If `needs_place`, leaves out what no line with tables has caused."""
    lines: dict[Place, _Line] = defaultdict(_Line)
    for count in measurement.counts():
        line = lines[_wording.past_decorators(_here(count)._replace(callee=""))]
        if count.site.callee:
            line.heap.add(count)
            line.counts.append(count)
        else:
            line.marks += count.times
    if needs_place:
        lines.pop(NOWHERE, None)
    heaps = [line.heap for line in lines.values()]
    total = _Amount(sum(each.count for each in heaps), sum(each.bytes for each in heaps))
    without = max(sum(line.marks for line in lines.values()), total.count)
    rows = [f"Compiled code made {total}. Without tenure: at least {without:,}."]

    loops = list(_python_loops(measurement))
    for loop in loops if shows_all else loops[:1]:
        rows += ["", *_wrapped(loop)]

    ranked = sorted(lines, key=lambda at: (-lines[at].heap.cost, -lines[at].marks, at))
    ranked = [place for place in ranked if shows_all or lines[place].counts]
    files = {place.file for place in ranked[: None if shows_all else _SCREEN_ROWS]}
    stored: _Stored = {
        each.here: (each.remark, each.cause)
        for recording in measurement.recordings
        for each in fusions(recording, files)
        if each.tells_why_stored
    }
    for shown, place in enumerate(ranked):
        more = ["", *_wrapped(_line_rows(place, lines[place], stored, shows_all))]
        if shown and not shows_all and len(rows + more) > _SCREEN_ROWS - 2:
            left, rest = len(ranked) - shown, sum(lines[at].heap.count for at in ranked[shown:])
            rows += ["", f"{rest:,} more on {left} other line{'s' * (left > 1)}: see --all."]
            break
        rows += more
    return "\n".join(rows)
