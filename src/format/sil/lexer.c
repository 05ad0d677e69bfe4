#include "format/sil/parser.h"
#include "support/scan.h"

static bool is_letter(char c) {
    return (unsigned)((c | 0x20) - 'a') < 26 || tn_is_digit(c) || c == '_' || c == '`' ||
           (uint8_t)c >= 0x80;
}

static const char *past_word(const char *at, const char *end, bool is_symbol) {
    while (at < end && (is_letter(*at) || (is_symbol && (*at == '$' || *at == '.'))))
        at++;
    return at;
}

tn_sil_token tn_sil_lex(const char *at, const char *end) {
    bool starts_line = false;
    for (const char *after; at < end; at++) {
        if (*at == '/' && (after = tn_past_comment(at, end, true)) != at) {
            if (!after)
                return (tn_sil_token){at, 1, 0, TN_SIL_BROKEN, starts_line};
            at = after - 1;
        } else if (*at == '\n' || *at == '\r') {
            starts_line = true;
        } else if (!tn_is_blank(*at)) {
            break;
        }
    }
    if (at == end)
        return (tn_sil_token){at, 0, 0, TN_SIL_END, true};
    uint8_t kind = (uint8_t)*at;
    const char *stop = at + 1;
    bool has_name = stop < end && (is_letter(*stop) || *stop == '$');
    if (is_letter(*at) || (kind == '%' && has_name) || (kind == '@' && has_name)) {
        stop = past_word(stop, end, kind == '@');
        kind = kind == '%' ? TN_SIL_VALUE : kind == '@' ? TN_SIL_AT : TN_SIL_WORD;
    } else if (kind == '"') {
        stop = tn_past_string(stop, end);
        kind = TN_SIL_STRING;
    } else if (kind == '-' && stop < end && *stop == '>') {
        stop++;
        kind = TN_SIL_ARROW;
    } else if (kind < ' ' || kind == 0x7f) {
        stop = NULL;
    }
    return stop ? (tn_sil_token){at, (uint32_t)(stop - at), 0, kind, starts_line}
                : (tn_sil_token){at, 1, 0, TN_SIL_BROKEN, starts_line};
}

void tn_sil_seek(tn_sil_lexer *l, const char *at) {
    l->consumed = at;
    l->token = tn_sil_lex(at, l->end);
}

void tn_sil_lexer_init(tn_sil_lexer *l, tn_text text, tn_arena *scratch, tn_error *error) {
    *l = (tn_sil_lexer){.scratch = scratch, .error = error, .end = tn_text_end(text)};
    tn_sil_seek(l, tn_skip_bom(text));
}

tn_status tn_sil_unexpected(tn_sil_lexer *l, const char *wanted) {
    return tn_unexpected(l->error, l->token.kind == TN_SIL_END ? NULL : l->token.start, l->consumed,
                         l->token.kind == TN_SIL_BROKEN, wanted);
}

static bool joins_lines(uint8_t kind) {
    return kind == ',' || kind == ':' || kind == '=' || kind == TN_SIL_ARROW;
}

// Angle brackets may be operators too, so they cannot hold a line open.
tn_status tn_sil_read_line(tn_sil_lexer *l, bool to_brace) {
    uint32_t first = l->tokens.count, brackets = 0, angles = 0;
    bool is_label = l->token.kind == TN_SIL_WORD && !to_brace;
    for (uint8_t last = '=';;) {
        uint8_t kind = l->token.kind;
        bool is_open = brackets || joins_lines(last);
        if (l->tokens.count > first && !is_open &&
            (kind == '}' || (l->token.starts_line && !joins_lines(kind))))
            return TN_OK;
        if (kind <= TN_SIL_BROKEN || (!brackets && (kind == ')' || kind == ']' || kind == '}')))
            return tn_sil_unexpected(l,
                                     brackets ? "a closing bracket" : "an instruction or its rest");
        if (to_brace && kind == '{' && !brackets && last != '$' &&
            tn_sil_lex(l->token.start + 1, l->end).starts_line)
            return TN_OK;
        brackets -= kind == ')' || kind == ']' || kind == '}';
        angles -= angles && kind == '>';
        if (brackets + angles > TN_MAX_NESTING)
            return TN_FAIL(l->error, TN_ERROR_SYNTAX, l->token.start,
                           "brackets are nested more than %d deep", TN_MAX_NESTING);
        TN_PUSH(l->scratch, l->tokens,
                (tn_sil_token){l->token.start, l->token.size, (uint16_t)(brackets + angles), kind});
        is_label &=
            l->tokens.count == first + 1 || brackets || kind == '(' || kind == ')' || kind == ':';
        brackets += kind == '(' || kind == '[' || kind == '{';
        angles += kind == '<';
        tn_sil_seek(l, tn_sil_end(l->token));
        // A block's header is a name, perhaps with arguments, and a colon.
        if (is_label && kind == ':' && !brackets && l->token.kind != '$')
            return TN_OK;
        last = kind;
    }
}

const tn_sil_token *tn_sil_find(tn_sil_tokens tokens, const char *word) {
    const tn_sil_token *token = tokens.first;
    while (token < tokens.end && (token->depth > tokens.first->depth || !tn_sil_is(*token, word)))
        token++;
    return token;
}

tn_sil_tokens tn_sil_type_at(const tn_sil_token *first, const tn_sil_token *end) {
    static const char *const enders[] = {"to", "on", "of", "with", "as", "withoutActuallyEscaping"};
    for (const tn_sil_token *token = first; token < end; token++) {
        bool ends = token->depth < first->depth;
        if (token->depth == first->depth) {
            ends = token->kind == ',' || token->kind == TN_SIL_VALUE;
            for (size_t i = 0; token->kind == TN_SIL_WORD && i < TN_COUNT(enders); i++)
                ends |= token > first && token[-1].kind != '.' && tn_sil_is(*token, enders[i]);
        }
        if (ends)
            return (tn_sil_tokens){first, token};
    }
    return (tn_sil_tokens){TN_MIN(first, end), end};
}
