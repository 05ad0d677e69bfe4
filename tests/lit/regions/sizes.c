// An owner of many objects asks for a large region, and makes do with a small one. If its loop
// calls unseen code, it leaves room for that.
// RUN: clang -O1 -fno-builtin -c %S/../../generated/heap.c -o %t.heap.o
// RUN: tenure cc clang -O2 -mllvm -tenure-check %s %t.heap.o -o %t && %t | FileCheck %s
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern long taken, live;

// NOLINTBEGIN(clang-analyzer-*)
#define APART __attribute__((noinline))
static long nothing(long size) { return size; }
static long (*volatile unseen)(long) = nothing;

APART static char *make(long size) { return memset(malloc(size), 1, size); }
APART static long finish(char *text, long size) {
    long last = (unsigned char)text[size - 1];
    free(text);
    return last;
}

#define FOUR make(size), make(size), make(size), make(size)
__attribute__((always_inline)) static inline long one_round(long size, long count) {
    char *all[] = {FOUR, FOUR, FOUR, FOUR, FOUR};
    long total = 0;
    for (long i = 0; i < count; i++)
        total += finish(all[i], size);
    return total;
}

APART static long many(long size) {
    long total = 0;
    for (long rounds = unseen(2), count = unseen(20); rounds > 0; rounds--)
        total += one_round(size, count);
    return total;
}

APART static long many_beside_unseen(long size) {
    long total = 0;
    for (long rounds = unseen(2); rounds > 0; rounds--)
        total += one_round(size, unseen(20));
    return total;
}
static long (*volatile unseen_many)(long) = many;

APART static long one_around_many(long size) {
    char *text = make(size);
    long total = unseen_many(size);
    return total + finish(text, size);
}
// NOLINTEND(clang-analyzer-*)

static void show(long (*volatile function)(long), long size) {
    long before = taken, held = live, result = function(size);
    printf("%ld: %ld blocks, %ld leaked\n", result, taken - before, live - held);
}

int main(void) {
    puts("start");
    show(many, 96);               // CHECK: 40: 0 blocks, 0 leaked
    show(many, 97);               // CHECK-NEXT: 40: 10 blocks, 0 leaked
    show(many_beside_unseen, 96); // CHECK-NEXT: 40: 20 blocks, 0 leaked
    show(one_around_many, 96);    // CHECK-NEXT: 41: 20 blocks, 0 leaked
    show(many, 96);               // CHECK-NEXT: 40: 0 blocks, 0 leaked
}
