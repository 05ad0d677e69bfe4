// Directed graphs on numbered nodes. Nothing here recurses, and all is near-linear.
#ifndef TN_SUPPORT_GRAPH_H
#define TN_SUPPORT_GRAPH_H

#include "support/arena.h"

typedef struct tn_arc {
    uint32_t from, to;
} tn_arc;
typedef TN_VEC(tn_arc) tn_arcs;

// Node n leads to targets[first[n]] up to, but without, targets[first[n + 1]].
typedef struct tn_graph {
    uint32_t count;
    uint32_t *first, *targets;
} tn_graph;

// Loops over the targets of one node.
#define TN_ROW(item, graph, row)                                                                   \
    for (const uint32_t *item = (graph).targets + (graph).first[row],                              \
                        *item##_end = (graph).targets + (graph).first[(row) + 1];                  \
         item < item##_end; item++)

static inline uint32_t tn_row_size(const tn_graph *graph, uint32_t row) {
    return graph->first[row + 1] - graph->first[row];
}

// Each node's targets keep the order of `arcs`. Also serves to sort items (`to`) into buckets.
tn_status tn_graph_build(tn_arena *arena, uint32_t count, const tn_arcs *arcs, tn_graph *out);
tn_status tn_graph_reverse(tn_arena *arena, const tn_graph *graph, tn_graph *out);

// The nodes that `root` reaches, in reverse post-order.
tn_status tn_graph_order(tn_arena *arena, const tn_graph *graph, uint32_t root, tn_indices *out);

// Gives a graph from each strongly connected component to its members. A component comes after
// all those that it reaches.
tn_status tn_graph_components(tn_arena *arena, const tn_graph *graph, tn_graph *members);
// By node: its component among those `members`.
tn_status tn_graph_find_components(tn_arena *arena, const tn_graph *members, uint32_t **out);

typedef struct tn_dominators {
    uint32_t *parent; // The immediate dominator; TN_NONE for the root and what it does not reach.
    uint32_t *start, *size; // Each subtree as an interval; size 0 for what the root does not reach.
} tn_dominators;

tn_status tn_graph_dominators(tn_arena *arena, const tn_graph *graph, uint32_t root,
                              tn_dominators *out);

// Whether every path from the root to `b` meets `a`. False if there is no such path.
static inline bool tn_dominates(const tn_dominators *tree, uint32_t a, uint32_t b) {
    return tree->size[b] && tree->start[b] - tree->start[a] < tree->size[a];
}

#endif
