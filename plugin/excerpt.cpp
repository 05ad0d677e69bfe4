#include "excerpt.h"

#include <llvm/ADT/SmallSet.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

using namespace llvm;

namespace tenure {
namespace {

Function *declare_function(const Function &function, GlobalValue::LinkageTypes linkage,
                           Module &module) {
    Function *copy = Function::Create(function.getFunctionType(), linkage,
                                      function.getAddressSpace(), function.getName(), &module);
    copy->setAttributes(function.getAttributes());
    copy->setCallingConv(function.getCallingConv());
    copy->setVisibility(function.getVisibility());
    copy->setUnnamedAddr(function.getUnnamedAddr());
    copy->setDSOLocal(function.isDSOLocal());
    return copy;
}

// Declares each global when a copy first names it.
struct Declarer final : ValueMaterializer {
    Module &module;
    std::vector<std::pair<GlobalVariable *, std::vector<Function *>>> tables; // Still to be filled.
    explicit Declarer(Module &excerpt) : module(excerpt) {}

    Value *materialize(Value *value) override {
        if (!isa<GlobalValue, BlockAddress, DSOLocalEquivalent, NoCFIValue>(value))
            return nullptr;
        auto *global = dyn_cast<GlobalValue>(value);
        auto linkage = global && global->hasExternalWeakLinkage() ? GlobalValue::ExternalWeakLinkage
                                                                  : GlobalValue::ExternalLinkage;
        // A module's own private `free` is not the library's, and must not look like it.
        if (auto *function = dyn_cast<Function>(value))
            return declare_function(
                *function, function->hasLocalLinkage() ? function->getLinkage() : linkage, module);
        // An alias and the like become a variable, of which the reader assumes nothing.
        auto *variable = dyn_cast<GlobalVariable>(value);
        Type *type = variable ? variable->getValueType() : Type::getInt8Ty(module.getContext());
        std::vector<Function *> entries =
            variable ? functions_in(*variable) : std::vector<Function *>();
        if (!entries.empty())
            type = ArrayType::get(variable->getType(), entries.size());
        auto *copy = new GlobalVariable(
            module, type, variable && variable->isConstant(), linkage, nullptr, value->getName(),
            nullptr, global ? global->getThreadLocalMode() : GlobalValue::NotThreadLocal,
            value->getType()->getPointerAddressSpace());
        if (variable)
            copy->setAlignment(variable->getAlign());
        if (!entries.empty())
            tables.emplace_back(copy, std::move(entries));
        return copy;
    }

