// Says why each remaining count stays. Follows the root's live range to the first obstacle:
// forwards from a retain, and backwards from a release.
#include "pass/refcount/refcount.h"

enum { MAX_WALK = 256 };

// What keeps a count.
typedef struct obstacle {
    tn_reason reason;    // TN_REASON_NONE if nothing stands in the way.
    uint32_t cause;      // A position, or TN_NONE.
    const tn_value *phi; // For TN_REASON_NEEDED_AFTER_PHI.
} obstacle;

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

static obstacle obstacle_in_segment(const tn_plan *plan, const tn_step *segment, bool is_retain) {
    unsigned blockers;
    if (tn_segment_limit(plan, segment, is_retain ? TN_ROUND_SINK : TN_ROUND_HOIST, &blockers) > 0)
        return (obstacle){0};
    if (segment->marks & TN_MARK_OBSERVE)
        return (obstacle){TN_REASON_COUNT_READ,
                          find_marked(plan, segment, TN_MARK_OBSERVE, !is_retain)};
    if (is_retain && tn_may_be_tested(plan, segment))
        return (obstacle){TN_REASON_UNIQUENESS_TESTED,
                          find_marked(plan, segment, TN_MARK_OPAQUE, false)};
    if (!is_retain && segment->is_borrowed)
        return (obstacle){TN_REASON_LAST_AND_USED, last_borrow(plan, segment)};
    uint32_t cause = find_marked(plan, segment, blockers, !is_retain);
    unsigned marks = tn_marks_between(plan, cause, cause + 1);
    if (!is_retain)
        return (obstacle){marks & TN_MARK_OPAQUE ? TN_REASON_LAST_BEFORE_UNKNOWN
                                                 : TN_REASON_LAST_BEFORE_OPERATION,
                          cause};
    if (marks & TN_MARK_OPAQUE)
        return (obstacle){TN_REASON_ONLY_BEFORE_UNKNOWN, cause};
    if (marks & TN_MARK_MAY_RELEASE)
        return (obstacle){TN_REASON_ONLY_BEFORE_RELEASE, cause};
    return (obstacle){TN_REASON_NEEDED_BY_EXCEPTION, cause};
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

static obstacle obstacle_at(const tn_plan *plan, const tn_step *step, bool is_retain) {
    uint32_t last_position = plan->points.items[step->from].position - 1;
    obstacle found = {0};
    if (step->kind == TN_STEP_SEGMENT)
        found = obstacle_in_segment(plan, step, is_retain);
    else if (step->kind == TN_STEP_CAPTURE)
        found = (obstacle){TN_REASON_STORED_OR_CONSUMED, step->position};
    if (found.reason || !is_retain)
        return found;
    if (step->kind == TN_STEP_CONSUME || step->kind == TN_STEP_MAY_CONSUME)
        return (obstacle){TN_REASON_CONSUMED, step->position};
    if (step->kind == TN_STEP_PHI)
        return (obstacle){TN_REASON_NEEDED_AFTER_PHI, last_position, phi_of(plan, step)};
    if (plan->points.items[step->to].is_end)
        return (obstacle){TN_REASON_PATH_WITHOUT_RELEASE, last_position};
    return found;
}

// `onward` gives, for each point, a step that leaves it (for a retain) or enters it (for a
// release).
static obstacle find_reason(const tn_plan *plan, const tn_step *step, const uint32_t *onward) {
    bool is_retain = step->delta > 0;
    if (is_retain && plan->points.items[step->to].is_end)
        return (obstacle){TN_REASON_NO_RELEASE, TN_NONE};
    for (int i = 0; i < MAX_WALK; i++) {
        uint32_t next = onward[is_retain ? step->to : step->from];
        if (next == TN_NONE && !is_retain) {
            uint32_t defined =
                plan->flow.values.items[plan->roots.items[step->root].value].position;
            return (obstacle){TN_REASON_REFERENCE_CAME_WITH_VALUE, defined};
        }
        if (next == TN_NONE)
            break;
        step = &plan->steps.items[next];
        obstacle found = obstacle_at(plan, step, is_retain);
        if (found.reason)
            return found;
    }
    return (obstacle){is_retain ? TN_REASON_NO_RELEASE_TO_CANCEL : TN_REASON_NO_RETAIN_TO_CANCEL,
                      TN_NONE};
}

static tn_status remark(tn_plan *plan, uint32_t position, obstacle found) {
    const tn_op *op = plan->flow.ops[position];
    const tn_op *cause = found.cause == TN_NONE ? NULL : plan->flow.ops[found.cause];
    return TN_REMARK(plan->pass, found.reason, op, cause, tn_op_input(op, 0), found.phi);
}

// Explains the counts that were never candidates: all those of a skipped web, and precise releases.
static tn_status explain_excluded(tn_plan *plan, uint32_t root) {
    tn_reason skip_reason = plan->webs.items[plan->roots.items[root].web].skip_reason;
    obstacle found = {skip_reason ? skip_reason : TN_REASON_PRECISE, TN_NONE};
    TN_ROW (e, plan->events_of, root) {
        const tn_root_event *event = &plan->events[*e];
        if (event->delta && (skip_reason || event->kind != TN_STEP_COUNT) &&
            tn_op_is_count(plan->flow.ops[event->position]))
            TN_TRY(remark(plan, event->position, found));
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

static tn_reason oddity_of(const tn_op *op) {
    if (op->kind == TN_KIND_ACQUIRE)
        return TN_REASON_RETAIN_PINNED;
    if (!op->count.is_odd)
        return TN_REASON_NONE;
    if (op->effects & TN_EFFECT_OBSERVE)
        return TN_REASON_COUNT_RESULT_USED;
    return TN_REASON_COUNT_UNLIKE_MODEL;
}

tn_status tn_explain_odd_counts(tn_pass *pass) {
    const tn_function *function = pass->function;
    if (!function->has.odd_counts && !(function->has.kinds & 1U << TN_KIND_ACQUIRE))
        return TN_OK;
    for (const tn_op *op = function->root; (op = tn_walk_next(op));)
        if (oddity_of(op))
            TN_TRY(TN_REMARK(pass, oddity_of(op), op));
    return TN_OK;
}
