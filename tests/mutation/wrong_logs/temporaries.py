"""Logs that take an allocation off the heap, or use its block again."""

from .cases import family

IDLE = 2**62


def allocating(body):
    return f"""target datalayout = "e-i64:64"
    target triple = "x86_64-pc-linux-gnu"
    declare ptr @malloc(i64)
    declare void @_ZdlPv(ptr)
    declare void @free(ptr)
    declare void @NRT_incref(ptr)
    declare void @NRT_decref(ptr)
    declare ptr @NRT_MemInfo_new_varsize_dtor(i64, ptr)
    declare ptr @NRT_MemInfo_varsize_realloc(ptr, i64)
    declare ptr @NRT_MemInfo_alloc_aligned(i64, i32)
    @saved = global ptr null
    define void @look(ptr %x) {{
      %word = load i64, ptr %x
      ret void
    }}
    define void @put(ptr %x, ptr %into) {{
      store ptr %x, ptr %into
      ret void
    }}
    define void @dispose(ptr %x) {{
      call void @free(ptr %x)
      ret void
    }}
    define void @let_go(ptr %x) {{
      call void @NRT_decref(ptr %x)
      ret void
    }}
    define ptr @f(i64 %n, ptr %out, i1 %c) {{
    entry:
      %local = alloca ptr
      br label %loop ; first
    loop:
      {body}
      br i1 %c, label %loop, label %exit ; again
    exit:
      ret ptr null ; done
    }}"""


wrong = family(
    "temporaries",
    allocating(
        """%old = phi ptr [ null, %entry ], [ %p, %loop ]
      %p = call ptr @malloc(i64 %n)
      tail call void @look(ptr %p) ; use
      call void @free(ptr %p) ; free"""
    ),
    """hold f; $slot = slot-for p 64/16 local; drop-tail use
    $same = compute same %p $slot 0 free; guard free $same -
    $fits = compute at-most %n - 64 p; $taken = guard p $fits $slot; begin $slot $taken""",
)
ESCAPES = "this may be reached after its slot is gone"
USE = "@look(ptr %p)"
STRAY = "the new code here touches memory that it has no business with"
wrong("p", ESCAPES, code=["ret ptr null", "ret ptr %p"])
wrong("p", ESCAPES, code=[USE, "@unknown(ptr %p)"])
wrong("p", ESCAPES, code=[USE, "@put(ptr %p, ptr %out)"])
wrong(
    "p",
    ESCAPES,
    code=[USE, "@put(ptr %p, ptr %local)", "br i1", "store ptr %local, ptr @saved\nbr i1"],
)
wrong("p", ESCAPES, code=["br i1", "%k = ptrtoint ptr %p to i64\nstore i64 %k, ptr %out\nbr i1"])
NUMBER = "%k = ptrtoint ptr %p to i64\n"
for leak in [
    NUMBER + "%digit = lshr i64 %k, 4\n%at = getelementptr i8, ptr %out, i64 %digit",
    NUMBER + "%is_low = icmp ult i64 %k, %n",
    NUMBER + "%b = ptrtoint ptr %out to i64\n%d = sub i64 %k, %b\n%half = lshr i64 %d, 1",
    "%guess = inttoptr i64 %n to ptr\n%is_low = icmp ult ptr %p, %guess",
    "store ptr %p, ptr %local\n%byte = load i8, ptr %local\n%is_odd = trunc i8 %byte to i1",
]:
    wrong("p", ESCAPES, code=["br i1", leak + "\nbr i1"])
