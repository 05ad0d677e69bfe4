// Spells edits as MLIR.
#include "format/mlir/parser.h"
#include "support/scan.h"

// Appends `text` to a list that is separated by commas.
static tn_status add_item(tn_arena *arena, tn_texts *list, const char *first, tn_text text) {
    TN_PUSH(arena, *list, tn_text_of(first ? first : ", "));
    TN_PUSH(arena, *list, text);
    return TN_OK;
}

tn_status tn_mlir_make_block(tn_function *function, const tn_block *like, tn_block **out) {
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

tn_status tn_mlir_make_branch(tn_function *function, tn_block *target, tn_value *arguments,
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
    return tn_mlir_read_op(function, text, values, count + 1, &error, out);
}

tn_status tn_mlir_make_index(tn_place place, int64_t number, tn_value **out) {
    tn_op *op;
    TN_TRY(tn_op_spell(place.before->function, NULL, 0, &op, "%%r = arith.constant %lld : index",
                       (long long)number));
    op->origin = tn_op_position(place.before);
    *out = op->results;
    return tn_op_move(op, place.block, place.before);
}

// Nothing is raw, so the only words are extents.
static tn_status compute(tn_function *function, tn_edit *edit) {
    static const char *const names[] = {
        [TN_MULTIPLY] = "muli", [TN_IS_AT_MOST] = "cmpi ule,", [TN_AND] = "andi"};
    tn_value *values[] = {edit->values[0], edit->values[1]};
    assert(names[edit->number]);
    if (!values[1])
        TN_TRY(tn_mlir_make_index(edit->place, edit->constant, &values[1]));
    return tn_op_spell(function, values, 2, &edit->made, "%%r = arith.%s %%0, %%1 : %s",
                       names[edit->number], edit->number == TN_AND ? "i1" : "index");
}

// `no_inline` is for MLIR's inliner. Lowering drops it, so LLVM's is told by `passthrough`.
#define FOR_LLVM "passthrough = [\"noinline\", \"tenure-slots\"]"
#define HOLDER_ATTRIBUTES "no_inline, " FOR_LLVM

static tn_status mark_holder(tn_function *function) {
    const char *end = function->text.data + function->root->regions->hole.offset;
    tn_mlir_token previous = {0}, token = tn_mlir_lex(function->text.data, end);
    const char *at = end, *addition = " attributes {" HOLDER_ATTRIBUTES "}";
    for (int depth = 0; token.kind > TN_MLIR_BROKEN; token = tn_mlir_lex(tn_mlir_end(token), end)) {
        if (token.kind == '{')
            at = depth ? at : tn_mlir_end(previous);
        if (token.kind == '{' && !depth && tn_mlir_is(previous, "attributes")) {
            at = tn_mlir_end(token);
            addition =
                tn_mlir_lex(at, end).kind == '}' ? HOLDER_ATTRIBUTES : HOLDER_ATTRIBUTES ", ";
            for (; token.kind > TN_MLIR_BROKEN; token = tn_mlir_lex(tn_mlir_end(token), end))
                addition = tn_mlir_is(token, "no_inline") ? FOR_LLVM ", " : addition;
            break;
        }
        depth += (token.kind == '(') - (token.kind == ')');
        previous = token;
    }
    function->spelling.addition_at = (uint32_t)(at - function->text.data);
    function->spelling.addition = addition;
    return TN_OK;
}

tn_status tn_mlir_emit(tn_function *function, tn_edit *edit) {
    switch (edit->kind) {
    case TN_EDIT_SLOT: return tn_mlir_emit_slot(function, edit);
    case TN_EDIT_VIEW: return tn_mlir_emit_view(function, edit);
    case TN_EDIT_GUARD: return tn_mlir_emit_guard(function, edit);
    case TN_EDIT_COMPUTE: return compute(function, edit);
    case TN_EDIT_ATTRIBUTE:
        return edit->number == TN_ATTRIBUTE_HOLDS_SLOTS ? mark_holder(function) : TN_ERROR_REFUSED;
    case TN_EDIT_CALL: return tn_mlir_emit_mark(function, edit);
    case TN_EDIT_COPY: return TN_OK;
    case TN_EDIT_SET_OPERAND:
        return edit->op->operands[edit->number].access == TN_ACCESS_PRIVATE
                   ? tn_mlir_drop_private(&edit->op->operands[edit->number])
                   : tn_op_remove(edit->op);
    default: return TN_ERROR_REFUSED;
    }
}
