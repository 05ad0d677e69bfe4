// Temporaries with more to them than their bytes: those that have a destructor, or that grow.
//
// Each of their slots keeps a count, so the last release is known. When such an object outgrows its
// slot the header stays, and its data moves to an overflow object on the heap, which the allocator
// makes as it would have made the object itself.
#include "pass/temporaries/temporaries.h"

// Gives a place that runs only if `condition` holds.
static tn_status build_if(tn_place place, tn_value *condition, tn_value *slot, tn_place *inside) {
    tn_value *unused;
    TN_TRY(tn_build_offset(place, slot, 0, &unused));
    return tn_edit_guard(unused->op, condition, NULL, inside);
}

static tn_status word_address(const tn_temporary *t, tn_place place, tn_value *header,
                              tn_header_word word, tn_value **out) {
    uint32_t number = tn_header_find(&t->op->role->shape, word);
    return tn_build_offset(place, header, number * TN_WORD_BYTES, out);
}

static tn_type type_of_word(tn_header_word word) {
    return tn_word_type(word == TN_WORD_DATA ? TN_TYPE_POINTER : TN_TYPE_INTEGER);
}

static tn_status load_word(const tn_temporary *t, tn_place place, tn_value *header,
                           tn_header_word word, tn_value **out) {
    TN_TRY(word_address(t, place, header, word, out));
    return tn_build_load(place, type_of_word(word), *out, out);
}

static tn_status store_word(const tn_temporary *t, tn_place place, tn_value *header,
                            tn_header_word word, tn_value *value) {
    tn_value *address;
    TN_TRY(word_address(t, place, header, word, &address));
    return tn_build_store(place, type_of_word(word), value, address);
}

static tn_status load_pointer(tn_place place, tn_value *address, tn_value **out) {
    return tn_build_load(place, tn_word_type(TN_TYPE_POINTER), address, out);
}

static tn_status store_pointer(tn_place place, tn_value *pointer, tn_value *address) {
    return tn_build_store(place, tn_word_type(TN_TYPE_POINTER), pointer, address);
}

// ---- The last release

// A destructor takes the data, and may also take the size and a null pointer.
static tn_status run_destructor(const tn_temporary *t, tn_value *slot, tn_place place) {
    tn_value *data, *size, *null;
    TN_TRY(tn_constant_null(t->op->function, &null));
    TN_TRY(load_word(t, place, slot, TN_WORD_DATA, &data));
    TN_TRY(load_word(t, place, slot, TN_WORD_SIZE, &size));
    return TN_BUILD_FUNCTION_CALL(place, t->allocation.destructor, t->op, data, size, null);
}

// An overflow object has the same destructor, and runs that itself.
tn_status tn_end_object(const tn_temporary *t, uint32_t number, tn_op *release, tn_value *is_last,
                        tn_place place) {
    tn_value *slot = t->slots[number], *overflow, *is_null;
    TN_TRY(build_if(place, is_last, slot, &place));
    if (t->grows) {
        TN_TRY(load_pointer(place, t->overflows[number], &overflow));
        TN_TRY(tn_build_compute(place, TN_IS_SAME, overflow, NULL, 0, &is_null));
        TN_TRY(tn_build_count(place, release, overflow, &release));
        TN_TRY(tn_edit_guard(release, is_null, NULL, &place));
    }
    return t->has_work ? run_destructor(t, slot, place) : TN_OK;
}

// ---- Growing

static tn_status move_to_heap(const tn_temporary *t, uint32_t number, tn_place place) {
    tn_value *slot = t->slots[number], *size, *from, *to;
    tn_op *allocation;
    TN_TRY(load_word(t, place, slot, TN_WORD_SIZE, &size));
    TN_TRY(tn_build_copy(place, t->op, &allocation));
    TN_TRY(tn_edit_set_operand(&allocation->operands[t->op->role->shape.size_operand], size));
    TN_TRY(load_word(t, place, slot, TN_WORD_DATA, &from));
    TN_TRY(load_word(t, place, allocation->results, TN_WORD_DATA, &to));
    TN_TRY(TN_BUILD_CALL(place, TN_CALL_COPY_BYTES, to, from, size));
    return store_pointer(place, allocation->results, t->overflows[number]);
}

// Puts in `target` what the runtime is to resize in the slot's stead: its overflow object, or null.
static tn_status redirect(const tn_temporary *t, uint32_t number, tn_value *size, tn_value *target,
                          tn_place place) {
    tn_value *overflow, *is_null, *is_large, *must_move;
    tn_place moving;
    TN_TRY(load_pointer(place, t->overflows[number], &overflow));
    TN_TRY(tn_build_compute(place, TN_IS_SAME, overflow, NULL, 0, &is_null));
    TN_TRY(tn_build_compute(place, TN_IS_ABOVE, size, NULL, t->capacity, &is_large));
    TN_TRY(tn_build_compute(place, TN_AND, is_null, is_large, 0, &must_move));
    TN_TRY(build_if(place, must_move, t->slots[number], &moving));
    TN_TRY(move_to_heap(t, number, moving));
    place = tn_before(place.before);
    TN_TRY(load_pointer(place, t->overflows[number], &overflow));
    return store_pointer(place, overflow, target);
}

//     target = %object is a slot ? its overflow object, made now if %size needs one : %object
//     %data = target ? resize(target, %size) : the slot's own data
//     if %object is a slot: put %data and %size in its header
tn_status tn_guard_resize(tn_op *resize, const tn_temporary_list *seen) {
    tn_value *object = tn_op_input(resize, 0), *size = tn_op_input(resize, 1);
    tn_value *target, *is_slot, *chosen, *is_null, *own_data;
    tn_op *next = resize->next;
    tn_place inside;
    TN_TRY(tn_build_slot(tn_before(seen->items[0]->home->first), NULL,
                         tn_word_type(TN_TYPE_POINTER).layout, &target));
    TN_TRY(store_pointer(tn_before(resize), object, target));
    TN_EACH (t, *seen) {
        for (uint32_t i = 0; i < (*t)->slot_count; i++) {
            tn_value *slot = (*t)->slots[i];
            TN_TRY(tn_build_compute(tn_before(resize), TN_IS_SAME, object, slot, 0, &is_slot));
            TN_TRY(build_if(tn_before(resize), is_slot, slot, &inside));
            TN_TRY(redirect(*t, i, size, target, inside));
            TN_TRY(build_if(tn_before(next), is_slot, slot, &inside));
            TN_TRY(store_word(*t, inside, slot, TN_WORD_DATA, resize->results));
            TN_TRY(store_word(*t, inside, slot, TN_WORD_SIZE, size));
        }
    }
    TN_TRY(load_pointer(tn_before(resize), target, &chosen));
    TN_TRY(tn_edit_set_operand(resize->operands, chosen));
    TN_TRY(tn_build_compute(tn_before(resize), TN_IS_SAME, chosen, NULL, 0, &is_null));
    TN_TRY(tn_build_offset(tn_before(resize), object, tn_data_offset(seen->items[0]), &own_data));
    return tn_edit_guard(resize, is_null, own_data, &inside);
}
