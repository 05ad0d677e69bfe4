// `new (std::nothrow)` may be left out as any `new` expression may, also if its constructor throws.
// RUN: clang -O1 -fno-builtin -c %S/../../generated/heap.c -o %t.heap.o
// RUN: tenure cc clang++ -O2 -mllvm -tenure-check %s %t.heap.o -o %t && %t | FileCheck %s
#include <cstdio>
#include <new>

extern "C" long taken, live;

struct Checked {
    long value;
    [[gnu::noinline]] explicit Checked(long given) : value(given) {
        if (given < 0)
            throw 1;
    }
};
static Checked *volatile kept;

static long squares(long n) {
    long *all = new (std::nothrow) long[n]();
    for (long i = 0; i < n; i++)
        all[i] = i * i;
    long middle = all[n / 2];
    delete[] all;
    return middle;
}

static long checked(long n) {
    try {
        auto *made = new (std::nothrow) Checked(n);
        long value = made->value;
        delete made;
        return value;
    } catch (int) {
        return 0;
    }
}

static long is_kept(long n) {
    kept = new (std::nothrow) Checked(n);
    return kept->value;
}

static void show(long (*volatile function)(long), long n) {
    long before = taken, held = live, result = function(n);
    printf("%ld: %ld blocks, %ld left\n", result, taken - before, live - held);
}

int main() {
    puts("start");
    show(squares, 10);   // CHECK: 25: 0 blocks, 0 left
    show(squares, 1000); // CHECK-NEXT: 250000: 1 blocks, 0 left
    show(checked, 3);    // CHECK-NEXT: 3: 0 blocks, 0 left
    show(checked, -3);   // CHECK-NEXT: 0: 1 blocks, 0 left
    show(is_kept, 3);    // CHECK-NEXT: 3: 1 blocks, 1 left
}
