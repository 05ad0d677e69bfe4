// The MLIR reader's state, and what its parts offer each other.
//
// No dialect's grammar is known here. An operation is a run of tokens that ends where the next
// one visibly starts; the names in it are its operands and successors, and braces that hold
// operations are its regions. Whatever that misjudges becomes part of an unknown operation.
#ifndef TN_FORMAT_MLIR_PARSER_H
#define TN_FORMAT_MLIR_PARSER_H

#include "format/mlir/lexer.h"
#include "format/reading.h"

// What the outline learns for the function bodies.
typedef struct tn_mlir_table {
    tn_map functions;      // First, so that a function's `symbols` leads here.
    const tn_map *aliases; // From `!name` or `#name` to the tn_text that it stands for.
} tn_mlir_table;

static inline const tn_mlir_table *tn_mlir_table_of(const tn_function *function) {
    return (const tn_mlir_table *)function->symbols;
}

typedef struct tn_mlir_name tn_mlir_name;

// A region that is being read.
typedef struct tn_mlir_scope {
    struct tn_mlir_scope *outer;
    tn_region *region;
    const char *start, *block_start;
    uint32_t undo_count;     // The length of the undo list when it was opened.
    bool is_modelled;        // It belongs to a modelled operation,
    bool is_all_modelled;    // and so do all the regions around it.
    bool is_in_plain_module; // Every region around it is that of a `module`.
    bool has_no_system;      // The module names a target without an operating system.
    tn_mlir_table *table;
} tn_mlir_scope;

// What a name stands for in a scope.
typedef struct tn_mlir_binding {
    tn_value *values;
    uint32_t count;
    bool is_guess; // It stood unbound in the header of an unknown operation.
    const tn_mlir_scope *scope;
} tn_mlir_binding;

typedef struct tn_mlir_undo {
    tn_mlir_name *name;
    tn_mlir_binding before;
} tn_mlir_undo;

typedef struct tn_mlir_parser {
    tn_function *function;
    const tn_vocabulary *vocabulary;
    tn_arena *scratch;
    tn_error *error;

    tn_mlir_token token;          // The next one.
    const char *consumed, *end;   // The end of the token before it, and of the text.
    const char *placed;           // Text before this belongs to an operation or a header.
    TN_VEC(tn_mlir_token) tokens; // Of the operations that are open, without their regions.
    uint32_t nesting;
    TN_VEC(struct tn_mlir_piece) pieces; // See storage.c.

    tn_mlir_scope *scope;
    tn_map names;
    TN_VEC(tn_mlir_undo) undo;
    TN_VEC(struct tn_mlir_pending *) pending;
    tn_map *aliases; // Set while an outline is read.

    tn_value *const *given; // Set for tn_op_build: what the names 0, 1, ... stand for.
    size_t given_count;
} tn_mlir_parser;

static inline const tn_map *tn_mlir_aliases(const tn_mlir_parser *p) {
    return p->aliases ? p->aliases : tn_mlir_table_of(p->function)->aliases;
}

// An operation's tokens, from its name on, without its location and those of its arguments.
typedef struct tn_mlir_tokens {
    const tn_mlir_token *first, *end;
} tn_mlir_tokens;

#define TN_MLIR_FAIL(p, at, ...) TN_FAIL((p)->error, TN_ERROR_SYNTAX, at, __VA_ARGS__)

static inline tn_text tn_mlir_take_line(tn_mlir_parser *p) {
    return tn_take_line(&p->placed, p->consumed, p->end, "//");
}

static inline void tn_mlir_name_value(tn_value *value, tn_mlir_token token, const char *base) {
    value->name = (tn_text){token.start + 1, token.size - 1};
    value->site = tn_span_of(base, value->name);
}

// ---- mlir.c, emit.c, async.c: see tn_format

tn_status tn_mlir_read_op(tn_function *function, tn_text text, tn_value *const *values,
                          size_t count, tn_error *error, tn_op **out);
tn_status tn_mlir_make_block(tn_function *function, const tn_block *like, tn_block **out);
tn_status tn_mlir_make_branch(tn_function *function, tn_block *target, tn_value *arguments,
                              uint32_t count, tn_op **out);
tn_status tn_mlir_emit(tn_function *function, tn_edit *edit);
extern const tn_coroutine_rules tn_mlir_async;

// Puts a constant of type `index` at `place`.
tn_status tn_mlir_make_index(tn_place place, int64_t number, tn_value **out);

// ---- allocation.c

