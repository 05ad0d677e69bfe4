"""Generated C++ programs do the same with their containers in regions, and leak nothing."""

import random
from pathlib import Path

import pytest
from conftest import SEEDS, TENURE, run

HERE = Path(__file__).parent
CLANG = ["clang++-22", "-std=c++20", "-w", f"-I{HERE}"]
COUNT = 4

# By the type of the variables `a` and `b`: what keeps their storage local, and what lets it go.
KINDS = {
    "Numbers": (
        [
            "{a}.push_back(total);",
            "{a} = count_to({size});",
            "{a} = count_to({size}) + {b};",
            "{a} = {a} + {b} + count_to(2);",
            "{a}.resize({size}, total); {a}.shrink_to_fit();",
            "{a}.swap({b});",
            "trade({a}, {b});",
            "Numbers copy = {a}; fail_if(total % 5 == 0); {b} = std::move(copy);",
            "try {{ total += {a}.at({size}); }} catch (const std::exception &) {{ {a}.clear(); }}",
            "std::vector<Numbers> rows(3, {a}); rows.push_back({b}); {a} = rows[total % 4];",
            "total += {a}.capacity();",
            "total += std::find({a}.begin(), {a}.end(), 2) - {a}.begin() + ({a} == {b});",
            "if ({a}.size() > 2) total += {a}[{a}.size() - 2];",
        ],
        [
            "keep({a});",
            "trade({a}, given);",
            "given = {a} + count_to({size});",
            "kept_numbers = count_to({size});",
            "trade_bytes(&{a}, &given, sizeof given);",
            "if (total % 3 == 0) try {{ throw std::move({a}); }} catch (Numbers &got) {{ keep(got); }}",
        ],
    ),
    "Buffer": (
        [
            "for (unsigned i = 0; i < {size}; i++) {a}.push(i);",
            "{a}.swap({b});",
            "Buffer zeros; zeros.items = (unsigned *)calloc(zeros.count = {size}, 4); {a}.swap(zeros);",
            "{a}.items = (unsigned *)realloc({a}.items, ({a}.count /= 2) * 4);",
            "{a}.items = (unsigned *)reallocarray({a}.items, {a}.count + {size}, 4);",
            (
                "Buffer wide; wide.items = (unsigned *)aligned_alloc(32, 64); wide.push(total); "
                "{a} = std::move(wide);"
            ),
        ],
        ["keep({a});", "trade_bytes(&{a}, &kept_buffer, sizeof {a});", "kept_buffer.swap({a});"],
    ),
    "std::string": (
        [
            "{a} += std::string({size} % 50, 'a' + total % 9);",
            '{a} = "a prefix of some length " + {b}.substr(0, 30);',
            "{a}.swap({b});",
            "{a}.push_back('0' + total % 7);",
            '{a} = "a number that is long: " + std::to_string(total) + {b}.substr(0, 9);',
            '{a}.insert(0, "12 and more"); total += std::stoi({a});',
            "{a}.replace(0, total % 5, {b}, 0, {size} % 40);",
        ],
        ["kept_text = std::move({a}); {a}.clear();", "kept_text.swap({a});"],
    ),
    "std::deque<unsigned>": (
        [
            "for (unsigned i = 0; i < {size}; i++) {a}.push_back(i);",
            "{a}.push_front(total);",
            "if (!{a}.empty()) {a}.pop_front();",
        ],
        ["kept_call = [d = std::move({a})](unsigned) {{ return digest(d); }}; {a}.clear();"],
    ),
    "std::list<unsigned>": (
        [
            "{a}.push_back(total);",
            "{a}.swap({b});",
            "if (&{a} != &{b}) {a}.splice({a}.end(), {b});",
        ],
        ["kept_call = [l = std::move({a})](unsigned) {{ return digest(l); }}; {a}.clear();"],
    ),
}
ANY = [
    "fail_if(total % 11 == 0);",
    "if (total % 13 == 0) return total;",
    (
        "Call call = [x = n * 1L, y = total * 1L, z = 3L](unsigned i) {{ return x * i + y + z; }}; "
        "total += call_twice(call); {keep_call}"
    ),
    "Call call = [v = count_to(3)](unsigned i) {{ return v[i % 3]; }}; total += call_twice(call);",
    (
        "std::unique_ptr<Shape> shape = std::make_unique<Polygon>(total); {other_shape} "
        "fail_if(total % 7 == 0); total += shape->area(); {keep_shape}"
    ),
    (
        'Buffer word, start; word.items = (unsigned *)strdup(&"seven letters"[n % 9]); '
        "start.items = (unsigned *)strndup((char *)word.items, {size}); {keep_start} "
        "fail_if(total % 7 == 0); total += start.items ? strlen((char *)start.items) : 0;"
    ),
    (
        "std::unique_ptr<Shape> shape(new (std::nothrow) Polygon(total)); "
        "fail_if(total % 7 == 0); total += shape->area(); {keep_shape}"
    ),
    "total += weigh(grow({size} % 6).get());",
    (
        "std::shared_ptr<Shape> first = std::make_shared<Polygon>(total), second = first; "
        "std::weak_ptr<Shape> watcher = first; first.reset(); {share_shape} fail_if(total % 7 == 0); "
        "total += watcher.lock()->area(); second.reset(); total += watcher.expired();"
    ),
    (
        "auto wide = std::make_unique<Wide>(); wide->lanes[n % 16] = total; "
        "total += digest(wide->lanes) + (uintptr_t) static_cast<volatile void *>(wide.get()) % 64;"
    ),
    (
        "std::map<unsigned, unsigned> seen; for (unsigned i = 0; i < {size} % 30; i++) seen[i * total % 7]++; "
        "seen.erase(2); for (auto [key, times] : seen) total += key * times;"
    ),
]
SIZES = ["n", "n", "(n / 2)", "(n + 1)", "3", "(total % 20)"]


