// The checker's own view of which results of a function are an argument, or a part of one.
//
// It starts from the guess that each value is a part of no object, and raises that to "of parameter
// N" and then to "of anything" until nothing changes.
#include "check/check.h"

enum { NOTHING, ANYTHING, FIRST_PARAMETER, MAX_SWEEPS = 16, MAX_VIEWS = 32 };

static uint32_t join(uint32_t a, uint32_t b) {
    return a == NOTHING ? b : b == NOTHING || a == b ? a : ANYTHING;
}

// The byte of `base` that `address` points to, or TN_NONE.
static uint32_t offset_in(const tn_value *base, const tn_value *address) {
    uint32_t offset = 0, bytes;
    for (int i = 0; address != base; i++, offset += bytes) {
        const tn_op *view = tn_value_op(address);
        if (i == MAX_VIEWS || !view || !view->operand_count ||
            view->operands->access != TN_ACCESS_VIEW || !tn_decode_offset(view, &bytes) ||
            bytes > UINT16_MAX)
            return TN_NONE;
        address = tn_op_input(view, 0);
    }
    return offset;
}

// ---- In a caller

static const tn_op *call_before(const tn_flow *flow, const tn_op *load) {
    uint32_t node = flow->node_at[load->index];
    for (uint32_t position = load->index; position > 0; position--) {
        const tn_op *op = flow->ops[position];
        if (op && op->kind == TN_KIND_CALL && op->effects)
            return op;
        if (op)
            continue;
        node = flow->edges.items[flow->in.targets[flow->in.first[node]]].from;
        position = flow->nodes.items[node].end;
    }
    return NULL;
}

const tn_value *tn_check_owner(const tn_checker *checker, const tn_flow *flow, const tn_op *op) {
    if (!op || op->gives.alias == TN_ALIASES_PART)
        return op ? tn_op_input(op, 0) : NULL;
    const tn_op *call = tn_op_loads_result(op) ? call_before(flow, op) : op;
    const tn_function *callee = call && call->kind == TN_KIND_CALL ? call->callee : NULL;
    if (!callee || callee->state == TN_BODY_NONE || !callee->traits.is_equivalent ||
        op->result_count != 1 || !checker->callees[callee->index].is_known)
        return NULL;
    const uint32_t *owners = checker->callees[callee->index].result_owners;
    uint32_t slot = callee->traits.result_parameter - 1, place = TN_CHECKED_WORDS;
    if (call != op) {
        uint32_t offset =
            slot < call->operand_count ? offset_in(tn_op_input(call, slot), tn_op_input(op, 0)) : 1;
        if (offset % TN_WORD_BYTES || offset / TN_WORD_BYTES >= TN_CHECKED_WORDS ||
            tn_type_of(op->function, op->results).layout.size != TN_WORD_BYTES)
            return NULL;
        place = offset / TN_WORD_BYTES;
    }
    uint32_t parameter = owners ? owners[place] - FIRST_PARAMETER : TN_NONE;
    return parameter < call->operand_count ? tn_op_input(call, parameter) : NULL;
}

// ---- In the function

// Through a lent address, `[immutable]` storage may change once the call is over.
static bool loads_through_parameter(const tn_op *op) {
    if (op->gives.alias != TN_ALIASES_PART || op->operands->access != TN_ACCESS_READ)
        return false;
    do
        op = tn_value_op(tn_op_input(op, 0));
    while (op && op->gives.alias == TN_ALIASES_PART && op->operands->mode != TN_MODE_BORROW);
    return !op;
}

static uint32_t find_source(const tn_checker *checker, const tn_flow *flow, const uint32_t *sources,
                            uint32_t number) {
    const tn_flow_value *born = &flow->values.items[number];
    const tn_value *value = born->value;
    const tn_op *op = flow->ops[born->position];
    uint32_t source = NOTHING;
    if (value->flags & TN_VALUE_NULL)
        return NOTHING;
    if (value->kind == TN_VALUE_ARGUMENT && value->block == flow->region->first)
        return FIRST_PARAMETER + (uint32_t)(value - value->block->arguments);
    if (born->phi != TN_NONE) {
        TN_ROW (e, flow->in, flow->node_at[born->position]) {
            uint32_t input = flow->edges.items[*e].transfers[born->phi].from;
            source = join(source, input == TN_NONE ? ANYTHING : sources[input]);
        }
        return source;
    }
    const tn_value *owner = op && op->gives.alias == TN_ALIASES_OPERAND
                                ? tn_op_input(op, 0)
                                : tn_check_owner(checker, flow, op);
    return owner && !loads_through_parameter(op) ? sources[owner->index] : ANYTHING;
}

