! The rounds of a loop that is marked independent do not share a slot.
! RUN: tenure cc flang -O2 %s -o %t && %t | FileCheck %s --check-prefix=OUT
! RUN: flang -fc1 -emit-fir -O2 %s -o %t.fir && tenure --check %t.fir | FileCheck %s
! RUN: sed 's/x86_64-[a-z]*-linux-gnu/x86_64-unknown-elf/' %t.fir | tenure | not grep xi128
! OUT: 2942. 2942.

! CHECK-LABEL: @_QPmarked
! CHECK: fir.allocmem
subroutine marked(n, idx, x, y)
  integer :: n, idx(n), i
  real :: x(n), y(n)
  !dir$ ivdep
  do i = 1, n
    associate (t => [x(i), 2 * x(i), x(i) + 7])
      y(i) = t(idx(i))
    end associate
  end do
end subroutine

! CHECK-LABEL: @_QPunmarked
! CHECK-NOT: fir.allocmem
! CHECK: return
subroutine unmarked(n, idx, x, y)
  integer :: n, idx(n), i
  real :: x(n), y(n)
  do i = 1, n
    associate (t => [x(i), 2 * x(i), x(i) + 7])
      y(i) = t(idx(i))
    end associate
  end do
end subroutine

program main
  integer :: idx(64), i
  real :: x(64), y(64), z(64)
  x = [(real(i), i = 1, 64)]
  idx = [(mod(i, 3) + 1, i = 1, 64)]
  call marked(64, idx, x, y)
  call unmarked(64, idx, x, z)
  print *, sum(y), sum(z)
end program
