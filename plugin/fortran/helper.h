// Helpers: internal functions that hold all control flow of an expansion.
//
// A module has one copy of a helper for each element type and pair of ranks, and LLVM's inliner
// decides where to inline it. Views are passed field by field, so the inliner sees which are
// constant, and no data pointer goes through memory.
#ifndef TN_FORTRAN_HELPER_H
#define TN_FORTRAN_HELPER_H

#include "descriptor.h"

// A helper has a parameter for each value that is not NULL.
typedef struct operands {
    element of;
    view to, from;
    ir_value descriptor; // One that the helper may change.
    ir_value file, line; // For the message of an error.
} operands;

typedef struct helper {
    const char *name, *attributes;
    void (*build)(emitter *e, const operands *given);
    LLVMTypeRef (*result)(emitter *e); // NULL for void.
} helper;

// Builds the helper if the module lacks it, and gives the call.
ir_value tn_helper_call(emitter *e, const helper *called, const operands *given);

// `given`, with these views and without a descriptor. Either view may be NULL.
operands tn_operands_with(const operands *given, const view *to, const view *from);

#endif
