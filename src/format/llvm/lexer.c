#include "format/llvm/lexer.h"
#include "support/scan.h"

enum { IN_NAME = 1, GAP = 2 };

// clang-format off
static const uint8_t classes[256] = {
    ['a' ... 'z'] = IN_NAME, ['A' ... 'Z'] = IN_NAME, ['0' ... '9'] = IN_NAME, ['_'] = IN_NAME,
    [0x80 ... 0xff] = IN_NAME, ['.'] = IN_NAME, ['$'] = IN_NAME, ['-'] = IN_NAME, ['\\'] = IN_NAME,
    [' '] = GAP, ['\t'] = GAP, ['\r'] = GAP, ['\n'] = GAP,
};

// By first byte: the kind of a token that may be longer than that.
static const uint8_t starts[256] = {
    ['a' ... 'z'] = TN_LLVM_WORD, ['A' ... 'Z'] = TN_LLVM_WORD, [0x80 ... 0xff] = TN_LLVM_WORD,
    ['_'] = TN_LLVM_WORD, ['.'] = TN_LLVM_WORD, ['$'] = TN_LLVM_WORD, ['\\'] = TN_LLVM_WORD,
    ['0' ... '9'] = TN_LLVM_NUMBER, ['-'] = TN_LLVM_NUMBER, ['+'] = TN_LLVM_NUMBER,
    ['%'] = TN_LLVM_LOCAL, ['@'] = TN_LLVM_GLOBAL, ['"'] = TN_LLVM_STRING,
    ['!'] = TN_LLVM_META, ['#'] = TN_LLVM_HASH,
};
// clang-format on

static TN_INLINE const char *past_name(const char *at, const char *end) {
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
        while (at < end && (classes[(uint8_t)*at] & GAP || *at == ';'))
            at = *at == ';' ? tn_scan_comment(at, end) : at + 1;
        if (end - at < 2 || at[0] != '/' || at[1] != '*')
            return at;
        const char *close = tn_text_find(tn_text_between(at + 2, end), "*/");
        if (!close)
            return at;
        at = close;
    }
}

// Whatever takes a call is kept out of the common path, which then needs to save no registers.
static __attribute__((noinline)) tn_llvm_token lex_quoted(const char *at, const char *end) {
    const char *stop = past_string(at + 1 + (*at != '"'), end);
    if (!stop)
        return (tn_llvm_token){at, 1, TN_LLVM_BROKEN};
    bool is_label = *at == '"' && stop < end && *stop == ':';
    return (tn_llvm_token){at, (uint32_t)(stop - at) + is_label,
                           is_label     ? TN_LLVM_LABEL
                           : *at == '"' ? TN_LLVM_STRING
                           : *at == '%' ? TN_LLVM_LOCAL
                                        : TN_LLVM_GLOBAL};
}

static __attribute__((noinline)) tn_llvm_token lex_after_comment(const char *at, const char *end) {
    at = past_gap(at, end);
    return at < end && *at == '/' ? (tn_llvm_token){at, 1, '/'} : tn_llvm_lex(at, end);
}

tn_llvm_token tn_llvm_lex(const char *at, const char *end) {
    at += at < end && *at == ' ';
    while (at < end && classes[(uint8_t)*at] & GAP)
        at++;
    if (at == end)
        return (tn_llvm_token){at, 0, TN_LLVM_END};
    uint32_t c = (uint8_t)*at, kind = starts[c];
    const char *stop = at + 1;
    if (!kind)
        return c == ';' || c == '/'
                   ? lex_after_comment(at, end)
                   : (tn_llvm_token){at, 1, c < ' ' || c == 0x7f ? TN_LLVM_BROKEN : c};
    if (kind == TN_LLVM_STRING || (kind <= TN_LLVM_GLOBAL && stop < end && *stop == '"'))
        return lex_quoted(at, end);
    stop = past_name(stop, end);
    if (kind == TN_LLVM_NUMBER && stop < end && *stop == '+' && (stop[-1] | 0x20) == 'e')
        stop = past_name(stop + 1, end);
    if (stop < end && *stop == ':' && (kind == TN_LLVM_WORD || kind == TN_LLVM_NUMBER))
        return (tn_llvm_token){at, (uint32_t)(stop - at) + 1, TN_LLVM_LABEL};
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
