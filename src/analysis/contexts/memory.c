// The solver's variables, and the cells through which pointers go into objects and out again.
#include "analysis/contexts/solver.h"

// A loop that walks backwards, or shifts an object's bytes along, would never settle without these.
enum { MAX_RETREATS = 3, MAX_CELLS = 128 };

// ---- Variables

tn_status tn_new_variable(tn_solver *s, uint32_t context) {
    s->budget--;
    TN_PUSH(s->arena, s->all->variables, (tn_context_variable){.context = context});
    return TN_OK;
}

uint32_t tn_stand_in(const tn_solver *s, uint32_t object) {
    tn_fate fate = tn_object_of(s, object)->fate;
    return fate == TN_FATE_LOCAL     ? TN_NONE
           : fate == TN_FATE_ESCAPES ? TN_THE_OUTSIDE
                                     : TN_THE_CALLERS;
}

static tn_status doom(tn_solver *s, uint32_t number, tn_fate fate, const tn_op *cause) {
    tn_context_object *object = tn_object_of(s, number);
    if (!object->site || object->fate >= fate)
        return TN_OK;
    object->fate = fate;
    object->cause = cause;
    TN_PUSH(s->arena, s->doomed_objects, number);
    return TN_OK;
}

tn_status tn_add_pointee(tn_solver *s, uint32_t number, uint32_t object, tn_offsets at,
                         const tn_op *op) {
    if (number < TN_SINK_COUNT)
        return doom(s, object, tn_object_of(s, number)->fate, op);
    tn_context_variable *variable = &s->all->variables.items[number];
    uint32_t i = 0;
    at = object < TN_FIRST_OWN_OBJECT ? (tn_offsets){0} : at;
    while (i < variable->pointees.count && variable->pointees.items[i].object != object)
        i++;
    s->budget -= 1 + i / 8;
    if (i == variable->pointees.count) {
        TN_PUSH(s->arena, variable->pointees, (tn_pointee){object, at, .is_fresh = true});
    } else {
        tn_pointee *known = &variable->pointees.items[i];
        at = tn_offsets_join(known->at, at);
        if (tn_offsets_equal(at, known->at))
            return TN_OK;
        if (at.first < known->at.first && !at.is_unbounded && ++known->retreats > MAX_RETREATS)
            at = tn_offsets_of(at.first, at.stride, true);
        known->at = at;
        known->is_fresh = true;
    }
    if (!variable->is_queued)
        TN_PUSH(s->arena, s->fresh_variables, number);
    variable->is_queued = true;
    return TN_OK;
}

tn_status tn_include(tn_solver *s, uint32_t from, uint32_t variable, const tn_op *op) {
    tn_context_variable *source = &s->all->variables.items[from];
    s->budget--;
    if (from == variable ||
        (source->inclusions.count && TN_LAST(source->inclusions).to == variable))
        return TN_OK;
    TN_PUSH(s->arena, source->inclusions, (tn_inclusion){variable, op});
    TN_EACH (pointee, source->pointees)
        TN_TRY(tn_add_pointee(s, variable, pointee->object, pointee->at, op));
    return TN_OK;
}

tn_status tn_object_for_symbol(tn_solver *s, tn_symbol symbol, uint32_t *out) {
    s->budget -= s->symbols.count / 4;
    TN_EACH (known, s->symbols) {
        const tn_symbol *other = &tn_object_of(s, *out = *known)->symbol;
        if (other->function == symbol.function && other->table == symbol.table)
            return TN_OK;
    }
    *out = s->all->objects.count;
    TN_PUSH(s->arena, s->symbols, *out);
    TN_PUSH(s->arena, s->all->objects, (tn_context_object){.symbol = symbol});
    return TN_OK;
}

// ---- Cells

static tn_status find_cell(tn_solver *s, uint32_t number, tn_extent extent, tn_access_type type,
                           uint32_t *variable) {
    tn_context_object *object = tn_object_of(s, number);
    if (object->cells.count >= MAX_CELLS) {
        extent = (tn_extent){TN_ANYWHERE, 1};
        type = TN_OF_ANY_TYPE;
    }
    s->budget -= 1 + object->cells.count / 8;
    TN_EACH (cell, object->cells) {
        *variable = cell->variable;
        if (tn_offsets_equal(cell->extent.at, extent.at) && cell->extent.size == extent.size &&
            cell->type == type)
            return TN_OK;
    }
    *variable = s->all->variables.count;
    if (object->announced == object->cells.count)
        TN_PUSH(s->arena, s->fresh_objects, number);
    TN_PUSH(s->arena, object->cells, (tn_cell){extent, type, *variable});
    return tn_new_variable(s, TN_NONE);
}

// The variable that takes what is written to those bytes of `object`.
static tn_status find_receiver(tn_solver *s, uint32_t object, tn_extent extent, tn_access_type type,
                               uint32_t *variable) {
    *variable = tn_stand_in(s, object);
    if (*variable == TN_NONE && !tn_object_of(s, object)->site)
        *variable = TN_THE_OUTSIDE;
    return *variable == TN_NONE ? find_cell(s, object, extent, type, variable) : TN_OK;
}

