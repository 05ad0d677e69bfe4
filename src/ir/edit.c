#include "ir/edit.h"
#include "ir/format.h"

// The IR's own part of an edit is done here, and the format's `emit` does what takes spelling.
static tn_status carry_out(tn_function *function, tn_edit *edit) {
    const tn_format *format = function->module->format;
    tn_op *op = edit->op;
    tn_block *block;
    switch (edit->kind) {
    case TN_EDIT_ERASE:
        for (uint32_t i = 0; i < op->result_count; i++)
            tn_value_drop_uses(&op->results[i]);
        return tn_op_remove(op);
    case TN_EDIT_REPLACE: tn_value_replace_uses(edit->values[0], edit->values[1]); return TN_OK;
    case TN_EDIT_SET_OPERAND:
        if (!edit->values[0])
            break;
        tn_use_set(&op->operands[edit->number], edit->values[0]);
        return TN_OK;
    case TN_EDIT_SPLIT_EDGE:
        TN_TRY(tn_edge_split(op, edit->number, &block));
        edit->made = block->last;
        return TN_OK;
    case TN_EDIT_ATTRIBUTE:
        op->storage.is_off_frame |= edit->number == TN_ATTRIBUTE_OFF_FRAME;
        function->was_given_slots |= edit->number == TN_ATTRIBUTE_HOLDS_SLOTS;
        function->changed |= op == function->root;
        if (edit->number == TN_ATTRIBUTE_NO_TAIL && op->exit.tail == TN_TAIL_ALLOWED)
            op->exit.tail = TN_TAIL_NONE;
        if (edit->number != TN_ATTRIBUTE_AMOUNT)
            break;
        op->amount = (uint32_t)edit->constant;
        return tn_op_spell_amount(op);
    case TN_EDIT_COPY:
        TN_TRY(tn_op_clone(op, &edit->made));
        if (!edit->values[0])
            return TN_OK;
        tn_use_set(edit->made->operands, edit->values[0]);
        break;
    default: break;
    }
    return format->emit(function, edit);
}

tn_status tn_edit_apply(tn_function *function, tn_edit *edit) {
    tn_place place = edit->place;
    TN_TRY(carry_out(function, edit));
    if (place.block) {
        edit->made->origin =
            tn_op_position(place.before ? place.before : place.block->region->owner);
        TN_TRY(tn_op_move(edit->made, place.block, place.before));
    }
    if (function->log)
        TN_PUSH(function->log->arena, function->log->edits, *edit);
    return TN_OK;
}

tn_type tn_word_type(tn_type_kind kind) { return (tn_type){kind, {TN_WORD_BYTES, TN_WORD_BYTES}}; }

// ---- Changing

static tn_status change(tn_edit_kind kind, tn_op *op, uint32_t number) {
    return tn_edit_apply(op->function, &(tn_edit){kind, op, .number = number});
}

tn_status tn_edit_erase(tn_op *op) {
    if ((tn_op_is_count(op) || op->storage.is_sized) && op->label_count)
        TN_TRY(tn_build_edit(tn_before(op), (tn_edit){TN_EDIT_CALL, op, .number = TN_CALL_NOTHING},
                             NULL));
    return change(TN_EDIT_ERASE, op, 0);
}

tn_status tn_edit_erase_debug_uses(tn_value *value) {
    for (tn_use **link = &value->uses; *link;) {
        // The operation may take several uses with it, but none that has been passed.
        if ((*link)->mode == TN_MODE_DEBUG && !(*link)->owner->result_count)
            TN_TRY(tn_edit_erase((*link)->owner));
        else
            link = &(*link)->next;
    }
    return TN_OK;
}

tn_status tn_edit_replace(tn_function *function, tn_value *value, tn_value *with) {
    return tn_edit_apply(function, &(tn_edit){TN_EDIT_REPLACE, .values = {value, with}});
}

tn_status tn_edit_set_operand(tn_use *use, tn_value *value) {
    tn_edit edit = {TN_EDIT_SET_OPERAND, use->owner, {value}, (uint32_t)tn_use_index(use)};
    return tn_edit_apply(use->owner->function, &edit);
}

