// Spells edits as LLVM IR.
#include "format/llvm/parser.h"
#include "format/writer.h"

// In a spelling, `%0`, `%1` and `%2` are the edit's values. `$` is its constant, or if that is 0
// the size of the slot `%0`.
static const struct routine {
    const char *call;
    const char *name, *declaration; // Of an intrinsic.
} routines[] = {
    [TN_CALL_NOTHING] = {"invoke void @llvm.donothing() to label %0 unwind label %1",
                         "llvm.donothing", "declare void @llvm.donothing()"},
    // LLVM 22 dropped the size from this, but still reads the older form.
    [TN_CALL_BEGIN] = {"call void @llvm.lifetime.start.p0(i64 $, ptr %0)", "llvm.lifetime.start.p0",
                       "declare void @llvm.lifetime.start.p0(i64 immarg, ptr nocapture)"},
    [TN_CALL_FREEZE] = {"call void " TN_LLVM_FREEZE "(ptr elementtype([$ x i8]) nocapture %0) "
                        "argmemonly writeonly nounwind willreturn"},
    [TN_CALL_BARRIER] = {"call void asm sideeffect \"\", \"X,~{memory}\"(ptr %0) nounwind"},
    [TN_CALL_COPY_BYTES] = {"call void @llvm.memcpy.p0.p0.i64(ptr %0, ptr %1, i64 %2, i1 false)",
                            "llvm.memcpy.p0.p0.i64",
                            "declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1 immarg)"},
    [TN_CALL_TAKE_AREA] = {"%r = call ptr @tn_area_take(i64 $)", "tn_area_take",
                           "declare ptr @tn_area_take(i64) nounwind"},
    [TN_CALL_GIVE_AREA] = {"call void @tn_area_give(ptr %0, i64 $)", "tn_area_give",
                           "declare void @tn_area_give(ptr, i64) nounwind"},
    [TN_CALL_OPEN_REGION] = {"%r = call ptr @tn_region_open()", "tn_region_open",
                             "declare ptr @tn_region_open() nounwind"},
    [TN_CALL_CLOSE_REGION] = {"call void @tn_region_close(ptr %0)", "tn_region_close",
                              "declare void @tn_region_close(ptr) nounwind"},
    [TN_CALL_OFFER_REGION] = {"call void @tn_region_offer(ptr %0)", "tn_region_offer",
                              "declare void @tn_region_offer(ptr) nounwind"},
    [TN_CALL_CLAIM_REGION] = {"%r = call ptr @tn_region_claim()", "tn_region_claim",
                              "declare ptr @tn_region_claim() nounwind"},
    [TN_CALL_MAKE_IN_REGION] = {"%r = call ptr @tn_region_make(ptr %0, i64 %1, i64 $)",
                                "tn_region_make",
                                "declare ptr @tn_region_make(ptr, i64, i64) nounwind"},
};

static const char *const operators[] = {
    [TN_ADD] = "add i64",          [TN_MULTIPLY] = "mul i64",
    [TN_IS_EQUAL] = "icmp eq i64", [TN_IS_AT_MOST] = "icmp ule i64",
    [TN_IS_SAME] = "icmp eq ptr",  [TN_IS_OTHER] = "icmp ne ptr",
    [TN_AND] = "and i1",           [TN_IS_ABOVE] = "icmp ugt i64"};

const char *tn_llvm_declaration_of(tn_routine routine) { return routines[routine].declaration; }

static tn_status read(tn_function *function, const char *text, tn_value *const values[4],
                      tn_op **out) {
    tn_error error;
    return tn_llvm_read_op(function, tn_text_of(text), values, 4, &error, out);
}

// Reads a new instruction, in which `%0` and `%1` are the edit's values.
#define SPELL(function, edit, ...)                                                                 \
    tn_op_spell(function, (edit)->values, TN_COUNT((edit)->values), &(edit)->made, __VA_ARGS__)

// The last token of the attribute or the attachment that starts at `token`, if that is one which
// says something of a pointer.
static tn_llvm_token end_of_fact(tn_llvm_token token, const char *end) {
    tn_text next = tn_llvm_text(tn_llvm_lex(tn_llvm_end(token), end));
    int more = tn_llvm_is(token, "align");
    if (tn_text_starts(tn_llvm_text(token), "dereferenceable"))
        more = 3;
    else if (token.kind == ',' &&
             (tn_text_is(next, "!noalias") || tn_text_is(next, "!alias.scope")))
        more = 2;
    else if (!more && !tn_llvm_is(token, "nonnull") && !tn_llvm_is(token, "noundef"))
        return (tn_llvm_token){0};
    for (; more > 0; more--)
        token = tn_llvm_lex(tn_llvm_end(token), end);
    // A node may be spelled in place.
    for (bool is_open = tn_text_is(tn_llvm_text(token), "!");
         is_open && token.kind > TN_LLVM_BROKEN; is_open = token.kind != '}')
        token = tn_llvm_lex(tn_llvm_end(token), end);
    return token;
}

