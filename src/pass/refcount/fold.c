// Folds what is left of a root's counts within each straight run of its strand.
//
// A release is put off until a later retain or release, and a retain is brought forward to an
// earlier one. The later operation shows that the object lives until then anyway.
#include "pass/refcount/strand.h"

#include <stdlib.h>

static bool can_count(const tn_plan *plan, const tn_step *step, int32_t amount) {
    const tn_root *root = &plan->roots.items[step->root];
    const tn_op *op = step->kind == TN_STEP_COUNT ? plan->flow.ops[step->slot]
                      : step->delta > 0           ? root->retain
                                                  : root->release;
    return op->detail.size && abs(amount) <= TN_MAX_AMOUNT;
}

static void cancel(tn_step *retain, tn_step *release) {
    int32_t amount = TN_MIN(retain->delta, -release->delta);
    retain->delta -= amount;
    release->delta += amount;
}

static void merge(const tn_plan *plan, tn_step *from, tn_step *into) {
    if (can_count(plan, into, into->delta + from->delta)) {
        into->delta += from->delta;
        from->delta = 0;
    }
}

// Where transfers are known, a function that retains, hands over and releases must have had a
// reference to begin with, under whatever name. It can hand over that one.
static void cancel_around_take(const tn_plan *plan, const tn_root *root, tn_step *take) {
    tn_step *first = plan->steps.items + root->first_step,
            *end = plan->steps.items + root->end_step;
    tn_step *before = take, *after = take + 1;
    if (after + 1 >= end || after->kind != TN_STEP_GAP || after->from != take->to ||
        after->is_named ||
        tn_marks_between(plan, take->slot + 1, plan->points.items[after->to].slot) &
            TN_MARK_TOUCH ||
        after->marks & (TN_MARK_USE | TN_MARK_OBSERVE | TN_MARK_UNWIND) ||
        !plan->counting->finalizers_hidden)
        return;
    after++;
    if (before > first && before[-1].kind == TN_STEP_GAP && before[-1].to == before->from &&
        !(before[-1].marks & ~(unsigned)(TN_MARK_TOUCH | TN_MARK_USE)))
        before--;
    if (before == first || before[-1].to != before->from)
        return;
    before--;
    if (before->kind == TN_STEP_COUNT && before->delta > 0 && after->kind == TN_STEP_COUNT &&
        after->delta < 0 && after->from == after[-1].to)
        cancel(before, after);
}

// Whether `step` runs exactly when the one before it does, and no higher count can be noticed.
static bool continues(const tn_plan *plan, const tn_step *step) {
    const tn_flow *flow = &plan->flow;
    unsigned notices = TN_MARK_OBSERVE | TN_MARK_UNWIND;
    if (!plan->counting->finalizers_hidden)
        notices |= TN_MARK_BARRIER | TN_MARK_OPAQUE;
    if (step[-1].to != step->from || step->marks & notices || step[-1].kind == TN_STEP_PASS)
        return false;
    if (step[-1].kind == TN_STEP_EDGE &&
        tn_row_size(&flow->in, flow->edges.items[step[-1].edge].to) > 1)
        return false;
    return step->kind != TN_STEP_EDGE ||
           tn_row_size(&flow->out, flow->edges.items[step->edge].from) == 1;
}

static void fold_root(const tn_plan *plan, const tn_root *root) {
    tn_step *retain = NULL, *release = NULL; // The last of each in this run.
    for (uint32_t s = root->first_step; s < root->end_step; s++) {
        tn_step *step = &plan->steps.items[s];
        if (s > root->first_step && !continues(plan, step))
            retain = release = NULL;
        if (step->kind != TN_STEP_COUNT && step->kind != TN_STEP_EDGE)
            continue;
        if (step->delta > 0 && release)
            cancel(step, release);
        if (step->delta > 0 && retain && retain->delta)
            merge(plan, step, retain);
        if (step->delta < 0 && release)
            merge(plan, release, step);
        if (step->delta)
            *(step->delta > 0 ? &retain : &release) = step;
    }
}

void tn_fold(tn_plan *plan) {
    TN_EACH (root, plan->roots) {
        for (uint32_t s = root->first_step; plan->counting->transfers_known && s < root->end_step;
             s++)
            if (plan->steps.items[s].kind == TN_STEP_TAKE)
                cancel_around_take(plan, root, &plan->steps.items[s]);
        fold_root(plan, root);
    }
}
