// Which results of a function are one of its arguments, or a part of one.
//
//     define ptr @name(ptr %person) {                 define i32 @row(ptr %retptr, ptr %array) {
//       %n = call ptr @field(ptr %person)   ; part      call void @retain(ptr %array)
//       ret ptr %n                                      store ptr %array, ptr %retptr
//
// Such a result lives as long as the argument does, so the caller's reference to that is as good as
// one to the result.
#ifndef TN_ANALYSIS_SUMMARISE_RETURNED_H
#define TN_ANALYSIS_SUMMARISE_RETURNED_H

#include "ir/ir.h"

// Fills in the `result_owners` of `summary`. The function's callees must have theirs.
tn_status tn_find_result_owners(const tn_function *function, tn_arena *keep, tn_summary *summary);

// The call whose result `load` takes from a slot. See tn_op_loads_result.
const tn_op *tn_call_of_result(const tn_op *load);

// The operand that the result of `op` is, or is a part of, other than by a cast. Else NULL.
const tn_value *tn_result_owner(const tn_op *op);

#endif
