"""Logs that make a parameter borrowed, or lend an argument to one."""

from .cases import changed, family

MODEL = """
version: 2
name: cell
format: llvm
counting:
  {arguments: owned, references: stay-with-names, finalizers: hidden, freeing: iterative,
   failures: leak}
functions:
  hold: retain
  drop: release
  drop_other: release
  make: {effects: [], result-owns: 1}
  unique: {effects: observe, operands: borrow}
  look: {effects: use, operands: borrow, allocates: nothing}
  log: {effects: [], operands: ignore}
  fail: {effects: [], fails: true}
"""
DECLARED = "".join(
    f"declare void @{name}(ptr) nounwind\n"
    for name in ["hold", "drop", "drop_other", "make", "unique", "look", "log", "fail", "unknown"]
)
OUTLIVES = "an object that could die before this now outlives it"

wrong = family(
    "borrow",
    DECLARED
    + """define void @f(ptr %p, ptr %q, i1 %c) { ; f
      %slot = alloca i64
      call void @look(ptr %p) ; before
      call void @drop(ptr %p) ; down
      call void @look(ptr %q) ; after
      call void @drop(ptr %q) ; other
      ret void ; done
    }""",
    "borrow down %p 0; erase down",
    MODEL,
)
wrong("f", "gives up a reference too many", edits=["; erase down", ""])
wrong("f", "this parameter cannot be borrowed", edits=["borrow down", "borrow before"])
wrong("f", "this parameter cannot be borrowed", code=["define void", "define weak void"])
wrong("f", "the log does not account for a change here", edits=["borrow down", "!borrow down"])
wrong("f", "no part of lending", edits=["erase down", "compute same %p - 0 down; erase down"])
wrong("f", "was never released", code=["@drop(ptr %p)", "@drop(ptr %q)"])
wrong("f", "may be left without releasing", code=["@look(ptr %p)", "@fail(ptr null)"])
wrong("after", OUTLIVES, code=["@look(ptr %q)", "@make(ptr null)"])
wrong("after", OUTLIVES, code=["@look(ptr %q)", "@unique(ptr %q)"])
wrong("after", OUTLIVES, code=["@look(ptr %q)", "@unknown(ptr null)"])
wrong("after", OUTLIVES, code=["@look(ptr %q)", "@log(ptr null)"])
wrong(
    "other",
    "frees a chain link by link",
    code=["call void @look(ptr %q)", ""],
    model=changed(MODEL, " freeing: iterative,", ""),
)
wrong(
    "other",
    "would leave the thunk's frame",
    code=["call void @drop(ptr %q)", "musttail call void @look(ptr %q)"],
)
wrong("after", OUTLIVES, model=changed(MODEL, " finalizers: hidden,", ""))
wrong(
    "other",
    "now dies after it",
    code=["call void @look(ptr %q)", ""],
    model=changed(MODEL, " finalizers: hidden,", ""),
)
wrong("before", "may keep a parameter", code=["call void @look(ptr %p)", "store ptr %p, ptr %q"])
wrong(
    "before", "may give a stack slot", code=["call void @look(ptr %p)", "store ptr %slot, ptr %q"]
)
wrong(
    "down",
    "not the release that the callers now make",
    edits=["borrow down", "borrow other"],
    code=["@drop(ptr %q)", "@drop_other(ptr %q)"],
)

WALK = """define void @NAME(ptr %p) { ; NAME
    entry:
      br label %loop
    loop:
      %at = phi ptr [ %p, %entry ], [ %next, %step ]
      %is_end = icmp eq ptr %at, null
      br i1 %is_end, label %out, label %step ; test
    step:
      %next = load ptr, ptr %at
      call void @hold(ptr %next) ; up
      call void @drop(ptr %at) ; down
      br label %loop
    out:
      ret void
    }
"""
wrong = family(
    "borrow", DECLARED + changed(WALK, "NAME", "f"), "borrow down %p 1; erase up; erase down", MODEL
)
wrong("test", "may be null, and its callers do not test", edits=["%p 1", "%p 0"])
wrong("down", "frees a chain link by link", model=changed(MODEL, " freeing: iterative,", ""))

wrong = family(
    "borrow",
    DECLARED
    + changed(WALK, "NAME", "walk")
    + """define void @f(ptr %p, ptr %q) { ; f
      call void @walk(ptr %p) ; call
      call void @look(ptr %q) ; after
      ret void ; done
    }""",
    """lend call; $none = compute same %p - 0 after; $drop = release call 0 after
    guard $drop $none -""",
    MODEL,
)
UNPAIRED = "this call is not followed by its thunk's releases"
wrong("call", UNPAIRED, edits=["guard $drop $none -", ""])
wrong("call", UNPAIRED, edits=["same %p", "same %q"])
wrong("call", UNPAIRED, edits=["0 after", "0 done"])
wrong(
    "call",
    "this cannot lend its arguments",
    edits=["after", "done"],
    code=["call void @walk", "musttail call void @walk", "call void @look(ptr %q)", ""],
)
