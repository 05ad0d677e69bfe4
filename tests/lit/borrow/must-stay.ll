; Parameters that stay owned.
; RUN: split-file %s %t
; RUN: tenure --check --passes=borrow --remarks=missed --model=%t/hidden.yaml %t/hidden.ll \
; RUN:   2>%t/remarks | diff %t/hidden.ll -
; RUN: grep remark: %t/remarks | FileCheck %s
; RUN: tenure --check --passes=borrow --remarks --model=%t/plain.yaml %t/plain.ll -o /dev/null 2>&1 \
; RUN:   | grep 'remark: %' | FileCheck %s --check-prefix=PLAIN
; RUN: sed 's/exceptions/finalizers: hidden, exceptions/' %t/plain.yaml > %t/recursive.yaml
; RUN: tenure --check --passes=borrow --remarks=missed --model=%t/recursive.yaml %t/plain.ll \
; RUN:   -o /dev/null 2>&1 | grep 'remark: %' | FileCheck %s --check-prefix=DEEP

;--- hidden.yaml
version: 2
name: cell
format: llvm
counting:
  {arguments: owned, references: stay-with-names, finalizers: hidden, freeing: iterative,
   failures: leak}
conventions:
  is_held: held
functions:
  retain: retain
  release: release
  make: {effects: [], result-owns: 1}
  is_unique: {effects: observe, operands: borrow}
  fail: {effects: [], fails: true}
  log: {effects: [], operands: ignore}

;--- hidden.ll
declare void @retain(ptr) nounwind
declare void @release(ptr) nounwind
declare ptr @make() nounwind
declare i1 @is_unique(ptr) nounwind
declare void @fail() nounwind
declare void @unknown() nounwind
declare void @may_throw() memory(none)
declare void @pure(ptr) nounwind memory(none)
declare void @free(ptr) nounwind
declare void @log() nounwind
@shared = global ptr null

; CHECK: %p stays owned: it would outlive an allocation or a free
define ptr @allocates(ptr %p) {
  call void @release(ptr %p)
  %new = call ptr @helper()
  ret ptr %new
}

define ptr @helper() {
  %new = call ptr @make()
  ret ptr %new
}

; CHECK-NEXT: %p stays owned: it would outlive an allocation or a free
define void @frees(ptr %p, ptr %pool) {
  call void @release(ptr %p)
  call void @free(ptr %pool)
  ret void
}

; Its entry does not say that it has no buffer of its own.
; CHECK-NEXT: %p stays owned: it would outlive an allocation or a free
define void @logs(ptr %p) {
  call void @release(ptr %p)
  call void @log()
  ret void
}

; The child would no longer seem unique.
; CHECK-NEXT: %p stays owned: it would outlive a test of a count
define ptr @tests_child(ptr %p) {
  %child = load ptr, ptr %p
  call void @retain(ptr %child)
  call void @release(ptr %p)
  %unique = call i1 @is_unique(ptr %child)
  ret ptr %child
}

; CHECK-NEXT: %p stays owned: it would outlive code that no model describes, or that may throw
define void @calls_unknown(ptr %p) {
  call void @release(ptr %p)
  call void @unknown()
  ret void
}

; CHECK-NEXT: %p stays owned: it would outlive code that no model describes, or that may throw
define void @throws(ptr %p) {
  call void @release(ptr %p)
  call void @may_throw()
  ret void
}

; CHECK-NEXT: %p stays owned: it would outlive a tail call
define void @ends_in_tail_call(ptr %p) {
  call void @release(ptr %p)
  musttail call void @pure(ptr null)
  ret void
}

; What it calls may call it in turn, and so on for ever.
; CHECK-NEXT: %p stays owned: where it is null, a tail call would take stack
define void @goes_on_if_null(ptr %p, ptr %next) {
  %is_null = icmp eq ptr %p, null
  br i1 %is_null, label %null, label %object
null:
  call void %next(ptr null, ptr %next)
  ret void
object:
  call void @release(ptr %p)
  ret void
}

; CHECK-NEXT: %p stays owned: a release would have to follow the recursive call
define void @recurses_on_new(ptr %p, i1 %again) {
  br i1 %again, label %more, label %done
more:
  %new = load ptr, ptr @shared
  store ptr null, ptr @shared
  call void @release(ptr %p)
  tail call void @recurses_on_new(ptr %new, i1 false)
  ret void
done:
  call void @release(ptr %p)
  ret void
}

