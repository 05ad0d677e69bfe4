// Compares two modules of MLIR token by token, but for their locations. forms.c compares a custom
// form with a generic one.
#include "format/formats.h"
#include "format/mlir/forms.h"
#include "format/mlir/parser.h"
#include "format/words.h"

#include <stdlib.h>

static bool is_float(tn_text word) {
    return word.size && tn_is_digit(*word.data) && memchr(word.data, '.', word.size);
}

static tn_text read_word(const char *at, const char *end) {
    tn_text word = tn_mlir_text(tn_mlir_lex(at, end));
    // The lexer ends a float before the sign of its exponent.
    if (is_float(word) && tn_text_ends(word, "e") && tn_text_end(word) + 1 < end &&
        strchr("+-", word.data[word.size]))
        for (word.size++; tn_text_end(word) < end && tn_is_digit(word.data[word.size]);)
            word.size++;
    return word;
}

static bool has_word(const tn_texts *words, uint32_t index, const char *word) {
    return index < words->count && tn_text_is(words->items[index], word);
}

// The custom form may leave out the dialect where it is the default one.
static tn_text full_name(const tn_op *op) {
    static const char *const names[] = {"builtin.module", "func.call", "func.call_indirect",
                                        "func.return", "func.constant"};
    for (size_t i = 0; i < TN_COUNT(names); i++)
        if (tn_text_is(tn_op_name(op), strchr(names[i], '.') + 1))
            return tn_text_of(names[i]);
    return tn_op_name(op);
}

// A `loc(...)` between braces is an attribute's value, and stays.
static void drop_locations(tn_texts *words) {
    uint32_t kept = 0, braces = 0;
    for (uint32_t i = 0; i < words->count; i++) {
        braces += has_word(words, i, "{") - has_word(words, i, "}");
        if (braces || !has_word(words, i, "loc") || !has_word(words, i + 1, "(")) {
            words->items[kept++] = words->items[i];
            continue;
        }
        for (uint32_t depth = 0; ++i < words->count;)
            if (!(depth += has_word(words, i, "(") - has_word(words, i, ")")))
                break;
    }
    words->count = kept;
}

// Leaves `i32` of `%x: i32`, as the generic form has it in a function's type.
static void drop_argument_names(tn_texts *words) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < words->count; i++) {
        if (has_word(words, i, "%="))
            i += has_word(words, i + 1, ":");
        else
            words->items[kept++] = words->items[i];
    }
    words->count = kept;
}

// The index past the bracket that closes the one at `open`, if they hold at most one type that is
// no function's. Otherwise 0.
static uint32_t past_lone_type(const tn_texts *words, uint32_t open) {
    for (uint32_t i = open + 1, depth = 0; i < words->count; i++) {
        if (!depth && has_word(words, i, ")"))
            return i + 1;
        if (!depth && (has_word(words, i, ",") || has_word(words, i, "(")))
            break;
        depth += (words->items[i].size == 1 && strchr("<[{(", *words->items[i].data)) -
                 (words->items[i].size == 1 && strchr(">]})", *words->items[i].data));
    }
    return 0;
}

// `-> (T)` is `-> T`, and `-> ()` says nothing.
static void drop_result_brackets(tn_texts *words) {
    uint32_t kept = 0;
    for (uint32_t i = 0, close = 0; i < words->count; i++) {
        uint32_t end = has_word(words, i, "->") && has_word(words, i + 1, "(") && close <= i
                           ? past_lone_type(words, i + 1)
                           : 0;
        if (end != i + 3 && (!close || i != close))
            words->items[kept++] = words->items[i];
        close = end ? end - 1 : close;
        i += end > 0;
    }
    words->count = kept;
}

// `2.5` is `2.500000e+00`. MLIR reads both as a double.
static tn_status respell_floats(tn_arena *arena, tn_texts *words) {
    TN_EACH (word, *words) {
        char *end;
        tn_text copy;
        if (!is_float(*word))
            continue;
        TN_TRY(tn_arena_copy(arena, *word, &copy));
        double number = strtod(copy.data, &end);
        if (!*end)
            TN_TRY(tn_arena_print(arena, word, "%a", number));
    }
    return TN_OK;
}

