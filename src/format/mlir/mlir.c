// MLIR as a format: its outline, its function bodies, and the rules that output must keep.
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
    tn_mark_borrowed(function);
    return TN_OK;
}

tn_status tn_mlir_read_op(tn_function *function, tn_text text, tn_value *const *values,
                          size_t count, tn_error *error, tn_op **out) {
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

static tn_text integer_spelling(const tn_value *value) {
    const tn_op *op = tn_value_op(value);
    if (!op || !tn_text_is(tn_op_name(op), "arith.constant"))
        return (tn_text){0};
    return tn_mlir_text(tn_mlir_lex(tn_text_end(tn_op_name(op)), op->text + op->size));
}

// Few values have a type that is known. But only a cast gives an object another.
static bool can_count(const tn_op *like, const tn_value *value) {
    return !like->function->has.casts ||
           (value->type.size && tn_text_equal(value->type, tn_op_input(like, 0)->type));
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

// A location that is an alias is defined at the top level, mostly after its uses.
static tn_status find_source(const tn_function *function, const char *at, tn_source *out) {
    tn_module *module = function->module;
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

const tn_format tn_mlir_format = {
    .id = TN_FORMAT_MLIR,
    .comment = "//",
    .label_sigil = "^",
    .escapes_quotes = true,
    .read_outline = read_outline,
    .read_body = read_body,
    .read_op = tn_mlir_read_op,
    .read_symbol = read_symbol,
    .comparer = &tn_mlir_comparer,
    .can_split = can_split,
    .takes_blocks = takes_blocks,
    .make_block = tn_mlir_make_block,
    .make_branch = tn_mlir_make_branch,
    .can_count = can_count,
    .emit = tn_mlir_emit,
    .integer_spelling = integer_spelling,
    .decode_array = tn_mlir_decode_array,
    .decode_allocation = tn_mlir_decode_allocation,
    .coroutines = &tn_mlir_async,
    .find_source = find_source,
    .finish = finish,
};
