// The routines that take the place of an allocator or a free where there is a region.
#ifndef TN_PLUGIN_REGION_HEAP_H
#define TN_PLUGIN_REGION_HEAP_H

#include "bridge.h"

#include <llvm/IR/IRBuilder.h>

#include <map>

namespace tenure {

class RegionHeap {
  public:
    // With `poisons`, the bytes of an object are overwritten when it is freed.
    explicit RegionHeap(bool poisons_freed) : poisons(poisons_freed) {}

    // Does what `call` does, with the region as one more argument.
    llvm::Function *routine_for(const llvm::CallBase &call, const tn_planned_use &use);

    // Marks all of a new region as free. Its `bytes` include the header.
    static void clear(llvm::IRBuilder<> &builder, llvm::Value *region, llvm::Value *bytes);
    static llvm::Value *bytes_of(llvm::IRBuilder<> &builder, llvm::Value *region);
    // A word of the header that the routines leave alone.
    static llvm::Value *owners_place(llvm::IRBuilder<> &builder, llvm::Value *region);

    // A region with no room, so that the routines need not ask whether there is one.
    llvm::Constant *none(llvm::Module &module);

  private:
    bool poisons;
    llvm::GlobalVariable *empty = nullptr;
    std::map<std::tuple<llvm::Function *, llvm::Type *, bool, uint32_t>, llvm::Function *> routines;
};

} // namespace tenure

#endif
