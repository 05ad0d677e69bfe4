// What calls do, by the bodies of the functions that they call.
#ifndef TN_ANALYSIS_SUMMARY_H
#define TN_ANALYSIS_SUMMARY_H

#include "analysis/flow.h"

static inline const tn_summary *tn_op_summary(const tn_op *op) {
    return op->kind == TN_KIND_CALL && op->callee && op->callee->traits.trusted
               ? &op->callee->summary
               : NULL;
}

static inline unsigned tn_op_effects(const tn_op *op) {
    const tn_summary *summary = tn_op_summary(op);
    // A body that may not be the one that runs can still show these.
    unsigned shown = op->kind == TN_KIND_CALL && op->callee
                         ? (op->effects | op->callee->summary.effects) & TN_EFFECTS_SHOWN
                         : 0;
    return (summary ? op->effects & summary->effects : op->effects) | shown;
}

static inline tn_mode tn_operand_mode(const tn_op *op, uint32_t index) {
    tn_mode mode = op->operands[index].mode;
    const tn_summary *summary = tn_op_summary(op);
    if (!summary || index >= summary->parameter_count ||
        (mode != TN_MODE_ARGUMENT && mode != TN_MODE_MAY_CONSUME))
        return mode;
    return mode == TN_MODE_MAY_CONSUME && summary->modes[index] >= TN_MODE_ARGUMENT
               ? mode
               : summary->modes[index];
}

#endif
