// The questions that the IR and the passes put to a format.
#ifndef TN_IR_FORMAT_H
#define TN_IR_FORMAT_H

#include "ir/coroutine.h"
#include "ir/edit.h"

// Two modules whose spelling is being compared. All that a format notes of them lives in `arena`.
typedef struct tn_comparison {
    const tn_module *modules[2];
    tn_arena *arena;
    tn_texts words[2];
    void *state;
} tn_comparison;

// Whether two modules say the same, whatever their names of values, comments and debug locations.
typedef struct tn_comparer {
    // For all that stands outside the functions with a body, counts apart. It is asked first.
    // `*at` may be set to where the second module differs.
    tn_status (*same_outline)(tn_comparison *comparison, bool *out, const char **at);
    // For an operation of each module, or the roots of two functions. Which values they use, and
    // what their regions hold, is not compared.
    tn_status (*same_op)(tn_comparison *comparison, const tn_op *first, const tn_op *second,
                         bool *out);
    // Whether a count, a phi, a yield or a jump says nothing more than its kind does.
    bool (*is_bare)(const tn_comparison *comparison, const tn_op *op);
} tn_comparer;

struct tn_format {
    tn_format_id id;
    const char *comment;     // Starts a comment that runs to the end of the line.
    const char *label_sigil; // Stands before a block's name where it is used.
    bool has_phis;           // And not block arguments.
    bool escapes_quotes;     // In a string, a backslash can stand before a quote.
    bool inlines_on_request; // It can spell TN_ATTRIBUTE_INLINE.

    // Makes the module's outlines and functions, without reading the bodies.
    tn_status (*read_outline)(tn_module *module, tn_arena *scratch, tn_error *error);
    // Makes the function's root.
    tn_status (*read_body)(tn_function *function, tn_arena *scratch, tn_error *error);
    // See tn_op_build. `text` lives as long as the function's IR.
    tn_status (*read_op)(tn_function *function, tn_text text, tn_value *const *values, size_t count,
                         tn_error *error, tn_op **out);
    // The name, without quotes, that follows the `@` at `at`.
    tn_text (*read_symbol)(const char *at, const char *end);

    // Whether a block may be put on this edge of a branch or of a call that can unwind.
    bool (*can_split)(const tn_op *op, size_t successor);
    // Whether `region` may have more blocks than it has.
    bool (*takes_blocks)(const tn_region *region);
    // Makes a detached block with a fresh label, and arguments like those of `like`, if given.
    tn_status (*make_block)(tn_function *function, const tn_block *like, tn_block **out);
    // Makes a branch that passes the `count` values at `arguments` to `target`.
    tn_status (*make_branch)(tn_function *function, tn_block *target, tn_value *arguments,
                             uint32_t count, tn_op **out);
    // See tn_can_count. `value` is not the operand of `like`.
    bool (*can_count)(const tn_op *like, const tn_value *value);
    // Does the part of an edit that takes spelling. See tn_edit_apply.
    tn_status (*emit)(tn_function *function, tn_edit *edit);

    // These are optional. Without them no type is known, and no pass asks for a constant.
    tn_type (*decode_type)(const tn_function *function, const tn_value *value);
    tn_text (*integer_spelling)(const tn_value *value); // Empty unless it is a constant.
    tn_layout (*decode_slot)(const tn_op *allocation);
    tn_layout (*decode_store)(const tn_op *store);
    bool (*decode_offset)(const tn_op *view, uint32_t *bytes);
    tn_displacement (*decode_displacement)(const tn_op *view, tn_arena *scratch);
    tn_symbol (*decode_symbol)(const tn_function *function, const tn_value *constant);
    tn_status (*decode_access)(const tn_op *load_or_store, tn_access_type *out); // On one thread.
    bool (*call_fits)(const tn_op *call, const tn_function *callee);
    bool (*decode_allocation)(const tn_op *allocation, tn_allocation *out);
    bool (*decode_array)(const tn_value *value, tn_array_type *out);
    tn_status (*make_integer)(tn_function *function, tn_type_kind kind, int64_t number,
                              tn_value **out);

    const tn_coroutine_rules *coroutines; // NULL if the format has none.
    const tn_comparer *comparer;

    // Fills in what the operation whose text starts at `at` says of its source. On one thread only.
    tn_status (*find_source)(const tn_function *function, const char *at, tn_source *out);

    // Brings a changed function in line with the format's rules before it is written. Optional.
    tn_status (*finish)(tn_function *function);
    // The same for the text of a module in which anything changed. Optional.
    tn_status (*finish_module)(const tn_module *module, tn_arena *arena, tn_texts *pieces);
};

#endif
