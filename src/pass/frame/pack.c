// Lays out the buffer, in which items whose lives do not meet share bytes.
#include "pass/frame/frame.h"

// Finds a stored value's life: from its store to each of its loads.
static tn_status find_life(tn_frame *f, const tn_copy *copy, const tn_copy *end, tn_item *item) {
    const tn_flow *flow = f->flow;
    tn_site store = tn_store_site(f, item->value);
    f->work.count = 0;
    uint32_t stamp = ++f->stamp;
    for (; copy < end; copy++) {
        const tn_node *node = &flow->nodes.items[copy->site.node];
        uint32_t load = copy->site.edge == TN_NONE ? copy->site.position : node->end + 1;
        TN_TRY(tn_add_interval(f, &item->life, (tn_interval){copy->site.node, node->first, load}));
        TN_PUSH(f->arena, f->work, copy->site.node);
    }
    while (f->work.count && f->budget > 0) {
        uint32_t index = TN_POP(f->work);
        TN_ROW (e, flow->in, index) {
            uint32_t from = flow->edges.items[*e].from;
            const tn_node *node = &flow->nodes.items[from];
            f->budget--;
            if (f->stamps[from] == stamp)
                continue;
            f->stamps[from] = stamp;
            uint32_t first = from == store.node ? store.position : node->first;
            TN_TRY(tn_add_interval(f, &item->life, (tn_interval){from, first, node->end + 1}));
            if (from != store.node)
                TN_PUSH(f->arena, f->work, from);
        }
    }
    return TN_OK;
}

// ---- Offsets

static int by_size(const void *first, const void *second) {
    const tn_item *a = first, *b = second;
    if (a->layout.size != b->layout.size)
        return a->layout.size > b->layout.size ? -1 : 1;
    return a->value != b->value ? (a->value > b->value) - (a->value < b->value)
                                : (a->slot > b->slot) - (a->slot < b->slot);
}

