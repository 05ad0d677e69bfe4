; The guaranteed pass serves a user's model.
; RUN: split-file %s %t
; RUN: tenure --check --passes=guaranteed --model=%t/model.yaml %t/input.ll | opt -S | FileCheck %s
;
; The program's exit status tells of a leak, or of a use that found the object dead.
; RUN: tenure --check --passes=guaranteed --model=%t/model.yaml %t/input.ll -o %t/output.ll
; RUN: lli --extra-module=%t/output.ll %t/runtime.ll
;
; Unless the model says otherwise, a callee may take the reference.
; RUN: sed 's/arguments: held, //' %t/model.yaml > %t/loose.yaml
; RUN: tenure --passes=guaranteed --model=%t/loose.yaml %t/input.ll | cmp - %t/input.ll

; CHECK-LABEL: @goes(
; CHECK-NEXT: call void @idle()
; CHECK-NEXT: call void @use(ptr %p)
; CHECK-NEXT: ret void
; CHECK-LABEL: @ends_on_one_path(
; CHECK-NEXT: call void @hold(
; CHECK-LABEL: @drops_the_owners(
; CHECK-NEXT: call void @hold(

;--- model.yaml
version: 1
name: pinning
format: llvm
counting: {arguments: held, exceptions: none}
functions: {hold: retain, drop: release, pin: promise, unpin: promise-end}

;--- input.ll
declare void @hold(ptr)
declare void @drop(ptr)
declare {ptr, i8} @pin(ptr)
declare void @unpin(i8)
declare void @use(ptr)

define void @goes(ptr %p) {
  call void @hold(ptr %p)
  call void @idle()
  %pair = call {ptr, i8} @pin(ptr %p)
  %q = extractvalue {ptr, i8} %pair, 0
  %token = extractvalue {ptr, i8} %pair, 1
  call void @use(ptr %q)
  call void @drop(ptr %q)
  call void @unpin(i8 %token)
  ret void
}

define internal void @idle() {
  ret void
}

define void @ends_on_one_path(ptr %p, i1 %c) {
  call void @hold(ptr %p)
  %pair = call {ptr, i8} @pin(ptr %p)
  %q = extractvalue {ptr, i8} %pair, 0
  %token = extractvalue {ptr, i8} %pair, 1
  br i1 %c, label %ends, label %other
ends:
  call void @drop(ptr %q)
  call void @unpin(i8 %token)
  ret void
other:
  call void @use(ptr %q)
  call void @drop(ptr %q)
  ret void
}

define void @drops_the_owners(ptr %p) {
  call void @hold(ptr %p)
  %pair = call {ptr, i8} @pin(ptr %p)
  %q = extractvalue {ptr, i8} %pair, 0
  %token = extractvalue {ptr, i8} %pair, 1
  call void @drop(ptr %q)
  call void @use(ptr %p)
  call void @unpin(i8 %token)
  call void @drop(ptr %p)
  ret void
}

;--- runtime.ll
@count = global i32 1
@faults = global i32 0
declare void @goes(ptr)
declare void @drops_the_owners(ptr)

define void @hold(ptr %p) {
  atomicrmw add ptr %p, i32 1 monotonic
  ret void
}

define void @drop(ptr %p) {
  atomicrmw sub ptr %p, i32 1 monotonic
  ret void
}

define {ptr, i8} @pin(ptr %p) {
  %pair = insertvalue {ptr, i8} zeroinitializer, ptr %p, 0
  ret {ptr, i8} %pair
}

define void @unpin(i8 %token) {
  ret void
}

define void @use(ptr %p) {
  %count = load i32, ptr %p
  %is_dead = icmp slt i32 %count, 1
  %fault = zext i1 %is_dead to i32
  atomicrmw add ptr @faults, i32 %fault monotonic
  ret void
}

define i32 @main() {
  call void @goes(ptr @count)
  call void @drops_the_owners(ptr @count)
  %faults = load i32, ptr @faults
  %leaked = load i32, ptr @count
  %status = or i32 %faults, %leaked
  ret i32 %status
}
