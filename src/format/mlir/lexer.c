#include "format/mlir/lexer.h"
#include "format/reading.h"
#include "support/scan.h"

enum { LETTER = 1, DIGIT = 2, DOT = 4, DOLLAR = 8, DASH = 16, GAP = 32, LONE = 64 };
enum { IN_WORD = LETTER | DIGIT | DOT | DOLLAR, IN_NAME = IN_WORD | DASH };

// Bytes beyond ASCII count as letters, so that they stay in one piece.
static const uint8_t classes[256] = {
    ['a' ... 'z'] = LETTER,
    ['A' ... 'Z'] = LETTER,
    ['_'] = LETTER,
    [0x80 ... 0xff] = LETTER,
    ['0' ... '9'] = DIGIT,
    ['.'] = DOT,
    ['$'] = DOLLAR,
    ['-'] = DASH,
    [' '] = GAP,
    ['\t'] = GAP,
    ['\r'] = GAP,
    ['\n'] = GAP,
    ['/'] = GAP,
    ['('] = LONE,
    [')'] = LONE,
    ['}'] = LONE,
    [','] = LONE,
    [':'] = LONE,
    ['='] = LONE,
};

static const char *past(const char *at, const char *end, unsigned wanted) {
    while (at < end && classes[(uint8_t)*at] & wanted)
        at++;
    return at;
}

// A dialect's type or attribute may hold anything between its angle brackets.
static const char *past_body(const char *at, const char *end) {
    for (size_t angles = 0, brackets = 0; at && at < end;) {
        char c = *at++;
        if (c == '"')
            at = tn_past_string(at, end);
        else if (c == '-' && at < end && *at == '>')
            at++;
        else if (c == '(' || c == '[' || c == '{')
            brackets++;
        else if ((c == ')' || c == ']' || c == '}') && brackets-- == 0)
            return NULL;
        else if (c == '<' && !brackets)
            angles++;
        else if (c == '>' && !brackets && --angles == 0)
            return at;
    }
    return NULL;
}

static inline const char *past_word(const char *at, const char *end, bool *has_dot) {
    at = tn_scan_word(at, end, has_dot);
    for (; at < end && classes[(uint8_t)*at] & IN_WORD; at++)
        *has_dot |= *at == '.';
    return at;
}

static inline const char *past_name(const char *at, const char *end) {
    if (at < end && tn_is_digit(*at))
        return past(at, end, DIGIT);
    return past(past_word(at, end, &(bool){false}), end, IN_NAME);
}

static inline const char *past_token(const char *at, const char *end, uint8_t *kind) {
    char c = *at++, next = at < end ? *at : '\0';
    if (classes[(uint8_t)c] & LETTER) {
        bool has_dot = false;
        at = past_word(at, end, &has_dot);
        *kind = has_dot ? TN_MLIR_DOTTED : TN_MLIR_WORD;
        return at;
    }
    switch (c) {
    case '%':
    case '^':
        if (!(classes[(uint8_t)next] & IN_NAME))
            break;
        *kind = c == '%' ? TN_MLIR_VALUE : TN_MLIR_LABEL;
        return past_name(at, end);
    case '@':
        *kind = TN_MLIR_SYMBOL;
        return next == '"' ? tn_past_string(at + 1, end) : past(at, end, IN_WORD);
    case '#':
    case '!':
        *kind = c == '#' ? TN_MLIR_ATTRIBUTE : TN_MLIR_TYPE;
        at = past_name(at, end);
        return at < end && *at == '<' ? past_body(at, end) : at;
    case '"': *kind = TN_MLIR_STRING; return tn_past_string(at, end);
    case '0' ... '9': *kind = TN_MLIR_NUMBER; return past(at, end, LETTER | DIGIT | DOT);
    case '-':
        if (next != '>')
            break;
        *kind = TN_MLIR_ARROW;
        return at + 1;
    case '{':
        if (!tn_text_starts(tn_text_between(at, end), "-#"))
            break;
        *kind = TN_MLIR_RESOURCES;
        at = tn_text_find(tn_text_between(at, end), "#-}");
        return at ? at + 3 : NULL;
    default: break;
    }
    *kind = (uint8_t)c;
    return c > ' ' && c != 0x7f ? at : NULL;
}

tn_mlir_token tn_mlir_lex(const char *at, const char *end) {
    bool starts_line = false;
    at += at < end && *at == ' ';
    for (; at < end && classes[(uint8_t)*at] & GAP; at++) {
        if (*at == '/' && (at + 1 == end || at[1] != '/'))
            break;
        if (*at == '/')
            at = tn_scan_comment(at, end) - 1;
        starts_line |= *at == '\n';
    }
    if (at == end)
        return (tn_mlir_token){at, 0, 0, TN_MLIR_END, starts_line};
    uint8_t kind = (uint8_t)*at;
    const char *stop = classes[kind] & LONE ? at + 1 : past_token(at, end, &kind);
    if (!stop)
        return (tn_mlir_token){at, 1, 0, TN_MLIR_BROKEN, starts_line};
    return (tn_mlir_token){at, (uint32_t)(stop - at), 0, kind, starts_line};
}