static int by_size_and_life(const void *first, const void *second) {
    const tn_item *a = first, *b = second;
    if (a->layout.size == b->layout.size && a->life.count != b->life.count)
        return a->life.count > b->life.count ? -1 : 1;
    return by_size(a, b);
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

// Lists the placed items whose lives meet that of `item`, sorted by offset, and adds `item` to
// `by_node`. Two items that are both live on entry to a node may have come by different edges, so
// that alone is no conflict. With `joins_conflict` it is one.
static tn_status add_resident(tn_frame *f, residents *by_node, tn_item *item, bool joins_conflict,
                              neighbours *out) {
    out->count = 0;
    item->last_neighbour = NULL;
    TN_EACH (interval, item->life) {
        uint32_t entry = joins_conflict ? TN_NONE : f->flow->nodes.items[interval->node].first;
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

static uint64_t first_free_offset(const tn_item *item, const neighbours *near) {
    uint64_t offset = 0;
    TN_EACH (other, *near) {
        uint64_t end = (uint64_t)(*other)->offset + (*other)->layout.size;
        if ((*other)->offset < offset + item->layout.size && end > offset)
            offset = tn_align_up(end, item->layout.align);
    }
    return offset;
}

// `aligns` has the alignment of each field so far, which is that of its first item.
static uint32_t first_free_field(tn_frame *f, const tn_item *item, const neighbours *near,
                                 const tn_indices *aligns) {
    uint32_t field = 0;
    for (uint32_t next = 0; field < aligns->count; field++, f->budget--) {
        while (next < near->count && near->items[next]->offset < field)
            next++;
        bool is_taken = next < near->count && near->items[next]->offset == field;
        if (!is_taken && aligns->items[field] >= item->layout.align)
            break;
    }
    return field;
}

tn_status tn_place_items(tn_frame *f, tn_items *items, bool as_fields) {
    tn_arena_mark mark = tn_arena_save(f->arena);
    residents *by_node;
    neighbours near = {0};
    tn_indices aligns = {0};
    TN_NEW(f->arena, by_node, f->flow->nodes.count);
    TN_SORT(*items, as_fields ? by_size : by_size_and_life);
    for (uint32_t i = 0; i < items->count && f->budget > 0; i++) {
        tn_item *item = &items->items[i];
        TN_TRY(add_resident(f, by_node, item, as_fields, &near));
        uint64_t offset =
            as_fields ? first_free_field(f, item, &near, &aligns) : first_free_offset(item, &near);
        if (as_fields && offset == aligns.count)
            TN_PUSH(f->arena, aligns, item->layout.align);
        if (offset + item->layout.size > INT32_MAX)
            f->budget = 0;
        item->offset = (uint32_t)offset;
    }
    tn_arena_rewind(f->arena, mark);
    return TN_OK;
}

// ---- Who shares with whom

// The first position that can run after some part of a slot's life. TN_NONE for a value.
static uint32_t first_to_follow(const tn_frame *f, const tn_item *item) {
    uint32_t first = TN_NONE;
    TN_EACH (interval, item->life)
        first = TN_MIN(first, tn_first_after(f, interval->node, interval->first));
    return item->slot ? first : TN_NONE;
}

// The items that have the very same bytes.
typedef struct sharers {
    uint32_t offset, size, count;
    const tn_item *earliest;  // By first_to_follow,
    uint32_t first, second;   // which gives this for it, and this for the next.
    uint32_t first_of_others; // The same for the items that have only some of these bytes,
    bool has_others;          // if there are any.
} sharers;
typedef TN_VEC(sharers) sharers_list;

static int by_bytes(const void *first, const void *second) {
    uint32_t a = (*(tn_item *const *)first)->layout.size,
             b = (*(tn_item *const *)second)->layout.size;
    return by_offset(first, second) ? by_offset(first, second) : (a > b) - (a < b);
}

static tn_status group_by_bytes(const tn_frame *f, const neighbours *sorted, sharers_list *out) {
    TN_EACH (item, *sorted) {
        if (item == sorted->items || by_bytes(item - 1, item))
            TN_PUSH(f->arena, *out,
                    (sharers){(*item)->offset, (*item)->layout.size, .first = TN_NONE,
                              .second = TN_NONE, .first_of_others = TN_NONE});
        sharers *group = &TN_LAST(*out);
        uint32_t first = first_to_follow(f, *item);
        group->count++;
        group->second = TN_MIN(group->second, TN_MAX(group->first, first));
        group->earliest = first < group->first ? *item : group->earliest;
        group->first = TN_MIN(group->first, first);
    }
    return TN_OK;
}

static tn_status find_sharing(tn_frame *f, const tn_items *items) {
    neighbours sorted = {0};
    sharers_list groups = {0};
    TN_EACH (item, *items)
        TN_PUSH(f->arena, sorted, item);
    TN_SORT(sorted, by_bytes);
    TN_TRY(group_by_bytes(f, &sorted, &groups));
    tn_item **item = sorted.items;
    TN_EACH (a, groups) {
        for (sharers *b = a + 1;
             b < groups.items + groups.count && b->offset < a->offset + a->size && f->budget-- > 0;
             b++) {
            a->has_others = b->has_others = true;
            a->first_of_others = TN_MIN(a->first_of_others, b->first);
            b->first_of_others = TN_MIN(b->first_of_others, a->first);
        }
        uint32_t alike = a->size ? a->count : 1;
        for (uint32_t i = 0; i < a->count; i++, item++) {
            uint32_t first = alike == 1 ? TN_NONE : *item == a->earliest ? a->second : a->first;
            (*item)->is_shared = alike > 1 || a->has_others;
            (*item)->shared_from = TN_MIN(first, a->first_of_others);
        }
    }
    return TN_OK;
}

// ---- The buffer

static tn_status find_stored_values(tn_frame *f, const tn_frame_plan *plan, tn_items *items) {
    const tn_copy *copies = plan->copies.items;
    for (uint32_t first = 0, end = 0; first < plan->copies.count; first = end) {
        uint32_t value = copies[first].value;
        while (end < plan->copies.count && copies[end].value == value)
            end++;
        if (plan->ways[value] != TN_STORED)
            continue;
        TN_PUSH(f->arena, *items, (tn_item){f->facts[value].layout, .value = value});
        TN_TRY(find_life(f, copies + first, copies + end, &TN_LAST(*items)));
    }
    return TN_OK;
}

// Lays out the buffer and estimates the frame. A slot that would share no bytes is left out: it is
// better off as a slot of its own, with its markers.
static tn_status lay_out(tn_frame *f, tn_frame_plan *plan) {
    tn_items *items = &plan->items;
    uint32_t count = 0;
    TN_TRY(tn_place_items(f, items, false));
    TN_TRY(find_sharing(f, items));
    TN_EACH (item, *items)
        if (!item->slot || item->is_shared)
            items->items[count++] = *item;
    if (count < items->count) {
        items->count = count;
        TN_TRY(tn_place_items(f, items, false));
        TN_TRY(find_sharing(f, items));
    }
    TN_EACH (item, *items) {
        plan->buffer.size = TN_MAX(plan->buffer.size, item->offset + item->layout.size);
        plan->buffer.align = TN_MAX(plan->buffer.align, item->layout.align);
    }
    return tn_estimate(f, plan, &(tn_items){0}, &plan->bytes);
}

// Outside the buffer, small slots may fit in what would be padding. So this tries three buffers and
// keeps the best: with no slots, with the slots of 8 bytes or more, and with all slots.
tn_status tn_pack(tn_frame *f, tn_frame_plan *plan) {
    static const uint32_t least_sizes[] = {TN_NONE, 8, 1};
    const tn_frame_plan unpacked = *plan;
    tn_items values = {0};
    TN_TRY(find_stored_values(f, plan, &values));
    for (uint32_t i = 0, last_count = TN_NONE; i < TN_COUNT(least_sizes); i++) {
        tn_frame_plan trial = unpacked;
        TN_EACH (value, values)
            TN_PUSH(f->arena, trial.items, *value);
        TN_EACH (slot, f->slots)
            if (slot->can_move && slot->layout.size >= least_sizes[i])
                TN_PUSH(f->arena, trial.items, (tn_item){slot->layout, slot->life, TN_NONE, slot});
        if (trial.items.count == last_count)
            continue;
        last_count = trial.items.count;
        TN_TRY(lay_out(f, &trial));
        if (i == 0 || trial.bytes < plan->bytes)
            *plan = trial;
    }
    return TN_OK;
}
