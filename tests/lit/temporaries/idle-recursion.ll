; Each call pays for an area, so a recursion that may never allocate gets none.
; RUN: echo '{version: 2, name: host, format: llvm, stack: {areas: pool}}' > %t.yaml
; RUN: tenure --check --strip-comments --model=%t.yaml %s \
; RUN:   | FileCheck %s --implicit-check-not='call ptr @tn_{{area_take|region_open}}'
target datalayout = "e-i64:64"
target triple = "x86_64-pc-linux-gnu"
declare ptr @NRT_MemInfo_alloc_aligned(i64, i32)
declare void @NRT_decref(ptr)
@last = global i64 0

define linkonce_odr ptr @make() {
  %array = call ptr @NRT_MemInfo_alloc_aligned(i64 8, i32 32)
  ret ptr %array
}

define double @first(ptr %array) {
  %field = getelementptr i8, ptr %array, i64 24
  %data = load ptr, ptr %field
  %x = load double, ptr %data
  ret double %x
}

define i64 @seldom(i1 %c, i1 %d) {
  br i1 %c, label %allocate, label %recurse
allocate:
  %own = call ptr @NRT_MemInfo_alloc_aligned(i64 8, i32 32)
  %result = call ptr @make()
  %x = call double @first(ptr %own)
  call void @NRT_decref(ptr %own)
  call void @NRT_decref(ptr %result)
  ret i64 1
recurse:
  %inner = call i64 @seldom(i1 %d, i1 true)
  store i64 %inner, ptr @last
  ret i64 0
}

; CHECK-LABEL: @at_each_level(
; CHECK-DAG: call ptr @tn_area_take
; CHECK-DAG: call ptr @tn_region_open
define i64 @at_each_level(i1 %c) {
  br i1 %c, label %end, label %recurse
recurse:
  %own = call ptr @NRT_MemInfo_alloc_aligned(i64 8, i32 32)
  %result = call ptr @make()
  %inner = call i64 @at_each_level(i1 true)
  %x = call double @first(ptr %own)
  call void @NRT_decref(ptr %own)
  call void @NRT_decref(ptr %result)
  ret i64 1
end:
  ret i64 0
}
