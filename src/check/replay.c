#include "check/replay.h"

// The argument for a private copy goes out of the text with the operand that asked for it.
static tn_status list_regions(const tn_op *op, bool has_dropped, tn_arena *arena, tn_listing *out) {
    for (const tn_region *region = op->regions; region; region = region->next) {
        for (tn_block *block = region->first; block; block = block->next) {
            TN_PUSH(arena, out->values, &block->label);
            for (uint32_t i = 0; i < block->argument_count; i++)
                if (!has_dropped || block->arguments[i].site.size)
                    TN_PUSH(arena, out->values, &block->arguments[i]);
        }
    }
    return TN_OK;
}

tn_status tn_list_function(tn_function *function, tn_arena *arena, tn_listing *out) {
    *out = (tn_listing){function};
    for (tn_op *op = function->root; op; op = tn_walk_next(op)) {
        bool has_dropped = false;
        TN_PUSH(arena, out->ops, op);
        for (uint32_t i = 0; i < op->result_count; i++)
            TN_PUSH(arena, out->values, &op->results[i]);
        for (uint32_t i = 0; i < op->operand_count; i++) {
            has_dropped |= !tn_use_is_spelled(&op->operands[i]);
            if (!tn_use_is_spelled(&op->operands[i]))
                continue;
            TN_PUSH(arena, out->uses, &op->operands[i]);
            TN_PUSH(arena, out->inputs, tn_op_input(op, i));
        }
        TN_TRY(list_regions(op, has_dropped, arena, out));
    }
    return TN_OK;
}

tn_status tn_replay_begin(const tn_listing *source, tn_function *target, tn_arena *arena,
                          tn_replay *out) {
    tn_listing twins;
    *out = (tn_replay){source, target};
    TN_TRY(tn_list_function(target, arena, &twins));
    if (twins.ops.count != source->ops.count || twins.values.count != source->values.count ||
        twins.uses.count != source->uses.count)
        return TN_OK;
    TN_NEW(arena, out->ops, source->function->op_count);
    TN_NEW(arena, out->values, source->function->value_count);
    TN_NEW_NONE(arena, out->first_use, source->function->op_count);
    for (uint32_t i = 0; i < twins.ops.count; i++)
        out->ops[source->ops.items[i]->id] = twins.ops.items[i];
    for (uint32_t i = 0; i < twins.values.count; i++)
        out->values[source->values.items[i]->id] = twins.values.items[i];
    for (uint32_t i = twins.uses.count; i-- > 0;)
        out->first_use[source->uses.items[i]->owner->id] = i;
    return TN_OK;
}

tn_status tn_replay_value(const tn_replay *replay, const tn_value *value, tn_value **out) {
    *out = replay->values[value->id];
    if (value->kind == TN_VALUE_CONSTANT) {
        TN_TRY(tn_function_constant(replay->target, value->name, out));
        (*out)->flags |= value->flags & TN_VALUE_NULL;
    }
    return TN_OK;
}

// The target never had the operands that were dropped before the source was listed.
static uint32_t operand_number(const tn_replay *replay, const tn_op *op, const tn_op *twin,
                               uint32_t number) {
    uint32_t first = replay->first_use[op->id];
    if (op->operand_count == twin->operand_count)
        return number;
    for (uint32_t i = 0; first != TN_NONE && i < twin->operand_count; i++)
        if (replay->source->uses.items[first + i] == &op->operands[number])
            return i;
    return TN_NONE;
}

tn_status tn_replay_translate(const tn_replay *replay, tn_edit *edit, bool *is_known) {
    const tn_edit old = *edit;
    const tn_value *label = old.place.block ? replay->values[old.place.block->label.id] : NULL;
    edit->made = edit->merge = NULL;
    edit->guard = NULL;
    edit->op = old.op ? replay->ops[old.op->id] : NULL;
    edit->place.block = label ? label->block : NULL;
    edit->place.before = old.place.before ? replay->ops[old.place.before->id] : NULL;
    *is_known = !old.op == !edit->op && !old.place.block == !edit->place.block &&
                !old.place.before == !edit->place.before;
    for (size_t i = 0; i < TN_COUNT(old.values); i++) {
        if (old.values[i])
            TN_TRY(tn_replay_value(replay, old.values[i], &edit->values[i]));
        *is_known &= !old.values[i] == !edit->values[i];
    }
    if (*is_known && old.op && edit->op && old.kind == TN_EDIT_SET_OPERAND) {
        edit->number = operand_number(replay, old.op, edit->op, old.number);
        *is_known = edit->number < edit->op->operand_count;
    }
    return TN_OK;
}

void tn_replay_pair(const tn_replay *replay, const tn_op *op, tn_op *twin) {
    replay->ops[op->id] = twin;
    for (uint32_t i = 0; i < op->result_count && i < twin->result_count; i++)
        replay->values[op->results[i].id] = &twin->results[i];
}

static void pair_blocks(const tn_replay *replay, const tn_block *block, tn_block *twin) {
    replay->values[block->label.id] = &twin->label;
    for (uint32_t i = 0; i < block->argument_count && i < twin->argument_count; i++)
        replay->values[block->arguments[i].id] = &twin->arguments[i];
}

void tn_replay_made(const tn_replay *replay, const tn_edit *edit, const tn_edit *twin) {
    tn_replay_pair(replay, edit->made, twin->made);
    if (edit->merge && twin->merge)
        tn_replay_pair(replay, edit->merge, twin->merge);
    if (edit->kind == TN_EDIT_SPLIT_EDGE)
        pair_blocks(replay, edit->made->block, twin->made->block);
    if (edit->kind == TN_EDIT_GUARD && edit->guard) {
        pair_blocks(replay, edit->guard->instead, twin->guard->instead);
        pair_blocks(replay, edit->guard->run, twin->guard->run);
        pair_blocks(replay, edit->guard->after, twin->guard->after);
        tn_replay_pair(replay, edit->guard->test, twin->guard->test);
        tn_replay_pair(replay, edit->guard->run_end, twin->guard->run_end);
        if (edit->guard->resume)
            tn_replay_pair(replay, edit->guard->resume, twin->guard->resume);
    } else if (edit->kind == TN_EDIT_GUARD) {
        const tn_region *arm = edit->made->block->region, *other = twin->made->block->region;
        tn_replay_pair(replay, arm->owner, other->owner);
        pair_blocks(replay, arm->first, other->first);
        pair_blocks(replay, arm->next->first, other->next->first);
    }
}
