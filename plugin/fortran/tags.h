// Keeps the TBAA tags of Flang's dummy arguments true when a function is inlined.
#ifndef TN_FORTRAN_TAGS_H
#define TN_FORTRAN_TAGS_H

#include <llvm/Analysis/CGSCCPassManager.h>

namespace tenure {

// Marks these functions, which have lost a call, all that may call them, and the tags of both.
void mark_tags(llvm::ArrayRef<llvm::Function *> functions);

// Widens each tag that has been inlined into `function`, marked or not.
void widen_inlined_tags(llvm::Function &function);

// Keeps a linker, which may have no plugin, from inlining a function whose tags are marked.
void keep_marked_apart(llvm::Module &module);

// Runs just after LLVM's inliner, and widens what it has inlined out of or into a marked function.
struct InlinedTagPass : llvm::PassInfoMixin<InlinedTagPass> {
    static llvm::StringRef name() { return "tenure-inlined-tags"; }

    llvm::PreservedAnalyses run(llvm::LazyCallGraph::SCC &component, llvm::CGSCCAnalysisManager &,
                                llvm::LazyCallGraph &, llvm::CGSCCUpdateResult &);
};

} // namespace tenure

#endif
