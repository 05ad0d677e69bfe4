// Boils a function down to constraints on its pointers. A number that is made of a pointer counts
// as that pointer. What is not understood lets its operands escape, and gives pointers to
// elsewhere.
#include "check/temporaries/escape.h"
#include "check/temporaries/numbers.h"

typedef struct reader {
    tn_checker *checker;
    tn_function *function;
    tn_pointer_rules *out;
    TN_VEC(tn_region *) regions; // Each has a flow graph of its own.
} reader;

const tn_pointer_rules *tn_rules_of(const tn_checker *checker, const tn_function *function) {
    return function && function->traits.is_equivalent && function->state != TN_BODY_NONE
               ? checker->callees[function->index].pointers
               : NULL;
}

static uint32_t sink(const reader *r, uint32_t which) { return r->out->value_count + which; }

static uint32_t variable_of(const reader *r, const tn_value *value) {
    return value->kind == TN_VALUE_CONSTANT && !(value->flags & TN_VALUE_NULL) ? sink(r, TN_OUTSIDE)
                                                                               : value->id;
}

static tn_status add(const reader *r, uint32_t variable, tn_relation relation, uint32_t other,
                     uint32_t words) {
    TN_PUSH(r->checker->keep, r->out->rules,
            (tn_pointer_rule){variable, {other, (uint8_t)relation, (uint8_t)words}});
    return TN_OK;
}

static tn_status send(const reader *r, const tn_value *value, uint32_t to) {
    return value->kind == TN_VALUE_CONSTANT ? TN_OK : add(r, value->id, TN_DERIVES, sink(r, to), 0);
}

static tn_status give_results(const reader *r, const tn_op *op, uint32_t from, tn_relation relation,
                              uint32_t words) {
    for (uint32_t i = 0; i < op->result_count; i++)
        TN_TRY(add(r, from, relation, op->results[i].id, words));
    return TN_OK;
}

// ---- Memory

// The words that a load or a store of `value` covers, or 0 if that is not known.
static uint32_t words_of(const tn_op *op, const tn_value *value) {
    tn_layout layout = tn_type_of(op->function, value).layout;
    uint32_t words = (layout.size + TN_WORD_BYTES - 1) / TN_WORD_BYTES;
    return !op->callee && tn_layout_is_known(layout) && words <= TN_KNOWN_WORDS ? words : 0;
}

static tn_status read_view(const reader *r, const tn_op *op, uint32_t base) {
    uint32_t bytes;
    if (!tn_decode_offset(op, &bytes) || bytes % TN_WORD_BYTES)
        return give_results(r, op, base, TN_DERIVES, 0);
    return give_results(r, op, base, TN_COPIES, TN_MIN(bytes / TN_WORD_BYTES, TN_ANY_WORD));
}

static tn_status read_load(const reader *r, const tn_op *op, uint32_t pointer) {
    if (op->result_count != 1)
        return give_results(r, op, pointer, TN_LOADS, 0);
    tn_type type = tn_type_of(r->function, op->results);
    bool is_only_copied = true;
    for (const tn_use *use = op->results->uses; use; use = use->next)
        is_only_copied &= use->access == TN_ACCESS_STORED || use->mode == TN_MODE_DEBUG;
    if (type.has_numbers && !is_only_copied)
        TN_TRY(send(r, op->results, TN_PUNNED));
    if (op->effects & TN_EFFECT_OBSERVE)
        TN_TRY(add(r, pointer, TN_DERIVES, sink(r, TN_ESCAPING), 0));
    return give_results(r, op, pointer, type.is_numeric ? TN_LOADS_NUMBER : TN_LOADS,
                        words_of(op, op->results));
}

