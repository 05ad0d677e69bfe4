"""Prints and parses modules, without the bytes of their large constants.

Numba embeds each global array of under 1 MB, and links a copy into every caller. Printing those
takes far longer than all the code does, and tenure does not need their contents. So LLVM's linker
puts a one-byte stand-in in each one's place, and later puts the real one back.
"""

import zlib
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm

_LARGE = 1 << 15  # Bytes.


def _is_table(variable: Any) -> bool:
    if not variable.name.startswith(".const.array.data") or variable.is_declaration:
        return False
    kind = variable.global_value_type
    return bool(kind.is_array and kind.element_count >= _LARGE)


def _set_linkages(module: Any, linkages: dict[str, Any]) -> None:
    for variable in module.global_variables:
        if variable.name in linkages:
            variable.linkage = linkages[variable.name]


class Text:
    """The text of a module, and the way back from an edit of that text."""

    def __init__(self, module: Any) -> None:
        # With typed pointers, a stand-in would need the table's own type.
        variables = module.global_variables if llvm.llvm_version_info[0] > 15 else []
        self._linkages = {each.name: each.linkage for each in variables if _is_table(each)}
        self._name, self._tables = module.name, module.clone() if self._linkages else None
        if self._linkages:
            code, stand_ins = module.clone(), (f'@"{n}" = constant i8 0' for n in self._linkages)
            _set_linkages(code, dict.fromkeys(self._linkages, "weak_any"))
            module = llvm.parse_assembly("\n".join(stand_ins))
            module.link_in(code)
        self.original = str(module)

    def parse_later(self, text: str) -> Callable[[], Any]:
        """Most modules are never linked into another, and so wait for good. Drops `original`."""
        packed, self.original = zlib.compress(text.encode(), 1), ""
        return lambda: self.parse(zlib.decompress(packed).decode())

    def parse(self, text: str) -> Any:
        module = llvm.parse_assembly(text)
        module.name = self._name
        if self._tables is None:
            return module
        # The linker takes nothing internal that is not used, and prefers a strong definition.
        for value in (*self._tables.functions, *self._tables.global_variables):
            if not value.is_declaration:
                value.linkage = "external" if value.name in self._linkages else "internal"
        _set_linkages(module, dict.fromkeys(self._linkages, "weak_any"))
        module.link_in(self._tables, preserve=True)
        _set_linkages(module, self._linkages)
        return module
