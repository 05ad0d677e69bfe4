define void @f(ptr %p) {
  ret void
  uselistorder ptr %p, {1, 0}
  call]
}
