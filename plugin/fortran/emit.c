#include "emit.h"

#include <assert.h>
#include <llvm-c/DebugInfo.h>
#include <string.h>

LLVMTypeRef tn_emit_pointer_type(emitter *e) { return LLVMPointerTypeInContext(e->llvm, 0); }

ir_value tn_emit_integer(emitter *e, unsigned bits, int64_t value) {
    return LLVMConstInt(LLVMIntTypeInContext(e->llvm, bits), (uint64_t)value, value < 0);
}

ir_value tn_emit_number(emitter *e, int64_t value) { return tn_emit_integer(e, 64, value); }

ir_value tn_emit_null(emitter *e) { return LLVMConstNull(tn_emit_pointer_type(e)); }

ir_value tn_emit_minimum(emitter *e, ir_value a, ir_value b) {
    return SELECT(e, COMPARE(e, SLT, a, b), a, b);
}

ir_value tn_emit_maximum(emitter *e, ir_value a, ir_value b) {
    return SELECT(e, COMPARE(e, SGT, a, b), a, b);
}

// ---- Memory

ir_value tn_emit_offset(emitter *e, ir_value base, ir_value bytes) {
    return LLVMBuildGEP2(e->builder, LLVMInt8TypeInContext(e->llvm), base, &bytes, 1, "");
}

ir_value tn_emit_field(emitter *e, ir_value base, int64_t offset) {
    return offset ? tn_emit_offset(e, base, tn_emit_number(e, offset)) : base;
}

ir_value tn_emit_load(emitter *e, LLVMTypeRef type, ir_value base, int64_t offset) {
    return LLVMBuildLoad2(e->builder, type, tn_emit_field(e, base, offset), "");
}

ir_value tn_emit_load_number(emitter *e, ir_value base, int64_t offset) {
    return tn_emit_load(e, LLVMInt64TypeInContext(e->llvm), base, offset);
}

void tn_emit_store(emitter *e, ir_value value, ir_value base, int64_t offset) {
    LLVMBuildStore(e->builder, value, tn_emit_field(e, base, offset));
}

ir_value tn_emit_local(emitter *e, unsigned bytes) {
    LLVMBuilderRef at_entry = LLVMCreateBuilderInContext(e->llvm);
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(e->function);
    LLVMPositionBuilder(at_entry, entry, LLVMGetFirstInstruction(entry));
    LLVMTypeRef words = LLVMArrayType2(LLVMInt64TypeInContext(e->llvm), (bytes + 7) / 8);
    ir_value local = LLVMBuildAlloca(at_entry, words, "");
    LLVMDisposeBuilder(at_entry);
    return local;
}

void tn_emit_move(emitter *e, ir_value to, ir_value from, ir_value bytes) {
    LLVMBuildMemMove(e->builder, to, 1, from, 1, bytes);
}

void tn_emit_fill(emitter *e, ir_value to, char byte, ir_value bytes) {
    LLVMBuildMemSet(e->builder, to, tn_emit_integer(e, 8, byte), bytes, 1);
}

// ---- Calls

ir_value tn_emit_call(emitter *e, const char *name, LLVMTypeRef result, ir_value *arguments,
                      unsigned count) {
    LLVMTypeRef parameters[8];
    assert(count <= COUNT_OF(parameters));
    for (unsigned i = 0; i < count; i++)
        parameters[i] = LLVMTypeOf(arguments[i]);
    LLVMTypeRef type =
        LLVMFunctionType(result ? result : LLVMVoidTypeInContext(e->llvm), parameters, count, 0);
    ir_value callee = LLVMGetNamedFunction(e->module, name);
    if (!callee)
        callee = LLVMAddFunction(e->module, name, type);
    return LLVMBuildCall2(e->builder, type, callee, arguments, count, "");
}

void tn_emit_free(emitter *e, ir_value storage) { tn_emit_call(e, "free", NULL, &storage, 1); }

void tn_emit_barrier(emitter *e, ir_value storage) {
    static const char constraints[] = "X,~{memory}", captures[] = "captures";
    LLVMTypeRef pointer = tn_emit_pointer_type(e);
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(e->llvm), &pointer, 1, false);
    ir_value code = LLVMGetInlineAsm(type, "", 0, constraints, strlen(constraints), true, false,
                                     LLVMInlineAsmDialectATT, false);
    ir_value call = LLVMBuildCall2(e->builder, type, code, &storage, 1, "");
    unsigned kind = LLVMGetEnumAttributeKindForName(captures, strlen(captures));
    LLVMAddCallSiteAttribute(call, 1, LLVMCreateEnumAttribute(e->llvm, kind, 0)); // None.
    tn_emit_attributes(e, call, "nofree nosync nounwind willreturn");
}

