! The argument chooses a statement that fails at run time.
program main
  character(2) :: argument
  integer :: n
  call get_command_argument(1, argument)
  read (argument, *) n
  call fail(n)
end program

subroutine fail(n)
  implicit none
  type owner
    integer, allocatable :: items(:)
  end type
  type(owner), allocatable :: owners(:)
  type(owner) :: one
  real, allocatable :: a(:), b(:, :)
  type(owner), pointer :: nowhere => null()
  real, target :: grid(4, 4) = 1
  integer :: n
  select case (n)
  case (1)
    grid(:n + 1, :) = grid(2:, :)
  case (2)
    nowhere = one
  case (3)
    owners = one
  case (4)
    allocate(a(n))
    allocate(a(2), source=1.0)
  case (5)
    deallocate(owners)
  case (6)
    allocate(a(2_8**(n + 54)), source=1.0)
  case (7)
    allocate(b(2, n), source=grid(:, :n - 5))
  case (8)
    a = pack(grid(:n - 5, :), grid(:n - 6, :) > 0)
  case (9)
    print *, repeat('ab', 7 - n)
  case (10)
    allocate(a(n))
    call move(a, a)
  end select
  print *, grid
  if (allocated(a)) print *, a(1)
contains
  subroutine move(from, to)
    real, allocatable :: from(:), to(:)
    print *, allocated(to)
    call move_alloc(from, to)
  end subroutine
end subroutine
