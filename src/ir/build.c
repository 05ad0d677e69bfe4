// New operations: read from text, cloned, or respelled.
#include "ir/format.h"

tn_status tn_op_build(tn_function *function, const char *text, tn_value *const *values,
                      size_t count, tn_op **out) {
    tn_module *module = function->module;
    tn_text copy;
    *out = NULL;
    if (function->state != TN_BODY_READ)
        return TN_ERROR_REFUSED;
    TN_TRY(tn_arena_copy(function->arena, tn_text_of(text), &copy));
    tn_status status =
        module->format->read_op(function, copy, values, count, &module->reporter->error, out);
    return tn_report(module->reporter, status, "<operation>", copy);
}

tn_status tn_op_spell(tn_function *function, tn_value *const *values, size_t count, tn_op **out,
                      const char *format, ...) {
    tn_text text;
    tn_error error;
    va_list arguments;
    va_start(arguments, format);
    tn_status status = tn_arena_print_list(function->arena, &text, format, arguments);
    va_end(arguments);
    TN_TRY(status);
    return function->module->format->read_op(function, text, values, count, &error, out);
}

tn_status tn_op_adopt(tn_op *op, tn_status status, tn_op **out) {
    if (status != TN_OK) {
        if (op)
            TN_TRY(tn_op_remove(op));
        return status;
    }
    op->flags |= TN_OP_DISPLACED | TN_OP_DIRTY;
    for (uint32_t i = 0; i < op->operand_count; i++)
        op->operands[i].changed |= op->operands[i].value->kind != TN_VALUE_CONSTANT ||
                                   op->text[op->operands[i].hole.offset] == '%';
    for (uint32_t i = 0; i < op->label_count; i++)
        op->labels[i].changed = true;
    *out = op;
    return tn_values_rename(op->function, op->results, op->result_count);
}

// ---- Cloning

static tn_status clone_values(tn_function *function, tn_value *from, tn_value *to, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        tn_value copy = from[i];
        copy.uses = NULL;
        copy.op = to[i].op;
        copy.id = to[i].id;
        to[i] = copy;
        from[i].copy = &to[i];
    }
    return tn_values_rename(function, to, count);
}

static void clone_uses(const tn_use *from, tn_use *to, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        to[i].hole = from[i].hole;
        to[i].mode = from[i].mode;
        to[i].access = from[i].access;
        to[i].changed = from[i].changed;
        if (from[i].value)
            tn_use_link(&to[i], from[i].value);
    }
}

static tn_status clone_tree(tn_op *op, tn_op **out);

static tn_status clone_block(tn_function *function, tn_block *block, tn_block **out) {
    TN_TRY(tn_block_new(function, out));
    tn_block *copy = *out;
    copy->header = block->header;
    copy->displaced = block->displaced;
    copy->orphans = block->orphans;
    TN_TRY(tn_block_make_arguments(function, copy, block->argument_count));
    TN_TRY(clone_values(function, &block->label, &copy->label, 1));
    TN_TRY(clone_values(function, block->arguments, copy->arguments, block->argument_count));
    for (tn_op *op = block->first; op; op = op->next) {
        tn_op *inner;
        TN_TRY(clone_tree(op, &inner));
        tn_block_append(copy, inner);
    }
    return TN_OK;
}

// Copies `op` with its uses still on the original values, each of which learns of its copy.
static tn_status clone_tree(tn_op *op, tn_op **out) {
    tn_function *function = op->function;
    TN_TRY(tn_op_new(function, op->operand_count, op->label_count, op->result_count, out));
    tn_op *copy = *out, blank = *copy;
    *copy = *op;
    copy->previous = copy->next = NULL;
    copy->block = NULL;
    copy->id = blank.id;
    copy->operands = blank.operands;
    copy->operand_capacity = blank.operand_capacity;
    copy->labels = blank.labels;
    copy->results = blank.results;
    clone_uses(op->operands, copy->operands, op->operand_count);
    clone_uses(op->labels, copy->labels, op->label_count);
    TN_TRY(clone_values(function, op->results, copy->results, op->result_count));

    tn_region **region_link = &copy->regions;
    for (const tn_region *region = op->regions; region; region = region->next) {
        tn_region *new_region;
        TN_NEW(function->arena, new_region, 1);
        *new_region = (tn_region){.owner = copy, .hole = region->hole, .ordered = region->ordered};
        *region_link = new_region;
        region_link = &new_region->next;
        tn_block **block_link = &new_region->first;
        for (tn_block *block = region->first; block; block = block->next) {
            TN_TRY(clone_block(function, block, block_link));
            (*block_link)->region = new_region;
            block_link = &(*block_link)->next;
        }
    }
    return TN_OK;
}

static void redirect(tn_use *uses, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (uses[i].value && uses[i].value->copy)
            tn_use_set(&uses[i], uses[i].value->copy);
}

static void forget_copies(tn_value *values, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        values[i].copy = NULL;
}

tn_status tn_op_clone(tn_op *op, tn_op **out) {
    TN_TRY(clone_tree(op, out));
    (*out)->flags |= TN_OP_DISPLACED;
    for (tn_op *inner = *out; inner; inner = tn_walk_within(inner, *out)) {
        redirect(inner->operands, inner->operand_count);
        redirect(inner->labels, inner->label_count);
    }
    for (tn_op *inner = op; inner; inner = tn_walk_within(inner, op)) {
        forget_copies(inner->results, inner->result_count);
        for (tn_region *region = inner->regions; region; region = region->next) {
            for (tn_block *block = region->first; block; block = block->next) {
                forget_copies(&block->label, 1);
                forget_copies(block->arguments, block->argument_count);
            }
        }
    }
    return TN_OK;
}

