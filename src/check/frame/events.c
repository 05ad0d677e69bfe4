// Finds a coroutine's events: those of the frame as a whole, and those of each slot.
#include "check/frame/frame.h"

enum { STEPS_PER_RECORD = 256 };

tn_status tn_add_owner(tn_frame_proof *p, tn_owner owner, uint32_t *out) {
    *out = p->owners.count;
    TN_PUSH(p->rewrite->arena, p->owners, owner);
    return TN_OK;
}

tn_status tn_add_byte_event(tn_frame_proof *p, const tn_op *op, uint32_t owner, unsigned flags) {
    p->budget -= STEPS_PER_RECORD;
    if (tn_flow_has(&p->flow, op))
        TN_PUSH(p->rewrite->arena, p->events, (tn_byte_event){op->index, owner, flags});
    return TN_OK;
}

// ---- The frame

// Adds the nodes from `first` to `last` to a window. Each save and suspend starts a node.
static tn_status add_to_window(tn_frame_proof *p, const tn_op *first, const tn_op *last,
                               tn_indices *work) {
    const tn_flow *flow = &p->flow;
    p->is_window[flow->node_at[first->index]] = true;
    TN_PUSH(flow->arena, *work, flow->node_at[last->index]);
    while (work->count) {
        uint32_t node = TN_POP(*work);
        if (p->is_window[node])
            continue;
        p->is_window[node] = true;
        TN_ROW (e, flow->in, node)
            TN_PUSH(flow->arena, *work, flow->edges.items[*e].from);
    }
    return TN_OK;
}

// Adds the users of `value`, which is a suspend's result or is computed from one.
static tn_status add_tests(tn_frame_proof *p, const tn_op *suspend, const tn_value *value,
                           int depth, tn_indices *work) {
    for (const tn_use *use = value->uses; use; use = use->next) {
        const tn_op *user = use->owner;
        if (use->mode == TN_MODE_DEBUG || !tn_flow_has(&p->flow, user))
            continue;
        TN_TRY(add_to_window(p, suspend, user, work));
        if (user->result_count && depth > 0)
            TN_TRY(add_tests(p, suspend, user->results, depth - 1, work));
    }
    return TN_OK;
}

// Another thread may resume the coroutine from its save on. The window lasts until the suspend's
// result is tested, since the thread that suspended also runs the code up to that test.
static tn_status add_suspend(tn_frame_proof *p, const tn_op *suspend, tn_indices *work) {
    const tn_op *save = suspend->operand_count ? tn_value_op(tn_op_input(suspend, 0)) : NULL;
    TN_TRY(add_to_window(p, save && save->kind == TN_KIND_SAVE ? save : suspend, suspend, work));
    enum { MAX_DEPTH = 4 }; // The frame pass leaves a coroutine with longer chains alone.
    if (suspend->gives.dispatches && suspend->result_count)
        TN_TRY(add_tests(p, suspend, suspend->results, MAX_DEPTH, work));
    return tn_add_byte_event(p, suspend, TN_NONE, TN_EVENT_SUSPENDS);
}

static bool ends_frame(const tn_op *op) {
    const tn_op *freed = op->operand_count && op->operands->access == TN_ACCESS_FREE
                             ? tn_value_op(tn_op_input(op, 0))
                             : NULL;
    return op->kind == TN_KIND_FRAME_FREE || op->kind == TN_KIND_FRAME_END ||
           (freed && freed->kind == TN_KIND_FRAME_BEGIN);
}

