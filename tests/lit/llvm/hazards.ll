; A failure that may break an object, or point into one, keeps its leak.
; RUN: tenure --check --strip-comments --passes=cleanup,refcount %s 2>&1 | FileCheck %s

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
declare ptr @NRT_Allocate(i64)
declare ptr @NRT_MemInfo_alloc(i64)
declare ptr @NRT_MemInfo_new_varsize_dtor(i64, ptr)
declare ptr @NRT_MemInfo_varsize_realloc(ptr, i64)
declare i32 @unseen(ptr)
@error = external global i8

; The array has no destructor. The second failure comes after a resize that has succeeded.
; CHECK-LABEL: @resize(
; CHECK: broken:
; CHECK-NEXT: NRT_decref(ptr %array)
; CHECK-NEXT: store
; CHECK: rejected:
; CHECK-COUNT-2: NRT_decref
; CHECK-NEXT: store
define i32 @resize(ptr %excinfo, i64 %n, i1 %ok) {
  %array = call ptr @NRT_MemInfo_alloc(i64 8)
  %list = call ptr @NRT_MemInfo_new_varsize_dtor(i64 8, ptr @unseen)
  %data = call ptr @NRT_MemInfo_varsize_realloc(ptr %list, i64 %n)
  %failed = icmp eq ptr %data, null
  br i1 %failed, label %broken, label %check
broken:
  store ptr @error, ptr %excinfo
  ret i32 1
check:
  br i1 %ok, label %done, label %rejected
rejected:
  store ptr @error, ptr %excinfo
  ret i32 1
done:
  call void @NRT_decref(ptr %list)
  call void @NRT_decref(ptr %array)
  ret i32 0
}

; The caller's release must not be the last, so the retain moves to the failure.
; CHECK-LABEL: @resize_argument(
; CHECK-NEXT: NRT_MemInfo_varsize_realloc
; CHECK: broken:
; CHECK-NEXT: NRT_incref(ptr %list)
; CHECK: done:
; CHECK-NEXT: ret
define i32 @resize_argument(ptr %excinfo, ptr %list, i64 %n) {
  call void @NRT_incref(ptr %list)
  %data = call ptr @NRT_MemInfo_varsize_realloc(ptr %list, i64 %n)
  %failed = icmp eq ptr %data, null
  br i1 %failed, label %broken, label %done
broken:
  store ptr @error, ptr %excinfo
  ret i32 1
done:
  call void @NRT_decref(ptr %list)
  ret i32 0
}

define linkonce_odr i32 @raise_record(ptr %excinfo, ptr %record) {
  %report = call ptr @NRT_Allocate(i64 8)
  store ptr %record, ptr %report
  store ptr %report, ptr %excinfo
  ret i32 1
}

define linkonce_odr i32 @raise_number(ptr %excinfo, i64 %number) {
  %report = call ptr @NRT_Allocate(i64 8)
  store i64 %number, ptr %report
  store ptr %report, ptr %excinfo
  ret i32 1
}

; CHECK-LABEL: @pass_on(
; CHECK: record:
; CHECK-NOT: NRT_decref
; CHECK: number:
; CHECK: NRT_decref
; CHECK: unknown:
; CHECK-NOT: NRT_decref
; CHECK: done:
define i32 @pass_on(ptr %excinfo, ptr %data) {
  %a = alloca ptr
  %b = alloca ptr
  %c = alloca ptr
  %array = call ptr @NRT_MemInfo_alloc(i64 8)
  %first = call i32 @raise_record(ptr %a, ptr %data)
  switch i32 %first, label %record [ i32 0, label %second_call ]
record:
  %from_a = load ptr, ptr %a
  store ptr %from_a, ptr %excinfo
  ret i32 1
second_call:
  %second = call i32 @raise_number(ptr %b, i64 7)
  switch i32 %second, label %number [ i32 0, label %third_call ]
number:
  %from_b = load ptr, ptr %b
  store ptr %from_b, ptr %excinfo
  ret i32 1
third_call:
  %third = call i32 @unseen(ptr %c)
  switch i32 %third, label %unknown [ i32 0, label %done ]
unknown:
  %from_c = load ptr, ptr %c
  store ptr %from_c, ptr %excinfo
  ret i32 1
done:
  call void @NRT_decref(ptr %array)
  ret i32 0
}

; CHECK-LABEL: @reads_count(
; CHECK: NRT_incref
; CHECK: NRT_decref
define i64 @reads_count(ptr %object) {
  call void @NRT_incref(ptr %object)
  %count = load i64, ptr %object
  call void @NRT_decref(ptr %object)
  ret i64 %count
}
