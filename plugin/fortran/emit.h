// Builds LLVM IR with structured control flow. Every number is an i64.
#ifndef TN_FORTRAN_EMIT_H
#define TN_FORTRAN_EMIT_H

#include <llvm-c/Core.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef LLVMValueRef ir_value;

typedef struct emitter {
    LLVMModuleRef module;
    LLVMContextRef llvm;
    LLVMBuilderRef builder;
    ir_value function; // That which is being built or edited.
} emitter;

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

// ---- Values

LLVMTypeRef tn_emit_pointer_type(emitter *e);
ir_value tn_emit_integer(emitter *e, unsigned bits, int64_t value);
ir_value tn_emit_number(emitter *e, int64_t value);
ir_value tn_emit_null(emitter *e);

#define BINARY(e, op, a, b) LLVMBuildBinOp((e)->builder, LLVM##op, a, b, "")
#define COMPARE(e, predicate, a, b) LLVMBuildICmp((e)->builder, LLVMInt##predicate, a, b, "")
#define SELECT(e, condition, a, b) LLVMBuildSelect((e)->builder, condition, a, b, "")
#define IS_NULL(e, value) LLVMBuildIsNull((e)->builder, value, "")
#define IS_NOT_NULL(e, value) LLVMBuildIsNotNull((e)->builder, value, "")
#define NOT(e, condition) LLVMBuildNot((e)->builder, condition, "")

ir_value tn_emit_minimum(emitter *e, ir_value a, ir_value b);
ir_value tn_emit_maximum(emitter *e, ir_value a, ir_value b);

// ---- Memory. No access has a TBAA tag, so each may alias any that Flang has tagged.

ir_value tn_emit_offset(emitter *e, ir_value base, ir_value bytes);
ir_value tn_emit_field(emitter *e, ir_value base, int64_t offset);
ir_value tn_emit_load(emitter *e, LLVMTypeRef type, ir_value base, int64_t offset);
ir_value tn_emit_load_number(emitter *e, ir_value base, int64_t offset);
void tn_emit_store(emitter *e, ir_value value, ir_value base, int64_t offset);
// Stack storage in the function's entry block.
ir_value tn_emit_local(emitter *e, unsigned bytes);
// The two ranges may overlap.
void tn_emit_move(emitter *e, ir_value to, ir_value from, ir_value bytes);
void tn_emit_fill(emitter *e, ir_value to, char byte, ir_value bytes);

// ---- Calls

// Declares the function if the module lacks it. A NULL `result` is void.
ir_value tn_emit_call(emitter *e, const char *name, LLVMTypeRef result, ir_value *arguments,
                      unsigned count);
void tn_emit_free(emitter *e, ir_value storage);
// No code, but LLVM must take it to read and write `storage`, as any type.
void tn_emit_barrier(emitter *e, ir_value storage);
// `names` are attributes without a value, LLVM's or the plugin's, with spaces between them.
void tn_emit_attributes(emitter *e, ir_value function_or_call, const char *names);

// ---- Control flow
//
//     LLVMBasicBlockRef rest = tn_emit_if(e, condition);
//     ...
//     rest = tn_emit_else(e, rest);
//     ...
//     tn_emit_end(e, rest);

LLVMBasicBlockRef tn_emit_if(emitter *e, ir_value condition);
LLVMBasicBlockRef tn_emit_else(emitter *e, LLVMBasicBlockRef rest);
void tn_emit_end(emitter *e, LLVMBasicBlockRef rest);

typedef struct counted_loop {
    ir_value index; // From 0 to before the count.
    LLVMBasicBlockRef rest;
} counted_loop;

// The loop is neither unrolled nor vectorised, which would cost more code than it saves time.
counted_loop tn_emit_loop(emitter *e, ir_value count);
void tn_emit_end_loop(emitter *e, counted_loop loop);

#endif
