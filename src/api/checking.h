#ifndef TN_API_CHECKING_H
#define TN_API_CHECKING_H

#include "check/check.h"
#include "pass/pass.h"

// Makes what checks each pass of a run on `module`. It lives in `arena`.
tn_status tn_make_validator(const tn_module *module, tn_arena *arena, tn_validator *out);

#endif
