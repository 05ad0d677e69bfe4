// A reported failure is not final where the report may be cleared again, as a handler does.
#include "format/llvm/parser.h"

// A plain null counts as a report only where the store is marked as one.
static bool may_clear(const tn_op *store) {
    const tn_value *value = tn_op_input(store, 0);
    const tn_op *op = tn_value_op(value);
    bool chooses = op && (op->kind == TN_KIND_PHI || op->kind == TN_KIND_SELECT);
    for (uint32_t i = 0; chooses && i < op->operand_count; i++)
        if (tn_op_input(op, i)->flags & TN_VALUE_NULL)
            return true;
    return value->flags & TN_VALUE_NULL && !(store->flags & TN_OP_FAILS);
}

static tn_status add_clearings(const tn_value *place, tn_arena *arena, tn_ops *found) {
    bool reports = false;
    for (const tn_use *use = place->uses; use && !reports; use = use->next)
        reports = use->access == TN_ACCESS_WRITE && use->owner->flags & TN_OP_FAILS;
    for (const tn_use *use = place->uses; use && reports; use = use->next)
        if (use->access == TN_ACCESS_WRITE && use->owner->operands->access == TN_ACCESS_STORED &&
            may_clear(use->owner))
            TN_PUSH(arena, *found, use->owner);
    return TN_OK;
}

tn_status tn_llvm_find_recoveries(const tn_function *function, tn_arena *scratch) {
    const tn_block *entry = function->root->regions->first;
    tn_ops work = {0};
    uint64_t *done; // By a block's label: the order of the first operation that has not been met.
    for (uint32_t i = 0; i < entry->argument_count; i++)
        TN_TRY(add_clearings(&entry->arguments[i], scratch, &work));
    if (!work.count)
        return TN_OK;
    TN_NEW(scratch, done, function->value_count);
    while (work.count) {
        tn_op *last = TN_POP(work);
        const tn_value *label = &last->block->label;
        uint64_t before = done[label->id];
        done[label->id] = TN_MAX(before, last->order + 1);
        for (tn_op *op = last; op && op->order >= before; op = op->previous)
            op->flags &= ~(uint32_t)TN_OP_FAILS;
        for (const tn_use *use = label->uses; use && !before; use = use->next)
            if (use->owner->kind != TN_KIND_PHI)
                TN_PUSH(scratch, work, use->owner);
    }
    return TN_OK;
}
