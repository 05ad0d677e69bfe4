// Puts the chosen temporaries in their slots.
#include "pass/temporaries/temporaries.h"

// The count of a slot that nothing uses. No run of releases gets from here to zero.
#define UNUSED ((int64_t)1 << 62)

// A count that may see more slots than this is left to the runtime, which the header serves.
enum { MAX_GUARDS = 6 };

// ---- Slots

static tn_status store_word(tn_place place, tn_value *value, tn_type_kind kind, tn_value *address) {
    return tn_build_store(place, tn_word_type(kind), value, address);
}

static tn_status store_number(tn_place place, int64_t number, tn_value *address) {
    tn_value *value;
    TN_TRY(tn_constant_integer(place.before->function, number, &value));
    return store_word(place, value, TN_TYPE_INTEGER, address);
}

// Slots come first in their block, and what sets them up comes after all slots.
static tn_status make_slots(tn_temporary *t, tn_place start, tn_place after_slots) {
    uint32_t word = tn_header_find(&t->op->role->shape, TN_WORD_COUNT);
    for (uint32_t i = 0; i < t->slot_count; i++) {
        TN_TRY(tn_build_slot(start, t->op, t->layout, &t->slots[i]));
        if (!t->keeps_count)
            continue;
        if (t->grows)
            TN_TRY(
                tn_build_slot(start, NULL, tn_word_type(TN_TYPE_POINTER).layout, &t->overflows[i]));
        if (word == TN_NONE) {
            TN_TRY(tn_build_slot(start, NULL, tn_word_type(TN_TYPE_INTEGER).layout, &t->counts[i]));
        } else {
            TN_TRY(TN_BUILD_CALL(after_slots, TN_CALL_BEGIN, t->slots[i]));
            TN_TRY(tn_build_offset(after_slots, t->slots[i], word * TN_WORD_BYTES, &t->counts[i]));
        }
        TN_TRY(store_number(after_slots, UNUSED, t->counts[i]));
    }
    return TN_OK;
}

// A compiler takes the bytes of a new slot to be undefined, and drops any path that branches on
// them. Those of an allocator that it does not know are only arbitrary. Zeros let a small slot stay
// in registers.
static tn_status define_bytes(const tn_temporary *t, tn_value *slot, tn_place place) {
    enum { MAX_ZEROS = 128 };
    tn_value *address;
    if (t->capacity > MAX_ZEROS)
        return TN_BUILD_CALL(place, TN_CALL_FREEZE, slot);
    for (uint32_t offset = 0; offset < t->capacity; offset += TN_WORD_BYTES) {
        TN_TRY(tn_build_offset(place, slot, tn_data_offset(t) + offset, &address));
        TN_TRY(store_number(place, 0, address));
    }
    return TN_OK;
}

// Does in a slot what the allocator does in its block.
static tn_status start_object(const tn_temporary *t, uint32_t number, tn_place place) {
    const tn_heap_shape *shape = &t->op->role->shape;
    tn_value *slot = t->slots[number], *address, *data;
    TN_TRY(TN_BUILD_CALL(place, TN_CALL_BEGIN, slot));
    if (!shape->is_undefined)
        TN_TRY(define_bytes(t, slot, place));
    if (t->keeps_count && !tn_is_counted(t))
        TN_TRY(store_number(place, UNUSED + 1, t->counts[number]));
    if (t->grows) {
        TN_TRY(tn_constant_null(t->op->function, &data));
        TN_TRY(store_word(place, data, TN_TYPE_POINTER, t->overflows[number]));
    }
    for (uint32_t i = 0; i < shape->header.count; i++) {
        TN_TRY(tn_build_offset(place, slot, i * TN_WORD_BYTES, &address));
        switch ((tn_header_word)shape->header.items[i]) {
        case TN_WORD_ZERO: TN_TRY(store_number(place, 0, address)); break;
        case TN_WORD_COUNT: TN_TRY(store_number(place, UNUSED + 1, address)); break;
        case TN_WORD_SIZE:
            TN_TRY(store_word(place, tn_op_input(t->op, shape->size_operand), TN_TYPE_INTEGER,
                              address));
            break;
        case TN_WORD_DATA:
            TN_TRY(tn_build_offset(place, slot, tn_data_offset(t), &data));
            TN_TRY(store_word(place, data, TN_TYPE_POINTER, address));
            break;
        }
    }
    return TN_OK;
}

// ---- Allocations

// Makes `*all`, which may be NULL, true only if `next` is too.
static tn_status require(tn_place place, tn_value **all, tn_value *next) {
    if (*all)
        return tn_build_compute(place, TN_AND, *all, next, 0, all);
    *all = next;
    return TN_OK;
}

