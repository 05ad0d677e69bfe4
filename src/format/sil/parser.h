// The SIL reader's tokens and state, and what its parts offer each other.
//
// An instruction starts a line, and ends with the first line that leaves nothing open.
#ifndef TN_FORMAT_SIL_PARSER_H
#define TN_FORMAT_SIL_PARSER_H

#include "format/reading.h"

// Any other token is one character, which is its kind.
typedef enum tn_sil_kind {
    TN_SIL_END,
    TN_SIL_BROKEN, // A string or a comment that does not end, or a control character.
    TN_SIL_VALUE,  // %name
    TN_SIL_AT,     // @name: a symbol or an attribute
    TN_SIL_WORD,   // Also a number.
    TN_SIL_STRING,
    TN_SIL_ARROW,
    TN_SIL_LABEL, // A word that the parser has found to name a successor.
} tn_sil_kind;

typedef struct tn_sil_token {
    const char *start;
    uint32_t size;
    uint16_t depth; // The brackets that are open around it, angled ones too. Set in lists only.
    uint8_t kind;
    bool starts_line;
} tn_sil_token;

typedef struct tn_sil_tokens {
    const tn_sil_token *first, *end;
} tn_sil_tokens;

typedef struct tn_sil_lexer {
    tn_arena *scratch;
    tn_error *error;
    tn_sil_token token;         // The next one.
    const char *consumed, *end; // The end of the token before it, and of the text.
    TN_VEC(tn_sil_token) tokens;
} tn_sil_lexer;

// What a Swift declaration says of a type.
typedef struct tn_sil_declaration {
    bool is_class;
    bool is_plain; // A struct or an enum that has no deinitialiser and hides no type's name.
    bool is_struct;
    tn_texts names, types; // Of a struct's stored fields.
} tn_sil_declaration;

// A module's `format_data`.
typedef struct tn_sil_module {
    tn_map functions, declarations;
    tn_map shadowed;    // Names that somewhere stand for a generic parameter or a nested type.
    tn_map plain_enums; // Those without a deinitialiser, by qualified name.
    tn_map empty_cases; // Those without a payload, as in `List.end`.
} tn_sil_module;

static inline tn_text tn_sil_text(tn_sil_token token) { return (tn_text){token.start, token.size}; }
static inline const char *tn_sil_end(tn_sil_token token) { return token.start + token.size; }
static inline bool tn_sil_is(tn_sil_token token, const char *word) {
    return tn_text_is(tn_sil_text(token), word);
}

// ---- lexer.c

tn_sil_token tn_sil_lex(const char *at, const char *end);
void tn_sil_lexer_init(tn_sil_lexer *l, tn_text text, tn_arena *scratch, tn_error *error);
void tn_sil_seek(tn_sil_lexer *l, const char *at);
tn_status tn_sil_unexpected(tn_sil_lexer *l, const char *wanted);
// Adds the tokens of one instruction or declaration to the list. With `to_brace` it stops before
// a `{` that ends its line.
tn_status tn_sil_read_line(tn_sil_lexer *l, bool to_brace);
// The first token from `first` on that is `word`, outside brackets that open there, or `end`.
const tn_sil_token *tn_sil_find(tn_sil_tokens tokens, const char *word);
// The tokens of the type that starts at `first`.
tn_sil_tokens tn_sil_type_at(const tn_sil_token *first, const tn_sil_token *end);

static inline tn_text tn_sil_span(tn_sil_tokens tokens) {
    return tokens.first < tokens.end
               ? tn_text_between(tokens.first->start, tn_sil_end(tokens.end[-1]))
               : (tn_text){"", 0};
}

// ---- outline.c, enums.c, types.c

tn_status tn_sil_read_outline(tn_module *module, tn_arena *scratch, tn_error *error);
tn_status tn_sil_note_enums(tn_sil_module *module, tn_arena *arena, tn_text declaration);
// `type` is as a declaration or an instruction spells it, without `$`.
const tn_sil_declaration *tn_sil_declaration_of(const tn_sil_module *module, tn_text type);
// The one field of a struct or a tuple that may hold references, or TN_NONE if that is unclear.
uint32_t tn_sil_sole_field(const tn_sil_module *module, tn_text type);

// ---- body.c, meaning.c

tn_status tn_sil_read_body(tn_function *function, tn_arena *scratch, tn_error *error);
tn_status tn_sil_read_op(tn_function *function, tn_text text, tn_value *const *values, size_t count,
                         tn_error *error, tn_op **out);
// `tokens` start with the instruction's name. All of the function's names are bound by now.
void tn_sil_interpret(tn_op *op, tn_sil_tokens tokens);
// `tokens` are the function's type.
void tn_sil_interpret_parameters(tn_block *entry, tn_sil_tokens tokens);

#endif
