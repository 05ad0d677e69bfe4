; The guaranteed pass serves a user's model.
; RUN: split-file %s %t
; RUN: tenure --check --passes=guaranteed --model=%t/model.yaml %t/input.ll | opt -S | FileCheck %s

; CHECK-LABEL: @goes(
; CHECK-NEXT: call void @use(ptr %p)
; CHECK-NEXT: ret void
; CHECK-LABEL: @ends_on_one_path(
; CHECK-NEXT: call void @hold(

;--- model.yaml
version: 1
name: pinning
format: llvm
counting: {exceptions: none}
functions: {hold: retain, drop: release, pin: promise, unpin: promise-end}

;--- input.ll
declare void @hold(ptr)
declare void @drop(ptr)
declare {ptr, i8} @pin(ptr)
declare void @unpin(i8)
declare void @use(ptr)

define void @goes(ptr %p) {
  call void @hold(ptr %p)
  %pair = call {ptr, i8} @pin(ptr %p)
  %q = extractvalue {ptr, i8} %pair, 0
  %token = extractvalue {ptr, i8} %pair, 1
  call void @use(ptr %q)
  call void @drop(ptr %q)
  call void @unpin(i8 %token)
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
