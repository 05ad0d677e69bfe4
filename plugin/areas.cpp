// A thread-local counter holds the bytes of all areas that the thread has on its stacks.
//
//     %charged = call @tenure.charge(N)          // the counter's address, or null if it is full
//     %area = %charged ? alloca N : null
//     ...
//     call @tenure.refund(%charged, N)           // on return, and when an exception passes
//
// A `longjmp` skips the refund, which only sends later calls to the heap. A fiber may return on
// another thread, so the refund finds the counter anew, and does nothing if that is another one.
#include "areas.h"

#include "bridge.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/TargetParser/Triple.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/EscapeEnumerator.h>

using namespace llvm;

namespace tenure {
namespace {

// One for each program or shared library.
Value *counter_address(IRBuilder<> &builder, Module &module) {
    constexpr StringRef name = "tenure.area_bytes";
    GlobalVariable *counter = module.getNamedGlobal(name);
    if (!counter) {
        counter = new GlobalVariable(module, builder.getInt64Ty(), false,
                                     GlobalValue::LinkOnceODRLinkage, builder.getInt64(0), name,
                                     nullptr, GlobalValue::GeneralDynamicTLSModel);
        counter->setVisibility(GlobalValue::HiddenVisibility);
        counter->setComdat(module.getOrInsertComdat(name));
    }
    return builder.CreateThreadLocalAddress(counter);
}

// The helpers stay calls, so that LLVM cannot reuse the counter's address after a fiber has moved.
Function *helper(Module &module, StringRef name, Type *result, ArrayRef<Type *> parameters,
                 function_ref<void(IRBuilder<> &, Function &)> build) {
    Function *made =
        Function::createWithDefaultAttr(FunctionType::get(result, parameters, false),
                                        GlobalValue::InternalLinkage, 0, name, &module);
    made->addFnAttr(Attribute::NoInline);
    made->setDoesNotThrow();
    IRBuilder<> builder(BasicBlock::Create(module.getContext(), "", made));
    build(builder, *made);
    return made;
}

Function *charge_helper(Module &module) {
    Type *word = Type::getInt64Ty(module.getContext());
    auto *pointer = PointerType::getUnqual(module.getContext());
    return helper(module, "tenure.charge", pointer, {word}, [&](IRBuilder<> &b, Function &self) {
        Value *counter = counter_address(b, module), *held = b.CreateLoad(word, counter);
        Value *sum = b.CreateAdd(held, self.getArg(0));
        Value *fits = b.CreateICmpULE(sum, b.getInt64(tn_stack_area_bytes));
        b.CreateStore(b.CreateSelect(fits, sum, held), counter);
        b.CreateRet(b.CreateSelect(fits, counter, ConstantPointerNull::get(pointer)));
    });
}

Function *refund_helper(Module &module) {
    LLVMContext &llvm = module.getContext();
    Type *word = Type::getInt64Ty(llvm), *pointer = PointerType::getUnqual(llvm);
    return helper(module, "tenure.refund", Type::getVoidTy(llvm), {pointer, word},
                  [&](IRBuilder<> &b, Function &self) {
                      Value *counter = counter_address(b, module);
                      Value *bytes = b.CreateSelect(b.CreateICmpEQ(counter, self.getArg(0)),
                                                    self.getArg(1), b.getInt64(0));
                      b.CreateStore(b.CreateBinaryIntrinsic(Intrinsic::usub_sat,
                                                            b.CreateLoad(word, counter), bytes),
                                    counter);
                      b.CreateRetVoid();
                  });
}

std::vector<CallInst *> calls_of(Function &function, StringRef name) {
    std::vector<CallInst *> found;
    for (Instruction &instruction : instructions(function))
        if (auto *call = dyn_cast<CallInst>(&instruction);
            call && call->getCalledOperand()->getName() == name)
            found.push_back(call);
    return found;
}

// The area must lie below no `stacksave`.
void lower_area(Function &function, CallInst &take, AreaCounter &counter) {
    Value *bytes = take.getArgOperand(0);
    take.moveBefore(function.getEntryBlock(), function.getEntryBlock().begin());
    gather_slots(function);
    IRBuilder<> builder(&take);
    Value *charged = counter.charge(builder, bytes);
    BasicBlock *entry = take.getParent();
    builder.SetInsertPoint(
        SplitBlockAndInsertIfThen(builder.CreateIsNotNull(charged), take.getIterator(), false));
    AllocaInst *area = builder.CreateAlloca(builder.getInt8Ty(), bytes);
    area->setAlignment(Align(tn_stack_area_align));
    builder.SetInsertPoint(&take);
    PHINode *merged = builder.CreatePHI(area->getType(), 2);
    merged->addIncoming(area, area->getParent());
    merged->addIncoming(Constant::getNullValue(area->getType()), entry);
    take.replaceAllUsesWith(merged);
    take.eraseFromParent();

    for (CallInst *give : calls_of(function, "tn_area_give")) {
        builder.SetInsertPoint(give);
        counter.refund(builder, charged, bytes);
        give->eraseFromParent();
    }
    for (Instruction *exit : exits_by_exception(function)) {
        builder.SetInsertPoint(exit);
        counter.refund(builder, charged, bytes);
    }
}

} // namespace

Value *AreaCounter::charge(IRBuilder<> &builder, Value *bytes) {
    charger = charger ? charger : charge_helper(*builder.GetInsertBlock()->getModule());
    return builder.CreateCall(charger, {bytes});
}

void AreaCounter::refund(IRBuilder<> &builder, Value *charged, Value *bytes) {
    refunder = refunder ? refunder : refund_helper(*builder.GetInsertBlock()->getModule());
    builder.CreateCall(refunder, {charged, bytes});
}

void gather_slots(Function &function) {
    BasicBlock &entry = function.getEntryBlock();
    auto is_slot = [](const Instruction &instruction) {
        return isa<AllocaInst>(instruction) && cast<AllocaInst>(instruction).isStaticAlloca();
    };
    BasicBlock::iterator first_other = find_if_not(entry, is_slot);
    for (Instruction &instruction : make_early_inc_range(make_range(first_other, entry.end())))
        if (is_slot(instruction))
            instruction.moveBefore(entry, first_other);
}

// A function of a language with exceptions may have no personality yet. It borrows a neighbour's.
std::vector<Instruction *> exits_by_exception(Function &function) {
    Module &module = *function.getParent();
    auto neighbour = find_if(module, std::mem_fn(&Function::hasPersonalityFn));
    if (function.doesNotThrow() || neighbour == module.end())
        return {};
    if (!function.hasPersonalityFn())
        function.setPersonalityFn(neighbour->getPersonalityFn());
    for (BasicBlock &block : function)
        if (LandingPadInst *pad = block.getLandingPadInst())
            pad->setCleanup(true);
    std::vector<Instruction *> found;
    EscapeEnumerator exits(function);
    while (IRBuilder<> *builder = exits.Next())
        if (isa<ResumeInst>(*builder->GetInsertPoint()))
            found.push_back(&*builder->GetInsertPoint());
    return found;
}

bool can_have_areas(const Module &module) {
    Triple triple(module.getTargetTriple());
    bool is_freestanding = any_of(
        module, [](const Function &function) { return function.hasFnAttribute("no-builtins"); });
    // Calls that are there already expect a pool, and must not be lowered.
    return !module.getFunction("tn_area_take") && triple.isOSLinux() && !is_freestanding &&
           module.getCodeModel() != CodeModel::Kernel;
}

void lower_areas(ArrayRef<Function *> functions, AreaCounter &counter) {
    Module *module = functions.empty() ? nullptr : functions[0]->getParent();
    if (!module || !module->getFunction("tn_area_take"))
        return;
    for (Function *function : functions)
        for (CallInst *take : calls_of(*function, "tn_area_take"))
            lower_area(*function, *take, counter);
    for (StringRef name : {"tn_area_take", "tn_area_give"})
        if (Function *routine = module->getFunction(name); routine && routine->use_empty())
            routine->eraseFromParent();
}

} // namespace tenure
