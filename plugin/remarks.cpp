#include "remarks.h"

#include "describe.h"
#include "excerpt.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DiagnosticInfo.h>

#include <set>

using namespace llvm;

namespace tenure {
namespace {

// LLVM IR does not say which headers are the system's, so this goes by where they are installed.
bool is_system_header(const DIScope &scope) {
    StringRef name = scope.getFilename();
    std::string path =
        name.starts_with("/") ? name.str() : (scope.getDirectory() + "/" + name).str();
    return any_of(std::array{"/usr/include/", "/include/c++/", "/lib/clang/"},
                  [&](const char *part) { return StringRef(path).contains(part); });
}

// The innermost of the places at which `place` was inlined that is the user's own, or null.
const DILocation *users_place(const DILocation *place) {
    while (place && (is_system_header(*place->getScope()) || !place->getLine()))
        place = place->getInlinedAt();
    return place;
}

// Without its parameters, and the arguments of templates, which can take pages.
std::string short_name(StringRef symbol) {
    ItaniumPartialDemangler demangler;
    std::string mangled = symbol.str(), name;
    if (demangler.partialDemangle(mangled.c_str()) || !demangler.isFunction())
        return mangled;
    std::unique_ptr<char, decltype(&free)> whole(demangler.getFunctionName(nullptr, nullptr), free);
    StringRef rest = whole ? whole.get() : "";
    for (int depth = 0; !rest.empty() && (depth || !rest.starts_with("operator"));
         rest = rest.drop_front()) {
        depth += rest.front() == '<';
        if (!depth)
            name += rest.front();
        depth -= depth && rest.front() == '>';
    }
    return name + rest.str();
}

std::string message_of(const tn_remark &remark) {
    std::string message = remark.message;
    StringRef callee(remark.callee.data, remark.callee.size);
    if (size_t at = message.find(callee); callee.starts_with("_Z") && at != std::string::npos)
        message.replace(at, callee.size(), short_name(callee));
    return message;
}

using Said = std::set<std::tuple<const DIScope *, unsigned, unsigned, std::string>>;

// What happens in a library's own function is told at the user's call of it, and once.
template <class Remark>
void put_remark(const tn_remark &remark, const Instruction &at, const Instruction *cause,
                Said &said) {
    const DISubprogram *function = at.getFunction()->getSubprogram();
    const DILocation *place = users_place(source_of(at));
    std::string message = message_of(remark);
    if (!place && function && is_system_header(*function))
        return;
    if (place && place != source_of(at).get() &&
        !said.emplace(place->getScope(), place->getLine(), place->getColumn(), message).second)
        return;
    Remark made(plugin_name, remark.pass,
                place ? DiagnosticLocation(DebugLoc(place)) : DiagnosticLocation(function),
                at.getParent());
    made << message;
    if (const DILocation *why = cause ? users_place(source_of(*cause)) : nullptr)
        made << " (see " << typename Remark::Argument("Cause", DebugLoc(why)) << ")";
    at.getContext().diagnose(made);
}

} // namespace

unsigned wanted_remarks(LLVMContext &llvm) {
    const DiagnosticHandler *handler = llvm.getDiagHandlerPtr();
    bool records = llvm.getLLVMRemarkStreamer();
    return (records || handler->isPassedOptRemarkEnabled(plugin_name) ? TN_REMARK_PASSED : 0) |
           (records || handler->isMissedOptRemarkEnabled(plugin_name) ? TN_REMARK_MISSED : 0);
}

void put_remarks(tn_run *run, ArrayRef<Function *> functions) {
    std::vector<std::vector<Instruction *>> listed(functions.size());
    auto instruction_at = [&](tn_location location) -> const Instruction * {
        tn_position at;
        if (!tn_run_locate(run, location, &at))
            return nullptr;
        if (listed[at.function].empty())
            listed[at.function] = copied_instructions(*functions[at.function]);
        return listed[at.function][at.instruction];
    };
    const tn_module *module = tn_run_module(run);
    Said said;
    for (size_t i = 0; i < tn_module_remark_count(module); i++) {
        tn_remark remark = tn_module_remark(module, i);
        const Instruction *at = instruction_at(remark.location);
        if (auto *call = dyn_cast_or_null<CallBase>(at); call && call->hasFnAttr(TN_UNREPORTED))
            continue;
        if (at && remark.kind == TN_REMARK_PASSED)
            put_remark<OptimizationRemark>(remark, *at, instruction_at(remark.cause), said);
        else if (at)
            put_remark<OptimizationRemarkMissed>(remark, *at, instruction_at(remark.cause), said);
    }
}

} // namespace tenure
