"""Has the checker judge a log that is written by hand.

A log has its edits on lines of their own, or between semicolons:

    $buffer = slot 16/8 id; $at = offset $buffer 8 after_begin; store %a %a $at pause

An operation is named by its result, or by a comment at the end of its line. New operations go
before the one that is named last.
"""

import re
from pathlib import Path

from conftest import TENURE, attempt

FIELDS = ["op", "value", "other", "number", "type", "place", "third", "constant"]
OPERATORS = ["add", "multiply", "equal", "at-most", "above", "same", "other", "and"]
SIGNATURES = {
    "erase": "op",
    "replace": "value other",
    "set": "op number value",
    "drop": "op number",
    "amount": "op constant",
    "off-frame": "op",
    "keep-call": "op",
    "split": "op number",
    "copy": "op place",
    "count": "op value place",
    "phi": "place",
    "slot": "type place",
    "offset": "value number place",
    "load": "type value place",
    "store": "type value other place",
    "barrier": "value place",
    "slot-for": "op type place",
    "drop-tail": "op",
    "guard": "op value other",
    "begin": "value place",
    "hold": "op",
    "take": "constant place",
    "give": "value constant place",
    "area-slot": "op value number type place",
    "compute": "number value other constant place",
    "destroy": "op value other place",
    "copy-bytes": "value other third place",
    "load-count": "type value place",
    "freeze": "value place",
    "private": "op",
    **dict.fromkeys(["open", "claim"], "place"),
    **dict.fromkeys(["close", "offer"], "value place"),
    "make": "value other constant place",
    **dict.fromkeys(["defer", "costly"], "value place"),
    **dict.fromkeys(["overwrite", "apart", "same", "clears"], "value other place"),
}


ATTRIBUTES = ["amount", "off-frame", "drop-tail", "keep-call", "hold", "inline", "private"]
ROUTINES = ["destroy", "nothing", "begin", "freeze", "barrier", "copy-bytes", "take", "give"]
ROUTINES += ["open", "close", "offer", "claim", "make"]
ROUTINES += ["defer", "costly", "overwrite", "apart", "same", "clears"]
# The kind of edit that a word stands for, and the fields that it implies.
SHORTHANDS = {
    "drop": ("set", {}),
    "count": ("copy", {}),
    "slot-for": ("slot", {}),
    "area-slot": ("slot", {}),
    "load-count": ("load", {"number": "1"}),
    **{name: ("attribute", {"number": str(i)}) for i, name in enumerate(ATTRIBUTES)},
    **{name: ("call", {"number": str(i)}) for i, name in enumerate(ROUTINES)},
    "destroy": ("call", {"number": "0", "third": "null"}),
}


def lines_by_name(text):
    lines = {}
    for number, line in enumerate(text.splitlines(), 1):
        for pattern in r"^\s*%(\w+) =", r"(?:;|//) (\w+)$", r"^\s*(?:define|func.func).* @(f)\(":
            if found := re.search(pattern, line):
                lines[found[1]] = number
    return lines


def encode(log, lines):
    made, records = {}, []
    for edit in filter(str.strip, re.split(r"[;\n]", log)):
        name, _, edit = edit.rpartition("=")
        kind, *words = edit.split()
        made[name.strip()] = f"${len(records)}"
        record = dict.fromkeys(FIELDS, "-")
        for field, word in zip(SIGNATURES[kind.lstrip("!")].split(), words, strict=True):
            is_line = field in ("op", "place") and word not in (*made, "-")
            record[field] = str(lines[word] if is_line else made.get(word, word))
        if kind == "compute":
            record["number"] = str(OPERATORS.index(record["number"]))
        general, implied = SHORTHANDS.get(kind.lstrip("!"), (kind.lstrip("!"), {}))
        records.append(
            " ".join(["!" * kind.startswith("!") + general, *(record | implied).values()])
        )
    return "\n".join(records)


def judge(name, text, log, model=None):
    """Gives the name of the line that the checker objects to, and its message; or None."""
    lines, files = lines_by_name(text), {"input": text} | ({"model": model} if model else {})
    for file, content in files.items():
        Path(file).write_text(content)
    program = Path(TENURE).parent / "tests/apply_log"
    done = attempt(program, name, *files, stdin=encode(log, lines))
    assert done.returncode == 0, done.stderr
    if not done.stderr:
        assert done.stdout != text
        return None
    line, message = done.stderr.strip().split(": ", 1)
    return next((name for name in reversed(lines) if lines[name] == int(line)), line), message
