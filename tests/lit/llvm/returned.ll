; Results that are an argument, or a part of one.
; RUN: split-file %s %t
; RUN: tenure --check --strip-comments --model=%t/box.yaml %t/input.ll 2>&1 \
; RUN:   | FileCheck %s --implicit-check-not="call void @re"

;--- box.yaml
version: 2
name: box
format: llvm
counting: {arguments: held, references: stay-with-names, finalizers: hidden, exceptions: none}
result-parameter: out
functions:
  retain: retain
  release: release
  name_of: {effects: use, operands: borrow, result-aliases: part}

;--- input.ll
target datalayout = "e-p:64:64-i64:64"
declare void @retain(ptr)
declare void @release(ptr)
declare ptr @name_of(ptr)
declare void @unknown(ptr)
@variable = global ptr null

define ptr @name_or_self(i1 %c, ptr %person) {
  %name = call ptr @name_of(ptr %person)
  %chosen = select i1 %c, ptr %name, ptr %person
  ret ptr %chosen
}

; CHECK-LABEL: @direct(
define void @direct(ptr %person, i1 %c) {
  %name = call ptr @name_or_self(i1 %c, ptr %person)
  call void @retain(ptr %name)
  call void @unknown(ptr %name)
  call void @release(ptr %name)
  ret void
}

define ptr @either(i1 %c, ptr %person, ptr %other) {
  %chosen = select i1 %c, ptr %other, ptr %person
  ret ptr %chosen
}

define ptr @mutable_field(ptr %person) {
  %field = load ptr, ptr %person
  ret ptr %field
}

define weak ptr @replaceable(ptr %person) {
  ret ptr %person
}

; CHECK-LABEL: @not_the_argument(
; CHECK-COUNT-6: call void @re
define void @not_the_argument(ptr %person, i1 %c) {
  %other = load ptr, ptr @variable
  %a = call ptr @either(i1 %c, ptr %person, ptr %other)
  call void @retain(ptr %a)
  call void @unknown(ptr %a)
  call void @release(ptr %a)
  %b = call ptr @mutable_field(ptr %person)
  call void @retain(ptr %b)
  call void @unknown(ptr %b)
  call void @release(ptr %b)
  %d = call ptr @replaceable(ptr %person)
  call void @retain(ptr %d)
  call void @unknown(ptr %d)
  call void @release(ptr %d)
  ret void
}

; CHECK-LABEL: @view(
; CHECK-COUNT-2: call void @retain
define linkonce_odr i32 @view(ptr %out, ptr %array) {
  %other = load ptr, ptr @variable
  %second = getelementptr i8, ptr %out, i64 8
  %third = getelementptr i8, ptr %out, i64 16
  store i32 1, ptr %out
  call void @retain(ptr %array)
  store ptr %array, ptr %second
  call void @retain(ptr %other)
  store ptr %other, ptr %third
  ret i32 0
}

; Releasing the view frees nothing, so the pair around that goes. Releasing the other may.
; CHECK-LABEL: @through_a_pointer(
; CHECK: call void @release(ptr %view)
; CHECK-NEXT: load i64, ptr %x
; CHECK: call void @retain(ptr %y)
; CHECK-NEXT: call void @release(ptr %other)
; CHECK: call void @release(ptr %y)
define void @through_a_pointer(ptr %array) {
  %slot = alloca [3 x ptr]
  %second = getelementptr i8, ptr %slot, i64 8
  %third = getelementptr i8, ptr %slot, i64 16
  %status = call i32 @view(ptr %slot, ptr %array)
  %view = load ptr, ptr %second
  %other = load ptr, ptr %third
  %x = load ptr, ptr @variable
  call void @retain(ptr %x)
  call void @release(ptr %view)
  %i = load i64, ptr %x
  call void @release(ptr %x)
  %y = load ptr, ptr @variable
  call void @retain(ptr %y)
  call void @release(ptr %other)
  %j = load i64, ptr %y
  call void @release(ptr %y)
  ret void
}
