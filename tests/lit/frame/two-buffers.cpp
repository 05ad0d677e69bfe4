// RUN: clang++ -std=c++20 -O2 -I %examples -c %s -o %t.o -Rpass=coro-split 2>&1 | FileCheck %s --check-prefix=BEFORE
// RUN: tenure cc clang++ -std=c++20 -O2 -Werror -I %examples -c %s -o %t.o -Rpass=coro-split 2>&1 | FileCheck %s
// RUN: clang++ %t.o -o %t && %t
// BEFORE: frame_size={{[0-9]{3},}}
// CHECK: frame_size={{[0-9]{2},}}
#include "generator.h"

[[gnu::noinline]] static void fill(int *items, int count, int value) {
    while (count--)
        items[count] = value;
}

[[gnu::noinline]] static bool differ(const int *a, const int *b, int at) { return a[at] != b[at]; }

// `early` is in scope at a suspend, but used only after it, together with `late`.
[[gnu::noinline]] static Generator rounds(int count) {
    for (int round = 0; round < count; round++) {
        int early[64];
        if (round & 1)
            co_yield 1;
        else
            co_await std::suspend_always{};
        int late[64];
        fill(early, count, round);
        fill(late, count, 99);
        if (!differ(early, late, round))
            __builtin_trap();
    }
}

int main(int count, char **) {
    for (Generator all = rounds(count + 3); all.advance();) {
    }
}
