// Puts the areas that the passes ask for on the stack, so that a program needs no library of ours.
#ifndef TN_PLUGIN_AREAS_H
#define TN_PLUGIN_AREAS_H

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace tenure {

// Whether the module's code can count the bytes that its thread holds.
bool can_have_areas(const llvm::Module &module);

// Builds the calls that count those bytes. The helpers of an earlier run do not serve: LLVM may
// have specialised them for their callers.
class AreaCounter {
  public:
    // Gives what `refund` needs, or null if the thread has not that many bytes left.
    llvm::Value *charge(llvm::IRBuilder<> &builder, llvm::Value *bytes);
    void refund(llvm::IRBuilder<> &builder, llvm::Value *charged, llvm::Value *bytes);

  private:
    llvm::Function *charger = nullptr, *refunder = nullptr;
};

// Moves the fixed allocations to the start of the entry block, so that it can be split after them.
void gather_slots(llvm::Function &function);
// Makes each exception that leaves the function pass one of the instructions that this gives.
std::vector<llvm::Instruction *> exits_by_exception(llvm::Function &function);

// Replaces each call of tn_area_take and tn_area_give in `functions`.
void lower_areas(llvm::ArrayRef<llvm::Function *> functions, AreaCounter &counter);

} // namespace tenure

#endif
