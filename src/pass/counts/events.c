// Finds what each operation means to the counted roots. It gets marks for what it may do to any
// root, and an event for each root that is among its operands.
#include "pass/counts/plan.h"
#include "support/partition.h"

// ---- Marks

void tn_mark(tn_plan *plan, uint32_t position, unsigned marks) {
    for (uint32_t at = plan->flow.position_count + position; at > 0; at /= 2)
        plan->marks[at] |= (uint8_t)marks;
}

unsigned tn_marks_between(const tn_plan *plan, uint32_t first, uint32_t end) {
    unsigned marks = 0;
    first += plan->flow.position_count;
    end += plan->flow.position_count;
    for (; first < end; first = (first + 1) / 2, end /= 2)
        marks |= plan->marks[first] | plan->marks[end - 1];
    return marks;
}

void tn_refresh_segments(tn_plan *plan) {
    TN_EACH (step, plan->steps)
        if (step->kind == TN_STEP_SEGMENT)
            step->marks = (uint8_t)tn_marks_between(plan, step->position,
                                                    plan->points.items[step->to].position);
}

static bool is_ours(const tn_plan *plan, const tn_op *op) {
    return op->role && op->role->counting == plan->runtime;
}

static unsigned marks_of(const tn_plan *plan, const tn_op *op, unsigned effects) {
    const tn_policy *policy = &plan->policy;
    if (op->kind == TN_KIND_RELEASE && is_ours(plan, op))
        return TN_MARK_ERASABLE_RELEASE;
    effects &= ~(policy->ignored_effects | TN_EFFECTS_HAZARDS);
    bool borrows = false, passes_unknown = false;
    for (uint32_t i = 0; i < op->operand_count; i++) {
        unsigned mode = op->operands[i].mode;
        borrows |= mode >= TN_MODE_BORROW && mode != TN_MODE_CAPTURE;
        passes_unknown |= mode == TN_MODE_ARGUMENT || mode == TN_MODE_CAPTURE;
    }
    bool uses = effects & TN_EFFECT_USE || borrows;
    if (policy->calls_use_only_operands) {
        // An operand of unknown type may lead to any object.
        bool only_operands = (op->kind == TN_KIND_CALL && !passes_unknown) ||
                             (op->kind == TN_KIND_RETAIN && is_ours(plan, op));
        uses = effects & TN_EFFECT_USE && !only_operands;
    }
    unsigned marks = effects || borrows ? TN_MARK_SIDE_EFFECT : 0;
    // Code that nothing describes may test for a unique reference. It must not see a count of 1
    // where the input had more, so it is treated like a release.
    if (effects & TN_EFFECT_RELEASE ||
        (effects & TN_EFFECT_OPAQUE && policy->opaque_ops_read_counts))
        marks |= TN_MARK_MAY_RELEASE;
    return marks | (uses ? TN_MARK_USE : 0) | (effects & TN_EFFECT_OPAQUE ? TN_MARK_OPAQUE : 0) |
           (effects & TN_EFFECT_OBSERVE ? TN_MARK_OBSERVE : 0) |
           (effects & TN_EFFECT_UNWIND ? TN_MARK_UNWIND : 0);
}

// Fills in `paths_from` in one backward sweep. A back edge leads to a node not yet visited, whose
// facts are still false. So no fact holds within a loop, unless a node reports a failure itself.
static tn_status find_failure_paths(tn_plan *plan) {
    const tn_flow *flow = &plan->flow;
    unsigned releases = TN_MARK_MAY_RELEASE | TN_MARK_ERASABLE_RELEASE | TN_MARK_OBSERVE;
    TN_NEW(plan->arena, plan->paths_from, flow->nodes.count);
    for (uint32_t index = flow->nodes.count; index-- > 0;) {
        const tn_node *node = &flow->nodes.items[index];
        const tn_op *last = tn_flow_last(flow, index);
        bool crashes = last && last->kind == TN_KIND_UNREACHABLE;
        tn_paths paths = {.always_fail = tn_row_size(&flow->out, index) || crashes,
                          .never_release = true};
        TN_ROW (e, flow->out, index) {
            tn_paths onward = plan->paths_from[flow->edges.items[*e].to];
            paths.always_fail &= onward.always_fail;
            paths.never_release &= onward.never_release;
        }
        for (uint32_t s = node->first + 1; plan->policy.failures_leak && s < node->end; s++)
            if (flow->ops[s]->exit.fails)
                paths.always_fail = true;
        if (paths.never_release && tn_marks_between(plan, node->first, node->end) & releases)
            paths.never_release = false;
        plan->paths_from[index] = paths;
    }
    return TN_OK;
}

