// Follows addresses that have been turned into numbers.
//
// A number can carry an address where no use list leads, as an index or through branches:
//
//     %address = ptrtoint %p
//     %digit = and (lshr %address, 8), 15
//     %char = load (getelementptr @table, %digit)     // sixteen of these spell %p
//
// So such a number leaks its object, unless it stays in one of these forms:
//
//     address + offset             may become a pointer again, or be compared with another address
//     address - address + offset   may be compared with a number: a test of overlap
//     end - start                  is a plain number if both point into one object: a length
//     address & 63                 is a plain number: a test of alignment
//
// What it costs. A few sweeps over the operations, and one if the function converts no address.
#include "analysis/escape/points_to.h"

enum { MAX_SWEEPS = 8, MAX_LOW_BITS = 4096 };

typedef struct form {
    bool has_address;
    int8_t sign;             // How often it has an address: 1, -1, or 0 for a difference of two.
    bool is_guess;           // A pointer that is made of a plain number.
    const tn_value *pointer; // Points where that address does. NULL if it has several.
} form;

typedef struct finder {
    const tn_escape *escape;
    tn_arena *arena;
    form *forms;          // By `id`.
    tn_address_uses *out; // Only set for the last sweep.
} finder;

static tn_status note(const finder *f, tn_address_use use) {
    if (f->out)
        TN_PUSH(f->arena, *f->out, use);
    return TN_OK;
}

static form form_of(const finder *f, const tn_op *op, uint32_t operand) {
    return f->forms[tn_op_input(op, operand)->id];
}

static tn_status leak_operands(const finder *f, const tn_op *op) {
    for (const tn_use *use = op->operands; use < op->operands + op->operand_count; use++)
        if (f->forms[use->value->id].has_address && use->mode != TN_MODE_DEBUG)
            TN_TRY(note(f, (tn_address_use){TN_ADDRESS_LEAKS, op, use->value}));
    return TN_OK;
}

static bool have_same_targets(const finder *f, const tn_value *a, const tn_value *b) {
    return a && b &&
           memcmp(tn_targets(f->escape, a), tn_targets(f->escape, b),
                  f->escape->words * sizeof(uint64_t)) == 0;
}

static bool is_in_one_object(const finder *f, const tn_value *pointer) {
    const uint64_t *set = tn_targets(f->escape, pointer);
    uint32_t first = tn_set_next(f->escape, set, TN_FIRST_OBJECT);
    return !tn_set_has(set, TN_OBJECT_OUTSIDE) && first != TN_NONE &&
           tn_set_next(f->escape, set, first + 1) == TN_NONE;
}

static form negated(form of) {
    of.sign = (int8_t)-of.sign;
    return of;
}

static tn_status add(const finder *f, const tn_op *op, form a, form b, form *out) {
    int sign = a.sign + b.sign;
    if (!a.has_address || !b.has_address) {
        *out = a.has_address ? a : b;
    } else if (sign < -1 || sign > 1) {
        return leak_operands(f, op);
    } else if (have_same_targets(f, a.pointer, b.pointer) && is_in_one_object(f, a.pointer)) {
        return note(f, (tn_address_use){TN_ADDRESS_MEASURED, op, a.pointer});
    } else {
        *out = (form){true, (int8_t)sign};
    }
    return TN_OK;
}

static bool is_constant(const tn_op *op, uint32_t operand, int64_t wanted) {
    int64_t number;
    return tn_decode_integer(op->function, tn_op_input(op, operand), &number) && number == wanted;
}

// A phi, a select or a minimum. An input may also be zero, as a null pointer is.
static tn_status choose(const finder *f, const tn_op *op, uint32_t first, form *out) {
    bool has_plain = false, agree = true;
    for (uint32_t i = first; i < op->operand_count; i++) {
        form input = form_of(f, op, i);
        out->is_guess |= input.is_guess;
        if (!input.has_address) {
            has_plain |= !(tn_op_input(op, i)->flags & TN_VALUE_NULL) && !is_constant(op, i, 0);
        } else if (!out->has_address) {
            *out = input;
        } else {
            agree &= input.sign == out->sign;
            out->pointer = have_same_targets(f, input.pointer, out->pointer) ? out->pointer : NULL;
        }
    }
    return agree && !(has_plain && out->sign) ? TN_OK : leak_operands(f, op);
}

static tn_status compare(const finder *f, const tn_op *op) {
    form a = form_of(f, op, 0), b = form_of(f, op, 1);
    if (a.is_guess != b.is_guess)
        return note(f, (tn_address_use){TN_ADDRESS_LEAKS, op, tn_op_input(op, a.is_guess)});
    const tn_op *source = tn_value_op(tn_op_input(op, !a.has_address));
    bool tests_for_null = source && source->gives.arithmetic == TN_ARITHMETIC_TO_NUMBER &&
                          is_constant(op, a.has_address, 0);
    return a.sign == b.sign || tests_for_null ? TN_OK : leak_operands(f, op);
}

static tn_status keep_low_bits(const finder *f, const tn_op *op, const tn_value *number,
                               int64_t mask) {
    uint32_t align = 1;
    while (align <= mask && align < TN_MAX_UNSEEN_ALIGN)
        align *= 2;
    return note(f, (tn_address_use){TN_ADDRESS_TESTED, op, number, align});
}

