define void @f() {
  %slot = alloca i8
  #dbg_declare(ptr%slot, !0, !DIExpression(), !0)
  ret void
}
