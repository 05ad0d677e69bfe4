// The state in which rules.c and its helpers find the rules of one function.
#ifndef TN_ANALYSIS_CONTEXTS_READER_H
#define TN_ANALYSIS_CONTEXTS_READER_H

#include "analysis/contexts/rules.h"

// What a value may have to do with an address.
typedef enum tn_form {
    TN_FORM_POINTER, // It is no number: a pointer, or something that may hold some.
    TN_FORM_PLAIN,   // A number that tells nothing of where a followed object is.
    TN_FORM_LOADED,  // A number from memory, which may be the bytes of a pointer.
    TN_FORM_ADDRESS, // An address, perhaps moved by constants.
    TN_FORM_SUM,     // An address plus a plain number,
    TN_FORM_NEGATED, // or a plain number minus an address.
    TN_FORM_CUT,     // Some bits of an address, of which only the lowest may be used.
} tn_form;

// A value is a step away from a variable, so most need no variable of their own.
typedef struct tn_term {
    uint32_t variable; // TN_NONE until it is defined or used.
    tn_displacement step;
    tn_form form;
    uint32_t size; // In bytes, or 0 if that is not known.
} tn_term;

typedef struct tn_rule_reader {
    tn_rules *out;
    tn_arena *keep, *scratch;
    tn_term *terms;  // By the `id` of a value.
    bool *is_read;   // By the `id` of an operation.
    const tn_op *op; // The one that is being read.
} tn_rule_reader;

// ---- rules.c

// A variable that points just where `value` does.
tn_status tn_variable_for(tn_rule_reader *r, const tn_value *value, uint32_t *out);
// The operation's result may point `step` away from where `value` does.
tn_status tn_derive_result(tn_rule_reader *r, const tn_value *value, tn_displacement step);
tn_status tn_let_escape(tn_rule_reader *r, const tn_value *value);

bool tn_holds_number(const tn_rule_reader *r, const tn_value *value);
// That of the operation's result. A plain number gives away whatever it is made of.
uint32_t tn_result_variable(tn_rule_reader *r);
tn_status tn_give_outside(tn_rule_reader *r);

tn_status tn_add_rule(tn_rule_reader *r, tn_rule rule);
// Adds `rule` for where `pointer` points, and its own step beyond.
tn_status tn_add_rule_at(tn_rule_reader *r, const tn_value *pointer, tn_rule rule);
// Unseen code uses `size` bytes at each place in `reach`, and keeps no pointer to them.
tn_status tn_touch(tn_rule_reader *r, const tn_use *use, tn_displacement reach, uint32_t size);

// ---- library.c

bool tn_calls_byte_function(const tn_op *op);
// `*is_done` says whether a model describes the call.
tn_status tn_read_library_call(tn_rule_reader *r, bool *is_done);

// ---- last_calls.c

tn_status tn_note_last_call(tn_rule_reader *r);

// ---- guards.c

// Whether, when `op` runs, `pointer` lies in the object that `start` points into.
bool tn_is_shown_inside(const tn_op *op, const tn_value *pointer, const tn_value *start);
// For a view whose one index is in bytes.
bool tn_is_shown_to_go_forward(const tn_rule_reader *r, const tn_op *view);

// ---- numbers.c

// Sets the form and the size of each value, but for the forms that tn_read_arithmetic gives.
tn_status tn_find_forms(tn_rule_reader *r);
// `*is_done` stays false unless the operation is arithmetic that does not give an address away.
tn_status tn_read_arithmetic(tn_rule_reader *r, bool *is_done);
// If `op` is `start + (end - start)`, gives `end`. Otherwise NULL.
const tn_value *tn_find_end_of_view(const tn_rule_reader *r, const tn_op *op);
// Whether the bits of `value` only go on to a phi, a select, a store, or tn_read_arithmetic.
bool tn_is_only_moved(const tn_rule_reader *r, const tn_value *value);

#endif
