// The program's own `strnlen` is not the one that a region's `strdup` needs.
// RUN: tenure cc clang -O2 -w %s -o %t && %t | FileCheck %s
#include <stdio.h>
#include <stdlib.h>

char *strdup(const char *text);
static const char *volatile given = "some longer text";

__attribute__((noinline)) static size_t strnlen(const char *text, size_t most) {
    size_t length = 0;
    while (length < most && text[length])
        length++;
    return length;
}

// NOLINTBEGIN(clang-analyzer-*)
int main(void) {
    char *copy = strdup(given);
    copy[0] = 'S';
    puts(copy);                         // CHECK: Some longer text
    printf("%zu\n", strnlen(given, 4)); // CHECK: 4
    free(copy);
}
// NOLINTEND(clang-analyzer-*)
