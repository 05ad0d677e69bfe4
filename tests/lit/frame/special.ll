; What only CoroSplit may put in a frame.
; RUN: %optimised | tee %t.ll | FileCheck %s
; RUN: opt -passes='cgscc(coro-split)' -disable-output %t.ll
; RUN: grep -v '^target' %s > %t.bare.ll && tenure --remarks %t.bare.ll 2> %t.remarks | diff %t.bare.ll -
; RUN: FileCheck %s --check-prefix=BARE < %t.remarks
; BARE: coroutine left alone: without a data layout, no size is known

target datalayout = "e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128"

; When CoroSplit stores a parameter it drops `captures`, and it copies what `byval` points to.
; CHECK-LABEL: define ptr @parameters(
; CHECK: alloca [16 x i8]
; CHECK-NOT: store ptr
; CHECK: @use(ptr %uncaptured, ptr %copied)
define ptr @parameters(ptr captures(none) %uncaptured, ptr byval(i64) %copied) presplitcoroutine {
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %to.zero = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.zero, label %end [i8 0, label %zero]
zero:
  call void @use(ptr %uncaptured, ptr %copied)
  %a = call i64 @next()
  %b = call i64 @next()
  %to.one = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.one, label %end [i8 0, label %one]
one:
  call void @use(i64 %a, i64 %b)
  %c = call i64 @next()
  %d = call i64 @next()
  %to.two = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.two, label %end [i8 0, label %two]
two:
  call void @use(i64 %c, i64 %d)
  br label %end
end:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

; CHECK-LABEL: define { ptr, i64 } @error_slot(
; CHECK: alloca [16 x i8]
; CHECK: %error = alloca swifterror
; CHECK: load ptr, ptr %error
define { ptr, i64 } @error_slot(ptr %storage) presplitcoroutine {
  %error = alloca swifterror ptr, align 8
  %id = call token @llvm.coro.id.retcon(i32 8, i32 8, ptr %storage, ptr @prototype, ptr @malloc, ptr @free)
  %handle = call ptr @llvm.coro.begin(token %id, ptr null)
  store ptr null, ptr %error
  %a = call i64 @next()
  %b = call i64 @next()
  call i1 (...) @llvm.coro.suspend.retcon.i1(i64 0)
  %thrown = load ptr, ptr %error
  call void @use(i64 %a, i64 %b, ptr %thrown)
  %c = call i64 @next()
  %d = call i64 @next()
  call i1 (...) @llvm.coro.suspend.retcon.i1(i64 1)
  call void @use(i64 %c, i64 %d)
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  unreachable
}

; The allocator promises only 16 bytes of alignment.
; CHECK-LABEL: define ptr @overaligned(
; CHECK: alloca [16 x i8], align 8
; CHECK-NOT: store <8 x float>
; CHECK: end:
define ptr @overaligned() presplitcoroutine {
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %wide = call <8 x float> @vector()
  %narrow = call i64 @next()
  %to.zero = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.zero, label %end [i8 0, label %zero]
zero:
  call void @use(<8 x float> %wide, i64 %narrow)
  %a = call i64 @next()
  %b = call i64 @next()
  %to.one = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.one, label %end [i8 0, label %one]
one:
  call void @use(i64 %a, i64 %b)
  %c = call i64 @next()
  %d = call i64 @next()
  %to.two = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.two, label %end [i8 0, label %two]
two:
  call void @use(i64 %c, i64 %d)
  %e = call i64 @next()
  %f = call i64 @next()
  %to.three = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.three, label %end [i8 0, label %three]
three:
  call void @use(i64 %e, i64 %f)
  br label %end
end:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

; The second `coro.begin` came with the first part of a coroutine that is already split.
; CHECK-LABEL: define ptr @has_inlined_child(
; CHECK-NEXT: alloca [16 x i8]
; CHECK: @llvm.coro.subfn.addr(ptr %child,
define ptr @has_inlined_child(ptr %memory, ptr %more) presplitcoroutine {
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %child.id = call token @llvm.coro.id(i32 16, ptr null, ptr @next, ptr @parts)
  %child = call ptr @llvm.coro.begin(token %child.id, ptr %more)
  %a = call i64 @next()
  %b = call i64 @next()
  %first = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %first, label %end [i8 0, label %one]
one:
  call void @use(i64 %a, i64 %b)
  %c = call i64 @next()
  %d = call i64 @next()
  %second = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %second, label %end [i8 0, label %two]
two:
  %destroy = call ptr @llvm.coro.subfn.addr(ptr %child, i8 1)
  call void @use(i64 %c, i64 %d, ptr %destroy)
  br label %end
end:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

@parts = constant [3 x ptr] [ptr @free, ptr @free, ptr @free]

declare i64 @next()
declare <8 x float> @vector()
declare void @use(...)
declare { ptr, i64 } @prototype(ptr, i1)
declare ptr @malloc(i64)
declare void @free(ptr)
