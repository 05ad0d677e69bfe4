#include "late_inlining.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/InlineCost.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

using namespace llvm;

namespace tenure {
namespace {

// Attributes that say what there is to undo.
constexpr char is_held[] = "tenure-held", was_always_inline[] = "tenure-always-inline",
               is_pinned[] = "tenure-pinned";

void let_go(Function &function) {
    function.removeFnAttr(Attribute::NoInline);
    if (function.hasFnAttribute(was_always_inline))
        function.addFnAttr(Attribute::AlwaysInline);
    for (const char *name : {is_held, was_always_inline})
        function.removeFnAttr(name);
}

void unpin(Function &function) {
    removeFromUsedLists(*function.getParent(), [&](Constant *used) { return used == &function; });
    function.removeFnAttr(is_pinned);
    function.removeDeadConstantUsers();
}

bool is_worth_inlining(CallBase &call, OptimizationLevel level, FunctionAnalysisManager &analyses) {
    return static_cast<bool>(getInlineCost(
        call, getInlineParams(level.getSpeedupLevel(), level.getSizeLevel()),
        analyses.getResult<TargetIRAnalysis>(*call.getCalledFunction()),
        [&](Function &f) -> AssumptionCache & { return analyses.getResult<AssumptionAnalysis>(f); },
        [&](Function &f) -> const TargetLibraryInfo & {
            return analyses.getResult<TargetLibraryAnalysis>(f);
        }));
}

} // namespace

bool pin_signature(Function &function) {
    // LLVM changes the parameters of a function all of whose callers it knows.
    if (!function.hasLocalLinkage() || function.hasAddressTaken())
        return false;
    appendToCompilerUsed(*function.getParent(), &function);
    function.addFnAttr(is_pinned);
    return true;
}

bool hold_back(Function &function) {
    if (function.isDeclaration() || function.hasFnAttribute(Attribute::NoInline) ||
        (function.hasAvailableExternallyLinkage() && function.hasAddressTaken()))
        return false;
    // LLVM would drop such a body too soon, and there may be no other.
    if (function.hasAvailableExternallyLinkage())
        function.setLinkage(GlobalValue::InternalLinkage);
    if (function.hasFnAttribute(Attribute::AlwaysInline))
        function.addFnAttr(was_always_inline);
    function.removeFnAttr(Attribute::AlwaysInline);
    function.addFnAttr(Attribute::NoInline);
    function.addFnAttr(is_held);
    return true;
}

void inline_held(Module &module, OptimizationLevel level, FunctionAnalysisManager &analyses,
                 SetVector<Function *> &changed) {
    SetVector<Function *> held;
    for (Function &function : module) {
        if (function.hasFnAttribute(is_held))
            held.insert(&function);
        if (function.hasFnAttribute(is_pinned)) {
            unpin(function);
            changed.insert(&function);
        }
    }
    std::vector<CallBase *> calls;
    for (Function *function : held) {
        let_go(*function);
        changed.insert(function);
        for (User *user : function->users())
            if (auto *call = dyn_cast<CallBase>(user);
                call && call->getCalledFunction() == function && call->getFunction() != function)
                calls.push_back(call);
    }
    // The runtime's calls of itself go first, so that its other callers get the whole of it.
    std::stable_partition(calls.begin(), calls.end(),
                          [&](CallBase *call) { return held.contains(call->getFunction()); });
    for (CallBase *call : calls) {
        Function *caller = call->getFunction();
        InlineFunctionInfo information;
        if (is_worth_inlining(*call, level, analyses) &&
            InlineFunction(*call, information, true).isSuccess()) {
            analyses.invalidate(*caller, PreservedAnalyses::none());
            changed.insert(caller);
        }
    }
}

} // namespace tenure
