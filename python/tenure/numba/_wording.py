"""Puts a remark about LLVM IR into the terms of the Python program."""

import ast
import functools
import linecache
import re

from ._recording import Place

_ADDS = {"append": "appended to", "extend": "added to", "add": "added to", "insert": "inserted in"}

# Words of a remark, and what to say. {it} names the object, and {at} the line of the cause.
_REASONS = {
    "moved to the stack, whenever": "{it} is on the stack whenever it has at most {number} bytes",
    "moved to the stack": "{it} is on the stack",
    "count skipped": "skipped while the object is on the stack",
    "object is on the stack": "the object is on the stack",
    "nothing reads it": "nothing reads {it}",
    " erased": "",
    "given to the caller": "{it} is {kept}{at}",
    "may keep it": "{it} is {passed}",
    "cannot be followed": "{it} is {stored}{at}",
    "call its function again": "tenure cannot see all that is called{at}, which might recurse",
    "recursive function": "{it} is made in a recursion, which could fill the stack",
    "does not suit the stack": "{it} is too large for the stack, or empty",
    "way to a failure": "{it} is made only to raise an exception",
    "would then skip its destructor": "{it} owns others, and a call{at} may release it",
    "destructor may do anything": "{it} owns memory that tenure cannot follow",
    "no release of it follows": "the object is {handed}{at}",
    "is not released on a path": "the object is {handed}{at}",
    "stored or consumed": "the object is {given}{at}",
    "reference is consumed": "the object is {given}{at}",
    "only reference": "the object could otherwise be freed{at}, while it is in use",
    "once it passes to": "which object a variable holds depends on the path taken{at}",
    "came with the value": "it releases an object that was made or fetched{at}",
    "last reference": "it may be the last release of an object that is needed{at}",
    "to cancel": "whether it is needed depends on the path taken",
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


def reword(message: str, subject: str, here: Place, cause: Place | None) -> str:
    """`subject` names the object of the remark, whose operation is `here`."""
    template = next((said for words, said in _REASONS.items() if words in message), None)
    at = ""
    if cause:
        at = (
            f" at line {cause.line}"
            if cause.file == here.file
            else f" at {cause.file}:{cause.line}"
        )
    if template is None:
        return re.sub(r'%("[^"]*"|[\w.$-]+)', "a variable", message.split(": ", 1)[-1]) + at
    actions = _actions(cause or here)
    stores, leaves, calls = (actions.get(key) for key in ("stores", "leaves", "calls"))
    return template.format(
        it=subject,
        at=at,
        number="".join(re.findall(r"\d+", message)),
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
