#include "errors.h"

static const element byte = {.code = CODE_BYTE, .size = 1};
static const char never_returns[] = "cold noinline noreturn optsize minsize";

// A descriptor of `count` bytes. If it has storage, that is never touched.
static ir_value make_up(emitter *e, int rank, ir_value attribute, ir_value is_allocated,
                        ir_value count) {
    ir_value descriptor = tn_emit_local(e, (unsigned)descriptor_bytes(rank, false));
    tn_descriptor_establish(e, descriptor, rank, byte, ATTRIBUTE_OTHER);
    tn_emit_store(e, attribute, descriptor, AT_ATTRIBUTE);
    tn_emit_store(e, SELECT(e, is_allocated, descriptor, tn_emit_null(e)), descriptor, AT_BASE);
    for (int i = 0; i < rank; i++)
        tn_emit_store(e, i ? tn_emit_number(e, 1) : count, descriptor, dimension_at(i) + AT_EXTENT);
    return descriptor;
}

static ir_value allocatable(emitter *e) { return tn_emit_integer(e, 8, ATTRIBUTE_ALLOCATABLE); }
static ir_value truth(emitter *e, bool value) { return tn_emit_integer(e, 1, value); }

static void fail_if(emitter *e, ir_value condition, const helper *failure, operands given) {
    given.of = byte;
    LLVMBasicBlockRef rest = tn_emit_if(e, condition);
    tn_helper_call(e, failure, &given);
    LLVMBuildUnreachable(e->builder);
    tn_emit_end(e, rest);
}

// ---- Assignment

// Each view has only its rank, and its count as the first extent. In place of its base, `to` has
// whether there is one. In place of the descriptor stands its attribute.
static void build_failed_assignment(emitter *e, const operands *given) {
    const view *to = &given->to, *from = &given->from;
    ir_value other = tn_emit_integer(e, 8, ATTRIBUTE_OTHER);
    ir_value arguments[] = {make_up(e, to->rank, given->descriptor, to->base, to->extent[0]),
                            make_up(e, from->rank, other, truth(e, false), from->extent[0]),
                            given->file, given->line};
    tn_emit_call(e, "_FortranAAssign", NULL, arguments, COUNT_OF(arguments));
    LLVMBuildUnreachable(e->builder);
}

static view outline(emitter *e, int rank, ir_value count) {
    view made = {.rank = rank};
    for (int i = 0; i < rank; i++)
        made.extent[i] = i ? tn_emit_number(e, 1) : count;
    return made;
}

void tn_require_assignable(emitter *e, const operands *given) {
    static const helper failure = {"failed_assignment", never_returns, build_failed_assignment,
                                   NULL};
    ir_value to_count = tn_view_count(e, &given->to), from_count = tn_view_count(e, &given->from);
    // The message for two arrays names no rank.
    bool has_arrays = given->from.rank > 0;
    view to = outline(e, has_arrays ? 1 : given->to.rank, to_count);
    view from = outline(e, has_arrays, from_count);
    to.base = IS_NOT_NULL(e, given->to.base);
    operands told = tn_operands_with(given, &to, &from);
    told.descriptor = given->descriptor && !has_arrays
                          ? tn_descriptor_byte(e, given->descriptor, AT_ATTRIBUTE)
                          : tn_emit_integer(e, 8, ATTRIBUTE_OTHER);
    ir_value needs_storage =
        BINARY(e, Or, IS_NOT_NULL(e, to_count), COMPARE(e, EQ, told.descriptor, allocatable(e)));
    ir_value counts_differ = has_arrays ? COMPARE(e, NE, to_count, from_count) : truth(e, false);
    fail_if(e, SELECT(e, to.base, counts_differ, needs_storage), &failure, told);
}

// ---- Extents that differ

static ir_value make_up_like(emitter *e, const view *shape, element of) {
    ir_value descriptor = tn_emit_local(e, (unsigned)descriptor_bytes(shape->rank, false));
    tn_descriptor_establish(e, descriptor, shape->rank, of, ATTRIBUTE_OTHER);
    for (int i = 0; i < shape->rank; i++)
        tn_emit_store(e, shape->extent[i], descriptor, dimension_at(i) + AT_EXTENT);
    return descriptor;
}

static void build_failed_pack(emitter *e, const operands *given) {
    element logical = {.code = CODE_MASK, .size = MASK_BYTES};
    ir_value arguments[] = {tn_emit_local(e, (unsigned)descriptor_bytes(1, false)),
                            make_up_like(e, &given->from, byte),
                            make_up_like(e, &given->to, logical),
                            tn_emit_null(e),
                            given->file,
                            given->line};
    tn_emit_call(e, "_FortranAPack", NULL, arguments, COUNT_OF(arguments));
    LLVMBuildUnreachable(e->builder);
}

// The runtime allocates before it compares, so the elements have no size.
static void build_failed_source(emitter *e, const operands *given) {
    ir_value object = make_up_like(e, &given->to, (element){.code = CODE_TEXT});
    tn_emit_store(e, allocatable(e), object, AT_ATTRIBUTE);
    ir_value arguments[] = {object,          make_up_like(e, &given->from, byte),
                            truth(e, false), tn_emit_null(e),
                            given->file,     given->line};
    tn_emit_call(e, "_FortranAAllocatableAllocateSource", LLVMInt32TypeInContext(e->llvm),
                 arguments, COUNT_OF(arguments));
    LLVMBuildUnreachable(e->builder);
}

