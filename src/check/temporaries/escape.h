// The checker's escape analysis.
//
// Each function is boiled down to constraints on its pointers. To analyse one, its calls are
// expanded: a callee's constraints are added afresh for each call that is given a local object. So
// nothing is summarised, and there is no rule for what a callee "does" that could be wrong.
#ifndef TN_CHECK_TEMPORARIES_ESCAPE_H
#define TN_CHECK_TEMPORARIES_ESCAPE_H

#include "check/check.h"
#include "check/points_to.h"

enum { TN_LEAST_CHECKED_ALIGN_LOG = 4, TN_CHECKED_ALIGNMENTS = 4 };

// A function's variables are its values by `id`, then these, and then any that it needs besides.
typedef enum tn_sink_variable {
    TN_OUTSIDE, // Points elsewhere.
    TN_ESCAPING,
    TN_RETURNED,
    TN_COUNTED,
    TN_FREED,
    TN_MAYBE_FREED, // By a callee whose body is not known.
    TN_RESIZED,
    TN_PUNNED,  // Read from memory as a number, and then computed with.
    TN_ALIGNED, // Claimed to be a multiple of 16. The next are for 32, 64, and any more.
    TN_SINKS = TN_ALIGNED + TN_CHECKED_ALIGNMENTS,
} tn_sink_variable;

typedef struct tn_pointer_rule {
    uint32_t variable;
    tn_constraint constraint;
} tn_pointer_rule;

typedef struct tn_pointer_call {
    const tn_pointer_rules *callee;
    uint32_t result; // TN_NONE if there is none.
    uint32_t op;     // The `id` of the call. TN_NONE for that of a destructor.
    tn_indices arguments;
    const tn_pointer_rules *lending; // The callee's, if it claims a region.
    bool is_lent, takes_offer;       // It is offered this function's own region; the claimed one.
} tn_pointer_call;

typedef struct tn_pointer_object {
    uint32_t result;
    uint32_t data, data_word; // Of a header: a variable for its data. Otherwise TN_NONE.
    bool is_counted, is_typed;
    uint32_t maker;   // The `id` of the allocation.
    bool takes_offer; // It is made in the claimed region, if there is one.
} tn_pointer_object;

struct tn_pointer_rules {
    uint32_t value_count, variable_count;
    tn_indices parameters;
    TN_VEC(tn_pointer_rule) rules;
    TN_VEC(tn_pointer_call) calls;
    TN_VEC(tn_pointer_object) objects;
    tn_arcs lengths; // Pairs of variables that escape, unless they point into one object.
    bool does_nothing;
};

// Sets the `pointers` of the function's callee; to NULL if its flow of control is unclear.
tn_status tn_find_pointer_rules(tn_checker *checker, tn_function *function);

// Those of a function that is called, or NULL.
const tn_pointer_rules *tn_rules_of(const tn_checker *checker, const tn_function *function);

// ---- bound.c

// Sets the `stack` of the function's callee, without the function's own slots.
void tn_find_stack_use(tn_checker *checker, const tn_function *function);

// ---- escape.c

typedef struct tn_escape_proof {
    tn_points_to sets;   // A value's variable is its `id`.
    uint32_t *object_of; // By `id` of an allocation's result; TN_ELSEWHERE if it is not followed.
    // Variables: what a callee may free or count, and what some local object holds.
    uint32_t freed_by_callee, counted_by_callee, held;
    uint32_t aligned;     // The first of a variable for each TN_ALIGNED.
    tn_indices in_region; // The objects that callees make in the function's own region.
} tn_escape_proof;

// Finds the rules of `function`, and solves them in the scratch arena, or gives up.
tn_status tn_analyse_pointers(tn_checker *checker, tn_function *function, tn_escape_proof *out);

// The same with the rules that were found last.
tn_status tn_solve_pointers(tn_checker *checker, const tn_function *function, tn_escape_proof *out);

// Gives a variable for all that can be reached from the operands of `op`.
tn_status tn_find_reachable(tn_escape_proof *proof, const tn_op *op, uint32_t *out);

// Whether the variable may point to the object or to its data.
static inline bool tn_may_reach(const tn_escape_proof *proof, uint32_t variable, uint32_t object) {
    uint32_t data = proof->sets.objects.items[object].data;
    return tn_may_point_to(&proof->sets, variable, object) ||
           (data && tn_may_point_to(&proof->sets, variable, data));
}

// ---- overlap.c

// Whether the allocation may run again while what it made before is still in use.
tn_status tn_may_overlap(const tn_escape_proof *proof, const tn_flow *flow, const tn_op *allocation,
                         int64_t *budget, bool *out);

// The operand that `op` frees, counts or resizes, or NULL.
const tn_use *tn_managed_operand(const tn_op *op);

// Whether `value` is, wherever it is used, what `allocation` gave on its latest run.
bool tn_is_latest_result(const tn_value *value, const tn_op *allocation);

#endif
