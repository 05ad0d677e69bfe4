// Estimates the frame that CoroSplit will make, by the rules that the format knows.
#include "pass/frame/frame.h"

// Slots whose scopes do not meet share a field. One without a scope has its own.
static tn_status add_slots(tn_frame *f, const tn_frame_plan *plan, tn_items *items,
                           uint32_t *field_count) {
    bool *is_gone;
    TN_NEW(f->arena, is_gone, f->slots.count);
    TN_EACH (slot, f->slots) {
        bool is_there = slot->is_in_frame ||
                        (f->counts_doubtful_slots && slot->may_be_in_frame && !slot->can_be_marked);
        is_gone[slot - f->slots.items] = !is_there || (plan && slot->can_be_marked);
    }
    for (uint32_t i = 0; plan && i < plan->items.count; i++)
        if (plan->items.items[i].slot)
            is_gone[plan->items.items[i].slot - f->slots.items] = true;
    TN_EACH (slot, f->slots)
        if (!is_gone[slot - f->slots.items] && slot->scope.count)
            TN_PUSH(f->arena, *items, (tn_item){slot->layout, slot->scope, TN_NONE, slot});
    TN_TRY(tn_place_items(f, items, true));
    TN_EACH (item, *items)
        *field_count = TN_MAX(*field_count, item->offset + 1);
    TN_EACH (slot, f->slots)
        if (!is_gone[slot - f->slots.items] && !slot->scope.count)
            TN_PUSH(f->arena, *items,
                    (tn_item){slot->layout, .value = TN_NONE, slot, (*field_count)++});
    return TN_OK;
}

// Adds the values that CoroSplit stores. Where it recomputes a value, it stores the operands
// instead.
static tn_status add_spills(tn_frame *f, const tn_frame_plan *plan, tn_items *items,
                            uint32_t field) {
    uint32_t *kept_for;
    TN_NEW_NONE(f->arena, kept_for, f->flow->values.count);
    for (uint32_t i = f->order.count; i-- > 0;) {
        uint32_t value = f->order.items[i];
        const tn_op *op = tn_value_op(tn_frame_value(f, value));
        if (plan && plan->ways ? plan->ways[value] == TN_LEFT : f->facts[value].crossing != NULL)
            kept_for[value] = value;
        if (kept_for[value] == TN_NONE || f->facts[value].is_free)
            continue;
        for (uint32_t j = 0; op && op->recompute.is_automatic && j < op->operand_count; j++)
            kept_for[tn_op_input(op, j)->index] = kept_for[value];
        if (!op || !op->recompute.is_automatic)
            TN_PUSH(f->arena, *items,
                    (tn_item){f->facts[value].layout, .value = value, .offset = field++,
                              .kept_for = kept_for[value]});
    }
    return TN_OK;
}

tn_status tn_estimate(tn_frame *f, const tn_frame_plan *plan, tn_items *items, uint64_t *bytes) {
    uint32_t field_count = 0, index_bytes = f->coroutine.index_bytes;
    TN_VEC(tn_layout) fields = {0};
    *items = (tn_items){0};
    TN_TRY(add_slots(f, plan, items, &field_count));
    TN_TRY(add_spills(f, plan, items, field_count));
    TN_EACH (item, *items)
        if (item->offset == fields.count)
            TN_PUSH(f->arena, fields,
                    (tn_layout){item->layout.size, TN_MAX(item->layout.align, 1)});
    TN_PUSH(f->arena, fields, (tn_layout){index_bytes, TN_MAX(index_bytes, 1)});
    if (plan && plan->items.count)
        TN_PUSH(f->arena, fields, plan->buffer);
    *bytes = f->rules->frame_size(&f->coroutine, fields.items, fields.count);
    return TN_OK;
}
