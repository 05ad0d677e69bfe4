// Compares two modules of SIL token by token.
#include "format/formats.h"
#include "format/sil/parser.h"
#include "format/words.h"

static tn_text read_word(const char *at, const char *end) {
    return tn_sil_text(tn_sil_lex(at, end));
}

// A count with an option, such as `strong_retain [nonatomic]`, does more than count.
static bool is_bare(const tn_comparison *c, const tn_op *op) {
    (void)c;
    return !tn_op_is_count(op) ||
           tn_sil_lex(tn_text_end(tn_op_name(op)), op->text + op->size).kind != '[';
}

static tn_status same_op(tn_comparison *c, const tn_op *first, const tn_op *second, bool *out) {
    const tn_op *ops[2] = {first, second};
    for (int side = 0; side < 2; side++) {
        c->words[side].count = 0;
        TN_TRY(tn_add_op_words(c->arena, read_word, ops[side], ops[side]->name.offset,
                               &c->words[side]));
    }
    *out = tn_same_words(&c->words[0], &c->words[1]);
    return TN_OK;
}

static tn_status same_outline(tn_comparison *c, bool *out, const char **at) {
    tn_texts words[2] = {{0}};
    for (int side = 0; side < 2; side++)
        TN_TRY(tn_add_outline_words(c->arena, read_word, c->modules[side], &words[side]));
    uint32_t common = tn_common_words(&words[0], &words[1]);
    *out = tn_same_words(&words[0], &words[1]);
    *at = common < words[1].count ? words[1].items[common].data : NULL;
    return TN_OK;
}

const tn_comparer tn_sil_comparer = {same_outline, same_op, is_bare};
