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

// `allocation` is NULL for a word that goes with a slot.
static tn_status make_slot(const tn_temporary *t, tn_op *allocation, tn_layout layout,
                           tn_op *after_slots, tn_value **out) {
    if (!t->area)
        return tn_build_slot(tn_before(t->home->first), allocation, layout, out);
    uint32_t offset = (uint32_t)tn_align_up(t->area->used, layout.align);
    t->area->used = offset + layout.size;
    assert(t->area->used <= t->area->bytes);
    tn_edit slot = {TN_EDIT_SLOT, allocation, {t->area->address}, offset, .type.layout = layout};
    return tn_build_edit(tn_before(after_slots), slot, out);
}

// Fixed slots come first in their block, and what sets them up comes after all of them.
static tn_status make_slots(tn_temporary *t, tn_op *after_slots) {
    uint32_t word = tn_header_find(&t->op->role->shape, TN_WORD_COUNT);
    tn_layout word_layout = tn_word_type(TN_TYPE_INTEGER).layout;
    for (uint32_t i = 0; i < t->slot_count; i++) {
        TN_TRY(make_slot(t, t->op, t->layout, after_slots, &t->slots[i]));
        if (!t->keeps_count)
            continue;
        if (t->grows)
            TN_TRY(make_slot(t, NULL, word_layout, after_slots, &t->overflows[i]));
        if (word == TN_NONE)
            TN_TRY(make_slot(t, NULL, word_layout, after_slots, &t->counts[i]));
        if (word != TN_NONE && !t->area)
            TN_TRY(TN_BUILD_CALL(tn_before(after_slots), TN_CALL_BEGIN, t->slots[i]));
        if (word != TN_NONE)
            TN_TRY(tn_build_offset(tn_before(after_slots), t->slots[i], word * TN_WORD_BYTES,
                                   &t->counts[i]));
        TN_TRY(store_number(tn_before(after_slots), UNUSED, t->counts[i]));
        if (t->area)
            TN_TRY(tn_edit_guard(after_slots->previous, t->area->is_refused, NULL, &(tn_place){0}));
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
    // A part of an area has no lifetime of its own. A barrier keeps the accesses to its old object
    // and its new one apart, whatever their types say, and leaves its bytes arbitrary.
    TN_TRY(TN_BUILD_CALL(place, t->area ? TN_CALL_BARRIER : TN_CALL_BEGIN, slot));
    if (!shape->is_undefined && !t->area)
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
    // In an area that was refused, every slot counts as in use.
    if (t->keeps_count && t->area) {
        tn_value *zero;
        TN_TRY(tn_constant_integer(t->op->function, 0, &zero));
        TN_TRY(tn_edit_guard(count->op, t->area->is_refused, zero, &place));
        place = tn_before(t->op);
    } else if (t->area) {
        TN_TRY(require(place, &condition, t->area->is_granted));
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

static tn_status take_area(tn_area *area, tn_op *start, const tn_ops *exits) {
    tn_edit call = {TN_EDIT_CALL, .number = TN_CALL_TAKE_AREA, .constant = area->bytes};
    TN_TRY(tn_build_edit(tn_before(start), call, &area->address));
    TN_TRY(
        tn_build_compute(tn_before(start), TN_IS_OTHER, area->address, NULL, 0, &area->is_granted));
    TN_TRY(
        tn_build_compute(tn_before(start), TN_IS_SAME, area->address, NULL, 0, &area->is_refused));
    call.number = TN_CALL_GIVE_AREA;
    call.values[0] = area->address;
    TN_EACH (exit, *exits)
        TN_TRY(tn_build_edit(tn_before(*exit), call, NULL));
    return TN_OK;
}

tn_status tn_move_to_stack(tn_temporaries *all) {
    tn_function *function = all->pass->function;
    TN_VEC(change) changes = {0};
    tn_ops exits = {0};
    tn_temporary *next = all->list.items;
    tn_area area = {.bytes = TN_AREA_START + all->bytes, .used = TN_AREA_START};
    TN_EACH (t, all->list)
        t->area = all->has_area ? &area : NULL;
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
    TN_TRY(all->has_area ? take_area(&area, after_slots, &exits)
                         : tn_edit_set_attribute(function->root, TN_ATTRIBUTE_HOLDS_SLOTS));
    TN_EACH (t, all->list)
        if (t->slot_count)
            TN_TRY(make_slots(t, after_slots));
    TN_EACH (t, all->list)
        if (t->slot_count)
            TN_TRY(test_size(t));
    // A guard splits its block, which takes time for all that follows it there.
    while (changes.count)
        TN_TRY(apply(all, &TN_POP(changes)));
    return TN_OK;
}
