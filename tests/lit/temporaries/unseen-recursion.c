// A recursion that leads through other files must not inherit a slot when LLVM inlines afterwards.
// RUN: clang -O1 -Xclang -disable-llvm-passes -S -emit-llvm %s -o - | opt -S -passes=sroa > %t.ll
// RUN: tenure --check %t.ll | opt -S -O2 | FileCheck %s
#include <stdlib.h>

long elsewhere(long depth);
long scratch(long count, long index), between(long count), descend(long depth);

// CHECK-LABEL: @scratch(
// CHECK: alloca [1024 x i8]
long scratch(long count, long index) {
    long *cells = malloc(count * sizeof *cells);
    for (long i = 0; i < count; i++)
        cells[i] = i;
    long found = cells[index];
    free(cells);
    return found;
}

// CHECK-LABEL: @between(
// CHECK-NOT: alloca
long between(long count) { return scratch(count, count / 2); }

// CHECK-LABEL: @descend(
// CHECK-NOT: alloca
// CHECK: ret i64
long descend(long depth) { return between(depth) + elsewhere(depth - 1); }
