// The IR's nodes, and what the rest of the library may do with them beyond <tenure/ir.h>.
#ifndef TN_IR_IR_H
#define TN_IR_IR_H

#include <tenure/ir.h>

#include "ir/array.h"
#include "ir/meaning.h"
#include "ir/type.h"
#include "support/error.h"
#include "support/map.h"

enum {
    TN_MAX_NESTING = 500,  // Of regions and of brackets. Walks may recurse this deep.
    TN_MAX_AMOUNT = 65535, // A count operation with a larger amount is an unknown one.
};
#define TN_MAX_INPUT ((size_t)INT32_MAX)

typedef struct tn_edit_log tn_edit_log;
typedef struct tn_escape_summary tn_escape_summary;
typedef struct tn_format tn_format;
typedef struct tn_models tn_models;
typedef struct tn_results_summary tn_results_summary;
typedef struct tn_role tn_role;

// A stretch of the text of an operation or of a block's header.
typedef struct tn_span {
    uint32_t offset, size;
} tn_span;

struct tn_use {
    tn_value *value;
    tn_use *next, **link; // `link` is the pointer that points here.
    tn_op *owner;
    tn_span hole; // The value as it is spelled, with its sigil.
    uint8_t mode; // A tn_mode; for a successor, TN_EDGE_ flags.
    uint8_t access;
    bool is_label, changed;
};

typedef enum tn_value_kind {
    TN_VALUE_RESULT,
    TN_VALUE_ARGUMENT,
    TN_VALUE_LABEL,
    TN_VALUE_CONSTANT, // One for each spelling in a function. Also a name that nothing defines.
} tn_value_kind;

enum {
    TN_VALUE_RENAMED = 1,
    TN_VALUE_PINNED = 2,      // Text that is not in its use list may mean it: it escapes, by name.
    TN_VALUE_IN_HEADER = 4,   // An argument that is named in the text of the region's owner.
    TN_VALUE_NUMBERED = 8,    // Its name is its place in the function.
    TN_VALUE_NULL = 16,       // No object: count operations do nothing with it.
    TN_VALUE_GROUPED = 32,    // Shares its name with its neighbours, as `%name#member`.
    TN_VALUE_HELD = 64,       // A parameter that the caller keeps alive throughout the call.
    TN_VALUE_LENT = 128,      // A parameter whose reference may be the caller's.
    TN_VALUE_SPECIAL = 256,   // Its attributes limit what may use it, so no new operation may.
    TN_VALUE_UNDEFINED = 512, // Marked as null, but its bits may be any.
    TN_VALUE_COUNTED = 2048,  // A count names it. Only set while a body is being read.
    TN_VALUE_OWN_CONVENTION = 1024, // A parameter to which a runtime's `arguments` does not apply.
};

struct tn_value {
    tn_use *uses;
    union {
        tn_op *op;       // Of a result.
        tn_block *block; // Of an argument or a label.
    };
    tn_text name, type; // The type is empty where the reader had no need of it.
    tn_span site;       // The name in its definition; empty if it is not spelled there.
    tn_value *copy;     // Only set while it is being cloned.
    uint32_t id;        // Dense within the function, for side tables.
    uint32_t index;     // Its place in the flow graph that was built last.
    uint32_t member;    // Of a result, in its group. Of a private copy, 1 + the original's operand.
    uint16_t flags;
    uint8_t kind;
    uint8_t owned; // The references that it is known to come with.
};

// How an operation stands in the text.
enum {
    TN_OP_DIRTY = 1 << 0,     // A hole needs filling anew.
    TN_OP_DISPLACED = 1 << 1, // New or moved, so it is written on a line of its own.
    TN_OP_GENERIC = 1 << 2,   // Spelled in the format's generic form.
    TN_OP_LEADS = 1 << 3,     // Nothing may be inserted before it.
    TN_OP_STAYS = 1 << 4,     // Something depends on it without naming its results.
    TN_OP_INDIRECT = 1 << 5,  // A call whose last operand is the address that it calls.
    TN_OP_NO_FREE = 1 << 6,   // A call that frees nothing on its own thread.
};

struct tn_op {
    tn_op *previous, *next;
    tn_block *block;
    tn_function *function;
    uint64_t order; // Grows along the block.

    const char *text;
    const char *origin;         // Where `text` is not in the input: the place that it derives from.
    uint32_t size, lead, trail; // `lead` and `trail` are the blanks and comments around the text.
    tn_span name;
    tn_span amount_hole; // Where `amount` is spelled.
    tn_field field;      // The one that it inserts or extracts.

