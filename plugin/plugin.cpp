// The pass plugin: its options, and its places in LLVM's pipelines.
#include "elided.h"
#include "frame_view.h"
#include "optimiser.h"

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
cl::opt<std::string> frames_file("tenure-frames", cl::Hidden,
                                 cl::desc("Report the frames to this file, for `tenure frames`"));

// What the passes of one pipeline share.
struct Shared {
    Optimiser optimiser{{{model_files.begin(), model_files.end()}, checks}};
    bool is_before_thin_link = false;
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

struct LifetimePass : PassInfoMixin<LifetimePass> {
    std::shared_ptr<Shared> shared;
    std::string passes;
    FunctionPassManager cleanup; // For the functions that changed.

    static StringRef name() { return "tenure"; }

    PreservedAnalyses run(Module &module, ModuleAnalysisManager &analyses) {
        std::vector<Function *> changed = shared->optimiser.run(module, passes);
        if (changed.empty())
            return PreservedAnalyses::all();
        auto &manager = analyses.getResult<FunctionAnalysisManagerModuleProxy>(module).getManager();
        for (Function *function : changed) {
            manager.invalidate(*function, PreservedAnalyses::none());
            cleanup.run(*function, manager);
        }
        return PreservedAnalyses::none();
    }
};

bool is_pass(StringRef name) {
    size_t i = 0;
    while (tn_pass_description(i) && name != tn_pass_description(i)->name)
        i++;
    return tn_pass_description(i);
}

bool runs_nothing() { return is_contained(pass_names, "none"); }

// Empty for the default.
std::string chosen_passes() {
    for (const std::string &name : pass_names)
        if (!is_pass(name))
            report_fatal_error("tenure: there is no pass '" + Twine(name) + "'", false);
    return join(pass_names, ",");
}

// Those of `defaults` that have been chosen. May be none.
std::string chosen_among(ArrayRef<StringRef> defaults) {
    SmallVector<StringRef> found;
    for (StringRef name : defaults)
        if (pass_names.empty() || is_contained(pass_names, name))
            found.push_back(name);
    return join(found, ",");
}

void add_frame_pass(const std::shared_ptr<Shared> &shared, FunctionPassManager &manager) {
    FramePass pass{{}, shared, runs_nothing() ? "" : chosen_among({"frame"})};
    if (pass.passes.empty() && !runs_nothing())
        pass.passes = chosen_among({"remat"});
    if (!frames_file.empty())
        manager.addPass(FrameViewPass{{}, pass, "cgscc(coro-split<reuse-storage>)"});
    else if (!pass.passes.empty())
        manager.addPass(std::move(pass));
}

void add_lifetime_pass(PassBuilder &builder, const std::shared_ptr<Shared> &shared,
                       ModulePassManager &manager) {
    std::string passes = chosen_passes();
    if (shared->is_before_thin_link) {
        // More is yet to be inlined, so only the passes that add nothing to a function may run.
        passes = chosen_among({"guaranteed", "refcount", "dead-alloc"});
        if (passes.empty())
            return;
    }
    FunctionPassManager cleanup;
    cantFail(builder.parsePassPipeline(
        cleanup, "sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,gvn,dse,adce"));
    manager.addPass(LifetimePass{{}, shared, passes, std::move(cleanup)});
}

void register_passes(PassBuilder &builder) {
    auto shared = std::make_shared<Shared>();
#if LLVM_VERSION_MAJOR >= 20
    // Under ThinLTO, inlining goes on at link time, and only there are coroutines split.
    builder.registerPipelineEarlySimplificationEPCallback(
        [=](ModulePassManager &, OptimizationLevel, ThinOrFullLTOPhase phase) {
            shared->is_before_thin_link = phase == ThinOrFullLTOPhase::ThinLTOPreLink;
        });
#endif
    // CoroSplit follows the simplification of a function, whose last extension point is the
    // peephole one after this. There, no other pass is left to undo an edit before the frame is
    // laid out.
    builder.registerScalarOptimizerLateEPCallback([=](FunctionPassManager &manager,
                                                      OptimizationLevel level) {
        shared->frames_are_next = level != OptimizationLevel::O0 && !shared->is_before_thin_link;
        if (shared->frames_are_next && !runs_nothing() && !chosen_among({"frame"}).empty())
            manager.addPass(ElidedFramePass());
        if (level == OptimizationLevel::O0 && !frames_file.empty())
            manager.addPass(FrameViewPass{{}, {}, "coro-early,cgscc(coro-split)"});
    });
    builder.registerPeepholeEPCallback([=](FunctionPassManager &manager, OptimizationLevel) {
        if (std::exchange(shared->frames_are_next, false))
            add_frame_pass(shared, manager);
    });
    // Inlining is over by now, so no edit can change what is inlined, or end up in a frame.
    auto after_inlining = [=, &builder](ModulePassManager &manager, OptimizationLevel level,
                                        auto...) {
        if (level != OptimizationLevel::O0 && !runs_nothing())
            add_lifetime_pass(builder, shared, manager);
    };
    builder.registerOptimizerEarlyEPCallback(after_inlining);
    builder.registerFullLinkTimeOptimizationLastEPCallback(after_inlining);
    builder.registerPipelineParsingCallback(
        [=](StringRef name, ModulePassManager &manager, ArrayRef<PassBuilder::PipelineElement>) {
            if (name == LifetimePass::name() && !runs_nothing())
                manager.addPass(LifetimePass{{}, shared, chosen_passes(), FunctionPassManager()});
            return name == LifetimePass::name();
        });
}

} // namespace
} // namespace tenure

extern "C" TN_API PassPluginLibraryInfo llvmGetPassPluginInfo() {
    return {LLVM_PLUGIN_API_VERSION, "tenure", TN_VERSION, tenure::register_passes};
}
