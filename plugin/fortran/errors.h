// Run-time errors. Each is reported by Flang's own runtime, which is given a made-up request that
// fails in the same way. The program's pointers stay out of it, so they do not escape.
#ifndef TN_FORTRAN_ERRORS_H
#define TN_FORTRAN_ERRORS_H

#include "helper.h"

// Fails unless `to` has storage and, if `from` is an array, as many elements. An empty array that
// is no allocatable needs no storage. `descriptor`, if there is one, is that of `to`.
void tn_require_assignable(emitter *e, const operands *given);
// Fail unless `descriptor` is in the right state for ALLOCATE, or for DEALLOCATE.
void tn_require_unallocated(emitter *e, const operands *given);
void tn_require_allocated(emitter *e, const operands *given);
// Fails unless `to`, the mask of PACK, has the extents of `from`.
void tn_require_conforming_mask(emitter *e, const operands *given);
// The same for the object of an ALLOCATE, and its SOURCE=.
void tn_require_conforming_source(emitter *e, const operands *given);
// Fails if MOVE_ALLOC would move the storage of `to`, which has some, to itself.
void tn_require_other_storage(emitter *e, const operands *given, ir_value moved);
// Fails if REPEAT is asked for fewer than none.
void tn_require_copies(emitter *e, const operands *given, ir_value copies);

// Each gives heap storage, which is distinct even for no bytes. Only the first may give null.
ir_value tn_try_allocate(emitter *e, ir_value bytes);
ir_value tn_allocate(emitter *e, const operands *given, ir_value bytes);

#endif
