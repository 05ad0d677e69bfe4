#include "pass.h"

#include "expand.h"
#include "tags.h"

#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>

using namespace llvm;

namespace tenure {
namespace {

void remark_on_routine(LLVMValueRef handle, const char *routine, const char *obstacle) {
    auto *call = unwrap<Instruction>(handle);
    if (obstacle)
        call->getContext().diagnose(
            OptimizationRemarkMissed("tenure", FlangRuntimePass::option, call)
            << "call of " << routine << " stays: " << obstacle);
    else
        call->getContext().diagnose(OptimizationRemark("tenure", FlangRuntimePass::option, call)
                                    << "call of " << routine << " expanded");
}

bool wants_runtime_calls(const Function &function) {
    return function.hasOptNone() || function.hasOptSize() ||
           any_of(function.getAttributes().getFnAttrs(), [](Attribute attribute) {
               return attribute.isEnumAttribute() &&
                      Attribute::getNameFromAttrKind(attribute.getKindAsEnum())
                          .starts_with("sanitize_");
           });
}

} // namespace

PreservedAnalyses FlangRuntimePass::run(Module &module, ModuleAnalysisManager &) {
    if (!tn_fortran_is_known(wrap(&module)))
        return PreservedAnalyses::all();
    // The helpers that are added on the way call the runtime only to fail.
    SmallVector<Function *> functions;
    for (Function &function : module)
        if (!function.empty() && !function.getName().starts_with("tenure.") &&
            !wants_runtime_calls(function))
            functions.push_back(&function);
    bool changed = tn_fortran_describe_readers(wrap(&module));
    SmallVector<Function *> expanded;
    for (Function *function : functions)
        if (tn_fortran_expand(wrap(function), remark_on_routine))
            expanded.push_back(function);
    mark_tags(expanded);
    changed |= !expanded.empty();
    if (changed && checks && verifyModule(module, &errs()))
        module.getContext().emitError("tenure: flang-runtime has made invalid IR");
    return changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
}

} // namespace tenure
