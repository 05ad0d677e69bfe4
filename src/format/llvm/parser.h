// The LLVM reader's state, and what its parts offer each other.
#ifndef TN_FORMAT_LLVM_PARSER_H
#define TN_FORMAT_LLVM_PARSER_H

#include "format/llvm/lexer.h"
#include "format/reading.h"

// The attributes that matter, of a function or of a parameter.
enum {
    TN_LLVM_NO_ACCESS = 1,
    TN_LLVM_NO_WRITE = 2,
    TN_LLVM_NO_UNWIND = 4,
    TN_LLVM_NO_FREE = 8,
    TN_LLVM_NO_SYNC = 16,
    TN_LLVM_NO_CAPTURE = 32,
    TN_LLVM_RETURNED = 64,
    TN_LLVM_RETURNS_TWICE = 128,
    TN_LLVM_NO_OPTIMISE = 256,
    TN_LLVM_COROUTINE = 512,
    TN_LLVM_NO_BUILTIN = 1024,
    TN_LLVM_BUILTIN = 2048,
    TN_LLVM_SPECIAL_SLOT = 4096, // The argument must be an allocation of its own.
    TN_LLVM_BY_VALUE = 8192,     // The callee's copy of what it points to ends with the first call.
    TN_LLVM_NO_INLINE = 1 << 14,
    TN_LLVM_NULL_IS_VALID = 1 << 15,
    TN_LLVM_LIMITS_CAPTURE = 1 << 16, // Any form of `captures`.
    TN_LLVM_ALWAYS_INLINE = 1 << 17,
    TN_LLVM_NO_CALLBACK = 1 << 18,
    TN_LLVM_BORROWED = 1 << 19,
    TN_LLVM_HAS_SLOTS = 1 << 20,
    TN_LLVM_LIMITS_FRAME = 1 << 21,
    TN_LLVM_PINNED = 1 << 22, // The plugin has kept the function's parameters as they were.
    TN_LLVM_FOR_SIZE = 1 << 23,
    TN_LLVM_SANITIZED = 1 << 24,
    TN_LLVM_NO_UNDEF = 1 << 25,
    TN_LLVM_FOR_RESULT = 1 << 26, // The callee builds its result where the argument points.
};

// How the text after an opcode is read.
typedef enum tn_llvm_syntax {
    TN_LLVM_NO_OPCODE,
    TN_LLVM_TYPED,       // Types, each with a value.
    TN_LLVM_BINARY,      // One type, and two values.
    TN_LLVM_TYPE_FIRST,  // A type without a value, then as TN_LLVM_TYPED.
    TN_LLVM_TYPE_SECOND, // A type with a value, then one without.
    TN_LLVM_PHI,
    TN_LLVM_CALL,
    TN_LLVM_TAIL, // A word that stands before `call`.
} tn_llvm_syntax;

// Where an instruction's result gets its type from.
typedef enum tn_llvm_result {
    TN_LLVM_NO_RESULT,
    TN_LLVM_FIRST_TYPE,
    TN_LLVM_SECOND_TYPE,
    TN_LLVM_OTHER_TYPE,
} tn_llvm_result;

enum { TN_LLVM_ENDS_BLOCK = 1, TN_LLVM_LEADS = 2, TN_LLVM_FUNCLET = 4 };

typedef enum tn_llvm_word_class {
    TN_LLVM_PLAIN_WORD,
    TN_LLVM_TYPE_WORD,
    TN_LLVM_LITERAL,    // A constant of one word.
    TN_LLVM_NULL,       // The same, which is no object.
    TN_LLVM_EXPRESSION, // Starts a longer constant.
} tn_llvm_word_class;

typedef struct tn_llvm_word {
    const char *spelling;
    uint8_t word_class, syntax, result, traits, kind;
    uint32_t attributes;
    const tn_role *role;
} tn_llvm_word;

// How a data layout aligns the types of one kind and width. Alignments are in bytes.
typedef struct tn_llvm_rule {
    char letter;
    uint32_t bits, align, preferred;
} tn_llvm_rule;

typedef struct tn_llvm_layout {
    bool is_known;
    bool has_stack_space; // Allocas are in an address space of their own.
    tn_layout pointer;
    tn_llvm_rule rules[48];
    uint32_t rule_count;
} tn_llvm_layout;