wrong("p", "the slot is less aligned", code=["load i64, ptr %x", "load i64, ptr %x, align 32"])
wrong("free", "of another family", code=["@free(ptr %p) ;", "@_ZdlPv(ptr %p) ;"])
wrong(
    "p",
    "no longer does its work",
    code=["declare void @free(ptr)", "define void @free(ptr) { ret void }"],
)
wrong("p", "a sanitizer may report", code=["i1 %c) {", "i1 %c) sanitize_thread {"])
wrong(
    "p", "may not share a slot", code=["br i1", "store i8 0, ptr %p, !llvm.access.group !{}\nbr i1"]
)
wrong("p", "a callee may free this", code=[USE, "@dispose(ptr %p)"])
wrong("use", "this is still a tail call", edits=["; drop-tail use", ""])
wrong("free", "this may free a slot", edits=["; guard free $same -", ""])
wrong("free", "this no longer does its work", edits=["guard free $same -", "erase free"])
wrong("p", "the slot may be too small", edits=["- 64 p", "- 65 p"])
wrong("p", "the slot is less aligned", edits=["64/16", "64/8"])
wrong("p", "the slot is not set up", edits=["; begin $slot $taken", ""])
wrong("p", "is no slot of its own", edits=["p $fits $slot", "p $fits %out"])
wrong(
    "p",
    "this may take a slot that is still in use",
    code=["@free(ptr %p)", "@free(ptr %old)", USE, "@look(ptr %old)"],
    edits=["same %p", "same %old"],
)
wrong("use", "the new code here does more than it should", "begin $slot use")
wrong("use", "this is given a value of another type", "store address 0 $slot use")
wrong("use", STRAY, "store word 0 $slot use")
wrong("use", "this is no access to a whole word", "store %c %c $slot use")
wrong("use", "this now has another operand", "set use 0 %out")
wrong("p", "a slot must be made where its stack begins", edits=["64/16 local", "64/16 p"])
wrong("use", "nothing new may be put here", "$unused = offset $slot 0 use; erase $unused")
wrong("p", "too little is known of this allocation", code=['target datalayout = "e-i64:64"', ""])

PAST_BOUND = "with this slot, a thread's stack may grow past its bound"
wrong("local", "this slot may be inlined into a recursion", edits=["hold f;", ""])
wrong(
    "local", "this slot may be inlined into a recursion", code=["i1 %c) {", "i1 %c) alwaysinline {"]
)
wrong("local", PAST_BOUND, edits=["64/16", "4096/16"])
wrong("local", PAST_BOUND, code=["br i1", "call void @unknown() memory(none) nocallback\nbr i1"])
wrong("local", PAST_BOUND, code=["br i1", "call ptr @f(i64 0, ptr null, i1 %c)\nbr i1"])

# A slot in an area, which the function may be refused.
wrong = family(
    "temporaries",
    allocating(
        """%p = call ptr @malloc(i64 64)
      call void @unknown() ; use
      call void @free(ptr %p) ; free"""
    ),
    """$area = take 80 first; $granted = compute other $area - 0 first; give $area 80 done
    $slot = area-slot p $area 16 64/16 first
    $same = compute same %p $slot 0 free; guard free $same -
    $taken = guard p $granted $slot; barrier $slot $taken""",
    model="{version: 2, name: host, format: llvm, stack: {areas: pool}}",
)
NOT_OWN = "this slot is not in a part of the area of its own"
wrong("first", "the function may not have such an area", model=None)
wrong("first", NOT_OWN, edits=["$area 16", "$area 32"])
wrong("first", NOT_OWN, edits=["$area 16", "$area 0"])
wrong("first", NOT_OWN, "area-slot - $area 72 8/8 first")
wrong("p", "an area must be taken once, on entry", "take 80 p")
wrong("p", "this may touch an area that was refused", edits=["p $granted", "p %c"])
wrong("done", "this does not give back the area that was taken", edits=["give $area 80 done", ""])
wrong("done", "this does not give back the area that was taken", edits=["80 done", "96 done"])
wrong("done", "the new code here does more than it should", "give $area 80 done")

