// Classifies a coroutine's nodes: where the frame may be gone, where the code only returns, and
// which loops suspend.
#include "pass/frame/frame.h"

tn_site tn_end_of(const tn_frame *f, uint32_t node) {
    const tn_op *last = tn_flow_last(f->flow, node);
    bool leaves = last && (tn_op_successor_count(last) || tn_kind_is_structured(last->kind) ||
                           last->kind == TN_KIND_YIELD);
    return (tn_site){node, f->flow->nodes.items[node].end - leaves, TN_NONE};
}

static bool frees_frame(const tn_frame *f, const tn_op *op) {
    return op->kind == TN_KIND_FRAME_FREE ||
           (op->operand_count && op->operands->access == TN_ACCESS_FREE &&
            tn_op_input(op, 0) == f->crossing.begin->results);
}

static tn_status find_frees(tn_frame *f) {
    const tn_flow *flow = f->flow;
    tn_indices work = {0};
    TN_NEW_NONE(f->arena, f->freed_at, flow->nodes.count);
    for (uint32_t position = flow->position_count; position-- > 0;) {
        if (flow->ops[position] && frees_frame(f, flow->ops[position])) {
            f->freed_at[flow->node_at[position]] = position;
            TN_PUSH(f->arena, work, flow->node_at[position]);
        }
    }
    while (work.count) {
        uint32_t node = TN_POP(work);
        TN_ROW (e, flow->out, node) {
            uint32_t next = flow->edges.items[*e].to;
            if (f->freed_at[next] == TN_NONE)
                TN_PUSH(f->arena, work, next);
            f->freed_at[next] = 0;
        }
    }
    return TN_OK;
}

static tn_status find_exits(tn_frame *f) {
    const tn_flow *flow = f->flow;
    TN_NEW(f->arena, f->is_exit, flow->nodes.count);
    for (uint32_t node = flow->nodes.count; node-- > 0;) {
        const tn_node *n = &flow->nodes.items[node];
        bool is_idle = tn_row_size(&flow->out, node) == 1 &&
                       (f->freed_at[node] == TN_NONE || f->freed_at[node] == 0);
        for (uint32_t position = n->first + 1; is_idle && position < n->end; position++)
            is_idle = !flow->ops[position]->effects;
        f->is_exit[node] =
            f->crossing.zone[node] == TN_ZONE_AFTER ||
            (is_idle && f->is_exit[flow->edges.items[flow->out.targets[flow->out.first[node]]].to]);
    }
    return TN_OK;
}

// A tail is an exit, or code after a free, that a suspend leads straight into.
static tn_status find_tails(tn_frame *f) {
    const tn_flow *flow = f->flow;
    TN_NEW(f->arena, f->is_tail, flow->nodes.count);
    for (uint32_t node = 0; node < flow->nodes.count; node++) {
        if (tn_is_window(f, node) || (!f->is_exit[node] && f->freed_at[node] != 0))
            continue;
        TN_ROW (e, flow->in, node) {
            uint32_t from = flow->edges.items[*e].from;
            f->is_tail[node] |= tn_is_window(f, from) || f->is_tail[from];
        }
    }
    return TN_OK;
}

static tn_status find_loops(tn_frame *f) {
    tn_flow *flow = f->flow;
    uint32_t count = flow->nodes.count, *heads; // By cycle.
    bool *suspends;                             // By head.
    TN_TRY(tn_flow_cycles(flow));
    TN_NEW_NONE(f->arena, heads, 2 * count);
    TN_NEW_NONE(f->arena, f->cycle_head, count);
    TN_NEW(f->arena, suspends, count);
    TN_NEW(f->arena, f->in_suspending_loop, count);
    for (uint32_t node = 0; node < count; node++) {
        if (flow->cycle[node] == TN_NONE)
            continue;
        uint32_t *head = &heads[flow->cycle[node]];
        f->cycle_head[node] = *head = TN_MIN(*head, node);
        suspends[*head] |= tn_is_window(f, node);
    }
    for (uint32_t node = 0; node < count; node++)
        f->in_suspending_loop[node] =
            f->cycle_head[node] != TN_NONE && suspends[f->cycle_head[node]];
    return TN_OK;
}

tn_status tn_find_paths(tn_frame *f) {
    TN_NEW(f->arena, f->stamps, f->flow->nodes.count);
    TN_NEW(f->arena, f->needed, f->flow->nodes.count);
    TN_TRY(find_frees(f));
    TN_TRY(find_exits(f));
    TN_TRY(find_tails(f));
    return find_loops(f);
}