tn_status tn_edit_set_attribute(tn_op *op, tn_attribute attribute) {
    return change(TN_EDIT_ATTRIBUTE, op, attribute);
}

tn_status tn_edit_set_amount(tn_op *count, uint32_t amount) {
    tn_edit edit = {TN_EDIT_ATTRIBUTE, count, .number = TN_ATTRIBUTE_AMOUNT, .constant = amount};
    return tn_edit_apply(count->function, &edit);
}

tn_status tn_edit_guard(tn_op *op, tn_value *condition, tn_value *substitute, tn_place *instead) {
    tn_edit edit = {TN_EDIT_GUARD, op, {condition, substitute}};
    TN_TRY(tn_edit_apply(op->function, &edit));
    *instead = tn_before(edit.made);
    return TN_OK;
}

tn_status tn_edit_split_edge(tn_op *branch, uint32_t successor, tn_place *out) {
    tn_edit edit = {TN_EDIT_SPLIT_EDGE, branch, .number = successor};
    TN_TRY(tn_edit_apply(branch->function, &edit));
    *out = tn_before(edit.made);
    return TN_OK;
}

// ---- Building

static tn_status build(tn_place place, tn_edit edit, tn_op **out) {
    edit.place = place;
    TN_TRY(tn_edit_apply(place.block->region->owner->function, &edit));
    *out = edit.made;
    return TN_OK;
}

tn_status tn_build_edit(tn_place place, tn_edit edit, tn_value **result) {
    tn_op *op;
    TN_TRY(build(place, edit, &op));
    if (result)
        *result = op->results;
    return TN_OK;
}

tn_status tn_build_copy(tn_place place, tn_op *op, tn_op **out) {
    return build(place, (tn_edit){TN_EDIT_COPY, op}, out);
}

tn_status tn_build_phi(tn_block *block, tn_op **out) {
    return build((tn_place){block, block->first}, (tn_edit){TN_EDIT_PHI}, out);
}

bool tn_can_count(const tn_op *like, const tn_value *value) {
    return tn_op_input(like, 0) == value || like->function->module->format->can_count(like, value);
}

tn_status tn_build_count(tn_place place, tn_op *like, tn_value *value, tn_op **out) {
    return build(place, (tn_edit){TN_EDIT_COPY, like, {value}}, out);
}

tn_status tn_build_slot(tn_place place, tn_op *allocation, tn_layout layout, tn_value **out) {
    return tn_build_edit(place, (tn_edit){TN_EDIT_SLOT, allocation, .type.layout = layout}, out);
}

tn_status tn_build_view(tn_place place, tn_op *allocation, tn_layout layout, tn_value *slot,
                        tn_value **out) {
    return tn_build_edit(place, (tn_edit){TN_EDIT_VIEW, allocation, {slot}, .type.layout = layout},
                         out);
}

tn_status tn_build_compute(tn_place place, tn_operator kind, tn_value *a, tn_value *b,
                           int64_t constant, tn_value **out) {
    tn_edit edit = {TN_EDIT_COMPUTE, .values = {a, b}, .number = kind, .constant = constant};
    return tn_build_edit(place, edit, out);
}

tn_status tn_build_offset(tn_place place, tn_value *base, uint32_t offset, tn_value **out) {
    return tn_build_edit(place, (tn_edit){TN_EDIT_OFFSET, .values = {base}, .number = offset}, out);
}

tn_status tn_build_load(tn_place place, tn_type type, tn_value *address, tn_value **out) {
    return tn_build_edit(place, (tn_edit){TN_EDIT_LOAD, .values = {address}, .type = type}, out);
}

tn_status tn_build_load_count(tn_place place, tn_value *address, tn_value **out) {
    return tn_build_edit(place,
                         (tn_edit){TN_EDIT_LOAD, .values = {address}, .number = TN_ACQUIRE,
                                   .type = tn_word_type(TN_TYPE_INTEGER)},
                         out);
}

tn_status tn_build_store(tn_place place, tn_type type, tn_value *value, tn_value *address) {
    tn_edit edit = {TN_EDIT_STORE, .values = {value, address}, .type = type};
    return tn_build_edit(place, edit, NULL);
}
