#include "regions.h"

#include "excerpt.h"
#include "region_heap.h"

#include <llvm/Analysis/InlineCost.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

using namespace llvm;

namespace tenure {
namespace {

constexpr StringRef inline_mark = "tenure-inline"; // On a call, for as long as this file works.

// A version, once it is a function of LLVM's.
struct Version {
    Function *function;
    std::vector<CallBase *> calls; // For each of its uses.
    std::vector<CallInst *> exits;
};

// Both now write the region, through an argument that they did not have.
AttributeList with_region(AttributeList attributes, LLVMContext &llvm) {
    for (Attribute::AttrKind kind : {Attribute::Memory, Attribute::Speculatable, Attribute::Builtin,
                                     Attribute::AllocSize, Attribute::AllocKind})
        attributes = attributes.removeFnAttribute(llvm, kind);
    return attributes.removeFnAttribute(llvm, "alloc-family");
}

Version copy_of(Function &original, ArrayRef<CallBase *> calls) {
    SmallVector<Type *> parameters(original.getFunctionType()->params());
    parameters.push_back(PointerType::getUnqual(original.getContext()));
    Function *copy = Function::Create(
        FunctionType::get(original.getReturnType(), parameters, false), original.getLinkage(),
        original.getAddressSpace(), original.getName() + ".region", original.getParent());
    ValueToValueMapTy map;
    for (Argument &argument : original.args())
        map[&argument] = copy->getArg(argument.getArgNo());
    SmallVector<ReturnInst *> returns;
    CloneFunctionInto(copy, &original, map, CloneFunctionChangeType::LocalChangesOnly, returns);
    copy->setDLLStorageClass(GlobalValue::DefaultStorageClass);
    copy->setLinkage(GlobalValue::InternalLinkage);
    copy->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
    copy->setAttributes(with_region(copy->getAttributes(), copy->getContext()));
    copy->eraseMetadata(LLVMContext::MD_type);
    Version made{copy};
    for (CallBase *call : calls)
        made.calls.push_back(cast<CallBase>(map[call]));
    return made;
}

CallBase *redirect(CallBase &call, Function &callee, Value *region) {
    SmallVector<Value *> arguments(call.args());
    arguments.push_back(region);
    IRBuilder<> builder(&call);
    CallBase *made;
    if (auto *invoke = dyn_cast<InvokeInst>(&call)) {
        made = builder.CreateInvoke(&callee, invoke->getNormalDest(), invoke->getUnwindDest(),
                                    arguments);
    } else {
        made = builder.CreateCall(&callee, arguments);
        cast<CallInst>(made)->setTailCallKind(cast<CallInst>(call).getTailCallKind());
    }
    made->setCallingConv(callee.getCallingConv());
    made->setAttributes(with_region(call.getAttributes(), call.getContext()));
    made->takeName(&call);
    call.replaceAllUsesWith(made);
    call.eraseFromParent();
    return made;
}

void inline_call(CallBase &call) {
    InlineFunctionInfo information;
    call.setAttributes({}); // They would be handed on to the calls in the routine.
    InlineFunction(call, information);
}

bool has_small_frame(const Function &function) {
    constexpr uint64_t max_bytes = 256;
    uint64_t bytes = 0;
    for (const Instruction &instruction : instructions(function)) {
        auto *slot = dyn_cast<AllocaInst>(&instruction);
        if (slot && (!slot->isStaticAlloca() || slot->getAllocatedType()->isScalableTy()))
            return false;
        bytes += slot ? slot->getAllocationSize(function.getDataLayout())->getFixedValue() : 0;
    }
    return bytes <= max_bytes;
}

bool can_inline(const CallBase &call, Function &callee) {
    const Function &caller = *call.getFunction();
    return callee.hasOneUse() && !call.isNoInline() && has_small_frame(callee) &&
           AttributeFuncs::areInlineCompatible(caller, callee) &&
           caller.getFnAttribute("target-features") == callee.getFnAttribute("target-features") &&
           isInlineViable(callee).isSuccess();
}

// Inlining a copy at its only call takes no more code, and lets LLVM keep a container's fields in
// registers. The marked calls have no cycle, and callees go first.
void inline_only_calls(Function &caller, SmallPtrSetImpl<Function *> &inlined) {
    std::vector<CallBase *> marked;
    for (Instruction &instruction : instructions(caller))
        if (auto *call = dyn_cast<CallBase>(&instruction); call && call->hasFnAttr(inline_mark))
            marked.push_back(call);
    for (CallBase *call : marked) {
        Function *callee = call->getCalledFunction();
        InlineFunctionInfo information;
        call->removeFnAttr(inline_mark);
        inline_only_calls(*callee, inlined);
        if (can_inline(*call, *callee) && InlineFunction(*call, information, true).isSuccess()) {
            callee->dropAllReferences();
            inlined.insert(callee);
        }
    }
}

// The places before which the owner must have its region. It waits for the first allocation, as
// most calls may never get there.
std::vector<Instruction *> places_to_open(Function &owner, ArrayRef<Instruction *> makers) {
    constexpr size_t max_places = 4, max_makers = 256;
    bool restores_stack = any_of(instructions(owner), [](const Instruction &instruction) {
        auto *intrinsic = dyn_cast<IntrinsicInst>(&instruction);
        return intrinsic && intrinsic->getIntrinsicID() == Intrinsic::stackrestore;
    });
    if (restores_stack || makers.size() > max_makers)
        return {&*owner.getEntryBlock().getFirstNonPHIOrDbgOrAlloca()};
    DominatorTree tree(owner);
    std::vector<Instruction *> places;
    for (Instruction *maker : makers) {
        auto precedes = [&](Instruction *other) {
            return other->getParent() == maker->getParent()
                       ? other->comesBefore(maker)
                       : tree.dominates(other->getParent(), maker->getParent());
        };
        if (tree.isReachableFromEntry(maker->getParent()) && none_of(makers, precedes))
            places.push_back(maker);
    }
    while (places.size() > max_places) {
        Instruction *last = places.back();
        places.pop_back();
        places.back() = tree.findNearestCommonDominator(places.back(), last);
    }
    return places;
}

// What is built next only runs if `condition` holds.
void only_if(IRBuilder<> &builder, Value *condition) {
    builder.SetInsertPoint(SplitBlockAndInsertIfThen(condition, builder.GetInsertPoint(), false));
}

// Gives what the refund needs, or null, and the bytes: `wanted`, or else those of a small region.
std::pair<Value *, Value *> charge_region(IRBuilder<> &builder, uint32_t wanted,
                                          AreaCounter &counter) {
    Value *charged = counter.charge(builder, builder.getInt64(wanted));
    if (wanted == tn_small_region_bytes)
        return {charged, builder.getInt64(wanted)};
    Instruction *next = &*builder.GetInsertPoint();
    BasicBlock *first = builder.GetInsertBlock();
    Value *is_refused = builder.CreateIsNull(charged);
    only_if(builder, is_refused);
    Value *again = counter.charge(builder, builder.getInt64(tn_small_region_bytes));
    BasicBlock *second = builder.GetInsertBlock();
    builder.SetInsertPoint(next);
    PHINode *either = builder.CreatePHI(builder.getPtrTy(), 2);
    either->addIncoming(charged, first);
    either->addIncoming(again, second);
    return {either, builder.CreateSelect(is_refused, builder.getInt64(tn_small_region_bytes),
                                         builder.getInt64(wanted))};
}

// An owner's variables. What the refund needs is kept in the region, to keep the frame small.
struct Asked {
    AllocaInst *region;
    AllocaInst *stack; // As it was before the region. Null if there are no exits.
};

Asked ask_for_region(Function &owner, ArrayRef<Instruction *> makers, uint32_t wanted,
                     bool has_exits, Constant *none, AreaCounter &counter) {
    gather_slots(owner);
    std::vector<Instruction *> places = places_to_open(owner, makers);
    IRBuilder<> builder(&*owner.getEntryBlock().begin());
    PointerType *pointer = builder.getPtrTy();
    AllocaInst *variable = builder.CreateAlloca(pointer);
    AllocaInst *stack = has_exits ? builder.CreateAlloca(pointer) : nullptr;
    builder.CreateStore(none, variable);
    for (Instruction *place : places) {
        builder.SetInsertPoint(place);
        only_if(builder, builder.CreateICmpEQ(builder.CreateLoad(pointer, variable), none));
        auto [charged, bytes] = charge_region(builder, wanted, counter);
        only_if(builder, builder.CreateIsNotNull(charged));
        if (stack)
            builder.CreateStore(builder.CreateStackSave(), stack);
        AllocaInst *region = builder.CreateAlloca(builder.getInt8Ty(), bytes);
        region->setAlignment(Align(tn_stack_area_align));
        RegionHeap::clear(builder, region, bytes);
        builder.CreateStore(charged, RegionHeap::owners_place(builder, region));
        builder.CreateStore(region, variable);
    }
    return {variable, stack};
}

// What the function returns if it leaves `block`, from which only jumps lead to a return.
Value *returned_after(BasicBlock *block) {
    BasicBlock *next = block->getSingleSuccessor();
    if (!next)
        return cast<ReturnInst>(block->getTerminator())->getReturnValue();
    Value *returned = returned_after(next);
    return returned ? returned->DoPHITranslation(next, block) : nullptr;
}

// No other path shares the new return. The hints on the way go: LLVM will join the returns again,
// and then makes a jump only of a call that ends its block.
void return_at_once(CallInst &call) {
    BasicBlock *block = call.getParent();
    Value *returned = returned_after(block);
    if (BasicBlock *next = block->getSingleSuccessor())
        next->removePredecessor(block, true);
    while (&block->back() != &call)
        block->back().eraseFromParent();
    ReturnInst::Create(call.getContext(), returned, block)->setDebugLoc(call.getDebugLoc());
}

// Each of `tail_calls` is left as a `musttail` call, which also keeps it from becoming an invoke.
void refund_region(Function &owner, ArrayRef<CallInst *> tail_calls, Asked asked, Constant *none,
                   AreaCounter &counter) {
    SmallPtrSet<const Instruction *, 4> covered_returns;
    for (CallInst *call : tail_calls) {
        return_at_once(*call);
        call->setTailCallKind(CallInst::TCK_MustTail);
        covered_returns.insert(call->getParent()->getTerminator());
    }
    std::vector<Instruction *> exits = exits_by_exception(owner);
    append_range(exits, tail_calls);
    for (BasicBlock &block : owner)
        if (isa<ReturnInst>(block.getTerminator()) &&
            !covered_returns.contains(block.getTerminator()))
            exits.push_back(block.getTerminator());
    for (Instruction *exit : exits) {
        IRBuilder<> builder(exit);
        Value *region = builder.CreateLoad(builder.getPtrTy(), asked.region);
        only_if(builder, builder.CreateICmpNE(region, none));
        Value *charged =
            builder.CreateLoad(builder.getPtrTy(), RegionHeap::owners_place(builder, region));
        counter.refund(builder, charged, RegionHeap::bytes_of(builder, region));
        if (isa<CallInst>(exit)) // The code generator may yet leave it a call.
            builder.CreateStackRestore(builder.CreateLoad(builder.getPtrTy(), asked.stack));
    }
}

Value *fixed_region(Function &owner, uint32_t bytes) {
    IRBuilder<> builder(&*owner.getEntryBlock().begin());
    AllocaInst *region = builder.CreateAlloca(ArrayType::get(builder.getInt8Ty(), bytes));
    region->setAlignment(Align(tn_stack_area_align));
    RegionHeap::clear(builder, region, builder.getInt64(bytes));
    owner.addFnAttr(Attribute::NoInline);
    owner.addFnAttr("tenure-slots");
    return region;
}

struct Maker {
    std::vector<Version> versions;
    RegionHeap heap;
    AreaCounter &counter;