    // Gives each the one form in which the reader knows a table.
    void fill_tables(ValueMapper &mapper) {
        for (auto &[table, entries] : tables) {
            std::vector<Constant *> mapped;
            for (Function *entry : entries)
                mapped.push_back(entry ? mapper.mapConstant(*entry)
                                       : Constant::getNullValue(table->getType()));
            table->setInitializer(
                ConstantArray::get(cast<ArrayType>(table->getValueType()), mapped));
            table->setLinkage(GlobalValue::InternalLinkage);
        }
    }
};

// Each of these may lead to the description of the whole source file.
void strip_debug_information(Instruction &instruction) {
    instruction.setDebugLoc({});
    instruction.setMetadata(LLVMContext::MD_loop, nullptr);
    instruction.setMetadata(LLVMContext::MD_DIAssignID, nullptr);
    instruction.setMetadata("heapallocsite", nullptr);
}

// An inlined coroutine's `coro.id` names the table of its parts, which LLVM's verifier looks into.
void define_coroutine_table(const Instruction &instruction, ValueMapper &mapper) {
    auto *id = dyn_cast<IntrinsicInst>(&instruction);
    if (!id || id->getIntrinsicID() != Intrinsic::coro_id)
        return;
    auto *table = dyn_cast<GlobalVariable>(id->getArgOperand(3)->stripPointerCasts());
    if (table && table->hasInitializer())
        cast<GlobalVariable>(mapper.mapValue(*table))
            ->setInitializer(mapper.mapConstant(*table->getInitializer()));
}

void copy_body(Function &function, Function &copy, ValueToValueMapTy &map, ValueMapper &mapper) {
    if (function.hasGC())
        copy.setGC(function.getGC());
    if (function.hasPersonalityFn())
        copy.setPersonalityFn(mapper.mapConstant(*function.getPersonalityFn()));
    for (Argument &argument : function.args()) {
        map[&argument] = copy.getArg(argument.getArgNo());
        map[&argument]->setName(argument.getName());
    }
    for (BasicBlock &block : function)
        map[&block] = BasicBlock::Create(function.getContext(), block.getName(), &copy);
    for (Instruction *instruction : copied_instructions(function)) {
        auto *block = cast<BasicBlock>(map[instruction->getParent()]);
        Instruction *made = instruction->clone();
        strip_debug_information(*made);
        made->insertInto(block, block->end());
        made->setName(instruction->getName());
        if (!instruction->use_empty())
            map[instruction] = made;
        define_coroutine_table(*instruction, mapper);
    }
    for (Instruction &instruction : instructions(copy))
        mapper.remapInstruction(instruction);
}

bool takes_a_variable(const User *call) {
    return !all_of(call->operands(), [](const Use &use) { return isa<Constant>(use); });
}

// An excerpt may leave out the callers.
bool has_forced_call(const Function &function) {
    return any_of(function.users(), [](const User *user) {
        auto *call = dyn_cast<CallBase>(user);
        return call && call->getAttributes().hasFnAttr(Attribute::AlwaysInline);
    });
}

} // namespace

Excerpt::Excerpt(ArrayRef<Function *> functions) : module("", functions[0]->getContext()) {
    const Module &whole = *functions[0]->getParent();
    module.setDataLayout(whole.getDataLayout());
    module.setTargetTriple(whole.getTargetTriple());
    if (whole.getSemanticInterposition())
        module.setSemanticInterposition(true);
    bool is_pic_library =
        whole.getPICLevel() != PICLevel::NotPIC && whole.getPIELevel() == PIELevel::Default;
    if (is_pic_library)
        module.setPICLevel(whole.getPICLevel());
    bool is_executable = !is_pic_library && !whole.getSemanticInterposition();
    ValueToValueMapTy map;
    Declarer declarer(module);
    ValueMapper mapper(map, RF_NoModuleLevelChanges, nullptr, &declarer);
    for (Function *function : functions) {
        copies.push_back(declare_function(*function, function->getLinkage(), module));
        map[function] = copies.back();
        // Flang does not say so, but nothing takes the place of an executable's own function.
        if (is_executable)
            copies.back()->setDSOLocal(true);
        if (has_forced_call(*function) && !function->hasOptNone()) {
            copies.back()->removeFnAttr(Attribute::NoInline);
            copies.back()->addFnAttr(Attribute::AlwaysInline);
        }
    }
    for (auto [function, copy] : zip(functions, copies))
        copy_body(*function, *copy, map, mapper);
    declarer.fill_tables(mapper);
}

std::string Excerpt::text() const {
    std::string text;
    raw_string_ostream stream(text);
    module.print(stream, nullptr);
    return text;
}

std::vector<Instruction *> copied_instructions(Function &function) {
    std::vector<Instruction *> found;
    for (Instruction &instruction : instructions(function))
        if (!isa<DbgInfoIntrinsic>(instruction))
            found.push_back(&instruction);
    return found;
}

std::vector<Function *> functions_in(GlobalVariable &variable) {
    constexpr uint64_t word_bytes = 8, max_words = 512;
    const DataLayout &layout = variable.getParent()->getDataLayout();
    if (!variable.isConstant() || !variable.hasDefinitiveInitializer() ||
        variable.getAddressSpace() || layout.getPointerSize() != word_bytes ||
        !variable.getInitializer()->needsRelocation())
        return {};
    uint64_t words = layout.getTypeAllocSize(variable.getValueType()).getFixedValue() / word_bytes;
    std::vector<Function *> found;
    for (uint64_t i = 0; i < words && words <= max_words; i++)
        found.push_back(dyn_cast_or_null<Function>(ConstantFoldLoadFromConst(
            variable.getInitializer(), variable.getType(), APInt(64, i * word_bytes), layout)));
    return count(found, nullptr) < static_cast<ptrdiff_t>(found.size()) ? found
                                                                        : std::vector<Function *>();
}

std::string words_of(const Module &module) {
    std::string words;
    SmallSet<unsigned, 32> kinds;
    StringSet<> bundles;
    SmallVector<std::pair<unsigned, MDNode *>> attachments;
    for (const Function &function : module) {
        if (function.isIntrinsic() && any_of(function.users(), takes_a_variable))
            words += " @" + function.getName().str();
        for (const Instruction &instruction : instructions(function)) {
            attachments.clear();
            instruction.getAllMetadataOtherThanDebugLoc(attachments);
            for (auto [kind, node] : attachments)
                kinds.insert(kind);
            auto *call = dyn_cast<CallBase>(&instruction);
            for (unsigned i = 0; call && i < call->getNumOperandBundles(); i++)
                bundles.insert(call->getOperandBundleAt(i).getTagName());
        }
    }
    SmallVector<StringRef> names;
    module.getMDKindNames(names);
    for (unsigned kind : kinds)
        words += " !" + names[kind].str();
    for (StringRef bundle : bundles.keys())
        words += " \"" + bundle.str() + '"';
    return words;
}

} // namespace tenure
