// Follows every path through both versions at once, and reports the first fault. The first version
// is taken to be right.
//
// An object's deficit is the number of references that it lacks in the second version:
//
//     retain %x      erased    deficit 1
//     call @f()                may release: %x may be freed here, unless it has another reference
//     use %x                   a fault if it may have been freed
//     release %x     erased    deficit 0
//
// While an object may have been freed early, nothing may use it or notice. With a negative deficit
// it lives longer, so it must be one that lives on anyway. The deficit must be 0 where a value is
// defined, and the same on all branches.
#include "check/counts/proof.h"

enum { MAX_SWEEPS = 64, MAX_SOURCES = 256, MAX_EXTRA_STORES = 8 };

typedef struct walker {
    tn_proof *p;
    tn_state *past;                 // By node, at its start.
    bool *is_reached, *is_given_up; // By node; by object: a parameter that is not held after all.
    bool reports;                   // The references have settled, so faults are real.
    tn_state now, at_end, phis;
    const tn_state *later;
    uint32_t node;
    uint32_t *seen, stamp; // By object, for searches.
} walker;

static const tn_value *value_of(const walker *w, uint32_t object) {
    return w->p->flow->values.items[object].value;
}

static bool is_parameter(const walker *w, const tn_value *value) {
    const tn_flow *flow = w->p->flow;
    return value->kind == TN_VALUE_ARGUMENT && value->block == flow->region->first &&
           flow->region->owner == flow->function->root;
}

// ---- What keeps an object alive

// The references that the first version certainly holds under this name.
static int32_t own_references(const walker *w, uint32_t object) {
    int32_t certain = tn_state_get(&w->now, object).certain;
    return w->p->counting->transfers_known
               ? certain
               : TN_MIN(certain, tn_state_get(w->later, object).to_release);
}

// The references that the second version certainly has; fewer than none if it lacks others'.
static int32_t references_left(const walker *w, uint32_t object) {
    return own_references(w, object) - tn_state_get(w->later, object).deficit;
}

static bool is_held(const walker *w, uint32_t object) {
    const tn_value *value = value_of(w, object);
    return value->flags & TN_VALUE_NULL ||
           (is_parameter(w, value) && !w->is_given_up[object] && !w->p->flow->suspends &&
            (value->flags & TN_VALUE_HELD ||
             tn_check_convention(w->p->counting, value) == TN_ARGUMENTS_HELD));
}

static bool is_source_alive(walker *w, uint32_t source, uint32_t derived, int depth);

// An owner of `object` is what it is part of, or an input if it is a phi. In a loop, a value names
// a new object in each round. So an owner's references only count if it is defined before
// `derived`, the value through which the search got here.
static bool are_owners_alive(walker *w, uint32_t object, uint32_t derived, int depth) {
    const tn_flow *flow = w->p->flow;
    const tn_flow_value *born = &flow->values.items[object];
    if (is_held(w, object))
        return true;
    const tn_value *whole = tn_check_owner(w->p->checker, flow, flow->ops[born->position]);
    if (whole)
        return is_source_alive(w, w->p->pair->objects[whole->index], derived, depth);
    if (born->phi == TN_NONE)
        return false;
    TN_ROW (e, flow->in, flow->node_at[born->position]) {
        uint32_t input = flow->edges.items[*e].transfers[born->phi].from;
        if (input == TN_NONE || !is_source_alive(w, w->p->pair->objects[input], derived, depth))
            return false;
    }
    return true;
}

static bool is_source_alive(walker *w, uint32_t source, uint32_t derived, int depth) {
    const tn_flow *flow = w->p->flow;
    if (w->p->is_held[source] || w->seen[source] == w->stamp)
        return true;
    if (depth > MAX_SOURCES || w->p->budget-- <= 0)
        return false;
    bool is_current =
        flow->values.items[source].position < flow->values.items[derived].position &&
        tn_dominates(&flow->dominators, tn_flow_home(flow, source), tn_flow_home(flow, derived));
    if (is_current && references_left(w, source) >= 1)
        return true;
    w->seen[source] = w->stamp;
    return are_owners_alive(w, source, is_current ? source : derived, depth + 1);
}

