// Runs tenure's passes on functions of LLVM's.
#ifndef TN_PLUGIN_OPTIMISER_H
#define TN_PLUGIN_OPTIMISER_H

#include "bridge.h"

#include <llvm/IR/Module.h>

namespace tenure {

struct Settings {
    std::vector<std::string> models; // Files.
    bool checks = false;
    bool keeps_storage = false; // A tool that leaves no mark in the IR watches allocations.
};

// One for each pipeline, and so for one thread.
class Optimiser {
  public:
    explicit Optimiser(Settings chosen) : settings(std::move(chosen)) {}

    // Each takes the names of passes, or none for the default, and gives the functions that
    // changed.
    std::vector<llvm::Function *> run(llvm::Module &module, const std::string &passes);
    std::vector<llvm::Function *> run(llvm::Function &function, const std::string &passes);

    // Records in the module what inlining and linking would hide: which allocators the program
    // replaces, and that a sanitizer watches.
    void survey(llvm::Module &module);

    // See late_inlining.h. Says whether anything changed.
    bool hold_back_runtime(llvm::Module &module);

    // Whether LLVM may conclude something from an address, so that no two objects may share one.
    bool relies_on_identity(const llvm::Module &module);

  private:
    struct Choice {
        std::vector<llvm::Function *> functions;
        std::vector<uint8_t> may_edit;
    };

    bool load_models(llvm::LLVMContext &llvm);
    Choice choose_functions(llvm::Module &module);
    std::vector<llvm::Function *> rewrite(const Choice &chosen, const std::string &passes);
    void give_up(llvm::Function &function, const llvm::Twine &reason) const;

    Settings settings;
    tn_context *context = nullptr; // The thread's own, once the models are loaded.
    const llvm::Module *surveyed = nullptr;
    bool surveyed_relies_on_identity = false;
};

// Whether the survey has found a sanitizer or a replaced allocator, or the module is for a GPU.
bool keeps_allocations(const llvm::Module &module);

} // namespace tenure

#endif