    tn_use *operands, *labels; // Labels are successors, or the blocks that a phi's inputs leave.
    tn_value *results;
    tn_region *regions;
    uint32_t operand_count, operand_capacity, label_count, result_count;

    const tn_role *role;
    tn_function *callee;
    uint32_t amount;
    uint32_t id;    // Dense within the function, for side tables.
    uint32_t index; // Its place in the flow graph that was built last.
    uint8_t flags;

    // What it means. See meaning.h.
    uint8_t kind, effects;
    tn_result_meaning gives;
    tn_storage_meaning storage;
    tn_count_meaning count;
    tn_recompute_meaning recompute;
    tn_exit_meaning exit;
};

// Comments and line breaks that outlive the operation they stood beside.
typedef struct tn_orphan {
    struct tn_orphan *next;
    tn_text text;
    const char *at; // Orders it among the operations of its block.
} tn_orphan;

struct tn_block {
    tn_value label;
    tn_block *next;
    tn_region *region;
    tn_op *first, *last;
    tn_value *arguments;
    uint32_t argument_count;
    bool displaced;
    tn_text header;
    tn_orphan *orphans;
};

struct tn_region {
    tn_op *owner;
    tn_region *next;
    tn_block *first;
    tn_span hole; // Its blocks, in the owner's text.
    bool ordered; // Definitions dominate their uses. Not known for an unknown owner.
};

typedef enum tn_body_state {
    TN_BODY_NONE, // A declaration.
    TN_BODY_UNREAD,
    TN_BODY_READ,
    TN_BODY_DROPPED, // Only `pieces` is left.
} tn_body_state;

// What a reader remembers from one function to the next, on one thread.
typedef struct tn_memo {
    tn_arena *arena;
    void *data;
} tn_memo;

enum { TN_MAX_SOURCE_PARAMETERS = 32, TN_MAX_BORROWED = 32 };

// What a function's header and attributes say.
typedef struct tn_function_traits {
    uint32_t result_parameter;  // 1 + the one through which it returns its result, or 0.
    uint32_t borrowed;          // A bit for each parameter that is marked as held by the caller.
    uint32_t source_parameters; // If `is_reshaped`: a bit for each that its source had too.
    bool is_reshaped; // An optimiser may have dropped parameters, or put what they point to there.
    bool trusted;     // This body is the one that runs.
    bool is_equivalent;   // The one that runs is this one, or was compiled from the same source.
    bool is_exported;     // Another library may define it too, and the two need not be alike.
    bool can_be_private;  // It is such a copy, and the module's calls could be bound to it.
    bool is_leaf;         // An intrinsic that runs none of the program's code.
    bool is_variadic;     // It takes more arguments than it has parameters.
    bool must_inline;     // It cannot be marked never to be inlined.
    bool has_slots;       // Its text says that an earlier run gave it fixed slots.
    bool limits_frame;    // The build warns if its frame is large.
    bool has_small_stack; // It runs on a device, say.
    bool is_for_size;     // It is optimised for size.
    bool is_watched;      // A sanitizer may report on its allocations.
    bool is_unoptimised;  // Its author wants every variable where a debugger looks for it.
    bool keeps_names;     // Text outside it depends on its numbering.
    bool null_is_address; // There may be storage at a null pointer.
} tn_function_traits;

// What follows from a function's place in the call graph.
typedef struct tn_function_calls {
    unsigned topics;         // Of the functions that its text names,
    unsigned callers_topics; // and of all that call it, directly or not.
    bool is_called;          // Some body names it.
    bool may_be_nested;      // It is recursive, or may be inlined into a recursion or a coroutine.
} tn_function_calls;

// Which operations a function's body has had, so that a pass can tell that it has nothing to do.
typedef struct tn_function_contents {
    uint32_t kinds; // A bit for each tn_kind.
    bool allocations, sized_allocations, casts, whole_copies, odd_counts, arrays;
    bool own_labels; // Assembly defines one, or a jump goes to the address of one. It cannot be
                     // copied.
} tn_function_contents;

// What the writer needs of a function.
typedef struct tn_function_spelling {
    uint32_t next_name;
    bool renamed;
    bool has_chosen_names; // A format that numbers all values does not.
    tn_texts pieces;       // Its text, once the IR has been dropped.
    const char *addition;  // Attributes to add to its header, or NULL,
    uint32_t addition_at;  // this many bytes into its text.
    const char *linkage;   // A new one, or NULL,
    tn_span old_linkage;   // in the place of this.
} tn_function_spelling;

