// Makes on LLVM's own IR what src/format/llvm/borrowing.c spells.
#include "bridge.h"

#include "ir/borrowing.h"
#include "model/model.h"

static LLVMValueRef find_function(LLVMBuilderRef builder, tn_text name) {
    LLVMValueRef caller = LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder));
    return LLVMGetNamedFunction(LLVMGetGlobalParent(caller), name.data);
}

LLVMValueRef tn_replay_release(LLVMBuilderRef builder, const tn_function *body, uint32_t parameter,
                               LLVMValueRef argument) {
    const tn_late_release *release = &body->releases[parameter];
    LLVMValueRef callee = find_function(builder, release->callee), arguments[2] = {argument};
    unsigned count = release->role->amount.size ? 2 : 1;
    if (!callee || LLVMCountParams(callee) != count ||
        LLVMTypeOf(LLVMGetParam(callee, 0)) != LLVMTypeOf(argument))
        return NULL;
    if (count == 2)
        arguments[1] = LLVMConstInt(LLVMTypeOf(LLVMGetParam(callee, 1)), 1, false);
    LLVMValueRef made =
        LLVMBuildCall2(builder, LLVMGlobalGetValueType(callee), callee, arguments, count, "");
    LLVMSetInstructionCallConv(made, LLVMGetFunctionCallConv(callee));
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(argument));
    tn_text imprecise = release->role->imprecise;
    if (imprecise.size && !release->is_precise)
        LLVMSetMetadata(made,
                        LLVMGetMDKindIDInContext(context, imprecise.data, (unsigned)imprecise.size),
                        LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, NULL, 0)));
    return made;
}

static bool add_release(LLVMBuilderRef builder, const tn_function *body, uint32_t parameter,
                        LLVMValueRef thunk, LLVMValueRef end) {
    LLVMValueRef argument = LLVMGetParam(thunk, parameter), is_null = NULL, made[TN_GUARD_PARTS];
    LLVMPositionBuilderBefore(builder, end);
    if (body->releases[parameter].skips_null)
        is_null = LLVMBuildIsNull(builder, argument, "");
    LLVMValueRef release = tn_replay_release(builder, body, parameter, argument);
    if (release && is_null)
        tn_guard(release, is_null, NULL, made);
    return release;
}

bool tn_replay_thunk(const tn_function *edited, LLVMValueRef target, LLVMValueRef *thunk) {
    static const char attribute[] = "tenure-borrowed";
    const tn_function *body = &edited->borrowing->body;
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(target));
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    *thunk = tn_make_thunk(target, tn_text_of(TN_BORROWING_SUFFIX));
    LLVMValueRef end = LLVMGetLastInstruction(LLVMGetEntryBasicBlock(*thunk));
    bool is_whole = true;
    for (uint32_t i = 0; is_whole && i < LLVMCountParams(target); i++) {
        if (!tn_is_borrowed(body, i))
            continue;
        LLVMAddAttributeAtIndex(
            target, i + 1,
            LLVMCreateStringAttribute(context, attribute, sizeof attribute - 1, "", 0));
        is_whole = add_release(builder, body, i, *thunk, end);
    }
    LLVMDisposeBuilder(builder);
    return is_whole;
}

bool tn_replay_lend(LLVMValueRef call) {
    LLVMValueRef thunk = LLVMIsACallInst(call) ? LLVMIsAFunction(LLVMGetCalledValue(call)) : NULL;
    LLVMBasicBlockRef entry = thunk ? LLVMGetFirstBasicBlock(thunk) : NULL;
    LLVMValueRef inner = entry ? LLVMIsACallInst(LLVMGetFirstInstruction(entry)) : NULL;
    if (inner)
        LLVMSetOperand(call, (unsigned)LLVMGetNumOperands(call) - 1, LLVMGetCalledValue(inner));
    return inner;
}
