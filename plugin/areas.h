// Puts the areas that the passes ask for on the stack, so that a program needs no library of ours.
#ifndef TN_PLUGIN_AREAS_H
#define TN_PLUGIN_AREAS_H

#include <llvm/IR/Module.h>

namespace tenure {

// Whether the module's code can count the bytes that its thread holds.
bool can_have_areas(const llvm::Module &module);

// Replaces each call of tn_area_take and tn_area_give in `functions`.
void lower_areas(llvm::ArrayRef<llvm::Function *> functions);

} // namespace tenure

#endif
