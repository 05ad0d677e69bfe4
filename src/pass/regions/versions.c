// Turns the contexts that are told of a region into versions of their functions. Two contexts that
// do the same, also in different owners, share one copy.
#include "pass/regions/regions.h"

typedef struct builder {
    const tn_owner *owner;
    tn_version *drafts;    // By context. In these, a use's `callee` is a context.
    tn_text *keys;         // By context.
    uint32_t *numbers;     // By context: its version in the plan.
    uint32_t *visit_marks; // By context: its place in the key that is being made, or TN_NONE.
} builder;

static bool sees_region(const tn_owner *o, uint32_t context, const tn_site *free) {
    TN_EACH (pointee, tn_variable_in(&o->contexts, context, free->variable)->pointees)
        if (o->of_object[pointee->object].is_in_region)
            return true;
    return false;
}

// Inlining takes registers, and so stack, which a recursion would multiply.
static bool is_bounded(const tn_owner *o, uint32_t context) {
    return o->planner->stack[o->contexts.list.items[context].rules->function->index].is_bounded;
}

// A call that allocates tells the compiler that its object overlaps no other, which loops over two
// arrays need. So that only goes for a small object, or for the only one.
static bool is_worth_inlining(const tn_owner *o, uint32_t context, const tn_site *site) {
    enum { MAX_INLINE_SITES = 24, MAX_SHORT_FUNCTION = 100 };
    const tn_rules *rules = o->contexts.list.items[context].rules;
    tn_allocation allocation;

    bool is_short = rules->function->op_count <= MAX_SHORT_FUNCTION;

    if (site->only_fails || !(is_short || (site->is_in_loop && is_bounded(o, context))) ||
        rules->allocations.count + rules->frees.count > MAX_INLINE_SITES)
        return false;
    if (!site->op->storage.is_sized)
        return true;
    return !tn_copies_data(&site->op->role->shape) && tn_decode_allocation(site->op, &allocation) &&
           (!allocation.extent_count || rules->allocations.count == 1);
}

// An operation that frees and allocates has one use. In a copy every free is told, so that more
// contexts can share it.
static tn_status draft_versions(const builder *b) {
    const tn_owner *o = b->owner;
    const tn_contexts *all = &o->contexts;
    for (uint32_t i = 0; i < all->objects.count; i++) {
        const tn_context_object *object = &all->objects.items[i];
        if (o->of_object[i].is_in_region)
            TN_PUSH(o->arena, b->drafts[object->context].uses,
                    (tn_region_use){object->site->op, TN_NONE, true,
                                    is_worth_inlining(o, object->context, object->site)});
    }
    for (uint32_t context = 0; context < all->list.count; context++) {
        tn_version *draft = &b->drafts[context];
        uint32_t allocations = draft->uses.count;
        draft->function = all->list.items[context].rules->function;
        if (!o->of_context[context].is_told)
            continue;
        TN_EACH (free, all->list.items[context].rules->frees) {
            bool is_needed = free->op->callee && (context || sees_region(o, context, free));
            for (uint32_t i = 0; i < allocations && free->op->result_count; i++)
                is_needed &= draft->uses.items[i].op != free->op;
            if (is_needed)
                TN_PUSH(
                    o->arena, draft->uses,
                    (tn_region_use){free->op, TN_NONE, false, is_worth_inlining(o, context, free)});
        }
        TN_EACH (site, all->list.items[context].rules->calls) {
            TN_ROW (number, o->calls_of, context) {
                const tn_context_call *call = &all->calls.items[*number];
                if (call->site == site && o->of_context[call->callee].is_told)
                    TN_PUSH(o->arena, draft->uses,
                            (tn_region_use){site->op, call->callee,
                                            o->of_context[call->callee].makes,
                                            is_bounded(o, context)});
            }
        }
    }
    return TN_OK;
}

