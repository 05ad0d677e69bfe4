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
#ifdef UNSEEN
    extern void unseen(void);
    unseen();
#endif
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

// Storage for the results of a loop whose rounds are independent.
static int lanes[32];
#define lanes_address ((uintptr_t)lanes)

// These are always inlined, so that the function which allocates has their instructions.
#define IN_PLACE static inline __attribute__((always_inline, unused))

IN_PLACE int overlap(const void *a, size_t a_size, const void *b, size_t b_size) {
    return a_size && b_size && (uintptr_t)a < (uintptr_t)b + b_size &&
           (uintptr_t)b < (uintptr_t)a + a_size;
}

// Each of these gives an address back, by a way that no use list shows.
static const volatile unsigned char digits[16] = {0, 1, 2,  3,  4,  5,  6,  7,
                                                  8, 9, 10, 11, 12, 13, 14, 15};

IN_PLACE uintptr_t through_table(uintptr_t address) {
    uintptr_t copy = 0;
    for (int shift = 0; shift < 64; shift += 4)
        copy |= (uintptr_t)digits[address >> shift & 15] << shift;
    return copy;
}

IN_PLACE uintptr_t through_branches(uintptr_t address) {
    uintptr_t copy = 0;
    for (uintptr_t bit = (uintptr_t)1 << 63; bit; bit /= 2)
        if (address >= (copy | bit))
            copy |= bit * digits[1];
    return copy;
}

HELPER uintptr_t through_bytes(const void *pointer) {
    const unsigned char *bytes = pointer;
    uintptr_t copy = 0;
    for (int i = 0; i < 8; i++)
        copy |= (uintptr_t)(digits[bytes[i] / 16] * 16 + digits[bytes[i] % 16]) << 8 * i;
    return copy;
}

HELPER void drop(block *b) {
    free(b->bytes);
    *b = (block){0};
}
