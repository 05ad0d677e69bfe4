! Assigns each section of a grid to each other of its shape, and compares that with a copy made first.
program main
  implicit none
  integer, parameter :: rows = 5, columns = 4
  integer :: grid(rows, columns), start(rows, columns), expected(rows, columns)
  integer :: to(3, 2), from(3, 2), i, j, k, m, before, wrong = 0, needless = 0
  integer, external :: mallocs
  start = reshape([(i, i = 1, size(start))], shape(start))
  do i = 0, rows * rows * 4 - 1
    do j = 0, rows * 4 - 1
      if (.not. choose(i, j, rows, to(:, 1), from(:, 1))) cycle
      do k = 0, columns * columns * 4 - 1
        do m = 0, columns * 4 - 1
          if (choose(k, m, columns, to(:, 2), from(:, 2))) call try()
        end do
      end do
    end do
  end do
  print *, wrong, 'wrong', needless, 'needless'
contains
  ! Makes two triplets of the same extent out of two numbers. False if one leaves the grid.
  logical function choose(first, second, limit, a, b)
    integer :: first, second, limit, a(3), b(3), extent
    integer, parameter :: steps(0:3) = [1, 2, -1, -3]
    extent = first / (4 * limit) + 1
    a = [mod(first / 4, limit) + 1, 0, steps(mod(first, 4))]
    b = [second / 4 + 1, 0, steps(mod(second, 4))]
    a(2) = a(1) + (extent - 1) * a(3)
    b(2) = b(1) + (extent - 1) * b(3)
    choose = min(a(2), b(2)) >= 1 .and. max(a(2), b(2)) <= limit
  end function

  subroutine try()
    logical :: rows_apart, columns_apart
    integer :: x, y
    grid = start
    expected = start
    do y = 0, (to(2, 2) - to(1, 2)) / to(3, 2)
      do x = 0, (to(2, 1) - to(1, 1)) / to(3, 1)
        expected(to(1, 1) + x * to(3, 1), to(1, 2) + y * to(3, 2)) = &
          start(from(1, 1) + x * from(3, 1), from(1, 2) + y * from(3, 2))
      end do
    end do
    before = mallocs()
    grid(to(1, 1):to(2, 1):to(3, 1), to(1, 2):to(2, 2):to(3, 2)) = &
      grid(from(1, 1):from(2, 1):from(3, 1), from(1, 2):from(2, 2):from(3, 2))
    rows_apart = apart(to(:, 1), from(:, 1)) .and. abs(to(3, 2)) == 1
    columns_apart = apart(to(:, 2), from(:, 2))
    if (mallocs() > before .and. (rows_apart .or. columns_apart)) needless = needless + 1
    if (any(grid /= expected)) wrong = wrong + 1
  end subroutine

  logical function apart(a, b)
    integer :: a(3), b(3)
    apart = max(a(1), a(2)) < min(b(1), b(2)) .or. max(b(1), b(2)) < min(a(1), a(2))
  end function
end program
