; LLVM 14 wants typed pointers, and numbers without gaps.
; RUN: %optimised | llvm-as-14 | llvm-dis-14 | FileCheck %s

%0 = type {i8*, i64}

declare i8* @llvm.objc.retain(i8*)
declare void @llvm.objc.release(i8*)

; CHECK-LABEL: @numbers(
; CHECK-NEXT: %3 = bitcast %0* %0 to i8*
; CHECK-NEXT: br i1 %1, label %4, label %6
; CHECK: %5 = load i8, i8* %3
; CHECK: %7 = phi i8 [ 0, %2 ], [ %5, %4 ]
; CHECK-NEXT: ret i8 %7
define i8 @numbers(%0* %0, i1) {
  %3 = bitcast %0* %0 to i8*
  call i8* @llvm.objc.retain(i8* %3)
  br i1 %1, label %5, label %7
5:
  %6 = load i8, i8* %4
  br label %7
7:
  %8 = phi i8 [0, %2], [%6, %5]
  call void @llvm.objc.release(i8* %4), !clang.imprecise_release !0
  ret i8 %8
}

!0 = !{}
