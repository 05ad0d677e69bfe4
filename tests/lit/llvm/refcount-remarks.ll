; RUN: tenure --passes=refcount --remarks=missed %s -o /dev/null 2>&1 | FileCheck %s

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
declare void @unknown()

define void @unknown_call(ptr %p) {
  %x = load ptr, ptr %p
; CHECK: remark: retain of %x kept: {{.*}} released by code that no model describes at line [[#@LINE+2]]
  call void @NRT_incref(ptr %x)
  call void @unknown()
; CHECK: remark: release of %x kept: {{.*}} outlive code that no model describes at line [[#@LINE-1]]
  call void @NRT_decref(ptr %x)
  ret void
}

define void @stored(ptr %x, ptr %p) {
; CHECK: remark: retain of %x kept: it may be stored or consumed at line [[#@LINE+2]]
  call void @NRT_incref(ptr %x)
  store ptr %x, ptr %p
  ret void
}

define ptr @joined(ptr %x, ptr %y, i1 %c) {
  br i1 %c, label %left, label %join
left:
; CHECK: remark: retain of %x kept: {{.*}} passes to %either at line [[#@LINE+2]]
  call void @NRT_incref(ptr %x)
  br label %join
join:
  %either = phi ptr [ %x, %left ], [ %y, %0 ]
  ret ptr %either
}
