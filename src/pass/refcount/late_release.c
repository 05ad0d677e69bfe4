// Whether a parameter's release may wait until its function has returned.
//
//     %n = load %tree
//     release %tree          // from here on the object may be dead, and would now live
//     %new = allocate(%n)    // objects: the heap's peak would grow
#include "analysis/escape/routes.h"
#include "pass/refcount/borrow.h"

static const char frees_chain[] =
    "one release might then free a chain that is now freed link by link, and the model does not "
    "say `freeing: iterative`";

// ---- What is done with the object

static tn_objection find_taker(const tn_plan *plan, const tn_web *web) {
    if (web->skip_reason || web->has_mixed_counts)
        return (tn_objection){"its counts cannot be followed"};
    for (uint32_t s = web->first_step; s < web->end_step; s++) {
        const tn_step *step = &plan->steps.items[s];
        if (step->kind == TN_STEP_CAPTURE || step->kind == TN_STEP_CONSUME ||
            step->kind == TN_STEP_MAY_CONSUME)
            return (tn_objection){"it may be stored or consumed", plan->flow.ops[step->position]};
    }
    return (tn_objection){0};
}

// The last release of an object may read what it points to, and the slot would be gone by then.
static tn_status find_escaping_slot(tn_plan *plan, tn_objection *out) {
    enum { FOLLOWED = TN_TO_CAST | TN_TO_VIEW | TN_TO_CHOICE };
    const tn_function *function = plan->flow.function;
    int64_t budget = 16 * (int64_t)plan->flow.position_count;
    tn_trail trail;
    TN_TRY(tn_trail_make(function, plan->arena, &trail));
    for (const tn_op *op = function->root; !out->reason && (op = tn_walk_next(op));) {
        if (!op->role || !(op->role->flags & TN_OP_ON_STACK))
            continue;
        TN_TRY(tn_follow(&trail, op->results, FOLLOWED));
        budget -= trail.uses.count;
        TN_EACH (use, trail.uses) {
            unsigned routes = tn_routes_of(*use);
            if (budget < 0 || (!(routes & FOLLOWED) && routes & (TN_TO_MEMORY | TN_TO_UNKNOWN)))
                *out = (tn_objection){"it may point to a stack slot that escapes", (*use)->owner};
        }
    }
    return TN_OK;
}

// ---- What runs after the release

// A thunk releases its parameters in their order.
static bool is_released_later(const tn_plan *plan, const tn_op *release, const tn_root *root) {
    const tn_flow_value *values = plan->flow.values.items;
    const tn_value *other = values[plan->identity.root[tn_op_input(release, 0)->index]].value;
    return tn_is_spare(plan, other) && other > values[root->value].value;
}

static const char *objection_to(const tn_plan *plan, const tn_op *op, const tn_root *root) {
    const tn_policy *policy = &plan->policy;
    unsigned effects = tn_op_effects(op) & ~policy->ignored_effects;
    if (tn_op_is_count(op) && op->role->counting == plan->runtime) {
        if (op->kind == TN_KIND_RETAIN)
            return NULL;
        if (policy->deaths_are_visible && !is_released_later(plan, op, root))
            return "it would die after another object";
        // The other object may be a link of this one's chain.
        bool repeats = plan->flow.cycle[plan->flow.node_at[op->index]] != TN_NONE;
        bool keeps_order = !repeats && is_released_later(plan, op, root);
        return keeps_order || policy->frees_iteratively ? NULL : frees_chain;
    }
    if (effects & TN_EFFECT_OBSERVE)
        return "it would outlive a test of a count";
    if (effects & (TN_EFFECT_OPAQUE | TN_EFFECT_UNWIND))
        return "it would outlive code that no model describes, or that may throw";
    if (tn_op_manages_heap(op))
        return "it would outlive an allocation or a free";
    if (op->flags & TN_OP_MUST_TAIL)
        return "it would outlive a tail call";
    if (policy->deaths_are_visible &&
        tn_marks_between(plan, op->index, op->index + 1) & TN_MARK_SIDE_EFFECT)
        return "its finalizer would run after another effect";
    return effects & TN_EFFECT_RELEASE && !policy->frees_iteratively ? frees_chain : NULL;
}

