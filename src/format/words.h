// What the formats share for comparing two spellings: an operation as a list of its tokens.
//
//     %sum = add nsw i32 %a, 1 ; a comment      is      add nsw i32 % , %
#ifndef TN_FORMAT_WORDS_H
#define TN_FORMAT_WORDS_H

#include "ir/format.h"

// The first token at or after `at`. Empty at the end.
typedef tn_text tn_word_reader(const char *at, const char *end);

tn_status tn_add_words(tn_arena *arena, tn_word_reader *read, tn_text text, tn_texts *words);

// Adds the tokens of `op` from `offset` on, without the blocks of its regions. An operand gives
// `%`, a successor `^`, and the name of a region's argument `%=`.
tn_status tn_add_op_words(tn_arena *arena, tn_word_reader *read, const tn_op *op, uint32_t offset,
                          tn_texts *words);

// The number of leading words in which two lists agree.
uint32_t tn_common_words(const tn_texts *first, const tn_texts *second);

static inline bool tn_same_words(const tn_texts *first, const tn_texts *second) {
    return first->count == second->count && tn_common_words(first, second) == first->count;
}

// Adds the tokens of a module whose outline holds nothing but functions, with `{}` for each.
tn_status tn_add_outline_words(tn_arena *arena, tn_word_reader *read, const tn_module *module,
                               tn_texts *words);

#endif