// Whether the second version certainly leaves the object with `count` references.
static bool has_references(walker *w, uint32_t object, int32_t count) {
    int32_t spare = references_left(w, object);
    w->seen[object] = ++w->stamp;
    return spare >= count || (spare == count - 1 &&
                              (w->p->is_held[object] || are_owners_alive(w, object, object, 0)));
}

static bool is_alive(walker *w, uint32_t object) { return has_references(w, object, 1); }

// Whether a variable may hold one of the references that `own_references` counts.
static bool is_in_variable(const walker *w, uint32_t object) {
    return w->p->memory[object] & TN_HAS_STORED_ALIAS ||
           (w->p->memory[object] &&
            tn_state_get(&w->now, object).unstored < own_references(w, object));
}

static void add_unstored(tn_entry *entry, int32_t delta) {
    if (entry->unstored > -MAX_EXTRA_STORES)
        entry->unstored =
            TN_MAX(TN_MIN(entry->unstored + delta, entry->acquired), -MAX_EXTRA_STORES);
}

// ---- Faults

static uint32_t node_of(const walker *w, const tn_op *op) {
    return op && tn_flow_has(w->p->flow, op) ? w->p->flow->node_at[op->index] : w->node;
}

static tn_status fault(walker *w, const tn_op *at, const char *message, uint32_t object) {
    tn_checker *checker = w->p->checker;
    tn_entry entry = tn_state_get(&w->now, object);
    if (!w->reports || w->p->has_fault || w->p->budget <= 0)
        return TN_OK;
    w->p->has_fault = true;
    TN_TRY(tn_check_say(checker, TN_SEVERITY_ERROR,
                        tn_op_position(at ? at : w->p->flow->region->owner), message));
    uint32_t node = node_of(w, entry.cause);
    TN_TRY(tn_check_say_path(checker, w->p->flow, 0, node));
    if (entry.cause)
        TN_TRY(tn_check_say(checker, TN_SEVERITY_NOTE, tn_op_position(entry.cause),
                            "from here on the counts differ"));
    TN_TRY(tn_check_say_path(checker, w->p->flow, node, w->node));
    return entry.freed_at ? tn_check_say(checker, TN_SEVERITY_NOTE, tn_op_position(entry.freed_at),
                                         "here the object may be freed")
                          : TN_OK;
}

// The path goes on by `link`, if that is given.
static tn_status unbalanced(walker *w, uint32_t object, const tn_link *link, int32_t expected,
                            const tn_op *at) {
    bool had_fault = w->p->has_fault;
    TN_TRY(fault(w, at,
                 tn_state_get(link ? link->later : w->later, object).deficit > expected
                     ? "on a path from here the rewrite leaks a reference"
                     : "on a path from here the rewrite gives up a reference too many",
                 object));
    return w->p->has_fault && !had_fault
               ? tn_say_rest_of_path(w->p, link ? w->node : tn_flow_home(w->p->flow, object), link,
                                     object)
               : TN_OK;
}

// `op` runs in the second version. `reaches` says that it may use any object at all.
static tn_status check_freed_objects(walker *w, const tn_op *op, bool reaches, bool has_effect) {
    const tn_counting *counting = w->p->counting;
    TN_EACH (entry, w->now) {
        if (!entry->freed_at || !has_effect)
            continue;
        entry->has_run_since = true;
        bool only_releases = op->kind == TN_KIND_RELEASE;
        if (reaches || (entry->lacks_others && !(only_releases && counting->transfers_known)) ||
            (entry->has_escaped && counting->transfers_known && !only_releases))
            TN_TRY(fault(w, op, "this may use an object that the rewrite lets be freed",
                         entry->object));
        else if (!counting->finalizers_hidden)
            TN_TRY(fault(w, op, "an object that lived until after this may now die before it",
                         entry->object));
    }
    return TN_OK;
}

static tn_status check_use(walker *w, const tn_op *op, uint32_t object) {
    return tn_state_get(&w->now, object).freed_at
               ? fault(w, op, "this uses an object that the rewrite lets be freed", object)
               : TN_OK;
}

