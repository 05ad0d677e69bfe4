// Says what becomes of each object, at the root's own allocation or at the root's call that leads
// to one. A call gets one remark for what goes in the region, and one for what stays.
#include "pass/regions/regions.h"

enum { SAID_PASSED = 1, SAID_MISSED = 2 };

tn_status tn_report_objects(const tn_owner *o) {
    tn_pass *pass = o->planner->pass;
    uint8_t *said; // By `id`.
    TN_NEW(o->arena, said, pass->function->op_count);
    for (uint32_t i = 0; i < o->contexts.objects.count; i++) {
        const tn_context_object *object = &o->contexts.objects.items[i];
        const tn_object_choice *choice = &o->of_object[i];
        if (!tn_is_on_heap(object) || object->site->op->storage.has_slot)
            continue;
        const tn_op *at = object->context ? o->of_context[object->context].entry : object->site->op;
        uint8_t kind = choice->is_in_region ? SAID_PASSED : SAID_MISSED;
        tn_reason reason = choice->is_in_region ? TN_REASON_IN_REGION
                           : choice->problem    ? choice->problem
                                                : TN_REASON_ONLY_FOR_FAILURE;
        // A callee's own object is that callee's to place.
        if (said[at->id] & kind || (object->context && !choice->is_in_region && !choice->problem))
            continue;
        said[at->id] |= kind;
        pass->counters[TN_ALLOCATIONS_ON_STACK] += choice->is_in_region;
        tn_remark_draft remark = {reason, at, choice->cause};
        if (reason == TN_REASON_ESCAPES && choice->cause &&
            choice->cause->function != pass->function) {
            remark.reason = TN_REASON_LOST_IN_CALLEE;
            remark.callee = choice->cause->function;
        }
        TN_TRY(tn_pass_remark(pass, &remark));
    }
    return TN_OK;
}

tn_status tn_report_intricate(const tn_planner *planner, const tn_rules *rules) {
    TN_EACH (site, rules->allocations)
        if (!site->op->storage.has_slot)
            TN_TRY(TN_REMARK(planner->pass, TN_REASON_TOO_MANY_OBJECTS, site->op));
    TN_EACH (site, rules->calls)
        if (tn_gives_objects(planner, site))
            TN_TRY(TN_REMARK(planner->pass, TN_REASON_TOO_MANY_OBJECTS, site->op));
    return TN_OK;
}

// Inline code may be a library's, whose own remarks a host does not show.
static tn_status report_intricate_callees(const tn_planner *planner, tn_callee_rules *caller) {
    TN_EACH (site, caller->rules->calls) {
        const tn_function *callee = tn_direct_callee(site);
        if (!callee || callee->traits.trusted || !planner->callees[callee->index].is_intricate)
            continue;
        caller->is_intricate = true;
        TN_TRY(TN_REMARK(planner->pass, TN_REASON_TOO_MANY_OBJECTS, site->op));
    }
    return TN_OK;
}

tn_status tn_report_calls(const tn_planner *planner, tn_callee_rules *caller) {
    for (const tn_op *op = caller->rules->function->root; (op = tn_walk_next(op));) {
        if (op->role && op->role->storage.is_sized && !op->storage.is_sized)
            TN_TRY(TN_REMARK(planner->pass, TN_REASON_CALL_REQUIRED, op));
        if (op->role && tn_role_lacks_block(op->role))
            TN_TRY(TN_REMARK(planner->pass, TN_REASON_NO_BLOCK, op));
    }
    return report_intricate_callees(planner, caller);
}
