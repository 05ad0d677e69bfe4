import re

from .cases import family


def op(line):
    """Spells out `%t = map %a %b`, in which every value is a vector."""
    found = re.fullmatch(r"(%\w+ = )?(\w+)((?: %\w+)*)( // \w+)?", line)
    result, name, operands, comment = (part or "" for part in found.groups())
    names, kind = operands.split(), "memref<?xf64>"
    signature = f"({', '.join([kind] * len(names))}) -> {kind if result else '()'}"
    return f'{result}"array.{name}"({", ".join(names)}) {{work = 1}} : {signature}{comment}'


def function(*lines):
    body = (line if line.startswith(("^", "cf.", "return")) else op(line) for line in lines)
    return "\n".join(["func.func @f() {", *body, "}"])


def swap(old, *new):
    return [op(old), "\n".join(map(op, new))]


# ---- Deferring

BETWEEN = "write %own // between"
wrong = family(
    "fuse",
    function(
        *("%a = given", "%b = given", "%i = fetch", "%own = read"),
        *("%t = map %a", "%part = slice %t %i", BETWEEN, "store %own %part // reader"),
        "return // done",
    ),
    "defer %t done; defer %part done; apart %own %a done",
)
CHANGES = "this may change an operand of an array that is deferred"
wrong("between", CHANGES, code=swap(BETWEEN, "write %b // between"))
wrong("between", CHANGES, code=swap(BETWEEN, "unknown // between"))
wrong("between", CHANGES, code=swap(BETWEEN, "unknown %own // between"))
IN_MEMORY = "this needs a deferred array in memory"
wrong("between", IN_MEMORY, code=swap(BETWEEN, "read %t // between"))
wrong("between", IN_MEMORY, code=swap(BETWEEN, "store %part %b // between"))
wrong("part", IN_MEMORY, edits=["defer %part done; ", ""])
wrong("done", "this array cannot be computed later", code=["array.map", "array.checked_map"])
wrong("done", "this array cannot be computed later", edits=["defer %t done; ", ""])
wrong("done", "these arrays may overlap", "apart %a %b done")
wrong("done", "these arrays may overlap", code=swap("%own = read", "%own = alias %b"))
wrong("done", "this mark has the wrong number of arrays", "apart %a - done")
wrong("f", "a function of array operations may only be marked", "erase between")

wrong = family(
    "fuse",
    function(
        *("%own = read", "%view = unknown %own", "%other = read", "%t = map %view"),
        *("measure %t", "release %other // between", "reduce %t", "release %t", "return // done"),
    ),
    "defer %t done",
)
wrong("between", CHANGES, code=swap("release %other // between", "release %own // between"))

wrong = family(
    "fuse",
    function(
        *("%a = given", "%m = given", "%n = given", "%x = filter %a %m", "%y = filter %m %m"),
        *("%t = map %x %y", "reduce %t // sum", "masked_store %a %m %t // store", "return // done"),
    ),
    "defer %x done; defer %y done; defer %t done",
)
OTHER_MASK = "this cannot run in a loop over the mask"
wrong("t", OTHER_MASK, edits=["defer %y done; ", ""])
wrong("t", OTHER_MASK, edits=["; defer %t done", ""])
wrong("t", OTHER_MASK, code=swap("%y = filter %m %m", "%y = filter %m %n"))
wrong("sum", OTHER_MASK, code=swap("reduce %t // sum", "measure %t // sum"))
wrong("sum", OTHER_MASK, code=swap("reduce %t // sum", "update %n %t // sum"))
wrong("store", OTHER_MASK, edits=["defer %x done; defer %y done; ", ""])
STORE = "masked_store %a %m %t // store"
wrong("store", OTHER_MASK, code=swap(STORE, "masked_store %a %n %t // store"))

# ---- Overwriting

wrong = family(
    "fuse",
    function(
        *("%first = read", "%other = read"),
        "cf.br ^loop(%first, %other : memref<?xf64>, memref<?xf64>)",
        "^loop(%x: memref<?xf64>, %y: memref<?xf64>):",
        *("%t = map %x", "%next = map %t %y", "read %y // after"),
        "cf.br ^loop(%next, %y : memref<?xf64>, memref<?xf64>) // back",
    ),
    "defer %t back; overwrite %next %x back",
)
IN_USE = "the array that this overwrites may still be in use"
wrong("next", IN_USE, code=swap("read %y // after", "read %x // after"))
wrong("next", IN_USE, code=swap("%first = read", "%first = given"))
wrong("next", IN_USE, code=swap("%other = read", "%other = alias %first"))
wrong("next", IN_USE, code=swap("%other = read", "%other = unknown %first"))
wrong("next", IN_USE, code=["(%next, %y :", "(%next, %next :"])
wrong("next", CHANGES, code=swap("read %y // after", "reduce %t // after"))
wrong(
    "next",
    "this may read elements that it has overwritten",
    code=swap("%t = map %x", "%t = gather %x"),
)
wrong(
    "back",
    "this array cannot be built in the other",
    code=swap("%next = map %t %y", "%next = filter %t %y"),
)

# ---- Stores

wrong = family(
    "fuse",
    function(
        *("%a = given", "%i = fetch", "%j = fetch", "%z = zeros", "read %a // between"),
        *("%part = slice %z %i", "store %part %a", "%again = slice %z %i", "store %again %part"),
        "return // done",
    ),
    "clears %part %z done; same %again %part done",
)
wrong(
    "done",
    "these may be different views",
    code=swap("%again = slice %z %i", "%again = slice %z %j"),
)
UNCLEARED = "this array may be used before it is cleared"
wrong("done", UNCLEARED, code=swap("read %a // between", "read %z // between"))
wrong("done", UNCLEARED, code=swap("store %part %a", "store %part %z"))
wrong("done", UNCLEARED, code=swap("store %part %a", "update %part %a"))
wrong("done", UNCLEARED, code=swap("%z = zeros", "%z = map"))