static tn_status read_write(const reader *r, const tn_op *op, uint32_t target) {
    bool is_explained = false;
    for (const tn_use *use = op->operands; use < op->operands + op->operand_count; use++) {
        uint32_t source = variable_of(r, use->value);
        is_explained |= use->access == TN_ACCESS_STORED || use->access == TN_ACCESS_SOURCE;
        if (use->access == TN_ACCESS_STORED)
            TN_TRY(add(r, target, TN_STORES, source, words_of(op, use->value)));
        if (use->access == TN_ACCESS_SOURCE) {
            uint32_t copied = r->out->variable_count++;
            TN_TRY(add(r, source, TN_LOADS, copied, 0));
            TN_TRY(add(r, target, TN_STORES, copied, 0));
        }
    }
    return is_explained ? TN_OK : add(r, target, TN_STORES, sink(r, TN_OUTSIDE), 0);
}

// It keeps no copy of the pointer, but may keep what it finds there.
static tn_status read_touch(const reader *r, const tn_op *op, uint32_t pointer, bool may_free) {
    if (!op->storage.is_shallow)
        TN_TRY(add(r, pointer, TN_LOADS, sink(r, TN_ESCAPING), 0));
    if (may_free)
        TN_TRY(add(r, pointer, TN_DERIVES, sink(r, TN_MAYBE_FREED), 0));
    return add(r, pointer, TN_STORES, sink(r, TN_OUTSIDE), 0);
}

static bool writes(const tn_op *op) {
    for (uint32_t i = 0; i < op->operand_count; i++)
        if (op->operands[i].access == TN_ACCESS_WRITE)
            return true;
    return false;
}

static tn_status read_use(const reader *r, const tn_use *use) {
    const tn_op *op = use->owner;
    uint32_t pointer = variable_of(r, use->value);
    bool releases = tn_check_effects(r->checker, op) & TN_EFFECT_RELEASE;
    switch ((tn_access)use->access) {
    case TN_ACCESS_VIEW:
    case TN_ACCESS_NAME: return read_view(r, op, pointer);
    case TN_ACCESS_READ: return read_load(r, op, pointer);
    case TN_ACCESS_WRITE: return read_write(r, op, pointer);
    case TN_ACCESS_TOUCH:
        return read_touch(r, op, pointer, releases && use->mode != TN_MODE_BORROW);
    case TN_ACCESS_DEEP: return read_touch(r, op, pointer, false);
    case TN_ACCESS_FREE: return send(r, use->value, TN_FREED);
    case TN_ACCESS_BEGIN:
    case TN_ACCESS_END: return TN_OK;
    case TN_ACCESS_SOURCE:
    case TN_ACCESS_STORED: return writes(op) ? TN_OK : send(r, use->value, TN_ESCAPING);
    default: break;
    }
    bool is_idle = use->mode <= TN_MODE_FORWARD && !op->effects && !op->result_count;
    return is_idle || use->mode == TN_MODE_DEBUG ? TN_OK : send(r, use->value, TN_ESCAPING);
}

// ---- Operations

// An address that is an offset from a pointer can only point into that pointer's object.
static tn_status read_pure(const reader *r, const tn_op *op) {
    const tn_use *first = op->operands;
    if (op->operand_count && tn_use_is_view(first) && first->value->kind != TN_VALUE_CONSTANT)
        return read_view(r, op, first->value->id);
    if (!op->operand_count && !(op->results->flags & TN_VALUE_NULL))
        return give_results(r, op, sink(r, TN_OUTSIDE), TN_COPIES, 0);
    for (const tn_use *use = first; use < first + op->operand_count; use++) {
        bool only_looks = use->access == TN_ACCESS_TOUCH || op->gives.is_truth;
        TN_TRY(give_results(r, op, only_looks ? sink(r, TN_OUTSIDE) : variable_of(r, use->value),
                            TN_DERIVES, 0));
    }
    return TN_OK;
}