void tn_emit_attributes(emitter *e, ir_value function_or_call, const char *names) {
    while (*names) {
        size_t size = strcspn(names, " ");
        unsigned kind = LLVMGetEnumAttributeKindForName(names, size);
        LLVMAttributeRef attribute =
            kind ? LLVMCreateEnumAttribute(e->llvm, kind, 0)
                 : LLVMCreateStringAttribute(e->llvm, names, (unsigned)size, "", 0);
        if (LLVMIsAFunction(function_or_call))
            LLVMAddAttributeAtIndex(function_or_call, LLVMAttributeFunctionIndex, attribute);
        else
            LLVMAddCallSiteAttribute(function_or_call, LLVMAttributeFunctionIndex, attribute);
        names += size + (names[size] == ' ');
    }
}

// ---- Control flow

static LLVMBasicBlockRef new_block(emitter *e) {
    return LLVMAppendBasicBlockInContext(e->llvm, e->function, "");
}

// The current block may already have returned.
static void leave_for(emitter *e, LLVMBasicBlockRef next) {
    if (!LLVMGetBasicBlockTerminator(LLVMGetInsertBlock(e->builder)))
        LLVMBuildBr(e->builder, next);
}

LLVMBasicBlockRef tn_emit_if(emitter *e, ir_value condition) {
    LLVMBasicBlockRef taken = new_block(e), rest = new_block(e);
    LLVMBuildCondBr(e->builder, condition, taken, rest);
    LLVMPositionBuilderAtEnd(e->builder, taken);
    return rest;
}

LLVMBasicBlockRef tn_emit_else(emitter *e, LLVMBasicBlockRef rest) {
    LLVMBasicBlockRef after = new_block(e);
    leave_for(e, after);
    LLVMPositionBuilderAtEnd(e->builder, rest);
    return after;
}

void tn_emit_end(emitter *e, LLVMBasicBlockRef rest) {
    leave_for(e, rest);
    LLVMPositionBuilderAtEnd(e->builder, rest);
}

counted_loop tn_emit_loop(emitter *e, ir_value count) {
    LLVMBasicBlockRef before = LLVMGetInsertBlock(e->builder), head = new_block(e);
    tn_emit_end(e, head);
    ir_value zero = tn_emit_number(e, 0), index = LLVMBuildPhi(e->builder, LLVMTypeOf(zero), "");
    LLVMAddIncoming(index, &zero, &before, 1);
    return (counted_loop){index, tn_emit_if(e, COMPARE(e, SLT, index, count))};
}

static void keep_rolled(emitter *e, ir_value back_edge) {
    static const char option[] = "llvm.loop.disable_nonforced", kind[] = "llvm.loop";
    LLVMMetadataRef name = LLVMMDStringInContext2(e->llvm, option, strlen(option));
    LLVMMetadataRef parts[] = {LLVMTemporaryMDNode(e->llvm, NULL, 0),
                               LLVMMDNodeInContext2(e->llvm, &name, 1)};
    LLVMMetadataRef identity = LLVMMDNodeInContext2(e->llvm, parts, COUNT_OF(parts));
    LLVMMetadataReplaceAllUsesWith(parts[0], identity);
    LLVMSetMetadata(back_edge, LLVMGetMDKindIDInContext(e->llvm, kind, sizeof kind - 1),
                    LLVMMetadataAsValue(e->llvm, identity));
}

void tn_emit_end_loop(emitter *e, counted_loop loop) {
    LLVMBasicBlockRef latch = LLVMGetInsertBlock(e->builder);
    ir_value next = LLVMBuildNSWAdd(e->builder, loop.index, tn_emit_number(e, 1), "");
    LLVMAddIncoming(loop.index, &next, &latch, 1);
    keep_rolled(e, LLVMBuildBr(e->builder, LLVMGetInstructionParent(loop.index)));
    LLVMPositionBuilderAtEnd(e->builder, loop.rest);
}
