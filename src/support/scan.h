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
#endif

// The first of the four bytes in `set` at or after `at`, or `end`.
static inline const char *tn_scan_for(const char *at, const char *end, const char set[static 4]) {
#ifdef __SSE2__
    for (; end - at >= 16; at += 16) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)at), hits = _mm_setzero_si128();
        for (int i = 0; i < 4; i++)
            hits = _mm_or_si128(hits, _mm_cmpeq_epi8(bytes, _mm_set1_epi8(set[i])));
        unsigned mask = (unsigned)_mm_movemask_epi8(hits);
        if (mask)
            return at + __builtin_ctz(mask);
    }
#endif
    while (at < end && *at != set[0] && *at != set[1] && *at != set[2] && *at != set[3])
        at++;
    return at;
}

// The newline that ends the line at `at`, or `end`.
static inline const char *tn_scan_line(const char *at, const char *end) {
    const char *newline = memchr(at, '\n', (size_t)(end - at));
    return newline ? newline : end;
}

static inline bool tn_is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }

#endif