tn_status tn_find_frame_paths(tn_frame_proof *p) {
    const tn_flow *flow = &p->flow;
    tn_indices work = {0}, ended = {0};
    TN_NEW(flow->arena, p->is_window, flow->nodes.count);
    TN_NEW_NONE(flow->arena, p->gone_from, flow->nodes.count);
    TN_PUSH(flow->arena, p->events, (tn_byte_event){0, TN_NONE, TN_EVENT_ENTERS});
    for (uint32_t position = 0; position < flow->position_count; position++) {
        const tn_op *op = flow->ops[position];
        uint32_t node = flow->node_at[position];
        if (op && op->kind == TN_KIND_SUSPEND)
            TN_TRY(add_suspend(p, op, &work));
        if (op && ends_frame(op) && p->gone_from[node] == TN_NONE) {
            p->gone_from[node] = position;
            TN_PUSH(flow->arena, ended, node);
        }
    }
    while (ended.count) {
        uint32_t node = TN_POP(ended);
        TN_ROW (e, flow->out, node) {
            uint32_t next = flow->edges.items[*e].to;
            if (p->gone_from[next] == TN_NONE)
                TN_PUSH(flow->arena, ended, next);
            p->gone_from[next] = 0;
        }
    }
    return TN_OK;
}

// ---- A slot

// The kinds of value that are computed from a slot's address.
typedef enum derivation {
    REMADE_POINTER, // The compiler computes it anew after a suspend, from the slot's address there.
    OTHER_POINTER,
    NO_POINTER,
} derivation;

typedef struct derived {
    const tn_value *value;
    derivation kind;
} derived;

typedef struct slot_walk {
    tn_frame_proof *proof;
    const tn_op *slot;
    uint32_t owner;
    bool has_moved;
    TN_VEC(derived) derived;
    tn_map seen[NO_POINTER + 1];
} slot_walk;

static tn_status add_marker(slot_walk *w, const tn_use *use) {
    const tn_rewrite *r = w->proof->rewrite;
    const tn_op *op = use->owner;
    const tn_change *change = tn_change_of(r, op);
    bool starts = use->access == TN_ACCESS_BEGIN;
    if (w->has_moved && !change->is_erased)
        return tn_refuse(r, op, "this marker would now be of the whole buffer");
    if (use->value != w->slot->results || (!w->has_moved && !starts && change->is_erased))
        return TN_OK;
    unsigned old = change->maker ? 0 : starts ? TN_EVENT_STARTS : TN_EVENT_ENDS;
    unsigned new = change->is_erased ? 0 : starts ? TN_EVENT_NEW_START : TN_EVENT_NEW_END;
    w->proof->is_explained[op->id] = true;
    w->proof->owners.items[w->owner].starts += old == TN_EVENT_STARTS;
    return tn_add_byte_event(w->proof, op, w->owner, old | new);
}

static bool is_inside_slot(const slot_walk *w, const tn_value *pointer) {
    const tn_op *op;
    while ((op = tn_value_op(pointer)) && op != w->slot && tn_flow_has(&w->proof->flow, op) &&
           op->operand_count && tn_use_is_view(op->operands))
        pointer = tn_op_input(op, 0);
    return op == w->slot;
}

// Whether the optimiser could reuse the address that `use` gives away in a later lifetime of the
// slot. It cannot if the address goes to a call that has effects and is never inlined, or is stored
// in the slot itself.
static bool may_persist(const slot_walk *w, const tn_use *use) {
    const tn_op *op = use->owner;
    if (use->access == TN_ACCESS_STORED)
        return !is_inside_slot(w, tn_op_input(op, op->operand_count - 1));
    return op->kind != TN_KIND_CALL || !op->effects ||
           !(op->role || tn_change_of(w->proof->rewrite, op)->is_kept_call);
}

static unsigned flags_of(const slot_walk *w, const tn_use *use) {
    const tn_op *op = use->owner;
    // An access in a window may still be under way after the coroutine has resumed elsewhere.
    unsigned overlaps = tn_is_in_window(w->proof, op) ? TN_EVENT_EXPOSES : 0;
    // A comparison counts as a write: to differ from other slots, the slot needs its own bytes.
    if (op->kind == TN_KIND_EQUAL || op->kind == TN_KIND_UNEQUAL)
        return TN_EVENT_WRITES;
    switch (use->access) {
    case TN_ACCESS_READ:
    case TN_ACCESS_SOURCE: return TN_EVENT_READS | overlaps;
    case TN_ACCESS_WRITE: return TN_EVENT_WRITES | overlaps;
    case TN_ACCESS_TOUCH: return TN_EVENT_READS | TN_EVENT_WRITES | overlaps;
    default:
        return TN_EVENT_READS | TN_EVENT_WRITES | TN_EVENT_EXPOSES |
               (may_persist(w, use) ? TN_EVENT_PERSISTS : 0);
    }
}

