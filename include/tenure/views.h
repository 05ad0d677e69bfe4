/// A test of overlap for JIT-compiled code, which looks at strides as well as at extents.
#ifndef TENURE_VIEWS_H
#define TENURE_VIEWS_H

#include <tenure/tenure.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Whether a loop may write each element of one view after it reads that of another, in any order:
/// it then never reads what it has written. In doubt the answer is false.
///
/// Each view starts at its pointer, which is only compared. `axes` has three numbers for each of
/// `rank` axes: its extent, and the strides in bytes of the written and of the read view.
TN_API bool tn_views_allow_any_order(const void *written, const void *read,
                                     ptrdiff_t written_item_bytes, ptrdiff_t read_item_bytes,
                                     ptrdiff_t rank, const ptrdiff_t *axes);

#ifdef __cplusplus
}
#endif
#endif
