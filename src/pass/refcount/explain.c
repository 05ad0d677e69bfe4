// Says why each count operation that stays does so, by following its live range to the first
// obstacle: forwards from a retain, and backwards from a release.
#include "pass/refcount/plan.h"

enum { MAX_WALK = 256 };

// A remark reads "retain of %x kept: MESSAGE", and goes on with "at line N" if it has a cause.
typedef struct reason {
    const char *message; // NULL if nothing stands in the way.
    uint32_t cause;      // A position, or TN_NONE.
    const tn_value *phi; // If set, its name ends the message.
} reason;

// The first position of the segment with one of the marks, or the last such position.
static uint32_t find_marked(const tn_plan *plan, const tn_step *segment, unsigned marks,
                            bool last) {
    uint32_t first = segment->position, end = plan->points.items[segment->to].position;
    while (end - first > 1) {
        uint32_t middle = first + (end - first) / 2;
        bool is_in_first_half = last ? !(tn_marks_between(plan, middle, end) & marks)
                                     : tn_marks_between(plan, first, middle) & marks;
        if (is_in_first_half)
            end = middle;
        else
            first = middle;
    }
    return first;
}

static uint32_t last_borrow(const tn_plan *plan, const tn_step *segment) {
    const uint32_t *events = plan->events_of.targets;
    uint32_t low = plan->events_of.first[segment->root],
             high = plan->events_of.first[segment->root + 1];
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        if (plan->events[events[middle]].position < plan->points.items[segment->to].position)
            low = middle;
        else
            high = middle;
    }
    return plan->events[events[low]].position;
}

static reason obstacle_in_segment(const tn_plan *plan, const tn_step *segment, bool is_retain) {
    unsigned blockers;
    if (tn_segment_limit(plan, segment, is_retain ? TN_ROUND_SINK : TN_ROUND_HOIST, &blockers) > 0)
        return (reason){0};
    if (segment->marks & TN_MARK_OBSERVE)
        return (reason){"its count may be read",
                        find_marked(plan, segment, TN_MARK_OBSERVE, !is_retain)};
    if (is_retain && tn_may_be_tested(plan, segment))
        return (reason){
            "it has been stored, and may be tested for uniqueness by code that no model describes",
            find_marked(plan, segment, TN_MARK_OPAQUE, false)};
    if (!is_retain && segment->is_borrowed)
        return (reason){"this may be its last reference, and it is still used",
                        last_borrow(plan, segment)};
    uint32_t cause = find_marked(plan, segment, blockers, !is_retain);
    unsigned marks = tn_marks_between(plan, cause, cause + 1);
    if (!is_retain)
        return (reason){
            marks & TN_MARK_OPAQUE
                ? "this may be its last reference, and it must outlive code that no model describes"
                : "this may be its last reference, and it must outlive the operation",
            cause};
    if (marks & TN_MARK_OPAQUE)
        return (reason){"this may be its only reference, and it may be released by code that no "
                        "model describes",
                        cause};
    if (marks & TN_MARK_MAY_RELEASE)
        return (reason){"this may be its only reference, and it may be released", cause};
    return (reason){"it needs this reference if an exception is thrown", cause};
}

static const tn_value *phi_of(const tn_plan *plan, const tn_step *step) {
    const tn_web *web = &plan->webs.items[plan->roots.items[step->root].web];
    uint32_t low = web->first_root, high = web->end_root;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        if (plan->roots.items[middle].first_point <= step->phi)
            low = middle;
        else
            high = middle;
    }
    return plan->flow.values.items[plan->roots.items[low].value].value;
}

static reason obstacle_at(const tn_plan *plan, const tn_step *step, bool is_retain) {
    uint32_t last_position = plan->points.items[step->from].position - 1;
    reason found = {0};
    if (step->kind == TN_STEP_SEGMENT)
        found = obstacle_in_segment(plan, step, is_retain);
    else if (step->kind == TN_STEP_CAPTURE)
        found = (reason){"it may be stored or consumed", step->position};
    if (found.message || !is_retain)
        return found;
    if (step->kind == TN_STEP_CONSUME || step->kind == TN_STEP_MAY_CONSUME)
        return (reason){"the reference is consumed", step->position};
    if (step->kind == TN_STEP_PHI)
        return (reason){"the reference is still needed, or not always released, once it passes to ",
                        last_position, phi_of(plan, step)};
    if (plan->points.items[step->to].is_end)
        return (reason){"it is not released on a path through the operation", last_position};
    return found;
}

