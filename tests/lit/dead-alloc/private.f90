! RUN: rm -rf %t && mkdir %t && cd %t
! RUN: flang -fc1 -emit-fir -O2 -fopenmp %s -o - | tenure --check -o after.fir
! RUN: FileCheck %s < after.fir
! RUN: flang -fc1 -emit-obj -O2 -fopenmp -mrelocation-model pic -pic-level 2 after.fir -o after.o
! RUN: flang after.o -l:libomp.so.5 -o after && ./after | FileCheck %s --check-prefix=OUT
! RUN: flang -fc1 -emit-fir -O2 -fopenacc %s -o - | tenure --check | fir-opt | FileCheck %s --check-prefix=ACC
! OUT: 10 20 28 4

module cases
contains
  ! CHECK-LABEL: func.func @_QMcasesPonly_written
  ! CHECK-NOT: {{fir.allocmem|scratch}}
  ! CHECK: omp.wsloop private(@{{[^ ]*}}Ei_private
  ! CHECK-NOT: scratch
  ! ACC-LABEL: func.func @_QMcasesPonly_written
  ! ACC-NOT: scratch
  integer function only_written(n) result(total)
    integer :: n, i
    integer, allocatable :: scratch(:)
    allocate(scratch(n))
    total = 0
    !$omp parallel do private(scratch) reduction(+:total)
    !$acc parallel loop private(scratch) reduction(+:total)
    do i = 1, n
      scratch(i) = i
      total = total + i
    end do
  end function

  ! CHECK-LABEL: func.func @_QMcasesPthe_copy_is_read
  ! CHECK: private({{.*}}scratch
  ! ACC-LABEL: func.func @_QMcasesPthe_copy_is_read
  ! ACC: acc.private {{.*}}scratch
  integer function the_copy_is_read(n) result(total)
    integer :: n, i, scratch(n)
    total = 0
    !$omp parallel do private(scratch) reduction(+:total)
    !$acc parallel loop private(scratch) reduction(+:total)
    do i = 1, n
      scratch(i) = 2 * i
      total = total + scratch(i)
    end do
  end function

  integer function the_original_is_copied_in(n) result(total)
    integer :: n, i, start(n), unused(n)
    start = 7
    total = 0
    !$omp parallel private(unused)
    !$omp do firstprivate(start) reduction(+:total)
    do i = 1, n
      total = total + start(i)
    end do
    !$omp end parallel
  end function

  integer function the_copy_is_copied_out(n)
    integer :: n, i, last
    !$omp parallel do lastprivate(last)
    do i = 1, n
      last = i
    end do
    the_copy_is_copied_out = last
  end function
end module

program main
  use cases
  integer :: results(4)
  results = [only_written(4), the_copy_is_read(4), the_original_is_copied_in(4), the_copy_is_copied_out(4)]
  print '(4i3)', results
end program
