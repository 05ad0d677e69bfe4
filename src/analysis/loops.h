// The loop forest of a flow graph. A loop is named by its header, which dominates it and is the
// target of its back edges. A cycle that can be entered in two places is no loop.
#ifndef TN_ANALYSIS_LOOPS_H
#define TN_ANALYSIS_LOOPS_H

#include "analysis/flow.h"

// Both by node.
typedef struct tn_loops {
    uint32_t *header; // Of the innermost loop around it, or TN_NONE. A header's is the next outer.
    uint32_t *depth;  // How many loops it is in, its own included.
} tn_loops;

tn_status tn_loops_find(tn_flow *flow, tn_loops *out);

// By node: whether the region can be left from there without a failure, and without passing a node
// that `is_avoided`, which may be NULL.
tn_status tn_find_successes(const tn_flow *flow, const bool *is_avoided, bool **out);

#endif
