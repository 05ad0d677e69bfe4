// Makes the IR what a plan says.
#include "pass/frame/frame.h"

typedef struct rewriter {
    tn_frame *frame;
    tn_value *buffer;
    tn_op *after_begin;
    tn_place *edge_places;    // By edge, once it is split.
    const tn_item **items_of; // By value.
} rewriter;

static tn_status place_of(rewriter *r, tn_site site, tn_place *out) {
    const tn_flow *flow = r->frame->flow;
    const tn_node *node = &flow->nodes.items[site.node];
    if (site.edge == TN_NONE) {
        tn_op *before = site.position < node->end ? flow->ops[site.position] : node->stop;
        *out = before ? tn_before(before) : (tn_place){node->block, NULL};
        return TN_OK;
    }
    const tn_edge *edge = &flow->edges.items[site.edge];
    if (!r->edge_places[site.edge].block)
        TN_TRY(tn_edit_split_edge(edge->branch, edge->successor, &r->edge_places[site.edge]));
    *out = r->edge_places[site.edge];
    return TN_OK;
}

static tn_type type_of(const rewriter *r, const tn_value *value) {
    return tn_type_of(r->frame->flow->function, value);
}

// Replaces a slot by its address in the buffer. The optimiser may reorder accesses of different
// types, so a barrier goes wherever the slot may take over another slot's bytes:
//
//     %v = load i32 %a
//     barrier %buffer         // or the store could move above the load
//     store float %f, %b      // %b has the bytes that %a had
static tn_status move_slot(rewriter *r, const tn_item *item) {
    const tn_flow *flow = r->frame->flow;
    TN_EACH (site, item->slot->openings) {
        tn_place place;
        if (item->shared_from == TN_NONE ||
            (site->position < item->shared_from && flow->cycle[site->node] == TN_NONE))
            continue;
        TN_TRY(place_of(r, *site, &place));
        TN_TRY(TN_BUILD_CALL(place, TN_CALL_BARRIER, r->buffer));
    }
    return tn_edit_replace(flow->function, item->slot->op->results, item->address);
}

static tn_status copy_marker(rewriter *r, const tn_ops *markers, const tn_sites *sites) {
    TN_EACH (site, *sites) {
        tn_place place;
        TN_TRY(place_of(r, *site, &place));
        TN_TRY(tn_build_copy(place, markers->items[0], &(tn_op *){NULL}));
    }
    return TN_OK;
}

static tn_status mark_slot(rewriter *r, const tn_slot *slot) {
    TN_TRY(tn_edit_set_attribute(slot->op, TN_ATTRIBUTE_OFF_FRAME));
    TN_EACH (call, slot->calls_to_keep)
        TN_TRY(tn_edit_set_attribute(*call, TN_ATTRIBUTE_NEVER_INLINE));
    if (slot->needs_new_markers) {
        TN_TRY(copy_marker(r, &slot->starts, &slot->openings));
        TN_TRY(copy_marker(r, &slot->ends, &slot->closings));
    }
    if (!slot->may_be_in_frame)
        return TN_OK;
    return TN_REMARK(r->frame->pass, TN_REASON_OFF_FRAME, slot->op);
}

static tn_status erase_all(const tn_ops *ops) {
    TN_EACH (op, *ops)
        TN_TRY(tn_edit_erase(*op));
    return TN_OK;
}

static tn_status make_buffer(rewriter *r, tn_frame_plan *plan) {
    tn_frame *f = r->frame;
    TN_TRY(tn_build_slot(tn_before(f->flow->region->first->first), NULL, plan->buffer, &r->buffer));
    TN_EACH (item, plan->items) {
        TN_TRY(tn_build_offset(tn_before(r->after_begin), r->buffer, item->offset, &item->address));
        if (!item->slot)
            r->items_of[item->value] = item;
    }
    return TN_OK;
}

static tn_status put_escape(rewriter *r, tn_site site) {
    const tn_flow *flow = r->frame->flow;
    tn_place place;
    while (site.edge == TN_NONE && ++site.position < flow->nodes.items[site.node].end &&
           flow->ops[site.position]->flags & TN_OP_LEADS) {
    }
    TN_TRY(place_of(r, site, &place));
    return TN_BUILD_CALL(place, TN_CALL_BARRIER, r->buffer);
}

