// The edits that LLVM's C API cannot make.
#include "bridge.h"

#include <llvm/AsmParser/Parser.h>
#include <llvm/AsmParser/SlotMapping.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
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

void tn_detach(LLVMValueRef handle) {
    auto *instruction = unwrap<Instruction>(handle);
    salvageDebugInfo(*instruction);
    if (!instruction->use_empty())
        instruction->replaceAllUsesWith(PoisonValue::get(instruction->getType()));
    instruction->removeFromParent();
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
