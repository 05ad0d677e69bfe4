// Decides which numbers may carry an address, and which arithmetic keeps it in view.
//
// A number can spell an address through indices and branches, where no rule leads. So its object
// escapes at any use but these:
//
//     store, phi, select       it stays what it is
//     (address + 63) & -64     it may become a pointer again
//     end - start              a plain number, if both point into one object
//     (address >> 3) & 1       a plain number: a test of alignment
//     address < address        a test of overlap
#include "analysis/contexts/reader.h"
#include "ir/format.h"

enum { MAX_SHIFT = 6, MAX_LOW_BITS = 63, PAGE_BYTES = 4096 };

static tn_form form_of(const tn_rule_reader *r, const tn_value *value) {
    return value->kind == TN_VALUE_CONSTANT ? TN_FORM_PLAIN : r->terms[value->id].form;
}

static bool is_constant(const tn_op *op, uint32_t operand, int64_t least, int64_t most) {
    int64_t number;
    return tn_decode_integer(op->function, tn_op_input(op, operand), &number) && least <= number &&
           number <= most;
}

// LLVM makes a loop count in addresses where it tests their alignment.
static bool adds_constant(const tn_op *op) {
    return op->gives.arithmetic == TN_ARITHMETIC_ADD && op->operand_count == 2 &&
           is_constant(op, 1, -PAGE_BYTES, PAGE_BYTES);
}

static bool is_choice(const tn_use *use) {
    const tn_op *op = use->owner;
    return op->kind == TN_KIND_PHI || (op->gives.arithmetic == TN_ARITHMETIC_CHOOSE &&
                                       op->operand_count == 3 && use != op->operands);
}

bool tn_is_only_moved(const tn_rule_reader *r, const tn_value *value) {
    bool is_word = r->terms[value->id].size == TN_WORD_BYTES;
    for (const tn_use *use = value->uses; use; use = use->next) {
        tn_arithmetic kind = use->owner->gives.arithmetic;
        if (use->access != TN_ACCESS_STORED && use->mode != TN_MODE_DEBUG && !is_choice(use) &&
            !(is_word && (kind == TN_ARITHMETIC_TO_POINTER || kind == TN_ARITHMETIC_SUBTRACT ||
                          kind == TN_ARITHMETIC_COMPARE)))
            return false;
    }
    return true;
}

static void set_type(tn_rule_reader *r, const tn_value *value) {
    tn_type type = tn_type_of(r->out->function, value);
    r->terms[value->id].form = type.is_numeric ? TN_FORM_PLAIN : TN_FORM_POINTER;
    r->terms[value->id].size = type.layout.size;
}

tn_status tn_find_forms(tn_rule_reader *r) {
    const tn_op *root = r->out->function->root;
    TN_VEC(const tn_value *) work = {0};
    for (uint32_t i = 0; i < r->out->parameter_count; i++)
        set_type(r, &root->regions->first->arguments[i]);
    for (const tn_op *op = root; (op = tn_walk_next(op));) {
        if (!op->result_count)
            continue;
        set_type(r, op->results);
        tn_term *term = &r->terms[op->results->id];
        if (term->form != TN_FORM_PLAIN || !op->operand_count)
            continue;
        if (op->gives.arithmetic == TN_ARITHMETIC_TO_NUMBER && term->size == TN_WORD_BYTES &&
            tn_type_of(op->function, op->results).kind == TN_TYPE_INTEGER)
            term->form = TN_FORM_ADDRESS;
        else if (op->operands->access == TN_ACCESS_READ && tn_is_only_moved(r, op->results))
            term->form = TN_FORM_LOADED;
        if (term->form != TN_FORM_PLAIN)
            TN_PUSH(r->scratch, work, op->results);
    }
    while (work.count) {
        const tn_value *value = TN_POP(work);
        tn_form form = r->terms[value->id].form;
        for (const tn_use *use = value->uses; use; use = use->next) {
            bool goes_on = is_choice(use) || (form == TN_FORM_ADDRESS && adds_constant(use->owner));
            tn_form *chosen = goes_on ? &r->terms[use->owner->results->id].form : NULL;
            if (!chosen || *chosen == form || *chosen == TN_FORM_LOADED ||
                *chosen == TN_FORM_POINTER)
                continue;
            *chosen = form;
            TN_PUSH(r->scratch, work, use->owner->results);
        }
    }
    return TN_OK;
}

// ---- Arithmetic

