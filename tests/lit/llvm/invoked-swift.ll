; With a built-in model, so that the plugin's tests replay it too.
; RUN: %optimised | opt -S | FileCheck %s --implicit-check-not="invoke {{.*}} @swift_"

declare ptr @swift_retain(ptr)
declare void @swift_release(ptr)
declare i32 @personality(...)

; CHECK: invoke void @llvm.donothing()
; CHECK: load i64, ptr %p
; CHECK: invoke void @llvm.donothing()
define i64 @f(ptr %p) personality ptr @personality {
entry:
  %same = invoke ptr @swift_retain(ptr %p) to label %held unwind label %thrown
held:
  %n = load i64, ptr %same
  invoke void @swift_release(ptr %same) to label %done unwind label %thrown
done:
  ret i64 %n
thrown:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
}
