; RUN: %optimised | opt -S | FileCheck %s

target datalayout = "e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128"

; CHECK-LABEL: define ptr @scopes(
; CHECK-DAG: %crosses_nothing = alloca [64 x i8]{{.*}}!coro.outside.frame
; CHECK-DAG: %escapes = alloca [16 x i8], align 1{{$}}
; CHECK-DAG: %unmarked = alloca [8 x i8], align 1{{$}}
define ptr @scopes(ptr %memory) presplitcoroutine {
  %crosses_nothing = alloca [64 x i8]
  %escapes = alloca [16 x i8]
  %unmarked = alloca [8 x i8]
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @llvm.lifetime.start.p0(ptr %crosses_nothing)
  call void @llvm.lifetime.start.p0(ptr %escapes)
  call void @fill(ptr %crosses_nothing)
  call void @keep(ptr %escapes)
  call void @keep(ptr %unmarked)
  %way = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %way, label %end [i8 0, label %resume]
resume:
  call void @keep(ptr null)
  call void @llvm.lifetime.end.p0(ptr %escapes)
  call void @llvm.lifetime.end.p0(ptr %crosses_nothing)
  br label %end
end:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

; RUN: tenure frames %s | FileCheck %s --check-prefix=VIEW
; VIEW: scopes{{.*}}estimate
; VIEW: 16 {{.*}}%escapes

declare void @fill(ptr captures(none))
declare void @keep(ptr)