static tn_status may_release(walker *w, const tn_op *op, bool is_used_meanwhile) {
    TN_EACH (ahead, *w->later) {
        w->p->budget--;
        if (ahead->deficit <= 0 || !w->reports || is_alive(w, ahead->object))
            continue;
        tn_entry entry = tn_state_get(&w->now, ahead->object);
        entry.freed_at = entry.freed_at ? entry.freed_at : op;
        entry.lacks_others |= references_left(w, ahead->object) < 0;
        TN_TRY(tn_state_set(w->p, &w->now, entry));
        if (is_used_meanwhile)
            TN_TRY(fault(w, op, "this may free an object that it or its caller still needs",
                         ahead->object));
    }
    return TN_OK;
}

static tn_status check_changed_counts(walker *w, const tn_op *op, unsigned effects,
                                      uint32_t except) {
    const tn_counting *counting = w->p->counting;
    bool unwinds = effects & TN_EFFECT_UNWIND && !counting->never_unwinds;
    TN_EACH (ahead, *w->later) {
        uint32_t object = ahead->object;
        if (!ahead->deficit || !effects || object == except)
            continue;
        bool lives_on = ahead->is_needed || own_references(w, object) >= 1 || w->p->is_held[object];
        if (effects & TN_EFFECT_OBSERVE ||
            (ahead->deficit < 0 && !counting->finalizers_hidden && effects & TN_EFFECT_OPAQUE))
            TN_TRY(fault(w, op, "this may read a count that the rewrite has changed", object));
        else if (ahead->deficit > 0 && effects & TN_EFFECT_OPAQUE && w->reports &&
                 is_in_variable(w, object) && !has_references(w, object, 2))
            TN_TRY(fault(w, op,
                         "this may find a stored reference to be the only one, which it was not",
                         object));
        else if (unwinds && (ahead->deficit < 0 || tn_state_get(&w->now, object).is_stored ||
                             references_left(w, object) < 0))
            TN_TRY(fault(w, op, "an exception from here leaves another count than before", object));
        else if (ahead->deficit < 0 && !lives_on)
            TN_TRY(fault(w, op, "an object that could die before this now outlives it", object));
    }
    return TN_OK;
}

// ---- Operations

static tn_status change(walker *w, uint32_t object, int32_t delta, bool *goes_negative) {
    tn_entry entry = tn_state_get(&w->now, object);
    *goes_negative = entry.acquired + delta < 0;
    entry.acquired = TN_MAX(entry.acquired + delta, 0);
    entry.certain = TN_MAX(entry.certain + delta, 0);
    add_unstored(&entry, w->p->memory[object] ? delta : 0);
    return tn_state_set(w->p, &w->now, entry);
}

// The first version gives up references. One that it never took may be another name's.
static tn_status give_up(walker *w, uint32_t object, int32_t amount) {
    bool goes_negative;
    TN_TRY(change(w, object, -amount, &goes_negative));
    w->is_given_up[object] |= goes_negative;
    TN_EACH (entry, w->now)
        entry->certain = goes_negative && w->p->counting->transfers_known ? 0 : entry->certain;
    return TN_OK;
}

static void forget_escaped(walker *w) {
    TN_EACH (entry, w->now)
        entry->certain = entry->has_escaped && w->p->counting->transfers_known ? 0 : entry->certain;
}

