; What the input does not say is not taken for granted.
; RUN: tenure --check %s | opt -passes=verify -S | FileCheck %s

declare ptr @malloc(i64)
define ptr @counted_new(i64 %size) {
  %p = call ptr @malloc(i64 %size)
  ret ptr %p
}
@_Znwm = alias ptr (i64), ptr @counted_new

; An alias replaces the allocator, as a definition does.
; CHECK-LABEL: @direct_call_of_alias(
; CHECK-NEXT: call ptr @_Znwm(i64 8)
; CHECK-NEXT: call ptr @_Znwm(i64 16)
; CHECK-NEXT: ret
define void @direct_call_of_alias() {
  %direct = call ptr @_Znwm(i64 8)
  %new = call ptr @_Znwm(i64 16) builtin
  ret void
}

; CHECK-LABEL: @null_through_a_slot(
; CHECK: store i8 1
define void @null_through_a_slot(i64 %address) {
  %slot = alloca ptr
  store ptr null, ptr %slot
  %base = load ptr, ptr %slot
  %cell = getelementptr i8, ptr %base, i64 %address
  store i8 1, ptr %cell
  ret void
}

; CHECK-LABEL: @valid_null_or_allocation(
; CHECK: store i8 1
define void @valid_null_or_allocation(i1 %choice) null_pointer_is_valid {
  %block = call ptr @malloc(i64 8)
  %base = select i1 %choice, ptr %block, ptr null
  store i8 1, ptr %base
  ret void
}

; CHECK-LABEL: @other_address_space(
; CHECK: store i8 1
define void @other_address_space() {
  %slot = alloca ptr addrspace(256)
  store ptr addrspace(256) null, ptr %slot
  %base = load ptr addrspace(256), ptr %slot
  store i8 1, ptr addrspace(256) %base
  ret void
}

; CHECK-LABEL: @invalid_null_or_allocation(
; CHECK-NEXT: ret void
define void @invalid_null_or_allocation(i1 %choice) {
  %block = call ptr @malloc(i64 8)
  %base = select i1 %choice, ptr %block, ptr null
  store i8 1, ptr %base
  ret void
}
