// Lifetime markers for the frames that LLVM elides into a coroutine.
#ifndef TN_PLUGIN_ELIDED_H
#define TN_PLUGIN_ELIDED_H

#include "optimiser.h"

#include <llvm/IR/PassManager.h>

namespace tenure {

// Must run right after CoroElide, before anything else has worked on what that made.
struct ElidedFramePass : llvm::PassInfoMixin<ElidedFramePass> {
    std::shared_ptr<Optimiser> optimiser;

    static llvm::StringRef name() { return "tenure-elided-frame"; }

    llvm::PreservedAnalyses run(llvm::Function &function, llvm::FunctionAnalysisManager &analyses);
};

} // namespace tenure

#endif