static void note_store(const tn_op *store, uint32_t offset, const uint32_t *sources,
                       uint32_t *owners) {
    const tn_value *value = tn_op_input(store, 0);
    tn_layout layout = tn_stored_layout(store);
    uint32_t size = tn_layout_is_known(layout) ? layout.size : TN_CHECKED_WORDS * TN_WORD_BYTES;
    bool is_whole_word = size == TN_WORD_BYTES && offset % TN_WORD_BYTES == 0;
    uint32_t source =
        is_whole_word || value->flags & TN_VALUE_NULL ? sources[value->index] : ANYTHING;
    for (uint32_t word = offset / TN_WORD_BYTES;
         word < TN_CHECKED_WORDS && (uint64_t)word * TN_WORD_BYTES < (uint64_t)offset + size;
         word++)
        owners[word] = join(owners[word], source);
}

static tn_status note_stores(const tn_flow *flow, const uint32_t *sources, uint32_t *owners) {
    const tn_value *base =
        &flow->region->first->arguments[flow->function->traits.result_parameter - 1];
    uint32_t *bases;
    bool is_plain = true;
    TN_TRY(tn_check_find_objects(flow, true, &bases));
    for (uint32_t position = 0; position < flow->position_count; position++) {
        const tn_op *op = flow->ops[position];
        for (uint32_t i = 0; op && i < op->operand_count; i++) {
            const tn_use *use = &op->operands[i];
            if (bases[use->value->index] != base->index || use->mode == TN_MODE_DEBUG ||
                use->access == TN_ACCESS_VIEW)
                continue;
            uint32_t offset = offset_in(base, use->value);
            is_plain &=
                use->access == TN_ACCESS_WRITE && tn_op_stores_result(op) && offset != TN_NONE;
            if (is_plain)
                note_store(op, offset, sources, owners);
        }
    }
    for (uint32_t word = 0; !is_plain && word < TN_CHECKED_WORDS; word++)
        owners[word] = ANYTHING;
    return TN_OK;
}

tn_status tn_check_find_owners(tn_checker *checker, tn_function *function) {
    tn_flow flow;
    uint32_t *sources, *owners;
    bool changed = true;
    TN_TRY(tn_flow_build(function, function->root->regions, checker->scratch, &flow));
    if (flow.doubt || function->doubt || flow.suspends)
        return TN_OK;
    TN_NEW(checker->scratch, sources, flow.values.count);
    for (int sweep = 0; changed && sweep < MAX_SWEEPS; sweep++) {
        changed = false;
        for (uint32_t value = 0; value < flow.values.count; value++) {
            uint32_t source = join(sources[value], find_source(checker, &flow, sources, value));
            changed |= source != sources[value];
            sources[value] = source;
        }
    }
    if (changed)
        return TN_OK;
    TN_NEW(checker->keep, owners, TN_CHECKED_WORDS + 1);
    for (uint32_t node = 0; node < flow.nodes.count; node++) {
        const tn_op *last = tn_flow_last(&flow, node);
        if (tn_row_size(&flow.out, node) || (last && last->kind == TN_KIND_UNREACHABLE))
            continue;
        bool returns_one = last && last->kind == TN_KIND_RETURN && last->operand_count == 1;
        owners[TN_CHECKED_WORDS] =
            join(owners[TN_CHECKED_WORDS],
                 returns_one ? sources[tn_op_input(last, 0)->index] : ANYTHING);
    }
    if (function->traits.result_parameter)
        TN_TRY(note_stores(&flow, sources, owners));
    checker->callees[function->index].result_owners = owners;
    return TN_OK;
}