static tn_status add_arguments(tn_arena *arena, const tn_block *block, tn_texts *words) {
    for (uint32_t i = 0; block && i < block->argument_count; i++) {
        if (block->arguments[i].flags & TN_VALUE_IN_HEADER)
            continue;
        TN_PUSH(arena, *words, tn_text_of("%="));
        TN_TRY(tn_add_words(arena, read_word, block->arguments[i].type, words));
    }
    return TN_OK;
}

// The types of the block arguments to which `op` gives values count as its own.
static tn_status add_block_types(tn_arena *arena, const tn_op *op, tn_texts *words) {
    for (const tn_region *region = op->regions; region; region = region->next)
        TN_TRY(add_arguments(arena, region->first, words));
    for (uint32_t i = 0; op->kind != TN_KIND_BRANCH && i < op->label_count; i++)
        TN_TRY(add_arguments(arena, op->labels[i].value->block, words));
    return TN_OK;
}

// Takes out `{tenure.borrowed}`, and a list `arg_attrs` with nothing else in it.
static void drop_borrowed_marks(tn_texts *words) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < words->count; i++) {
        const tn_text *at = &words->items[i], *end = words->items + words->count, *stop = at + 3;
        if (end - at > 2 && tn_text_is(at[0], "{") &&
            tn_text_is(at[1], TN_MLIR_BORROWED_ATTRIBUTE) && tn_text_is(at[2], "}")) {
            i += 2;
            continue;
        }
        while (tn_text_is(*at, "arg_attrs") && stop < end &&
               (tn_text_is(*stop, "{") || tn_text_is(*stop, "}") || tn_text_is(*stop, ",") ||
                tn_text_is(*stop, TN_MLIR_BORROWED_ATTRIBUTE)))
            stop++;
        if (tn_text_is(*at, "arg_attrs") && stop + 1 < end && tn_text_is(*stop, "]"))
            i += (uint32_t)(stop + 1 - at);
        else
            words->items[kept++] = *at;
    }
    words->count = kept;
}

static tn_status same_op(tn_comparison *c, const tn_op *first, const tn_op *second, bool *out) {
    const tn_op *ops[2] = {first, second};
    bool is_one_form = !((first->flags ^ second->flags) & TN_OP_GENERIC);
    for (int side = 0; side < 2; side++) {
        const tn_op *op = ops[side];
        tn_texts *words = &c->words[side];
        uint32_t closing_quote = op->flags & TN_OP_GENERIC ? 1 : 0;
        if (!words->items)
            TN_RESERVE(c->arena, *words, 64);
        words->count = 0;
        TN_TRY(tn_add_op_words(c->arena, read_word, op,
                               op->name.offset + op->name.size + closing_quote, words));
        drop_locations(words);
        TN_TRY(respell_floats(c->arena, words));
        if (is_one_form) {
            drop_result_brackets(words);
            TN_TRY(add_block_types(c->arena, op, words));
        } else {
            drop_argument_names(words);
        }
        if (!is_one_form && op == op->function->root &&
            first->function->traits.borrowed == second->function->traits.borrowed)
            drop_borrowed_marks(words);
    }
    int generic = first->flags & TN_OP_GENERIC ? 0 : 1;
    *out = tn_text_equal(full_name(first), full_name(second)) &&
           (is_one_form
                ? tn_same_words(&c->words[0], &c->words[1])
                : tn_mlir_forms_agree(full_name(first), &c->words[!generic], &c->words[generic]));
    return TN_OK;
}

// The reader takes nothing for a count that has more attributes than its amount.
static bool is_bare(const tn_comparison *c, const tn_op *op) {
    (void)c;
    return tn_op_is_count(op) || !memchr(op->text, '{', op->size);
}

// ---- The outline

static bool is_location_alias(const tn_op *op) {
    const char *end = op->text + op->size;
    tn_text equals = read_word(tn_text_end(tn_op_name(op)), end);
    return *op->text == '#' && tn_text_is(read_word(tn_text_end(equals), end), "loc");
}

// MLIR puts a module without a name or attributes around operations that stand in none.
static bool is_implied_module(const tn_op *op) {
    if (op->block->region->owner != op->function->root || !op->regions ||
        !tn_text_is(full_name(op), "builtin.module"))
        return false;
    const tn_span body = op->regions->hole;
    const char *after = op->text + body.offset + body.size;
    tn_text before = {op->text, body.offset};
    return !tn_text_find(before, "@") && !tn_text_find(before, "=") &&
           !tn_text_find(tn_text_between(after, op->text + op->size), "{");
}

