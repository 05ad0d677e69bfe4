"""Puts a remark about LLVM IR into the terms of the Python program."""

import ast
import functools
import linecache
import re

import tenure

from ._recording import Place

_ADDS = {"append": "appended to", "extend": "added to", "add": "added to", "insert": "inserted in"}

_FREED = "the object could otherwise be freed{at}, while it is in use"
_LAST = "it may be the last release of an object that is needed{at}"
_PATH = "whether it is needed depends on the path taken"

# What to say for a reason. {it} names the object, and {at} the line of the cause.
_REASONS = {
    "ON_STACK_IF_SMALL": "{it} is on the stack whenever it has at most {number} bytes",
    "FUSED": "{it} is never stored: each element is computed where it is read{at}",
    "OVERWRITES_OPERAND": "it takes the place of an operand whenever that has its shape",
    "NEEDED_IN_MEMORY": "it is needed in memory{at}",
    "LIVES_PAST_BRANCH": "it is still needed after a branch or a loop{at}",
    "OPERAND_WRITTEN": "an operand may be written{at}, before it is read",
    "OPERAND_FREED": "an operand may point into an array that is freed{at}",
    "UNKNOWN_BEFORE_READER": "a statement{at} that tenure cannot follow comes before it is read",
    "BROADCAST": "it is broadcast{at}, and would be computed many times",
    "MAY_BE_BROADCAST": "it is costly, and may be broadcast{at}",
    "ON_STACK": "{it} is on the stack",
    "IN_AREA": "{it} is in the thread's scratch area whenever it has at most {number} bytes",
    "STACK_COUNT_SKIPPED": "skipped while the object is off the heap",
    "STACK_COUNT_ERASED": "the object is on the stack",
    "NEVER_READ": "nothing reads {it}",
    "RETAIN_ERASED": "",
    "RELEASE_ERASED": "",
    "NULL_COUNT_ERASED": "",
    "GIVEN_TO_CALLER": "{it} is {kept}{at}",
    "CALLEE_MAY_KEEP": "{it} is {passed}",
    "ESCAPES": "{it} is {stored}{at}",
    "MAY_CALL_BACK": "tenure cannot see all that is called{at}, which might recurse",
    "RECURSES_WITHOUT": "the function may recurse{at} without {it}, and scratch space costs each call",
    "UNFIT_FOR_STACK": "{it} is too large for the stack, or empty",
    "ONLY_FOR_FAILURE": "{it} is made only to raise an exception",
    "CALLEE_MAY_RELEASE": "{it} owns others, and a call{at} may release it",
    "DESTRUCTOR_UNKNOWN": "{it} owns memory that tenure cannot follow",
    "NO_RELEASE": "the object is {handed}{at}",
    "PATH_WITHOUT_RELEASE": "the object is {handed}{at}",
    "STORED_OR_CONSUMED": "the object is {given}{at}",
    "CONSUMED": "the object is {given}{at}",
    "ONLY_BEFORE_UNKNOWN": _FREED,
    "ONLY_BEFORE_RELEASE": _FREED,
    "NEEDED_AFTER_PHI": "which object a variable holds depends on the path taken{at}",
    "REFERENCE_CAME_WITH_VALUE": "it releases an object that was made or fetched{at}",
    "LAST_AND_USED": _LAST,
    "LAST_BEFORE_UNKNOWN": _LAST,
    "LAST_BEFORE_OPERATION": _LAST,
    "NO_RELEASE_TO_CANCEL": _PATH,
    "NO_RETAIN_TO_CANCEL": _PATH,
}


@functools.lru_cache(maxsize=8)
def _nodes(source: str) -> list[ast.AST]:
    try:
        return list(ast.walk(ast.parse(source)))
    except SyntaxError:  # The file has changed since it was run.
        return []


def _source_of(place: Place) -> str:
    return "".join(linecache.getlines(place.file))


@functools.lru_cache(maxsize=8)
def _definitions(source: str) -> dict[int, int]:
    return {
        node.decorator_list[0].lineno: node.lineno
        for node in _nodes(source)
        if isinstance(node, ast.FunctionDef) and node.decorator_list
    }


def past_decorators(place: Place) -> Place:
    """Numba puts a function's arguments on the line of its first decorator."""
    return place._replace(line=_definitions(_source_of(place)).get(place.line, place.line))


def _actions(place: Place | None) -> dict[str, str]:
    """What the source at `place` does that can keep an object alive. Inner expressions win."""
    found: dict[str, str] = {}
    if place is None:
        return found
    calls = []
    for node in _nodes(_source_of(place)):
        first, last = getattr(node, "lineno", 0), getattr(node, "end_lineno", 0)
        if not first <= place.line <= last:
            continue
        match node:
            case ast.Return() | ast.Lambda():
                found["leaves"] = "returned"
            case ast.Yield():
                found["leaves"] = "yielded"
            case ast.Call(func=ast.Attribute(value=owner, attr=method)) if method in _ADDS:
                found["stores"] = f"{_ADDS[method]} `{ast.unparse(owner)}`"
            case ast.Call(func=callee):
                calls.append(f"`{ast.unparse(callee)}`")
            case ast.Subscript(ctx=ast.Store(), value=owner):
                found["stores"] = f"stored in `{ast.unparse(owner)}`"
            case ast.Attribute(ctx=ast.Store()):
                found["stores"] = f"stored in `{ast.unparse(node)}`"
    if calls:
        found["calls"] = "passed to " + " or ".join(dict.fromkeys(calls))
    return found


def reword(remark: tenure.Remark, subject: str, here: Place, cause: Place | None) -> str:
    """`subject` names the object of the remark, whose operation is `here`."""
    template = _REASONS.get(remark.reason)
    at = ""
    if cause:
        at = (
            f" at line {cause.line}"
            if cause.file == here.file
            else f" at {cause.file}:{cause.line}"
        )
    if template is None:
        return remark.message.split(": ", 1)[-1] + at
    actions = _actions(cause or here)
    stores, leaves, calls = (actions.get(key) for key in ("stores", "leaves", "calls"))
    return template.format(
        it=subject,
        at=at,
        number=remark.numbers[0],
        kept=stores or leaves or "made reachable for the caller",
        handed=stores or leaves or "not released on a path that leaves the function",
        passed=f"{stores}{at}" if stores else f"{calls or 'passed to code'}{at}, which may keep it",
        given=stores or leaves or "stored or handed on",
        stored=stores or "stored where tenure cannot follow it",
    )


def inside(symbol: str) -> str:
    """Names the function that has a mangled `symbol`."""
    name, rest = "", symbol.removeprefix("_ZN")
    while found := re.match(r"\d+", rest):
        end = found.end() + int(found[0])
        name, rest = rest[found.end() : end], rest[end:]
    is_plain = name and not symbol.startswith("_ZN5numba") and not re.search("_3c|^__", name)
    return f"inside `{name}`" if is_plain else "inside Numba's code for this line"