// What held of the operand of the count that was copied need not hold of another value elsewhere.
static tn_status drop_facts(tn_op *count) {
    for (uint32_t at = count->name.offset;;) {
        const char *end = count->text + count->size;
        tn_llvm_token token = tn_llvm_lex(count->text + at, end), last = end_of_fact(token, end);
        if (token.kind <= TN_LLVM_BROKEN)
            return TN_OK;
        if (last.start)
            TN_TRY(
                tn_op_replace_text(count, at, (size_t)(tn_llvm_end(last) - count->text) - at, ""));
        else
            at = (uint32_t)(tn_llvm_end(token) - count->text);
    }
}

// `!dbg` and its node, or nothing.
static tn_text debug_location(const tn_op *op) {
    const char *end = op->text + op->size;
    for (tn_llvm_token token = tn_llvm_lex(op->text, end); token.kind > TN_LLVM_BROKEN;
         token = tn_llvm_lex(tn_llvm_end(token), end))
        if (tn_text_is(tn_llvm_text(token), "!dbg"))
            return tn_text_between(token.start, tn_llvm_end(tn_llvm_lex(tn_llvm_end(token), end)));
    return tn_text_of("");
}

// `noinline` and `alwaysinline` exclude each other.
static tn_status add_attribute(tn_op *call, const char *attribute, unsigned unless) {
    tn_llvm_parser p;
    tn_llvm_draft draft;
    TN_TRY(tn_llvm_reread(call, call->function->arena, &p, &draft));
    if (draft.attributes & unless)
        return TN_OK;
    return tn_op_replace_text(call, (size_t)(draft.arguments_end - call->text), 0, attribute);
}

static tn_status mark_holder(tn_function *function) {
    tn_llvm_parser p;
    tn_error error;
    unsigned attributes = 0;
    tn_llvm_parser_init(&p, function->module, function->text, function->arena, &error);
    TN_TRY(tn_llvm_parse_header(&p, &(tn_llvm_token){0}, &attributes));
    function->spelling.addition_at = (uint32_t)(p.attributes_at - function->text.data);
    function->spelling.addition =
        attributes & TN_LLVM_NO_INLINE ? " \"tenure-slots\"" : " noinline \"tenure-slots\"";
    return TN_OK;
}

static tn_status make_private(tn_function *function) {
    tn_llvm_token linkage =
        tn_llvm_lex(function->text.data + strlen("define"), tn_text_end(function->text));
    function->spelling.old_linkage = tn_span_of(function->text.data, tn_llvm_text(linkage));
    // MCJIT would let an `internal` symbol take the place of an older one with its name.
    function->spelling.linkage = "private";
    return TN_OK;
}

// Leaves what the author has said of inlining.
static tn_status ask_to_inline(tn_op *call) {
    const tn_llvm_signature *callee = call->callee->format_data;
    if (callee->attributes & (TN_LLVM_NO_INLINE | TN_LLVM_ALWAYS_INLINE))
        return TN_OK;
    return add_attribute(call, " alwaysinline", TN_LLVM_NO_INLINE | TN_LLVM_ALWAYS_INLINE);
}

static tn_status drop_tail(tn_op *call) {
    const char *end = call->text + call->size;
    tn_llvm_token token = tn_llvm_lex(call->text, end);
    while (!tn_llvm_is(token, "tail"))
        token = tn_llvm_lex(tn_llvm_end(token), end);
    uint32_t offset = (uint32_t)(token.start - call->text);
    return tn_op_replace_text(call, offset, call->name.offset - offset, "");
}

