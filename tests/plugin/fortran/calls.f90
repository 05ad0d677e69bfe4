! A comment names a routine that its line calls, and says what becomes of the call.
module types
  implicit none
  type plain
    integer :: tag = 1
    real, allocatable :: items(:)
  end type
  type, extends(plain) :: longer
    integer, allocatable :: more(:)
  end type
  type finalised
    integer, allocatable :: items(:)
  contains
    final :: finish
  end type
  type assigned
    integer :: tag = 0
  contains
    procedure :: assign
    generic :: assignment(=) => assign
  end type
  type with_assigned
    type(assigned) :: part
    integer, allocatable :: items(:)
  end type
  type with_class
    class(plain), allocatable :: part
  end type
  type with_anything
    class(*), allocatable :: part
  end type
  type chain
    integer :: tag = 0
    type(chain), allocatable :: next
  end type
  type with_procedure
    procedure(), pointer, nopass :: action => null()
    integer, allocatable :: items(:)
  end type
contains
  subroutine finish(x)
    type(finalised), intent(inout) :: x
    print *, 'finished', allocated(x%items)
  end subroutine
  subroutine assign(to, from)
    class(assigned), intent(out) :: to
    type(assigned), intent(in) :: from
    to%tag = from%tag + 100
  end subroutine

  subroutine derived(a, b)
    type(plain) :: a, b
    type(plain), allocatable :: list(:)
    type(finalised) :: f, g
    type(with_assigned) :: p, q
    type(with_class) :: r, s
    type(with_anything) :: u, v
    type(chain) :: head, other
    type(longer) :: c
    type(with_procedure), allocatable :: actions(:)
    a = b ! Assign expanded
    a = plain(2, b%items * 2) ! Initialize expanded ! AssignTemporary expanded
    allocate(list(2)) ! AllocatableAllocate expanded ! AllocatableSetBounds expanded
    deallocate(list) ! AllocatableDeallocate expanded
    f = g ! Assign stays
    p = q ! Assign stays
    r = with_class(c) ! AssignTemporary stays ! Initialize stays
    s = r ! Assign stays
    u = with_anything(7) ! AssignTemporary stays
    v = u ! Assign stays
    allocate(head%next)
    head%next%tag = 5
    other = head ! Assign stays
    allocate(actions(2)) ! AllocatableAllocate stays
    print *, a%items, p%part%tag, other%next%tag, same_type_as(s%part, a), storage_size(v%part)
    print *, associated(actions(2)%action)
  end subroutine

  subroutine reset(x, f)
    class(plain), intent(out) :: x
    type(finalised), intent(out) :: f
  end subroutine

  subroutine polymorphic(x, many)
    class(plain) :: x, many(:)
    class(plain), allocatable :: y
    class(*), allocatable :: anything(:)
    type(plain) :: z
    type(finalised) :: f
    z = x ! Assign stays
    allocate(y, source=x) ! AllocatableAllocateSource stays ! AllocatableApplyMold stays
    deallocate(y)
    allocate(longer :: y) ! AllocatableAllocate stays
    allocate(anything(2), source=1.5) ! AllocatableAllocateSource stays
    call explicit(many(::2)) ! CopyInAssign stays ! CopyOutAssign stays
    call reset(y, f)
    print *, z%tag, storage_size(y), storage_size(anything), many%tag
  end subroutine

  subroutine statuses(n)
    integer :: n, status
    real, allocatable :: a(:), vast(:)
    type(plain), allocatable :: list(:)
    character(60) :: message
    allocate(a(n), stat=status) ! AllocatableAllocate expanded
    print *, status, size(a)
    allocate(a(n + 1), stat=status) ! AllocatableAllocate expanded
    print *, status, size(a)
    deallocate(a, stat=status) ! AllocatableDeallocate expanded
    print *, status, allocated(a)
    deallocate(a, stat=status) ! AllocatableDeallocate expanded
    print *, status
    allocate(vast(2_8**(50 + n)), stat=status) ! AllocatableAllocate expanded
    print *, status, allocated(vast)
    allocate(vast(2_8**(23 + n)), stat=status) ! AllocatableAllocate expanded
    print *, status, allocated(vast)
    allocate(list(n), stat=status) ! AllocatableAllocate expanded
    print *, status, list%tag
    message = ''
    allocate(list(n), stat=status, errmsg=message) ! AllocatableAllocate stays
    print *, status, message
  end subroutine

  subroutine moves(owner)
    type(plain) :: owner
    real, allocatable :: a(:), b(:)
    class(plain), allocatable :: x, y
    class(*), allocatable :: anything(:)
    type(finalised), allocatable :: f, g
    integer :: status
    allocate(a(-1:1), source=2.0)
    call move_alloc(a, owner%items) ! MoveAlloc expanded
    print *, allocated(a), lbound(owner%items), owner%items
    call move_alloc(owner%items, b) ! MoveAlloc expanded
    call move_alloc(b, a, stat=status) ! MoveAlloc stays
    call move_alloc(a, anything) ! MoveAlloc stays
    allocate(longer :: x, y)
    call move_alloc(x, y) ! MoveAlloc stays
    allocate(f, g)
    call move_alloc(f, g) ! MoveAlloc stays
    print *, status, allocated(b), shape(anything), storage_size(y)
  end subroutine

  ! Flang tells LLVM that the two variables have different storage.
  subroutine read_after_move(n, j, k)
    integer :: n, j, k, status
    integer, allocatable :: a(:), b(:), unused(:)
    allocate(a(n))
    a = 1
    a(k) = 42
    call move_alloc(a, b) ! MoveAlloc expanded
    print *, b(j)
    allocate(unused(2_8**(45 + n)), stat=status) ! AllocatableAllocate expanded
    print *, status, allocated(unused)
  end subroutine

  subroutine explicit(x)
    class(plain), contiguous :: x(:)
    x%tag = 9
  end subroutine

  subroutine text(line, lines, wide)
    character(*) :: line, lines(:)
    character(*, kind=4) :: wide
    character(:), allocatable :: one, several(:)
    character(:, kind=4), allocatable :: broad
    one = trim(adjustl(line)) ! Trim expanded ! Adjustl expanded ! Assign expanded
    several = adjustl(lines) ! Assign expanded
    several = line ! Assign stays
    broad = trim(wide) ! Trim stays ! Assign stays
    several = [line, line] ! InitArrayConstructorVector stays
    one = one // repeat(line, len(lines)) // repeat(line(:0), 9) ! Repeat expanded
    broad = repeat(wide, len(lines)) ! Repeat stays
    print *, one, several, len(broad)
  end subroutine

  subroutine any_rank(x)
    real :: x(..)
    print *, is_contiguous(x) ! IsContiguous stays
  end subroutine

  subroutine arrays(x, n)
    real :: x(:, :)
    integer :: n, status, i
    real, allocatable :: a(:), b(:, :), deep(:, :, :, :, :, :, :, :)
    logical(1) :: small(size(x, 1), size(x, 2))
    small = x > 2
    a = pack(x, x > 2) ! Pack expanded
    a = [a, x(1, :)] ! PushArrayConstructorValue expanded
    b = spread(a, 2, n) ! Spread expanded
    b = spread(a, n, 2) ! Spread stays
    print *, b, pack(x, small) ! Pack stays
    print *, pack(x, x > 4, a) ! Pack stays
    a = [(x(:i, 1), i = 1, n)] ! PushArrayConstructorValue stays
    allocate(a(2), source=1.0, stat=status) ! AllocatableAllocateSource stays
    deep = reshape(x, [1, 1, 1, 1, 1, 1, 2, 2]) ! Assign stays
    print *, a, status /= 0, deep
    call any_rank(x(:, ::2))
    call external(x(1, :)) ! IsContiguous expanded ! CopyInAssign expanded ! CopyOutAssign expanded
  end subroutine

  subroutine empty(n)
    use iso_c_binding
    integer :: n
    type(c_ptr), pointer :: nowhere(:)
    type(c_ptr) :: some(2)
    call c_f_pointer(c_null_ptr, nowhere, [n])
    nowhere = some(:n) ! Assign expanded
  end subroutine

  subroutine norms(x)
    real(8) :: x(:, :)
    print '(z16)', norm2(x), norm2(x(::2, :0)), norm2(x(2, :))
    print '(z8)', norm2(real(x(:, 3)))
  end subroutine
end module

subroutine external(x)
  real :: x(3)
  x(2) = -1
end subroutine

program main
  use types
  type(plain) :: a, b
  type(longer) :: c, many(3)
  real :: x(2, 3) = reshape([1, 2, 3, 4, 5, 6], [2, 3])
  real(8) :: y(5, 3)
  integer :: i, j
  b%items = [1, 2, 3]
  c%more = [7]
  call derived(a, b)
  call polymorphic(c, many)
  call statuses(2 + command_argument_count())
  call moves(a)
  i = command_argument_count()
  call read_after_move(5 + i, 2 + i, 2 - i)
  call text('  a b ', [' x', 'y '], 4_'wide  ')
  call arrays(x, 2)
  call empty(command_argument_count())
  print *, x
  do j = 1, 200
    y = reshape([(sin(i * j * 1d0) * 3d0**mod(i * j, 7) * min(1, mod(i + j, 5)), i = 1, 15)], [5, 3])
    if (j > 190) y(:, :2) = y(:, :2) * 1d300
    call norms(y)
  end do
end program
