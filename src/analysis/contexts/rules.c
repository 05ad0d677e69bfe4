// Finds the rules of a function. An operation that is not understood lets its operands escape, and
// gives a pointer to the outside.
#include "analysis/contexts/reader.h"
#include "analysis/escape/points_to.h"
#include "analysis/loops.h"
#include "ir/format.h"

bool tn_has_rules(const tn_function *function) {
    return function && function->state == TN_BODY_READ && function->traits.is_equivalent &&
           !function->traits.is_exported && !function->doubt && !function->role;
}

// ---- Variables

static tn_displacement both_steps(tn_displacement a, tn_displacement b) {
    if (llabs(a.bytes) > TN_MAX_OFFSET || llabs(b.bytes) > TN_MAX_OFFSET)
        return TN_ANY_DISPLACEMENT;
    return (tn_displacement){a.bytes + b.bytes, tn_greatest_divisor(a.stride, b.stride),
                             a.may_go_back || b.may_go_back};
}

static tn_status name_constant(tn_rule_reader *r, const tn_value *value, uint32_t *out) {
    const tn_function *function = r->out->function;
    tn_symbol symbol = function->module->format->decode_symbol(function, value);
    int64_t number;
    bool is_zero = tn_decode_integer(function, value, &number) && number == 0;
    *out = value->flags & TN_VALUE_NULL || is_zero ? TN_VARIABLE_NULL : TN_VARIABLE_OUTSIDE;
    if (tn_has_rules(symbol.function) || symbol.table) {
        *out = r->out->variable_count++;
        TN_PUSH(r->keep, r->out->symbols, (tn_named_symbol){*out, symbol});
    }
    return TN_OK;
}

// A value that is used before it is defined gets a variable.
static tn_status term_of(tn_rule_reader *r, const tn_value *value, tn_term *out) {
    tn_term *term = &r->terms[value->id];
    if (term->variable == TN_NONE && value->kind == TN_VALUE_CONSTANT)
        TN_TRY(name_constant(r, value, &term->variable));
    if (term->variable == TN_NONE && term->form != TN_FORM_PLAIN)
        term->variable = r->out->variable_count++;
    *out = term->variable == TN_NONE ? (tn_term){TN_VARIABLE_OUTSIDE} : *term;
    return TN_OK;
}

tn_status tn_add_rule(tn_rule_reader *r, tn_rule rule) {
    rule.op = r->op;
    if (rule.variable > TN_VARIABLE_NULL || rule.other != TN_VARIABLE_ESCAPING ||
        rule.kind >= TN_RULE_PASS)
        TN_PUSH(r->scratch, r->out->list, rule);
    return TN_OK;
}

tn_status tn_add_rule_at(tn_rule_reader *r, const tn_value *pointer, tn_rule rule) {
    tn_term term;
    TN_TRY(term_of(r, pointer, &term));
    rule.variable = term.variable;
    rule.step = both_steps(term.step, rule.step);
    return tn_add_rule(r, rule);
}

tn_status tn_variable_for(tn_rule_reader *r, const tn_value *value, uint32_t *out) {
    tn_term term;
    TN_TRY(term_of(r, value, &term));
    *out = term.variable;
    if (term.variable <= TN_VARIABLE_NULL || (!term.step.bytes && !term.step.stride))
        return TN_OK;
    *out = r->out->variable_count++;
    r->terms[value->id].variable = *out;
    r->terms[value->id].step = (tn_displacement){0};
    return tn_add_rule(r, (tn_rule){TN_RULE_MOVE, term.variable, *out, .step = term.step});
}

uint32_t tn_result_variable(tn_rule_reader *r) {
    tn_term *term = r->op->result_count ? &r->terms[r->op->results->id] : NULL;
    if (!term || term->form == TN_FORM_PLAIN)
        return TN_VARIABLE_ESCAPING;
    if (term->variable == TN_NONE)
        term->variable = r->out->variable_count++;
    return term->variable;
}

static tn_status add_to_result(tn_rule_reader *r, const tn_value *value) {
    return tn_add_rule_at(r, value, (tn_rule){TN_RULE_MOVE, .other = tn_result_variable(r)});
}