// A module's `format_data`.
typedef struct tn_llvm_module {
    tn_map words, functions;
    tn_map groups;    // From `#N` to its attributes, as a uint32_t.
    tn_map types;     // From a name to the tn_text of its definition.
    tn_map constants; // Has the names of the globals that never change.
    tn_map tables;    // From a name to its tn_function_table.
    tn_map nodes;     // From `!N` to its definition. Filled when it is first needed.
    bool has_nodes;
    tn_llvm_layout layout;
    bool relies_on_identity; // See tn_llvm_relies_on_identity.
    bool has_system;         // The target triple names an operating system.
    tn_map replaced;         // Has each family of allocators of which the program defines a member.
    bool has_interposition;  // A function that other libraries can see may be replaced.
} tn_llvm_module;

// A function's `format_data`.
typedef struct tn_llvm_signature {
    unsigned attributes;
    uint32_t count;
    uint32_t *parameters; // Their attributes.
    uint32_t result_align;
    unsigned new_routines; // A bit for each tn_routine that an edit has called.
} tn_llvm_signature;

// An operand or a successor whose instruction has not been made yet.
typedef struct tn_llvm_operand {
    tn_text spelling, type;
    uint32_t attributes;
    bool is_label, is_debug, is_null;
} tn_llvm_operand;

// An instruction that has been read but not yet made.
typedef struct tn_llvm_draft {
    const tn_llvm_word *opcode;
    tn_text name, types[2], callee, attached;
    tn_text equality; // `eq` or `ne`, if it is a comparison for one of them.
    tn_field field;
    bool has_long_field; // Its indices do not fit in `field`.
    uint32_t type_count, arguments;
    unsigned attributes;
    bool is_atomic, is_volatile, is_exact, is_in_bounds, has_bundle, separates_rounds;
    bool is_below, is_above;
    bool is_tail; // The return must follow it.
    bool may_be_tail;
    const char *arguments_end;
    const char *metadata; // Where the attachments start.
} tn_llvm_draft;

typedef struct tn_llvm_name tn_llvm_name_entry;

typedef struct tn_llvm_parser {
    tn_function *function;
    const tn_llvm_module *module;
    const tn_vocabulary *vocabulary;
    tn_arena *scratch;
    tn_error *error;

    tn_llvm_token token;        // The next one,
    const tn_llvm_word *word;   // and what it is if it is a word. Never NULL.
    const char *consumed, *end; // The end of the token before it, and of the text.
    const char *placed;         // Text before this belongs to an operation or a header.
    TN_VEC(tn_llvm_operand) operands;
    uint32_t align;            // The largest that an attribute of this instruction has claimed.
    const char *attributes_at; // Where those of the header that was read last begin,
    bool is_variadic;          // and whether its parameters end with `...`.

    tn_map names;
    TN_VEC(tn_llvm_name_entry *) numbers, forward;
    uint32_t next_number;

    tn_value *const *given; // Set for tn_op_build: what the names 0, 1, ... stand for.
    size_t given_count;
} tn_llvm_parser;

#define TN_LLVM_FAIL(p, at, ...) TN_FAIL((p)->error, TN_ERROR_SYNTAX, at, __VA_ARGS__)

// ---- syntax.c: words, types, constants and attributes

tn_status tn_llvm_add_words(tn_map *words, tn_arena *arena, const tn_vocabulary *vocabulary);
void tn_llvm_parser_init(tn_llvm_parser *p, const tn_module *module, tn_text text,
                         tn_arena *scratch, tn_error *error);
void tn_llvm_seek(tn_llvm_parser *p, const char *at);
static inline void tn_llvm_advance(tn_llvm_parser *p) { tn_llvm_seek(p, tn_llvm_end(p->token)); }
static inline tn_llvm_token tn_llvm_peek(const tn_llvm_parser *p) {
    return tn_llvm_lex(tn_llvm_end(p->token), p->end);
}
tn_status tn_llvm_unexpected(tn_llvm_parser *p, const char *wanted);
tn_status tn_llvm_expect(tn_llvm_parser *p, uint32_t kind, const char *wanted);
// Passes an opening bracket and all up to the one that closes it.
tn_status tn_llvm_skip_group(tn_llvm_parser *p);
bool tn_llvm_at_type(const tn_llvm_parser *p);
// For a function type, gives what it returns.
tn_status tn_llvm_parse_type(tn_llvm_parser *p, tn_text *out);
tn_status tn_llvm_parse_value(tn_llvm_parser *p, tn_llvm_operand *out);
// Passes a word or a group of attributes, and adds what it attributes.
tn_status tn_llvm_parse_attribute(tn_llvm_parser *p, unsigned *attributes);
// Passes attributes up to a type, or up to a value or the end of a parameter.
tn_status tn_llvm_parse_attributes(tn_llvm_parser *p, bool before_type, unsigned *attributes);

// ---- outline.c

