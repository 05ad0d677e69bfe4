; Counts that only some paths round a loop need.
; RUN: tenure --check --strip-comments --passes=refcount,split,refcount %s -o %t 2>&1 | count 0
; RUN: opt -passes=verify -disable-output %t
; RUN: FileCheck %s --implicit-check-not="call void @NRT_" < %t
; RUN: tenure --check --passes=split %t | diff %t -

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
declare ptr @NRT_MemInfo_alloc(i64)
declare void @unknown(ptr)
declare i1 @coin() memory(none)

; CHECK-LABEL: @view_or_copy(
; CHECK: = call ptr @NRT_MemInfo_alloc
; CHECK: %[[OWN:.*]] = phi ptr [ null, %view ], [ %new, %copy ]
; CHECK: icmp eq ptr %[[OWN]], null
; CHECK: call void @NRT_decref(ptr %[[OWN]])
define void @view_or_copy(ptr %text) {
entry:
  br label %loop
loop:
  %fits = call i1 @coin()
  br i1 %fits, label %view, label %copy
view:
  call void @NRT_incref(ptr %text)
  br label %use
copy:
  %new = call ptr @NRT_MemInfo_alloc(i64 8)
  br label %use
use:
  %letter = phi ptr [ %text, %view ], [ %new, %copy ]
  call void @unknown(ptr %letter)
  call void @NRT_decref(ptr %letter)
  br i1 %fits, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @phi_is_stored(
; CHECK: call void @NRT_incref(ptr %text)
; CHECK: call void @NRT_incref(ptr %letter)
; CHECK: call void @NRT_decref(ptr %letter)
define void @phi_is_stored(ptr %text, ptr %field) {
entry:
  br label %loop
loop:
  %fits = call i1 @coin()
  br i1 %fits, label %view, label %copy
view:
  call void @NRT_incref(ptr %text)
  br label %use
copy:
  %new = call ptr @NRT_MemInfo_alloc(i64 8)
  br label %use
use:
  %letter = phi ptr [ %text, %view ], [ %new, %copy ]
  call void @NRT_incref(ptr %letter)
  store ptr %letter, ptr %field
  call void @unknown(ptr %letter)
  call void @NRT_decref(ptr %letter)
  br i1 %fits, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @rarely_replaced(
; CHECK: replace:
; CHECK-NEXT: call void @NRT_incref(ptr %row)
; CHECK: %[[OWN:.*]] = phi ptr [ null, %loop ], [ %row, %replace ]
; CHECK: call void @NRT_decref(ptr %[[OWN]])
define void @rarely_replaced(ptr %rows) {
entry:
  br label %loop
loop:
  %row = load ptr, ptr %rows
  call void @NRT_incref(ptr %row)
  %is_due = call i1 @coin()
  br i1 %is_due, label %replace, label %use
replace:
  call void @unknown(ptr %rows)
  br label %use
use:
  %more = load i1, ptr %row
  call void @NRT_decref(ptr %row)
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @always_at_risk(
; CHECK: call void @NRT_incref(ptr %row)
; CHECK: call void @NRT_decref(ptr %row)
define void @always_at_risk(ptr %rows) {
entry:
  br label %loop
loop:
  %row = load ptr, ptr %rows
  call void @NRT_incref(ptr %row)
  %is_due = call i1 @coin()
  br i1 %is_due, label %replace, label %use
replace:
  call void @unknown(ptr %rows)
  br label %use
use:
  call void @unknown(ptr %rows)
  %more = load i1, ptr %row
  call void @NRT_decref(ptr %row)
  br i1 %more, label %loop, label %done
done:
  ret void
}
