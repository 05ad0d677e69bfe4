// Validates the log of one pass on one function.
#ifndef TN_CHECK_LOG_LOG_H
#define TN_CHECK_LOG_LOG_H

#include "check/check.h"
#include "check/replay.h"

// What a pass may do, and so which argument must hold of it.
typedef enum tn_argument {
    TN_ARGUE_COUNTS,
    TN_ARGUE_CLEANUP,
    TN_ARGUE_HALVES,
    TN_ARGUE_SCOPES,
    TN_ARGUE_STORAGE,
    TN_ARGUE_FUSION,
    TN_ARGUE_FRAME,
    TN_ARGUE_TEMPORARIES,
    TN_ARGUE_REUSE,
    TN_ARGUE_LENDING,
} tn_argument;

// Validates the log of the function in `replay->source`. `replay->target` is that function as it
// was before the pass, and is of no further use afterwards.
tn_status tn_check_log(tn_checker *checker, const tn_replay *replay, const tn_edit_log *log,
                       tn_argument argument);

#endif
