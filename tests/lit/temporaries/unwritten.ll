; A program may branch on the bytes of `np.empty`. LLVM drops a path that does so on a new slot's.
; RUN: tenure --check %s | opt -S -O2 | FileCheck %s
; RUN: opt -load-pass-plugin=%plugin -tenure-check -S -passes='tenure,default<O2>' %s | FileCheck %s

target datalayout = "e-i64:64"
target triple = "x86_64-pc-linux-gnu"
declare ptr @NRT_MemInfo_alloc_aligned(i64, i32)
declare void @NRT_decref(ptr)
@seen = global i32 0

; CHECK-LABEL: @small(
; CHECK-NOT: alloca
; CHECK: ret i32 7
define i32 @small() {
  %array = call ptr @NRT_MemInfo_alloc_aligned(i64 12, i32 32)
  %field = getelementptr i8, ptr %array, i64 24
  %data = load ptr, ptr %field
  %last = getelementptr i8, ptr %data, i64 8
  %any = load i32, ptr %last
  switch i32 %any, label %done [i32 5, label %five]
five:
  store i32 1, ptr @seen
  br label %done
done:
  call void @NRT_decref(ptr %array)
  ret i32 7
}

; CHECK-LABEL: @large(
; CHECK: alloca
; CHECK: store i32 1, ptr @seen
; CHECK: ret i32 7
define i32 @large() {
  %array = call ptr @NRT_MemInfo_alloc_aligned(i64 400, i32 32)
  %field = getelementptr i8, ptr %array, i64 24
  %data = load ptr, ptr %field
  %any = load i32, ptr %data
  switch i32 %any, label %done [i32 5, label %five]
five:
  store i32 1, ptr @seen
  br label %done
done:
  call void @NRT_decref(ptr %array)
  ret i32 7
}