    void redirect_all(const tn_planned_version &planned, const Version &version,
                      function_ref<Value *(CallBase &)> region_at) {
        for (auto [use, call] : zip(ArrayRef(planned.uses, planned.use_count), version.calls)) {
            Function *callee =
                use.callee < 0 ? heap.routine_for(*call, use) : versions[use.callee].function;
            CallBase *made = redirect(*call, *callee, region_at(*call));
            if (use.is_inline && use.callee < 0)
                inline_call(*made);
            else if (use.is_inline)
                made->addFnAttr(Attribute::get(made->getContext(), inline_mark));
        }
    }

    void own_region(const tn_planned_version &planned, const Version &version) {
        Function &owner = *version.function;
        if (planned.is_fixed) {
            Value *region = fixed_region(owner, planned.region_bytes);
            redirect_all(planned, version, [&](CallBase &) { return region; });
        } else {
            std::vector<Instruction *> makers;
            for (auto [use, call] : zip(ArrayRef(planned.uses, planned.use_count), version.calls))
                if (use.makes)
                    makers.push_back(call);
            Constant *none = heap.none(*owner.getParent());
            Asked asked = ask_for_region(owner, makers, planned.region_bytes, planned.exit_count,
                                         none, counter);
            redirect_all(planned, version, [&](CallBase &call) {
                return IRBuilder<>(&call).CreateLoad(none->getType(), asked.region);
            });
            refund_region(owner, version.exits, asked, none, counter);
            DominatorTree tree(owner);
            PromoteMemToReg({asked.region}, tree);
            if (asked.stack)
                PromoteMemToReg({asked.stack}, tree);
        }
        // Any call but the exits may now be given a part of this frame.
        for (Instruction &instruction : instructions(owner))
            if (auto *call = dyn_cast<CallInst>(&instruction); call && call->isTailCall())
                call->setTailCall(call->isMustTailCall());
    }
};

} // namespace

std::vector<Function *> make_regions(tn_planned_versions plan, ArrayRef<Function *> functions,
                                     AreaCounter &counter, bool poisons) {
    ArrayRef planned(plan.items, plan.count);
    Maker maker{{}, RegionHeap(poisons), counter};
    // Every copy is made of the function as it was.
    for (const tn_planned_version &each : planned) {
        Function &function = *functions[each.function];
        std::vector<Instruction *> listed = copied_instructions(function);
        Version version{&function};
        for (const tn_planned_use &use : ArrayRef(each.uses, each.use_count))
            version.calls.push_back(cast<CallBase>(listed[use.instruction]));
        for (uint32_t exit : ArrayRef(each.exits, each.exit_count))
            version.exits.push_back(cast<CallInst>(listed[exit]));
        maker.versions.push_back(each.is_copy ? copy_of(function, version.calls) : version);
    }
    std::vector<Function *> changed;
    for (auto [each, version] : zip(planned, maker.versions)) {
        Function *function = version.function;
        if (each.is_copy)
            maker.redirect_all(each, version,
                               [&](CallBase &) { return std::prev(function->arg_end()); });
        else
            maker.own_region(each, version);
        changed.push_back(function);
    }
    SmallPtrSet<Function *, 16> inlined;
    for (Function *function : changed)
        inline_only_calls(*function, inlined);
    erase_if(changed, [&](Function *function) { return inlined.contains(function); });
    for (Function *function : inlined)
        function->eraseFromParent();
    return changed;
}

} // namespace tenure