// Where the parameter is null nothing lives longer, but the thunk's frame stays on the stack. A
// cycle of tail calls that went through it would overflow.
static const char *objection_if_null(const tn_plan *plan, const tn_op *op, const tn_root *root) {
    (void)plan, (void)root;
    if (!(op->flags & TN_OP_MUST_TAIL) && !(tn_op_effects(op) & TN_EFFECT_OPAQUE))
        return NULL;
    // The compiler may move or drop anything else, and so make the call the last thing done.
    for (const tn_op *later = op->next; later; later = later->next)
        if (later->kind == TN_KIND_RELEASE || later->kind == TN_KIND_UNREACHABLE ||
            tn_op_effects(later) & TN_EFFECT_OPAQUE)
            return NULL;
    return "where it is null, a tail call would take stack";
}

// The position from which the root may have given up its own reference, or TN_NONE.
static uint32_t end_of_reference(const tn_plan *plan, const tn_step *step) {
    const tn_point *points = plan->points.items;
    if (step->kind == TN_STEP_PHI)
        return points[step->phi].position;
    bool is_last = step->kind == TN_STEP_COUNT && step->delta < 0 && !points[step->to].acquired;
    return is_last ? step->position + 1 : TN_NONE;
}

static uint32_t start_of_null(const tn_plan *plan, const tn_step *step) {
    const tn_flow *flow = &plan->flow;
    return step->is_null ? flow->nodes.items[flow->edges.items[step->edge].to].first + 1 : TN_NONE;
}

// Where to start looking, and what for.
typedef struct search {
    uint32_t (*start)(const tn_plan *plan, const tn_step *step);
    const char *(*objection)(const tn_plan *plan, const tn_op *op, const tn_root *root);
} search;

static tn_status look_onwards(tn_plan *plan, const tn_root *root, search how, tn_objection *out) {
    const tn_flow *flow = &plan->flow;
    tn_indices work = {0};
    uint32_t *seen_from; // By node: the first position that has been looked at.
    TN_NEW_NONE(plan->arena, seen_from, flow->nodes.count);
    for (uint32_t s = root->first_step; s < root->end_step; s++)
        if (how.start(plan, &plan->steps.items[s]) != TN_NONE)
            TN_PUSH(plan->arena, work, how.start(plan, &plan->steps.items[s]));
    while (work.count) {
        uint32_t first = TN_POP(work), node = flow->node_at[first - 1];
        uint32_t end = TN_MIN(flow->nodes.items[node].end, seen_from[node]);
        for (uint32_t position = first; position < end; position++) {
            *out =
                (tn_objection){how.objection(plan, flow->ops[position], root), flow->ops[position]};
            if (out->reason)
                return TN_OK;
        }
        if (seen_from[node] == TN_NONE)
            TN_ROW (e, flow->out, node)
                TN_PUSH(plan->arena, work, flow->nodes.items[flow->edges.items[*e].to].first + 1);
        seen_from[node] = TN_MIN(seen_from[node], first);
    }
    return TN_OK;
}

tn_status tn_find_objection(tn_plan *plan, const tn_root *root, bool is_recursive,
                            tn_objection *out) {
    *out = find_taker(plan, &plan->webs.items[root->web]);
    TN_TRY(tn_flow_cycles(&plan->flow));
    if (!out->reason)
        TN_TRY(look_onwards(plan, root, (search){end_of_reference, objection_to}, out));
    if (!out->reason)
        TN_TRY(look_onwards(plan, root, (search){start_of_null, objection_if_null}, out));
    if (!out->reason && is_recursive && !plan->policy.frees_iteratively)
        *out = (tn_objection){frees_chain};
    return out->reason ? TN_OK : find_escaping_slot(plan, out);
}