; CHECK-NEXT: %p stays owned: not every path has a release to spare
define void @releases_on_one_path(ptr %p, i1 %c) {
  br i1 %c, label %drop, label %done
drop:
  call void @release(ptr %p)
  br label %done
done:
  ret void
}

; CHECK-NEXT: %p stays owned: it may point to a stack slot that escapes
define void @points_to_stack(ptr %p) {
  %slot = alloca i64
  store ptr %slot, ptr %p
  call void @release(ptr %p)
  ret void
}

; CHECK-NEXT: %p stays owned: its counts cannot be followed
define void @leaks_on_failure(ptr %p, i1 %ok) {
  br i1 %ok, label %done, label %failed
failed:
  call void @fail()
  ret void
done:
  call void @release(ptr %p)
  ret void
}

; CHECK-NEXT: %p stays owned: no thunk can be made for its function
define void @varies(ptr %p, ...) {
  call void @release(ptr %p)
  ret void
}

; CHECK-NEXT: %p stays owned: no thunk can be made for its function
define void @takes_copy(ptr %p, ptr byval(i64) %copy) {
  call void @release(ptr %p)
  ret void
}

; These are no candidates.
; CHECK-NOT: remark
define void @stores(ptr %p, ptr %into) {
  call void @retain(ptr %p)
  store ptr %p, ptr %into
  call void @release(ptr %p)
  ret void
}

define weak void @replaceable(ptr %p) {
  call void @release(ptr %p)
  ret void
}

define void @is_held(ptr %p) {
  call void @release(ptr %p)
  ret void
}

define void @small(ptr %p) optsize {
  call void @release(ptr %p)
  ret void
}

define void @only_by_pointer(ptr %p) {
  call void @release(ptr %p)
  ret void
}

define void @caller_does_not_retain(ptr %p) {
  call void @release(ptr %p)
  ret void
}

define void @gives(ptr %p) {
  call void @caller_does_not_retain(ptr %p)
  ret void
}

define void @caller(ptr %x) {
  call void @retain(ptr %x)
  store ptr @only_by_pointer, ptr %x
  call ptr @allocates(ptr %x)
  call void @frees(ptr %x, ptr %x)
  call void @logs(ptr %x)
  call void @goes_on_if_null(ptr %x, ptr null)
  call ptr @tests_child(ptr %x)
  call void @calls_unknown(ptr %x)
  call void @throws(ptr %x)
  call void @ends_in_tail_call(ptr %x)
  call void @recurses_on_new(ptr %x, i1 true)
  call void @releases_on_one_path(ptr %x, i1 true)
  call void @points_to_stack(ptr %x)
  call void @leaks_on_failure(ptr %x, i1 true)
  call void (ptr, ...) @varies(ptr %x)
  call void @takes_copy(ptr %x, ptr byval(i64) %x)
  call void @stores(ptr %x, ptr %x)
  call void @replaceable(ptr %x)
  call void @is_held(ptr %x)
  call void @small(ptr %x)
  ret void
}

;--- plain.yaml
version: 2
name: plain
format: llvm
counting: {arguments: owned, references: stay-with-names, exceptions: none}
functions: {retain: retain, release: release}

;--- plain.ll
declare void @retain(ptr)
declare void @release(ptr)

; PLAIN: %p stays owned: its finalizer would run after another effect
define i64 @reads_after(ptr %p, ptr %variable) {
  call void @release(ptr %p)
  %n = load i64, ptr %variable
  ret i64 %n
}

; PLAIN-NEXT: %first is now borrowed
; PLAIN-NEXT: %second is now borrowed
define void @in_order(ptr %first, ptr %second) {
  call void @release(ptr %first)
  call void @release(ptr %second)
  ret void
}

; If %first is a link of %second's chain, that is now freed in two shorter recursions.
; DEEP: %second stays owned: one release might then free a chain
; PLAIN-NEXT: %second stays owned: it would die after another object
; PLAIN-NEXT: %first is now borrowed
define void @out_of_order(ptr %first, ptr %second) {
  call void @release(ptr %second)
  call void @release(ptr %first)
  ret void
}

define void @caller(ptr %x) {
  call void @retain(ptr %x)
  call i64 @reads_after(ptr %x, ptr %x)
  call void @in_order(ptr %x, ptr %x)
  call void @out_of_order(ptr %x, ptr %x)
  ret void
}
