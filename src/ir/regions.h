// What the regions pass leaves for its host to carry out. A version of a function is that function
// with some of its operations told of a region.
#ifndef TN_IR_REGIONS_H
#define TN_IR_REGIONS_H

#include "ir/ir.h"

// A region has 32 bytes that say what is in use, and then gives out multiples of 32.
enum {
    TN_SMALL_REGION_BYTES = 992,
    TN_LARGE_REGION_BYTES = 2016,
    TN_REGION_CAPACITY = TN_SMALL_REGION_BYTES - 32, // What any region can give to one object.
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
    uint32_t region_bytes; // Of an owner. One that asks for a large region may get a small one.
    TN_VEC(tn_region_use) uses;
    tn_ops exits; // Of an owner that asks: the tail calls before which it gives the area back.
} tn_version;

typedef struct tn_region_plan {
    TN_VEC(tn_version) versions;
} tn_region_plan;

#endif
