#include "check/points_to.h"

// A step may add a fact, a constraint or a variable, each of which takes less than 100 bytes.
enum { STEPS_PER_VARIABLE = 64, FREE_STEPS = 1 << 21 };

tn_status tn_new_variables(tn_points_to *p, uint32_t count, uint32_t *out) {
    *out = p->variables.count;
    p->budget -= count;
    for (uint32_t i = 0; i < count; i++)
        TN_PUSH(p->arena, p->variables, (tn_variable){0});
    return TN_OK;
}

tn_status tn_new_object(tn_points_to *p, uint32_t *out) {
    uint32_t all;
    TN_TRY(tn_new_variables(p, 1, &all));
    *out = p->objects.count;
    p->budget -= 4;
    TN_PUSH(p->arena, p->objects, (tn_storage_object){.all = all});
    return TN_OK;
}

tn_status tn_points_to_init(uint32_t count, tn_arena *arena, tn_points_to *out) {
    uint32_t first;
    *out = (tn_points_to){arena, .budget = FREE_STEPS + (int64_t)STEPS_PER_VARIABLE * count};
    TN_RESERVE(arena, out->variables, count + count / 2 + 2);
    TN_TRY(tn_new_variables(out, count, &first));
    TN_TRY(tn_new_variables(out, 1, &out->elsewhere));
    TN_TRY(tn_new_object(out, &first));
    out->escaped = out->objects.items[first].all;
    return tn_point_to(out, out->elsewhere, tn_place_at(TN_ELSEWHERE, 0));
}

// ---- Facts

// For a variable and an object: a bit for each word that it may point to.
typedef struct fact {
    uint32_t variable, object, words;
} fact;

static tn_text key_of(const fact *f) { return (tn_text){(const char *)f, 2 * sizeof(uint32_t)}; }

bool tn_may_point_to(const tn_points_to *p, uint32_t variable, uint32_t object) {
    return tn_map_get(&p->facts, key_of(&(fact){variable, object})) != NULL;
}

tn_status tn_point_to(tn_points_to *p, uint32_t variable, uint32_t place) {
    uint32_t object = tn_object_at(place), bit = 1U << place % (TN_KNOWN_WORDS + 1);
    fact *known = tn_map_get(&p->facts, key_of(&(fact){variable, object}));
    if (p->budget-- <= 0 || (known && known->words & (bit | 1U << TN_ANY_WORD)))
        return TN_OK;
    if (!known) {
        TN_NEW(p->arena, known, 1);
        *known = (fact){variable, object};
        TN_TRY(tn_map_put(&p->facts, p->arena, key_of(known), known));
    }
    known->words |= bit;
    TN_PUSH(p->arena, p->variables.items[variable].places, place);
    TN_PUSH(p->arena, p->work, variable);
    return TN_OK;
}

// ---- Constraints

static tn_status copy(tn_points_to *p, uint32_t from, uint32_t to) {
    return tn_constrain(p, from, (tn_constraint){to, TN_COPIES});
}

static tn_status find_held(tn_points_to *p, uint32_t object, uint32_t word, uint32_t *out) {
    if (!p->objects.items[object].held[word]) {
        TN_TRY(tn_new_variables(p, 1, &p->objects.items[object].held[word]));
        TN_TRY(copy(p, p->objects.items[object].held[word], p->objects.items[object].all));
    }
    *out = p->objects.items[object].held[word];
    return TN_OK;
}

// `end` is past TN_KNOWN_WORDS if the load may cover any word.
static tn_status load(tn_points_to *p, tn_constraint c, uint32_t object, uint32_t first,
                      uint32_t end) {
    const tn_storage_object *source = &p->objects.items[object];
    bool covers_all = end > TN_KNOWN_WORDS;
    uint32_t held;
    if (object == TN_ELSEWHERE)
        return copy(p, p->elsewhere, c.other);
    if (source->data && c.relation == TN_LOADS &&
        (covers_all || (first <= source->data_word && source->data_word < end)))
        TN_TRY(tn_point_to(p, c.other, tn_place_at(source->data, 0)));
    if (covers_all)
        return copy(p, source->all, c.other);
    for (uint32_t word = first; word <= end; word++) {
        TN_TRY(find_held(p, object, word < end ? word : TN_ANY_WORD, &held));
        TN_TRY(copy(p, held, c.other));
    }
    return TN_OK;
}

static tn_status apply(tn_points_to *p, tn_constraint c, uint32_t place) {
    uint32_t object = tn_object_at(place), word = place % (TN_KNOWN_WORDS + 1), held;
    uint32_t end = c.words && word != TN_ANY_WORD ? word + c.words : TN_KNOWN_WORDS + 1;
    switch ((tn_relation)c.relation) {
    case TN_COPIES:
        return tn_point_to(p, c.other, tn_place_at(object, TN_MIN(word + c.words, TN_ANY_WORD)));
    case TN_DERIVES: return tn_point_to(p, c.other, tn_place_at(object, TN_ANY_WORD));
    case TN_LOADS:
    case TN_LOADS_NUMBER: return load(p, c, object, word, end);
    case TN_STORES: break;
    }
    for (word = end > TN_KNOWN_WORDS ? TN_ANY_WORD : word; word < TN_MIN(end, TN_ANY_WORD + 1);
         word++) {
        TN_TRY(find_held(p, object, word, &held));
        TN_TRY(copy(p, c.other, held));
    }
    return TN_OK;
}

tn_status tn_constrain(tn_points_to *p, uint32_t variable, tn_constraint constraint) {
    if (p->budget-- <= 0)
        return TN_OK;
    TN_PUSH(p->arena, p->variables.items[variable].constraints, constraint);
    for (uint32_t i = 0; i < p->variables.items[variable].handled && p->budget > 0; i++)
        TN_TRY(apply(p, constraint, p->variables.items[variable].places.items[i]));
    return TN_OK;
}

tn_status tn_points_to_solve(tn_points_to *p) {
    while (p->work.count && p->budget > 0) {
        uint32_t index = TN_POP(p->work);
        tn_variable *variable = &p->variables.items[index];
        uint32_t place = variable->places.items[variable->handled++];
        // Applying a constraint may move the variables.
        for (uint32_t i = 0, count = variable->constraints.count; i < count; i++)
            TN_TRY(apply(p, p->variables.items[index].constraints.items[i], place));
    }
    return TN_OK;
}
