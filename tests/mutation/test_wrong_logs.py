"""Each of the checker's arguments proves a right log, and refuses one that is a little off."""

import re
from typing import NamedTuple

import pytest
from conftest import ROOT
from logs import judge


class Case(NamedTuple):
    name: str
    text: str
    log: str
    where: str | None = None
    message: str = ""
    model: str | None = None


def changed(text, *pairs):
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text


CASES = []


def family(name, text, log, model=None):
    """Notes that `log` is right. Gives a function that notes a wrong variant of it or the text."""
    CASES.append(Case(name, text, log, model=model))

    def wrong(where, message, more="", edits=(), code=(), model=model):
        variant = changed(log, *edits) + "\n" + more
        CASES.append(Case(name, changed(text, *code), variant, where, message, model))

    return wrong


# ---- Counts, and the log itself

wrong = family(
    "refcount",
    """declare void @NRT_incref(ptr)
    declare void @NRT_decref(ptr)
    define i64 @f(ptr %p, ptr %q) { ; f
      call void @NRT_incref(ptr %p) ; up
      %v = load i64, ptr %p
      %w = load i64, ptr %q
      call void @NRT_decref(ptr %p) ; down
      ret i64 %v ; done
    }""",
    "erase up; erase down",
)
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
      store ptr %message, ptr %excinfo
      ret i32 1 ; failed
    done:
      call void @NRT_decref(ptr %a) ; down
      ret i32 0 ; succeeded
    }""",
    "count down %a failed",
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
wrong("early", "outside any promise", code=["@look", "@unknown"])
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

# ---- Storage

wrong = family(
    "dead-alloc",
    """declare ptr @malloc(i64)
    declare void @free(ptr)
    define i1 @f(ptr %out, i1 %c) {
      %x = call ptr @malloc(i64 8)
      %failed = icmp eq ptr %x, null
      %p = alloca ptr
      %q = alloca ptr
      store ptr %x, ptr %p ; point
      store ptr %p, ptr %q ; point_again
      %p2 = load ptr, ptr %q
      %x2 = load ptr, ptr %p2
      store i64 1, ptr %x2 ; write
      call void @free(ptr %x) ; free
      call void @other() ; other
      ret i1 %failed ; done
    }""",
    """erase free; erase write; erase x2; erase p2; erase point_again; erase point; erase q; erase p
    replace %failed false; erase failed; erase x""",
)
STAYS = "this was erased, but may write or free storage that stays"
wrong("other", "this was erased, but may have an effect", "erase other")
wrong("write", "this was erased, but may have an effect", code=["store i64", "store volatile i64"])
wrong("write", STAYS, code=["store ptr %x,", "store ptr %out,"])
wrong("point_again", STAYS, code=["store ptr %p, ptr %q", "store ptr %p, ptr %out"])
wrong("free", STAYS, code=["@free(ptr %x)", "@free(ptr %out)"])
wrong("write", STAYS, code=["load ptr, ptr %p2", "getelementptr i8, ptr null, i64 64"])
wrong("done", "this now has another operand", edits=["false", "true"])
wrong("done", "this now has another operand", code=["%x, null", "%x, %out"])

wrong = family(
    "dead-alloc",
    """func.func @f(%v: i32, %n: index) {
      %m = fir.alloca i32
      omp.parallel private(@recipe %m -> %copy : !fir.ref<i32>) { // parallel
        fir.store %v to %copy : !fir.ref<i32> // write
        omp.terminator
      }
      "some.nest"() ({
        scf.for %i = %n to %n step %n { // loop
        }
        "some.end"() : () -> ()
      }) : () -> ()
      return
    }""",
    "erase write; drop parallel 0; erase m",
)
wrong("write", "this uses a private copy that was dropped", edits=["erase write;", ""])
wrong("write", STAYS, edits=["; drop parallel 0; erase m", ""])
wrong("loop", "this was erased, but another operation may require it", "erase loop")

# ---- Frames


def coroutine(slots, body):
    """`pause NAME` suspends, and goes on in the block NAME."""
    body = re.sub(
        r"pause (\w+)",
        r"""%save_\1 = call token @llvm.coro.save(ptr null)
      %suspend_\1 = call i8 @llvm.coro.suspend(token %save_\1, i1 false)
      switch i8 %suspend_\1, label %exit [i8 0, label %\1  i8 1, label %cleanup] ; switch_\1
    \1:""",
        body,
    )
    body = re.sub(r"\b(start|end) (%\w+)", r"call void @llvm.lifetime.\1.p0(ptr \2)", body)
    return f"""target datalayout = "e-i64:64"
    declare void @look(ptr nocapture)
    declare void @keep(ptr)
    define ptr @f(ptr %memory, i1 %c) presplitcoroutine {{
      {slots}
      %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
      %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
      call void @other() ; first
      {body}
      br label %cleanup ; last
    cleanup:
      %freed = call ptr @llvm.coro.free(token %id, ptr %handle)
      call void @release(ptr %freed) ; release
      br label %exit
    exit:
      call void @llvm.coro.end(ptr %handle, i1 false, token none)
      ret ptr %handle
    }}"""


wrong = family(
    "frame",
    coroutine(
        "",
        """%a = call i64 @next()
      %small = trunc i64 %a to i32
      %twice = add i64 %a, %a
      pause one
      call void @use(i64 %a, i64 %twice) ; use_a
      %b = call i64 @next()
      pause two
      %ratio = udiv i64 7, %b
      call void @use(i64 %ratio) ; use_b""",
    ),
    """$buffer = slot 16/8 id; $at = offset $buffer 8 first
    store %a %a $at save_one; $a = load %a $at use_a; set use_a 0 $a
    $twice = copy twice use_a; set $twice 0 $a; set $twice 1 $a; set use_a 1 $twice; erase twice
    store %b %b $at save_two; $b = load %b $at ratio; set ratio 1 $b""",
)
LOST = "this load may not find the value that it stands for"
ELSEWHERE = "this uses the frame while the coroutine may run elsewhere"
GONE = "this uses the frame when it may be gone"
wrong("use_a", LOST, edits=["store %a %a $at save_one;", ""])
wrong("ratio", LOST, edits=["store %b %b $at save_two;", ""])
wrong("use_a", LOST, "$half = offset $buffer 12 first; store %small %small $half save_one")
wrong("use_a", "this now has another value as its operand", edits=["use_a 1 $twice", "use_a 1 $a"])
wrong("use_a", "this now has another value as its operand", "set $twice 1 1")
wrong("save_one", "these bytes do not lie within a buffer", edits=["16/8", "12/8"])
wrong("save_one", "these bytes are less aligned than they must be", edits=["16/8", "16/4"])
wrong("save_one", "these bytes are less aligned", edits=["$buffer 8", "$buffer 4"])
wrong("use_a", "the value cannot be kept in memory as this type", edits=["load %a", "load %small"])
wrong("suspend_one", ELSEWHERE, edits=["$at save_one", "$at suspend_one"])
wrong("switch_one", ELSEWHERE, edits=["$at use_a", "$at switch_one"])
wrong("release", GONE, "load %a $at release")
wrong("use_a", "nothing new may be put here", "slot 8/8 use_a")
wrong("use_b", "this may give another result when it runs again", "copy b use_b")
wrong(
    "save_two",
    "this may fail on a path on which it did not run",
    "$r = copy ratio save_two; set $r 1 %b",
)
wrong("first", "this was erased, but may have an effect", "erase first")

wrong = family(
    "frame",
    coroutine(
        "%x = alloca i64\n%y = alloca i64\n%z = alloca i64",
        """start %z ; start_z
      start %x ; start_x
      start %y ; start_y
      store i64 1, ptr %x ; write_x
      pause one
      call void @look(ptr %x) ; read_x
      store i64 2, ptr %y ; write_y
      pause two
      call void @look(ptr %y) ; read_y
      call void @other() ; late
      end %x ; end_x
      end %y ; end_y""",
    ),
    """$buffer = slot 8/8 id; $x = offset $buffer 0 first; $y = offset $buffer 0 first
    barrier $buffer write_y; replace %x $x; replace %y $y
    erase start_x; erase end_x; erase x; erase start_y; erase end_y; erase y""",
)
EXPOSED = "the slot's bytes may be lost while the address that this gives away is in use"
wrong(
    "late", "this may not find what was written", code=["@other() ; late", "@look(ptr %x) ; late"]
)
wrong("read_x", EXPOSED, code=["@look(ptr %x)", "@keep(ptr %x)"])
wrong(
    "write_y", "no barrier keeps this after the last access", edits=["barrier $buffer write_y;", ""]
)
wrong("end_x", "this marker would now be of the whole buffer", edits=["erase end_x;", ""])
wrong("start_z", "this changes the lifetime of a slot that stays as it is", "erase start_z")
wrong(
    "x", "these bytes do not lie within a buffer", code=["%x = alloca i64", "%x = alloca [2 x i64]"]
)
wrong("late", "this may use two slots", code=["@other() ; late", "@other(ptr %x, ptr %y) ; late"])
wrong("read_y", "this needs a slot of its own", code=["@look(ptr %y)", "@llvm.localescape(ptr %y)"])
wrong("release", GONE, code=["@release(ptr %freed)", "@look(ptr %y)"])
wrong(
    "x",
    "this must stay where the compiler puts it",
    code=["%y = alloca i64", "%y = alloca i64\n%g = load i8, ptr %memory, !invariant.group !{}"],
)

# The address that the first lifetime gave away is good in the second.
wrong = family(
    "frame",
    coroutine(
        "%x = alloca i64",
        """start %x ; start_x
      call void @look(ptr %x) ; give
      end %x ; end_x
      %a = call i64 @next()
      start %x ; restart_x
      pause one
      call void @use(i64 %a) ; use
      end %x ; finish_x""",
    ),
    """$buffer = slot 8/8 id; $at = offset $buffer 0 first; replace %x $at
    store %a %a $at save_one; $a = load %a $at use; set use 0 $a
    erase start_x; erase end_x; erase restart_x; erase finish_x; erase x""",
)
wrong("restart_x", EXPOSED, code=["@look(ptr %x)", "@keep(ptr %x)"])

wrong = family(
    "frame",
    coroutine(
        "%x = alloca i64",
        """start %x ; start
      %either = select i1 %c, ptr %x, ptr %memory
      call void @look(ptr %either) ; early
      pause one
      store i64 2, ptr %x ; write
      call void @use(ptr %memory) ; late
      end %x ; end""",
    ),
    "off-frame x; copy end save_one; copy start write",
)
# Its second lifetime does not read what the first wrote.
wrong("late", "this may not find what was written", code=["@use(ptr %memory)", "@look(ptr %x)"])
wrong("early", EXPOSED, code=["@look(ptr %either)", "@keep(ptr %either)"])
wrong("start", "does not end before a suspend", edits=["copy end save_one;", ""])
wrong("start", "now lies outside its lifetime", edits=["; copy start write", ""])
wrong("write", "had before a suspend", code=["i64 2, ptr %x", "i64 2, ptr %either"])
wrong("end", "this changes the lifetime of a slot", "erase end")
wrong("first", "this must stay where the compiler puts it", "off-frame first")
wrong(
    "early",
    "this keeps the address of a slot that is off the frame",
    "$buffer = slot 8/8 id; store %either %either $buffer early",
)
wrong(
    "x",
    "without markers, a slot lives through every suspend",
    edits=["; copy end save_one; copy start write", ""],
    code=["call void @llvm.lifetime.start.p0(ptr %x)", ""],
)

wrong = family(
    "frame",
    coroutine(
        "%x = alloca i64",
        """start %x
      call void @keep(ptr %x) ; give
      end %x
      pause one
      start %x
      call void @use(i64 0) ; late
      end %x""",
    ),
    "off-frame x; keep-call give",
)
KEEPS = "this may keep an address that the slot no longer has in its next lifetime"
UNKEPT = ["; keep-call give", ""]
wrong("give", KEEPS, edits=UNKEPT)
wrong("give", KEEPS, edits=UNKEPT, code=["call void @keep(ptr %x)", "store ptr %x, ptr %memory"])
wrong(
    "late",
    "this uses an address that a slot off the frame had before a suspend",
    edits=UNKEPT,
    code=["call void @keep(ptr %x)", "%n = ptrtoint ptr %x to i64", "@use(i64 0)", "@use(i64 %n)"],
)

# ---- Copies

wrong = family(
    "copies",
    """func.func @f(%out: memref<f32>, %in: memref<f32>, %x: f32) {
      %t = memref.alloc() : memref<f32> // t
      %u = memref.alloc() : memref<f32> // u
      memref.store %x, %t[] : memref<f32> // fill
      %y = arith.addf %x, %x : f32 // between
      memref.copy %t, %out : memref<f32> to memref<f32> // copy
      memref.dealloc %t : memref<f32> // free
      return // done
    }""",
    "erase free; erase copy; replace %t %out; erase t",
)
BETWEEN = "%y = arith.addf %x, %x : f32"
SEES = "this would see what was written to the other buffer"
wrong("between", SEES, code=[BETWEEN, "%y = memref.load %in[] : memref<f32>"])
wrong("between", SEES, code=[BETWEEN, '"other.wait"() : () -> ()'])
wrong("free", "this may keep or free a buffer that is now shared", edits=["erase free; ", ""])
wrong("between", "this was erased, but is no part of a buffer that was merged", "erase between")
wrong("t", "only an allocation that is erased may be replaced", edits=["; erase t", ""])
wrong(
    "done",
    "the buffer that stays has lost its contents here",
    code=["memref.dealloc %t : memref<f32> // free", "memref.store %x, %t[] : memref<f32>"],
    edits=["erase free; ", ""],
)
wrong(
    "copy",
    "the source of this copy has been overwritten",
    code=["memref.copy %t, %out", "memref.copy %out, %t"],
)
wrong(
    "t",
    "this buffer is used outside its block",
    code=["return // done", "cf.br ^next\n^next:\n%z = memref.load %t[] : memref<f32>\nreturn"],
)
wrong(
    "fill",
    "the lives of two merged buffers meet here",
    "erase other; replace %u %in; erase u",
    code=[
        "memref.store %x, %t[]",
        """memref.copy %in, %u : memref<f32> to memref<f32> // other
        %z = memref.load %u[] : memref<f32>
        memref.store %x, %t[]""",
    ],
)
# ---- Temporaries

IDLE = 2**62


def allocating(body):
    return f"""target datalayout = "e-i64:64"
    declare ptr @malloc(i64)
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
    """$slot = slot-for p 64/16 local; end $slot done; drop-tail use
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
wrong("use", "the new code here does more than it should", "end $slot use")
wrong("use", "this is given a value of another type", "store address 0 $slot use")
wrong("use", STRAY, "store word 0 $slot use")
wrong("use", "this is no access to a whole word", "store %c %c $slot use")
wrong("use", "this now has another operand", "set use 0 %out")
wrong("p", "a slot must be made where its stack begins", edits=["64/16 local", "64/16 p"])
wrong("use", "nothing new may be put here", "$unused = offset $slot 0 use; erase $unused")
wrong("p", "too little is known of this allocation", code=['target datalayout = "e-i64:64"', ""])

# A list, which has a destructor and grows.
wrong = family(
    "temporaries",
    allocating(
        """%p = call ptr @NRT_MemInfo_new_varsize_dtor(i64 8, ptr @look)
      %data = call ptr @NRT_MemInfo_varsize_realloc(ptr %p, i64 %n)
      call void @look(ptr %p) ; use
      call void @NRT_decref(ptr %p) ; release"""
    ),
    f"""$slot = slot-for p 112/16 local; $overflow = slot 8/8 local; $target = slot 8/8 local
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
NOT_FREE = "this is skipped, but its block is not known to be free"
wrong("local", "there is a spare from the start", edits=["store word -1 $size local", ""])
wrong("p", "the spare block may not do for this", edits=["equal $has %n 0", "equal $has - 8"])
wrong("p", "the spare block may not do for this", edits=["barrier $block $taken;", ""])
wrong("release", NOT_FREE, edits=["$count - 1", "$count - 2"])
wrong("release", STRAY, code=["@NRT_decref(ptr %p)", "@NRT_decref(ptr %out)"], edits=["%p", "%out"])
wrong("release", STRAY, edits=["; guard $count $is_null 0", ""])
wrong("p", "the spare block is lost", edits=[RELEASE.format("p"), CLEAR.format("p")])
wrong("done", "there may still be a spare block here", edits=[RELEASE.format("done"), ""])


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.name}: {case.message or 'right'}")
def test_a_log(case):
    found = judge(case.name, case.text, case.log, case.model)
    if case.where is None:
        assert found is None
    else:
        assert found and found[0] == case.where and case.message in found[1], found


def test_every_refusal_is_reached():
    reached = {judge(case.name, case.text, case.log, case.model) for case in CASES if case.where}
    folder = ROOT / "src/check"
    for path in [
        *folder.glob("frame/*.c"),
        *folder.glob("temporaries/*.c"),
        *(folder / f"{n}.c" for n in ["log", "scopes", "storage", "merges"]),
    ]:
        code = path.read_text()
        code = re.sub(r"//.*|#include.*|tn_check_(say|give_up)\([^;]*;", "", code)
        assert set(re.findall(r'"(.*?)"', code)) - {message for _, message in reached} == set()
