define void @f(ptr %p) {
  %a = alloca {i8)
  ret void
}
}
