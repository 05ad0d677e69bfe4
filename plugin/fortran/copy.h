// Copies the elements of the view `from` to the view `to`. A scalar `from` goes to every element.
// Text is cut or padded with blanks. An element that owns storage is assigned, so it must be valid.
//
// These branch, so they are for the bodies of helpers.
#ifndef TN_FORTRAN_COPY_H
#define TN_FORTRAN_COPY_H

#include "helper.h"

// The views have the same extents, and do not overlap.
void tn_copy_apart(emitter *e, const operands *given);
// The views have as many elements. The result is as if all of `from` were read first.
void tn_copy(emitter *e, const operands *given);
// Gives heap storage that is fit for a packed copy of `from`, with elements of `size` bytes.
view tn_new_like(emitter *e, const operands *given, ir_value size);
// The same, with the copy made.
view tn_duplicate(emitter *e, const operands *given, ir_value size);
// Frees a packed array, with what its elements own.
void tn_release(emitter *e, const operands *given, const view *array);

#endif
