// LLVM's attributes do not tell the whole truth about these calls.
// RUN: tenure cc clang -O2 -mllvm -tenure-check %s -o %t && %t | FileCheck %s
// RUN: tenure cc clang -O1 -mllvm -tenure-check %s -o %t && %t | FileCheck %s
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(clang-analyzer-*)
#define APART __attribute__((noinline))
static void *resumption[5];
static void (*volatile unseen)(void);
static char *name;
static int rounds;

APART static void go_back(void) { __builtin_longjmp(resumption, 1); }
APART static void note(char **blocks, char *block) { blocks[rounds++] = block; }

// `__builtin_setjmp` is not marked as returning twice, and both blocks are live at the end.
APART static int allocated_twice(size_t size) {
    char *blocks[2];
    __builtin_setjmp(resumption);
    note(blocks, memset(malloc(size), rounds + 1, size));
    if (rounds < 2)
        go_back();
    int digits = 10 * blocks[0][size / 2] + blocks[1][size / 2];
    free(blocks[0]);
    free(blocks[1]);
    return digits;
}

// `ctermid` returns its argument, which is marked as not captured.
APART static void find_terminal(size_t size) {
    name = ctermid(malloc(size));
    rounds = 0;
}

APART static void scribble(void) {
    volatile char junk[8192];
    for (size_t i = 0; i < sizeof junk; i++)
        junk[i] = 'x';
}

int main(int count, char **words) {
    (void)words;
    unseen = scribble;
    // CHECK: 12
    printf("%d\n", allocated_twice(8 * (size_t)count));
    find_terminal(L_ctermid + (size_t)count);
    unseen();
    // CHECK-NEXT: /dev/tty
    puts(name);
    free(name);
}
// NOLINTEND(clang-analyzer-*)