// ---- Events

typedef struct finder {
    tn_plan *plan;
    TN_VEC(tn_root_event) events;
    tn_arcs events_of; // From a value to its events.
    tn_partition webs; // Of the values.
    bool *is_counted;  // By value, for the leader of a web.
    unsigned effects;  // Of all operations.
} finder;

static bool is_null(const tn_plan *plan, uint32_t value) {
    return plan->flow.values.items[value].value->flags & TN_VALUE_NULL;
}

static tn_status add_event(finder *f, uint32_t value, tn_root_event event) {
    tn_plan *plan = f->plan;
    uint32_t root = plan->identity.root[value];
    if (is_null(plan, root)) {
        if (event.kind == TN_STEP_COUNT)
            TN_PUSH(plan->arena, plan->on_null, plan->flow.ops[event.position]);
        return TN_OK;
    }
    // A root with no counts still matters if it may give up another root's reference.
    if (event.kind == TN_STEP_COUNT ||
        (plan->policy.tracks_aliases && event.kind != TN_STEP_CAPTURE))
        f->is_counted[tn_partition_find(&f->webs, root)] = true;
    TN_PUSH(plan->arena, f->events_of, (tn_arc){root, f->events.count});
    TN_PUSH(plan->arena, f->events, event);
    return TN_OK;
}

static bool is_reserved(const tn_plan *plan, const tn_value *value) {
    const tn_op *definition =
        tn_value_op(plan->flow.values.items[plan->identity.root[value->index]].value);
    return definition && definition->gives.is_reserved;
}

static tn_status add_operands(finder *f, const tn_op *op) {
    const tn_plan *plan = f->plan;
    uint32_t position = op->index;
    if (tn_kind_counts(op->kind) && is_ours(plan, op)) {
        int32_t delta = op->kind == TN_KIND_RELEASE ? -(int32_t)op->amount : (int32_t)op->amount;
        uint8_t kind = op->kind == TN_KIND_ACQUIRE ? TN_STEP_FIXED_RETAIN : TN_STEP_COUNT;
        return add_event(f, tn_op_input(op, 0)->index, (tn_root_event){position, delta, kind});
    }
    bool leaves_region = op->kind == TN_KIND_YIELD && op->block->region == plan->flow.region;
    for (uint32_t i = 0; i < op->operand_count; i++) {
        tn_root_event event = {position, 0, TN_STEP_CAPTURE};
        tn_mode mode = leaves_region ? TN_MODE_CAPTURE : tn_operand_mode(op, i);
        if (i == 0 && tn_op_stores_result(op) && plan->policy.results_are_stored)
            mode = TN_MODE_CONSUME;
        switch (mode) {
        case TN_MODE_DEBUG:
        case TN_MODE_FORWARD: continue;
        case TN_MODE_BORROW: event.kind = TN_STEP_BORROW; break;
        case TN_MODE_CONSUME: event = (tn_root_event){position, -1, TN_STEP_CONSUME}; break;
        case TN_MODE_REDEEM:
            if (is_reserved(plan, tn_op_input(op, i)))
                continue;
            event = (tn_root_event){position, -1, TN_STEP_CONSUME};
            break;
        case TN_MODE_MAY_CONSUME: event = (tn_root_event){position, -1, TN_STEP_MAY_CONSUME}; break;
        case TN_MODE_ARGUMENT:
            if (plan->policy.calls_borrow)
                event.kind = TN_STEP_BORROW;
            break;
        case TN_MODE_CAPTURE: break;
        }
        TN_TRY(add_event(f, tn_op_input(op, i)->index, event));
    }
    return TN_OK;
}

