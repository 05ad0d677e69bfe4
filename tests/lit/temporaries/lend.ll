; RUN: echo '{version: 2, name: host, format: llvm, stack: {areas: pool}}' > %t.yaml
; RUN: tenure --check --strip-comments --passes=lend,temporaries --model=%t.yaml %s -o %t.ll
; RUN: FileCheck %s --implicit-check-not='call {{.*}}@tn_region' < %t.ll
; RUN: opt -passes=verify -disable-output %t.ll
; RUN: tenure --check --passes=lend,temporaries %s | diff %s -
target datalayout = "e-i64:64"
target triple = "x86_64-pc-linux-gnu"
declare ptr @NRT_MemInfo_alloc_aligned(i64, i32)
declare void @NRT_decref(ptr)
declare void @keep(ptr)
@saved = global ptr null

; CHECK-LABEL: define private void @maker(
; CHECK-NEXT: [[REGION:%.*]] = call ptr @tn_region_claim()
; CHECK: call ptr @tn_region_make(ptr [[REGION]], i64 %n,
; CHECK: call ptr @NRT_MemInfo_alloc_aligned
define linkonce_odr void @maker(ptr %out, i64 %n) {
  %array = call ptr @NRT_MemInfo_alloc_aligned(i64 %n, i32 32)
  store ptr %array, ptr %out
  ret void
}

; CHECK-LABEL: define private ptr @between(
; CHECK-NEXT: [[REGION:%.*]] = call ptr @tn_region_claim()
; CHECK: call void @tn_region_offer(ptr [[REGION]])
; CHECK-NEXT: call void @maker(
define linkonce_odr ptr @between(i64 %n) {
  %out = alloca ptr
  call void @maker(ptr %out, i64 %n)
  %array = load ptr, ptr %out
  ret ptr %array
}

; CHECK-LABEL: @lender(
; CHECK-NEXT: [[REGION:%.*]] = call ptr @tn_region_open()
; CHECK: call void @tn_region_offer(ptr [[REGION]])
; CHECK-NEXT: call ptr @between(
; CHECK: call void @tn_region_close(ptr [[REGION]])
; CHECK-NEXT: ret void
define void @lender(i64 %n) {
  %array = call ptr @between(i64 %n)
  call void @NRT_decref(ptr %array)
  ret void
}

; Nothing below may be touched.
; CHECK-LABEL: @returned(
define ptr @returned(i64 %n) {
  %array = call ptr @between(i64 %n)
  ret ptr %array
}

define void @given_away(i64 %n) {
  %array = call ptr @between(i64 %n)
  call void @keep(ptr %array)
  ret void
}

define void @data_saved(i64 %n) {
  %array = call ptr @between(i64 %n)
  %field = getelementptr i8, ptr %array, i64 24
  %data = load ptr, ptr %field
  store ptr %data, ptr @saved
  ret void
}

define linkonce_odr ptr @also_saves(i64 %n) {
  %array = call ptr @NRT_MemInfo_alloc_aligned(i64 %n, i32 32)
  store ptr %array, ptr @saved
  ret ptr %array
}

; Another module may need this definition.
define weak_odr ptr @exported(i64 %n) {
  %array = call ptr @NRT_MemInfo_alloc_aligned(i64 %n, i32 32)
  ret ptr %array
}

define linkonce_odr ptr @overaligned(i64 %n) {
  %array = call ptr @NRT_MemInfo_alloc_aligned(i64 %n, i32 128)
  ret ptr %array
}

@table = global ptr @pointed_to
define linkonce_odr ptr @pointed_to(i64 %n) {
  %array = call ptr @NRT_MemInfo_alloc_aligned(i64 %n, i32 32)
  ret ptr %array
}

define void @calls_those(i64 %n) {
  %d = call ptr @pointed_to(i64 %n)
  call void @NRT_decref(ptr %d)
  %a = call ptr @also_saves(i64 %n)
  %b = call ptr @exported(i64 %n)
  %c = call ptr @overaligned(i64 %n)
  call void @NRT_decref(ptr %a)
  call void @NRT_decref(ptr %b)
  call void @NRT_decref(ptr %c)
  ret void
}
