#include "check/points_to.h"

// A step may add a fact, which takes some 100 bytes.
enum { STEPS_PER_VALUE = 32, FREE_STEPS = 1 << 20 };

tn_status tn_new_variable(tn_points_to *p, uint32_t *out) {
    *out = p->variables.count;
    TN_PUSH(p->arena, p->variables, (tn_variable){0});
    return TN_OK;
}

tn_status tn_new_place(tn_points_to *p, uint32_t *out) {
    uint32_t content;
    TN_TRY(tn_new_variable(p, &content));
    *out = p->contents.count;
    TN_PUSH(p->arena, p->contents, content);
    return TN_OK;
}

tn_status tn_points_to_init(const tn_function *function, tn_arena *arena, tn_points_to *out) {
    uint32_t count = function->value_count, elsewhere;
    *out = (tn_points_to){arena, .budget = FREE_STEPS + (int64_t)STEPS_PER_VALUE * count};
    TN_RESERVE(arena, out->variables, count + count / 2 + 1);
    while (out->variables.count < count)
        TN_PUSH(arena, out->variables, (tn_variable){0});
    TN_TRY(tn_new_place(out, &elsewhere));
    return tn_point_to(out, out->contents.items[elsewhere], elsewhere);
}

bool tn_may_point_to(const tn_points_to *p, uint32_t variable, uint32_t place) {
    const uint32_t fact[] = {variable, place};
    return tn_map_get(&p->facts, (tn_text){(const char *)fact, sizeof fact}) != NULL;
}

tn_status tn_point_to(tn_points_to *p, uint32_t variable, uint32_t place) {
    uint32_t *fact;
    if (p->budget-- <= 0 || tn_may_point_to(p, variable, place))
        return TN_OK;
    TN_NEW(p->arena, fact, 2);
    fact[0] = variable;
    fact[1] = place;
    TN_TRY(tn_map_put(&p->facts, p->arena, (tn_text){(const char *)fact, 2 * sizeof *fact}, fact));
    TN_PUSH(p->arena, p->variables.items[variable].places, place);
    TN_PUSH(p->arena, p->work, variable);
    return TN_OK;
}

tn_status tn_add_copy(tn_points_to *p, uint32_t to, uint32_t from) {
    tn_variable *source = &p->variables.items[from];
    if (p->budget-- <= 0)
        return TN_OK;
    TN_PUSH(p->arena, source->copies, to);
    for (uint32_t i = 0; i < source->handled && p->budget > 0; i++)
        TN_TRY(tn_point_to(p, to, source->places.items[i]));
    return TN_OK;
}

tn_status tn_add_load(tn_points_to *p, uint32_t to, uint32_t pointer) {
    TN_PUSH(p->arena, p->variables.items[pointer].loads, to);
    return TN_OK;
}

tn_status tn_add_store(tn_points_to *p, uint32_t pointer, uint32_t from) {
    TN_PUSH(p->arena, p->variables.items[pointer].stores, from);
    return TN_OK;
}

tn_status tn_points_to_solve(tn_points_to *p) {
    while (p->work.count && p->budget > 0) {
        tn_variable *variable = &p->variables.items[TN_POP(p->work)];
        uint32_t place = variable->places.items[variable->handled++];
        for (uint32_t i = 0; i < variable->copies.count; i++)
            TN_TRY(tn_point_to(p, variable->copies.items[i], place));
        TN_EACH (to, variable->loads)
            TN_TRY(tn_add_copy(p, *to, p->contents.items[place]));
        TN_EACH (from, variable->stores)
            TN_TRY(tn_add_copy(p, p->contents.items[place], *from));
    }
    return TN_OK;
}
