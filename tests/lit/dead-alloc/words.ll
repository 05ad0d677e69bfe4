; Only the last argument says whether a copy is volatile.
; RUN: %optimised | FileCheck %s

; CHECK-LABEL: @not_volatile
; CHECK-NEXT: ret void
define void @not_volatile(ptr %from) {
  %a = alloca i64
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %from, i64 8, i1 false )
  ret void
}

; CHECK-LABEL: @only_said_not_to_be
; CHECK-COUNT-3: call void @llvm.memcpy
@"i1 false)" = external global i64
define void @only_said_not_to_be(ptr %device) {
  %a = alloca i64
  %b = alloca i64
  %c = alloca i64
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr @"i1 false)", i64 8, i1 true)
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %device, i64 8, i1 true) "was"="i1 false)"
  call void @llvm.memcpy.p0.p0.i64(ptr %c, ptr %device, i64 8, ; i1 false)
                                   i1 true)
  ret void
}
