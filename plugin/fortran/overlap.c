// Two views are apart if the ranges that they span are. Sections of one array may also interleave,
// as grid(1:2, :) and grid(9:10, :) do. Then the strides of the later dimensions are multiples of
// one period, and the earlier dimensions span ranges that are apart modulo that period.
#include "overlap.h"

// The bytes that the first dimensions of a view reach.
typedef struct span {
    ir_value start, width;
} span;

static ir_value magnitude(emitter *e, ir_value value) {
    return tn_emit_maximum(e, value, LLVMBuildNeg(e->builder, value, ""));
}

// `start` is relative to the view's base.
static span span_of(emitter *e, const view *array, int dimensions) {
    ir_value zero = tn_emit_number(e, 0);
    span made = {zero, array->size};
    for (int i = 0; i < dimensions && i < array->rank; i++) {
        ir_value last = BINARY(e, Sub, array->extent[i], tn_emit_number(e, 1));
        ir_value reach = BINARY(e, Mul, last, array->stride[i]);
        made.start = BINARY(e, Add, made.start, tn_emit_minimum(e, reach, zero));
        made.width = BINARY(e, Add, made.width, magnitude(e, reach));
    }
    return made;
}

// From the start of `a` to that of `b`, if their bases are `distance` apart.
static ir_value gap(emitter *e, ir_value distance, span a, span b) {
    return BINARY(e, Add, distance, BINARY(e, Sub, b.start, a.start));
}

static ir_value interleave_at(emitter *e, const view *a, const view *b, ir_value distance,
                              int split) {
    ir_value period = tn_emit_maximum(e, magnitude(e, a->stride[split]), tn_emit_number(e, 1));
    ir_value remainders = tn_emit_number(e, 0);
    for (int i = split; i < a->rank; i++) {
        if (i > split)
            remainders = BINARY(e, Or, remainders, BINARY(e, SRem, a->stride[i], period));
        remainders = BINARY(e, Or, remainders, BINARY(e, SRem, b->stride[i], period));
    }
    span first = span_of(e, a, split), second = span_of(e, b, split);
    ir_value phase = BINARY(e, SRem, gap(e, distance, first, second), period);
    ir_value is_negative = COMPARE(e, SLT, phase, tn_emit_number(e, 0));
    phase = SELECT(e, is_negative, BINARY(e, Add, phase, period), phase);
    ir_value starts_after = COMPARE(e, SGE, phase, first.width);
    ir_value ends_before = COMPARE(e, SLE, BINARY(e, Add, phase, second.width), period);
    return BINARY(e, And, IS_NULL(e, remainders), BINARY(e, And, starts_after, ends_before));
}

ir_value tn_views_are_apart(emitter *e, const view *a, const view *b) {
    LLVMTypeRef number = LLVMInt64TypeInContext(e->llvm);
    ir_value from = LLVMBuildPtrToInt(e->builder, a->base, number, "");
    ir_value distance = BINARY(e, Sub, LLVMBuildPtrToInt(e->builder, b->base, number, ""), from);
    span first = span_of(e, a, a->rank), second = span_of(e, b, b->rank);
    ir_value ahead = gap(e, distance, first, second);
    ir_value is_after = COMPARE(e, SGE, ahead, first.width);
    ir_value is_before = COMPARE(e, SGE, LLVMBuildNeg(e->builder, ahead, ""), second.width);
    ir_value apart = BINARY(e, Or, is_after, is_before);

    // Each further test divides, so it runs only if all before it have failed.
    for (int split = 0; split < b->rank; split++) {
        LLVMBasicBlockRef before = LLVMGetInsertBlock(e->builder);
        LLVMBasicBlockRef rest = tn_emit_if(e, NOT(e, apart));
        ir_value answers[] = {apart, interleave_at(e, a, b, distance, split)};
        LLVMBasicBlockRef origins[] = {before, LLVMGetInsertBlock(e->builder)};
        tn_emit_end(e, rest);
        apart = LLVMBuildPhi(e->builder, LLVMTypeOf(apart), "");
        LLVMAddIncoming(apart, answers, origins, COUNT_OF(answers));
    }
    return apart;
}
