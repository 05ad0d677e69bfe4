#include "analysis/summarise/returned.h"

enum { MAX_STEPS = 32, MAX_WORDS = 32 };

// The number of a parameter, or one of these. TN_NONE stands for anything else.
static const uint32_t NO_OBJECT = TN_NONE - 1;

static uint32_t meet(uint32_t a, uint32_t b) {
    return a == NO_OBJECT ? b : b == NO_OBJECT || a == b ? a : TN_NONE;
}

// Follows views back to what they point into. Gives NULL if an offset is not known.
static const tn_value *base_of(const tn_value *address, uint32_t *offset) {
    *offset = 0;
    for (int step = 0; step < MAX_STEPS; step++) {
        const tn_op *op = tn_value_op(address);
        uint32_t bytes;
        if (!op || !op->operand_count || op->operands->access != TN_ACCESS_VIEW)
            return address;
        if (!tn_decode_offset(op, &bytes) || bytes >= MAX_WORDS * TN_WORD_BYTES)
            break;
        *offset += bytes;
        address = tn_op_input(op, 0);
    }
    return NULL;
}

// ---- In a caller

// It stands before the load, in its block or in the only one that leads there.
const tn_op *tn_call_of_result(const tn_op *load) {
    const tn_op *op = load;
    for (int blocks = 0; blocks < 2; blocks++) {
        const tn_use *way_in = op->block->label.uses;
        for (; op; op = op->previous)
            if (op->kind == TN_KIND_CALL && op->effects)
                return op;
        while (way_in && way_in->owner->kind == TN_KIND_PHI)
            way_in = way_in->next;
        if (!way_in)
            break;
        op = way_in->owner;
    }
    return NULL;
}

static const tn_value *argument_for(const tn_op *call, uint32_t word) {
    const tn_function *callee = call && call->kind == TN_KIND_CALL ? call->callee : NULL;
    if (!callee || !callee->traits.is_equivalent)
        return NULL;
    for (uint32_t i = 0; i < callee->summary.result_owner_count; i++) {
        tn_result_source source = callee->summary.result_owners[i];
        if (source.word == word && source.parameter < call->operand_count)
            return tn_op_input(call, source.parameter);
    }
    return NULL;
}

const tn_value *tn_result_owner(const tn_op *op) {
    uint32_t offset;
    if (op->gives.alias == TN_ALIASES_PART)
        return tn_op_input(op, 0);
    if (op->result_count != 1)
        return NULL;
    if (!tn_op_loads_result(op))
        return argument_for(op, TN_NONE);
    const tn_op *call = tn_call_of_result(op);
    if (!call || !call->callee || !call->callee->summary.result_owner_count ||
        tn_type_of(op->function, op->results).kind != TN_TYPE_POINTER)
        return NULL;
    uint32_t slot = call->callee->traits.result_parameter - 1;
    bool is_word = slot < call->operand_count &&
                   base_of(tn_op_input(op, 0), &offset) == tn_op_input(call, slot) &&
                   offset % TN_WORD_BYTES == 0;
    return is_word ? argument_for(call, offset / TN_WORD_BYTES) : NULL;
}

// ---- In the function

