#include "format/reading.h"
#include "support/scan.h"

tn_text tn_take_line(const char **placed, const char *at, const char *end, const char *comment) {
    const char *start = *placed, *stop = at;
    while (stop < end && tn_is_blank(*stop))
        stop++;
    if (stop < end && *stop == *comment && tn_text_starts(tn_text_between(stop, end), comment))
        stop = tn_scan_comment(stop, end);
    stop += stop < end && *stop == '\r';
    *placed = stop == end ? stop : *stop == '\n' ? stop + 1 : at;
    return tn_text_between(start, *placed);
}

tn_status tn_unexpected(tn_error *error, const char *at, const char *consumed, bool is_broken,
                        const char *wanted) {
    if (!at)
        return TN_FAIL(error, TN_ERROR_SYNTAX, consumed, "expected %s, but the input ends here", wanted);
    if (!is_broken)
        return TN_FAIL(error, TN_ERROR_SYNTAX, at, "expected %s", wanted);
    if (*at > ' ' && *at != 0x7f)
        return TN_FAIL(error, TN_ERROR_SYNTAX, at, "this is never closed");
    return TN_FAIL(error, TN_ERROR_SYNTAX, at, "byte 0x%02x cannot stand in text", *at);
}
