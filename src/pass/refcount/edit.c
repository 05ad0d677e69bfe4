// Makes the IR what the plan says.
#include "pass/refcount/refcount.h"

#include <stdlib.h>

static tn_status insert(tn_plan *plan, const tn_step *step, tn_place *place) {
    const tn_root *root = &plan->roots.items[step->root];
    const tn_edge *edge = &plan->flow.edges.items[step->edge];
    const tn_web *web = &plan->webs.items[root->web];
    tn_op *like = step->delta > 0 ? web->retain : web->release, *op;
    if (!place->block)
        TN_TRY(tn_flow_place(&plan->flow, edge, place));
    for (int32_t left = abs(step->delta); left > 0; left -= (int32_t)op->amount) {
        TN_TRY(tn_build_count(*place, like, plan->flow.values.items[root->value].value, &op));
        if (left > 1 && op->count.has_amount)
            TN_TRY(tn_edit_set_amount(op, TN_MIN((uint32_t)left, TN_MAX_AMOUNT)));
        plan->pass->counters[step->delta > 0 ? TN_RETAINS_INSERTED : TN_RELEASES_INSERTED]++;
        TN_TRY(TN_REMARK(plan->pass,
                         step->delta > 0 ? TN_REASON_RETAIN_MOVED : TN_REASON_RELEASE_MOVED, op));
    }
    return TN_OK;
}

static tn_status erase(tn_plan *plan, tn_op *op, tn_reason reason) {
    plan->pass->counters[op->kind == TN_KIND_RETAIN ? TN_RETAINS_ERASED : TN_RELEASES_ERASED]++;
    TN_TRY(TN_REMARK(plan->pass, reason, op, .value = tn_op_input(op, 0)));
    if (op->gives.alias == TN_ALIASES_OPERAND)
        TN_TRY(tn_edit_replace(op->function, op->results, tn_op_input(op, 0)));
    return tn_edit_erase(op);
}

// On an edge, retains come before releases: one root's retain may rely on another's reference.
static tn_status insert_all(tn_plan *plan) {
    tn_place *places = NULL;
    for (int sign = 1; sign >= -1; sign -= 2) {
        TN_EACH (step, plan->steps) {
            if (step->kind != TN_STEP_EDGE || step->delta * sign <= 0)
                continue;
            if (!places)
                TN_NEW(plan->arena, places, plan->flow.edges.count);
            TN_TRY(insert(plan, step, &places[step->edge]));
        }
    }
    return TN_OK;
}

tn_status tn_carry_out(tn_plan *plan) {
    TN_TRY(insert_all(plan));
    TN_EACH (op, plan->on_null)
        TN_TRY(erase(plan, *op, TN_REASON_NULL_COUNT_ERASED));
    TN_EACH (step, plan->steps) {
        tn_op *op = step->kind == TN_STEP_COUNT ? plan->flow.ops[step->position] : NULL;
        if (!op)
            continue;
        if (step->delta == 0) {
            TN_TRY(erase(plan, op,
                         op->kind == TN_KIND_RETAIN ? TN_REASON_RETAIN_ERASED
                                                    : TN_REASON_RELEASE_ERASED));
            continue;
        }
        plan->pass->counters[TN_COUNTS_KEPT]++;
        if ((uint32_t)abs(step->delta) != op->amount) {
            TN_TRY(tn_edit_set_amount(op, (uint32_t)abs(step->delta)));
            TN_TRY(TN_REMARK(plan->pass, TN_REASON_AMOUNT_MERGED, op));
        }
    }
    return TN_OK;
}