static void require_same_extents(emitter *e, const operands *given, const helper *failure) {
    operands told = tn_operands_with(given, &given->to, &given->from);
    told.to.base = told.from.base = NULL;
    fail_if(e, NOT(e, tn_view_same_extents(e, &given->to, &given->from)), failure, told);
}

void tn_require_conforming_mask(emitter *e, const operands *given) {
    static const helper failure = {"failed_pack", never_returns, build_failed_pack, NULL};
    require_same_extents(e, given, &failure);
}

void tn_require_conforming_source(emitter *e, const operands *given) {
    static const helper failure = {"failed_source", never_returns, build_failed_source, NULL};
    if (given->from.rank > 0)
        require_same_extents(e, given, &failure);
}

// ---- Allocation

static void call_allocate(emitter *e, const operands *given, ir_value descriptor) {
    ir_value no_stream = LLVMConstIntToPtr(tn_emit_number(e, -1), tn_emit_pointer_type(e));
    ir_value arguments[] = {descriptor,  no_stream,   truth(e, false), tn_emit_null(e),
                            given->file, given->line, tn_emit_null(e)};
    tn_emit_call(e, "_FortranAAllocatableAllocate", LLVMInt32TypeInContext(e->llvm), arguments,
                 COUNT_OF(arguments));
    LLVMBuildUnreachable(e->builder);
}

static void build_out_of_memory(emitter *e, const operands *given) {
    ir_value too_many = tn_emit_number(e, INT64_MAX);
    call_allocate(e, given, make_up(e, 1, allocatable(e), truth(e, false), too_many));
}

static void build_already_allocated(emitter *e, const operands *given) {
    call_allocate(e, given, make_up(e, 0, allocatable(e), truth(e, true), NULL));
}

static void build_not_allocated(emitter *e, const operands *given) {
    ir_value arguments[] = {make_up(e, 0, allocatable(e), truth(e, false), NULL), truth(e, false),
                            tn_emit_null(e), given->file, given->line};
    tn_emit_call(e, "_FortranAAllocatableDeallocate", LLVMInt32TypeInContext(e->llvm), arguments,
                 COUNT_OF(arguments));
    LLVMBuildUnreachable(e->builder);
}

static ir_value base_of(emitter *e, const operands *given) {
    return tn_emit_load(e, tn_emit_pointer_type(e), given->descriptor, AT_BASE);
}

void tn_require_unallocated(emitter *e, const operands *given) {
    static const helper failure = {"already_allocated", never_returns, build_already_allocated,
                                   NULL};
    fail_if(e, IS_NOT_NULL(e, base_of(e, given)), &failure, tn_operands_with(given, NULL, NULL));
}

void tn_require_allocated(emitter *e, const operands *given) {
    static const helper failure = {"not_allocated", never_returns, build_not_allocated, NULL};
    fail_if(e, IS_NULL(e, base_of(e, given)), &failure, tn_operands_with(given, NULL, NULL));
}

static void build_same_storage(emitter *e, const operands *given) {
    ir_value both = make_up(e, 0, allocatable(e), truth(e, true), NULL), null = tn_emit_null(e);
    ir_value arguments[] = {both, both, null, truth(e, false), null, given->file, given->line};
    tn_emit_call(e, "_FortranAMoveAlloc", LLVMInt32TypeInContext(e->llvm), arguments,
                 COUNT_OF(arguments));
    LLVMBuildUnreachable(e->builder);
}

void tn_require_other_storage(emitter *e, const operands *given, ir_value moved) {
    static const helper failure = {"same_storage", never_returns, build_same_storage, NULL};
    fail_if(e, COMPARE(e, EQ, given->to.base, moved), &failure,
            tn_operands_with(given, NULL, NULL));
}

static void build_negative_copies(emitter *e, const operands *given) {
    ir_value unread = make_up(e, 0, allocatable(e), truth(e, false), NULL);
    ir_value arguments[] = {unread, unread, given->to.extent[0], given->file, given->line};
    tn_emit_call(e, "_FortranARepeat", NULL, arguments, COUNT_OF(arguments));
    LLVMBuildUnreachable(e->builder);
}

void tn_require_copies(emitter *e, const operands *given, ir_value copies) {
    static const helper failure = {"negative_copies", never_returns, build_negative_copies, NULL};
    view counted = outline(e, 1, copies);
    fail_if(e, COMPARE(e, SLT, copies, tn_emit_number(e, 0)), &failure,
            tn_operands_with(given, &counted, NULL));
}

ir_value tn_try_allocate(emitter *e, ir_value bytes) {
    ir_value one = tn_emit_number(e, 1), asked = SELECT(e, COMPARE(e, UGT, bytes, one), bytes, one);
    return tn_emit_call(e, "malloc", tn_emit_pointer_type(e), &asked, 1);
}

ir_value tn_allocate(emitter *e, const operands *given, ir_value bytes) {
    static const helper failure = {"out_of_memory", never_returns, build_out_of_memory, NULL};
    ir_value storage = tn_try_allocate(e, bytes);
    fail_if(e, IS_NULL(e, storage), &failure, tn_operands_with(given, NULL, NULL));
    return storage;
}
