// SIL as a format. A function that changed is spelled as Swift would print it.
#include "format/formats.h"
#include "format/sil/parser.h"
#include "support/scan.h"

static tn_text read_symbol(const char *at, const char *end) {
    return (tn_text){at + 1, tn_sil_lex(at, end).size - 1};
}

// Canonical SIL has few critical edges, so none is split.
static bool can_split(const tn_op *op, size_t successor) {
    (void)op;
    (void)successor;
    return false;
}

static bool takes_blocks(const tn_region *region) {
    (void)region;
    return false;
}

static bool is_swifts_own(const tn_op *count) {
    tn_text name = tn_op_name(count);
    return tn_text_is(name, "strong_retain") || tn_text_is(name, "strong_release") ||
           tn_text_is(name, "retain_value") || tn_text_is(name, "release_value");
}

static bool has_type_of_operand(const tn_op *count, const tn_value *value) {
    return tn_text_equal(value->type, tn_op_input(count, 0)->type);
}

static bool can_count(const tn_op *like, const tn_value *value) {
    return value->type.size && (is_swifts_own(like) || has_type_of_operand(like, value));
}

// `strong_retain` takes only a reference, and `retain_value` any value.
static tn_status spell_count(const tn_edit *edit) {
    tn_op *made = edit->made;
    const char *name = made->kind == TN_KIND_RETAIN ? "retain_value" : "release_value";
    uint32_t offset = made->name.offset;
    if (has_type_of_operand(edit->op, edit->values[0]) || !is_swifts_own(made))
        return TN_OK;
    TN_TRY(tn_op_respell(made, made->name, name));
    made->name = (tn_span){offset, (uint32_t)strlen(name)};
    return TN_OK;
}

static tn_status emit(tn_function *function, tn_edit *edit) {
    (void)function;
    switch (edit->kind) {
    case TN_EDIT_COPY: return spell_count(edit);
    case TN_EDIT_SET_OPERAND: return tn_op_remove(edit->op);
    default: return TN_ERROR_REFUSED;
    }
}

// Adds the blanks and comments in `text` to `parts`, but for those that name values by number.
static tn_status add_fresh(tn_arena *arena, tn_texts *parts, tn_text text, bool starts_line) {
    static const char *const stale[] = {"// user", "// id:", "// type-defs:", "// %"};
    for (const char *at = text.data, *end = tn_text_end(text); at < end; starts_line = true) {
        const char *stop = tn_scan_comment(at, end), *next = tn_past_line_end(stop, end),
                   *comment = at;
        bool is_stale = false;
        while (comment < stop && tn_is_blank(*comment))
            comment++;
        for (size_t i = 0; i < TN_COUNT(stale); i++)
            is_stale |= tn_text_starts(tn_text_between(comment, stop), stale[i]);
        if (is_stale)
            at = starts_line ? next : stop;
        TN_PUSH(arena, *parts, tn_text_between(at, next));
        at = next;
    }
    return TN_OK;
}

static tn_status renumber(tn_function *function, tn_value *values, uint32_t count, uint32_t *next) {
    for (uint32_t i = 0; i < count; i++)
        TN_TRY(tn_value_renumber(function, &values[i], (*next)++));
    return TN_OK;
}

static tn_status respell_header(tn_function *function, tn_block *block) {
    tn_arena *arena = function->arena;
    tn_texts parts = {0};
    const char *end = tn_text_end(block->header);
    if (!block->label.site.size)
        return TN_OK;
    tn_sil_token token = tn_sil_lex(block->header.data + block->label.site.offset, end);
    TN_TRY(add_fresh(arena, &parts, tn_text_between(block->header.data, token.start), true));
    uint32_t size = 0;
    TN_EACH (part, parts)
        size += (uint32_t)part->size;
    block->label.site.offset = size;
    TN_PUSH(arena, parts, tn_sil_text(token));
    size += token.size;
    const char *rest = tn_sil_end(token), *base = block->header.data;
    for (uint32_t i = 0; i < block->argument_count; i++) {
        tn_value *argument = &block->arguments[i];
        token = tn_sil_lex(base + argument->site.offset + argument->site.size, end);
        token = tn_sil_lex(tn_sil_end(token), end);
        tn_text type = tn_text_between(token.start, tn_text_end(argument->type)), text;
        rest = tn_text_end(type);
        TN_TRY(tn_arena_print(arena, &text, "%s%%%.*s : %.*s%s", i ? ", " : "(",
                              TN_SHOW(argument->name), TN_SHOW(type),
                              i + 1 == block->argument_count ? ")" : ""));
        TN_PUSH(arena, parts, text);
        argument->site = (tn_span){size + (i ? 3 : 2), (uint32_t)argument->name.size};
        size += (uint32_t)text.size;
    }
    rest = memchr(rest, ':', (size_t)(end - rest));
    TN_PUSH(arena, parts, (tn_text){rest, 1});
    TN_TRY(add_fresh(arena, &parts, tn_text_between(rest + 1, end), false));
    tn_text respelled;
    TN_TRY(tn_join(arena, &parts, &respelled));
    // The input's own bytes do not show in a diff.
    block->header = tn_text_equal(respelled, block->header) ? block->header : respelled;
    for (uint32_t i = 0; i < block->argument_count; i++) {
        tn_value *argument = &block->arguments[i];
        const char *name = block->header.data + argument->site.offset;
        const char *dollar = memchr(name, '$', (size_t)(tn_text_end(block->header) - name));
        argument->type.data = tn_sil_lex(dollar + 1, tn_text_end(block->header)).start;
    }
    return TN_OK;
}

