! A callee's slot is not inlined into a loop whose rounds run side by side, here or at link time.
! RUN: split-file %s %t && cd %t
! RUN: cat library.f90 loop.f90 > both.f90
! RUN: tenure cc flang -O2 -fopenmp-simd both.f90 main.f90 -o one && ./one | FileCheck %s
! RUN: tenure cc flang -O2 -fopenmp-simd -flto -fuse-ld=lld library.f90 loop.f90 main.f90 -o linked
! RUN: ./linked | FileCheck %s
! CHECK: 2858.

!--- library.f90
module library
contains
  pure real function nth(t, k)
    real, intent(in) :: t(3)
    integer, value :: k
    nth = t(k)
  end function
  pure real function inner(x, k)
    real, value :: x
    integer, value :: k
    inner = nth([x, 2 * x, x + 3], k)
  end function
  ! Without this level, the markers that the inliner adds keep the loop from being vectorised.
  pure real function pick(x, k)
    real, value :: x
    integer, value :: k
    pick = inner(x, k)
  end function
end module

!--- loop.f90
subroutine work(n, a, k, r)
  use library
  integer :: n, k(n), i
  real :: a(n), r(n)
  !$omp simd
  do i = 1, n
    r(i) = pick(a(i), k(i))
  end do
end subroutine

!--- main.f90
program main
  integer :: k(64), i
  real :: a(64), r(64)
  a = [(real(i), i = 1, 64)]
  k = [(mod(i, 3) + 1, i = 1, 64)]
  call work(64, a, k, r)
  print *, sum(r)
end program
