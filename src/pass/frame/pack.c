// Lets items whose lives do not meet share bytes, and estimates what the splitter makes of the
// rest.
#include "pass/frame/frame.h"

#include <stdlib.h>

// From where the value is stored to each place where it is loaded.
static tn_status find_life(tn_frame *f, const tn_copy *copy, const tn_copy *end, tn_item *item) {
    const tn_flow *flow = f->flow;
    tn_site store = tn_store_site(f, item->value);
    tn_indices work = {0};
    uint32_t stamp = ++f->stamp;
    for (; copy < end; copy++) {
        const tn_node *node = &flow->nodes.items[copy->site.node];
        TN_PUSH(f->arena, item->life,
                (tn_interval){copy->site.node, node->first,
                              copy->site.edge == TN_NONE ? copy->site.slot : node->end + 1});
        TN_PUSH(f->arena, work, copy->site.node);
    }
    while (work.count && f->budget > 0) {
        uint32_t index = TN_POP(work);
        TN_ROW (e, flow->in, index) {
            uint32_t from = flow->edges.items[*e].from;
            const tn_node *node = &flow->nodes.items[from];
            f->budget--;
            if (f->stamps[from] == stamp)
                continue;
            f->stamps[from] = stamp;
            TN_PUSH(
                f->arena, item->life,
                (tn_interval){from, from == store.node ? store.slot : node->first, node->end + 1});
            if (from != store.node)
                TN_PUSH(f->arena, work, from);
        }
    }
    return TN_OK;
}

static int by_size(const void *first, const void *second) {
    const tn_item *a = first, *b = second;
    if (a->measure.size != b->measure.size)
        return a->measure.size > b->measure.size ? -1 : 1;
    if (a->life.count != b->life.count)
        return a->life.count > b->life.count ? -1 : 1;
    return a->value != b->value ? (a->value > b->value) - (a->value < b->value)
                                : (a->slot > b->slot) - (a->slot < b->slot);
}

static int by_offset(const void *first, const void *second) {
    uint32_t a = (*(tn_item *const *)first)->offset, b = (*(tn_item *const *)second)->offset;
    return (a > b) - (a < b);
}

// An item that has been placed, and one of its intervals.
typedef struct resident {
    tn_item *item;
    uint32_t first, end;
} resident;
typedef TN_VEC(resident) residents;
typedef TN_VEC(tn_item *) neighbours;

// Finds, by offset, the placed items that live while `item` does, and adds it to them. Two that
// only meet where their paths join are not live on one path, unless `is_wary` says to suppose so.
static tn_status move_in(tn_frame *f, residents *by_node, tn_item *item, bool is_wary,
                         neighbours *out) {
    out->count = 0;
    TN_EACH (interval, item->life) {
        uint32_t entry =
            is_wary || interval->node == 0 ? TN_NONE : f->flow->nodes.items[interval->node].first;
        TN_EACH (other, by_node[interval->node]) {
            f->budget--;
            if (other->first == entry && interval->first == entry)
                continue;
            if (other->item->last_neighbour != item && other->item != item &&
                other->first < interval->end && interval->first < other->end) {
                other->item->last_neighbour = item;
                TN_PUSH(f->arena, *out, other->item);
            }
        }
        TN_PUSH(f->arena, by_node[interval->node],
                (resident){item, interval->first, interval->end});
    }
    TN_SORT(*out, by_offset);
    return TN_OK;
}

// Largest first, each at the lowest offset that is free. With `in_rows`, as the splitter does it:
// offsets count rows, each of which holds one item at a time.
static tn_status place(tn_frame *f, tn_items *items, bool in_rows) {
    residents *by_node;
    neighbours near = {0};
    TN_NEW(f->arena, by_node, f->flow->nodes.count);
    TN_SORT(*items, by_size);
    for (tn_item *item = items->items;
         items->count && item < items->items + items->count && f->budget > 0; item++) {
        uint64_t offset = 0, size = in_rows ? 1 : item->measure.size;
        TN_TRY(move_in(f, by_node, item, in_rows, &near));
        TN_EACH (other, near) {
            uint64_t end = (uint64_t)(*other)->offset + (in_rows ? 1 : (*other)->measure.size);
            if ((*other)->offset < offset + size && end > offset)
                offset = tn_align_up(end, in_rows ? 1 : item->measure.align);
        }
        if (offset + size > INT32_MAX)
            f->budget = 0;
        item->offset = (uint32_t)offset;
    }
    return TN_OK;
}

static uint32_t first_slot_of(const tn_item *item) {
    uint32_t first = TN_NONE;
    TN_EACH (interval, item->life)
        first = TN_MIN(first, interval->first);
    return first;
}

static tn_status find_shared_slots(tn_frame *f, const tn_items *items) {
    neighbours slots = {0};
    tn_indices starts = {0};
    TN_EACH (item, *items) {
        item->shared_from = TN_NONE;
        if (item->slot)
            TN_PUSH(f->arena, slots, item);
    }
    TN_SORT(slots, by_offset);
    TN_EACH (item, slots)
        TN_PUSH(f->arena, starts, first_slot_of(*item));
    for (uint32_t i = 0; i < slots.count; i++) {
        tn_item *a = slots.items[i], *b;
        for (uint32_t j = i + 1;
             j < slots.count && (b = slots.items[j])->offset < a->offset + a->measure.size &&
             f->budget-- > 0;
             j++) {
            a->shared_from = TN_MIN(a->shared_from, starts.items[j]);
            b->shared_from = TN_MIN(b->shared_from, starts.items[i]);
        }
    }
    return TN_OK;
}

