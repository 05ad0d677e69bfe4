// A processor stalls if it loads a vector whose elements it has just stored one by one, as it does
// when one loop fills a temporary of three elements and the next reads it. So the second loop is
// asked to take two vectors in each round. It then leaves so short an array to its scalar rest.
//
// LLVM chooses that itself for a cheap loop. It is only asked where it would never take more.
#include "short_loops.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

using namespace llvm;

namespace tenure {
namespace {

constexpr unsigned vectors_in_round = 2;

// Whether it reads what is in the frame if it fits there, and otherwise comes from a call.
bool reads_slot(const Instruction &instruction) {
    SmallVector<const Value *> objects;
    if (auto *load = dyn_cast<LoadInst>(&instruction))
        getUnderlyingObjects(load->getPointerOperand(), objects);
    return any_of(objects, IsaPred<AllocaInst>) && any_of(objects, IsaPred<CallBase>);
}

// A sum of floats might be added up in another order.
bool only_maps_elements(const BasicBlock &body) {
    return none_of(body, [](const Instruction &instruction) {
        return isa<PHINode>(instruction)
                   ? !instruction.getType()->isIntOrPtrTy()
                   : isa<CallBase>(instruction) && !isa<IntrinsicInst>(instruction);
    });
}

bool has_no_hints(const Loop &loop) {
    return hasVectorizeTransformation(&loop) == TM_Unspecified &&
           hasUnrollTransformation(&loop) == TM_Unspecified &&
           !findStringMetadataForLoop(&loop, "llvm.loop.interleave.count");
}

} // namespace

PreservedAnalyses ShortLoopPass::run(Function &function, FunctionAnalysisManager &analyses) {
    const TargetTransformInfo &target = analyses.getResult<TargetIRAnalysis>(function);
    if (function.hasOptSize() ||
        target.getMaxInterleaveFactor(ElementCount::getFixed(2)) != vectors_in_round)
        return PreservedAnalyses::all();
    for (Loop *loop : analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder())
        if (loop->getNumBlocks() == 1 && only_maps_elements(*loop->getHeader()) &&
            any_of(*loop->getHeader(), reads_slot) && has_no_hints(*loop))
            addStringMetadataToLoop(loop, "llvm.loop.interleave.count", vectors_in_round);
    return PreservedAnalyses::all();
}

} // namespace tenure
