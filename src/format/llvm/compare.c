// Compares two modules of LLVM IR token by token.
//
// LLVM renumbers attribute groups and metadata whenever it prints, so those are compared by what
// they stand for. These two agree:
//
//     call void @f() #0, !annotation !3         call void @f() #1, !annotation !2
//     attributes #0 = { nounwind }              attributes #1 = { nounwind }
//     !3 = !{!"a"}                              !2 = !{!"a"}
//
// Debug locations, orders of uses and the source file's name are left out. The second module may
// lack the declaration of a retain or release function, as LLVM drops those that nothing calls.
#include "format/formats.h"
#include "format/llvm/parser.h"
#include "format/words.h"

// What a `#7` or a `!7` stands for.
typedef struct definition {
    tn_texts words;
    const struct definition *partner; // In the other module, once the two have been compared.
} definition;

typedef struct word_lists {
    const tn_texts *first, *second;
} word_lists;

// A comparison's `state`.
typedef struct state {
    tn_map definitions[2];
    TN_VEC(word_lists) pending;
} state;

static tn_text read_word(const char *at, const char *end) {
    return tn_llvm_text(tn_llvm_lex(at, end));
}

static bool is_reference(tn_text word) {
    return word.size > 1 && (*word.data == '#' || *word.data == '!') && tn_is_digit(word.data[1]);
}

static bool has_word(const tn_texts *words, uint32_t index, const char *word) {
    return index < words->count && tn_text_is(words->items[index], word);
}

static bool is_among(tn_text word, const char *const *list, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (tn_text_is(word, list[i]))
            return true;
    return false;
}

// Metadata has an identity, as an alias scope shows, so a node may have only one partner. It may
// also have cycles: two nodes are taken to agree while their contents are being compared.
static tn_status same_lists(tn_comparison *c, word_lists lists, bool *out) {
    state *s = c->state;
    s->pending.count = 0;
    TN_PUSH(c->arena, s->pending, lists);
    for (*out = true; *out && s->pending.count;) {
        lists = TN_POP(s->pending);
        *out = lists.first->count == lists.second->count;
        for (uint32_t i = 0; *out && i < lists.first->count; i++) {
            tn_text a = lists.first->items[i], b = lists.second->items[i];
            definition *first = is_reference(a) ? tn_map_get(&s->definitions[0], a) : NULL;
            definition *second = is_reference(b) ? tn_map_get(&s->definitions[1], b) : NULL;
            if (!first || !second) {
                *out = !first && !second && tn_text_equal(a, b);
            } else if (*a.data == '#' || *b.data == '#') {
                *out = tn_same_words(&first->words, &second->words);
            } else if (first->partner || second->partner) {
                *out = first->partner == second;
            } else {
                first->partner = second;
                second->partner = first;
                TN_PUSH(c->arena, s->pending, (word_lists){&first->words, &second->words});
            }
        }
    }
    return TN_OK;
}

// ---- Operations

static void drop_debug_location(tn_texts *words) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < words->count; i++) {
        if (has_word(words, i, ",") && has_word(words, i + 1, "!dbg"))
            i += 2;
        else
            words->items[kept++] = words->items[i];
    }
    words->count = kept;
}

static tn_status same_op(tn_comparison *c, const tn_op *first, const tn_op *second, bool *out) {
    const tn_op *ops[2] = {first, second};
    for (int side = 0; side < 2; side++) {
        const tn_op *op = ops[side];
        tn_span result = op->result_count ? op->results->site : (tn_span){0};
        const char *start = op->text + result.offset + result.size;
        if (result.size)
            start = tn_text_end(read_word(start, op->text + op->size));
        c->words[side].count = 0;
        TN_TRY(tn_add_op_words(c->arena, read_word, op, (uint32_t)(start - op->text),
                               &c->words[side]));
        drop_debug_location(&c->words[side]);
    }
    TN_TRY(same_lists(c, (word_lists){&c->words[0], &c->words[1]}, out));
    // A `blockaddress` means a block by its name.
    for (uint32_t i = 0; *out && has_word(&c->words[0], 0, "indirectbr") && i < first->label_count;
         i++)
        *out = tn_text_equal(first->labels[i].value->name, second->labels[i].value->name);
    return TN_OK;
}

// A count with any other attribute makes a claim, and a false claim is undefined behaviour.
static bool is_harmless_attribute(tn_text word) {
    return tn_text_is(word, "nounwind") || tn_text_is(word, "noinline") ||
           tn_text_is(word, "noundef");
}

