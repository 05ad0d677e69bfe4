// Spells borrowed parameters, their thunks and the calls that lend to them. See ir/borrowing.h.
#include "ir/borrowing.h"
#include "format/llvm/parser.h"
#include "support/scan.h"

// The parts of a function's header.
typedef struct header {
    tn_text linkage;    // From `define` on, and with the visibility.
    tn_text result;     // The calling convention, the result's attributes and its type.
    tn_text name;       // With its sigil and quotes.
    tn_text attributes; // From the end of the parameters to the body, or to `!dbg`.
    tn_text metadata;   // What follows `!dbg` and its node.
} header;

static tn_llvm_token after(tn_llvm_token token, tn_text text) {
    return tn_llvm_lex(tn_llvm_end(token), tn_text_end(text));
}

static bool is_among(tn_llvm_token token, const char *const *words) {
    while (*words && !tn_llvm_is(token, *words))
        words++;
    return *words;
}

// The comma that ends the parameter after `token`, or the parenthesis that ends them all. `*last`
// gets the token before that.
static tn_llvm_token end_of_parameter(tn_llvm_token token, tn_text text, tn_llvm_token *last) {
    for (int depth = 0; *last = token, (token = after(token, text)).kind > TN_LLVM_BROKEN;) {
        if (depth == 0 && (token.kind == ',' || token.kind == ')'))
            break;
        depth += token.kind == '(' || token.kind == '[' || token.kind == '{' || token.kind == '<';
        depth -= token.kind == ')' || token.kind == ']' || token.kind == '}' || token.kind == '>';
    }
    return token;
}

// False if the function must keep its body under its own name, or cannot be called by a thunk.
static bool read_header(tn_text text, header *out) {
    static const char *const linkages[] = {"private",         "internal", "external", "dso_local",
                                           "dso_preemptable", "default",  "hidden",   "protected",
                                           "dllexport",       NULL};
    static const char *const obstacles[] = {"comdat",    "prefix",    "prologue",
                                            "addrspace", "partition", NULL};
    tn_llvm_token token = tn_llvm_lex(text.data, tn_text_end(text)), last = {0};
    *out = (header){0};
    do {
        out->linkage = tn_text_between(text.data, tn_llvm_end(token));
        token = after(token, text);
    } while (is_among(token, linkages));
    const char *start = token.start;
    for (; token.kind != TN_LLVM_GLOBAL; token = after(token, text))
        out->result = tn_text_between(start, tn_llvm_end(token));
    out->name = tn_llvm_text(token);
    for (token = after(token, text); token.kind == '(' || token.kind == ',';)
        token = end_of_parameter(token, text, &last);
    if (last.kind != TN_LLVM_LOCAL || tn_is_digit(out->name.data[1]))
        return false;
    out->attributes = out->metadata = (tn_text){tn_llvm_end(token), 0};
    for (tn_text *part = &out->attributes; (token = after(token, text)).kind != '{';) {
        if (token.kind <= TN_LLVM_BROKEN || is_among(token, obstacles) ||
            (token.kind == TN_LLVM_META && token.size == 1))
            return false;
        if (tn_text_is(tn_llvm_text(token), "!dbg")) {
            token = after(token, text);
            part = &out->metadata;
            part->data = tn_llvm_end(token);
            if (!tn_is_digit(token.start[1]))
                return false;
        }
        *part = tn_text_between(part->data, tn_llvm_end(token));
    }
    return true;
}

// These depend on which function's frame they are in.
static bool knows_its_frame(const tn_function *function) {
    static const char *const intrinsics[] = {"llvm.returnaddress", "llvm.addressofreturnaddress",
                                             "llvm.frameaddress", "llvm.localescape"};
    for (size_t i = 0; i < TN_COUNT(intrinsics); i++)
        if (tn_scan_text(function->text, tn_text_of(intrinsics[i])))
            return true;
    return false;
}

