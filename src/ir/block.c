// Blocks and regions, and splitting blocks and edges.
#include "ir/format.h"

tn_op *tn_region_owner(const tn_region *region) {
    return region->owner == region->owner->function->root ? NULL : region->owner;
}
tn_region *tn_region_next(const tn_region *region) { return region->next; }
tn_block *tn_region_first_block(const tn_region *region) { return region->first; }

tn_region *tn_block_region(const tn_block *block) { return block->region; }
tn_block *tn_block_next(const tn_block *block) { return block->next; }
tn_op *tn_block_first_op(const tn_block *block) { return block->first; }
tn_op *tn_block_last_op(const tn_block *block) { return block->last; }
tn_value *tn_block_label(tn_block *block) { return &block->label; }
size_t tn_block_argument_count(const tn_block *block) { return block->argument_count; }
tn_value *tn_block_argument(const tn_block *block, size_t index) {
    return index < block->argument_count ? &block->arguments[index] : NULL;
}

tn_status tn_block_new(tn_function *function, tn_block **out) {
    TN_NEW(function->arena, *out, 1);
    (*out)->label =
        (tn_value){.block = *out, .kind = TN_VALUE_LABEL, .id = function->value_count++};
    return TN_OK;
}

tn_status tn_block_make_arguments(tn_function *function, tn_block *block, uint32_t count) {
    if (count == 0)
        return TN_OK;
    TN_NEW(function->arena, block->arguments, count);
    block->argument_count = count;
    for (uint32_t i = 0; i < count; i++)
        block->arguments[i] =
            (tn_value){.block = block, .kind = TN_VALUE_ARGUMENT, .id = function->value_count++};
    return TN_OK;
}

static void insert_after(tn_block *block, tn_block *after) {
    block->region = after->region;
    block->next = after->next;
    block->displaced = true;
    after->next = block;
}

// Tells the phis of `target` that what came from `old` now comes from `new`. Looks through the
// uses of `old`, which are few even where the phis have many inputs.
static void redirect_phis(const tn_block *target, tn_block *old, tn_block *new) {
    for (tn_use *use = old->label.uses, *next; use; use = next) {
        next = use->next;
        if (use->owner->kind == TN_KIND_PHI && (!target || use->owner->block == target))
            tn_use_set(use, &new->label);
    }
}

tn_status tn_block_split_before(tn_op *op, tn_block **out) {
    tn_function *function = op->function;
    const tn_format *format = function->module->format;
    tn_block *head = op->block, *tail;
    tn_op *branch;
    if (!head || op->flags & TN_OP_LEADS || !format->takes_blocks(head->region))
        return TN_ERROR_REFUSED;
    TN_TRY(format->make_block(function, NULL, &tail));
    TN_TRY(format->make_branch(function, tail, NULL, 0, &branch));
    branch->origin = tn_op_position(op);
    insert_after(tail, head);

    tail->first = op;
    tail->last = head->last;
    head->last = op->previous;
    *(op->previous ? &op->previous->next : &head->first) = NULL;
    op->previous = NULL;
    for (; op; op = op->next)
        op->block = tail;
    redirect_phis(NULL, head, tail);
    *out = tail;
    return tn_op_move(branch, head, NULL);
}

bool tn_edge_can_split(const tn_op *op, size_t successor) {
    return op->block && successor < tn_op_successor_count(op) && op->labels[successor].value &&
           op->function->module->format->can_split(op, successor);
}

tn_status tn_edge_split(tn_op *op, size_t successor, tn_block **out) {
    if (!tn_edge_can_split(op, successor))
        return TN_ERROR_REFUSED;
    tn_function *function = op->function;
    const tn_format *format = function->module->format;
    tn_block *target = op->labels[successor].value->block, *middle;
    tn_op *branch;
    TN_TRY(format->make_block(function, target, &middle));
    TN_TRY(
        format->make_branch(function, target, middle->arguments, middle->argument_count, &branch));
    branch->origin = tn_op_position(op);
    insert_after(middle, op->block);
    tn_use_set(&op->labels[successor], &middle->label);
    redirect_phis(target, op->block, middle);
    *out = middle;
    return tn_op_move(branch, middle, NULL);
}
