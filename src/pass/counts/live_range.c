// Builds each root's live range: points, joined by the steps that matter to that root.
#include "pass/counts/plan.h"

#include <stdlib.h>

// The budget, in nodes of the flow graph. All live ranges together may span FREE_NODES, and more
// for each position and each event.
enum { NODES_PER_POSITION = 8, NODES_PER_EVENT = 8, FREE_NODES = 1 << 19 };

// On this edge, a root is the input of the root `phi`.
typedef struct phi_input {
    uint32_t edge, phi;
} phi_input;

// A step, and the node or the root that it leads to, whose points are not yet built.
typedef struct fixup {
    uint32_t step, target;
} fixup;

typedef struct builder {
    tn_plan *plan;
    tn_web *web;
    tn_root *root;
    uint32_t index; // Of the root.
    int64_t budget;

    TN_VEC(phi_input) phi_inputs;
    tn_graph phi_inputs_of; // From each root, in the order of the nodes and of their edges.
    uint32_t *live_in;      // By node: the last root that was live into it.
    uint32_t *entry;        // By node: that root's point at the node's entry.
    tn_indices nodes;       // Where the root is live.
    TN_VEC(fixup) to_nodes, to_phis; // For the current root, and for the current web.

    const uint32_t *event, *end_event, *phi_input, *end_phi_input; // Not yet added.
    uint32_t point;                     // Where the live range has got to.
    uint32_t first_borrow, last_borrow; // Positions that no segment has covered yet.
} builder;

static const tn_flow_value *value_of(const tn_plan *plan, const tn_root *root) {
    return &plan->flow.values.items[root->value];
}

static tn_status find_phi_inputs(builder *b) {
    tn_plan *plan = b->plan;
    const tn_flow *flow = &plan->flow;
    tn_arcs by_root = {0};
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
            if (flow->nodes.items[edge->to].is_off_resume)
                web->skip_reason = TN_REASON_USED_AFTER_SUSPEND;
            if (source == TN_NONE)
                continue;
            TN_PUSH(plan->arena, by_root, (tn_arc){source, b->phi_inputs.count});
            TN_PUSH(plan->arena, b->phi_inputs, (phi_input){e, phi});
        }
    }
    return tn_graph_build(plan->arena, plan->roots.count, &by_root, &b->phi_inputs_of);
}

// ---- Live ranges

