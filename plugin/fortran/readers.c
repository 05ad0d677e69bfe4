// Routines that only read the strings they are given. Flang declares them without saying so, which
// makes every string that is searched or compared escape.
#include "emit.h"
#include "expand.h"

#include <string.h>

static void mark_parameter(LLVMContextRef llvm, ir_value function, unsigned index,
                           const char *name) {
    // For `captures`, the value 0 means none.
    unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
    LLVMAddAttributeAtIndex(function, index + 1, LLVMCreateEnumAttribute(llvm, kind, 0));
}

bool tn_fortran_describe_readers(LLVMModuleRef module) {
    static const char *const names[] = {"_FortranAIndex1", "_FortranAScan1", "_FortranAVerify1",
                                        "_FortranACharacterCompareScalar1"};
    emitter e = {.module = module, .llvm = LLVMGetModuleContext(module)};
    bool changed = false;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        ir_value function = LLVMGetNamedFunction(module, names[i]);
        if (!function || !LLVMIsDeclaration(function))
            continue;
        tn_emit_attributes(&e, function, "nocallback nofree nosync nounwind willreturn");
        for (unsigned j = 0; j < LLVMCountParams(function); j++) {
            if (LLVMTypeOf(LLVMGetParam(function, j)) == tn_emit_pointer_type(&e)) {
                mark_parameter(e.llvm, function, j, "captures");
                mark_parameter(e.llvm, function, j, "readonly");
            }
        }
        changed = true;
    }
    return changed;
}
