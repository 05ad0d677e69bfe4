"""Makes conforming Fortran programs that assign, allocate and copy in every way that Flang leaves
to its runtime. After each statement, a digest takes in the values and bounds of what it changed."""

import random
from string import Template

# A declaration, a value made of the integer i, and an integer made of the value x.
ELEMENTS = [
    ("integer", "i", "x"),
    ("integer(1)", "int(mod(i, 100), 1)", "x"),
    ("real(8)", "i * 0.5d0", "nint(2 * x)"),
    ("complex", "cmplx(i, -2 * i)", "nint(x%re + 3 * x%im)"),
    ("logical(2)", "mod(i, 3) == 0", "merge(5, 2, x)"),
    ("character(3)", "achar(65 + modulo(i, 26)) // 'z'", "iachar(x(1:1)) + 3 * iachar(x(3:3))"),
    ("type(point)", "point(i, int(mod(i, 7), 1))", "x%far + 3 * x%near"),
    ("type(leaf)", "leaf(i, [i, i + 1])", "x%tag + 3 * sum(x%items)"),
]

TYPES = """module shapes
  type point
    integer(8) :: far = 4
    integer(1) :: near = 1
  end type
  type leaf
    integer :: tag = 7
    integer, allocatable :: items(:)
  end type
  integer(8) :: total = 0
contains
  subroutine note(numbers)
    integer :: numbers(:), i
    do i = 1, size(numbers)
      total = modulo(total * 31 + numbers(i), 1000000007_8)
    end do
  end subroutine
  subroutine see_text(text)
    character(*) :: text
    call note([len(text), (iachar(text(i:i)), i = 1, len(text))])
  end subroutine
end module
"""

MODULE = Template("""module $name
  use shapes
  type bare
    integer :: tag = 3
    $element, allocatable :: v(:)
  end type
  type, extends(bare) :: box
    character(:), allocatable :: name
    integer(2) :: codes(3) = [4, 5, 6]
    $element, allocatable :: m(:, :)
    character(5), allocatable :: label
    real, pointer :: link(:) => null()
  end type
  type crate
    type(box) :: fixed(2)
    type(box), allocatable :: many(:)
    integer :: last = 9
  end type
  $element, allocatable :: shared(:)
contains
  elemental function make(i) result(x)
    integer, intent(in) :: i
    $element :: x
    x = $make
  end function
  elemental integer function digest(x)
    $element, intent(in) :: x
    digest = $digest
  end function
  function row(n, key) result(r)
    $element, allocatable :: r(:)
    r = make([(key + i, i = 1, n)])
  end function
  function changed(x) result(r)
    $element, intent(in) :: x(:)
    $element, allocatable :: r(:)
    r = make(mod(digest(x), 50) + 1)
    if (size(r) > 1) r(1) = r(2)
  end function
  function table(n, k) result(r)
    $element, allocatable :: r(:, :)
    allocate(r(-1:n - 2, 3:k + 2))
    do j = 1, k
      r(:, j + 2) = row(n, 10 * j)
    end do
  end function
  type(box) function boxed(x, n)
    $element, intent(in) :: x(:)
    boxed%v = make(mod(digest(x), 50) + n)
    if (n > 1) boxed%name = repeat('ab', n)
    if (n > 2) boxed%m = table(n - 3, 2)
    if (n == 3) boxed%label = 'abcdefg'(:n + size(x) / 9)
  end function
  type(box) function joined(a, b)
    type(box), intent(in) :: a, b
    joined = b
    if (allocated(a%v)) joined%v = changed(a%v)
  end function
  subroutine reset(b)
    type(box), intent(out) :: b
    b%codes(2) = 0
  end subroutine
  subroutine turn(x, n)
    $element, intent(inout) :: x(n)
    x = x(n:1:-1)
  end subroutine
  subroutine look(x, n)
    $element, intent(in) :: x(n)
    call note(digest(x))
  end subroutine
  subroutine relay(x)
    $element :: x(:, :)
    call note([merge(1, 0, is_contiguous(x))])
    call turn(x, size(x))
  end subroutine
  subroutine assign(x, y)
    $element, allocatable :: x(:)
    $element :: y(-2:)
    x = y
  end subroutine
  subroutine see_box(b)
    type(box) :: b
    call note([b%tag, int(b%codes), merge(1, 0, associated(b%link))])
    if (allocated(b%v)) call note([lbound(b%v), ubound(b%v), digest(b%v)])
    if (allocated(b%m)) call note([lbound(b%m), ubound(b%m), digest(b%m)])
    if (allocated(b%name)) call see_text(b%name)
    if (allocated(b%label)) call see_text(b%label)
  end subroutine
  subroutine see_crate(c)
    type(crate) :: c
    call see_box(c%fixed(1))
    call see_box(c%fixed(2))
    call note([c%last])
    if (.not. allocated(c%many)) return
    do i = lbound(c%many, 1), ubound(c%many, 1)
      call note([i])
      call see_box(c%many(i))
    end do
  end subroutine
$subroutines
end module
""")