// `*is_followed` stays false for an object whose destructor is not known.
static tn_status read_allocation(const reader *r, const tn_op *op, bool *is_followed) {
    tn_allocation allocation = {0};
    tn_pointer_object object = {op->results->id,
                                TN_NONE,
                                TN_NONE,
                                op->results->owned,
                                op->role->counting->has_typed_pointers,
                                op->id};
    bool is_decoded = op->storage.is_sized && tn_decode_allocation(op, &allocation);
    tn_pointer_call destructor = {tn_rules_of(r->checker, allocation.destructor), TN_NONE, TN_NONE};
    *is_followed = is_decoded ? !allocation.has_destructor || destructor.callee
                              : tn_op_allocates(op) && !object.is_counted;
    *is_followed &= !op->storage.is_sized || !tn_copies_data(&op->role->shape);
    if (!*is_followed)
        return TN_OK;
    if (op->storage.is_sized &&
        (object.data_word = tn_header_find(&op->role->shape, TN_WORD_DATA)) != TN_NONE)
        object.data = r->out->variable_count++;
    TN_PUSH(r->checker->keep, r->out->objects, object);
    if (destructor.callee) {
        TN_PUSH(r->checker->keep, destructor.arguments,
                object.data == TN_NONE ? object.result : object.data);
        TN_PUSH(r->checker->keep, r->out->calls, destructor);
    }
    return TN_OK;
}

// Gives the number of operands that are the parameters of a known callee.
static tn_status read_call(const reader *r, const tn_op *op, uint32_t *passed) {
    tn_pointer_call call = {op->kind == TN_KIND_CALL ? tn_rules_of(r->checker, op->callee) : NULL,
                            TN_NONE, op->id};
    if (!call.callee || call.callee->parameters.count > op->operand_count)
        return TN_OK;
    call.lending = r->checker->callees[op->callee->index].lending;
    for (; *passed < call.callee->parameters.count; ++*passed)
        TN_PUSH(r->checker->keep, call.arguments, variable_of(r, tn_op_input(op, *passed)));
    call.result = r->out->variable_count++;
    TN_PUSH(r->checker->keep, r->out->calls, call);
    return give_results(r, op, call.result, TN_DERIVES, 0);
}

static tn_status read_other(const reader *r, const tn_op *op) {
    bool has_known_result = op->operand_count && op->operands->access == TN_ACCESS_READ;
    uint32_t passed = 0;
    if (op->result_count && tn_op_makes_storage(op))
        TN_TRY(read_allocation(r, op, &has_known_result));
    if (!has_known_result)
        TN_TRY(give_results(r, op, sink(r, TN_OUTSIDE), TN_COPIES, 0));
    TN_TRY(read_call(r, op, &passed));
    for (const tn_use *use = op->operands + passed; use < op->operands + op->operand_count; use++)
        TN_TRY(read_use(r, use));
    return TN_OK;
}

static tn_status read_op(reader *r, const tn_op *op) {
    const tn_op *owner = op->block->region->owner;
    bool is_exit = op->kind == TN_KIND_RETURN || op->kind == TN_KIND_YIELD;
    int claim =
        TN_MIN(op->storage.align_log - TN_LEAST_CHECKED_ALIGN_LOG, TN_CHECKED_ALIGNMENTS - 1);
    for (uint32_t i = 0; claim >= 0 && i < op->operand_count; i++)
        TN_TRY(send(r, tn_op_input(op, i), TN_ALIGNED + claim));
    if (op->kind == TN_KIND_PHI || op->kind == TN_KIND_SELECT || op->kind == TN_KIND_BRANCH ||
        tn_kind_is_structured(op->kind) || (is_exit && tn_kind_is_structured(owner->kind)))
        return TN_OK; // The edges say it all.
    for (tn_region *region = op->regions; region; region = region->next)
        if (region->first)
            TN_PUSH(r->checker->scratch, r->regions, region);
    for (uint32_t i = 0; (is_exit || op->exit.tail == TN_TAIL_REQUIRED) && i < op->operand_count;
         i++)
        TN_TRY(send(r, tn_op_input(op, i),
                    is_exit && owner == r->function->root ? TN_RETURNED : TN_ESCAPING));
    if (is_exit)
        return TN_OK;
    if (tn_op_is_count(op) || op->storage.resizes) {
        TN_TRY(send(r, tn_op_input(op, 0), tn_op_is_count(op) ? TN_COUNTED : TN_RESIZED));
        return give_results(r, op, variable_of(r, tn_op_input(op, 0)),
                            tn_op_is_count(op) ? TN_COPIES : TN_LOADS, 0);
    }
    return tn_op_is_pure(op) && !tn_op_makes_storage(op) ? read_pure(r, op) : read_other(r, op);
}

