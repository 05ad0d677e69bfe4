; Stored IR may mark a parameter as borrowed: its caller keeps the reference, whatever the model says.
; RUN: echo "{version: 2, name: cell, format: llvm, functions: {retain: retain, release: release}, \
; RUN:   counting: {arguments: owned, transfers: known, finalizers: hidden, exceptions: none, \
; RUN:              freeing: iterative}, conventions: {keep: [owned]}}" > %t.yaml
; RUN: tenure --check --strip-comments --model=%t.yaml %s | FileCheck %s

declare void @retain(ptr)
declare void @release(ptr)
declare void @unknown()

; The caller's reference keeps the object alive.
; CHECK-LABEL: @keep.borrowing(
; CHECK-NEXT:    call void @unknown()
; CHECK-NEXT:    load
; CHECK-NEXT:    ret
define internal i64 @keep.borrowing(ptr "tenure-borrowed" %cell) {
  call void @retain(ptr %cell)
  call void @unknown()
  %value = load i64, ptr %cell
  call void @release(ptr %cell)
  ret i64 %value
}

; The call takes no reference, so the release is this function's own.
; CHECK-LABEL: @keep(
; CHECK-NEXT:    call i64 @keep.borrowing(
; CHECK-NEXT:    call void @release(
; CHECK-NEXT:    ret
define i64 @keep(ptr %cell) {
  call void @retain(ptr %cell)
  %value = call i64 @keep.borrowing(ptr %cell)
  call void @release(ptr %cell)
  call void @release(ptr %cell)
  ret i64 %value
}
