// Spells edits as LLVM IR.
#include "format/llvm/parser.h"

// Reads a new instruction, in which `%0` and `%1` are the edit's values.
TN_PRINTF(3, 4)
static tn_status spell(tn_function *function, tn_edit *edit, const char *format, ...) {
    tn_text text;
    tn_error error;
    va_list arguments;
    va_start(arguments, format);
    tn_status status = tn_arena_print_list(function->arena, &text, format, arguments);
    va_end(arguments);
    TN_TRY(status);
    return tn_llvm_read_op(function, text, edit->values, TN_COUNT(edit->values), &error,
                           &edit->made);
}

// What held of the operand of the count that was copied need not hold of another value elsewhere.
static tn_status drop_pointer_facts(tn_op *op) {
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

static tn_status keep_call(tn_op *call) {
    tn_llvm_parser p;
    tn_llvm_draft draft;
    TN_TRY(tn_llvm_reread(call, call->function->arena, &p, &draft));
    if (draft.promises & TN_LLVM_NO_INLINE)
        return TN_OK;
    return tn_op_replace_text(call, (size_t)(draft.arguments_end - call->text), 0, " noinline");
}

static tn_status drop_debug_operand(tn_use *use) {
    tn_value *undefined;
    TN_TRY(tn_function_constant(use->owner->function, tn_text_of("undef"), &undefined));
    tn_use_set(use, undefined);
    return TN_OK;
}

tn_status tn_llvm_emit(tn_function *function, tn_edit *edit) {
    tn_op *op = edit->op;
    tn_layout layout = edit->type.layout;
    switch (edit->kind) {
    case TN_EDIT_DROP_OPERAND: return drop_debug_operand(&op->operands[edit->number]);
    case TN_EDIT_KEEP_OFF_FRAME:
        return tn_op_replace_text(op, op->size, 0, ", !coro.outside.frame !{}");
    case TN_EDIT_KEEP_CALL: return keep_call(op);
    case TN_EDIT_COUNT: return drop_pointer_facts(edit->made);
    case TN_EDIT_SLOT:
        return spell(function, edit, "%%r = alloca [%u x i8], align %u", layout.size, layout.align);
    case TN_EDIT_OFFSET:
        return spell(function, edit, "%%r = getelementptr inbounds i8, ptr %%0, i64 %u",
                     edit->number);
    case TN_EDIT_LOAD:
        return spell(function, edit, "%%r = load %.*s, ptr %%0, align %u",
                     TN_SHOW(edit->type.spelling), layout.align);
    case TN_EDIT_STORE:
        return spell(function, edit, "store %.*s %%0, ptr %%1, align %u",
                     TN_SHOW(edit->type.spelling), layout.align);
    case TN_EDIT_BARRIER:
        return spell(function, edit,
                     "call void asm sideeffect \"\", \"X,~{memory}\"(ptr %%0) nounwind");
    default: return TN_ERROR_REFUSED;
    }
}

tn_status tn_llvm_make_integer(tn_function *function, tn_type_kind kind, int64_t number,
                               tn_value **out) {
    tn_text spelling = tn_text_of(number ? "true" : "false");
    if (kind != TN_TYPE_BOOLEAN)
        TN_TRY(tn_arena_print(function->arena, &spelling, "%lld", (long long)number));
    return tn_function_constant(function, spelling, out);
}

tn_status tn_llvm_make_block(tn_function *function, const tn_block *like, tn_block **out) {
    (void)like;
    TN_TRY(tn_block_new(function, out));
    tn_value *label = &(*out)->label;
    const char *newline = function->module->newline;
    TN_TRY(tn_function_fresh_name(function, &label->name));
    label->site = (tn_span){(uint32_t)strlen(newline), (uint32_t)label->name.size};
    return tn_arena_print(function->arena, &(*out)->header, "%s%.*s:%s", newline,
                          TN_SHOW(label->name), newline);
}

tn_status tn_llvm_make_branch(tn_function *function, tn_block *target, tn_value *arguments,
                              uint32_t count, tn_op **out) {
    (void)arguments;
    (void)count;
    tn_edit edit = {.values = {&target->label}};
    TN_TRY(spell(function, &edit, "br label %%0"));
    *out = edit.made;
    return TN_OK;
}
