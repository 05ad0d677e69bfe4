; Releases on paths that fail. A second run adds none.
; RUN: tenure --check --strip-comments --passes=cleanup %s -o %t 2>&1 | count 0
; RUN: FileCheck %s --implicit-check-not="call void @NRT_decref" < %t
; RUN: tenure --check --passes=cleanup %t | diff %t -
; RUN: tenure --check %t | opt -passes=verify -disable-output
; RUN: tenure --passes=cleanup --remarks=missed %s 2>&1 >/dev/null | FileCheck %s --check-prefix=REMARK

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
declare ptr @NRT_MemInfo_alloc(i64)
@error = external global i8

; CHECK-LABEL: @make(
; CHECK: fail:
; CHECK-NEXT: call void @NRT_decref(ptr %a)
; CHECK: done:
; CHECK: call void @NRT_decref(ptr %a)
define linkonce_odr i32 @make(ptr %retptr, ptr %excinfo, i1 %ok) {
  %a = call ptr @NRT_MemInfo_alloc(i64 8)
  br i1 %ok, label %done, label %fail
fail:
  store ptr @error, ptr %excinfo
  ret i32 1
done:
  call void @NRT_incref(ptr %a)
  call void @NRT_decref(ptr %a)
  store ptr %a, ptr %retptr
  ret i32 0
}

; The result is only there if the call succeeds. It is released after the failure has read its data.
; CHECK-LABEL: @receive(
; CHECK: fail:
; CHECK: store ptr @error, ptr %excinfo
; CHECK-NEXT: call void @NRT_decref(ptr %a)
; CHECK: done:
; CHECK-NEXT: call void @NRT_decref(ptr %a)
define i32 @receive(ptr %excinfo, ptr %data, i1 %ok) {
  %slot = alloca ptr
  %inner = alloca ptr
  %status = call i32 @make(ptr %slot, ptr %inner, i1 %ok)
  %a = load ptr, ptr %slot
  %made = icmp eq i32 %status, 0
  br i1 %made, label %check, label %pass_on
pass_on:
  store ptr @error, ptr %excinfo
  ret i32 %status
check:
  br i1 %ok, label %done, label %fail
fail:
  %message = load ptr, ptr %data
  store ptr @error, ptr %excinfo
  ret i32 1
done:
  call void @NRT_decref(ptr %a)
  ret i32 0
}

; CHECK-LABEL: @stored(
; CHECK: done:
; CHECK-NEXT: call void @NRT_decref(ptr %a)
; REMARK: %a may leak if this fails: the value may have been stored
define i32 @stored(ptr %excinfo, ptr %field, i1 %ok) {
  %a = call ptr @NRT_MemInfo_alloc(i64 8)
  store ptr %a, ptr %field
  br i1 %ok, label %done, label %fail
fail:
  store ptr @error, ptr %excinfo
  ret i32 1
done:
  call void @NRT_decref(ptr %a)
  store ptr null, ptr %field
  ret i32 0
}

; CHECK-LABEL: @thrown(
; CHECK: done:
; CHECK-NEXT: call void @NRT_decref(ptr %a)
define i32 @thrown(ptr %excinfo, i1 %ok) {
  %a = call ptr @NRT_MemInfo_alloc(i64 8)
  br i1 %ok, label %done, label %fail
fail:
  store ptr %a, ptr %excinfo
  ret i32 1
done:
  call void @NRT_decref(ptr %a)
  ret i32 0
}

; The field has this reference until it is overwritten.
; CHECK-LABEL: @loaded(
; CHECK: done:
; CHECK-NEXT: call void @NRT_decref(ptr %a)
define i32 @loaded(ptr %excinfo, ptr %field, i1 %ok) {
  %a = load ptr, ptr %field
  br i1 %ok, label %done, label %fail
fail:
  store ptr @error, ptr %excinfo
  ret i32 1
done:
  call void @NRT_decref(ptr %a)
  store ptr null, ptr %field
  ret i32 0
}

; What an inlined callee leaves when it fails.
; CHECK-LABEL: @undefined(
; CHECK: done:
; CHECK-NEXT: call void @NRT_decref(ptr %result)
define i32 @undefined(ptr %excinfo, i1 %ok) {
entry:
  br i1 %ok, label %allocate, label %check
allocate:
  %a = call ptr @NRT_MemInfo_alloc(i64 8)
  br label %check
check:
  %result = phi ptr [ %a, %allocate ], [ undef, %entry ]
  br i1 %ok, label %done, label %fail
fail:
  store ptr @error, ptr %excinfo
  ret i32 1
done:
  call void @NRT_decref(ptr %result)
  ret i32 0
}
