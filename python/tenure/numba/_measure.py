"""Counts what compiled code takes from the heap while a program runs, and what Numba's would.

Each allocation gets a *mark* before anything is optimised: an atomic store, which stays wherever
the allocation goes. In the finished code, each mark and each allocation that is left gets a counter.
Callers link the code without counters, so tenure and LLVM decide as in any other run.

An allocation in Numba's own code has no place. It belongs to the *current call*, which is the last
one that the thread has made from code with line tables.
"""

import ctypes
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import llvmlite.binding as llvm
from llvmlite import ir
from numba.core import caching, cgutils, codegen, lowering

from tenure import _native

from . import _pruner, _sites
from . import _state as state
from ._recording import NOWHERE, TABLES_FILE, Place, Recording, is_users, record
from ._text import Text

_MARK = "tenure.mark"
_WRAPPER = re.compile(r'define [^@]*@"?_ZN7cpython([^"(]*)')
# These take addresses as numbers, which are spelled alike with typed and with opaque pointers.
_COUNTERS = {
    "tn_tally_set_call": "i32 @{}(i32)",
    "tn_tally_add": "void @{}(i64, i64, i32, i64)",
    "tn_tally_begin_call": "i64 @{}(i64)",
    "tn_tally_end_call": "void @{}(i64, i64)",
}
_ENTRIES = 1 << 18
_Sampler = ctypes.CFUNCTYPE(None)
_in_use: list[Any] = []  # Compiled code has their addresses, and may run until Python exits.


class _Tally(ctypes.Structure):
    _fields_ = [(name, ctypes.c_uint64) for name in ("key", "count", "bytes", "largest")]


class Calls(ctypes.Structure):
    """Those of one function from Python. See `tn_call_tally`."""

    _fields_ = [
        *((name, ctypes.c_uint64) for name in ("count", "inside", "between")),
        ("sample", _Sampler),
    ]

    def __init__(self) -> None:
        super().__init__(sample=_Sampler(self._take_sample))
        self.stack: list[Place] = []  # Of a typical call, from the inside out.

    def _take_sample(self) -> None:
        frames = traceback.walk_stack(sys._getframe().f_back)
        self.stack = [Place(frame.f_code.co_filename, line) for frame, line in frames]


@dataclass(frozen=True, eq=False)
class Site:
    """An allocation, a mark or a call in the finished code."""

    place: Place = NOWHERE
    callee: str = ""  # Empty for a mark.
    library: Any = None
    decisions: _sites.Decisions | None = None
    line: int = 0  # In the text of those.
    is_for_overlap: bool = False


class Count(NamedTuple):
    """What `site` has done while `call` was the current one."""

    call: Site
    site: Site
    times: int
    bytes: int
    largest: int


@dataclass
class Measurement:
    recordings: list[Recording] = field(default_factory=list)
    sites: list[Site] = field(default_factory=lambda: [Site(callee="NRT_MemInfo_alloc")])
    calls: list[Calls] = field(default_factory=list)
    table: Any = field(default_factory=_Tally * _ENTRIES)

    def counts(self) -> Iterator[Count]:
        for each in self.table:
            if each.count:
                call, site = (self.sites[number] for number in divmod(each.key, 1 << 32))
                yield Count(call, site, each.count, each.bytes, each.largest)


def _mark(builder: Any) -> None:
    variable = builder.module.globals.get(_MARK)
    if variable is None:
        variable = cgutils.add_global_variable(builder.module, cgutils.int8_t, _MARK)
        variable.linkage, variable.initializer = "weak", cgutils.int8_t(0)
    builder.store_atomic(cgutils.int8_t(0), variable, "monotonic", 1)