// A function, or the outline of a module, in which an operation stands for each function.
struct tn_function {
    tn_module *module;
    tn_text name, text;
    uint32_t index;        // In the module's `bodies`.
    const tn_map *symbols; // The functions that it can name.
    void *format_data;
    bool is_outline;
    tn_function_traits traits;

    // What a call of it does: by a model, and by the analyses. The last two may be NULL.
    const tn_role *role;
    tn_summary summary;
    tn_escape_summary *escapes;
    const tn_results_summary *results;
    tn_function_calls calls;

    // Its body.
    uint8_t state;
    bool changed;
    bool was_given_slots; // By an edit. See also `traits.has_slots`.
    bool rigid;           // Operations may be erased, but none may be inserted.
    const char *doubt;    // Why no pass may touch it, if so,
    const char *doubt_at; // and where.
    tn_memo *memo;        // May be set while it is read.
    tn_arena *arena, own_arena;
    tn_op *root; // Spans `text`, and has the body as its region.
    uint32_t op_count, value_count;
    tn_function_contents has;
    tn_map constants;
    tn_edit_log *log;
    tn_function_spelling spelling;
};

typedef TN_VEC(tn_function *) tn_functions;
typedef TN_VEC(tn_op *) tn_ops;

// Where a failed call of the public API leaves its diagnostic.
typedef struct tn_reporter {
    tn_error error;
    tn_diagnostic diagnostic;
} tn_reporter;

// Where a function that calls unseen code can get room for its slots. See pass/temporaries/room.c.
typedef enum tn_areas { TN_AREAS_NONE, TN_AREAS_STACK, TN_AREAS_POOL } tn_areas;

struct tn_module {
    tn_areas areas;
    const struct tn_region_plan *region_plan; // What the regions pass leaves for the host, or NULL.
    const tn_format *format;
    const tn_models *models;
    tn_reporter *reporter;
    const char *file, *newline;
    tn_text text;
    bool split;
    tn_arena arena;
    tn_functions outlines; // One after the other, they are the whole text.
    tn_functions bodies;   // The functions with a body, then the outlines.
    void *format_data;
    struct tn_results *results;
};

// Publishes the reporter's error, if `status` is one, and returns `status`.
tn_status tn_report(tn_reporter *reporter, tn_status status, const char *file, tn_text text);

static inline tn_status tn_module_report(tn_module *module, tn_status status) {
    return tn_report(module->reporter, status, module->file, module->text);
}

// ---- Functions

tn_status tn_function_new(tn_module *module, tn_text name, tn_function **out);
tn_status tn_module_add_body(tn_module *module, tn_function *function);

// Makes a root that spans the function's text, and has one empty block.
tn_status tn_function_make_root(tn_function *function);

tn_status tn_outline_new(tn_module *module, tn_text text, tn_function **out);
// Adds a function with a body, whose text follows that of all earlier ones.
tn_status tn_outline_add(tn_function *outline, tn_function *function);

// Reads the body into `arena`, or into the function's own if that is NULL.
tn_status tn_function_read(tn_function *function, tn_arena *arena, tn_arena *scratch,
                           tn_error *error);
tn_status tn_function_check(tn_function *function, tn_arena *scratch, tn_error *error);

// Takes back all edits. The body must then be read anew.
void tn_function_reset(tn_function *function);

static inline bool tn_is_borrowed(const tn_function *function, uint32_t parameter) {
    return parameter < TN_MAX_BORROWED && function->traits.borrowed >> parameter & 1;
}

// Keeps the first reason given for leaving `function` alone.
void tn_function_doubt(tn_function *function, const char *at, const char *reason);

// The least N for which no name `tnN` or beyond occurs in `text`.
uint32_t tn_first_free_name(tn_text text);
tn_status tn_function_fresh_name(tn_function *function, tn_text *out);
tn_status tn_function_constant(tn_function *function, tn_text spelling, tn_value **out);

// ---- Building, for the readers

// Makes a detached operation whose uses have no values yet.
tn_status tn_op_new(tn_function *function, uint32_t operands, uint32_t labels, uint32_t results,
                    tn_op **out);
