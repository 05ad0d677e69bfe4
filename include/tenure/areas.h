/// What code that was optimised under a model with `stack: {areas: pool}` calls at run time. A host
/// such as a JIT makes these two names known to its linker.
#ifndef TENURE_AREAS_H
#define TENURE_AREAS_H

#include <tenure/tenure.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Gives `bytes` from this thread's pool of 256 KiB, aligned to 64, or NULL if it has too few left.
TN_API void *tn_area_take(size_t bytes);

/// Takes back what tn_area_take gave for the same `bytes`, which may be NULL.
TN_API void tn_area_give(void *area, size_t bytes);

#ifdef __cplusplus
}
#endif
#endif