static void join_webs(finder *f) {
    const tn_plan *plan = f->plan;
    const uint32_t *root = plan->identity.root;
    TN_EACH (edge, plan->flow.edges) {
        for (const tn_transfer *t = edge->transfers;
             t && t < edge->transfers + edge->transfer_count; t++) {
            if (t->from == TN_NONE || root[t->to] != t->to || is_null(plan, root[t->from]))
                continue;
            uint32_t a = tn_partition_find(&f->webs, root[t->from]),
                     b = tn_partition_find(&f->webs, t->to);
            tn_partition_join(&f->webs, TN_MIN(a, b), TN_MAX(a, b));
        }
    }
}

// Lists the counted roots web by web, each web's in the order of their definitions.
static tn_status list_roots(finder *f) {
    tn_plan *plan = f->plan;
    const tn_flow *flow = &plan->flow;
    tn_arcs by_position = {0}, by_web = {0};
    tn_graph defined, members;
    uint32_t *web_of, webs = 0;
    TN_NEW_NONE(plan->arena, web_of, flow->values.count);
    TN_NEW_NONE(plan->arena, plan->root_of, flow->values.count);
    for (uint32_t value = 0; value < flow->values.count; value++)
        if (plan->identity.root[value] == value &&
            f->is_counted[tn_partition_find(&f->webs, value)])
            TN_PUSH(plan->arena, by_position, (tn_arc){flow->values.items[value].position, value});
    TN_TRY(tn_graph_build(plan->arena, flow->position_count, &by_position, &defined));
    for (uint32_t i = 0; i < by_position.count; i++) {
        uint32_t *web = &web_of[tn_partition_find(&f->webs, defined.targets[i])];
        *web = *web == TN_NONE ? webs++ : *web;
        TN_PUSH(plan->arena, by_web, (tn_arc){*web, defined.targets[i]});
    }
    TN_TRY(tn_graph_build(plan->arena, webs, &by_web, &members));
    TN_NEW(plan->arena, plan->roots.items, by_web.count);
    TN_NEW(plan->arena, plan->webs.items, webs);
    for (uint32_t web = 0; web < webs; web++) {
        plan->webs.items[plan->webs.count++] =
            (tn_web){.first_root = members.first[web], .end_root = members.first[web + 1]};
        TN_ROW (value, members, web) {
            plan->root_of[*value] = plan->roots.count;
            plan->roots.items[plan->roots.count++] = (tn_root){.value = *value, .web = web};
        }
    }
    return TN_OK;
}

tn_status tn_find_events(tn_plan *plan) {
    const tn_flow *flow = &plan->flow;
    finder f = {.plan = plan};
    TN_NEW(plan->arena, plan->marks, 2 * (size_t)flow->position_count);
    TN_TRY(tn_partition_make(plan->arena, flow->values.count, &f.webs));
    TN_NEW(plan->arena, f.is_counted, flow->values.count);
    join_webs(&f);
    for (uint32_t position = 0, inner = 0; position < flow->position_count; position++) {
        if (!flow->ops[position])
            continue;
        unsigned effects = tn_op_effects(flow->ops[position]);
        f.effects |= effects;
        plan->marks[flow->position_count + position] =
            (uint8_t)marks_of(plan, flow->ops[position], effects);
        TN_TRY(add_operands(&f, flow->ops[position]));
        for (; inner < flow->inner_uses.count && flow->inner_uses.items[inner].from == position;
             inner++)
            TN_TRY(add_event(&f, flow->inner_uses.items[inner].to,
                             (tn_root_event){position, 0, TN_STEP_CAPTURE}));
    }
    for (size_t at = flow->position_count; at-- > 1;)
        plan->marks[at] = plan->marks[2 * at] | plan->marks[2 * at + 1];
    TN_TRY(find_failure_paths(plan));
    if (f.effects & TN_EFFECTS_HAZARDS && plan->policy.failures_leak)
        TN_TRY(tn_find_hazards(plan));
    TN_TRY(list_roots(&f));

    uint32_t kept = 0;
    TN_EACH (arc, f.events_of)
        if (plan->root_of[arc->from] != TN_NONE)
            f.events_of.items[kept++] = (tn_arc){plan->root_of[arc->from], arc->to};
    f.events_of.count = kept;
    plan->events = f.events.items;
    return tn_graph_build(plan->arena, plan->roots.count, &f.events_of, &plan->events_of);
}
