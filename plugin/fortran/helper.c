#include "helper.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_VALUES = 2 * (2 + 3 * MAX_RANK) + 3 };

// The values among some operands, and which of all possible ones they are.
typedef struct places {
    ir_value *items[MAX_VALUES];
    unsigned count;
    uint64_t pattern;
} places;

static void add_place(places *list, ir_value *place, bool is_used) {
    list->pattern = list->pattern << 1 | (is_used && *place);
    if (list->pattern & 1)
        list->items[list->count++] = place;
}

static places places_of(operands *all) {
    places list = {0};
    view *views[] = {&all->to, &all->from};
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        add_place(&list, &views[i]->base, true);
        // A size that the element type fixes is a constant in the helper too.
        add_place(&list, &views[i]->size, !all->of.size);
        for (int j = 0; j < MAX_RANK; j++) {
            add_place(&list, &views[i]->lower[j], j < views[i]->rank);
            add_place(&list, &views[i]->extent[j], j < views[i]->rank);
            add_place(&list, &views[i]->stride[j], j < views[i]->rank);
        }
    }
    add_place(&list, &all->descriptor, true);
    add_place(&list, &all->file, true);
    add_place(&list, &all->line, true);
    return list;
}

// All that a helper's body depends on is in its name, which the caller frees.
static char *name_of(const helper *called, element of, uint64_t pattern) {
    size_t length = 0;
    const char *type = of.type ? LLVMGetValueName2(of.type, &length) : "";
    size_t capacity = strlen(called->name) + length + 80;
    char *name = malloc(capacity);
    if (!name)
        abort(); // As LLVM does, which has no other way to fail here.
    snprintf(name, capacity, "tenure.%s.%d.%" PRId64 "%.*s.%" PRIx64, called->name, of.code,
             of.size, (int)length, type, pattern);
    return name;
}

// The inliner wants the same target on both sides, and a debugger wants the same kind of frame.
static void inherit_attributes(ir_value function, ir_value caller) {
    static const char *const names[] = {"target-cpu", "target-features", "tune-cpu",
                                        "frame-pointer"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        LLVMAttributeRef attribute = LLVMGetStringAttributeAtIndex(
            caller, LLVMAttributeFunctionIndex, names[i], (unsigned)strlen(names[i]));
        if (attribute)
            LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute);
    }
}

static ir_value define(emitter *outer, const helper *called, const char *name, operands inside) {
    places list = places_of(&inside);
    LLVMTypeRef parameters[MAX_VALUES];
    for (unsigned i = 0; i < list.count; i++)
        parameters[i] = LLVMTypeOf(*list.items[i]);
    LLVMTypeRef result =
        called->result ? called->result(outer) : LLVMVoidTypeInContext(outer->llvm);
    emitter e = *outer;
    e.function =
        LLVMAddFunction(e.module, name, LLVMFunctionType(result, parameters, list.count, false));
    LLVMSetLinkage(e.function, LLVMInternalLinkage);
    inherit_attributes(e.function, outer->function);
    tn_emit_attributes(&e, e.function, "norecurse nounwind");
    tn_emit_attributes(&e, e.function, called->attributes);
    for (unsigned i = 0; i < list.count; i++)
        *list.items[i] = LLVMGetParam(e.function, i);
    if (inside.of.size)
        inside.to.size = inside.from.size = tn_emit_number(&e, inside.of.size);

    e.builder = LLVMCreateBuilderInContext(e.llvm);
    LLVMPositionBuilderAtEnd(e.builder, LLVMAppendBasicBlockInContext(e.llvm, e.function, ""));
    called->build(&e, &inside);
    if (!LLVMGetBasicBlockTerminator(LLVMGetInsertBlock(e.builder)))
        LLVMBuildRetVoid(e.builder);
    LLVMDisposeBuilder(e.builder);
    return e.function;
}

ir_value tn_helper_call(emitter *e, const helper *called, const operands *given) {
    operands passed = *given;
    places list = places_of(&passed);
    char *name = name_of(called, given->of, list.pattern);
    ir_value function = LLVMGetNamedFunction(e->module, name);
    if (!function)
        function = define(e, called, name, passed);
    free(name);
    ir_value arguments[MAX_VALUES];
    for (unsigned i = 0; i < list.count; i++)
        arguments[i] = *list.items[i];
    return LLVMBuildCall2(e->builder, LLVMGlobalGetValueType(function), function, arguments,
                          list.count, "");
}

operands tn_operands_with(const operands *given, const view *to, const view *from) {
    operands made = {.of = given->of, .file = given->file, .line = given->line};
    if (to)
        made.to = *to;
    if (from)
        made.from = *from;
    return made;
}
