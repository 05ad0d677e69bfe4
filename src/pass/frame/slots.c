// Where the bytes of each slot matter, and so whether it can share them or stay off the frame.
//
// A slot is captured if its address may be known elsewhere. Its life is:
//
//     not captured                        between any two uses, unless a marker lies between
//     captured                            from any use of its address to the end of its scope
//     captured, one start, in a loop      the same, and from a point that dominates all the uses
//     captured, several starts in a row   all of its scope
//     captured, used outside its scope    the whole function
//
// The last three rows allow for the optimiser, which takes the address to be the same in each
// lifetime. It may have hoisted a capture, or dropped one that repeats an earlier capture:
//
//     start %slot
//     store %slot, @global
//     end %slot
//     start %slot         // a second store to @global was dropped here as redundant
//     call @f()           // may use the slot through @global
#include "pass/frame/slots.h"

// ---- Uses

static const tn_value *base_of(const tn_value *pointer) {
    enum { LONGEST_PATH = 16 };
    const tn_op *op;
    for (int step = 0; step < LONGEST_PATH && (op = tn_value_op(pointer)) && op->operand_count &&
                       tn_use_is_view(op->operands);
         step++)
        pointer = tn_op_input(op, 0);
    return pointer;
}

enum { ADDRESS_ROUTES = TN_TO_VIEW | TN_TO_CHOICE };

// A use that only states a fact about the address counts too: the optimiser may use the fact later.
static bool captures(const tn_use *use) {
    return tn_routes_of(use) & (TN_TO_MEMORY | TN_TO_UNKNOWN | TN_TO_FACT);
}

// Whether the optimiser could reuse this capture in a later lifetime of the slot. It may merge two
// equal operations without effects, and drop a store of an address that is already in memory.
static bool may_persist(const tn_examiner *x, const tn_use *use) {
    const tn_op *op = use->owner;
    if (use->access == TN_ACCESS_STORED)
        return base_of(tn_op_input(op, op->operand_count - 1)) != x->slot->op->results;
    return use->access == TN_ACCESS_PIN || op->kind != TN_KIND_CALL || !op->effects;
}

static bool may_lack_frame(const tn_frame *f, const tn_op *op) {
    uint32_t node = f->flow->node_at[op->index];
    return f->crossing.zone[node] == TN_ZONE_BEFORE || f->is_exit[node] ||
           op->index > f->freed_at[node];
}

static tn_status add_use(tn_examiner *x, const tn_use *use) {
    tn_frame *f = x->frame;
    tn_op *op = use->owner;
    uint32_t node = f->flow->node_at[op->index];
    f->budget -= TN_STEPS_PER_RECORD;
    x->is_fixed |= may_lack_frame(f, op);
    if (captures(use)) {
        x->is_captured = true;
        x->escapes |= (op->kind == TN_KIND_CALL && !op->role) || use->access == TN_ACCESS_STORED;
        x->address_persists |= may_persist(x, use);
    }
    if (op->kind == TN_KIND_CALL && !op->role)
        TN_PUSH(f->arena, x->calls, op);
    TN_PUSH(f->arena, x->uses, op->index);
    // Work begun in a window may go on after the coroutine has resumed elsewhere. So a use in a
    // window counts as a capture, from the window's start.
    if (tn_is_window(f, node)) {
        x->is_captured = true;
        TN_PUSH(f->arena, x->uses, tn_window_start(f->crossing.suspend[node])->index);
    }
    return TN_OK;
}

static tn_status add_marker(tn_examiner *x, const tn_use *use) {
    tn_frame *f = x->frame;
    tn_op *op = use->owner;
    bool is_start = use->access == TN_ACCESS_BEGIN;
    f->budget -= TN_STEPS_PER_RECORD;
    x->is_fixed |= use->value != x->slot->op->results;
    tn_ops *markers = is_start ? &x->slot->starts : &x->slot->ends;
    tn_indices *positions = is_start ? &x->starts : &x->ends;
    TN_PUSH(f->arena, *markers, op);
    if (!tn_flow_has(f->flow, op))
        return TN_OK;
    x->is_fixed |= is_start && tn_is_window(f, f->flow->node_at[op->index]);
    TN_PUSH(f->arena, *positions, op->index);
    return TN_OK;
}

