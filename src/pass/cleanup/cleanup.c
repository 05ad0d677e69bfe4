// The cleanup pass: releases what a function still holds when it fails, for a runtime whose
// compiler leaks it.
//
//     %a = call @allocate()
//     cond_br %ok, ^go_on, ^fail
//   ^fail:
//     release %a            // inserted
//     store @error, %status
//     return
//   ^go_on:
//     release %a
//
// Why it is sound. The released references are certain from both sides: every path to the branch
// has acquired them, and every path that succeeds gives them up. They have not been stored, so
// nothing else, such as the exception, can rely on them. The failing path does not name the object,
// and the release stands after the last operation on that path that could use any object. A failure
// that may break an object or point into one keeps its leak: see hazards.c.
//
// What it costs. The live ranges of the refcount pass, and a bounded walk from each edge to a
// failure. The number of releases is bounded by a multiple of the function's size.
#include "analysis/summarise/returned.h"
#include "pass/counts/plan.h"

enum { MAX_WALK = 64, RELEASES_PER_POSITION = 4 };

// References of a root that a failure leaks. They are released on `edge`, or if that is TN_NONE,
// before the return that ends `node`.
typedef struct debt {
    const tn_root *root;
    uint32_t edge, node;
    int32_t references;
} debt;

typedef struct cleaner {
    tn_plan *plan;
    bool *is_past_uses; // By node: all paths from it return, and none may use an object.
    TN_VEC(debt) debts;
    int64_t budget;
} cleaner;

// ---- Where a release may stand

static bool is_on_stack(const tn_value *address) {
    const tn_op *maker = tn_value_op(address);
    return maker && maker->storage.place == TN_ON_STACK;
}

static bool may_use_objects(const tn_op *op) {
    if (op->kind == TN_KIND_RELEASE || op->exit.fails || !tn_op_effects(op))
        return false;
    bool only_touches_stack = false;
    for (const tn_use *use = op->operands; use < op->operands + op->operand_count; use++)
        if (use->access == TN_ACCESS_READ || use->access == TN_ACCESS_WRITE)
            only_touches_stack = is_on_stack(use->value) && !op->callee;
    return !only_touches_stack || tn_op_effects(op) != TN_EFFECT_USE;
}

static bool returns(const tn_flow *flow, uint32_t node) {
    return tn_flow_last(flow, node) && tn_flow_last(flow, node)->kind == TN_KIND_RETURN;
}

// Fills in `is_past_uses` in one backward sweep, so it is false in every loop.
static tn_status find_nodes_past_uses(cleaner *c) {
    const tn_flow *flow = &c->plan->flow;
    TN_NEW(c->plan->arena, c->is_past_uses, flow->nodes.count);
    for (uint32_t index = flow->nodes.count; index-- > 0;) {
        const tn_node *node = &flow->nodes.items[index];
        bool is_past_uses = tn_row_size(&flow->out, index) || returns(flow, index);
        TN_ROW (e, flow->out, index)
            is_past_uses &= c->is_past_uses[flow->edges.items[*e].to];
        for (uint32_t position = node->first + 1; position < node->end && is_past_uses; position++)
            is_past_uses = !may_use_objects(flow->ops[position]);
        c->is_past_uses[index] = is_past_uses;
    }
    return TN_OK;
}

// Follows each path from a failure's edge to the first place after all uses of objects, and plans
// the release there. Sets `*is_unplaced` if another path joins first, or if the walk gets too long.
static tn_status place_debt(cleaner *c, debt owed, bool *is_unplaced) {
    const tn_flow *flow = &c->plan->flow;
    const tn_value *value = flow->values.items[owed.root->value].value;
    uint32_t edges[MAX_WALK] = {owed.edge}, count = 1;
    for (uint32_t i = 0; i < count; i++) {
        const tn_edge *edge = &flow->edges.items[edges[i]];
        bool is_here = c->is_past_uses[edge->to] && tn_flow_can_place(flow, edge, value);
        bool goes_on = !is_here && tn_row_size(&flow->in, edge->to) == 1 &&
                       count + tn_row_size(&flow->out, edge->to) <= MAX_WALK;
        if (is_here || (goes_on && returns(flow, edge->to))) {
            owed.edge = is_here ? edges[i] : TN_NONE;
            owed.node = edge->to;
            c->budget -= owed.references;
            TN_PUSH(c->plan->arena, c->debts, owed);
        } else if (goes_on) {
            TN_ROW (e, flow->out, edge->to)
                edges[count++] = *e;
        } else {
            *is_unplaced = true;
        }
    }
    return TN_OK;
}

