; RUN: tenure --passes=verify %s | diff %s -
; Renaming keeps the meaning only if each use was linked to its definition.
; RUN: opt -S -passes=strip < %s > %t
; RUN: tenure --passes=rename %s | opt -S -passes=strip | diff %t -
; RUN: %optimised | opt -S | FileCheck %s

declare ptr @swift_retain(ptr returned)
declare void @swift_release(ptr)
declare void @"may throw ;"(...)
declare i32 @__gxx_personality_v0(...)
declare i32 @__CxxFrameHandler3(...)

; CHECK: blockaddress(@f, %[[TARGET:[0-9]+]])
@target = global ptr blockaddress(@"\66", %2)
@text = constant [4 x i8] c"%1 }"

; CHECK: define void @f(
; CHECK: br label %[[TARGET]]
define void @f(ptr %p) {
  call ptr @swift_retain(ptr %p)
  call void @swift_release(ptr %p)
  br label %2
2:
  ret void
}

; An edit would make the permutation wrong.
; CHECK-LABEL: @use_list_order(
; CHECK-NEXT: swift_retain
define void @use_list_order(ptr %p) {
  call ptr @swift_retain(ptr %p)
  call void @swift_release(ptr %p)
  load i8, ptr %p
  store double +1.0, ptr null
  ret void uselistorder ptr %p, {1, 0, 2}
}

define i32 @"größe"(i32 %"a b", ptr %p) personality ptr @__gxx_personality_v0 {
  switch i32 %"a b", label %"the end" [
    i32 0, label %call
    i32 1, label %jump
  ]
call:
  invoke void (...) @"may throw ;"(i32 %"a b") [ "deopt"(ptr %p) ]
          to label %"the end" unwind label %pad
jump:
  callbr void asm "", "r,!i"(i32 %"a b")
          to label %"the end" [label %call]
pad:
  %caught = landingpad { ptr, i32 }
          cleanup
          catch ptr null
  resume { ptr, i32 } %caught
"the end":
  ret i32 %"a b"
}

define void @funclets(ptr %p) personality ptr @__CxxFrameHandler3 {
  invoke void (...) @"may throw ;"() to label %end unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind to caller
handler:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  call void (...) @"may throw ;"(ptr %p) [ "funclet"(token %pad) ]
  catchret from %pad to label %end
end:
  ret void
}
