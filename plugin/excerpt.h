// Copies of some functions, in a module of their own.
//
// LLVM's printer walks the whole module even for one function, so it is an excerpt that is printed
// for tenure to read. The excerpt declares all that its functions name, with what the reader learns
// from a declaration. It has no debug information, so -g cannot change what the passes do.
#ifndef TN_PLUGIN_EXCERPT_H
#define TN_PLUGIN_EXCERPT_H

#include <llvm/IR/Module.h>

namespace tenure {

struct Excerpt {
    // `functions` have bodies, and are of one module.
    explicit Excerpt(llvm::ArrayRef<llvm::Function *> functions);

    std::string text() const;

    llvm::Module module;
    std::vector<llvm::Function *> copies; // In the order of `functions`, as in the text.
};

// The instructions that a copy of `function` has, in order.
std::vector<llvm::Instruction *> copied_instructions(llvm::Function &function);

// The names of the intrinsics, metadata and operand bundles that `module` uses anywhere. An
// intrinsic that is only given constants is left out: it cannot concern a function's own objects.
std::string words_of(const llvm::Module &module);

// For each word of a constant that holds the address of any function: that function, or null.
// Empty for any other variable.
std::vector<llvm::Function *> functions_in(llvm::GlobalVariable &variable);

} // namespace tenure

#endif
