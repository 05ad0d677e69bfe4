// The pass `flang-runtime`: replaces calls of Flang's runtime by IR that LLVM and tenure can see
// through. It must run before any other pass has changed what Flang wrote.
#ifndef TN_FORTRAN_EXPAND_H
#define TN_FORTRAN_EXPAND_H

#include <llvm-c/Core.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

// Whether the module is from a release of Flang, and for a target, whose runtime is known here.
bool tn_fortran_is_known(LLVMModuleRef module);

// Gives attributes to the routines that only read strings. True if there are any.
bool tn_fortran_describe_readers(LLVMModuleRef module);

// Is told of each call before it is edited. `obstacle` says why it stays, or is NULL.
typedef void tn_fortran_report(LLVMValueRef call, const char *routine, const char *obstacle);

// May add functions to the module. True if it has changed anything.
bool tn_fortran_expand(LLVMValueRef function, tn_fortran_report *report);

#ifdef __cplusplus
}
#endif
#endif