static tn_status guard(tn_function *function, tn_edit *edit) {
    tn_op *op = edit->op;
    tn_block *head = op->block, *run, *after, *instead;
    tn_op *branch;
    TN_TRY(op->next ? tn_block_split_before(op->next, &after) : tn_edge_split(op, 0, &after));
    TN_TRY(tn_block_split_before(op, &run));
    TN_TRY(tn_op_remove(head->last));
    TN_TRY(read(function, "br i1 %0, label %1, label %2",
                (tn_value *[4]){edit->values[0], &after->label, &run->label}, &branch));
    branch->origin = tn_op_position(op);
    TN_TRY(tn_op_move(branch, head, NULL));
    TN_TRY(tn_edge_split(branch, 0, &instead));
    edit->made = instead->last;
    TN_NEW(function->arena, edit->guard, 1);
    *edit->guard = (tn_guard_parts){instead, run,       after,
                                    branch,  run->last, op->label_count ? after->last : NULL};
    if (!op->result_count || !op->results->uses)
        return TN_OK;
    tn_text phi;
    TN_TRY(tn_arena_print(function->arena, &phi, "%%r = phi %.*s [ %%0, %%1 ], [ %%2, %%3 ]",
                          TN_SHOW(op->results->type)));
    TN_TRY(read(function, phi.data,
                (tn_value *[4]){edit->values[1], &instead->label, edit->values[1], &run->label},
                &edit->merge));
    edit->merge->origin = branch->origin;
    tn_value_replace_uses(op->results, edit->merge->results);
    tn_use_set(&edit->merge->operands[1], op->results);
    return tn_op_move(edit->merge, after, after->first);
}

static tn_status compute(tn_function *function, tn_edit *edit) {
    if (edit->values[1])
        return SPELL(function, edit, "%%r = %s %%0, %%1", operators[edit->number]);
    if (edit->number == TN_IS_SAME || edit->number == TN_IS_OTHER)
        return SPELL(function, edit, "%%r = %s %%0, null", operators[edit->number]);
    return SPELL(function, edit, "%%r = %s %%0, %lld", operators[edit->number],
                 (long long)edit->constant);
}

// A call that could be inlined needs a debug location.
static tn_status call_function(tn_function *function, tn_edit *edit) {
    tn_texts parts = {0};
    tn_text arguments, location = debug_location(edit->op), header = edit->callee->text;
    tn_llvm_parser p;
    tn_llvm_token name;
    tn_error error;
    tn_llvm_parser_init(&p, function->module, header, function->arena, &error);
    TN_TRY(tn_llvm_parse_header(&p, &name, &(unsigned){0}));
    for (uint32_t i = 0; i < p.operands.count; i++)
        TN_TRY(tn_push_printed(function->arena, &parts, "%s%.*s %%%u", i ? ", " : "",
                               TN_SHOW(p.operands.items[i].type), i));
    TN_TRY(tn_join(function->arena, &parts, &arguments));
    return SPELL(function, edit, "call void %.*s(%.*s)%s%.*s", TN_SHOW(tn_llvm_text(name)),
                 TN_SHOW(arguments), location.size ? ", " : "", TN_SHOW(location));
}

static tn_status call_routine(tn_function *function, tn_edit *edit) {
    if (edit->number >= TN_COUNT(routines))
        return TN_ERROR_REFUSED;
    const struct routine *routine = &routines[edit->number];
    const tn_llvm_module *module = function->module->format_data;
    const tn_function *declared =
        routine->name ? tn_map_get(&module->functions, tn_text_of(routine->name)) : NULL;
    const char *size = strchr(routine->call, '$');
    ((tn_llvm_signature *)function->format_data)->new_routines |= 1U << edit->number;
    // The two edges of an invoke stay, so no phi changes. LLVM makes a plain branch of it.
    if (edit->number == TN_CALL_NOTHING)
        return read(function, routine->call,
                    (tn_value *[4]){edit->op->labels[0].value, edit->op->labels[1].value},
                    &edit->made);
    if (!size)
        return SPELL(function, edit, "%s", routine->call);
    if (!edit->constant && declared &&
        ((const tn_llvm_signature *)declared->format_data)->count == 1)
        return SPELL(function, edit, "call void @%s(ptr %%0)", routine->name);
    return SPELL(function, edit, "%.*s%u%s", (int)(size - routine->call), routine->call,
                 edit->constant ? (uint32_t)edit->constant
                                : tn_slot_layout(edit->values[0]->op).size,
                 size + 1);
}

static tn_status phi_of_nulls(tn_function *function, tn_edit *edit) {
    tn_arena *arena = function->arena;
    tn_value *target = &edit->place.block->label;
    TN_VEC(tn_value *) labels = {0};
    tn_text text = tn_text_of("%r = phi ptr");
    tn_error error;
    for (tn_block *from = target->block->region->first; from; from = from->next) {
        for (uint32_t i = 0; i < from->last->label_count; i++) {
            if (from->last->labels[i].value != target)
                continue;
            TN_TRY(tn_arena_print(arena, &text, "%s%s [ null, %%%u ]", text.data,
                                  labels.count ? "," : "", labels.count));
            TN_PUSH(arena, labels, &from->label);
        }
    }
    return tn_llvm_read_op(function, text, labels.items, labels.count, &error, &edit->made);
}

