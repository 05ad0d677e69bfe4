// Builds each root's strand: its live range as points, joined by the steps that matter to it.
#include "pass/refcount/strand.h"

#include <stdlib.h>

// All strands together get this many nodes for each slot, and each root a few for each event.
enum { NODES_PER_SLOT = 8, NODES_PER_EVENT = 8, FREE_NODES = 1 << 19 };

// A root's value passes to a phi.
typedef struct passage {
    uint32_t edge, phi;
} passage;

typedef struct builder {
    tn_plan *plan;
    tn_web *web;
    tn_root *root;
    uint32_t index; // Of the root.
    int64_t budget;

    TN_VEC(passage) passages;
    tn_graph passages_of; // From each root, in the order of the nodes and of their edges.
    uint32_t *live_in;    // By node: the last root that was live into it,
    uint32_t *entry;      // and its point there.
    tn_indices nodes;     // Where the root is live.

    const uint32_t *event, *end_event, *passage, *end_passage; // Those still to come.
    uint32_t point;                                            // Where the strand has got to.
    uint32_t first_borrow, last_borrow;                        // Slots that no gap has covered yet.
} builder;

static const tn_flow_value *value_of(const tn_plan *plan, const tn_root *root) {
    return &plan->flow.values.items[root->value];
}

static tn_status find_passages(builder *b) {
    tn_plan *plan = b->plan;
    const tn_flow *flow = &plan->flow;
    tn_arcs owners = {0};
    for (uint32_t i = 0; i < flow->edges.count; i++) {
        uint32_t e = flow->out.targets[i];
        const tn_edge *edge = &flow->edges.items[e];
        for (uint32_t t = 0; t < edge->transfer_count; t++) {
            uint32_t from = edge->transfers[t].from, phi = plan->root_of[edge->transfers[t].to];
            if (phi == TN_NONE || from == TN_NONE)
                continue;
            tn_web *web = &plan->webs.items[plan->roots.items[phi].web];
            uint32_t source = plan->root_of[plan->identity.root[from]];
            web->has_null |= source == TN_NONE;
            if (flow->nodes.items[edge->to].is_aside)
                web->frozen = "the value is used after the coroutine has suspended";
            if (source == TN_NONE)
                continue;
            TN_PUSH(plan->arena, owners, (tn_arc){source, b->passages.count});
            TN_PUSH(plan->arena, b->passages, (passage){e, phi});
        }
    }
    return tn_graph_build(plan->arena, plan->roots.count, &owners, &b->passages_of);
}

// ---- Live ranges

static tn_status reach(builder *b, uint32_t node, uint32_t home) {
    if (node != home && b->live_in[node] != b->index) {
        b->live_in[node] = b->index;
        TN_PUSH(b->plan->arena, b->nodes, node);
    }
    return TN_OK;
}