// 1 or -1 for a whole address that is added or subtracted, and otherwise 0.
static int sign_of(const tn_rule_reader *r, const tn_value *value) {
    switch (form_of(r, value)) {
    case TN_FORM_LOADED: return r->terms[value->id].size == TN_WORD_BYTES;
    case TN_FORM_ADDRESS:
    case TN_FORM_SUM: return 1;
    case TN_FORM_NEGATED: return -1;
    default: return 0;
    }
}

// A user that has been read took the result for a plain number, and so does any phi or store.
static tn_status give_form(tn_rule_reader *r, const tn_value *source, tn_form form, bool *is_done) {
    const tn_value *result = r->op->results;
    bool is_new = r->terms[result->id].form == TN_FORM_PLAIN;
    for (const tn_use *use = result->uses; use && is_new; use = use->next)
        if (r->is_read[use->owner->id] || is_choice(use) || use->access == TN_ACCESS_STORED)
            return TN_OK;
    if (!is_new && r->terms[result->id].form != form)
        return TN_OK;
    *is_done = true;
    r->terms[result->id].form = form;
    return tn_derive_result(r, source, TN_ANY_DISPLACEMENT);
}

// The pointer whose address `number` is, or NULL.
static const tn_value *pointer_of(const tn_rule_reader *r, const tn_value *number) {
    const tn_op *op = tn_value_op(number);
    return op && op->gives.arithmetic == TN_ARITHMETIC_TO_NUMBER &&
                   form_of(r, number) == TN_FORM_ADDRESS
               ? tn_op_input(op, 0)
               : NULL;
}

const tn_value *tn_find_end_of_view(const tn_rule_reader *r, const tn_op *op) {
    if (op->operand_count != 2 || op->operands->access != TN_ACCESS_VIEW)
        return NULL;
    const tn_op *index = tn_value_op(tn_op_input(op, 1));
    if (!index || index->gives.arithmetic != TN_ARITHMETIC_SUBTRACT || index->operand_count != 2 ||
        pointer_of(r, tn_op_input(index, 1)) != tn_op_input(op, 0))
        return NULL;
    tn_displacement step = op->function->module->format->decode_displacement(op, r->scratch);
    return step.is_in_bytes ? pointer_of(r, tn_op_input(index, 0)) : NULL;
}

// Whether `use` would make no sense of a number as large as an address.
static bool takes_length(const tn_rule_reader *r, const tn_use *use) {
    const tn_op *op = use->owner;
    if ((use == op->operands && op->gives.is_exact_quotient) || tn_find_end_of_view(r, op))
        return true;
    if (use->mode == TN_MODE_DEBUG || op->kind == TN_KIND_BRANCH || op->gives.is_truth ||
        op->storage.is_sized || tn_calls_byte_function(op))
        return true;
    tn_access first = op->operands->access;
    return use != op->operands &&
           (first == TN_ACCESS_FREE || (first == TN_ACCESS_WRITE && use == op->operands + 2) ||
            (first == TN_ACCESS_VIEW && op->gives.is_in_bounds));
}

// The mask of an `and` may also clear the highest bits, which LLVM does if those cannot be set.
static bool rounds_down(const tn_op *op) {
    const uint64_t needed = (INT64_MAX >> MAX_SHIFT) & -PAGE_BYTES;
    uint64_t mask;
    return op->operand_count == 2 &&
           (is_constant(op, 1, -PAGE_BYTES, -1) ||
            (tn_decode_unsigned(op->function, tn_op_input(op, 1), &mask) &&
             (mask & needed) == needed));
}

// How much of a number is left in what is computed from it.
typedef enum magnitude { WHOLE, SCALED, LOW_BITS, UNCLEAR } magnitude;

// Arithmetic that could take a number apart digit by digit is unclear.
static magnitude magnitude_after(const tn_op *op, magnitude before) {
    bool by_constant = op->operand_count == 2 && is_constant(op, 1, -PAGE_BYTES, PAGE_BYTES);
    switch (op->kind == TN_KIND_PHI ? TN_ARITHMETIC_CHOOSE : op->gives.arithmetic) {
    case TN_ARITHMETIC_CHOOSE:
    case TN_ARITHMETIC_ADD:
    case TN_ARITHMETIC_SUBTRACT: return before;
    case TN_ARITHMETIC_RESIZE:
        return tn_type_of(op->function, op->results).layout.size == TN_WORD_BYTES ? before
                                                                                  : UNCLEAR;
    case TN_ARITHMETIC_MULTIPLY: return by_constant ? before : UNCLEAR;
    case TN_ARITHMETIC_AND:
        if (rounds_down(op))
            return before;
        return by_constant && before == WHOLE ? LOW_BITS : UNCLEAR;
    case TN_ARITHMETIC_REMAINDER: return by_constant && before == WHOLE ? LOW_BITS : UNCLEAR;
    case TN_ARITHMETIC_DIVIDE: return by_constant && before == WHOLE ? SCALED : UNCLEAR;
    case TN_ARITHMETIC_SHIFT_LEFT: return is_constant(op, 1, 0, MAX_SHIFT) ? before : UNCLEAR;
    case TN_ARITHMETIC_SHIFT_RIGHT:
        return before == WHOLE && is_constant(op, 1, 0, MAX_SHIFT) ? SCALED : UNCLEAR;
    default: return UNCLEAR;
    }
}

