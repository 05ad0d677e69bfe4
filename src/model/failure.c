// Finds the stores that report a failure, by a model's `failure-stores`.
//
//     store ptr @error, ptr %status     ; a report, if the model names the parameter `status`
//     ...
//     store ptr null, ptr %status       ; a handler clears it: no report that leads here is final
#include "model/model.h"

static bool is_store_to(const tn_use *address) {
    const tn_op *op = address->owner;
    return address->access == TN_ACCESS_WRITE && op->operands->access == TN_ACCESS_STORED;
}

static bool reports(const tn_use *address, const tn_failure_stores *stores,
                    tn_has_metadata *has_metadata) {
    const tn_op *op = address->owner;
    if (!is_store_to(address) || op->callee || op->operand_count != 2)
        return false;
    TN_EACH (name, stores->parameters)
        if (tn_text_equal(*name, address->value->name) &&
            !(tn_op_input(op, 0)->flags & TN_VALUE_NULL))
            return true;
    TN_EACH (name, stores->metadata)
        if (has_metadata(op, *name))
            return true;
    return false;
}

// `undef` holds no object either, but no handler clears a report with it.
static bool is_null(const tn_value *value) {
    return value->flags & TN_VALUE_NULL && !(value->flags & TN_VALUE_UNDEFINED);
}

// A store of null that metadata marks as a report clears nothing.
static bool may_clear(const tn_op *store) {
    const tn_value *value = tn_op_input(store, 0);
    const tn_op *op = tn_value_op(value);
    bool chooses = op && (op->kind == TN_KIND_PHI || op->kind == TN_KIND_SELECT);
    for (uint32_t i = 0; chooses && i < op->operand_count; i++)
        if (is_null(tn_op_input(op, i)))
            return true;
    return is_null(value) && !(store->flags & TN_OP_FAILS);
}

// Takes the mark from each operation from which one of `work` can be reached.
static tn_status unmark_before(const tn_function *function, tn_ops work, tn_arena *scratch) {
    uint64_t *done; // By a block's label: the order of the first operation that has not been met.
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

tn_status tn_mark_failures(const tn_function *function, const tn_failure_stores *stores,
                           tn_has_metadata *has_metadata, tn_arena *scratch) {
    const tn_block *entry = function->root->regions->first;
    tn_ops clearing = {0};
    for (uint32_t i = 0; i < entry->argument_count; i++) {
        bool has_report = false;
        for (const tn_use *use = entry->arguments[i].uses; use; use = use->next) {
            if (reports(use, stores, has_metadata))
                use->owner->flags |= TN_OP_FAILS;
            has_report |= use->access == TN_ACCESS_WRITE && use->owner->flags & TN_OP_FAILS;
        }
        for (const tn_use *use = entry->arguments[i].uses; use && has_report; use = use->next)
            if (is_store_to(use) && may_clear(use->owner))
                TN_PUSH(scratch, clearing, use->owner);
    }
    return clearing.count ? unmark_before(function, clearing, scratch) : TN_OK;
}
