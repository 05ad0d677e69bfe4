// CoroElide turns a child's frame into an alloca without markers, which then takes bytes of its
// parent's frame for good. Just then, it can still be seen where the child starts and ends:
//
//     %frame = bitcast ptr %alloca to ptr          ; was the child's coro.begin
//     store ptr @child.resume, ptr %frame          ; the start goes before this,
//     ...
//     call fastcc void @child.cleanup(ptr %frame)  ; and an end after each of these
//
// Why it is sound. Until now the frame was new memory from the child's coro.begin on, which that
// store follows, and the call of `cleanup` was a call of `destroy`, which frees it. So a correct
// program uses it nowhere else, and no pass has yet assumed that it lasts any longer. A call that
// unwinds may not have destroyed it, and gets no end.
#include "elided.h"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace tenure {
namespace {

// The functions that CoroSplit makes of a coroutine, in the order of its table of them.
enum Part { resume, destroy, cleanup };

bool is_part(const Value *value, Part part) {
    auto *function = dyn_cast<Function>(value);
    if (!function)
        return false;
    std::string name = (function->getName().rsplit('.').first + ".resumers").str();
    const GlobalVariable *table = function->getParent()->getNamedGlobal(name);
    return table && table->hasInitializer() &&
           table->getInitializer()->getAggregateElement(part) == function;
}

// With markers the frame may stay on the stack, where it has another address after a suspend. That
// would show in a number that CoroSplit computes from the address anew.
bool is_only_an_address(Instruction &frame) {
    SmallPtrSet<User *, 16> seen;
    SmallVector<Value *> work{&frame};
    while (!work.empty()) {
        for (User *user : work.pop_back_val()->users()) {
            bool tests_null = isa<ICmpInst>(user) && isa<ConstantPointerNull>(user->getOperand(1));
            if (isa<GetElementPtrInst, PHINode, SelectInst>(user)) {
                if (seen.insert(user).second)
                    work.push_back(user);
            } else if (!tests_null &&
                       !isa<LoadInst, StoreInst, CallBase, AtomicRMWInst, AtomicCmpXchgInst>(
                           user)) {
                return false;
            }
        }
    }
    return true;
}

// The first use of the frame, if it is in the block that sets the frame up and dominates the rest.
Instruction *find_start(Instruction &frame, const DominatorTree &tree) {
    auto setup = find_if(frame.users(), [](User *user) {
        auto *store = dyn_cast<StoreInst>(user);
        return store && is_part(store->getValueOperand(), resume);
    });
    if (setup == frame.user_end())
        return nullptr;
    auto *start = cast<Instruction>(*setup);
    for (User *user : frame.users()) {
        auto *other = cast<Instruction>(user);
        if (other->getParent() == start->getParent() && other->comesBefore(start))
            start = other;
    }
    auto follows = [&](Use &use) { return use.getUser() == start || tree.dominates(start, use); };
    return !isa<PHINode>(start) && all_of(frame.uses(), follows) ? start : nullptr;
}

Instruction *place_after(CallBase &call, DominatorTree &tree) {
    auto *invoke = dyn_cast<InvokeInst>(&call);
    if (!invoke)
        return call.getNextNode();
    BasicBlock *next = invoke->getNormalDest();
    if (!next->getSinglePredecessor())
        next = SplitEdge(invoke->getParent(), next, &tree);
    return &*next->getFirstInsertionPt();
}

bool add_markers(BitCastInst &frame, DominatorTree &tree) {
    auto *slot = dyn_cast<AllocaInst>(frame.getOperand(0));
    if (!slot || !slot->hasOneUse() || !is_only_an_address(frame))
        return false;
    SmallVector<CallBase *> ends;
    for (User *user : frame.users())
        if (auto *call = dyn_cast<CallBase>(user);
            call && is_part(call->getCalledOperand(), cleanup))
            ends.push_back(call);
    Instruction *start = ends.empty() ? nullptr : find_start(frame, tree);
    if (!start)
        return false;
    IRBuilder<>(start).CreateLifetimeStart(slot);
    for (CallBase *call : ends)
        IRBuilder<>(place_after(*call, tree)).CreateLifetimeEnd(slot);
    return true;
}

} // namespace

PreservedAnalyses ElidedFramePass::run(Function &function, FunctionAnalysisManager &analyses) {
    if (!function.isPresplitCoroutine())
        return PreservedAnalyses::all();
    SmallVector<BitCastInst *> frames;
    for (Instruction &instruction : function.getEntryBlock())
        if (auto *frame = dyn_cast<BitCastInst>(&instruction))
            frames.push_back(frame);
    if (frames.empty() || optimiser->relies_on_identity(*function.getParent()))
        return PreservedAnalyses::all();
    bool has_changed = false;
    for (BitCastInst *frame : frames)
        has_changed |= add_markers(*frame, analyses.getResult<DominatorTreeAnalysis>(function));
    return has_changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
}

} // namespace tenure
