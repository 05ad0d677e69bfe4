// Holds back the inlining of a runtime's functions, where its model asks for that. Once a retain
// is inlined it is mere arithmetic, and no pass can tell it from any other.
#ifndef TN_PLUGIN_LATE_INLINING_H
#define TN_PLUGIN_LATE_INLINING_H

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/PassManager.h>
#include <llvm/Passes/OptimizationLevel.h>

namespace tenure {

// Keep `function` out of line, and its signature as it is. Each says whether anything had to
// change.
bool hold_back(llvm::Function &function);
bool pin_signature(llvm::Function &function);

// Undoes both, and inlines the calls that LLVM finds worth it. Adds what it touches to `changed`.
void inline_held(llvm::Module &module, llvm::OptimizationLevel level,
                 llvm::FunctionAnalysisManager &analyses,
                 llvm::SetVector<llvm::Function *> &changed);

} // namespace tenure

#endif
