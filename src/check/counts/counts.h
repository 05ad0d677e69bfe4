// Proves rewrites of retains and releases.
#ifndef TN_CHECK_COUNTS_COUNTS_H
#define TN_CHECK_COUNTS_COUNTS_H

#include "check/check.h"

// Two versions of a function. One of the last two members is set.
typedef struct tn_count_rewrite {
    tn_function *before, *after;
    tn_comparison *comparison;   // Of their modules, if they are of two.
    const tn_op *const *origins; // By `id` of an operation of `after`: what it was, unless new.
} tn_count_rewrite;

// Proves that the versions differ only in counts, and that the second adds no fault.
tn_status tn_check_counts(tn_checker *checker, const tn_count_rewrite *rewrite);

// The same for two modules. The checker's callees are those of `after`.
tn_status tn_check_modules(tn_checker *checker, tn_module *before, tn_module *after);

#endif
