; RUN: %optimised | opt -S | FileCheck %s --implicit-check-not='call {{.*}}@llvm.objc.re'

declare ptr @llvm.objc.retain(ptr)
declare ptr @llvm.objc.retainBlock(ptr)
declare void @llvm.objc.release(ptr)
declare void @use(ptr)
declare void @reads(ptr) memory(read) nounwind nosync

; CHECK-LABEL: @nothing_can_release(
; CHECK-NEXT: call void @reads(ptr %p)
define void @nothing_can_release(ptr %p) {
  %q = call ptr @llvm.objc.retain(ptr %p)
  call void @reads(ptr %q)
  call void @llvm.objc.release(ptr %q), !clang.imprecise_release !0
  ret void
}

; CHECK-LABEL: @arguments_are_not_held(
; CHECK-NEXT: call ptr @llvm.objc.retain(
; CHECK-NEXT: @use
; CHECK-NEXT: @use
; CHECK-NEXT: call void @llvm.objc.release(
define void @arguments_are_not_held(ptr %p) {
  %q = call ptr @llvm.objc.retain(ptr %p)
  %r = call ptr @llvm.objc.retain(ptr %p)
  call void @use(ptr %p)
  call void @use(ptr %p)
  call void @llvm.objc.release(ptr %p)
  call void @llvm.objc.release(ptr %p)
  ret void
}

; CHECK-LABEL: @a_copied_block_is_another_object(
; CHECK-NEXT: call ptr @llvm.objc.retainBlock(
; CHECK-NEXT: call void @llvm.objc.release(
define void @a_copied_block_is_another_object(ptr %p) {
  %q = call ptr @llvm.objc.retainBlock(ptr %p)
  call void @llvm.objc.release(ptr %q), !clang.imprecise_release !0
  ret void
}

!0 = !{}