// An operand's type is spelled after it, and so changes with it.
static tn_status retype(tn_op *op, tn_use *use) {
    tn_error error;
    tn_sil_lexer l;
    const char *at = op->text + use->hole.offset;
    tn_sil_lexer_init(&l, tn_text_between(op->text, op->text + op->size), op->function->arena,
                      &error);
    TN_TRY(tn_sil_read_line(&l, false));
    const tn_sil_token *token = l.tokens.items, *end = token + l.tokens.count;
    while (token < end && token->start < at)
        token++;
    if (end - token < 4 || token[1].kind != ':' || token[2].kind != '$')
        return TN_OK;
    tn_text old = tn_sil_span(tn_sil_type_at(token + 3, end)), new = tn_text_of("");
    if (use->value->type.size)
        TN_TRY(tn_arena_print(op->function->arena, &new, " : $%.*s", TN_SHOW(use->value->type)));
    uint32_t offset = use->hole.offset + use->hole.size;
    return tn_op_replace_text(op, offset, (size_t)(tn_text_end(old) - op->text) - offset, new.data);
}

static tn_status respell_op(tn_op *op) {
    tn_arena *arena = op->function->arena;
    for (uint32_t i = 0; i < op->operand_count; i++)
        if (op->operands[i].changed && tn_op_input(op, i) &&
            tn_op_input(op, i)->kind != TN_VALUE_CONSTANT)
            TN_TRY(retype(op, &op->operands[i]));
    tn_text lead = {op->text - op->lead, op->lead}, trail = {op->text + op->size, op->trail}, line;
    if (op->flags & TN_OP_DISPLACED || (!tn_text_find(lead, "//") && !tn_text_find(trail, "//")))
        return TN_OK;
    // As in the input, the byte before tells that the instruction starts a line.
    tn_texts parts = {0};
    size_t offset = 0;
    TN_PUSH(arena, parts, tn_text_of("\n"));
    TN_TRY(add_fresh(arena, &parts, lead, true));
    TN_EACH (part, parts)
        offset += part->size;
    TN_PUSH(arena, parts, tn_op_text(op));
    TN_TRY(add_fresh(arena, &parts, trail, false));
    TN_TRY(tn_join(arena, &parts, &line));
    op->origin = tn_op_position(op);
    tn_op_set_text(op, (tn_text){line.data + offset, op->size},
                   (tn_text){line.data + 1, line.size - 1});
    return TN_OK;
}

// An instruction without results takes a number too. Names that a pass chose are kept.
static tn_status finish(tn_function *function) {
    uint32_t next = 0;
    for (tn_block *block = function->root->regions->first; block && !function->is_outline;
         block = block->next) {
        if (!function->spelling.has_chosen_names)
            TN_TRY(renumber(function, block->arguments, block->argument_count, &next));
        TN_TRY(respell_header(function, block));
        for (tn_op *op = block->first; op; op = op->next) {
            if (!function->spelling.has_chosen_names)
                TN_TRY(renumber(function, op->results, op->result_count, &next));
            next += op->result_count == 0;
            TN_TRY(respell_op(op));
        }
    }
    return TN_OK;
}

static tn_status find_source(const tn_function *function, const char *at, tn_source *out) {
    tn_module *module = function->module;
    tn_text line = tn_line_from(at, tn_text_end(module->text));
    const char *location = tn_text_find(line, ", loc ");
    if (location)
        tn_read_place(tn_text_between(location, tn_text_end(line)), out);
    return TN_OK;
}

const tn_format tn_sil_format = {
    .id = TN_FORMAT_SIL,
    .comment = "//",
    .label_sigil = "",
    .escapes_quotes = true,
    .read_outline = tn_sil_read_outline,
    .read_body = tn_sil_read_body,
    .read_op = tn_sil_read_op,
    .read_symbol = read_symbol,
    .comparer = &tn_sil_comparer,
    .can_split = can_split,
    .takes_blocks = takes_blocks,
    .can_count = can_count,
    .emit = emit,
    .find_source = find_source,
    .finish = finish,
};
