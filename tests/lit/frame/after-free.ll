; What is used once the frame is freed must not be loaded from it then.
; RUN: %optimised | FileCheck %s

target datalayout = "e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128"

; CHECK: alloca [8 x i8]
; CHECK: call void @release(
; CHECK-NEXT: call void @use(i64 %late)
define ptr @f(ptr %memory) presplitcoroutine {
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %late = call i64 @next()
  %a = call i64 @next()
  %first = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %first, label %end [i8 0, label %one]
one:
  call void @use(i64 %a)
  %b = call i64 @next()
  %second = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %second, label %end [i8 0, label %two]
two:
  call void @use(i64 %b)
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @release(ptr %frame)
  call void @use(i64 %late)
  br label %end
end:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

declare i64 @next()
declare void @use(i64)
declare void @release(ptr)
