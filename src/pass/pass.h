// What a pass is given, and the passes.
#ifndef TN_PASS_PASS_H
#define TN_PASS_PASS_H

#include "analysis/escape/points_to.h"
#include "analysis/summary.h"

typedef enum tn_counter {
    TN_RETAINS_ERASED,
    TN_RELEASES_ERASED,
    TN_RETAINS_INSERTED,
    TN_RELEASES_INSERTED,
    TN_COUNTS_KEPT,
    TN_SCOPES_ERASED,
    TN_ALLOCATIONS_ERASED,
    TN_ALLOCATIONS_ON_STACK,
    TN_ALLOCATIONS_REUSING,
    TN_VALUES_RECOMPUTED,
    TN_FRAME_BYTES_SAVED,
    TN_FUNCTIONS_READ,
    TN_FUNCTIONS_CHANGED,
    TN_FUNCTIONS_SKIPPED,
    TN_COUNTERS,
} tn_counter;

enum { TN_MAX_STEPS = 24 }; // Reading, writing, and each of the passes.

// A finding before its place is looked up. Places point into the input.
typedef struct tn_note {
    tn_severity severity;
    const char *message;
    const tn_function *function;
    const char *at;
    uint32_t serial; // Orders the notes of one function.
} tn_note;
typedef TN_VEC(tn_note) tn_notes;

// The same for a remark.
typedef struct tn_remark_note {
    tn_remark remark;
    const tn_function *function;
    const char *at, *cause;
    uint32_t serial;
    const tn_function *leads_to; // Makes it no site, but a call that tn_follow_sites follows.
    const tn_function *caller;   // Where `cause` is, if not in `function`.
} tn_remark_note;
typedef TN_VEC(tn_remark_note) tn_remark_notes;

// The same for a tn_frame_row. `variable` is an operation that names it to a debugger.
typedef struct tn_frame_note {
    const tn_function *function;
    uint64_t frame_bytes, shrunk_bytes, bytes;
    tn_text name;
    bool is_allocation, is_shared;
    const char *at, *variable, *suspend, *use;
} tn_frame_note;
typedef TN_VEC(tn_frame_note) tn_frame_notes;

// One for each thread.
typedef struct tn_pass {
    const char *name;
    tn_function *function;
    tn_arena scratch; // Rewound after each pass on each function.
    tn_arena *keep;   // Lives as long as the module.
    tn_error error;
    const tn_options *options;
    const struct tn_validator *validator; // May be NULL.
    const tn_escape *escape; // Of `function`, if the pass `needs_escapes` and that has a use.
    tn_remark_notes remarks;
    tn_notes findings;
    tn_frame_notes frame_notes;
    uint64_t counters[TN_COUNTERS];
    uint64_t times[TN_MAX_STEPS];
    bool has_violation;
    bool plans_regions; // The regions pass is still to come, and has a host.
    uint32_t next_name; // For `rename`, which runs on one thread.
} tn_pass;

// The subjects of a remark. All but the reason may be left out. See <tenure/reasons.h>.
typedef struct tn_remark_draft {
    tn_reason reason;
    const tn_op *op, *cause; // Without `op`, it is about the function's doubt.
    const tn_value *value, *other;
    uint64_t numbers[2];
    const tn_function *callee; // In the place of the one that `cause` or `op` calls.
} tn_remark_draft;

tn_status tn_pass_remark(tn_pass *pass, const tn_remark_draft *said);
#define TN_REMARK(pass, ...) tn_pass_remark(pass, &(tn_remark_draft){__VA_ARGS__})

