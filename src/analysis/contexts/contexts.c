// Makes the contexts, and applies their rules until nothing changes.
#include "analysis/contexts/solver.h"

enum { MAX_DEPTH = 64 };

// What has been done with a call.
enum { IS_BOUND = 1, IS_UNSEEN = 2, HAS_MANY_TARGETS = 4, IS_SKIPPED = 8 };

static tn_call_context *context_of(const tn_solver *s, uint32_t number) {
    return &s->all->list.items[number];
}

static uint32_t variable_of(const tn_solver *s, uint32_t context, uint32_t own) {
    return own == TN_VARIABLE_ESCAPING ? TN_THE_OUTSIDE : context_of(s, context)->base + own;
}

static tn_status point_to(tn_solver *s, uint32_t variable, uint32_t object) {
    return tn_add_pointee(s, variable, object, (tn_offsets){0}, NULL);
}

// ---- Contexts

static tn_status add_objects(tn_solver *s, uint32_t context, const tn_sites *sites) {
    TN_EACH (site, *sites) {
        TN_PUSH(s->arena, s->all->objects, (tn_context_object){site, context});
        TN_TRY(point_to(s, variable_of(s, context, site->variable), s->all->objects.count - 1));
    }
    return TN_OK;
}

static tn_status add_context(tn_solver *s, const tn_rules *rules, uint32_t parent,
                             const tn_site *call) {
    uint32_t number = s->all->list.count;
    tn_call_context made = {rules, parent, call ? context_of(s, parent)->depth + 1 : 0, call,
                            s->all->variables.count};
    TN_NEW(s->arena, made.call_states, rules->calls.count);
    TN_PUSH(s->arena, s->all->list, made);
    for (uint32_t i = 0; i < rules->variable_count; i++)
        TN_TRY(tn_new_variable(s, number));
    TN_TRY(point_to(s, made.base + TN_VARIABLE_OUTSIDE, TN_THE_OUTSIDE));
    TN_TRY(point_to(s, made.base + TN_VARIABLE_NULL, TN_THE_NULL));
    TN_TRY(add_objects(s, number, &rules->slots));
    TN_TRY(add_objects(s, number, &rules->allocations));
    TN_EACH (named, rules->symbols) {
        uint32_t object;
        TN_TRY(tn_object_for_symbol(s, named->symbol, &object));
        TN_TRY(tn_add_pointee(s, made.base + named->variable, object,
                              tn_offsets_of(named->symbol.offset, 0, false), NULL));
    }
    return TN_OK;
}

static tn_status make_unseen(tn_solver *s, uint32_t context, uint32_t number) {
    const tn_site *call = &context_of(s, context)->rules->calls.items[number];
    uint8_t *state = &context_of(s, context)->call_states[number];
    if (*state & IS_UNSEEN)
        return TN_OK;
    *state |= IS_UNSEEN;
    TN_EACH (argument, call->arguments)
        TN_TRY(tn_include(s, variable_of(s, context, *argument), TN_THE_OUTSIDE, call->op));
    return point_to(s, variable_of(s, context, call->variable), TN_THE_OUTSIDE);
}

// The root's function gets one more context, since the root's own objects die with its call.
static uint32_t find_on_chain(const tn_solver *s, uint32_t context, const tn_rules *rules) {
    while (context && context_of(s, context)->rules != rules)
        context = context_of(s, context)->parent;
    return context ? context : TN_NONE;
}

