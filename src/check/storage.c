// Proves that nothing can tell that some storage is gone.
//
// The code that stays cannot name what was erased, or the IR would not verify. So it is enough that
// the erased code did nothing but compute, read, and write or free erased storage. Then no pointer
// to that storage was ever left where the remaining code could find it:
//
//     %x = alloca         erased
//     store %x, %p        erased: right only if %p points to nothing but erased storage
//
// Two kinds of use may stay behind: a test for null, which becomes a constant, and a request for a
// private copy, which is dropped.
#include "check/points_to.h"
#include "check/rewrite.h"

typedef struct storage {
    const tn_rewrite *rewrite;
    tn_points_to sets; // Each erased allocation is an object. A value's variable is its `id`.
    uint32_t *written_through; // By `id` of a deep write: a variable for what its target held.
} storage;

// ---- Constraints

// `maker` is NULL for storage that a runtime allocates by itself.
static tn_status add_object(storage *s, const tn_op *maker, uint32_t variable) {
    uint32_t object;
    TN_TRY(tn_new_object(&s->sets, &object));
    s->sets.objects.items[object].is_counted = maker && maker->results->owned;
    s->sets.objects.items[object].maker = maker;
    return tn_point_to(&s->sets, variable, tn_place_at(object, TN_ANY_WORD));
}

static tn_status relate(storage *s, uint32_t variable, tn_relation relation, uint32_t other) {
    return tn_constrain(&s->sets, variable, (tn_constraint){other, (uint8_t)relation});
}

static bool passes_on(const tn_use *use) {
    const tn_op *op = use->owner;
    return tn_use_is_view(use) || op->kind == TN_KIND_PHI ||
           (use == op->operands ? op->gives.alias == TN_ALIASES_OPERAND
                                : op->kind == TN_KIND_SELECT);
}

static bool is_null(const tn_function *function, const tn_value *value) {
    return value->flags & TN_VALUE_NULL && !function->traits.null_is_address;
}

static tn_status constrain_result(storage *s, tn_op *op, const tn_value *result) {
    if (tn_op_allocates(op) && tn_is_erased(s->rewrite, op))
        return add_object(s, op, result->id);
    bool is_explained = is_null(op->function, result);
    for (const tn_use *use = op->operands; use < op->operands + op->operand_count; use++) {
        // Arithmetic can make any address from null.
        bool is_arithmetic = op->kind == TN_KIND_PLAIN && op->recompute.cost == TN_COST_CHEAP &&
                             use->value->flags & TN_VALUE_NULL;
        if (use->access == TN_ACCESS_READ)
            TN_TRY(relate(s, use->value->id, TN_LOADS, result->id));
        else if (passes_on(use) && !is_arithmetic)
            TN_TRY(relate(s, use->value->id, TN_COPIES, result->id));
        else
            continue;
        is_explained = true;
    }
    return is_explained ? TN_OK : relate(s, s->sets.elsewhere, TN_COPIES, result->id);
}

// A runtime puts storage of its own in the descriptor, and anything at all in what that points to.
static tn_status constrain_deep_write(storage *s, const tn_use *target) {
    uint32_t own, *held = &s->written_through[target->owner->id];
    if (*held == TN_NONE)
        TN_TRY(tn_new_variables(&s->sets, 1, held));
    TN_TRY(tn_new_variables(&s->sets, 1, &own));
    TN_TRY(add_object(s, NULL, own));
    TN_TRY(relate(s, target->value->id, TN_STORES, own));
    TN_TRY(relate(s, target->value->id, TN_LOADS, *held));
    return relate(s, *held, TN_STORES, s->sets.elsewhere);
}

static tn_status constrain_write(storage *s, const tn_use *target) {
    const tn_op *op = target->owner;
    bool is_explained = false;
    for (const tn_use *use = op->operands; use < op->operands + op->operand_count; use++) {
        uint32_t source = use->value->id;
        if (use->access == TN_ACCESS_SOURCE) {
            TN_TRY(tn_new_variables(&s->sets, 1, &source));
            TN_TRY(relate(s, use->value->id, TN_LOADS, source));
        } else if (use->access != TN_ACCESS_STORED) {
            continue;
        }
        is_explained = true;
        TN_TRY(relate(s, target->value->id, TN_STORES, source));
    }
    return is_explained ? TN_OK : relate(s, target->value->id, TN_STORES, s->sets.elsewhere);
}

