// Finds how many references each root certainly has. A forward problem counts the references that
// the root has acquired, and a backward one the references that it will release. Unless the model
// describes every transfer, only the lesser of the two is certain:
//
//     retain %x         // acquired 1, to release 0: this reference is the one that is stored
//     store %x, %p
//     call @f()         // may release it, and acquire another
//     ...
//     release %y        // acquired 0, to release 1: %y need not have had it before the call
#include "pass/counts/plan.h"

// Saturates at 0 and below TN_MANY, which stands for "not yet known".
static int32_t plus(int32_t count, int32_t delta) {
    return count >= TN_MANY ? TN_MANY : TN_MIN(TN_MAX(count + delta, 0), TN_MANY - 1);
}

// Whether the root may lose any number of references at `step`, without a count that shows it.
static bool loses_track(const tn_plan *plan, const tn_step *step) {
    const tn_policy *policy = &plan->policy;
    // If a callee's summary shows that it captures, that overrides what the model assumes.
    if (step->kind == TN_STEP_CAPTURE)
        return policy->captures_lose_track || tn_op_summary(plan->flow.ops[step->position]);
    if (!policy->tracks_aliases)
        return policy->opaque_ops_lose_track && step->marks & TN_MARK_OPAQUE;
    // Once the object has escaped, other code may give up a reference that this root retained.
    unsigned others = TN_MARK_MAY_RELEASE | TN_MARK_ERASABLE_RELEASE | TN_MARK_OPAQUE;
    return step->marks & TN_MARK_ALIAS_RELEASE ||
           (plan->points.items[step->from].escape && step->marks & others);
}

// The references that a function holds at a branch do not depend on which edge it takes. So two
// kinds of edge can be ignored: one to a failure, which may leak, and one on which the root is
// null.
static inline unsigned relax_to_release(tn_plan *plan, const tn_step *step) {
    tn_point *points = plan->points.items;
    int32_t to_release = points[step->to].to_release;
    if (step->enters_failure || step->is_null)
        return 0;
    if (step->kind == TN_STEP_PHI)
        to_release = points[step->phi].to_release >= TN_MANY
                         ? TN_MANY
                         : plus(to_release, points[step->phi].to_release);
    else if (step->kind != TN_STEP_MAY_CONSUME)
        to_release = loses_track(plan, step) ? 0 : plus(to_release, -step->delta);
    return tn_lower(&points[step->from].to_release, to_release, TN_CHANGED_FROM);
}

// The references that a phi takes from each of its inputs.
static int32_t references_per_input(const tn_plan *plan, const tn_point *phi) {
    return plan->policy.phis_take_one ? 1 : phi->to_release;
}

static unsigned add_escape(tn_point *point, unsigned escape, unsigned flag) {
    if (!(escape & ~point->escape))
        return 0;
    point->escape |= (uint8_t)escape;
    return flag;
}

static inline unsigned relax_acquired(tn_plan *plan, const tn_step *step) {
    tn_point *points = plan->points.items;
    int32_t acquired = points[step->from].acquired, delta = step->delta;
    unsigned escape = points[step->from].escape, changed = 0;
    if (step->kind == TN_STEP_PHI) {
        delta = -references_per_input(plan, &points[step->phi]);
        changed = tn_lower(&points[step->phi].acquired, acquired, TN_CHANGED_PHI) |
                  add_escape(&points[step->phi], escape, TN_CHANGED_PHI);
    } else if (step->kind == TN_STEP_CAPTURE) {
        escape |=
            TN_ESCAPED | (plan->flow.ops[step->position]->kind == TN_KIND_CALL ? 0 : TN_STORED);
    }
    acquired = loses_track(plan, step) ? 0 : plus(acquired, delta);
    // A null root can be taken to have as many references as it later releases.
    if (step->is_null)
        acquired = TN_MAX(acquired, points[step->to].to_release);
    return changed | tn_lower(&points[step->to].acquired, acquired, TN_CHANGED_TO) |
           add_escape(&points[step->to], escape, TN_CHANGED_TO);
}

