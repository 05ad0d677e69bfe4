// The tokens of LLVM IR.
#ifndef TN_FORMAT_LLVM_LEXER_H
#define TN_FORMAT_LLVM_LEXER_H

#include "support/error.h"

// Any other token is one character, which is its kind.
typedef enum tn_llvm_kind {
    TN_LLVM_END,
    TN_LLVM_BROKEN, // A string that does not end, or a control character.
    TN_LLVM_LOCAL,  // %name: a value, a block or a type
    TN_LLVM_GLOBAL, // @name
    TN_LLVM_LABEL,  // name:
    TN_LLVM_WORD,
    TN_LLVM_NUMBER,
    TN_LLVM_STRING,
    TN_LLVM_META, // !name, !7 or a lone !
    TN_LLVM_HASH, // #7 or #dbg_value
} tn_llvm_kind;

// Every member has a register's half to itself, so that copying a fresh token does not stall.
typedef struct tn_llvm_token {
    const char *start;
    uint32_t size;
    uint32_t kind;
} tn_llvm_token;

static inline tn_text tn_llvm_text(tn_llvm_token token) {
    return (tn_text){token.start, token.size};
}

static inline const char *tn_llvm_end(tn_llvm_token token) { return token.start + token.size; }

static inline bool tn_llvm_is(tn_llvm_token token, const char *word) {
    return token.kind == TN_LLVM_WORD && tn_text_is(tn_llvm_text(token), word);
}

// What follows the sigil of a local or a global, without quotes.
static inline tn_text tn_llvm_name(tn_llvm_token token) {
    return tn_text_unquote((tn_text){token.start + 1, token.size - 1});
}

// The first token at or after `at`.
tn_llvm_token tn_llvm_lex(const char *at, const char *end);

// The `}` that closes the `{` before `at`, or NULL.
const char *tn_llvm_skim(const char *at, const char *end);

#endif
