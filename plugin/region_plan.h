#ifndef TN_PLUGIN_REGION_PLAN_H
#define TN_PLUGIN_REGION_PLAN_H

#include "bridge.h"
#include "support/arena.h"

// Leaves `out` as it is if the module has no plan.
tn_status tn_restate_plan(const tn_module *module, tn_arena *arena, tn_planned_versions *out);

#endif
