"""Logs that have a callee make its results in its caller's region."""

from .cases import family

POOL = "{version: 2, name: host, format: llvm, stack: {areas: pool}}"
MODULE = """target datalayout = "e-i64:64"
    target triple = "x86_64-pc-linux-gnu"
    declare ptr @NRT_MemInfo_alloc_aligned(i64, i32)
    declare void @NRT_decref(ptr)
    declare void @unknown()
    @saved = global ptr null
    define linkonce_odr ptr @maker(i64 %size) {
      %made = call ptr @NRT_MemInfo_alloc_aligned(i64 %size, i32 32)
      ret ptr %made
    }
    """
NOT_CLAIMED = "nothing is certain to claim this offer at once"

# ---- The lender

wrong = family(
    "lend",
    MODULE
    + """define void @f(i64 %n, i1 %c) {
      %p = call ptr @maker(i64 %n)
      call void @unknown() ; use
      call void @NRT_decref(ptr %p)
      br i1 %c, label %early, label %late
    early:
      ret void ; leave
    late:
      ret void ; done
    }""",
    "$r = open p; offer $r p; close $r leave; close $r done",
    model=POOL,
)
wrong("f", "this function may not use a region", model=None)
wrong(
    "f",
    "an object in this function's region may outlive it, or be freed",
    code=["call void @unknown() ; use", "store ptr %p, ptr @saved ; use"],
)
wrong("use", NOT_CLAIMED, "offer $r use")
wrong("p", NOT_CLAIMED, code=["linkonce_odr ptr", "ptr"])
wrong("use", "a region may only be closed by its owner, on returning", "close $r use")
wrong("leave", "the region is not opened once, and closed here", edits=["close $r leave; ", ""])

# ---- The callee

HEADER = int("".join(reversed("211341")), 8)  # Count, 0, 0, data, size, 0.
wrong = family(
    "lend",
    MODULE
    + """define linkonce_odr ptr @f(i64 %n, i64 %m) {
      call void @unknown() ; first
      %p = call ptr @NRT_MemInfo_alloc_aligned(i64 %n, i32 32)
      ret ptr %p
    }
    define ptr @caller() {
      %result = call ptr @f(i64 8, i64 8)
      ret ptr %result
    }""",
    f"""private f; $r = claim first; $new = make $r %n {HEADER} p
    $is_made = compute other $new - 0 p; guard p $is_made $new""",
    model=POOL,
)
NOT_FIRST = "an offer must be claimed first of all, by a private function"
wrong("first", NOT_FIRST, edits=["private f; ", ""])
wrong("p", NOT_FIRST, edits=["claim first", "claim p"])
wrong("p", "this is skipped, though the region may not have given", edits=["other", "same"])
UNLIKE = "the region's object is not like the one that this makes"
wrong("p", UNLIKE, edits=["$r %n", "$r %m"])
wrong("p", UNLIKE, edits=[str(HEADER), str(HEADER + 8)])
wrong("p", UNLIKE, code=["i64 %n, i32 32", "i64 %n, i32 128"])