static tn_status bind(tn_solver *s, uint32_t context, uint32_t number, const tn_function *target) {
    const tn_site *call = &context_of(s, context)->rules->calls.items[number];
    const tn_rules *rules = s->callees[target->index].rules;
    uint32_t callee = find_on_chain(s, context, rules);
    uint8_t *state = &context_of(s, context)->call_states[number];
    *state |= *state & IS_BOUND ? HAS_MANY_TARGETS : IS_BOUND;
    bool has_room = s->budget > s->reserve && context_of(s, context)->depth < MAX_DEPTH;
    if (call->arguments.count < rules->parameter_count || (callee == TN_NONE && !has_room))
        return make_unseen(s, context, number);
    if (callee == TN_NONE) {
        callee = s->all->list.count;
        TN_TRY(add_context(s, rules, context, call));
    }
    TN_PUSH(s->arena, s->all->calls, (tn_context_call){context, callee, call});
    for (uint32_t i = 0; i < call->arguments.count; i++)
        TN_TRY(tn_include(s, variable_of(s, context, call->arguments.items[i]),
                          i < rules->parameter_count
                              ? variable_of(s, callee, TN_FIRST_PARAMETER + i)
                              : TN_THE_OUTSIDE,
                          call->op));
    return tn_include(s, variable_of(s, callee, TN_VARIABLE_RETURNED),
                      variable_of(s, context, call->variable), call->op);
}

static tn_status bind_direct(tn_solver *s, uint32_t context, uint32_t number) {
    const tn_call_context *caller = context_of(s, context);
    return caller->call_states[number] & IS_BOUND
               ? TN_OK
               : bind(s, context, number, caller->rules->calls.items[number].op->callee);
}

// ---- Rules

static tn_status apply_copies(tn_solver *s, const tn_rule *rule, tn_pointee place, uint32_t other) {
    for (uint32_t i = 0; i < s->all->variables.items[other].pointees.count; i++) {
        tn_pointee opposite = s->all->variables.items[other].pointees.items[i];
        // A fresh one will meet this one when its own turn comes.
        if (!opposite.is_fresh && opposite.object != TN_THE_NULL)
            TN_TRY(rule->kind == TN_RULE_COPY_FROM ? tn_apply_copy(s, rule, place, opposite)
                                                   : tn_apply_copy(s, rule, opposite, place));
    }
    return TN_OK;
}

static tn_status apply(tn_solver *s, uint32_t context, const tn_rule *rule, tn_pointee place) {
    const tn_context_object *object = tn_object_of(s, place.object);
    uint32_t other = variable_of(s, context, rule->other);
    place.at = tn_offsets_after(place.at, rule->step);
    s->budget--;
    if (place.object == TN_THE_NULL && rule->kind != TN_RULE_MOVE)
        return TN_OK;
    switch (rule->kind) {
    case TN_RULE_MOVE: return tn_add_pointee(s, other, place.object, place.at, rule->op);
    case TN_RULE_LOAD: return tn_apply_load(s, rule, place, other);
    case TN_RULE_STORE: return tn_apply_store(s, rule, place, other);
    case TN_RULE_COPY_FROM:
    case TN_RULE_COPY_TO: return apply_copies(s, rule, place, other);
    case TN_RULE_PASS:
        return object->site && object->fate == TN_FATE_LOCAL ? bind_direct(s, context, rule->other)
                                                             : TN_OK;
    case TN_RULE_CALL: break;
    }
    return object->symbol.function && !place.at.first && !place.at.stride
               ? bind(s, context, rule->other, object->symbol.function)
               : make_unseen(s, context, rule->other);
}

static tn_status visit_variable(tn_solver *s, uint32_t number) {
    tn_contexts *all = s->all;
    uint32_t context = all->variables.items[number].context;
    const tn_rules *rules = context == TN_NONE ? NULL : context_of(s, context)->rules;
    all->variables.items[number].is_queued = false;
    for (uint32_t i = 0; i < all->variables.items[number].pointees.count && s->budget >= 0; i++) {
        tn_pointee place = all->variables.items[number].pointees.items[i];
        if (!place.is_fresh)
            continue;
        all->variables.items[number].pointees.items[i].is_fresh = false;
        if (tn_stand_in(s, place.object) == TN_THE_OUTSIDE)
            place.object = TN_THE_OUTSIDE;
        TN_EACH (inclusion, all->variables.items[number].inclusions)
            TN_TRY(tn_add_pointee(s, inclusion->to, place.object, place.at, inclusion->op));
        if (!rules)
            continue;
        TN_ROW (rule, rules->by_variable, number - context_of(s, context)->base)
            TN_TRY(apply(s, context, &rules->list.items[*rule], place));
    }
    return TN_OK;
}

