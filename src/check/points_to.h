// Which places each pointer may point to, by inclusion constraints (Andersen, 1994).
//
// A variable is a value's `id`, what a place holds, or a temporary. Neither the order of the
// constraints matters, nor where in a place a pointer is kept.
#ifndef TN_CHECK_POINTS_TO_H
#define TN_CHECK_POINTS_TO_H

#include "ir/ir.h"

// The place that stands for all storage without one of its own. It holds pointers to itself.
enum { TN_ELSEWHERE = 0 };

typedef struct tn_variable {
    tn_indices places;
    tn_indices copies, loads, stores; // The other variable of each constraint on this one.
    uint32_t handled;                 // The places to which those have been applied.
} tn_variable;

typedef struct tn_points_to {
    tn_arena *arena;
    TN_VEC(tn_variable) variables;
    tn_indices contents; // By place: the variable for what it holds.
    tn_indices work;
    tn_map facts;
    int64_t budget; // Bounds time and memory. Once it is spent, the sets are incomplete.
} tn_points_to;

tn_status tn_points_to_init(const tn_function *function, tn_arena *arena, tn_points_to *out);
tn_status tn_new_variable(tn_points_to *p, uint32_t *out);
tn_status tn_new_place(tn_points_to *p, uint32_t *out);

tn_status tn_point_to(tn_points_to *p, uint32_t variable, uint32_t place); // variable = &place
tn_status tn_add_copy(tn_points_to *p, uint32_t to, uint32_t from);        // to = from
tn_status tn_add_load(tn_points_to *p, uint32_t to, uint32_t pointer);     // to = *pointer
tn_status tn_add_store(tn_points_to *p, uint32_t pointer, uint32_t from);  // *pointer = from

// Only afterwards are the sets complete. No constraint may be added then.
tn_status tn_points_to_solve(tn_points_to *p);

static inline const tn_indices *tn_places_of(const tn_points_to *p, uint32_t variable) {
    return &p->variables.items[variable].places;
}

bool tn_may_point_to(const tn_points_to *p, uint32_t variable, uint32_t place);

#endif
