// A heap for whole programs that poisons new and freed blocks, never reuses one, and aborts on a
// wrong free or an overrun. It is linked with --wrap for each of its functions. At exit it prints
// the blocks that were taken, and those that are still live.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HEAP_BYTES = 1 << 28, HEADER_BYTES = 16, GUARD_BYTES = 16, IS_LIVE = 0x11FE, POISON = 0xA5 };

static _Alignas(16) unsigned char heap[HEAP_BYTES];
static size_t used, live, taken;

// NOLINTBEGIN(bugprone-reserved-identifier,clang-diagnostic-missing-prototypes): the linker's names
void *__wrap_malloc(size_t size) {
    if (size > HEAP_BYTES - HEADER_BYTES - 2 * GUARD_BYTES - used)
        return NULL;
    size_t *header = (size_t *)(heap + used);
    used += HEADER_BYTES + (size + GUARD_BYTES + 15) / 16 * 16;
    header[0] = size;
    header[1] = IS_LIVE;
    live++;
    taken++;
    return memset(header + 2, POISON, size + GUARD_BYTES);
}

void *__wrap_calloc(size_t count, size_t size) {
    void *bytes = __wrap_malloc(count * size);
    return bytes ? memset(bytes, 0, count * size) : NULL;
}

void __wrap_free(void *bytes) {
    if (!bytes)
        return;
    size_t *header = (size_t *)bytes - 2;
    if ((uintptr_t)header - (uintptr_t)heap >= used || header[1] != IS_LIVE)
        abort();
    for (size_t i = 0; i < GUARD_BYTES; i++)
        if (((unsigned char *)bytes)[header[0] + i] != POISON)
            abort();
    header[1] = 0;
    live--;
    memset(bytes, POISON, header[0]);
}

void *__wrap_realloc(void *old, size_t size) {
    void *bytes = __wrap_malloc(size);
    if (old && bytes) {
        size_t old_size = ((size_t *)old)[-2];
        memcpy(bytes, old, old_size < size ? old_size : size);
        __wrap_free(old);
    }
    return bytes;
}
// NOLINTEND(bugprone-reserved-identifier,clang-diagnostic-missing-prototypes)

__attribute__((destructor)) static void report(void) { fprintf(stderr, "%zu %zu\n", taken, live); }
