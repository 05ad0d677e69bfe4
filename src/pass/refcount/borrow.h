// The state of the borrow pass on functions that call each other. borrow.c defines the terms.
#ifndef TN_PASS_REFCOUNT_BORROW_H
#define TN_PASS_REFCOUNT_BORROW_H

#include "ir/borrowing.h"
#include "pass/refcount/plan.h"

// Why a parameter stays owned. `cause` may be NULL, and so is `reason` if nothing stands in the
// way.
typedef struct tn_objection {
    const char *reason;
    const tn_op *cause;
} tn_objection;

// ---- lend.c

// Whether `op` calls a thunk, and releases can follow it.
bool tn_can_lend(const tn_op *op);
// Makes it a call of the body, with the thunk's releases after it.
tn_status tn_lend(tn_op *call);
// Does so throughout the function. With `explains` it counts them, and makes remarks.
tn_status tn_lend_arguments(tn_pass *pass, tn_function *function, bool explains);

// ---- late_release.c

// What, if anything, would notice that `root` is released only once its function has returned. The
// plan has its references, and has not been solved.
tn_status tn_find_objection(tn_plan *plan, const tn_root *root, bool is_recursive,
                            tn_objection *out);

#endif
