// Finds the stores that report a failure, by a model's `failure-stores`.
//
//     store ptr @error, ptr %status     ; a report, if the model names the parameter `status`
//     ...
//     store ptr null, ptr %status       ; a handler clears it: no report that leads here is final
//
// A report that is built at run time may point into an object without counting it. The operation
// that puts such a pointer there gets TN_EFFECT_LEND:
//
//     %report = call @allocate(16)
//     store ptr %record, ptr %report    ; lends
//     store ptr %report, ptr %status
#include "model/model.h"

static bool is_store_to(const tn_use *address) {
    const tn_op *op = address->owner;
    return address->access == TN_ACCESS_WRITE && op->operands->access == TN_ACCESS_STORED;
}

static bool reports(const tn_use *address, const tn_value *parameter,
                    const tn_failure_stores *stores, tn_has_metadata *has_metadata) {
    const tn_op *op = address->owner;
    if (!is_store_to(address) || op->callee || op->operand_count != 2)
        return false;
    TN_EACH (name, stores->parameters)
        if (tn_text_equal(*name, parameter->name) && !(tn_op_input(op, 0)->flags & TN_VALUE_NULL))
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
    return is_null(value) && !store->exit.fails;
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
            op->exit.fails = false;
        for (const tn_use *use = label->uses; use && !before; use = use->next)
            if (use->owner->kind != TN_KIND_PHI)
                TN_PUSH(scratch, work, use->owner);
    }
    return TN_OK;
}

// ---- What a report carries

static bool may_point_to_object(const tn_value *value, const tn_function *function) {
    const tn_op *op = tn_value_op(value);
    if (op && op->kind == TN_KIND_EXTRACT)
        op = tn_value_op(tn_op_input(op, 0));
    bool is_loaded_constant =
        op && op->operand_count && op->operands->access == TN_ACCESS_READ && op->recompute.cost;
    tn_type type = tn_type_of(function, value);
    return value->kind != TN_VALUE_CONSTANT && !is_loaded_constant &&
           (type.has_pointers || !type.has_numbers);
}

void tn_mark_lending_call(tn_op *call) {
    for (const tn_use *use = call->operands; use < call->operands + call->operand_count; use++)
        if (use->mode == TN_MODE_CAPTURE && may_point_to_object(use->value, call->function))
            call->effects |= TN_EFFECT_LEND;
}

// A search through all that becomes part of a report.
typedef struct report_walk {
    tn_arena *arena;
    bool *is_seen;              // By `id`.
    TN_VEC(tn_value *) holders; // Pointers into a report, and slots in which a callee leaves one.
    TN_VEC(tn_use *) parts;     // Operands that are a report or a part of one.
} report_walk;

static tn_status add_holder(report_walk *w, tn_value *holder) {
    if (!w->is_seen[holder->id])
        TN_PUSH(w->arena, w->holders, holder);
    w->is_seen[holder->id] = true;
    return TN_OK;
}

static tn_status visit_part(report_walk *w, const tn_use *part) {
    tn_op *op = tn_value_op(part->value);
    if (!may_point_to_object(part->value, part->owner->function))
        return TN_OK;
    if (op && op->storage.place == TN_ON_HEAP && !op->results->owned)
        return add_holder(w, op->results);
    if (op && (op->kind == TN_KIND_PHI || op->kind == TN_KIND_SELECT ||
               op->gives.alias == TN_ALIASES_OPERAND)) {
        for (uint32_t i = 0; i < op->operand_count && !w->is_seen[op->results->id]; i++)
            TN_PUSH(w->arena, w->parts, &op->operands[i]);
        w->is_seen[op->results->id] = true;
        return TN_OK;
    }
    tn_op *slot = op && op->operand_count && op->operands->access == TN_ACCESS_READ
                      ? tn_value_op(tn_op_input(op, 0))
                      : NULL;
    if (slot && slot->gives.alias == TN_ALIASES_OPERAND)
        slot = tn_value_op(tn_op_input(slot, 0));
    if (slot && slot->storage.place == TN_ON_STACK)
        return add_holder(w, slot->results);
    // A phi has no effects, so its block's branch stands for it.
    op = part->owner->effects ? part->owner : part->owner->block->last;
    op->effects |= TN_EFFECT_LEND;
    return TN_OK;
}

static tn_status visit_holder(report_walk *w, const tn_value *holder) {
    for (const tn_use *use = holder->uses; use; use = use->next) {
        tn_op *op = use->owner;
        if (tn_use_is_view(use) && op->result_count == 1)
            TN_TRY(add_holder(w, op->results));
        else if (is_store_to(use))
            TN_PUSH(w->arena, w->parts, op->operands);
        else if (use->access == TN_ACCESS_WRITE && op->operand_count > 1 &&
                 op->operands[1].access == TN_ACCESS_SOURCE)
            op->effects |= TN_EFFECT_LEND;
        // A callee in view speaks for itself, through its summary.
        else if (op->kind == TN_KIND_CALL && !(op->callee && op->callee->state != TN_BODY_NONE))
            op->effects |= TN_EFFECTS_HAZARDS;
    }
    return TN_OK;
}

static tn_status mark_hazards(const tn_function *function, tn_ops reports, tn_arena *scratch) {
    report_walk w = {scratch};
    TN_NEW(scratch, w.is_seen, function->value_count);
    TN_EACH (report, reports)
        TN_PUSH(scratch, w.parts, (*report)->operands);
    while (w.parts.count || w.holders.count)
        TN_TRY(w.parts.count ? visit_part(&w, TN_POP(w.parts))
                             : visit_holder(&w, TN_POP(w.holders)));
    return TN_OK;
}

typedef TN_VEC(const tn_use *) uses;

// With typed pointers, a report may be stored through a cast of the parameter.
static tn_status find_stores(const tn_value *parameter, tn_arena *arena, uses *out) {
    for (const tn_use *use = parameter->uses; use; use = use->next) {
        bool is_cast = use->owner->gives.alias == TN_ALIASES_OPERAND;
        if (is_store_to(use))
            TN_PUSH(arena, *out, use);
        for (const tn_use *inner = is_cast ? use->owner->results->uses : NULL; inner;
             inner = inner->next)
            if (is_store_to(inner))
                TN_PUSH(arena, *out, inner);
    }
    return TN_OK;
}

tn_status tn_mark_failures(const tn_function *function, const tn_failure_stores *stores,
                           tn_has_metadata *has_metadata, tn_arena *scratch) {
    const tn_block *entry = function->root->regions->first;
    tn_ops clearing = {0}, variable = {0};
    for (uint32_t i = 0; i < entry->argument_count; i++) {
        bool has_report = false;
        uses found = {0};
        TN_TRY(find_stores(&entry->arguments[i], scratch, &found));
        TN_EACH (use, found) {
            tn_op *store = (*use)->owner;
            store->exit.fails |= reports(*use, &entry->arguments[i], stores, has_metadata);
            has_report |= store->exit.fails;
            if (store->exit.fails && tn_op_input(store, 0)->kind != TN_VALUE_CONSTANT)
                TN_PUSH(scratch, variable, store);
        }
        TN_EACH (use, found)
            if (has_report && may_clear((*use)->owner))
                TN_PUSH(scratch, clearing, (*use)->owner);
    }
    if (variable.count)
        TN_TRY(mark_hazards(function, variable, scratch));
    return clearing.count ? unmark_before(function, clearing, scratch) : TN_OK;
}
