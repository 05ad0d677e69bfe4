// The functions that may have something for the passes are copied to an excerpt, which is printed
// for tenure to read. The edits that the passes log are rehearsed on the copies. Only if all of
// them fit, and LLVM's verifier accepts the result, are they replayed on the functions themselves.
#include "optimiser.h"

#include "areas.h"
#include "excerpt.h"
#include "late_inlining.h"
#include "regions.h"
#include "remarks.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/OptBisect.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/TargetParser/Triple.h>

using namespace llvm;

namespace tenure {
namespace {

// Module flags, which linking and importing take along. The second is followed by a name.
constexpr StringRef watched_flag = "tenure.watched", replaced_flag = "tenure.replaced.";

tn_text text_of(StringRef string) { return {string.data(), string.size()}; }

// ---- Choosing functions

bool is_for_a_device(const Module &module) {
    Triple triple(module.getTargetTriple());
    return triple.isNVPTX() || triple.isAMDGPU() || triple.isSPIR() || triple.isSPIRV() ||
           triple.isDXIL();
}

bool is_sanitized(const Function &function) {
    return any_of(function.getAttributes().getFnAttrs(), [](Attribute attribute) {
        return attribute.isEnumAttribute() &&
               Attribute::getNameFromAttrKind(attribute.getKindAsEnum()).starts_with("sanitize_");
    });
}

std::vector<tn_text> replaced_allocators(const Module &module) {
    std::vector<tn_text> names;
    SmallVector<Module::ModuleFlagEntry> flags;
    module.getModuleFlagsMetadata(flags);
    for (const Module::ModuleFlagEntry &flag : flags)
        if (StringRef name = flag.Key->getString(); name.consume_front(replaced_flag))
            names.push_back(text_of(name));
    return names;
}

// Whether nothing is done with `slot` but to read and write it. It only saves time to ask.
bool stays_in_function(const AllocaInst &slot) {
    SmallPtrSet<const Value *, 16> seen;
    SmallVector<const Value *> work{&slot};
    while (!work.empty()) {
        for (const User *user : work.pop_back_val()->users()) {
            if (isa<CallBase>(user) && !isa<IntrinsicInst>(user))
                return false;
            if (isa<GetElementPtrInst, PHINode, SelectInst>(user) && seen.insert(user).second)
                work.push_back(user);
        }
    }
    return true;
}

bool has_private_slot(const Function &function) {
    return any_of(instructions(function), [](const Instruction &instruction) {
        auto *slot = dyn_cast<AllocaInst>(&instruction);
        return slot && stays_in_function(*slot);
    });
}

enum class Reach {
    by_calls,
    by_addresses
}; // The second also through a table of virtual functions.

// Adds the bodies that the functions reach, directly or not.
void add_callees(SmallPtrSetImpl<Function *> &functions, Reach reach) {
    SmallVector<Function *> work(functions.begin(), functions.end());
    SmallPtrSet<const Value *, 32> seen;
    auto add = [&](Value *value) {
        auto *callee = dyn_cast_or_null<Function>(value);
        if (callee && !callee->empty() && functions.insert(callee).second)
            work.push_back(callee);
    };
    while (!work.empty()) {
        for (Instruction &instruction : instructions(work.pop_back_val())) {
            if (auto *call = dyn_cast<CallBase>(&instruction))
                add(call->getCalledOperand());
            for (Value *operand : instruction.operand_values()) {
                if (reach == Reach::by_calls || !isa<GlobalValue, ConstantExpr>(operand) ||
                    !seen.insert(operand).second)
                    continue;
                add(operand);
                if (auto *table = dyn_cast<GlobalVariable>(operand->stripInBoundsConstantOffsets()))
                    for_each(functions_in(*table), add);
            }
        }
    }
}

void add_callers(SmallPtrSetImpl<Function *> &functions) {
    SmallVector<Function *> work(functions.begin(), functions.end());
    while (!work.empty())
        for (User *user : work.pop_back_val()->users())
            if (auto *call = dyn_cast<CallBase>(user);
                call && functions.insert(call->getFunction()).second)
                work.push_back(call->getFunction());
}

// -opt-bisect-limit counts the pass on a module once, and then each function that it takes.
bool passes_bisection(const Function &function) {
    OptPassGate &gate = function.getContext().getOptPassGate();
    return !gate.isEnabled() || gate.shouldRunPass(plugin_name, function.getName());
}

// ---- Replaying

// Where and why a replay has stopped. It has not, if `reason` is empty.
struct Failure {
    size_t function = 0;
    std::string reason;
};

std::string complaint_about(const Function &function) {
    std::string complaints;
    raw_string_ostream stream(complaints);
    if (!verifyFunction(function, &stream))
        return "";
    return "LLVM's verifier says: " + StringRef(complaints).split('\n').first.str();
}

// Makes the edits to the `changed` ones of `targets`, which are the functions or their copies.
Failure replay(tn_run *run, ArrayRef<size_t> changed, ArrayRef<Function *> targets, bool verifies) {
    for (size_t i : changed) {
        if (const char *reason = tn_run_replay(run, i, wrap(targets[i])))
            return {i, reason};
        if (std::string complaint = verifies ? complaint_about(*targets[i]) : "";
            !complaint.empty())
            return {i, complaint};
    }
    return {};
}

std::string failure_of(const tn_context *context, const tn_run *run) {
    const tn_module *module = run ? tn_run_module(run) : nullptr;
    const tn_finding *finding = module ? tn_module_finding(module, 0) : nullptr;
    const tn_diagnostic *error = tn_context_error(context);
    tn_location location = finding ? finding->location : error->location;
    std::string message = finding ? finding->message : error->message;
    if (location.line)
        message +=
            ": " + StringRef(location.source_line.data, location.source_line.size).trim().str();
    return message;
}

} // namespace

bool keeps_allocations(const Module &module) {
    return is_for_a_device(module) || module.getModuleFlag(watched_flag) ||
           !replaced_allocators(module).empty();
}

// The settings are the process's, so a thread reads the models once for all its pipelines.
bool Optimiser::load_models(LLVMContext &llvm) {
    thread_local std::unique_ptr<tn_context, decltype(&tn_context_free)> kept{nullptr,
                                                                              tn_context_free};
    thread_local bool has_models = false;
    bool is_first = !kept;
    if (is_first)
        kept.reset(tn_context_new());
    context = kept.get();
    if (!context)
        report_bad_alloc_error("tenure is out of memory");
    if (!is_first)
        return has_models;
    for (const std::string &path : settings.models) {
        auto file = MemoryBuffer::getFile(path);
        if (!file) {
            llvm.emitError("tenure: cannot read '" + path + "': " + file.getError().message());
            return false;
        }
        StringRef text = (*file)->getBuffer();
        if (tn_context_add_model(context, path.c_str(), text.data(), text.size()) != TN_OK) {
            const tn_diagnostic *error = tn_context_error(context);
            llvm.emitError("tenure: " + path + ":" + Twine(error->location.line) + ":" +
                           Twine(error->location.column) + ": " + error->message);
            return false;
        }
    }
    return has_models = true;
}

Optimiser::Choice Optimiser::choose_functions(Module &module) {
    SmallPtrSet<Function *, 32> counting, allocating;
    for (Function &callee : module) {
        tn_interest interest = tn_interest_in(context, text_of(callee.getName()));
        if (!interest.counts && !interest.allocates)
            continue;
        for (User *user : callee.users())
            if (auto *call = dyn_cast<CallBase>(user))
                (interest.counts ? counting : allocating).insert(call->getFunction());
    }
    // Any callee may read a count, even one that may not be edited, or may be replaced.
    add_callees(counting, Reach::by_calls);
    // An allocation may end in a caller, and whether it escapes depends on that one's callees.
    add_callers(allocating);
    add_callees(allocating, Reach::by_addresses);
    Choice chosen;
    for (Function &function : module) {
        if (!counting.contains(&function) && !allocating.contains(&function) &&
            !function.isPresplitCoroutine() && !has_private_slot(function))
            continue;
        bool may_edit = !function.hasOptNone() && passes_bisection(function);
        if (may_edit || counting.contains(&function)) {
            chosen.functions.push_back(&function);
            chosen.may_edit.push_back(may_edit);
        }
    }
    return chosen;
}

// Optimisation only removes what this looks for, so one look at a module is enough.
bool Optimiser::relies_on_identity(const Module &module) {
    if (surveyed != &module)
        surveyed_relies_on_identity = tn_words_rely_on_identity(text_of(words_of(module)));
    surveyed = &module;
    return surveyed_relies_on_identity;
}

// This is a fault of tenure's, but no reason to stop a build that did not ask for checks.
void Optimiser::give_up(Function &function, const Twine &reason) const {
    LLVMContext &llvm = function.getContext();
    if (settings.checks)
        return llvm.emitError("tenure: in " + demangle(function.getName()) + ": " + reason);
    llvm.diagnose(OptimizationRemarkMissed(plugin_name, "replay", &function)
                  << "function left alone: " << reason.str());
}

std::vector<Function *> Optimiser::rewrite(const Choice &chosen, const std::string &passes) {
    ArrayRef<Function *> functions = chosen.functions;
    if (functions.empty())
        return {};
    Function &first = *functions[0];
    Excerpt excerpt(functions);
    std::string text = excerpt.text();
    tn_options options = {};
    options.passes = passes.empty() ? nullptr : passes.c_str();
    options.remarks = wanted_remarks(first.getContext());
    options.check = settings.checks;
    bool suspends = any_of(functions, std::mem_fn(&Function::isPresplitCoroutine));
    const Module &module = *first.getParent();
    std::vector<tn_text> replaced = replaced_allocators(module);
    tn_excerpt input = {text_of(text),
                        chosen.may_edit.data(),
                        !suspends && can_have_areas(module),
                        !suspends || relies_on_identity(module),
                        module.getModuleFlag(watched_flag) != nullptr,
                        replaced.data(),
                        replaced.size()};
    tn_run *run;
    tn_status status = tn_run_new(context, &input, &options, &run);
    std::unique_ptr<tn_run, decltype(&tn_run_free)> owner(run, tn_run_free);
    if (status != TN_OK) {
        give_up(first, failure_of(context, run));
        return {};
    }

    // One function's edits may rely on another's, so it is all of them or none.
    std::vector<size_t> changed;
    std::vector<Function *> edited;
    for (size_t i = 0; i < functions.size(); i++) {
        if (tn_run_changed(run, i)) {
            changed.push_back(i);
            edited.push_back(functions[i]);
        }
    }
    if (Failure failure = replay(run, changed, excerpt.copies, true); !failure.reason.empty()) {
        give_up(*functions[failure.function], failure.reason);
        return {};
    }
    put_remarks(run, functions);
    if (Failure failure = replay(run, changed, functions, settings.checks); !failure.reason.empty())
        report_fatal_error(Twine("tenure: rehearsed edits have failed: ") + failure.reason);
    if (!input.has_areas)
        return edited;
    AreaCounter counter;
    std::vector<Function *> versions =
        make_regions(tn_run_plan(run), functions, counter, settings.checks);
    for (Function *version : versions)
        if (std::string complaint = complaint_about(*version); !complaint.empty())
            report_fatal_error(Twine("tenure: a region is malformed: ") + complaint);
    append_range(edited, versions);
    lower_areas(edited, counter);
    return edited;
}

void Optimiser::survey(Module &module) {
    if (is_for_a_device(module) || !load_models(module.getContext()))
        return;
    auto record = [&](const std::string &flag) {
        if (!module.getModuleFlag(flag))
            module.addModuleFlag(Module::Max, flag, 1);
    };
    for (const GlobalValue &global : module.global_values())
        if (!global.isDeclaration() &&
            tn_interest_in(context, text_of(global.getName())).has_family)
            record((replaced_flag + global.getName()).str());
    if (settings.keeps_storage || any_of(module, is_sanitized))
        record(watched_flag.str());
}

bool Optimiser::hold_back_runtime(Module &module) {
    if (is_for_a_device(module) || !load_models(module.getContext()))
        return false;
    bool changed = false;
    for (Function &function : module) {
        tn_interest interest = tn_interest_in(context, text_of(function.getName()));
        if (interest.inlines_late)
            changed |= hold_back(function);
        if (interest.inlines_late || interest.has_positions)
            changed |= pin_signature(function);
    }
    return changed;
}

std::vector<Function *> Optimiser::run(Module &module, const std::string &passes) {
    if (is_for_a_device(module) || !load_models(module.getContext()))
        return {};
    return rewrite(choose_functions(module), passes);
}

std::vector<Function *> Optimiser::run(Function &function, const std::string &passes) {
    if (function.hasOptNone() || is_for_a_device(*function.getParent()) ||
        !load_models(function.getContext()))
        return {};
    return rewrite({{&function}, {true}}, passes);
}

} // namespace tenure