tn_status tn_derive_result(tn_rule_reader *r, const tn_value *value, tn_displacement step) {
    tn_term source, *result = &r->terms[r->op->results->id];
    TN_TRY(term_of(r, value, &source));
    if (result->variable != TN_NONE || result->form == TN_FORM_PLAIN)
        return tn_add_rule_at(
            r, value, (tn_rule){TN_RULE_MOVE, .other = tn_result_variable(r), .step = step});
    result->variable = source.variable;
    result->step = both_steps(source.step, step);
    return TN_OK;
}

tn_status tn_let_escape(tn_rule_reader *r, const tn_value *value) {
    return tn_add_rule_at(r, value, (tn_rule){TN_RULE_MOVE, .other = TN_VARIABLE_ESCAPING});
}

tn_status tn_give_outside(tn_rule_reader *r) {
    return tn_add_rule(r, (tn_rule){TN_RULE_MOVE, TN_VARIABLE_OUTSIDE, tn_result_variable(r)});
}

bool tn_holds_number(const tn_rule_reader *r, const tn_value *value) {
    if (value->kind == TN_VALUE_CONSTANT)
        return tn_constant_is_number(r->out->function, value);
    return r->terms[value->id].form != TN_FORM_POINTER;
}

// ---- Memory

static uint32_t size_or_all(uint64_t size) {
    return size && size <= TN_MAX_OFFSET ? (uint32_t)size : TN_TO_THE_END;
}

// The numbers of an aggregate are not followed once they are taken out of it.
static tn_status read_load(tn_rule_reader *r) {
    const tn_op *op = r->op;
    tn_rule load = {TN_RULE_LOAD, .other = tn_result_variable(r),
                    .size = size_or_all(r->terms[op->results->id].size)};
    if (!tn_holds_number(r, op->results) && tn_type_of(op->function, op->results).has_numbers) {
        load.other = TN_VARIABLE_ESCAPING;
        TN_TRY(tn_give_outside(r));
    }
    TN_TRY(op->function->module->format->decode_access(op, &load.type));
    return tn_add_rule_at(r, tn_op_input(op, 0), load);
}

static tn_status read_store(tn_rule_reader *r) {
    const tn_op *op = r->op;
    const tn_value *value = tn_op_input(op, 0);
    tn_rule store = {TN_RULE_STORE, .size = size_or_all(tn_stored_layout(op).size)};
    TN_TRY(op->function->module->format->decode_access(op, &store.type));
    TN_TRY(tn_variable_for(r, value, &store.other));
    TN_TRY(tn_add_rule_at(r, tn_op_input(op, 1), store));
    if (tn_holds_number(r, value) || !tn_type_of(op->function, value).has_numbers)
        return TN_OK;
    store.other = TN_VARIABLE_OUTSIDE;
    return tn_add_rule_at(r, tn_op_input(op, 1), store);
}

static tn_status add_copy(tn_rule_reader *r, uint32_t target, const tn_value *from, uint32_t size) {
    uint32_t source;
    TN_TRY(tn_variable_for(r, from, &source));
    TN_TRY(tn_add_rule(r, (tn_rule){TN_RULE_COPY_FROM, source, target, .size = size}));
    return tn_add_rule(r, (tn_rule){TN_RULE_COPY_TO, target, source, .size = size});
}

// Operand 1 is the source or the byte, and operand 2 the length.
static tn_status read_copy_or_fill(tn_rule_reader *r) {
    const tn_op *op = r->op;
    const tn_value *source = tn_op_input(op, 1);
    int64_t length;
    uint32_t size = tn_decode_integer(op->function, tn_op_input(op, 2), &length)
                        ? size_or_all((uint64_t)length)
                        : TN_TO_THE_END;
    uint32_t target, byte;
    TN_TRY(tn_let_escape(r, tn_op_input(op, 2)));
    TN_TRY(tn_variable_for(r, tn_op_input(op, 0), &target));
    if (op->operands[1].access == TN_ACCESS_SOURCE)
        return add_copy(r, target, source, size);
    TN_TRY(tn_variable_for(r, source, &byte));
    return tn_add_rule(r, (tn_rule){TN_RULE_STORE, target, byte, .size = size});
}

tn_status tn_touch(tn_rule_reader *r, const tn_use *use, tn_displacement reach, uint32_t size) {
    tn_rule rule = {TN_RULE_LOAD, .other = TN_VARIABLE_ESCAPING, .step = reach, .size = size};
    TN_TRY(tn_add_rule_at(r, use->value, rule));
    if (use->mode == TN_MODE_BORROW && use->owner->kind == TN_KIND_CALL)
        return TN_OK;
    rule.kind = TN_RULE_STORE;
    rule.other = TN_VARIABLE_OUTSIDE;
    return tn_add_rule_at(r, use->value, rule);
}

