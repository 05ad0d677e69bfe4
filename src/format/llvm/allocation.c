// What a call of an allocator asks for.
#include "format/llvm/parser.h"

static uint32_t constant_at(const tn_op *op, uint32_t index) {
    const tn_value *value = tn_op_input(op, index);
    return value->kind == TN_VALUE_CONSTANT ? tn_text_number(value->name) : TN_NONE;
}

// Also true of an operand that the model leaves out. A constant does not keep its type.
static bool has_type(const tn_op *op, uint32_t index, const char *type) {
    if (index == TN_NONE)
        return true;
    const tn_value *value = tn_op_input(op, index);
    return value->kind == TN_VALUE_CONSTANT
               ? *type == 'i' || !tn_constant_is_number(op->function, value)
               : tn_text_is(tn_llvm_type_of(op->function, value), type);
}

// Slots, headers and comparisons are spelled for opaque pointers and sizes of 64 bits.
static bool has_plain_types(const tn_op *op) {
    const tn_llvm_module *module = op->function->module->format_data;
    const tn_heap_shape *shape = &op->role->shape;
    return module->layout.is_known && module->layout.pointer.size == TN_WORD_BYTES &&
           !module->layout.has_stack_space && tn_text_is(op->results->type, "ptr") &&
           has_type(op, shape->size_operand, "i64") && has_type(op, shape->count_operand, "i64") &&
           has_type(op, shape->old_operand, "ptr") && has_type(op, shape->text_operand, "ptr");
}

bool tn_llvm_decode_allocation(const tn_op *op, tn_allocation *out) {
    const tn_heap_shape *shape = &op->role->shape;
    uint32_t sized_by = shape->text_operand == TN_NONE ? shape->size_operand : shape->text_operand;
    if (sized_by == TN_NONE || !has_plain_types(op))
        return false;
    *out =
        (tn_allocation){.bytes = constant_at(op, sized_by), .align = shape->align, .is_raw = true};
    if (out->bytes == TN_NONE) {
        out->bytes = 1;
        out->extents[out->extent_count++] = tn_op_input(op, sized_by);
    }
    if (shape->count_operand != TN_NONE) {
        tn_value *count = tn_op_input(op, shape->count_operand);
        if (constant_at(op, shape->count_operand) != TN_NONE)
            out->bytes *= constant_at(op, shape->count_operand);
        else
            out->extents[out->extent_count++] = count;
    }
    out->align = TN_MAX(out->align, 1U << op->storage.align_log);
    if (shape->align_operand != TN_NONE)
        out->align = TN_MAX(out->align, constant_at(op, shape->align_operand));
    if (shape->destructor_operand != TN_NONE) {
        const tn_value *destructor = tn_op_input(op, shape->destructor_operand);
        tn_text name = destructor->name;
        out->has_destructor = !(destructor->flags & TN_VALUE_NULL);
        if (destructor->kind == TN_VALUE_CONSTANT && *name.data == '@')
            out->destructor = tn_map_get(op->function->symbols,
                                         tn_llvm_name(tn_llvm_lex(name.data, tn_text_end(name))));
        const tn_llvm_signature *signature = out->destructor ? out->destructor->format_data : NULL;
        if (signature && signature->count != 1 && signature->count != 3)
            out->destructor = NULL;
    }
    return true;
}
