// Reads a function's blocks and instructions, and binds their names.
#include "format/sil/parser.h"

// An instruction's tokens, from its name on, as places in the lexer's list.
typedef struct line {
    tn_op *op;
    uint32_t first, end;
} line;

typedef struct parser {
    tn_sil_lexer l;
    tn_function *function;
    const char *placed; // Text before this belongs to an operation or a header.
    tn_map names;       // Values with their `%`, and blocks.
    TN_VEC(line) lines;
    tn_value *const *given; // Set for tn_op_build: what the names 0, 1, ... stand for.
    size_t given_count;
} parser;

#define FAIL(p, at, ...) TN_FAIL((p)->l.error, TN_ERROR_SYNTAX, at, __VA_ARGS__)

static tn_text place(parser *p) { return tn_take_line(&p->placed, p->l.consumed, p->l.end, "//"); }

static tn_status define(parser *p, tn_value *value, tn_sil_token token, const char *base) {
    bool has_sigil = token.kind == TN_SIL_VALUE;
    void **slot;
    value->name = (tn_text){token.start + has_sigil, token.size - has_sigil};
    value->site = tn_span_of(base, value->name);
    value->flags |= has_sigil ? TN_VALUE_NUMBERED : 0;
    TN_TRY(tn_map_slot(&p->names, p->l.scratch, tn_sil_text(token), &slot));
    if (*slot)
        return FAIL(p, token.start, "'%.*s' is already defined", TN_SHOW(tn_sil_text(token)));
    *slot = value;
    return TN_OK;
}

static tn_status read_header(parser *p, tn_sil_tokens tokens, tn_block *block) {
    uint32_t count = 0;
    block->header = place(p);
    for (const tn_sil_token *token = tokens.first; token < tokens.end; token++)
        count += token->kind == TN_SIL_VALUE;
    if (tokens.first->kind != TN_SIL_WORD)
        return FAIL(p, tokens.first->start, "expected the name of a block");
    const tn_sil_token *rest = tokens.first + 1;
    if (!count && rest + (rest->kind == '(' && rest[1].kind == ')' ? 3 : 1) != tokens.end)
        return FAIL(p, rest->start, "expected ':' or a list of arguments in parentheses");
    TN_TRY(define(p, &block->label, *tokens.first, block->header.data));
    TN_TRY(tn_block_make_arguments(p->function, block, count));
    tn_value *argument = block->arguments;
    for (const tn_sil_token *token = tokens.first; token < tokens.end; token++) {
        if (token->kind != TN_SIL_VALUE)
            continue;
        tn_sil_tokens type = tn_sil_type_at(token + 2, tokens.end);
        type.first = tn_sil_find(type, "$") + 1;
        if (token[1].kind != ':' || type.first >= type.end)
            return FAIL(p, tn_sil_end(*token), "expected ': $' and the argument's type");
        bool is_last = argument + 1 == block->arguments + count;
        if (token[-1].kind != (argument == block->arguments ? '(' : ',') ||
            (argument == block->arguments && token != tokens.first + 2) ||
            tokens.end - type.end < 2 ||
            (is_last ? type.end->kind != ')' || type.end + 2 != tokens.end
                     : type.end[1].kind != TN_SIL_VALUE))
            return FAIL(p, token->start, "expected a list of arguments in parentheses");
        argument->type = tn_sil_span(type);
        TN_TRY(define(p, argument++, *token, block->header.data));
    }
    return TN_OK;
}

static bool is_operand(tn_sil_token token) {
    return token.kind == TN_SIL_VALUE || (token.kind == TN_SIL_WORD && tn_sil_is(token, "undef"));
}

