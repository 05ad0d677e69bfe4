; A new count makes none of the claims of the one that it is spelled like.
; RUN: %optimised | FileCheck %s
; RUN: opt -load-pass-plugin=%plugin -passes=tenure -S %s | FileCheck %s

declare ptr @NRT_MemInfo_alloc(i64)
declare void @NRT_decref(ptr)
declare void @use(ptr)

; CHECK-LABEL: fail:
; CHECK:         call void @NRT_decref(ptr %a){{$}}
; CHECK-LABEL: done:
; CHECK:         call void @NRT_decref(ptr nonnull %a), !alias.scope !0, !noalias !0
define i32 @f(ptr %excinfo, i64 %size, i1 %ok) {
  %a = call ptr @NRT_MemInfo_alloc(i64 %size)
  call void @use(ptr %a)
  br i1 %ok, label %done, label %fail
fail:
  store ptr @use, ptr %excinfo
  ret i32 1
done:
  call void @NRT_decref(ptr nonnull %a), !alias.scope !0, !noalias !0
  ret i32 0
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
