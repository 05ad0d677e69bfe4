// Takes the place of the C library's heap. It counts and poisons its blocks, never uses one twice,
// and aborts if it is given anything else, or a block that has been overrun.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HEAP_BYTES = 1 << 28, GUARD_BYTES = 16, IS_LIVE = 0x11FE, POISON = 0xA5 };

long taken, live;
static _Alignas(64) unsigned char heap[HEAP_BYTES];
static size_t used;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the library's are reserved
void *aligned_alloc(size_t align, size_t size) {
    size_t start = (used + 2 * sizeof(size_t) + align - 1) / align * align;
    if (size > HEAP_BYTES || start + size + GUARD_BYTES > HEAP_BYTES)
        abort();
    size_t *block = (size_t *)(heap + start);
    used = start + size + GUARD_BYTES;
    block[-2] = size;
    block[-1] = IS_LIVE;
    taken++;
    live++;
    return memset(block, POISON, size + GUARD_BYTES);
}

void *malloc(size_t size) { return aligned_alloc(16, size); }
void *calloc(size_t count, size_t size) {
    return memset(aligned_alloc(16, count * size), 0, count * size);
}

void free(void *bytes) {
    size_t *block = bytes;
    if (!block)
        return;
    if ((uintptr_t)block - (uintptr_t)heap > used || block[-1] != IS_LIVE)
        abort();
    for (size_t i = 0; i < GUARD_BYTES; i++)
        if (((unsigned char *)bytes)[block[-2] + i] != POISON)
            abort();
    block[-1] = 0;
    live--;
    memset(block, POISON, block[-2]);
}

void *realloc(void *old, size_t size) {
    void *made = size || !old ? aligned_alloc(16, size) : NULL;
    if (old && made)
        memcpy(made, old, size < ((size_t *)old)[-2] ? size : ((size_t *)old)[-2]);
    free(old);
    return made;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

#ifdef REPORTS
__attribute__((destructor)) static void report(void) { fprintf(stderr, "%ld %ld\n", taken, live); }
#endif