static tn_status step_over_count(walker *w, const tn_aligned_op *aligned) {
    uint32_t object = aligned->object;
    int32_t before = tn_check_delta(aligned->before), after = tn_check_delta(aligned->after);
    bool is_known = w->p->counting->transfers_known, is_counted = w->p->is_counted[object];
    tn_entry ahead = tn_state_get(w->later, object);
    if (aligned->after && is_counted) {
        TN_TRY(check_use(w, aligned->after, object));
        bool is_unowned =
            is_known && references_left(w, object) < TN_MAX(-after, 1) && !is_alive(w, object);
        TN_TRY(check_freed_objects(w, aligned->after, after > 0 ? !is_known || is_unowned : false,
                                   true));
        if (!aligned->before && after > 0 && ahead.deficit <= 0 && !ahead.is_needed &&
            !is_alive(w, object))
            TN_TRY(fault(w, aligned->after,
                         "this new retain may be of an object that has been freed", object));
    }
    if (after < 0 && is_counted && !w->p->counting->finalizers_hidden)
        TN_TRY(check_changed_counts(w, aligned->after, TN_EFFECT_RELEASE, object));
    // It frees nothing if it gives up references of this name, to an object that the caller holds.
    bool may_free = after < 0 && !(w->p->is_held[object] && references_left(w, object) >= -after);
    w->later = aligned->later;
    if (!is_counted)
        return TN_OK;
    TN_TRY(before < 0 ? give_up(w, object, -before) : change(w, object, before, &(bool){false}));
    tn_entry entry = tn_state_get(&w->now, object);
    if (entry.freed_at && entry.has_run_since && before < 0 && aligned->before->count.is_precise)
        TN_TRY(fault(w, aligned->before, "the object no longer lives until this precise release",
                     object));
    entry.cause = before != after && !ahead.deficit
                      ? (aligned->before ? aligned->before : aligned->after)
                      : entry.cause;
    if (tn_state_get(w->later, object).deficit == 0)
        entry = (tn_entry){object,
                           .acquired = entry.acquired,
                           .certain = entry.certain,
                           .unstored = entry.unstored,
                           .has_escaped = entry.has_escaped,
                           .is_stored = entry.is_stored};
    TN_TRY(tn_state_set(w->p, &w->now, entry));
    return may_free ? may_release(w, aligned->after, false) : TN_OK;
}

// `*is_unowned` is set if the operation uses the object without a reference of that name to rely
// on.
static tn_status touch(walker *w, const tn_aligned_op *aligned, uint32_t object, tn_touch how,
                       bool *is_unowned) {
    if (!w->p->is_counted[object] || how == TN_IGNORES)
        return TN_OK;
    TN_TRY(check_use(w, aligned->after, object));
    *is_unowned |= how != TN_CAPTURES && !is_alive(w, object) &&
                   !(how == TN_TAKES && tn_state_get(w->later, object).deficit > 0);
    if (how == TN_TAKES || how == TN_MAY_TAKE)
        return give_up(w, object, 1);
    if (how == TN_GAINS)
        return change(w, object, 1, &(bool){false});
    tn_entry entry = tn_state_get(&w->now, object);
    entry.has_escaped |= how == TN_CAPTURES;
    entry.is_stored |= how == TN_CAPTURES && aligned->before->kind != TN_KIND_CALL;
    if (how == TN_CAPTURES && tn_hides_captured(w->p, aligned))
        entry.acquired = entry.certain = 0;
    add_unstored(&entry, -(w->p->memory[object] && how == TN_CAPTURES &&
                           tn_kind_is_generic(aligned->before->kind)));
    return tn_state_set(w->p, &w->now, entry);
}

static tn_status define(walker *w, const tn_value *value, int32_t owned, const tn_op *at) {
    const tn_flow *flow = w->p->flow;
    uint32_t object = value->index;
    if (w->p->pair->objects[object] != object || !w->p->is_counted[object])
        return TN_OK;
    if (tn_state_get(w->later, object).deficit)
        TN_TRY(unbalanced(w, object, NULL, 0, at));
    bool is_foreign = !owned && w->p->counting->transfers_known && !is_parameter(w, value);
    // What a coroutine uses after it has suspended is, from the start, no longer its own.
    for (const tn_use *use = value->uses; use && flow->suspends; use = use->next)
        if (tn_flow_has(flow, use->owner) &&
            flow->nodes.items[flow->node_at[use->owner->index]].is_off_resume)
            owned = use->mode == TN_MODE_CONSUME ? TN_MAX(owned - 1, 0) : 0;
    owned = value->flags & TN_VALUE_PINNED ? 0 : owned;
    return tn_state_set(w->p, &w->now,
                        (tn_entry){object, .acquired = owned, .certain = owned,
                                   .unstored = w->p->memory[object] ? owned : 0,
                                   .has_escaped = is_foreign});
}

static bool may_reach_anything(const walker *w, const tn_op *op, unsigned effects) {
    bool borrows = false, passes_pointer = op->kind != TN_KIND_CALL;
    for (uint32_t i = 0; i < op->operand_count; i++) {
        borrows |=
            op->operands[i].mode >= TN_MODE_BORROW && op->operands[i].mode != TN_MODE_CAPTURE;
        passes_pointer |=
            op->operands[i].mode == TN_MODE_CAPTURE || op->operands[i].mode == TN_MODE_ARGUMENT;
    }
    return w->p->counting->transfers_known ? effects & TN_EFFECT_USE && passes_pointer
                                           : effects & TN_EFFECT_USE || borrows;
}

