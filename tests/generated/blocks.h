// What the generated programs of test_temporaries.py are made of.
#include <stdint.h>
#include <stdlib.h>

#define HELPER static __attribute__((noinline, unused))

typedef struct block {
    unsigned char *bytes;
    size_t size;
} block;

typedef struct pair {
    block first, second;
} pair;

// Blocks that outlive the function which made them. See allocator.c.
extern block kept, given;

HELPER unsigned digest(const unsigned char *bytes, size_t size) {
    unsigned total = (uintptr_t)bytes % 16 != 0;
    for (size_t i = 0; i < size; i++)
        total = total * 31 + bytes[i];
    return total;
}

// It reads backwards, so the result is wrong if the two are one.
HELPER void derive(unsigned char *to, size_t size, const unsigned char *from, size_t from_size) {
    for (size_t i = 0; i < size; i++)
        to[i] = (unsigned char)(i * 7 + size + (i < from_size ? from[from_size - 1 - i] : 0));
}

HELPER void swap(block *a, block *b) {
    block old = *a;
    *a = *b;
    *b = old;
}

HELPER void set(block *to, unsigned char *bytes, size_t size) { *to = (block){bytes, size}; }

HELPER block either(block a, block b, unsigned choice) { return choice % 2 ? a : b; }

HELPER void drop(block *b) {
    free(b->bytes);
    *b = (block){0};
}
