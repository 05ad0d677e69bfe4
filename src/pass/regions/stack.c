// Keeps regions within the bound on a thread's stack. pass/temporaries/room.c has the two kinds of
// room: a region is among the fixed slots if nothing that runs above it can have slots too, and in
// an area otherwise.
#include "pass/regions/regions.h"

_Static_assert((int)TN_SMALL_REGION_BYTES <= (int)TN_MAX_STACK_AREA &&
                   (int)TN_LARGE_REGION_BYTES <= (int)TN_STACK_AREA_BYTES,
               "a region fits in the thread's areas");

static const tn_stack_note *note_of(const tn_planner *planner, const tn_function *function) {
    return &planner->stack[function->index];
}

// Whether `op` may run a function that has slots, or that calls the program back.
static bool may_take_stack(const tn_planner *planner, const tn_op *op) {
    if (op->kind == TN_KIND_CALL && tn_has_rules(op->callee))
        return !note_of(planner, op->callee)->is_inert;
    return tn_may_call_back(op);
}

bool tn_may_go_on(const tn_planner *planner, const tn_op *op) {
    if (op->kind == TN_KIND_CALL && tn_has_rules(op->callee))
        return !note_of(planner, op->callee)->is_bounded;
    return tn_may_call_back(op);
}

static bool has_slots(const tn_function *function) {
    return function->traits.has_slots || function->was_given_slots;
}

static bool calls_out(const tn_planner *planner, const tn_rules *rules, bool only_in_loops) {
    TN_EACH (call, rules->unseen_calls)
        if (only_in_loops ? call->is_in_loop : !call->only_fails)
            return true;
    TN_EACH (call, rules->calls)
        if ((only_in_loops ? call->is_in_loop : !call->only_fails) &&
            (!tn_direct_callee(call) || note_of(planner, call->op->callee)->calls_out))
            return true;
    return false;
}

void tn_note_stack(tn_planner *planner, const tn_functions *order) {
    TN_EACH (function, *order) {
        const tn_rules *rules = planner->callees[(*function)->index].rules;
        tn_stack_note note = {true, !has_slots(*function),
                              !rules || calls_out(planner, rules, false)};
        for (const tn_op *op = (*function)->root; note.is_bounded && (op = tn_walk_next(op));) {
            note.is_bounded = !tn_may_go_on(planner, op);
            note.is_inert &= !op->storage.is_sized && !may_take_stack(planner, op);
        }
        planner->stack[(*function)->index] = note;
    }
    for (uint32_t i = order->count; i-- > 0;) {
        const tn_function *function = order->items[i];
        uint32_t *around = &planner->stack[function->index].slots_around;
        if (has_slots(function))
            *around = TN_MAX(*around, function->traits.has_slots ? TN_FIXED_BYTES
                                                                 : function->escapes->stack_bytes);
        for (const tn_op *op = function->root; *around && (op = tn_walk_next(op));) {
            if (!op->callee || op->callee->state == TN_BODY_NONE)
                continue;
            uint32_t *below = &planner->stack[op->callee->index].slots_around;
            *below = TN_MAX(*below, *around);
        }
    }
}

// Whether `op` is a call that only leads to a copy, or to an inert function, and not back.
static bool is_accounted_for(const tn_owner *o, uint32_t context, const tn_op *op) {
    TN_ROW (number, o->calls_of, context) {
        const tn_context_call *call = &o->contexts.calls.items[*number];
        const tn_function *callee = o->contexts.list.items[call->callee].rules->function;
        if (call->site->op == op)
            return call->is_only_target && (note_of(o->planner, callee)->is_inert ||
                                            (o->of_context[call->callee].is_told &&
                                             call->callee > context && !has_slots(callee)));
    }
    return false;
}

static bool fits_among_slots(const tn_owner *o, uint32_t bytes) {
    const tn_function *root = o->contexts.list.items[0].rules->function;
    return note_of(o->planner, root)->slots_around + bytes <= TN_FIXED_BYTES;
}

bool tn_region_is_fixed(const tn_owner *o) {
    if (o->contexts.list.items[0].rules->function->traits.must_inline ||
        !fits_among_slots(o, TN_SMALL_REGION_BYTES))
        return false;
    for (uint32_t context = 0; context < o->contexts.list.count; context++) {
        const tn_op *op = o->contexts.list.items[context].rules->function->root;
        while (o->of_context[context].is_told && (op = tn_walk_next(op)))
            if (may_take_stack(o->planner, op) && !is_accounted_for(o, context, op))
                return false;
    }
    return true;
}

static bool is_made_in_loop(const tn_owner *o, uint32_t number) {
    const tn_context_object *object = &o->contexts.objects.items[number];
    return o->of_object[number].is_in_region &&
           (object->site->is_in_loop || o->of_context[object->context].is_in_loop);
}

// A large area leaves none for callees, so it is for an owner that serves many objects, and whose
// loops call no unseen code.
uint32_t tn_region_bytes(const tn_owner *o, bool is_fixed) {
    enum { MANY_OBJECTS = 16 };
    uint32_t count = 0;
    for (uint32_t i = 0; i < o->contexts.objects.count; i++)
        count += is_made_in_loop(o, i);
    bool is_large = is_fixed ? fits_among_slots(o, TN_LARGE_REGION_BYTES)
                             : count >= MANY_OBJECTS &&
                                   !calls_out(o->planner, o->contexts.list.items[0].rules, true);
    return is_large ? TN_LARGE_REGION_BYTES : TN_SMALL_REGION_BYTES;
}

// Areas go to the first that asks. So one that would serve a few allocations is left for the
// callees of a loop, which may need it in every round.
const tn_op *tn_find_needier_call(const tn_owner *o) {
    for (uint32_t i = 0; i < o->contexts.objects.count; i++)
        if (is_made_in_loop(o, i))
            return NULL;
    TN_EACH (call, o->contexts.list.items[0].rules->calls)
        if (call->is_in_loop && call->op->callee && call->op->callee->escapes &&
            call->op->callee->escapes->allocates)
            return call->op;
    return NULL;
}
