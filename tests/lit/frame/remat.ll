; RUN: tenure --check --passes=remat --strip-comments %s | FileCheck %s
; RUN: clang -w -O2 %s -o %t.before && %t.before > %t.expected
; RUN: tenure %s | clang -w -O2 -x ir - -o %t.after && %t.after | diff %t.expected -

target datalayout = "e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128"

@local = thread_local global i64 0
@format = constant [5 x i8] c"%ld\0A\00"

; CHECK-LABEL: define ptr @three_from_one(
; CHECK: @llvm.coro.suspend
; CHECK: resume:
; CHECK-DAG: @llvm.smax.i64(i64 %a, i64 3)
; CHECK-DAG: @llvm.ctpop.i64(i64 %a)
; CHECK-DAG: @llvm.bswap.i64(i64 %a)
; CHECK: end:
define ptr @three_from_one() noinline presplitcoroutine {
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %a = call i64 @random()
  %x = call i64 @llvm.smax.i64(i64 %a, i64 3)
  %y = call i64 @llvm.ctpop.i64(i64 %a)
  %z = call i64 @llvm.bswap.i64(i64 %a)
  %way = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %way, label %end [i8 0, label %resume]
resume:
  call i32 (ptr, ...) @printf(ptr @format, i64 %x)
  call i32 (ptr, ...) @printf(ptr @format, i64 %y)
  call i32 (ptr, ...) @printf(ptr @format, i64 %z)
  br label %end
end:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

; CHECK-LABEL: define ptr @a_copy_could_differ(
; CHECK: resume:
; CHECK-NOT: {{threadlocal|freeze|= load}}
; CHECK: end:
define ptr @a_copy_could_differ(i64 %a, ptr %p) noinline presplitcoroutine {
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %p)
  %address = call ptr @llvm.threadlocal.address.p0(ptr @local)
  %frozen = freeze i64 %a
  %loaded = load i64, ptr %p
  %way = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %way, label %end [i8 0, label %resume]
resume:
  call i32 (ptr, ...) @printf(ptr %p, ptr %address, i64 %a, i64 %frozen, i64 %loaded)
  br label %end
end:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

; CHECK-LABEL: define ptr @costly_in_a_loop(
; CHECK: loop:
; CHECK-NOT: sqrt
; CHECK: end:
define ptr @costly_in_a_loop(double %a, ptr %p) noinline presplitcoroutine {
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %p)
  %root = call double @llvm.sqrt.f64(double %a)
  br label %loop
loop:
  %way = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %way, label %end [i8 0, label %resume]
resume:
  call i32 (ptr, ...) @printf(ptr @format, double %a, double %root)
  br label %loop
end:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

; CHECK-LABEL: define ptr @unoptimised(
; CHECK: resume:
; CHECK-NOT: ctpop
; CHECK: end:
define ptr @unoptimised(i64 %a, ptr %p) noinline optnone presplitcoroutine {
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %p)
  %bits = call i64 @llvm.ctpop.i64(i64 %a)
  %way = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %way, label %end [i8 0, label %resume]
resume:
  call i32 (ptr, ...) @printf(ptr @format, i64 %a, i64 %bits)
  br label %end
end:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

define i32 @main() {
  %handle = call ptr @three_from_one()
  call void @llvm.coro.resume(ptr %handle)
  ret i32 0
}

declare i32 @printf(ptr, ...)
declare i64 @random()
declare ptr @malloc(i64)
