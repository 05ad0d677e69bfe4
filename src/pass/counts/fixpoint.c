// The worklist for data-flow problems on a web that a few sweeps do not solve.
#include "pass/counts/plan.h"

static tn_status prepare_queue(tn_plan *plan) {
    tn_arcs arcs = {0};
    TN_RESERVE(plan->arena, arcs, 3 * plan->steps.count);
    for (uint32_t s = 0; s < plan->steps.count; s++) {
        const tn_step *step = &plan->steps.items[s];
        arcs.items[arcs.count++] = (tn_arc){step->from, s};
        arcs.items[arcs.count++] = (tn_arc){step->to, s};
        if (step->kind == TN_STEP_PHI)
            arcs.items[arcs.count++] = (tn_arc){step->phi, s};
    }
    TN_NEW(plan->arena, plan->queue, plan->steps.count);
    TN_NEW(plan->arena, plan->is_queued, plan->steps.count);
    return tn_graph_build(plan->arena, plan->points.count, &arcs, &plan->steps_at);
}

// A ring buffer in `plan->queue`.
typedef struct worklist {
    uint32_t capacity, head, length;
    int64_t budget;
} worklist;

static void push(tn_plan *plan, worklist *list, uint32_t step) {
    if (plan->is_queued[step])
        return;
    plan->is_queued[step] = true;
    plan->queue[(list->head + list->length++) % list->capacity] = step;
}

static const tn_step *pop(tn_plan *plan, worklist *list) {
    uint32_t step = plan->queue[list->head];
    plan->is_queued[step] = false;
    list->head = (list->head + 1) % list->capacity;
    list->length--;
    return &plan->steps.items[step];
}

static void push_steps_at(tn_plan *plan, worklist *list, uint32_t point) {
    list->budget -= tn_row_size(&plan->steps_at, point) / 4;
    TN_ROW (step, plan->steps_at, point)
        push(plan, list, *step);
}

tn_status tn_fixpoint_worklist(tn_plan *plan, const tn_web *web, tn_relax *relax, bool *converged) {
    enum { VISITS_PER_STEP = 64 };
    if (!plan->queue)
        TN_TRY(prepare_queue(plan));
    uint32_t size = web->end_step - web->first_step;
    worklist list = {.capacity = size, .length = size, .budget = (int64_t)VISITS_PER_STEP * size};
    for (uint32_t i = 0; i < size; i++) {
        plan->queue[i] = web->first_step + i;
        plan->is_queued[web->first_step + i] = true;
    }
    for (; list.length > 0 && list.budget > 0; list.budget--) {
        const tn_step *step = pop(plan, &list);
        unsigned changed = relax(plan, step);
        if (changed & TN_CHANGED_FROM)
            push_steps_at(plan, &list, step->from);
        if (changed & TN_CHANGED_TO)
            push_steps_at(plan, &list, step->to);
        if (changed & TN_CHANGED_PHI)
            push_steps_at(plan, &list, step->phi);
    }
    *converged = list.length == 0;
    return TN_OK;
}
