// The callers' half of the borrow pass. It puts a thunk's code in the place of a call of it, where
// `refcount` can cancel the releases:
//
//     retain %t                      retain %t
//     %n = call @size(%t)     =>     %n = call @size.borrowing(%t)
//                                    release %t
#include "pass/refcount/borrow.h"

// Nothing says what an unknown region may hold.
bool tn_can_lend(const tn_op *op) {
    return op->kind == TN_KIND_CALL && op->callee && op->callee->borrowing &&
           op->operand_count == op->callee->borrowing->parameter_count && op->next &&
           !(op->flags & TN_OP_MUST_TAIL) && !op->function->rigid &&
           tn_flow_region(op->block) == op->function->root->regions;
}

// `flow` is only built for a coroutine.
static bool may_run_elsewhere(const tn_flow *flow, const tn_op *call) {
    return flow->region && (flow->doubt || flow->is_rigid || !tn_flow_has(flow, call) ||
                            flow->nodes.items[flow->node_at[call->index]].is_off_resume);
}

tn_status tn_lend(tn_op *call) {
    const tn_borrowing *borrowing = call->callee->borrowing;
    tn_op *next = call->next, *release;
    TN_TRY(tn_edit_lend(call));
    for (uint32_t i = 0; i < call->operand_count; i++) {
        tn_value *is_null = NULL;
        if (!tn_is_borrowed(call->callee, i))
            continue;
        if (borrowing->releases[i].skips_null)
            TN_TRY(tn_build_compute(tn_before(next), TN_IS_SAME, tn_op_input(call, i), NULL, 0,
                                    &is_null));
        TN_TRY(tn_build_release(tn_before(next), call, i, &release));
        if (is_null)
            TN_TRY(tn_edit_guard(release, is_null, NULL, &(tn_place){0}));
    }
    return TN_OK;
}

tn_status tn_lend_arguments(tn_pass *pass, tn_function *function, bool explains) {
    tn_ops calls = {0};
    tn_flow flow = {0};
    if (function->doubt || function->traits.is_unoptimised)
        return TN_OK;
    if (function->kinds & 1U << TN_KIND_SUSPEND)
        TN_TRY(tn_flow_build(function, function->root->regions, &pass->scratch, &flow));
    for (tn_op *op = function->root; (op = tn_walk_next(op));)
        if (tn_can_lend(op) && !may_run_elsewhere(&flow, op))
            TN_PUSH(&pass->scratch, calls, op);
    TN_EACH (call, calls) {
        TN_TRY(tn_lend(*call));
        if (!explains)
            continue;
        pass->counters[TN_RELEASES_INSERTED] +=
            (uint64_t)__builtin_popcount((*call)->callee->traits.borrowed);
        TN_TRY(tn_pass_remark(pass, TN_REMARK_PASSED, tn_op_position(*call), NULL,
                              "release moved here from the callee, which now borrows"));
    }
    return TN_OK;
}