// An operation on an address and a constant.
static tn_status adjust(const finder *f, const tn_op *op, form *out) {
    tn_arithmetic kind = op->gives.arithmetic;
    uint32_t side = kind != TN_ARITHMETIC_REMAINDER && !form_of(f, op, 0).has_address;
    form address = form_of(f, op, side);
    int64_t number;
    if (!tn_decode_integer(op->function, tn_op_input(op, !side), &number) ||
        number < -MAX_LOW_BITS || number > MAX_LOW_BITS)
        return leak_operands(f, op);
    if (kind == TN_ARITHMETIC_REMAINDER && number > 0 && !(number & (number - 1)))
        return keep_low_bits(f, op, tn_op_input(op, side), number - 1);
    if (kind == TN_ARITHMETIC_AND && number >= 0)
        return keep_low_bits(f, op, tn_op_input(op, side), number);
    if ((kind == TN_ARITHMETIC_MULTIPLY || kind == TN_ARITHMETIC_XOR) && number == -1)
        *out = negated(address);
    else if (kind == TN_ARITHMETIC_AND ||
             ((kind == TN_ARITHMETIC_OR || kind == TN_ARITHMETIC_XOR) && number >= 0))
        *out = address;
    else
        return leak_operands(f, op);
    return TN_OK;
}

static tn_status evaluate(const finder *f, const tn_op *op, form *out) {
    tn_arithmetic kind = op->gives.arithmetic;
    bool has_address = false, has_guess = false;
    for (uint32_t i = 0; i < op->operand_count; i++) {
        has_address |= form_of(f, op, i).has_address;
        has_guess |= form_of(f, op, i).is_guess;
    }
    if (op->result_count != 1 || !op->operand_count ||
        (kind >= TN_ARITHMETIC_COMPARE && op->operand_count != 2))
        return leak_operands(f, op);
    form first = form_of(f, op, 0);
    if (kind == TN_ARITHMETIC_TO_NUMBER) {
        *out = (form){(int8_t)!first.is_guess, (int8_t)!first.is_guess, false, tn_op_input(op, 0)};
        return leak_operands(f, op);
    }
    if (kind == TN_ARITHMETIC_TO_POINTER) {
        out->is_guess = !has_address;
        return first.sign == 1 ? TN_OK : leak_operands(f, op);
    }
    if (tn_use_is_view(op->operands)) {
        out->is_guess = first.is_guess || tn_op_input(op, 0)->flags & TN_VALUE_NULL;
        return leak_operands(f, op);
    }
    if (!has_address && !has_guess)
        return TN_OK;
    if (op->kind == TN_KIND_PHI || op->kind == TN_KIND_SELECT || kind == TN_ARITHMETIC_CHOOSE)
        return choose(f, op, op->operand_count == 3 && op->kind != TN_KIND_PHI, out);
    switch (kind) {
    case TN_ARITHMETIC_OTHER: return leak_operands(f, op);
    case TN_ARITHMETIC_COMPARE: return compare(f, op);
    case TN_ARITHMETIC_ADD: return add(f, op, first, form_of(f, op, 1), out);
    case TN_ARITHMETIC_SUBTRACT: return add(f, op, first, negated(form_of(f, op, 1)), out);
    case TN_ARITHMETIC_RESIZE:
        if (has_address && tn_type_of(op->function, op->results).layout.size == 1)
            return keep_low_bits(f, op, tn_op_input(op, 0), UINT8_MAX);
        *out = first;
        return TN_OK;
    default: return adjust(f, op, out);
    }
}

static tn_status sweep(const finder *f, bool *changed) {
    for (const tn_op *op = f->escape->function->root; (op = tn_walk_next(op));) {
        form new = {0};
        TN_TRY(evaluate(f, op, &new));
        if (op->result_count != 1)
            continue;
        form *old = &f->forms[op->results->id];
        *changed |= old->has_address != new.has_address || old->sign != new.sign ||
                    old->is_guess != new.is_guess || old->pointer != new.pointer;
        *old = new;
    }
    return TN_OK;
}

static bool converts(const tn_op *op) {
    return op->gives.arithmetic == TN_ARITHMETIC_TO_NUMBER ||
           op->gives.arithmetic == TN_ARITHMETIC_TO_POINTER ||
           (op->operand_count > 1 && tn_use_is_view(op->operands) &&
            tn_op_input(op, 0)->flags & TN_VALUE_NULL);
}

tn_status tn_find_address_uses(const tn_escape *escape, tn_arena *arena, tn_address_uses *out) {
    finder f = {escape, arena};
    const tn_op *first = escape->function->root;
    while ((first = tn_walk_next(first)) && !converts(first)) {
    }
    if (!first)
        return TN_OK;
    TN_NEW(arena, f.forms, escape->function->value_count);
    bool changed = true;
    for (int i = 0; changed && i < MAX_SWEEPS; i++) {
        changed = false;
        TN_TRY(sweep(&f, &changed));
    }
    f.out = out;
    for (const tn_op *op = first; changed && op; op = tn_walk_next(op))
        if (op->gives.arithmetic == TN_ARITHMETIC_TO_NUMBER && op->operand_count)
            TN_TRY(note(&f, (tn_address_use){TN_ADDRESS_LEAKS, op, tn_op_input(op, 0)}));
    return sweep(&f, &changed);
}
