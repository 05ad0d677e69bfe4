// Where the bytes of each stack allocation matter, and so whether it needs to be in the frame.
#include "analysis/storage.h"
#include "pass/frame/frame.h"

#include <stdlib.h>

// The splitter takes an allocation to cross once it has searched this many blocks of its scope.
enum { LONGEST_SEARCH = 24 };

typedef struct event {
    uint32_t slot;
    uint8_t access;
} event;

typedef struct examiner {
    tn_frame *frame;
    tn_slot *slot;
    TN_VEC(event) events; // By slot.
    uint32_t *seen;       // By value: the last allocation that it was found to point into.
    uint32_t *needed;     // By node: the last stamp for which an access can follow it.
    uint32_t begins;
    bool is_captured, is_repeated;
    bool address_crosses; // Other than as a value that the splitter makes anew.
} examiner;

static bool is_marker(unsigned access) {
    return access == TN_ACCESS_BEGIN || access == TN_ACCESS_END;
}
static bool captures(unsigned access) {
    return access == TN_ACCESS_ANY || access == TN_ACCESS_PIN || access == TN_ACCESS_STORED;
}

static tn_status add_event(examiner *x, const tn_use *use) {
    const tn_frame *f = x->frame;
    tn_slot *slot = x->slot;
    uint32_t node = f->flow->node_at[use->owner->index], zone = f->crossing.zone[node];
    if (is_marker(use->access)) {
        slot->is_fixed |= use->value != slot->op->results ||
                          (use->access == TN_ACCESS_BEGIN && zone == TN_ZONE_WINDOW);
        x->begins += use->access == TN_ACCESS_BEGIN;
        x->is_repeated |=
            use->access == TN_ACCESS_BEGIN && (x->begins > 1 || f->flow->cycle[node] != TN_NONE);
    } else {
        slot->is_fixed |= zone == TN_ZONE_BEFORE || zone == TN_ZONE_AFTER;
        x->is_captured |= captures(use->access);
    }
    TN_PUSH(f->arena, x->events, (event){use->owner->index, use->access});
    return TN_OK;
}

static int by_slot(const void *first, const void *second) {
    const event *a = first, *b = second;
    return a->slot != b->slot ? (a->slot > b->slot) - (a->slot < b->slot) : a->access - b->access;
}

static tn_status find_events(examiner *x) {
    tn_frame *f = x->frame;
    TN_VEC(const tn_value *) work = {0};
    TN_PUSH(f->arena, work, x->slot->op->results);
    while (work.count) {
        const tn_value *pointer = TN_POP(work);
        x->address_crosses |= f->facts[pointer->index].crossing != NULL;
        x->slot->is_fixed |= f->facts[pointer->index].is_fixed && f->facts[pointer->index].is_free;
        for (const tn_use *use = pointer->uses; use; use = use->next, f->budget--) {
            tn_op *op = use->owner;
            if (is_marker(use->access))
                TN_PUSH(f->arena, x->slot->markers, op);
            if (use->mode == TN_MODE_DEBUG || !tn_flow_has(f->flow, op))
                continue;
            if (!tn_use_is_view(use) && op->kind != TN_KIND_PHI && op->kind != TN_KIND_SELECT) {
                TN_TRY(add_event(x, use));
                continue;
            }
            x->slot->is_fixed |= f->crossing.zone[f->flow->node_at[op->index]] != TN_ZONE_BODY &&
                                 f->crossing.zone[f->flow->node_at[op->index]] != TN_ZONE_WINDOW;
            if (x->seen[op->results->index] != x->slot->op->index)
                TN_PUSH(f->arena, work, op->results);
            x->seen[op->results->index] = x->slot->op->index;
        }
    }
    TN_SORT(x->events, by_slot);
    return TN_OK;
}

