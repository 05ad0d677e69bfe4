// The checker. It shares the IR, the models and the flow graph with the passes, and nothing else:
// which values are one object, what callees do and why a rewrite is safe are all worked out anew.
#ifndef TN_CHECK_CHECK_H
#define TN_CHECK_CHECK_H

#include "analysis/flow.h"
#include "ir/format.h"

// A finding before its place is looked up.
typedef struct tn_report_line {
    tn_severity severity;
    const char *at, *message;
} tn_report_line;

typedef struct tn_pointer_rules tn_pointer_rules;

// The fixed slots of a function and of all that it calls.
typedef struct tn_stack_use {
    bool is_known;
    bool allocates; // Some allocation in them could get a slot.
    uint32_t bytes; // The most that one chain of calls has.
} tn_stack_use;

// What a call of a function does, by the checker's own reading.
typedef struct tn_callee {
    bool is_known;
    uint8_t effects;
    uint32_t parameter_count;
    uint8_t *modes;
    const uint32_t *result_owners;    // For owners.c. May be NULL.
    const tn_pointer_rules *pointers; // NULL unless the escape analysis has them.
    const tn_pointer_rules *lending;  // If it claims a region: those from before it did.
    tn_stack_use stack;
} tn_callee;

typedef struct tn_checker {
    tn_arena *scratch, *keep;
    tn_callee *callees; // By the `index` of a function in the rewritten module.
    TN_VEC(tn_report_line) lines;
    tn_verdict verdict; // The worst so far.
} tn_checker;

// `at` is a place in one of the inputs.
tn_status tn_check_say(tn_checker *checker, tn_severity severity, const char *at,
                       const char *message);
tn_status tn_check_give_up(tn_checker *checker, const char *at, const char *reason);

// Builds the flow graph of a function's body, or gives up.
tn_status tn_check_build_flow(tn_checker *checker, tn_function *function, bool is_for_frame,
                              tn_flow *out);

// Says how control gets from one node to another, branch by branch.
tn_status tn_check_say_path(tn_checker *checker, const tn_flow *flow, uint32_t from, uint32_t to);

// ---- names.c

// By number of value: the value that stands for all that are the same object. With `views`, that
// point into the same storage.
tn_status tn_check_find_objects(const tn_flow *flow, bool views, uint32_t **out);

// Fills in the callees for functions that may call each other, and otherwise only known ones.
tn_status tn_check_summarise(tn_checker *checker, const tn_functions *group);
unsigned tn_check_effects(const tn_checker *checker, const tn_op *op);
tn_mode tn_check_mode(const tn_checker *checker, const tn_op *op, uint32_t operand);

// What the runtime says of a parameter, unless the parameter speaks for itself.
static inline tn_arguments tn_check_convention(const tn_counting *counting, const tn_value *value) {
    return value->flags & TN_VALUE_OWN_CONVENTION ? TN_ARGUMENTS_UNKNOWN : counting->arguments;
}

// The references that a value comes with, if it is an object.
static inline int32_t tn_check_owned(const tn_counting *counting, const tn_value *value) {
    const tn_op *maker = tn_value_op(value);
    return counting->stores_results && maker && tn_op_loads_result(maker) ? 1 : value->owned;
}

// The references that a count adds. `op` may be NULL, where a version has none.
static inline int32_t tn_check_delta(const tn_op *op) {
    return !op ? 0 : op->kind == TN_KIND_RELEASE ? -(int32_t)op->amount : (int32_t)op->amount;
}

enum {
    TN_ALWAYS_FAILS =
        1, // Every path from the node crashes, or with `failures_count` reports a failure.
    TN_NEVER_RELEASES = 2, // Nothing on any of them may release an object or read a count.
};

// Gives those flags by node.
tn_status tn_check_find_outcomes(const tn_checker *checker, const tn_flow *flow,
                                 bool failures_count, uint8_t **out);

// Gives, by edge to a failure, the TN_EFFECTS_HAZARDS that this failure may have.
tn_status tn_check_find_hazards(const tn_checker *checker, const tn_flow *flow,
                                const uint8_t *outcomes, uint8_t **out);

// Whether a failure with these hazards must leave `object` alive.
static inline bool tn_check_must_leak(unsigned hazards, const tn_value *object) {
    const tn_op *maker = tn_value_op(object);
    return hazards & TN_EFFECT_LEND || (hazards && !(maker && maker->storage.place == TN_ON_HEAP));
}

// ---- owners.c

enum { TN_CHECKED_WORDS = 32 }; // Of a result that is stored through a parameter.

// Notes which results of a function that is not recursive are its arguments, or parts of them.
tn_status tn_check_find_owners(tn_checker *checker, tn_function *function);
// What the result of `op` lives as long as, or NULL. `op` may be NULL.
const tn_value *tn_check_owner(const tn_checker *checker, const tn_flow *flow, const tn_op *op);

// ---- lifetimes.c

// Finds what is certainly wrong with the lifetimes in one function.
tn_status tn_check_lifetimes(tn_checker *checker, tn_function *function);

#endif