static tn_status count_backwards(tn_plan *plan, const tn_web *web) {
    tn_point *first = plan->points.items + web->first_point;
    tn_point *end = plan->points.items + web->end_point;
    bool converged, never_ends = false;
    for (tn_point *point = first; point < end; point++)
        point->to_release = point->is_end ? 0 : TN_MANY;
    TN_TRY(tn_fixpoint(plan, web, relax_to_release, true, &converged));
    // From a point that only leads to failures or endless loops, no release is certain.
    for (tn_point *point = first; point < end; point++) {
        never_ends |= point->to_release >= TN_MANY;
        point->to_release = point->to_release >= TN_MANY ? 0 : point->to_release;
    }
    if (converged && never_ends)
        TN_TRY(tn_fixpoint(plan, web, relax_to_release, true, &converged));
    for (tn_point *point = first; point < end && !converged; point++)
        point->to_release = 0;
    return TN_OK;
}

static bool is_parameter(const tn_plan *plan, const tn_value *value) {
    const tn_function *function = plan->flow.function;
    return value->kind == TN_VALUE_ARGUMENT && plan->flow.region->owner == function->root &&
           value->block == plan->flow.region->first;
}

static bool follows_runtime(const tn_value *parameter) {
    return !(parameter->flags & TN_VALUE_OWN_CONVENTION);
}

static int32_t initial_references(const tn_plan *plan, uint32_t index) {
    const tn_root *root = &plan->roots.items[index];
    const tn_flow_value *defined = &plan->flow.values.items[root->value];
    const tn_point *point = &plan->points.items[root->first_point];
    int32_t owned = defined->value->owned;
    if (point->is_phi)
        owned = references_per_input(plan, point);
    else if (tn_is_callee_result(plan, defined->value))
        owned = 1;
    else if (is_parameter(plan, defined->value) && follows_runtime(defined->value) &&
             plan->policy.parameters_are_owned)
        // A lent reference is safe only while the caller waits. In a function that suspends, it
        // counts only if the function goes on to release it.
        owned = !(defined->value->flags & TN_VALUE_LENT && plan->flow.suspends &&
                  point->to_release == 0);
    else if (defined->position == 0 && !is_parameter(plan, defined->value))
        owned = 0;
    // From the first suspend on, the caller may give up the reference that a coroutine returns. So
    // that reference is subtracted from the start.
    TN_ROW (e, plan->events_of, index)
        if (plan->flow.suspends &&
            plan->flow.nodes.items[plan->flow.node_at[plan->events[*e].position]].is_off_resume)
            owned = plus(owned, plan->events[*e].delta);
    return owned;
}

static tn_status count_forwards(tn_plan *plan, tn_web *web) {
    tn_point *first = plan->points.items + web->first_point;
    tn_point *end = plan->points.items + web->end_point;
    bool converged;
    for (tn_point *point = first + 1; point < end; point++)
        point->acquired = TN_MANY;
    for (uint32_t r = web->first_root; r < web->end_root; r++) {
        tn_point *defined = &plan->points.items[plan->roots.items[r].first_point];
        defined->acquired = initial_references(plan, r);
        web->is_exposed |= defined->acquired == 0;
        const tn_value *value = plan->flow.values.items[plan->roots.items[r].value].value;
        if (plan->policy.tracks_aliases && !defined->is_phi && !value->owned &&
            !is_parameter(plan, value))
            defined->escape = TN_ESCAPED;
    }
    TN_TRY(tn_fixpoint(plan, web, relax_acquired, false, &converged));
    for (tn_point *point = first; point < end; point++) {
        if (!converged || point->acquired >= TN_MANY) {
            point->acquired = 0;
            point->escape = TN_ESCAPED | TN_STORED;
        }
    }
    return TN_OK;
}

// ---- References that are given up without having been acquired

bool tn_gives_up_unacquired(const tn_plan *plan, const tn_step *step) {
    const tn_point *points = plan->points.items;
    int32_t taken =
        step->kind == TN_STEP_PHI ? references_per_input(plan, &points[step->phi]) : -step->delta;
    return points[step->from].acquired < taken;
}

static bool changes_count(const tn_step *step) {
    return step->kind == TN_STEP_COUNT || step->kind == TN_STEP_FIXED_RETAIN ||
           step->kind == TN_STEP_CONSUME || step->kind == TN_STEP_MAY_CONSUME;
}

// Marks each operation that gives up a reference which its root did not acquire. The reference may
// be another root's, and that root then has one fewer than it seems to have.
static bool mark_alias_releases(tn_plan *plan) {
    bool any = false;
    TN_EACH (step, plan->steps) {
        if (changes_count(step) && tn_gives_up_unacquired(plan, step)) {
            tn_mark(plan, step->position, TN_MARK_ALIAS_RELEASE);
            any = true;
        }
    }
    return any;
}

