; Slots that are marked to stay off the frame, and the markers that they get.
; RUN: %optimised | tee %t.ll | FileCheck %s
; RUN: clang -w -O2 %s -o %t.before && %t.before > %t.expected
; RUN: clang -w -O2 %t.ll -o %t.after && %t.after | diff %t.expected -
; An older LLVM ignores the mark.
; RUN: sed 's/, !coro.outside.frame !{}//' %t.ll | clang -w -O2 -x ir - -o %t.old && %t.old | diff %t.expected -

target datalayout = "e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128"

; Without the new end, the second copy would be made straight from %whole.
; CHECK-LABEL: define ptr @copied_in_part(
; CHECK: %whole = alloca {{.*}}!coro.outside.frame
; CHECK: lifetime.start.p0(ptr %whole)
; CHECK-NEXT: @fill(
; CHECK: lifetime.end.p0(ptr %whole)
; CHECK-NEXT: @llvm.coro.suspend
define ptr @copied_in_part(ptr %out) noinline presplitcoroutine {
  %whole = alloca [64 x i8], align 8
  %part = alloca [32 x i8], align 8
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @llvm.lifetime.start.p0(ptr %part)
  call void @llvm.lifetime.start.p0(ptr %whole)
  call void @fill(ptr %whole, i8 1)
  %half = getelementptr i8, ptr %whole, i64 32
  call void @llvm.memcpy.p0.p0.i64(ptr %part, ptr %half, i64 32, i1 false)
  %to.resumed = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.resumed, label %end [i8 0, label %resumed]
resumed:
  call void @llvm.lifetime.end.p0(ptr %whole)
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %part, i64 32, i1 false)
  call void @llvm.lifetime.end.p0(ptr %part)
  call void @show(ptr %out)
  br label %end
end:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

; The life opens on two paths, and a start at the last use would lose what the first one wrote.
; CHECK-LABEL: define ptr @starts_late(
; CHECK: %late = alloca {{.*}}!coro.outside.frame
; CHECK-NOT: lifetime.start
; CHECK: resumed:
; CHECK-NEXT: lifetime.start.p0(ptr %late)
; CHECK: early:
; CHECK-NEXT: lifetime.start.p0(ptr %late)
; CHECK-NOT: lifetime.start
; CHECK: end:
define ptr @starts_late(i1 %which) noinline presplitcoroutine {
  %late = alloca [64 x i8], align 8
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @llvm.lifetime.start.p0(ptr %late)
  br i1 %which, label %waits, label %done
waits:
  %to.resumed = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.resumed, label %end [i8 0, label %resumed]
resumed:
  br i1 %which, label %early, label %join
early:
  store i64 7, ptr %late
  call void @keep(ptr %late)
  br label %join
join:
  call void @keep(ptr %late)
  call void @poke()
  br label %done
done:
  call void @llvm.lifetime.end.p0(ptr %late)
  br label %end
end:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

; CHECK-LABEL: define ptr @address_given_early(
; CHECK-NOT: coro.outside.frame
define ptr @address_given_early() noinline presplitcoroutine {
  %n = alloca i64
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @llvm.lifetime.start.p0(ptr %n)
  store ptr %n, ptr @kept
  %to.resumed = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.resumed, label %end [i8 0, label %resumed]
resumed:
  store i64 3, ptr %n
  call void @poke()
  call void @llvm.lifetime.end.p0(ptr %n)
  br label %end
end:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

; Two lifetimes have two addresses off the frame, and %span holds the first.
; CHECK-LABEL: define ptr @address_in_an_aggregate(
; CHECK-NOT: coro.outside.frame
define ptr @address_in_an_aggregate() noinline presplitcoroutine {
  %n = alloca [64 x i8], align 8
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @llvm.lifetime.start.p0(ptr %n)
  %span = insertvalue { ptr, i64 } { ptr poison, i64 8 }, ptr %n, 0
  store i64 1, ptr %n
  call void @show_span({ ptr, i64 } %span)
  call void @llvm.lifetime.end.p0(ptr %n)
  %to.resumed = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.resumed, label %end [i8 0, label %resumed]
resumed:
  call void @llvm.lifetime.start.p0(ptr %n)
  store i64 2, ptr %n
  call void @show_span({ ptr, i64 } %span)
  call void @llvm.lifetime.end.p0(ptr %n)
  br label %end
end:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

define void @show_span({ ptr, i64 } %span) noinline {
  %p = extractvalue { ptr, i64 } %span, 0
  call void @show(ptr %p)
  ret void
}

; The optimiser has dropped the second store of the address.
; CHECK-LABEL: define ptr @address_stored_once(
; CHECK-NOT: coro.outside.frame
define ptr @address_stored_once() noinline presplitcoroutine {
  %n = alloca [64 x i8], align 8
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @llvm.lifetime.start.p0(ptr %n)
  store ptr %n, ptr @kept
  call void @llvm.lifetime.end.p0(ptr %n)
  %to.resumed = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.resumed, label %end [i8 0, label %resumed]
resumed:
  call void @llvm.lifetime.start.p0(ptr %n)
  store i64 2, ptr %n
  call void @poke()
  call void @llvm.lifetime.end.p0(ptr %n)
  br label %end
end:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

; CHECK-LABEL: define ptr @address_hoisted(
; CHECK-NOT: coro.outside.frame
define ptr @address_hoisted() noinline presplitcoroutine {
  %n = alloca [64 x i8], align 8
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @keep(ptr %n)
  br label %loop
loop:
  call void @llvm.lifetime.start.p0(ptr %n)
  store i64 2, ptr %n
  call void @poke()
  call void @llvm.lifetime.end.p0(ptr %n)
  %to.resumed = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.resumed, label %end [i8 0, label %resumed]
resumed:
  br label %loop
end:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

; Inlining the call would let the optimiser hoist its store.
; CHECK-LABEL: define ptr @address_given_anew(
; CHECK: %n = alloca {{.*}}!coro.outside.frame
; CHECK: call void @keep_inline(ptr %n) noinline
define ptr @address_given_anew() noinline presplitcoroutine {
  %n = alloca [64 x i8], align 8
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br label %loop
loop:
  call void @llvm.lifetime.start.p0(ptr %n)
  store i64 2, ptr %n
  call void @keep_inline(ptr %n)
  call void @poke()
  call void @llvm.lifetime.end.p0(ptr %n)
  %to.resumed = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.resumed, label %end [i8 0, label %resumed]
resumed:
  br label %loop
end:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

; CHECK-LABEL: define ptr @call_must_be_inlined(
; CHECK-NOT: coro.outside.frame
; CHECK: end:
define ptr @call_must_be_inlined() noinline presplitcoroutine {
  %n = alloca [64 x i8], align 8
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br label %loop
loop:
  call void @llvm.lifetime.start.p0(ptr %n)
  store i64 2, ptr %n
  call void @keep_inline(ptr %n) alwaysinline
  call void @poke()
  call void @llvm.lifetime.end.p0(ptr %n)
  %to.resumed = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.resumed, label %end [i8 0, label %resumed]
resumed:
  br label %loop
end:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

; CoroSplit would do the subtraction after the suspend, with another address.
; CHECK-LABEL: define ptr @length_outlives_buffer(
; CHECK-NOT: coro.outside.frame
; CHECK: end:
define ptr @length_outlives_buffer() noinline presplitcoroutine {
  %text = alloca [64 x i8], align 8
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br label %loop
loop:
  call void @llvm.lifetime.start.p0(ptr %text)
  %filled = call i64 @fill_to(ptr %text)
  %first = ptrtoint ptr %text to i64
  %length = sub i64 %filled, %first
  call void @llvm.lifetime.end.p0(ptr %text)
  %way = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %way, label %end [i8 0, label %resumed]
resumed:
  call void @print(i64 %length)
  br label %loop
end:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

; The same for a slot that does not restart, where the address is compared.
; CHECK-LABEL: define ptr @comparison_outlives_buffer(
; CHECK-NOT: coro.outside.frame
; CHECK: end:
define ptr @comparison_outlives_buffer() noinline presplitcoroutine {
  %text = alloca [64 x i8], align 8
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @llvm.lifetime.start.p0(ptr %text)
  %first = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %first, label %end [i8 0, label %one]
one:
  call void @keep(ptr %text)
  %p = load volatile ptr, ptr @kept
  %is_inside = icmp eq ptr %p, %text
  call void @llvm.lifetime.end.p0(ptr %text)
  %second = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %second, label %end [i8 0, label %two]
two:
  %number = zext i1 %is_inside to i64
  call void @print(i64 %number)
  br label %end
end:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

define i64 @fill_to(ptr %p) noinline {
  call void @fill(ptr %p, i8 1)
  %first = ptrtoint ptr %p to i64
  %end = add i64 %first, 5
  ret i64 %end
}

define void @keep_inline(ptr %p) {
  store ptr %p, ptr @kept
  ret void
}

@out = global [32 x i8] zeroinitializer

define i32 @main() {
  %h0 = call ptr @copied_in_part(ptr @out)
  call void @resume(ptr %h0)
  %h1 = call ptr @starts_late(i1 true)
  call void @resume(ptr %h1)
  %h2 = call ptr @address_given_early()
  call void @resume(ptr %h2)
  %h3 = call ptr @address_in_an_aggregate()
  call void @resume(ptr %h3)
  %h4 = call ptr @address_stored_once()
  call void @resume(ptr %h4)
  %h5 = call ptr @address_hoisted()
  call void @resume(ptr %h5)
  call void @resume(ptr %h5)
  %h6 = call ptr @address_given_anew()
  call void @resume(ptr %h6)
  call void @resume(ptr %h6)
  %h7 = call ptr @call_must_be_inlined()
  call void @resume(ptr %h7)
  call void @resume(ptr %h7)
  %h8 = call ptr @length_outlives_buffer()
  call void @resume(ptr %h8)
  ret i32 0
}

@format = constant [5 x i8] c"%ld\0A\00"
@kept = global ptr null

define void @print(i64 %value) noinline {
  call i32 (ptr, ...) @printf(ptr @format, i64 %value)
  ret void
}

define void @keep(ptr %p) noinline {
  store ptr %p, ptr @kept
  ret void
}

; Adds one to what was kept, and prints it.
define void @poke() noinline {
  %p = load ptr, ptr @kept
  %old = load i64, ptr %p
  %new = add i64 %old, 1
  store i64 %new, ptr %p
  call void @print(i64 %new)
  ret void
}

define void @fill(ptr captures(none) %p, i8 %byte) noinline {
  call void @llvm.memset.p0.i64(ptr %p, i8 %byte, i64 64, i1 false)
  ret void
}

define void @show(ptr captures(none) %p) noinline {
  %value = load volatile i64, ptr %p
  call void @print(i64 %value)
  ret void
}

define void @scribble() noinline {
  %junk = alloca [4096 x i8]
  call void @llvm.memset.p0.i64(ptr %junk, i8 85, i64 4096, i1 true)
  ret void
}

define void @resume(ptr %handle) noinline {
  call void @scribble()
  call void @llvm.coro.resume(ptr %handle)
  call void @scribble()
  ret void
}

declare i32 @printf(ptr, ...)
declare ptr @malloc(i64)
