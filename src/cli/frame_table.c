// Writes the frames that a compiler makes, as tables that fit the terminal or as JSON.
#include "cli/frame_layout.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

enum { USUAL_WIDTH = 100, LEAST_WIDTH = 50, NUMBERS_WIDTH = 17, GAP = 2 };

static size_t terminal_width(FILE *out) {
    const char *columns = getenv("COLUMNS");
    struct winsize size = {0};
    long width = columns ? strtol(columns, NULL, 10) : 0;
    if (width <= 0 && ioctl(fileno(out), TIOCGWINSZ, &size) == 0)
        width = size.ws_col;
    return width <= 0 ? USUAL_WIDTH : width < LEAST_WIDTH ? LEAST_WIDTH : (size_t)width;
}

// ---- Making text fit

static bool starts_character(char byte) { return (byte & 0xc0) != 0x80; }

static size_t width_of(const char *text) {
    size_t width = 0;
    for (; *text; text++)
        width += starts_character(*text);
    return width;
}

static const char *past_characters(const char *text, size_t count) {
    while (*text && (!starts_character(*text) || count-- > 0))
        text++;
    return text;
}

// `text` with an ellipsis for all template arguments that are more than `kept` deep.
static const char *fold_templates(workspace *work, const char *text, size_t kept) {
    char *made = allocate(work, strlen(text) + 1, 1 + strlen("…")), *end = made;
    size_t depth = 0;
    for (; *text; text++) {
        depth -= *text == '>' && depth > 0;
        if (depth <= kept)
            *end++ = *text;
        if (*text == '<' && depth++ == kept)
            end = stpcpy(end, "…");
    }
    return depth ? NULL : made; // It has an operator such as `<`.
}

// Template arguments go first, and then the middle.
static const char *fit(workspace *work, const char *text, size_t width) {
    for (size_t kept = 3; kept-- > 0 && width_of(text) > width;) {
        const char *folded = fold_templates(work, text, kept);
        text = folded ? folded : text;
    }
    size_t whole = width_of(text), head = width / 2;
    if (whole <= width)
        return text;
    return print(work, "%.*s…%s", (int)(past_characters(text, head) - text), text,
                 past_characters(text, whole - (width - head - 1)));
}

// ---- The table

static const char *label_of(workspace *work, const frame_part *part) {
    const char *name = strcmp(part->kind, "promise") == 0 ? "the promise"
                       : strcmp(part->kind, "child") == 0
                           ? print(work, "the frame of %s", part->name)
                       : *part->name ? part->name
                                     : part->kind;
    return print(work, "%s%s%s%s", part->is_shared ? "(shared) " : "", name,
                 *part->type ? ": " : "", part->type);
}

static const char *place_of(workspace *work, const frame_part *part) {
    return part->line ? print(work, "%s:%" PRIu64, basename(part->file), part->line) : "";
}

static void put_row(workspace *work, FILE *out, const frame_part *part, size_t label_width,
                    size_t place_width) {
    const char *label = fit(work, label_of(work, part), label_width), *place = place_of(work, part);
    fprintf(out, "%8" PRIu64 "%7" PRIu64 "  %s", part->offset, part->bytes, label);
    if (*place)
        fprintf(out, "%*s%s", (int)(label_width - width_of(label) + GAP), "",
                fit(work, place, place_width));
    fputc('\n', out);
}

static void put_frame(workspace *work, FILE *out, const frame_layout *frame, bool is_with_tenure) {
    size_t width = terminal_width(out), label_width = 0, place_width = 0;
    for (const frame_part *part = frame->parts; part < frame->parts + frame->part_count; part++) {
        size_t label = width_of(label_of(work, part)), place = width_of(place_of(work, part));
        label_width = label > label_width ? label : label_width;
        place_width = place > place_width ? place : place_width;
    }
    place_width = place_width < width / 3 ? place_width : width / 3;
    size_t room = width - NUMBERS_WIDTH - GAP - place_width;
    const char *sizes = print(work, "%" PRIu64 " bytes", frame->whole.bytes);
    if (frame->other)
        sizes = print(work, "%s; %" PRIu64 " %s tenure", sizes, frame->other->whole.bytes,
                      is_with_tenure ? "without" : "with");
    if (frame->whole.line)
        sizes = print(work, "%s: %s", place_of(work, &frame->whole), sizes);
    const char *name = width_of(frame->whole.name) <= width ? frame->whole.name : frame->whole.type;
    fprintf(out, "%s\n%s\n  offset  bytes\n", fit(work, name, width), fit(work, sizes, width));
    for (const frame_part *part = frame->parts; part < frame->parts + frame->part_count; part++)
        put_row(work, out, part, label_width < room ? label_width : room, place_width);
}

void put_frame_table(workspace *work, FILE *out, const frame_layouts *frames) {
    if (!frames->count)
        fputs("No coroutine was found.\n", out);
    for (size_t i = 0; i < frames->count; i++) {
        fputs(i ? "\n" : "", out);
        put_frame(work, out, &frames->items[i], frames->is_with_tenure);
    }
}

// ---- JSON

static void put_text(FILE *out, const char *key, const char *text) {
    fprintf(out, ", \"%s\": ", key);
    put_quoted(out, (tn_text){text, strlen(text)});
}

static void put_shared_keys(FILE *out, const frame_part *part) {
    fprintf(out, "{\"bytes\": %" PRIu64, part->bytes);
    put_text(out, "name", part->name);
    put_text(out, "file", part->file);
    fprintf(out, ", \"line\": %" PRIu64, part->line);
}

void put_frame_json(FILE *out, const frame_layouts *frames) {
    fputc('[', out);
    for (size_t i = 0; i < frames->count; i++) {
        const frame_layout *frame = &frames->items[i];
        fputs(i ? ",\n " : "", out);
        put_shared_keys(out, &frame->whole);
        put_text(out, "function", frame->whole.symbol);
        if (frame->other)
            fprintf(out, ", \"bytes_%s_tenure\": %" PRIu64,
                    frames->is_with_tenure ? "without" : "with", frame->other->whole.bytes);
        fputs(", \"rows\": [", out);
        for (size_t j = 0; j < frame->part_count; j++) {
            const frame_part *part = &frame->parts[j];
            fputs(j ? ",\n  " : "\n  ", out);
            put_shared_keys(out, part);
            put_text(out, "kind", part->kind);
            put_text(out, "type", part->type);
            fprintf(out, ", \"offset\": %" PRIu64 ", \"shared\": %s}", part->offset,
                    part->is_shared ? "true" : "false");
        }
        fputs("]}", out);
    }
    fputs("]\n", out);
}
