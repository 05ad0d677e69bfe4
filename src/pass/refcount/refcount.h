// The parts of the refcount pass. refcount.c explains it.
#ifndef TN_PASS_REFCOUNT_REFCOUNT_H
#define TN_PASS_REFCOUNT_REFCOUNT_H

#include "pass/counts/plan.h"

// ---- solve.c, fold.c

tn_status tn_solve_round(tn_plan *plan, tn_round round);
void tn_fold(tn_plan *plan);
// The greatest deficit that is safe across `segment` in `round`. `*blockers` gets the marks that
// would limit the deficit.
int32_t tn_segment_limit(const tn_plan *plan, const tn_step *segment, tn_round round,
                         unsigned *blockers);

// ---- edit.c, explain.c

tn_status tn_carry_out(tn_plan *plan);
tn_status tn_explain_kept(tn_plan *plan);
// Explains the operations that a model calls counts, but that no plan may edit.
tn_status tn_explain_odd_counts(tn_pass *pass);

#endif
