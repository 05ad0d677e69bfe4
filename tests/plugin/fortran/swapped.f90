! LLVM inlines both calls of a pair, and Flang's tags would tell it that `old` is never `new`.
module steps
  integer :: left(4) = 1, right(4) = 1, total
contains
  subroutine step(old, new, i, j)
    integer :: old(4), new(4), i, j
    integer, allocatable :: weights(:)
    weights = [2, 1]
    new(i) = old(j) + weights(2)
  end subroutine

  subroutine outer_step(old, new, i, j)
    integer :: old(4), new(4), i, j
    new(i) = old(j) + weight()
  end subroutine

  integer function weight()
    integer, allocatable :: weights(:)
    weights = [2, 1]
    weight = weights(2)
  end function

  subroutine run(a, b, i, j, n)
    integer :: a(4), b(4), i, j, n, k
    do k = 1, n
      call step(a, b, i, j)
      call step(b, a, i, j)
    end do
    do k = 1, n
      call outer_step(a, b, i, j)
      call outer_step(b, a, i, j)
    end do
  end subroutine

  subroutine bare_step(old, new, i, j)
    integer :: old(4), new(4), i, j
    new(i) = old(j) + 1
  end subroutine

  ! Here it is a call of the runtime between the steps that keeps them in order.
  subroutine run_with_text(i, j, text)
    integer :: i, j
    character(*) :: text
    call bare_step(right, left, i, j)
    total = len(trim(text))
    call bare_step(left, right, i, j)
    total = total + len(trim(text))
    call bare_step(right, left, i, j)
  end subroutine
end module

program main
  use steps
  integer :: a(4) = 0, b(4) = 0
  call run(a, b, 1 + command_argument_count(), 1 + 2 * command_argument_count(), 10)
  call run_with_text(1 + command_argument_count(), 1 + 2 * command_argument_count(), "ab  ")
  print *, a(1), b(1), right(1), left(1), total
end program
