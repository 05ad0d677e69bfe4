"""Puts a remark about LLVM IR into the terms of the Python program."""

import ast
import functools
import linecache
import os
import re
import sys
from typing import NamedTuple

import tenure

from ._recording import Place

_ADDS = {"append": "appended to", "extend": "added to", "add": "added to", "insert": "inserted in"}

_FREED = "the object could otherwise be freed{at}, while it is in use"
_LAST = "it may be the last release of an object that is needed{at}"
_PATH = "whether it is needed depends on the path taken"

# What to say for a reason. {it} names the object, and {at} the line of the cause.
_REASONS = {
    "ON_STACK_IF_SMALL": "{it} is on the heap unless it has at most {number:,} bytes",
    "IN_AREA": "{it} is on the heap unless it has at most {number:,} bytes, and scratch space is free",
    "IN_CALLERS_REGION": "{it} is on the heap unless it has at most {number:,} bytes",
    "FUSED": "{it} is never stored: each element is computed where it is read{at}",
    "OVERWRITES_OPERAND": "it takes the place of an operand whenever that has its shape",
    "NEEDED_IN_MEMORY": "{call}{at} needs it in memory",
    "LIVES_PAST_BRANCH": "it is still needed after a branch or a loop{at}",
    "OPERAND_WRITTEN": "an operand may be written{at}, before it is read",
    "OPERAND_FREED": "an operand may point into an array that is freed{at}",
    "UNKNOWN_BEFORE_READER": "{call}{at}, which tenure cannot follow, comes before it is read",
    "BROADCAST": "it is broadcast{at}, and would be computed many times",
    "MAY_BE_BROADCAST": "it is costly, and may be broadcast{at}",
    "ON_STACK": "{it} is on the stack",
    "STACK_COUNT_SKIPPED": "skipped while the object is off the heap",
    "STACK_COUNT_ERASED": "the object is on the stack",
    "NEVER_READ": "nothing reads {it}",
    "RETAIN_ERASED": "",
    "RELEASE_ERASED": "",
    "NULL_COUNT_ERASED": "",
    "GIVEN_TO_CALLER": "{it} is {kept}{at}",
    "RESULTS_ESCAPE": "{it} is {kept}{at}",
    "CALLEE_MAY_KEEP": "{it} is {passed}",
    "ESCAPES": "{it} is {stored}{at}",
    "STACK_FULL": "{it} gets no slot, as the function's other temporaries take all the room",
    "MAY_CALL_BACK": "tenure cannot see all that {call}{at} runs, which might recurse",
    "RECURSES_WITHOUT": "the function may recurse{at} without {it}, and scratch space costs each call",
    "UNFIT_FOR_STACK": "{it} has a constant size that is too large for the stack, or is empty",
    "BEFORE_TAIL_CALL": "{it} gets no slot, as the function ends in a call{at} that may recurse",
    "ONLY_FOR_FAILURE": "{it} is made only to raise an exception",
    "CALLEE_MAY_RELEASE": "{it} owns others, and {call}{at} may release it",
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

_HOIST = "{hoist}"  # See `Advice.about`.
_MAKERS = re.compile(r"(.*\.)?((empty|zeros|ones|full)(_like)?|array|arange|copy)?")
_OUT = "let the caller make it once, and pass it in to be filled"
_REMEDIES = {
    "ONLY_FOR_FAILURE": "raise less often, or with a constant message",
    "ROUNDS_OVERLAP": "make two before the loop, fill them in turn and swap them",
    "TOO_MANY_OBJECTS": "move the body of the loop into a function of its own",
    "STACK_FULL": "split the function, since each has room of its own",
    "RECURSES_WITHOUT": "make it outside the recursion, and pass it down",
    "MAY_CALL_BACK": _OUT,
    # Of an array that is not fused.
    "LIVES_PAST_BRANCH": "compute it next to the statement that reads it",
    "OPERAND_WRITTEN": "move the write{at} below the last statement that reads it",
    "OPERAND_FREED": "keep the array that is freed{at} in use until then",
    "UNKNOWN_BEFORE_READER": "move {call}{at} above it",
}
# For an object that outlives its function, by what the deciding line does with it.
_OUTLIVING = {"GIVEN_TO_CALLER", "RESULTS_ESCAPE", "ESCAPES", "CALLEE_MAY_KEEP"}
_REMEDIES_BY_ACTION = {
    "appends": "make one array for all the results before the loop, and fill its rows",
    "stores": "copy into what is there already, as in `x[:] = ...`",
    "yields": "yield one array again and again, if no caller keeps an item",
    "returns": _OUT,
}


class Advice(NamedTuple):
    why: str
    remedy: str = ""

    def about(self, subject: str, here: Place, **fields: object) -> "Advice":
        hoist = f"call `{here.callee}` less often, or do its work in storage that is made once"
        if _MAKERS.fullmatch(here.callee):
            hoist = "make it once, outside the loop, and fill it in place"
        return Advice(*(each.format(it=subject, hoist=hoist, **fields) for each in self))


# For what only a measurement shows.
TOO_LARGE = Advice("{it} is larger than the {limit:,} bytes that it may have off the heap", _HOIST)
NO_ROOM = Advice("{it} is small, but earlier ones or outer calls take up its room", _HOIST)
HANDED_ON = Advice("{it} is returned, and the caller keeps it or finds it too large", _OUT)
NOT_INLINED = Advice("{it} is the result of {callee}, which is not inlined", _HOIST)
OVERLAP = Advice(
    "the target overlaps what is read, so the result goes through a temporary",
    "write into a second array, and swap the two",
)
FROM_PYTHON = Advice(
    "Python makes a jitclass instance or a typed container, or passes a list or a set",
    "make such objects once, or in compiled code",
)


def short_name(place: Place) -> str:
    """Without the working folder, or the one from which the file was imported."""
    folders = [os.getcwd(), *sorted(filter(None, sys.path), key=len, reverse=True)]
    folder = next((each for each in folders if place.file.startswith(each + os.sep)), None)
    return f"{place.file.removeprefix(f'{folder}{os.sep}')}:{place.line}"


def source(place: Place | None) -> str:
    return linecache.getline(place.file, place.line).strip() if place else ""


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


def _nodes_at(place: Place) -> list[ast.AST]:
    """From the outside in."""
    return [
        node
        for node in _nodes(_source_of(place))
        if getattr(node, "lineno", 1) <= place.line <= getattr(node, "end_lineno", 0)
    ]


def loop_around(place: Place) -> Place | None:
    kinds = ast.For, ast.While, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp
    loops = [node for node in _nodes_at(place) if isinstance(node, kinds)]
    return Place(place.file, loops[-1].lineno) if loops else None


def _action(place: Place) -> tuple[str, str]:
    """What the source at `place` does that keeps an object alive, and the words for that."""
    found = "", ""
    for node in _nodes_at(place):
        match node:
            case ast.Return() | ast.Lambda():
                found = "returns", "returned"
            case ast.Yield():
                found = "yields", "yielded"
            case ast.Call(func=ast.Attribute(value=owner, attr=method)) if method in _ADDS:
                found = "appends", f"{_ADDS[method]} `{ast.unparse(owner)}`"
            case ast.ListComp() if place.callee == ".append":
                found = "appends", "put in a list"
            case ast.Subscript(ctx=ast.Store(), value=owner):
                found = "stores", f"stored in `{ast.unparse(owner)}`"
            case ast.Attribute(ctx=ast.Store()):
                found = "stores", f"stored in `{ast.unparse(node)}`"
    return found


def is_stored_at(place: Place) -> bool:
    return _action(place)[0] in ("appends", "stores")


def advise(remark: tenure.Remark, subject: str, here: Place, cause: Place | None) -> Advice:
    """`subject` names the object of the remark, whose operation is `here`."""
    at, decider = "", cause or here
    if cause:
        at = f" at line {cause.line}" if cause.file == here.file else f" at {short_name(cause)}"
    action, done = _action(decider)
    stores = done if is_stored_at(decider) else ""
    callee = f"`{cause.callee}`" if cause and cause.callee else ""
    keeper = callee if callee and decider != here else name_of(remark.callee)
    words = {
        "at": at,
        "call": callee or "the statement",
        "number": remark.numbers[0],
        "kept": done or (f"handed on by {callee}" if callee else "made reachable for the caller"),
        "handed": done or "not released on a path that leaves the function",
        "passed": stores + at if stores else f"passed to {keeper}{at}, which may keep it",
        "given": done or "stored or handed on",
        "stored": stores or "stored where tenure cannot follow it",
    }
    remedy = _REMEDIES.get(remark.reason, _HOIST)
    if remark.reason in _OUTLIVING and (stores or remark.reason != "CALLEE_MAY_KEEP"):
        remedy = _REMEDIES_BY_ACTION.get(action, remedy)
    reason = remark.message.split(": ", 1)[-1].replace("{", "{{").replace("}", "}}")
    advice = Advice(_REASONS.get(remark.reason, reason + "{at}"), remedy)
    return advice.about(subject, here, **words)


def name_of(symbol: str) -> str:
    """Names the function that has a mangled `symbol`."""
    name, rest = "", symbol.removeprefix("_ZN")
    while found := re.match(r"\d+", rest):
        end = found.end() + int(found[0])
        name, rest = rest[found.end() : end], rest[end:]
    if not symbol.startswith("_ZN"):
        return f"`{symbol}`" if symbol else "code that is called through a pointer"
    is_plain = name and not symbol.startswith("_ZN5numba") and not re.search("_3c|^__", name)
    return f"`{name}`" if is_plain else "Numba's code for this line"
