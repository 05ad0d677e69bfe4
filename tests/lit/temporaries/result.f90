! An allocatable result gets its slot from the plugin, once LLVM has inlined the function.
! RUN: mkdir -p %t.mod
! RUN: tenure cc flang -O2 -module-dir %t.mod -S -emit-llvm %s -o %t.ll && FileCheck %s < %t.ll
! RUN: tenure cc flang -O2 -module-dir %t.mod %s -o %t && %t | FileCheck %s --check-prefix=OUT

! CHECK-LABEL: define void @_QQmain
! CHECK-NOT: @malloc
! CHECK: ret void
! OUT: 3003000
module results
contains
  function multiples(k) result(found)
    integer, allocatable :: found(:)
    allocate(found(3))
    do i = 1, 3
      found(i) = i * k
    end do
  end function
end module

program main
  use results
  integer :: three(3), total = 0
  do k = 1, 1000
    three(:) = multiples(k)
    total = total + sum(three)
  end do
  print *, total
end program
