// A run-time test that two views share no byte.
#ifndef TN_FORTRAN_OVERLAP_H
#define TN_FORTRAN_OVERLAP_H

#include "descriptor.h"

// Neither view is empty, and `b` is a scalar or has the rank of `a`. False means "perhaps not".
ir_value tn_views_are_apart(emitter *e, const view *a, const view *b);

#endif
