#include "support/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SMALLEST_CHUNK = 4096, LARGEST_CHUNK = 1 << 22 };

struct tn_chunk {
    tn_chunk *previous;
    size_t size;
    char bytes[];
};

// Sanitised builds define TN_EXACT_ARENAS. Each request is then an allocation of its own, freed
// on rewinding, so that overruns and stale pointers are seen.
#ifdef TN_EXACT_ARENAS
static const bool exact = true;
#else
static const bool exact = false;
#endif

static void free_chunks(tn_chunk *chunk) {
    while (chunk) {
        tn_chunk *previous = chunk->previous;
        free(chunk);
        chunk = previous;
    }
}

static tn_chunk *take_spare(tn_arena *arena, size_t size) {
    while (arena->spare) {
        tn_chunk *chunk = arena->spare;
        arena->spare = chunk->previous;
        if (chunk->size >= size)
            return chunk;
        free(chunk);
    }
    return NULL;
}

// Only a very large function needs such chunks. With small pages, most of its time would go to
// page faults and to misses of the TLB.
static tn_chunk *new_chunk(size_t capacity) {
    size_t bytes = sizeof(tn_chunk) + capacity;
    tn_chunk *chunk = malloc(bytes);
    if (chunk && capacity >= LARGEST_CHUNK) {
        size_t into_page = (uintptr_t)chunk % (size_t)getpagesize();
        madvise((char *)chunk - into_page, into_page + bytes, MADV_HUGEPAGE);
    }
    return chunk;
}

void *tn_arena_grow(tn_arena *arena, size_t size) {
    tn_chunk *chunk = take_spare(arena, size);
    if (!chunk) {
        size_t usual = arena->used ? TN_MIN(arena->used->size * 2, LARGEST_CHUNK) : 0;
        size_t capacity = exact ? size : TN_MAX(size, TN_MAX(usual, SMALLEST_CHUNK));
        chunk = new_chunk(capacity);
        if (!chunk)
            return NULL;
        chunk->size = capacity;
    }
    chunk->previous = arena->used;
    arena->used = chunk;
    arena->next = chunk->bytes + size;
    arena->end = chunk->bytes + chunk->size;
    return chunk->bytes;
}

void tn_arena_rewind(tn_arena *arena, tn_arena_mark mark) {
    while (arena->used != mark.used) {
        tn_chunk *chunk = arena->used;
        arena->used = chunk->previous;
        chunk->previous = arena->spare;
        arena->spare = chunk;
    }
    if (exact) {
        free_chunks(arena->spare);
        arena->spare = NULL;
    }
    arena->next = mark.next;
    arena->end = mark.used ? mark.used->bytes + mark.used->size : NULL;
}

void tn_arena_free(tn_arena *arena) {
    free_chunks(arena->used);
    free_chunks(arena->spare);
    *arena = (tn_arena){0};
}

tn_status tn_arena_print_list(tn_arena *arena, tn_text *out, const char *format,
                              va_list arguments) {
    char short_text[256];
    va_list again;
    va_copy(again, arguments);
    int size = vsnprintf(short_text, sizeof short_text, format, again);
    va_end(again);
    char *text = size < 0 ? NULL : tn_arena_take(arena, (size_t)size + 1);
    if (!text)
        return TN_ERROR_MEMORY;
    if ((size_t)size < sizeof short_text)
        memcpy(text, short_text, (size_t)size + 1);
    else
        vsnprintf(text, (size_t)size + 1, format, arguments);
    *out = (tn_text){text, (size_t)size};
    return TN_OK;
}

tn_status tn_arena_print(tn_arena *arena, tn_text *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    tn_status status = tn_arena_print_list(arena, out, format, arguments);
    va_end(arguments);
    return status;
}

tn_status tn_number_text(tn_arena *arena, uint32_t number, tn_text *out) {
    char digits[10], *first = digits + sizeof digits;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    return tn_arena_copy(arena, tn_text_between(first, digits + sizeof digits), out);
}

tn_status tn_arena_copy(tn_arena *arena, tn_text text, tn_text *out) {
    char *copy = tn_arena_take(arena, text.size + 1);
    if (!copy)
        return TN_ERROR_MEMORY;
    if (text.size)
        memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    *out = (tn_text){copy, text.size};
    return TN_OK;
}

void *tn_vec_grow(tn_arena *arena, const void *items, uint32_t *capacity, size_t item_size) {
    uint32_t old = *capacity;
    if (old > UINT32_MAX / 2)
        return NULL;
    uint32_t wanted = old ? old * 2 : 8;
    void *grown = tn_arena_take(arena, wanted * item_size);
    if (!grown)
        return NULL;
    if (old)
        memcpy(grown, items, old * item_size);
    *capacity = wanted;
    return grown;
}

tn_status tn_push_printed(tn_arena *arena, tn_texts *texts, const char *format, ...) {
    tn_text text;
    va_list arguments;
    va_start(arguments, format);
    tn_status status = tn_arena_print_list(arena, &text, format, arguments);
    va_end(arguments);
    TN_TRY(status);
    TN_PUSH(arena, *texts, text);
    return TN_OK;
}

tn_status tn_join(tn_arena *arena, const tn_texts *pieces, tn_text *out) {
    size_t size = 0;
    TN_EACH (piece, *pieces)
        size += piece->size;
    char *joined = tn_arena_take(arena, size + 1);
    if (!joined)
        return TN_ERROR_MEMORY;
    *out = (tn_text){joined, size};
    TN_EACH (piece, *pieces)
        joined = mempcpy(joined, piece->data, piece->size);
    *joined = '\0';
    return TN_OK;
}
