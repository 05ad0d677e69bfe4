// Nothing is estimated: LLVM's own CoroSplit is run on a copy of the coroutine. It reports the
// frame's size in a remark, and names the address of each field after the value that it holds.
#include "frame_view.h"

#include "describe.h"
#include "excerpt.h"

#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/ValueHandle.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/FileSystem.h>

using namespace llvm;

namespace tenure {
namespace {

struct Row {
    Description description;
    uint64_t offset, bytes;
};

uint64_t bytes_of(const Value &value, const DataLayout &layout) {
    if (auto *slot = dyn_cast<AllocaInst>(&value))
        return slot->getAllocationSize(layout).value_or(TypeSize::getFixed(0)).getKnownMinValue();
    auto *argument = dyn_cast<Argument>(&value);
    Type *type =
        argument && argument->hasByValAttr() ? argument->getParamByValType() : value.getType();
    return type->isSized() ? layout.getTypeAllocSize(type).getKnownMinValue() : 0;
}

// ---- What tenure's passes move

// For each stack slot, what lies in it, by the offset in the slot.
using Contents = DenseMap<const Value *, std::vector<Row>>;

// A slot that is given other bytes is replaced by their address, and a value is stored there.
Contents contents_after(Function &coroutine, function_ref<void()> edit) {
    const DataLayout &layout = coroutine.getDataLayout();
    Describer describer(coroutine);
    std::vector<std::pair<WeakTrackingVH, Row>> slots;
    std::vector<WeakVH> old;
    for (Instruction &instruction : instructions(coroutine)) {
        if (isa<AllocaInst>(instruction))
            slots.push_back({&instruction,
                             {describer.describe(instruction), 0, bytes_of(instruction, layout)}});
        else if (isa<StoreInst>(instruction))
            old.emplace_back(&instruction);
    }
    edit();

    Contents contents;
    auto add = [&](const Value *address, Row row) {
        APInt offset(layout.getIndexTypeSizeInBits(address->getType()), 0);
        const Value *slot = address->stripAndAccumulateConstantOffsets(layout, offset, true);
        row.offset = offset.getZExtValue();
        contents[slot].push_back(std::move(row));
    };
    for (auto &[address, row] : slots)
        if (address)
            add(address, row);
    SmallPtrSet<const Value *, 32> old_stores(old.begin(), old.end());
    Describer later(coroutine);
    for (Instruction &instruction : instructions(coroutine))
        if (auto *store = dyn_cast<StoreInst>(&instruction); store && !old_stores.contains(store))
            add(store->getPointerOperand(), {later.describe(*store->getValueOperand()), 0,
                                             bytes_of(*store->getValueOperand(), layout)});
    return contents;
}

// ---- What CoroSplit makes

struct SizeReader final : DiagnosticHandler {
    std::optional<uint64_t> &bytes;
    explicit SizeReader(std::optional<uint64_t> &out) : bytes(out) {}

