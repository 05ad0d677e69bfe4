; Counts that only run where a test has shown that there is an object.
; RUN: %optimised | FileCheck %s --implicit-check-not="call void @NRT_"

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
declare void @unknown(ptr)

; CHECK-LABEL: @both_guarded(
define void @both_guarded(ptr %p) {
entry:
  %none = icmp eq ptr %p, null
  br i1 %none, label %use, label %retain
retain:
  call void @NRT_incref(ptr %p)
  br label %use
use:
  call void @unknown(ptr %p)
  br i1 %none, label %done, label %release
release:
  call void @NRT_decref(ptr %p)
  br label %done
done:
  ret void
}

; The call may give up the reference that the variable holds.
; CHECK-LABEL: @only_reference(
; CHECK: call void @NRT_incref(ptr %p)
; CHECK: call void @unknown
; CHECK: call void @NRT_decref(ptr %p)
define void @only_reference(ptr %variable) {
entry:
  %p = load ptr, ptr %variable
  %none = icmp eq ptr %p, null
  br i1 %none, label %use, label %retain
retain:
  call void @NRT_incref(ptr %p)
  br label %use
use:
  call void @unknown(ptr %p)
  br i1 %none, label %done, label %release
release:
  call void @NRT_decref(ptr %p)
  br label %done
done:
  ret void
}

; CHECK-LABEL: @tests_another_value(
; CHECK: call void @NRT_incref(ptr %p)
; CHECK: call void @NRT_decref(ptr %p)
define void @tests_another_value(ptr %p, ptr %q) {
entry:
  %none = icmp eq ptr %q, null
  br i1 %none, label %use, label %retain
retain:
  call void @NRT_incref(ptr %p)
  br label %use
use:
  call void @unknown(ptr %p)
  call void @NRT_decref(ptr %p)
  ret void
}

; The retain may not move to `keep`, where it would run on null too.
; CHECK-LABEL: @retain_stays_guarded(
; CHECK: retain:
; CHECK-NEXT: call void @NRT_incref(ptr %p)
; CHECK: drop:
; CHECK-NEXT: call void @NRT_decref(ptr %p)
define void @retain_stays_guarded(ptr %p, i1 %c, ptr %variable) {
entry:
  %none = icmp eq ptr %p, null
  br i1 %none, label %choose, label %retain
retain:
  call void @NRT_incref(ptr %p)
  br label %choose
choose:
  br i1 %c, label %keep, label %drop
keep:
  store ptr %p, ptr %variable
  ret void
drop:
  call void @NRT_decref(ptr %p)
  ret void
}
