; `tenure check` judges a later release by the callees of the second module, in which @head no longer
; releases. Under a runtime that frees by recursion, @outer could not borrow %a if it did.
; RUN: split-file %s %t
; RUN: tenure --check --model=%t/cell.yaml %t/input.ll -o %t/output.ll
; RUN: FileCheck %s < %t/output.ll
; RUN: tenure check --model=%t/cell.yaml %t/input.ll %t/output.ll
; CHECK: @outer.borrowing(ptr "tenure-borrowed" %a, ptr "tenure-borrowed" %b)

;--- cell.yaml
version: 2
name: cell
format: llvm
counting: {arguments: owned, references: stay-with-names, finalizers: hidden, exceptions: none}
functions: {retain: retain, release: release}

;--- input.ll
declare void @retain(ptr)
declare void @release(ptr)

define i64 @head(ptr %list) {
  %first = load i64, ptr %list
  call void @release(ptr %list)
  ret i64 %first
}

define i64 @outer(ptr %a, ptr %b) {
  call void @release(ptr %a)
  %first = call i64 @head(ptr %b)
  ret i64 %first
}

define i64 @caller(ptr %x) {
  call void @retain(ptr %x)
  %first = call i64 @outer(ptr %x, ptr %x)
  ret i64 %first
}
