"""The parts of the C API that the package calls."""

import ctypes as c
from pathlib import Path


class Text(c.Structure):
    _fields_ = [("data", c.c_void_p), ("size", c.c_size_t)]

    def __str__(self) -> str:
        return c.string_at(self.data, self.size).decode(errors="replace") if self.size else ""


class Location(c.Structure):
    _fields_ = [
        ("file", c.c_char_p),
        ("line", c.c_uint32),
        ("column", c.c_uint32),
        ("source_line", Text),
    ]


class Diagnostic(c.Structure):
    _fields_ = [("location", Location), ("message", c.c_char_p)]


class Input(c.Structure):
    _fields_ = [
        ("file", c.c_char_p),
        ("text", c.c_char_p),
        ("size", c.c_size_t),
        ("format", c.c_int),
        ("split", c.c_bool),
    ]


class Options(c.Structure):
    _fields_ = [
        ("passes", c.c_char_p),
        ("jobs", c.c_uint),
        ("remarks", c.c_uint),
        ("final", c.c_bool),
        ("recomputable", c.c_void_p),
        ("user", c.c_void_p),
        ("check", c.c_bool),
        ("time_passes", c.c_bool),
        ("bisects", c.c_bool),
        ("bisect_limit", c.c_uint64),
        ("log", c.c_void_p),
        ("prints", c.c_bool),
    ]


class Source(c.Structure):
    _fields_ = [
        ("name", Text),
        ("file", Text),
        ("line", c.c_uint32),
        ("column", c.c_uint32),
        ("own_line", c.c_uint32),
    ]


class Remark(c.Structure):
    _fields_ = [
        ("kind", c.c_int),
        ("pass_name", c.c_char_p),
        ("function", Text),
        ("location", Location),
        ("message", c.c_char_p),
        ("cause", Location),
        ("source", Source),
        ("cause_source", Source),
        ("reason", c.c_int),
        ("value", Text),
        ("other", Text),
        ("callee", Text),
        ("numbers", c.c_uint64 * 2),
        ("in_loop", c.c_bool),
        ("only_fails", c.c_bool),
    ]


Sink = c.CFUNCTYPE(c.c_bool, c.c_void_p, c.c_void_p, c.c_size_t)
FORMATS = {None: 0, "mlir": 1, "llvm": 2, "sil": 3}
ERROR_MEMORY = 4
REMARK_PASSED, ALL_REMARKS = 1, 7

library = c.CDLL(str(Path(__file__).with_name("libtenure.so")))


def _declare(name: str, result: type | None, *arguments: type) -> None:
    function = getattr(library, name)
    function.restype, function.argtypes = result, arguments


_declare("tn_context_new", c.c_void_p)
_declare("tn_context_free", None, c.c_void_p)
_declare("tn_context_error", c.POINTER(Diagnostic), c.c_void_p)
_declare("tn_context_add_model", c.c_int, c.c_void_p, c.c_char_p, c.c_char_p, c.c_size_t)
_declare("tn_module_parse", c.c_int, c.c_void_p, c.POINTER(Input), c.POINTER(c.c_void_p))
_declare("tn_module_free", None, c.c_void_p)
_declare("tn_module_run", c.c_int, c.c_void_p, c.POINTER(Options))
_declare("tn_module_write", c.c_int, c.c_void_p, c.c_uint, Sink, c.c_void_p)
_declare("tn_module_remark_count", c.c_size_t, c.c_void_p)
_declare("tn_module_remark", Remark, c.c_void_p, c.c_size_t)
_declare("tn_reason_name", c.c_char_p, c.c_int)
_declare("tn_module_function", c.c_void_p, c.c_void_p, c.c_size_t)
_declare("tn_function_is_changed", c.c_bool, c.c_void_p)
