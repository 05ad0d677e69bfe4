"""Compiles chosen functions with line tables, and keeps what tenure was given of each.

Only the chosen functions get tables. When LLVM inlines code that has none, such as Numba's own
`np.sum`, it gives it the line of the call, which is the line that a user can change.

A "line" of the tables is the number of a place, so that one table serves every source file.
"""

import linecache
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numba
from llvmlite import ir
from numba.core import cgutils, debuginfo, ir_utils, lowering
from numba.core import ir as numba_ir

from . import _state as state
from ._pruner import Step

TABLES_FILE = "tenure.places"
_NUMBA = Path(numba.__file__).parent
_PARALLEL_LOOP = "__numba_parfor_gufunc"


class Place(NamedTuple):
    file: str
    line: int
    callee: str = ""  # As the source names it, if the statement is a call.


NOWHERE = Place("", 0)
_places = [NOWHERE]
_numbers = {NOWHERE: 0}


def place_at(line: int) -> Place:
    """The place for which a line of the tables stands."""
    return _places[line]


def _line_for(place: Place) -> int:
    if place not in _numbers:
        _numbers[place] = len(_places)
        _places.append(place)
    return _numbers[place]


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
    symbols: set[str] = field(default_factory=set)  # The functions that have tables.
    steps: list[Step] = field(default_factory=list)
    arrays: list[Arrays] = field(default_factory=list)


def is_users(file: str) -> bool:
    return file != "<string>" and not Path(file).is_relative_to(_NUMBA)


def _spelling(func_ir: Any, variable: Any) -> str:
    """Of a function, or of the object that has a method. Empty for a computed one."""
    value = ir_utils.guard(ir_utils.get_definition, func_ir, variable)
    if isinstance(value, (numba_ir.Global, numba_ir.FreeVar)):
        return str(value.name) if str(value.name).isidentifier() else ""
    if isinstance(value, numba_ir.Expr) and value.op == "getattr":
        return f"{_spelling(func_ir, value.value)}.{value.attr}"
    name = variable.name.split(".")[0]  # Numba numbers those of a function that it has pasted in.
    return "" if variable.is_temp or re.search(r"_v\d", name) else str(name)


def _callee(func_ir: Any, statement: Any) -> str:
    value = getattr(statement, "value", None)
    is_call = isinstance(value, numba_ir.Expr) and value.op == "call"
    if not (value and is_call):
        return ""
    # Numba gives the user's line to calls that it makes up, too.
    name, line = (
        _spelling(func_ir, value.func),
        linecache.getline(value.loc.filename, value.loc.line),
    )
    return name if name.startswith(".") or name.rpartition(".")[2] in line else ""


class _LineTables(debuginfo.DummyDIBuilder):  # type: ignore[misc]
    """Unlike `debug=True`, changes neither inlining, bounds checks nor lifetimes."""

    def __init__(
        self, lower: Any, recording: Recording, start: Place, note_spared: Callable[[Any], None]
    ) -> None:
        self.lower, self.recording, self.module = lower, recording, lower.module
        self.place = self.start = start
        self.statement, self.note_spared = None, note_spared
        self.file = self.module.add_debug_info("DIFile", {"filename": TABLES_FILE, "directory": ""})
        unit = {
            "language": ir.DIToken("DW_LANG_Python"),
            "file": self.file,
            "emissionKind": ir.DIToken("LineTablesOnly"),
        }
        self.unit = self.module.add_debug_info("DICompileUnit", unit, is_distinct=True)
        self.module.add_named_metadata("llvm.dbg.cu", self.unit)
        if "llvm.module.flags" not in self.module.namedmetadata:
            version = [cgutils.int32_t(2), "Debug Info Version", cgutils.int32_t(3)]
            self.module.add_named_metadata("llvm.module.flags", version)

    def mark_subprogram(self, function: Any, **_: Any) -> None:
        kind = self.module.add_debug_info(
            "DISubroutineType", {"types": self.module.add_metadata([])}
        )
        fields = {
            "name": function.name,
            "file": self.file,
            "line": _line_for(self.start),
            "type": kind,
            "unit": self.unit,
        }
        self.scope = self.module.add_debug_info("DISubprogram", fields, is_distinct=True)
        function.set_metadata("dbg", self.scope)
        self.recording.symbols.add(function.name)

    def mark_location(self, builder: Any, line: int) -> None:
        # Code that Numba has pasted in from its own files keeps the user's last line.
        at = self.lower.loc
        if at.line > 0 and (at.filename == self.start.file or is_users(at.filename)):
            self.place = Place(at.filename, at.line, _callee(self.lower.func_ir, self.statement))
        fields = {"line": _line_for(self.place), "scope": self.scope}
        builder.debug_metadata = self.module.add_debug_info("DILocation", fields)

    def note_translation(self, translation: Any) -> None:
        func_ir, origins = self.lower.func_ir, translation.origins
        graph = func_ir.variable_lifetime.cfg
        repeats = func_ir.func_id.func_name.startswith(_PARALLEL_LOOP)
        places = [Place(at.filename, at.line, _callee(func_ir, each)) for at, _, each in origins]
        in_loop = [repeats or bool(graph.in_loops(block)) for _, block, _ in origins]
        self.recording.arrays.append(Arrays(translation.text, places, in_loop))


@contextmanager
def record(
    is_chosen: Callable[[Any], bool], note_spared: Callable[[Any], None] = lambda _: None
) -> Iterator[list[Recording]]:
    """Records each Python function that Numba compiles meanwhile, if `is_chosen` says so.

    `note_spared` is given the builder wherever fusion does without an array that Numba would make.
    """
    recordings: list[Recording] = []
    lower_function, lower_statement = lowering.Lower.lower, lowering.Lower.lower_inst
    active: list[Any] = [None]  # The tables of the functions that are being lowered.

    def tables_for(lower: Any) -> _LineTables | None:
        identity, outer = lower.func_ir.func_id, active[-1]
        if isinstance(lower.debuginfo, _LineTables):  # From an inner `record`.
            return None
        if outer and identity.func_name.startswith(_PARALLEL_LOOP):
            title, start = outer.recording.title, outer.place
        elif is_chosen(identity.func):
            title = f"{identity.func_qualname}({', '.join(map(str, lower.fndesc.argtypes))})"
            start = Place(identity.filename, identity.firstlineno)
        else:
            return None
        return _LineTables(lower, Recording(title, lower.library), start, note_spared)

    def lower_with_tables(lower: Any) -> None:
        if tables := tables_for(lower):
            lower.debuginfo, lower.library._steps = tables, tables.recording.steps
            recordings.append(tables.recording)
        active.append(tables)
        try:
            lower_function(lower)
        finally:
            active.pop()

    def lower_noted(lower: Any, statement: Any) -> None:
        lower.debuginfo.statement = statement
        lower_statement(lower, statement)

    with state.replacing(lowering.Lower, lower=lower_with_tables, lower_inst=lower_noted):
        yield recordings
