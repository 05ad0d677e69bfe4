#include "describe.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugProgramInstruction.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace tenure {
namespace {

// How many operands back a name or a line is looked for.
constexpr int furthest = 4;

// The place in the function's own source from which `place` was inlined.
const DILocation *outermost(const DILocation *place) {
    while (place && place->getInlinedAt())
        place = place->getInlinedAt();
    return place;
}

unsigned inlining_depth(const DILocation *place) {
    unsigned depth = 0;
    for (; place; place = place->getInlinedAt())
        depth++;
    return depth;
}

std::string type_name(const DIType *type) {
    if (!type)
        return "void";
    if (!type->getName().empty())
        return type->getName().str();
    if (auto *derived = dyn_cast<DIDerivedType>(type)) {
        std::string base = type_name(derived->getBaseType());
        switch (derived->getTag()) {
        case dwarf::DW_TAG_pointer_type: return base + " *";
        case dwarf::DW_TAG_reference_type: return base + " &";
        case dwarf::DW_TAG_rvalue_reference_type: return base + " &&";
        default: return base;
        }
    }
    auto *array = dyn_cast<DICompositeType>(type);
    if (!array || array->getTag() != dwarf::DW_TAG_array_type)
        return isa<DISubroutineType>(type) ? "function" : "unnamed type";
    std::string name = type_name(array->getBaseType());
    for (const DINode *element : array->getElements()) {
        auto *range = dyn_cast<DISubrange>(element);
        auto *count = range ? dyn_cast_if_present<ConstantInt *>(range->getCount()) : nullptr;
        name += "[" + (count ? std::to_string(count->getZExtValue()) : "") + "]";
    }
    return name;
}

// clang calls a class `class.NAME`, and the next of that name `class.NAME.12`.
std::string type_name(const Type *type) {
    if (auto *array = dyn_cast<ArrayType>(type))
        return type_name(array->getElementType()) + "[" + std::to_string(array->getNumElements()) +
               "]";
    if (auto *record = dyn_cast<StructType>(type); record && record->hasName()) {
        StringRef name = record->getName().split('.').second.split('.').first;
        return name == "anon" ? "lambda or unnamed type" : name.str();
    }
    std::string name;
    raw_string_ostream stream(name);
    type->print(stream, false, true);
    return name;
}

// Without its parameters.
std::string function_name(StringRef symbol) {
    ItaniumPartialDemangler demangler;
    std::string text = symbol.str();
    char *name = demangler.partialDemangle(text.c_str())
                     ? nullptr
                     : demangler.getFunctionName(nullptr, nullptr);
    text = name ? name : text;
    free(name);
    return text;
}

// An elided coroutine's frame starts with the address of its `NAME.resume`. Gives that store.
const StoreInst *start_of_child(const AllocaInst &slot) {
    for (const User *user : slot.users()) {
        auto *store = dyn_cast<StoreInst>(user);
        if (store && isa<Function>(store->getValueOperand()) &&
            store->getValueOperand()->getName().ends_with(".resume"))
            return store;
    }
    return nullptr;
}

// clang gives a file's path from where it runs, or from a folder above.
std::string path_of(const DILocalScope &scope) {
    const DICompileUnit *unit = scope.getSubprogram()->getUnit();
    StringRef folder = scope.getDirectory();
    bool is_usable = folder.empty() || (unit && folder == unit->getDirectory()) ||
                     scope.getFilename().starts_with("/");
    return (is_usable ? "" : folder.str() + "/") + scope.getFilename().str();
}

void set_place(Description &description, const DILocation *place) {
    if ((place = outermost(place))) {
        description.file = path_of(*place->getScope());
        description.line = place->getLine();
    }
}

unsigned line_of(const DebugLoc &place) { return place ? outermost(place)->getLine() : 0; }

} // namespace

Description describe_function(const Function &function) {
    const DISubprogram *source = function.getSubprogram();
    return {"frame", demangle(function.getName()), function_name(function.getName()),
            source ? path_of(*source) : "", source ? source->getLine() : 0};
}

DebugLoc source_of(const Instruction &instruction) {
    DebugLoc found = instruction.getDebugLoc();
    if (line_of(found))
        return found;
    for (const User *user : instruction.users()) {
        const DebugLoc &used = cast<Instruction>(user)->getDebugLoc();
        if (line_of(used) && (!line_of(found) || line_of(used) < line_of(found)))
            found = used;
    }
    return found;
}

