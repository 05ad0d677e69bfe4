; Fixed slots are only for a function whose callees' slots are known, and fit beside its own.
; RUN: tenure --check --passes=temporaries --remarks %s -o %t.ll 2>&1 | FileCheck %s
; RUN: llvm-as %t.ll -o /dev/null
; RUN: tenure --check --passes=temporaries %t.ll | diff %t.ll -
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare ptr @malloc(i64)
declare void @free(ptr)
declare i64 @constant(i64) memory(none) nocallback nounwind

; CHECK: [[@LINE+2]]:3: remark: allocation moved to the stack
define i8 @inner(i64 %i) {
  %p = call ptr @malloc(i64 2000)
  %at = getelementptr i8, ptr %p, i64 %i
  %x = load i8, ptr %at
  call void @free(ptr %p)
  ret i8 %x
}

; CHECK: [[@LINE+2]]:3: remark: {{.*}}heap: other temporaries take all the stack
define i8 @outer(i64 %i) {
  %p = call ptr @malloc(i64 2000)
  %y = call i8 @inner(i64 %i)
  %x = load i8, ptr %p
  call void @free(ptr %p)
  ret i8 %x
}

; CHECK: [[@LINE+2]]:3: remark: {{.*}}heap: this may call its function again
define i8 @calls_itself(i64 %i) {
  %p = call ptr @malloc(i64 64)
  %y = call i8 @calls_itself(i64 %i)
  %x = load i8, ptr %p
  call void @free(ptr %p)
  ret i8 %x
}

; CHECK: [[@LINE+2]]:3: remark: {{.*}}heap: this may call its function again
define i8 @trusts_no_attribute(i64 %i) {
  %p = call ptr @malloc(i64 64)
  %y = call i64 @constant(i64 %i)
  %x = load i8, ptr %p
  call void @free(ptr %p)
  ret i8 %x
}

; CHECK: [[@LINE+2]]:3: remark: allocation moved to the stack
define linkonce_odr i8 @inline_function() unnamed_addr align 2 {
  %p = call ptr @malloc(i64 8)
  %x = load i8, ptr %p
  call void @free(ptr %p)
  ret i8 %x
}

; CHECK: [[@LINE+2]]:3: remark: {{.*}}heap: this may call its function again
define i8 @another_copy_may_run() {
  %p = call ptr @malloc(i64 64)
  %y = call i8 @inline_function()
  %x = load i8, ptr %p
  call void @free(ptr %p)
  ret i8 %x
}

; CHECK: [[@LINE+2]]:3: remark: {{.*}}heap: its function cannot be kept from being inlined
define i8 @always_inlined() alwaysinline {
  %p = call ptr @malloc(i64 8)
  %x = load i8, ptr %p
  call void @free(ptr %p)
  ret i8 %x
}

; CHECK: [[@LINE+2]]:3: remark: {{.*}}heap: the build limits its function's frame
define i8 @limited() "warn-stack-size"="1024" {
  %p = call ptr @malloc(i64 8)
  %x = load i8, ptr %p
  call void @free(ptr %p)
  ret i8 %x
}