static tn_status step_over_op(walker *w, const tn_aligned_op *aligned) {
    const tn_op *op = aligned->before, *after = aligned->after;
    const tn_counting *counting = w->p->counting;
    const uint32_t *objects = w->p->pair->objects;
    unsigned effects = after ? tn_check_effects(w->p->checker, after) : 0;
    bool is_unowned = false, reaches = after && may_reach_anything(w, after, effects);
    for (uint32_t i = 0; op && after && i < op->operand_count; i++)
        TN_TRY(touch(w, aligned, objects[tn_op_input(op, i)->index], tn_touch_of(w->p, aligned, i),
                     &is_unowned));
    for (const tn_op *inner = op; op && op->regions && !tn_kind_is_structured(op->kind) &&
                                  (inner = tn_walk_within(inner, op));)
        for (uint32_t i = 0; i < inner->operand_count; i++)
            TN_TRY(
                touch(w, aligned, objects[tn_op_input(inner, i)->index], TN_CAPTURES, &is_unowned));
    if (after)
        TN_TRY(
            check_freed_objects(w, after, reaches || is_unowned, effects || reaches || is_unowned));
    w->later = aligned->later;
    for (uint32_t i = 0; op && i < op->result_count; i++)
        if (w->p->flow->values.items[op->results[i].index].phi == TN_NONE)
            TN_TRY(define(w, &op->results[i], tn_check_owned(counting, &op->results[i]), op));
    if (!after)
        return TN_OK;
    if (effects & (TN_EFFECT_RELEASE | TN_EFFECT_OPAQUE))
        forget_escaped(w);
    TN_EACH (entry, w->now)
        if (tn_hides_all(w->p, aligned) &&
            w->p->flow->values.items[entry->object].position != op->index)
            entry->acquired = entry->certain = 0;
    TN_TRY(check_changed_counts(w, after, effects, TN_NONE));
    if (!(effects & TN_EFFECT_RELEASE) &&
        !(effects & TN_EFFECT_OPAQUE && !counting->finalizers_hidden))
        return TN_OK;
    TN_TRY(may_release(w, after, reaches || is_unowned || !counting->finalizers_hidden));
    for (uint32_t i = 0; op && i < op->operand_count; i++) {
        tn_touch how = tn_touch_of(w->p, aligned, i);
        uint32_t object = objects[tn_op_input(op, i)->index];
        // If the call only borrows after all, there is one reference more than has been counted.
        if (how == TN_BORROWS || how == TN_CAPTURES ||
            (how == TN_MAY_TAKE && references_left(w, object) < 0))
            TN_TRY(check_use(w, after, object));
    }
    return TN_OK;
}

static tn_status step_over_range(walker *w, tn_range range) {
    for (uint32_t i = range.first; i < range.end && !w->p->has_fault && w->p->budget > 0; i++) {
        const tn_aligned_op *aligned = &w->p->pair->aligned.items[i];
        w->p->budget -= 1 + (w->now.count + w->later->count) / 4;
        TN_TRY(tn_is_own_count(w->p, aligned) ? step_over_count(w, aligned)
                                              : step_over_op(w, aligned));
    }
    return TN_OK;
}

// ---- Links

// A deficit may remain where there is no object, or where the references would only have leaked.
static tn_status check_branch(walker *w, const tn_link *link) {
    const tn_state *sides[] = {w->later, link->later};
    const tn_op *at = w->p->flow->nodes.items[link->first->to].start;
    for (int side = 0; side < 2; side++) {
        TN_EACH (named, *sides[side]) {
            uint32_t object = named->object;
            tn_entry here = tn_state_get(w->later, object),
                     there = tn_state_get(link->later, object);
            if (here.deficit == there.deficit ||
                (link->first->empty != TN_NONE &&
                 w->p->pair->objects[link->first->empty] == object))
                continue;
            bool releases_nothing = w->p->outcomes[link->first->to] & TN_NEVER_RELEASES;
            int32_t spare = own_references(w, object) - (here.deficit - there.deficit);
            if (!tn_link_starts_failure(w->p, link) || here.deficit < there.deficit || spare < 0 ||
                tn_state_get(&w->now, object).has_escaped ||
                tn_state_get(w->p->future[link->to], object).to_release ||
                !(releases_nothing ||
                  (w->p->counting->failures_leak && (spare > 0 || w->p->is_held[object]))))
                TN_TRY(unbalanced(w, object, link, here.deficit, at));
        }
    }
    return TN_OK;
}