def statement(chance, kinds, earlier):
    if earlier and chance.random() < 0.15:
        into = "given" if "Numbers" not in kinds else f"a{kinds.index('Numbers')}"
        return f"total += {chance.choice(earlier)}(n / 2, {into});"
    number = chance.randrange(len(kinds))
    staying, escaping = KINDS[kinds[number]]
    a, b = (f"{name}{number}" for name in chance.choices("ab", k=2))
    return chance.choice(chance.choices([staying, escaping, ANY], [12, 1, 4])[0]).format(
        a=a,
        b=b,
        size=chance.choice(SIZES),
        keep_call=chance.choice(["", "", "kept_call = std::move(call);"]),
        keep_shape=chance.choice(["", "", "keep(std::move(shape));"]),
        keep_start=chance.choice(["", "", "keep(start);"]),
        share_shape=chance.choice(
            ["", "", "kept_call = [second](unsigned) { return second->area(); };"]
        ),
        other_shape=chance.choice(["", "if (n % 2) shape = std::make_unique<Square>(n);"]),
    )


def function(chance, name, earlier):
    kinds = chance.choices(list(KINDS), [6, 3, 2, 1, 1], k=2)

    def block():
        return [f"{{ {statement(chance, kinds, earlier)} }}" for _ in range(chance.randint(1, 3))]

    return [
        f"unsigned {name}(unsigned n, Numbers &given) {{",
        "unsigned total = n;",
        *(f"{kind} a{i}, b{i};" for i, kind in enumerate(kinds)),
        *block(),
        "for (unsigned round = 0; round < 3 + n % 2; round++) try {",
        *block(),
        "total += digest(a0) + round;",
        *block(),
        f"}} catch ({chance.choice(['unsigned', 'char'])}) {{ total++; }}",
        "return total + digest(a0) + digest(b0) + digest(a1) + digest(b1); }",
    ]


def generate(seed):
    chance, names = random.Random(seed), [f"f{i}" for i in range(COUNT)]
    lines = [line for i, name in enumerate(names) for line in function(chance, name, names[:i])]
    table = f"unsigned (*const functions[])(unsigned, Numbers &) = {{{', '.join(names)}, 0}};"
    return "\n".join(['#include "containers.h"', *lines, table, ""])


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    folder = tmp_path_factory.mktemp("driver")
    run(
        *CLANG, "-O1", "-DDRIVER", "-c", "-x", "c++", HERE / "containers.h", "-o", folder / "main.o"
    )
    run("clang-22", "-O1", "-fno-builtin", "-c", HERE / "heap.c", "-o", folder / "heap.o")
    return list(folder.glob("*.o"))


BUILDS = [
    "-O2",
    "-O1 -g",
    "-O3 -g",
    "-O2 -flto",
    "-O2 -g -flto=thin",
    "-O2 -fPIC -fno-strict-aliasing",
]


@pytest.mark.parametrize("seed", SEEDS[: max(len(BUILDS), len(SEEDS) // 2)])
def test_programs_do_the_same_on_less_heap(seed, driver):
    def measure(*command):
        run(*command, "program.cpp", *driver, "-fuse-ld=lld", "-o", "program")
        return [[int(word) for word in line.split()] for line in run("./program").splitlines()[1:]]

    Path("program.cpp").write_text(generate(seed))
    flags = BUILDS[seed % len(BUILDS)].split()
    check = ["-Wl,-mllvm,-tenure-check"] * flags[-1].startswith("-flto") + [
        "-mllvm",
        "-tenure-check",
    ]
    plain = measure(*CLANG, *flags)
    ours = measure(TENURE, "cc", *CLANG, *flags, *check)
    assert [(result, leaked) for result, _, leaked in ours] == [(row[0], 0) for row in plain]
    assert sum(row[1] for row in ours) < sum(row[1] for row in plain)
