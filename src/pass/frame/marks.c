// Whether a slot whose bytes matter at no suspend can be marked to stay off the frame.
//
// Each part of the split coroutine then has its own copy of the slot, at an address of its own. The
// optimiser does not know that: it takes a slot to have one address, and to keep its bytes from a
// start to an end. So no suspend may lie between those, and nothing that is made of the address may
// get past a suspend, now or after more inlining.
#include "pass/frame/slots.h"

static bool is_used_across(const tn_frame *f, const tn_value *value, const tn_op *user) {
    const tn_facts *facts = &f->facts[value->index];
    if (!facts->is_free)
        return facts->crossing != NULL;
    return tn_crosses(&f->crossing, tn_flow_home(f->flow, value->index),
                      f->flow->node_at[user->index]);
}

// CoroSplit would compute such a number anew after the suspend, from another address:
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

// A part that uses the slot must start it. It must also end before each suspend that a use leads
// to, or the optimiser might put off reading it until after that.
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
    // Where CoroSplit would leave a slot on the stack anyway, the mark only makes sure of that.
    if (x->address_crosses || (x->restarts && (x->address_lingers || !slot->may_be_in_frame)))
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
