// The state of the regions pass. regions.c says how it works.
#ifndef TN_PASS_REGIONS_REGIONS_H
#define TN_PASS_REGIONS_REGIONS_H

#include "analysis/contexts/contexts.h"
#include "ir/regions.h"
#include "pass/pass.h"

// What a function, with all that it may call, has to do with the stack.
typedef struct tn_stack_note {
    bool is_bounded;       // It calls no unseen code, and does not recurse.
    bool is_inert;         // The same, and it allocates nothing.
    bool calls_out;        // It may call unseen code, other than on the way to a failure.
    uint32_t slots_around; // The most that a chain of calls through it has in fixed slots.
} tn_stack_note;

typedef struct tn_planner {
    tn_pass *pass;
    tn_region_plan *plan;
    tn_callee_rules *callees; // By function, as is the next.
    tn_stack_note *stack;
    tn_map copies;       // From what a copy does to its number, plus 1.
    int64_t copy_budget; // In operations.
} tn_planner;

// What becomes of an object.
typedef struct tn_object_choice {
    bool is_in_region;
    tn_reason problem;  // Why it cannot be,
    const tn_op *cause; // and where.
} tn_object_choice;

typedef struct tn_context_choice {
    bool is_in_loop, only_fails; // On the way from the root.
    bool is_rigid;               // It may run as the function itself, which knows of no region.
    bool is_told;                // It runs as a version,
    bool makes;                  // which may put an object in the region.
    const tn_op *entry;          // The root's call that leads to it.
} tn_context_choice;

// One function as the root.
typedef struct tn_owner {
    tn_planner *planner;
    tn_arena *arena;
    tn_sites parting_calls; // Last calls whose arguments are left on the heap.
    tn_contexts contexts;
    tn_graph calls_of; // By context. Leads into `contexts.calls`.
    uint32_t *homes;
    tn_object_choice *of_object;
    tn_context_choice *of_context;
    tn_ops exits; // See tn_version.
} tn_owner;

static inline bool tn_is_on_heap(const tn_context_object *object) {
    return object->site && object->site->op->storage.is_sized;
}

static inline bool tn_gives_objects(const tn_planner *planner, const tn_site *call) {
    return tn_direct_callee(call) && planner->callees[call->op->callee->index].gives_objects;
}

// ---- stack.c

// `order` has callees before their callers.
void tn_note_stack(tn_planner *planner, const tn_functions *order);
// Whether the region can be among the root's fixed slots.
bool tn_region_is_fixed(const tn_owner *owner);
uint32_t tn_region_bytes(const tn_owner *owner, bool is_fixed);
// The call in a loop for which the root should leave the thread's areas, or NULL.
const tn_op *tn_find_needier_call(const tn_owner *owner);
// Whether there is no limit to the calls that `op` may make, one within the other.
bool tn_may_go_on(const tn_planner *planner, const tn_op *op);

// ---- tail_calls.c

// Fills in the root's `exits`. `*obstacle` is a tail call that an area would stop from being one.
// Those that would be none if their arguments were on the heap are added to `parting_calls`.
tn_status tn_find_exits(tn_owner *owner, const tn_op **obstacle);
// Whether one more parameter could stop a chain of tail calls through the function from being one.
bool tn_needs_its_registers(const tn_planner *planner, const tn_rules *rules);

// ---- versions.c

// Adds the root's version and its copies to the plan, unless those would be too large.
tn_status tn_add_versions(const tn_owner *owner, tn_region_source source, bool *is_added);

// ---- report.c

tn_status tn_report_objects(const tn_owner *owner);
// For a function whose analysis has used up its budget.
tn_status tn_report_intricate(const tn_planner *planner, const tn_rules *rules);
// For the calls that allocate where no analysis has followed.
tn_status tn_report_calls(const tn_planner *planner, tn_callee_rules *caller);

#endif