// Each extent is tested alone too, so that their product cannot have wrapped round.
static tn_status test_size(tn_temporary *t) {
    const tn_allocation *allocation = &t->allocation;
    tn_place place = tn_before(t->op);
    int64_t limit = (int64_t)(t->capacity / allocation->bytes);
    tn_value *product = NULL, *is_small;
    for (uint32_t i = 0; i < allocation->extent_count; i++) {
        tn_value *extent = allocation->extents[i];
        TN_TRY(tn_build_compute(place, TN_IS_AT_MOST, extent, NULL, limit, &is_small));
        TN_TRY(require(place, &t->fits, is_small));
        if (product)
            TN_TRY(tn_build_compute(place, TN_MULTIPLY, product, extent, 0, &extent));
        product = extent;
    }
    if (allocation->extent_count < 2)
        return TN_OK;
    TN_TRY(tn_build_compute(place, TN_IS_AT_MOST, product, NULL, limit, &is_small));
    return require(place, &t->fits, is_small);
}

static tn_status take_slot(const tn_temporary *t, uint32_t number) {
    tn_place place = tn_before(t->op);
    tn_value *condition = t->fits, *result = t->slots[number], *count, *is_free;
    if (t->keeps_count) {
        TN_TRY(tn_build_load(place, tn_word_type(TN_TYPE_INTEGER), t->counts[number], &count));
        TN_TRY(tn_build_compute(place, TN_IS_EQUAL, count, NULL, UNUSED, &is_free));
        TN_TRY(require(place, &condition, is_free));
    }
    if (!t->allocation.is_raw)
        TN_TRY(tn_build_view(place, t->op, t->layout, result, &result));
    if (condition)
        TN_TRY(tn_edit_guard(t->op, condition, result, &place));
    if (t->allocation.is_raw)
        TN_TRY(start_object(t, number, place));
    if (condition)
        return TN_OK;
    TN_TRY(tn_edit_replace(t->op->function, t->op->results, result));
    return tn_edit_erase(t->op);
}

// ---- Frees and counts

// A free or a count, or an allocation, and what is to be done with it.
typedef struct change {
    tn_op *op;
    tn_temporary_list seen; // The temporaries whose slots it may be given.
    bool sees_heap;
    tn_temporary *made;
} change;

static tn_status skip_for_slot(const change *c, const tn_temporary *t, uint32_t number) {
    tn_op *op = c->op;
    tn_value *pointer = tn_freed_or_counted(op)->value, *is_slot = t->fits, *count, *is_last;
    tn_place place = tn_before(op);
    if (t->allocation.is_raw)
        TN_TRY(tn_build_compute(place, TN_IS_SAME, pointer, t->slots[number], 0, &is_slot));
    TN_TRY(tn_edit_guard(op, is_slot, pointer, &place));
    if (!t->keeps_count)
        return TN_OK;
    if (!tn_op_is_count(op))
        return store_number(place, UNUSED, t->counts[number]);
    int64_t amount = op->kind == TN_KIND_RETAIN ? op->amount : -(int64_t)op->amount;
    // A later run of tenure takes an atomic access for a possible release. Without one it could
    // move the runtime's counts of this object past this one.
    TN_TRY(t->is_counted_elsewhere
               ? tn_build_load_count(place, t->counts[number], &count)
               : tn_build_load(place, tn_word_type(TN_TYPE_INTEGER), t->counts[number], &count));
    TN_TRY(tn_build_compute(place, TN_ADD, count, NULL, amount, &count));
    TN_TRY(store_word(place, count, TN_TYPE_INTEGER, t->counts[number]));
    if (amount > 0 || !(t->grows || t->has_work))
        return TN_OK;
    TN_TRY(tn_build_compute(place, TN_IS_EQUAL, count, NULL, UNUSED, &is_last));
    return tn_end_object(t, number, op, is_last, place);
}

static tn_status apply(tn_temporaries *all, const change *c) {
    tn_op *op = c->op;
    for (uint32_t i = 0; c->made && i < c->made->slot_count; i++)
        TN_TRY(take_slot(c->made, i));
    if (c->made)
        return TN_OK;
    if (op->storage.resizes)
        return tn_guard_resize(op, &c->seen);
    if (tn_op_is_count(op))
        TN_TRY(TN_REMARK(
            all->pass, c->sees_heap ? TN_REASON_STACK_COUNT_SKIPPED : TN_REASON_STACK_COUNT_ERASED,
            op));
    if (c->sees_heap) {
        TN_EACH (t, c->seen)
            for (uint32_t i = 0; i < (*t)->slot_count; i++)
                TN_TRY(skip_for_slot(c, *t, i));
        return TN_OK;
    }
    if (tn_op_is_count(op))
        all->pass->counters[op->kind == TN_KIND_RETAIN ? TN_RETAINS_ERASED : TN_RELEASES_ERASED]++;
    if (op->result_count && op->results->uses)
        TN_TRY(tn_edit_replace(op->function, op->results, tn_op_input(op, 0)));
    return tn_edit_erase(op);
}

