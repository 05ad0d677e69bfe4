// `uselistorder` directives, which are read past and dropped from output that has changed.
#include "format/llvm/parser.h"
#include "support/scan.h"

// The first directive in `text`, with its line if it has one to itself. Empty if there is none,
// or if it is malformed.
static tn_text find_use_order(tn_text text) {
    const char *end = tn_text_end(text);
    tn_llvm_token token = tn_llvm_lex(text.data, end);
    while (token.kind != TN_LLVM_END && !tn_llvm_is(token, "uselistorder") &&
           !tn_llvm_is(token, "uselistorder_bb"))
        token = tn_llvm_lex(tn_llvm_end(token), end);
    const char *start = token.start;
    while (token.size && start > text.data && tn_is_blank(start[-1]))
        start--;
    int braces = 0;
    // The order is the first group of braces that starts with a number.
    for (bool is_order = false; !(is_order && token.kind == '}');) {
        if (token.kind == TN_LLVM_END || token.kind == '=' || tn_llvm_is(token, "define") ||
            (is_order && token.kind != TN_LLVM_NUMBER && token.kind != ',') ||
            (token.kind == '}' && braces == 0))
            return (tn_text){tn_llvm_end(token), 0};
        braces += (token.kind == '{') - (token.kind == '}');
        tn_llvm_token next = tn_llvm_lex(tn_llvm_end(token), end);
        is_order |= token.kind == '{' && next.kind == TN_LLVM_NUMBER;
        token = next;
    }
    bool has_line = start == text.data || start[-1] == '\n';
    return has_line ? tn_take_line(&start, tn_llvm_end(token), end, ";")
                    : tn_text_between(start, tn_llvm_end(token));
}

tn_status tn_llvm_skip_use_orders(tn_llvm_parser *p) {
    while (tn_llvm_is(p->token, "uselistorder")) {
        tn_text order = find_use_order(tn_text_between(p->token.start, p->end));
        if (!order.size)
            return TN_LLVM_FAIL(p, p->token.start, "expected a value and an order of its uses");
        tn_llvm_seek(p, tn_text_end(order));
    }
    return TN_OK;
}

// An order of uses must list them all, and an edit in one function changes the uses of globals.
tn_status tn_llvm_drop_use_orders(const tn_module *module, tn_arena *arena, tn_texts *pieces) {
    if (!tn_scan_text(module->text, tn_text_of("uselistorder")))
        return TN_OK;
    tn_texts kept = {0};
    TN_EACH (piece, *pieces) {
        for (tn_text rest = *piece; rest.size;) {
            tn_text order = find_use_order(rest);
            TN_PUSH(arena, kept, tn_text_between(rest.data, order.data));
            rest = tn_text_between(tn_text_end(order), tn_text_end(rest));
        }
    }
    *pieces = kept;
    return TN_OK;
}
