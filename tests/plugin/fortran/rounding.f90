module norms
  use ieee_arithmetic
contains
  logical function depends_on_rounding(x)
    real(8) :: x(3), above, below
    call ieee_set_rounding_mode(ieee_up)
    above = norm2(x)
    call ieee_set_rounding_mode(ieee_down)
    below = norm2(x)
    depends_on_rounding = above > below
  end function

  logical function overflows(x, norm)
    real :: x(:), norm, found
    call ieee_set_flag(ieee_overflow, .false.)
    found = norm2(x)
    call ieee_get_flag(ieee_overflow, overflows)
    if (.not. overflows) norm = found
  end function
end module

program main
  use norms
  real(8) :: small(3)
  real :: large(4), norm
  small = [1, 2, 3] + command_argument_count()
  large = huge(norm) - command_argument_count()
  print *, depends_on_rounding(small), overflows(large, norm)
end program
