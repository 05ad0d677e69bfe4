; Old C declares an allocator without its parameters, so the types are those of each call.
; RUN: opt -load-pass-plugin=%plugin -passes='tenure,verify' -tenure-check -S %s -o %t.ll
; RUN: FileCheck %s < %t.ll && clang -O2 -w %t.ll -o %t && %t | FileCheck %s --check-prefix=OUT
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@text = private constant [6 x i8] c"words\00"

declare ptr @strndup(...)
declare ptr @reallocarray(...)
declare void @free(ptr)
declare i32 @puts(ptr)

; CHECK-LABEL: define i32 @main(
; CHECK: call ptr @strndup.region(ptr @text, i32 4, ptr
; CHECK: call ptr @reallocarray.region(ptr %short, i64 %count, i32 900, ptr
; CHECK: call ptr (i32, i64, i64, ...) @reallocarray(i32 0,
; OUT: word
define i32 @main(i32 %arguments) {
  %one = zext i32 %arguments to i64
  %count = add i64 %one, 4
  %short = call ptr (ptr, i32, ...) @strndup(ptr @text, i32 4)
  %long = call ptr (ptr, i64, i32, ...) @reallocarray(ptr %short, i64 %count, i32 900)
  call i32 @puts(ptr %long)
  call void @free(ptr %long)
  %from_zero = call ptr (i32, i64, i64, ...) @reallocarray(i32 0, i64 %count, i64 8)
  call void @free(ptr %from_zero)
  ret i32 0
}
