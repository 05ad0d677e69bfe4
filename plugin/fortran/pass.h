// Joins the pass `flang-runtime` to LLVM's pipeline.
#ifndef TN_FORTRAN_PASS_H
#define TN_FORTRAN_PASS_H

#include <llvm/IR/PassManager.h>

namespace tenure {

struct FlangRuntimePass : llvm::PassInfoMixin<FlangRuntimePass> {
    static constexpr char option[] = "flang-runtime"; // Its name in -tenure-passes and in remarks.
    bool checks;

    static llvm::StringRef name() { return "tenure-flang-runtime"; }

    llvm::PreservedAnalyses run(llvm::Module &module, llvm::ModuleAnalysisManager &);
};

} // namespace tenure
#endif
