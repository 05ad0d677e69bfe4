// The flow graph of a region. Structured branches and loops are edges like any other, a run of
// selects is a pair of edges, and a phi or a block argument is a value with one input per edge.
// The regions of unknown operations are no part of it.
#ifndef TN_ANALYSIS_FLOW_H
#define TN_ANALYSIS_FLOW_H

#include "ir/edit.h"
#include "model/model.h"
#include "support/graph.h"

// A straight run of operations. Nodes are numbered in reverse post-order, from the entry; what
// cannot be reached has none.
typedef struct tn_node {
    uint32_t first,
        end;         // Its positions. The first holds no operation: the node's phis are born there.
    tn_block *block; // NULL for the head of a structured loop.
    tn_op *start, *stop; // Its operations in `block`; `stop` is the one after them.
    bool opens_block;
    bool is_off_resume; // It can run after the coroutine has suspended or been destroyed.
} tn_node;

// Numbers of values. `from` is TN_NONE where the branch itself makes the value.
typedef struct tn_transfer {
    uint32_t from, to;
} tn_transfer;

typedef struct tn_edge {
    uint32_t from, to;
    tn_op *branch;      // Set if the edge is a successor of this operation, and no other as well,
    uint32_t successor; // and which.
    uint32_t empty;     // A value that holds no object on this edge, or TN_NONE.
    uint32_t transfer_count; // The same for all edges into a node, and in the same order.
    tn_transfer *transfers;
    bool is_off_resume; // Leaves a suspend other than by resuming.
} tn_edge;

typedef struct tn_flow_value {
    tn_value *value;
    uint32_t position; // Where it is born; 0 for what comes from outside the region.
    uint32_t phi;      // Its place among the transfers into its node, or TN_NONE.
} tn_flow_value;

typedef struct tn_flow {
    tn_function *function;
    tn_region *region;
    tn_arena *arena;
    const tn_op *doubt; // An operation that defies the structure. Nothing else is then valid.

    TN_VEC(tn_node) nodes;
    TN_VEC(tn_edge) edges;
    tn_graph out, in; // From each node to the numbers of its edges.

    uint32_t position_count;
    tn_op **ops;       // By position; an operation's `index` is its position.
    uint32_t *node_at; // By position.

    TN_VEC(tn_flow_value) values; // A value's `index` is its number here.
    tn_arcs inner_uses; // From the position of an unknown operation to what its regions use.
    bool suspends, is_for_frame;
    bool is_rigid; // Nothing may be inserted.

    tn_dominators dominators, post_dominators; // See tn_flow_dominators.
    uint32_t *cycle;                           // See tn_flow_cycles.
} tn_flow;

// Valid until the function is edited or another flow graph is built for it.
tn_status tn_flow_build(tn_function *function, tn_region *region, tn_arena *arena, tn_flow *flow);

// The same for a coroutine's body, with selects as plain operations. Nodes also end before each
// save, suspend and end of the frame, and after each suspend and beginning of the frame.
tn_status tn_flow_build_for_frame(tn_function *function, tn_arena *arena, tn_flow *flow);

static inline bool tn_flow_has(const tn_flow *flow, const tn_op *op) {
    return op->index < flow->position_count && flow->ops[op->index] == op;
}

static inline uint32_t tn_flow_home(const tn_flow *flow, uint32_t value) {
    return flow->node_at[flow->values.items[value].position];
}

// The operation that ends a node, or NULL if it has none.
static inline tn_op *tn_flow_last(const tn_flow *flow, uint32_t node) {
    return flow->ops[flow->nodes.items[node].end - 1];
}

// These fill in a member of `flow` unless that is done. Post-dominators have one node more, the
// exit, to which all nodes without edges lead. `cycle` is TN_NONE for a node on no cycle, and
// otherwise one node that stands for all which reach each other.
tn_status tn_flow_dominators(tn_flow *flow);
tn_status tn_flow_post_dominators(tn_flow *flow);
tn_status tn_flow_cycles(tn_flow *flow);

// Whether an operation that names `value` can be put on `edge`.
bool tn_flow_can_place(const tn_flow *flow, const tn_edge *edge, const tn_value *value);

// Where an operation runs on `edge` only. Splits it if need be, which must therefore be asked only
// once.
tn_status tn_flow_place(const tn_flow *flow, const tn_edge *edge, tn_place *out);

// The innermost region around `block` that is not part of a structured branch or loop.
tn_region *tn_flow_region(const tn_block *block);

#endif