static tn_status add_derived(slot_walk *w, const tn_value *value, derivation kind) {
    tn_arena *arena = w->proof->rewrite->arena;
    void **slot;
    TN_TRY(tn_map_slot(&w->seen[kind], arena, (tn_text){(const char *)&value->id, sizeof value->id},
                       &slot));
    if (!*slot)
        TN_PUSH(arena, w->derived, (derived){value, kind});
    *slot = w;
    return TN_OK;
}

static tn_status add_use(slot_walk *w, const tn_use *use, derivation kind) {
    const tn_rewrite *r = w->proof->rewrite;
    const tn_op *op = use->owner;
    if (kind != NO_POINTER && (use->access == TN_ACCESS_BEGIN || use->access == TN_ACCESS_END))
        return add_marker(w, use);
    if (use->mode == TN_MODE_DEBUG || !tn_flow_has(&w->proof->flow, op))
        return TN_OK;
    if (kind != NO_POINTER && tn_use_is_view(use))
        return add_derived(w, op->results, op->recompute.is_automatic ? kind : OTHER_POINTER);
    if (kind != NO_POINTER && (op->kind == TN_KIND_PHI || op->kind == TN_KIND_SELECT))
        return add_derived(w, op->results, OTHER_POINTER);
    if (!w->has_moved && !op->effects && op->result_count)
        TN_TRY(add_derived(w, op->results, NO_POINTER));
    if (!w->has_moved && tn_is_made_by(r, op, TN_EDIT_STORE))
        return tn_refuse(r, op, "this keeps the address of a slot that is off the frame");
    // A new operation's result stands for an old value, whose uses are followed anyway.
    if (kind == NO_POINTER || tn_change_of(r, op)->maker)
        return TN_OK;
    if (w->has_moved && use->access == TN_ACCESS_PIN)
        return tn_refuse(r, op, "this needs a slot of its own");
    if (w->has_moved && tn_frame_may_be_gone(w->proof, op))
        return tn_refuse(r, op, "this uses the frame when it may be gone");
    return tn_add_byte_event(w->proof, op, w->owner, flags_of(w, use));
}

// Off the frame, a slot has another address after each suspend. So a value computed from the
// address is checked like a value kept on the stack: no suspend may lie between its definition and
// a use.
static tn_status add_stack_value(tn_frame_proof *p, const tn_value *value) {
    uint32_t owner;
    TN_TRY(tn_add_owner(p, (tn_owner){value}, &owner));
    TN_TRY(tn_add_byte_event(p, value->op, owner, TN_EVENT_WRITES));
    for (const tn_use *use = value->uses; use; use = use->next) {
        const tn_op *user = use->owner;
        if (user->kind == TN_KIND_PHI)
            user = user->labels[tn_use_index(use)].value->block->last;
        if (use->mode != TN_MODE_DEBUG)
            TN_TRY(tn_add_byte_event(p, user, owner, TN_EVENT_READS));
    }
    return TN_OK;
}

tn_status tn_add_slot_events(tn_frame_proof *p, const tn_op *slot, tn_bytes bytes) {
    slot_walk w = {p, slot, .has_moved = bytes.buffer != NULL};
    TN_TRY(tn_add_owner(p, (tn_owner){slot->results, bytes, true}, &w.owner));
    TN_TRY(add_derived(&w, slot->results, REMADE_POINTER));
    for (uint32_t i = 0; i < w.derived.count && p->budget > 0; i++) {
        derived next = w.derived.items[i];
        p->budget -= STEPS_PER_RECORD;
        for (const tn_use *use = next.value->uses; use; use = use->next)
            TN_TRY(add_use(&w, use, next.kind));
        if (!w.has_moved && next.kind != REMADE_POINTER)
            TN_TRY(add_stack_value(p, next.value));
    }
    return w.has_moved || p->owners.items[w.owner].starts
               ? TN_OK
               : tn_refuse(p->rewrite, slot, "without markers, a slot lives through every suspend");
}
