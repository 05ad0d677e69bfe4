; A result that is returned through a parameter has a reference, on both sides of the call.
; RUN: %optimised | FileCheck %s --implicit-check-not="call void @NRT_"

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
declare ptr @NRT_MemInfo_alloc(i64)
declare void @unknown(ptr)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

; CHECK-LABEL: @make(
define linkonce_odr i32 @make(ptr %retptr, ptr %excinfo) {
  %new = call ptr @NRT_MemInfo_alloc(i64 8)
  call void @NRT_incref(ptr %new)
  call void @unknown(ptr %new)
  call void @NRT_decref(ptr %new)
  store ptr %new, ptr %retptr
  ret i32 0
}

; CHECK-LABEL: @other_parameter(
; CHECK: call void @NRT_incref
; CHECK: call void @NRT_decref
define void @other_parameter(ptr %out) {
  %old = load ptr, ptr %out
  call void @NRT_incref(ptr %old)
  call void @unknown(ptr %old)
  call void @NRT_decref(ptr %old)
  store ptr %old, ptr %out
  ret void
}

; CHECK-LABEL: @receive(
; CHECK: call void @unknown
; CHECK-NEXT: call void @NRT_decref
define void @receive(ptr %excinfo) {
  %slot = alloca ptr
  %status = call i32 @make(ptr %slot, ptr %excinfo)
  %got = load ptr, ptr %slot
  call void @NRT_incref(ptr %got)
  call void @unknown(ptr %got)
  call void @NRT_decref(ptr %got)
  call void @NRT_decref(ptr %got)
  ret void
}

; The copy takes the reference, and the call may give it up.
; CHECK-LABEL: @slot_is_copied(
; CHECK: call void @NRT_incref
; CHECK: call void @unknown
; CHECK-NEXT: call void @NRT_decref
define void @slot_is_copied(ptr %field, ptr %excinfo) {
  %slot = alloca ptr
  %status = call i32 @make(ptr %slot, ptr %excinfo)
  %got = load ptr, ptr %slot
  call void @llvm.memcpy.p0.p0.i64(ptr %field, ptr %slot, i64 8, i1 false)
  call void @NRT_incref(ptr %got)
  call void @unknown(ptr %field)
  call void @NRT_decref(ptr %got)
  ret void
}
