// RUN: clang++ -std=c++20 -O2 -I %S/../../generated %s -o %t.before && %t.before > %t.expected
// RUN: tenure cc clang++ -std=c++20 -O2 -I %S/../../generated -c %s -o %t.o -Rpass=coro-split 2>&1 | grep Split | sort -t "'" -k2 | FileCheck %s
// RUN: clang++ %t.o -o %t && %t | diff %t.expected -
// With strict vtable pointers, LLVM may take two objects at one address to have one type.
// RUN: echo 'Word use(Shape &shape) { return shape.area(); }' | cat %s - > %t.cpp
// RUN: tenure cc clang++ -std=c++20 -O2 -fstrict-vtable-pointers -I %S/../../generated -c %t.cpp -o %t.o -Rpass=coro-split 2>&1 | FileCheck %s --check-prefix=STRICT
// STRICT: in_turn{{.*}}frame_size=3{{...}},
#include "coroutines.h"

// A little over 1,000 bytes.
static Task child(Word seed) {
    Row<long, 125> row;
    fill(row, seed);
    co_await Pause{};
    co_return sum(row);
}

// CHECK: at_once{{.*}}frame_size=2{{...}},
Task at_once(Word seed, unsigned, Row<long, 5>) {
    Task first = child(seed), second = child(seed + 1);
    out(co_await second);
    co_return co_await first;
}

// CHECK: in_loop{{.*}}frame_size=1{{...}},
Task in_loop(Word seed, unsigned, Row<long, 5>) {
    for (Word i = in() % 3; i; i--)
        out(co_await child(seed + i));
    co_return co_await child(seed);
}

// CHECK: in_turn{{.*}}frame_size=1{{...}},
Task in_turn(Word seed, unsigned, Row<long, 5>) {
    out(co_await child(seed));
    try {
        risky(co_await child(seed + 1));
    } catch (Word) {
    }
    co_return co_await child(seed + 2);
}

int main() {
    drive("at_once", at_once);
    drive("in_loop", in_loop);
    drive("in_turn", in_turn);
}