// A value that holds no object has all the references that are still to be given up.
static tn_status fill_empty(walker *w, const tn_link *link) {
    if (link->first->empty == TN_NONE)
        return TN_OK;
    tn_entry entry = tn_state_get(&w->now, w->p->pair->objects[link->first->empty]);
    int32_t wanted = tn_state_get(link->later, entry.object).to_release;
    entry.acquired = TN_MAX(entry.acquired, wanted);
    entry.certain = TN_MAX(entry.certain, wanted);
    return tn_state_set(w->p, &w->now, entry);
}

static tn_status pass_to_phis(walker *w, const tn_link *link) {
    const uint32_t *objects = w->p->pair->objects;
    w->phis.count = 0;
    w->later = w->p->future[link->to];
    for (uint32_t i = 0; i < link->last->transfer_count; i++) {
        tn_transfer transfer = link->last->transfers[i];
        if (objects[transfer.to] != transfer.to || !w->p->is_counted[transfer.to] ||
            transfer.from == TN_NONE)
            continue;
        uint32_t source = objects[transfer.from];
        int32_t share =
            w->p->counting->transfers_known ? 1 : tn_state_get(w->later, transfer.to).to_release;
        tn_entry phi = w->p->is_counted[source] ? tn_state_get(&w->now, source)
                                                : (tn_entry){.acquired = share, .certain = share};
        bool goes_negative = false;
        phi.object = transfer.to;
        phi.acquired = TN_MIN(phi.acquired, share);
        // An input that may have died has no reference to give.
        bool is_lost = phi.freed_at && !tn_state_get(w->later, transfer.to).deficit;
        phi.certain = is_lost ? 0 : TN_MIN(phi.certain, share);
        TN_TRY(tn_state_set(w->p, &w->phis, phi));
        if (w->p->is_counted[source])
            TN_TRY(change(w, source, -share, &goes_negative));
        w->is_given_up[source] |= goes_negative;
    }
    for (uint32_t i = 0; i < link->last->transfer_count; i++) {
        tn_transfer transfer = link->last->transfers[i];
        if (transfer.from == TN_NONE)
            TN_TRY(define(w, value_of(w, transfer.to), value_of(w, transfer.to)->owned,
                          w->p->flow->nodes.items[link->to].start));
        else if (objects[transfer.to] == transfer.to)
            TN_TRY(tn_state_set(w->p, &w->now, tn_state_get(&w->phis, transfer.to)));
    }
    return TN_OK;
}

// Keeps of each object what holds on all ways in, and only while the object matters.
static tn_status arrive(walker *w, uint32_t node, bool *changed) {
    tn_state *past = &w->past[node];
    TN_EACH (ahead, *w->later) {
        tn_entry new = tn_state_get(&w->now, ahead->object),
                 old = tn_state_get(past, ahead->object);
        new.freed_at = ahead->deficit ? new.freed_at : NULL;
        if (w->is_reached[node]) {
            new.acquired = TN_MIN(new.acquired, old.acquired);
            new.certain = TN_MIN(new.certain, old.certain);
            new.unstored = TN_MIN(new.unstored, old.unstored);
            new.has_escaped |= old.has_escaped;
            new.is_stored |= old.is_stored;
            new.lacks_others = (new.freed_at && new.lacks_others) || old.lacks_others;
            new.has_run_since = (new.freed_at && new.has_run_since) || old.has_run_since;
            new.freed_at = old.freed_at ? old.freed_at : new.freed_at;
            new.cause = old.cause ? old.cause : new.cause;
        }
        *changed |= new.acquired != old.acquired || new.certain != old.certain ||
                    new.unstored != old.unstored || new.has_escaped != old.has_escaped ||
                    new.is_stored != old.is_stored || new.freed_at != old.freed_at ||
                    new.lacks_others != old.lacks_others || new.has_run_since != old.has_run_since;
        TN_TRY(tn_state_set(w->p, past, new));
    }
    w->is_reached[node] = true;
    return TN_OK;
}