// ---- Regions

static bool is_defined_in(const tn_flow *flow, const tn_flow_value *entry) {
    const tn_value *value = entry->value;
    return entry->position ||
           (value->kind == TN_VALUE_ARGUMENT && value->block == flow->region->first);
}

// An unknown operation may run its regions later, or on another thread.
static tn_status read_region(reader *r, const tn_flow *flow) {
    for (uint32_t position = 0; position < flow->position_count; position++)
        if (flow->ops[position])
            TN_TRY(read_op(r, flow->ops[position]));
    TN_EACH (edge, flow->edges) {
        for (uint32_t i = 0; i < edge->transfer_count; i++) {
            tn_transfer transfer = edge->transfers[i];
            uint32_t from = transfer.from == TN_NONE
                                ? sink(r, TN_OUTSIDE)
                                : variable_of(r, flow->values.items[transfer.from].value);
            TN_TRY(add(r, from, TN_DERIVES, flow->values.items[transfer.to].value->id, 0));
        }
    }
    TN_EACH (use, flow->inner_uses)
        if (is_defined_in(flow, &flow->values.items[use->to]))
            TN_TRY(send(r, flow->values.items[use->to].value, TN_ESCAPING));
    TN_EACH (entry, flow->values) {
        const tn_value *value = entry->value;
        if (value->flags & TN_VALUE_PINNED)
            TN_TRY(send(r, value, TN_ESCAPING));
        if (value->kind == TN_VALUE_ARGUMENT && entry->phi == TN_NONE &&
            value->block->region->owner != r->function->root && is_defined_in(flow, entry))
            TN_TRY(add(r, sink(r, TN_OUTSIDE), TN_COPIES, value->id, 0));
    }
    return TN_OK;
}

static tn_status read_numbers(const reader *r, bool *is_clear) {
    tn_number_uses uses = {0};
    TN_TRY(tn_find_number_uses(r->function, r->checker->scratch, &uses));
    *is_clear &= uses.is_complete;
    TN_EACH (value, uses.leaked)
        TN_TRY(send(r, *value, TN_ESCAPING));
    TN_EACH (pair, uses.lengths)
        TN_PUSH(r->checker->keep, r->out->lengths,
                (tn_arc){variable_of(r, pair->first), variable_of(r, pair->second)});
    return TN_OK;
}

tn_status tn_find_pointer_rules(tn_checker *checker, tn_function *function) {
    reader r = {checker, function};
    const tn_block *entry = function->root->regions->first;
    bool is_clear = !function->doubt;
    TN_NEW(checker->keep, r.out, 1);
    r.out->value_count = function->value_count;
    r.out->variable_count = function->value_count + TN_SINKS;
    r.out->does_nothing = entry->first && entry->first->kind == TN_KIND_RETURN;
    for (uint32_t i = 0; i < entry->argument_count; i++)
        TN_PUSH(checker->keep, r.out->parameters, entry->arguments[i].id);
    TN_TRY(read_numbers(&r, &is_clear));
    TN_PUSH(checker->scratch, r.regions, function->root->regions);
    for (uint32_t i = 0; is_clear && i < r.regions.count; i++) {
        tn_arena arena = {0};
        tn_flow flow;
        tn_status status = tn_flow_build(function, r.regions.items[i], &arena, &flow);
        if (status == TN_OK && (is_clear = !flow.doubt))
            status = read_region(&r, &flow);
        tn_arena_free(&arena);
        TN_TRY(status);
    }
    checker->callees[function->index].pointers = is_clear ? r.out : NULL;
    return TN_OK;
}
