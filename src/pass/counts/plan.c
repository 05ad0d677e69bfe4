// Sets a plan up.
#include "pass/counts/plan.h"

tn_status tn_plan_start(tn_pass *pass, tn_region *region, const tn_counting *runtime,
                        tn_plan *out) {
    *out = (tn_plan){.pass = pass,
                     .arena = &pass->scratch,
                     .runtime = runtime,
                     .policy = tn_policy_for(runtime)};
    TN_TRY(tn_flow_build(pass->function, region, out->arena, &out->flow));
    // Nothing says which operations, or how many blocks, an unknown region may hold.
    out->flow.is_rigid |= region->owner != pass->function->root;
    return TN_OK;
}

tn_status tn_find_references(tn_plan *plan) {
    TN_TRY(tn_identity_find(&plan->flow, &plan->identity));
    TN_TRY(tn_find_events(plan));
    TN_TRY(tn_build_live_ranges(plan));
    return tn_count_references(plan);
}