bool tn_can_guard_count(const tn_temporaries *all, const tn_op *op) {
    uint32_t slot_count = 0;
    TN_MEMBERS (object, &all->escape, tn_targets(&all->escape, tn_op_input(op, 0))) {
        const tn_temporary *t = all->of_object[object];
        slot_count += t && t->object == object ? t->slot_count : 0;
    }
    return !slot_count || (slot_count <= MAX_GUARDS && tn_can_guard(op) &&
                           tn_type_of(op->function, tn_op_input(op, 0)).kind == TN_TYPE_POINTER);
}

// Leaves `out->seen` empty if the operation stays as it is.
static tn_status plan_free_or_count(tn_temporaries *all, const tn_use *use, change *out) {
    const tn_op *op = use->owner, *last_slot = all->last_entry_slot;
    TN_MEMBERS (object, &all->escape, tn_targets(&all->escape, use->value)) {
        tn_temporary *t = all->of_object[object];
        bool is_seen = t && t->slot_count && t->object == object &&
                       tn_is_counted(t) == (use->access != TN_ACCESS_FREE);
        // No temporary has been made yet.
        if (is_seen && t->allocation.is_raw && last_slot && op->block == last_slot->block &&
            op->order < last_slot->order)
            is_seen = false;
        if (is_seen)
            TN_PUSH(all->arena, out->seen, t);
        out->sees_heap |= object != TN_OBJECT_NULL && !(is_seen && tn_is_always_on_stack(t));
    }
    if (tn_op_is_count(op) && out->sees_heap && !tn_can_guard_count(all, op))
        out->seen.count = 0;
    return TN_OK;
}

// ---- The function

static bool may_reach_slot(const tn_temporaries *all, const tn_op *op) {
    const tn_escape *escape = &all->escape;
    uint64_t reached[TN_MAX_OBJECTS / 64] = {0};
    for (uint32_t i = 0; i < op->operand_count; i++)
        for (uint32_t word = 0; word < escape->words; word++)
            reached[word] |= tn_targets(escape, tn_op_input(op, i))[word];
    tn_set_close(escape, reached);
    TN_MEMBERS (object, escape, reached)
        if (all->of_object[object] && all->of_object[object]->slot_count)
            return true;
    return false;
}

static tn_status end_lifetimes(const tn_temporaries *all, tn_op *exit) {
    TN_EACH (t, all->list)
        for (uint32_t i = 0; i < TN_MAX_SLOTS; i++)
            if (t->slots[i] && t->allocation.is_raw)
                TN_TRY(TN_BUILD_CALL(tn_before(exit), TN_CALL_END, t->slots[i]));
    return TN_OK;
}

tn_status tn_move_to_stack(tn_temporaries *all) {
    enum { MAX_EXITS = 16 }; // Lifetimes end at each, so that inlined copies can share the stack.
    tn_function *function = all->pass->function;
    TN_VEC(change) changes = {0};
    tn_ops exits = {0};
    tn_temporary *next = all->list.items;
    for (tn_op *op = function->root; (op = tn_walk_next(op));) {
        change c = {op, .made = op->storage.is_sized ? next++ : NULL};
        if (!c.made && tn_freed_or_counted(op))
            TN_TRY(plan_free_or_count(all, tn_freed_or_counted(op), &c));
        if (op->storage.resizes)
            TN_TRY(plan_free_or_count(all, op->operands, &c));
        if (c.seen.count || (c.made && c.made->slot_count))
            TN_PUSH(all->arena, changes, c);
        if (op->exit.tail == TN_TAIL_ALLOWED && (!c.seen.count || c.sees_heap) &&
            may_reach_slot(all, op))
            TN_TRY(tn_edit_set_attribute(op, TN_ATTRIBUTE_NO_TAIL));
        if (op->kind == TN_KIND_RETURN)
            TN_PUSH(all->arena, exits, op);
    }
    tn_op *after_slots =
        all->last_entry_slot ? all->last_entry_slot->next : function->root->regions->first->first;
    TN_EACH (t, all->list) {
        if (!t->slot_count)
            continue;
        TN_TRY(make_slots(t, tn_before(t->home->first), tn_before(after_slots)));
        TN_TRY(test_size(t));
    }
    for (uint32_t i = 0; i < exits.count && exits.count <= MAX_EXITS; i++)
        TN_TRY(end_lifetimes(all, exits.items[i]));
    // A guard splits its block, which takes time for all that follows it there.
    while (changes.count)
        TN_TRY(apply(all, &TN_POP(changes)));
    return TN_OK;
}
