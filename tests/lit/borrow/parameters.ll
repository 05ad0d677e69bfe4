; Parameters that become borrowed, their thunks, and the calls that lend to them.
; RUN: split-file %s %t
; RUN: tenure --check --strip-comments --model=%t/cell.yaml %t/input.ll -o %t/output.ll 2>&1 | count 0
; RUN: opt -passes=verify -disable-output %t/output.ll
; RUN: FileCheck %s --implicit-check-not="{{call .*@cell_re}}" < %t/output.ll
; RUN: tenure check --model=%t/cell.yaml %t/input.ll %t/output.ll
; RUN: tenure --check --model=%t/cell.yaml %t/output.ll | diff %t/output.ll -

;--- cell.yaml
version: 2
name: cell
format: llvm
counting: {arguments: owned, references: stay-with-names, finalizers: hidden, freeing: iterative}
conventions:
  mixed: [held, owned, unknown]
functions:
  cell_retain: retain
  cell_release: {role: release, imprecise: may_be_early}
  cell_new: {effects: [], result-owns: 1}

;--- input.ll
declare void @cell_retain(ptr) nounwind
declare fastcc void @cell_release(ptr) nounwind
declare ptr @cell_new() nounwind
declare void @unknown(ptr)
declare i32 @personality(...)
@table = global ptr @head

; CHECK-LABEL: define internal zeroext i8 @head.borrowing(ptr noundef "tenure-borrowed" %list) #0 {
; CHECK-LABEL: define dso_local hidden zeroext i8 @head(ptr noundef %a0) #0 {
; CHECK-NEXT:    %r = call zeroext i8 @head.borrowing(ptr noundef %a0)
; CHECK-NEXT:    call fastcc void @cell_release(ptr %a0), !may_be_early !{}
; CHECK-NEXT:    ret i8 %r
define dso_local hidden zeroext i8 @head(ptr noundef %list) #0 {
  %first = load i8, ptr %list
  tail call fastcc void @cell_release(ptr nonnull %list), !may_be_early !0, !noalias !0
  ret i8 %first
}

; What only passes its parameter on is borrowed in turn. A name keeps its quotes.
; CHECK-LABEL: define internal i8 @"pass on.borrowing"(
; CHECK-NEXT:    tail call zeroext i8 @head.borrowing(
; CHECK-LABEL: define i8 @"pass on"(
; CHECK-NEXT:    call i8 @"pass on.borrowing"(ptr %a0)
; CHECK-NEXT:    @cell_release
define i8 @"pass on"(ptr %0) {
  %2 = tail call zeroext i8 @head(ptr %0)
  ret i8 %2
}

; CHECK-LABEL: define internal i64 @length.borrowing(
; CHECK-LABEL: define i64 @length(
; CHECK:         icmp eq ptr %a0, null
; CHECK:       release0:
; CHECK-NEXT:    @cell_release
define i64 @length(ptr %list) {
entry:
  br label %loop
loop:
  %at = phi ptr [ %list, %entry ], [ %next, %step ]
  %n = phi i64 [ 0, %entry ], [ %more, %step ]
  %is_end = icmp eq ptr %at, null
  br i1 %is_end, label %done, label %step
step:
  %next = load ptr, ptr %at
  call void @cell_retain(ptr %next)
  call fastcc void @cell_release(ptr %at)
  %more = add i64 %n, 1
  br label %loop
done:
  ret i64 %n
}

; CHECK-LABEL: define internal i1 @is_even.borrowing(
; CHECK:         tail call i1 @is_odd.borrowing(ptr %next)
; CHECK-LABEL: define i1 @is_even(
; CHECK:         @cell_release
; CHECK-LABEL: define internal i1 @is_odd.borrowing(
; CHECK:         tail call i1 @is_even.borrowing(ptr %next)
; CHECK-LABEL: define i1 @is_odd(
; CHECK:         @cell_release
define i1 @is_even(ptr %list) nounwind {
  %next = load ptr, ptr %list
  %is_last = icmp eq ptr %next, %list
  br i1 %is_last, label %last, label %more
last:
  call fastcc void @cell_release(ptr %list)
  ret i1 false
more:
  call void @cell_retain(ptr %next)
  call fastcc void @cell_release(ptr %list)
  %answer = tail call i1 @is_odd(ptr %next)
  ret i1 %answer
}

define i1 @is_odd(ptr %list) nounwind {
  %next = load ptr, ptr %list
  call void @cell_retain(ptr %next)
  call fastcc void @cell_release(ptr %list)
  %answer = tail call i1 @is_even(ptr %next)
  ret i1 %answer
}

; Anything may come before the release, and the other parameters keep their conventions.
; CHECK-LABEL: define internal void @mixed.borrowing(ptr %held, ptr "tenure-borrowed" %owned, ptr %other)
; CHECK-LABEL: define void @mixed(
; CHECK:         @cell_release(ptr %a1)
define void @mixed(ptr %held, ptr %owned, ptr %other) {
  call void @cell_retain(ptr %held)
  call void @unknown(ptr %other)
  call fastcc void @cell_release(ptr %held)
  call fastcc void @cell_release(ptr %owned)
  ret void
}

; CHECK-LABEL: define void @caller(
; CHECK:         call zeroext i8 @head.borrowing(ptr %x)
; CHECK-NEXT:    call i8 @"pass on.borrowing"(ptr %x)
; CHECK-NEXT:    call fastcc void @cell_release(ptr %x), !may_be_early
; CHECK:         call i64 @length.borrowing(ptr %y)
; CHECK:         call i1 @is_even.borrowing(ptr %y)
; CHECK-NEXT:    call void @mixed.borrowing(ptr null, ptr %y, ptr null)
; CHECK-NEXT:    call fastcc void @cell_release(ptr %y){{$}}
define void @caller() {
  %x = call ptr @cell_new()
  call void @cell_retain(ptr %x)
  %a = call zeroext i8 @head(ptr %x)
  %b = call i8 @"pass on"(ptr %x)
  %y = call ptr @cell_new()
  call void @cell_retain(ptr %y)
  call void @cell_retain(ptr %y)
  %c = call i64 @length(ptr %y)
  %d = call i1 @is_even(ptr %y)
  call void @mixed(ptr null, ptr %y, ptr null)
  ret void
}

; No release can follow these, so they go through the thunk.
; CHECK-LABEL: define zeroext i8 @guaranteed_tail(
; CHECK-NEXT:    musttail call zeroext i8 @head(
; CHECK-LABEL: define void @invoker(
; CHECK-NEXT:    invoke zeroext i8 @head(
define zeroext i8 @guaranteed_tail(ptr %list) {
  %first = musttail call zeroext i8 @head(ptr %list)
  ret i8 %first
}

define void @invoker(ptr %list) personality ptr @personality {
  %first = invoke zeroext i8 @head(ptr %list) to label %done unwind label %pad
done:
  ret void
pad:
  %thrown = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %thrown
}

attributes #0 = { noinline }
!0 = !{}
