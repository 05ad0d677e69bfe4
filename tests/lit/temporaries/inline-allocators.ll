; RUN: tenure --check --strip-comments --passes=inline-allocators %s | FileCheck %s
target datalayout = "e-i64:64"
target triple = "x86_64-pc-linux-gnu"
declare ptr @NRT_MemInfo_alloc_aligned(i64, i32)
declare void @NRT_decref(ptr)

define ptr @once() {
  %array = call ptr @NRT_MemInfo_alloc_aligned(i64 8, i32 32)
  ret ptr %array
}

define ptr @in_a_loop(i1 %again) {
entry:
  br label %loop
loop:
  %old = phi ptr [ null, %entry ], [ %new, %loop ]
  %new = call ptr @NRT_MemInfo_alloc_aligned(i64 8, i32 32)
  call void @NRT_decref(ptr %old)
  br i1 %again, label %loop, label %end
end:
  ret ptr %new
}

; CHECK: call ptr @once() alwaysinline
; CHECK-NEXT: call ptr @in_a_loop(i1 %again){{$}}
define void @caller(i1 %again) {
  %a = call ptr @once()
  %b = call ptr @in_a_loop(i1 %again)
  call void @NRT_decref(ptr %a)
  call void @NRT_decref(ptr %b)
  ret void
}
