// Operations: making, walking, moving and erasing them.
#include "ir/format.h"

// The room that is left between the order numbers of appended operations.
#define ORDER_STRIDE ((uint64_t)1 << 24)

tn_text tn_op_name(const tn_op *op) { return tn_op_span(op, op->name); }
tn_text tn_op_text(const tn_op *op) { return (tn_text){op->text, op->size}; }
tn_block *tn_op_block(const tn_op *op) { return op->block; }
tn_op *tn_op_next(const tn_op *op) { return op->next; }
tn_op *tn_op_previous(const tn_op *op) { return op->previous; }
tn_region *tn_op_first_region(const tn_op *op) { return op->regions; }
size_t tn_op_operand_count(const tn_op *op) { return op->operand_count; }
size_t tn_op_result_count(const tn_op *op) { return op->result_count; }
size_t tn_op_successor_count(const tn_op *op) {
    return op->kind == TN_KIND_PHI ? 0 : op->label_count;
}
tn_use *tn_op_operand(const tn_op *op, size_t index) {
    return index < op->operand_count ? &op->operands[index] : NULL;
}
tn_value *tn_op_result(const tn_op *op, size_t index) {
    return index < op->result_count ? &op->results[index] : NULL;
}
tn_use *tn_op_successor(const tn_op *op, size_t index) {
    return index < tn_op_successor_count(op) ? &op->labels[index] : NULL;
}
bool tn_op_is_before(tn_op *a, tn_op *b) { return a->order < b->order; }

bool tn_op_is_pure(const tn_op *op) {
    bool computes = op->kind == TN_KIND_PLAIN || tn_kind_picks_or_compares(op->kind);
    return computes && !op->effects && op->result_count > 0 && !tn_op_successor_count(op) &&
           !(op->flags & TN_OP_STAYS) && (op->kind == TN_KIND_PHI || !(op->flags & TN_OP_LEADS));
}

bool tn_op_is_debug(const tn_op *op) {
    if (op->kind != TN_KIND_PLAIN || op->effects || op->result_count)
        return false;
    for (uint32_t i = 0; i < op->operand_count; i++)
        if (op->operands[i].mode == TN_MODE_DEBUG)
            return true;
    return false;
}

const char *tn_op_position(const tn_op *op) {
    if (op->origin)
        return op->origin;
    return tn_text_holds(op->function->text, op->text) ? op->text : op->function->text.data;
}

tn_status tn_op_new(tn_function *function, uint32_t operands, uint32_t labels, uint32_t results,
                    tn_op **out) {
    size_t uses = (size_t)operands + labels;
    tn_op *op = tn_arena_zeroed(function->arena,
                                sizeof *op + uses * sizeof(tn_use) + results * sizeof(tn_value));
    if (!op)
        return TN_ERROR_MEMORY;
    op->function = function;
    op->id = function->op_count++;
    op->operands = (tn_use *)(op + 1);
    op->labels = op->operands + operands;
    op->results = (tn_value *)(op->labels + labels);
    op->operand_count = op->operand_capacity = operands;
    op->label_count = labels;
    op->result_count = results;
    op->effects = TN_EFFECTS_UNKNOWN;
    for (size_t i = 0; i < uses; i++) {
        op->operands[i].owner = op;
        op->operands[i].mode = i < operands ? TN_MODE_CAPTURE : 0;
        op->operands[i].is_label = i >= operands;
    }
    for (uint32_t i = 0; i < results; i++) {
        op->results[i].op = op;
        op->results[i].id = function->value_count++;
    }
    *out = op;
    return TN_OK;
}

// ---- Walking

static tn_op *first_in(const tn_block *block, const tn_region *region) {
    for (;;) {
        for (; block; block = block->next)
            if (block->first)
                return block->first;
        region = region->next;
        if (!region)
            return NULL;
        block = region->first;
    }
}

tn_op *tn_walk_first(const tn_region *region) {
    for (const tn_block *block = region->first; block; block = block->next)
        if (block->first)
            return block->first;
    return NULL;
}

tn_op *tn_walk_past(const tn_op *op, const tn_op *within) {
    while (op != within && op->block) {
        tn_op *next = op->next ? op->next : first_in(op->block->next, op->block->region);
        if (next)
            return next;
        op = op->block->region->owner;
    }
    return NULL;
}

tn_op *tn_walk_within(const tn_op *op, const tn_op *within) {
    tn_op *inner = op->regions ? first_in(op->regions->first, op->regions) : NULL;
    return inner ? inner : tn_walk_past(op, within);
}

