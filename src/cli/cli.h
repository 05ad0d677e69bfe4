// The parts of the command, which uses the public API alone.
#ifndef TN_CLI_CLI_H
#define TN_CLI_CLI_H

#include "tool/files.h"

// ---- options.c

enum { MAX_MODELS = 256 };

typedef enum action {
    OPTIMISE,
    SHOW_FRAMES,
    CHECK,
    SHOW_HELP,
    SHOW_VERSION,
    LIST_PASSES,
    LIST_MODELS
} action;

typedef struct settings {
    action action;
    const char *inputs[2], *output; // NULL for the standard streams.
    size_t input_count;
    char **command; // For `frames`: a compiler and its arguments, in place of an input.
    bool has_limit;
    uint64_t max_bytes;
    const char *remarks_output;
    const char *models[MAX_MODELS];
    size_t model_count;
    tn_format_id format;
    tn_options run;
    unsigned write_flags;
    bool split, stats, json;
} settings;

// These and all other functions here that return false have said why on standard error.
bool read_settings(int count, char **arguments, settings *out);
void show_help(void);

// ---- report.c

bool report_error(const tn_context *context);
void report_remarks(const tn_module *module);
void report_findings(const tn_module *module);
void report_statistics(const tn_module *module, bool as_json);
void report_times(const tn_module *module);
bool write_log(void *unused, const char *data, size_t size);

// ---- records.c

// Writes the remarks as LLVM's tools read them.
bool put_remarks(target *file, const tn_module *module);
// Writes `text` as a JSON string.
void put_quoted(FILE *out, tn_text text);

// ---- frames.c, frame_layout.c

void show_frames(FILE *out, const tn_module *module, bool as_json);
bool show_compiled_frames(const settings *chosen);

#endif
