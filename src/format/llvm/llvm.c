// LLVM IR as a format: the spelling of new operations, and the rules that output must keep.
#include "format/formats.h"
#include "format/llvm/parser.h"

static tn_status read_op(tn_function *function, tn_text text, tn_value *const *values, size_t count,
                         tn_error *error, tn_op **out) {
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

static tn_text read_symbol(const char *at, const char *end) {
    return tn_llvm_name(tn_llvm_lex(at, end));
}

static bool takes_blocks(const tn_region *region) { return !region->owner->function->is_outline; }

// A phi has one input for each edge, so two edges to one block cannot be told apart. Each edge of a
// switch is looked at, so a long one is not searched.
static bool can_split(const tn_op *op, size_t successor) {
    enum { MOST_CASES = 64 };
    if (op->kind != TN_KIND_BRANCH)
        return successor == 0 && tn_text_is(tn_op_name(op), "invoke");
    if (op->label_count > MOST_CASES)
        return tn_value_has_one_use(op->labels[successor].value);
    for (uint32_t i = 0; i < op->label_count; i++)
        if (i != successor && op->labels[i].value == op->labels[successor].value)
            return false;
    return true;
}

static tn_status make_block(tn_function *function, const tn_block *like, tn_block **out) {
    (void)like;
    TN_TRY(tn_block_new(function, out));
    tn_value *label = &(*out)->label;
    const char *newline = function->module->newline;
    TN_TRY(tn_function_fresh_name(function, &label->name));
    label->site = (tn_span){(uint32_t)strlen(newline), (uint32_t)label->name.size};
    return tn_arena_print(function->arena, &(*out)->header, "%s%.*s:%s", newline,
                          TN_SHOW(label->name), newline);
}

static tn_status make_branch(tn_function *function, tn_block *target, tn_value *arguments,
                             uint32_t count, tn_op **out) {
    (void)arguments;
    (void)count;
    tn_error error;
    return read_op(function, tn_text_of("br label %0"), &(tn_value *){&target->label}, 1, &error,
                   out);
}

// What held of the operand where `like` stands need not hold of `value` elsewhere.
static tn_status make_count(tn_op *like, tn_value *value, tn_op **out) {
    TN_TRY(tn_op_clone(like, out));
    tn_op *op = *out;
    tn_use_set(op->operands, value);
    for (uint32_t at = op->name.offset;;) {
        const char *end = op->text + op->size;
        tn_llvm_token token = tn_llvm_lex(op->text + at, end), last = token;
        if (token.kind <= TN_LLVM_BROKEN)
            return TN_OK;
        bool has_size = tn_text_starts(tn_llvm_text(token), "dereferenceable");
        for (int more = has_size ? 3 : tn_llvm_is(token, "align"); more > 0; more--)
            last = tn_llvm_lex(tn_llvm_end(last), end);
        uint32_t stop = (uint32_t)(tn_llvm_end(last) - op->text);
        if (last.start != token.start || tn_llvm_is(token, "nonnull") ||
            tn_llvm_is(token, "noundef"))
            TN_TRY(tn_op_replace_text(op, at, stop - at, ""));
        else
            at = stop;
    }
}

// ---- Coroutine frames

// The patterns need opaque pointers, and a suspend that is not marked as blind to the stack.
static bool takes_buffer(const tn_op *begin) {
    const tn_llvm_module *module = begin->function->module->format_data;
    for (const tn_op *op = begin->function->root; op; op = tn_walk_next(op))
        if (op->kind == TN_KIND_SUSPEND &&
            tn_text_find((tn_text){op->text, op->name.offset}, " tail "))
            return false;
    return tn_text_is(begin->results->type, "ptr") && !tn_text_find(module->layout, "-A");
}

static const tn_frame_syntax frame = {
    .header = 16,
    .most_align = 16,
    .measure_storage = tn_llvm_measure_storage,
    .takes_buffer = takes_buffer,
    .buffer = "%%b = alloca [%u x i8], align %u",
    .address = "%%a = getelementptr inbounds i8, ptr %%0, i64 %u",
    .load = "%%v = load %.*s, ptr %%0, align %u",
    .store = "store %.*s %%0, ptr %%1, align %u",
    .barrier = "call void asm sideeffect \"\", \"X,~{memory}\"(ptr %%0) nounwind",
    .off_frame = ", !coro.outside.frame !{}",
};

// ---- Writing

static tn_status renumber(tn_function *function, tn_value *values, uint32_t count, uint32_t *next) {
    for (tn_value *value = values; count-- > 0; value++) {
        if (!(value->flags & TN_VALUE_NUMBERED))
            continue;
        tn_text name;
        if (tn_text_number(value->name) != *next) {
            TN_TRY(tn_number_text(function->arena, *next, &name));
            tn_value_rename(function, value, name);
        }
        ++*next;
    }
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

const tn_format tn_llvm_format = {
    .id = TN_FORMAT_LLVM,
    .comment = ";",
    .label_sigil = "%",
    .truths = {"false", "true"},
    .truth_type = "i1",
    .undefined = "undef",
    .read_outline = tn_llvm_read_outline,
    .read_body = tn_llvm_read_body,
    .read_op = read_op,
    .read_symbol = read_symbol,
    .can_split = can_split,
    .takes_blocks = takes_blocks,
    .make_block = make_block,
    .make_branch = make_branch,
    .make_count = make_count,
    .frame = &frame,
    .measure = tn_llvm_measure,
    .find_source = tn_llvm_find_source,
    .finish = finish,
    .finish_module = tn_llvm_drop_use_orders,
};