// Another thread can only reach what has escaped. The value that is read or written is not
// followed.
static tn_status read_atomic(tn_rule_reader *r) {
    const tn_op *op = r->op;
    uint32_t size = r->terms[op->results->id].size;
    for (uint32_t i = 1; i < op->operand_count; i++) {
        size = size ? size : r->terms[tn_op_input(op, i)->id].size;
        TN_TRY(tn_let_escape(r, tn_op_input(op, i)));
    }
    TN_TRY(tn_touch(r, op->operands, (tn_displacement){0}, size_or_all(size)));
    return tn_give_outside(r);
}

// ---- Allocations and calls

static tn_status add_site(tn_rule_reader *r, tn_sites *sites, uint32_t variable) {
    TN_PUSH(r->keep, *sites, (tn_site){(tn_op *)r->op, variable, .target = TN_NONE});
    return TN_OK;
}

static tn_status read_free(tn_rule_reader *r, const tn_value *freed) {
    uint32_t variable;
    TN_TRY(tn_variable_for(r, freed, &variable));
    return add_site(r, &r->out->frees, variable);
}

static tn_status read_allocation(tn_rule_reader *r) {
    const tn_op *op = r->op;
    uint32_t old = op->storage.is_sized ? op->role->shape.old_operand : TN_NONE;
    uint32_t text = op->storage.is_sized ? op->role->shape.text_operand : TN_NONE;
    uint32_t result = tn_result_variable(r);
    for (uint32_t i = 0; i < op->operand_count; i++)
        if (i != old && i != text)
            TN_TRY(tn_let_escape(r, tn_op_input(op, i)));
    if (text != TN_NONE)
        TN_TRY(add_copy(r, result, tn_op_input(op, text), TN_TO_THE_END));
    if (old != TN_NONE) {
        TN_TRY(read_free(r, tn_op_input(op, old)));
        TN_TRY(add_copy(r, result, tn_op_input(op, old), TN_TO_THE_END));
    }
    if (op->storage.is_sized && op->role->shape.is_zeroed)
        TN_TRY(tn_add_rule(
            r, (tn_rule){TN_RULE_STORE, result, TN_VARIABLE_NULL, .size = TN_TO_THE_END}));
    return add_site(r, op->storage.is_sized ? &r->out->allocations : &r->out->slots, result);
}

static tn_status read_call(tn_rule_reader *r) {
    const tn_op *op = r->op;
    uint32_t number = r->out->calls.count, count = op->operand_count - !op->callee;
    tn_site call = {(tn_op *)op, tn_result_variable(r), .target = TN_NONE};
    for (uint32_t i = 0; i < count; i++) {
        const tn_value *argument = tn_op_input(op, i);
        uint32_t variable = TN_VARIABLE_OUTSIDE;
        TN_TRY(tn_holds_number(r, argument) ? tn_let_escape(r, argument)
                                            : tn_variable_for(r, argument, &variable));
        TN_PUSH(r->keep, call.arguments, variable);
        if (op->callee && variable > TN_VARIABLE_NULL)
            TN_TRY(tn_add_rule(r, (tn_rule){TN_RULE_PASS, variable, number}));
    }
    if (!op->callee) {
        TN_TRY(tn_variable_for(r, tn_op_input(op, count), &call.target));
        TN_TRY(tn_add_rule(r, (tn_rule){TN_RULE_CALL, call.target, number}));
    }
    TN_PUSH(r->keep, r->out->calls, call);
    return TN_OK;
}

// ---- Other operations

static tn_status read_unknown(tn_rule_reader *r) {
    const tn_op *op = r->op;
    bool is_fact = op->kind == TN_KIND_PLAIN && !op->effects && !op->result_count;
    if (op->callee && tn_may_call_back(op))
        TN_TRY(add_site(r, &r->out->unseen_calls, TN_NONE));
    for (const tn_use *use = op->operands; use < op->operands + op->operand_count; use++) {
        // That a callee keeps no copy of a pointer does not stop it from freeing the storage.
        bool may_free = use->mode != TN_MODE_BORROW && op->effects & TN_EFFECT_RELEASE &&
                        !(op->flags & TN_OP_NO_FREE);
        if (use->mode == TN_MODE_DEBUG || tn_access_is_marker(use->access) ||
            (is_fact && use->mode == TN_MODE_FORWARD))
            continue;
        if (use->access == TN_ACCESS_FREE && !op->result_count && !tn_holds_number(r, use->value))
            TN_TRY(read_free(r, use->value));
        else if (use->access == TN_ACCESS_TOUCH && !may_free)
            TN_TRY(tn_touch(r, use, TN_ANY_DISPLACEMENT, 1));
        else
            TN_TRY(tn_let_escape(r, use->value));
    }
    return tn_give_outside(r);
}

