! `history` is left over from debugging: it is allocated and filled, but nothing reads it.
subroutine smooth(values, n)
  integer, intent(in) :: n
  real, intent(inout) :: values(n)
  real, allocatable :: history(:)
  history = values
  values(2:n) = (values(1:n - 1) + values(2:n)) / 2
end subroutine

program main
  real :: values(100)
  integer :: i
  values = [(real(mod(i, 7)), i = 1, 100)]
  do i = 1, 50
    call smooth(values, 100)
  end do
  print '(f8.3)', values(100)
end program