// The first event at or after `slot`, or the end.
static const event *event_from(const examiner *x, uint32_t slot) {
    uint32_t low = 0, high = x->events.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (x->events.items[middle].slot < slot)
            low = middle + 1;
        else
            high = middle;
    }
    return x->events.items + low;
}

// Stamps the nodes after which an access can come before any marker does.
static tn_status find_needed(examiner *x, uint32_t stamp) {
    tn_frame *f = x->frame;
    const tn_flow *flow = f->flow;
    tn_indices work = {0};
    TN_EACH (e, x->events)
        if (!is_marker(e->access) &&
            e == event_from(x, flow->nodes.items[flow->node_at[e->slot]].first))
            TN_PUSH(f->arena, work, flow->node_at[e->slot]);
    while (work.count && f->budget > 0) {
        uint32_t node = TN_POP(work);
        TN_ROW (e, flow->in, node) {
            uint32_t from = flow->edges.items[*e].from;
            f->budget--;
            if (x->needed[from] != stamp && event_from(x, flow->nodes.items[from].first) ==
                                                event_from(x, flow->nodes.items[from].end))
                TN_PUSH(f->arena, work, from);
            x->needed[from] = stamp;
        }
    }
    return TN_OK;
}

// Adds what is live of one node. `whole` takes all of a scope; otherwise only what lies between two
// accesses counts. Returns through `is_live` whether the bytes are live on the way out.
static tn_status walk_node(examiner *x, uint32_t index, bool whole, bool *is_live,
                           tn_intervals *out) {
    const tn_node *node = &x->frame->flow->nodes.items[index];
    uint32_t first = node->first, end = first;
    for (const event *e = event_from(x, first), *stop = event_from(x, node->end); e < stop; e++) {
        if (*is_live && is_marker(e->access) && (!whole || e->access == TN_ACCESS_END)) {
            TN_PUSH(x->frame->arena, *out, (tn_interval){index, first, whole ? e->slot : end});
            *is_live = false;
        }
        if (!*is_live && (!is_marker(e->access) || (whole && e->access == TN_ACCESS_BEGIN))) {
            first = e->slot;
            *is_live = true;
        }
        end = is_marker(e->access) ? end : e->slot + 1;
    }
    bool goes_on = whole || x->needed[index] == x->frame->stamp;
    if (*is_live)
        TN_PUSH(x->frame->arena, *out, (tn_interval){index, first, goes_on ? node->end + 1 : end});
    *is_live &= goes_on;
    return TN_OK;
}

// A node is walked once from its events on, and once more if the bytes are live into it.
static tn_status find_life(examiner *x, bool whole, bool always, tn_intervals *out) {
    tn_frame *f = x->frame;
    const tn_flow *flow = f->flow;
    tn_indices work = {0};
    uint32_t stamp = ++f->stamp;
    for (uint32_t n = 0; always && n < flow->nodes.count; n++, f->budget--)
        TN_PUSH(f->arena, *out,
                (tn_interval){n, flow->nodes.items[n].first, flow->nodes.items[n].end + 1});
    if (always)
        return TN_OK;
    if (!whole)
        TN_TRY(find_needed(x, stamp));
    TN_EACH (e, x->events)
        if (!work.count || TN_LAST(work) != flow->node_at[e->slot])
            TN_PUSH(f->arena, work, flow->node_at[e->slot]);
    for (uint32_t i = 0, seeds = work.count; i < work.count && f->budget > 0; i++) {
        bool is_live = i >= seeds;
        TN_TRY(walk_node(x, work.items[i], whole, &is_live, out));
        TN_ROW (e, flow->out, work.items[i]) {
            uint32_t to = flow->edges.items[*e].to;
            f->budget--;
            if (is_live && f->stamps[to] != stamp && !f->is_exit[to]) {
                f->stamps[to] = stamp;
                TN_PUSH(f->arena, work, to);
            }
        }
    }
    return TN_OK;
}

