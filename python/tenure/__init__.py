"""Optimises object lifetimes in the text of MLIR, LLVM IR and Swift SIL."""

import ctypes
import functools
import itertools
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass

from . import _native
from ._native import library as _library

__all__ = ["Error", "Remark", "optimize", "remarks"]
__version__ = "0.1.0"


class Error(ValueError):
    """The IR or a model is malformed, or there is no such pass. Line 0 means no place."""

    def __init__(self, message: str, line: int = 0, column: int = 0) -> None:
        super().__init__(message)
        self.line, self.column = line, column


@dataclass(frozen=True)
class Remark:
    """What a pass did to the operation `text` on `line`, or why it did not.

    `reason` is a name from <tenure/reasons.h>. The fields after it are those of `tn_remark`.
    """

    passed: bool
    function: str
    line: int
    text: str
    message: str
    cause_line: int
    cause: str
    _: KW_ONLY
    reason: str = ""
    value: str = ""
    other: str = ""
    callee: str = ""
    numbers: tuple[int, ...] = ()
    source_line: int = 0  # By the debug information, in the function's own source.
    cause_source_line: int = 0
    in_loop: bool = False
    only_fails: bool = False

    def __str__(self) -> str:
        cause = f"\n    at line {self.cause_line}: {self.cause}" if self.cause_line else ""
        return f"line {self.line}: {self.text}\n    {self.message}{cause}"


def _check(context: int, status: int) -> None:
    if status == _native.ERROR_MEMORY:
        raise MemoryError
    if status:
        error = _library.tn_context_error(context).contents
        place = error.location
        prefix = f"{place.file.decode()}:{place.line}:{place.column}: " if place.line else ""
        raise Error(prefix + error.message.decode(errors="replace"), place.line, place.column)


class _Context:
    _free = _library.tn_context_free  # It is still at hand while Python shuts down.

    def __init__(self, models: Sequence[str]) -> None:
        self.handle: int = _library.tn_context_new()
        if not self.handle:
            raise MemoryError
        for model in (model.encode() for model in models):
            status = _library.tn_context_add_model(self.handle, b"<model>", model, len(model))
            _check(self.handle, status)

    def __del__(self) -> None:
        self._free(self.handle)


@functools.lru_cache(maxsize=32)
def _context_of(thread: int, models: tuple[str, ...]) -> _Context:
    """Models are read once. A context serves one thread at a time."""
    return _Context(models)


@contextmanager
def _run(
    text: str, format: str | None, passes: str | None, models: Sequence[str], wanted: int
) -> Iterator[tuple[int, ctypes.c_void_p]]:
    if format not in _native.FORMATS:
        raise Error(f"unknown format {format!r}; expected 'mlir', 'llvm' or 'sil'")
    if isinstance(models, str):
        raise TypeError("models is a list of YAML texts")
    data = text.encode(errors="surrogateescape")
    owner = _context_of(threading.get_ident(), tuple(models))
    context, module = owner.handle, ctypes.c_void_p()
    try:
        source = _native.Input(b"<text>", data, len(data), _native.FORMATS[format])
        _check(context, _library.tn_module_parse(context, source, ctypes.byref(module)))
        options = _native.Options(None if passes is None else passes.encode(), 1, wanted, True)
        _check(context, _library.tn_module_run(module, options))
        yield context, module
    except MemoryError:
        _context_of.cache_clear()  # The context can only be freed now.
        raise
    finally:
        _library.tn_module_free(module)


def _rewrite(
    text: str, format: str | None, passes: str | None, models: Sequence[str]
) -> tuple[str, list[bool]]:
    """Also says of each function with a body whether it has changed."""
    pieces: list[bytes] = []

    def take(_: int, data: int, size: int) -> bool:
        pieces.append(ctypes.string_at(data, size))
        return True

    with _run(text, format, passes, models, 0) as (context, module):
        functions = (_library.tn_module_function(module, i) for i in itertools.count())
        changed = [_library.tn_function_is_changed(f) for f in itertools.takewhile(bool, functions)]
        _check(context, _library.tn_module_write(module, 0, _native.Sink(take), None))
    return b"".join(pieces).decode(errors="surrogateescape"), changed


def optimize(
    text: str, *, format: str | None = None, passes: str | None = None, models: Sequence[str] = ()
) -> str:
    """Returns `text` after the default passes, or after `passes`, which commas separate.

    `format` is "mlir", "llvm" or "sil", and by default told from the text. `models` are YAML texts.
    """
    return _rewrite(text, format, passes, models)[0]


def remarks(
    text: str, *, format: str | None = None, passes: str | None = None, models: Sequence[str] = ()
) -> list[Remark]:
    """Says what `optimize` does with the same arguments, and why it leaves the rest."""
    with _run(text, format, passes, models, _native.ALL_REMARKS) as (_, module):
        count = _library.tn_module_remark_count(module)
        return [
            Remark(
                found.kind == _native.REMARK_PASSED,
                str(found.function),
                found.location.line,
                str(found.location.source_line).strip(),
                found.message.decode(),
                found.cause.line,
                str(found.cause.source_line).strip(),
                reason=_library.tn_reason_name(found.reason).decode(),
                value=str(found.value),
                other=str(found.other),
                callee=str(found.callee),
                numbers=tuple(found.numbers),
                source_line=found.source.own_line,
                cause_source_line=found.cause_source.own_line,
                in_loop=found.in_loop,
                only_fails=found.only_fails,
            )
            for found in (_library.tn_module_remark(module, i) for i in range(count))
        ]
