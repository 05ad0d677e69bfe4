// Any node may point to any other, which is too much to follow. The calls that allocate say so.
// RUN: tenure cc clang -O2 -c -mllvm -tenure-check -Rpass-missed=tenure -fno-caret-diagnostics %s -o %t.o 2>&1 | FileCheck %s
#include <stdlib.h>

// NOLINTBEGIN(clang-analyzer-unix.Malloc): the program is only compiled.
#define FOUR(statement) statement statement statement statement

__attribute__((noinline)) static void push(void **list) {
    void **node = (void **)malloc(sizeof *node);
    if (node)
        *node = *list;
    *list = (void *)node;
}

int main(void) {
    void *list = NULL;
    // CHECK: intricate.c:[[@LINE+1]]:{{.*}} the function is too intricate to follow
    FOUR(FOUR(FOUR(FOUR(FOUR(push(&list); push(&list);)))))
    return !list;
}
// NOLINTEND(clang-analyzer-unix.Malloc)
