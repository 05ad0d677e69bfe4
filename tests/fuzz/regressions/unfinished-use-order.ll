uselistorder
define void @f(ptr %p) {
  %a = alloca {i8}
  store {i8} {i8 0}, ptr %a
  ret void
}
!0 = !{1}
