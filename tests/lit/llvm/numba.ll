; RUN: %optimised | opt -S | FileCheck %s --implicit-check-not='call void @NRT_'

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
declare ptr @NRT_MemInfo_alloc_dtor(i64, ptr)
declare void @anything()
declare void @keep(ptr)

; CHECK-LABEL: @null(
define void @null() {
  call void @NRT_incref(ptr null)
  call void @anything()
  call void @NRT_decref(ptr null)
  ret void
}

; CHECK-LABEL: @held_by_the_caller(
define void @held_by_the_caller(ptr %a) {
  call void @NRT_incref(ptr %a)
  call void @anything()
  call void @NRT_decref(ptr %a)
  ret void
}

; CHECK-LABEL: @passes_it_on(
define void @passes_it_on(ptr %a) {
  call void @keep(ptr %a)
  ret void
}

; CHECK-LABEL: @around_a_wrapper(
define void @around_a_wrapper(ptr %a) {
  call void @NRT_incref(ptr %a)
  call void @passes_it_on(ptr %a)
  call void @NRT_decref(ptr %a)
  ret void
}

; CHECK-LABEL: @through_an_aggregate(
define void @through_an_aggregate(ptr %a) {
  %pair = insertvalue {ptr, i64} poison, ptr %a, 0
  %same = extractvalue {ptr, i64} %pair, 0
  call void @NRT_incref(ptr %same)
  call void @anything()
  call void @NRT_decref(ptr %a)
  ret void
}

; CHECK-LABEL: @swapped_in_a_loop(
define void @swapped_in_a_loop(ptr %a, ptr %b, i1 %again) {
entry:
  call void @NRT_incref(ptr %a)
  call void @NRT_incref(ptr %b)
  br label %loop
loop:
  %x = phi ptr [%a, %entry], [%y, %loop]
  %y = phi ptr [%b, %entry], [%x, %loop]
  call void @anything()
  br i1 %again, label %loop, label %end
end:
  call void @NRT_decref(ptr %x)
  call void @NRT_decref(ptr %y)
  ret void
}

; CHECK-LABEL: @inside_an_owned_reference(
; CHECK: call void @anything
; CHECK-NEXT: call void @anything
; CHECK-NEXT: call void @NRT_decref
define void @inside_an_owned_reference() {
  %a = call ptr @NRT_MemInfo_alloc_dtor(i64 8, ptr null)
  call void @NRT_incref(ptr %a)
  call void @anything()
  call void @NRT_decref(ptr %a)
  call void @anything()
  call void @NRT_decref(ptr %a)
  ret void
}

; CHECK-LABEL: @needed_on_one_path(
; CHECK: rare:
; CHECK-NEXT: call void @NRT_incref
; CHECK-NEXT: store
define void @needed_on_one_path(ptr %a, ptr %out, i1 %c) {
  call void @NRT_incref(ptr %a)
  br i1 %c, label %rare, label %usual
rare:
  store ptr %a, ptr %out
  ret void
usual:
  call void @NRT_decref(ptr %a)
  ret void
}

; A failure that is cleared again leaks nothing, so the path still needs its reference.
; CHECK-LABEL: @handled(
; CHECK: call void @NRT_incref
; CHECK: ret i32 0
define i32 @handled(ptr %result, ptr %excinfo, ptr %slot, i1 %c) {
  store ptr %slot, ptr %result
  %a = load ptr, ptr %result
  call void @NRT_incref(ptr %a)
  br i1 %c, label %raise, label %usual
raise:
  store ptr @keep, ptr %excinfo
  br label %handler
handler:
  store ptr null, ptr %excinfo
  ret i32 0
usual:
  store ptr null, ptr %result
  call void @NRT_decref(ptr %a)
  ret i32 0
}

; CHECK-LABEL: @raised(
define i32 @raised(ptr %excinfo, ptr %a, i1 %c) {
  store ptr null, ptr %excinfo
  call void @NRT_incref(ptr %a)
  br i1 %c, label %raise, label %usual
raise:
  store ptr @keep, ptr %excinfo
  ret i32 1
usual:
  call void @NRT_decref(ptr %a)
  ret i32 0
}

; A store that is marked as a failure is one, whatever it stores.
; CHECK-LABEL: @marked(
define i32 @marked(ptr %out, ptr %a, i1 %c) {
  call void @NRT_incref(ptr %a)
  br i1 %c, label %usual, label %raise
usual:
  call void @NRT_decref(ptr %a)
  ret i32 0
raise:
  store ptr null, ptr %out, !numba_exception_output !{i1 true}
  ret i32 1
}
