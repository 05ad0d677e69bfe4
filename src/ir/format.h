// The questions that the IR and the passes put to a format.
#ifndef TN_IR_FORMAT_H
#define TN_IR_FORMAT_H

#include "ir/ir.h"

// In bytes. The alignment is 0 if the size is not known.
typedef struct tn_measure {
    uint32_t size, align;
} tn_measure;

// What a format's coroutine frames are like.
typedef struct tn_frame_syntax {
    uint32_t header;     // The bytes that the splitter always needs, without its resume index.
    uint32_t most_align; // What a frame is aligned to anyway.
    // The rest is optional, all together. Each pattern is for printf and then for `read_op`.
    tn_measure (*measure_storage)(const tn_op *allocation);
    bool (*takes_buffer)(const tn_op *begin);
    const char *buffer;       // Size, alignment.
    const char *address;      // Offset into name 0.
    const char *load, *store; // Type, alignment. A store is of name 0 to name 1.
    const char *barrier;      // Lets name 0 escape, and keeps all accesses on their side.
    const char *off_frame;    // Follows an allocation that must stay out of the frame.
} tn_frame_syntax;

struct tn_format {
    tn_format_id id;
    const char *comment;     // Starts a comment that runs to the end of the line.
    const char *label_sigil; // Stands before a block's name where it is used.
    bool escapes_quotes;     // In a string, a backslash can stand before a quote.
    bool respells_types;     // An operand may be replaced by a value of another type.
    // Constants, where the format has them: false and true, of `truth_type`, and one for a value
    // that a debugger can no longer be shown.
    const char *truths[2], *truth_type, *undefined;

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
    // Makes an operation that retains or releases `value` as `like` does its operand, which has
    // the same type. Optional where a copy of `like` will do.
    tn_status (*make_count)(tn_op *like, tn_value *value, tn_op **out);

    // Takes out an operand that asks for a private copy, and that copy, which has no uses. The
    // use keeps its number, with an empty constant that is not spelled.
    tn_status (*drop_private)(tn_use *use);

    // For formats with coroutines.
    const tn_frame_syntax *frame;
    tn_measure (*measure)(const tn_function *function, const tn_value *value);

    // Fills in what the operation whose text starts at `at` says of its source. On one thread only.
    tn_status (*find_source)(tn_module *module, const char *at, tn_source *out);

    // Brings a changed function in line with the format's rules before it is written. Optional.
    tn_status (*finish)(tn_function *function);
    // The same for the text of a module in which anything changed. Optional.
    tn_status (*finish_module)(const tn_module *module, tn_arena *arena, tn_texts *pieces);
};

#endif
