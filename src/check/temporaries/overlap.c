// Whether an allocation may run again while the object that it made before is still in use. It may
// not if that object has been freed by then, or if no pointer to it is live there.
#include "check/temporaries/escape.h"

typedef struct search {
    const tn_flow *flow;
    const tn_op *allocation;
    const tn_value *pointer; // Without it, the search is for the allocation before a free.
    uint32_t *stamps, stamp; // By node.
    tn_indices work;         // Positions to go back from.
    int64_t *budget;
} search;

const tn_use *tn_managed_operand(const tn_op *op) {
    for (const tn_use *use = op->operands; use < op->operands + op->operand_count; use++)
        if (use->access == TN_ACCESS_FREE || tn_op_is_count(op) || op->storage.resizes)
            return use;
    return NULL;
}

// A view's source dominates it, and it dominates its use. So it is made again after each run.
bool tn_is_latest_result(const tn_value *value, const tn_op *allocation) {
    enum { MAX_VIEWS = 64 };
    const tn_op *op = tn_value_op(value);
    for (int i = 0; i < MAX_VIEWS && op && op != allocation; i++)
        op = op->operand_count && tn_use_is_view(op->operands) ? tn_value_op(tn_op_input(op, 0))
                                                               : NULL;
    return op == allocation;
}

static bool ends_search(const search *s, uint32_t position) {
    const tn_op *op = s->flow->ops[position];
    if (s->pointer)
        return position == s->flow->values.items[s->pointer->index].position;
    const tn_use *freed = op ? tn_managed_operand(op) : NULL;
    return freed && freed->access == TN_ACCESS_FREE &&
           tn_is_latest_result(freed->value, s->allocation);
}

// Goes back from the positions in `work`, and sets `*is_found` if it meets the allocation.
static tn_status go_back(search *s, bool *is_found) {
    const tn_flow *flow = s->flow;
    s->stamp++;
    while (s->work.count && !*is_found) {
        uint32_t position = TN_POP(s->work), node = flow->node_at[position - 1];
        bool goes_on = true;
        while (goes_on && !*is_found && position-- > flow->nodes.items[node].first) {
            goes_on = !ends_search(s, position);
            *is_found = (goes_on && position == s->allocation->index) || --*s->budget <= 0;
        }
        TN_ROW (e, flow->in, node) {
            const tn_edge *edge = &flow->edges.items[*e];
            // Where the allocation has failed there is no object.
            if (!goes_on || s->stamps[edge->from] == s->stamp ||
                (!s->pointer && edge->empty == s->allocation->results->index))
                continue;
            s->stamps[edge->from] = s->stamp;
            TN_PUSH(flow->arena, s->work, flow->nodes.items[edge->from].end);
        }
    }
    s->work.count = 0;
    return TN_OK;
}

// To free or release a slot whose count nothing reads does nothing, so that is no use of it.
static tn_status add_uses(search *s) {
    const tn_flow *flow = s->flow;
    for (const tn_use *use = s->pointer->uses; use; use = use->next) {
        const tn_op *op = use->owner;
        if (op->kind == TN_KIND_PHI)
            op = op->labels[tn_use_index(use)].value->block->last;
        if (use->mode == TN_MODE_DEBUG || !tn_flow_has(flow, op) ||
            (use == tn_managed_operand(op) && !op->result_count))
            continue;
        TN_PUSH(flow->arena, s->work, op->index);
    }
    return TN_OK;
}

tn_status tn_may_overlap(const tn_escape_proof *proof, const tn_flow *flow, const tn_op *allocation,
                         int64_t *budget, bool *out) {
    search s = {flow, allocation, .budget = budget};
    uint32_t object = proof->object_of[allocation->results->id];
    *out = false;
    *budget -= flow->nodes.count + flow->values.count;
    TN_NEW(flow->arena, s.stamps, flow->nodes.count);
    TN_PUSH(flow->arena, s.work, allocation->index);
    TN_TRY(go_back(&s, out));
    if (!*out || tn_may_reach(proof, proof->held, object))
        return TN_OK;
    *out = false;
    TN_EACH (entry, flow->values) {
        s.pointer = entry->value;
        if (*out || entry->position >= allocation->index ||
            !tn_may_reach(proof, s.pointer->id, object))
            continue;
        TN_TRY(add_uses(&s));
        TN_TRY(go_back(&s, out));
    }
    return TN_OK;
}
