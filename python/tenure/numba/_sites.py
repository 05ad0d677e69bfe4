"""Finds allocations and calls in the text of a module, and what tenure has decided about each."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import Any

import tenure

from . import _pruner
from ._pruner import Step
from ._recording import NOWHERE, TABLES_FILE, Place, place_at

# By the start of an allocator's name. The first that fits counts.
_SUBJECTS = {
    "NRT_MemInfo_alloc_aligned": "the array",
    "NRT_MemInfo_alloc_safe_aligned": "the array",
    "NRT_MemInfo_alloc": "the object",
    "NRT_MemInfo_new_varsize": "the container",
    "NRT_Allocate": "the buffer",
    **{f"numba_{kind}_new": "the typed container" for kind in ("list", "dict", "set")},
}
_LENT = {"IN_CALLERS_REGION", "REGION_LENT", "REGION_HANDED_ON"}

# Of an allocator, or of a function that Numba has compiled.
CALL = re.compile(
    rf'  .*?\bcall [^@]*@"?(?P<callee>(?:_ZN|{"|".join(_SUBJECTS)})[^"(]*)"?\((?P<arguments>.*)'
)
_TAG = "!tenure.line"
_NODE = re.compile(r"^(!\d+) = (?:distinct )?(.*)", re.MULTILINE)


def subject_of(callee: str) -> str | None:
    """What to call the result of an allocator."""
    return next((said for name, said in _SUBJECTS.items() if callee.startswith(name)), None)


def tagged(text: str) -> str:
    """Has each `CALL` carry the number of its line through tenure's edits, and through LLVM's."""
    return "\n".join(
        f"{line}, {_TAG} !{{i64 {number}}}" if CALL.match(line) and _TAG not in line else line
        for number, line in enumerate(text.split("\n"), 1)
    )


def _field(pattern: str, text: str) -> str:
    found = re.search(pattern, text)
    return found[1] if found else ""


class Metadata:
    """Reads what is attached to the instructions of a text."""

    def __init__(self, text: str) -> None:
        self._nodes: dict[str, str] = dict(_NODE.findall(text))

    def _node(self, name: str, holder: str) -> str:
        return self._nodes.get(_field(rf"{name}:? (!\d+)", holder), "")

    def tag(self, instruction: str) -> int:
        """The line that `tagged` gave it, or 0."""
        return int(_field(r"i64 (\d+)", self._node(_TAG, instruction)) or 0)

    def place(self, instruction: str) -> Place:
        """The innermost one, if it has been inlined."""
        location = self._node("!dbg", instruction)
        while location:
            function = self._node("scope", location)
            if TABLES_FILE in self._node("file", function):
                # Where LLVM has merged the code of two lines, only the function is known.
                line = r"\bline: ([1-9]\d*)"
                return place_at(int(_field(line, location) or _field(line, function)))
            location = self._node("inlinedAt", location)
        return NOWHERE


class Decisions:
    """What the step that gives slots has said, by the lines of its text."""

    def __init__(self, library: Any, step: Step) -> None:
        self.library, self.step = library, step

    def _run(self, run: Callable[..., Any], text: str, passes: str) -> Any:
        return run(text, format="llvm", passes=passes, models=_pruner.models(self.library))

    @cached_property
    def said(self) -> list[tenure.Remark]:
        return list(self._run(tenure.remarks, self.step.text, self.step.passes))

    @cached_property
    def slots(self) -> dict[int, tenure.Remark]:
        """Whether an allocation gets a slot, and why not."""
        return {r.line: r for r in self._run(tenure.remarks, self.step.text, "temporaries")}

    @cached_property
    def regions(self) -> dict[int, tenure.Remark]:
        """The allocations that can be in a region, and the calls that offer one."""
        return {each.line: each for each in self.said if each.reason in _LENT}

    @cached_property
    def refusals(self) -> dict[int, tenure.Remark]:
        """Why a call offers no region."""
        reasons = "RESULTS_ESCAPE", "RECURSES_WITHOUT"
        return {each.line: each for each in self.said if each.reason in reasons}

    @cached_property
    def reused(self) -> set[int]:
        return {each.line for each in self.said if each.reason == "REUSED"}

    @cached_property
    def left(self) -> set[int]:
        """The calls that are still in the code, even if only for when a slot does not serve."""
        text = self._run(tenure.optimize, tagged(self.step.text), self.step.passes)
        return set(map(int, re.findall(rf"{_TAG} !{{i64 (\d+)}}", text)))

    @cached_property
    def _lines(self) -> tuple[list[str], Metadata]:
        return self.step.text.split("\n"), Metadata(self.step.text)

    def place(self, line: int) -> Place:
        lines, metadata = self._lines
        return metadata.place(lines[line - 1]) if line else NOWHERE


def why_no_slot(library: Any) -> str:
    """For an allocation of which there is no remark."""
    if not hasattr(library, "_by_tenure"):
        return "tenure was off"
    if not _pruner.gives_slots():
        return "stack slots need Numba 0.62 or later, and optimisation"
    return "tenure has no stack slot for this kind of object"
