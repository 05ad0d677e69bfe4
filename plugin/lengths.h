// Shows LLVM that a container which is carried round a loop keeps its length.
#ifndef TN_PLUGIN_LENGTHS_H
#define TN_PLUGIN_LENGTHS_H

#include <llvm-c/Core.h>
#include <stdbool.h>

LLVM_C_EXTERN_C_BEGIN

// Says whether it has changed the function. The blocks and branches stay as they are.
bool tn_fix_lengths(LLVMValueRef function);

LLVM_C_EXTERN_C_END

#endif
