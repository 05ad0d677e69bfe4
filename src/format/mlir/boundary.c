// Where an operation ends, and which braces are regions, judged by looking a few tokens ahead.
#include "format/mlir/parser.h"
#include "support/scan.h"

static tn_mlir_token after(const tn_mlir_parser *p, tn_mlir_token token) {
    return tn_mlir_lex(tn_mlir_end(token), p->end);
}

// The operations that may go without their dialect's name in a function or a module.
static const char *full_name(tn_mlir_token word) {
    static const char *const names[] = {"func.return",
                                        "func.call",
                                        "func.func",
                                        "func.constant",
                                        "builtin.module",
                                        "func.call_indirect",
                                        "builtin.unrealized_conversion_cast"};
    for (size_t i = 0; i < TN_COUNT(names); i++)
        if (tn_mlir_is(word, strchr(names[i], '.') + 1))
            return names[i];
    return NULL;
}

const tn_role *tn_mlir_find_role(const tn_mlir_parser *p, tn_mlir_token name) {
    tn_text text = tn_text_unquote(tn_mlir_text(name));
    if (name.kind == TN_MLIR_WORD) {
        // Elsewhere another dialect may be the default, with a `call` of its own.
        const char *full = full_name(name);
        if (!full || (!p->scope->is_modelled && !tn_mlir_is(name, "func")))
            return NULL;
        text = tn_text_of(full);
    }
    return tn_roles_find(&p->vocabulary->operations, text);
}

static bool is_generic_name(const tn_mlir_parser *p, tn_mlir_token token) {
    return token.kind == TN_MLIR_STRING && memchr(token.start, '.', token.size) &&
           after(p, token).kind == '(';
}

// Whether `token` starts `%a, %b:2 = name`.
static bool starts_results(const tn_mlir_parser *p, tn_mlir_token token) {
    bool starts_line = token.starts_line;
    // Nearly always it is spelled `%name = dialect.op`, which can be told without lexing.
    const char *name = tn_mlir_end(token) + 3;
    bool has_dot = false;
    if (token.kind == TN_MLIR_VALUE && p->end - tn_mlir_end(token) > 4 &&
        memcmp(name - 3, " = ", 3) == 0 && *name >= 'a' && *name <= 'z')
        tn_scan_word(name, p->end, &has_dot);
    if (has_dot)
        return true;
    for (;; token = after(p, token)) {
        if (token.kind != TN_MLIR_VALUE)
            return false;
        token = after(p, token);
        if (token.kind == ':') {
            token = after(p, token);
            if (token.kind != TN_MLIR_NUMBER)
                return false;
            token = after(p, token);
        }
        if (token.kind != ',')
            break;
    }
    if (token.kind != '=')
        return false;
    token = after(p, token);
    if (token.kind == TN_MLIR_WORD)
        return full_name(token) || (starts_line && !p->scope->is_modelled);
    return token.kind == TN_MLIR_DOTTED || is_generic_name(p, token);
}

// The token after the parentheses that start at `token`.
static tn_mlir_token past_parentheses(const tn_mlir_parser *p, tn_mlir_token token) {
    const char *next = tn_scan_for(token.start + 1, p->end, "()\"/^");
    if (next < p->end && *next == ')')
        return tn_mlir_lex(next + 1, p->end);
    for (size_t depth = 0; token.kind != TN_MLIR_END && token.kind != TN_MLIR_BROKEN;) {
        depth += (size_t)(token.kind == '(') - (token.kind == ')');
        token = after(p, token);
        if (depth == 0 || token.kind == TN_MLIR_LABEL)
            break;
    }
    return token;
}

// A successor too can stand before a colon, and then a type follows.
static bool starts_block(const tn_mlir_parser *p, tn_mlir_token label) {
    tn_mlir_token token = after(p, label);
    if (token.kind == '(')
        token = past_parentheses(p, token);
    if (token.kind != ':')
        return false;
    token = after(p, token);
    if (token.kind == '(' || token.kind == TN_MLIR_TYPE)
        return false;
    return token.kind != TN_MLIR_WORD || full_name(token) || label.starts_line;
}

static bool expects_more(uint8_t kind) {
    switch (kind) {
    case ',':
    case '=':
    case ':':
    case '<':
    case TN_MLIR_ARROW: return true;
    default: return false;
    }
}

bool tn_mlir_at_boundary(const tn_mlir_parser *p, uint8_t previous, bool closed) {
    tn_mlir_token token = p->token;
    if (expects_more(previous))
        return false;
    bool apart = closed || token.starts_line || previous == '}';
    switch (token.kind) {
    case TN_MLIR_VALUE: return starts_results(p, token);
    case TN_MLIR_LABEL: return starts_block(p, token);
    case TN_MLIR_DOTTED: return apart;
    case TN_MLIR_STRING: return apart && is_generic_name(p, token);
    case TN_MLIR_WORD:
        if (apart && full_name(token))
            return true;
        // In an unknown region any word may name an operation. Only a modelled one must not
        // swallow it; to an unknown one it adds nothing.
        return closed && token.starts_line && !p->scope->is_modelled && previous != '}' &&
               !tn_mlir_is(token, "loc");
    case TN_MLIR_ATTRIBUTE:
    case TN_MLIR_TYPE: return p->aliases && !p->scope->outer && after(p, token).kind == '=';
    case TN_MLIR_RESOURCES: return true;
    default: return false;
    }
}

bool tn_mlir_at_region(const tn_mlir_parser *p, const tn_role *role, tn_mlir_token previous,
                       uint32_t depth) {
    if (tn_mlir_is(previous, "attributes"))
        return false;
    // A function's attributes stand before its body, and those of a branch or a loop after it.
    bool expected = role && depth == 0 &&
                    (role->kind == TN_KIND_FUNCTION ||
                     (tn_kind_is_structured(role->kind) && previous.kind != '}'));
    // Taking an empty dictionary, or one unit attribute, for a region does no harm here.
    bool possible = !role && depth == 0;
    tn_mlir_token first = after(p, p->token);
    switch (first.kind) {
    case TN_MLIR_LABEL: return true;
    case TN_MLIR_VALUE: return expected || starts_results(p, first);
    case TN_MLIR_STRING: return is_generic_name(p, first);
    case TN_MLIR_END:
    case '}': return expected || possible;
    case TN_MLIR_WORD:
    case TN_MLIR_DOTTED: break;
    default: return expected;
    }
    tn_mlir_token second = after(p, first);
    if (second.kind == '=' || second.kind == ',')
        return false;
    if (second.kind == '}' || (second.kind == ':' && first.kind == TN_MLIR_WORD))
        return expected || (possible && first.kind == TN_MLIR_DOTTED);
    return true;
}
