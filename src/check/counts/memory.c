// Which objects the function may have put in memory. Unknown code can ask whether such a reference
// is the only one, as Swift does before it changes an array in place:
//
//     retain %x                 must stay, or @f may find the count to be 1
//     store %x, %variable
//     call @f(%variable)
#include "check/counts/proof.h"

// What is put into a stored value is stored too, and all that is made of that has a stored alias.
static bool connect_values(tn_proof *p, uint32_t input, uint32_t output) {
    uint8_t *from = &p->memory[p->pair->objects[input]], *to = &p->memory[p->pair->objects[output]];
    unsigned before = *from + *to;
    if (p->flow->values.items[p->pair->objects[input]].value->flags & TN_VALUE_NULL || from == to)
        return false;
    *from |= *to & TN_IS_STORED ? TN_IS_STORED | TN_HAS_STORED_ALIAS : 0;
    *to |= *from ? TN_HAS_STORED_ALIAS : 0;
    return before != (unsigned)*from + *to;
}

static bool visit(tn_proof *p, const tn_op *op) {
    bool changed = false,
         takes_apart = op->gives.alias == TN_ALIASES_PART || op->kind == TN_KIND_EXTRACT;
    for (const tn_use *use = op->operands; use < op->operands + op->operand_count; use++) {
        uint8_t *state = &p->memory[p->pair->objects[use->value->index]];
        if (op->effects && tn_kind_is_generic(op->kind) && use->mode == TN_MODE_CAPTURE) {
            changed |= !(*state & TN_IS_STORED);
            *state |= TN_IS_STORED;
        } else if (!op->effects && op->result_count &&
                   (op->kind == TN_KIND_INSERT ||
                    use->mode == (takes_apart ? TN_MODE_FORWARD : TN_MODE_CAPTURE))) {
            changed |= connect_values(p, use->value->index, op->results->index);
        }
    }
    return changed;
}

tn_status tn_find_stored(tn_proof *p) {
    const tn_flow *flow = p->flow;
    TN_NEW(p->arena, p->memory, flow->values.count);
    for (bool changed = !p->counting->finalizers_hidden, backwards = true;
         changed && (p->budget -= flow->position_count) > 0; backwards = !backwards) {
        changed = false;
        for (uint32_t i = 0; i < flow->position_count; i++) {
            uint32_t position = backwards ? flow->position_count - 1 - i : i;
            if (flow->ops[position]) {
                changed |= visit(p, flow->ops[position]);
                continue;
            }
            TN_ROW (e, flow->in, flow->node_at[position]) {
                const tn_edge *edge = &flow->edges.items[*e];
                for (uint32_t t = 0; t < edge->transfer_count; t++)
                    if (edge->transfers[t].from != TN_NONE)
                        changed |=
                            connect_values(p, edge->transfers[t].from, edge->transfers[t].to);
            }
        }
    }
    return TN_OK;
}
