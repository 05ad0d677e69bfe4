// Solves a function's constraints, with those of its callees.
#include "check/temporaries/escape.h"

// A call in some expansion, whose variables start at `base`.
typedef struct open_call {
    const tn_pointer_call *call;
    uint32_t base;
    bool has_region; // It is offered that of the function which is being checked.
} open_call;

typedef struct expander {
    tn_escape_proof *proof;
    tn_points_to *sets;
    TN_VEC(open_call) calls; // Those that have been given no local object yet.
    uint32_t counted;        // A variable for all that is counted anywhere,
    uint32_t punned;         // and one for all whose address is loaded as a number.
    tn_arcs lengths;
} expander;

static tn_status copy(tn_points_to *sets, uint32_t from, uint32_t to) {
    return tn_constrain(sets, from, (tn_constraint){to, TN_COPIES});
}

static tn_status add_object(const expander *x, const tn_pointer_object *made, uint32_t base,
                            bool has_region) {
    uint32_t object, data;
    TN_TRY(tn_new_object(x->sets, &object));
    x->sets->objects.items[object].is_counted = made->is_counted;
    x->sets->objects.items[object].is_typed = made->is_typed;
    if (has_region && made->takes_offer)
        TN_PUSH(x->sets->arena, x->proof->in_region, object);
    if (base == 0)
        x->proof->object_of[made->result] = object;
    if (made->data != TN_NONE) {
        TN_TRY(tn_new_object(x->sets, &data));
        x->sets->objects.items[data].is_counted = made->is_counted;
        x->sets->objects.items[data].is_typed = made->is_typed;
        x->sets->objects.items[object].data = data;
        x->sets->objects.items[object].data_word = made->data_word;
        TN_TRY(tn_point_to(x->sets, base + made->data, tn_place_at(data, 0)));
    }
    return tn_point_to(x->sets, base + made->result, tn_place_at(object, 0));
}

// The function that is being checked has `base` 0. Its own frees and counts are looked at one by
// one.
static tn_status add_rules(expander *x, const tn_pointer_rules *rules, uint32_t base,
                           bool has_region) {
    tn_points_to *sets = x->sets;
    const tn_escape_proof *proof = x->proof;
    uint32_t sinks = base + rules->value_count;
    TN_TRY(copy(sets, sets->elsewhere, sinks + TN_OUTSIDE));
    TN_TRY(copy(sets, sinks + TN_ESCAPING, sets->escaped));
    TN_TRY(copy(sets, sinks + TN_COUNTED, x->counted));
    TN_TRY(copy(sets, sinks + TN_MAYBE_FREED, proof->freed_by_callee));
    TN_TRY(copy(sets, sinks + TN_PUNNED, x->punned));
    for (uint32_t i = 0; i < TN_CHECKED_ALIGNMENTS; i++)
        TN_TRY(copy(sets, sinks + TN_ALIGNED + i, proof->aligned + i));
    TN_EACH (pair, rules->lengths)
        TN_PUSH(sets->arena, x->lengths, (tn_arc){base + pair->from, base + pair->to});
    if (base) {
        TN_TRY(copy(sets, sinks + TN_COUNTED, proof->counted_by_callee));
        TN_TRY(copy(sets, sinks + TN_FREED, proof->freed_by_callee));
    }
    TN_TRY(copy(sets, sinks + (base ? TN_RESIZED : TN_RETURNED), sets->escaped));
    TN_EACH (rule, rules->rules) {
        tn_constraint constraint = rule->constraint;
        constraint.other += base;
        TN_TRY(tn_constrain(sets, base + rule->variable, constraint));
    }
    TN_EACH (object, rules->objects)
        TN_TRY(add_object(x, object, base, has_region));
    TN_EACH (call, rules->calls)
        TN_PUSH(
            sets->arena, x->calls,
            (open_call){call, base,
                        call->lending && (base ? has_region && call->takes_offer : call->is_lent)});
    return TN_OK;
}

static bool is_given_local(tn_points_to *sets, open_call open) {
    TN_EACH (argument, open.call->arguments) {
        const tn_indices *places = tn_places_of(sets, open.base + *argument);
        if (places->count > 1 || (places->count && tn_object_at(*places->items) != TN_ELSEWHERE))
            return true;
    }
    return false;
}

static tn_status expand(expander *x, open_call open) {
    const tn_pointer_rules *callee = open.has_region ? open.call->lending : open.call->callee;
    const tn_indices *arguments = &open.call->arguments;
    uint32_t base;
    TN_TRY(tn_new_variables(x->sets, callee->variable_count, &base));
    for (uint32_t i = 0; i < callee->parameters.count; i++)
        TN_TRY(copy(x->sets,
                    i < arguments->count ? open.base + arguments->items[i] : x->sets->elsewhere,
                    base + callee->parameters.items[i]));
    if (open.call->result != TN_NONE)
        TN_TRY(
            copy(x->sets, base + callee->value_count + TN_RETURNED, open.base + open.call->result));
    return add_rules(x, callee, base, open.has_region);
}