// The common case is short enough to be inlined into every pass.
tn_op *tn_walk_next(const tn_op *op) {
    return op->next && !op->regions ? op->next : tn_walk_within(op, NULL);
}

// ---- Placing

// Numbers the new `op`. Where there is no gap, it spreads out the shortest run of j operations
// whose numbers span more than j squared (Dietz and Sleator, 1987).
static void number(tn_op *op) {
    uint64_t base = op->previous ? op->previous->order : 0, run = 2;
    tn_op *end = op->next;
    for (; end && end->order - base <= run * run; end = end->next)
        run++;
    uint64_t stride = end ? (end->order - base) / run : ORDER_STRIDE;
    for (; op != end; op = op->next)
        op->order = base += stride;
}

static void link_before(tn_op *op, tn_block *block, tn_op *before) {
    op->block = block;
    op->next = before;
    op->previous = before ? before->previous : block->last;
    *(op->previous ? &op->previous->next : &block->first) = op;
    *(before ? &before->previous : &block->last) = op;
    number(op);
}

void tn_block_append(tn_block *block, tn_op *op) { link_before(op, block, NULL); }

static tn_status orphan(const tn_op *op, tn_text text) {
    if (text.size == 0)
        return TN_OK;
    tn_orphan *kept;
    TN_NEW(op->function->arena, kept, 1);
    *kept = (tn_orphan){op->block->orphans, text, tn_op_position(op) + (text.data > op->text)};
    op->block->orphans = kept;
    return TN_OK;
}

// Takes `op` out of its block. A line that it had to itself goes with it; all else stays.
static tn_status detach(tn_op *op) {
    if (!op->block)
        return TN_OK;
    if (!(op->flags & TN_OP_DISPLACED)) {
        tn_text lead = {op->text - op->lead, op->lead}, trail = {op->text + op->size, op->trail};
        const char *line = op->text;
        while (line > lead.data && !tn_ends_line(line[-1]))
            line--;
        bool starts_line = line == op->function->module->text.data || tn_ends_line(line[-1]);
        bool has_line = starts_line && trail.size > 0;
        TN_TRY(orphan(op, starts_line && !has_line ? lead : tn_text_between(lead.data, line)));
        if (!starts_line)
            TN_TRY(orphan(op, trail));
    }
    *(op->previous ? &op->previous->next : &op->block->first) = op->next;
    *(op->next ? &op->next->previous : &op->block->last) = op->previous;
    op->previous = op->next = NULL;
    op->block = NULL;
    op->flags |= TN_OP_DISPLACED;
    op->function->changed = true;
    return TN_OK;
}

static bool is_inside(const tn_op *op, const tn_op *outer) {
    while (op != outer && op->block)
        op = op->block->region->owner;
    return op == outer;
}

tn_status tn_op_move(tn_op *op, tn_block *block, tn_op *before) {
    const tn_op *owner = block->region->owner;
    if (owner->function != op->function || (before && before->block != block) ||
        is_inside(owner, op))
        return TN_ERROR_REFUSED;
    if (before == op)
        return TN_OK;
    TN_TRY(detach(op));
    link_before(op, block, before);
    op->function->changed = true;
    return TN_OK;
}

// ---- Erasing

tn_status tn_op_remove(tn_op *op) {
    TN_TRY(detach(op));
    for (tn_op *inner = op; inner; inner = tn_walk_within(inner, op)) {
        for (uint32_t i = 0; i < inner->operand_count; i++)
            tn_use_unlink(&inner->operands[i]);
        for (uint32_t i = 0; i < inner->label_count; i++)
            tn_use_unlink(&inner->labels[i]);
    }
    return TN_OK;
}

static bool used_outside(const tn_value *values, uint32_t count, const tn_op *op) {
    for (uint32_t i = 0; i < count; i++) {
        if (values[i].flags & TN_VALUE_PINNED)
            return true;
        for (const tn_use *use = values[i].uses; use; use = use->next)
            if (!is_inside(use->owner, op))
                return true;
    }
    return false;
}

tn_status tn_op_erase(tn_op *op) {
    assert(op);
    for (const tn_op *inner = op; inner; inner = tn_walk_within(inner, op)) {
        if (used_outside(inner->results, inner->result_count, op))
            return TN_ERROR_REFUSED;
        for (const tn_region *region = inner->regions; region; region = region->next)
            for (const tn_block *block = region->first; block; block = block->next)
                if (used_outside(&block->label, 1, op) ||
                    used_outside(block->arguments, block->argument_count, op))
                    return TN_ERROR_REFUSED;
    }
    return tn_op_remove(op);
}
