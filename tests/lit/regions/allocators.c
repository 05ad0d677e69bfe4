// Each of C's allocators does in a region what it does on the heap, whatever is in the region.
// RUN: clang -O1 -fno-builtin -c %S/../../generated/heap.c -o %t.heap.o
// RUN: clang -O2 %s %t.heap.o -o %t.plain && %t.plain | head -n 1 > %t.expected
// RUN: tenure cc clang -O2 -mllvm -tenure-check %s %t.heap.o -o %t && %t > %t.out
// RUN: head -n 1 %t.out | diff %t.expected - && FileCheck %s < %t.out
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

extern long taken, live;

typedef struct block {
    unsigned char *bytes;
    size_t size;
} block;

static unsigned roll(uint64_t *seed, unsigned limit) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(*seed >> 33) % limit;
}

// NOLINTBEGIN(clang-analyzer-*,bugprone-suspicious-realloc-usage): zero is among the sizes tested
__attribute__((noinline)) static unsigned renew(block *b, unsigned kind, size_t size) {
    unsigned seen = 0;
    size_t kept = kind == 0 ? (size < b->size ? size : b->size) : kind == 1 ? size : 0;
    if (kind == 0) {
        b->bytes = realloc(b->bytes, size);
    } else {
        free(b->bytes);
        b->bytes = kind == 1 ? calloc(size, 1) : kind == 2 ? aligned_alloc(32, size) : malloc(size);
    }
    if (kind == 2)
        seen += ((uintptr_t)b->bytes + 16) >> 4 & 1;
    for (size_t i = 0; i < kept; i++)
        seen = seen * 3 + b->bytes[i];
    for (size_t i = 0; i < size; i++)
        b->bytes[i] = (unsigned char)(i + size);
    b->size = size;
    return seen;
}
// NOLINTEND(clang-analyzer-*,bugprone-suspicious-realloc-usage)

__attribute__((noinline)) static unsigned churn(uint64_t seed, unsigned largest) {
    block blocks[6] = {{0}};
    unsigned total = 0;
    for (int round = 0; round < 3000; round++) {
        block *b = &blocks[roll(&seed, 6)];
        unsigned kind = roll(&seed, 4);
        total = total * 7 + renew(b, kind, roll(&seed, largest));
    }
    for (int i = 0; i < 6; i++) {
        for (size_t at = 0; at < blocks[i].size; at++)
            total = total * 5 + blocks[i].bytes[at];
        free(blocks[i].bytes);
    }
    return total;
}

int main(void) {
    static const unsigned sizes[] = {20, 100, 400, 1100};
    static long blocks[4];
    printf("results");
    long held = live;
    for (volatile int i = 0; i < 4; i++) {
        long before = taken;
        printf(" %u", churn((uint64_t)i, sizes[i]));
        blocks[i] = taken - before;
    }
    // Only a size of 0 takes the heap while there is room.
    // CHECK: few 1, some 1, leaked 0
    printf("\nfew %d, some %d, leaked %ld\n", blocks[1] < 150, blocks[3] > 1000 && blocks[3] < 2900,
           live - held);
}
