// Assigns, destroys and initialises values of derived types, component by component.
//
// tn_type_examine has accepted each type, so none contains itself. Two values of one type are
// therefore the same value or own separate storage.
#ifndef TN_FORTRAN_DERIVED_H
#define TN_FORTRAN_DERIVED_H

#include "helper.h"

// One element of the type in `given`. A component keeps its storage if that has the right size.
void tn_derived_assign(emitter *e, const operands *given, ir_value to, ir_value from);
// Makes raw storage fit to be assigned to, and for nothing else.
void tn_derived_blank(emitter *e, ir_value storage, ir_value bytes);
// Deallocates what the elements own.
void tn_derived_destroy(emitter *e, element of, const view *array);
// Gives the elements their default value.
void tn_derived_initialise(emitter *e, element of, const view *array);

#endif
