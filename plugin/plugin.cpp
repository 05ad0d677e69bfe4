// The pass plugin: its options, and its places in LLVM's pipelines.
#include "elided.h"
#include "fortran/pass.h"
#include "fortran/tags.h"
#include "frame_view.h"
#include "late_inlining.h"
#include "lengths.h"
#include "optimiser.h"
#include "short_loops.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/CommandLine.h>
#if LLVM_VERSION_MAJOR >= 22
#include <llvm/Plugins/PassPlugin.h>
#else
#include <llvm/Passes/PassPlugin.h>
#endif

using namespace llvm;

namespace tenure {
namespace {

cl::list<std::string> model_files("tenure-model", cl::value_desc("file"),
                                  cl::desc("Also read this YAML model of a runtime"));
cl::list<std::string> pass_names("tenure-passes", cl::CommaSeparated, cl::value_desc("a,b"),
                                 cl::desc("Run these of tenure's passes, or 'none'"));
cl::opt<bool> checks("tenure-check", cl::desc("Prove each of tenure's rewrites, or fail"));
cl::opt<bool> keeps_storage("tenure-keep-storage",
                            cl::desc("Leave all allocations for a sanitizer to watch"));
cl::opt<std::string> frames_file("tenure-frames", cl::Hidden,
                                 cl::desc("Report the frames to this file, for `tenure frames`"));

// What the passes of one pipeline share.
struct Shared {
    Optimiser optimiser{{{model_files.begin(), model_files.end()}, checks, keeps_storage}};
    ThinOrFullLTOPhase phase = ThinOrFullLTOPhase::None; // Of the pipeline being built.
    bool frames_are_next = false;
};

// Works on a coroutine that is about to be split.
struct FramePass : PassInfoMixin<FramePass> {
    std::shared_ptr<Shared> shared;
    std::string passes;

    static StringRef name() { return "tenure-frame"; }

    PreservedAnalyses run(Function &function, FunctionAnalysisManager &) {
        return function.isPresplitCoroutine() && !shared->optimiser.run(function, passes).empty()
                   ? PreservedAnalyses::none()
                   : PreservedAnalyses::all();
    }
};

// The same, and reports the frame. It also runs on `optnone` functions.
struct FrameViewPass : PassInfoMixin<FrameViewPass> {
    FramePass inner;
    StringRef split; // The passes that will split the coroutine.

    static StringRef name() { return "tenure-frame-view"; }
    static bool isRequired() { return true; }

    PreservedAnalyses run(Function &function, FunctionAnalysisManager &analyses) {
        PreservedAnalyses kept = PreservedAnalyses::all();
        auto edit = [&] {
            if (!inner.passes.empty())
                kept = inner.run(function, analyses);
        };
        if (function.isPresplitCoroutine())
            view_frame(function, edit, split, frames_file);
        return kept;
    }
};

// Runs among LLVM's own simplifications, which then carry the lengths through the loop.
struct LengthPass : PassInfoMixin<LengthPass> {
    static StringRef name() { return "tenure-lengths"; }

    PreservedAnalyses run(Function &function, FunctionAnalysisManager &) {
        if (function.isPresplitCoroutine() || keeps_allocations(*function.getParent()) ||
            !tn_fix_lengths(wrap(&function)))
            return PreservedAnalyses::all();
        return PreservedAnalyses::allInSet<CFGAnalyses>();
    }
};

// Runs before anything is inlined, both when compiling and when linking.
struct SurveyPass : PassInfoMixin<SurveyPass> {
    std::shared_ptr<Shared> shared;

    static StringRef name() { return "tenure-survey"; }
    static bool isRequired() { return true; }

    PreservedAnalyses run(Module &module, ModuleAnalysisManager &) {
        shared->optimiser.survey(module);
        return PreservedAnalyses::all();
    }
};

struct HoldBackPass : PassInfoMixin<HoldBackPass> {
    std::shared_ptr<Shared> shared;

    static StringRef name() { return "tenure-hold-back"; }

    PreservedAnalyses run(Module &module, ModuleAnalysisManager &) {
        return shared->optimiser.hold_back_runtime(module) ? PreservedAnalyses::none()
                                                           : PreservedAnalyses::all();
    }
};

// Runs the passes on a module, as `opt -passes=tenure` does.
struct LifetimePass : PassInfoMixin<LifetimePass> {
    std::shared_ptr<Shared> shared;
    std::string passes;

