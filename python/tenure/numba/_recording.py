"""Compiles chosen functions with line tables, and keeps what tenure was given of each.

Only the chosen functions get tables. When LLVM inlines code that has none, such as Numba's own
`np.sum`, it gives it the line of the call, which is the line that a user can change.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numba
from llvmlite import ir
from numba.core import cgutils, debuginfo, lowering

from . import _state as state
from ._pruner import Step

_NUMBA = Path(numba.__file__).parent
_PARALLEL_LOOP = "__numba_parfor_gufunc"


class Place(NamedTuple):
    file: str
    line: int


class Arrays(NamedTuple):
    """What `fuse` was given. The others are by its lines, from 0."""

    text: str
    places: list[Place]
    in_loop: list[bool]


@dataclass
class Recording:
    """Of one library: that of a function, or of a parallel loop in one."""

    title: str
    library: Any
    places: list[Place]  # Line n of the tables stands for places[n - 1].
    symbols: set[str] = field(default_factory=set)  # The functions that have tables.
    steps: list[Step] = field(default_factory=list)
    arrays: list[Arrays] = field(default_factory=list)
    overlap_lines: set[int] = field(default_factory=set)  # These run only if two arrays overlap.

    def place(self, line: int) -> Place:
        return self.places[line - 1]


def is_users(file: str) -> bool:
    return file != "<string>" and not Path(file).is_relative_to(_NUMBA)


class _LineTables(debuginfo.DummyDIBuilder):  # type: ignore[misc]
    """Unlike `debug=True`, changes neither inlining, bounds checks nor lifetimes."""

    def __init__(self, lower: Any, recording: Recording, start: Place) -> None:
        self.lower, self.recording, self.module = lower, recording, lower.module
        self.place, self.home = start, start.file
        self.numbers: dict[Place, int] = {}
        self.file = self.module.add_debug_info("DIFile", {"filename": "places", "directory": ""})
        unit = {
            "language": ir.DIToken("DW_LANG_Python"),
            "file": self.file,
            "emissionKind": ir.DIToken("LineTablesOnly"),
        }
        self.unit = self.module.add_debug_info("DICompileUnit", unit, is_distinct=True)
        self.module.add_named_metadata("llvm.dbg.cu", self.unit)
        version = [cgutils.int32_t(2), "Debug Info Version", cgutils.int32_t(3)]
        self.module.add_named_metadata("llvm.module.flags", version)

    def mark_subprogram(self, function: Any, **_: Any) -> None:
        kind = self.module.add_debug_info(
            "DISubroutineType", {"types": self.module.add_metadata([])}
        )
        fields = {
            "name": function.name,
            "file": self.file,
            "line": 1,
            "type": kind,
            "unit": self.unit,
        }
        self.scope = self.module.add_debug_info("DISubprogram", fields, is_distinct=True)
        function.set_metadata("dbg", self.scope)
        self.recording.symbols.add(function.name)

    def mark_location(self, builder: Any, line: int) -> None:
        # Code that Numba has pasted in from its own files keeps the user's last line.
        at = self.lower.loc
        if at.line > 0 and (at.filename == self.home or is_users(at.filename)):
            self.place = Place(at.filename, at.line)
        if self.place not in self.numbers:
            self.recording.places.append(self.place)
            self.numbers[self.place] = len(self.recording.places)
        self._mark(builder, self.numbers[self.place])

    def mark_overlap(self, builder: Any) -> None:
        self.recording.places.append(self.place)
        self.recording.overlap_lines.add(len(self.recording.places))
        self._mark(builder, len(self.recording.places))

    def _mark(self, builder: Any, line: int) -> None:
        fields = {"line": line, "scope": self.scope}
        builder.debug_metadata = self.module.add_debug_info("DILocation", fields)

    def note_translation(self, translation: Any) -> None:
        graph = self.lower.func_ir.variable_lifetime.cfg
        repeats = self.lower.func_ir.func_id.func_name.startswith(_PARALLEL_LOOP)
        places = [Place(at.filename, at.line) for at, _ in translation.origins]
        in_loop = [repeats or bool(graph.in_loops(block)) for _, block in translation.origins]
        self.recording.arrays.append(Arrays(translation.text, places, in_loop))


@contextmanager
def record(is_chosen: Callable[[Any], bool]) -> Iterator[list[Recording]]:
    """Records each Python function that Numba compiles meanwhile, if `is_chosen` says so."""
    recordings: list[Recording] = []
    lower_function = lowering.Lower.lower
    active: list[Any] = [None]  # The tables of the functions that are being lowered.

    def lower_with_tables(lower: Any) -> None:
        identity, outer, tables = lower.func_ir.func_id, active[-1], None
        if outer and identity.func_name.startswith(_PARALLEL_LOOP):
            recording = Recording(outer.recording.title, lower.library, [])
            tables = _LineTables(lower, recording, outer.place)
        elif is_chosen(identity.func):
            types = ", ".join(map(str, lower.fndesc.argtypes))
            recording = Recording(f"{identity.func_qualname}({types})", lower.library, [])
            tables = _LineTables(lower, recording, Place(identity.filename, identity.firstlineno))
        if tables:
            lower.debuginfo, lower.library._steps = tables, recording.steps
            recordings.append(recording)
        active.append(tables)
        try:
            lower_function(lower)
        finally:
            active.pop()

    with state.replacing(lowering.Lower, lower=lower_with_tables):
        yield recordings
