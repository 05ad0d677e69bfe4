// Tells LLVM's vectoriser that the array in a slot is often very short.
#ifndef TN_PLUGIN_SHORT_LOOPS_H
#define TN_PLUGIN_SHORT_LOOPS_H

#include <llvm/IR/PassManager.h>

namespace tenure {

struct ShortLoopPass : llvm::PassInfoMixin<ShortLoopPass> {
    static llvm::StringRef name() { return "tenure-short-loops"; }
    llvm::PreservedAnalyses run(llvm::Function &function, llvm::FunctionAnalysisManager &analyses);
};

} // namespace tenure

#endif
