; A call that is forced inline would carry its callee's slot into a recursion.
; RUN: %unchanged
; RUN: sed 's/(i64 %%i) #0/(i64 %%i) #1/' %s | tenure --check --strip-comments --format=llvm | FileCheck %s
; RUN: sed 's/(i64 %%i) #0/(i64 %%i) alwaysinline/' %s | tenure --check --strip-comments --format=llvm | not grep noinline
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare ptr @malloc(i64)
declare void @free(ptr)

; CHECK: = alloca [2000
define i8 @inner(i64 %i) {
  %p = call ptr @malloc(i64 2000)
  %at = getelementptr i8, ptr %p, i64 %i
  %x = load i8, ptr %at
  call void @free(ptr %p)
  ret i8 %x
}

define i8 @flattened(i64 %i) {
  %x = call i8 @inner(i64 %i) #0
  %y = call i8 @flattened(i64 %i)
  ret i8 %x
}

attributes #0 = { alwaysinline }
attributes #1 = { nounwind }
