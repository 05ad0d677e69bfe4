/// tenure optimises object lifetimes in SSA IR. This header reads, optimises and writes a module;
/// <tenure/ir.h> opens the IR to passes of your own.
///
/// The library never prints, exits or jumps. A context and its modules belong to one thread at a
/// time; separate contexts share nothing.
#ifndef TENURE_TENURE_H
#define TENURE_TENURE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <tenure/reasons.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TN_VERSION "0.1.0"
#define TN_API __attribute__((visibility("default")))
#define TN_NODISCARD __attribute__((warn_unused_result))

typedef struct tn_context tn_context; ///< Models, and the last error.
typedef struct tn_module tn_module;   ///< One input; owns all of its IR.
typedef struct tn_op tn_op;           ///< See <tenure/ir.h>.

typedef enum tn_status {
    TN_OK = 0,
    TN_ERROR_SYNTAX,  ///< Malformed IR or model.
    TN_ERROR_INVALID, ///< The IR breaks a rule of SSA form.
    TN_ERROR_REFUSED, ///< The call cannot be carried out with these arguments; nothing changed.
    TN_ERROR_MEMORY,  ///< The allocator refused. Handles can still be freed, and nothing else.
    TN_ERROR_OUTPUT,  ///< The sink refused the text.
} tn_status;

/// Bytes that belong to someone else, with no NUL at the end.
typedef struct tn_text {
    const char *data;
    size_t size;
} tn_text;

/// A place in the input. Lines and columns count from 1; line 0 means no place.
typedef struct tn_location {
    const char *file;
    uint32_t line, column;
    tn_text source_line; ///< Without its line ending.
} tn_location;

typedef struct tn_diagnostic {
    tn_location location;
    const char *message;
} tn_diagnostic;

// ---- Contexts and models

/// Makes a context that holds the built-in models. Returns NULL when memory runs out.
TN_API tn_context *tn_context_new(void);

/// Frees `context`, after all of its modules. NULL is allowed.
TN_API void tn_context_free(tn_context *context);

/// Describes the last failure of a call that took `context` or one of its modules. Valid until
/// the next failure; the source line is the caller's own text.
TN_API const tn_diagnostic *tn_context_error(const tn_context *context);

/// Adds the YAML model in `text`, whose entries override earlier ones of the same name. `file`
/// names it in errors. Call this before parsing modules. A faulty model adds nothing.
TN_API TN_NODISCARD tn_status tn_context_add_model(tn_context *context, const char *file,
                                                   const char *text, size_t size);

typedef struct tn_description {
    const char *name, *summary;
} tn_description;

/// Describes model number `index`, or returns NULL past the last.
TN_API const tn_description *tn_context_model(const tn_context *context, size_t index);

/// Describes pass number `index`, or returns NULL past the last.
TN_API const tn_description *tn_pass_description(size_t index);

/// The same for a stage: a named list of passes, which is its summary. The first is the default.
TN_API const tn_description *tn_stage_description(size_t index);

// ---- Modules

typedef enum tn_format_id {
    TN_FORMAT_AUTO = 0, ///< By the file's suffix, or else by its first words.
    TN_FORMAT_MLIR,
    TN_FORMAT_LLVM,
    TN_FORMAT_SIL,
} tn_format_id;

typedef struct tn_input {
    const char *file; ///< For diagnostics; may be NULL.
    const char *text; ///< Borrowed until the module is freed. Need not end in a NUL.
    size_t size;
    tn_format_id format;
    bool split; ///< MLIR: each part between `// -----` lines is a module of its own.
} tn_input;

/// Reads the outline of `input`. Function bodies are read when first needed, so a later call can
/// still report a syntax error. On success the caller owns `*out`; on failure `*out` is NULL.
TN_API TN_NODISCARD tn_status tn_module_parse(tn_context *context, const tn_input *input,
                                              tn_module **out);

/// Frees `module` and everything in it. NULL is allowed.
TN_API void tn_module_free(tn_module *module);

typedef enum tn_remark_kind {
    TN_REMARK_NONE = 0,
    TN_REMARK_PASSED = 1,
    TN_REMARK_MISSED = 2,
    TN_REMARK_ANALYSIS = 4, ///< Of the `sites` pass.
} tn_remark_kind;

/// Takes the next `size` bytes of output, and returns false to stop with TN_ERROR_OUTPUT.
typedef bool tn_sink(void *user, const char *data, size_t size);

/// All zeros means the default passes, on one thread, without remarks.
typedef struct tn_options {
    /// Passes and stages, separated by commas. `-name` takes a pass out of those before it.
    const char *passes;
    unsigned jobs;    ///< Threads. The result does not depend on it.
    unsigned remarks; ///< The tn_remark_kinds to record, or-ed together.
    /// Promises that the module will only be written from now on. Each function's IR is then
    /// dropped as soon as it is done, which is faster and takes far less memory.
    bool final;
    /// Says, in place of the models, whether a copy of `op` may run after a suspend, perhaps on
    /// another thread and stack. Called from any of the threads, with `user`. May be NULL.
    bool (*recomputable)(const tn_op *op, void *user);
    void *user;
    /// Checks each pass. A function that the checker cannot decide is left as it was, with a
    /// warning among the findings; a violation fails the run with TN_ERROR_INVALID.
    bool check;
    bool time_passes; ///< See tn_module_time.
    /// With `bisects`, only the first `bisect_limit` runs of a pass on a function take place.
    bool bisects;
    uint64_t bisect_limit;
    /// Gets, with `user`, a line for each run that `bisects` allows or skips, and with `prints`
    /// each function after each pass. Either of the two makes the run use one thread. May be NULL.
    tn_sink *log;
    bool prints;
} tn_options;

