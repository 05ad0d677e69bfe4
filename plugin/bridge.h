// Where the plugin's two halves meet. The C half knows tenure's IR and reaches LLVM through its C
// API. The C++ half knows LLVM's classes, and of tenure only the public header.
#ifndef TN_PLUGIN_BRIDGE_H
#define TN_PLUGIN_BRIDGE_H

#include <llvm-c/Core.h>
#include <tenure/ir.h>

#ifdef __cplusplus
extern "C" {
#endif

// ---- run.c

// What a call of some function gives the passes to work on.
typedef struct tn_interest {
    bool counts, allocates;
    bool inlines_late;  // Its model asks for that.
    bool has_family;    // It is one of a family of allocators and frees.
    bool has_positions; // A model tells its parameters apart by their order.
} tn_interest;

tn_interest tn_interest_in(tn_context *context, tn_text callee);

// Whether `words`, the names of metadata, intrinsics and bundles, show that the objects of a module
// may not share an address.
bool tn_words_rely_on_identity(tn_text words);

// An attribute of a call that the plugin has added, and that would puzzle the user in a remark.
#define TN_UNREPORTED "tenure-unreported"

// One run of the passes on a text, and the edits that they made to each function.
typedef struct tn_run tn_run;

// The most that a thread may hold in areas, and their alignment.
extern const uint32_t tn_stack_area_bytes, tn_stack_area_align;

typedef struct tn_excerpt {
    tn_text text;            // Must outlive the run.
    const uint8_t *may_edit; // For each function with a body. Otherwise it is only read.
    bool has_areas;          // See areas.h.
    // Of the module that it was taken from:
    bool relies_on_identity;
    bool is_watched;         // See tn_function_traits.
    const tn_text *replaced; // The allocators and frees that the program defines.
    size_t replaced_count;
} tn_excerpt;

// `*out` must be freed also after a failure.
tn_status tn_run_new(tn_context *context, const tn_excerpt *excerpt, const tn_options *options,
                     tn_run **out);
void tn_run_free(tn_run *run);
const tn_module *tn_run_module(const tn_run *run);

// Functions are numbered as their bodies stand in the text, and so are instructions within one.
typedef struct tn_position {
    size_t function, instruction;
} tn_position;

// False if `location` is in no function.
bool tn_run_locate(tn_run *run, tn_location location, tn_position *out);
bool tn_run_changed(const tn_run *run, size_t function);
// See tn_replay.
const char *tn_run_replay(tn_run *run, size_t function, LLVMValueRef target);

// See ir/regions.h. Each of these numbers is -1 where there is none.
typedef struct tn_planned_use {
    uint32_t instruction; // Once the edits have been replayed.
    int callee;           // A version.
    bool makes, is_inline;
    int size_operand, count_operand, freed_operand, text_operand;
    uint32_t align;
    bool is_zeroed;
} tn_planned_use;

typedef struct tn_planned_version {
    size_t function;
    bool is_copy, is_fixed;
    uint32_t region_bytes;
    const tn_planned_use *uses;
    size_t use_count;
    const uint32_t *exits; // Instructions.
    size_t exit_count;
} tn_planned_version;

typedef struct tn_planned_versions {
    const tn_planned_version *items;
    size_t count;
} tn_planned_versions;

extern const uint32_t tn_small_region_bytes;
tn_planned_versions tn_run_plan(const tn_run *run);

// ---- replay.c

// Makes the edits in the log of `edited` to `target`, which is the same function as `original`, a
// second reading of the text. Gives NULL, or else why it stopped; `target` may then be half edited.
const char *tn_replay(const tn_function *original, const tn_function *edited, LLVMValueRef target);

// ---- builder.cpp: what LLVM's C API lacks

// Gives the branch in the new block.
LLVMValueRef tn_split_edge(LLVMValueRef branch, unsigned successor);
// As tn_edit_guard. Gives the three new branches, and the phi if there is a `substitute`.
enum { TN_GUARD_TEST, TN_GUARD_INSTEAD, TN_GUARD_RUN, TN_GUARD_MERGE, TN_GUARD_PARTS };
void tn_guard(LLVMValueRef instruction, LLVMValueRef condition, LLVMValueRef substitute,
              LLVMValueRef made[TN_GUARD_PARTS]);
// Parses `text` into `scratch`. It must define a function `name`, whose last instruction but one is
// given. That may call the functions of `target`. Gives NULL on an error.
LLVMValueRef tn_parse_instruction(LLVMModuleRef scratch, LLVMModuleRef target, tn_text callee,
                                  const char *text, const char *name);
// Declares in `target` the function that the call `made` has in the scratch module.
void tn_adopt_callee(LLVMValueRef made, LLVMModuleRef target);
// Takes `instruction` out of its block, and makes poison of what uses it. It can still be cloned.
void tn_detach(LLVMValueRef instruction);
// NULL if `spelling` is no type.
LLVMTypeRef tn_parse_type(LLVMModuleRef module, tn_text spelling);

#ifdef __cplusplus
}
#endif
#endif
