// What a pass did to a function, as one function that holds both versions.
//
// It is the function as it was, with the log's new operations added. Nothing is taken out, and the
// old operations keep their old operands. Side tables say the rest:
//
//     %a = add %x, 1          erased
//     suspend
//     %b = add %x, 1          made by a TN_EDIT_COPY of %a
//     call @use(%a)           its operand becomes %b
#ifndef TN_CHECK_REWRITE_H
#define TN_CHECK_REWRITE_H

#include "check/check.h"
#include "check/replay.h"

// What became of an operation.
typedef struct tn_change {
    const tn_edit *maker; // Of a new one.
    tn_value **operands;  // Set if any of an old one's has changed. NULL for one that was dropped.
    const tn_value *replacement; // Of its result.
    bool is_erased, is_off_frame, is_kept_call, is_private;
    bool is_given_another; // An operand was set, and not just replaced as in all other uses.
} tn_change;

typedef struct tn_rewrite {
    tn_checker *checker;
    tn_arena *arena;
    tn_function *function;
    TN_VEC(tn_change) changes; // By `id`.
    tn_edit *edits;            // The log, as it was replayed on `function`.
    uint32_t edit_count;
    uint32_t old_op_count; // The new operations have the higher `id`s.
    void *prepared;        // What a check has found out before the log was replayed.
} tn_rewrite;

static inline const tn_change *tn_change_of(const tn_rewrite *rewrite, const tn_op *op) {
    return &rewrite->changes.items[op->id];
}

static inline bool tn_is_erased(const tn_rewrite *rewrite, const tn_op *op) {
    return op && tn_change_of(rewrite, op)->is_erased;
}

static inline bool tn_is_made_by(const tn_rewrite *rewrite, const tn_op *op, tn_edit_kind kind) {
    return op && tn_change_of(rewrite, op)->maker && tn_change_of(rewrite, op)->maker->kind == kind;
}

// What an operand is after the pass; NULL if it was dropped.
static inline tn_value *tn_new_input(const tn_rewrite *rewrite, const tn_op *op, uint32_t index) {
    tn_value **operands = tn_change_of(rewrite, op)->operands;
    return operands ? operands[index] : tn_op_input(op, index);
}

// Each check stops at its first finding.
static inline bool tn_is_undisputed(const tn_rewrite *rewrite) {
    return rewrite->checker->verdict == TN_VERDICT_RIGHT;
}

// Reports a violation at `op`, unless there is a finding already.
static inline tn_status tn_refuse(const tn_rewrite *rewrite, const tn_op *op, const char *message) {
    if (!tn_is_undisputed(rewrite))
        return TN_OK;
    return tn_check_say(rewrite->checker, TN_SEVERITY_ERROR, tn_op_position(op), message);
}

// ---- The checks that take one file each

tn_status tn_check_cleanup(const tn_rewrite *rewrite);
tn_status tn_check_halves(const tn_rewrite *rewrite);
tn_status tn_check_scopes(const tn_rewrite *rewrite);
tn_status tn_check_storage(const tn_rewrite *rewrite);
tn_status tn_check_fusion(const tn_rewrite *rewrite);
tn_status tn_check_merges(const tn_rewrite *rewrite);

#endif
