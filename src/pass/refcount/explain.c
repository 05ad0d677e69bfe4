// Says why each count operation that stays does so, by following its strand to the first obstacle:
// forwards from a retain, and backwards from a release.
#include "pass/refcount/strand.h"

enum { LONGEST_WALK = 256 };

typedef struct reason {
    const char *message;
    uint32_t slot; // The cause, or TN_NONE.
} reason;

// The first slot of the gap with one of the marks, or the last.
static uint32_t find_marked(const tn_plan *plan, const tn_step *gap, unsigned marks, bool last) {
    uint32_t first = gap->slot, end = plan->points.items[gap->to].slot;
    while (end - first > 1) {
        uint32_t middle = first + (end - first) / 2;
        bool is_early = last ? !(tn_marks_between(plan, middle, end) & marks)
                             : tn_marks_between(plan, first, middle) & marks;
        *(is_early ? &end : &first) = middle;
    }
    return first;
}

static uint32_t last_borrow(const tn_plan *plan, const tn_step *gap) {
    const uint32_t *events = plan->events_of.targets;
    uint32_t low = plan->events_of.first[gap->root], high = plan->events_of.first[gap->root + 1];
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        *(plan->events[events[middle]].slot < plan->points.items[gap->to].slot ? &low : &high) =
            middle;
    }
    return plan->events[events[low]].slot;
}

static reason obstacle_at(const tn_plan *plan, const tn_step *step, bool is_retain) {
    const tn_point *to = &plan->points.items[step->to];
    unsigned blame;
    switch ((tn_step_kind)step->kind) {
    case TN_STEP_TAKE:
    case TN_STEP_MAY_TAKE:
        return is_retain ? (reason){"retain kept: the reference is handed over", step->slot}
                         : (reason){NULL, 0};
    case TN_STEP_CAPTURE:
        return (reason){is_retain ? "retain kept: the reference may be taken or stored"
                                  : "release kept: the object may be used or stored",
                        step->slot};
    case TN_STEP_GAP:
        if (tn_gap_limit(plan, step, is_retain ? TN_ROUND_QUIET : TN_ROUND_HOIST, &blame) > 0)
            break;
        if (step->marks & TN_MARK_OBSERVE)
            return (reason){is_retain ? "retain kept: the count may be read"
                                      : "release kept: the count may be read",
                            find_marked(plan, step, TN_MARK_OBSERVE, !is_retain)};
        if (is_retain && tn_may_be_tested(plan, step))
            return (reason){
                "retain kept: the reference is stored, and may be tested for uniqueness",
                find_marked(plan, step, TN_MARK_OPAQUE, false)};
        if (is_retain)
            return (reason){
                "retain kept: no other reference is certain, and the object may be released",
                find_marked(plan, step, blame, false)};
        if (step->is_named)
            return (reason){"release kept: the object needs this reference when it is used",
                            last_borrow(plan, step)};
        return (reason){"release kept: the object may need this reference",
                        find_marked(plan, step, blame, true)};
    default: break;
    }
    if (is_retain && to->is_fixed)
        return (reason){"retain kept: no release of this value follows on some path",
                        plan->points.items[step->from].slot - 1};
    return (reason){NULL, 0};
}

// `onward` leads from each point to one of the steps that leave or enter it.
static reason find_reason(const tn_plan *plan, const tn_step *step, const uint32_t *onward) {
    bool is_retain = step->delta > 0;
    if (is_retain && plan->points.items[step->to].is_fixed)
        return (reason){"retain kept: no release of this value follows", TN_NONE};
    for (int i = 0; i < LONGEST_WALK; i++) {
        uint32_t next = onward[is_retain ? step->to : step->from];
        if (next == TN_NONE && !is_retain) {
            uint32_t born = plan->flow.values.items[plan->roots.items[step->root].value].slot;
            return (reason){"release kept: it gives up a reference that the value came with", born};
        }
        if (next == TN_NONE)
            break;
        step = &plan->steps.items[next];
        reason found = obstacle_at(plan, step, is_retain);
        if (found.message)
            return found;
        if (is_retain && step->kind == TN_STEP_PASS)
            return (reason){"retain kept: the reference goes on under another name",
                            plan->points.items[step->from].slot - 1};
    }
    return (reason){is_retain ? "retain kept: not every path lets it cancel a release"
                              : "release kept: not every path lets it cancel a retain",
                    TN_NONE};
}

static tn_status remark(tn_plan *plan, uint32_t slot, reason why) {
    const tn_flow *flow = &plan->flow;
    const char *cause = NULL;
    if (why.slot != TN_NONE && flow->ops[why.slot])
        cause = tn_op_position(flow->ops[why.slot]);
    return tn_pass_remark(plan->pass, TN_REMARK_MISSED, tn_op_position(flow->ops[slot]), cause,
                          why.message);
}

static tn_status explain_fixed(tn_plan *plan, uint32_t root) {
    const char *frozen = plan->webs.items[plan->roots.items[root].web].frozen;
    tn_text message = tn_text_of("release kept: it is precise, unlike others of this object");
    if (frozen)
        TN_TRY(tn_arena_print(plan->pass->keep, &message, "count kept: %s", frozen));
    TN_ROW (e, plan->events_of, root) {
        const tn_event *event = &plan->events[*e];
        if (event->delta && (frozen || event->kind != TN_STEP_COUNT) &&
            tn_op_is_count(plan->flow.ops[event->slot]))
            TN_TRY(remark(plan, event->slot, (reason){message.data, TN_NONE}));
    }
    return TN_OK;
}

tn_status tn_explain_kept(tn_plan *plan) {
    uint32_t *leaving, *entering;
    TN_NEW_NONE(plan->arena, leaving, plan->points.count);
    TN_NEW_NONE(plan->arena, entering, plan->points.count);
    for (uint32_t s = plan->steps.count; s-- > 0;) {
        const tn_step *step = &plan->steps.items[s];
        if (!step->is_doomed || leaving[step->from] == TN_NONE)
            leaving[step->from] = s;
        entering[step->to] = s;
        if (step->kind == TN_STEP_COUNT && step->delta < 0)
            tn_mark(plan, step->slot, TN_MARK_BARRIER);
    }
    tn_refresh_gaps(plan);
    TN_EACH (step, plan->steps)
        if (step->kind == TN_STEP_COUNT && step->delta)
            TN_TRY(remark(plan, step->slot,
                          find_reason(plan, step, step->delta > 0 ? leaving : entering)));
    for (uint32_t root = 0; root < plan->roots.count; root++)
        TN_TRY(explain_fixed(plan, root));
    return TN_OK;
}