static bool is_one_object(const tn_points_to *sets, tn_arc pair) {
    uint32_t object = TN_NONE;
    for (int side = 0; side < 2; side++) {
        TN_EACH (place, *tn_places_of(sets, side ? pair.to : pair.from)) {
            if (object != TN_NONE && object != tn_object_at(*place))
                return false;
            object = tn_object_at(*place);
        }
    }
    return true;
}

static tn_status let_numbers_escape(expander *x) {
    tn_points_to *sets = x->sets;
    for (uint32_t i = 0; i < tn_places_of(sets, x->punned)->count; i++) {
        uint32_t place = tn_places_of(sets, x->punned)->items[i];
        if (!sets->objects.items[tn_object_at(place)].is_typed)
            TN_TRY(tn_point_to(sets, sets->escaped, place));
    }
    for (uint32_t i = x->lengths.count; i-- > 0 && sets->budget-- > 0;) {
        tn_arc pair = x->lengths.items[i];
        if (is_one_object(sets, pair))
            continue;
        x->lengths.items[i] = TN_LAST(x->lengths);
        x->lengths.count--;
        TN_TRY(copy(sets, pair.from, sets->escaped));
        TN_TRY(copy(sets, pair.to, sets->escaped));
    }
    return TN_OK;
}

static tn_status solve(expander *x) {
    tn_points_to *sets = x->sets;
    for (uint32_t seen = 0, is_busy = true; is_busy && sets->budget > 0;) {
        TN_TRY(tn_points_to_solve(sets));
        TN_TRY(let_numbers_escape(x));
        is_busy = sets->work.count > 0;
        // Storage that was not made to be counted has a destructor that nothing describes.
        for (; seen < tn_places_of(sets, x->counted)->count; seen++, is_busy = true) {
            uint32_t place = tn_places_of(sets, x->counted)->items[seen];
            if (!sets->objects.items[tn_object_at(place)].is_counted)
                TN_TRY(tn_point_to(sets, sets->escaped, place));
        }
        for (uint32_t i = x->calls.count; i-- > 0 && sets->budget-- > 0;) {
            open_call open = x->calls.items[i];
            if (!open.has_region && !is_given_local(sets, open))
                continue;
            x->calls.items[i] = TN_LAST(x->calls);
            x->calls.count--;
            is_busy = true;
            TN_TRY(expand(x, open));
        }
    }
    return TN_OK;
}

static tn_status analyse(const tn_pointer_rules *rules, tn_arena *arena, tn_escape_proof *out) {
    tn_points_to *sets = &out->sets;
    expander x = {out, sets};
    uint32_t visible;
    TN_TRY(tn_points_to_init(rules->variable_count, arena, sets));
    TN_NEW(arena, out->object_of, rules->value_count);
    uint32_t *const variables[] = {
        &x.counted, &out->freed_by_callee, &out->counted_by_callee, &out->held, &visible,
        &x.punned};
    TN_TRY(tn_new_variables(sets, TN_CHECKED_ALIGNMENTS, &out->aligned));
    for (size_t i = 0; i < TN_COUNT(variables); i++)
        TN_TRY(tn_new_variables(sets, 1, variables[i]));
    // What has escaped takes along all that it holds, and may come to hold anything.
    TN_TRY(tn_constrain(sets, sets->escaped, (tn_constraint){sets->escaped, TN_LOADS}));
    TN_TRY(tn_constrain(sets, sets->escaped, (tn_constraint){sets->elsewhere, TN_STORES}));
    TN_EACH (parameter, rules->parameters)
        TN_TRY(copy(sets, sets->elsewhere, *parameter));
    // What only a callee's own objects hold is forgotten when it returns.
    for (uint32_t value = 0; value < rules->value_count; value++)
        TN_TRY(tn_constrain(sets, value, (tn_constraint){visible, TN_DERIVES}));
    TN_TRY(tn_constrain(sets, visible, (tn_constraint){visible, TN_LOADS}));
    TN_TRY(tn_constrain(sets, visible, (tn_constraint){out->held, TN_LOADS_NUMBER}));
    TN_TRY(add_rules(&x, rules, 0, false));
    return solve(&x);
}

tn_status tn_analyse_pointers(tn_checker *checker, tn_function *function, tn_escape_proof *out) {
    TN_TRY(tn_find_pointer_rules(checker, function));
    return tn_solve_pointers(checker, function, out);
}

tn_status tn_solve_pointers(tn_checker *checker, const tn_function *function,
                            tn_escape_proof *out) {
    const tn_pointer_rules *rules = checker->callees[function->index].pointers;
    if (rules)
        TN_TRY(analyse(rules, checker->scratch, out));
    return rules && out->sets.budget > 0 ? TN_OK
                                         : tn_check_give_up(checker, tn_op_position(function->root),
                                                            "its pointers cannot be followed");
}

tn_status tn_find_reachable(tn_escape_proof *proof, const tn_op *op, uint32_t *out) {
    TN_TRY(tn_new_variables(&proof->sets, 1, out));
    for (uint32_t i = 0; i < op->operand_count; i++)
        TN_TRY(
            tn_constrain(&proof->sets, tn_op_input(op, i)->id, (tn_constraint){*out, TN_DERIVES}));
    TN_TRY(tn_constrain(&proof->sets, *out, (tn_constraint){*out, TN_LOADS}));
    return tn_points_to_solve(&proof->sets);
}
