// Two versions of a region, aligned: one flow graph whose nodes and edges hold the operations of
// both. They may differ in their retains and releases ("counts") alone.
//
//     before          after           aligned
//     retain %x                       {retain, NULL}
//     call @f(%x)     call @f(%y)     {call, call}, as %y is the new name of %x
//     release %x                      {release, NULL}
#ifndef TN_CHECK_PAIR_H
#define TN_CHECK_PAIR_H

#include "check/counts/counts.h"

typedef struct tn_state tn_state;

// An operation of both versions, or a count of only one.
typedef struct tn_aligned_op {
    const tn_op *before, *after;
    uint32_t object; // Of a count, else TN_NONE. Numbered as the values of the first version are.
    const tn_state *later; // What is still to come after it.
} tn_aligned_op;

// A run of aligned operations.
typedef struct tn_range {
    uint32_t first, end;
} tn_range;

// A link is an edge, together with any blocks on it that hold nothing but counts.
typedef struct tn_link {
    uint32_t from, to;
    const tn_edge *first, *last;
    tn_range range;
    const tn_state *later; // What is still to come at its start.
} tn_link;

typedef struct tn_region_pair {
    tn_region *before, *after;
} tn_region_pair;
typedef TN_VEC(tn_region_pair) tn_region_pairs;

// What the regions of two versions of a function share. Outer regions are aligned first.
typedef struct tn_function_pair {
    const tn_count_rewrite *rewrite;
    tn_arena *arena; // Outlives the work on any one region.
    tn_region_pairs regions;
    // For each version, by `id`: the value of the first version that stands for the same object.
    const tn_value **objects[2];
    uint32_t *first_label; // Room for a number by `id` of a label of either version.
} tn_function_pair;

// How to choose among the ways of merging two runs of counts. See interleave.c.
typedef enum tn_interleaving {
    TN_BY_ORIGIN, // As the log has it.
    TN_WIDEST_PAIRS,
    TN_LEAST_DEFICIT,
    TN_INTERLEAVINGS,
} tn_interleaving;

typedef struct tn_pair {
    tn_checker *checker;
    tn_function_pair *function;
    tn_interleaving interleaving;
    tn_arena *arena;
    tn_flow flow; // Of the first version.
    uint32_t *objects;
    TN_VEC(tn_aligned_op) aligned;
    tn_range *ranges; // By node. Empty for one that is part of a link.
    TN_VEC(tn_link) links;
    tn_graph links_from;
    TN_VEC(const tn_counting *) runtimes; // Those whose counts differ.
    const tn_op *respelled;               // A count that says more than its counterpart did.
    bool is_aligned;
    bool had_choice;  // Another interleaving may align the counts differently.
    bool is_rough;    // A run of counts was too long to search for its best interleaving.
    int64_t *scores;  // Room for interleave.c,
    int32_t *changes; // and by object.
} tn_pair;

// Fills in `pair` from `arena` on, or says why the regions cannot be aligned. Adds the regions of
// unknown operations to those of the function.
tn_status tn_pair_align(tn_pair *pair, tn_region_pair regions);

// A count of one version.
typedef struct tn_count {
    const tn_op *op;
    uint32_t object;
} tn_count;
typedef TN_VEC(tn_count) tn_counts;

// Adds the counts that the two versions run between the same two other operations.
tn_status tn_pair_interleave(tn_pair *pair, const tn_counts *before, const tn_counts *after);

static inline bool tn_is_count(const tn_aligned_op *aligned) { return aligned->object != TN_NONE; }

#endif
