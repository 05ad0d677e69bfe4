// The places in one object at which a pointer may point: `first`, and every `stride` bytes after
// it.
//
//     &pair.second             {8}
//     &points[i].y             {8, stride 16}
//     &name.letters[i]         {16, stride 1}, which leaves out the fields before the letters
#ifndef TN_ANALYSIS_CONTEXTS_OFFSETS_H
#define TN_ANALYSIS_CONTEXTS_OFFSETS_H

#include "ir/type.h"

typedef struct tn_offsets {
    int32_t first;
    uint32_t stride;   // 0 for a single place.
    bool is_unbounded; // The places also go on before `first`.
} tn_offsets;

enum { TN_MAX_OFFSET = 1 << 24, TN_TO_THE_END = 1 << 28 }; // The second is a size.
#define TN_ANYWHERE ((tn_offsets){0, 1, true})

static inline uint32_t tn_modulo(int64_t number, uint32_t divisor) {
    return (uint32_t)((number % divisor + divisor) % divisor);
}

static inline tn_offsets tn_offsets_of(int64_t first, uint32_t stride, bool is_unbounded) {
    if (first < -TN_MAX_OFFSET || first > TN_MAX_OFFSET || stride > TN_MAX_OFFSET)
        return TN_ANYWHERE;
    return (tn_offsets){(int32_t)(is_unbounded ? tn_modulo(first, stride) : first), stride,
                        is_unbounded};
}

static inline tn_offsets tn_offsets_after(tn_offsets from, tn_displacement step) {
    return tn_offsets_of(from.first + step.bytes, tn_greatest_divisor(from.stride, step.stride),
                         from.is_unbounded || step.may_go_back);
}

static inline bool tn_offsets_equal(tn_offsets a, tn_offsets b) {
    return a.first == b.first && a.stride == b.stride && a.is_unbounded == b.is_unbounded;
}

static inline tn_offsets tn_offsets_join(tn_offsets a, tn_offsets b) {
    uint32_t stride = tn_greatest_divisor(a.stride, b.stride);
    return tn_offsets_of(TN_MIN(a.first, b.first),
                         tn_greatest_divisor(stride, (uint32_t)abs(a.first - b.first)),
                         a.is_unbounded || b.is_unbounded);
}

// The bytes that an access of `size` covers, at any of those places.
typedef struct tn_extent {
    tn_offsets at;
    uint32_t size;
} tn_extent;

static inline bool tn_ends_before(tn_extent a, tn_extent b) {
    return !a.at.stride && !b.at.is_unbounded && a.at.first + (int64_t)a.size <= b.at.first;
}

static inline bool tn_extents_overlap(tn_extent a, tn_extent b) {
    if (tn_ends_before(a, b) || tn_ends_before(b, a))
        return false;
    uint32_t period = tn_greatest_divisor(a.at.stride, b.at.stride);
    uint32_t ahead = period ? tn_modulo((int64_t)b.at.first - a.at.first, period) : 0;
    return ahead < a.size || period - ahead < b.size;
}

// Where `part` lands if `source`, which it overlaps, is copied to `target`.
static inline tn_extent tn_extent_copied(tn_extent part, tn_extent source, tn_offsets target) {
    int64_t start = (int64_t)part.at.first - source.at.first;
    uint32_t period = tn_greatest_divisor(part.at.stride, source.at.stride);
    if (source.size == TN_TO_THE_END && !source.at.stride && !part.at.is_unbounded && start >= 0)
        return (tn_extent){tn_offsets_after(target, (tn_displacement){start, part.at.stride}),
                           part.size};
    start = period ? tn_modulo(start, period) : start;
    if (period && (source.size > period || start + part.size > period))
        return (tn_extent){target, source.size};
    int64_t end = TN_MIN(start + part.size, (int64_t)source.size);
    start = TN_MAX(start, 0);
    return (tn_extent){tn_offsets_after(target, (tn_displacement){start}),
                       end > TN_MAX_OFFSET ? TN_TO_THE_END : (uint32_t)(end - start)};
}

#endif
