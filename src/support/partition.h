// Disjoint sets of numbers (union-find).
#ifndef TN_SUPPORT_PARTITION_H
#define TN_SUPPORT_PARTITION_H

#include "support/arena.h"

// By number: another of its set, or itself if it is the set's leader.
typedef tn_indices tn_partition;

// Each of the first `count` numbers starts in a set of its own.
static inline tn_status tn_partition_make(tn_arena *arena, uint32_t count, tn_partition *out) {
    *out = (tn_partition){0};
    TN_RESERVE(arena, *out, count);
    for (; out->count < count; out->count++)
        out->items[out->count] = out->count;
    return TN_OK;
}

static inline uint32_t tn_partition_find(const tn_partition *sets, uint32_t member) {
    uint32_t *parent = sets->items;
    while (parent[member] != member)
        member = parent[member] = parent[parent[member]];
    return member;
}

// Both must be leaders. `leader` then leads both sets.
static inline void tn_partition_join(const tn_partition *sets, uint32_t leader, uint32_t other) {
    sets->items[other] = leader;
}

#endif
