// The rules for calls of functions that have no body, but which a model describes.
#include "analysis/contexts/reader.h"
#include "analysis/escape/points_to.h"

// Any number of bytes from a pointer on.
static const tn_displacement onwards = {.stride = 1};

// Its result may point into what its first argument does.
static tn_status read_user_of_numbers(tn_rule_reader *r, tn_displacement reach, uint32_t size) {
    const tn_op *op = r->op;
    for (const tn_use *use = op->operands; use < op->operands + op->operand_count; use++)
        TN_TRY(tn_holds_number(r, use->value) ? tn_let_escape(r, use->value)
                                              : tn_touch(r, use, reach, size));
    return op->result_count && tn_type_of(op->function, op->results).kind == TN_TYPE_POINTER
               ? tn_derive_result(r, tn_op_input(op, 0), onwards)
               : tn_give_outside(r);
}

// Any node that it can reach may come to point to any other, and may be its result.
static tn_status read_user_of_links(tn_rule_reader *r, uint32_t size) {
    const tn_op *op = r->op;
    uint32_t nodes = r->out->variable_count++;
    for (uint32_t i = 0; i < op->operand_count; i++) {
        const tn_value *value = tn_op_input(op, i);
        uint32_t to = tn_holds_number(r, value) ? TN_VARIABLE_ESCAPING : nodes;
        TN_TRY(tn_add_rule_at(r, value, (tn_rule){TN_RULE_MOVE, .other = to}));
    }
    TN_TRY(tn_add_rule(r, (tn_rule){TN_RULE_LOAD, nodes, nodes, .size = size}));
    TN_TRY(tn_add_rule(r, (tn_rule){TN_RULE_STORE, nodes, nodes, .size = size}));
    return op->result_count ? tn_add_rule(r, (tn_rule){TN_RULE_MOVE, nodes, tn_result_variable(r)})
                            : TN_OK;
}

static bool is_pointer(const tn_rule_reader *r, uint32_t operand) {
    return !tn_holds_number(r, tn_op_input(r->op, operand));
}

// It reads text from its first argument or from the cursor, and leaves the cursor in that text.
static tn_status read_user_of_cursor(tn_rule_reader *r, uint32_t cursor) {
    const tn_op *op = r->op;
    uint32_t text = r->out->variable_count++;
    const tn_rule at_cursor[] = {{TN_RULE_LOAD, .other = text, .size = TN_WORD_BYTES},
                                 {TN_RULE_STORE, .other = text, .size = TN_WORD_BYTES}};
    const tn_rule at_text[] = {{TN_RULE_MOVE, text, text, .step = onwards},
                               {TN_RULE_LOAD, text, TN_VARIABLE_ESCAPING, .size = 1},
                               {TN_RULE_STORE, text, TN_VARIABLE_OUTSIDE, .size = 1}};
    TN_TRY(tn_add_rule_at(r, tn_op_input(op, 0), (tn_rule){TN_RULE_MOVE, .other = text}));
    for (size_t i = 0; i < TN_COUNT(at_cursor); i++)
        TN_TRY(tn_add_rule_at(r, tn_op_input(op, cursor), at_cursor[i]));
    for (size_t i = 0; i < TN_COUNT(at_text); i++)
        TN_TRY(tn_add_rule(r, at_text[i]));
    for (uint32_t i = 1; i < op->operand_count; i++)
        if (i != cursor)
            TN_TRY(is_pointer(r, i) ? tn_touch(r, &op->operands[i], onwards, 1)
                                    : tn_let_escape(r, tn_op_input(op, i)));
    if (!op->result_count || tn_holds_number(r, op->results))
        return TN_OK;
    TN_TRY(tn_add_rule(r, (tn_rule){TN_RULE_MOVE, TN_VARIABLE_NULL, tn_result_variable(r)}));
    return tn_add_rule(r, (tn_rule){TN_RULE_MOVE, text, tn_result_variable(r)});
}

// It exchanges elements, and calls its last argument with the addresses of two.
static tn_status read_sort(tn_rule_reader *r) {
    const tn_op *op = r->op;
    uint32_t elements = r->out->variable_count++;
    int64_t size;
    bool is_known = tn_decode_integer(op->function, tn_op_input(op, 2), &size) && size > 0 &&
                    size <= TN_MAX_OFFSET;
    tn_displacement step = is_known ? (tn_displacement){.stride = (uint32_t)size} : onwards;
    tn_rule copy = {TN_RULE_COPY_FROM, elements, elements,
                    .size = is_known ? (uint32_t)size : TN_TO_THE_END};
    tn_site call = {(tn_op *)op, TN_VARIABLE_ESCAPING};
    TN_TRY(tn_add_rule_at(r, tn_op_input(op, 0),
                          (tn_rule){TN_RULE_MOVE, .other = elements, .step = step}));
    TN_TRY(tn_add_rule(r, copy));
    copy.kind = TN_RULE_COPY_TO;
    TN_TRY(tn_add_rule(r, copy));
    for (uint32_t i = 1; i <= 2; i++) {
        TN_TRY(tn_let_escape(r, tn_op_input(op, i)));
        TN_PUSH(r->keep, call.arguments, elements);
    }
    TN_TRY(tn_variable_for(r, tn_op_input(op, 3), &call.target));
    TN_TRY(tn_add_rule(r, (tn_rule){TN_RULE_CALL, call.target, r->out->calls.count}));
    TN_PUSH(r->keep, r->out->calls, call);
    return TN_OK;
}

static bool is_listed(const tn_op *op, const tn_roles *list) {
    return op->callee && op->callee->state == TN_BODY_NONE && op->operand_count &&
           tn_roles_find(list, op->callee->name);
}

bool tn_calls_byte_function(const tn_op *op) {
    return is_listed(op, &tn_stack_facts_of(op->function)->byte_functions);
}

// The last pointer among its operands, or 0.
static uint32_t find_cursor(const tn_rule_reader *r) {
    uint32_t cursor = r->op->operand_count - 1;
    while (cursor && !is_pointer(r, cursor))
        cursor--;
    return cursor;
}

tn_status tn_read_library_call(tn_rule_reader *r, bool *is_done) {
    const tn_op *op = r->op;
    const tn_stack_facts *lists = tn_stack_facts_of(op->function);
    *is_done = true;
    if (tn_calls_byte_function(op))
        return read_user_of_numbers(r, onwards, 1);
    if (is_listed(op, &lists->cursor_functions) && is_pointer(r, 0) && find_cursor(r))
        return read_user_of_cursor(r, find_cursor(r));
    if (is_listed(op, &lists->sort_functions) && op->operand_count == 4 && !op->result_count &&
        is_pointer(r, 0) && is_pointer(r, 3))
        return read_sort(r);
    if (op->role && op->role->number_bytes && op->operand_count)
        return read_user_of_numbers(r, (tn_displacement){0}, op->role->number_bytes);
    if (op->role && op->role->link_bytes)
        return read_user_of_links(r, op->role->link_bytes);
    *is_done = false;
    return TN_OK;
}
