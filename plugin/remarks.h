// Hands the passes' remarks to LLVM, at the user's own lines.
#ifndef TN_PLUGIN_REMARKS_H
#define TN_PLUGIN_REMARKS_H

#include "bridge.h"

#include <llvm/IR/Function.h>

namespace tenure {

constexpr char plugin_name[] = "tenure";

// For tn_options.
unsigned wanted_remarks(llvm::LLVMContext &llvm);

// `functions` are those of the run, before its edits are made.
void put_remarks(tn_run *run, llvm::ArrayRef<llvm::Function *> functions);

} // namespace tenure

#endif
