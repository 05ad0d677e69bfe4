// Tests each rule once against the finished sets. All objects that are not local count as one.
#include "check/regions/regions.h"

typedef const tn_context_variable *set; // NULL takes all that is not local, and nothing else.

typedef struct scope {
    const tn_contexts *all;
    uint32_t context;
} scope;

static const tn_context_object *object_at(const tn_contexts *all, tn_pointee place) {
    return &all->objects.items[place.object];
}

static bool is_foreign(const tn_contexts *all, tn_pointee place) {
    return object_at(all, place)->fate != TN_FATE_LOCAL;
}

static bool is_storage(const tn_contexts *all, tn_pointee place) {
    return !is_foreign(all, place) && object_at(all, place)->site;
}

static set set_of(scope s, uint32_t variable) {
    return variable == TN_VARIABLE_ESCAPING ? NULL : tn_variable_in(s.all, s.context, variable);
}

static bool contains(tn_offsets outer, tn_offsets inner) {
    return tn_offsets_equal(outer, tn_offsets_join(outer, inner));
}

static bool has(const tn_contexts *all, set in, tn_pointee place) {
    if (!in)
        return !is_storage(all, place);
    TN_EACH (member, in->pointees)
        if (is_foreign(all, place)
                ? is_foreign(all, *member)
                : member->object == place.object &&
                      (place.object == TN_THE_NULL || contains(member->at, place.at)))
            return true;
    return false;
}

static bool has_foreign(const tn_contexts *all, set in) {
    return has(all, in, (tn_pointee){TN_THE_OUTSIDE});
}

static bool includes(const tn_contexts *all, set outer, set inner) {
    TN_EACH (member, inner->pointees)
        if (!has(all, outer, *member))
            return false;
    return true;
}

// ---- Memory

static set contents(const tn_contexts *all, const tn_cell *cell) {
    return &all->variables.items[cell->variable];
}

// `value` is NULL for something foreign.
static bool is_stored(const tn_contexts *all, tn_pointee place, uint32_t size, tn_access_type type,
                      set value) {
    if (!is_storage(all, place) || (value && !value->pointees.count))
        return !value || includes(all, NULL, value);
    TN_EACH (cell, object_at(all, place)->cells) {
        bool covers = tn_offsets_equal(cell->extent.at, TN_ANYWHERE) ||
                      (contains(cell->extent.at, place.at) && cell->extent.size >= size);
        if (covers && (!cell->type || cell->type == type) &&
            (value ? includes(all, contents(all, cell), value)
                   : has_foreign(all, contents(all, cell))))
            return true;
    }
    return false;
}

static bool has_entry(const tn_contexts *all, set result, const tn_function_table *table,
                      tn_extent extent) {
    uint32_t index = (uint32_t)extent.at.first / TN_WORD_BYTES;
    bool is_one = !extent.at.stride && extent.size == TN_WORD_BYTES && index < table->entries.count;
    for (uint32_t i = 0;
         is_one && result && table->entries.items[index] && i < result->pointees.count; i++)
        if (object_at(all, result->pointees.items[i])->symbol.function ==
            table->entries.items[index])
            return true;
    return has_foreign(all, result);
}

static bool is_loaded(const tn_contexts *all, tn_pointee place, const tn_rule *rule, set result) {
    tn_extent extent = {place.at, rule->size};
    if (object_at(all, place)->symbol.table)
        return has_entry(all, result, object_at(all, place)->symbol.table, extent);
    if (!is_storage(all, place))
        return has_foreign(all, result);
    TN_EACH (cell, object_at(all, place)->cells) {
        bool is_other_type = rule->type && cell->type && rule->type != cell->type &&
                             (place.at.stride || cell->extent.at.stride);
        if (tn_extents_overlap(extent, cell->extent) && !is_other_type &&
            !includes(all, result, contents(all, cell)))
            return false;
    }
    return true;
}

static bool is_copied(const tn_contexts *all, tn_pointee source, tn_pointee target, uint32_t size) {
    tn_extent extent = {source.at, size};
    if (!is_storage(all, source))
        return is_stored(all, target, size, TN_OF_ANY_TYPE, NULL);
    TN_EACH (cell, object_at(all, source)->cells) {
        if (!tn_extents_overlap(extent, cell->extent))
            continue;
        tn_extent landed = tn_extent_copied(cell->extent, extent, target.at);
        if (!is_stored(all, (tn_pointee){target.object, landed.at}, landed.size, TN_OF_ANY_TYPE,
                       contents(all, cell)))
            return false;
    }
    return true;
}

static bool obeys_at(scope s, const tn_rule *rule, tn_pointee place) {
    place.at = tn_offsets_after(place.at, rule->step);
    if (place.object == TN_THE_NULL && rule->kind != TN_RULE_MOVE)
        return true;
    switch (rule->kind) {
    case TN_RULE_MOVE: return has(s.all, set_of(s, rule->other), place);
    case TN_RULE_LOAD: return is_loaded(s.all, place, rule, set_of(s, rule->other));
    case TN_RULE_STORE:
        return is_stored(s.all, place, rule->size, rule->type, set_of(s, rule->other));
    case TN_RULE_COPY_FROM:
        TN_EACH (target, set_of(s, rule->other)->pointees)
            if (target->object != TN_THE_NULL && !is_copied(s.all, place, *target, rule->size))
                return false;
        return true;
    default: return true; // These only tell the solver where to look.
    }
}

