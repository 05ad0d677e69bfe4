// Text for other programs to read: quoted strings, and remarks as YAML.
#include "cli/cli.h"

#include <inttypes.h>
#include <string.h>

// The length of the valid UTF-8 sequence of several bytes at `at`, or 0.
static size_t sequence_size(const unsigned char *at, size_t left) {
    size_t size = *at >= 0xf5 ? 0 : *at >= 0xf0 ? 4 : *at >= 0xe0 ? 3 : *at >= 0xc2 ? 2 : 0;
    uint32_t code = *at & (0x7f >> size);
    for (size_t i = 1; i < size; i++) {
        if (i >= left || (at[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3f);
    }
    bool is_shortest = code >= (size == 4 ? 0x10000U : size == 3 ? 0x800U : 0xa0U);
    return is_shortest && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) &&
                   (code | 1) != 0xffff
               ? size
               : 0;
}

void put_quoted(FILE *out, tn_text text) {
    const unsigned char *bytes = (const unsigned char *)text.data;
    fputc('"', out);
    for (size_t i = 0, size; i < text.size; i += size ? size : 1) {
        size = bytes[i] >= ' ' && bytes[i] < 0x7f ? 1 : sequence_size(bytes + i, text.size - i);
        if (!size || bytes[i] == '"' || bytes[i] == '\\')
            fprintf(out, "\\u%04x", bytes[i]);
        else
            fwrite(bytes + i, 1, size, out);
    }
    fputc('"', out);
}

// LLVM's reader strips single quotes and undoes no escapes, so those are used wherever they can be.
static void put_scalar(FILE *out, tn_text text) {
    bool is_plain = true;
    for (size_t i = 0, size; i < text.size && is_plain; i += size) {
        const unsigned char *byte = (const unsigned char *)text.data + i;
        is_plain = (size = *byte >= ' ' && *byte < 0x7f ? *byte != '\''
                                                        : sequence_size(byte, text.size - i));
    }
    if (is_plain)
        fprintf(out, "'%.*s'", (int)text.size, text.size ? text.data : "");
    else
        put_quoted(out, text);
}

static tn_text text_of(const char *string) { return (tn_text){string, strlen(string)}; }

static void put_place(FILE *out, tn_location location, tn_source origin) {
    fputs("DebugLoc: { File: ", out);
    put_scalar(out, origin.line ? origin.file : text_of(location.file));
    fprintf(out, ", Line: %" PRIu32 ", Column: %" PRIu32 " }\n",
            origin.line ? origin.line : location.line,
            origin.line ? origin.column : location.column);
}

void put_remarks(FILE *out, const tn_module *module) {
    for (size_t i = 0; i < tn_module_remark_count(module); i++) {
        tn_remark remark = tn_module_remark(module, i);
        fprintf(out,
                "--- !%s\nPass: %s\nName: ", remark.kind == TN_REMARK_PASSED ? "Passed" : "Missed",
                remark.pass);
        put_scalar(out, (tn_text){remark.message, strcspn(remark.message, ":,")});
        fputc('\n', out);
        put_place(out, remark.location, remark.source);
        fputs("Function: ", out);
        put_scalar(out, remark.function.size ? remark.function : text_of("<module>"));
        fputs("\nArgs:\n  - String: ", out);
        put_scalar(out, text_of(remark.message));
        if (remark.cause.line) {
            fprintf(out, "\n  - Cause: ' at line %" PRIu32 "'\n    ", remark.cause.line);
            put_place(out, remark.cause, (tn_source){0});
        }
        fputs(remark.cause.line ? "...\n" : "\n...\n", out);
    }
}
