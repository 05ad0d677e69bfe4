// Reads the constants with which Flang describes a derived type to its runtime.
#ifndef TN_FORTRAN_TYPES_H
#define TN_FORTRAN_TYPES_H

#include "descriptor.h"

// Flang has more, such as storage on a device.
enum { STORED_IN_PLACE = 1, STORED_BY_POINTER, STORED_ALLOCATABLE };

typedef struct component {
    int64_t stored;
    int64_t offset;
    int rank;
    int64_t count; // Of its elements, if they are in place.
    // The code is 0 for an intrinsic type that is not known here, and for class(*). A pointer's
    // type is not examined, so its `owns` means nothing.
    element of;
    int64_t length;   // Of text, unless it is deferred.
    ir_value initial; // The global with its default value, or NULL.
} component;

// Gives NULL if assignment and deallocation of `type` only move bytes and allocatable storage, and
// else what more they do. Only such types may be given to the other functions.
const char *tn_type_examine(ir_value type, element *out);

// The description of the derived type that Flang has lowered to `lowered`, or NULL.
ir_value tn_type_find(LLVMModuleRef module, LLVMTypeRef lowered);

unsigned tn_type_component_count(ir_value type);
// Components come in the order of their offsets. A parent type is one component.
component tn_type_component(ir_value type, unsigned index);
// Whether it is allocatable, or has a component that is.
bool tn_component_owns(component part);
bool tn_type_needs_initialising(ir_value type);
// Whether the components tell all of its default value.
bool tn_type_can_initialise(ir_value type);

#endif