    bool isAnyRemarkEnabled() const override { return true; }
    bool isPassedOptRemarkEnabled(StringRef pass) const override { return pass == "coro-split"; }
    bool handleDiagnostics(const DiagnosticInfo &info) override {
        if (auto *remark = dyn_cast<OptimizationRemark>(&info))
            for (const auto &argument : remark->getArgs())
                if (argument.Key == "frame_size")
                    bytes = std::stoull(argument.Val);
        return true;
    }
};

// Gives the size of the frame, if there is one.
std::optional<uint64_t> split_coroutine(Module &module, StringRef pipeline) {
    std::optional<uint64_t> bytes;
    LLVMContext &llvm = module.getContext();
    std::unique_ptr<DiagnosticHandler> usual = llvm.getDiagnosticHandler();
    llvm.setDiagnosticHandler(std::make_unique<SizeReader>(bytes));
    LoopAnalysisManager loops;
    FunctionAnalysisManager functions;
    CGSCCAnalysisManager components;
    ModuleAnalysisManager modules;
    PassBuilder builder;
    builder.registerLoopAnalyses(loops);
    builder.registerFunctionAnalyses(functions);
    builder.registerCGSCCAnalyses(components);
    builder.registerModuleAnalyses(modules);
    builder.crossRegisterProxies(loops, functions, components, modules);
    ModulePassManager passes;
    cantFail(builder.parsePassPipeline(passes, pipeline));
    passes.run(module, modules);
    llvm.setDiagnosticHandler(std::move(usual));
    return bytes;
}

// An object that needs more alignment than the frame has gets its address by rounding up a field's.
std::optional<uint64_t> offset_in_frame(const Value *address, const DataLayout &layout) {
    while (isa<CastInst, BinaryOperator>(address))
        address = cast<Instruction>(address)->getOperand(0);
    APInt offset(layout.getIndexSizeInBits(0), 0);
    auto *field = dyn_cast<GetElementPtrInst>(address);
    if (field && field->accumulateConstantOffset(layout, offset))
        return offset.getZExtValue();
    return std::nullopt;
}

// A value of the coroutine, or null for the index of the suspend, and its offset in the frame.
using Fields = SetVector<std::pair<const Value *, uint64_t>>;

// The copy of values[12] is called `v12_`, and the address of its field, say, `v12_.spill.addr3`.
Fields find_fields(const Module &split, ArrayRef<const Value *> values, uint64_t &index_bytes) {
    const DataLayout &layout = split.getDataLayout();
    Fields fields;
    for (const Function &part : split) {
        for (const Instruction &address : instructions(part)) {
            StringRef name = address.getName();
            bool is_index = name.starts_with("index.addr");
            size_t number = 0;
            if (!is_index && (!(name.contains(".spill.addr") || name.contains(".reload.addr")) ||
                              !name.consume_front("v") || name.consumeInteger(10, number)))
                continue;
            if (std::optional<uint64_t> offset = offset_in_frame(&address, layout))
                fields.insert({is_index ? nullptr : values[number], *offset});
            for (const User *user : address.users())
                if (auto *store = dyn_cast<StoreInst>(user); store && is_index)
                    index_bytes = bytes_of(*store->getValueOperand(), layout);
        }
    }
    return fields;
}

std::vector<const Value *> number_values(Function &coroutine, Function &copy) {
    std::vector<const Value *> values;
    auto add = [&](const Value &value, Value &copied) {
        if (!copied.getType()->isVoidTy())
            copied.setName("v" + Twine(values.size()) + "_");
        values.push_back(&value);
    };
    for (auto [argument, copied] : zip(coroutine.args(), copy.args()))
        add(argument, copied);
    for (auto [instruction, copied] : zip(copied_instructions(coroutine), instructions(copy)))
        add(*instruction, copied);
    return values;
}

// ---- Writing

void put_record(raw_ostream &out, const Row &row, StringRef symbol) {
    const Description &it = row.description;
    out << it.kind << '\0' << row.offset << '\0' << row.bytes << '\0' << it.name << '\0' << it.type
        << '\0' << it.file << '\0' << it.line << '\0' << symbol << '\0';
}

} // namespace

void view_frame(Function &coroutine, function_ref<void()> edit, StringRef split, StringRef path) {
    LLVMContext &llvm = coroutine.getContext();
    const DataLayout &layout = coroutine.getDataLayout();
    Contents contents = contents_after(coroutine, edit);
    bool discards_names = llvm.shouldDiscardValueNames();
    llvm.setDiscardValueNames(false);
    Excerpt excerpt(&coroutine);
    excerpt.copies[0]->setLinkage(GlobalValue::ExternalLinkage); // Or it would not be visited.
    std::vector<const Value *> values = number_values(coroutine, *excerpt.copies[0]);
    std::optional<uint64_t> bytes = split_coroutine(excerpt.module, split);
    llvm.setDiscardValueNames(discards_names);
    if (!bytes)
        return;

    std::error_code error;
    raw_fd_ostream out(path, error, sys::fs::OF_Append);
    if (error)
        return llvm.emitError("tenure: cannot write '" + path + "': " + error.message());
    put_record(out, {describe_function(coroutine), 0, *bytes}, coroutine.getName());

    uint64_t index_bytes = 0;
    Fields fields = find_fields(excerpt.module, values, index_bytes);
    if (index_bytes)
        put_record(out,
                   {{"header", "resume and destroy functions"}, 0, 2ULL * layout.getPointerSize()},
                   "");
    Describer describer(coroutine);
    for (auto [value, offset] : fields) {
        if (!value)
            put_record(out, {{"header", "where to resume"}, offset, index_bytes}, "");
        else if (auto inside = contents.find(value);
                 isa<AllocaInst>(value) && inside != contents.end())
            for (const Row &row : inside->second)
                put_record(out, {row.description, offset + row.offset, row.bytes}, "");
        else
            put_record(out, {describer.describe(*value), offset, bytes_of(*value, layout)}, "");
    }
}

} // namespace tenure
