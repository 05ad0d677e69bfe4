// Whether a slot whose bytes matter at no suspend can be marked to stay off the frame.
//
// Each part of the split coroutine has its own copy of a marked slot, at a different address. The
// optimiser does not know this. It assumes that a slot has one address, and keeps its bytes from a
// start to an end. So no suspend may lie between a start and an end. Nor may any value computed
// from the address cross a suspend, even after more inlining.
#include "pass/frame/slots.h"

static bool is_used_across(const tn_frame *f, const tn_value *value, const tn_op *user) {
    const tn_facts *facts = &f->facts[value->index];
    if (!facts->is_free)
        return facts->crossing != NULL;
    return tn_crosses(&f->crossing, tn_flow_home(f->flow, value->index),
                      f->flow->node_at[user->index]);
}

// Finds a number that is computed from the slot's address and used across a suspend. CoroSplit
// would recompute the number after the suspend, where the slot has another address:
//
//     %length = sub (ptrtoint %end), (ptrtoint %slot)
//     suspend
//     call @use(%length)
static tn_status find_crossing_number(const tn_examiner *x, bool *found) {
    tn_frame *f = x->frame;
    TN_TRY(tn_follow(x->derived, x->slot->op->results, TN_TO_DEPENDENT));
    f->budget -= x->derived->uses.count;
    *found = false;
    TN_EACH (each, x->derived->uses) {
        const tn_use *use = *each;
        *found |= use->mode != TN_MODE_DEBUG && !tn_trail_has(x->pointers, use->value) &&
                  tn_flow_has(f->flow, use->owner) && tn_flow_has(f->flow, use->value->op) &&
                  is_used_across(f, use->value, use->owner);
    }
    return TN_OK;
}

// Each part of the split coroutine that uses the slot needs a start marker. Each suspend that
// follows a use needs an end marker before it, or the optimiser might sink a load below the
// suspend:
//
//     %v = load %slot     // without the end, may be sunk to the call, and read another copy
//     end %slot           // new
//     suspend
//     call @use(%v)
static tn_status plan_new_markers(tn_examiner *x) {
    tn_frame *f = x->frame;
    tn_slot *slot = x->slot;
    tn_intervals written = {0};
    TN_TRY(tn_find_life(x, TN_TO_FIRST_WINDOW, &written, NULL));
    TN_EACH (interval, written)
        if (tn_is_window(f, interval->node))
            TN_PUSH(f->arena, slot->closings,
                    (tn_site){interval->node, interval->first + 1, TN_NONE});
    slot->needs_new_markers = true;
    slot->can_be_marked =
        tn_can_build_at(f, &slot->openings) && (slot->ends.count || !slot->closings.count);
    return TN_OK;
}

tn_status tn_plan_mark(tn_examiner *x) {
    tn_slot *slot = x->slot;
    bool number_crosses;
    // A slot that restarts is marked only if it may be in the frame, and if its address cannot be
    // carried into the next lifetime. Other slots get the mark even where CoroSplit would leave
    // them on the stack anyway: the mark makes sure of that.
    if (x->address_crosses || (x->restarts && (x->address_persists || !slot->may_be_in_frame)))
        return TN_OK;
    TN_TRY(find_crossing_number(x, &number_crosses));
    if (number_crosses)
        return TN_OK;
    TN_EACH (call, x->calls)
        for (uint32_t i = 0; i < (*call)->operand_count; i++)
            if ((*call)->operands[i].access == TN_ACCESS_PIN)
                return TN_OK;
    if (slot->may_be_in_frame)
        slot->calls_to_keep = x->calls;
    slot->can_be_marked = true;
    return tn_window_in(x->frame, &slot->scope) && x->uses.count ? plan_new_markers(x) : TN_OK;
}