bool tn_llvm_can_borrow(const tn_function *function, const tn_value *parameter) {
    const tn_llvm_module *module = function->module->format_data;
    const tn_llvm_signature *signature = function->format_data;
    const tn_block *entry = parameter->block;
    for (uint32_t i = 0; i < signature->count; i++)
        if (signature->parameters[i] & (TN_LLVM_BY_VALUE | TN_LLVM_SPECIAL_SLOT) ||
            !entry->arguments[i].site.size)
            return false;
    return !module->has_block_addresses && !(signature->promises & TN_LLVM_OWN_PROLOGUE) &&
           read_header(function->text, &(header){0}) && !knows_its_frame(function);
}

// ---- The release

// Of the instruction, only what the calling convention needs is kept.
static tn_status note_release(const tn_op *like, tn_late_release *out) {
    tn_function *function = like->function;
    tn_llvm_parser p;
    tn_llvm_draft draft;
    tn_op *bare;
    TN_TRY(tn_op_clone((tn_op *)like, &bare));
    TN_TRY(tn_llvm_drop_facts(bare));
    TN_TRY(tn_llvm_reread(bare, function->arena, &p, &draft));
    tn_text operand = tn_op_span(bare, bare->operands->hole);
    tn_text before = tn_text_between(tn_text_end(tn_op_name(bare)), operand.data);
    tn_text rest = tn_text_between(tn_text_end(operand), draft.arguments_end);
    tn_text imprecise = out->is_precise ? (tn_text){0} : like->role->imprecise;
    out->has_result = like->result_count;
    TN_TRY(tn_arena_copy(function->keep, draft.callee, &out->callee));
    TN_TRY(tn_arena_print(function->keep, &out->before, "call%.*s", TN_SHOW(before)));
    TN_TRY(imprecise.size ? tn_arena_print(function->keep, &out->after, "%.*s, !%.*s !{}",
                                           TN_SHOW(rest), TN_SHOW(imprecise))
                          : tn_arena_copy(function->keep, rest, &out->after));
    return tn_op_remove(bare);
}

tn_status tn_llvm_emit_release(tn_function *function, tn_edit *edit) {
    const tn_late_release *release = &edit->op->callee->releases[edit->number];
    tn_text location = tn_llvm_debug_location(edit->op);
    return tn_op_spell(function, &edit->op->operands[edit->number].value, 1, &edit->made,
                       "%s%.*s%%0%.*s%s%.*s", release->has_result ? "%r = " : "",
                       TN_SHOW(release->before), TN_SHOW(release->after), location.size ? ", " : "",
                       TN_SHOW(location));
}

// ---- The thunk

// With their types and attributes, and named %a0, %a1 and so on.
static tn_status list_parameters(const tn_function *function, const header *parts, tn_text *out) {
    tn_text text = function->text;
    tn_llvm_token token = tn_llvm_lex(tn_text_end(parts->name), tn_text_end(text)), name;
    tn_texts items = {0};
    while (token.kind != ')') {
        const char *start = after(token, text).start;
        token = end_of_parameter(token, text, &name);
        TN_TRY(tn_push_printed(function->arena, &items, "%s%.*s%%a%u", items.count ? ", " : "",
                               TN_SHOW(tn_text_between(start, name.start)), items.count));
    }
    return tn_join(function->arena, &items, out);
}

static tn_status add_release(const tn_function *function, uint32_t i, tn_texts *lines) {
    const tn_late_release *release = &function->borrowing->releases[i];
    tn_arena *arena = function->arena;
    tn_text result = tn_text_of("");
    if (release->has_result)
        TN_TRY(tn_arena_print(arena, &result, "%%left%u = ", i));
    if (release->skips_null) {
        TN_TRY(tn_push_printed(arena, lines, "  %%null%u = icmp eq ptr %%a%u, null", i, i));
        TN_TRY(tn_push_printed(arena, lines, "  br i1 %%null%u, label %%done%u, label %%release%u",
                               i, i, i));
        TN_TRY(tn_push_printed(arena, lines, "release%u:", i));
    }
    TN_TRY(tn_push_printed(arena, lines, "  %s%.*s%%a%u%.*s", result.data, TN_SHOW(release->before),
                           i, TN_SHOW(release->after)));
    if (!release->skips_null)
        return TN_OK;
    TN_TRY(tn_push_printed(arena, lines, "  br label %%done%u", i));
    return tn_push_printed(arena, lines, "done%u:", i);
}