static tn_status find_uses(tn_examiner *x) {
    tn_frame *f = x->frame;
    TN_TRY(tn_follow(x->pointers, x->slot->op->results, ADDRESS_ROUTES));
    f->budget -= x->pointers->uses.count;
    TN_EACH (pointer, x->pointers->values) {
        x->is_fixed |= ((*pointer)->flags & (TN_VALUE_PINNED | TN_VALUE_SPECIAL)) != 0;
        if (!tn_flow_has(f->flow, (*pointer)->op))
            continue;
        x->address_crosses |= f->facts[(*pointer)->index].crossing != NULL;
        x->is_pinned |= f->facts[(*pointer)->index].is_pinned;
    }
    TN_EACH (each, x->pointers->uses) {
        const tn_use *use = *each;
        if (tn_access_is_marker(use->access))
            TN_TRY(add_marker(x, use));
        else if (use->mode == TN_MODE_DEBUG || !tn_flow_has(f->flow, use->owner))
            continue;
        else if (tn_routes_of(use) & ADDRESS_ROUTES)
            x->is_fixed |= may_lack_frame(f, use->owner);
        else
            TN_TRY(add_use(x, use));
    }
    return TN_OK;
}

// ---- Scope

static tn_status add_events(tn_frame *f, tn_byte_events *events, const tn_indices *positions,
                            bool ends) {
    TN_EACH (position, *positions)
        TN_PUSH(f->arena, *events, (tn_byte_event){*position, ends});
    return TN_OK;
}

static tn_status find_scope(tn_examiner *x) {
    tn_byte_events events = {0};
    TN_TRY(add_events(x->frame, &events, &x->starts, false));
    TN_TRY(add_events(x->frame, &events, &x->ends, true));
    return tn_trace_life(x->frame, &events, TN_TO_END, &x->slot->scope, NULL);
}

// Sets `repeats` and `restarts`. Walks forwards from all starts: first up to the suspends, and then
// past them.
static tn_status find_repeats(tn_examiner *x) {
    tn_frame *f = x->frame;
    const tn_flow *flow = f->flow;
    uint32_t last = 0, has_start = ++f->stamp;
    tn_indices windows = {0};
    f->work.count = 0;
    TN_EACH (start, x->starts) {
        uint32_t node = flow->node_at[*start];
        x->repeats |= flow->cycle[node] != TN_NONE || f->needed[node] == has_start;
        x->restarts |= f->in_suspending_loop[node];
        f->needed[node] = has_start;
        last = TN_MAX(last, node);
        TN_PUSH(f->arena, f->work, node);
    }
    for (int has_suspended = false; has_suspended <= true && x->starts.count > 1; has_suspended++) {
        uint32_t stamp = ++f->stamp;
        while (f->work.count && !x->restarts && f->budget > 0) {
            uint32_t node = TN_POP(f->work);
            TN_ROW (e, flow->out, node) {
                uint32_t to = flow->edges.items[*e].to;
                f->budget--;
                // Only on a cycle does a node lead to one that is numbered before it.
                if (f->stamps[to] == stamp || (to > last && flow->cycle[to] == TN_NONE))
                    continue;
                f->stamps[to] = stamp;
                x->repeats |= f->needed[to] == has_start;
                x->restarts |= f->needed[to] == has_start && has_suspended;
                if (!has_suspended && tn_is_window(f, to))
                    TN_PUSH(f->arena, windows, to);
                else
                    TN_PUSH(f->arena, f->work, to);
            }
        }
        TN_EACH (window, windows)
            TN_PUSH(f->arena, f->work, *window);
        f->budget -= (int64_t)TN_STEPS_PER_RECORD * windows.count;
        windows.count = 0;
    }
    return TN_OK;
}

static int by_first(const void *first, const void *second) {
    const tn_interval *a = first, *b = second;
    return (a->first > b->first) - (a->first < b->first);
}

static int ascending(const void *first, const void *second) {
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    return (a > b) - (a < b);
}

