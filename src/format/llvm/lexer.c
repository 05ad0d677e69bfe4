#include "format/llvm/lexer.h"
#include "support/scan.h"

enum { LETTER = 1, DIGIT = 2, MARK = 4, GAP = 8, IN_NAME = LETTER | DIGIT | MARK };

static const uint8_t classes[256] = {
    ['a' ... 'z'] = LETTER, ['A' ... 'Z'] = LETTER,
    ['_'] = LETTER,         [0x80 ... 0xff] = LETTER,
    ['0' ... '9'] = DIGIT,  ['.'] = MARK,
    ['$'] = MARK,           ['-'] = MARK,
    ['\\'] = MARK,          [' '] = GAP,
    ['\t'] = GAP,           ['\r'] = GAP,
    ['\n'] = GAP,           [';'] = GAP,
};

static inline const char *past_name(const char *at, const char *end) {
    at = tn_scan_word(at, end, &(bool){false});
    while (at < end && classes[(uint8_t)*at] & IN_NAME)
        at++;
    return at;
}

// `at` follows the opening quote. A quote inside is spelled in hexadecimal.
static const char *past_string(const char *at, const char *end) {
    const char *quote = memchr(at, '"', (size_t)(end - at));
    return quote ? quote + 1 : NULL;
}

static const char *past_gap(const char *at, const char *end) {
    for (;; at += 2) {
        while (at < end && classes[(uint8_t)*at] & GAP)
            at = *at == ';' ? tn_scan_comment(at, end) : at + 1;
        if (end - at < 2 || at[0] != '/' || at[1] != '*')
            return at;
        const char *close = tn_text_find(tn_text_between(at + 2, end), "*/");
        if (!close)
            return at;
        at = close;
    }
}

tn_llvm_token tn_llvm_lex(const char *at, const char *end) {
    at += at < end && *at == ' ';
    if (at < end && (classes[(uint8_t)*at] & GAP || *at == '/'))
        at = past_gap(at, end);
    if (at == end)
        return (tn_llvm_token){at, 0, TN_LLVM_END};
    uint32_t c = (uint8_t)*at, kind = c;
    const char *stop = at + 1;
    if (classes[c] & IN_NAME || c == '"' || c == '+') {
        stop = c == '"' ? past_string(stop, end) : past_name(stop, end);
        kind = c == '"'                                     ? TN_LLVM_STRING
               : classes[c] & DIGIT || c == '-' || c == '+' ? TN_LLVM_NUMBER
                                                            : TN_LLVM_WORD;
        if (kind == TN_LLVM_NUMBER && stop < end && *stop == '+' && (stop[-1] | 0x20) == 'e')
            stop = past_name(stop + 1, end);
        if (stop && stop < end && *stop == ':') {
            kind = TN_LLVM_LABEL;
            stop++;
        }
    } else if (c == '%' || c == '@') {
        kind = c == '%' ? TN_LLVM_LOCAL : TN_LLVM_GLOBAL;
        stop = stop < end && *stop == '"' ? past_string(stop + 1, end) : past_name(stop, end);
    } else if (c == '!' || c == '#') {
        kind = c == '!' ? TN_LLVM_META : TN_LLVM_HASH;
        stop = past_name(stop, end);
    }
    if (!stop || c < ' ' || c == 0x7f)
        return (tn_llvm_token){at, 1, TN_LLVM_BROKEN};
    return (tn_llvm_token){at, (uint32_t)(stop - at), kind};
}

const char *tn_llvm_skim(const char *at, const char *end) {
    for (size_t depth = 1; at && (at = tn_scan_for(at, end, "{}\";/")) < end;) {
        char c = *at++;
        if (c == '{')
            depth++;
        else if (c == '}' && --depth == 0)
            return at - 1;
        else if (c == '"')
            at = past_string(at, end);
        else if (c == ';' || (c == '/' && past_gap(at - 1, end) > at))
            at = past_gap(at - 1, end);
    }
    return NULL;
}
