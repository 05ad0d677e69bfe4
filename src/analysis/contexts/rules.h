// A function, boiled down to what it does with pointers. contexts.h instantiates these rules once
// for each chain of calls that leads to the function.
//
//     %field = getelementptr i8, ptr %list, i64 8
//     %item = load ptr, ptr %field             LOAD   list + 8 -> item
//     call void @unseen(ptr %item)             MOVE   item -> escaping
#ifndef TN_ANALYSIS_CONTEXTS_RULES_H
#define TN_ANALYSIS_CONTEXTS_RULES_H

#include "analysis/contexts/offsets.h"
#include "model/model.h"
#include "support/graph.h"

// Every function has these variables, then one for each parameter, and then its own.
enum {
    TN_VARIABLE_OUTSIDE,  // Points to what the analysis does not follow. So does any plain number.
    TN_VARIABLE_NULL,     // Or any zero.
    TN_VARIABLE_ESCAPING, // Whatever gets here may be kept, or freed, by any code.
    TN_VARIABLE_RETURNED,
    TN_FIRST_PARAMETER,
};

// Each speaks of the place that is `step` away from where `variable` points.
typedef enum tn_rule_kind {
    TN_RULE_MOVE,      // `other` points there.
    TN_RULE_LOAD,      // `other` gets the `size` bytes that are there.
    TN_RULE_STORE,     // They get `other`.
    TN_RULE_COPY_FROM, // They are copied to where `other` points,
    TN_RULE_COPY_TO,   // or from there.
    TN_RULE_PASS,      // It is an argument of the call number `other`,
    TN_RULE_CALL,      // or the function which that calls.
} tn_rule_kind;

typedef struct tn_rule {
    tn_rule_kind kind;
    uint32_t variable, other;
    const tn_op *op;
    tn_displacement step;
    uint32_t size;
    tn_access_type type;
} tn_rule;

// An allocation, a free or a call.
typedef struct tn_site {
    tn_op *op;
    uint32_t variable; // Its result, or what it frees.
    bool is_in_loop, only_fails;
    tn_indices arguments; // Of a call.
    uint32_t target;      // Of an indirect call, which a library may make. Otherwise TN_NONE.
} tn_site;
typedef TN_VEC(tn_site) tn_sites;

static inline const tn_function *tn_direct_callee(const tn_site *call) {
    return call->target == TN_NONE ? call->op->callee : NULL;
}

typedef struct tn_named_symbol {
    uint32_t variable;
    tn_symbol symbol;
} tn_named_symbol;

// Two addresses are subtracted. That gives a plain number if they lie in one object.
typedef struct tn_difference {
    uint32_t first, second;
    const tn_op *op;
    bool is_length; // Its uses show that they do.
} tn_difference;

typedef struct tn_rules {
    tn_function *function;
    uint32_t parameter_count, variable_count;
    TN_VEC(tn_rule) list;
    tn_graph by_variable; // Leads into `list`.
    tn_sites slots, allocations, frees, calls;
    tn_sites unseen_calls; // Of functions without rules, which may run any of the program.
    tn_sites last_calls;   // Tail calls after which it only returns. Every operand is an argument.
    TN_VEC(tn_named_symbol) symbols;
    TN_VEC(tn_difference) differences;
} tn_rules;

// Whether a call of `function`, which may be NULL, does what its rules say.
bool tn_has_rules(const tn_function *function);

// For a function that has been read, in a format that decodes steps. On one thread only.
tn_status tn_rules_find(tn_function *function, tn_arena *keep, tn_arena *scratch, tn_rules **out);

#endif
