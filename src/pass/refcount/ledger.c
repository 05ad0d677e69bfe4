// Counts the references that each root certainly has: forwards, those that it has acquired, and
// backwards, those that it will give up. Unless every transfer is known, only both together are
// evidence. A retain may pay for a store, and a release may give up what a callee acquired later.
#include "pass/refcount/strand.h"

static int32_t plus(int32_t count, int32_t delta) {
    return count >= TN_MANY ? TN_MANY : TN_MIN(TN_MAX(count + delta, 0), TN_MANY - 1);
}

// Whether the root may lose any number of references at `step`, with nothing to show for it.
static bool ends_evidence(const tn_plan *plan, const tn_step *step) {
    const tn_counting *counting = plan->counting;
    // Once others know of the object, any retain may pay for a reference that they give up.
    unsigned others = TN_MARK_BARRIER | TN_MARK_RELEASE | TN_MARK_OPAQUE;
    if (counting->transfers_known)
        return step->kind == TN_STEP_CAPTURE || step->marks & TN_MARK_STEAL ||
               (plan->points.items[step->from].escape && step->marks & others);
    // A callee that is seen to do more than borrow is not taken on the model's word.
    if (step->kind == TN_STEP_CAPTURE && tn_op_summary(plan->flow.ops[step->slot]))
        return true;
    return !counting->stays_with_names &&
           (step->kind == TN_STEP_CAPTURE || step->marks & TN_MARK_OPAQUE);
}

// What a function holds at a branch does not depend on which way it goes. So an edge to a failure,
// which may leak, says nothing, and nor does one on which there is no object.
static inline unsigned relax_owed(tn_plan *plan, const tn_step *step) {
    tn_point *points = plan->points.items;
    int32_t owed = points[step->to].owed;
    if (step->is_doomed || step->is_empty)
        return 0;
    if (step->kind == TN_STEP_PASS)
        owed = points[step->phi].owed >= TN_MANY ? TN_MANY : plus(owed, points[step->phi].owed);
    else if (step->kind != TN_STEP_MAY_TAKE)
        owed = ends_evidence(plan, step) ? 0 : plus(owed, -step->delta);
    return tn_lower(&points[step->from].owed, owed, TN_CHANGED_FROM);
}

// The references that a phi takes from each of its inputs.
static int32_t share_of(const tn_plan *plan, const tn_point *phi) {
    return plan->counting->transfers_known ? 1 : phi->owed;
}

static unsigned spread(tn_point *point, unsigned escape, unsigned flag) {
    if (!(escape & ~point->escape))
        return 0;
    point->escape |= (uint8_t)escape;
    return flag;
}

static inline unsigned relax_acquired(tn_plan *plan, const tn_step *step) {
    tn_point *points = plan->points.items;
    int32_t acquired = points[step->from].acquired, delta = step->delta;
    unsigned escape = points[step->from].escape, changed = 0;
    if (step->kind == TN_STEP_PASS) {
        delta = -share_of(plan, &points[step->phi]);
        changed = tn_lower(&points[step->phi].acquired, acquired, TN_CHANGED_PHI) |
                  spread(&points[step->phi], escape, TN_CHANGED_PHI);
    } else if (step->kind == TN_STEP_CAPTURE) {
        escape |= TN_ESCAPED | (plan->flow.ops[step->slot]->kind == TN_KIND_CALL ? 0 : TN_STORED);
    }
    acquired = ends_evidence(plan, step) ? 0 : plus(acquired, delta);
    return changed | tn_lower(&points[step->to].acquired, acquired, TN_CHANGED_TO) |
           spread(&points[step->to], escape, TN_CHANGED_TO);
}

static tn_status fill_owed(tn_plan *plan, const tn_web *web) {
    tn_point *first = plan->points.items + web->first_point;
    tn_point *end = plan->points.items + web->end_point;
    bool settled, never_ends = false;
    for (tn_point *point = first; point < end; point++)
        point->owed = point->is_fixed ? 0 : TN_MANY;
    TN_TRY(tn_settle(plan, web, relax_owed, true, &settled));
    for (tn_point *point = first; point < end; point++) {
        never_ends |= point->owed >= TN_MANY;
        point->owed = point->owed >= TN_MANY ? 0 : point->owed;
    }
    if (settled && never_ends)
        TN_TRY(tn_settle(plan, web, relax_owed, true, &settled));
    for (tn_point *point = first; point < end && !settled; point++)
        point->owed = 0;
    return TN_OK;
}

static bool is_parameter(const tn_plan *plan, const tn_value *value) {
    const tn_function *function = plan->flow.function;
    return value->kind == TN_VALUE_ARGUMENT && plan->flow.region->owner == function->root &&
           value->block == plan->flow.region->first;
}

static int32_t born_with(const tn_plan *plan, uint32_t index) {
    const tn_root *root = &plan->roots.items[index];
    const tn_flow_value *born = &plan->flow.values.items[root->value];
    const tn_point *point = &plan->points.items[root->first_point];
    int32_t owned = born->value->owned;
    if (point->is_phi)
        owned = share_of(plan, point);
    else if (is_parameter(plan, born->value) && plan->counting->arguments == TN_ARGUMENTS_OWNED)
        // What was only lent is safe for as long as the caller waits.
        owned = !(born->value->flags & TN_VALUE_LENT && plan->flow.suspends && point->owed == 0);
    else if (born->slot == 0 && !is_parameter(plan, born->value))
        owned = 0;
    // What a coroutine returns, its caller may give up from the first suspend on.
    TN_ROW (e, plan->events_of, index)
        if (plan->flow.suspends &&
            plan->flow.nodes.items[plan->flow.node_at[plan->events[*e].slot]].is_aside)
            owned = plus(owned, plan->events[*e].delta);
    return owned;
}

