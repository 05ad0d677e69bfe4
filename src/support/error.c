#include "support/error.h"

#include <stdarg.h>
#include <stdio.h>

void tn_error_set(tn_error *error, const char *at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->at = at;
}

tn_locator tn_locator_of(const char *file, tn_text text) {
    tn_text body = tn_text_between(tn_skip_bom(text), tn_text_end(text));
    return (tn_locator){file, body, body.data, 1};
}

tn_location tn_locate(tn_locator *locator, const char *at) {
    if (!tn_text_holds(locator->text, at))
        return (tn_location){.file = locator->file};
    const char *first = locator->text.data, *last = tn_text_end(locator->text);
    while (at < locator->line_start) {
        const char *newline = memrchr(first, '\n', (size_t)(locator->line_start - 1 - first));
        locator->line_start = newline ? newline + 1 : first;
        locator->line--;
    }
    const char *end;
    while ((end = memchr(locator->line_start, '\n', (size_t)(last - locator->line_start))) &&
           end < at) {
        locator->line_start = end + 1;
        locator->line++;
    }
    tn_text line = tn_text_between(locator->line_start, end ? end : last);
    line.size -= tn_text_ends(line, "\r");
    return (tn_location){locator->file, locator->line, (uint32_t)(at - line.data) + 1, line};
}
