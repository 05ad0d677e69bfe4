; RUN: %optimised | opt -S | FileCheck %s

declare ptr @_Znwm(i64)
declare void @_ZdlPv(ptr)
declare ptr @NRT_MemInfo_alloc_aligned(i64, i32)
declare void @NRT_decref(ptr)

; CHECK-LABEL: @new_expression(
; CHECK-NEXT: ret void
define void @new_expression() {
  %p = call ptr @_Znwm(i64 4) builtin
  store i32 1, ptr %p
  call void @_ZdlPv(ptr %p) builtin
  ret void
}

; The program may have replaced the operator, and calls it by name.
; CHECK-LABEL: @operator_call(
; CHECK-NEXT: @_Znwm
define void @operator_call() {
  %p = call ptr @_Znwm(i64 4) nobuiltin
  call void @_ZdlPv(ptr %p) nobuiltin
  ret void
}

; CHECK-LABEL: @unread_array(
; CHECK-NEXT: ret void
define void @unread_array() {
  %array = call ptr @NRT_MemInfo_alloc_aligned(i64 8, i32 32)
  %field = getelementptr i8, ptr %array, i64 24
  %data = load ptr, ptr %field
  call void @NRT_decref(ptr %array)
  ret void
}

; CHECK-LABEL: @atomic(
; CHECK-NEXT: alloca
define void @atomic() {
  %p = alloca i32
  store atomic i32 1, ptr %p seq_cst, align 4
  ret void
}

; CHECK-LABEL: @volatile_copy(
; CHECK-NEXT: alloca
; CHECK-NEXT: llvm.memcpy
; CHECK-NEXT: llvm.memset
define void @volatile_copy(ptr %device) {
  %p = alloca i64
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %device, i64 8, i1 true)
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 8, i1 true)
  ret void
}

define internal void @free(ptr %p) {
  fence seq_cst
  ret void
}

; CHECK-LABEL: @not_the_librarys_free(
; CHECK-NEXT: alloca
; CHECK-NEXT: @free
define void @not_the_librarys_free() {
  %p = alloca i32
  call void @free(ptr %p)
  ret void
}
