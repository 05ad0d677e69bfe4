// A count times a size that overflows fails as it does on the heap, and keeps the old object.
// RUN: tenure cc clang -O2 -mllvm -tenure-check -Rpass=tenure %s -o %t 2>&1 | FileCheck %s --check-prefix=SAID
// RUN: %t | FileCheck %s
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static volatile size_t three = 3, wraps = ((size_t)1 << 62) + 1;

// NOLINTBEGIN(clang-analyzer-*)
int main(void) {
    // SAID: overflow.c:[[@LINE+1]]:{{.*}} moved
    int *numbers = calloc(three, sizeof *numbers);
    numbers[three - 1] = 7;
    // SAID: overflow.c:[[@LINE+1]]:{{.*}} moved
    int *more = reallocarray(numbers, wraps, sizeof *numbers);
    // CHECK: refused 1 1, kept 7
    printf("refused %d %d, kept %d\n", !more, errno == ENOMEM, numbers[three - 1]);
    // SAID: overflow.c:[[@LINE+1]]:{{.*}} moved
    more = calloc(wraps, sizeof *more);
    // CHECK: zeros -1
    if (more)
        more[three] = 1;
    printf("zeros %d\n", more ? more[three] : -1);
    free(numbers);
}
// NOLINTEND(clang-analyzer-*)