static tn_status visit(walker *w, uint32_t node, bool *changed) {
    tn_proof *p = w->p;
    w->node = node;
    w->later = p->future[node];
    TN_TRY(tn_state_copy(p, &w->past[node], &w->now));
    TN_TRY(step_over_range(w, p->pair->ranges[node]));
    TN_TRY(tn_state_copy(p, &w->now, &w->at_end));
    const tn_state *later = w->later;
    TN_ROW (l, p->pair->links_from, node) {
        const tn_link *link = &p->pair->links.items[*l];
        if (link->first->is_off_resume || p->budget <= 0)
            continue;
        w->later = later;
        TN_TRY(tn_state_copy(p, &w->at_end, &w->now));
        TN_TRY(check_branch(w, link));
        TN_TRY(fill_empty(w, link));
        w->later = link->later;
        TN_TRY(step_over_range(w, link->range));
        TN_TRY(pass_to_phis(w, link));
        bool arrived = false;
        TN_TRY(arrive(w, link->to, &arrived));
        *changed |= arrived && link->to <= node;
    }
    return TN_OK;
}

// What is made only of held values is held.
static void find_held(walker *w) {
    tn_proof *p = w->p;
    const tn_flow *flow = p->flow;
    for (uint32_t v = 0; v < flow->values.count; v++) {
        const tn_op *maker = flow->ops[flow->values.items[v].position];
        p->is_held[v] = is_held(w, v) || flow->values.items[v].phi != TN_NONE ||
                        tn_check_owner(p->checker, flow, maker);
    }
    for (bool changed = true; changed && (p->budget -= flow->position_count) > 0;) {
        changed = false;
        for (uint32_t v = 0; v < flow->values.count; v++) {
            if (p->is_held[v] && !are_owners_alive(w, v, v, MAX_SOURCES + 1)) {
                p->is_held[v] = false;
                changed = true;
            }
        }
    }
}

static tn_status enter(walker *w) {
    const tn_flow *flow = w->p->flow;
    w->now.count = 0;
    w->node = 0;
    w->later = w->p->future[0];
    TN_EACH (ahead, *w->later) {
        const tn_value *value = value_of(w, ahead->object);
        bool is_lent = value->flags & TN_VALUE_LENT && flow->suspends && ahead->to_release == 0;
        int32_t owned = tn_check_convention(w->p->counting, value) == TN_ARGUMENTS_OWNED
                            ? !is_lent
                            : value->owned;
        TN_TRY(define(w, value, is_parameter(w, value) ? owned : 0, NULL));
    }
    return arrive(w, 0, &(bool){false});
}

tn_status tn_follow_paths(tn_proof *p) {
    walker w = {.p = p};
    uint32_t nodes = p->flow->nodes.count, values = p->flow->values.count;
    TN_NEW(p->arena, w.past, nodes);
    TN_NEW(p->arena, w.is_reached, nodes);
    TN_NEW(p->arena, w.is_given_up, values);
    TN_NEW(p->arena, w.seen, values);
    TN_NEW(p->arena, p->is_held, values);
    TN_TRY(tn_flow_dominators(p->flow));
    for (int phase = 0, sweeps = 0; phase < 2; phase++) {
        if ((w.reports = phase == 1)) {
            w.stamp++;
            find_held(&w);
        }
        TN_TRY(enter(&w));
        for (bool changed = true; changed && !p->has_fault && p->budget > 0;
             p->budget = ++sweeps < MAX_SWEEPS ? p->budget : 0) {
            changed = false;
            for (uint32_t node = 0; node < nodes && !p->has_fault && p->budget > 0; node++)
                if (w.is_reached[node] && !p->flow->nodes.items[node].is_off_resume)
                    TN_TRY(visit(&w, node, &changed));
        }
    }
    return TN_OK;
}