// `onward` leads from each point to one of the steps that leave or enter it.
static reason find_reason(const tn_plan *plan, const tn_step *step, const uint32_t *onward) {
    bool is_retain = step->delta > 0;
    if (is_retain && plan->points.items[step->to].is_end)
        return (reason){"no release of it follows", TN_NONE};
    for (int i = 0; i < MAX_WALK; i++) {
        uint32_t next = onward[is_retain ? step->to : step->from];
        if (next == TN_NONE && !is_retain) {
            uint32_t defined =
                plan->flow.values.items[plan->roots.items[step->root].value].position;
            return (reason){"it gives up a reference that came with the value", defined};
        }
        if (next == TN_NONE)
            break;
        step = &plan->steps.items[next];
        reason found = obstacle_at(plan, step, is_retain);
        if (found.message)
            return found;
    }
    return (reason){is_retain ? "on some path it has no release to cancel"
                              : "on some path it has no retain to cancel",
                    TN_NONE};
}

// As the input spells it.
static tn_status name_of(tn_arena *arena, const tn_value *value, tn_text *out) {
    if (value->flags & TN_VALUE_GROUPED)
        return tn_arena_print(arena, out, "%%%.*s#%u", TN_SHOW(value->name), value->member);
    return tn_arena_print(arena, out, "%s%.*s", value->kind == TN_VALUE_CONSTANT ? "" : "%",
                          TN_SHOW(value->name));
}

static tn_status remark(tn_plan *plan, uint32_t position, reason why) {
    const tn_flow *flow = &plan->flow;
    const tn_op *op = flow->ops[position],
                *cause = why.cause == TN_NONE ? NULL : flow->ops[why.cause];
    tn_text value, phi = tn_text_of(""), message;
    TN_TRY(name_of(plan->arena, tn_op_input(op, 0), &value));
    if (why.phi)
        TN_TRY(name_of(plan->arena, why.phi, &phi));
    TN_TRY(tn_arena_print(plan->pass->keep, &message, "%s of %s kept: %s%s",
                          op->kind == TN_KIND_RETAIN ? "retain" : "release", value.data,
                          why.message, phi.data));
    return tn_pass_remark(plan->pass, TN_REMARK_MISSED, tn_op_position(op),
                          cause ? tn_op_position(cause) : NULL, message.data);
}

// Explains the counts that were never candidates: all those of a skipped web, and precise releases.
static tn_status explain_excluded(tn_plan *plan, uint32_t root) {
    const char *skip_reason = plan->webs.items[plan->roots.items[root].web].skip_reason;
    tn_text message = tn_text_of("it is precise, and other releases of the object are not");
    if (skip_reason)
        TN_TRY(tn_arena_print(plan->arena, &message, "the value %s", skip_reason));
    TN_ROW (e, plan->events_of, root) {
        const tn_event *event = &plan->events[*e];
        if (event->delta && (skip_reason || event->kind != TN_STEP_COUNT) &&
            tn_op_is_count(plan->flow.ops[event->position]))
            TN_TRY(remark(plan, event->position, (reason){message.data, TN_NONE}));
    }
    return TN_OK;
}

tn_status tn_explain_kept(tn_plan *plan) {
    uint32_t *leaving, *entering;
    TN_NEW_NONE(plan->arena, leaving, plan->points.count);
    TN_NEW_NONE(plan->arena, entering, plan->points.count);
    for (uint32_t s = plan->steps.count; s-- > 0;) {
        const tn_step *step = &plan->steps.items[s];
        if (!step->enters_failure || leaving[step->from] == TN_NONE)
            leaving[step->from] = s;
        entering[step->to] = s;
        if (step->kind == TN_STEP_COUNT && step->delta < 0)
            tn_mark(plan, step->position, TN_MARK_MAY_RELEASE);
    }
    tn_refresh_segments(plan);
    TN_EACH (step, plan->steps)
        if (step->kind == TN_STEP_COUNT && step->delta)
            TN_TRY(remark(plan, step->position,
                          find_reason(plan, step, step->delta > 0 ? leaving : entering)));
    for (uint32_t root = 0; root < plan->roots.count; root++)
        TN_TRY(explain_excluded(plan, root));
    return TN_OK;
}

static const char *oddity_of(const tn_op *op) {
    if (op->kind == TN_KIND_ACQUIRE)
        return "retain kept: its model says that it must stay where it is";
    if (!op->count.is_odd)
        return NULL;
    if (op->effects & TN_EFFECT_OBSERVE)
        return "count kept: its result is used, and may tell what the count is";
    return "count kept: its operands, its amount or the way it is called do not fit its model";
}

tn_status tn_explain_odd_counts(tn_pass *pass) {
    const tn_function *function = pass->function;
    if (!function->has.odd_counts && !(function->has.kinds & 1U << TN_KIND_ACQUIRE))
        return TN_OK;
    for (const tn_op *op = function->root; (op = tn_walk_next(op));)
        if (oddity_of(op))
            TN_TRY(tn_pass_remark(pass, TN_REMARK_MISSED, tn_op_position(op), NULL, oddity_of(op)));
    return TN_OK;
}
