#include "format/reading.h"
#include "support/scan.h"

tn_text tn_take_line(const char **placed, const char *at, const char *end, const char *comment) {
    const char *start = *placed, *stop = at;
    if (at < end && *at == '\n')
        return tn_text_between(start, *placed = at + 1);
    while (stop < end && (*stop == ' ' || *stop == '\t'))
        stop++;
    if (stop < end && *stop == *comment && tn_text_starts(tn_text_between(stop, end), comment))
        stop = tn_scan_comment(stop, end);
    const char *next = tn_past_line_end(stop, end);
    *placed = stop == end || next > stop ? next : at;
    return tn_text_between(start, *placed);
}

tn_status tn_unexpected(tn_error *error, const char *at, const char *consumed, bool is_broken,
                        const char *wanted) {
    if (!at)
        return TN_FAIL(error, TN_ERROR_SYNTAX, consumed, "expected %s, but the input ends here",
                       wanted);
    if (!is_broken)
        return TN_FAIL(error, TN_ERROR_SYNTAX, at, "expected %s", wanted);
    if (*at > ' ' && *at != 0x7f)
        return TN_FAIL(error, TN_ERROR_SYNTAX, at, "this is never closed");
    return TN_FAIL(error, TN_ERROR_SYNTAX, at, "byte 0x%02x cannot stand in text", *at);
}

tn_text tn_line_from(const char *at, const char *end) {
    enum { LONGEST_LINE = 1 << 14 };
    return tn_text_between(at, tn_scan_line(at, at + TN_MIN(end - at, LONGEST_LINE)));
}

static uint32_t take_number(const char **at, const char *end) {
    const char *digits = *at += *at < end && **at == ':';
    while (*at < end && tn_is_digit(**at))
        ++*at;
    uint32_t number = tn_text_number(tn_text_between(digits, *at));
    return number == TN_NONE ? 0 : number;
}

bool tn_read_place(tn_text text, tn_source *out) {
    const char *at = text.data, *end = tn_text_end(text);
    for (const char *quote; !out->line && (quote = memchr(at, '"', (size_t)(end - at))) &&
                            (at = tn_past_string(quote + 1, end));) {
        out->file = tn_text_between(quote + 1, at - 1);
        out->line = take_number(&at, end);
        out->column = take_number(&at, end);
    }
    return out->line;
}

const char *tn_past_string(const char *at, const char *end) {
    while ((at = tn_scan_for(at, end, "\"\\\n")) < end && *at == '\\' && at + 1 < end)
        at += 2;
    return at < end && *at == '"' ? at + 1 : NULL;
}

const char *tn_past_comment(const char *at, const char *end, bool blocks) {
    if (tn_text_starts(tn_text_between(at, end), "//"))
        return tn_scan_comment(at, end);
    for (size_t depth = 0; blocks && at < end; at++) {
        tn_text rest = tn_text_between(at, end);
        int change = tn_text_starts(rest, "/*") - tn_text_starts(rest, "*/");
        at += change != 0;
        if ((depth += change) == 0)
            return at + (change != 0);
    }
    return blocks ? NULL : at;
}

const char *tn_skim_braces(const char *at, const char *end, bool blocks) {
    for (size_t depth = 1; at && (at = tn_scan_for(at, end, "{}\"/")) < end;) {
        char c = *at++;
        if (c == '{') {
            depth++;
        } else if (c == '}' && --depth == 0) {
            return at - 1;
        } else if (c == '"') {
            at = tn_past_string(at, end);
        } else if (c == '/') {
            const char *after = tn_past_comment(at - 1, end, blocks);
            at = after == at - 1 ? at : after;
        }
    }
    return NULL;
}

bool tn_triple_has_system(tn_text triple) {
    static const char *const systems[] = {"-linux",     "-darwin",  "-macos",   "-ios",
                                          "-windows",   "-freebsd", "-netbsd",  "-openbsd",
                                          "-solaris",   "-aix",     "-fuchsia", "-haiku",
                                          "-dragonfly", "-hurd",    "-illumos"};
    // WebAssembly has a small stack under any system.
    for (size_t i = 0; i < TN_COUNT(systems) && !tn_text_find(triple, "wasm"); i++)
        if (tn_text_find(triple, systems[i]))
            return true;
    return false;
}