// ---- Calls

static bool is_bound(scope s, const tn_site *call, uint32_t context) {
    scope callee = {s.all, context};
    uint32_t parameters = s.all->list.items[context].rules->parameter_count;
    for (uint32_t i = 0; i < call->arguments.count; i++)
        if (!includes(s.all, i < parameters ? set_of(callee, TN_FIRST_PARAMETER + i) : NULL,
                      set_of(s, call->arguments.items[i])))
            return false;
    return parameters <= call->arguments.count &&
           includes(s.all, set_of(s, call->variable), set_of(callee, TN_VARIABLE_RETURNED));
}

// `target` is NULL for code that is not in view.
static bool obeys_call(scope s, const tn_graph *calls_of, const tn_site *call,
                       const tn_function *target) {
    TN_ROW (number, *calls_of, s.context) {
        const tn_context_call *arc = &s.all->calls.items[*number];
        if (arc->site == call && s.all->list.items[arc->callee].rules->function == target)
            return is_bound(s, call, arc->callee);
    }
    TN_EACH (argument, call->arguments)
        if (!includes(s.all, NULL, set_of(s, *argument)))
            return false;
    return has_foreign(s.all, set_of(s, call->variable));
}

static bool obeys_targets(scope s, const tn_graph *calls_of, const tn_site *call) {
    if (call->target == TN_NONE)
        return obeys_call(s, calls_of, call, call->op->callee);
    TN_EACH (target, set_of(s, call->target)->pointees)
        if (target->object != TN_THE_NULL &&
            !obeys_call(s, calls_of, call, object_at(s.all, *target)->symbol.function))
            return false;
    return true;
}

// ---- Contexts

static bool has_object(set in, uint32_t object) {
    TN_EACH (member, in->pointees)
        if (member->object == object)
            return true;
    return false;
}

// Either no object on its two sides is local, or all are and the sides agree.
static bool obeys_difference(scope s, const tn_difference *difference) {
    set sides[] = {set_of(s, difference->first), set_of(s, difference->second)};
    bool agree = !has_foreign(s.all, sides[0]) && !has_foreign(s.all, sides[1]);
    for (size_t i = 0; i < TN_COUNT(sides) && !difference->is_length; i++)
        TN_EACH (member, sides[i]->pointees)
            agree &= member->object != TN_THE_NULL && has_object(sides[!i], member->object);
    return agree || (includes(s.all, NULL, sides[0]) && includes(s.all, NULL, sides[1]));
}

static const tn_op *find_broken_in(scope s, const tn_graph *calls_of) {
    const tn_rules *rules = s.all->list.items[s.context].rules;
    if (!has_foreign(s.all, set_of(s, TN_VARIABLE_OUTSIDE)) ||
        !has_object(set_of(s, TN_VARIABLE_NULL), TN_THE_NULL))
        return rules->function->root;
    TN_EACH (rule, rules->list)
        TN_EACH (place, set_of(s, rule->variable)->pointees)
            if (!obeys_at(s, rule, *place))
                return rule->op;
    TN_EACH (call, rules->calls)
        if (!obeys_targets(s, calls_of, call))
            return call->op;
    TN_EACH (difference, rules->differences)
        if (!obeys_difference(s, difference))
            return difference->op;
    return NULL;
}

// Its own allocation gives it, and if it is foreign then so is all that it holds.
static bool obeys_fate(const tn_contexts *all, uint32_t number) {
    const tn_context_object *object = &all->objects.items[number];
    TN_EACH (cell, object->cells)
        if (object->fate != TN_FATE_LOCAL && !includes(all, NULL, contents(all, cell)))
            return false;
    return has(all, set_of((scope){all, object->context}, object->site->variable),
               (tn_pointee){number});
}

const tn_op *tn_find_broken_rule(const tn_contexts *all, const tn_graph *calls_of) {
    const tn_rules *root = all->list.items->rules;
    const tn_op *broken = NULL;
    for (uint32_t i = 0; i < root->parameter_count; i++)
        if (!has_foreign(all, tn_variable_in(all, 0, TN_FIRST_PARAMETER + i)))
            return root->function->root;
    if (!includes(all, NULL, tn_variable_in(all, 0, TN_VARIABLE_RETURNED)))
        return root->function->root;
    for (uint32_t i = 0; i < all->objects.count; i++)
        if (all->objects.items[i].site && !obeys_fate(all, i))
            return all->objects.items[i].site->op;
    for (uint32_t context = 0; context < all->list.count && !broken; context++)
        broken = find_broken_in((scope){all, context}, calls_of);
    return broken;
}