// An index of a view that has yet to be read.
static bool is_later_index(const tn_rule_reader *r, const tn_use *use) {
    const tn_op *op = use->owner;
    return use != op->operands && op->operands->access == TN_ACCESS_VIEW && !r->is_read[op->id] &&
           form_of(r, op->results) == TN_FORM_POINTER;
}

// A view that need not stay in its source's object may get to either side of the difference.
static tn_status lead_to_sides(tn_rule_reader *r, const tn_op *view) {
    tn_rule move = {TN_RULE_MOVE, .step = TN_ANY_DISPLACEMENT};
    TN_TRY(tn_variable_for(r, view->results, &move.other));
    TN_TRY(tn_add_rule_at(r, tn_op_input(r->op, 0), move));
    return tn_add_rule_at(r, tn_op_input(r->op, 1), move);
}

// Whether the difference, and all that is computed from it, is only used as a length or an index.
static tn_status test_for_length(tn_rule_reader *r, bool *is_length) {
    enum { MAX_VALUES = 32 };
    struct {
        const tn_value *value;
        magnitude left;
    } found[MAX_VALUES] = {{r->op->results}};
    tn_ops views = {0};
    for (uint32_t next = 0, count = 1; next < count; next++) {
        for (const tn_use *use = found[next].value->uses; use; use = use->next) {
            magnitude left =
                takes_length(r, use) ? LOW_BITS : magnitude_after(use->owner, found[next].left);
            uint32_t place = 0;
            if (left == LOW_BITS)
                continue;
            if (is_later_index(r, use)) {
                TN_PUSH(r->scratch, views, use->owner);
                continue;
            }
            while (place < count &&
                   (found[place].value != use->owner->results || found[place].left != left))
                place++;
            if (left == UNCLEAR || place == MAX_VALUES)
                return TN_OK;
            found[place].value = use->owner->results;
            found[place].left = left;
            count += place == count;
        }
    }
    *is_length = true;
    TN_EACH (view, views)
        TN_TRY(lead_to_sides(r, *view));
    return TN_OK;
}

// Whether a difference tells nothing, whatever its sides point to.
static bool is_harmless(const tn_rule_reader *r, const tn_op *op) {
    const tn_value *end = pointer_of(r, tn_op_input(op, 0)),
                   *start = pointer_of(r, tn_op_input(op, 1));
    if (op->gives.arithmetic != TN_ARITHMETIC_SUBTRACT || !end || !start)
        return false;
    const tn_use *use = op->results->uses;
    while (use && tn_find_end_of_view(r, use->owner))
        use = use->next;
    return !use || tn_is_shown_inside(op, end, start);
}

static tn_status note_difference(tn_rule_reader *r, bool *is_done) {
    *is_done = true;
    if (is_harmless(r, r->op))
        return TN_OK;
    tn_difference difference = {.op = r->op, .is_length = r->op->gives.is_truth};
    if (!difference.is_length)
        TN_TRY(test_for_length(r, &difference.is_length));
    TN_TRY(tn_variable_for(r, tn_op_input(r->op, 0), &difference.first));
    TN_TRY(tn_variable_for(r, tn_op_input(r->op, 1), &difference.second));
    TN_PUSH(r->keep, r->out->differences, difference);
    return TN_OK;
}