/// Runs passes. After a failure other than TN_ERROR_REFUSED the module can only be freed.
TN_API TN_NODISCARD tn_status tn_module_run(tn_module *module, const tn_options *options);

enum {
    TN_WRITE_STRIP_COMMENTS = 1,
    TN_WRITE_DIFF = 2, ///< A unified diff against the input, in place of the text.
};

/// Writes the module. Whatever was not edited comes out byte for byte.
TN_API TN_NODISCARD tn_status tn_module_write(tn_module *module, unsigned flags, tn_sink *sink,
                                              void *user);

// ---- What the passes did

/// What debug information in the input says. Empty texts and line 0 mean that it says nothing.
typedef struct tn_source {
    tn_text name; ///< Of a variable.
    tn_text file; ///< As the input spells it, without quotes.
    uint32_t line, column;
    /// The line of the function's own source: for inlined code, that of the outermost call. An
    /// operation that has none goes with the one before it. Only LLVM IR tells it.
    uint32_t own_line;
} tn_source;

typedef struct tn_remark {
    tn_remark_kind kind;
    const char *pass;
    tn_text function;
    tn_location location;
    const char *message; ///< Made from `reason` and the fields after it.
    tn_location cause;   ///< The operation that decides, if there is one.
    tn_source source, cause_source;
    tn_reason reason;
    tn_text value, other; ///< The values that the reason speaks of, as the input spells them.
    tn_text callee;       ///< What the cause calls, or else what the operation itself calls.
    uint64_t numbers[2];
    /// For TN_REASON_SITE: it is in a loop; every path from it fails. A site with a cause is
    /// reached through that call, which stands in `function` and calls `other`.
    bool in_loop, only_fails;
} tn_remark;

/// The name of `reason` without TN_REASON_, or NULL if there is no such reason.
TN_API const char *tn_reason_name(tn_reason reason);

/// The number of remarks that the last run recorded.
TN_API size_t tn_module_remark_count(const tn_module *module);

/// Remark number `index`, in the order of the input. Its strings live as long as the module.
TN_API tn_remark tn_module_remark(const tn_module *module, size_t index);

/// One thing in a coroutine's frame. All sizes are estimates of what the compiler will do.
typedef struct tn_frame_row {
    tn_text function;
    uint64_t frame_bytes, shrunk_bytes; ///< The whole frame: as it is, and after the `frame` pass.
    uint64_t bytes;
    tn_text name;       ///< The value's name in the IR; empty for what every frame has.
    bool is_allocation; ///< A stack allocation, rather than a value.
    bool is_shared;     ///< It uses the bytes of a larger one.
    tn_location location, suspend, use; ///< Where it is made, and what keeps it in the frame.
    tn_source source, suspend_source, use_source;
} tn_frame_row;

/// Row number `index` that the last run's `frame-view` pass recorded, or NULL past the last. Rows
/// come by coroutine, in the order of the input, and within one the largest come first.
TN_API const tn_frame_row *tn_module_frame_row(const tn_module *module, size_t index);

typedef struct tn_statistic {
    const char *name; ///< NULL past the last.
    uint64_t value;
} tn_statistic;

/// Counter number `index`, summed over all runs.
TN_API tn_statistic tn_module_statistic(const tn_module *module, size_t index);

/// The nanoseconds that all threads together spent on step `index`: reading, writing, or a pass.
TN_API tn_statistic tn_module_time(const tn_module *module, size_t index);

// ---- Checking

typedef enum tn_verdict { TN_VERDICT_RIGHT, TN_VERDICT_UNDECIDED, TN_VERDICT_WRONG } tn_verdict;
typedef enum tn_severity { TN_SEVERITY_NOTE, TN_SEVERITY_WARNING, TN_SEVERITY_ERROR } tn_severity;

/// The notes after an error or a warning are the path to it, step by step.
typedef struct tn_finding {
    tn_severity severity;
    tn_location location;
    const char *message;
} tn_finding;

/// With `before`, of the same context, proves that `module` is a rewrite of its counts that adds no
/// fault. With NULL, looks for definite lifetime errors in `module`. Refused after a final run.
TN_API TN_NODISCARD tn_status tn_module_check(tn_module *before, tn_module *module,
                                              tn_verdict *verdict);

/// Finding number `index` of the last check or checked run, or NULL past the last. It lives as long
/// as both modules.
TN_API const tn_finding *tn_module_finding(const tn_module *module, size_t index);

#ifdef __cplusplus
}
#endif
#endif
