// Reads and spells borrowed parameters, their thunks and the calls that lend to them, for a
// `func.func` in custom form. See ir/borrowing.h.
#include "ir/borrowing.h"
#include "format/mlir/parser.h"

uint32_t tn_mlir_find_borrowed(tn_mlir_tokens tokens, bool is_generic) {
    uint32_t found = 0, count = 0;
    for (const tn_mlir_token *token = tokens.first + 1; token < tokens.end; token++) {
        // The generic form has a list with one dictionary for each argument.
        if (is_generic && tn_mlir_is(*token, "arg_attrs"))
            count = 0;
        count +=
            is_generic ? token->kind == '{' && token->depth == 2 : token->kind == TN_MLIR_VALUE;
        if (token->kind == TN_MLIR_DOTTED &&
            tn_text_is(tn_mlir_text(*token), TN_MLIR_BORROWED_ATTRIBUTE) && count &&
            count <= TN_MAX_BORROWED)
            found |= 1U << (count - 1);
    }
    return found;
}

// The parts of a function's header.
typedef struct header {
    tn_text start;   // From `func.func` on, and with the visibility.
    tn_text name;    // With its sigil and quotes.
    tn_text results; // Empty if it has none.
} header;

// False if it has attributes, whose meaning a thunk might not keep. `text` ends with the `{` of the
// body, and the rest of its line.
static bool read_header(tn_text text, header *out) {
    const char *end = tn_text_end(text);
    tn_mlir_token token = tn_mlir_lex(text.data, end);
    *out = (header){.results = tn_text_of("")};
    if (!tn_text_is(tn_mlir_text(token), "func.func"))
        return false;
    for (; token.kind != TN_MLIR_SYMBOL; token = tn_mlir_lex(tn_mlir_end(token), end))
        out->start = tn_text_between(text.data, tn_mlir_end(token));
    out->name = tn_mlir_text(token);
    const char *results = NULL;
    for (int depth = 0; token.kind != '{'; token = tn_mlir_lex(tn_mlir_end(token), end)) {
        if (token.kind <= TN_MLIR_BROKEN || tn_mlir_is(token, "attributes"))
            return false;
        if (results)
            out->results = tn_text_between(tn_mlir_lex(results, end).start, tn_mlir_end(token));
        else if (depth == 0 && token.kind == TN_MLIR_ARROW)
            results = tn_mlir_end(token);
        depth += (token.kind == '(') - (token.kind == ')');
    }
    return tn_mlir_lex(tn_mlir_end(token), end).kind == TN_MLIR_END;
}

static tn_text header_of(const tn_op *root) {
    return (tn_text){root->text, root->regions->hole.offset};
}

static const tn_op *find_return(const tn_function *function) {
    const tn_block *block = function->root->regions->first;
    while (block && !(block->last && block->last->kind == TN_KIND_RETURN))
        block = block->next;
    return block ? block->last : NULL;
}

// A type that may hold other objects without references to them is not lent.
bool tn_mlir_can_borrow(const tn_function *function, const tn_value *parameter) {
    const tn_vocabulary *vocabulary = &function->module->models->of[TN_FORMAT_MLIR];
    tn_mlir_parser p = {.function = (tn_function *)function, .vocabulary = vocabulary};
    return parameter->flags & TN_VALUE_IN_HEADER &&
           tn_mlir_type_mode(&p, parameter->type) == TN_MODE_CONSUME &&
           !tn_roles_find(&vocabulary->functions, function->name) && find_return(function) &&
           read_header(header_of(function->root), &(header){0});
}

// ---- The release

static tn_status note_release(const tn_op *like, tn_late_release *out) {
    tn_arena *keep = like->function->keep;
    tn_text operand = tn_op_span(like, like->operands->hole);
    TN_TRY(tn_arena_copy(keep, tn_text_between(like->text, operand.data), &out->before));
    return tn_arena_copy(keep, tn_text_between(tn_text_end(operand), like->text + like->size),
                         &out->after);
}

tn_status tn_mlir_emit_release(tn_function *function, tn_edit *edit) {
    const tn_late_release *release = &edit->op->callee->releases[edit->number];
    return tn_op_spell(function, &edit->op->operands[edit->number].value, 1, &edit->made,
                       "%.*s%%0%.*s", TN_SHOW(release->before), TN_SHOW(release->after));
}

// ---- The thunk

// Lists the parameters by name, by type, or by both.
static tn_status list_parameters(const tn_function *function, bool with_names, bool with_types,
                                 tn_text *out) {
    const tn_block *entry = function->root->regions->first;
    tn_texts items = {0};
    for (uint32_t i = 0; i < entry->argument_count; i++) {
        if (i > 0)
            TN_PUSH(function->arena, items, tn_text_of(", "));
        if (with_names)
            TN_TRY(tn_push_printed(function->arena, &items, "%%a%u%s", i, with_types ? ": " : ""));
        if (with_types)
            TN_PUSH(function->arena, items, entry->arguments[i].type);
    }
    return tn_join(function->arena, &items, out);
}

