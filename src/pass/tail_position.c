// Finds the calls that the compiler may make jumps of. It has yet to unroll loops and to lower
// intrinsics, so code after a call may vanish:
//
//     for (i = 0; i < 64; i++) table[i] = i;
//     result = next(n);
//     assert(table[7] == 7);      // folded once the loop is unrolled
//     return result;
#include "analysis/escape/points_to.h"
#include "pass/pass.h"

// ---- What may be folded

static bool is_intrinsic(const tn_op *op) {
    return op->kind == TN_KIND_CALL && op->callee && op->callee->traits.is_leaf;
}

static bool is_load(const tn_op *op) {
    return !op->callee && op->operand_count == 1 && op->operands->access == TN_ACCESS_READ;
}

const tn_op *tn_find_slot(const tn_value *pointer) {
    const tn_op *source = tn_value_op(pointer);
    while (source && source->operand_count && tn_use_is_view(source->operands))
        source = tn_value_op(tn_op_input(source, 0));
    return source && source->storage.place == TN_ON_STACK ? source : NULL;
}

// Whether the address is in a slot that no call is given, so that the compiler sees all it holds.
static bool is_in_plain_sight(const tn_value *pointer) {
    enum { MAX_USES = 64 };
    const tn_op *slot = tn_find_slot(pointer);
    const tn_use *use = slot ? slot->results->uses : NULL;
    for (int i = 0; use && i < MAX_USES; i++, use = use->next)
        if (use->owner->kind == TN_KIND_CALL && !is_intrinsic(use->owner))
            return false;
    return slot;
}

// Whether the compiler may yet make a constant of `value`, or of a part of its formula.
static bool may_be_folded(const tn_value *value, int depth) {
    const tn_op *op = tn_value_op(value);
    if (!op)
        return false;
    if (is_load(op)) // Only the load of a constant can be recomputed.
        return op->recompute.cost == TN_COST_CHEAP || is_in_plain_sight(tn_op_input(op, 0));
    bool found = is_intrinsic(op) && (!op->role || op->effects); // Unless it only computes.
    for (uint32_t i = 0; !op->effects && depth > 0 && i < TN_MIN(op->operand_count, 3); i++)
        found |= may_be_folded(tn_op_input(op, i), depth - 1);
    return found;
}

enum { FORMULA_DEPTH = 4 };

bool tn_may_be_decided(const tn_op *branch) {
    return branch->operand_count && may_be_folded(tn_op_input(branch, 0), FORMULA_DEPTH);
}

// As `total += 0` does.
static bool may_store_nothing_new(const tn_op *store) {
    const tn_op *formula = tn_value_op(tn_op_input(store, 0));
    for (uint32_t i = 0; formula && i < formula->operand_count; i++) {
        const tn_op *part = tn_value_op(tn_op_input(formula, i));
        if (part && is_load(part) && tn_op_input(part, 0) == tn_op_input(store, 1))
            return may_be_folded(formula->results, FORMULA_DEPTH);
    }
    return false;
}

// ---- What follows a call

static bool is_returned(const tn_value *value, int depth) {
    for (const tn_use *use = value->uses; use; use = use->next)
        if (use->owner->kind == TN_KIND_RETURN ||
            (use->owner->kind == TN_KIND_PHI && depth > 0 && is_returned(use->owner->results, 0)))
            return true;
    return false;
}

// Whether `op` is certain to leave code after `call`. An intrinsic may vanish, and so may a load or
// arithmetic that only serves one. A function that calls itself can be made to add up on the way
// down.
static bool leaves_code_after(const tn_op *op, const tn_op *call) {
    if (op->kind == TN_KIND_BRANCH)
        return op->label_count > 1 && op->operand_count && !tn_may_be_decided(op);
    if (op->gives.arithmetic >= TN_ARITHMETIC_ADD)
        return call->callee != call->function && is_returned(op->results, 1) &&
               !may_be_folded(op->results, FORMULA_DEPTH);
    if (is_load(op))
        return is_returned(op->results, 1) && !may_be_folded(op->results, 0);
    if (op->operand_count == 2 && op->operands->access == TN_ACCESS_STORED)
        return !is_in_plain_sight(tn_op_input(op, 1)) && !may_store_nothing_new(op);
    return op->effects && op->kind != TN_KIND_PHI && !is_intrinsic(op);
}

// Whether the function may return from `op` on with no code left after `call`.
static bool may_return_at_once(const tn_op *op, const tn_op *call, int *steps) {
    for (; op && op->kind != TN_KIND_RETURN && --*steps > 0; op = op->next) {
        if (leaves_code_after(op, call))
            return false;
        for (uint32_t i = 0; op->kind == TN_KIND_BRANCH && i < op->label_count; i++)
            if (may_return_at_once(op->labels[i].value->block->first, call, steps))
                return true;
    }
    return op != NULL;
}

bool tn_is_in_tail_position(const tn_op *call) {
    enum { MAX_STEPS = 256 }; // Past these, it is taken to be one.
    return may_return_at_once(call->next, call, &(int){MAX_STEPS});
}

const tn_op *tn_find_tail_call(const tn_function *function) {
    const tn_op *op = function->root;
    while ((op = tn_walk_next(op)) &&
           !(op->kind == TN_KIND_CALL && tn_may_call_back(op) && tn_is_in_tail_position(op))) {
    }
    return op;
}
