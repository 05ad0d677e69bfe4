// The routines of Flang's runtime that can be expanded.
#ifndef TN_FORTRAN_ROUTINE_H
#define TN_FORTRAN_ROUTINE_H

#include "helper.h"

// What has been decided about one call, before any is edited.
typedef struct plan {
    ir_value call;
    element of;
    int to_rank, from_rank;
    bool has_addendum;   // Though `of` is copied as mere bytes, and names no type.
    bool is_fixed;       // The target is neither an allocatable nor a pointer.
    bool is_apart;       // The target is an allocatable, and the source is no part of it.
    ir_value given_away; // The call that frees the source, if the target can take its storage.
} plan;

typedef struct routine {
    const char *name;
    const char *parameters; // One letter each: p for a pointer, i for an integer.
    // Completes the plan and gives NULL, or else why the call stays. It changes nothing.
    const char *(*decide)(plan *todo);
    // Emits straight-line code before the call, and gives the result if the routine has one.
    ir_value (*expand)(emitter *e, const plan *todo);
} routine;

// Each list ends with a routine that has no name.
extern const routine tn_assignment_routines[], tn_argument_routines[], tn_lifetime_routines[];
extern const routine tn_intrinsic_routines[], tn_transform_routines[], tn_constructor_routines[];

static inline ir_value argument(const plan *todo, unsigned index) {
    return LLVMGetOperand(todo->call, index);
}

// Operands with the plan's element, and the file and line of the call. The line is its last
// integer.
static inline operands located(const plan *todo) {
    unsigned line = LLVMGetNumArgOperands(todo->call) - 1;
    while (LLVMGetTypeKind(LLVMTypeOf(argument(todo, line))) != LLVMIntegerTypeKind)
        line--;
    return (operands){
        .of = todo->of, .file = argument(todo, line - 1), .line = argument(todo, line)};
}

// Takes the element and `from_rank` from the descriptor that is the argument `index`.
const char *tn_plan_source(plan *todo, unsigned index);
// The same for the rank alone.
const char *tn_plan_rank(plan *todo, unsigned index);

#endif
