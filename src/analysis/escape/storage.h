// Which pointers may point into the same storage, whatever the order of the operations.
//
// Values fall into classes by unification, after Steensgaard (1996). What the storage of a class
// holds is a class again. All regions of the function count, unknown ones too.
#ifndef TN_ANALYSIS_ESCAPE_STORAGE_H
#define TN_ANALYSIS_ESCAPE_STORAGE_H

#include "analysis/escape/routes.h"
#include "support/partition.h"

typedef struct tn_class {
    uint32_t content;
    bool is_foreign; // It may point to storage that this function did not allocate.
    bool has_allocation, has_offset;
} tn_class;

// The first classes are those of the values, by `id`.
typedef struct tn_storage {
    tn_arena *arena;
    tn_partition members;
    TN_VEC(tn_class) classes; // By leader.
    bool null_is_address;
    bool *is_null; // By `id`: it points to nothing, and so is in a class of its own.
} tn_storage;

tn_status tn_storage_find(const tn_function *function, tn_arena *arena, tn_storage *out);

// The number that stands for all of a class.
uint32_t tn_storage_class(tn_storage *storage, uint32_t member);

// The class of what the storage of `class` holds, or TN_NONE if nothing asks.
uint32_t tn_storage_content(tn_storage *storage, uint32_t class);

static inline bool tn_storage_is_null(const tn_storage *storage, const tn_value *value) {
    return storage->is_null[value->id] ||
           (value->flags & TN_VALUE_NULL && !storage->null_is_address);
}

#endif
