! RUN: rm -rf %t && mkdir %t && cd %t
! RUN: flang -fc1 -emit-fir -O2 %s -o before.fir
! RUN: tenure --check before.fir -o after.fir
! RUN: FileCheck %s < after.fir
! RUN: flang -fc1 -emit-obj -O2 -mrelocation-model pic -pic-level 2 after.fir -o after.o
! RUN: flang after.o -o after && ./after | FileCheck %s --check-prefix=OUT
! RUN: flang -fc1 -emit-hlfir %s -o - | tenure --check -o high.fir
! RUN: flang -fc1 -emit-obj -mrelocation-model pic -pic-level 2 high.fir -o high.o
! RUN: flang high.o -o high && ./high | FileCheck %s --check-prefix=OUT
! OUT: status 0
! OUT-NEXT: finalized
! OUT-NEXT: sum 10

module cases
  type :: noisy
    integer :: id
  contains
    final :: say
  end type
contains
  ! CHECK-LABEL: func.func @_QMcasesPself_feeding
  ! CHECK-NOT: {{fir.alloca !fir.array|fir.array_coor}}
  subroutine self_feeding(n)
    integer :: n, i
    real :: a(n)
    a(1) = 1
    do i = 2, n
      a(i) = a(i - 1) * 2
    end do
  end subroutine

  ! CHECK-LABEL: func.func @_QMcasesPthrough_a_descriptor
  ! CHECK-NOT: {{fir.allocmem|fir.freemem}}
  subroutine through_a_descriptor(n)
    integer :: n
    real, allocatable :: a(:)
    allocate(a(n))
    a(1) = 2
  end subroutine

  ! CHECK-LABEL: func.func @_QMcasesPstatus_is_read
  ! CHECK: _FortranAAllocatableAllocate
  subroutine status_is_read(n)
    integer :: n, status
    real, allocatable :: a(:)
    allocate(a(n), stat=status)
    print '(a, i2)', 'status', status
  end subroutine

  subroutine has_a_finalizer()
    type(noisy), allocatable :: a
    allocate(a)
  end subroutine

  subroutine say(self)
    type(noisy) :: self
    print '(a)', 'finalized'
  end subroutine

  subroutine read_through_a_pointer(n)
    integer :: n, i
    integer, allocatable, target :: a(:)
    integer, pointer :: p(:)
    allocate(a(n))
    p => a
    do i = 1, n
      a(i) = i
    end do
    print '(a, i3)', 'sum', sum(p)
  end subroutine
end module

program main
  use cases
  call self_feeding(4)
  call through_a_descriptor(4)
  call status_is_read(4)
  call has_a_finalizer()
  call read_through_a_pointer(4)
end program
