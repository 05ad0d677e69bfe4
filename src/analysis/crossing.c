#include "analysis/crossing.h"

enum { ITERATION_LIMIT = 16 };

static const tn_op *first_op(const tn_flow *flow, uint32_t node) {
    const tn_node *n = &flow->nodes.items[node];
    return n->first + 1 < n->end ? flow->ops[n->first + 1] : NULL;
}

// Adds the nodes from `first` to `last`, and all between them, to the window of `suspend`.
static tn_status add_to_window(tn_crossing *c, tn_op *suspend, uint32_t first, uint32_t last) {
    const tn_flow *flow = &c->flow;
    tn_indices work = {0};
    if (!tn_dominates(&flow->dominators, first, last))
        c->doubt = suspend;
    TN_PUSH(flow->arena, work, last);
    while (work.count && !c->doubt) {
        uint32_t node = TN_POP(work);
        if (c->suspend[node] && c->suspend[node] != suspend)
            c->doubt = suspend;
        if (c->suspend[node])
            continue;
        c->suspend[node] = suspend;
        c->zone[node] = TN_ZONE_WINDOW;
        TN_ROW (e, flow->in, node)
            if (node != first)
                TN_PUSH(flow->arena, work, flow->edges.items[*e].from);
    }
    return TN_OK;
}

// Extends the window over the users of `choice`, which is a suspend's result or is computed from
// it. Until the branches on that result have run, the coroutine may in truth have suspended.
static tn_status add_dispatch(tn_crossing *c, tn_op *suspend, const tn_value *choice, int depth) {
    for (const tn_use *use = choice->uses; use && !c->doubt; use = use->next) {
        const tn_op *user = use->owner;
        if (use->mode == TN_MODE_DEBUG || !tn_flow_has(&c->flow, user))
            continue;
        if (user->kind == TN_KIND_PHI || depth == 0)
            c->doubt = user;
        TN_TRY(add_to_window(c, suspend, c->flow.node_at[suspend->index],
                             c->flow.node_at[user->index]));
        if (user->result_count)
            TN_TRY(add_dispatch(c, suspend, user->results, depth - 1));
    }
    return TN_OK;
}

static tn_status find_windows(tn_crossing *c) {
    const tn_flow *flow = &c->flow;
    for (uint32_t position = 0; position < flow->position_count && !c->doubt; position++) {
        tn_op *op = flow->ops[position];
        if (op && op->kind == TN_KIND_FRAME_BEGIN) {
            c->doubt = c->begin;
            c->begin = op;
        }
        if (!op || op->kind != TN_KIND_SUSPEND)
            continue;
        uint32_t first = tn_window_start(op)->index;
        c->suspend_count++;
        if (!c->begin ||
            !tn_dominates(&flow->dominators, flow->node_at[c->begin->index], flow->node_at[first]))
            c->doubt = op;
        TN_TRY(add_to_window(c, op, flow->node_at[first], flow->node_at[position]));
        if (op->gives.dispatches && op->result_count)
            TN_TRY(add_dispatch(c, op, op->results, 3));
    }
    return TN_OK;
}

static void find_zones(tn_crossing *c) {
    const tn_flow *flow = &c->flow;
    uint32_t begin = flow->node_at[c->begin->index];
    for (uint32_t node = 0; node < flow->nodes.count; node++) {
        bool is_after = node > 0;
        TN_ROW (e, flow->in, node)
            is_after &= c->zone[flow->edges.items[*e].from] == TN_ZONE_AFTER;
        if (c->zone[node] == TN_ZONE_WINDOW)
            continue;
        if (is_after || (first_op(flow, node) && first_op(flow, node)->kind == TN_KIND_FRAME_END))
            c->zone[node] = TN_ZONE_AFTER;
        else if (node == begin || !tn_dominates(&flow->dominators, begin, node))
            c->zone[node] = TN_ZONE_BEFORE;
    }
}

// A node starts a segment if it follows a window, or if its predecessors are in different ones.
static bool update_segment(tn_crossing *c, uint32_t node, bool gives_up) {
    const tn_flow *flow = &c->flow;
    uint32_t old = c->segment[node],
             agreed = c->zone[node] == TN_ZONE_WINDOW || old == node ? node : TN_NONE;
    TN_ROW (e, flow->in, node) {
        uint32_t from = flow->edges.items[*e].from, segment = c->segment[from];
        if (segment == TN_NONE)
            continue;
        bool differs = (agreed != TN_NONE && agreed != segment) || (gives_up && from >= node);
        agreed = c->zone[from] == TN_ZONE_WINDOW || differs ? node : segment;
        if (c->zone[node] != TN_ZONE_WINDOW && c->suspend[from] &&
            (!c->suspend[node] || c->suspend[from]->index > c->suspend[node]->index))
            c->suspend[node] = c->suspend[from];
    }
    c->segment[node] = agreed == TN_NONE ? node : agreed;
    return c->segment[node] != old;
}

static tn_status find_hot_nodes(tn_crossing *c) {
    const tn_flow *flow = &c->flow;
    tn_arcs arcs = {0};
    tn_graph graph, members;
    TN_EACH (edge, flow->edges) {
        if (c->segment[edge->to] != edge->to)
            TN_PUSH(flow->arena, arcs, (tn_arc){edge->from, edge->to});
        c->is_hot[edge->to] |= edge->from == edge->to;
    }
    TN_TRY(tn_graph_build(flow->arena, flow->nodes.count, &arcs, &graph));
    TN_TRY(tn_graph_components(flow->arena, &graph, &members));
    for (uint32_t component = 0; component < members.count; component++)
        TN_ROW (node, members, component)
            c->is_hot[*node] |= tn_row_size(&members, component) > 1;
    return TN_OK;
}

tn_status tn_crossing_find(tn_function *function, tn_arena *arena, tn_crossing *out) {
    *out = (tn_crossing){0};
    TN_TRY(tn_flow_build_for_frame(function, arena, &out->flow));
    if ((out->doubt = out->flow.doubt))
        return TN_OK;
    uint32_t count = out->flow.nodes.count;
    TN_NEW(arena, out->zone, count);
    TN_NEW(arena, out->suspend, count);
    TN_NEW(arena, out->is_hot, count);
    TN_NEW_NONE(arena, out->segment, count);
    TN_TRY(tn_flow_dominators(&out->flow));
    TN_TRY(find_windows(out));
    if (out->doubt || !out->suspend_count)
        return TN_OK;
    find_zones(out);
    for (int round = 0, changed = true; changed; round++) {
        changed = false;
        for (uint32_t node = 0; node < count; node++)
            changed |= update_segment(out, node, round >= ITERATION_LIMIT);
    }
    return find_hot_nodes(out);
}