// Puts a barrier before the loads from the buffer, so that the optimiser cannot forward the stores
// to them. A buffer without loads gets one barrier. Barriers of this kind go only after a suspend:
// the code before the first must be no dearer to inline, or the frame's allocation might not be
// elided.
static tn_status let_buffer_escape(rewriter *r, const tn_frame_plan *plan) {
    const tn_frame *f = r->frame;
    const tn_flow *flow = f->flow;
    const uint32_t *segment = f->crossing.segment;
    bool *loads, *has_escaped, any = false;
    TN_NEW(f->arena, loads, flow->nodes.count);
    TN_NEW(f->arena, has_escaped, flow->nodes.count);
    TN_EACH (copy, plan->copies) {
        if (!r->items_of[copy->value])
            continue;
        any = true;
        if (copy->site.edge == TN_NONE)
            loads[segment[copy->site.node]] = true;
        else
            TN_TRY(put_escape(r, copy->site));
    }
    for (uint32_t node = 1; node < flow->nodes.count; node++) {
        bool resumes =
            segment[node] == node && f->crossing.zone[node] == TN_ZONE_BODY && !f->is_exit[node];
        has_escaped[node] = has_escaped[flow->dominators.parent[node]];
        if (has_escaped[node] || !(loads[node] || (resumes && !any)))
            continue;
        has_escaped[node] = any = true;
        TN_TRY(put_escape(r, (tn_site){node, flow->nodes.items[node].first, TN_NONE}));
    }
    return TN_OK;
}

static tn_status make_copy(rewriter *r, tn_copy *copy) {
    tn_value *value = tn_frame_value(r->frame, copy->value);
    const tn_item *item = r->items_of[copy->value];
    tn_place place;
    TN_TRY(place_of(r, copy->site, &place));
    if (!item) {
        r->frame->pass->counters[TN_VALUES_RECOMPUTED]++;
        return tn_build_copy(place, value->op, &copy->op);
    }
    TN_TRY(tn_build_load(place, type_of(r, value), item->address, &value));
    copy->op = value->op;
    return TN_OK;
}

// Builds the tree of a hoisted value at `place`, and makes `*value` its new root.
static tn_status hoist(const tn_frame *f, tn_place place, tn_value **value) {
    tn_op *original = (*value)->op, *copy;
    TN_TRY(tn_build_copy(place, original, &copy));
    for (uint32_t i = 0; i < copy->operand_count; i++) {
        tn_value *input = tn_op_input(original, i);
        if (!tn_is_hoisted(f, input->index))
            continue;
        TN_TRY(hoist(f, tn_before(copy), &input));
        TN_TRY(tn_edit_set_operand(&copy->operands[i], input));
    }
    *value = copy->results;
    return TN_OK;
}

// Operations that are inserted at one site run in the order of insertion. So loads and copies are
// inserted first, in the order of their values' definitions. Stores and barriers come later, as
// they may hand the loaded bytes to another item.
tn_status tn_rewrite_frame(tn_frame *f, tn_frame_plan *plan) {
    rewriter r = {f, .after_begin = f->crossing.begin->next};
    TN_NEW(f->arena, r.edge_places, f->flow->edges.count);
    TN_NEW(f->arena, r.items_of, f->flow->values.count);
    if (plan->items.count) {
        TN_TRY(make_buffer(&r, plan));
        TN_TRY(let_buffer_escape(&r, plan));
    }
    for (uint32_t i = plan->copies.count; i-- > 0;)
        TN_TRY(make_copy(&r, &plan->copies.items[i]));
    TN_EACH (demand, plan->demands) {
        if (demand->copy == TN_NONE)
            continue;
        tn_use *use =
            demand->user == TN_NONE
                ? demand->use
                : &plan->copies.items[demand->user].op->operands[tn_use_index(demand->use)];
        TN_TRY(tn_edit_set_operand(use, plan->copies.items[demand->copy].op->results));
    }
    TN_EACH (item, plan->items) {
        if (item->slot)
            continue;
        tn_value *value = tn_frame_value(f, item->value);
        tn_place place;
        TN_TRY(place_of(&r, tn_store_site(f, item->value), &place));
        tn_type type = type_of(&r, value);
        if (tn_is_hoisted(f, item->value))
            TN_TRY(hoist(f, place, &value));
        TN_TRY(tn_build_store(place, type, value, item->address));
    }
    TN_EACH (item, plan->items)
        if (item->slot)
            TN_TRY(move_slot(&r, item));
    TN_EACH (slot, f->slots)
        if (slot->can_be_marked)
            TN_TRY(mark_slot(&r, slot));

    // A site is named by the operation that follows it, so erasing comes last.
    TN_EACH (slot, f->slots)
        if (slot->can_be_marked && slot->needs_new_markers)
            TN_TRY(erase_all(&slot->starts));
    TN_EACH (item, plan->items) {
        if (!item->slot)
            continue;
        TN_TRY(erase_all(&item->slot->starts));
        TN_TRY(erase_all(&item->slot->ends));
        TN_TRY(tn_edit_erase(item->slot->op));
    }
    for (uint32_t i = f->order.count; plan->ways && i-- > 0;) {
        uint32_t number = f->order.items[i];
        const tn_value *value = tn_frame_value(f, number);
        if ((plan->ways[number] == TN_RECOMPUTED || tn_is_hoisted(f, number)) && !value->uses)
            TN_TRY(tn_edit_erase(value->op));
    }
    return TN_OK;
}
