#include "descriptor.h"

view tn_view_load(emitter *e, ir_value descriptor, int rank, element of) {
    view array = {.rank = rank};
    array.base = tn_emit_load(e, tn_emit_pointer_type(e), descriptor, AT_BASE);
    array.size = of.size ? tn_emit_number(e, of.size) : tn_emit_load_number(e, descriptor, AT_SIZE);
    for (int i = 0; i < rank; i++) {
        array.lower[i] = tn_emit_load_number(e, descriptor, dimension_at(i) + AT_LOWER);
        array.extent[i] = tn_emit_load_number(e, descriptor, dimension_at(i) + AT_EXTENT);
        array.stride[i] = tn_emit_load_number(e, descriptor, dimension_at(i) + AT_STRIDE);
    }
    return array;
}

void tn_view_store(emitter *e, const view *array, ir_value descriptor) {
    tn_emit_store(e, array->base, descriptor, AT_BASE);
    tn_emit_store(e, array->size, descriptor, AT_SIZE);
    for (int i = 0; i < array->rank; i++) {
        tn_emit_store(e, array->lower[i], descriptor, dimension_at(i) + AT_LOWER);
        tn_emit_store(e, array->extent[i], descriptor, dimension_at(i) + AT_EXTENT);
        tn_emit_store(e, array->stride[i], descriptor, dimension_at(i) + AT_STRIDE);
    }
}

void tn_descriptor_establish(emitter *e, ir_value descriptor, int rank, element of, int attribute) {
    view empty = {.rank = rank, .base = tn_emit_null(e), .size = tn_emit_number(e, of.size)};
    for (int i = 0; i < rank; i++)
        empty.lower[i] = empty.extent[i] = empty.stride[i] = tn_emit_number(e, 0);
    tn_view_store(e, &empty, descriptor);
    tn_emit_store(e, tn_emit_integer(e, 32, DESCRIPTOR_VERSION), descriptor, AT_VERSION);
    tn_emit_store(e, tn_emit_integer(e, 8, rank), descriptor, AT_RANK);
    tn_emit_store(e, tn_emit_integer(e, 8, of.code), descriptor, AT_CODE);
    tn_emit_store(e, tn_emit_integer(e, 8, attribute), descriptor, AT_ATTRIBUTE);
    tn_emit_store(e, tn_emit_integer(e, 8, of.type ? EXTRA_ADDENDUM : 0), descriptor, AT_EXTRA);
    if (of.type)
        tn_emit_store(e, of.type, descriptor, dimension_at(rank));
}

ir_value tn_descriptor_byte(emitter *e, ir_value descriptor, int64_t offset) {
    return tn_emit_load(e, LLVMInt8TypeInContext(e->llvm), descriptor, offset);
}

ir_value tn_descriptor_is_allocatable(emitter *e, ir_value descriptor) {
    return COMPARE(e, EQ, tn_descriptor_byte(e, descriptor, AT_ATTRIBUTE),
                   tn_emit_integer(e, 8, ATTRIBUTE_ALLOCATABLE));
}

view tn_view_packed(emitter *e, ir_value base, ir_value size, const view *shape) {
    view packed = *shape;
    packed.base = base;
    packed.size = size;
    for (int i = 0; i < shape->rank; i++)
        packed.stride[i] = i ? BINARY(e, Mul, packed.stride[i - 1], packed.extent[i - 1]) : size;
    return packed;
}

view tn_view_run(emitter *e, ir_value base, ir_value size, ir_value count) {
    return (view){1, base, size, {tn_emit_number(e, 1)}, {count}, {size}};
}

view tn_view_spread(emitter *e, const view *source, const view *shape) {
    if (source->rank > 0)
        return *source;
    view spread = *shape;
    spread.base = source->base;
    spread.size = source->size;
    for (int i = 0; i < shape->rank; i++)
        spread.stride[i] = tn_emit_number(e, 0);
    return spread;
}

ir_value tn_view_count(emitter *e, const view *array) {
    ir_value count = tn_emit_number(e, 1);
    for (int i = 0; i < array->rank; i++)
        count = BINARY(e, Mul, count, array->extent[i]);
    return count;
}

ir_value tn_view_bytes(emitter *e, const view *array) {
    return BINARY(e, Mul, tn_view_count(e, array), array->size);
}

ir_value tn_view_is_packed(emitter *e, const view *array) {
    view packed = tn_view_packed(e, array->base, array->size, array);
    ir_value all = tn_emit_integer(e, 1, true);
    for (int i = 0; i < array->rank; i++)
        all = BINARY(e, And, all, COMPARE(e, EQ, array->stride[i], packed.stride[i]));
    return all;
}

ir_value tn_view_same_extents(emitter *e, const view *a, const view *b) {
    ir_value all = tn_emit_integer(e, 1, true);
    for (int i = 0; i < b->rank; i++)
        all = BINARY(e, And, all, COMPARE(e, EQ, a->extent[i], b->extent[i]));
    return all;
}

nest tn_nest_open(emitter *e, const view *shape, int first) {
    nest made = {.first = first, .rank = shape->rank};
    for (int i = shape->rank - 1; i >= first; i--)
        made.loops[i] = tn_emit_loop(e, shape->extent[i]);
    return made;
}

ir_value tn_nest_address(emitter *e, const nest *loops, const view *array) {
    ir_value address = array->base;
    for (int i = loops->rank - 1; i >= loops->first; i--)
        address =
            tn_emit_offset(e, address, BINARY(e, Mul, loops->loops[i].index, array->stride[i]));
    return address;
}

void tn_nest_close(emitter *e, const nest *loops) {
    for (int i = loops->first; i < loops->rank; i++)
        tn_emit_end_loop(e, loops->loops[i]);
}
