// Inner loops are found first, and each is then passed in one step (Tarjan, 1974). Near-linear.
#include "analysis/loops.h"
#include "support/partition.h"

tn_status tn_loops_find(tn_flow *flow, tn_loops *out) {
    uint32_t count = flow->nodes.count;
    tn_partition found; // Each loop that is complete, led by its header.
    tn_indices work = {0};
    TN_TRY(tn_flow_dominators(flow));
    TN_TRY(tn_partition_make(flow->arena, count, &found));
    TN_NEW_NONE(flow->arena, out->header, count);
    TN_NEW(flow->arena, out->depth, count);
    for (uint32_t header = count; header-- > 0;) {
        TN_ROW (e, flow->in, header)
            if (tn_dominates(&flow->dominators, header, flow->edges.items[*e].from))
                TN_PUSH(flow->arena, work, flow->edges.items[*e].from);
        out->depth[header] = work.count > 0;
        while (work.count) {
            uint32_t node = tn_partition_find(&found, TN_POP(work));
            if (node == header)
                continue;
            out->header[node] = header;
            tn_partition_join(&found, header, node);
            TN_ROW (e, flow->in, node)
                TN_PUSH(flow->arena, work, flow->edges.items[*e].from);
        }
    }
    for (uint32_t node = 0; node < count; node++)
        out->depth[node] += out->header[node] == TN_NONE ? 0 : out->depth[out->header[node]];
    return TN_OK;
}

static bool fails(const tn_flow *flow, uint32_t node) {
    for (uint32_t i = flow->nodes.items[node].first + 1; i < flow->nodes.items[node].end; i++)
        if (flow->ops[i]->exit.fails || flow->ops[i]->kind == TN_KIND_UNREACHABLE)
            return true;
    return false;
}

tn_status tn_find_successes(const tn_flow *flow, const bool *is_avoided, bool **out) {
    tn_indices work = {0};
    bool *is_seen;
    TN_NEW(flow->arena, *out, flow->nodes.count);
    TN_NEW(flow->arena, is_seen, flow->nodes.count);
    for (uint32_t node = 0; node < flow->nodes.count; node++)
        if (tn_row_size(&flow->out, node) == 0)
            TN_PUSH(flow->arena, work, node);
    while (work.count) {
        uint32_t node = TN_POP(work);
        if (is_seen[node])
            continue;
        is_seen[node] = true;
        (*out)[node] = !fails(flow, node) && !(is_avoided && is_avoided[node]);
        TN_ROW (e, flow->in, node)
            if ((*out)[node])
                TN_PUSH(flow->arena, work, flow->edges.items[*e].from);
    }
    return TN_OK;
}
