// A list that would overflow the stack if it were freed by recursion, or walked without tail calls.
// RUN: echo "{version: 2, name: cell, format: llvm, functions: {retain: retain, release: release}, \
// RUN:   counting: {arguments: owned, references: stay-with-names, finalizers: hidden, \
// RUN:              exceptions: none, inlining: late}}" > %t.recursive
// RUN: sed 's/inlining/freeing: iterative, inlining/' %t.recursive > %t.iterative

// RUN: tenure cc clang -O2 -g -mllvm -tenure-model=%t.recursive -mllvm -tenure-check %s -o %t
// RUN: %t | FileCheck %s --check-prefix=OUT -DCOUNTS=7999998
// RUN: tenure cc clang -O2 -g -DITERATIVE -mllvm -tenure-model=%t.iterative -mllvm -tenure-check \
// RUN:   -fverify-intermediate-code %s -o %t
// RUN: %t | FileCheck %s --check-prefix=OUT -DCOUNTS=2
// OUT: 2000000 1, [[COUNTS]] counts, 0 left
#include <stdio.h>
#include <stdlib.h>

typedef struct cell {
    long references;
    struct cell *next;
} cell;

long counts, alive;
void retain(cell *c), release(cell *c);
long length(cell *c), is_even(cell *c), is_odd(cell *c);

void retain(cell *c) {
    counts++;
    c->references++;
}

// NOLINTNEXTLINE(misc-no-recursion)
__attribute__((noinline)) static void drop(cell *c) {
    while (c && --c->references == 0) {
        cell *next = c->next;
#ifndef ITERATIVE
        drop(next);
        next = NULL;
#endif
        free(c);
        alive--;
        c = next;
    }
}

void release(cell *c) {
    counts++;
    drop(c);
}

static cell *take_next(cell *c) {
    cell *next = c->next;
    if (next)
        retain(next);
    release(c);
    return next; // NOLINT(clang-analyzer-unix.Malloc): it was retained
}

__attribute__((noinline)) long length(cell *c) {
    long n = 0;
    for (; c; c = take_next(c))
        n++;
    return n;
}

__attribute__((noinline)) long is_even(cell *c) { return c ? is_odd(take_next(c)) : 1; }
__attribute__((noinline)) long is_odd(cell *c) { return c ? is_even(take_next(c)) : 0; }

static cell *make_list(long size) {
    cell *list = NULL;
    for (alive += size; size > 0; size--) {
        cell *c = malloc(sizeof *c);
        if (!c)
            abort();
        *c = (cell){1, list};
        list = c;
    }
    return list;
}

int main(void) {
    long n = length(make_list(2000000)), even = is_even(make_list(2000000));
    printf("%ld %ld, %ld counts, %ld left\n", n, even, counts, alive);
    return 0;
}