    static StringRef name() { return "tenure"; }

    PreservedAnalyses run(Module &module, ModuleAnalysisManager &) {
        shared->optimiser.survey(module);
        return shared->optimiser.run(module, passes).empty() ? PreservedAnalyses::all()
                                                             : PreservedAnalyses::none();
    }
};

// The same after the compiler's inlining. It simplifies the functions that it changes.
struct LateLifetimePass : PassInfoMixin<LateLifetimePass> {
    std::shared_ptr<Shared> shared;
    std::string passes;
    std::string passes_before_linking;
    ThinOrFullLTOPhase phase;
    OptimizationLevel level;
    FunctionPassManager cleanup;

    static StringRef name() { return "tenure"; }

    // A stack slot must not be inlined into a recursion or a coroutine at link time.
    bool may_add(const Module &module) const {
        // LLVM 19 does not tell the phase, but clang gives this flag to each module for LTO.
        if (LLVM_VERSION_MAJOR < 20 && phase == ThinOrFullLTOPhase::None)
            return !module.getModuleFlag("EnableSplitLTOUnit");
        return phase != ThinOrFullLTOPhase::ThinLTOPreLink &&
               phase != ThinOrFullLTOPhase::FullLTOPreLink;
    }

    PreservedAnalyses run(Module &module, ModuleAnalysisManager &analyses) {
        auto &manager = analyses.getResult<FunctionAnalysisManagerModuleProxy>(module).getManager();
        SetVector<Function *> changed;
        for (Function *function :
             shared->optimiser.run(module, may_add(module) ? passes : passes_before_linking))
            changed.insert(function);
        for (Function *function : changed) {
            widen_inlined_tags(*function);
            manager.invalidate(*function, PreservedAnalyses::none());
        }
        if (!may_add(module))
            keep_marked_apart(module);
        inline_held(module, level, manager, changed);
        for (Function *function : changed)
            cleanup.run(*function, manager);
        return changed.empty() ? PreservedAnalyses::all() : PreservedAnalyses::none();
    }
};

bool is_pass(StringRef name) {
    size_t i = 0;
    while (tn_pass_description(i) && name != tn_pass_description(i)->name)
        i++;
    return tn_pass_description(i);
}

bool runs_nothing() { return is_contained(pass_names, "none"); }

bool is_chosen(StringRef name) {
    return !runs_nothing() && (pass_names.empty() || is_contained(pass_names, name));
}

// The stage, without the passes that have not been chosen.
std::string chosen_of_stage(std::string stage) {
    for (size_t i = 0; tn_pass_description(i); i++)
        if (!is_chosen(tn_pass_description(i)->name))
            stage += std::string(",-") + tn_pass_description(i)->name;
    return stage;
}

// Those of the core. Empty for the default.
std::string chosen_passes() {
    std::vector<std::string> names(pass_names.begin(), pass_names.end());
    erase(names, FlangRuntimePass::option);
    for (const std::string &name : names)
        if (!is_pass(name))
            report_fatal_error("tenure: there is no pass '" + Twine(name) + "'", false);
    return names.empty() && !pass_names.empty() ? chosen_of_stage("before-linking")
                                                : join(names, ",");
}

void add_frame_pass(const std::shared_ptr<Shared> &shared, FunctionPassManager &manager) {
    FramePass pass{{}, shared, is_chosen("frame") ? "frame" : is_chosen("remat") ? "remat" : ""};
    if (!frames_file.empty())
        manager.addPass(FrameViewPass{{}, pass, "cgscc(coro-split<reuse-storage>)"});
    else if (!pass.passes.empty())
        manager.addPass(std::move(pass));
}

void add_lifetime_pass(PassBuilder &builder, const std::shared_ptr<Shared> &shared,
                       ModulePassManager &manager, OptimizationLevel level,
                       ThinOrFullLTOPhase phase) {
    if (level == OptimizationLevel::O0 || runs_nothing())
        return;
    FunctionPassManager cleanup;
    cantFail(builder.parsePassPipeline(
        cleanup, "sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,gvn,dse,adce"));
    cleanup.addPass(ShortLoopPass{});
    manager.addPass(LateLifetimePass{{},
                                     shared,
                                     chosen_passes(),
                                     chosen_of_stage("before-linking"),
                                     phase,
                                     level,
                                     std::move(cleanup)});
}

void register_for_frames(PassBuilder &builder, const std::shared_ptr<Shared> &shared) {
    // CoroSplit follows the simplification of a function, whose last extension point is the
    // peephole one after this. There, no pass is left to undo an edit before the frame is laid out.
    // Under ThinLTO, coroutines are only split at link time.
    builder.registerScalarOptimizerLateEPCallback([=](FunctionPassManager &manager,
                                                      OptimizationLevel level) {
        shared->frames_are_next =
            level != OptimizationLevel::O0 && shared->phase != ThinOrFullLTOPhase::ThinLTOPreLink;
        if (shared->frames_are_next && is_chosen("frame"))
            manager.addPass(ElidedFramePass{{}, {shared, &shared->optimiser}});
        if (level == OptimizationLevel::O0 && !frames_file.empty())
            manager.addPass(FrameViewPass{{}, {}, "coro-early,cgscc(coro-split)"});
    });
    builder.registerPeepholeEPCallback([=](FunctionPassManager &manager, OptimizationLevel) {
        if (std::exchange(shared->frames_are_next, false))
            add_frame_pass(shared, manager);
    });
}

void register_for_modules(PassBuilder &builder, const std::shared_ptr<Shared> &shared) {
    auto add_survey = [=](ModulePassManager &manager, auto...) {
        if (!runs_nothing())
            manager.addPass(SurveyPass{{}, shared});
    };
    builder.registerPipelineEarlySimplificationEPCallback(add_survey);
    builder.registerFullLinkTimeOptimizationEarlyEPCallback(add_survey);
    builder.registerPipelineStartEPCallback(
        [=](ModulePassManager &manager, OptimizationLevel level) {
            if (level != OptimizationLevel::O0 && !runs_nothing())
                manager.addPass(HoldBackPass{{}, shared});
            if (level.getSpeedupLevel() > 0 && !level.isOptimizingForSize() && !keeps_storage &&
                is_chosen(FlangRuntimePass::option))
                manager.addPass(FlangRuntimePass{{}, checks});
        });
    builder.registerCGSCCOptimizerLateEPCallback(
        [](CGSCCPassManager &manager, OptimizationLevel) { manager.addPass(InlinedTagPass{}); });
    builder.registerPeepholeEPCallback([](FunctionPassManager &manager, OptimizationLevel) {
        if (is_chosen("temporaries"))
            manager.addPass(LengthPass{});
    });
    // Inlining is over by then, so no edit can change what is inlined, or end up in a frame.
    builder.registerOptimizerEarlyEPCallback(
        [=, &builder](ModulePassManager &manager, OptimizationLevel level, auto...) {
            add_lifetime_pass(builder, shared, manager, level, shared->phase);
        });
    builder.registerFullLinkTimeOptimizationLastEPCallback(
        [=, &builder](ModulePassManager &manager, OptimizationLevel level) {
            add_lifetime_pass(builder, shared, manager, level, ThinOrFullLTOPhase::FullLTOPostLink);
        });
    builder.registerPipelineParsingCallback(
        [=](StringRef name, ModulePassManager &manager, ArrayRef<PassBuilder::PipelineElement>) {
            if (name == LifetimePass::name() && !runs_nothing())
                manager.addPass(LifetimePass{{}, shared, chosen_passes()});
            return name == LifetimePass::name();
        });
}

void register_passes(PassBuilder &builder) {
    auto shared = std::make_shared<Shared>();
#if LLVM_VERSION_MAJOR >= 20
    builder.registerPipelineEarlySimplificationEPCallback(
        [=](ModulePassManager &, OptimizationLevel, ThinOrFullLTOPhase phase) {
            shared->phase = phase;
        });
#endif
    register_for_frames(builder, shared);
    register_for_modules(builder, shared);
}

} // namespace
} // namespace tenure

extern "C" TN_API PassPluginLibraryInfo llvmGetPassPluginInfo() {
    return {LLVM_PLUGIN_API_VERSION, "tenure", TN_VERSION, tenure::register_passes};
}