static const tn_op *next_in_outline(const tn_op *op) {
    do
        op = tn_walk_next(op);
    while (op && (tn_op_is_count(op) || is_location_alias(op) || is_implied_module(op)));
    return op;
}

static bool is_at_top(const tn_op *op) {
    const tn_op *owner = tn_region_owner(op->block->region);
    return !owner || is_implied_module(owner);
}

static bool has_body(const tn_op *op) {
    return op->kind == TN_KIND_FUNCTION && op->callee->state != TN_BODY_NONE;
}

// The values and blocks of two outlines, matched one to one. Both tables are by `id`.
typedef struct matching {
    const tn_value **partners[2];
} matching;

static bool match_values(matching *m, const tn_value *first, const tn_value *second) {
    if (first->kind == TN_VALUE_CONSTANT || second->kind == TN_VALUE_CONSTANT)
        return first->kind == second->kind && tn_text_equal(first->name, second->name);
    if (!m->partners[0][first->id] && !m->partners[1][second->id]) {
        m->partners[0][first->id] = second;
        m->partners[1][second->id] = first;
    }
    return m->partners[0][first->id] == second;
}

static bool match_blocks(matching *m, const tn_block *first, const tn_block *second) {
    bool agree = first->argument_count == second->argument_count &&
                 match_values(m, &first->label, &second->label);
    for (uint32_t i = 0; agree && i < first->argument_count; i++)
        agree = match_values(m, &first->arguments[i], &second->arguments[i]);
    return agree;
}

// Whether two operations stand in matching blocks, and use and define matching values. Functions
// of other dialects, such as `llvm.func` and `gpu.func`, are compared in this way.
static bool match_ops(matching *m, const tn_op *first, const tn_op *second) {
    bool agree =
        first->operand_count == second->operand_count &&
        first->label_count == second->label_count && first->result_count == second->result_count &&
        (is_at_top(first)
             ? is_at_top(second)
             : !is_at_top(second) && match_values(m, &first->block->label, &second->block->label));
    for (uint32_t i = 0; agree && i < first->operand_count; i++)
        agree = match_values(m, tn_op_input(first, i), tn_op_input(second, i));
    for (uint32_t i = 0; agree && i < first->label_count; i++)
        agree = match_values(m, first->labels[i].value, second->labels[i].value);
    for (uint32_t i = 0; agree && i < first->result_count; i++)
        agree = match_values(m, &first->results[i], &second->results[i]);
    const tn_region *regions[2] = {first->regions, second->regions};
    for (; regions[0] && regions[1]; regions[0] = regions[0]->next, regions[1] = regions[1]->next) {
        const tn_block *a = regions[0]->first, *b = regions[1]->first;
        for (; agree && a && b; a = a->next, b = b->next)
            agree = match_blocks(m, a, b);
        agree &= !a && !b;
    }
    // Only the generic form of a function's declaration shows its empty region.
    return agree && (first->kind == TN_KIND_FUNCTION || (!regions[0] && !regions[1]));
}

static tn_status same_outline(tn_comparison *c, bool *out, const char **at) {
    const tn_functions *outlines[2] = {&c->modules[0]->outlines, &c->modules[1]->outlines};
    *out = outlines[0]->count == outlines[1]->count;
    for (uint32_t i = 0; *out && i < outlines[0]->count; i++) {
        matching m;
        for (int side = 0; side < 2; side++)
            TN_NEW(c->arena, m.partners[side], outlines[side]->items[i]->value_count);
        const tn_op *first = next_in_outline(outlines[0]->items[i]->root);
        const tn_op *second = next_in_outline(outlines[1]->items[i]->root);
        for (; *out && first && second;
             first = next_in_outline(first), second = next_in_outline(second)) {
            *at = tn_op_position(second);
            *out = has_body(first) == has_body(second) && match_ops(&m, first, second);
            if (*out && !has_body(first))
                TN_TRY(same_op(c, first, second, out));
        }
        if (*out && second)
            *at = tn_op_position(second);
        *out &= !first && !second;
    }
    return TN_OK;
}

const tn_comparer tn_mlir_comparer = {same_outline, same_op, is_bare};