# The variables of each kind, which are always allocated between statements.
VARIABLES = {"a": ["a", "b", "shared"], "m": ["m", "w"], "s": ["s", "t"], "x": ["x", "y"]}
VARIABLES |= {"c": ["c", "d"], "u": ["u"], "g": ["g"], "e": ["e"]}
DECLARATIONS = """$element, allocatable :: a(:), b(:), m(:, :), w(:, :)
$element, target :: g(6, 6, 2)
$element, pointer :: p(:, :)
character(:), allocatable :: s, t, u(:)
character(4), allocatable :: e(:)
character(9) :: line
type(box) :: x, y
type(crate) :: c, d
type(box), allocatable :: spare(:)"""
STARTS = {
    "a": "$a = row(n, 0)",
    "m": "$m = table(n, 3)",
    "s": "$s = ' q r  '(:n)",
    "x": "$x = boxed(row(2, 1), n)",
    "c": "$c%last = n",
    "u": "$u = ['one', 'two', 'six']",
    "e": "$e = ['ab', 'cd']",
    "g": "$g = reshape(row(72, n), shape($g))",
}
DIGESTS = {
    "a": "call note([lbound($a), ubound($a)]); call note(digest($a))",
    "m": "call note([lbound($m), ubound($m), digest($m)])",
    "s": "call see_text($s)",
    "x": "call see_box($x)",
    "c": "call see_crate($c)",
    "u": "do i = 1, size($u); call see_text($u(i)); end do",
    "e": "do i = 1, size($e); call see_text($e(i)); end do",
    "g": "call note([digest($g)])",
}

# Each changes the variable $a, $m and so on, and may read another of the kind, which is $a2.
STATEMENTS = {
    "a": [
        "$a = $a2",
        "$a = row($k, $k2)",
        "$a = changed(changed($a2))",
        "$a = $a2(ubound($a2, 1):lbound($a2, 1):-$step)",
        "$a = $a(lbound($a, 1) + 1:)",
        "$a = $a(::$step)",
        "$a(:) = $a(ubound($a, 1):lbound($a, 1):-1)",
        "$a(lbound($a, 1) + 1:) = $a(:ubound($a, 1) - 1)",
        "$a = [$a2, make($k), $a2(::2)]",
        "$a = [g(1:2, ::3, 1), make(n)]",
        "$a = g($i, :$k, 2)",
        "$a = pack($a2, mod(digest($a2), 3) /= 1)",
        "$a = pack(g(::2, :$k, 1), digest(g(:3, :$k, 2)) > digest(g(4:, :$k, 1)))",
        "$a = spread(make(n), 1, $k - 1)",
        "$a = row(size(changed($a2)), 1)",
        "deallocate($a); allocate($a, mold=g(2, :$k, 1)); $a(:) = make(n)",
        "$a = make($k)",
        "if (size($a) > 0) $a = $a(ubound($a, 1))",
        "deallocate($a); allocate($a(-3:$k - 4), source=make(n))",
        "deallocate($a); allocate($a, source=g($i, ::$step, 1))",
        "deallocate($a); allocate($a(5:4 + $k), source=row($k, 2))",
        "deallocate($a, stat=i); allocate($a(2:$k), stat=j); $a(:) = make(i + j)",
        "allocate($a($k), stat=i); call note([i])",
        "$x%v = $a2(::$step); call move_alloc($x%v, $a)",
        "call move_alloc($a, $x%v); $a = row($k, 3)",
        "call assign($a, g(:$k, $i, 1))",
        "call turn($a(::2), (size($a) + 1) / 2)",
        "call look($a(::$step), (size($a) + $step - 1) / $step)",
        "if (allocated($x%v)) $a = $x%v",
    ],
    "m": [
        "$m = $m2",
        "$m = table($k, $k2)",
        "$m = transpose($m2)",
        "$m = spread($a(::$step), $layer, $k)",
        "$m = make(0)",
        "$m = $m(::$step, lbound($m, 2) + 1:)",
        "$m = g(:$k, $i:, 1)",
        "$m(:, :) = $m(:, ubound($m, 2):lbound($m, 2):-1)",
        "deallocate($m); allocate($m(0:$k - 1, 2:3), source=g(:$k, ::3, 2))",
        "call relay($m(:, ::$step))",
    ],
    "g": [
        *["g($section, $section2, :) = g($like, $like2, :)"] * 4,
        *["g($section, $i, :) = g($i2, $like, 2:1:-1)"] * 2,
        *["g($section, $section2, 1) = g($like, $like2, $layer)"] * 3,
        "g($section, $i, 1) = g($like, $i2, 1)",
        "g($section, :, 1) = g($i, $i2, 1)",
        "p => g($section, :, 1); p = g($like, 6:1:-1, $layer)",
        "call relay(g($section, $section2, $layer))",
    ],
    "s": [
        "$s = $s2 // ' x '(:$k / 2)",
        "$s = $s(2:)",
        "$s = repeat($s2(:min(len($s2), 3)), $k)",
        "$x%name = $s2; call move_alloc($x%name, $s)",
        "$s = trim($s2)",
        "$s = trim(adjustl($s2)) // '.' // adjustl($s)",
        "line = $s2; $s = trim(line(:$k))",
        "$s(:) = $s2",
        "$s = u(1)",
        "if (allocated($x%name)) $s = $x%name",
    ],
    "u": ["u = u(size(u):1:-1)(2:)", "u = [s, s]", "u = s", "u(:) = u(1)(2:)", "u(:) = u(:)(2:)"],
    "e": ["e = u", "e = s", "e = e(size(e):1:-1)(2:3)", "e(:1) = u(:1)", "e = e(1)(2:)"],
    "x": [
        "$x = $x2",
        "$x = boxed($a, $k)",
        "$x = joined(joined($x, $x2), $x2)",
        "$x = box(v=$a, name=$s, m=$m)",
        "$x = box(tag=$k)",
        "$x%bare = $x2%bare",
        "$x%v = $a",
        "$x%name = trim($s)",
        "$x%label = $s",
        "$x%m = $m",
        "y = box(); if (allocated(x%v)) allocate(y%v, source=x%v); call see_box(y)",
        "y = box(); if (allocated(x%m)) allocate(y%m, mold=x%m); if (allocated(y%m)) y%m = make(n)",
        "$x = $c%fixed($layer)",
        "call reset($x)",
    ],
    "c": [
        "$c = $c2",
        "$c%fixed($layer) = $x",
        "$c%fixed = $x",
        "if (allocated($c%many)) deallocate($c%many); allocate($c%many(2:$k))",
        "$c%fixed = $c%fixed(2)",
        "$c%fixed = $c2%fixed(2:1:-1)",
        "$c%many = [$x, boxed($a, $k), $x2]",
        "$c%many = $c2%fixed(:$k / 3)",
        "if (allocated($c%many)) $c%many = $c%many(lbound($c%many, 1) + 1:)",
        "allocate(spare(-1:$k)); spare(0) = $x; $c%many = spare; deallocate(spare)",
        "allocate(spare($k:6), stat=i); spare(6) = $x; call move_alloc(spare, $c%many)",
    ],
}


