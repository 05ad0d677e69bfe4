// Two versions of a region, lined up: one flow graph whose nodes and edges hold the counts of both.
#ifndef TN_CHECK_PAIR_H
#define TN_CHECK_PAIR_H

#include "check/check.h"

typedef struct tn_ledger tn_ledger;

// An operation of both versions that is no count, or a count of either version or of both.
typedef struct tn_beat {
    const tn_op *before, *after;
    uint32_t object; // Of a count. Objects are numbered as the values of the first version are.
    const tn_ledger *later; // What is still to come after it.
} tn_beat;

// A run of beats.
typedef struct tn_track {
    uint32_t first, end;
} tn_track;

// An edge, together with any blocks on it that hold nothing but counts.
typedef struct tn_link {
    uint32_t from, to;
    const tn_edge *first, *last;
    tn_track track;
    const tn_ledger *later; // What is still to come at its start.
} tn_link;

typedef struct tn_region_pair {
    tn_region *before, *after;
} tn_region_pair;
typedef TN_VEC(tn_region_pair) tn_region_pairs;

typedef struct tn_pair {
    tn_checker *checker;
    tn_arena *arena;
    tn_flow flow; // Of the first version.
    uint32_t *objects;
    TN_VEC(tn_beat) beats;
    tn_track *tracks; // By node. Empty for one that is part of a link.
    TN_VEC(tn_link) links;
    tn_graph links_from;
    TN_VEC(const tn_counting *) runtimes; // Those whose counts differ.
    bool is_aligned;
} tn_pair;

// Says why if the regions cannot be lined up. Adds the regions of unknown operations to `inner`.
tn_status tn_pair_align(tn_checker *checker, tn_region_pair regions, tn_region_pairs *inner,
                        tn_pair *pair);

static inline bool tn_beat_is_count(const tn_beat *beat) { return beat->object != TN_NONE; }

#endif
