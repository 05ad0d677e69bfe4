// Which objects a function and all its callees allocate, and what becomes of each.
//
// A *context* is a function together with the chain of calls that leads to it from the *root*. Each
// has its own variables and its own objects. So these two vectors are told apart, though one callee
// grows both:
//
//     call @grow(%local)       // context 1 allocates an object that stays with the root
//     call @grow(@global)      // context 2, one that escapes
//
// The sets grow by inclusion (Andersen, 1994), in no particular order. A call gets a context only
// if it is given a local object, or may give its caller one. A recursive call goes back to the
// context that its function already has on the chain. A call through a pointer leads to each
// function that the pointer is found to hold.
//
// What it costs. Each step is paid from a budget. With half of that gone, further calls count as
// unseen. With all of it gone, nothing is known.
#ifndef TN_ANALYSIS_CONTEXTS_CONTEXTS_H
#define TN_ANALYSIS_CONTEXTS_CONTEXTS_H

#include "analysis/contexts/rules.h"
#include "analysis/escape/points_to.h"

// What is known of a function, by its `index`.
typedef struct tn_callee_rules {
    const tn_rules *rules;
    bool gives_objects; // Its caller may get one that it has allocated.
    bool is_intricate;  // The budget did not suffice for it, or for inline code that it calls.
} tn_callee_rules;

typedef struct tn_call_context {
    const tn_rules *rules;
    uint32_t parent, depth; // The root, which is context 0, has the parent TN_NONE.
    const tn_site *call;    // In the parent.
    uint32_t base;          // Its first variable.
    uint8_t *call_states;   // For the solver.
} tn_call_context;

// A call in one context that leads to another.
typedef struct tn_context_call {
    uint32_t caller, callee;
    const tn_site *site;
    bool is_only_target;
} tn_context_call;

// The first two objects stand for all that has escaped, and for all that the root's caller sees.
enum { TN_THE_OUTSIDE, TN_THE_CALLERS, TN_THE_NULL, TN_FIRST_OWN_OBJECT };

// The pointers that an object holds in some of its bytes.
typedef struct tn_cell {
    tn_extent extent;
    tn_access_type type;
    uint32_t variable;
} tn_cell;

typedef struct tn_context_object {
    const tn_site *site; // The allocation, on the heap or the stack. Otherwise NULL.
    uint32_t context;
    tn_symbol symbol; // Of a function or a table.
    tn_fate fate;
    const tn_op *cause;
    TN_VEC(tn_cell) cells;
    TN_VEC(struct tn_watcher) watchers; // For the solver, as is the next.
    uint32_t announced;
} tn_context_object;

typedef struct tn_pointee {
    uint32_t object;
    tn_offsets at;
    uint8_t retreats; // How often `at` has moved towards the start.
    bool is_fresh;
} tn_pointee;

typedef struct tn_context_variable {
    TN_VEC(tn_pointee) pointees;
    TN_VEC(struct tn_inclusion) inclusions; // For the solver, as is the last.
    uint32_t context;                       // TN_NONE for that of a cell.
    bool is_queued;
} tn_context_variable;

typedef struct tn_contexts {
    TN_VEC(tn_call_context) list;
    TN_VEC(tn_context_call) calls;
    TN_VEC(tn_context_object) objects;
    TN_VEC(tn_context_variable) variables;
} tn_contexts;

// The arguments of the root's `parting_calls` are taken to escape. Nothing in `out` holds if
// `*budget` is left below zero.
tn_status tn_contexts_solve(const tn_callee_rules *callees, const tn_rules *root,
                            tn_sites parting_calls, int64_t *budget, tn_arena *arena,
                            tn_contexts *out);

static inline const tn_context_variable *tn_variable_in(const tn_contexts *all, uint32_t context,
                                                        uint32_t variable) {
    return &all->variables.items[all->list.items[context].base + variable];
}

// By object: the deepest context outside of whose calls nothing can reach it.
tn_status tn_contexts_find_homes(const tn_contexts *all, tn_arena *arena, uint32_t **out);

#endif
