// Proves a plan of regions from the sets that the pass has found. Unlike the other checks, this one
// takes the pass's word for the rules of each function: it shows that the sets obey those rules,
// and that the plan is safe if they do.
#ifndef TN_CHECK_REGIONS_REGIONS_H
#define TN_CHECK_REGIONS_REGIONS_H

#include "analysis/contexts/contexts.h"
#include "check/check.h"
#include "ir/regions.h"

// `owner` is the version of the contexts' root.
tn_status tn_check_regions(tn_checker *checker, const tn_contexts *contexts,
                           const tn_region_plan *plan, uint32_t owner);

// An operation at which the sets leave something out, or NULL. `calls_of` leads from each context
// into `all->calls`.
const tn_op *tn_find_broken_rule(const tn_contexts *all, const tn_graph *calls_of);

#endif