// ---- Which references are certain

// Whether the call's status is tested only by the branch that ends its block, and that branch has
// an edge to a failure. The call's result then exists on the branch's other edges. Uses by phis,
// and on paths that fail anyway, are ignored. A status with no uses at all is settled too.
static bool is_status_settled(const tn_plan *plan, const tn_op *call) {
    const tn_flow *flow = &plan->flow;
    const tn_op *branch = call->block->last;
    bool is_tested = false, may_fail = false;
    for (const tn_use *use = call->result_count ? call->results->uses : NULL; use;
         use = use->next) {
        const tn_op *op = use->owner;
        if (op->kind == TN_KIND_PHI || !tn_flow_has(flow, op) ||
            plan->paths_from[flow->node_at[op->index]].always_fail)
            continue;
        if (op != branch && !(op->result_count == 1 && tn_value_has_one_use(op->results) &&
                              op->results->uses->owner == branch))
            return false;
        is_tested = true;
    }
    TN_ROW (e, flow->out, flow->node_at[branch->index])
        may_fail |= plan->paths_from[flow->edges.items[*e].to].always_fail;
    return is_tested ? may_fail : !call->result_count || !call->results->uses;
}

// Whether the root's references come from a known place: a callee's result, an owned or held value,
// or a phi with no undefined input. Any other root may be a second name for a value whose reference
// was stored.
static bool has_known_source(const tn_plan *plan, const tn_root *root) {
    const tn_flow *flow = &plan->flow;
    const tn_flow_value *defined = &flow->values.items[root->value];
    if (tn_is_callee_result(plan, defined->value)) {
        const tn_op *call = tn_call_of_result(defined->value->op);
        return call && is_status_settled(plan, call);
    }
    if (!plan->points.items[root->first_point].is_phi)
        return defined->value->owned || plan->is_held[root->value];
    TN_ROW (e, flow->in, flow->node_at[defined->position]) {
        uint32_t input = plan->identity.root[flow->edges.items[*e].transfers[defined->phi].from];
        if (flow->values.items[input].value->flags & TN_VALUE_UNDEFINED)
            return false;
    }
    return true;
}

// The reason why no release of the web's values may be added, or TN_REASON_NONE.
static tn_reason find_doubt(const tn_plan *plan, const tn_web *web) {
    if (web->skip_reason)
        return web->skip_reason;
    if (web->has_mixed_counts)
        return TN_REASON_MIXED_RELEASES;
    for (uint32_t r = web->first_root; r < web->end_root; r++)
        if (!has_known_source(plan, &plan->roots.items[r]))
            return TN_REASON_SOURCE_UNKNOWN;
    for (uint32_t s = web->first_step; s < web->end_step; s++) {
        const tn_step *step = &plan->steps.items[s];
        if (step->kind == TN_STEP_CAPTURE && web->end_root > web->first_root + 1)
            return TN_REASON_ALIAS_STORED;
        if (tn_gives_up_unacquired(plan, step))
            return TN_REASON_REFERENCE_UNKNOWN;
    }
    return TN_REASON_NONE;
}

// Whether `step` is the edge taken when the call that defines the root fails. No result exists
// there.
static bool is_own_failure(const tn_plan *plan, const tn_step *step) {
    const tn_flow *flow = &plan->flow;
    const tn_value *value = flow->values.items[plan->roots.items[step->root].value].value;
    const tn_op *call = tn_is_callee_result(plan, value) ? tn_call_of_result(value->op) : NULL;
    return call && flow->node_at[call->block->last->index] == flow->edges.items[step->edge].from;
}

