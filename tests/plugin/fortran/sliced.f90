! The runtime's structure constructor leaves elements of the longer type in the component.
module slices
  type base
    integer :: key
    integer, allocatable :: more(:)
  end type
  type, extends(base) :: longer
    integer :: rest(5)
  end type
  type holder
    type(base), allocatable :: items(:), one
  end type
contains
  subroutine show(items)
    type(base) :: items(:)
    print *, items%key
  end subroutine

  subroutine wrap(items)
    class(base) :: items(:)
    type(holder) :: first, second
    first = holder(items, items(6))
    second = first
    call show(second%items)
    print *, second%items(3)%key, second%items(2)%more, second%one%key + 1
  end subroutine
end module

program main
  use slices
  type(longer) :: items(6)
  integer :: i
  do i = 1, 6
    items(i) = longer(i, [10 * i], -1)
  end do
  call wrap(items)
end program