class _Instrumenter:
    def __init__(self, measurement: Measurement, library: Any, text: str) -> None:
        self.measurement, self.library, self.metadata = measurement, library, _sites.Metadata(text)
        self.wrapped = ""  # The function that the current one calls for Python, if any.

    def _number(self, line: str, callee: str) -> int:
        sites, tag = self.measurement.sites, self.metadata.tag(line)
        decisions = getattr(self.library, "_decisions", None) if tag else None
        place, is_for_overlap = self.metadata.place(line), state.OVERLAP in line
        sites.append(Site(place, callee, self.library, decisions, tag, is_for_overlap))
        return len(sites) - 1

    def _add(self, site: int, size: str) -> str:
        table = ctypes.addressof(self.measurement.table)
        return f"  call void @tn_tally_add(i64 {table}, i64 {_ENTRIES}, i32 {site}, i64 {size})"

    def _timed(self, line: str) -> list[str]:
        self.measurement.calls.append(Calls())
        calls = ctypes.addressof(self.measurement.calls[-1])
        return [
            f"  %begun.{calls} = call i64 @tn_tally_begin_call(i64 {calls})",
            line,
            f"  call void @tn_tally_end_call(i64 {calls}, i64 %begun.{calls})",
        ]

    def _as_current(self, line: str, callee: str) -> list[str]:
        site = self._number(line, callee)
        return [
            f"  %outer.{site} = call i32 @tn_tally_set_call(i32 {site})",
            line,
            f"  %inner.{site} = call i32 @tn_tally_set_call(i32 %outer.{site})",
        ]

    def rewrite(self, line: str) -> list[str]:
        if line.startswith("define "):
            self.wrapped = f"_ZN{found[1]}" if (found := _WRAPPER.match(line)) else ""
        if _is_mark(line):
            return [self._add(self._number(line, ""), "0")]
        call = _sites.CALL.match(line)
        if not call:
            return [line]
        callee = call["callee"]
        if _sites.subject_of(callee):
            size = re.match(r'i64 (?:[a-z]\S* (?:\S+\) )?)*(%"[^"]*"|[^,)]+)', call["arguments"])
            return [self._add(self._number(line, callee), size[1] if size else "0"), line]
        if callee == self.wrapped:
            return self._timed(line)
        return self._as_current(line, callee) if self.metadata.place(line).line else [line]


def _is_mark(line: str) -> bool:
    return line.startswith("  store atomic") and f"@{_MARK}" in line


def _instrument(measurement: Measurement, library: Any) -> None:
    printed = Text(library._final_module)
    text = printed.original
    lines = text.split("\n")
    if is_left_out := getattr(library, "_is_left_out", False) and TABLES_FILE not in text:
        new = [line for line in lines if not _is_mark(line)]
    else:
        rewrite = _Instrumenter(measurement, library, text).rewrite
        new = [each for line in lines for each in rewrite(line)]
    if new != lines:
        vars(library).setdefault("_parse_for_linking", printed.parse_later(text))
        if not is_left_out:
            new += (f"declare {kind.format(name)}" for name, kind in _COUNTERS.items())
        library._final_module = printed.parse("\n".join(new))


def _do_nothing(*_: Any) -> None:
    pass


@contextmanager
def measure(is_chosen: Callable[[Any], bool]) -> Iterator[Measurement]:
    """Measures what is compiled meanwhile. Of the user's functions, only the chosen ones pay."""
    measurement = Measurement()
    _in_use.append(measurement)
    for name in _COUNTERS:
        llvm.add_symbol(name, ctypes.cast(_native.library[name], ctypes.c_void_p).value)
    library_class, run, lower_function = codegen.JITCodeLibrary, _pruner._run, lowering.Lower.lower
    add, finish = library_class.add_ir_module, library_class._finalize_final_module

    def lower_noted(lower: Any) -> None:
        function = lower.func_ir.func_id.func
        is_left_out = is_users(function.__code__.co_filename) and not is_chosen(function)
        lower.library._is_left_out = is_left_out
        lower_function(lower)

    def add_marked(library: Any, module: Any) -> None:
        for block in (block for function in module.functions for block in function.blocks):
            for each in [each for each in block.instructions if isinstance(each, ir.CallInstr)]:
                name = getattr(each.callee, "name", "")
                if _sites.subject_of(name) and state.OVERLAP not in each.metadata:
                    builder = ir.IRBuilder(block)
                    builder.position_before(each)
                    builder.debug_metadata = each.metadata.get("dbg")
                    _mark(builder)
        add(library, module)

    def run_tagged(library: Any, text: str, stage: str) -> Any:
        if stage == "after-linking":
            text = _sites.tagged(text)
            library._decisions = _sites.Decisions(library, _pruner.step_for(text, stage))
        return run(library, text, stage)

    def finish_counted(library: Any) -> None:
        _instrument(measurement, library)
        finish(library)

    with (
        # Code from the cache has no counters, and code that has them is not for the cache.
        state.replacing(caching.Cache, _load_overload=_do_nothing, _save_overload=_do_nothing),
        state.replacing(lowering.Lower, lower=lower_noted),
        state.replacing(_pruner, _run=run_tagged),
        state.replacing(
            library_class, add_ir_module=add_marked, _finalize_final_module=finish_counted
        ),
        record(is_chosen, _mark) as measurement.recordings,
    ):
        yield measurement
