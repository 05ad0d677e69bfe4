// What becomes of the addresses that a function turns into numbers. See numbers.c.
#ifndef TN_CHECK_TEMPORARIES_NUMBERS_H
#define TN_CHECK_TEMPORARIES_NUMBERS_H

#include "ir/ir.h"

typedef struct tn_pointer_pair {
    const tn_value *first, *second;
} tn_pointer_pair;

typedef struct tn_number_uses {
    bool is_complete;
    TN_VEC(const tn_value *) leaked; // Their objects escape.
    TN_VEC(tn_pointer_pair) lengths; // So do theirs, unless the two point into one object.
} tn_number_uses;

tn_status tn_find_number_uses(const tn_function *function, tn_arena *arena, tn_number_uses *out);

#endif
