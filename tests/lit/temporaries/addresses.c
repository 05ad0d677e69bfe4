// A number that is made of an address keeps its block on the heap, unless it cannot carry it.
// RUN: clang -O2 -S -emit-llvm %s -o %t.ll
// RUN: tenure --check --passes=temporaries %t.ll 2>&1 | FileCheck %s
#include <stdint.h>
#include <stdlib.h>

// These functions are only compiled, and misuse addresses on purpose.
// NOLINTBEGIN(clang-analyzer-*,clang-diagnostic-*,performance-no-int-to-ptr)
#define WITH_BLOCK(name, expression)                                                               \
    long name(long size, long at, const char *table) {                                             \
        char *block = malloc(64);                                                                  \
        uintptr_t address = (uintptr_t)block;                                                      \
        for (long i = 0; i < size; i++)                                                            \
            block[i] = table[i] * 3;                                                               \
        long found = block[at] + (expression);                                                     \
        free(block);                                                                               \
        return found;                                                                              \
    }

static __attribute__((noinline)) char *first_zero(char *text) {
    while (*text % 5)
        text++;
    return text;
}

static __attribute__((noinline)) long byte_of(char *const *pointers, long at) {
    return ((const unsigned char *)pointers)[at] > 7;
}

// The loop has the vectoriser's test of overlap.
// CHECK-LABEL: @overlap(
// CHECK-NOT: call {{.*}}@malloc
WITH_BLOCK(overlap, address < (uintptr_t)table + size && (uintptr_t)table < address + 64)
// CHECK-LABEL: @alignment(
// CHECK: alloca [64 x i8], align 32
// CHECK-NOT: call {{.*}}@malloc
WITH_BLOCK(alignment, table[address % 32])
// CHECK-LABEL: @length(
// CHECK-NOT: call {{.*}}@malloc
WITH_BLOCK(length, ({
               char *end = block;
               while (*end % 5)
                   end++;
               table[((uintptr_t)end - address) / 2];
           }))

// CHECK-LABEL: @as_index(
// CHECK: call {{.*}}@malloc
WITH_BLOCK(as_index, table[address >> at & 15])
// CHECK-LABEL: @as_branch(
// CHECK: call {{.*}}@malloc
WITH_BLOCK(as_branch, address < (uintptr_t)size)
// CHECK-LABEL: @beside_a_guess(
// CHECK: call {{.*}}@malloc
WITH_BLOCK(beside_a_guess, block < (char *)size)
// CHECK-LABEL: @from_another_object(
// CHECK: call {{.*}}@malloc
WITH_BLOCK(from_another_object, table[(address - (uintptr_t)table) >> at & 15])
// CHECK-LABEL: @as_bytes(
// CHECK: call {{.*}}@malloc
WITH_BLOCK(as_bytes, byte_of((char *[]){block, first_zero(block)}, at))
// NOLINTEND(clang-analyzer-*,clang-diagnostic-*,performance-no-int-to-ptr)
