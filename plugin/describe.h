// Says what a value is in the words of the source, from the debug information.
#ifndef TN_PLUGIN_DESCRIBE_H
#define TN_PLUGIN_DESCRIBE_H

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Function.h>

namespace tenure {

struct Description {
    const char *kind = "value"; // As in the JSON of `tenure frames`.
    std::string name, type, file;
    unsigned line = 0;
};

// A stack slot or a phi may have no place of its own, and then gets that of its first use.
llvm::DebugLoc source_of(const llvm::Instruction &instruction);

// Its name has all that the symbol says, and its type is that name without the signature.
Description describe_function(const llvm::Function &function);

class Describer {
  public:
    explicit Describer(const llvm::Function &function);
    Description describe(const llvm::Value &value) const;

  private:
    enum Relation { whole, part, ingredient };
    struct Variable {
        const llvm::DILocalVariable *variable;
        const llvm::DILocation *place;
        Relation relation; // What the value is of it.
    };
    void note(const llvm::Value *value, Variable found);
    std::string name_of(const llvm::Value &value, int depth) const;

    llvm::DenseMap<const llvm::Value *, Variable> variables;
};

} // namespace tenure

#endif
