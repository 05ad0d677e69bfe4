; RUN: %optimised | FileCheck %s
; RUN: tenure %s | opt -passes=verify -disable-output

target datalayout = "e-i64:64"
target triple = "x86_64-pc-linux-gnu"
declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
declare ptr @NRT_MemInfo_alloc_aligned(i64, i32)

define double @first(ptr %array) {
  %field = getelementptr i8, ptr %array, i64 24
  %data = load ptr, ptr %field
  %x = load double, ptr %data
  ret double %x
}

; The header is the allocator's but for the count, and the call that reads it is no tail call.
; CHECK-LABEL: @lent(
; CHECK-NEXT: [[SLOT:%tn[0-9]+]] = alloca [96 x i8], align 32
; CHECK-NEXT: lifetime.start{{.*}}[[SLOT]]
; CHECK: store i64 4611686018427387905
; CHECK: [[DATA:%tn[0-9]+]] = getelementptr inbounds i8, ptr [[SLOT]], i64 64
; CHECK-NEXT: store ptr [[DATA]]
; CHECK: store i64 24
; CHECK: %x = call double @first(ptr [[SLOT]])
; CHECK-NEXT: %y = tail call double @first(ptr %other)
; CHECK-NEXT: ret
define double @lent(ptr %other) {
  %array = tail call ptr @NRT_MemInfo_alloc_aligned(i64 24, i32 32)
  %x = tail call double @first(ptr %array)
  %y = tail call double @first(ptr %other)
  tail call void @NRT_decref(ptr %array)
  ret double %x
}

; Only the release comes after the next allocation, so one slot does.
; CHECK-LABEL: @read_before_the_next(
; CHECK: = alloca
; CHECK-NOT: alloca
; CHECK-NOT: NRT_MemInfo_alloc
; CHECK: ret
define void @read_before_the_next(ptr %start) {
entry:
  br label %loop
loop:
  %old = phi ptr [ null, %entry ], [ %new, %loop ]
  %new = call ptr @NRT_MemInfo_alloc_aligned(i64 8, i32 32)
  call void @NRT_decref(ptr %old)
  %x = call double @first(ptr %new)
  %again = fcmp olt double %x, 1.0
  br i1 %again, label %loop, label %end
end:
  call void @NRT_decref(ptr %new)
  ret void
}

; CHECK-LABEL: @read_after_the_next(
; CHECK-COUNT-2: alloca [96 x i8]
; CHECK-COUNT-2: icmp eq i64 %{{.*}}, 4611686018427387904
; CHECK: NRT_MemInfo_alloc
define void @read_after_the_next(ptr %start) {
entry:
  call void @NRT_incref(ptr %start)
  br label %loop
loop:
  %old = phi ptr [ %start, %entry ], [ %new, %loop ]
  %new = call ptr @NRT_MemInfo_alloc_aligned(i64 8, i32 32)
  %x = call double @first(ptr %old)
  call void @NRT_decref(ptr %old)
  %again = fcmp olt double %x, 1.0
  br i1 %again, label %loop, label %end
end:
  call void @NRT_decref(ptr %new)
  ret void
}

; CHECK: declare void @llvm.lifetime.start.p0(i64
