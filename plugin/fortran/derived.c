#include "derived.h"

#include "copy.h"
#include "errors.h"
#include "types.h"

#include <llvm-c/Target.h>

static view in_place(emitter *e, component part, ir_value owner) {
    view one = {.base = tn_emit_field(e, owner, part.offset),
                .size = tn_emit_number(e, part.of.size)};
    return part.count == 1 ? one
                           : tn_view_run(e, one.base, one.size, tn_emit_number(e, part.count));
}

// An allocatable is contiguous, so its shape does not matter here. Its elements may be further
// apart than their type says: a structure constructor in the runtime keeps all of a polymorphic
// value.
static view allocated(emitter *e, component part, ir_value descriptor) {
    view array = tn_view_load(e, descriptor, part.rank, part.of);
    if (!part.rank)
        return array;
    view run = tn_view_run(e, array.base, array.size, tn_view_count(e, &array));
    if (part.of.type)
        run.stride[0] = tn_emit_load_number(e, descriptor, AT_SIZE);
    return run;
}

static int64_t bytes_of(component part) {
    return part.stored == STORED_IN_PLACE ? part.count * part.of.size
                                          : descriptor_bytes(part.rank, part.of.type != NULL);
}

// Calls `each` on every element, as the base of the scalar view `to`.
static void build_for_each(emitter *e, const operands *given, const helper *each) {
    nest loops = tn_nest_open(e, &given->to, 0);
    operands one = {.of = given->of, .to.base = tn_nest_address(e, &loops, &given->to)};
    tn_helper_call(e, each, &one);
    tn_nest_close(e, &loops);
}

// ---- Assignment

static void assign_allocatable(emitter *e, const operands *given, component part) {
    ir_value to = tn_emit_field(e, given->to.base, part.offset);
    ir_value from = tn_emit_field(e, given->from.base, part.offset);
    view old = allocated(e, part, to), source = allocated(e, part, from);
    ir_value bytes = tn_view_bytes(e, &source), is_wanted = IS_NOT_NULL(e, source.base);

    // The extents of an unallocated array are not defined, and must not decide a branch.
    LLVMBasicBlockRef rest = tn_emit_if(e, IS_NOT_NULL(e, old.base));
    ir_value is_alike =
        BINARY(e, And, COMPARE(e, EQ, tn_view_bytes(e, &old), bytes), tn_view_is_packed(e, &old));
    ir_value fits = SELECT(e, is_wanted, is_alike, is_wanted);
    LLVMBasicBlockRef kept = tn_emit_if(e, NOT(e, fits));
    operands inner = {.of = part.of, .file = given->file, .line = given->line};
    tn_release(e, &inner, &old);
    tn_emit_store(e, tn_emit_null(e), to, AT_BASE);
    tn_emit_end(e, kept);
    tn_emit_end(e, rest);

    rest = tn_emit_if(e, is_wanted);
    kept = tn_emit_if(e, IS_NULL(e, tn_emit_load(e, tn_emit_pointer_type(e), to, AT_BASE)));
    ir_value storage = tn_allocate(e, given, bytes);
    if (part.of.owns)
        tn_derived_blank(e, storage, bytes);
    tn_emit_store(e, storage, to, AT_BASE);
    tn_emit_end(e, kept);
    inner.from = source;
    inner.to = tn_view_packed(e, tn_emit_load(e, tn_emit_pointer_type(e), to, AT_BASE), source.size,
                              &source);
    if (part.of.type)
        tn_copy_apart(e, &inner);
    else
        tn_emit_move(e, inner.to.base, source.base, bytes);
    tn_emit_end(e, rest);
}

// Copies the bytes from `start` to before `end`.
static void copy_bytes(emitter *e, const operands *given, int64_t start, int64_t end) {
    if (start >= end)
        return;
    ir_value to = tn_emit_field(e, given->to.base, start);
    tn_emit_move(e, to, tn_emit_field(e, given->from.base, start), tn_emit_number(e, end - start));
}

// Describes the copy of a component of a derived type, whose elements are of just that type.
static void describe_copy(emitter *e, const operands *given, component part) {
    ir_value to = tn_emit_field(e, given->to.base, part.offset);
    copy_bytes(e, given, part.offset + AT_SIZE, part.offset + bytes_of(part));
    view array = tn_view_load(e, to, part.rank, part.of);
    array = tn_view_packed(e, array.base, array.size, &array);
    tn_view_store(e, &array, to);
    tn_emit_store(e, part.of.type, to, dimension_at(part.rank));
}