static bool is_used_outside_scope(tn_examiner *x) {
    tn_intervals *scope = &x->slot->scope;
    uint32_t next = 0, covered = 0;
    TN_SORT(*scope, by_first);
    TN_EACH (use, x->uses) {
        for (; next < scope->count && scope->items[next].first <= *use; next++)
            covered =
                TN_MAX(covered, TN_MIN(scope->items[next].end,
                                       x->frame->flow->nodes.items[scope->items[next].node].end));
        if (*use >= covered)
            return true;
    }
    return false;
}

// ---- Life

static uint32_t dominator_of(tn_frame *f, uint32_t node, const tn_indices *positions) {
    const tn_flow *flow = f->flow;
    TN_EACH (position, *positions)
        while (!tn_dominates(&flow->dominators, node, flow->node_at[*position]) && f->budget-- > 0)
            node = flow->dominators.parent[node];
    return node;
}

// The last operation that dominates all uses, or else the slot's one start.
static uint32_t late_start(tn_examiner *x) {
    tn_frame *f = x->frame;
    const tn_flow *flow = f->flow;
    uint32_t start = x->starts.items[0], first_use = x->uses.items[0];
    for (uint32_t node = dominator_of(f, flow->node_at[first_use], &x->uses);
         tn_dominates(&flow->dominators, flow->node_at[start], node) && f->budget-- > 0;
         node = flow->dominators.parent[node]) {
        const tn_op *last = tn_flow_last(flow, node);
        if (node == flow->node_at[first_use])
            return first_use > start ? first_use : start;
        if (last && !(last->flags & TN_OP_LEADS) && !tn_is_window(f, node))
            return last->index;
    }
    return start;
}

tn_status tn_find_life(tn_examiner *x, tn_reach reach, tn_intervals *life, tn_sites *openings) {
    tn_frame *f = x->frame;
    tn_byte_events events = {0};
    TN_TRY(add_events(f, &events, &x->uses, false));
    // An end counts only if the slot has a start. Otherwise the bytes may be used again after it.
    if (x->starts.count)
        TN_TRY(add_events(f, &events, &x->ends, true));
    if (!x->is_captured && reach == TN_TO_LAST_USE)
        TN_TRY(add_events(f, &events, &x->starts, true));
    else if (x->is_captured && x->repeats && x->starts.count > 1)
        TN_TRY(add_events(f, &events, &x->starts, false));
    else if (x->is_captured && x->repeats && x->uses.count)
        TN_PUSH(f->arena, events, (tn_byte_event){late_start(x), false});
    return tn_trace_life(f, &events, reach, life, openings);
}

const tn_op *tn_window_in(const tn_frame *f, const tn_intervals *life) {
    TN_EACH (interval, *life)
        if (tn_is_window(f, interval->node))
            return f->crossing.suspend[interval->node];
    return NULL;
}

// ---- What CoroSplit will do

// A suspend that lies in `life`, other than `but`.
static const tn_op *suspend_in(const tn_frame *f, const tn_intervals *life, const tn_op *but) {
    TN_EACH (interval, *life) {
        const tn_op *suspend = f->crossing.suspend[interval->node];
        if (tn_is_window(f, interval->node) && suspend != but &&
            interval->first <= suspend->index && suspend->index < interval->end)
            return suspend;
    }
    return NULL;
}

// The suspend that dominates all direct users of the slot, apart from its starts. NULL if there is
// none, or if another suspend can come between that suspend and a user.
static const tn_op *only_suspend_before(const tn_examiner *x) {
    const tn_frame *f = x->frame;
    const tn_flow *flow = f->flow;
    const tn_op *found = NULL;
    for (const tn_use *use = x->slot->op->results->uses; use; use = use->next) {
        const tn_op *op = use->owner;
        if (use->access == TN_ACCESS_BEGIN || use->mode == TN_MODE_DEBUG || !tn_flow_has(flow, op))
            continue;
        uint32_t node = flow->node_at[op->index];
        const tn_op *suspend = f->crossing.suspend[node];
        if (!suspend || tn_is_window(f, node) || (found && suspend != found) ||
            !tn_dominates(&flow->dominators, flow->node_at[suspend->index], node))
            return NULL;
        found = suspend;
    }
    return found;
}

