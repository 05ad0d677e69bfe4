; An allocation that can unwind gets a slot too, and keeps its edge to the landing pad.
; RUN: %optimised | FileCheck %s
; RUN: tenure %s | clang -O1 -w -x ir - -lstdc++ -o %t && %t
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

declare ptr @_Znwm(i64) nobuiltin
declare void @_ZdlPv(ptr) nobuiltin nounwind
declare i32 @__gxx_personality_v0(...)

; CHECK-LABEL: @constant(
; CHECK: alloca [16 x i8]
; CHECK: invoke void @llvm.donothing() to label %made unwind label %failed
; CHECK-NOT: @_Z
define i32 @constant(i32 %n) personality ptr @__gxx_personality_v0 {
entry:
  %p = invoke ptr @_Znwm(i64 4) builtin to label %made unwind label %failed
made:
  store i32 %n, ptr %p
  %got = load i32, ptr %p
  call void @_ZdlPv(ptr %p) builtin
  ret i32 %got
failed:
  %pad = landingpad { ptr, i32 } catch ptr null
  ret i32 -1
}

; CHECK-LABEL: @any_size(
; CHECK: icmp ule i64 %size, 1024
; CHECK: invoke ptr @_Znwm(i64 %size) builtin to label %[[AFTER:[a-z0-9]+]] unwind label %failed
; CHECK: [[AFTER]]:
; CHECK-NEXT: phi ptr
define i32 @any_size(i64 %size) personality ptr @__gxx_personality_v0 {
entry:
  %p = invoke ptr @_Znwm(i64 %size) builtin to label %made unwind label %failed
made:
  %q = phi ptr [ %p, %entry ]
  store volatile i32 0, ptr @seen
  store i32 2, ptr %q
  %got = load i32, ptr %q
  call void @_ZdlPv(ptr %q) builtin
  ret i32 %got
failed:
  %code = phi i32 [ -1, %entry ]
  %pad = landingpad { ptr, i32 } catch ptr null
  ret i32 %code
}
@seen = global i32 0

; A direct call of `operator new` may not be left out.
; CHECK-LABEL: @direct(
; CHECK-NOT: alloca
; CHECK: invoke ptr @_Znwm(i64 4) to label
define i32 @direct() personality ptr @__gxx_personality_v0 {
entry:
  %p = invoke ptr @_Znwm(i64 4) to label %made unwind label %failed
made:
  call void @_ZdlPv(ptr %p)
  ret i32 0
failed:
  %pad = landingpad { ptr, i32 } catch ptr null
  ret i32 -1
}

define i32 @main() {
  %a = call i32 @constant(i32 -4)
  %b = call i32 @any_size(i64 8)
  %c = call i32 @any_size(i64 5000)
  %ab = add i32 %a, %b
  %all = add i32 %ab, %c
  ret i32 %all
}
