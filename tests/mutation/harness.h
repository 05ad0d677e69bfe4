// Runs one pass under the checker, and lets a test put other edits in the place of the pass's.
#ifndef TN_MUTATION_HARNESS_H
#define TN_MUTATION_HARNESS_H

#include "api/checking.h"
#include "check/replay.h"

typedef enum outcome { PROVED, MALFORMED, REFUSED, UNDECIDED } outcome;

typedef enum decision { KEEP, DISCARD, TRY_AGAIN } decision;

typedef struct trial {
    tn_pass *pass;
    tn_function *function;  // Read anew, for the test to edit.
    const tn_edit_log *log; // What the pass did to an earlier reading,
    tn_replay replay;       // from which this carries edits over.
} trial;

typedef struct tester {
    // Edits the function. It is left as it was unless `*is_edited` is set.
    tn_status (*edit)(const trial *trial, bool *is_edited);
    // `at` and `message` are of the first finding, if there is one.
    decision (*judge)(const trial *trial, outcome outcome, const char *at, const char *message);
    const char *only; // If set, the other functions keep the pass's own edits.
} tester;

// Takes `PASS FILE [MODEL]`, and prints the module with the edits that were kept.
int run_trials(const tester *test, int count, char **arguments);

#endif