static const tn_op *suspend_in(const tn_frame *f, const tn_intervals *life) {
    TN_EACH (interval, *life)
        if (f->crossing.zone[interval->node] == TN_ZONE_WINDOW && interval->first < interval->end)
            return f->crossing.suspend[interval->node];
    return NULL;
}

// An access outside the scope opens an interval of its own, which then starts at no marker.
static bool is_used_outside(const examiner *x) {
    const tn_flow *flow = x->frame->flow;
    TN_EACH (interval, x->slot->scope) {
        const tn_node *node = &flow->nodes.items[interval->node];
        const event *opener = event_from(x, interval->first);
        if (interval->first == node->first || opener->access == TN_ACCESS_BEGIN)
            continue;
        if (opener != event_from(x, node->first) ||
            x->frame->stamps[interval->node] != x->frame->stamp)
            return true;
    }
    return false;
}

static tn_status examine(examiner *x) {
    tn_frame *f = x->frame;
    tn_slot *slot = x->slot;
    TN_TRY(find_events(x));
    TN_TRY(find_life(x, true, x->begins == 0, &slot->scope));
    bool is_unbounded = x->begins == 0 || is_used_outside(x);
    if (x->is_captured && !is_unbounded)
        slot->life = slot->scope;
    else
        TN_TRY(find_life(x, x->is_captured, x->is_captured && x->begins, &slot->life));
    slot->suspend = suspend_in(f, &slot->life);
    slot->needs_frame = slot->suspend || x->address_crosses;
    if (x->begins && !slot->suspend)
        slot->suspend = suspend_in(f, &slot->scope);
    slot->was_in_frame = slot->suspend || (x->is_captured && x->is_repeated);
    slot->may_be_in_frame = slot->was_in_frame || (x->begins && slot->scope.count > LONGEST_SEARCH);
    slot->is_fixed |= !f->coroutine.moves_slots || slot->measure.align > f->coroutine.max_align;
    TN_EACH (e, x->events)
        if (slot->suspend && !slot->later_use && e->slot > slot->suspend->index &&
            e->access != TN_ACCESS_BEGIN)
            slot->later_use = f->flow->ops[e->slot];
    return TN_OK;
}

// The path on which a coroutine suspends says nothing about what it needs when it resumes.
static tn_status find_exits(tn_frame *f) {
    const tn_flow *flow = f->flow;
    TN_NEW(f->arena, f->is_exit, flow->nodes.count);
    for (uint32_t node = flow->nodes.count; node-- > 0;) {
        const tn_node *n = &flow->nodes.items[node];
        bool is_exit = tn_row_size(&flow->out, node) == 1;
        for (uint32_t slot = n->first + 1; is_exit && slot < n->end; slot++)
            is_exit = !flow->ops[slot]->effects;
        f->is_exit[node] =
            f->crossing.zone[node] == TN_ZONE_AFTER ||
            (is_exit && f->is_exit[flow->edges.items[flow->out.targets[flow->out.first[node]]].to]);
    }
    return TN_OK;
}

tn_status tn_find_slots(tn_frame *f) {
    const tn_flow *flow = f->flow;
    examiner blank = {.frame = f};
    if (!f->rules->keeps_in_frame)
        return TN_OK;
    TN_TRY(find_exits(f));
    TN_NEW_NONE(f->arena, blank.seen, flow->values.count);
    TN_NEW(f->arena, blank.needed, flow->nodes.count);
    for (tn_op *op = flow->region->first->first; op && f->budget > 0; op = op->next) {
        tn_slot slot = {.op = op};
        if (!(op->flags & TN_OP_ON_STACK) || op->flags & TN_OP_OFF_FRAME)
            continue;
        slot.measure = tn_slot_layout(op);
        if (!slot.measure.align)
            continue;
        examiner x = blank;
        x.slot = &slot;
        TN_TRY(examine(&x));
        TN_PUSH(f->arena, f->slots, slot);
    }
    return TN_OK;
}
