// `tenure frames FILE`: an estimate of what is in each coroutine's frame, as a table or as JSON.
#include "cli/cli.h"

#include <inttypes.h>

enum { WIDEST_BAR = 24 };

static bool starts_frame(const tn_module *module, size_t index) {
    return index == 0 || tn_module_frame_row(module, index - 1)->function.data !=
                             tn_module_frame_row(module, index)->function.data;
}

// A place in the source if the IR says which, or else in the IR.
static void show_place(FILE *out, tn_location location, tn_source origin) {
    if (origin.line)
        fprintf(out, "%.*s:%" PRIu32, (int)origin.file.size, origin.file.data, origin.line);
    else
        fprintf(out, "IR line %" PRIu32, location.line);
}

static void show_row(FILE *out, const tn_frame_row *row) {
    uint64_t bar =
        row->is_shared ? 0 : (row->bytes * WIDEST_BAR + row->frame_bytes - 1) / row->frame_bytes;
    fprintf(out, "%8" PRIu64 "  ", row->bytes);
    for (uint64_t i = 0; i < WIDEST_BAR; i++)
        fputs(i < bar ? "█" : " ", out);
    if (!row->name.size) {
        fputs("  resume and destroy functions, resume index\n", out);
        return;
    }
    bool is_named = row->source.name.size;
    tn_text name = is_named ? row->source.name : row->name;
    fprintf(out, "  %s %s%.*s (", row->is_allocation ? "object" : "value", is_named ? "" : "%",
            (int)name.size, name.data);
    show_place(out, row->location, row->source);
    fputs(row->is_shared ? "), sharing bytes" : ")", out);
    if (row->suspend.line) {
        fputs(": crosses the suspend at ", out);
        show_place(out, row->suspend, row->suspend_source);
    }
    if (row->use.line) {
        fputs(", needed at ", out);
        show_place(out, row->use, row->use_source);
    }
    fputc('\n', out);
}

static void show_table(FILE *out, const tn_module *module) {
    const tn_frame_row *row;
    if (!tn_module_frame_row(module, 0))
        fputs("No coroutine that is still to be split was found.\n", out);
    for (size_t i = 0; (row = tn_module_frame_row(module, i)); i++) {
        if (starts_frame(module, i))
            fprintf(out, "%s%.*s: an estimated %" PRIu64 " bytes; %" PRIu64 " after tenure\n",
                    i ? "\n" : "", (int)row->function.size, row->function.data, row->frame_bytes,
                    row->shrunk_bytes);
        show_row(out, row);
    }
}

static void put_place(FILE *out, const char *key, tn_location location, tn_source origin) {
    fprintf(out, ", \"%s\": ", key);
    if (!location.line) {
        fputs("null", out);
        return;
    }
    fprintf(out, "{\"ir_line\": %" PRIu32, location.line);
    if (origin.line) {
        fputs(", \"file\": ", out);
        put_quoted(out, origin.file);
        fprintf(out, ", \"line\": %" PRIu32, origin.line);
    }
    fputc('}', out);
}

static void show_json(FILE *out, const tn_module *module) {
    const tn_frame_row *row;
    fputc('[', out);
    for (size_t i = 0; (row = tn_module_frame_row(module, i)); i++) {
        if (starts_frame(module, i)) {
            fputs(i ? "]},\n {\"function\": " : "{\"function\": ", out);
            put_quoted(out, row->function);
            fprintf(out,
                    ", \"estimated_bytes\": %" PRIu64 ", \"estimated_bytes_after\": %" PRIu64
                    ", \"rows\": [",
                    row->frame_bytes, row->shrunk_bytes);
        }
        fprintf(out, "%s\n  {\"bytes\": %" PRIu64 ", \"kind\": \"%s\", \"shared\": %s, \"name\": ",
                starts_frame(module, i) ? "" : ",", row->bytes,
                !row->name.size      ? "header"
                : row->is_allocation ? "object"
                                     : "value",
                row->is_shared ? "true" : "false");
        put_quoted(out, row->name);
        fputs(", \"variable\": ", out);
        put_quoted(out, row->source.name);
        put_place(out, "defined", row->location, row->source);
        put_place(out, "suspend", row->suspend, row->suspend_source);
        put_place(out, "use", row->use, row->use_source);
        fputc('}', out);
    }
    fputs(tn_module_frame_row(module, 0) ? "]}]\n" : "]\n", out);
}

void show_frames(FILE *out, const tn_module *module, bool as_json) {
    (as_json ? show_json : show_table)(out, module);
}