tn_status tn_llvm_read_outline(tn_module *module, tn_arena *scratch, tn_error *error);
// Notes that the program defines `name`, which may be an allocator or a free.
tn_status tn_llvm_note_definition(tn_module *module, tn_text name);
// Reads from `define` or `declare` up to the body or the end. Leaves the parameters as operands.
tn_status tn_llvm_parse_header(tn_llvm_parser *p, tn_llvm_token *name, unsigned *attributes);

// ---- instruction.c, body.c, meaning.c

// Assembly that has no instructions, but for all that LLVM knows writes its operand's storage.
#define TN_LLVM_FREEZE "asm \"\", \"=*m\""

// Reads from the opcode on. Leaves the operands in the parser.
tn_status tn_llvm_parse_instruction(tn_llvm_parser *p, tn_llvm_draft *draft);
tn_status tn_llvm_parse_op(tn_llvm_parser *p, tn_op **out, bool *ends_block);
tn_status tn_llvm_read_body(tn_function *function, tn_arena *scratch, tn_error *error);
// Of a direct call. An intrinsic need not be declared.
tn_text tn_llvm_callee_name(const tn_op *call);
void tn_llvm_interpret(tn_llvm_parser *p, const tn_llvm_draft *draft, tn_op *op);
bool tn_llvm_has_metadata(const tn_op *op, tn_text name);

// ---- use_order.c

tn_status tn_llvm_skip_use_orders(tn_llvm_parser *p);
tn_status tn_llvm_drop_use_orders(const tn_module *module, tn_arena *arena, tn_texts *pieces);

// ---- llvm.c, emit.c: see tn_format

tn_status tn_llvm_read_op(tn_function *function, tn_text text, tn_value *const *values,
                          size_t count, tn_error *error, tn_op **out);
// Reads the text of `op` again, for what the IR does not keep of it.
tn_status tn_llvm_reread(const tn_op *op, tn_arena *scratch, tn_llvm_parser *p,
                         tn_llvm_draft *draft);
tn_status tn_llvm_emit(tn_function *function, tn_edit *edit);
tn_status tn_llvm_make_integer(tn_function *function, tn_type_kind kind, int64_t number,
                               tn_value **out);
tn_status tn_llvm_make_block(tn_function *function, const tn_block *like, tn_block **out);
tn_status tn_llvm_make_branch(tn_function *function, tn_block *target, tn_value *arguments,
                              uint32_t count, tn_op **out);

// The declaration that a call of `routine` needs, or NULL.
const char *tn_llvm_declaration_of(tn_routine routine);
// Adds to the module's text the declarations that edits need.
tn_status tn_llvm_declare_routines(const tn_module *module, tn_arena *arena, tn_texts *pieces);

// ---- allocation.c

bool tn_llvm_decode_allocation(const tn_op *op, tn_allocation *out);

// ---- addresses.c

tn_displacement tn_llvm_decode_displacement(const tn_op *op, tn_arena *scratch);
tn_symbol tn_llvm_decode_symbol(const tn_function *function, const tn_value *constant);
tn_status tn_llvm_decode_access(const tn_op *op, tn_access_type *out);
// `definition` starts after the word `constant`. All functions must have been read.
tn_status tn_llvm_read_table(tn_module *module, tn_text name, tn_text definition);

// ---- corosplit.c

extern const tn_coroutine_rules tn_llvm_corosplit;
// Whether two objects of the module may not be given one address, even at different times.
bool tn_llvm_relies_on_identity(tn_text module);

// ---- layout.c, source.c

void tn_llvm_read_layout(tn_text text, tn_llvm_layout *out);
tn_layout tn_llvm_measure(const tn_llvm_module *module, tn_text type);
// Empty if it is not known.
tn_text tn_llvm_type_of(const tn_function *function, const tn_value *value);
tn_type tn_llvm_decode_type(const tn_function *function, const tn_value *value);
tn_layout tn_llvm_decode_slot(const tn_op *op);
tn_layout tn_llvm_decode_store(const tn_op *op);
bool tn_llvm_decode_offset(const tn_op *op, uint32_t *bytes);
// Empty if `type` has no such field.
tn_text tn_llvm_field_type(const tn_llvm_module *module, tn_text type, tn_field field);
// Only on one thread. Afterwards tn_llvm_node gives the line that defines a node, or nothing.
tn_status tn_llvm_index_nodes(tn_module *module);
tn_text tn_llvm_node(const tn_module *module, tn_llvm_token name);
tn_status tn_llvm_find_source(const tn_function *function, const char *at, tn_source *out);

#endif
