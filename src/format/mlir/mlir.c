// MLIR as a format: its outline, its function bodies, and the spelling of new blocks.
#include "format/formats.h"
#include "format/mlir/parser.h"
#include "support/scan.h"

static tn_status read_chunk(tn_module *module, tn_text text, tn_arena *scratch, tn_error *error) {
    tn_function *outline;
    tn_mlir_table *table;
    tn_map *aliases;
    TN_TRY(tn_outline_new(module, text, &outline));
    TN_NEW(&module->arena, table, 1);
    TN_NEW(&module->arena, aliases, 1);
    table->aliases = aliases;
    outline->symbols = &table->functions;

    tn_mlir_parser p;
    tn_mlir_scope scope;
    tn_region *region = outline->root->regions;
    tn_mlir_parser_init(&p, outline, text, scratch, error);
    p.aliases = aliases;
    const char *start = p.placed;
    tn_mlir_open_scope(&p, &scope, region, false);
    scope.table = table;
    TN_TRY(tn_mlir_parse_blocks(&p, region->first));
    if (p.token.kind != TN_MLIR_END)
        return TN_MLIR_FAIL(&p, p.token.start, "this '}' closes nothing");
    region->hole = tn_span_of(text.data, tn_text_between(start, p.placed));
    TN_TRY(tn_mlir_close_scope(&p));
    return tn_mlir_finish_names(&p);
}

static tn_status read_outline(tn_module *module, tn_arena *scratch, tn_error *error) {
    const char *at = module->text.data, *end = tn_text_end(module->text);
    do {
        const char *marker =
            module->split ? tn_text_find(tn_text_between(at, end), "\n// -----") : NULL;
        const char *stop = marker ? marker + 1 : end;
        TN_TRY(read_chunk(module, tn_text_between(at, stop), scratch, error));
        at = stop;
    } while (at < end);
    return TN_OK;
}

// Reads `text` as one operation that stands in a modelled region.
static tn_status read_one(tn_mlir_parser *p, tn_op **out) {
    tn_mlir_scope scope;
    tn_mlir_open_scope(p, &scope, NULL, true);
    TN_TRY(tn_mlir_parse_op(p, out));
    if (p->token.kind != TN_MLIR_END)
        return TN_MLIR_FAIL(p, p->token.start, "expected the end of the operation");
    TN_TRY(tn_mlir_close_scope(p));
    return tn_mlir_finish_names(p);
}

static tn_status read_body(tn_function *function, tn_arena *scratch, tn_error *error) {
    tn_mlir_parser p;
    tn_mlir_parser_init(&p, function, function->text, scratch, error);
    TN_TRY(tn_map_reserve(&p.names, scratch, TN_MIN(function->text.size / 64, (size_t)1 << 16)));
    TN_TRY(read_one(&p, &function->root));
    const tn_region *body = function->root->regions;
    if (!body || !body->first)
        return TN_MLIR_FAIL(&p, function->text.data, "expected the function's body");
    if (body->next)
        tn_function_doubt(function, function->text.data, "it has more than one region");
    return TN_OK;
}

static tn_status read_op(tn_function *function, tn_text text, tn_value *const *values, size_t count,
                         tn_error *error, tn_op **out) {
    tn_mlir_parser p;
    tn_value *const none[1] = {NULL};
    tn_mlir_parser_init(&p, function, text, function->arena, error);
    p.given = count ? values : none;
    p.given_count = count;
    tn_op *op = NULL;
    tn_status status = read_one(&p, &op);
    return tn_op_adopt(op, status, out);
}

static tn_text read_symbol(const char *at, const char *end) {
    return tn_mlir_symbol_name(tn_mlir_lex(at, end));
}

static bool takes_blocks(const tn_region *region) {
    const tn_function *function = region->owner->function;
    return region->first->next || (region->owner == function->root && !function->is_outline);
}

static bool can_split(const tn_op *op, size_t successor) {
    (void)successor;
    return op->kind == TN_KIND_BRANCH;
}

// Appends `text` to a list that is separated by commas.
static tn_status add_item(tn_arena *arena, tn_texts *list, const char *first, tn_text text) {
    TN_PUSH(arena, *list, tn_text_of(first ? first : ", "));
    TN_PUSH(arena, *list, text);
    return TN_OK;
}

static tn_status make_block(tn_function *function, const tn_block *like, tn_block **out) {
    tn_arena *arena = function->arena;
    TN_TRY(tn_block_new(function, out));
    tn_block *block = *out;
    TN_TRY(tn_block_make_arguments(function, block, like ? like->argument_count : 0));
    TN_TRY(tn_function_fresh_name(function, &block->label.name));

    tn_texts parts = {0};
    tn_text indent = like ? like->header : (tn_text){0};
    if (like) {
        indent.size = like->label.site.offset - (like->label.site.offset > 0);
        for (size_t i = indent.size; i-- > 0;)
            if (!tn_is_blank(indent.data[i])) {
                indent = tn_text_between(indent.data + i + 1, tn_text_end(indent));
                break;
            }
        TN_PUSH(arena, parts, indent.size ? indent : tn_text_of(""));
    }
    TN_TRY(add_item(arena, &parts, "^", block->label.name));
    block->label.site = (tn_span){(uint32_t)indent.size + 1, (uint32_t)block->label.name.size};
    uint32_t size = block->label.site.offset + block->label.site.size;
    for (uint32_t i = 0; i < block->argument_count; i++) {
        tn_value *argument = &block->arguments[i];
        argument->type = like->arguments[i].type;
        TN_TRY(tn_function_fresh_name(function, &argument->name));
        TN_TRY(add_item(arena, &parts, i ? ", %" : "(%", argument->name));
        TN_TRY(add_item(arena, &parts, ": ", argument->type));
        argument->site = (tn_span){size + (i ? 3 : 2), (uint32_t)argument->name.size};
        size = argument->site.offset + argument->site.size + 2 + (uint32_t)argument->type.size;
    }
    TN_TRY(add_item(arena, &parts, block->argument_count ? "):" : ":",
                    tn_text_of(function->module->newline)));
    return tn_join(arena, &parts, &block->header);
}

