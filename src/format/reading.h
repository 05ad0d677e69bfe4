// What the readers share.
#ifndef TN_FORMAT_READING_H
#define TN_FORMAT_READING_H

#include "format/writer.h"
#include "model/model.h"

// Takes the text from `*placed` to `at`, and on to the end of that line unless code follows there.
tn_text tn_take_line(const char **placed, const char *at, const char *end, const char *comment);

// Fails because of the token at `at`, or if that is NULL because the text ends after `consumed`.
tn_status tn_unexpected(tn_error *error, const char *at, const char *consumed, bool is_broken,
                        const char *wanted);

// The rest of the line from `at`, or the start of a very long one.
tn_text tn_line_from(const char *at, const char *end);

// Reads the first `"file":line:column` in `text`.
bool tn_read_place(tn_text text, tn_source *out);

// ---- For formats with C's strings and comments. Each gives NULL for what never ends.

// `at` follows the opening quote.
const char *tn_past_string(const char *at, const char *end);

// Gives `at` if no comment starts there. `blocks` allows `/* */`, which nests.
const char *tn_past_comment(const char *at, const char *end, bool blocks);

// The `}` that closes the `{` before `at`.
const char *tn_skim_braces(const char *at, const char *end, bool blocks);

// Whether a target triple names an operating system whose threads have large stacks.
bool tn_triple_has_system(tn_text triple);

#endif
