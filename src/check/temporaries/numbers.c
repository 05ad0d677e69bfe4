// Finds where a number that is made of an address may carry it out of the analysis' sight.
//
// A number is absolute if it holds one address, and relative if it holds the difference of two.
// Either may be adjusted, cut down to its low bits, or compared with its like. Any other use lets
// an absolute number's object escape. For a relative one it requires the two addresses to be of one
// object, which is only known once the constraints are solved.
#include "check/temporaries/numbers.h"

enum { MAX_SWEEPS = 16, PAGE_BYTES = 4096 };

typedef enum content { PLAIN, ABSOLUTE, RELATIVE } content;

typedef struct number {
    content content;
    const tn_value *pointer; // Of an absolute number: where its address comes from.
    bool must_be_length;
} number;

static bool has_constant(const tn_op *op, int64_t least, int64_t most) {
    int64_t found;
    for (uint32_t i = 0; i < op->operand_count; i++)
        if (tn_decode_integer(op->function, tn_op_input(op, i), &found) && least <= found &&
            found <= most)
            return true;
    return false;
}

static bool keeps_only_low_bits(const tn_op *op) {
    switch (op->gives.arithmetic) {
    case TN_ARITHMETIC_AND:
    case TN_ARITHMETIC_REMAINDER: return has_constant(op, 0, PAGE_BYTES);
    case TN_ARITHMETIC_RESIZE: return tn_type_of(op->function, op->results).layout.size == 1;
    default: return false;
    }
}

static bool is_sum(const tn_op *op) {
    return op->gives.arithmetic == TN_ARITHMETIC_ADD ||
           op->gives.arithmetic == TN_ARITHMETIC_SUBTRACT;
}

// Whether the result is its operands' address again, give or take an offset or the sign.
static bool adjusts(const tn_op *op) {
    switch (op->gives.arithmetic) {
    case TN_ARITHMETIC_RESIZE:
    case TN_ARITHMETIC_CHOOSE: return true;
    case TN_ARITHMETIC_MULTIPLY: return has_constant(op, -1, -1);
    case TN_ARITHMETIC_AND:
    case TN_ARITHMETIC_OR:
    case TN_ARITHMETIC_XOR: return has_constant(op, -PAGE_BYTES, PAGE_BYTES);
    default: return is_sum(op) || op->kind == TN_KIND_PHI || op->kind == TN_KIND_SELECT;
    }
}

static number evaluate(const number *numbers, const tn_op *op) {
    number result = {PLAIN};
    if (op->gives.arithmetic == TN_ARITHMETIC_TO_NUMBER)
        return (number){ABSOLUTE, tn_op_input(op, 0)};
    for (uint32_t i = 0; i < op->operand_count; i++) {
        number input = numbers[tn_op_input(op, i)->id];
        if (input.content == ABSOLUTE && result.content == ABSOLUTE && is_sum(op))
            return (number){RELATIVE};
        if (input.content && result.content != ABSOLUTE)
            result = input;
    }
    return result.content && adjusts(op) && !keeps_only_low_bits(op) ? result : (number){PLAIN};
}

static tn_status require_length(number *numbers, const tn_value *relative, tn_arena *arena,
                                tn_number_uses *out) {
    TN_VEC(const tn_value *) work = {0};
    TN_PUSH(arena, work, relative);
    while (work.count) {
        const tn_value *value = TN_POP(work);
        if (numbers[value->id].content != RELATIVE || numbers[value->id].must_be_length)
            continue;
        numbers[value->id].must_be_length = true;
        const tn_op *op = value->op;
        const number *first = &numbers[tn_op_input(op, 0)->id];
        if (first->content == ABSOLUTE && is_sum(op))
            TN_PUSH(arena, out->lengths,
                    (tn_pointer_pair){first->pointer, numbers[tn_op_input(op, 1)->id].pointer});
        for (uint32_t i = 0; i < op->operand_count; i++)
            TN_PUSH(arena, work, tn_op_input(op, i));
    }
    return TN_OK;
}

static bool is_guessed_pointer(const number *numbers, const tn_value *value) {
    const tn_op *op = tn_value_op(value);
    return op && op->gives.arithmetic == TN_ARITHMETIC_TO_POINTER &&
           numbers[tn_op_input(op, 0)->id].content == PLAIN;
}

static tn_status judge_use(number *numbers, const tn_use *use, tn_arena *arena,
                           tn_number_uses *out) {
    const tn_op *op = use->owner;
    content used = numbers[use->value->id].content;
    if (op->gives.arithmetic == TN_ARITHMETIC_COMPARE && op->operand_count == 2) {
        const tn_value *other = tn_op_input(op, use == op->operands);
        if ((used == ABSOLUTE && numbers[other->id].content != ABSOLUTE &&
             !has_constant(op, 0, 0)) ||
            (is_guessed_pointer(numbers, other) && !is_guessed_pointer(numbers, use->value)))
            TN_PUSH(arena, out->leaked, use->value);
        return TN_OK;
    }
    if (used == PLAIN || use->mode == TN_MODE_DEBUG || adjusts(op) || keeps_only_low_bits(op))
        return TN_OK;
    if (used == RELATIVE)
        return require_length(numbers, use->value, arena, out);
    if (op->gives.arithmetic != TN_ARITHMETIC_TO_POINTER)
        TN_PUSH(arena, out->leaked, use->value);
    return TN_OK;
}

tn_status tn_find_number_uses(const tn_function *function, tn_arena *arena, tn_number_uses *out) {
    number *numbers;
    bool changed = true;
    TN_NEW(arena, numbers, function->value_count);
    for (int sweep = 0; changed && sweep < MAX_SWEEPS; sweep++) {
        changed = false;
        for (const tn_op *op = function->root; (op = tn_walk_next(op));) {
            if (op->result_count != 1 || !op->operand_count)
                continue;
            number found = evaluate(numbers, op);
            changed |= found.content != numbers[op->results->id].content;
            numbers[op->results->id] = found;
        }
    }
    out->is_complete = !changed;
    for (const tn_op *op = function->root; !changed && (op = tn_walk_next(op));)
        for (uint32_t i = 0; i < op->operand_count; i++)
            TN_TRY(judge_use(numbers, &op->operands[i], arena, out));
    return TN_OK;
}