static tn_status result_type(const tn_function *function, const header *parts, tn_text *out) {
    tn_llvm_parser p;
    tn_error error;
    tn_llvm_parser_init(&p, function->module, parts->result, function->arena, &error);
    TN_TRY(tn_llvm_parse_attributes(&p, true, &(unsigned){0}));
    return tn_llvm_parse_type(&p, out);
}

static tn_status spell_thunk(tn_function *function, const header *parts) {
    tn_arena *arena = function->arena;
    tn_text parameters, type, body = function->borrowing->body.name;
    tn_texts lines = {0};
    TN_TRY(list_parameters(function, parts, &parameters));
    TN_TRY(result_type(function, parts, &type));
    bool is_void = tn_text_is(type, "void");
    const char *quote = tn_text_ends(parts->name, "\"") ? "\"" : "";
    TN_TRY(tn_push_printed(arena, &lines, "%.*s %.*s %.*s(%.*s)%.*s%.*s {", TN_SHOW(parts->linkage),
                           TN_SHOW(parts->result), TN_SHOW(parts->name), TN_SHOW(parameters),
                           TN_SHOW(parts->attributes), TN_SHOW(parts->metadata)));
    TN_TRY(tn_push_printed(arena, &lines, "  %scall %.*s @%s%.*s%s(%.*s)",
                           is_void ? "" : "%r = ", TN_SHOW(parts->result), quote, TN_SHOW(body),
                           quote, TN_SHOW(parameters)));
    for (uint32_t i = 0; i < function->borrowing->parameter_count; i++)
        if (tn_is_borrowed(function, i))
            TN_TRY(add_release(function, i, &lines));
    TN_TRY(tn_push_printed(arena, &lines, "  ret %.*s%s", TN_SHOW(type), is_void ? "" : " %r"));
    TN_PUSH(arena, lines, tn_text_of("}"));
    return tn_set_thunk(function, tn_text_of(""), &lines);
}

// ---- The edits

static tn_status add_suffix(tn_op *op, tn_text name) {
    return tn_op_respell(op, tn_span_of(op->text, (tn_text){tn_text_end(name), 0}),
                         TN_BORROWING_SUFFIX);
}

static tn_status rename_body(tn_op *root) {
    header parts;
    read_header(tn_op_text(root), &parts);
    TN_TRY(add_suffix(root, tn_text_unquote((tn_text){parts.name.data + 1, parts.name.size - 1})));
    return tn_op_respell(root, (tn_span){0, (uint32_t)parts.linkage.size}, "define internal");
}

tn_status tn_llvm_emit_borrow(tn_function *function, const tn_edit *edit) {
    const tn_value *parameter = edit->values[0];
    uint32_t number = (uint32_t)(parameter - parameter->block->arguments);
    header parts;
    if (function->traits.borrowed == 1U << number)
        TN_TRY(rename_body(function->root));
    TN_TRY(tn_op_respell(function->root, (tn_span){parameter->site.offset - 1, 0},
                         TN_LLVM_BORROWED_ATTRIBUTE " "));
    TN_TRY(note_release(edit->op, &function->borrowing->releases[number]));
    read_header(function->text, &parts);
    return spell_thunk(function, &parts);
}

tn_status tn_llvm_emit_lend(tn_op *call) { return add_suffix(call, tn_llvm_callee_name(call)); }