// ---- Respelling

static bool overlaps(tn_span hole, tn_span cut) {
    return hole.offset < cut.offset + cut.size && cut.offset < hole.offset + hole.size;
}

static bool cuts_a_hole(const tn_op *op, tn_span cut) {
    bool cuts = overlaps(op->name, cut);
    for (uint32_t i = 0; i < op->operand_count; i++)
        cuts |= overlaps(op->operands[i].hole, cut);
    for (uint32_t i = 0; i < op->label_count; i++)
        cuts |= overlaps(op->labels[i].hole, cut);
    for (uint32_t i = 0; i < op->result_count; i++)
        cuts |= overlaps(op->results[i].site, cut);
    return cuts;
}

static void shift(tn_span *span, tn_span cut, uint32_t new_size) {
    if (span->offset >= cut.offset + cut.size)
        span->offset += new_size - cut.size;
    else if (overlaps(*span, cut))
        span->size += new_size - cut.size;
}

tn_status tn_op_replace_text(tn_op *op, size_t offset, size_t size, const char *text) {
    tn_span cut = {(uint32_t)offset, (uint32_t)size};
    if (offset > op->size || size > op->size - offset || strlen(text) > TN_MAX_INPUT - op->size ||
        op->regions || cuts_a_hole(op, cut))
        return TN_ERROR_REFUSED;
    return tn_op_respell(op, cut, text);
}

tn_status tn_op_respell(tn_op *op, tn_span cut, const char *text) {
    size_t offset = cut.offset, size = cut.size, added = strlen(text);
    // The copy includes the text around the operation, and the byte before that, which tells
    // whether it starts a line.
    bool displaced = op->flags & TN_OP_DISPLACED || !op->block;
    uint32_t lead = displaced ? 0 : op->lead, trail = displaced ? 0 : op->trail;
    const char *start = op->text - lead;
    bool starts_line = displaced || start == op->function->module->text.data || start[-1] == '\n';
    size_t before = lead + offset, after = op->size - offset - size + trail;
    char *copy = tn_arena_take(op->function->arena, 1 + before + added + after);
    if (!copy)
        return TN_ERROR_MEMORY;
    copy[0] = starts_line ? '\n' : ' ';
    memcpy(mempcpy(mempcpy(copy + 1, start, before), text, added), op->text + offset + size, after);
    op->origin = tn_op_position(op);
    op->text = copy + 1 + lead;
    op->size += (uint32_t)added - cut.size;

    shift(&op->name, cut, (uint32_t)added);
    shift(&op->amount_hole, cut, (uint32_t)added);
    for (uint32_t i = 0; i < op->operand_count; i++)
        shift(&op->operands[i].hole, cut, (uint32_t)added);
    for (uint32_t i = 0; i < op->label_count; i++)
        shift(&op->labels[i].hole, cut, (uint32_t)added);
    for (uint32_t i = 0; i < op->result_count; i++)
        shift(&op->results[i].site, cut, (uint32_t)added);
    for (tn_region *region = op->regions; region; region = region->next) {
        shift(&region->hole, cut, (uint32_t)added);
        for (uint32_t i = 0; region->first && i < region->first->argument_count; i++)
            if (region->first->arguments[i].flags & TN_VALUE_IN_HEADER)
                shift(&region->first->arguments[i].site, cut, (uint32_t)added);
    }
    op->function->changed = true;
    return TN_OK;
}

tn_status tn_op_spell_amount(tn_op *op) {
    tn_text digits;
    TN_TRY(tn_arena_print(op->function->arena, &digits, "%u", op->amount));
    return tn_op_replace_text(op, op->amount_hole.offset, op->amount_hole.size, digits.data);
}

// Each use takes the place of its old self in its list.
static void move_uses(const tn_use *from, tn_use *to, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        to[i] = from[i];
        if (!to[i].value)
            continue;
        *to[i].link = &to[i];
        if (to[i].next)
            to[i].next->link = &to[i].next;
    }
}

tn_status tn_op_append_operand(tn_op *op, tn_value *value, size_t offset, const char *prefix) {
    tn_arena *arena = op->function->arena;
    tn_text spelling; // The last byte is the hole.
    TN_TRY(tn_arena_print(arena, &spelling, "%s%%", prefix));
    if (op->operand_count == op->operand_capacity) {
        tn_use *grown;
        uint32_t capacity = op->operand_capacity * 2 + 2;
        TN_NEW(arena, grown, capacity);
        move_uses(op->operands, grown, op->operand_count);
        op->operands = grown;
        op->operand_capacity = capacity;
    }
    TN_TRY(tn_op_replace_text(op, offset, 0, spelling.data));
    tn_use *use = &op->operands[op->operand_count++];
    *use = (tn_use){.owner = op, .hole = {(uint32_t)(offset + spelling.size - 1), 1}};
    tn_use_set(use, value);

    // No model has seen the operation in this shape.
    if (op->kind != TN_KIND_PHI) {
        op->kind = TN_KIND_UNKNOWN;
        op->effects |= TN_EFFECTS_UNKNOWN;
    }
    for (uint32_t i = 0; i < op->operand_count; i++) {
        op->operands[i].mode = TN_MODE_CAPTURE;
        op->operands[i].access = TN_ACCESS_ANY;
    }
    return TN_OK;
}
