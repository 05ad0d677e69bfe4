// Folds what is left of a root's counts within each straight run of its live range.
//
// A release is put off until a later retain or release, and a retain is brought forward to an
// earlier one. The later operation shows that the object lives until then anyway.
#include "pass/refcount/refcount.h"

#include <stdlib.h>

// Whether the operation of `step` takes an amount, and `amount` is within the limit.
static bool can_count(const tn_plan *plan, const tn_step *step, int32_t amount) {
    const tn_web *web = &plan->webs.items[plan->roots.items[step->root].web];
    const tn_op *op = step->kind == TN_STEP_COUNT ? plan->flow.ops[step->position]
                      : step->delta > 0           ? web->retain
                                                  : web->release;
    return op->count.has_amount && abs(amount) <= TN_MAX_AMOUNT;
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

// Cancels a pair around an operation that consumes. Where every transfer is known, the function
// must have had a reference before the retain, perhaps through another value. The operation can
// consume that reference instead:
//
//     retain %x
//     call @consume(%x)
//     release %x
static void cancel_around_consume(const tn_plan *plan, const tn_root *root, tn_step *consume) {
    const tn_step *first = plan->steps.items + root->first_step;
    const tn_step *end = plan->steps.items + root->end_step;
    if (end - consume < 3)
        return;
    // The segment starts with the consuming operation itself.
    tn_step *segment = consume + 1, *release = consume + 2;
    if (segment->kind != TN_STEP_SEGMENT || segment->from != consume->to || segment->is_borrowed ||
        segment->marks & (TN_MARK_USE | TN_MARK_OBSERVE | TN_MARK_UNWIND))
        return;
    if (tn_marks_between(plan, consume->position + 1, plan->points.items[segment->to].position) &
        TN_MARK_SIDE_EFFECT)
        return;
    if (release->kind != TN_STEP_COUNT || release->delta >= 0 || release->from != segment->to)
        return;

    // Uses of the object may stand between the retain and the consuming operation.
    tn_step *after_retain = consume;
    if (consume > first && consume[-1].kind == TN_STEP_SEGMENT && consume[-1].to == consume->from &&
        !(consume[-1].marks & ~(unsigned)(TN_MARK_SIDE_EFFECT | TN_MARK_USE)))
        after_retain--;
    if (after_retain == first)
        return;
    tn_step *retain = after_retain - 1;
    if (retain->kind == TN_STEP_COUNT && retain->delta > 0 && retain->to == after_retain->from)
        cancel(retain, release);
}

// Whether `step` runs exactly when the step before it does, and nothing in `step` could notice a
// higher reference count.
static bool continues(const tn_plan *plan, const tn_step *step) {
    const tn_flow *flow = &plan->flow;
    unsigned notices = TN_MARK_OBSERVE | TN_MARK_UNWIND;
    if (plan->policy.deaths_are_visible)
        notices |= TN_MARK_MAY_RELEASE | TN_MARK_OPAQUE;
    if (step[-1].to != step->from || step->marks & notices || step[-1].kind == TN_STEP_PHI)
        return false;
    if (step[-1].kind == TN_STEP_EDGE &&
        tn_row_size(&flow->in, flow->edges.items[step[-1].edge].to) > 1)
        return false;
    return step->kind != TN_STEP_EDGE ||
           tn_row_size(&flow->out, flow->edges.items[step->edge].from) == 1;
}

static void fold_root(const tn_plan *plan, const tn_root *root) {
    tn_step *retain = NULL, *release = NULL; // The latest retain and release in this run.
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
        if (step->delta > 0)
            retain = step;
        else if (step->delta < 0)
            release = step;
    }
}

void tn_fold(tn_plan *plan) {
    TN_EACH (root, plan->roots) {
        for (uint32_t s = root->first_step;
             plan->policy.cancels_around_consume && s < root->end_step; s++)
            if (plan->steps.items[s].kind == TN_STEP_CONSUME)
                cancel_around_consume(plan, root, &plan->steps.items[s]);
        fold_root(plan, root);
    }
}
