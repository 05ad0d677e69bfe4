#include "ir/format.h"

tn_type tn_type_of(const tn_function *function, const tn_value *value) {
    const tn_format *format = function->module->format;
    return format->decode_type ? format->decode_type(function, value) : (tn_type){0};
}

tn_layout tn_slot_layout(const tn_op *allocation) {
    const tn_format *format = allocation->function->module->format;
    return format->decode_slot ? format->decode_slot(allocation) : (tn_layout){0};
}

tn_layout tn_stored_layout(const tn_op *store) {
    const tn_format *format = store->function->module->format;
    return format->decode_store ? format->decode_store(store) : (tn_layout){0};
}

tn_status tn_constant_boolean(tn_function *function, bool truth, tn_value **out) {
    return function->module->format->make_integer(function, TN_TYPE_BOOLEAN, truth, out);
}

tn_status tn_constant_null(tn_function *function, tn_value **out) {
    return function->module->format->make_integer(function, TN_TYPE_POINTER, 0, out);
}

tn_status tn_constant_integer(tn_function *function, int64_t number, tn_value **out) {
    return function->module->format->make_integer(function, TN_TYPE_INTEGER, number, out);
}

bool tn_decode_integer(const tn_function *function, const tn_value *value, int64_t *out) {
    const tn_format *format = function->module->format;
    tn_text digits = format->integer_spelling ? format->integer_spelling(value) : (tn_text){0};
    size_t sign = tn_text_starts(digits, "-");
    uint32_t size =
        digits.size ? tn_text_number((tn_text){digits.data + sign, digits.size - sign}) : TN_NONE;
    *out = sign ? -(int64_t)size : size;
    return size != TN_NONE;
}

bool tn_decode_unsigned(const tn_function *function, const tn_value *value, uint64_t *out) {
    const tn_format *format = function->module->format;
    tn_text digits = format->integer_spelling ? format->integer_spelling(value) : (tn_text){0};
    *out = 0;
    for (size_t i = 0; i < digits.size; i++)
        if (!tn_is_digit(digits.data[i]) || __builtin_mul_overflow(*out, 10, out) ||
            __builtin_add_overflow(*out, digits.data[i] - '0', out))
            return false;
    return digits.size;
}

bool tn_constant_is_number(const tn_function *function, const tn_value *constant) {
    const tn_format *format = function->module->format;
    tn_text spelling = format->integer_spelling ? format->integer_spelling(constant) : (tn_text){0};
    return (spelling.size && (tn_is_digit(*spelling.data) || *spelling.data == '-')) ||
           tn_text_is(spelling, "true") || tn_text_is(spelling, "false");
}

bool tn_decode_allocation(const tn_op *op, tn_allocation *out) {
    const tn_format *format = op->function->module->format;
    return format->decode_allocation && format->decode_allocation(op, out);
}

bool tn_decode_offset(const tn_op *view, uint32_t *bytes) {
    const tn_format *format = view->function->module->format;
    return format->decode_offset && format->decode_offset(view, bytes);
}

bool tn_call_fits(const tn_op *call, const tn_function *callee) {
    const tn_format *format = callee->module->format;
    return format->call_fits && format->call_fits(call, callee);
}

bool tn_decode_array(const tn_function *function, const tn_value *value, tn_array_type *out) {
    const tn_format *format = function->module->format;
    return format->decode_array && format->decode_array(value, out);
}
