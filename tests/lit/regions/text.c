// Copies by `strdup` and `strndup` stay off the heap if they fit and do not escape.
// RUN: clang -O1 -fno-builtin -c %S/../../generated/heap.c -o %t.heap.o
// RUN: tenure cc clang -O2 -mllvm -tenure-check %s %t.heap.o -o %t && %t | FileCheck %s
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern long taken, live;

// NOLINTBEGIN(clang-analyzer-*)
static char letters[4000];
static char *volatile kept;

static size_t whole(size_t length) {
    char *copy = strdup(letters + sizeof letters - 1 - length);
    copy[0] ^= length ? ' ' : 0;
    size_t found = strlen(copy) + strspn(copy, "a");
    free(copy);
    return found;
}

static size_t cut(size_t length) {
    char *copy = strndup(letters, length);
    size_t found = strspn(copy, "a") + (unsigned char)copy[strlen(copy)];
    free(copy);
    return found;
}

static size_t copy_is_kept(size_t length) {
    kept = strndup(letters, length);
    return 0;
}

// The bytes of a pointer go through the copy, as far as the first that is zero.
static size_t pointer_is_copied(size_t length) {
    char *text[2] = {strndup(letters, length)};
    kept = strdup((char *)text);
    kept = "-";
    return 0;
}
// NOLINTEND(clang-analyzer-*)

static void show(size_t (*volatile function)(size_t), size_t length) {
    kept = "-";
    long before = taken, held = live;
    size_t result = function(length);
    printf("%zu %s: %ld blocks, %ld left\n", result, kept, taken - before, live - held);
}

int main(void) {
    memset(letters, 'a', sizeof letters - 1);
    puts("start");
    show(whole, 0);             // CHECK: 0 -: 0 blocks, 0 left
    show(whole, 32);            // CHECK-NEXT: 32 -: 0 blocks, 0 left
    show(whole, 959);           // CHECK-NEXT: 959 -: 0 blocks, 0 left
    show(whole, 1984);          // CHECK-NEXT: 1984 -: 1 blocks, 0 left
    show(whole, 3000);          // CHECK-NEXT: 3000 -: 1 blocks, 0 left
    show(cut, 0);               // CHECK-NEXT: 0 -: 0 blocks, 0 left
    show(cut, 31);              // CHECK-NEXT: 31 -: 0 blocks, 0 left
    show(cut, 1984);            // CHECK-NEXT: 1984 -: 1 blocks, 0 left
    show(cut, (size_t)-1);      // CHECK-NEXT: 3999 -: 1 blocks, 0 left
    show(copy_is_kept, 3);      // CHECK-NEXT: 0 aaa: 1 blocks, 1 left
    show(pointer_is_copied, 3); // CHECK-NEXT: 0 -: 2 blocks, 2 left
}