bool tn_mlir_decode_allocation(const tn_op *op, tn_allocation *out);
bool tn_mlir_decode_array(const tn_value *value, tn_array_type *out);
tn_status tn_mlir_emit_slot(tn_function *function, tn_edit *edit);
tn_status tn_mlir_emit_view(tn_function *function, tn_edit *edit);
tn_status tn_mlir_emit_guard(tn_function *function, tn_edit *edit);

// Marks a parameter that the caller keeps alive. See `borrowed` in tn_function_traits.
#define TN_MLIR_BORROWED_ATTRIBUTE "tenure.borrowed"

// ---- parser.c

void tn_mlir_parser_init(tn_mlir_parser *p, tn_function *function, tn_text text, tn_arena *scratch,
                         tn_error *error);
tn_status tn_mlir_parse_op(tn_mlir_parser *p, tn_op **out);
// Reads blocks up to a `}` or the end of the text into the region of the open scope.
tn_status tn_mlir_parse_blocks(tn_mlir_parser *p, tn_block *entry);

// ---- arrays.c

// Gives types to the operands and the result of an array operation, whose signature starts `at`.
bool tn_mlir_read_array_types(tn_op *op, const tn_mlir_token *at, const tn_mlir_token *end);
tn_status tn_mlir_emit_mark(tn_function *function, tn_edit *edit);

// ---- buffers.c

// For an operation without results that a model lists among the `touching-operations`.
void tn_mlir_read_buffers(tn_op *op, tn_mlir_tokens tokens);
// Finds whether an operation that has a role `copies_alike`.
void tn_mlir_read_copy(tn_op *op, tn_mlir_tokens tokens);

// ---- clauses.c

// Marks the operands that `op`, which is otherwise unknown, only makes private copies of.
tn_status tn_mlir_read_private(tn_mlir_parser *p, tn_op *op, const tn_role *role);
tn_status tn_mlir_drop_private(tn_use *use);

// ---- storage.c

// Whether what `role` says of storage holds for `text`: a type, or what follows an operation's
// name.
tn_status tn_mlir_allows_storage(tn_mlir_parser *p, const tn_role *role, tn_text text, bool *out);

// ---- twins.c

// Both need the function to have a memo. `op` has a role, is in custom form and has just been read.
tn_status tn_mlir_note_twin(tn_mlir_parser *p, const tn_op *op);
// Reads the next operation if it is spelled like one of those. Otherwise leaves `*out` alone.
tn_status tn_mlir_parse_twin(tn_mlir_parser *p, tn_op **out);

// ---- boundary.c

const tn_role *tn_mlir_find_role(const tn_mlir_parser *p, tn_mlir_token name);
// Whether the next token starts an operation or a block. `closed` says that the operation before
// it is modelled or complete, so that it does not swallow the rest of its line.
bool tn_mlir_at_boundary(const tn_mlir_parser *p, uint8_t previous, bool closed);
// Whether the next token, a `{`, opens a region of an operation in custom form.
bool tn_mlir_at_region(const tn_mlir_parser *p, const tn_role *role, tn_mlir_token previous,
                       uint32_t depth);

// ---- names.c

void tn_mlir_open_scope(tn_mlir_parser *p, tn_mlir_scope *scope, tn_region *region, bool modelled);
tn_status tn_mlir_close_scope(tn_mlir_parser *p);
bool tn_mlir_is_bound(const tn_mlir_parser *p, tn_text name);
tn_status tn_mlir_define(tn_mlir_parser *p, tn_text name, tn_value *values, uint32_t count,
                         bool is_guess);
// `must_bind` says that the name is certainly a use.
tn_status tn_mlir_use(tn_mlir_parser *p, tn_use *use, tn_text name, uint32_t member,
                      bool must_bind);
tn_status tn_mlir_find_block(tn_mlir_parser *p, tn_text name, tn_block **out);
tn_status tn_mlir_use_block(tn_mlir_parser *p, tn_use *use, tn_text name);
// Deals with the names that nothing has defined.
tn_status tn_mlir_finish_names(tn_mlir_parser *p);

// ---- meaning.c

// Gives `op` the role that the models have for its name, if its text has the role's shape.
tn_status tn_mlir_interpret(tn_mlir_parser *p, tn_op *op, const tn_role *role,
                            tn_mlir_tokens tokens);
// What a call does with a value of `type`; TN_MODE_ARGUMENT if no model says.
tn_mode tn_mlir_type_mode(const tn_mlir_parser *p, tn_text type);
// The type that starts at `*at`, up to a comma or a bracket. Steps past it.
tn_text tn_mlir_take_type(const tn_mlir_token **at, const tn_mlir_token *end);
// Registers the function that `op` stands for in the outline.
tn_status tn_mlir_add_function(tn_mlir_parser *p, tn_op *op, tn_mlir_tokens tokens, bool has_body);

#endif
