// Buffers that go to `qsort`, `strtol` and `strtok_r` stay off the heap, unless those hand them on.
// RUN: clang -O1 -fno-builtin -c %S/../../generated/heap.c -o %t.heap.o
// RUN: tenure cc clang -O2 -mllvm -tenure-check %s %t.heap.o -o %t && %t | FileCheck %s
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern long taken;

// NOLINTBEGIN(clang-analyzer-*,clang-diagnostic-cast-qual)
#define APART __attribute__((noinline))
static char *volatile kept;

APART static char *copy(const char *text) {
    return memcpy(malloc(strlen(text) + 1), text, strlen(text) + 1);
}

static int by_text(const void *a, const void *b) { return strcmp(*(char **)a, *(char **)b); }

static long sorted(void) {
    char *words[] = {copy("c"), copy("a"), copy("b")};
    qsort(words, 3, sizeof *words, by_text);
    long order = 0;
    for (int i = 0; i < 3; i++)
        order = order * 10 + *words[i] - 'a' + 1, free(words[i]);
    return order;
}

static long first_is_kept(void) {
    char *words[] = {"c", copy("a")};
    qsort(words, 2, sizeof *words, by_text);
    kept = words[0];
    return 0;
}

static int keeping(const void *a, const void *b) {
    kept = **(char **)a == 'a' ? *(char **)a : *(char **)b;
    return by_text(a, b);
}

static long kept_by_comparison(void) {
    char *words[] = {"c", copy("a")};
    qsort(words, 2, sizeof *words, keeping);
    return 0;
}

typedef struct entry {
    char **text;
} entry;

static int freeing(const void *a, const void *b) {
    char **text = ((const entry *)a)->text;
    free(*text);
    *text = NULL;
    return (a > b) - (a < b);
}

static long freed_by_comparison(void) {
    char *text = copy("a");
    entry both[] = {{&text}, {&text}};
    qsort(both, 2, sizeof *both, freeing);
    return !text;
}

static long parsed(void) {
    char *text = copy("12,30x,4"), *rest, *end;
    long total = 0;
    for (char *word = strtok_r(text, ",", &rest); word; word = strtok_r(NULL, ",", &rest))
        total += strtol(word, &end, 10), total += *end == 'x';
    free(text);
    return total;
}

static long end_is_kept(void) {
    char *end;
    long number = strtol(copy("12a"), &end, 10);
    kept = end;
    return number;
}

static long second_word_is_kept(void) {
    char *rest;
    strtok_r(copy("x,a"), ",", &rest);
    kept = strtok_r(NULL, ",", &rest);
    return 0;
}
// NOLINTEND(clang-analyzer-*,clang-diagnostic-cast-qual)

static void show(long (*volatile function)(void)) {
    kept = "-";
    long before = taken, result = function();
    printf("%ld %s: %ld blocks\n", result, kept, taken - before);
}

int main(void) {
    puts("start");
    show(sorted);              // CHECK: 123 -: 0 blocks
    show(first_is_kept);       // CHECK-NEXT: 0 a: 1 blocks
    show(kept_by_comparison);  // CHECK-NEXT: 0 a: 1 blocks
    show(freed_by_comparison); // CHECK-NEXT: 1 -: 1 blocks
    show(parsed);              // CHECK-NEXT: 47 -: 0 blocks
    show(end_is_kept);         // CHECK-NEXT: 12 a: 1 blocks
    show(second_word_is_kept); // CHECK-NEXT: 0 a: 1 blocks
}
