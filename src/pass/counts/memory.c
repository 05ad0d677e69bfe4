// Finds the webs whose own references may be lying in memory.
//
// Where counts can be read, code that nothing describes may ask whether a variable holds the only
// reference to its object. If the variable's reference is not the root's, one reference of the root
// keeps the answer "no". But a function can store the root's own reference in a variable, and lend
// the variable:
//
//     retain %x         // makes two references
//     store %x, %p
//     call @f(%p)       // would find the object unique without the pair
//     release %x
//     release %x
//
// At such a call the root must keep two references, unless a further retain has matched each store.
// `unstored` tracks that balance. It is known only for a root that cannot also reach memory as a
// part of a value, inside a larger value or through a phi.
#include "analysis/escape/aliases.h"
#include "pass/counts/plan.h"

static unsigned relax_unstored(tn_plan *plan, const tn_step *step) {
    enum { MAX_UNPAID = 4 };
    const tn_point *from = &plan->points.items[step->from];
    tn_point *to = &plan->points.items[step->to];
    const tn_op *op = step->kind == TN_STEP_CAPTURE ? plan->flow.ops[step->position] : NULL;
    bool may_store = op && (op->kind == TN_KIND_UNKNOWN || op->kind == TN_KIND_PLAIN);
    int32_t left = from->unstored + step->delta - (may_store ? 1 : 0);
    if (from->unstored >= TN_MANY)
        return 0;
    bool is_lost = TN_MIN(from->unstored, left) < -MAX_UNPAID || (op && op->regions);
    return tn_lower(&to->unstored, is_lost ? -TN_MANY : TN_MIN(left, to->acquired), TN_CHANGED_TO);
}

static tn_status fill_unstored(tn_plan *plan, const tn_web *web, bool is_alone) {
    tn_point *first = plan->points.items + web->first_point,
             *end = plan->points.items + web->end_point;
    tn_point *defined = &plan->points.items[plan->roots.items[web->first_root].first_point];
    bool converged = false;
    if (is_alone && web->end_root == web->first_root + 1) {
        for (tn_point *point = first; point < end; point++)
            point->unstored = point == defined ? defined->acquired : TN_MANY;
        TN_TRY(tn_fixpoint(plan, web, relax_unstored, false, &converged));
    }
    for (tn_point *point = first; point < end && !converged; point++)
        point->unstored = -TN_MANY;
    return TN_OK;
}

bool tn_may_be_tested(const tn_plan *plan, const tn_step *segment) {
    const tn_point *from = &plan->points.items[segment->from];
    return segment->marks & TN_MARK_OPAQUE &&
           plan->webs.items[plan->roots.items[segment->root].web].is_in_memory &&
           from->unstored < tn_certain_references(plan, from);
}

tn_status tn_find_memory(tn_plan *plan) {
    tn_aliases aliases;
    tn_indices found;
    if (!plan->policy.opaque_ops_read_counts)
        return TN_OK;
    TN_TRY(tn_aliases_find(&plan->flow, &plan->identity, TN_TO_PART | TN_TO_WHOLE, &aliases));
    TN_TRY(tn_aliases_in_memory(&aliases, &found));
    TN_EACH (value, found) {
        if (plan->root_of[*value] == TN_NONE)
            continue;
        tn_web *web = &plan->webs.items[plan->roots.items[plan->root_of[*value]].web];
        if (!web->is_in_memory && !web->skip_reason)
            TN_TRY(fill_unstored(plan, web, !tn_has_alias(&aliases, *value)));
        web->is_in_memory = true;
    }
    return TN_OK;
}
