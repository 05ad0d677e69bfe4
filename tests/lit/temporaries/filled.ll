; A slot has neither the zeros of `calloc` nor the contents that `realloc` brings along.
; RUN: %unchanged
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

declare ptr @malloc(i64)
declare ptr @calloc(i64, i64)
declare ptr @realloc(ptr, i64)
declare void @free(ptr)

define i64 @zeros() {
  %p = call ptr @calloc(i64 2, i64 8)
  %got = load i64, ptr %p
  call void @free(ptr %p)
  ret i64 %got
}

; What is stored through a pointer from the old block escapes.
define void @brought_along(ptr %old) {
  %new = call ptr @realloc(ptr %old, i64 16)
  %outside = load ptr, ptr %new
  %p = call ptr @malloc(i64 8)
  store ptr %p, ptr %outside
  call void @free(ptr %new)
  ret void
}
