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

; CoroSplit would load %x where the frame may be gone. Whether it comes to that is not ours to sway.
; CHECK-LABEL: define i64 @result_made_last(
; CHECK-NOT: alloca
define i64 @result_made_last() presplitcoroutine {
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %x = call i64 @next()
  %a = call i64 @next()
  %b = call i64 @next()
  %to.one = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.one, label %end [i8 0, label %one]
one:
  call void @use(i64 %a)
  call void @use(i64 %b)
  %c = call i64 @next()
  %d = call i64 @next()
  %to.two = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.two, label %end [i8 0, label %two]
two:
  call void @use(i64 %c)
  call void @use(i64 %d)
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @release(ptr %frame)
  br label %end
end:
  %result = add i64 %x, 1
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret i64 %result
}

; With no other use left, the sum would sink to where the frame is gone.
; CHECK-LABEL: define i64 @result_used_again(
; CHECK: alloca [
; CHECK: call void @use(i64 %x)
; CHECK-NEXT: call void @use(i64 %result)
define i64 @result_used_again() presplitcoroutine {
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %x = call i64 @next()
  %result = add i64 %x, 1
  %to.zero = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.zero, label %end [i8 0, label %zero]
zero:
  call void @use(i64 %x)
  call void @use(i64 %result)
  %a = call i64 @next()
  %b = call i64 @next()
  %to.one = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.one, label %end [i8 0, label %one]
one:
  call void @use(i64 %a)
  call void @use(i64 %b)
  %c = call i64 @next()
  %d = call i64 @next()
  %to.two = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.two, label %end [i8 0, label %two]
two:
  call void @use(i64 %c)
  call void @use(i64 %d)
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @release(ptr %frame)
  br label %end
end:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret i64 %result
}

declare ptr @malloc(i64)
declare i64 @next()
declare void @use(i64)
declare void @release(ptr)
