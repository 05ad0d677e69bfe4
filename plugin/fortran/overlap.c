// Two views are apart if the ranges that they span are. Sections of one array may also interleave,
// as grid(1:2, :) and grid(9:10, :) do. Then the strides of the later dimensions are multiples of
// one period, and the earlier dimensions span ranges that are apart modulo that period.
#include "overlap.h"

#include "helper.h"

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

// The bytes from `low` up to `high`, which are fewer than `limit`. They are found bit by bit, from
// comparisons: a pointer that became a number and was divided would count as having escaped.
static ir_value measure(emitter *e, ir_value low, ir_value high, ir_value limit) {
    ir_value one = tn_emit_number(e, 1), known = tn_emit_local(e, sizeof(int64_t));
    tn_emit_store(e, tn_emit_number(e, 0), known, 0);
    ir_value arguments[] = {limit, tn_emit_integer(e, 1, false)};
    ir_value zeros =
        tn_emit_call(e, "llvm.ctlz.i64", LLVMTypeOf(one), arguments, COUNT_OF(arguments));
    ir_value top = BINARY(e, Sub, tn_emit_number(e, 63), zeros);
    counted_loop bits = tn_emit_loop(e, BINARY(e, Add, top, one));
    ir_value so_far = tn_emit_load_number(e, known, 0);
    ir_value guess = BINARY(e, Or, so_far, BINARY(e, Shl, one, BINARY(e, Sub, top, bits.index)));
    ir_value fits = COMPARE(e, ULE, tn_emit_offset(e, low, guess), high);
    tn_emit_store(e, SELECT(e, fits, guess, so_far), known, 0);
    tn_emit_end_loop(e, bits);
    return tn_emit_load_number(e, known, 0);
}

static void build_test(emitter *e, const operands *given) {
    const view *a = &given->to, *b = &given->from;
    span first = span_of(e, a, a->rank), second = span_of(e, b, b->rank);
    ir_value a_start = tn_emit_offset(e, a->base, first.start);
    ir_value b_start = tn_emit_offset(e, b->base, second.start);
    ir_value b_end = tn_emit_offset(e, b_start, second.width);
    ir_value is_after = COMPARE(e, UGE, b_start, tn_emit_offset(e, a_start, first.width));
    ir_value apart = BINARY(e, Or, is_after, COMPARE(e, ULE, b_end, a_start));
    LLVMBasicBlockRef rest = tn_emit_if(e, b->rank ? apart : tn_emit_integer(e, 1, true));
    LLVMBuildRet(e->builder, apart);
    tn_emit_end(e, rest);

    ir_value to_end = measure(e, a_start, b_end, BINARY(e, Add, first.width, second.width));
    ir_value end_of_b = BINARY(e, Add, second.start, second.width);
    ir_value distance = BINARY(e, Sub, BINARY(e, Add, first.start, to_end), end_of_b);
    ir_value interleave = tn_emit_integer(e, 1, false);
    for (int split = 0; split < b->rank; split++)
        interleave = BINARY(e, Or, interleave, interleave_at(e, a, b, distance, split));
    LLVMBuildRet(e->builder, interleave);
}

static LLVMTypeRef truth_type(emitter *e) { return LLVMInt1TypeInContext(e->llvm); }

ir_value tn_views_are_apart(emitter *e, const view *a, const view *b) {
    static const helper test = {"are_apart", "noinline optsize willreturn", build_test, truth_type};
    return tn_helper_call(e, &test, &(operands){.to = *a, .from = *b});
}