static bool root_gives_up_unacquired(const tn_plan *plan, const tn_root *root) {
    for (uint32_t s = root->first_step; s < root->end_step; s++)
        if (tn_gives_up_unacquired(plan, &plan->steps.items[s]))
            return true;
    return false;
}

// Sets `is_held` for parameters and nulls. A parameter is not held if the function gives up a
// reference to it without having acquired one. That can happen directly, or through a phi that got
// all the references it takes from its inputs, and gives up more.
static tn_status find_held_parameters(tn_plan *plan) {
    const tn_flow *flow = &plan->flow;
    TN_NEW(plan->arena, plan->is_held, flow->values.count);
    for (uint32_t v = 0; v < flow->values.count; v++) {
        const tn_value *value = flow->values.items[v].value;
        plan->is_held[v] = value->flags & TN_VALUE_NULL ||
                           (is_parameter(plan, value) && !flow->suspends &&
                            (value->flags & TN_VALUE_HELD ||
                             (plan->policy.parameters_are_held && follows_runtime(value))));
    }
    TN_EACH (web, plan->webs) {
        const tn_root *first = plan->roots.items + web->first_root;
        const tn_root *end = plan->roots.items + web->end_root;
        bool may_lose_parameter = web->skip_reason != TN_REASON_NONE;
        for (const tn_root *root = first; root < end && !may_lose_parameter; root++) {
            const tn_point *defined = &plan->points.items[root->first_point];
            may_lose_parameter = defined->is_phi &&
                                 defined->acquired >= references_per_input(plan, defined) &&
                                 root_gives_up_unacquired(plan, root);
        }
        for (const tn_root *root = first; root < end; root++)
            if (plan->is_held[root->value] &&
                (may_lose_parameter || root_gives_up_unacquired(plan, root)))
                plan->is_held[root->value] = false;
    }
    return TN_OK;
}

tn_status tn_count_references(tn_plan *plan) {
    TN_NEW(plan->arena, plan->has_unowned_retain, plan->flow.edges.count);
    TN_EACH (web, plan->webs) {
        if (web->skip_reason)
            continue;
        if (plan->policy.needs_later_release || plan->flow.suspends)
            TN_TRY(count_backwards(plan, web));
        TN_TRY(count_forwards(plan, web));
    }
    TN_TRY(find_held_parameters(plan));
    if (!plan->policy.tracks_aliases || !mark_alias_releases(plan))
        return TN_OK;
    tn_refresh_segments(plan);
    TN_EACH (web, plan->webs)
        if (!web->skip_reason)
            TN_TRY(count_forwards(plan, web));
    return TN_OK;
}

static void mark_borrows(tn_plan *plan, const tn_step *segment, const uint32_t **next_event) {
    const uint32_t *end = plan->events_of.targets + plan->events_of.first[segment->root + 1];
    uint32_t end_position = plan->points.items[segment->to].position;
    for (; *next_event < end && plan->events[**next_event].position < end_position; ++*next_event) {
        const tn_root_event *event = &plan->events[**next_event];
        if (event->position >= segment->position && event->kind == TN_STEP_BORROW)
            tn_mark(plan, event->position, TN_MARK_USE);
    }
}

// A use of a root that has no reference of its own relies on some other root's reference. The mark
// stops the other root's release from being hoisted above the use.
void tn_mark_unowned_uses(tn_plan *plan) {
    const tn_point *points = plan->points.items;
    bool any = false;
    for (uint32_t r = 0; r < plan->roots.count; r++) {
        const tn_root *root = &plan->roots.items[r];
        const uint32_t *next_event = plan->events_of.targets + plan->events_of.first[r];
        for (uint32_t s = root->first_step; s < root->end_step; s++) {
            const tn_step *step = &plan->steps.items[s];
            bool borrows = step->is_borrowed && points[step->to].acquired == 0;
            bool retains = step->delta > 0 && tn_certain_references(plan, &points[step->from]) == 0;
            if (borrows)
                mark_borrows(plan, step, &next_event);
            else if (retains && step->kind == TN_STEP_EDGE)
                plan->has_unowned_retain[step->edge] = true;
            else if (retains)
                tn_mark(plan, step->position, TN_MARK_USE);
            any |= borrows || retains;
        }
    }
    if (any)
        tn_refresh_segments(plan);
}
