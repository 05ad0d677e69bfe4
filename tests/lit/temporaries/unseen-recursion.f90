! A recursion that leads through other files must not inherit a slot when LLVM inlines afterwards.
! RUN: tenure cc flang -O2 -S -emit-llvm %s -o %t.ll && FileCheck %s < %t.ll

! CHECK-LABEL: define {{.*}} @reverse_(
! CHECK: alloca [1024 x i8]
subroutine reverse(a, n)
  real(8) :: a(n)
  a = a(n:1:-1) + 1
end subroutine

! CHECK-LABEL: define {{.*}} @descend_(
! CHECK-NOT: alloca [1024
! CHECK: call {{.*}} @tenure.charge
! CHECK: ret void
recursive subroutine descend(a, n)
  real(8) :: a(n)
  call reverse(a, n)
  if (n > 1) call elsewhere(a, n - 1)
end subroutine