tn_status tn_block_new(tn_function *function, tn_block **out);
tn_status tn_block_make_arguments(tn_function *function, tn_block *block, uint32_t count);
// `line` is `text` with the blanks and comments around it.
static inline void tn_op_set_text(tn_op *op, tn_text text, tn_text line) {
    op->text = text.data;
    op->size = (uint32_t)text.size;
    op->lead = (uint32_t)(text.data - line.data);
    op->trail = (uint32_t)(tn_text_end(line) - tn_text_end(text));
}
// Adds what `op` means to its function's `has`.
static inline void tn_op_note_meaning(const tn_op *op) {
    tn_function_contents *has = &op->function->has;
    has->kinds |= 1U << op->kind;
    has->allocations |= op->storage.place != TN_NOWHERE;
    has->sized_allocations |= op->storage.is_sized;
    has->casts |= op->gives.alias == TN_ALIASES_OPERAND;
    has->whole_copies |= op->storage.copies_alike;
    has->odd_counts |= op->count.is_odd;
}
void tn_block_append(tn_block *block, tn_op *op);

// Reads a new operation, in which `%0`, `%1` and so on are the `values`.
TN_PRINTF(5, 6)
tn_status tn_op_spell(tn_function *function, tn_value *const *values, size_t count, tn_op **out,
                      const char *format, ...);

// Finishes what a format read for tn_op_build, which ended with `status`. `op` may be NULL.
tn_status tn_op_adopt(tn_op *op, tn_status status, tn_op **out);

static inline void tn_use_link(tn_use *use, tn_value *value) {
    use->value = value;
    use->next = value->uses;
    use->link = &value->uses;
    if (use->next)
        use->next->link = &use->next;
    value->uses = use;
}

void tn_use_unlink(tn_use *use);

// ---- Editing

void tn_value_rename(tn_function *function, tn_value *value, tn_text name);

// Makes `number` the name of `value`, unless it is already.
tn_status tn_value_renumber(tn_function *function, tn_value *value, uint32_t number);

// Gives fresh names to the values that are spelled in their definitions.
tn_status tn_values_rename(tn_function *function, tn_value *values, uint32_t count);

// tn_op_replace_text, for text that is in no hole. It may be in the header of an operation's
// regions.
tn_status tn_op_respell(tn_op *op, tn_span cut, const char *text);

// Erases an operation whose results have no uses. Unlike tn_op_erase it does not look.
tn_status tn_op_remove(tn_op *op);

// Writes a count operation's `amount` into its text.
tn_status tn_op_spell_amount(tn_op *op);

bool tn_edge_can_split(const tn_op *op, size_t successor);

// ---- Reading

static inline tn_text tn_op_span(const tn_op *op, tn_span span) {
    return (tn_text){op->text + span.offset, span.size};
}

static inline tn_span tn_span_of(const char *base, tn_text part) {
    return (tn_span){(uint32_t)(part.data - base), (uint32_t)part.size};
}

static inline tn_value *tn_op_input(const tn_op *op, uint32_t index) {
    return op->operands[index].value;
}

static inline bool tn_value_is_private_copy(const tn_value *value) {
    return value->kind == TN_VALUE_ARGUMENT && value->member;
}

// The argument that names the copy which `use` asks for, or NULL.
tn_value *tn_use_private_copy(const tn_use *use);

// Whether `op` stores a part of its function's result through a parameter, or loads a part of the
// result that a callee has just stored so.
static inline bool tn_op_stores_result(const tn_op *op) {
    return op->exit.moves_result && !op->result_count;
}

static inline bool tn_op_loads_result(const tn_op *op) {
    return op->exit.moves_result && op->result_count;
}

// Also a retain that must stay where it is.
static inline bool tn_kind_counts(unsigned kind) {
    return kind == TN_KIND_RETAIN || kind == TN_KIND_RELEASE || kind == TN_KIND_ACQUIRE;
}

static inline bool tn_op_is_count(const tn_op *op) {
    return op->kind == TN_KIND_RETAIN || op->kind == TN_KIND_RELEASE;
}

static inline bool tn_op_allocates(const tn_op *op) { return op->storage.place; }

// Also one with a destructor, which does more than allocate.
static inline bool tn_op_makes_storage(const tn_op *op) {
    return tn_op_allocates(op) || op->storage.is_sized;
}

static inline bool tn_use_is_view(const tn_use *use) {
    return use->access == TN_ACCESS_VIEW || use->access == TN_ACCESS_NAME;
}

// Whether all that `op` does is to describe values to a debugger.
bool tn_op_is_debug(const tn_op *op);

// A place in the input for messages about `op`, which may be new.
const char *tn_op_position(const tn_op *op);

// The next operation of a walk that skips the regions of `op` and stays inside `within`.
tn_op *tn_walk_past(const tn_op *op, const tn_op *within);

// The next operation of a walk through `within` and its regions.
tn_op *tn_walk_within(const tn_op *op, const tn_op *within);

#endif
