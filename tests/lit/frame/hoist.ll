; RUN: %optimised | tee %t.ll | FileCheck %s
; RUN: clang -w -O2 %s -o %t.before && %t.before > %t.expected
; RUN: clang -w -O2 %t.ll -o %t.after -Rpass=coro-split 2>&1 | FileCheck %s --check-prefix=SIZE
; RUN: %t.after | diff %t.expected -
; SIZE: 'three_become_one' (frame_size=32,

target datalayout = "e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128"

; CHECK-LABEL: define ptr @three_become_one(
; CHECK: [[PRODUCT:%.*]] = mul i64 %a, %b
; CHECK-NEXT: [[SUM:%.*]] = add i64 [[PRODUCT]], %c
; CHECK-NEXT: store i64 [[SUM]]
; CHECK: resumed:
; CHECK-NOT: {{ mul | add }}
; CHECK: end:
define ptr @three_become_one() noinline presplitcoroutine {
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %a = call i64 @random()
  %b = call i64 @random()
  %c = call i64 @random()
  %way = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %way, label %end [i8 0, label %resumed]
resumed:
  %product = mul i64 %a, %b
  %sum = add i64 %product, %c
  call i32 (ptr, ...) @printf(ptr @format, i64 %sum)
  br label %end
end:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

; A division may trap, a load may see a later store, and %e and %f cross anyway.
; CHECK-LABEL: define ptr @stays_below(
; CHECK-NOT: alloca
; CHECK: end:
define ptr @stays_below(ptr %memory, i64 %a, i64 %b, ptr %c, i64 %d, i64 %e, i64 %f) presplitcoroutine {
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %way = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %way, label %end [i8 0, label %resumed]
resumed:
  %quotient = sdiv i64 %a, %b
  %loaded = load i64, ptr %c
  %total = add i64 %loaded, %d
  %sum = add i64 %e, %f
  call i32 (ptr, ...) @printf(ptr @format, i64 %quotient, i64 %total, i64 %sum, i64 %e, i64 %f)
  br label %end
end:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

define i32 @main() {
  %handle = call ptr @three_become_one()
  call void @llvm.coro.resume(ptr %handle)
  ret i32 0
}

@format = constant [5 x i8] c"%ld\0A\00"
declare i32 @printf(ptr, ...)
declare i64 @random()
declare ptr @malloc(i64)
