"""Logs that lay out a coroutine's frame."""

import re

from .cases import family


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