// ---- What waits until all else has settled

static tn_status bind_givers(tn_solver *s, uint32_t context) {
    const tn_sites *calls = &context_of(s, context)->rules->calls;
    for (uint32_t i = 0; i < calls->count; i++)
        if (tn_direct_callee(&calls->items[i]) &&
            s->callees[calls->items[i].op->callee->index].gives_objects)
            TN_TRY(bind_direct(s, context, i));
    return TN_OK;
}

// A callee that has no context can reach no local object. It may give back what it is given.
static tn_status skip_unbound_calls(tn_solver *s, uint32_t context) {
    const tn_call_context *caller = context_of(s, context);
    s->budget -= caller->rules->calls.count;
    for (uint32_t i = 0; i < caller->rules->calls.count; i++) {
        const tn_site *call = &caller->rules->calls.items[i];
        if (!caller->call_states[i] && tn_direct_callee(call)) {
            caller->call_states[i] = IS_SKIPPED;
            TN_TRY(point_to(s, variable_of(s, context, call->variable), TN_THE_CALLERS));
        }
    }
    return TN_OK;
}

static tn_fate worst_fate(const tn_solver *s, const tn_context_variable *variable, tn_fate worst) {
    TN_EACH (pointee, variable->pointees) {
        const tn_context_object *object = tn_object_of(s, pointee->object);
        if (object->symbol.function || object->symbol.table)
            return TN_FATE_ESCAPES;
        if (object->fate > worst)
            worst = object->fate;
    }
    return worst;
}

// Whoever has one of two addresses, and their difference, has the other. And the difference from
// null is the address itself.
static tn_status weigh_difference(tn_solver *s, uint32_t context, const tn_difference *difference) {
    const tn_context_variable *sides[] = {tn_variable_in(s->all, context, difference->first),
                                          tn_variable_in(s->all, context, difference->second)};
    tn_fate fate = worst_fate(s, sides[0], worst_fate(s, sides[1], TN_FATE_LOCAL));
    uint32_t shared = 0;
    s->budget -= 1 + (int64_t)sides[0]->pointees.count * sides[1]->pointees.count / 4;
    TN_EACH (a, sides[0]->pointees)
        TN_EACH (b, sides[1]->pointees)
            shared += a->object == b->object && a->object != TN_THE_NULL;
    bool are_alike = shared == sides[0]->pointees.count && shared == sides[1]->pointees.count;
    if (fate == TN_FATE_LOCAL && (are_alike || (shared && difference->is_length)))
        return TN_OK;
    for (size_t i = 0; i < TN_COUNT(sides); i++)
        TN_EACH (pointee, sides[i]->pointees)
            TN_TRY(tn_add_pointee(s,
                                  fate == TN_FATE_REACHES_CALLER ? TN_THE_CALLERS : TN_THE_OUTSIDE,
                                  pointee->object, pointee->at, difference->op));
    return TN_OK;
}

// ---- The root

static bool has_work(const tn_solver *s) {
    return s->budget >= 0 &&
           (s->doomed_objects.count || s->fresh_objects.count || s->fresh_variables.count);
}

static tn_status settle(tn_solver *s) {
    while (has_work(s)) {
        if (s->doomed_objects.count)
            TN_TRY(tn_spread_fate(s, TN_POP(s->doomed_objects)));
        else if (s->fresh_objects.count)
            TN_TRY(tn_announce_cells(s, TN_POP(s->fresh_objects)));
        else
            TN_TRY(visit_variable(s, TN_POP(s->fresh_variables)));
    }
    return TN_OK;
}