// Operand `side` has an address, and the other is plain.
static tn_status adjust(tn_rule_reader *r, uint32_t side, bool *is_done) {
    const tn_op *op = r->op;
    const tn_value *source = tn_op_input(op, side);
    tn_form form = form_of(r, source);
    bool is_whole = form != TN_FORM_CUT;
    bool is_near = is_constant(op, !side, -PAGE_BYTES, PAGE_BYTES);
    tn_form moved = form, negated = form;
    if (form == TN_FORM_ADDRESS && !is_near)
        moved = TN_FORM_SUM;
    if (is_whole)
        negated = form == TN_FORM_NEGATED ? TN_FORM_SUM : TN_FORM_NEGATED;
    switch (op->gives.arithmetic) {
    case TN_ARITHMETIC_ADD: return give_form(r, source, moved, is_done);
    case TN_ARITHMETIC_SUBTRACT:
        return side ? give_form(r, source, negated, is_done) : give_form(r, source, moved, is_done);
    case TN_ARITHMETIC_XOR:
        return is_constant(op, !side, -1, -1) ? give_form(r, source, negated, is_done) : TN_OK;
    case TN_ARITHMETIC_SHIFT_RIGHT:
        return is_whole && !side && is_constant(op, 1, 0, MAX_SHIFT)
                   ? give_form(r, source, TN_FORM_CUT, is_done)
                   : TN_OK;
    case TN_ARITHMETIC_AND:
        if (is_constant(op, !side, -PAGE_BYTES, -1))
            return give_form(r, source, form, is_done);
        *is_done = is_constant(op, !side, 0, MAX_LOW_BITS);
        return TN_OK;
    default: return TN_OK;
    }
}

// A pointer that is made of a number can be used to guess an address.
static bool is_guess(const tn_rule_reader *r, const tn_value *pointer) {
    const tn_op *op = tn_value_op(pointer);
    if (!op || !op->operand_count || op->gives.is_null)
        return false;
    return op->gives.arithmetic == TN_ARITHMETIC_TO_POINTER
               ? form_of(r, tn_op_input(op, 0)) == TN_FORM_PLAIN
               : tn_use_is_view(op->operands) && tn_op_input(op, 0)->flags & TN_VALUE_NULL;
}

static tn_status compare(tn_rule_reader *r, bool *is_done) {
    const tn_value *a = tn_op_input(r->op, 0), *b = tn_op_input(r->op, 1);
    if (form_of(r, a) == TN_FORM_POINTER || form_of(r, b) == TN_FORM_POINTER)
        *is_done = !is_guess(r, a) && !is_guess(r, b);
    else if (form_of(r, a) == TN_FORM_ADDRESS && form_of(r, b) == TN_FORM_ADDRESS)
        *is_done = true;
    else if (sign_of(r, a) && sign_of(r, a) == sign_of(r, b))
        return note_difference(r, is_done);
    else
        *is_done = (form_of(r, a) == TN_FORM_ADDRESS || form_of(r, a) == TN_FORM_LOADED) &&
                   sign_of(r, a) && is_constant(r->op, 1, 0, 0);
    return TN_OK;
}

static tn_status read_unary(tn_rule_reader *r, bool *is_done) {
    const tn_value *source = tn_op_input(r->op, 0);
    tn_form form = form_of(r, source);
    const tn_term *result = &r->terms[r->op->results->id];
    switch (r->op->gives.arithmetic) {
    case TN_ARITHMETIC_TO_NUMBER: *is_done = result->form == TN_FORM_ADDRESS; break;
    case TN_ARITHMETIC_TO_POINTER:
        *is_done = form == TN_FORM_ADDRESS || form == TN_FORM_LOADED;
        break;
    case TN_ARITHMETIC_RESIZE:
        *is_done = form == TN_FORM_POINTER && result->form == TN_FORM_POINTER;
        if (form < TN_FORM_ADDRESS)
            break;
        *is_done = tn_type_of(r->op->function, r->op->results).kind == TN_TYPE_BOOLEAN;
        return *is_done ? TN_OK : give_form(r, source, TN_FORM_CUT, is_done);
    default: break;
    }
    return *is_done ? tn_derive_result(r, source, (tn_displacement){0}) : TN_OK;
}

tn_status tn_read_arithmetic(tn_rule_reader *r, bool *is_done) {
    const tn_op *op = r->op;
    tn_arithmetic kind = op->gives.arithmetic;
    if (op->result_count != 1 || op->effects || kind == TN_ARITHMETIC_OTHER)
        return TN_OK;
    if (op->operand_count != 2)
        return op->operand_count == 1 ? read_unary(r, is_done) : TN_OK;
    if (kind == TN_ARITHMETIC_COMPARE)
        return compare(r, is_done);
    const tn_value *a = tn_op_input(op, 0), *b = tn_op_input(op, 1);
    int signs = sign_of(r, a) * sign_of(r, b);
    if ((kind == TN_ARITHMETIC_SUBTRACT && signs > 0) || (kind == TN_ARITHMETIC_ADD && signs < 0))
        return note_difference(r, is_done);
    if (form_of(r, a) >= TN_FORM_ADDRESS && form_of(r, b) == TN_FORM_PLAIN)
        return adjust(r, 0, is_done);
    if (form_of(r, b) >= TN_FORM_ADDRESS && form_of(r, a) == TN_FORM_PLAIN)
        return adjust(r, 1, is_done);
    return TN_OK;
}