static tn_status add_call(const tn_function *function, const header *parts, uint32_t results,
                          tn_texts *lines) {
    tn_text names, types, start = tn_text_of("");
    const char *quote = tn_text_ends(parts->name, "\"") ? "\"" : "";
    TN_TRY(list_parameters(function, true, false, &names));
    TN_TRY(list_parameters(function, false, true, &types));
    if (results)
        TN_TRY(tn_arena_print(function->arena, &start, "%%r:%u = ", results));
    return tn_push_printed(function->arena, lines, "  %sfunc.call @%s%.*s%s(%.*s) : (%.*s) -> %.*s",
                           start.data, quote, TN_SHOW(function->borrowing->body.name), quote,
                           TN_SHOW(names), TN_SHOW(types),
                           TN_SHOW(results ? parts->results : tn_text_of("()")));
}

static tn_status add_return(tn_arena *arena, tn_text types, uint32_t results, tn_texts *lines) {
    tn_texts parts = {0};
    tn_text line;
    TN_PUSH(arena, parts, tn_text_of("  return"));
    for (uint32_t i = 0; i < results; i++)
        TN_TRY(tn_push_printed(arena, &parts, "%s %%r#%u", i ? "," : "", i));
    if (results && *types.data == '(')
        types = (tn_text){types.data + 1, types.size - 2};
    if (results)
        TN_TRY(tn_push_printed(arena, &parts, " : %.*s", TN_SHOW(types)));
    TN_TRY(tn_join(arena, &parts, &line));
    TN_PUSH(arena, *lines, line);
    return TN_OK;
}

static tn_status spell_thunk(tn_function *function, const header *parts) {
    const tn_borrowing *borrowing = function->borrowing;
    uint32_t results = find_return(function)->operand_count;
    tn_arena *arena = function->arena;
    tn_texts lines = {0};
    tn_text parameters;
    TN_TRY(list_parameters(function, true, true, &parameters));
    TN_TRY(tn_push_printed(arena, &lines, "%.*s %.*s(%.*s)%s%.*s {", TN_SHOW(parts->start),
                           TN_SHOW(parts->name), TN_SHOW(parameters), results ? " -> " : "",
                           TN_SHOW(results ? parts->results : tn_text_of(""))));
    TN_TRY(add_call(function, parts, results, &lines));
    for (uint32_t i = 0; i < borrowing->parameter_count; i++)
        if (tn_is_borrowed(function, i))
            TN_TRY(tn_push_printed(arena, &lines, "  %.*s%%a%u%.*s",
                                   TN_SHOW(borrowing->releases[i].before), i,
                                   TN_SHOW(borrowing->releases[i].after)));
    TN_TRY(add_return(arena, parts->results, results, &lines));
    TN_PUSH(arena, lines, tn_text_of("}"));
    return tn_set_thunk(function, tn_indent_at(function->module, function->text.data), &lines);
}

// ---- The edits

static tn_status insert(tn_op *op, const char *at, const char *text) {
    return tn_op_respell(op, tn_span_of(op->text, (tn_text){at, 0}), text);
}

static tn_status add_suffix(tn_op *op, tn_text symbol) {
    return insert(op, tn_text_end(symbol) - tn_text_ends(symbol, "\""), TN_BORROWING_SUFFIX);
}

static tn_status rename_body(tn_op *root) {
    header parts;
    if (!read_header(header_of(root), &parts))
        return TN_ERROR_INVALID; // tn_can_borrow has read it before.
    uint32_t keyword = (uint32_t)strlen("func.func");
    TN_TRY(add_suffix(root, parts.name));
    return tn_op_respell(root, (tn_span){keyword, (uint32_t)parts.start.size - keyword},
                         " private");
}

// The thunk is spelled from the header as it was read, which ends at its first `{`.
static void read_first_header(const tn_function *function, header *out) {
    const char *end = tn_text_end(function->text);
    tn_mlir_token token = tn_mlir_lex(function->text.data, end);
    while (token.kind != '{')
        token = tn_mlir_lex(tn_mlir_end(token), end);
    read_header(tn_text_between(function->text.data, tn_mlir_end(token)), out);
}

tn_status tn_mlir_emit_borrow(tn_function *function, const tn_edit *edit) {
    const tn_value *parameter = edit->values[0];
    uint32_t number = (uint32_t)(parameter - parameter->block->arguments);
    tn_op *root = function->root;
    header parts;
    if (function->traits.borrowed == 1U << number)
        TN_TRY(rename_body(root));
    // Its type is still that of the text that was read, and as far from its name.
    const char *end = root->text + root->size, *name = root->text + parameter->site.offset;
    tn_mlir_token colon = tn_mlir_lex(name + parameter->site.size, end);
    TN_TRY(insert(root, tn_mlir_lex(tn_mlir_end(colon), end).start + parameter->type.size,
                  " {" TN_MLIR_BORROWED_ATTRIBUTE "}"));
    TN_TRY(note_release(edit->op, &function->borrowing->releases[number]));
    read_first_header(function, &parts);
    return spell_thunk(function, &parts);
}

tn_status tn_mlir_emit_lend(tn_op *call) {
    const char *end = call->text + call->size;
    tn_mlir_token token = tn_mlir_lex(call->text, end);
    while (token.kind != TN_MLIR_SYMBOL ||
           tn_mlir_symbol_name(token).size + strlen(TN_BORROWING_SUFFIX) !=
               call->callee->name.size ||
           memcmp(tn_mlir_symbol_name(token).data, call->callee->name.data,
                  tn_mlir_symbol_name(token).size) != 0)
        token = tn_mlir_lex(tn_mlir_end(token), end);
    return add_suffix(call, tn_mlir_text(token));
}
