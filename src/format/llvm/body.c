// Reads a function's blocks, and binds its names and numbers.
#include "format/llvm/parser.h"

#include <stdlib.h>

struct tn_llvm_name {
    tn_value *value;
    tn_use *waiting;       // Uses that came before the definition, linked by `next`.
    const char *first_use; // Set once it is in the parser's list of forward references.
    size_t first_size;
};
typedef struct tn_llvm_name entry;

// ---- Names

static tn_status unescape(tn_arena *arena, tn_text *name) {
    char *copy = tn_arena_take(arena, name->size), *to = copy;
    if (!copy)
        return TN_ERROR_MEMORY;
    for (const char *at = name->data, *end = tn_text_end(*name); at < end; at++) {
        char digits[3] = {0}, *stop = digits;
        if (*at == '\\' && end - at >= 3)
            *to = (char)strtol(memcpy(digits, at + 1, 2), &stop, 16);
        if (stop == digits + 2)
            at += 2;
        else
            *to = *(at += *at == '\\' && at + 1 < end && at[1] == '\\');
        to++;
    }
    *name = tn_text_between(copy, to);
    return TN_OK;
}

// `name` has no sigil, but may have quotes, and then it is no number.
static tn_status find(tn_llvm_parser *p, tn_text name, entry **out) {
    uint32_t number = tn_text_number(name);
    void **slot;
    if (number != TN_NONE && number <= p->function->text.size) {
        while (p->numbers.count <= number)
            TN_PUSH(p->scratch, p->numbers, NULL);
        slot = (void **)&p->numbers.items[number];
    } else {
        bool is_quoted = name.size && *name.data == '"';
        name = tn_text_unquote(name);
        if (is_quoted && memchr(name.data, '\\', name.size))
            TN_TRY(unescape(p->scratch, &name));
        TN_TRY(tn_map_slot(&p->names, p->scratch, name, &slot));
    }
    if (!*slot) {
        TN_NEW(p->scratch, *out, 1);
        *slot = *out;
    }
    *out = *slot;
    return TN_OK;
}

// Gives what has no name the next number.
static tn_status take_name(tn_llvm_parser *p, tn_text *name, const char *at) {
    uint32_t number = name->size ? tn_text_number(*name) : p->next_number;
    if (number == TN_NONE)
        return TN_OK;
    if (number < p->next_number)
        return TN_LLVM_FAIL(p, at, "expected a number of at least %u", p->next_number);
    p->next_number = number + 1;
    return name->size ? TN_OK : tn_number_text(p->function->arena, number, name);
}

static void set_name(tn_value *value, tn_text name, bool is_spelled, const char *base) {
    value->name = name;
    value->flags |= tn_text_number(name) == TN_NONE ? 0 : TN_VALUE_NUMBERED;
    if (is_spelled)
        value->site = tn_span_of(base, name);
}

// `name` is empty if the definition does not spell one.
static tn_status define(tn_llvm_parser *p, tn_value *value, tn_text name, const char *base) {
    const char *at = name.size ? name.data - 1 : base;
    bool is_spelled = name.size > 0;
    entry *found;
    if (p->given) {
        value->site = is_spelled ? tn_span_of(base, name) : value->site;
        return is_spelled ? TN_OK : TN_LLVM_FAIL(p, at, "the result needs a name");
    }
    TN_TRY(take_name(p, &name, at));
    TN_TRY(find(p, name, &found));
    if (found->value)
        return TN_LLVM_FAIL(p, at, "'%%%.*s' is already defined, or used as a block",
                            TN_SHOW(name));
    set_name(value, name, is_spelled, base);
    found->value = value;
    for (tn_use *use = found->waiting, *next; use; use = next) {
        next = use->next;
        tn_use_link(use, value);
    }
    return TN_OK;
}

