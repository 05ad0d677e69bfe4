/// What code that was optimised under a model with `stack: {areas: pool}` calls at run time. A host
/// such as a JIT makes these names known to its linker.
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

// ---- Regions: areas in which callees make counted objects for their caller

/// Gives a new region from the pool, or NULL. Each of the others also takes NULL for a region.
TN_API void *tn_region_open(void);
TN_API void tn_region_close(void *region);

/// Leaves `region` for the next call of tn_region_claim on this thread.
TN_API void tn_region_offer(void *region);
/// Takes the offer, or gives NULL if there is none.
TN_API void *tn_region_claim(void);

/// What a word of an object's header holds.
enum { TN_HEADER_ZERO = 1, TN_HEADER_COUNT, TN_HEADER_DATA, TN_HEADER_SIZE };
enum { TN_HEADER_CODE_BITS = 3, TN_MAX_HEADER_WORDS = 8 };

enum { TN_REGION_OBJECT_BYTES = 1024 };

/// Gives the header of an object with `bytes` of data, both aligned to 64. Gives NULL for more than
/// TN_REGION_OBJECT_BYTES, or if 16 objects are in use. The header's words are in `header_code`,
/// from its lowest bits. The first is the count, which is so large that no release frees it.
TN_API void *tn_region_make(void *region, size_t bytes, size_t header_code);

#ifdef __cplusplus
}
#endif
#endif