// Only the last instruction of a block has successors. They are the words, outside brackets and
// types, that name blocks.
static uint32_t mark_labels(const parser *p, tn_sil_token *first, const tn_sil_token *end) {
    uint32_t count = 0;
    for (tn_sil_token *token = first + 1; token < end; token++) {
        uint8_t before = token[-1].kind;
        bool can_be = before == ',' || before == ':' || before == TN_SIL_WORD;
        if (token->kind == TN_SIL_WORD && token->depth == 0 && can_be &&
            !tn_sil_is(token[-1], "any") && !tn_sil_is(token[-1], "to") &&
            !tn_sil_is(token[-1], "scope") &&
            (token + 1 == end || token[1].kind == ',' || token[1].kind == '(') &&
            tn_map_get(&p->names, tn_sil_text(*token))) {
            token->kind = TN_SIL_LABEL;
            count++;
        }
    }
    return count;
}

// A call's arguments come first among its operands, so that each has its parameter's number.
static uint32_t rotation_of(tn_sil_token name) {
    return tn_text_ends(tn_sil_text(name), "apply") && !tn_sil_is(name, "end_apply") &&
           !tn_sil_is(name, "abort_apply");
}

static tn_status bind_operand(parser *p, tn_use *use, const tn_sil_token *token,
                              const tn_sil_token *end) {
    tn_text name = tn_sil_text(*token);
    tn_value *value = NULL;
    uint32_t number = tn_text_number((tn_text){name.data + 1, name.size - 1});
    use->hole = tn_span_of(use->owner->text, name);
    if (token->kind == TN_SIL_WORD)
        TN_TRY(tn_function_constant(p->function, name, &value));
    else if (p->given)
        value = number < p->given_count ? p->given[number] : NULL;
    else
        value = tn_map_get(&p->names, name);
    if (!value)
        return FAIL(p, name.data, "nothing defines '%.*s'", TN_SHOW(name));
    if (token->kind == TN_SIL_VALUE && !value->type.size && end - token > 3 &&
        token[1].kind == ':' && token[2].kind == '$')
        value->type = tn_sil_span(tn_sil_type_at(token + 3, end));
    tn_use_link(use, value);
    return TN_OK;
}

static tn_status bind(parser *p, const line *l) {
    tn_op *op = l->op;
    tn_sil_token *first = p->l.tokens.items + l->first, *end = p->l.tokens.items + l->end;
    uint32_t operand = op->operand_count - rotation_of(*first);
    if (op->block && !op->next && (op->label_count = mark_labels(p, first, end)))
        TN_NEW(p->function->arena, op->labels, op->label_count);
    tn_use *label = op->labels;
    for (const tn_sil_token *token = first; token < end; token++) {
        if (token > first && is_operand(*token)) {
            TN_TRY(bind_operand(p, &op->operands[operand++ % op->operand_count], token, end));
        } else if (token->kind == TN_SIL_LABEL) {
            *label = (tn_use){
                .owner = op, .hole = tn_span_of(op->text, tn_sil_text(*token)), .is_label = true};
            tn_use_link(label++, tn_map_get(&p->names, tn_sil_text(*token)));
        }
    }
    return TN_OK;
}

static tn_status read_instruction(parser *p, uint32_t index, tn_op **out) {
    const tn_sil_token *first = p->l.tokens.items + index,
                       *end = p->l.tokens.items + p->l.tokens.count;
    const tn_sil_token *name =
        first->kind == TN_SIL_WORD ? first : tn_sil_find((tn_sil_tokens){first, end}, "=") + 1;
    if (name >= end || name->kind != TN_SIL_WORD)
        return FAIL(p, first->start, "expected an instruction");
    uint32_t results = 0, operands = 0;
    for (const tn_sil_token *token = first; token < end; token++) {
        if (token + 1 < name && token->kind != TN_SIL_VALUE &&
            (token == first ? token->kind != '(' : token->kind != ',' && token->kind != ')'))
            return FAIL(p, token->start, "expected the name of a result");
        results += token < name && token->kind == TN_SIL_VALUE;
        operands += token > name && is_operand(*token);
    }
    TN_TRY(tn_op_new(p->function, operands, 0, results, out));
    tn_op *op = *out;
    tn_op_set_text(op, tn_text_between(first->start, p->l.consumed), place(p));
    op->name = tn_span_of(op->text, tn_sil_text(*name));
    tn_value *result = op->results;
    for (const tn_sil_token *token = first; token < name; token++)
        if (token->kind == TN_SIL_VALUE)
            TN_TRY(define(p, result++, *token, op->text));
    TN_PUSH(p->l.scratch, p->lines,
            (line){op, (uint32_t)(name - p->l.tokens.items), p->l.tokens.count});
    return TN_OK;
}

