// The edits that LLVM's C API cannot make.
#include "bridge.h"

#include <llvm/AsmParser/Parser.h>
#include <llvm/AsmParser/SlotMapping.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

LLVMValueRef tn_split_edge(LLVMValueRef handle, unsigned successor) {
    auto *branch = unwrap<Instruction>(handle);
    BasicBlock *from = branch->getParent(), *to = branch->getSuccessor(successor);
    auto *middle =
        BasicBlock::Create(from->getContext(), "", from->getParent(), from->getNextNode());
    Instruction *made = BranchInst::Create(to, middle);
    made->setDebugLoc(branch->getDebugLoc());
    branch->setSuccessor(successor, middle);
    to->replacePhiUsesWith(from, middle);
    return wrap(made);
}

void tn_guard(LLVMValueRef handle, LLVMValueRef condition, LLVMValueRef substitute,
              LLVMValueRef made[TN_GUARD_PARTS]) {
    auto *guarded = unwrap<Instruction>(handle);
    BasicBlock *head = guarded->getParent();
    // What a debugger is told after the instruction goes after the phi.
    BasicBlock::iterator rest = std::next(guarded->getIterator());
    rest.setHeadBit(true);
    BasicBlock *after = guarded->isTerminator()
                            ? unwrap<Instruction>(tn_split_edge(handle, 0))->getParent()
                            : head->splitBasicBlock(rest);
    BasicBlock *run = head->splitBasicBlock(guarded->getIterator());
    auto *instead = BasicBlock::Create(head->getContext(), "", head->getParent(), run);
    head->getTerminator()->eraseFromParent();
    IRBuilder<> builder(head);
    builder.SetCurrentDebugLocation(guarded->getDebugLoc());
    made[TN_GUARD_TEST] = wrap(builder.CreateCondBr(unwrap(condition), instead, run));
    builder.SetInsertPoint(instead);
    made[TN_GUARD_INSTEAD] = wrap(builder.CreateBr(after));
    made[TN_GUARD_RUN] = wrap(run->getTerminator());
    if (!substitute)
        return;
    PHINode *merge = PHINode::Create(guarded->getType(), 2, "", after->begin());
    guarded->replaceAllUsesWith(merge);
    merge->addIncoming(unwrap(substitute), instead);
    merge->addIncoming(guarded, run);
    made[TN_GUARD_MERGE] = wrap(merge);
}

LLVMValueRef tn_parse_instruction(LLVMModuleRef scratch_handle, LLVMModuleRef target,
                                  tn_text callee, const char *text, const char *name) {
    Module &scratch = *unwrap(scratch_handle);
    LLVMContext &llvm = scratch.getContext();
    if (Function *known =
            callee.size ? unwrap(target)->getFunction({callee.data, callee.size}) : nullptr)
        scratch.getOrInsertFunction(known->getName(), known->getFunctionType());
    SMDiagnostic error;
    bool discarded = llvm.shouldDiscardValueNames();
    llvm.setDiscardValueNames(false); // The parser insists on that.
    bool has_failed = parseAssemblyInto(MemoryBufferRef(text, ""), &scratch, nullptr, error);
    llvm.setDiscardValueNames(discarded);
    return has_failed ? nullptr : wrap(scratch.getFunction(name)->front().back().getPrevNode());
}

void tn_adopt_callee(LLVMValueRef made, LLVMModuleRef target) {
    auto *call = dyn_cast<CallBase>(unwrap(made));
    if (Function *callee = call ? call->getCalledFunction() : nullptr)
        call->setCalledFunction(unwrap(target)->getOrInsertFunction(
            callee->getName(), callee->getFunctionType(), callee->getAttributes()));
}

void tn_detach(LLVMValueRef handle) {
    auto *instruction = unwrap<Instruction>(handle);
    salvageDebugInfo(*instruction);
    if (!instruction->use_empty())
        instruction->replaceAllUsesWith(PoisonValue::get(instruction->getType()));
    BasicBlock *block = instruction->getParent();
    instruction->removeFromParent();
    block->flushTerminatorDbgRecords(); // Those of an old terminator would trail the new one.
}

LLVMTypeRef tn_parse_type(LLVMModuleRef handle, tn_text spelling) {
    const Module &module = *unwrap(handle);
    std::string text(spelling.data, spelling.size);
    // The parser must be told the named types, or it would make new ones.
    SlotMapping names;
    for (StringRef rest = StringRef(text).split('%').second; !rest.empty();
         rest = rest.split('%').second) {
        StringRef name = rest.consume_front("\"") ? rest.split('"').first
                                                  : rest.take_front(rest.find_first_of(" ,]>}"));
        StructType *type = StructType::getTypeByName(module.getContext(), name);
        if (!type)
            return nullptr;
        names.NamedTypes[name] = type;
    }
    SMDiagnostic error;
    return wrap(parseType(text, error, module, &names));
}