static tn_status read_view(tn_rule_reader *r) {
    const tn_op *op = r->op;
    const tn_value *end = tn_find_end_of_view(r, op);
    if (end)
        return tn_derive_result(r, end, (tn_displacement){0});
    for (uint32_t i = 1; i < op->operand_count; i++)
        TN_TRY(tn_let_escape(r, tn_op_input(op, i)));
    tn_displacement step = op->function->module->format->decode_displacement(op, r->scratch);
    if (step.may_go_back && step.is_in_bytes && tn_is_shown_to_go_forward(r, op))
        step.may_go_back = false;
    return tn_derive_result(r, tn_op_input(op, 0), step);
}

// The result is one of the operands from `first` on.
static tn_status read_choice(tn_rule_reader *r, uint32_t first) {
    for (uint32_t i = 0; i < r->op->operand_count; i++)
        TN_TRY((i < first ? tn_let_escape : add_to_result)(r, tn_op_input(r->op, i)));
    return TN_OK;
}

// An aggregate or a vector stands for the pointers in it. Its numbers are plain.
static tn_status read_parts(tn_rule_reader *r) {
    const tn_op *op = r->op;
    for (uint32_t i = 0; i < op->operand_count && !tn_holds_number(r, op->results); i++) {
        const tn_value *part = tn_op_input(op, i);
        TN_TRY((tn_holds_number(r, part) ? tn_let_escape : add_to_result)(r, part));
    }
    return TN_OK;
}

static tn_status read_return(tn_rule_reader *r) {
    for (uint32_t i = 0; i < r->op->operand_count; i++) {
        const tn_value *value = tn_op_input(r->op, i);
        if (tn_holds_number(r, value))
            TN_TRY(tn_let_escape(r, value));
        TN_TRY(tn_add_rule_at(r, value, (tn_rule){TN_RULE_MOVE, .other = TN_VARIABLE_RETURNED}));
    }
    return TN_OK;
}

static bool is_followed_allocation(const tn_op *op) {
    tn_allocation allocation;
    return op->storage.place == TN_ON_STACK ||
           (op->storage.is_sized && !op->role->shape.header.count &&
            tn_decode_allocation(op, &allocation));
}

static bool has_accesses(const tn_op *op, uint32_t count, tn_access first) {
    return op->operand_count == count && op->operands->access == first;
}

static tn_status read_op(tn_rule_reader *r) {
    const tn_op *op = r->op;
    bool is_done = false;
    TN_TRY(tn_read_arithmetic(r, &is_done));
    if (is_done)
        return op->result_count && op->gives.is_truth ? tn_give_outside(r) : TN_OK;
    if (op->kind == TN_KIND_RETURN)
        return read_return(r);
    if (op->kind == TN_KIND_PHI || (op->gives.arithmetic == TN_ARITHMETIC_CHOOSE && !op->callee))
        return read_choice(r, op->kind != TN_KIND_PHI);
    if (op->kind == TN_KIND_INSERT || op->kind == TN_KIND_EXTRACT)
        return read_parts(r);
    if (is_followed_allocation(op))
        return read_allocation(r);
    if (op->kind == TN_KIND_CALL && (tn_has_rules(op->callee) || op->flags & TN_OP_INDIRECT))
        return read_call(r);
    TN_TRY(tn_read_library_call(r, &is_done));
    if (is_done)
        return TN_OK;
    if (op->operand_count && tn_use_is_view(op->operands) && !tn_holds_number(r, op->results) &&
        !tn_holds_number(r, tn_op_input(op, 0)) &&
        (op->gives.is_null || !(tn_op_input(op, 0)->flags & TN_VALUE_NULL)))
        return read_view(r);
    if (!op->callee && has_accesses(op, 1, TN_ACCESS_READ))
        return read_load(r);
    if (!op->callee && has_accesses(op, 2, TN_ACCESS_STORED))
        return read_store(r);
    if (op->storage.reads_atomically && op->result_count && op->operand_count)
        return read_atomic(r);
    if (op->callee && op->callee->traits.is_leaf && has_accesses(op, 4, TN_ACCESS_WRITE))
        return read_copy_or_fill(r);
    return read_unknown(r);
}