// Types only tell accesses apart where the offsets cannot. A program that reads one variable as
// another type breaks its language's rules, but compilers let it work.
static bool may_see(const tn_watcher *watcher, const tn_cell *cell) {
    bool differ = watcher->type && cell->type && watcher->type != cell->type;
    return tn_extents_overlap(watcher->extent, cell->extent) &&
           !(differ && (watcher->extent.at.stride || cell->extent.at.stride));
}

static tn_status show(tn_solver *s, tn_watcher watcher, tn_cell cell) {
    s->budget--;
    if (!may_see(&watcher, &cell))
        return TN_OK;
    if (watcher.variable == TN_NONE)
        TN_TRY(find_receiver(s, watcher.target.object,
                             tn_extent_copied(cell.extent, watcher.extent, watcher.target.at),
                             TN_OF_ANY_TYPE, &watcher.variable));
    return tn_include(s, cell.variable, watcher.variable, watcher.op);
}

static tn_status watch(tn_solver *s, uint32_t object, tn_watcher watcher) {
    TN_PUSH(s->arena, tn_object_of(s, object)->watchers, watcher);
    for (uint32_t i = 0; i < tn_object_of(s, object)->announced; i++)
        TN_TRY(show(s, watcher, tn_object_of(s, object)->cells.items[i]));
    return TN_OK;
}

tn_status tn_announce_cells(tn_solver *s, uint32_t number) {
    tn_context_object *object = tn_object_of(s, number);
    while (object->announced < object->cells.count) {
        tn_cell cell = object->cells.items[object->announced++];
        TN_EACH (watcher, object->watchers)
            TN_TRY(show(s, *watcher, cell));
    }
    return TN_OK;
}

tn_status tn_spread_fate(tn_solver *s, uint32_t object) {
    tn_extent all = {TN_ANYWHERE, 1};
    uint32_t stand_in = tn_stand_in(s, object), variable;
    TN_TRY(watch(s, object,
                 (tn_watcher){all, .op = tn_object_of(s, object)->cause, .variable = stand_in}));
    TN_TRY(find_cell(s, object, all, TN_OF_ANY_TYPE, &variable));
    return tn_add_pointee(s, variable, stand_in, all.at, NULL);
}

// ---- Loads, stores and copies

static tn_status load_from_table(tn_solver *s, const tn_function_table *table, tn_extent extent,
                                 uint32_t result, const tn_op *op) {
    uint32_t index = (uint32_t)extent.at.first / TN_WORD_BYTES, object = TN_THE_OUTSIDE;
    if (!extent.at.stride && extent.size == TN_WORD_BYTES && extent.at.first % TN_WORD_BYTES == 0 &&
        index < table->entries.count && tn_has_rules(table->entries.items[index]))
        TN_TRY(tn_object_for_symbol(s, (tn_symbol){table->entries.items[index]}, &object));
    return tn_add_pointee(s, result, object, (tn_offsets){0}, op);
}

tn_status tn_apply_load(tn_solver *s, const tn_rule *rule, tn_pointee place, uint32_t result) {
    const tn_context_object *object = tn_object_of(s, place.object);
    tn_extent extent = {place.at, rule->size};
    uint32_t stand_in = tn_stand_in(s, place.object);
    if (object->symbol.table)
        return load_from_table(s, object->symbol.table, extent, result, rule->op);
    if (stand_in != TN_NONE || !object->site)
        return tn_add_pointee(s, result, stand_in == TN_NONE ? TN_THE_OUTSIDE : stand_in, place.at,
                              rule->op);
    return watch(s, place.object, (tn_watcher){extent, rule->type, rule->op, result});
}

tn_status tn_apply_store(tn_solver *s, const tn_rule *rule, tn_pointee place, uint32_t value) {
    uint32_t receiver;
    TN_TRY(
        find_receiver(s, place.object, (tn_extent){place.at, rule->size}, rule->type, &receiver));
    return tn_include(s, value, receiver, rule->op);
}

tn_status tn_apply_copy(tn_solver *s, const tn_rule *rule, tn_pointee place, tn_pointee target) {
    uint32_t stand_in = tn_stand_in(s, place.object), receiver;
    if (stand_in == TN_NONE && tn_object_of(s, place.object)->site)
        return watch(
            s, place.object,
            (tn_watcher){{place.at, rule->size}, TN_OF_ANY_TYPE, rule->op, TN_NONE, target});
    TN_TRY(find_receiver(s, target.object, (tn_extent){target.at, rule->size}, TN_OF_ANY_TYPE,
                         &receiver));
    return tn_add_pointee(s, receiver, stand_in == TN_NONE ? TN_THE_OUTSIDE : stand_in, place.at,
                          rule->op);
}
