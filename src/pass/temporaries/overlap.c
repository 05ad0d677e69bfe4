// Whether an allocation can run again while the object that it made before is still in use.
//
//     loop:  %y = phi [%first, %entry], [%new, %loop]
//            %new = call @allocate(24)
//            %x = load %y                 // reads the object of the round before
//            release %y                   // does not count as a use
#include "pass/temporaries/temporaries.h"

tn_use *tn_freed_or_counted(const tn_op *op) {
    for (tn_use *use = op->operands; use < op->operands + op->operand_count; use++)
        if (use->access == TN_ACCESS_FREE || tn_op_is_count(op))
            return use;
    return NULL;
}

// Each view is dominated by its source and dominates the use. So the allocation cannot run again
// between them without the views running again too.
bool tn_is_latest(const tn_value *value, const tn_op *allocation) {
    enum { MAX_VIEWS = 32 };
    const tn_op *op = tn_value_op(value);
    for (int i = 0; i < MAX_VIEWS && op && op != allocation; i++)
        op = op->operand_count && tn_use_is_view(op->operands) ? tn_value_op(tn_op_input(op, 0))
                                                               : NULL;
    return op == allocation;
}

// A search of all that can run after the allocation.
typedef struct search {
    tn_temporaries *all;
    const tn_flow *flow;
    const tn_temporary *temporary;
    // Looks for a use of this before it is defined anew. Without it, looks for the allocation
    // itself before its object is freed.
    const tn_flow_value *wanted;
    bool is_found;
} search;

static bool uses(const tn_op *op, const tn_value *value) {
    // A phi uses its inputs on the edges.
    if (op->kind == TN_KIND_PHI || (tn_freed_or_counted(op) && !op->result_count))
        return false;
    for (uint32_t i = 0; i < op->operand_count; i++)
        if (tn_op_input(op, i) == value && op->operands[i].mode != TN_MODE_DEBUG)
            return true;
    return false;
}

// Returns whether the search goes on after the node.
static bool scan_node(search *s, uint32_t position, uint32_t end) {
    const tn_op *allocation = s->temporary->op;
    for (; position < end && !s->is_found; position++) {
        const tn_op *op = s->flow->ops[position];
        const tn_use *freed = op ? tn_freed_or_counted(op) : NULL;
        s->all->budget -= op ? 1 + op->operand_count : 1;
        s->is_found = op && (s->wanted ? uses(op, s->wanted->value) : op == allocation);
        if (s->wanted ? position == s->wanted->position
                      : freed && !tn_op_is_count(op) && tn_is_latest(freed->value, allocation))
            return false;
    }
    return !s->is_found;
}

static tn_status run_search(search *s) {
    const tn_flow *flow = s->flow;
    const tn_op *allocation = s->temporary->op;
    tn_arena_mark mark = tn_arena_save(flow->arena);
    tn_indices work = {0};
    bool *is_reached;
    TN_NEW(flow->arena, is_reached, flow->nodes.count);
    s->all->budget -= flow->nodes.count / 8;
    TN_PUSH(flow->arena, work, flow->node_at[allocation->index]);
    for (bool is_start = true; work.count && !s->is_found; is_start = false) {
        uint32_t index = TN_POP(work);
        const tn_node *node = &flow->nodes.items[index];
        s->is_found = s->all->budget <= 0;
        if (!scan_node(s, is_start ? allocation->index + 1 : node->first, node->end))
            continue;
        TN_ROW (e, flow->out, index) {
            const tn_edge *edge = &flow->edges.items[*e];
            for (uint32_t i = 0; s->wanted && i < edge->transfer_count; i++, s->all->budget--)
                s->is_found |= edge->transfers[i].from == s->wanted->value->index;
            if (!is_reached[edge->to] && edge->empty != allocation->results->index) {
                is_reached[edge->to] = true;
                TN_PUSH(flow->arena, work, edge->to);
            }
        }
    }
    tn_arena_rewind(flow->arena, mark);
    return TN_OK;
}

static bool points_to(const tn_temporaries *all, const uint64_t *set, const tn_temporary *t) {
    return tn_set_has(set, t->object) || tn_set_has(set, all->escape.objects.items[t->object].data);
}

static bool is_in_memory(const tn_temporaries *all, const tn_temporary *t) {
    const tn_escape *escape = &all->escape;
    uint32_t data = escape->objects.items[t->object].data;
    for (uint32_t object = TN_FIRST_OBJECT; object < escape->objects.count; object++) {
        const uint64_t *held = tn_contents(escape, object);
        if (tn_set_has(held, t->object) || (object != t->object && tn_set_has(held, data)))
            return true;
    }
    return false;
}

// Only a value whose definition dominates the allocation can be live there.
static tn_status is_carried(tn_temporaries *all, const tn_flow *flow, const tn_temporary *t,
                            bool *out) {
    uint32_t node = flow->node_at[t->op->index];
    all->budget -= flow->values.count;
    *out = all->budget <= 0;
    for (uint32_t i = 0; i < flow->values.count && !*out; i++) {
        search s = {all, flow, t, &flow->values.items[i]};
        if (s.wanted->position < t->op->index &&
            points_to(all, tn_targets(&all->escape, s.wanted->value), t) &&
            tn_dominates(&flow->dominators, tn_flow_home(flow, i), node))
            TN_TRY(run_search(&s));
        *out = s.is_found;
    }
    return TN_OK;
}

tn_status tn_find_overlap(tn_temporaries *all, tn_flow *flow, tn_temporary *t) {
    search unfreed = {all, flow, t, .is_found = tn_is_counted(t)};
    bool carried = false;
    t->slot_count = 1;
    if (flow->cycle[flow->node_at[t->op->index]] == TN_NONE)
        return TN_OK;
    TN_TRY(run_search(&unfreed));
    if (!unfreed.is_found)
        return TN_OK;
    TN_TRY(is_carried(all, flow, t, &carried));
    t->keeps_count = carried || is_in_memory(all, t);
    t->slot_count = carried ? TN_MAX_SLOTS : 1;
    return TN_OK;
}
