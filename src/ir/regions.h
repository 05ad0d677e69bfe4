// What the regions pass leaves for its host to carry out. A version of a function is that function
// with some of its operations told of a region.
#ifndef TN_IR_REGIONS_H
#define TN_IR_REGIONS_H

#include "ir/ir.h"

enum {
    // The first 16 say what is in use. With 16 more for its host, it is one area.
    TN_REGION_BYTES = 992,
    TN_REGION_CAPACITY = TN_REGION_BYTES - 16,
};

// An allocation, a free, or a call of a version that is given the region.
typedef struct tn_region_use {
    const tn_op *op;
    uint32_t callee; // That version, or TN_NONE.
    bool makes;      // It may put an object in the region.
    bool is_inline;  // The routine is worth inlining. So is the copy, if this is its only call.
} tn_region_use;

typedef enum tn_region_source {
    TN_REGION_GIVEN, // The version is a private copy, with the region as one more parameter.
    TN_REGION_FIXED, // It is the function itself, with the region among its fixed slots,
    TN_REGION_ASKED, // or in an area, which it asks for when it first needs one.
} tn_region_source;

typedef struct tn_version {
    const tn_function *function;
    tn_region_source source;
    TN_VEC(tn_region_use) uses;
} tn_version;

typedef struct tn_region_plan {
    TN_VEC(tn_version) versions;
} tn_region_plan;

#endif
