// Follows one value along its use lists.
#include "analysis/escape/routes.h"

tn_status tn_trail_make(const tn_function *function, tn_arena *arena, tn_trail *out) {
    *out = (tn_trail){arena};
    TN_NEW(arena, out->reached_by, function->value_count);
    return TN_OK;
}

static tn_status reach(tn_trail *trail, const tn_value *value) {
    if (!tn_trail_has(trail, value))
        TN_PUSH(trail->arena, trail->values, value);
    trail->reached_by[value->id] = trail->walk;
    return TN_OK;
}

tn_status tn_follow(tn_trail *trail, const tn_value *from, unsigned routes) {
    assert(!(routes & TN_TO_ARGUMENT));
    trail->walk++;
    trail->values.count = trail->uses.count = 0;
    TN_TRY(reach(trail, from));
    for (uint32_t i = 0; i < trail->values.count; i++) {
        for (const tn_use *use = trail->values.items[i]->uses; use; use = use->next) {
            const tn_op *op = use->owner;
            TN_PUSH(trail->arena, trail->uses, use);
            for (uint32_t r = 0; r < op->result_count && tn_routes_of(use) & routes; r++)
                TN_TRY(reach(trail, &op->results[r]));
        }
    }
    return TN_OK;
}
