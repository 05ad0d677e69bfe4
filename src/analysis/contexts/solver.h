// The state in which contexts.c and memory.c find the sets of one root.
#ifndef TN_ANALYSIS_CONTEXTS_SOLVER_H
#define TN_ANALYSIS_CONTEXTS_SOLVER_H

#include "analysis/contexts/contexts.h"

// What is put in these first two variables gets the fate of the object with the same number.
enum { TN_SINK_COUNT = TN_THE_NULL };

// `to` points wherever the variable that lists this does.
typedef struct tn_inclusion {
    uint32_t to;
    const tn_op *op;
} tn_inclusion;

// A load or a copy, which sees each cell of its object that `extent` overlaps.
typedef struct tn_watcher {
    tn_extent extent;
    tn_access_type type;
    const tn_op *op;
    uint32_t variable; // That a load sets. TN_NONE for a copy,
    tn_pointee target; // which goes here.
} tn_watcher;

typedef struct tn_solver {
    tn_contexts *all;
    const tn_callee_rules *callees;
    tn_arena *arena;
    int64_t budget, reserve; // No context is made once only the reserve is left.
    tn_indices fresh_variables, fresh_objects, doomed_objects, symbols;
} tn_solver;

static inline tn_context_object *tn_object_of(const tn_solver *s, uint32_t number) {
    return &s->all->objects.items[number];
}

// ---- memory.c

tn_status tn_new_variable(tn_solver *s, uint32_t context);
// These two make `variable` point to more. `op` is the cause, if that decides a fate.
tn_status tn_add_pointee(tn_solver *s, uint32_t variable, uint32_t object, tn_offsets at,
                         const tn_op *op);
tn_status tn_include(tn_solver *s, uint32_t from, uint32_t variable, const tn_op *op);

tn_status tn_object_for_symbol(tn_solver *s, tn_symbol symbol, uint32_t *out);
// The object that stands for one which is not followed any more. TN_NONE for a local one.
uint32_t tn_stand_in(const tn_solver *s, uint32_t object);

// Each applies `rule` at `place`.
tn_status tn_apply_load(tn_solver *s, const tn_rule *rule, tn_pointee place, uint32_t result);
tn_status tn_apply_store(tn_solver *s, const tn_rule *rule, tn_pointee place, uint32_t value);
tn_status tn_apply_copy(tn_solver *s, const tn_rule *rule, tn_pointee place, tn_pointee target);

// Shows an object's new cells to its watchers.
tn_status tn_announce_cells(tn_solver *s, uint32_t object);
// What an object holds shares its fate, and it may come to hold anything that has that fate.
tn_status tn_spread_fate(tn_solver *s, uint32_t object);

#endif
