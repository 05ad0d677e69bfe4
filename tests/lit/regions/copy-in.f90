! At -O3 Flang copies an INTENT(IN) section itself, and leaves the free to its runtime.
! RUN: tenure cc flang -O3 -mllvm -tenure-check -Rpass=tenure -Rpass-missed=tenure %s -o %t 2>&1 | FileCheck %s --check-prefix=SAID
! RUN: %t | FileCheck %s
module rows
  implicit none
contains
  integer function ends(values, n)
    integer, intent(in) :: n, values(n)
    ends = values(1) + values(n)
  end function

  integer function first_row(table)
    integer, intent(in) :: table(:, :)
    ! SAID-DAG: :[[@LINE+2]]:{{.*}} _FortranACopyOutAssign expanded
    ! SAID-DAG: :[[@LINE+1]]:{{.*}} allocation moved
    first_row = ends(table(1, :), size(table, 2))
  end function
end module

program main
  use rows
  implicit none
  integer :: table(3, 900), i
  table = reshape([(i, i = 1, size(table))], shape(table))
  ! CHECK: 14 2699 4
  print '(3(i0, 1x))', first_row(table(:, :5)), first_row(table), first_row(reshape([1, 2, 3], [1, 3]))
end program