tn_status tn_llvm_declare_routines(const tn_module *module, tn_arena *arena, tn_texts *pieces) {
    const tn_llvm_module *data = module->format_data;
    unsigned needed = 0;
    TN_EACH (function, module->bodies) {
        const tn_llvm_signature *signature = (*function)->format_data;
        needed |= signature && (*function)->changed ? signature->new_routines : 0;
    }
    for (size_t i = 0; i < TN_COUNT(routines); i++)
        if (needed >> i & 1 && routines[i].name &&
            !tn_map_get(&data->functions, tn_text_of(routines[i].name)))
            TN_TRY(tn_push_printed(arena, pieces, "%s%s%s",
                                   tn_text_ends(TN_LAST(*pieces), "\n") ? "" : module->newline,
                                   routines[i].declaration, module->newline));
    return TN_OK;
}

static tn_text spelling_of(tn_type type) {
    if (type.spelling.size)
        return type.spelling;
    return tn_text_of(type.kind == TN_TYPE_POINTER ? "ptr" : "i64");
}

static tn_status drop_debug_operand(tn_use *use) {
    tn_value *undefined;
    TN_TRY(tn_function_constant(use->owner->function, tn_text_of("undef"), &undefined));
    tn_use_set(use, undefined);
    return TN_OK;
}

static tn_status set_attribute(tn_op *op, tn_attribute attribute) {
    switch (attribute) {
    case TN_ATTRIBUTE_OFF_FRAME:
        return tn_op_replace_text(op, op->size, 0, ", !coro.outside.frame !{}");
    case TN_ATTRIBUTE_NO_TAIL: return drop_tail(op);
    case TN_ATTRIBUTE_NEVER_INLINE: return add_attribute(op, " noinline", TN_LLVM_NO_INLINE);
    case TN_ATTRIBUTE_HOLDS_SLOTS: return mark_holder(op->function);
    case TN_ATTRIBUTE_PRIVATE: return make_private(op->function);
    case TN_ATTRIBUTE_INLINE: return ask_to_inline(op);
    default: return TN_ERROR_REFUSED;
    }
}

tn_status tn_llvm_emit(tn_function *function, tn_edit *edit) {
    tn_op *op = edit->op;
    tn_layout layout = edit->type.layout;
    switch (edit->kind) {
    case TN_EDIT_SET_OPERAND: return drop_debug_operand(&op->operands[edit->number]);
    case TN_EDIT_ATTRIBUTE: return set_attribute(op, edit->number);
    case TN_EDIT_GUARD: return guard(function, edit);
    case TN_EDIT_PHI: return phi_of_nulls(function, edit);
    case TN_EDIT_COPY: return drop_facts(edit->made);
    case TN_EDIT_CALL: return (edit->callee ? call_function : call_routine)(function, edit);
    case TN_EDIT_COMPUTE: return compute(function, edit);
    case TN_EDIT_SLOT:
        if (edit->values[0])
            return SPELL(function, edit, "%%r = getelementptr i8, ptr %%0, i64 %u", edit->number);
        return SPELL(function, edit, "%%r = alloca [%u x i8], align %u", layout.size, layout.align);
    case TN_EDIT_OFFSET:
        return SPELL(function, edit, "%%r = getelementptr inbounds i8, ptr %%0, i64 %u",
                     edit->number);
    case TN_EDIT_LOAD:
        return SPELL(function, edit, "%%r = load %s%.*s, ptr %%0%s, align %u",
                     edit->number == TN_ACQUIRE ? "atomic " : "", TN_SHOW(spelling_of(edit->type)),
                     edit->number == TN_ACQUIRE ? " acquire" : "", layout.align);
    case TN_EDIT_STORE:
        return SPELL(function, edit, "store %.*s %%0, ptr %%1, align %u",
                     TN_SHOW(spelling_of(edit->type)), layout.align);
    default: return TN_ERROR_REFUSED;
    }
}

tn_status tn_llvm_make_integer(tn_function *function, tn_type_kind kind, int64_t number,
                               tn_value **out) {
    tn_text spelling = tn_text_of(number ? "true" : "false");
    if (kind == TN_TYPE_POINTER)
        spelling = tn_text_of("null");
    else if (kind != TN_TYPE_BOOLEAN)
        TN_TRY(tn_arena_print(function->arena, &spelling, "%lld", (long long)number));
    TN_TRY(tn_function_constant(function, spelling, out));
    (*out)->flags |= kind == TN_TYPE_POINTER ? TN_VALUE_NULL : 0;
    return TN_OK;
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
    TN_TRY(SPELL(function, &edit, "br label %%0"));
    *out = edit.made;
    return TN_OK;
}
