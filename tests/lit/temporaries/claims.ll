; What the text claims of a block must also hold of its slot.
; RUN: %optimised | FileCheck %s
; RUN: opt -load-pass-plugin=%plugin -passes=tenure -S %s | FileCheck %s

; A target must name an operating system, and a sanitizer of one function watches all.
; RUN: sed 's/x86_64-pc-linux-gnu/x86_64-unknown-unknown/' %s | tenure | not grep '= alloc[a]'
; RUN: sed 's/x86_64-pc-linux-gnu/aarch64/' %s | tenure | not grep '= alloc[a]'
; RUN: sed '/^target triple/d' %s | tenure | not grep '= alloc[a]'
; RUN: sed 's/noinline/sanitize_realtime/' %s > %t.ll && tenure %t.ll | diff %t.ll -

target datalayout = "e-i64:64"
target triple = "x86_64-pc-linux-gnu"
declare ptr @malloc(i64)
declare void @free(ptr)
declare void @_ZdlPv(ptr)
declare void @llvm.assume(i1)

define void @wide_store(ptr %p) noinline norecurse {
  store <8 x float> zeroinitializer, ptr %p, align 32
  ret void
}

; CHECK-LABEL: @aligned_by_the_call(
; CHECK: alloca {{.*}}, align 64
define i8 @aligned_by_the_call() {
  %p = call align 64 ptr @malloc(i64 64)
  %x = load i8, ptr %p
  ret i8 %x
}

; CHECK-LABEL: @aligned_by_a_callee(
; CHECK: alloca {{.*}}, align 32
define void @aligned_by_a_callee() {
  %p = call ptr @malloc(i64 64)
  call void @wide_store(ptr %p)
  ret void
}

; CHECK-LABEL: @aligned_beyond_any_slot(
; CHECK: @malloc
define i8 @aligned_beyond_any_slot() {
  %p = call ptr @malloc(i64 128)
  %x = load i8, ptr %p, align 128
  ret i8 %x
}

; CHECK-LABEL: @assumed(
; CHECK: @malloc
define i8 @assumed(ptr %other) {
  %p = call ptr @malloc(i64 128)
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 64), "separate_storage"(ptr %p, ptr %other) ]
  %x = load i8, ptr %p
  ret i8 %x
}

; CHECK-LABEL: @of_two_families(
; CHECK: @malloc
; CHECK: @_ZdlPv
define void @of_two_families() {
  %p = call ptr @malloc(i64 8)
  store i8 1, ptr %p
  call void @_ZdlPv(ptr %p)
  ret void
}

; CHECK-LABEL: @independent_rounds(
; CHECK: @malloc
define void @independent_rounds(i64 %at) {
entry:
  br label %loop
loop:
  %p = call ptr @malloc(i64 8)
  store i8 1, ptr %p, !llvm.access.group !0
  %again = load i1, ptr %p
  call void @free(ptr %p)
  br i1 %again, label %loop, label %end
end:
  ret void
}

; CHECK-LABEL: @invariant_rounds(
; CHECK: @malloc
define void @invariant_rounds(i8 %x) {
entry:
  br label %loop
loop:
  %p = call ptr @malloc(i64 8)
  store i8 %x, ptr %p, !invariant.group !1
  %again = load i1, ptr %p, !invariant.group !1
  call void @free(ptr %p)
  br i1 %again, label %loop, label %end
end:
  ret void
}

!0 = distinct !{}
!1 = !{}