static tn_status predict(tn_examiner *x) {
    tn_frame *f = x->frame;
    tn_slot *slot = x->slot;
    const tn_op *leading = only_suspend_before(x);
    tn_intervals between_uses = {0};
    if (!x->escapes)
        TN_TRY(tn_find_life(x, TN_TO_LAST_USE, &between_uses, NULL));
    tn_slot_facts facts = {
        .has_begin = x->starts.count > 0,
        .has_end = x->ends.count > 0,
        .escapes = x->escapes,
        .uses_cross = x->address_crosses || tn_window_in(f, &between_uses),
        .scope_crosses = suspend_in(f, &slot->scope, NULL),
        .rest_crosses = suspend_in(f, &slot->scope, leading),
        .follows_one_suspend = leading,
        .restarts = x->restarts,
    };
    slot->is_in_frame = f->rules->keeps_in_frame(&f->coroutine, &facts);
    slot->may_be_in_frame =
        slot->is_in_frame || facts.scope_crosses || slot->scope.count > f->coroutine.search_limit;
    return TN_OK;
}

// ---- What may be done with a slot

bool tn_can_build_at(const tn_frame *f, const tn_sites *sites) {
    TN_EACH (site, *sites) {
        if (site->edge == TN_NONE)
            continue;
        const tn_edge *edge = &f->flow->edges.items[site->edge];
        bool stays_in_window = tn_is_window(f, edge->to) &&
                               f->crossing.suspend[edge->to] == f->crossing.suspend[edge->from];
        if (stays_in_window || !tn_can_split(edge))
            return false;
    }
    return true;
}

static const tn_op *first_after(const tn_frame *f, const tn_indices *positions, const tn_op *op) {
    uint32_t first = TN_NONE;
    TN_EACH (position, *positions)
        first = *position > op->index ? TN_MIN(first, *position) : first;
    return first == TN_NONE ? NULL : f->flow->ops[first];
}

static tn_status examine(tn_examiner *x) {
    tn_frame *f = x->frame;
    tn_slot *slot = x->slot;
    TN_TRY(find_uses(x));
    TN_SORT(x->uses, ascending);
    TN_TRY(find_scope(x));
    TN_TRY(find_repeats(x));
    TN_TRY(predict(x));
    bool is_unbounded = x->starts.count && is_used_outside_scope(x);
    if (!x->is_fixed && !(is_unbounded && x->is_captured)) {
        TN_TRY(tn_find_life(x, x->is_captured ? TN_TO_END : TN_TO_LAST_USE, &slot->life,
                            &slot->openings));
        slot->suspend = tn_window_in(f, &slot->life);
        if (f->marks_slots && x->starts.count && !slot->suspend && !is_unbounded)
            TN_TRY(tn_plan_mark(x));
        slot->can_move = f->has_buffer && f->coroutine.moves_slots && slot->is_in_frame &&
                         !slot->can_be_marked && !x->is_pinned &&
                         tn_can_build_at(f, &slot->openings) &&
                         slot->layout.align <= f->coroutine.max_align;
    }
    if (!slot->suspend)
        slot->suspend = tn_window_in(f, &slot->scope);
    if (slot->suspend && !(slot->later_use = first_after(f, &x->uses, slot->suspend)))
        slot->later_use = first_after(f, &x->ends, slot->suspend);
    return TN_OK;
}

tn_status tn_find_slots(tn_frame *f) {
    const tn_flow *flow = f->flow;
    tn_trail pointers, derived;
    if (!f->rules->keeps_in_frame)
        return TN_OK;
    TN_TRY(tn_trail_make(flow->function, f->arena, &pointers));
    TN_TRY(tn_trail_make(flow->function, f->arena, &derived));
    for (tn_op *op = flow->region->first->first; op && f->budget > 0; op = op->next) {
        if (op->storage.place != TN_ON_STACK || op->storage.is_off_frame ||
            op == f->coroutine.promise)
            continue;
        tn_slot slot = {.op = op, .layout = tn_slot_layout(op)};
        if (!tn_layout_is_known(slot.layout))
            continue;
        TN_TRY(examine(&(tn_examiner){f, &slot, &pointers, &derived}));
        TN_PUSH(f->arena, f->slots, slot);
    }
    return TN_OK;
}
