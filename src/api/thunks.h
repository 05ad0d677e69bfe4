// Lets two modules be compared although the second has thunks that the first lacks.
#ifndef TN_API_THUNKS_H
#define TN_API_THUNKS_H

#include "check/check.h"

// Whether `after` may have such thunks.
bool tn_has_new_thunks(const tn_module *before, const tn_module *after);

// Edits `before`, whose bodies are read, as `borrow` would to get the signatures and the callees of
// `after`, but erases no count. `checker` has the callees of `after`, and says if nothing would
// notice the later releases. `spare` gets a mask for each function that `before` will have once it
// is written and read again: see tn_count_rewrite.
tn_status tn_add_thunks(tn_checker *checker, tn_module *before, const tn_module *after,
                        tn_indices *spare);

#endif
