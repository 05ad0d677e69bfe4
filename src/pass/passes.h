// The table of passes, and the stages in which hosts run them.
#ifndef TN_PASS_PASSES_H
#define TN_PASS_PASSES_H

#include "pass/pass.h"

// What the driver needs to know of a pass.
typedef struct tn_pass_entry {
    tn_description description;
    tn_status (*run)(tn_pass *pass);
    // In the place of `run`, once all other passes are done. It edits nothing, but leaves a plan
    // that only a host with areas on the stack carries out.
    tn_status (*plan)(tn_pass *pass, tn_module *module);
    // Gives functions that call each other the summaries with which to start. Optional.
    tn_status (*summarise_cycle)(tn_pass *pass, const tn_functions *group);
    unsigned topics; // The pass has nothing to do in a function without these.
    tn_evidence evidence;
    // It needs the escape analysis of a function with those topics, and so the escape summaries
    // of all that the function calls.
    bool needs_escapes;
    bool runs_in_doubt; // It does not rely on what the operations mean.
    bool is_serial;     // Functions share its state.
} tn_pass_entry;

enum { TN_MAX_CHOSEN = 64 };

typedef struct tn_pass_list {
    const tn_pass_entry *items[TN_MAX_CHOSEN];
    size_t count;
} tn_pass_list;

// Reads tn_options.passes.
tn_status tn_choose_passes(const char *names, tn_pass_list *out, tn_error *error);

// The steps that are timed: these two, and then the passes.
enum { TN_STEP_READING, TN_STEP_WRITING, TN_FIRST_PASS_STEP };
size_t tn_step_of(const tn_pass_entry *entry);
// NULL past the last.
const char *tn_step_name(size_t step);

#endif
