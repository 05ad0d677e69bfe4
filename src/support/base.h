// What every file uses: status handling and borrowed text.
#ifndef TN_SUPPORT_BASE_H
#define TN_SUPPORT_BASE_H

#include <assert.h>
#include <string.h>
#include <tenure/tenure.h>

#define TN_NONE UINT32_MAX
#define TN_COUNT(array) (sizeof(array) / sizeof *(array))
#define TN_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TN_MAX(a, b) ((a) > (b) ? (a) : (b))
#define TN_INLINE inline __attribute__((always_inline))
#define TN_PRINTF(string, first) __attribute__((format(printf, string, first)))

// Returns from the calling function if `call` fails.
#define TN_TRY(call)                                                                               \
    do {                                                                                           \
        tn_status status_ = (call);                                                                \
        if (__builtin_expect(status_ != TN_OK, 0))                                                 \
            return status_;                                                                        \
    } while (0)

// The arguments that print `text` under "%.*s".
#define TN_SHOW(text) (int)TN_MIN((text).size, (size_t)1 << 30), (text).data

static inline tn_text tn_text_of(const char *string) { return (tn_text){string, strlen(string)}; }

static inline tn_text tn_text_between(const char *start, const char *end) {
    return (tn_text){start, (size_t)(end - start)};
}

static inline const char *tn_text_end(tn_text text) { return text.data + text.size; }

static inline bool tn_text_equal(tn_text a, tn_text b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool tn_text_is(tn_text text, const char *string) {
    return tn_text_equal(text, tn_text_of(string));
}

static inline bool tn_text_starts(tn_text text, const char *prefix) {
    size_t size = strlen(prefix);
    return text.size >= size && memcmp(text.data, prefix, size) == 0;
}

static inline bool tn_text_ends(tn_text text, const char *suffix) {
    size_t size = strlen(suffix);
    return text.size >= size && memcmp(tn_text_end(text) - size, suffix, size) == 0;
}

static inline const char *tn_text_find(tn_text text, const char *part) {
    return text.size ? memmem(text.data, text.size, part, strlen(part)) : NULL;
}

static inline tn_text tn_text_unquote(tn_text text) {
    bool quoted = text.size >= 2 && text.data[0] == '"';
    return quoted ? (tn_text){text.data + 1, text.size - 2} : text;
}

static inline bool tn_ends_line(char c) { return c == '\n' || c == '\r'; }
static inline bool tn_is_digit(char c) { return c >= '0' && c <= '9'; }

// The number that `text` spells in decimal, or TN_NONE if it is anything else or too large.
static inline uint32_t tn_text_number(tn_text text) {
    if (text.size == 0 || text.size > 9)
        return TN_NONE;
    uint32_t number = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (!tn_is_digit(text.data[i]))
            return TN_NONE;
        number = number * 10 + (uint32_t)(text.data[i] - '0');
    }
    return number;
}

#endif
