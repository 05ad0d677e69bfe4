; Debug uses change no decision, and are not left dangling.
; RUN: %optimised | opt -S | FileCheck %s --implicit-check-not='call '

declare ptr @swift_retain(ptr returned)
declare void @swift_release(ptr)

; CHECK-LABEL: define void @f(
; CHECK-NEXT: #dbg_declare(ptr {{poison|undef}}
; CHECK-NEXT: #dbg_value(ptr %p
; CHECK-NEXT: ret void
define void @f(ptr %p) !dbg !3 {
  %slot = alloca ptr
    #dbg_declare(ptr %slot, !4, !DIExpression(), !5)
  %q = call ptr @swift_retain(ptr %p), !dbg !5
    #dbg_value(ptr %q, !6, !DIExpression(), !5)
  store ptr null, ptr %slot
  call void @swift_release(ptr %q), !dbg !5
  ret void
}

; RUN: tenure %s -o /dev/null --remarks-output=%t.yaml
; RUN: llvm-remarkutil count --parser=yaml --group-by=source %t.yaml | FileCheck %s --check-prefix=REMARKS
; REMARKS: it's a.swift

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_Swift, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "it's a.swift", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !DISubroutineType(types: !{}), unit: !0)
!4 = !DILocalVariable(name: "slot", scope: !3)
!5 = !DILocation(line: 7, column: 3, scope: !3)
!6 = !DILocalVariable(name: "q", scope: !3)