static tn_status fill_acquired(tn_plan *plan, tn_web *web) {
    tn_point *first = plan->points.items + web->first_point;
    tn_point *end = plan->points.items + web->end_point;
    bool settled;
    for (tn_point *point = first + 1; point < end; point++)
        point->acquired = TN_MANY;
    for (uint32_t r = web->first_root; r < web->end_root; r++) {
        tn_point *born = &plan->points.items[plan->roots.items[r].first_point];
        born->acquired = born_with(plan, r);
        web->is_exposed |= born->acquired == 0;
        const tn_value *value = plan->flow.values.items[plan->roots.items[r].value].value;
        if (plan->counting->transfers_known && !born->is_phi && !value->owned &&
            !is_parameter(plan, value))
            born->escape = TN_ESCAPED;
    }
    TN_TRY(tn_settle(plan, web, relax_acquired, false, &settled));
    for (tn_point *point = first; point < end; point++) {
        if (!settled || point->acquired >= TN_MANY) {
            point->acquired = 0;
            point->escape = TN_ESCAPED | TN_STORED;
        }
    }
    return TN_OK;
}

// ---- References that are given up without having been acquired

static bool overdraws(const tn_plan *plan, const tn_step *step) {
    const tn_point *points = plan->points.items;
    int32_t taken = step->kind == TN_STEP_PASS ? share_of(plan, &points[step->phi]) : -step->delta;
    return points[step->from].acquired < taken;
}

// Such a reference may be another root's, which then has one fewer than it seems.
static bool mark_steals(tn_plan *plan) {
    bool any = false;
    TN_EACH (step, plan->steps) {
        if (step->kind <= TN_STEP_MAY_TAKE && overdraws(plan, step)) {
            tn_mark(plan, step->slot, TN_MARK_STEAL);
            any = true;
        }
    }
    return any;
}

static bool root_overdraws(const tn_plan *plan, const tn_root *root) {
    for (uint32_t s = root->first_step; s < root->end_step; s++)
        if (overdraws(plan, &plan->steps.items[s]))
            return true;
    return false;
}

// A parameter is not held after all where the function gives up a reference to it that it did not
// take: directly, or through a phi that got all that it asked of its inputs.
static tn_status find_held_parameters(tn_plan *plan) {
    const tn_flow *flow = &plan->flow;
    TN_NEW(plan->arena, plan->is_held, flow->values.count);
    for (uint32_t v = 0; v < flow->values.count; v++) {
        const tn_value *value = flow->values.items[v].value;
        plan->is_held[v] =
            value->flags & TN_VALUE_NULL ||
            (is_parameter(plan, value) && !flow->suspends &&
             (value->flags & TN_VALUE_HELD || plan->counting->arguments == TN_ARGUMENTS_HELD));
    }
    TN_EACH (web, plan->webs) {
        const tn_root *first = plan->roots.items + web->first_root;
        const tn_root *end = plan->roots.items + web->end_root;
        bool is_doubted = web->frozen != NULL;
        for (const tn_root *root = first; root < end && !is_doubted; root++) {
            const tn_point *born = &plan->points.items[root->first_point];
            is_doubted = born->is_phi && born->acquired >= share_of(plan, born) &&
                         root_overdraws(plan, root);
        }
        for (const tn_root *root = first; root < end; root++)
            if (plan->is_held[root->value] && (is_doubted || root_overdraws(plan, root)))
                plan->is_held[root->value] = false;
    }
    return TN_OK;
}

tn_status tn_fill_ledgers(tn_plan *plan) {
    bool is_known = plan->counting->transfers_known;
    TN_NEW(plan->arena, plan->is_debtor, plan->flow.edges.count);
    TN_EACH (web, plan->webs) {
        if (web->frozen)
            continue;
        if (!is_known || plan->flow.suspends)
            TN_TRY(fill_owed(plan, web));
        TN_TRY(fill_acquired(plan, web));
    }
    TN_TRY(find_held_parameters(plan));
    if (!is_known || !mark_steals(plan))
        return TN_OK;
    tn_refresh_gaps(plan);
    TN_EACH (web, plan->webs)
        if (!web->frozen)
            TN_TRY(fill_acquired(plan, web));
    return TN_OK;
}

void tn_mark_debts(tn_plan *plan) {
    bool any = false;
    for (uint32_t r = 0; r < plan->roots.count; r++) {
        const tn_root *root = &plan->roots.items[r];
        const uint32_t *event = plan->events_of.targets + plan->events_of.first[r];
        const uint32_t *end = event + tn_row_size(&plan->events_of, r);
        for (uint32_t s = root->first_step; s < root->end_step; s++) {
            const tn_step *step = &plan->steps.items[s];
            const tn_point *from = &plan->points.items[step->from],
                           *to = &plan->points.items[step->to];
            bool is_gap = step->kind == TN_STEP_GAP;
            if (is_gap ? !step->is_named || to->acquired > 0
                       : step->delta <= 0 || tn_level(plan, from) > 0)
                continue;
            any = true;
            if (step->kind == TN_STEP_EDGE)
                plan->is_debtor[step->edge] = true;
            else if (!is_gap)
                tn_mark(plan, step->slot, TN_MARK_USE);
            for (; is_gap && event < end && plan->events[*event].slot < to->slot; event++)
                if (plan->events[*event].slot >= from->slot &&
                    plan->events[*event].kind == TN_STEP_GAP)
                    tn_mark(plan, plan->events[*event].slot, TN_MARK_USE);
        }
    }
    if (any)
        tn_refresh_gaps(plan);
}
