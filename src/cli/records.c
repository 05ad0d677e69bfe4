// Text for other programs to read: JSON strings, and remarks as YAML.
#include "cli/cli.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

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

// ---- Remarks

// After a failure, nothing more is written.
typedef struct yaml_writer {
    yaml_emitter_t emitter;
    yaml_event_t event;
    bool has_failed;
} yaml_writer;

// Writes the event, given whether libyaml could make it.
static void emit(yaml_writer *out, int is_made) {
    if (is_made && out->has_failed)
        yaml_event_delete(&out->event);
    else
        out->has_failed |= !is_made || !yaml_emitter_emit(&out->emitter, &out->event);
}

// YAML is Unicode, so a byte that is not UTF-8 is taken for Latin-1.
static void put_scalar(yaml_writer *out, tn_text text, yaml_scalar_style_t style) {
    const unsigned char *bytes = (const unsigned char *)text.data;
    yaml_char_t *valid = malloc(2 * text.size + 1), *end = valid;
    for (size_t i = 0, size; valid && i < text.size; i += size ? size : 1) {
        size = bytes[i] < 0x80 ? 1 : sequence_size(bytes + i, text.size - i);
        yaml_char_t latin[] = {0xc0 | bytes[i] >> 6, 0x80 | (bytes[i] & 0x3f)};
        end = size ? mempcpy(end, bytes + i, size) : mempcpy(end, latin, sizeof latin);
    }
    emit(out, valid && yaml_scalar_event_initialize(&out->event, NULL, NULL, valid,
                                                    (int)(end - valid), true, true, style));
    free(valid);
}

static tn_text text_of(const char *string) { return (tn_text){string, strlen(string)}; }

static void put_word(yaml_writer *out, const char *word) {
    put_scalar(out, text_of(word), YAML_PLAIN_SCALAR_STYLE);
}

static bool has_apostrophe(tn_text text) { return text.size && memchr(text.data, '\'', text.size); }

// LLVM's reader strips single quotes but undoes no escapes, and loses the text of a block scalar.
// So an apostrophe is best written without quotes. Where YAML forbids that, or LLVM would strip the
// apostrophe, double quotes are left, which LLVM takes for part of the text.
static yaml_scalar_style_t style_for(tn_text text) {
    if (!has_apostrophe(text))
        return YAML_SINGLE_QUOTED_SCALAR_STYLE;
    bool needs_quotes = text.data[0] == '\'' || text.data[text.size - 1] == '\'' ||
                        memmem(text.data, text.size, ": ", 2) ||
                        memmem(text.data, text.size, " #", 2);
    return needs_quotes ? YAML_DOUBLE_QUOTED_SCALAR_STYLE : YAML_PLAIN_SCALAR_STYLE;
}

static void put_text(yaml_writer *out, const char *key, tn_text text) {
    put_word(out, key);
    put_scalar(out, text, style_for(text));
}

static void put_number(yaml_writer *out, const char *key, uint32_t number) {
    char digits[16];
    snprintf(digits, sizeof digits, "%" PRIu32, number);
    put_word(out, key);
    put_word(out, digits);
}

static void open_mapping(yaml_writer *out, const char *tag, yaml_mapping_style_t style) {
    emit(out, yaml_mapping_start_event_initialize(&out->event, NULL, (const yaml_char_t *)tag, !tag,
                                                  style));
}

static void close_mapping(yaml_writer *out) {
    emit(out, yaml_mapping_end_event_initialize(&out->event));
}

// The place in the source if the IR names one, and otherwise the place in the IR.
static void put_place(yaml_writer *out, tn_location location, tn_source origin) {
    if (!origin.line)
        origin = (tn_source){
            .file = text_of(location.file), .line = location.line, .column = location.column};
    put_word(out, "DebugLoc");
    open_mapping(out, NULL,
                 has_apostrophe(origin.file) ? YAML_BLOCK_MAPPING_STYLE : YAML_FLOW_MAPPING_STYLE);
    put_text(out, "File", origin.file);
    put_number(out, "Line", origin.line);
    put_number(out, "Column", origin.column);
    close_mapping(out);
}

static void put_arguments(yaml_writer *out, const tn_remark *remark) {
    put_word(out, "Args");
    emit(out, yaml_sequence_start_event_initialize(&out->event, NULL, NULL, true,
                                                   YAML_BLOCK_SEQUENCE_STYLE));
    open_mapping(out, NULL, YAML_BLOCK_MAPPING_STYLE);
    put_text(out, "String", text_of(remark->message));
    close_mapping(out);
    if (remark->cause.line) {
        char cause[32];
        snprintf(cause, sizeof cause, " at line %" PRIu32, remark->cause.line);
        open_mapping(out, NULL, YAML_BLOCK_MAPPING_STYLE);
        put_text(out, "Cause", text_of(cause));
        put_place(out, remark->cause, (tn_source){0});
        close_mapping(out);
    }
    emit(out, yaml_sequence_end_event_initialize(&out->event));
}

static void put_remark(yaml_writer *out, tn_remark remark) {
    emit(out, yaml_document_start_event_initialize(&out->event, NULL, NULL, NULL, false));
    open_mapping(out, remark.kind == TN_REMARK_PASSED ? "!Passed" : "!Missed",
                 YAML_BLOCK_MAPPING_STYLE);
    put_word(out, "Pass");
    put_word(out, remark.pass);
    put_text(out, "Name", (tn_text){remark.message, strcspn(remark.message, ":,")});
    put_place(out, remark.location, remark.source);
    put_text(out, "Function", remark.function.size ? remark.function : text_of("<module>"));
    put_arguments(out, &remark);
    close_mapping(out);
    emit(out, yaml_document_end_event_initialize(&out->event, false));
}

static int write_yaml(void *file, unsigned char *bytes, size_t size) {
    return write_target(file, (const char *)bytes, size);
}

bool put_remarks(target *file, const tn_module *module) {
    yaml_writer out = {0};
    if (!yaml_emitter_initialize(&out.emitter))
        return complain("out of memory");
    yaml_emitter_set_output(&out.emitter, write_yaml, file);
    yaml_emitter_set_unicode(&out.emitter, true);
    yaml_emitter_set_width(&out.emitter, -1);
    emit(&out, yaml_stream_start_event_initialize(&out.event, YAML_UTF8_ENCODING));
    for (size_t i = 0; i < tn_module_remark_count(module); i++)
        put_remark(&out, tn_module_remark(module, i));
    emit(&out, yaml_stream_end_event_initialize(&out.event));
    if (out.has_failed && out.emitter.error != YAML_WRITER_ERROR)
        complain("out of memory");
    yaml_emitter_delete(&out.emitter);
    return !out.has_failed;
}
