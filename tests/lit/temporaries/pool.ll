; A host with a pool gives any function an area. The plugin then leaves those calls as they are.
; RUN: echo '{version: 2, name: host, format: llvm, stack: {areas: pool}}' > %t.yaml
; RUN: tenure --check --strip-comments --model=%t.yaml %s -o %t.ll && FileCheck %s < %t.ll
; RUN: sed 's/^  ret i8/  %%dead = alloca i8\n&/' %t.ll | opt -S -load-pass-plugin=%plugin -passes=tenure | FileCheck %s
; RUN: %unchanged
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare ptr @malloc(i64)
declare void @free(ptr)
declare void @unseen()

; CHECK: call ptr @tn_area_take(i64 96)
; CHECK: call void @tn_area_give(ptr %{{.*}}, i64 96)
; CHECK-NOT: alloca
; CHECK: ret i8
define i8 @f() {
  %p = call ptr @malloc(i64 64)
  call void @unseen()
  %x = load i8, ptr %p
  call void @free(ptr %p)
  ret i8 %x
}
