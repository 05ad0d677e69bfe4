; A word in the name of a type is no linkage. Under interposition, only a local body is trusted.
; RUN: %optimised | FileCheck %s

%"not hidden " = type { i8 }
declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)

define hidden i8 @local() {
  ret i8 0
}
define %"not hidden " @replaceable() {
  ret %"not hidden " zeroinitializer
}

; CHECK-LABEL: @calls_local
; CHECK-NEXT: load
; CHECK-NEXT: @local
define i8 @calls_local(ptr %p) {
  %x = load ptr, ptr %p
  call void @NRT_incref(ptr %x)
  %unused = call i8 @local()
  %first = load i8, ptr %x
  call void @NRT_decref(ptr %x)
  ret i8 %first
}

; CHECK-LABEL: @calls_replaceable
; CHECK-NEXT: load
; CHECK-NEXT: @NRT_incref
define i8 @calls_replaceable(ptr %p) {
  %x = load ptr, ptr %p
  call void @NRT_incref(ptr %x)
  %unused = call %"not hidden " @replaceable()
  %first = load i8, ptr %x
  call void @NRT_decref(ptr %x)
  ret i8 %first
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"SemanticInterposition", i32 1}
