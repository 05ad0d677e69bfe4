// Finds in the debug metadata what an instruction stands for in the source.
#include "format/llvm/parser.h"
#include "support/scan.h"

tn_status tn_llvm_index_nodes(tn_module *module) {
    tn_llvm_module *data = module->format_data;
    const char *at = module->text.data, *end = tn_text_end(module->text);
    if (data->has_nodes)
        return TN_OK;
    data->has_nodes = true;
    while ((at = tn_text_find(tn_text_between(at, end), "\n!")))
        if (++at + 1 < end && tn_is_digit(at[1]))
            TN_TRY(tn_map_put(&data->nodes, &module->arena, tn_llvm_text(tn_llvm_lex(at, end)),
                              (void *)at));
    return TN_OK;
}

tn_text tn_llvm_node(const tn_module *module, tn_llvm_token name) {
    const tn_llvm_module *data = module->format_data;
    const char *line =
        name.kind == TN_LLVM_META ? tn_map_get(&data->nodes, tn_llvm_text(name)) : NULL;
    return line ? tn_text_between(line, tn_scan_line(line, tn_text_end(module->text)))
                : tn_text_of("");
}

// The token after `key` in `text`.
static tn_llvm_token field_of(tn_text text, const char *key) {
    const char *end = tn_text_end(text);
    tn_llvm_token token = tn_llvm_lex(text.data, end);
    while (token.kind > TN_LLVM_BROKEN && !tn_text_is(tn_llvm_text(token), key))
        token = tn_llvm_lex(tn_llvm_end(token), end);
    return tn_llvm_lex(tn_llvm_end(token), end);
}

static uint32_t number_of(tn_text node, const char *key) {
    uint32_t number = tn_text_number(tn_llvm_text(field_of(node, key)));
    return number == TN_NONE ? 0 : number;
}

static uint32_t outermost_line(const tn_module *module, tn_text line) {
    enum { MAX_DEPTH = 1024 }; // Malformed metadata may go round in a circle.
    tn_text node = tn_llvm_node(module, field_of(line, "!dbg")), outer;
    for (int i = 0;
         i < MAX_DEPTH && (outer = tn_llvm_node(module, field_of(node, "inlinedAt:"))).size; i++)
        node = outer;
    return number_of(node, "line:");
}

// What LLVM has merged from several lines has none. The function's header ends the search.
static uint32_t own_line(const tn_function *function, tn_text line) {
    enum { MAX_LINES_BACK = 256 };
    const char *start = function->text.data, *end = tn_text_end(function->text);
    uint32_t found = outermost_line(function->module, line);
    if (found || !tn_text_holds(function->text, line.data) ||
        !tn_text_find(tn_line_from(start, end), "!dbg"))
        return found;
    const char *at = line.data;
    for (int i = 0;
         !found && i < MAX_LINES_BACK && (at = memrchr(start, '\n', (size_t)(at - start))); i++)
        found = outermost_line(function->module, tn_line_from(at + 1, end));
    return found ? found : outermost_line(function->module, tn_line_from(start, end));
}

tn_status tn_llvm_find_source(const tn_function *function, const char *at, tn_source *out) {
    tn_module *module = function->module;
    const char *end = tn_text_end(module->text);
    tn_text line = tn_line_from(at, end);
    TN_TRY(tn_llvm_index_nodes(module));
    if (tn_text_find(line, "invoke ") && tn_text_end(line) < end)
        line = tn_text_between(at, tn_text_end(tn_line_from(tn_text_end(line) + 1, end)));
    tn_text node = tn_llvm_node(module, field_of(line, "!dbg"));
    for (tn_llvm_token token = tn_llvm_lex(at, tn_text_end(line)); token.kind > TN_LLVM_BROKEN;
         token = tn_llvm_lex(tn_llvm_end(token), tn_text_end(line))) {
        if (tn_text_find(tn_llvm_node(module, token), "= !DILocalVariable(")) {
            node = tn_llvm_node(module, token);
            out->name = tn_text_unquote(tn_llvm_text(field_of(node, "name:")));
        }
    }
    out->line = number_of(node, "line:");
    out->own_line = own_line(function, line);
    out->column = number_of(node, "column:");
    if (!field_of(node, "file:").size)
        node = tn_llvm_node(module, field_of(node, "scope:"));
    out->file = tn_text_unquote(
        tn_llvm_text(field_of(tn_llvm_node(module, field_of(node, "file:")), "filename:")));
    return TN_OK;
}
