"""Logs that erase, add or split counts."""

from .cases import changed, family

# ---- Counts, and the log itself

wrong = family(
    "refcount",
    """declare void @NRT_incref(ptr)
    declare void @NRT_decref(ptr)
    define i64 @f(ptr %p, ptr %q) { ; f
      call void @NRT_incref(ptr %p) ; up
      %v = load i64, ptr %q
      %w = load i64, ptr %q
      call void @NRT_decref(ptr %p) ; down
      ret i64 %v ; done
    }""",
    "erase up; erase down",
)
wrong("v", "this may read a count", code=["%v = load i64, ptr %q", "%v = load i64, ptr %p"])
wrong("f", "leaks a reference", edits=["erase up; ", ""])
wrong("done", "differ here in more than their counts", "replace %v %w")
wrong("done", "this pass may not make such an edit", "set done 0 %v")
wrong("up", "the log does not account for a change here", edits=["erase", "!erase"])
wrong("w", "the log does not account for a change here", "$a = !count v %p w; erase $a")

# ---- Releases on paths that fail

wrong = family(
    "cleanup",
    """declare ptr @NRT_MemInfo_alloc(i64)
    declare void @NRT_decref(ptr)
    define i32 @f(ptr %excinfo, ptr %p, i1 %ok) { ; f
      %a = call ptr @NRT_MemInfo_alloc(i64 8)
      %other = load ptr, ptr %p
      br i1 %ok, label %done, label %fail
    fail:
      %message = load ptr, ptr %p
      store ptr @f, ptr %excinfo
      ret i32 1 ; failed
    done:
      call void @NRT_decref(ptr %a) ; down
      ret i32 0 ; succeeded
    }""",
    "count down %a failed",
)
HAZARD = "this failure may need an object that is now released, or break it"
BRANCH = ["label %fail\n", "label %fail ; branch\n"]
wrong("branch", HAZARD, code=[*BRANCH, "store ptr @f,", "store ptr %message,"])
wrong(
    "branch",
    HAZARD,
    code=[
        *BRANCH,
        *["@NRT_MemInfo_alloc(i64 8)", "@NRT_MemInfo_new_varsize_dtor(i64 8, ptr @f)"],
        *["load ptr, ptr %p\n      br", "call ptr @NRT_MemInfo_varsize_realloc(ptr %a, i64 9)\nbr"],
    ],
)
wrong("a", "gives up a reference too many", "count down %a failed")
wrong("message", "may be used after this new release", edits=["failed", "message"])
wrong("succeeded", "on a path that may succeed", edits=["failed", "succeeded"])
wrong("other", "a value of unknown ownership", edits=["%a", "%other"])
wrong(
    "keep",
    "may keep a reference that a new release gives up",
    code=["%other = load ptr, ptr %p", "store ptr %a, ptr %p ; keep"],
)
wrong(
    "failed",
    "no release that a failure is known to lack",
    edits=["count down", "count up"],
    code=["%other = load ptr, ptr %p", "call void @NRT_incref(ptr %p) ; up"],
)
wrong(
    "f",
    "may be of an undefined value",
    edits=["%a", "%b"],
    code=["    fail:", "fail:\n %b = phi ptr [ undef, %0 ]"],
)
wrong(
    "test",
    "the result of a call that has failed",
    code=[
        "%a = call ptr @NRT_MemInfo_alloc(i64 8)",
        "%slot = alloca ptr\n %status = call i32 @make(ptr %slot)\n %a = load ptr, ptr %slot",
        "label %done, label %fail",
        "label %done, label %fail ; test",
        "declare ptr @NRT_MemInfo_alloc(i64)",
        "declare i32 @make(ptr %retptr)",
    ],
)

# ---- Counts that are split in two

wrong = family(
    "split",
    """declare void @NRT_decref(ptr)
    define void @f(ptr %p, ptr %q, i1 %c) { ; f
    entry:
      br i1 %c, label %other, label %join
    other:
      br label %join
    join:
      %v = phi ptr [ %p, %entry ], [ %q, %other ]
      call void @NRT_decref(ptr %v) ; down
      ret void
    }""",
    """$a = phi v; $b = phi v; set $a 0 %p; set $b 1 %q
    $no_a = compute same $a - 0 down; $first = count down $a down; guard $first $no_a -
    $no_b = compute same $b - 0 down; $second = count down $b down; guard $second $no_b -
    erase down""",
)
wrong("v", "are not that value and null", edits=["set $b 1 %q", "set $b 1 %p"])
wrong("v", "are not that value and null", edits=["set $b 1 %q", "set $b 1 %q; set $a 1 %q"])
wrong("v", "are not that value and null", edits=["; set $b 1 %q", ""])
wrong(
    "v",
    "halved before it is defined",
    code=["call void @NRT_decref(ptr %v)", "%w = load ptr, ptr %v\n call void @NRT_decref(ptr %w)"],
)
wrong("f", "no part of splitting a count", edits=["guard $second $no_b", "guard $second $no_a"])
wrong("f", "no part of splitting a count", edits=["erase down", ""])
wrong(
    "keep",
    "takes a reference from a value that was halved",
    code=["ret void", "store ptr %v, ptr %p ; keep\n ret void"],
)

# ---- Scopes

PINNING = """
version: 2
name: pinning
format: llvm
counting: {arguments: held, exceptions: none}
functions:
  hold: retain
  drop: release
  pin: promise
  unpin: promise-end
  peek: {effects: observe}
  look: {effects: use}
"""
wrong = family(
    "guaranteed",
    """define void @f(ptr %p, ptr %other, i1 %c) {
      call void @hold(ptr %p) ; up
      call void @look() ; early
      %pair = call {ptr, i8} @pin(ptr %p)
      %q = extractvalue {ptr, i8} %pair, 0
      %token = extractvalue {ptr, i8} %pair, 1
      br label %inside
    inside:
      call void @use(ptr %q) ; use
      br i1 %c, label %inside, label %out ; again
    out:
      call void @unpin(i8 %token) ; end
      call void @drop(ptr %p) ; down
      ret void ; done
    }""",
    "erase up; erase down; erase end; erase token; replace %q %p; erase q; erase pair",
    PINNING,
)
wrong("early", "this was erased, but is no part of a scope", "erase early")
wrong("use", "this now uses another object", edits=["%q %p", "%q %other"])
wrong("down", "this release was erased without its retain", edits=["erase up;", ""])
wrong("down", "this may free an object whose retain was erased", edits=["erase down;", ""])
wrong("early", "outside any scope", code=["@look", "@unknown"])
wrong("use", "this may read a count that the rewrite has changed", code=["@use", "@peek"])
wrong("use", "an exception from here", model=changed(PINNING, ", exceptions: none", ""))
wrong("use", "this gives up the reference whose retain was erased", code=["@use", "@drop"])
wrong(
    "again",
    "this loop gives up the reference whose retain was erased",
    code=["@use", "@drop", "call void @look()", "call void @hold(ptr %p)"],
)
wrong("again", "what was erased differs between the paths", "erase use", code=["@use", "@hold"])
wrong(
    "done",
    "what was erased does not balance on a path to here",
    edits=["erase down;", ""],
    code=["call void @drop(ptr %p)", ""],
)
