// Flang's tags say that two dummy arguments never overlap. That holds within one call, but LLVM
// also believes it of two, once it has inlined both:
//
//     call step(a, b)      writes b as `new`
//     call step(b, a)      reads b as `old`, which may then be moved before that
//
// A call of Flang's runtime, in `step` or between the two, may hide that. So a function that loses
// one is marked, with its callers, and a tag that is inlined out of or into it is widened to that
// of any data. So is each tag that tenure inlines itself. The function's own copy keeps its tags,
// which its loops need.
//
//     "Flang function root NAME" < "any access" < "any data access" < "dummy arg data" < a variable
#include "tags.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace tenure {
namespace {

// The second is put before the name of a root, and stays with it wherever a tag is copied to.
constexpr StringRef root_prefix = "Flang function root ", root_mark = "tenure: ";
constexpr StringRef marked_flag = "tenure.marked-tags", function_mark = "tenure-lost-a-call";

StringRef name_of_type(const MDNode &type) {
    auto *name = type.getNumOperands() ? dyn_cast_or_null<MDString>(type.getOperand(0)) : nullptr;
    return name ? name->getString() : "";
}

MDNode *parent_of(const MDNode &node) {
    return node.getNumOperands() > 1 ? dyn_cast_or_null<MDNode>(node.getOperand(1)) : nullptr;
}

struct DummyTag {
    MDNode *root = nullptr, *any_data = nullptr; // Null if the tag is another.

    explicit DummyTag(const Instruction &access) {
        MDNode *tag = access.getMetadata(LLVMContext::MD_tbaa);
        for (MDNode *type = tag ? parent_of(*tag) : nullptr; type; type = parent_of(*type)) {
            any_data = name_of_type(*type) == "dummy arg data" ? parent_of(*type) : any_data;
            root = any_data ? type : nullptr;
        }
    }

    bool is_marked() const { return root && name_of_type(*root).starts_with(root_mark); }

    // A copy of a function has a suffix after a full stop.
    bool is_of(const Function &function) const {
        StringRef name = name_of_type(*root).split(root_prefix).second;
        return name.split(' ').first == function.getName().split('.').first;
    }
};

bool widen_tags(Function &function, function_ref<bool(const DummyTag &)> is_inlined) {
    bool changed = false;
    for (Instruction &access : instructions(function)) {
        DummyTag tag(access);
        if (!tag.root || !is_inlined(tag))
            continue;
        access.setMetadata(LLVMContext::MD_tbaa,
                           MDBuilder(function.getContext())
                               .createTBAAStructTagNode(tag.any_data, tag.any_data, 0));
        changed = true;
    }
    return changed;
}

} // namespace

void mark_tags(ArrayRef<Function *> functions) {
    SetVector<Function *> all(functions.begin(), functions.end());
    for (size_t i = 0; i < all.size(); i++) {
        Function &function = *all[i];
        function.addFnAttr(function_mark);
        for (User *user : function.users())
            if (auto *call = dyn_cast<CallBase>(user))
                all.insert(call->getFunction());
        for (Instruction &access : instructions(function))
            if (DummyTag tag(access); tag.root && !tag.is_marked())
                tag.root->replaceOperandWith(
                    0, MDString::get(function.getContext(),
                                     (root_mark + name_of_type(*tag.root)).str()));
        if (!function.getParent()->getModuleFlag(marked_flag))
            function.getParent()->addModuleFlag(Module::Max, marked_flag, 1);
    }
}

void widen_inlined_tags(Function &function) {
    widen_tags(function, [&](const DummyTag &tag) { return !tag.is_of(function); });
}

void keep_marked_apart(Module &module) {
    if (!module.getModuleFlag(marked_flag))
        return;
    for (Function &function : module) {
        auto is_marked = [](const Instruction &access) { return DummyTag(access).is_marked(); };
        if (function.hasFnAttribute(Attribute::AlwaysInline))
            widen_tags(function, std::mem_fn(&DummyTag::is_marked));
        else if (any_of(instructions(function), is_marked))
            function.addFnAttr(Attribute::NoInline);
    }
}

// In a recursion, a function's own tags may come back to it.
PreservedAnalyses InlinedTagPass::run(LazyCallGraph::SCC &component, CGSCCAnalysisManager &,
                                      LazyCallGraph &, CGSCCUpdateResult &) {
    bool changed = false;
    for (LazyCallGraph::Node &node : component) {
        Function &function = node.getFunction();
        bool is_marked = function.hasFnAttribute(function_mark);
        if (function.getParent()->getModuleFlag(marked_flag))
            changed |= widen_tags(function, [&](const DummyTag &tag) {
                return (is_marked || tag.is_marked()) &&
                       (component.size() > 1 || !tag.is_of(function));
            });
    }
    return changed ? PreservedAnalyses::allInSet<CFGAnalyses>() : PreservedAnalyses::all();
}

} // namespace tenure
