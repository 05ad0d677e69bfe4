// A sanitizer reports what it reports without tenure, however its flag is given.
// RUN: tenure cc clang -O2 -fsanitize=leak %s -o %t && not %t 2>&1 | FileCheck %s
// RUN: echo -fsanitize=leak > %t.flags
// RUN: tenure cc clang -O2 @%t.flags %s -o %t && not %t 2>&1 | FileCheck %s
// RUN: tenure cc clang -O2 -flto -c %s -o %t.o
// RUN: tenure cc clang -O2 -flto -fuse-ld=lld -fsanitize=leak %t.o -o %t
// RUN: not %t 2>&1 | FileCheck %s
// RUN: tenure cc clang -O2 -flto=thin -fsanitize=leak -c %s -o %t.o
// RUN: tenure cc clang -O2 -flto=thin -fuse-ld=lld -fsanitize=leak %t.o -o %t
// RUN: not %t 2>&1 | FileCheck %s
// RUN: clang -O2 -fpass-plugin=%plugin -fsanitize=thread -S -emit-llvm %s -o - | grep 'call.*@malloc'
// CHECK: SUMMARY: LeakSanitizer
#include <stdlib.h>

// It leaks on purpose.
// NOLINTBEGIN(clang-analyzer-*,clang-diagnostic-*)
__attribute__((noinline)) long pick(int count, int index) {
    long *cells = malloc(24 * sizeof *cells);
    for (int i = 0; i < count; i++)
        cells[i] = (long)i * i;
    return cells[index];
}

int main(int count, char **arguments) {
    long total = 0;
    for (int i = 0; i < 100; i++)
        total += pick(count + 20, count + i % 3);
    return total == 0;
}
// NOLINTEND(clang-analyzer-*,clang-diagnostic-*)
