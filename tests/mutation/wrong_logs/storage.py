"""Logs that erase storage, or a copy of it."""

from .cases import family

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
wrong("x", "a sanitizer may report", code=["i1 %c) {", "i1 %c) sanitize_address {"])
wrong("free", "of another family", code=["@free(ptr %x)", "@_ZdlPv(ptr %x) builtin"])
wrong(
    "x", "may have an effect", code=["declare void @free(ptr)", "@free = alias void (ptr), ptr @f"]
)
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

# ---- Copies

wrong = family(
    "fuse",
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