// What is loaded through an address that the caller lends stays the same only during the call, so a
// load must come from inside an object.
static uint32_t source_of(const tn_value *value, bool is_loaded, int *steps_left) {
    const tn_op *op = tn_value_op(value);
    if (value->flags & TN_VALUE_NULL)
        return NO_OBJECT;
    if (--*steps_left < 0 || value->flags & TN_VALUE_PINNED || value->kind == TN_VALUE_CONSTANT)
        return TN_NONE;
    if (!op) {
        const tn_region *region = value->block->region;
        bool is_parameter =
            region->owner == region->owner->function->root && value->block == region->first;
        return is_parameter && !is_loaded ? (uint32_t)(value - value->block->arguments) : TN_NONE;
    }
    if (op->kind == TN_KIND_PHI || op->kind == TN_KIND_SELECT) {
        uint32_t source = NO_OBJECT;
        for (uint32_t i = op->kind == TN_KIND_SELECT; i < op->operand_count && source != TN_NONE;
             i++)
            source = meet(source, source_of(tn_op_input(op, i), is_loaded, steps_left));
        return source;
    }
    const tn_value *owner =
        op->gives.alias == TN_ALIASES_OPERAND ? tn_op_input(op, 0) : tn_result_owner(op);
    if (!owner)
        return TN_NONE;
    if (op->gives.alias == TN_ALIASES_PART)
        is_loaded = op->operands->access == TN_ACCESS_READ ||
                    (is_loaded && op->operands->mode != TN_MODE_BORROW);
    return source_of(owner, is_loaded, steps_left);
}

static uint32_t parameter_behind(const tn_value *value) {
    return source_of(value, false, &(int){MAX_STEPS});
}

static uint32_t find_returned(const tn_function *function) {
    uint32_t source = NO_OBJECT;
    for (const tn_block *block = function->root->regions->first; block && source != TN_NONE;
         block = block->next) {
        const tn_op *last = block->last;
        if (last && last->kind == TN_KIND_RETURN && last->operand_count == 1)
            source = meet(source, parameter_behind(tn_op_input(last, 0)));
        else if (!last || (!last->label_count && last->kind != TN_KIND_UNREACHABLE))
            source = TN_NONE;
    }
    return source;
}

// False if anything but plain stores is done through `address`, which is a view of the parameter.
static bool note_stores(const tn_value *address, int depth, uint32_t *sources) {
    for (const tn_use *use = address->uses; use; use = use->next) {
        const tn_op *op = use->owner;
        uint32_t offset;
        if (use->mode == TN_MODE_DEBUG)
            continue;
        if (use->access == TN_ACCESS_VIEW) {
            if (depth == MAX_STEPS || !note_stores(op->results, depth + 1, sources))
                return false;
            continue;
        }
        if (use->access != TN_ACCESS_WRITE || !tn_op_stores_result(op) ||
            !base_of(address, &offset))
            return false;
        const tn_value *value = tn_op_input(op, 0);
        tn_layout layout = tn_stored_layout(op);
        bool is_word = layout.size == TN_WORD_BYTES && offset % TN_WORD_BYTES == 0;
        uint64_t end = tn_layout_is_known(layout) ? (uint64_t)offset + layout.size : UINT32_MAX;
        for (uint32_t word = offset / TN_WORD_BYTES;
             word < MAX_WORDS && (uint64_t)word * TN_WORD_BYTES < end; word++)
            sources[word] = is_word || value->flags & TN_VALUE_NULL
                                ? meet(sources[word], parameter_behind(value))
                                : TN_NONE;
    }
    return true;
}

tn_status tn_find_result_owners(const tn_function *function, tn_arena *keep, tn_summary *summary) {
    const tn_block *entry = function->root->regions->first;
    uint32_t sources[MAX_WORDS], number = function->traits.result_parameter;
    TN_VEC(tn_result_source) found = {0};
    if (function->doubt || function->has.kinds & 1U << TN_KIND_SUSPEND)
        return TN_OK;
    uint32_t returned = find_returned(function);
    if (returned < NO_OBJECT)
        TN_PUSH(keep, found, (tn_result_source){TN_NONE, returned});
    for (uint32_t word = 0; word < MAX_WORDS; word++)
        sources[word] = NO_OBJECT;
    bool has_stores = number && note_stores(&entry->arguments[number - 1], 0, sources);
    for (uint32_t word = 0; has_stores && word < MAX_WORDS; word++)
        if (sources[word] < NO_OBJECT)
            TN_PUSH(keep, found, (tn_result_source){word, sources[word]});
    summary->result_owners = found.items;
    summary->result_owner_count = found.count;
    return TN_OK;
}
