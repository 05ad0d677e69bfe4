// LLVM makes a jump of these calls only while they stand in the entry block, so there is no region.
// RUN: tenure cc clang -O2 -S -Rpass-missed=tenure %s -o %t.s 2>&1 | FileCheck %s --check-prefix=SAID
// RUN: FileCheck %s < %t.s
#include <stdlib.h>
#include <string.h>

typedef struct large {
    long words[5];
} large;
large next_large(size_t), with_result_in_memory(size_t);
long next_wide(size_t, long double), with_argument_in_memory(size_t, long double);

// NOLINTBEGIN(clang-analyzer-*)
__attribute__((noinline)) static char *make(size_t size) { return strndup("some text", size); }

static size_t work(size_t size) {
    // SAID-COUNT-2: :[[@LINE+1]]:{{.*}} must stay a tail call
    char *text = make(size);
    size_t length = strlen(text);
    free(text);
    return length;
}
// NOLINTEND(clang-analyzer-*)

// CHECK: jmp next_large
large with_result_in_memory(size_t size) { return next_large(work(size)); }
// CHECK: jmp next_wide
long with_argument_in_memory(size_t size, long double x) { return next_wide(work(size), x); }
