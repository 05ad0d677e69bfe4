// A program overrides a library's hook, and keeps the block that the library's own would only read.
// RUN: tenure cc clang -O2 -mllvm -tenure-check -fPIC -shared -DLIBRARY %s -o %t.so
// RUN: clang -O2 %s %t.so -o %t && %t | FileCheck %s
// RUN: tenure cc clang -O2 -fPIC -shared -flto -fuse-ld=lld -DLIBRARY %s -o %t.so
// RUN: %t | FileCheck %s
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void hook(char *text);
void report(size_t size);
void report_through_a_helper(size_t size);

// NOLINTBEGIN(clang-analyzer-*)
#ifdef LIBRARY
__attribute__((noinline)) void hook(char *text) { puts(text); }

__attribute__((noinline)) static void pass_on(char *text) { hook(text); }

void report(size_t size) { hook(memset(calloc(size + 1, 1), 'a', size)); }

void report_through_a_helper(size_t size) { pass_on(memset(calloc(size + 1, 1), 'b', size)); }
#else
static char *kept[2];
static int count;

void hook(char *text) { kept[count++] = text; }

int main(void) {
    report(3);
    report_through_a_helper(4);
    // CHECK: aaa bbbb
    printf("%s %s\n", kept[0], kept[1]);
    free(kept[0]);
    free(kept[1]);
}
#endif
// NOLINTEND(clang-analyzer-*)
