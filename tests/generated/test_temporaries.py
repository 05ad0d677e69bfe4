"""Generated C programs do the same with their temporaries on the stack, on no more heap."""

import itertools
import random
from pathlib import Path

import pytest
from conftest import ROOT, SEEDS, TENURE, optimise, run

HERE = Path(__file__).parent
CLANG = ["clang-22", "-w", f"-I{HERE}"]
UNOPTIMISED_IR = ["-O1", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm"]
COUNT = 6

SIZES = ["n", "n", "n + 1", "n / 2", "(total % 2 ? n : 8)", "0", "8", "24"]
SIZES += ["256", "257", "512", "513", "1024", "1025", "4096", "4097"]
# Each owns its block, or holds null.
VARIABLES = ["p", "q", "r"]
IN_MEMORY = ["local.first", "local.second", "row[0]", "row[total % 2]", "far->first", "far->second"]

MAKE = "block made = {{0, {size}}}; made.bytes = malloc(made.size); "
MAKE += "derive(made.bytes, made.size, {b}.bytes, {b}.size); "
STAYING = [
    MAKE + "free({a}.bytes); {a} = made;",
    MAKE + "block old = {a}; {a} = made; total += digest(old.bytes, old.size); free(old.bytes);",
    MAKE + "free({a}.bytes); set(&{a}, made.bytes, made.size);",
    MAKE + "total += digest(made.bytes, made.size); free(made.bytes);",
    MAKE + "if (total % 3) free(made.bytes); else {{ free({a}.bytes); {a} = made; }}",
    MAKE + "{a} = made;",  # A leak.
    "free({a}.bytes); {a} = (block){{0}}; " + MAKE + "{a} = made;",
    "block old = {a}; {a} = {b}; {b} = old;",
    "swap(&{a}, &{b});",
    "block one = either({a}, {b}, total); total += digest(one.bytes, one.size);",
    "uintptr_t tagged = (uintptr_t){a}.bytes | 1; {a}.bytes = (unsigned char *)(tagged - 1);",
    "total = total * 5 + digest({a}.bytes, {a}.size);",
    "if (total % 7 == 0) goto done;",
    "total += (uintptr_t)({a}.bytes + {a}.size) - (uintptr_t){a}.bytes;",
    "total += overlap({a}.bytes, {a}.size, {b}.bytes, {b}.size) != ({a}.bytes == {b}.bytes && {a}.size);",
    (
        '_Pragma("clang loop vectorize(assume_safety)") for (int i = 0; i < 32; i++) {{ '
        "int *own = malloc(12); own[0] = i; own[1] = 2 * i; own[2] = i + 7; "
        "lanes[i] = own[(n + i) % 3]; free(own); }} total += lanes[total % 32];"
    ),
]
ESCAPING = [
    "drop(&{a});",
    "free(kept.bytes); kept = {a}; {a} = (block){{0}};",
    "swap(&{a}, &given);",
    *(
        f"free(kept.bytes); kept = (block){{{{(unsigned char *){way}, {{a}}.size}}}}; {{a}} = (block){{{{0}}}};"
        for way in [
            "through_table((uintptr_t){a}.bytes)",
            "through_branches((uintptr_t){a}.bytes)",
            "through_bytes(&{a}.bytes)",
            "(lanes_address + through_table((uintptr_t){a}.bytes - lanes_address))",
        ]
    ),
]


def statements(chance, places, depth):
    for _ in range(chance.randint(2, 3)):
        if depth and chance.random() < 0.4:
            head = chance.choice(["for (int i = 0; i < 3; i++)", "if (total % 2)"])
            yield from [head + " {", *statements(chance, places, depth - 1), "}"]
        else:
            kind = chance.choice(ESCAPING if chance.random() < 0.1 else STAYING)
            a, b = chance.choices(places, k=2)
            yield "{ " + kind.format(a=a, b=b, size=chance.choice(SIZES)) + " }"


def function(chance, name):
    places = chance.sample(VARIABLES + chance.choice([[], IN_MEMORY]), 3)
    owners = {place.replace("total % 2", index) for place in places for index in "01"}
    return [
        f"static unsigned {name}(size_t n) {{",
        "unsigned total = n; block p = {0}, q = {0}, r = {0}, row[2] = {0};",
        "pair local = {0}, *far = malloc(sizeof *far); *far = local;",
        *statements(chance, places, 0),
        "for (int round = 0; round < 4; round++) {",
        *statements(chance, places, 2),
        "total += round; }",
        "done:",
        *(f"total += digest({it}.bytes, {it}.size); free({it}.bytes);" for it in sorted(owners)),
        "free(far); return total; }",
    ]


def generate(seed):
    chance, names = random.Random(seed), [f"f{i}" for i in range(COUNT)]
    lines = [line for name in names for line in function(chance, name)]
    table = f"unsigned (*const functions[])(size_t) = {{{', '.join(names)}, 0}};"
    return "\n".join(['#include "blocks.h"', *lines, table, ""])


@pytest.fixture(scope="module")
def allocator(tmp_path_factory):
    path = tmp_path_factory.mktemp("allocator") / "allocator.o"
    run(*CLANG, "-c", HERE / "allocator.c", "-o", path)
    return path


INLINING = ["[[gnu::noinline]]", "[[gnu::always_inline]]"]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_replaced_allocator_sees_whole_pairs(seed):
    """Each of `new` and `delete` is inlined or not, in the program's file or in one of its own."""
    chance = random.Random(seed)
    for number, (new, delete) in enumerate(itertools.product(INLINING, repeat=2)):
        header, lto = chance.choice([0, 16]), ["", "-flto", "-flto=thin"][(seed + number) % 3]
        allocator = f"""
            long live;
            {new} void *operator new(size_t n) {{ live++; return (char *)malloc(n + {header}) + {header}; }}
            {delete} void operator delete(void *p) noexcept {{
                live--;
                {chance.choice(["", f"free((char *)p - {header});"])}
            }}
            {delete} void operator delete(void *p, size_t) noexcept {{ operator delete(p); }}"""
        program = """
            extern long live;
            [[gnu::noinline]] long pick(int n, int at) noexcept {
                long *cells = new long[n], *one = new long(at);
                for (int i = 0; i < n; i++) cells[i] = i * i;
                long found = cells[at] + *one;
                delete[] cells, delete one;
                std::vector<long> squares(n), unread(n);
                for (int i = 0; i < n; i++) squares[i] = unread[i] = i * found;
                return squares[at];
            }
            int main(int n, char **) { long got = pick(n + 20, n + 6); printf("%ld %ld", got, live); }"""
        includes = "#include <cstdio>\n#include <cstdlib>\n#include <vector>\n"
        Path("a.cpp").write_text(includes + (allocator if lto else ""))
        Path("b.cpp").write_text(includes + ("" if lto else allocator) + program)
        command = f"clang++-22 -w -O2 {lto} -fuse-ld=lld a.cpp b.cpp -o program".split()
        outputs = [run(*launcher, *command) + run("./program") for launcher in ([], [TENURE, "cc"])]
        assert outputs[0] == outputs[1]


POOL = "{version: 2, name: host, format: llvm, stack: {areas: pool}}"


@pytest.mark.parametrize("calls", ["-UUNSEEN", "-DUNSEEN"], ids=["fixed", "areas"])
@pytest.mark.parametrize("seed", SEEDS)
def test_programs_do_the_same_on_no_more_heap(seed, calls, allocator):
    def measure(*command):
        run(
            *command,
            allocator,
            "host.o",
            "-Wl,--wrap=malloc,--wrap=calloc,--wrap=free",
            "-o",
            "program",
        )
        return [[int(word) for word in line.split()] for line in run("./program").splitlines()]

    Path("program.c").write_text(generate(seed))
    Path("pool.yaml").write_text(POOL)
    Path("host.c").write_text('#include "src/runtime/areas.c"\nvoid unseen(void) {}')
    run(*CLANG, f"-I{ROOT}", f"-I{ROOT}/include", "-c", "host.c")
    raw = run(*CLANG, *UNOPTIMISED_IR, calls, "program.c", "-o", "-")
    Path("before.ll").write_text(run("opt-22", "-S", "-passes=always-inline,sroa", stdin=raw))
    Path("once.ll").write_text(optimise(Path("before.ll").read_text(), "--model=pool.yaml"))
    Path("twice.ll").write_text(optimise(Path("once.ll").read_text(), "--model=pool.yaml"))
    before, once = measure(*CLANG, "before.ll"), measure(*CLANG, "once.ll")
    assert sum(row[1] for row in once) < sum(row[1] for row in before)
    twice = measure(*CLANG, "-O2", "twice.ll")
    in_plugin = measure(TENURE, "cc", *CLANG, "-O2", calls, "-mllvm", "-tenure-check", "program.c")
    for after in once, twice, in_plugin:
        for (result, *heap), (new_result, *new_heap) in zip(before, after, strict=True):
            assert new_result == result
            assert all(new <= old for old, new in zip(heap, new_heap, strict=True))
