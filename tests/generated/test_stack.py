"""Generated programs take at most 4 KiB more of a painted stack, and a few words for each frame."""

import random
from pathlib import Path

import pytest
from conftest import SEEDS, TENURE, run

COUNT, DEPTH = 5, 300
BOUND, FRAME_GROWTH = 4096, 32

HEADER = """
#include <csetjmp>
#include <cstdlib>
#include <vector>
extern long (*volatile table[])(long, int);
extern std::jmp_buf landing;
extern int ending;
long pure(long, int) __attribute__((const));
void pause_fiber();
"""
# Runs the recursion to each of its endings on a painted stack, as a thread and as a fiber.
DRIVER = r"""
#include <cstdio>
#include <cstring>
#include <pthread.h>
#include <ucontext.h>
std::jmp_buf landing;
int ending;
long pure(long depth, int width) { return table[0](depth, width); }
alignas(4096) static char stack[1 << 20];
static ucontext_t outside, fiber;
static bool is_fiber, is_done;
static long total, allocations;
extern "C" void *__real_malloc(size_t);
extern "C" void *__wrap_malloc(size_t size) { return allocations++, __real_malloc(size); }
void pause_fiber() { if (is_fiber) swapcontext(&fiber, &outside); }
static void *work(void *) {
    for (ending = 0; ending < 3; ending++)
        try { if (!setjmp(landing)) total += table[0](DEPTH, 24); } catch (int) {}
    is_done = true;
    return nullptr;
}
static void *resume(void *) { return swapcontext(&outside, &fiber), nullptr; }
static long high_water() {
    long clean = 0;
    while (stack[clean] == 7) clean++;
    return sizeof stack - clean;
}
int main() {
    pthread_t thread;
    pthread_attr_t painted;
    memset(stack, 7, sizeof stack);
    pthread_attr_init(&painted), pthread_attr_setstack(&painted, stack, sizeof stack);
    pthread_create(&thread, &painted, work, nullptr), pthread_join(thread, nullptr);
    long as_thread = high_water();
    memset(stack, 7, sizeof stack);
    is_fiber = true, is_done = false;
    getcontext(&fiber), fiber.uc_stack = {stack, 0, sizeof stack}, fiber.uc_link = &outside;
    makecontext(&fiber, [] { work(nullptr); }, 0);
    while (!is_done) // It returns on another thread than it was called on.
        pthread_create(&thread, nullptr, resume, nullptr), pthread_join(thread, nullptr);
    printf("%ld %ld %ld %ld", total, allocations, as_thread, high_water());
}
"""


def function(chance, number):
    size = chance.choice(["width", "width", "2", "40", "90", "300"])
    make, end = chance.choice(
        [
            (f"long *cells = (long *)malloc({size} * sizeof(long));", "free(cells);"),
            (f"long *cells = new long[{size}];", "delete[] cells;"),
        ]
    )
    following = (number + 1) % COUNT
    descend = chance.choice([f"table[{following}]", f"f{following}"] + ["pure"] * (not following))
    block = f"""{make}
        for (int i = 0; i < {size}; i++) cells[i] = i * depth + round;
        total += leaf{number}(depth + round, width);
        if (round == 1) total += {descend}(depth - 1, width);
        total += cells[total % {size}]; {end}"""
    return f"""
    static long leaf{number}(long seed, int width) {{
        long *cells = (long *)malloc({chance.choice(["width", "200"])} * sizeof(long));
        for (int i = 0; i < width; i++) cells[i] = i * seed;
        long found = cells[seed % width];
        return free(cells), found;
    }}
    long f{number}(long depth, int width) {{
        long total = 0;
        if (depth <= 0) {{
            if (!ending) pause_fiber();
            if (ending == 1) throw 1;
            if (ending == 2) std::longjmp(landing, 1);
            return 1;
        }}
        {chance.choice(["int round = 1;", *["for (int round = 0; round < width / 8; round++)"] * 3])}
        {{ {block} }}
        return total % 1009;
    }}"""


@pytest.mark.parametrize("seed", SEEDS)
def test_the_stack_grows_by_no_more_than_the_bound(seed):
    chance = random.Random(seed)
    names = [f"f{number}" for number in range(COUNT)]
    header = HEADER + "".join(f"long {name}(long, int);" for name in names)
    table = f"long (*volatile table[])(long, int) = {{{', '.join(names)}}};"
    files = {"a.cpp": header, "b.cpp": header, "main.cpp": header + table + DRIVER}
    for number in range(COUNT):
        files[chance.choice(["a.cpp", "b.cpp"])] += function(chance, number)
    for name, text in files.items():
        Path(name).write_text(text)
    lto = ["", "-flto", "-flto=thin", "-fPIC"][seed % 4]
    flags = (
        f"-w -O2 {lto} -fuse-ld=lld -pthread -DDEPTH={DEPTH} -Wl,--wrap=malloc,-z,now -o program"
    )
    results = []
    for launcher in [], [TENURE, "cc"]:
        run(*launcher, "clang++-22", *flags.split(), *files)
        results.append([int(word) for word in run("./program").split()])
    (total, allocations, *marks), (our_total, our_allocations, *our_marks) = results
    assert our_total == total
    assert our_allocations < allocations
    for plain, ours in zip(marks, our_marks, strict=True):
        assert ours <= plain + BOUND + FRAME_GROWTH * DEPTH