static tn_status explain_leak(tn_plan *plan, const tn_step *step, tn_reason doubt) {
    const tn_value *value = plan->flow.values.items[plan->roots.items[step->root].value].value;
    const tn_op *branch = tn_flow_last(&plan->flow, plan->flow.edges.items[step->edge].from);
    return branch ? TN_REMARK(plan->pass, doubt, branch, .value = value) : TN_OK;
}

static tn_status find_debts(cleaner *c, const tn_web *web) {
    tn_plan *plan = c->plan;
    tn_reason web_doubt = find_doubt(plan, web);
    // The refcount pass erases the counts of a held parameter, and the leak with them.
    if (web->end_root == web->first_root + 1 &&
        plan->is_held[plan->roots.items[web->first_root].value])
        return TN_OK;
    for (uint32_t s = web->first_step; s < web->end_step; s++) {
        const tn_step *step = &plan->steps.items[s];
        const tn_point *from = &plan->points.items[step->from];
        debt owed = {&plan->roots.items[step->root], step->edge, TN_NONE,
                     TN_MIN(from->acquired, from->to_release)};
        if (!step->enters_failure || step->is_null || step->to != web->first_point ||
            !owed.references || !owed.root->takes_release || is_own_failure(plan, step))
            continue;
        tn_reason doubt = web_doubt                  ? web_doubt
                          : tn_must_leak(plan, step) ? TN_REASON_UNSAFE_AFTER_FAILURE
                          : from->escape             ? TN_REASON_STORED_BEFORE_FAILURE
                          : c->budget < 0            ? TN_REASON_TOO_MANY_LEAKS
                                                     : TN_REASON_NONE;
        bool is_unplaced = false;
        if (!doubt)
            TN_TRY(place_debt(c, owed, &is_unplaced));
        if (doubt || is_unplaced)
            TN_TRY(explain_leak(plan, step, doubt ? doubt : TN_REASON_USED_AFTER_JOIN));
    }
    return TN_OK;
}

// ---- The edit

static tn_status release_debts(const cleaner *c) {
    tn_plan *plan = c->plan;
    tn_place *places;
    TN_NEW(plan->arena, places, plan->flow.edges.count);
    TN_EACH (owed, c->debts) {
        tn_place place;
        tn_op *release;
        if (owed->edge == TN_NONE) {
            place = tn_before(tn_flow_last(&plan->flow, owed->node));
        } else {
            if (!places[owed->edge].block)
                TN_TRY(tn_flow_place(&plan->flow, &plan->flow.edges.items[owed->edge],
                                     &places[owed->edge]));
            place = places[owed->edge];
        }
        for (int32_t i = 0; i < owed->references; i++) {
            TN_TRY(tn_build_count(place, plan->webs.items[owed->root->web].release,
                                  plan->flow.values.items[owed->root->value].value, &release));
            plan->pass->counters[TN_RELEASES_INSERTED]++;
            TN_TRY(TN_REMARK(plan->pass, TN_REASON_RELEASE_ADDED, release));
        }
    }
    return TN_OK;
}

static tn_status clean_up(tn_pass *pass, const tn_counting *runtime) {
    tn_plan plan;
    cleaner c = {&plan};
    TN_TRY(tn_plan_start(pass, pass->function->root->regions, runtime, &plan));
    if (plan.flow.doubt || plan.flow.suspends || plan.flow.is_rigid)
        return TN_OK;
    c.budget = (int64_t)RELEASES_PER_POSITION * plan.flow.position_count;
    TN_TRY(tn_find_references(&plan));
    TN_TRY(find_nodes_past_uses(&c));
    TN_EACH (web, plan.webs)
        TN_TRY(find_debts(&c, web));
    return release_debts(&c);
}

tn_status tn_run_cleanup(tn_pass *pass) {
    const tn_counting *runtime = NULL;
    bool may_fail = false;
    if (!(pass->function->has.kinds & 1U << TN_KIND_RELEASE))
        return TN_OK;
    for (const tn_op *op = pass->function->root; (op = tn_walk_next(op));) {
        may_fail |= op->exit.fails;
        if (!runtime && op->kind == TN_KIND_RELEASE &&
            tn_policy_for(op->role->counting).cleans_up_failures)
            runtime = op->role->counting;
    }
    return runtime && may_fail ? clean_up(pass, runtime) : TN_OK;
}