static tn_status bind(tn_llvm_parser *p, tn_use *use, const tn_llvm_operand *operand) {
    tn_text spelling = operand->spelling, name = {spelling.data + 1, spelling.size - 1};
    tn_value *value = NULL;
    entry *found = NULL;
    if (*spelling.data != '%') {
        TN_TRY(tn_function_constant(p->function, spelling, &value));
        value->flags |= operand->is_null ? TN_VALUE_NULL : 0;
        value->flags |= operand->is_null && !tn_text_is(spelling, "null") ? TN_VALUE_UNDEFINED : 0;
        p->function->traits.null_is_address |= operand->is_null &&
                                               operand->type.size > strlen("addrspace") &&
                                               tn_text_find(operand->type, "addrspace");
    } else if (p->given) {
        if (tn_text_number(name) >= p->given_count || !p->given[tn_text_number(name)])
            return TN_LLVM_FAIL(p, spelling.data, "'%.*s' is not one of the given values",
                                TN_SHOW(spelling));
        value = p->given[tn_text_number(name)];
    } else {
        TN_TRY(find(p, name, &found));
        value = found->value;
    }
    assert(value || found);
    if (!value && !found->first_use) {
        found->first_use = spelling.data;
        found->first_size = spelling.size;
        TN_PUSH(p->scratch, p->forward, found);
    }
    if (!value && use->is_label && !found->waiting) {
        tn_block *block;
        TN_TRY(tn_block_new(p->function, &block));
        value = found->value = &block->label;
    }
    if (value ? (value->kind == TN_VALUE_LABEL) != use->is_label : use->is_label)
        return TN_LLVM_FAIL(p, spelling.data, "'%.*s' is both a block and a value",
                            TN_SHOW(spelling));
    if (value) {
        tn_use_link(use, value);
    } else {
        use->next = found->waiting;
        found->waiting = use;
    }
    return TN_OK;
}

// ---- Operations and blocks

static tn_text place(tn_llvm_parser *p) {
    return tn_take_line(&p->placed, p->consumed, p->end, ";");
}

tn_status tn_llvm_parse_op(tn_llvm_parser *p, tn_op **out, bool *ends_block) {
    const char *start = p->token.start;
    tn_text name = {0};
    tn_llvm_draft draft = {0};
    if (p->token.kind == TN_LLVM_LOCAL) {
        name = (tn_text){start + 1, p->token.size - 1};
        tn_llvm_advance(p);
        TN_TRY(tn_llvm_expect(p, '=', "'=' after the result"));
    }
    TN_TRY(tn_llvm_parse_instruction(p, &draft));
    bool has_result = draft.opcode->result &&
                      !(draft.opcode->syntax == TN_LLVM_CALL && tn_text_is(draft.types[0], "void"));
    if (name.size && !has_result)
        return TN_LLVM_FAIL(p, start, "this instruction has no result to name");
    uint32_t labels = 0;
    TN_EACH (operand, p->operands)
        labels += operand->is_label;
    TN_TRY(tn_op_new(p->function, p->operands.count - labels, labels, has_result, out));
    tn_op *op = *out;
    tn_op_set_text(op, tn_text_between(start, p->consumed), place(p));
    op->name = tn_span_of(start, draft.name);

    tn_use *next[2] = {op->operands, op->labels};
    TN_EACH (operand, p->operands) {
        tn_use *use = next[operand->is_label]++;
        use->hole = tn_span_of(start, operand->spelling);
        TN_TRY(bind(p, use, operand));
    }
    tn_llvm_interpret(p, &draft, op);
    *ends_block = draft.opcode->traits & TN_LLVM_ENDS_BLOCK;
    return has_result ? define(p, op->results, name, start) : TN_OK;
}