// All but the addresses of owned storage is copied as bytes, including the rest of a descriptor.
static void build_assign(emitter *e, const operands *given) {
    int64_t done = 0;
    for (unsigned i = 0; i < tn_type_component_count(given->of.type); i++) {
        component part = tn_type_component(given->of.type, i);
        if (!tn_component_owns(part))
            continue;
        copy_bytes(e, given, done, part.offset);
        if (part.stored == STORED_ALLOCATABLE) {
            assign_allocatable(e, given, part);
            if (part.of.type)
                describe_copy(e, given, part);
            done = part.offset + (part.of.type ? bytes_of(part) : AT_SIZE);
        } else {
            operands inner = {.of = part.of, .file = given->file, .line = given->line};
            inner.to = in_place(e, part, given->to.base);
            inner.from = in_place(e, part, given->from.base);
            tn_copy_apart(e, &inner);
            done = part.offset + bytes_of(part);
        }
    }
    copy_bytes(e, given, done, given->of.size);
}

void tn_derived_assign(emitter *e, const operands *given, ir_value to, ir_value from) {
    static const helper assign = {"assign_components", "inlinehint", build_assign, NULL};
    operands passed = tn_operands_with(given, &(view){.base = to}, &(view){.base = from});
    tn_helper_call(e, &assign, &passed);
}

void tn_derived_blank(emitter *e, ir_value storage, ir_value bytes) {
    tn_emit_fill(e, storage, 0, bytes);
}

// ---- Destruction

static void build_destroy_one(emitter *e, const operands *given) {
    for (unsigned i = 0; i < tn_type_component_count(given->of.type); i++) {
        component part = tn_type_component(given->of.type, i);
        if (part.stored == STORED_ALLOCATABLE) {
            ir_value descriptor = tn_emit_field(e, given->to.base, part.offset);
            view array = allocated(e, part, descriptor);
            LLVMBasicBlockRef rest = tn_emit_if(e, IS_NOT_NULL(e, array.base));
            tn_release(e, &(operands){.of = part.of}, &array);
            tn_emit_store(e, tn_emit_null(e), descriptor, AT_BASE);
            tn_emit_end(e, rest);
        } else if (tn_component_owns(part)) {
            view array = in_place(e, part, given->to.base);
            tn_derived_destroy(e, part.of, &array);
        }
    }
}

static const helper destroy_one = {"destroy", "inlinehint", build_destroy_one, NULL};

static void build_destroy_all(emitter *e, const operands *given) {
    build_for_each(e, given, &destroy_one);
}

void tn_derived_destroy(emitter *e, element of, const view *array) {
    static const helper all = {"destroy_all", "", build_destroy_all, NULL};
    tn_helper_call(e, array->rank ? &all : &destroy_one, &(operands){.of = of, .to = *array});
}

// ---- Initialisation

static void build_initialise_one(emitter *e, const operands *given) {
    for (unsigned i = 0; i < tn_type_component_count(given->of.type); i++) {
        component part = tn_type_component(given->of.type, i);
        ir_value address = tn_emit_field(e, given->to.base, part.offset);
        if (part.initial) {
            unsigned long long bytes = LLVMABISizeOfType(LLVMGetModuleDataLayout(e->module),
                                                         LLVMGlobalGetValueType(part.initial));
            tn_emit_move(e, address, part.initial, tn_emit_number(e, (int64_t)bytes));
        } else if (part.stored != STORED_IN_PLACE) {
            int attribute =
                part.stored == STORED_ALLOCATABLE ? ATTRIBUTE_ALLOCATABLE : ATTRIBUTE_POINTER;
            if (is_text(part.of))
                part.of.size = part.length > 0 ? part.length : 0;
            tn_descriptor_establish(e, address, part.rank, part.of, attribute);
        } else if (part.of.type && part.of.size && tn_type_needs_initialising(part.of.type)) {
            view array = in_place(e, part, given->to.base);
            tn_derived_initialise(e, part.of, &array);
        }
    }
}

static const helper initialise_one = {"initialise", "inlinehint", build_initialise_one, NULL};

static void build_initialise_all(emitter *e, const operands *given) {
    build_for_each(e, given, &initialise_one);
}

void tn_derived_initialise(emitter *e, element of, const view *array) {
    static const helper all = {"initialise_all", "", build_initialise_all, NULL};
    tn_helper_call(e, array->rank ? &all : &initialise_one, &(operands){.of = of, .to = *array});
}
