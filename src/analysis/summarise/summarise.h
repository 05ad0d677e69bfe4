// Finds what a call of a function does to references, from its body.
#ifndef TN_ANALYSIS_SUMMARISE_SUMMARISE_H
#define TN_ANALYSIS_SUMMARISE_SUMMARISE_H

#include "analysis/summary.h"

// Summarises functions whose callees are either among them or summarised. Effects are shared by
// all of them. `ignores_releases` takes their own releases to be gone. `keep` holds the result.
tn_status tn_summarise(const tn_functions *group, bool is_recursive, bool ignores_releases,
                       tn_arena *keep, tn_arena *scratch);

#endif
