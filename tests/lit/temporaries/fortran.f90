! RUN: mkdir -p %t.mod
! RUN: flang -fc1 -emit-fir -O2 -fopenmp -module-dir %t.mod %s -o - | tenure --check --format=mlir | FileCheck %s
! RUN: flang -O2 -module-dir %t.mod %s -o %t.before && %t.before > %t.expected
! RUN: tenure cc flang -O2 -module-dir %t.mod %s -o %t.after && %t.after | diff %t.expected -

! CHECK-LABEL: func.func @_QPreverse
! CHECK: fir.alloca !fir.array<64xi128>
! CHECK: fir.if %[[FITS:.*]] -> (!fir.heap<!fir.array<?xf64>>)
! CHECK: fir.allocmem
! CHECK: fir.if %[[FITS]]
! CHECK: fir.freemem
subroutine reverse(a, n)
  real(8) :: a(n)
  a = a(n:1:-1) + 1
end subroutine

! Each thread needs a slot of its own.
! CHECK-LABEL: func.func @_QPreverse_columns
! CHECK-NOT: i128
! CHECK: omp.parallel
! CHECK-NEXT: fir.alloca !fir.array<64xi128>
subroutine reverse_columns(a, n)
  real(8) :: a(n, 2)
  !$omp parallel do
  do j = 1, 2
    a(:, j) = a(n:1:-1, j) + j
  end do
end subroutine

! CHECK-LABEL: func.func @_QPdescend
! CHECK-NOT: i128
! CHECK: return
recursive subroutine descend(a, n)
  real(8) :: a(n)
  a = a(n:1:-1) + 1
  if (n > 1) call descend(a, n - 1)
end subroutine

! The assignment runs the program's own code, which could lead back here.
module owners
  type owner
    real(8), allocatable :: part(:)
  contains
    final :: finish
  end type
contains
  subroutine finish(o)
    type(owner) :: o
  end subroutine
  ! CHECK-LABEL: func.func @_QMownersPhand_over
  ! CHECK-NOT: i128
  ! CHECK: return
  subroutine hand_over(to, from, a, n)
    type(owner) :: to, from
    real(8) :: a(n)
    a = a(n:1:-1) + 1
    to = from
  end subroutine
end module

program main
  real(8) :: a(600)
  a = [(i, i = 1, 600)]
  do n = 0, 300, 43
    call reverse(a, n)
    call reverse_columns(a, n - 1)
    call descend(a, n)
    print *, sum(a * [(i, i = 1, 600)])
  end do
end program