// Of the variables that hold one value, the best is the one nearest to the function's own source.
void Describer::note(const Value *value, Variable found) {
    auto rank = [](const Variable &v) {
        return std::tuple(v.relation == ingredient, inlining_depth(v.place), v.relation);
    };
    if (found.variable->getName().empty() || found.variable->getName() == "__coro_frame")
        return;
    auto [known, is_new] = variables.try_emplace(value, found);
    if (!is_new && rank(found) < rank(known->second))
        known->second = found;
}

Describer::Describer(const Function &function) {
    for (const Instruction &instruction : instructions(function)) {
        for (const DbgVariableRecord &record : filterDbgVars(instruction.getDbgRecordRange())) {
            const DIExpression *expression = record.getExpression();
            Variable found{record.getVariable(), record.getDebugLoc(), whole};
            if (record.isDbgAssign() && isa_and_present<AllocaInst>(record.getAddress()))
                note(record.getAddress(), found);
            bool is_address = record.isAddressOfVariable() || expression->startsWithDeref();
            for (const Value *value : record.location_ops()) {
                bool is_slot = isa_and_present<AllocaInst>(value);
                found.relation = !is_slot && expression->isComplex() ? ingredient
                                 : expression->isFragment()          ? part
                                                                     : whole;
                if (value && !isa<Constant>(value) && (!is_slot || is_address))
                    note(value, found);
            }
        }
    }
}

std::string Describer::name_of(const Value &value, int depth) const {
    static const char *const prefixes[] = {"", "part of ", "to compute "};
    if (auto found = variables.find(&value); found != variables.end())
        return prefixes[found->second.relation] + found->second.variable->getName().str();
    if (auto *argument = dyn_cast<Argument>(&value))
        return argument->hasStructRetAttr()
                   ? "the result's address"
                   : "parameter " + std::to_string(argument->getArgNo() + 1);
    if (isa<GlobalValue>(value))
        return demangle(value.getName());
    if (auto *call = dyn_cast<CallBase>(&value))
        return "result of " + (call->getCalledFunction()
                                   ? function_name(call->getCalledFunction()->getName())
                                   : "an indirect call");
    if (isa<LandingPadInst>(value))
        return "an exception";
    if (auto *load = dyn_cast<LoadInst>(&value); load && depth > 0)
        return "read from " +
               name_of(*load->getPointerOperand()->stripInBoundsOffsets(), depth - 1);
    if (auto *slot = dyn_cast<AllocaInst>(&value))
        return "a temporary " + type_name(slot->getAllocatedType());
    auto *instruction = dyn_cast<Instruction>(&value);
    if (!instruction || depth == 0)
        return "a value";
    auto operand =
        find_if_not(instruction->operands(), [](const Use &use) { return isa<ConstantData>(use); });
    if (operand == instruction->op_end())
        return "which path was taken";
    std::string name = name_of(**operand, depth - 1);
    bool is_same = isa<PHINode, CastInst, ExtractValueInst>(value) || name == "a value" ||
                   StringRef(name).starts_with("computed from ") ||
                   StringRef(name).starts_with("to compute ");
    return is_same ? name : "computed from " + name;
}

Description Describer::describe(const Value &value) const {
    Description made;
    auto *slot = dyn_cast<AllocaInst>(&value);
    if (const StoreInst *start = slot ? start_of_child(*slot) : nullptr) {
        StringRef symbol = start->getValueOperand()->getName().drop_back(strlen(".resume"));
        made = {"child", function_name(symbol)};
        set_place(made, start->getDebugLoc());
    } else if (auto found = variables.find(&value); found != variables.end()) {
        const auto &[variable, place, relation] = found->second;
        made = {relation == ingredient ? "value" : "variable", name_of(value, 0),
                relation == ingredient ? type_name(value.getType())
                                       : type_name(variable->getType()),
                path_of(*variable->getScope()), variable->getLine()};
        if (made.name == "__promise")
            made.kind = "promise";
        if (place && place->getInlinedAt())
            made.name += " in " + variable->getScope()->getSubprogram()->getName().str();
        if (place && (place->getInlinedAt() || !made.line))
            set_place(made, place);
    } else {
        made = slot ? Description{"temporary", "", type_name(slot->getAllocatedType())}
                    : Description{"value", name_of(value, furthest), type_name(value.getType())};
        auto *instruction = dyn_cast<Instruction>(&value);
        for (int step = 0; instruction && !made.line && step < furthest; step++) {
            set_place(made, source_of(*instruction));
            instruction = instruction->getNumOperands()
                              ? dyn_cast<Instruction>(instruction->getOperand(0))
                              : nullptr;
        }
    }
    return made;
}

} // namespace tenure