static bool is_dropped_copy(const tn_rewrite *r, const tn_value *value) {
    return tn_value_is_private_copy(value) &&
           !tn_new_input(r, value->block->region->owner, value->member - 1);
}

static tn_status constrain(storage *s, tn_op *op) {
    for (const tn_use *use = op->operands; use < op->operands + op->operand_count; use++) {
        const tn_value *value = use->value, *copy = tn_use_private_copy(use);
        if (value->kind != TN_VALUE_RESULT && !tn_value_is_private_copy(value) &&
            !is_null(op->function, value))
            TN_TRY(relate(s, s->sets.elsewhere, TN_COPIES, value->id));
        if (copy) {
            bool goes = tn_is_erased(s->rewrite, op) || is_dropped_copy(s->rewrite, copy);
            TN_TRY(relate(s, goes ? value->id : s->sets.elsewhere, TN_COPIES, copy->id));
        }
        if (use->access == TN_ACCESS_WRITE && tn_is_erased(s->rewrite, op))
            TN_TRY(constrain_write(s, use));
        if (use->access == TN_ACCESS_DEEP && tn_is_erased(s->rewrite, op))
            TN_TRY(constrain_deep_write(s, use));
    }
    for (uint32_t i = 0; i < op->result_count; i++)
        TN_TRY(constrain_result(s, op, &op->results[i]));
    return TN_OK;
}

// ---- Erased operations

static bool has_known_effects(const tn_op *op) {
    bool is_known = tn_op_allocates(op) || tn_op_is_pure(op) || tn_op_is_count(op) ||
                    tn_op_is_debug(op) || op->kind == TN_KIND_CHOICE || op->kind == TN_KIND_FOR ||
                    op->kind == TN_KIND_YIELD;
    for (uint32_t i = 0; i < op->operand_count; i++)
        is_known |= tn_access_is_exact(op->operands[i].access);
    return is_known && !tn_op_successor_count(op);
}

// Whether something relies on `op` without being in the use lists of its results.
static bool is_required(const tn_rewrite *r, const tn_op *op) {
    const tn_op *parent = tn_region_owner(op->block->region);
    for (uint32_t i = 0; i < op->result_count; i++)
        if (op->results[i].flags & TN_VALUE_PINNED)
            return true;
    if (op->flags & TN_OP_STAYS || (op->kind == TN_KIND_YIELD && !tn_is_erased(r, parent)))
        return true;
    // An unknown operation may require the last one in its region, or a nest of loops.
    const tn_op *outer = parent;
    while (op->kind == TN_KIND_FOR && outer && outer->kind == TN_KIND_FOR)
        outer = tn_region_owner(outer->block->region);
    return outer && !tn_kind_is_structured(outer->kind) && (op->kind == TN_KIND_FOR || !op->next) &&
           !tn_op_is_debug(op);
}

// Releasing anything but a counted object may run a finalizer.
static bool counts_other_storage(const storage *s, const tn_op *count) {
    const tn_indices *places = tn_places_of(&s->sets, tn_op_input(count, 0)->id);
    TN_EACH (place, *places)
        if (s->sets.objects.items[tn_object_at(*place)].is_counted)
            return false;
    return places->count > 0;
}

static bool frees_other_family(const storage *s, const tn_use *use) {
    TN_EACH (place, *tn_places_of(&s->sets, use->value->id)) {
        const tn_op *maker = s->sets.objects.items[tn_object_at(*place)].maker;
        if (use->access == TN_ACCESS_FREE && maker && !tn_families_agree(maker, use->owner))
            return true;
    }
    return false;
}

