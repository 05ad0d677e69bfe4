// What becomes of a function once some of its parameters are borrowed. Its body gets a new name,
// and the old name goes to a thunk, which stays right for any caller that is not edited:
//
//     define internal i64 @size.borrowing(ptr "tenure-borrowed" %tree) { ... }
//
//     define i64 @size(ptr %a0) {
//       %r = call i64 @size.borrowing(ptr %a0)
//       call void @release(ptr %a0)
//       ret i64 %r
//     }
//
// One tn_function has the body's IR and the old name. To a caller it stands for the thunk.
#ifndef TN_IR_BORROWING_H
#define TN_IR_BORROWING_H

#include "ir/ir.h"

#define TN_BORROWING_SUFFIX ".borrowing"

enum { TN_MAX_BORROWED = 32 }; // Later parameters are never borrowed.

// How whoever lends an argument releases it afterwards.
typedef struct tn_late_release {
    const tn_role *role;
    bool is_precise;
    bool skips_null;
    // For the format alone: the function that it calls, and its text on each side of the operand.
    tn_text callee, before, after;
    bool has_result;
} tn_late_release;

struct tn_borrowing {
    tn_function body; // The callee of a call of the new name. It has a summary, but no IR.
    uint32_t parameter_count;
    tn_late_release *releases; // By parameter.
    tn_text thunk;
};

static inline bool tn_is_borrowed(const tn_function *function, uint32_t parameter) {
    return parameter < TN_MAX_BORROWED && function->traits.borrowed >> parameter & 1;
}

// Whether the format can write the thunk, and mark `parameter` as borrowed.
bool tn_can_borrow(const tn_function *function, const tn_value *parameter);

// The function that `name` means in `function`, or NULL.
tn_function *tn_find_callee(const tn_function *function, tn_text name);

// Give what `traits.borrowed` says to a function's parameters, and to a call's operands.
void tn_mark_borrowed(const tn_function *function);
void tn_mark_lent(tn_op *call);

// The IR's own part of a TN_EDIT_BORROW.
tn_status tn_borrow(tn_function *function, uint32_t parameter, const tn_op *release,
                    bool skips_null);

#endif