// `home` is the node that defines the root.
static tn_status mark_live(builder *b, uint32_t node, uint32_t home) {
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

// Sorts a sparse set, and reads a dense one back from `live_in`.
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

// Lists the nodes that lie between the root's definition and some use, except the defining node.
static tn_status find_live_nodes(builder *b) {
    const tn_plan *plan = b->plan;
    const tn_flow *flow = &plan->flow;
    uint32_t defined = value_of(plan, b->root)->position, home = flow->node_at[defined];
    b->nodes.count = 0;
    TN_ROW (e, plan->events_of, b->index) {
        const tn_root_event *event = &plan->events[*e];
        uint32_t node = flow->node_at[event->position];
        b->budget += NODES_PER_EVENT;
        if (event->position <= defined)
            b->web->skip_reason = TN_REASON_USED_BEFORE_DEFINITION;
        else if (!flow->nodes.items[node].is_off_resume)
            TN_TRY(mark_live(b, node, home));
        else if (event->kind != TN_STEP_CONSUME)
            b->web->skip_reason = TN_REASON_USED_AFTER_SUSPEND;
    }
    TN_ROW (p, b->phi_inputs_of, b->index)
        TN_TRY(mark_live(b, flow->edges.items[b->phi_inputs.items[*p].edge].from, home));
    for (uint32_t i = 0; i < b->nodes.count && !b->web->skip_reason; i++) {
        uint32_t node = b->nodes.items[i];
        b->budget -= tn_row_size(&flow->out, node) + tn_row_size(&flow->in, node) / 2;
        if (node < home)
            b->web->skip_reason = TN_REASON_USED_BEFORE_DEFINITION;
        else if (b->budget < 0)
            b->web->skip_reason = TN_REASON_TOO_MANY_VALUES;
        else
            TN_ROW (e, flow->in, node)
                TN_TRY(mark_live(b, flow->edges.items[*e].from, home));
    }
    b->budget = TN_MAX(b->budget, 0);
    if (!b->web->skip_reason)
        sort_nodes(b, home);
    return TN_OK;
}

// ---- Steps

static tn_status add_point(builder *b, uint32_t position) {
    b->point = b->plan->points.count;
    TN_PUSH(b->plan->arena, b->plan->points, (tn_point){.position = position});
    return TN_OK;
}

// Adds a step from the current point to a new one before `position`.
static TN_INLINE tn_status add_step(builder *b, tn_step step, uint32_t position) {
    TN_PUSH(b->plan->arena, b->plan->steps, step);
    tn_step *added = &TN_LAST(b->plan->steps);
    added->from = b->point;
    added->to = b->plan->points.count;
    added->root = b->index;
    return add_point(b, position);
}

// Extends the live range up to `position`.
static TN_INLINE tn_status add_segment(builder *b, uint32_t position) {
    tn_point *point = &b->plan->points.items[b->point];
    if (point->position >= position)
        return TN_OK;
    tn_step segment = {.kind = TN_STEP_SEGMENT,
                       .position = point->position,
                       .marks = (uint8_t)tn_marks_between(b->plan, point->position, position),
                       .is_borrowed = b->first_borrow < position};
    if (segment.is_borrowed)
        b->first_borrow = b->last_borrow >= position ? b->last_borrow : TN_NONE;
    return add_step(b, segment, position);
}

static tn_status add_events(builder *b, const tn_node *node) {
    const tn_plan *plan = b->plan;
    b->first_borrow = TN_NONE;
    for (; b->event < b->end_event && plan->events[*b->event].position < node->end; b->event++) {
        const tn_root_event *event = &plan->events[*b->event];
        if (event->position < node->first)
            continue; // It runs after a suspend, and `initial_references` accounts for it.
        if (event->kind == TN_STEP_BORROW) {
            b->first_borrow = TN_MIN(b->first_borrow, event->position);
            b->last_borrow = event->position;
            continue;
        }
        // An operation other than a count also starts the next segment, so its marks apply there.
        TN_TRY(add_segment(b, event->position));
        tn_step step = {.kind = event->kind, .delta = event->delta, .position = event->position};
        TN_TRY(add_step(b, step,
                        event->kind == TN_STEP_COUNT ? event->position + 1 : event->position));
    }
    return TN_OK;
}

static bool feeds_phi(const builder *b, uint32_t edge) {
    return b->phi_input < b->end_phi_input && b->phi_inputs.items[*b->phi_input].edge == edge;
}

// Adds the edge, and then a step for each phi that the root feeds on it.
static tn_status add_edge(builder *b, uint32_t index, uint32_t exit) {
    tn_plan *plan = b->plan;
    const tn_edge *edge = &plan->flow.edges.items[index];
    uint32_t position = plan->points.items[exit].position;
    tn_step step = {.kind = TN_STEP_EDGE, .edge = index};
    step.is_null = edge->empty != TN_NONE && plan->identity.root[edge->empty] == b->root->value;
    step.enters_failure =
        plan->paths_from[edge->to].always_fail && !plan->paths_from[edge->from].always_fail;
    step.is_placeable = tn_flow_can_place(&plan->flow, edge, value_of(plan, b->root)->value);
    b->point = exit;
    for (; feeds_phi(b, index); b->phi_input++) {
        TN_TRY(add_step(b, step, position));
        step = (tn_step){.kind = TN_STEP_PHI};
        TN_PUSH(plan->arena, b->to_phis,
                (fixup){plan->steps.count, b->phi_inputs.items[*b->phi_input].phi});
    }
    TN_PUSH(plan->arena, b->to_nodes, (fixup){plan->steps.count, edge->to});
    TN_PUSH(plan->arena, plan->steps, step);
    tn_step *last = &TN_LAST(plan->steps);
    last->from = b->point;
    last->root = b->index;
    return TN_OK;
}

static tn_status add_node(builder *b, uint32_t index, uint32_t position) {
    const tn_flow *flow = &b->plan->flow;
    const tn_node *node = &flow->nodes.items[index];
    TN_TRY(add_point(b, position + 1));
    b->entry[index] = b->point;
    TN_TRY(add_events(b, node));
    bool goes_on = b->phi_input < b->end_phi_input &&
                   flow->edges.items[b->phi_inputs.items[*b->phi_input].edge].from == index;
    TN_ROW (e, flow->out, index)
        goes_on |= b->live_in[flow->edges.items[*e].to] == b->index;
    if (!goes_on) {
        if (b->first_borrow != TN_NONE)
            TN_TRY(add_segment(b, b->last_borrow + 1));
        b->plan->points.items[b->point].is_end = true;
        return TN_OK;
    }
    TN_TRY(add_segment(b, node->end));
    uint32_t exit = b->point;
    TN_ROW (e, flow->out, index)
        if (!flow->edges.items[*e].is_off_resume)
            TN_TRY(add_edge(b, *e, exit));
    return TN_OK;
}

static tn_status add_live_range(builder *b) {
    tn_plan *plan = b->plan;
    tn_root *root = b->root;
    const tn_flow_value *value = value_of(plan, root);
    if (value->value->flags & TN_VALUE_PINNED)
        b->web->skip_reason = TN_REASON_NAME_AMBIGUOUS;
    TN_TRY(find_live_nodes(b));
    if (b->web->skip_reason)
        return TN_OK;
    b->event = plan->events_of.targets + plan->events_of.first[b->index];
    b->end_event = b->event + tn_row_size(&plan->events_of, b->index);
    b->phi_input = b->phi_inputs_of.targets + b->phi_inputs_of.first[b->index];
    b->end_phi_input = b->phi_input + tn_row_size(&b->phi_inputs_of, b->index);

    root->takes_retain = b->web->retain && tn_can_count(b->web->retain, value->value);
    root->takes_release = b->web->release && tn_can_count(b->web->release, value->value);
    b->to_nodes.count = 0;
    root->first_point = plan->points.count;
    root->first_step = plan->steps.count;
    TN_TRY(add_node(b, plan->flow.node_at[value->position], value->position));
    TN_EACH (node, b->nodes)
        TN_TRY(add_node(b, *node, plan->flow.nodes.items[*node].first));
    root->end_point = plan->points.count;
    root->end_step = plan->steps.count;
    TN_EACH (edge, b->to_nodes) {
        bool is_live = b->live_in[edge->target] == b->index;
        plan->steps.items[edge->step].to = is_live ? b->entry[edge->target] : b->web->first_point;
    }
    for (uint32_t s = root->first_step; s < root->end_step; s++)
        b->web->passes_null_test |=
            plan->steps.items[s].is_null && plan->steps.items[s].to != b->web->first_point;
    return TN_OK;
}

// ---- Webs

// Whether the phi has an input on every edge, so that a deficit can reach it.
static bool has_all_inputs(const tn_flow *flow, const tn_flow_value *value) {
    if (value->phi == TN_NONE)
        return false;
    TN_ROW (e, flow->in, flow->node_at[value->position])
        if (flow->edges.items[*e].transfers[value->phi].from == TN_NONE)
            return false;
    return true;
}

// Sets the web's flags. Erasing a precise release beside an imprecise one would let the object die
// too early, so such a release is treated as an operation that consumes.
static void examine_events(tn_plan *plan, tn_web *web) {
    const uint32_t *first = plan->events_of.targets + plan->events_of.first[web->first_root];
    const uint32_t *end = plan->events_of.targets + plan->events_of.first[web->end_root];
    bool has_precise = false, has_imprecise = false;
    const tn_role *roles[2] = {NULL, NULL}; // Of the retains, and of the releases.
    for (const uint32_t *e = first; e < end; e++) {
        const tn_root_event *event = &plan->events[*e];
        web->is_exposed |= event->kind == TN_STEP_CAPTURE || event->kind == TN_STEP_MAY_CONSUME;
        web->has_amounts |= abs(event->delta) > 1;
        if (event->kind != TN_STEP_COUNT)
            continue;
        const tn_op *op = plan->flow.ops[event->position];
        const tn_role **role = &roles[event->delta < 0];
        web->has_mixed_counts |= *role && *role != op->role && !op->count.takes_any_type;
        *role = op->role;
        if (event->delta >= 0)
            continue;
        if (op->count.is_precise)
            has_precise = true;
        else
            has_imprecise = true;
    }
    for (const uint32_t *e = first; e < end && has_precise && has_imprecise; e++) {
        tn_root_event *event = &plan->events[*e];
        if (event->kind == TN_STEP_COUNT && plan->flow.ops[event->position]->count.is_precise) {
            event->kind = TN_STEP_CONSUME;
            tn_mark(plan, event->position, TN_MARK_MAY_RELEASE | TN_MARK_USE | TN_MARK_SIDE_EFFECT);
        }
    }
    for (const uint32_t *e = first; e < end; e++) {
        tn_op *op = plan->flow.ops[plan->events[*e].position];
        tn_op **kind = op->kind == TN_KIND_RETAIN ? &web->retain : &web->release;
        if (plan->events[*e].kind == TN_STEP_COUNT && !*kind && op->amount == 1 && !op->label_count)
            *kind = op;
    }
    web->is_precise = (has_precise && !has_imprecise) || plan->policy.deaths_are_visible;
}

// Gives up on a web. Its counts stay, and nothing is known of the references that its operations
// give up or rely on. So they are marked as able to use or give up those of any other root.
static void skip_web(tn_plan *plan, tn_web *web) {
    plan->points.count = web->first_point;
    plan->steps.count = web->first_step;
    for (uint32_t r = web->first_root; r < web->end_root; r++) {
        tn_root *root = &plan->roots.items[r];
        root->first_point = root->end_point = root->first_step = root->end_step = 0;
        TN_ROW (e, plan->events_of, r) {
            unsigned gives_up =
                plan->policy.tracks_aliases ? TN_MARK_ALIAS_RELEASE : TN_MARK_MAY_RELEASE;
            tn_mark(plan, plan->events[*e].position,
                    TN_MARK_USE | (plan->events[*e].delta < 0 ? gives_up : 0));
        }
    }
}

static tn_status add_web(builder *b) {
    tn_plan *plan = b->plan;
    tn_web *web = b->web;
    web->first_point = plan->points.count;
    web->first_step = plan->steps.count;
    b->to_phis.count = 0;
    // Where a root is dead at the end of an edge, its live range leads to this point.
    TN_PUSH(plan->arena, plan->points, (tn_point){.is_end = true});
    for (b->index = web->first_root; b->index < web->end_root && !web->skip_reason; b->index++) {
        b->root = &plan->roots.items[b->index];
        TN_TRY(add_live_range(b));
    }
    if (web->skip_reason)
        skip_web(plan, web);
    web->end_point = plan->points.count;
    web->end_step = plan->steps.count;
    if (web->skip_reason)
        return TN_OK;
    TN_EACH (input, b->to_phis)
        plan->steps.items[input->step].phi = plan->roots.items[input->target].first_point;
    for (uint32_t r = web->first_root; r < web->end_root; r++)
        plan->points.items[plan->roots.items[r].first_point].is_phi =
            has_all_inputs(&plan->flow, value_of(plan, &plan->roots.items[r]));
    return TN_OK;
}

tn_status tn_build_live_ranges(tn_plan *plan) {
    const tn_flow *flow = &plan->flow;
    builder b = {.plan = plan,
                 .budget = FREE_NODES + (int64_t)NODES_PER_POSITION * flow->position_count};
    TN_NEW_NONE(plan->arena, b.live_in, flow->nodes.count);
    TN_NEW(plan->arena, b.entry, flow->nodes.count);
    TN_RESERVE(plan->arena, plan->points, 4 * flow->position_count);
    TN_RESERVE(plan->arena, plan->steps, 4 * flow->position_count);
    TN_TRY(find_phi_inputs(&b));
    TN_EACH (web, plan->webs)
        examine_events(plan, web);
    bool any_skipped = false;
    TN_EACH (web, plan->webs) {
        b.web = web;
        TN_TRY(add_web(&b));
        any_skipped |= web->skip_reason != TN_REASON_NONE;
    }
    if (any_skipped)
        tn_refresh_segments(plan);
    return TN_OK;
}
