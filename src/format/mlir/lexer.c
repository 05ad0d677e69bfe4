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
    ['<'] = LONE,
    ['>'] = LONE,
    ['['] = LONE,
    [']'] = LONE,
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
        const char *next = at + TN_MIN(end - at, 16);
        for (unsigned mask = tn_scan_mask(at, end, "<>()[]{}\""); mask; mask &= mask - 1) {
            const char *found = at + __builtin_ctz(mask);
            if (*found == '<') {
                angles += !brackets;
            } else if (*found == '>') {
                if (!brackets && found[-1] != '-' && --angles == 0)
                    return found + 1;
            } else if (*found == '"') {
                next = tn_past_string(found + 1, end);
                break;
            } else if (*found == '(' || *found == '[' || *found == '{') {
                brackets++;
            } else if (brackets-- == 0) {
                return NULL;
            }
        }
        at = next;
    }
    return NULL;
}

static TN_INLINE const char *past_word(const char *at, const char *end, bool *has_dot) {
    at = tn_scan_word(at, end, has_dot);
    for (; at < end && classes[(uint8_t)*at] & IN_WORD; at++)
        *has_dot |= *at == '.';
    return at;
}

static TN_INLINE const char *past_name(const char *at, const char *end) {
    if (at < end && tn_is_digit(*at))
        return past(at, end, DIGIT);
    return past(at, end, IN_NAME);
}

// `stop` is NULL if the token is broken.
static TN_INLINE tn_mlir_token token_of(const char *at, const char *stop, uint8_t kind,
                                        bool starts_line) {
    return (tn_mlir_token){at, stop ? (uint32_t)(stop - at) : 1, 0, stop ? kind : TN_MLIR_BROKEN,
                           starts_line};
}

// Whatever takes a call is kept out of the common path, which then needs to save no registers.
static __attribute__((noinline)) tn_mlir_token lex_rest(const char *at, const char *end,
                                                        bool starts_line) {
    while (tn_text_starts(tn_text_between(at, end), "//")) {
        for (at = tn_scan_comment(at, end); at < end && classes[(uint8_t)*at] & GAP; at++)
            starts_line |= *at == '\n';
        if (at == end || *at != '/') {
            tn_mlir_token token = tn_mlir_lex(at, end);
            token.starts_line = starts_line;
            return token;
        }
    }
    const char *stop = at + 1;
    tn_text rest = tn_text_between(stop, end);
    switch (*at) {
    case '@':
        stop =
            tn_text_starts(rest, "\"") ? tn_past_string(stop + 1, end) : past(stop, end, IN_WORD);
        return token_of(at, stop, TN_MLIR_SYMBOL, starts_line);
    case '#':
    case '!':
        stop = past_name(stop, end);
        stop = stop < end && *stop == '<' ? past_body(stop, end) : stop;
        return token_of(at, stop, *at == '#' ? TN_MLIR_ATTRIBUTE : TN_MLIR_TYPE, starts_line);
    case '"': return token_of(at, tn_past_string(stop, end), TN_MLIR_STRING, starts_line);
    case '-':
        if (tn_text_starts(rest, ">"))
            return token_of(at, stop + 1, TN_MLIR_ARROW, starts_line);
        break;
    case '{':
        if (!tn_text_starts(rest, "-#"))
            break;
        stop = tn_text_find(rest, "#-}");
        return token_of(at, stop ? stop + 3 : NULL, TN_MLIR_RESOURCES, starts_line);
    default: break;
    }
    return token_of(at, *at > ' ' && *at != 0x7f ? stop : NULL, (uint8_t)*at, starts_line);
}

tn_mlir_token tn_mlir_lex(const char *at, const char *end) {
    bool starts_line = false, has_dot = false;
    at += at < end && *at == ' ';
    for (; at < end && classes[(uint8_t)*at] & GAP; at++)
        starts_line |= *at == '\n';
    if (at == end)
        return (tn_mlir_token){at, 0, 0, TN_MLIR_END, starts_line};
    uint8_t kind = (uint8_t)*at, class = classes[kind];
    const char *stop = at + 1;
    if (class & LONE)
        return (tn_mlir_token){at, 1, 0, kind, starts_line};
    if (class & LETTER) {
        stop = past_word(stop, end, &has_dot);
        kind = has_dot ? TN_MLIR_DOTTED : TN_MLIR_WORD;
    } else if ((kind == '%' || kind == '^') && stop < end && classes[(uint8_t)*stop] & IN_NAME) {
        stop = past_name(stop, end);
        kind = kind == '%' ? TN_MLIR_VALUE : TN_MLIR_LABEL;
    } else if (class & DIGIT) {
        stop = past(stop, end, LETTER | DIGIT | DOT);
        kind = TN_MLIR_NUMBER;
    } else {
        return lex_rest(at, end, starts_line);
    }
    return (tn_mlir_token){at, (uint32_t)(stop - at), 0, kind, starts_line};
}

tn_mlir_token tn_mlir_lex_piece(const char *at, const char *end, uint8_t previous) {
    bool follows_size =
        previous == TN_MLIR_NUMBER || previous == '?' || previous == '*' || previous == ']';
    if (follows_size && at < end && *at == 'x')
        return token_of(at, at + 1, 'x', false);
    at = past(at, end, GAP);
    while (tn_text_starts(tn_text_between(at, end), "//"))
        at = past(tn_scan_comment(at, end), end, GAP);
    if (at < end && (*at == '!' || *at == '#'))
        return token_of(at, past_name(at + 1, end), *at == '!' ? TN_MLIR_TYPE : TN_MLIR_ATTRIBUTE,
                        false);
    const char *digits_end = past(at, end, DIGIT);
    if (digits_end > at && digits_end < end && *digits_end == 'x')
        return token_of(at, digits_end, TN_MLIR_NUMBER, false);
    return tn_mlir_lex(at, end);
}