static tn_status parse_block(tn_llvm_parser *p, tn_region *region, tn_block **out) {
    const char *at = p->token.start;
    bool is_spelled = p->token.kind == TN_LLVM_LABEL;
    tn_text name = {at, is_spelled ? p->token.size - 1 : 0};
    entry *found;
    TN_TRY(take_name(p, &name, at));
    TN_TRY(find(p, name, &found));
    if (found->waiting ||
        (found->value && (found->value->kind != TN_VALUE_LABEL || found->value->block->region)))
        return TN_LLVM_FAIL(p, at, "'%%%.*s' is already defined, or used as a value",
                            TN_SHOW(name));
    if (found->value)
        *out = found->value->block;
    else if (!*out)
        TN_TRY(tn_block_new(p->function, out));
    tn_block *block = *out;
    found->value = &block->label;
    block->region = region;
    block->header = (tn_text){p->placed, 0};
    if (is_spelled) {
        tn_llvm_advance(p);
        block->header = place(p);
    }
    set_name(&block->label, name, is_spelled, block->header.data);
    for (bool ends = false; !ends;) {
        tn_op *op;
        if (p->token.kind == '}' || p->token.kind == TN_LLVM_LABEL)
            return tn_llvm_unexpected(p, "an instruction that ends the block");
        TN_TRY(tn_llvm_parse_op(p, &op, &ends));
        tn_block_append(block, op);
    }
    return TN_OK;
}

static tn_status define_parameters(tn_llvm_parser *p, tn_block *entry_block) {
    TN_TRY(tn_block_make_arguments(p->function, entry_block, p->operands.count));
    tn_value *argument = entry_block->arguments;
    TN_EACH (parameter, p->operands) {
        tn_text name = parameter->spelling;
        argument->type = parameter->type;
        argument->flags = TN_VALUE_IN_HEADER;
        // CoroSplit copies a `byval` parameter, and drops `captures` from one that it stores.
        if (parameter->attributes &
            (TN_LLVM_BY_VALUE | TN_LLVM_SPECIAL_SLOT | TN_LLVM_LIMITS_CAPTURE))
            argument->flags |= TN_VALUE_SPECIAL;
        TN_TRY(define(p, argument++, name.size ? (tn_text){name.data + 1, name.size - 1} : name,
                      p->function->text.data));
    }
    return TN_OK;
}

tn_status tn_llvm_read_body(tn_function *function, tn_arena *scratch, tn_error *error) {
    tn_llvm_parser p;
    tn_llvm_token name;
    tn_llvm_parser_init(&p, function->module, function->text, scratch, error);
    p.function = function;
    TN_TRY(tn_map_reserve(&p.names, scratch, TN_MIN(function->text.size / 64, (size_t)1 << 16)));
    TN_TRY(tn_function_make_root(function));
    tn_region *region = function->root->regions;
    TN_TRY(tn_llvm_parse_header(&p, &name, &(unsigned){0}));
    TN_TRY(define_parameters(&p, region->first));
    TN_TRY(tn_llvm_expect(&p, '{', "'{' and the body"));
    place(&p);
    const char *start = p.placed;
    tn_block **link = &region->first;
    do {
        TN_TRY(parse_block(&p, region, link));
        link = &(*link)->next;
    } while (p.token.kind != '}' && !tn_llvm_is(p.token, "uselistorder"));
    region->hole = tn_span_of(function->text.data, tn_text_between(start, p.placed));
    region->ordered = true;
    TN_TRY(tn_llvm_skip_use_orders(&p));
    TN_TRY(tn_llvm_expect(&p, '}', "the end of the body"));
    TN_EACH (used, p.forward) {
        const tn_value *value = (*used)->value;
        if (!value || (value->kind == TN_VALUE_LABEL && !value->block->region))
            return TN_LLVM_FAIL(&p, (*used)->first_use, "nothing defines '%.*s'",
                                (int)(*used)->first_size, (*used)->first_use);
    }
    tn_apply_conventions(function);
    return tn_mark_failures(function, &function->module->models->of[TN_FORMAT_LLVM].failure_stores,
                            tn_llvm_has_metadata, scratch);
}