// A count is bare if it is a call of a function on a pointer and perhaps an amount. A phi is not if
// it has fast-math flags, nor a branch if it has loop metadata.
static bool is_bare(const tn_comparison *c, const tn_op *op) {
    static const char *const flags[] = {"nnan",     "ninf", "nsz",     "arcp",
                                        "contract", "afn",  "reassoc", "fast"};
    static const char *const call_words[] = {"tail", "notail", "call", "void", "ptr",
                                             "i8",   "i32",    "i64",  "null", "addrspace"};
    const state *s = c->state;
    const tn_map *definitions = &s->definitions[op->function->module == c->modules[1]];
    const char *end = op->text + op->size;
    for (tn_llvm_token token = tn_llvm_lex(op->text, end); token.size;
         token = tn_llvm_lex(tn_llvm_end(token), end)) {
        tn_text word = tn_llvm_text(token);
        if (!tn_op_is_count(op)) {
            if (tn_text_is(word, "!llvm.loop") || is_among(word, flags, TN_COUNT(flags)))
                return false;
        } else if (token.kind == TN_LLVM_HASH) {
            const definition *group = tn_map_get(definitions, word);
            for (uint32_t i = 1; group && i + 1 < group->words.count; i++)
                if (!is_harmless_attribute(group->words.items[i]))
                    return false;
        } else if (token.kind == TN_LLVM_WORD && !is_harmless_attribute(word) &&
                   !is_among(word, call_words, TN_COUNT(call_words))) {
            return false;
        }
    }
    return true;
}

// ---- The outline

// The index after the first group of round or curly brackets from `index` on.
static uint32_t past_group(const tn_texts *words, uint32_t index) {
    for (uint32_t depth = 0; index < words->count;) {
        char c = *words->items[index++].data;
        depth += c == '(' || c == '{';
        if ((c == ')' || c == '}') && depth-- <= 1)
            break;
    }
    return index;
}

// The index after the declaration at `index` if it is of a retain or release function that the
// second module lacks, else `index`.
static uint32_t past_dropped_declaration(const tn_comparison *c, const tn_texts *words,
                                         uint32_t index) {
    uint32_t at = index;
    while (at + 1 < words->count && *words->items[at].data != '@')
        at++;
    tn_text name = tn_text_unquote((tn_text){words->items[at].data + 1, words->items[at].size - 1});
    const tn_llvm_module *first = c->modules[0]->format_data, *second = c->modules[1]->format_data;
    const tn_function *function = tn_map_get(&first->functions, name);
    if (!function || !function->role || function->text.data != words->items[index].data ||
        (function->role->kind != TN_KIND_RETAIN && function->role->kind != TN_KIND_RELEASE) ||
        tn_map_get(&second->functions, name))
        return index;
    while (at < words->count && tn_text_holds(function->text, tn_text_end(words->items[at])))
        at++;
    return at;
}

// Notes the definitions among the module's words, and gives the rest.
static tn_status read_outline(tn_comparison *c, int side, tn_texts *rest) {
    state *s = c->state;
    tn_texts words = {0};
    TN_TRY(tn_add_outline_words(c->arena, read_word, c->modules[side], &words));
    for (uint32_t i = 0, next; i < words.count; i = next) {
        next = i;
        if (is_reference(words.items[i]) && has_word(&words, i + 1, "=")) {
            definition *defined;
            next = past_group(&words, i);
            TN_NEW(c->arena, defined, 1);
            defined->words = (tn_texts){words.items + i + 2, next - TN_MIN(next, i + 2)};
            TN_TRY(tn_map_put(&s->definitions[side], c->arena, words.items[i], defined));
        } else if (has_word(&words, i, "attributes") && has_word(&words, i + 2, "=")) {
            next = i + 1;
        } else if (has_word(&words, i, "source_filename")) {
            next = i + 3;
        } else if (has_word(&words, i, "uselistorder") || has_word(&words, i, "uselistorder_bb") ||
                   (has_word(&words, i, "declare") && has_word(&words, i + 2, "@llvm.donothing"))) {
            // That intrinsic is left where an invoked count was.
            next = past_group(&words, i);
        } else if (side == 0 && has_word(&words, i, "declare")) {
            next = past_dropped_declaration(c, &words, i);
        }
        if (next == i)
            TN_PUSH(c->arena, *rest, words.items[next++]);
    }
    return TN_OK;
}

static tn_status same_outline(tn_comparison *c, bool *out, const char **at) {
    tn_texts words[2] = {{0}};
    state *s;
    TN_NEW(c->arena, s, 1);
    c->state = s;
    for (int side = 0; side < 2; side++)
        TN_TRY(read_outline(c, side, &words[side]));
    *out = true;
    for (uint32_t i = 0; *out && i < words[1].count; i++) {
        *at = words[1].items[i].data;
        tn_texts first = {words[0].items, 0}, second = {words[1].items + i, 1};
        if (i < words[0].count)
            first = (tn_texts){words[0].items + i, 1};
        TN_TRY(same_lists(c, (word_lists){&first, &second}, out));
    }
    *out &= words[0].count == words[1].count;
    return TN_OK;
}

const tn_comparer tn_llvm_comparer = {same_outline, same_op, is_bare};
