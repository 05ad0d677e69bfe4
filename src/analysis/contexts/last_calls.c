// Finds the tail calls after which a function does nothing but return. An owner can give up its
// region before such a call, which so stays a tail call:
//
//     tail call void @report(i64 %total)
//     br label %end
//   end:
//     ret void
//
// The call must pass all in registers. An argument in memory may be copied from the stack that is
// given up, and LLVM makes a jump of such a call only while it stands in the entry block.
#include "analysis/contexts/reader.h"

// Such as the end of a slot's lifetime.
static bool is_hint(const tn_op *op) {
    return op->kind == TN_KIND_PLAIN && !op->effects && !op->result_count && !op->label_count;
}

static bool leads_straight_to_return(const tn_op *call) {
    enum { MAX_STEPS = 64 };
    const tn_op *op = call->next;
    for (int steps = 0; op && op->kind != TN_KIND_RETURN && steps < MAX_STEPS; steps++) {
        if (op->kind == TN_KIND_BRANCH && op->label_count == 1 && !op->operand_count)
            op = op->labels->value->block->first;
        else if (op->kind == TN_KIND_PHI || is_hint(op))
            op = op->next;
        else
            return false;
    }
    return op && op->kind == TN_KIND_RETURN;
}

tn_status tn_note_last_call(tn_rule_reader *r) {
    const tn_op *op = r->op;
    if (op->exit.tail != TN_TAIL_ALLOWED || !op->exit.is_in_registers ||
        !leads_straight_to_return(op))
        return TN_OK;
    tn_site call = {(tn_op *)op, TN_NONE, .target = TN_NONE};
    for (uint32_t i = 0; i < op->operand_count; i++) {
        uint32_t variable;
        TN_TRY(tn_variable_for(r, tn_op_input(op, i), &variable));
        TN_PUSH(r->keep, call.arguments, variable);
    }
    TN_PUSH(r->keep, r->out->last_calls, call);
    return TN_OK;
}