// Spells the drafts that `start` leads to, in the order in which they are met.
static tn_status make_key(const builder *b, uint32_t start) {
    tn_arena *arena = b->owner->arena;
    tn_indices words = {0}, met = {0};
    b->visit_marks[start] = 0;
    TN_PUSH(arena, met, start);
    for (uint32_t i = 0; i < met.count; i++) {
        const tn_version *draft = &b->drafts[met.items[i]];
        TN_PUSH(arena, words, draft->function->index);
        TN_PUSH(arena, words, draft->uses.count);
        TN_EACH (use, draft->uses) {
            if (use->callee != TN_NONE && b->visit_marks[use->callee] == TN_NONE) {
                b->visit_marks[use->callee] = met.count;
                TN_PUSH(arena, met, use->callee);
            }
            TN_PUSH(arena, words, 2 * use->op->id + use->makes);
            TN_PUSH(arena, words, use->callee == TN_NONE ? TN_NONE : b->visit_marks[use->callee]);
        }
    }
    TN_EACH (context, met)
        b->visit_marks[*context] = TN_NONE;
    b->keys[start] = (tn_text){(const char *)words.items, words.count * sizeof *words.items};
    return TN_OK;
}

// The operations of the copies that the plan does not have yet.
static tn_status measure_new_copies(const builder *b, int64_t *out) {
    const tn_owner *o = b->owner;
    tn_map counted = {0};
    for (uint32_t context = 1; context < o->contexts.list.count; context++) {
        if (!o->of_context[context].is_told)
            continue;
        TN_TRY(make_key(b, context));
        if (tn_map_get(&o->planner->copies, b->keys[context]) ||
            tn_map_get(&counted, b->keys[context]))
            continue;
        TN_TRY(tn_map_put(&counted, o->arena, b->keys[context], out));
        *out += b->drafts[context].function->op_count;
    }
    return TN_OK;
}

static tn_status number_versions(const builder *b, tn_indices *fresh) {
    const tn_owner *o = b->owner;
    tn_planner *planner = o->planner;
    tn_arena *keep = planner->pass->keep;
    b->numbers[0] = planner->plan->versions.count;
    TN_PUSH(o->arena, *fresh, 0);
    for (uint32_t context = 1; context < o->contexts.list.count; context++) {
        if (!o->of_context[context].is_told)
            continue;
        uint32_t *known = tn_map_get(&planner->copies, b->keys[context]);
        if (!known) {
            tn_text key;
            TN_NEW(keep, known, 1);
            *known = b->numbers[0] + fresh->count;
            TN_TRY(tn_arena_copy(keep, b->keys[context], &key));
            TN_TRY(tn_map_put(&planner->copies, keep, key, known));
            TN_PUSH(o->arena, *fresh, context);
        }
        b->numbers[context] = *known;
    }
    return TN_OK;
}

tn_status tn_add_versions(const tn_owner *o, tn_region_source source, bool *is_added) {
    tn_planner *planner = o->planner;
    uint32_t count = o->contexts.list.count;
    builder b = {o};
    tn_indices fresh = {0};
    int64_t size = 0;
    TN_NEW(o->arena, b.drafts, count);
    TN_NEW(o->arena, b.keys, count);
    TN_NEW(o->arena, b.numbers, count);
    TN_NEW_NONE(o->arena, b.visit_marks, count);
    TN_TRY(draft_versions(&b));
    TN_TRY(measure_new_copies(&b, &size));
    if (!(*is_added = size <= planner->copy_budget))
        return TN_OK;
    planner->copy_budget -= size;
    TN_TRY(number_versions(&b, &fresh));
    TN_EACH (context, fresh) {
        tn_version version = {b.drafts[*context].function, *context ? TN_REGION_GIVEN : source,
                              *context ? 0 : tn_region_bytes(o, source == TN_REGION_FIXED)};
        if (!*context)
            version.exits = o->exits;
        TN_EACH (use, b.drafts[*context].uses) {
            use->callee = use->callee == TN_NONE ? TN_NONE : b.numbers[use->callee];
            TN_PUSH(planner->pass->keep, version.uses, *use);
        }
        TN_PUSH(planner->pass->keep, planner->plan->versions, version);
    }
    return TN_OK;
}