// The values that the splitter stores: those left to it, or the operands of those it recomputes.
static tn_status add_spills(tn_frame *f, const tn_frame_plan *layout, tn_items *items,
                            uint32_t row) {
    uint32_t *kept_for;
    TN_NEW_NONE(f->arena, kept_for, f->flow->values.count);
    for (uint32_t i = f->order.count; i-- > 0;) {
        uint32_t value = f->order.items[i];
        const tn_op *op = tn_value_op(tn_frame_value(f, value));
        if (layout ? layout->ways[value] == TN_LEFT : f->facts[value].crossing != NULL)
            kept_for[value] = value;
        if (kept_for[value] == TN_NONE || f->facts[value].is_free)
            continue;
        for (uint32_t j = 0; op && op->flags & TN_OP_REDONE && j < op->operand_count; j++)
            kept_for[tn_op_input(op, j)->index] = kept_for[value];
        if (!op || !(op->flags & TN_OP_REDONE))
            TN_PUSH(f->arena, *items,
                    (tn_item){f->facts[value].measure, .value = value, .offset = row++,
                              .kept_for = kept_for[value]});
    }
    return TN_OK;
}

static bool is_packed(const tn_slot *slot) {
    return slot->needs_frame && slot->was_in_frame && !slot->is_fixed;
}

// The slot that the coroutine's identity names has a fixed place, right after the header.
static bool is_promise(const tn_frame *f, const tn_item *item) {
    const tn_op *begin = f->crossing.begin,
                *identity = begin->operand_count ? tn_value_op(tn_op_input(begin, 0)) : NULL;
    for (uint32_t i = 0; item->slot && identity && i < identity->operand_count; i++)
        if (tn_op_input(identity, i) == item->slot->op->results)
            return true;
    return false;
}

// The gap between that and the most aligned of the rest, less the small things that fit in it.
static uint64_t padding_of(const tn_frame *f, const tn_items *items, uint32_t align) {
    uint64_t fixed = f->coroutine.header;
    TN_EACH (item, *items) {
        if (is_promise(f, item))
            fixed += item->measure.size;
        else
            align = TN_MAX(align, item->measure.align);
    }
    uint64_t gap = tn_align_up(fixed, align) - fixed;
    TN_EACH (item, *items)
        gap -= !is_promise(f, item) && item->measure.size <= gap ? item->measure.size : 0;
    return gap - (gap > 0);
}

tn_status tn_estimate(tn_frame *f, const tn_frame_plan *layout, tn_items *items, uint64_t *bytes) {
    *items = (tn_items){0};
    TN_EACH (slot, f->slots) {
        bool goes =
            f->has_buffer && !slot->is_fixed && (!slot->needs_frame || (layout && is_packed(slot)));
        if (slot->was_in_frame && !(goes && (layout || f->counts_markings)))
            TN_PUSH(f->arena, *items, (tn_item){slot->measure, slot->scope, TN_NONE, slot});
    }
    TN_TRY(place(f, items, true));
    uint32_t rows = 0, align = TN_MAX(8, layout ? layout->buffer.align : 0);
    TN_EACH (item, *items)
        rows = TN_MAX(rows, item->offset + 1);
    TN_TRY(add_spills(f, layout, items, rows));
    *bytes = f->coroutine.header + (f->crossing.suspend_count > 256 ? 2 : 1) +
             (layout ? layout->buffer.size : 0) +
             padding_of(f, items, TN_MAX(1, layout ? layout->buffer.align : 0));
    rows = 0;
    TN_EACH (item, *items) {
        *bytes += item->offset == rows ? item->measure.size : 0;
        rows += item->offset == rows;
        align = TN_MAX(align, item->measure.align);
    }
    *bytes = tn_align_up(*bytes, align);
    return TN_OK;
}

tn_status tn_pack(tn_frame *f, tn_frame_plan *layout) {
    tn_items *items = &layout->items;
    for (const tn_copy *copy = layout->copies.items, *end;
         layout->copies.count && copy < layout->copies.items + layout->copies.count; copy = end) {
        for (end = copy;
             end < layout->copies.items + layout->copies.count && end->value == copy->value;)
            end++;
        if (layout->ways[copy->value] != TN_STORED)
            continue;
        TN_PUSH(f->arena, *items, (tn_item){f->facts[copy->value].measure, .value = copy->value});
        TN_TRY(find_life(f, copy, end, &TN_LAST(*items)));
    }
    TN_EACH (slot, f->slots)
        if (f->has_buffer && is_packed(slot))
            TN_PUSH(f->arena, *items, (tn_item){slot->measure, slot->life, TN_NONE, slot});
    TN_TRY(place(f, items, false));
    TN_TRY(find_shared_slots(f, items));
    TN_EACH (item, *items) {
        layout->buffer.size = TN_MAX(layout->buffer.size, item->offset + item->measure.size);
        layout->buffer.align = TN_MAX(layout->buffer.align, item->measure.align);
    }
    return tn_estimate(f, layout, &(tn_items){0}, &layout->bytes);
}