# A list, which has a destructor and grows.
wrong = family(
    "temporaries",
    allocating(
        """%p = call ptr @NRT_MemInfo_new_varsize_dtor(i64 8, ptr @look)
      %data = call ptr @NRT_MemInfo_varsize_realloc(ptr %p, i64 %n)
      call void @look(ptr %p) ; use
      call void @NRT_decref(ptr %p) ; release"""
    ),
    f"""hold f; $slot = slot-for p 112/16 local; $overflow = slot 8/8 local; $target = slot 8/8 local
    $a = offset $slot 8 first; $b = offset $slot 16 first; $data_at = offset $slot 24 first
    $size_at = offset $slot 32 first; $c = offset $slot 40 first; $own = offset $slot 48 first
    begin $slot first; store word {IDLE} $slot first

    $same = compute same %p $slot 0 release; $down = guard release $same -
    $count = load word $slot $down; $less = compute add $count - -1 $down; store word $less $slot $down
    $is_last = compute equal $less - {IDLE} $down; $nothing = offset $slot 0 $down
    $last = guard $nothing $is_last -; $heap = load address $overflow $last
    $is_small = compute same $heap - 0 $last; $drop = count release $heap $last
    $small = guard $drop $is_small -; $items = load address $data_at $small
    $size = load word $size_at $small; destroy p $items $size $small

    store address %p $target data; $is_slot = compute same %p $slot 0 data
    $nothing = offset $slot 0 data; $before = guard $nothing $is_slot -
    $heap = load address $overflow $before; $is_small = compute same $heap - 0 $before
    $grows = compute above %n - 64 $before; $moves = compute and $is_small $grows 0 $before
    $nothing = offset $slot 0 $before; $move = guard $nothing $moves -
    $size = load word $size_at $move; $new = copy p $move; set $new 0 $size
    $from = load address $data_at $move; $to_at = offset $new 24 $move; $to = load address $to_at $move
    copy-bytes $to $from $size $move; store address $new $overflow $move
    $heap = load address $overflow $before; store address $heap $target $before
    $nothing = offset $slot 0 use; $after = guard $nothing $is_slot -
    store address %data $data_at $after; store word %n $size_at $after
    $chosen = load address $target data; set data 0 $chosen
    $is_null = compute same $chosen - 0 data; guard data $is_null $own

    $count = load word $slot p; $is_free = compute equal $count - {IDLE} p
    $taken = guard p $is_free $slot; begin $slot $taken; store address null $overflow $taken
    store word {IDLE + 1} $slot $taken; store word 0 $a $taken; store word 0 $b $taken
    store address $own $data_at $taken; store word 8 $size_at $taken; store word 0 $c $taken""",
)
ENDS = "this does not end the object as its last release would"
RESIZES = "this does not resize the slot's object as the runtime would"
wrong("p", "or release it for good", code=["@look(ptr %p)", "@let_go(ptr %p)"])
wrong("p", "the slot is not set up", edits=["word 8 $size_at", "word 16 $size_at"])
wrong(
    "p", "this may take a slot that is still in use", edits=[f"store word {IDLE} $slot first", ""]
)
wrong(
    "p",
    "the bytes of the slot are undefined",
    code=["new_varsize_dtor(i64 8, ptr @look)", "alloc_aligned(i64 8, i32 16)"],
    edits=["; destroy p $items $size $small", ""],
)
wrong("release", "the slot's count no longer follows", edits=["$count - -1", "$count - -2"])
wrong("release", ENDS, edits=["; destroy p $items $size $small", ""])
wrong("release", ENDS, edits=["count release $heap", "count release %out"])
wrong("data", RESIZES, edits=["above %n - 64", "above %n - 65"])
wrong("data", RESIZES, edits=["copy-bytes $to $from $size $move;", ""])
wrong("data", RESIZES, edits=["; store word %n $size_at $after", ""])

CLEAR = "store address null $spare {0}; store word -1 $size {0}"
RELEASE = (
    f"$old = load address $spare {{0}}; {CLEAR}; $none = compute same $old - 0 {{0}};"
    "$drop = count release $old {0}; guard $drop $none -"
)
wrong = family(
    "reuse",
    allocating(
        """%p = call ptr @NRT_MemInfo_alloc_aligned(i64 %n, i32 32)
      call void @look(ptr %p) ; use
      call void @NRT_decref(ptr %p) ; release"""
    ),
    f"""$spare = slot 8/8 local; $size = slot 8/8 local; {CLEAR.format("local")}
    {RELEASE.format("done")}
    $is_null = compute same %p - 0 release; $count = load-count word %p release
    $is_last = compute equal $count - 1 release; guard $count $is_null 0
    $kept = guard release $is_last -; {RELEASE.format("$kept")}
    $size_at = offset %p 32 $kept; $bytes = load word $size_at $kept
    store address %p $spare $kept; store word $bytes $size $kept
    $block = load address $spare p; $has = load word $size p; $fits = compute equal $has %n 0 p
    $taken = guard p $fits $block; barrier $block $taken; {CLEAR.format("$taken")}
    {RELEASE.format("p")}""",
)
NOT_FREE = "this is skipped, but its object is not known to be free"
wrong("local", "there is a spare from the start", edits=["store word -1 $size local", ""])
wrong("p", "the spare object may not do for this", edits=["equal $has %n 0", "equal $has - 8"])
wrong("p", "the spare object may not do for this", edits=["barrier $block $taken;", ""])
wrong("release", NOT_FREE, edits=["$count - 1", "$count - 2"])
wrong("release", STRAY, code=["@NRT_decref(ptr %p)", "@NRT_decref(ptr %out)"], edits=["%p", "%out"])
wrong("release", STRAY, edits=["; guard $count $is_null 0", ""])
wrong("p", "the spare object is lost", edits=[RELEASE.format("p"), CLEAR.format("p")])
wrong("done", "there may still be a spare object here", edits=[RELEASE.format("done"), ""])