tn_status tn_run_verify(tn_pass *pass);
tn_status tn_run_rename(tn_pass *pass);
tn_status tn_run_guaranteed(tn_pass *pass);
tn_status tn_run_cleanup(tn_pass *pass);
tn_status tn_run_split(tn_pass *pass);
tn_status tn_run_refcount(tn_pass *pass);
tn_status tn_run_dead_alloc(tn_pass *pass);
tn_status tn_run_kernel_alloc(tn_pass *pass);
tn_status tn_run_fuse(tn_pass *pass);
tn_status tn_run_lend(tn_pass *pass);
tn_status tn_run_temporaries(tn_pass *pass);
tn_status tn_run_regions(tn_pass *pass, tn_module *module);
tn_status tn_run_reuse(tn_pass *pass);
tn_status tn_run_inline_allocators(tn_pass *pass);
tn_status tn_run_remat(tn_pass *pass);
tn_status tn_run_frame(tn_pass *pass);
tn_status tn_run_frame_view(tn_pass *pass);
tn_status tn_run_sites(tn_pass *pass);

// Copies `notes` to `out`, with the sites that each call leads to in place of that call.
tn_status tn_follow_sites(tn_module *module, const tn_remark_notes *notes, tn_arena *arena,
                          tn_remark_notes *out);

// Why the function as a whole gets no slots, if that is so.
tn_reason tn_find_objection_to_slots(const tn_function *function);
// The stack allocation of which `pointer` is a view, or NULL.
const tn_op *tn_find_slot(const tn_value *pointer);
// Whether the compiler may yet find that a branch always goes one way.
bool tn_may_be_decided(const tn_op *branch);
// Whether the compiler may make a jump of the call.
bool tn_is_in_tail_position(const tn_op *call);
// Such a call of unseen code, or NULL.
const tn_op *tn_find_tail_call(const tn_function *function);
// Each call pays for an area, and a recursion may make many that are cheap. Unless one of the
// area's `users` is in a loop, this gives a call that may recurse on a path without any of them, or
// NULL.
tn_status tn_find_idle_recursion(tn_function *function, const tn_ops *users, tn_arena *arena,
                                 const tn_op **out);

// Finds, without editing, whether `refcount` would leave a release in the function.
tn_status tn_refcount_leaves_release(tn_pass *pass, bool *out);

// ---- The pipeline

// What the runs on a module have left behind.
typedef struct tn_results {
    uint64_t counters[TN_COUNTERS];
    TN_VEC(tn_remark) remarks;
    TN_VEC(tn_frame_row) rows;
    TN_VEC(tn_finding) findings;
    uint64_t times[TN_MAX_STEPS];
    TN_VEC(tn_arena *) arenas; // To free with the module.
} tn_results;

// Adds up what `count` threads have recorded, in an order that does not depend on them.
tn_status tn_collect_results(tn_module *module, tn_pass *const *passes, size_t count,
                             tn_arena *scratch);

// Gives the findings their places, which are in `module` or in `other`. That may be NULL.
tn_status tn_collect_findings(tn_module *module, const tn_module *other, const tn_notes *findings,
                              tn_arena *scratch);

// What there is to check after a pass, beyond the IR's soundness.
typedef enum tn_evidence {
    TN_NO_EVIDENCE,
    TN_EDITS_COUNTS,
    TN_ADDS_CLEANUP,
    TN_SPLITS_COUNTS,
    TN_ERASES_SCOPES,
    TN_ERASES_STORAGE,
    TN_FUSES,
    TN_SHRINKS_FRAME,
    TN_LENDS_REGIONS,
    TN_MOVES_TO_STACK,
    TN_REUSES_OBJECTS,
} tn_evidence;

struct tn_contexts;

// Is called around each pass on functions that call each other. It adds to the pass's findings.
typedef struct tn_validator {
    void *user;
    tn_status (*begin)(void *user, tn_pass *pass, const tn_functions *group, void **state);
    tn_status (*end)(void *user, tn_pass *pass, const tn_functions *group, void *state,
                     tn_evidence evidence, tn_verdict *verdict);
    // For each owner in the module's plan of regions. See check/regions/regions.h.
    tn_status (*check_owner)(tn_pass *pass, const struct tn_contexts *contexts, uint32_t version);
} tn_validator;

// `validator` may be NULL.
tn_status tn_pipeline_run(tn_module *module, const tn_options *options,
                          const tn_validator *validator, tn_error *error);

#endif
