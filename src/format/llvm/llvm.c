// LLVM IR as a format: where blocks may go, and the rules that output must keep.
#include "format/formats.h"
#include "format/llvm/parser.h"

tn_status tn_llvm_read_op(tn_function *function, tn_text text, tn_value *const *values,
                          size_t count, tn_error *error, tn_op **out) {
    tn_llvm_parser p;
    tn_value *const none[1] = {NULL};
    tn_op *op = NULL;
    tn_llvm_parser_init(&p, function->module, text, function->arena, error);
    p.function = function;
    p.given = count ? values : none;
    p.given_count = count;
    tn_status status = tn_llvm_parse_op(&p, &op, &(bool){false});
    if (status == TN_OK && p.token.kind != TN_LLVM_END)
        status = tn_llvm_unexpected(&p, "the end of the instruction");
    return tn_op_adopt(op, status, out);
}

tn_status tn_llvm_reread(const tn_op *op, tn_arena *scratch, tn_llvm_parser *p,
                         tn_llvm_draft *draft) {
    tn_error error;
    tn_llvm_parser_init(p, op->function->module,
                        tn_text_between(op->text + op->name.offset, op->text + op->size), scratch,
                        &error);
    *draft = (tn_llvm_draft){0};
    tn_status status = tn_llvm_parse_instruction(p, draft);
    p->error = NULL;
    return status;
}

static tn_text read_symbol(const char *at, const char *end) {
    return tn_llvm_name(tn_llvm_lex(at, end));
}

static bool takes_blocks(const tn_region *region) { return !region->owner->function->is_outline; }

// A phi has one input for each edge, so two edges to one block cannot be told apart. Each edge of a
// switch is looked at, so a long one is not searched.
static bool can_split(const tn_op *op, size_t successor) {
    enum { MAX_CASES = 64 };
    if (op->kind != TN_KIND_BRANCH)
        return successor == 0 && tn_text_is(tn_op_name(op), "invoke");
    if (op->label_count > MAX_CASES)
        return tn_value_has_one_use(op->labels[successor].value);
    for (uint32_t i = 0; i < op->label_count; i++)
        if (i != successor && op->labels[i].value == op->labels[successor].value)
            return false;
    return true;
}

static bool can_count(const tn_op *like, const tn_value *value) {
    tn_text type = tn_llvm_type_of(like->function, value);
    return type.size && tn_text_equal(type, tn_llvm_type_of(like->function, tn_op_input(like, 0)));
}

static bool call_fits(const tn_op *call, const tn_function *callee) {
    const tn_block *entry = callee->root->regions->first;
    tn_arena scratch = {0};
    tn_llvm_parser p;
    tn_llvm_draft draft;
    bool fits = tn_llvm_reread(call, &scratch, &p, &draft) == TN_OK &&
                draft.arguments == entry->argument_count;
    for (uint32_t i = 0; fits && i < draft.arguments; i++)
        fits = tn_text_equal(p.operands.items[i].type, entry->arguments[i].type);
    tn_arena_free(&scratch);
    // The header has the result's type just before the `@` and any quote of its name.
    tn_text start = tn_text_between(callee->text.data, callee->name.data - strlen(" @"));
    start.size -= callee->name.data[-1] == '"';
    return fits && start.size > draft.types[0].size &&
           tn_text_equal(draft.types[0], tn_text_between(tn_text_end(start) - draft.types[0].size,
                                                         tn_text_end(start)));
}

static tn_text integer_spelling(const tn_value *value) {
    return value->kind == TN_VALUE_CONSTANT ? value->name : (tn_text){0};
}

// ---- Writing

static tn_status renumber(tn_function *function, tn_value *values, uint32_t count, uint32_t *next) {
    for (uint32_t i = 0; i < count; i++)
        if (values[i].flags & TN_VALUE_NUMBERED)
            TN_TRY(tn_value_renumber(function, &values[i], (*next)++));
    return TN_OK;
}

static tn_status drop_stale_comment(tn_function *function, tn_block *block) {
    bool is_stale = false;
    for (const tn_use *use = block->label.uses; use; use = use->next) {
        const tn_block *from = use->owner->block;
        is_stale |= use->owner->kind != TN_KIND_PHI && from &&
                    (from->displaced || from->label.flags & TN_VALUE_RENAMED);
    }
    size_t size = block->label.site.offset + block->label.site.size + 1;
    if (!is_stale || !block->label.site.size ||
        !tn_text_find((tn_text){block->header.data + size, block->header.size - size},
                      "; preds = "))
        return TN_OK;
    return tn_arena_print(function->arena, &block->header, "%.*s%s", (int)size, block->header.data,
                          function->module->newline);
}

// Releases before 19 want numbers without gaps.
static tn_status finish(tn_function *function) {
    uint32_t next = 0;
    tn_block *first = function->root->regions->first;
    if (function->is_outline)
        return TN_OK;
    for (tn_block *block = first; block; block = block->next) {
        TN_TRY(renumber(function, block->arguments, block->argument_count, &next));
        TN_TRY(renumber(function, &block->label, 1, &next));
        for (tn_op *op = block->first; op; op = op->next)
            TN_TRY(renumber(function, op->results, op->result_count, &next));
    }
    for (tn_block *block = first; block; block = block->next)
        TN_TRY(drop_stale_comment(function, block));
    return TN_OK;
}

static tn_status finish_module(const tn_module *module, tn_arena *arena, tn_texts *pieces) {
    TN_TRY(tn_llvm_drop_use_orders(module, arena, pieces));
    return tn_llvm_declare_routines(module, arena, pieces);
}

const tn_format tn_llvm_format = {
    .id = TN_FORMAT_LLVM,
    .comment = ";",
    .label_sigil = "%",
    .has_phis = true,
    .inlines_on_request = true,
    .read_outline = tn_llvm_read_outline,
    .read_body = tn_llvm_read_body,
    .read_op = tn_llvm_read_op,
    .read_symbol = read_symbol,
    .comparer = &tn_llvm_comparer,
    .can_split = can_split,
    .takes_blocks = takes_blocks,
    .make_block = tn_llvm_make_block,
    .make_branch = tn_llvm_make_branch,
    .can_count = can_count,
    .emit = tn_llvm_emit,
    .decode_type = tn_llvm_decode_type,
    .integer_spelling = integer_spelling,
    .decode_slot = tn_llvm_decode_slot,
    .decode_store = tn_llvm_decode_store,
    .decode_offset = tn_llvm_decode_offset,
    .decode_displacement = tn_llvm_decode_displacement,
    .decode_symbol = tn_llvm_decode_symbol,
    .decode_access = tn_llvm_decode_access,
    .call_fits = call_fits,
    .decode_allocation = tn_llvm_decode_allocation,
    .make_integer = tn_llvm_make_integer,
    .coroutines = &tn_llvm_corosplit,
    .find_source = tn_llvm_find_source,
    .finish = finish,
    .finish_module = finish_module,
};
