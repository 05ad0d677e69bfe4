; RUN: tenure --check --strip-comments --passes=reuse %s | opt -S | FileCheck %s

target datalayout = "e-i64:64"
target triple = "x86_64-pc-linux-gnu"
declare void @NRT_decref(ptr)
declare ptr @NRT_MemInfo_alloc_aligned(i64, i32)
declare i1 @work(ptr)

; CHECK-LABEL: @next_allocation(
; CHECK: icmp eq i64 %{{.*}}, %n
; CHECK: @NRT_decref
; CHECK: @NRT_MemInfo_alloc_aligned
; CHECK: load atomic i64
; CHECK: end:
; CHECK: @NRT_decref
; CHECK: ret void
define void @next_allocation(i64 %n) {
entry:
  br label %loop
loop:
  %array = call ptr @NRT_MemInfo_alloc_aligned(i64 %n, i32 32)
  %again = call i1 @work(ptr %array)
  call void @NRT_decref(ptr %array)
  br i1 %again, label %loop, label %end
end:
  ret void
}

; The callee may allocate, and the peak would grow.
; CHECK-LABEL: @call_between(
; CHECK-NOT: alloca
; CHECK: ret void
define void @call_between(i64 %n) {
entry:
  br label %loop
loop:
  %array = call ptr @NRT_MemInfo_alloc_aligned(i64 %n, i32 32)
  call void @NRT_decref(ptr %array)
  %again = call i1 @work(ptr null)
  br i1 %again, label %loop, label %end
end:
  ret void
}

; The first block is the caller's, and the second less aligned.
; CHECK-LABEL: @other_blocks(
; CHECK-NOT: alloca
; CHECK: ret void
define void @other_blocks(i64 %n, ptr %given) {
entry:
  %narrow = call ptr @NRT_MemInfo_alloc_aligned(i64 %n, i32 16)
  br label %loop
loop:
  %a = phi ptr [ %given, %entry ], [ %array, %loop ]
  %b = phi ptr [ %narrow, %entry ], [ null, %loop ]
  %array = call ptr @NRT_MemInfo_alloc_aligned(i64 %n, i32 32)
  %again = call i1 @work(ptr %array)
  call void @NRT_decref(ptr %a)
  call void @NRT_decref(ptr %b)
  br i1 %again, label %loop, label %end
end:
  ret void
}