static tn_status check_erased(const storage *s, const tn_op *op) {
    const tn_rewrite *r = s->rewrite;
    const tn_op *parent = tn_region_owner(op->block->region);
    if (tn_is_erased(r, parent) && parent->storage.is_self_contained)
        return TN_OK;
    if (!has_known_effects(op))
        return tn_refuse(r, op, "this was erased, but may have an effect");
    if (is_required(r, op))
        return tn_refuse(r, op, "this was erased, but another operation may require it");
    if (tn_op_allocates(op) && r->function->traits.is_watched)
        return tn_refuse(r, op, "a sanitizer may report on this allocation");
    if (op->operand_count && frees_other_family(s, op->operands))
        return tn_refuse(r, op, "this is of another family than the allocation");
    uint32_t held = s->written_through[op->id];
    bool reaches_elsewhere = (held != TN_NONE && tn_may_point_to(&s->sets, held, TN_ELSEWHERE)) ||
                             (tn_op_is_count(op) && counts_other_storage(s, op));
    for (const tn_use *use = op->operands; use < op->operands + op->operand_count; use++)
        reaches_elsewhere |= (tn_access_changes(use->access) || tn_op_is_count(op)) &&
                             tn_may_point_to(&s->sets, use->value->id, TN_ELSEWHERE);
    return reaches_elsewhere
               ? tn_refuse(r, op, "this was erased, but may write or free storage that stays")
               : TN_OK;
}

// ---- Operations that stay

// An erased allocation has succeeded.
static tn_status is_answer(const tn_rewrite *r, const tn_op *test, const tn_value *answer,
                           bool *out) {
    *out = false;
    if (!test || (test->kind != TN_KIND_EQUAL && test->kind != TN_KIND_UNEQUAL) ||
        tn_type_of(r->function, test->results).kind != TN_TYPE_BOOLEAN)
        return TN_OK;
    tn_value *expected;
    TN_TRY(tn_constant_boolean(r->function, test->kind == TN_KIND_UNEQUAL, &expected));
    for (uint32_t i = 0; i < 2; i++) {
        const tn_op *allocation = tn_value_op(tn_op_input(test, i));
        *out |= answer == expected && tn_is_erased(r, allocation) &&
                allocation->storage.place == TN_ON_HEAP &&
                tn_op_input(test, 1 - i)->flags & TN_VALUE_NULL;
    }
    return TN_OK;
}

static tn_status check_kept(const tn_rewrite *r, const tn_op *op) {
    for (uint32_t i = 0; i < op->operand_count; i++) {
        const tn_use *use = &op->operands[i];
        const tn_value *new = tn_new_input(r, op, i);
        bool is_right = new == use->value || use->mode == TN_MODE_DEBUG;
        if (new && is_dropped_copy(r, new) && use->mode != TN_MODE_DEBUG)
            return tn_refuse(r, op, "this uses a private copy that was dropped");
        if (!is_right && new)
            TN_TRY(is_answer(r, tn_value_op(use->value), new, &is_right));
        // Without a name for the copy, the region would go on to use the original.
        else if (!is_right && use->access == TN_ACCESS_PRIVATE)
            is_right = tn_is_erased(r, tn_value_op(use->value)) || is_dropped_copy(r, use->value);
        if (!is_right)
            return tn_refuse(r, op, "this now has another operand");
    }
    return TN_OK;
}

tn_status tn_check_storage(const tn_rewrite *r) {
    storage s = {r};
    tn_op *root = r->function->root;
    TN_TRY(tn_points_to_init(r->function->value_count, r->arena, &s.sets));
    TN_NEW_NONE(r->arena, s.written_through, r->function->op_count);
    for (tn_op *op = root; (op = tn_walk_next(op));)
        TN_TRY(constrain(&s, op));
    TN_TRY(tn_points_to_solve(&s.sets));
    if (s.sets.budget <= 0)
        return tn_check_give_up(r->checker, tn_op_position(root),
                                "its pointers may point to too many places");
    for (const tn_op *op = root; tn_is_undisputed(r) && (op = tn_walk_next(op));)
        TN_TRY(tn_is_erased(r, op) ? check_erased(&s, op) : check_kept(r, op));
    return TN_OK;
}