static tn_status read_blocks(parser *p, tn_region *region) {
    tn_block *block = NULL;
    while (p->l.token.kind != '}') {
        uint32_t index = p->l.tokens.count;
        TN_TRY(tn_sil_read_line(&p->l, false));
        tn_sil_tokens tokens = {p->l.tokens.items + index, p->l.tokens.items + p->l.tokens.count};
        tn_op *op;
        if (tokens.end[-1].kind == ':') {
            if (block)
                TN_TRY(tn_block_new(p->function, &block->next));
            block = block ? block->next : region->first;
            block->region = region;
            TN_TRY(read_header(p, tokens, block));
        } else if (block) {
            TN_TRY(read_instruction(p, index, &op));
            tn_block_append(block, op);
        } else if (tokens.first->kind == '[') {
            // A line of effects, in which `%0` is the number of a parameter.
            region->hole.offset = (uint32_t)(tn_text_end(place(p)) - p->function->text.data);
        } else {
            return FAIL(p, tokens.first->start, "expected a block's header");
        }
    }
    region->hole.size = (uint32_t)(p->placed - p->function->text.data) - region->hole.offset;
    if (!block)
        tn_function_doubt(p->function, p->function->text.data, "its body is not shown");
    return TN_OK;
}

static tn_status finish_lines(parser *p) {
    TN_EACH (l, p->lines)
        TN_TRY(bind(p, l));
    TN_EACH (l, p->lines)
        tn_sil_interpret(l->op,
                         (tn_sil_tokens){p->l.tokens.items + l->first, p->l.tokens.items + l->end});
    return TN_OK;
}

tn_status tn_sil_read_body(tn_function *function, tn_arena *scratch, tn_error *error) {
    parser p = {.function = function, .placed = function->text.data};
    tn_sil_lexer_init(&p.l, function->text, scratch, error);
    TN_RESERVE(scratch, p.l.tokens, function->text.size / 4 + 1);
    TN_TRY(tn_function_make_root(function));
    tn_region *region = function->root->regions;
    TN_TRY(tn_sil_read_line(&p.l, true));
    uint32_t header_size = p.l.tokens.count;
    tn_sil_seek(&p.l, tn_sil_end(p.l.token));
    region->hole.offset = (uint32_t)place(&p).size;
    region->ordered = true;
    TN_TRY(read_blocks(&p, region));
    tn_sil_tokens header = {p.l.tokens.items, p.l.tokens.items + header_size};
    header.first = tn_sil_find(header, "$");
    tn_sil_interpret_parameters(region->first, header);
    return finish_lines(&p);
}

tn_status tn_sil_read_op(tn_function *function, tn_text text, tn_value *const *values, size_t count,
                         tn_error *error, tn_op **out) {
    tn_value *const none[1] = {NULL};
    parser p = {.function = function,
                .placed = text.data,
                .given = count ? values : none,
                .given_count = count};
    tn_op *op = NULL;
    tn_sil_lexer_init(&p.l, text, function->arena, error);
    TN_TRY(tn_sil_read_line(&p.l, false));
    if (p.l.token.kind != TN_SIL_END)
        return tn_sil_unexpected(&p.l, "the end of the instruction");
    TN_TRY(read_instruction(&p, 0, &op));
    return tn_op_adopt(op, finish_lines(&p), out);
}
