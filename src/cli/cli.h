// The parts of the command, which uses the public API alone.
#ifndef TN_CLI_CLI_H
#define TN_CLI_CLI_H

#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <tenure/tenure.h>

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

// ---- files.c

// A copy of an input file, which stays open so that a change to it can be noticed.
typedef struct source {
    const char *name;
    char *text;
    size_t size;
    int descriptor;
    off_t start;        // Where the text begins in the file. Standard input may be part read.
    struct stat status; // As it was before reading.
    time_t opened;
} source;

bool open_source(const char *path, source *out);
// Fails if the file no longer holds the text. Another program may then have been halfway through
// writing it, so call this last, before keeping any result.
bool confirm_source(const source *file);
void close_source(source *file);

// A regular file is written beside its final name, and takes that name only when it is whole.
typedef struct target {
    const char *name;
    FILE *stream;
    char *path, *temporary;
    sigset_t signals; // Those that were blocked before.
    char buffer[1 << 16];
} target;

bool open_target(const char *path, target *out);
bool write_target(void *file, const char *data, size_t size);
// Completes the file, or with `keep` false leaves whatever had its name untouched.
bool close_target(target *file, bool keep);

// ---- report.c

__attribute__((format(printf, 1, 2))) bool complain(const char *format, ...);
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

// ---- launcher.c

// `words` are a compiler and its arguments. Returns an exit status, if it returns.
int launch_compiler(int count, char **words);

// ---- swift/frontend.c

// Whether a driver under `tenure cc swiftc` has started this program as its front end.
bool is_swift_frontend(void);
// `words` are the front end's arguments, after a name. Returns an exit status, if it returns.
int run_swift_frontend(char **words);

#endif
