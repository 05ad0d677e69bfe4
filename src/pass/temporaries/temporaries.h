// The state of the temporaries pass on one function. temporaries.c says how it works.
#ifndef TN_PASS_TEMPORARIES_TEMPORARIES_H
#define TN_PASS_TEMPORARIES_TEMPORARIES_H

#include "analysis/escape.h"
#include "analysis/loops.h"
#include "pass/pass.h"

enum { TN_MAX_SLOTS = 2 }; // For one allocation.

// An allocation that may go on the stack.
typedef struct tn_temporary {
    tn_op *op;
    tn_allocation allocation;
    uint32_t object;
    const char *problem; // Why it stays on the heap, if it does,
    const tn_op *cause;  // and where.

    tn_block *home;      // Its slots go at the start of this.
    uint32_t depth;      // The loops around it.
    bool may_overlap;    // It may run while what it made before is still in use.
    uint32_t slot_count; // 0 if it stays on the heap.
    uint32_t capacity;   // The bytes of data that a slot holds.
    tn_layout layout;    // Of a slot.

    tn_value *slots[TN_MAX_SLOTS];
    tn_value *counts[TN_MAX_SLOTS]; // If it may overlap: the word that says if the slot is in use.
    tn_value *fits;                 // NULL if the size is a constant.
} tn_temporary;

typedef struct tn_temporaries {
    tn_pass *pass;
    tn_arena *arena;
    tn_escape escape;
    TN_VEC(tn_temporary) list;
    tn_temporary **of_object;     // Also by the object of its data. NULL for any other.
    const tn_op *last_entry_slot; // The entry block cannot be split before this.
    int64_t budget;               // For all walks.
} tn_temporaries;

static inline bool tn_is_counted(const tn_temporary *t) { return t->op->results->owned; }

// Whether every run takes a slot, and nothing needs to know when that is free again.
static inline bool tn_is_always_on_stack(const tn_temporary *t) {
    return t->slot_count && !t->may_overlap && !t->allocation.extent_count;
}

// The operand that `op` frees, retains or releases, or NULL.
tn_use *tn_freed_or_counted(const tn_op *op);

// Whether `value` is, whenever it is used, what `allocation` gave on its latest run.
bool tn_is_latest(const tn_value *value, const tn_op *allocation);

// Where the data of a slot starts.
uint32_t tn_data_offset(const tn_temporary *t);

// ---- overlap.c

// Sets `may_overlap`, and the `slot_count` that is worth having.
tn_status tn_find_overlap(tn_temporaries *all, tn_flow *flow, tn_temporary *t);

// ---- rewrite.c

// Whether a count can be skipped for each slot that it may see.
bool tn_can_guard_count(const tn_temporaries *all, const tn_op *op);
tn_status tn_move_to_stack(tn_temporaries *all);

#endif