// ---- The function

static tn_status read_parameters(tn_rule_reader *r) {
    const tn_block *entry = r->out->function->root->regions->first;
    r->op = entry->first;
    for (uint32_t i = 0; i < entry->argument_count; i++) {
        if (tn_holds_number(
                r, &entry->arguments[i])) // A call with another signature may pass a pointer.
            TN_TRY(tn_add_rule(
                r, (tn_rule){TN_RULE_MOVE, TN_FIRST_PARAMETER + i, TN_VARIABLE_ESCAPING}));
        else
            r->terms[entry->arguments[i].id].variable = TN_FIRST_PARAMETER + i;
    }
    return TN_OK;
}

static tn_status find_frequencies(tn_rules *rules, tn_arena *scratch) {
    tn_sites *const lists[] = {&rules->allocations, &rules->frees, &rules->calls,
                               &rules->unseen_calls};
    tn_flow flow;
    bool *can_succeed;
    if (!rules->allocations.count && !rules->frees.count && !rules->calls.count)
        return TN_OK;
    TN_TRY(tn_flow_build(rules->function, rules->function->root->regions, scratch, &flow));
    if (flow.doubt)
        return TN_OK;
    TN_TRY(tn_flow_cycles(&flow));
    TN_TRY(tn_find_successes(&flow, NULL, &can_succeed));
    for (size_t i = 0; i < TN_COUNT(lists); i++) {
        TN_EACH (site, *lists[i]) {
            uint32_t node = tn_flow_has(&flow, site->op) ? flow.node_at[site->op->index] : TN_NONE;
            site->is_in_loop = node != TN_NONE && flow.cycle[node] != TN_NONE;
            site->only_fails = node == TN_NONE || !(site->is_in_loop || can_succeed[node]);
        }
    }
    return TN_OK;
}

// Keeps the first of the rules that say the same, as all the reads of one array of numbers do.
static tn_status keep_rules(tn_rules *rules, tn_arena *keep, tn_arena *scratch) {
    tn_map seen = {0};
    tn_arcs arcs = {0};
    const tn_rule *found = rules->list.items;
    uint32_t count = rules->list.count;
    memset(&rules->list, 0, sizeof rules->list);
    for (const tn_rule *rule = found; count--; rule++) {
        const int64_t key[] = {rule->kind, rule->variable,   rule->other,
                               rule->size, rule->step.bytes, rule->step.may_go_back,
                               rule->type, rule->step.stride};
        tn_text text;
        void **slot;
        TN_TRY(tn_arena_copy(scratch, (tn_text){(const char *)key, sizeof key}, &text));
        TN_TRY(tn_map_slot(&seen, scratch, text, &slot));
        if (*slot)
            continue;
        *slot = rules;
        TN_PUSH(scratch, arcs, (tn_arc){rule->variable, rules->list.count});
        TN_PUSH(keep, rules->list, *rule);
    }
    return tn_graph_build(keep, rules->variable_count, &arcs, &rules->by_variable);
}

tn_status tn_rules_find(tn_function *function, tn_arena *keep, tn_arena *scratch, tn_rules **out) {
    tn_rule_reader r = {.keep = keep, .scratch = scratch};
    uint32_t parameters = function->root->regions->first->argument_count;
    TN_NEW(keep, r.out, 1);
    *r.out = (tn_rules){function, parameters, TN_FIRST_PARAMETER + parameters};
    TN_NEW(scratch, r.terms, function->value_count);
    TN_NEW(scratch, r.is_read, function->op_count);
    for (uint32_t i = 0; i < function->value_count; i++)
        r.terms[i].variable = TN_NONE;
    TN_TRY(tn_find_forms(&r));
    TN_TRY(read_parameters(&r));
    for (r.op = function->root; (r.op = tn_walk_next(r.op));) {
        r.is_read[r.op->id] = true;
        TN_TRY(read_op(&r));
        TN_TRY(tn_note_last_call(&r));
    }
    *out = r.out;
    TN_TRY(find_frequencies(r.out, scratch));
    return keep_rules(r.out, keep, scratch);
}
