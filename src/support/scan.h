// Fast searches through text, for the lexers.
#ifndef TN_SUPPORT_SCAN_H
#define TN_SUPPORT_SCAN_H

#include "support/base.h"

#ifdef __SSE2__
#include <emmintrin.h>

// All ones in each byte that lies from `first` to `last`.
static inline __m128i tn_bytes_between(__m128i bytes, char first, char last) {
    return _mm_cmplt_epi8(_mm_sub_epi8(bytes, _mm_set1_epi8((char)(first + 128))),
                          _mm_set1_epi8((char)(last - first - 127)));
}

// All ones in each of the 16 places from `at` on where `part` may start, by its two ends.
static inline __m128i tn_bytes_starting(const char *at, tn_text part) {
    __m128i firsts = _mm_loadu_si128((const __m128i *)at);
    __m128i lasts = _mm_loadu_si128((const __m128i *)(at + part.size - 1));
    return _mm_and_si128(_mm_cmpeq_epi8(firsts, _mm_set1_epi8(*part.data)),
                         _mm_cmpeq_epi8(lasts, _mm_set1_epi8(part.data[part.size - 1])));
}

// Whether it may start in none of 64 places.
static inline bool tn_cannot_start(const char *at, tn_text part) {
    __m128i hits = _mm_setzero_si128();
    for (int offset = 0; offset < 64; offset += 16)
        hits = _mm_or_si128(hits, tn_bytes_starting(at + offset, part));
    return !_mm_movemask_epi8(hits);
}
#endif

// A bit for each of the 16 bytes at `at` that is in the literal `set`, but for those from `end` on.
static TN_INLINE unsigned tn_scan_mask(const char *at, const char *end, const char *set) {
    size_t size = strlen(set);
    unsigned mask = 0;
#ifdef __SSE2__
    if (end - at >= 16) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)at), hits = _mm_setzero_si128();
        for (size_t i = 0; i < size; i++)
            hits = _mm_or_si128(hits, _mm_cmpeq_epi8(bytes, _mm_set1_epi8(set[i])));
        return (unsigned)_mm_movemask_epi8(hits);
    }
#endif
    for (int i = 0; i < 16 && i < end - at; i++)
        for (size_t j = 0; j < size; j++)
            mask |= (unsigned)(at[i] == set[j]) << i;
    return mask;
}

// The first byte at or after `at` that is in the literal `set`, or `end`.
static TN_INLINE const char *tn_scan_for(const char *at, const char *end, const char *set) {
    for (; end - at >= 16; at += 16) {
        unsigned mask = tn_scan_mask(at, end, set);
        if (mask)
            return at + __builtin_ctz(mask);
    }
    unsigned mask = tn_scan_mask(at, end, set);
    return mask ? at + __builtin_ctz(mask) : end;
}

// Where `part` first stands in `text`, or NULL. Unlike memmem, it has nothing to set up.
static inline const char *tn_scan_text(tn_text text, tn_text part) {
    const char *at = text.data, *end = tn_text_end(text);
#ifdef __SSE2__
    for (; part.size && (size_t)(end - at) >= part.size + 15; at += 16) {
        while ((size_t)(end - at) >= part.size + 64 + 15 && tn_cannot_start(at, part))
            at += 64;
        for (unsigned mask = (unsigned)_mm_movemask_epi8(tn_bytes_starting(at, part)); mask;
             mask &= mask - 1)
            if (memcmp(at + __builtin_ctz(mask), part.data, part.size) == 0)
                return at + __builtin_ctz(mask);
    }
#endif
    for (; (size_t)(end - at) >= part.size; at++)
        if (!part.size || (*at == *part.data && memcmp(at, part.data, part.size) == 0))
            return at;
    return NULL;
}

// Passes letters, digits, underscores and dots, 16 at a time. It may stop early; the caller goes
// on.
static TN_INLINE const char *tn_scan_word(const char *at, const char *end, bool *has_dot) {
#ifdef __SSE2__
    for (unsigned length = 16; length == 16 && end - at >= 16; at += length) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)at);
        __m128i letters = tn_bytes_between(_mm_or_si128(bytes, _mm_set1_epi8(0x20)), 'a', 'z');
        __m128i dots = _mm_cmpeq_epi8(bytes, _mm_set1_epi8('.'));
        __m128i others = _mm_or_si128(tn_bytes_between(bytes, '0', '9'),
                                      _mm_cmpeq_epi8(bytes, _mm_set1_epi8('_')));
        __m128i all = _mm_or_si128(_mm_or_si128(letters, dots), others);
        length = (unsigned)__builtin_ctz(~(unsigned)_mm_movemask_epi8(all));
        *has_dot |= (_mm_movemask_epi8(dots) & ((1 << length) - 1)) != 0;
    }
#else
    (void)end;
    (void)has_dot;
#endif
    return at;
}

// The newline that ends the line at `at`, or `end`.
static inline const char *tn_scan_line(const char *at, const char *end) {
    const char *newline = memchr(at, '\n', (size_t)(end - at));
    return newline ? newline : end;
}

// A comment also ends at a lone carriage return.
static inline const char *tn_scan_comment(const char *at, const char *end) {
    return tn_scan_for(at, end, "\r\n");
}

// Passes one line ending of any kind, if there is one at `at`.
static inline const char *tn_past_line_end(const char *at, const char *end) {
    at += at < end && *at == '\r';
    return at + (at < end && *at == '\n');
}

static inline bool tn_is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }

#endif
