// Operations on whole arrays, for `fuse`.
//
// A host prints its array statements with these roles, and later builds their loops itself. Each
// operation checks its operands' shapes where it stands. None keeps an operand, and none writes an
// array unless its role says so. An array from other code may be a view that does not keep its
// storage alive.
#ifndef TN_IR_ARRAY_H
#define TN_IR_ARRAY_H

#include <tenure/ir.h>

#include "support/base.h"

typedef enum tn_array_role {
    TN_ARRAY_NONE,
    // These give a new array, or in the last two cases may give nothing.
    TN_ARRAY_MAP,         // An element comes from the operands' elements at its place, broadcast.
    TN_ARRAY_ZEROS,       // A map of no operands, all of whose bytes are zero.
    TN_ARRAY_GATHER,      // A map that may also read any element of operand 0.
    TN_ARRAY_FILTER,      // The elements of operand 0 at which operand 1 is true.
    TN_ARRAY_CHECKED_MAP, // A map that may fail at any element.
    TN_ARRAY_REDUCE,      // Reads each element of operand 0 once.
    TN_ARRAY_READ,        // Reads its operands in any way.
    // These write operand 0, and read the others.
    TN_ARRAY_STORE,        // Writes every element, with what operand 1 had beforehand.
    TN_ARRAY_UPDATE,       // Writes element by element, in order.
    TN_ARRAY_MASKED_STORE, // Where operand 1 is true, the next of what operand 2 had beforehand.
    TN_ARRAY_WRITE,        // In any way.
    // These give storage that exists.
    TN_ARRAY_SLICE, // A strided view of operand 0, which depends on the operands alone.
    TN_ARRAY_ALIAS, // Anything that points into its operands' storage, or into nothing.
    TN_ARRAY_GIVEN, // What was there before the function was called, and outlives it.
    TN_ARRAY_FETCH, // Anything that other code holds.
    // These touch no element of their operand.
    TN_ARRAY_MEASURE, // Asks for its shape.
    TN_ARRAY_RELEASE, // Gives up a name of it. A host keeps what a deferred array reads alive.
    TN_ARRAY_MARK,    // A decision that `fuse` has made.
} tn_array_role;

static inline bool tn_array_role_allocates(tn_array_role role) {
    return role >= TN_ARRAY_MAP && role <= TN_ARRAY_READ;
}

static inline bool tn_array_role_writes(tn_array_role role) {
    return role >= TN_ARRAY_STORE && role <= TN_ARRAY_WRITE;
}

static inline bool tn_array_role_is_idle(tn_array_role role) { return role >= TN_ARRAY_MEASURE; }

// Whether a host can build this operation's loop round the computation of `operand`.
//
// A deferred filter is *masked*: its loop runs over the whole mask. So is a deferred map of arrays
// that are all masked by one value. Only such a map, a reduction, or a store through that same mask
// can read a masked array. A masked store reads no other deferred value.
static inline bool tn_array_role_streams(tn_array_role role, size_t operand) {
    if (role == TN_ARRAY_GATHER || (tn_array_role_writes(role) && role != TN_ARRAY_WRITE))
        return operand > 0;
    return role >= TN_ARRAY_MAP && role <= TN_ARRAY_REDUCE;
}

typedef struct tn_array_type {
    uint32_t rank, element_bytes;
    uint64_t wide;   // A bit for each axis that may have over one element. The last is the lowest.
    tn_text element; // With the layout.
} tn_array_type;

// False unless `value` is known to be an array of numbers.
bool tn_decode_array(const tn_function *function, const tn_value *value, tn_array_type *out);

#endif
