#include "copy.h"

#include "derived.h"
#include "errors.h"
#include "overlap.h"

// The two may be the same element, and text may overlap in any way.
static void copy_element(emitter *e, const operands *given, ir_value to, ir_value from) {
    if (given->of.owns) {
        tn_derived_assign(e, given, to, from);
    } else if (is_text(given->of) && given->to.size != given->from.size) {
        ir_value kept = tn_emit_minimum(e, given->to.size, given->from.size);
        tn_emit_move(e, to, from, kept);
        tn_emit_fill(e, tn_emit_offset(e, to, kept), ' ', BINARY(e, Sub, given->to.size, kept));
    } else {
        tn_emit_move(e, to, from, given->to.size);
    }
}

// Whether one memmove copies the first `rank` dimensions.
static ir_value is_one_run(emitter *e, const operands *given, int rank) {
    view to = given->to, from = given->from;
    to.rank = from.rank = rank;
    ir_value packed = BINARY(e, And, tn_view_is_packed(e, &to), tn_view_is_packed(e, &from));
    return BINARY(e, And, packed, COMPARE(e, EQ, to.size, from.size));
}

static void build_strided(emitter *e, const operands *given) {
    enum { SHORTEST_RUN = 8 }; // Fewer elements are not worth a call of memmove.
    const view *to = &given->to, *from = &given->from;
    nest outer = tn_nest_open(e, to, 1);
    ir_value to_row = tn_nest_address(e, &outer, to), from_row = tn_nest_address(e, &outer, from);
    LLVMBasicBlockRef rest = NULL;
    if (to->rank > 1 && !given->of.owns) {
        ir_value is_long = COMPARE(e, SGE, to->extent[0], tn_emit_number(e, SHORTEST_RUN));
        rest = tn_emit_if(e, BINARY(e, And, is_long, is_one_run(e, given, 1)));
        tn_emit_move(e, to_row, from_row, BINARY(e, Mul, to->extent[0], to->size));
        rest = tn_emit_else(e, rest);
    }
    counted_loop row = tn_emit_loop(e, to->extent[0]);
    ir_value target = tn_emit_offset(e, to_row, BINARY(e, Mul, row.index, to->stride[0]));
    ir_value source = tn_emit_offset(e, from_row, BINARY(e, Mul, row.index, from->stride[0]));
    copy_element(e, given, target, source);
    tn_emit_end_loop(e, row);
    if (rest)
        tn_emit_end(e, rest);
    tn_nest_close(e, &outer);
}

static void copy_strided(emitter *e, const operands *given, const view *to, const view *from) {
    // LLVM erases a call that only fills dead storage, if it knows that the call returns.
    static const helper plain = {"strided", "noinline willreturn", build_strided, NULL};
    static const helper owning = {"strided_deep", "noinline", build_strided, NULL};
    view spread = tn_view_spread(e, from, to);
    operands passed = tn_operands_with(given, to, &spread);
    if (!given->of.owns)
        passed.file = passed.line = NULL;
    tn_helper_call(e, given->of.owns ? &owning : &plain, &passed);
}

// Deals with scalars and packed arrays, and leaves the others to `otherwise`.
static void copy_or(emitter *e, const operands *given,
                    void (*otherwise)(emitter *e, const operands *given)) {
    const view *to = &given->to, *from = &given->from;
    if (to->rank == 0) {
        copy_element(e, given, to->base, from->base);
    } else if (given->of.owns || from->rank == 0) {
        otherwise(e, given);
    } else {
        LLVMBasicBlockRef rest = tn_emit_if(e, is_one_run(e, given, to->rank));
        tn_emit_move(e, to->base, from->base, tn_view_bytes(e, to));
        rest = tn_emit_else(e, rest);
        otherwise(e, given);
        tn_emit_end(e, rest);
    }
}

static void call_strided(emitter *e, const operands *given) {
    copy_strided(e, given, &given->to, &given->from);
}

void tn_copy_apart(emitter *e, const operands *given) { copy_or(e, given, call_strided); }

view tn_new_like(emitter *e, const operands *given, ir_value size) {
    view copy = tn_view_packed(e, NULL, size, &given->from);
    ir_value bytes = tn_view_bytes(e, &copy);
    copy.base = tn_allocate(e, given, bytes);
    if (given->of.owns)
        tn_derived_blank(e, copy.base, bytes);
    return copy;
}

view tn_duplicate(emitter *e, const operands *given, ir_value size) {
    view copy = tn_new_like(e, given, size);
    operands passed = tn_operands_with(given, &copy, &given->from);
    tn_copy_apart(e, &passed);
    return copy;
}

void tn_release(emitter *e, const operands *given, const view *array) {
    if (given->of.owns)
        tn_derived_destroy(e, given->of, array);
    tn_emit_free(e, array->base);
}

static void build_transfer(emitter *e, const operands *given) {
    const view *to = &given->to, *from = &given->from;
    LLVMBasicBlockRef rest =
        tn_emit_if(e, COMPARE(e, SLE, tn_view_count(e, to), tn_emit_number(e, 0)));
    LLVMBuildRetVoid(e->builder);
    tn_emit_end(e, rest);

    ir_value apart = tn_views_are_apart(e, to, from);
    rest = tn_emit_if(e, BINARY(e, And, apart, tn_view_same_extents(e, to, from)));
    copy_strided(e, given, to, from);
    rest = tn_emit_else(e, rest);
    // Shapes that do not conform are copied in the order of their elements, as the runtime does.
    view copy = tn_duplicate(e, given, from->size);
    view reshaped = from->rank ? tn_view_packed(e, copy.base, copy.size, to) : copy;
    copy_strided(e, given, to, &reshaped);
    tn_release(e, given, &copy);
    tn_emit_end(e, rest);
}

static void call_transfer(emitter *e, const operands *given) {
    static const helper transfer = {"transfer", "noinline", build_transfer, NULL};
    operands passed = tn_operands_with(given, &given->to, &given->from);
    tn_helper_call(e, &transfer, &passed);
}

void tn_copy(emitter *e, const operands *given) { copy_or(e, given, call_transfer); }
