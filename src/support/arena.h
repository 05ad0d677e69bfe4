// Arenas, and the vectors that grow in them.
#ifndef TN_SUPPORT_ARENA_H
#define TN_SUPPORT_ARENA_H

#include "support/base.h"

#include <stdarg.h>
#include <stdlib.h>

typedef struct tn_chunk tn_chunk;

// All zeros is an empty arena.
typedef struct tn_arena {
    char *next, *end;
    tn_chunk *used, *spare;
} tn_arena;

typedef struct tn_arena_mark {
    char *next;
    tn_chunk *used;
} tn_arena_mark;

void *tn_arena_grow(tn_arena *arena, size_t size);

// Returns `size` bytes with any content, or NULL.
static inline void *tn_arena_take(tn_arena *arena, size_t size) {
    size = (size + 7) & ~(size_t)7;
#ifndef TN_EXACT_ARENAS
    if (size < (size_t)((uintptr_t)arena->end - (uintptr_t)arena->next)) {
        arena->next += size;
        return arena->next - size;
    }
#endif
    return tn_arena_grow(arena, size);
}

static inline void *tn_arena_zeroed(tn_arena *arena, size_t size) {
    void *memory = tn_arena_take(arena, size);
    return memory ? memset(memory, 0, size) : NULL;
}

static inline tn_arena_mark tn_arena_save(const tn_arena *arena) {
    return (tn_arena_mark){arena->next, arena->used};
}

// Takes back all that was handed out since `mark`, and keeps the memory for reuse.
void tn_arena_rewind(tn_arena *arena, tn_arena_mark mark);
void tn_arena_free(tn_arena *arena);

// Formats into the arena. The text is followed by a NUL.
tn_status tn_arena_print(tn_arena *arena, tn_text *out, const char *format, ...) TN_PRINTF(3, 4);
tn_status tn_arena_print_list(tn_arena *arena, tn_text *out, const char *format, va_list arguments)
    TN_PRINTF(3, 0);
tn_status tn_number_text(tn_arena *arena, uint32_t number, tn_text *out);
tn_status tn_arena_copy(tn_arena *arena, tn_text text, tn_text *out);

// Points `pointer` at `count` zeroed elements, or returns from the calling function.
#define TN_NEW(arena, pointer, count)                                                              \
    do {                                                                                           \
        (pointer) = tn_arena_zeroed(arena, sizeof *(pointer) * (size_t)(count));                   \
        if (!(pointer))                                                                            \
            return TN_ERROR_MEMORY;                                                                \
    } while (0)

// The same for an array of indices, all TN_NONE.
#define TN_NEW_NONE(arena, pointer, count)                                                         \
    do {                                                                                           \
        (pointer) = tn_arena_take(arena, sizeof(uint32_t) * (size_t)(count));                      \
        if (!(pointer))                                                                            \
            return TN_ERROR_MEMORY;                                                                \
        memset(pointer, 0xff, sizeof(uint32_t) * (size_t)(count));                                 \
    } while (0)

// All zeros is an empty vector.
#define TN_VEC(type)                                                                               \
    struct {                                                                                       \
        type *items;                                                                               \
        uint32_t count, capacity;                                                                  \
    }

void *tn_vec_grow(tn_arena *arena, const void *items, uint32_t *capacity, size_t item_size);

// Appends an item, or returns from the calling function.
#define TN_PUSH(arena, vec, ...)                                                                   \
    do {                                                                                           \
        if (__builtin_expect((vec).count == (vec).capacity, 0)) {                                  \
            void *grown_ = tn_vec_grow(arena, (vec).items, &(vec).capacity, sizeof *(vec).items);  \
            if (!grown_)                                                                           \
                return TN_ERROR_MEMORY;                                                            \
            (vec).items = grown_;                                                                  \
        }                                                                                          \
        (vec).items[(vec).count] = (__VA_ARGS__);                                                  \
        (vec).count++;                                                                             \
    } while (0)

// Gives an empty vector room for `room` items, or returns from the calling function.
#define TN_RESERVE(arena, vec, room)                                                               \
    do {                                                                                           \
        (vec).items = tn_arena_take(arena, sizeof *(vec).items * (size_t)(room));                  \
        if (!(vec).items)                                                                          \
            return TN_ERROR_MEMORY;                                                                \
        (vec).capacity = (uint32_t)(room);                                                         \
    } while (0)

#define TN_SORT(vec, compare)                                                                      \
    ((vec).count > 1 ? qsort((void *)(vec).items, (vec).count, sizeof *(vec).items, compare)       \
                     : (void)0)

#define TN_LAST(vec) ((vec).items[(vec).count - 1])
#define TN_POP(vec) ((vec).items[--(vec).count])

// Points `item` at each element of `vec`, which must not grow meanwhile.
#define TN_EACH(item, vec)                                                                         \
    for (__typeof__(*(vec).items) *item = (vec).items; item && item < (vec).items + (vec).count;   \
         item++)

typedef TN_VEC(uint32_t) tn_indices;
typedef TN_VEC(tn_text) tn_texts;

// Formats into the arena, and appends the text to `texts`.
tn_status tn_push_printed(tn_arena *arena, tn_texts *texts, const char *format, ...)
    TN_PRINTF(3, 4);
// The result is followed by a NUL.
tn_status tn_join(tn_arena *arena, const tn_texts *pieces, tn_text *out);

#endif