def sections(chance):
    """Two sections of 1:6 with the same extent, which may be 0."""
    extent = chance.choice([0, 1, 2, 2, 3, 3, 5])
    for _ in range(2):
        step = chance.choice([it for it in (1, 1, 2, 3) if it * (extent - 1) < 6])
        first = chance.randint(1, 6 - step * max(extent - 1, 0))
        last = first + step * (extent - 1)
        # `zero` keeps the bounds from the compiler.
        yield chance.choice(
            [f"{first} + zero:{last}:{step}"] * 2 + [f"{last}:{first} + zero:-{step}"]
        )


def statement(chance, kind):
    words = {}
    for suffix in "", "2":
        words |= {each + suffix: chance.choice(names) for each, names in VARIABLES.items()}
        words["k" + suffix] = chance.choice(["n", "n", "(5 - n)", "0", "3"])
        words["i" + suffix] = f"{chance.randint(1, 6)} + zero"
        words["section" + suffix], words["like" + suffix] = sections(chance)
    words |= {"step": chance.randint(1, 3), "layer": chance.randint(1, 2)}
    for line in chance.choice(STATEMENTS[kind]), DIGESTS[kind]:
        yield Template(line).substitute(words)


def subroutine(chance, name, element):
    yield f"subroutine {name}(n, zero)\ninteger :: n, zero"
    yield Template(DECLARATIONS).substitute(element=element)
    for kind, names in VARIABLES.items():
        yield from (Template(STARTS[kind]).substitute({kind: each}) for each in names)
    yield "do k = 1, 2"
    for kind in chance.choices(list(STATEMENTS), [len(it) for it in STATEMENTS.values()], k=24):
        yield from statement(chance, kind)
    yield "end do\ndeallocate(shared)\nend subroutine"


def generate(seed):
    chance = random.Random(seed)
    element, make, digest = ELEMENTS[seed * 3 % len(ELEMENTS)]
    body = "\n".join(subroutine(chance, "work", element))
    module = MODULE.substitute(
        name="cases", element=element, make=make, digest=digest, subroutines=body
    )
    main = "use cases\ndo n = 0, 5\ncall work(n, command_argument_count())\nprint *, total\nend do\nend\n"
    return TYPES + module + main
