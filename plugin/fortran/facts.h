// What is certain about a descriptor at compile time, from the IR as Flang has just made it.
//
// Flang builds a descriptor as an aggregate, stores it whole in an alloca of its own, and never
// changes it there. It reads and writes the descriptor of an allocatable or a pointer by memcpy.
#ifndef TN_FORTRAN_FACTS_H
#define TN_FORTRAN_FACTS_H

#include "descriptor.h"

typedef struct facts {
    bool has_layout; // The rank and `has_addendum` are known.
    int rank;
    bool has_addendum;
    element of;     // Its code is 0 if it is not known.
    ir_value built; // The aggregate that it always holds, or NULL.
    bool is_fixed;  // It is neither an allocatable nor a pointer.
    bool is_allocatable;
    const char *obstacle; // Why no call that takes it can be expanded, or NULL.
} facts;

// About the operand `index` of `call`.
facts tn_facts_of(ir_value call, unsigned index);
// About an aggregate.
facts tn_facts_of_value(ir_value built);
// The base address in an aggregate, or NULL.
ir_value tn_facts_base(ir_value built);
// The aggregate that is copied to the alloca `descriptor` if nothing else is, or NULL.
ir_value tn_facts_first_value(ir_value descriptor);
// A guess that the descriptor at `address` is in the function's result, and not allocated yet.
bool tn_facts_look_like_result(ir_value address);

// The name of the function that `instruction` calls, or "".
const char *tn_callee_name(ir_value instruction);
bool tn_calls(ir_value instruction, const char *name);

#endif
