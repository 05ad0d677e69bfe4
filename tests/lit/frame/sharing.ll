; Which slots share bytes in the buffer.
; RUN: %optimised | tee %t.ll | FileCheck %s
; RUN: clang -w -O2 %s -o %t.before && %t.before > %t.expected
; RUN: clang -w -O2 %t.ll -o %t.after && %t.after | diff %t.expected -
; With these in a module, LLVM may conclude things from an address that two objects share.
; RUN: echo 'declare ptr @llvm.launder.invariant''.group.p0(ptr)' | cat %s - | tenure | FileCheck %s --check-prefix=IDENTITY
; IDENTITY: %first = alloca

target datalayout = "e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128"

; CHECK-LABEL: define ptr @one_after_another(
; CHECK-NEXT: alloca [64 x i8]
; CHECK-NOT: alloca
; The bytes change hands before the loop, which may still be vectorised.
; CHECK: call void @show(
; CHECK-NEXT: asm sideeffect
; CHECK-NEXT: br label %loop
; CHECK-NOT: asm sideeffect
; CHECK: filled:
define ptr @one_after_another() noinline presplitcoroutine {
  %first = alloca [64 x i8], align 8
  %second = alloca [64 x i8], align 8
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @fill(ptr %first, i8 1)
  %to.one = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.one, label %end [i8 0, label %one]
one:
  call void @show(ptr %first)
  br label %loop
loop:
  %i = phi i64 [ 0, %one ], [ %next, %loop ]
  %item = getelementptr i64, ptr %second, i64 %i
  store i64 %i, ptr %item
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 8
  br i1 %more, label %loop, label %filled
filled:
  %to.two = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.two, label %end [i8 0, label %two]
two:
  call void @show(ptr %second)
  br label %end
end:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

; @show_after_resuming still reads %awaiter when the coroutine has gone on to fill %other.
; CHECK-LABEL: define ptr @used_while_suspending(
; CHECK-DAG: %awaiter = alloca
; CHECK-DAG: %other = alloca
define ptr @used_while_suspending() noinline presplitcoroutine {
  %awaiter = alloca [64 x i8], align 8
  %other = alloca [64 x i8], align 8
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @llvm.lifetime.start.p0(ptr %awaiter)
  call void @llvm.lifetime.start.p0(ptr %other)
  call void @fill(ptr %awaiter, i8 1)
  %save = call token @llvm.coro.save(ptr %handle)
  call void @show_after_resuming(ptr %awaiter, ptr %handle)
  %way = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %way, label %end [i8 0, label %one]
one:
  call void @fill(ptr %other, i8 2)
  %to.two = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.two, label %end [i8 0, label %two]
two:
  call void @show(ptr %other)
  call void @llvm.lifetime.end.p0(ptr %other)
  call void @llvm.lifetime.end.p0(ptr %awaiter)
  br label %end
end:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

define void @show_after_resuming(ptr captures(none) %p, ptr %handle) noinline {
  call void @resume(ptr %handle)
  call void @show(ptr %p)
  ret void
}

; CoroSplit leaves %reply on the stack, so in the buffer it would make the frame grow.
; CHECK-LABEL: define ptr @first_used_after_the_last_suspend(
; CHECK: alloca [16 x i8]
; CHECK: %reply = alloca [4096 x i8]
define ptr @first_used_after_the_last_suspend() noinline presplitcoroutine {
  %reply = alloca [4096 x i8], align 8
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %a = call i64 @random()
  %b = call i64 @random()
  %to.one = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.one, label %end [i8 0, label %one]
one:
  call void @print(i64 %a)
  call void @print(i64 %b)
  %c = call i64 @random()
  call void @llvm.lifetime.start.p0(ptr %reply)
  %to.two = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.two, label %end [i8 0, label %two]
two:
  store i64 %c, ptr %reply
  call void @keep(ptr %reply)
  call void @poke()
  call void @llvm.lifetime.end.p0(ptr %reply)
  br label %end
end:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

; Neither a copy for a callee nor a volatile fill lets an address escape, so CoroSplit leaves these
; on the stack too.
; CHECK-LABEL: define ptr @copied_for_a_call(
; CHECK: alloca [16 x i8]
; CHECK: %argument = alloca [64 x i8]
; CHECK: %wiped = alloca [64 x i8]
define ptr @copied_for_a_call(ptr %memory) presplitcoroutine {
  %argument = alloca [64 x i8], align 8
  %wiped = alloca [64 x i8], align 8
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %a = call i64 @random()
  %b = call i64 @random()
  %first = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %first, label %end [i8 0, label %one]
one:
  call void @print(i64 %a)
  call void @print(i64 %b)
  %c = call i64 @random()
  %second = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %second, label %end [i8 0, label %two]
two:
  store i64 %c, ptr %argument
  call i32 (ptr, ...) @printf(ptr @format, ptr byval([64 x i8]) %argument)
  call void @llvm.memset.p0.i64(ptr %wiped, i8 0, i64 64, i1 true)
  br label %end
end:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

declare i64 @random()

define i32 @main() {
  %h0 = call ptr @one_after_another()
  call void @resume(ptr %h0)
  call void @resume(ptr %h0)
  %h1 = call ptr @used_while_suspending()
  call void @resume(ptr %h1)
  %h2 = call ptr @first_used_after_the_last_suspend()
  call void @resume(ptr %h2)
  call void @resume(ptr %h2)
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
