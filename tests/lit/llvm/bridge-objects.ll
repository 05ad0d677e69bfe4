; RUN: %optimised | FileCheck %s --implicit-check-not="call {{.*}} @swift_"

declare ptr @swift_retain(ptr)
declare ptr @swift_bridgeObjectRetain(ptr)
declare void @swift_bridgeObjectRelease(ptr)
declare void @unknown(ptr)

; CHECK-LABEL: @pair(
; CHECK: load i64, ptr %s
define i64 @pair(ptr %s) {
  %same = call ptr @swift_bridgeObjectRetain(ptr %s)
  %n = load i64, ptr %same
  call void @swift_bridgeObjectRelease(ptr %s)
  ret i64 %n
}

; CHECK-LABEL: @around_a_call(
; CHECK: call ptr @swift_bridgeObjectRetain
; CHECK: call void @swift_bridgeObjectRelease
define void @around_a_call(ptr %s) {
  %same = call ptr @swift_bridgeObjectRetain(ptr %s)
  call void @unknown(ptr %s)
  call void @swift_bridgeObjectRelease(ptr %s)
  ret void
}

; Neither retain could stand for the other in `keep`.
; CHECK-LABEL: @two_kinds_of_retain(
; CHECK: call ptr @swift_retain
; CHECK: call ptr @swift_bridgeObjectRetain
; CHECK: call void @swift_bridgeObjectRelease
define ptr @two_kinds_of_retain(ptr %s, i1 %is_native, i1 %c) {
  br i1 %is_native, label %native, label %tagged
native:
  %a = call ptr @swift_retain(ptr %s)
  br label %choose
tagged:
  %b = call ptr @swift_bridgeObjectRetain(ptr %s)
  br label %choose
choose:
  br i1 %c, label %keep, label %drop
keep:
  ret ptr %s
drop:
  call void @swift_bridgeObjectRelease(ptr %s)
  ret ptr null
}