static tn_status make_branch(tn_function *function, tn_block *target, tn_value *arguments,
                             uint32_t count, tn_op **out) {
    tn_arena *arena = function->arena;
    tn_value **values;
    tn_texts parts = {0};
    tn_text text;
    TN_NEW(arena, values, count + 1);
    values[0] = &target->label;
    TN_PUSH(arena, parts, tn_text_of("cf.br ^0"));
    for (uint32_t i = 0; i < count; i++) {
        values[i + 1] = &arguments[i];
        TN_TRY(tn_arena_print(arena, &text, "%%%u", i + 1));
        TN_TRY(add_item(arena, &parts, i ? NULL : "(", text));
    }
    for (uint32_t i = 0; i < count; i++)
        TN_TRY(add_item(arena, &parts, i ? NULL : " : ", arguments[i].type));
    TN_PUSH(arena, parts, tn_text_of(count ? ")" : ""));
    TN_TRY(tn_join(arena, &parts, &text));
    tn_error error;
    return read_op(function, text, values, count + 1, &error, out);
}

// A name that is used above its definition goes to the next definition of that name, even one in a
// region between. So a value that an edit has given such a use gets a name of its own.
static tn_status finish(tn_function *function) {
    for (const tn_op *op = function->root; op; op = tn_walk_next(op)) {
        for (uint32_t i = 0; op->flags & TN_OP_DIRTY && i < op->operand_count; i++) {
            tn_value *value = tn_op_input(op, i);
            if (op->operands[i].changed && value && value->kind != TN_VALUE_CONSTANT &&
                !(value->flags & TN_VALUE_IN_HEADER) &&
                tn_text_holds(function->text, value->name.data) &&
                value->name.data > tn_op_position(op)) {
                uint32_t count = 1;
                value -= value->member;
                while (value->flags & TN_VALUE_GROUPED &&
                       value + count < value->op->results + value->op->result_count &&
                       value[count].member)
                    count++;
                TN_TRY(tn_values_rename(function, value, count));
            }
        }
    }
    return TN_OK;
}

// Only a weight for choosing what to recompute, so a guess will do: the last type that is spelled.
static tn_measure measure(const tn_function *function, const tn_value *value) {
    (void)function;
    const tn_op *op = tn_value_op(value);
    tn_text text = op ? tn_op_text(op) : value->type;
    uint32_t bits = 64;
    if (!text.size || (op && op->regions))
        return (tn_measure){8, 8};
    for (tn_mlir_token token = tn_mlir_lex(text.data, tn_text_end(text));
         token.kind > TN_MLIR_BROKEN && !tn_mlir_is(token, "loc");
         token = tn_mlir_lex(tn_mlir_end(token), tn_text_end(text)))
        if (token.kind == TN_MLIR_WORD || token.kind == TN_MLIR_TYPE)
            bits = *token.start == 'i' || *token.start == 'f'
                       ? tn_text_number((tn_text){token.start + 1, token.size - 1})
                       : 64;
    uint32_t size = op && tn_text_find(tn_op_name(op), ".cmp") ? 1 : bits > 64 ? 8 : (bits + 7) / 8;
    return (tn_measure){size, TN_MAX(size, 1)};
}

// A location that is an alias is defined at the top level, mostly after its uses.
static tn_status find_source(tn_module *module, const char *at, tn_source *out) {
    const char *end = tn_text_end(module->text);
    tn_map *aliases = module->format_data;
    if (!aliases) {
        TN_NEW(&module->arena, aliases, 1);
        module->format_data = aliases;
        for (const char *line = module->text.data; line < end; line = tn_scan_line(line, end) + 1)
            if (*line == '#')
                TN_TRY(tn_map_put(aliases, &module->arena, tn_mlir_text(tn_mlir_lex(line, end)),
                                  (void *)line));
    }
    for (int step = 0; at && step < 8; step++) {
        tn_text line = tn_line_from(at, end);
        const char *location = tn_text_find(line, " loc(");
        if (!location || tn_read_place(tn_text_between(location, tn_text_end(line)), out))
            break;
        const char *alias = tn_text_find(tn_text_between(location, tn_text_end(line)), "#");
        at = alias ? tn_map_get(aliases, tn_mlir_text(tn_mlir_lex(alias, end))) : NULL;
    }
    return TN_OK;
}

static const tn_frame_syntax frame = {.header = 16};

const tn_format tn_mlir_format = {
    .id = TN_FORMAT_MLIR,
    .comment = "//",
    .label_sigil = "^",
    .escapes_quotes = true,
    .read_outline = read_outline,
    .read_body = read_body,
    .read_op = read_op,
    .read_symbol = read_symbol,
    .can_split = can_split,
    .takes_blocks = takes_blocks,
    .make_block = make_block,
    .make_branch = make_branch,
    .drop_private = tn_mlir_drop_private,
    .frame = &frame,
    .measure = measure,
    .find_source = find_source,
    .finish = finish,
};
