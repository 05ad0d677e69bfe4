// Finds the webs whose own references may be lying in memory.
//
// Where counts can be read, code that nothing describes may ask whether a variable holds the only
// reference to its object. If that is someone else's reference, one of ours keeps the answer "no".
// But a function can put its own in a variable and lend that:
//
//     retain %x         // makes two references
//     store %x, %p
//     call @f(%p)       // would find the object unique without the pair
//     release %x
//     release %x
//
// Then two must remain, unless each store has been paid for by a further retain. That can only be
// told of a root that cannot also reach memory as a part, within a whole or through a phi.
#include "pass/refcount/plan.h"

// Whether the result of `op` contains the operand, or is a part of it.
static bool carries(const tn_op *op, const tn_use *use) {
    bool is_projection = op->kind == TN_KIND_EXTRACT || op->flags & TN_OP_PART;
    return op->kind == TN_KIND_INSERT ||
           (!op->effects && use->mode == (is_projection ? TN_MODE_FORWARD : TN_MODE_CAPTURE));
}

// Appends to `found` all that can be reached from it.
static tn_status spread(tn_arena *arena, const tn_graph *graph, tn_indices *found) {
    bool *is_found;
    TN_NEW(arena, is_found, graph->count);
    TN_EACH (value, *found)
        is_found[*value] = true;
    for (uint32_t i = 0; i < found->count; i++) {
        TN_ROW (next, *graph, found->items[i]) {
            if (!is_found[*next])
                TN_PUSH(arena, *found, *next);
            is_found[*next] = true;
        }
    }
    return TN_OK;
}

static tn_status add_flow(const tn_plan *plan, tn_arcs *arcs, uint32_t from, uint32_t to) {
    const tn_value *source = plan->flow.values.items[plan->identity.root[from]].value;
    if (!(source->flags & TN_VALUE_NULL) && plan->identity.root[from] != plan->identity.root[to])
        TN_PUSH(plan->arena, *arcs, (tn_arc){plan->identity.root[from], plan->identity.root[to]});
    return TN_OK;
}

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
    const tn_flow *flow = &plan->flow;
    tn_arcs arcs = {0};
    tn_indices found = {0};
    tn_graph forwards, backwards;
    bool *is_stored;
    if (!plan->policy.opaque_ops_read_counts)
        return TN_OK;
    TN_NEW(plan->arena, is_stored, flow->values.count);
    for (uint32_t position = 0; position < flow->position_count; position++) {
        const tn_op *op = flow->ops[position];
        for (uint32_t i = 0; op && i < op->operand_count; i++) {
            const tn_use *use = &op->operands[i];
            is_stored[plan->identity.root[use->value->index]] |= tn_use_stores(use);
            if (op->result_count && carries(op, use))
                TN_TRY(add_flow(plan, &arcs, use->value->index, op->results->index));
        }
    }
    TN_EACH (use, flow->inner_uses)
        is_stored[plan->identity.root[use->to]] = true;
    TN_EACH (edge, flow->edges)
        for (uint32_t i = 0; i < edge->transfer_count; i++)
            if (edge->transfers[i].from != TN_NONE)
                TN_TRY(add_flow(plan, &arcs, edge->transfers[i].from, edge->transfers[i].to));
    for (uint32_t value = 0; value < flow->values.count; value++)
        if (is_stored[value])
            TN_PUSH(plan->arena, found, value);
    TN_TRY(tn_graph_build(plan->arena, flow->values.count, &arcs, &forwards));
    TN_TRY(tn_graph_reverse(plan->arena, &forwards, &backwards));
    TN_TRY(spread(plan->arena, &backwards, &found));
    TN_TRY(spread(plan->arena, &forwards, &found));
    TN_EACH (value, found) {
        if (plan->root_of[*value] == TN_NONE)
            continue;
        tn_web *web = &plan->webs.items[plan->roots.items[plan->root_of[*value]].web];
        if (!web->is_in_memory && !web->skip_reason)
            TN_TRY(fill_unstored(
                plan, web, !tn_row_size(&forwards, *value) && !tn_row_size(&backwards, *value)));
        web->is_in_memory = true;
    }
    return TN_OK;
}
