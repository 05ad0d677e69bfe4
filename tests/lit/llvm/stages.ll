; A stage stands for its passes, and a minus sign takes one out.
; RUN: tenure --strip-comments --passes=before-linking %s | not grep alloca
; RUN: tenure --passes=default,-dead-alloc %s | diff %s -
; RUN: tenure --strip-comments --passes=default,-dead-alloc,dead-alloc %s | not grep alloca
; RUN: not tenure --passes=default,-nothing %s 2>&1 | grep "there is no pass 'nothing'"
define void @f() {
  %slot = alloca i8
  ret void
}