static int ascending(const void *a, const void *b) {
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

static void sort_nodes(builder *b, uint32_t home) {
    uint32_t last = home, count = 0;
    TN_EACH (node, b->nodes)
        last = TN_MAX(last, *node);
    if ((last - home) / 16 > b->nodes.count) {
        qsort(b->nodes.items, b->nodes.count, sizeof *b->nodes.items, ascending);
        return;
    }
    for (uint32_t node = home + 1; node <= last; node++)
        if (b->live_in[node] == b->index)
            b->nodes.items[count++] = node;
}

// Lists the nodes, other than its own, that lie between the root's birth and some use of it.
static tn_status find_live_nodes(builder *b) {
    const tn_plan *plan = b->plan;
    const tn_flow *flow = &plan->flow;
    uint32_t born = value_of(plan, b->root)->slot, home = flow->node_at[born];
    b->nodes.count = 0;
    TN_ROW (e, plan->events_of, b->index) {
        const tn_event *event = &plan->events[*e];
        uint32_t node = flow->node_at[event->slot];
        b->budget += NODES_PER_EVENT;
        if (event->slot <= born)
            b->web->frozen = "the value is used before its definition";
        else if (!flow->nodes.items[node].is_aside)
            TN_TRY(reach(b, node, home));
        else if (event->kind != TN_STEP_TAKE)
            b->web->frozen = "the value is used after the coroutine has suspended";
    }
    TN_ROW (p, b->passages_of, b->index)
        TN_TRY(reach(b, flow->edges.items[b->passages.items[*p].edge].from, home));
    for (uint32_t i = 0; i < b->nodes.count && !b->web->frozen; i++) {
        uint32_t node = b->nodes.items[i];
        b->budget -= tn_row_size(&flow->out, node) + tn_row_size(&flow->in, node) / 2;
        if (node < home)
            b->web->frozen = "the value is used before its definition";
        else if (b->budget < 0)
            b->web->frozen = "too many values are live for too long in this function";
        else
            TN_ROW (e, flow->in, node)
                TN_TRY(reach(b, flow->edges.items[*e].from, home));
    }
    b->budget = TN_MAX(b->budget, 0);
    if (!b->web->frozen)
        sort_nodes(b, home);
    return TN_OK;
}

// ---- Steps

static tn_status add_point(builder *b, uint32_t slot) {
    b->point = b->plan->points.count;
    TN_PUSH(b->plan->arena, b->plan->points, (tn_point){.slot = slot});
    return TN_OK;
}

// Adds a step from the current point to a new one before `slot`.
static TN_INLINE tn_status add_step(builder *b, tn_step step, uint32_t slot) {
    TN_PUSH(b->plan->arena, b->plan->steps, step);
    tn_step *added = &TN_LAST(b->plan->steps);
    added->from = b->point;
    added->to = b->plan->points.count;
    added->root = b->index;
    return add_point(b, slot);
}

// Leads the strand up to `slot`.
static TN_INLINE tn_status add_gap(builder *b, uint32_t slot) {
    tn_point *point = &b->plan->points.items[b->point];
    if (point->slot >= slot)
        return TN_OK;
    tn_step gap = {.kind = TN_STEP_GAP,
                   .slot = point->slot,
                   .marks = (uint8_t)tn_marks_between(b->plan, point->slot, slot),
                   .is_named = b->first_borrow < slot};
    if (gap.is_named)
        b->first_borrow = b->last_borrow >= slot ? b->last_borrow : TN_NONE;
    return add_step(b, gap, slot);
}

static tn_status add_events(builder *b, const tn_node *node) {
    const tn_plan *plan = b->plan;
    b->first_borrow = TN_NONE;
    for (; b->event < b->end_event && plan->events[*b->event].slot < node->end; b->event++) {
        const tn_event *event = &plan->events[*b->event];
        if (event->slot < node->first)
            continue; // It stands aside, and was paid for at the root's birth.
        if (event->kind == TN_STEP_GAP) {
            b->first_borrow = TN_MIN(b->first_borrow, event->slot);
            b->last_borrow = event->slot;
            continue;
        }
        // Any other operation is also part of the gap that follows, where its effects count.
        TN_TRY(add_gap(b, event->slot));
        TN_TRY(add_step(b,
                        (tn_step){.kind = event->kind, .delta = event->delta, .slot = event->slot},
                        event->slot + (event->kind == TN_STEP_COUNT)));
    }
    return TN_OK;
}

static bool passes_on(const builder *b, uint32_t edge) {
    return b->passage < b->end_passage && b->passages.items[*b->passage].edge == edge;
}

// The last step leads, for now, to the number of a node, and a passage to the number of a root.
static tn_status add_edge(builder *b, uint32_t index, uint32_t exit) {
    tn_plan *plan = b->plan;
    const tn_edge *edge = &plan->flow.edges.items[index];
    uint32_t slot = plan->points.items[exit].slot;
    tn_step step = {.kind = TN_STEP_EDGE, .edge = index};
    step.is_empty = edge->empty != TN_NONE && plan->identity.root[edge->empty] == b->root->value;
    step.is_doomed = plan->doom[edge->to] & ~plan->doom[edge->from] & TN_DOOMED;
    step.is_placeable = tn_flow_can_place(&plan->flow, edge, value_of(plan, b->root)->value);
    b->point = exit;
    for (; passes_on(b, index); b->passage++) {
        TN_TRY(add_step(b, step, slot));
        step = (tn_step){.kind = TN_STEP_PASS, .phi = b->passages.items[*b->passage].phi};
    }
    TN_PUSH(plan->arena, plan->steps, step);
    tn_step *last = &TN_LAST(plan->steps);
    last->from = b->point;
    last->to = TN_MANY + edge->to;
    last->root = b->index;
    return TN_OK;
}

static tn_status add_node(builder *b, uint32_t index, uint32_t slot) {
    const tn_flow *flow = &b->plan->flow;
    const tn_node *node = &flow->nodes.items[index];
    TN_TRY(add_point(b, slot + 1));
    b->entry[index] = b->point;
    TN_TRY(add_events(b, node));
    bool goes_on = b->passage < b->end_passage &&
                   flow->edges.items[b->passages.items[*b->passage].edge].from == index;
    TN_ROW (e, flow->out, index)
        goes_on |= b->live_in[flow->edges.items[*e].to] == b->index;
    if (!goes_on) {
        if (b->first_borrow != TN_NONE)
            TN_TRY(add_gap(b, b->last_borrow + 1));
        b->plan->points.items[b->point].is_fixed = true;
        return TN_OK;
    }
    TN_TRY(add_gap(b, node->end));
    uint32_t exit = b->point;
    TN_ROW (e, flow->out, index)
        if (!flow->edges.items[*e].is_aside)
            TN_TRY(add_edge(b, *e, exit));
    return TN_OK;
}

static tn_status add_strand(builder *b) {
    tn_plan *plan = b->plan;
    tn_root *root = b->root;
    const tn_flow_value *value = value_of(plan, root);
    if (value->value->flags & TN_VALUE_PINNED)
        b->web->frozen = "its name could also mean another value";
    TN_TRY(find_live_nodes(b));
    if (b->web->frozen)
        return TN_OK;
    b->event = plan->events_of.targets + plan->events_of.first[b->index];
    b->end_event = b->event + tn_row_size(&plan->events_of, b->index);
    b->passage = b->passages_of.targets + b->passages_of.first[b->index];
    b->end_passage = b->passage + tn_row_size(&b->passages_of, b->index);

    root->first_point = plan->points.count;
    root->first_step = plan->steps.count;
    TN_TRY(add_node(b, plan->flow.node_at[value->slot], value->slot));
    TN_EACH (node, b->nodes)
        TN_TRY(add_node(b, *node, plan->flow.nodes.items[*node].first));
    root->end_point = plan->points.count;
    root->end_step = plan->steps.count;
    for (tn_step *step = plan->steps.items + root->first_step;
         root->end_step && step < plan->steps.items + root->end_step; step++)
        if (step->to >= TN_MANY)
            step->to = b->live_in[step->to - TN_MANY] == b->index ? b->entry[step->to - TN_MANY]
                                                                  : b->web->first_point;
    return TN_OK;
}

// ---- Webs

// Whether the phi has an input on every edge, so that a deficit can reach it.
static bool is_fed(const tn_flow *flow, const tn_flow_value *value) {
    if (value->phi == TN_NONE)
        return false;
    TN_ROW (e, flow->in, flow->node_at[value->slot])
        if (flow->edges.items[*e].transfers[value->phi].from == TN_NONE)
            return false;
    return true;
}

// A new count operation is spelled like one that names a value of the same type.
static void find_patterns(tn_plan *plan, tn_web *web) {
    tn_op *shared[2] = {NULL, NULL};
    bool has_casts = false;
    for (uint32_t r = web->first_root; r < web->end_root; r++) {
        tn_root *root = &plan->roots.items[r];
        const tn_flow_value *value = value_of(plan, root);
        TN_ROW (e, plan->events_of, r) {
            const tn_event *event = &plan->events[*e];
            tn_op *op = plan->flow.ops[event->slot];
            if (event->kind != TN_STEP_COUNT || op->amount != 1 ||
                plan->identity.is_cast[tn_op_input(op, 0)->index])
                continue;
            tn_op **own = event->delta > 0 ? &root->retain : &root->release;
            *own = *own ? *own : op;
            shared[event->delta < 0] = *own;
        }
        if (value->phi == TN_NONE)
            continue;
        TN_ROW (e, plan->flow.in, plan->flow.node_at[value->slot]) {
            const tn_edge *edge = &plan->flow.edges.items[*e];
            uint32_t from = edge->transfers[value->phi].from;
            has_casts |= from != TN_NONE && plan->identity.is_cast[from];
            has_casts |=
                edge->branch && edge->branch->labels[edge->successor].mode & TN_EDGE_FORWARDS;
        }
    }
    for (uint32_t r = web->first_root; r < web->end_root && !has_casts; r++) {
        tn_root *root = &plan->roots.items[r];
        root->retain = root->retain ? root->retain : shared[0];
        root->release = root->release ? root->release : shared[1];
    }
}

// Erasing a precise release beside an imprecise one would let the object die too early.
static void examine_events(tn_plan *plan, tn_web *web) {
    const uint32_t *first = plan->events_of.targets + plan->events_of.first[web->first_root];
    const uint32_t *end = plan->events_of.targets + plan->events_of.first[web->end_root];
    bool has_imprecise = false;
    for (const uint32_t *e = first; e < end; e++) {
        const tn_event *event = &plan->events[*e];
        web->is_exposed |= event->kind == TN_STEP_CAPTURE || event->kind == TN_STEP_MAY_TAKE;
        web->has_amounts |= abs(event->delta) > 1;
        if (event->kind == TN_STEP_COUNT && event->delta < 0)
            *(plan->flow.ops[event->slot]->flags & TN_OP_PRECISE ? &web->is_precise
                                                                 : &has_imprecise) = true;
    }
    for (const uint32_t *e = first; e < end && web->is_precise && has_imprecise; e++) {
        tn_event *event = &plan->events[*e];
        if (event->kind == TN_STEP_COUNT && plan->flow.ops[event->slot]->flags & TN_OP_PRECISE) {
            event->kind = TN_STEP_TAKE;
            tn_mark(plan, event->slot, TN_MARK_BARRIER | TN_MARK_USE | TN_MARK_TOUCH);
        }
    }
    web->is_precise = (web->is_precise && !has_imprecise) || !plan->counting->finalizers_hidden;
}

// Its operations stay, and nothing is known of the references that they give up or rely on.
static void freeze(tn_plan *plan, tn_web *web) {
    plan->points.count = web->first_point;
    plan->steps.count = web->first_step;
    for (uint32_t r = web->first_root; r < web->end_root; r++) {
        tn_root *root = &plan->roots.items[r];
        root->first_point = root->end_point = root->first_step = root->end_step = 0;
        TN_ROW (e, plan->events_of, r) {
            unsigned gives_up = plan->counting->transfers_known ? TN_MARK_STEAL : TN_MARK_BARRIER;
            tn_mark(plan, plan->events[*e].slot,
                    TN_MARK_USE | (plan->events[*e].delta < 0 ? gives_up : 0));
        }
    }
}

static tn_status add_web(builder *b) {
    tn_plan *plan = b->plan;
    tn_web *web = b->web;
    web->first_point = plan->points.count;
    web->first_step = plan->steps.count;
    // Where a root is dead at the end of an edge, its strand leads to this point.
    TN_PUSH(plan->arena, plan->points, (tn_point){.is_fixed = true});
    for (b->index = web->first_root; b->index < web->end_root && !web->frozen; b->index++) {
        b->root = &plan->roots.items[b->index];
        TN_TRY(add_strand(b));
    }
    if (web->frozen)
        freeze(plan, web);
    web->end_point = plan->points.count;
    web->end_step = plan->steps.count;
    if (web->frozen)
        return TN_OK;
    for (uint32_t s = web->first_step; s < web->end_step; s++)
        if (plan->steps.items[s].kind == TN_STEP_PASS)
            plan->steps.items[s].phi = plan->roots.items[plan->steps.items[s].phi].first_point;
    for (uint32_t r = web->first_root; r < web->end_root; r++)
        plan->points.items[plan->roots.items[r].first_point].is_phi =
            is_fed(&plan->flow, value_of(plan, &plan->roots.items[r]));
    find_patterns(plan, web);
    return TN_OK;
}

tn_status tn_build_strands(tn_plan *plan) {
    const tn_flow *flow = &plan->flow;
    builder b = {.plan = plan, .budget = FREE_NODES + (int64_t)NODES_PER_SLOT * flow->slot_count};
    TN_NEW_NONE(plan->arena, b.live_in, flow->nodes.count);
    TN_NEW(plan->arena, b.entry, flow->nodes.count);
    TN_RESERVE(plan->arena, plan->points, 4 * flow->slot_count);
    TN_RESERVE(plan->arena, plan->steps, 4 * flow->slot_count);
    TN_TRY(find_passages(&b));
    TN_EACH (web, plan->webs)
        examine_events(plan, web);
    bool any_frozen = false;
    TN_EACH (web, plan->webs) {
        b.web = web;
        TN_TRY(add_web(&b));
        any_frozen |= web->frozen != NULL;
    }
    if (any_frozen)
        tn_refresh_gaps(plan);
    return TN_OK;
}

// ---- Fixed points

static tn_status prepare_queue(tn_plan *plan) {
    tn_arcs arcs = {0};
    TN_RESERVE(plan->arena, arcs, 3 * plan->steps.count);
    for (uint32_t s = 0; s < plan->steps.count; s++) {
        const tn_step *step = &plan->steps.items[s];
        arcs.items[arcs.count++] = (tn_arc){step->from, s};
        arcs.items[arcs.count++] = (tn_arc){step->to, s};
        if (step->kind == TN_STEP_PASS)
            arcs.items[arcs.count++] = (tn_arc){step->phi, s};
    }
    TN_NEW(plan->arena, plan->queue, plan->steps.count);
    TN_NEW(plan->arena, plan->is_queued, plan->steps.count);
    return tn_graph_build(plan->arena, plan->points.count, &arcs, &plan->steps_at);
}

tn_status tn_settle_slowly(tn_plan *plan, const tn_web *web, tn_relax *relax, bool *settled) {
    enum { VISITS_PER_STEP = 64 };
    if (!plan->queue)
        TN_TRY(prepare_queue(plan));
    uint32_t size = web->end_step - web->first_step, head = 0, length = size;
    for (uint32_t i = 0; i < size; i++)
        plan->is_queued[plan->queue[i] = web->first_step + i] = true;
    for (int64_t budget = (int64_t)VISITS_PER_STEP * size; length > 0 && budget > 0; budget--) {
        const tn_step *step = &plan->steps.items[plan->queue[head]];
        plan->is_queued[plan->queue[head]] = false;
        head = (head + 1) % size;
        length--;
        unsigned changed = relax(plan, step);
        for (const uint32_t *end = (uint32_t[]){step->from, step->to, step->phi}; changed;
             changed /= 2, end++) {
            if (!(changed & 1))
                continue;
            budget -= tn_row_size(&plan->steps_at, *end) / 4;
            TN_ROW (s, plan->steps_at, *end)
                if (!plan->is_queued[*s])
                    plan->is_queued[plan->queue[(head + length++) % size] = *s] = true;
        }
    }
    *settled = length == 0;
    return TN_OK;
}
