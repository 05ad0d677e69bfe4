// Errors as values, and positions as lines and columns.
#ifndef TN_SUPPORT_ERROR_H
#define TN_SUPPORT_ERROR_H

#include "support/base.h"

typedef struct tn_error {
    const char *at; // Points into the input, or is NULL.
    char message[320];
} tn_error;

void tn_error_set(tn_error *error, const char *at, const char *format, ...) TN_PRINTF(3, 4);

// Records an error, and is `status`.
#define TN_FAIL(error, status, at, ...) (tn_error_set(error, at, __VA_ARGS__), status)

// Finds positions in a text. Each search starts where the last one ended.
typedef struct tn_locator {
    const char *file;
    tn_text text;
    const char *line_start;
    uint32_t line;
} tn_locator;

tn_locator tn_locator_of(const char *file, tn_text text);

// A position outside the text gives line 0.
tn_location tn_locate(tn_locator *locator, const char *at);

static inline bool tn_text_holds(tn_text text, const char *at) {
    return at && (uintptr_t)at - (uintptr_t)text.data <= text.size;
}

// Where `text` starts once a byte-order mark is passed.
static inline const char *tn_skip_bom(tn_text text) {
    return text.data + (tn_text_starts(text, "\xef\xbb\xbf") ? 3 : 0);
}

#endif
