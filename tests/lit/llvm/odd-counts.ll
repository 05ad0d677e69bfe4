; Counts that are invoked, or whose result is no object, and functions with conventions of their own.
; RUN: split-file %s %t
; RUN: tenure --check --strip-comments --model=%t/box.yaml %t/input.ll -o %t/output.ll
; RUN: opt -passes=verify %t/output.ll -disable-output
; RUN: FileCheck %s --implicit-check-not="{{(call|invoke) .*}} @box_re" < %t/output.ll
; RUN: tenure check --model=%t/box.yaml %t/input.ll %t/output.ll
; RUN: tenure --remarks=missed --model=%t/box.yaml %t/input.ll 2>&1 >/dev/null \
; RUN:   | FileCheck %s --check-prefix=REMARK

;--- box.yaml
version: 2
name: box
format: llvm
counting: {arguments: held, references: stay-with-names, finalizers: hidden}
conventions:
  list_take: [held, owned]
functions:
  box_retain: retain
  box_release box_release_was_last: release
  box_retain_by: {role: retain, amount: 1}
  box_put: {operands: consume}

;--- input.ll
declare void @box_retain(ptr)
declare void @box_retain_by(ptr, i32)
declare void @box_release(ptr)
declare i1 @box_release_was_last(ptr)
declare void @clear(ptr) nounwind
declare i32 @personality(...)

; CHECK-LABEL: @invoked(
; CHECK: invoke void @llvm.donothing() to label %held unwind label %thrown
; CHECK: invoke void @llvm.donothing() to label %done unwind label %thrown
define void @invoked(ptr %p) personality ptr @personality {
entry:
  invoke void @box_retain(ptr %p) to label %held unwind label %thrown
held:
  call void @clear(ptr %p)
  invoke void @box_release(ptr %p) to label %done unwind label %thrown
done:
  ret void
thrown:
  %step = phi i32 [ 0, %entry ], [ 1, %held ]
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
}

; CHECK-LABEL: @invoked_and_needed(
; CHECK: invoke void @box_retain
; CHECK: call void @box_release
define void @invoked_and_needed(ptr %variable) personality ptr @personality {
  %p = load ptr, ptr %variable
  invoke void @box_retain(ptr %p) to label %held unwind label %thrown
held:
  call void @clear(ptr %p)
  call void @box_release(ptr %p)
  ret void
thrown:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
}

; CHECK-LABEL: @result_is_unused(
define void @result_is_unused(ptr %p) {
  call void @box_retain(ptr %p)
  call void @clear(ptr %p)
  %last = call i1 @box_release_was_last(ptr %p)
  ret void
}

; The outer pair keeps the answer false.
; CHECK-LABEL: @result_is_used(
; CHECK-COUNT-2: call void @box_retain
; CHECK: call i1 @box_release_was_last
; CHECK: call void @box_release
; REMARK: count kept: its result is used, and may tell what the count is
define i1 @result_is_used(ptr %p) {
  call void @box_retain(ptr %p)
  call void @box_retain(ptr %p)
  %last = call i1 @box_release_was_last(ptr %p)
  call void @box_release(ptr %p)
  ret i1 %last
}

; CHECK-LABEL: @amount_is_unknown(
; CHECK: call void @box_retain_by
; REMARK: count kept: its operands, its amount or the way it is called do not fit its model
define void @amount_is_unknown(ptr %p, i32 %n) {
  call void @box_retain_by(ptr %p, i32 %n)
  ret void
}

; The list is held. The item is not, once the list has its reference.
; CHECK-LABEL: @list_take(
; CHECK: call void @box_retain(ptr %item)
; CHECK: call void @box_release(ptr %item)
define void @list_take(ptr %list, ptr %item) nounwind {
  store ptr %item, ptr %list
  call void @box_retain(ptr %list)
  call void @box_retain(ptr %item)
  call void @clear(ptr %list)
  call void @clear(ptr %item)
  call void @box_release(ptr %item)
  call void @box_release(ptr %list)
  ret void
}

; CHECK-LABEL: @box_put(
; CHECK: call void @box_retain(ptr %item)
; CHECK: call void @box_release(ptr %item)
@variable = external global ptr
define void @box_put(ptr %item) {
  store ptr %item, ptr @variable
  call void @box_retain(ptr %item)
  call void @clear(ptr @variable)
  call void @clear(ptr %item)
  call void @box_release(ptr %item)
  ret void
}

; One retain pays for the call, and the other keeps the item alive afterwards.
; CHECK-LABEL: @caller(
; CHECK-COUNT-2: call void @box_retain
; CHECK: call void @box_release
define void @caller(ptr %list) {
  %item = load ptr, ptr @variable
  call void @box_retain(ptr %item)
  call void @box_retain(ptr %item)
  call void @list_take(ptr %list, ptr %item)
  call void @clear(ptr %item)
  call void @box_release(ptr %item)
  ret void
}
