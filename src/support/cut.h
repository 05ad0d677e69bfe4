// Minimum cuts.
#ifndef TN_SUPPORT_CUT_H
#define TN_SUPPORT_CUT_H

#include "support/graph.h"

typedef struct tn_pipe {
    uint32_t from, to;
    int64_t room;
} tn_pipe;
typedef TN_VEC(tn_pipe) tn_pipes;

enum { TN_SOURCE, TN_SINK };

// Of the cheapest cuts between nodes TN_SOURCE and TN_SINK, finds the one nearest the sink, and
// says for each of the `count` nodes whether it is on the sink's side.
tn_status tn_min_cut(tn_arena *arena, uint32_t count, const tn_pipes *pipes, bool **near_sink);

#endif