static tn_status solve(tn_solver *s) {
    const tn_contexts *all = s->all;
    for (uint32_t next = 0; has_work(s);) {
        for (; next < all->list.count && s->budget >= 0; next++) {
            TN_TRY(bind_givers(s, next));
            TN_TRY(settle(s));
        }
        TN_TRY(settle(s));
        for (uint32_t context = 0; context < all->list.count && next == all->list.count; context++)
            TN_TRY(skip_unbound_calls(s, context));
        TN_TRY(settle(s));
        for (uint32_t context = 0; context < all->list.count; context++)
            TN_EACH (difference, all->list.items[context].rules->differences)
                TN_TRY(weigh_difference(s, context, difference));
        if (next < all->list.count) // Goes round again.
            TN_PUSH(s->arena, s->fresh_objects, TN_THE_OUTSIDE);
    }
    TN_EACH (call, all->calls) {
        const tn_call_context *caller = &all->list.items[call->caller];
        uint8_t state = caller->call_states[call->site - caller->rules->calls.items];
        call->is_only_target = !(state & (IS_UNSEEN | HAS_MANY_TARGETS));
    }
    return TN_OK;
}

tn_status tn_contexts_solve(const tn_callee_rules *callees, const tn_rules *root,
                            tn_sites parting_calls, int64_t *budget, tn_arena *arena,
                            tn_contexts *out) {
    tn_solver s = {out, callees, arena, *budget, *budget / 2};
    *out = (tn_contexts){0};
    TN_PUSH(arena, out->objects, (tn_context_object){.fate = TN_FATE_ESCAPES});
    TN_PUSH(arena, out->objects, (tn_context_object){.fate = TN_FATE_REACHES_CALLER});
    TN_PUSH(arena, out->objects, (tn_context_object){.fate = TN_FATE_LOCAL});
    for (int i = 0; i < TN_SINK_COUNT; i++)
        TN_TRY(tn_new_variable(&s, TN_NONE));
    TN_TRY(add_context(&s, root, TN_NONE, NULL));
    for (uint32_t i = 0; i < root->parameter_count; i++)
        TN_TRY(point_to(&s, variable_of(&s, 0, TN_FIRST_PARAMETER + i), TN_THE_CALLERS));
    TN_TRY(tn_include(&s, variable_of(&s, 0, TN_VARIABLE_RETURNED), TN_THE_CALLERS, NULL));
    TN_EACH (call, parting_calls)
        TN_EACH (argument, call->arguments)
            TN_TRY(tn_include(&s, variable_of(&s, 0, *argument), TN_THE_OUTSIDE, call->op));
    TN_TRY(solve(&s));
    *budget = s.budget;
    return TN_OK;
}

// ---- Homes

static uint32_t common_caller(const tn_contexts *all, uint32_t a, uint32_t b) {
    while (a != b) {
        if (all->list.items[a].depth < all->list.items[b].depth)
            b = all->list.items[b].parent;
        else
            a = all->list.items[a].parent;
    }
    return a;
}

static tn_status widen_homes(const tn_contexts *all, uint32_t variable, uint32_t context,
                             uint32_t *homes, tn_arena *arena, tn_indices *work) {
    TN_EACH (pointee, all->variables.items[variable].pointees) {
        uint32_t home = common_caller(all, homes[pointee->object], context);
        if (home != homes[pointee->object])
            TN_PUSH(arena, *work, pointee->object);
        homes[pointee->object] = home;
    }
    return TN_OK;
}

tn_status tn_contexts_find_homes(const tn_contexts *all, tn_arena *arena, uint32_t **out) {
    tn_indices work = {0};
    TN_NEW(arena, *out, all->objects.count);
    for (uint32_t i = 0; i < all->objects.count; i++) {
        (*out)[i] = all->objects.items[i].context;
        TN_PUSH(arena, work, i);
    }
    for (uint32_t i = 0; i < all->variables.count; i++)
        if (all->variables.items[i].context != TN_NONE)
            TN_TRY(widen_homes(all, i, all->variables.items[i].context, *out, arena, &work));
    while (work.count) {
        uint32_t holder = TN_POP(work);
        TN_EACH (cell, all->objects.items[holder].cells)
            TN_TRY(widen_homes(all, cell->variable, (*out)[holder], *out, arena, &work));
    }
    return TN_OK;
}
