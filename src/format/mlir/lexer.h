// MLIR's tokens.
#ifndef TN_FORMAT_MLIR_LEXER_H
#define TN_FORMAT_MLIR_LEXER_H

#include "support/error.h"

// Any other token is one character, which is its kind.
typedef enum tn_mlir_kind {
    TN_MLIR_END,
    TN_MLIR_BROKEN, // A string, an attribute or a resource section that does not end.
    TN_MLIR_VALUE,  // %name
    TN_MLIR_LABEL,  // ^name
    TN_MLIR_SYMBOL, // @name
    TN_MLIR_WORD,
    TN_MLIR_DOTTED, // A word with a dot in it, like the name of an operation.
    TN_MLIR_STRING,
    TN_MLIR_NUMBER,
    TN_MLIR_ATTRIBUTE, // #name, with any <body>
    TN_MLIR_TYPE,      // !name, with any <body>
    TN_MLIR_ARROW,
    TN_MLIR_RESOURCES, // {-# ... #-}
} tn_mlir_kind;

typedef struct tn_mlir_token {
    const char *start;
    uint32_t size;
    uint16_t depth; // The brackets of its operation that are open around it. Set by the parser.
    uint8_t kind;
    bool starts_line;
} tn_mlir_token;

static inline tn_text tn_mlir_text(tn_mlir_token token) {
    return (tn_text){token.start, token.size};
}

static inline const char *tn_mlir_end(tn_mlir_token token) { return token.start + token.size; }

static inline bool tn_mlir_is(tn_mlir_token token, const char *word) {
    return token.kind == TN_MLIR_WORD && tn_text_is(tn_mlir_text(token), word);
}

// The name in `@name`, `@"name"` or `"name"`.
static inline tn_text tn_mlir_symbol_name(tn_mlir_token token) {
    bool has_sigil = *token.start == '@';
    return tn_text_unquote((tn_text){token.start + has_sigil, token.size - has_sigil});
}

// The first token at or after `at`.
tn_mlir_token tn_mlir_lex(const char *at, const char *end);

// The same, but types and attributes come in pieces: `!a.b<4xf32>` is `!a.b < 4 x f32 >`.
// `previous` is the kind of the piece before `at`.
tn_mlir_token tn_mlir_lex_piece(const char *at, const char *end, uint8_t previous);

#endif
