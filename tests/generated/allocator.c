// Runs the generated functions on a heap that poisons its blocks and measures itself. It is linked
// with --wrap for each of its functions.
#include "blocks.h"

#include <stdio.h>
#include <string.h>

enum { HEAP_BYTES = 1 << 24, HEADER_BYTES = 16, IS_LIVE = 0x11FE, POISON = 0xA5 };

extern unsigned (*const functions[])(size_t);
block kept, given;

static _Alignas(16) unsigned char heap[HEAP_BYTES];
static size_t used, live, peak, taken;

// NOLINTBEGIN(bugprone-reserved-identifier,clang-diagnostic-missing-prototypes): the linker's names
void *__wrap_malloc(size_t size) {
    size_t *header = (size_t *)(heap + used);
    used += HEADER_BYTES + (size + 15) / 16 * 16;
    if (used > HEAP_BYTES)
        abort();
    header[0] = size;
    header[1] = IS_LIVE;
    live += size + 1;
    peak = live > peak ? live : peak;
    taken++;
    return memset(header + 2, POISON, size);
}

// The compiler makes this of a block that is cleared.
void *__wrap_calloc(size_t count, size_t size) {
    return memset(__wrap_malloc(count * size), 0, count * size);
}

void __wrap_free(void *bytes) {
    if (!bytes)
        return;
    size_t *header = (size_t *)bytes - 2;
    if ((uintptr_t)header - (uintptr_t)heap >= used || header[1] != IS_LIVE)
        abort();
    header[1] = 0;
    live -= header[0] + 1;
    memset(bytes, POISON, header[0]);
}
// NOLINTEND(bugprone-reserved-identifier,clang-diagnostic-missing-prototypes)

static void poison_stack(void) {
    unsigned char dead[1 << 15];
    memset(dead, POISON, sizeof dead);
}

// Prints a line for each call: its result, the blocks that it took, its peak and what it leaked.
int main(void) {
    static const size_t sizes[] = {0, 1, 24, 256, 257, 512, 513, 1024, 1025, 4096, 4097};
    for (size_t f = 0; functions[f]; f++) {
        for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
            used = live = peak = taken = 0;
            poison_stack();
            unsigned result = functions[f](sizes[i]);
            poison_stack();
            result += digest(kept.bytes, kept.size) + 3 * digest(given.bytes, given.size);
            drop(&kept);
            drop(&given);
            printf("%u %zu %zu %zu\n", result, taken, peak, live);
        }
    }
}
