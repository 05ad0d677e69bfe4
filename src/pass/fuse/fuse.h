// What the parts of the fuse pass share. See fuse.c.
#ifndef TN_PASS_FUSE_FUSE_H
#define TN_PASS_FUSE_FUSE_H

#include "model/model.h"
#include "pass/pass.h"

enum { TN_ORIGIN_BITS = 64 };

// One computation of each element of a deferred array: in which loop, and through which slices.
typedef struct tn_reading {
    const tn_op *loop;
    uint64_t slices; // A hash.
} tn_reading;

// A stored array that is read when a deferred one is computed.
typedef struct tn_leaf {
    tn_value *value;
    bool is_in_step; // It is only read at the place of the element that is being computed.
} tn_leaf;
typedef TN_VEC(tn_leaf) tn_leaves;

typedef struct tn_array {
    // ---- origins.c
    uint64_t origins;     // Two values share no storage unless they share a bit.
    bool may_be_borrowed; // It may point into storage that only another value keeps alive,
    bool may_be_lender;   // and it may be such a value.
    // A value and the views of it form a family, for which its head has the next three.
    const tn_value *head;
    uint32_t last_use;     // A position in its block; TN_NONE if it lives on.
    bool is_captured;      // Something may keep a member in a way that is not followed.
    bool is_sole;          // The head is a whole allocation, which only the family reaches.
    uint32_t last_reading; // The last loop that reads a member for a deferred array.

    // ---- defer.c
    bool is_deferred;
    tn_remark_draft why_stored;
    tn_remark_draft veto; // Of an earlier round.
    TN_VEC(tn_reading) readings;
    const tn_op *last_loop, *last_user;
    uint32_t depth;                    // The most deferred operations between it and a loop.
    const tn_op *spreads, *may_spread; // A reader that broadcasts it, and one that may.
    tn_leaves leaves;
    bool is_costly;
    const tn_value *mask; // If it is deferred and masked,
    uint64_t masked_work; // and the work of the maps since its filters.
} tn_array;

typedef struct tn_fuser {
    tn_pass *pass;
    tn_arena *arena;
    tn_region *body;
    tn_array *arrays;    // By the `id` of a value.
    uint32_t *positions; // By the `id` of an operation: its place in its block, from 1.
} tn_fuser;

static inline tn_array *tn_array_of(const tn_fuser *f, const tn_value *value) {
    return &f->arrays[value->id];
}

static inline tn_array *tn_family_of(const tn_fuser *f, const tn_value *value) {
    return tn_array_of(f, tn_array_of(f, value)->head);
}

static inline uint32_t tn_position(const tn_fuser *f, const tn_op *op) {
    return f->positions[op->id];
}

// ---- origins.c

tn_status tn_find_origins(tn_fuser *f);
bool tn_is_only_given(const tn_array *array);

// ---- defer.c

// Whether `op` is of a kind about which tn_choose_deferred decides.
bool tn_may_be_deferred(const tn_op *op);
// Whether `op` stores a slice into the same slice.
bool tn_is_copy_onto_itself(const tn_op *op);
// Adds the stored arrays that `op` reads, directly or for a deferred operand.
tn_status tn_find_leaves(const tn_fuser *f, const tn_op *op, tn_leaves *out);
tn_status tn_choose_deferred(tn_fuser *f, const tn_block *block);

// ---- copies.c

tn_status tn_merge_copies(tn_pass *pass);

#endif
