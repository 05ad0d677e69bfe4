// The state of the temporaries pass on one function. temporaries.c says how it works.
#ifndef TN_PASS_TEMPORARIES_TEMPORARIES_H
#define TN_PASS_TEMPORARIES_TEMPORARIES_H

#include "analysis/escape/points_to.h"
#include "analysis/loops.h"
#include "pass/pass.h"

enum {
    TN_MAX_SLOTS = 2,      // For one allocation.
    TN_MIN_CAPACITY = 256, // Of a slot, for a size that is known only at run time.
    TN_AREA_START = 16,    // No slot is at an area's own address, which may be null.
};

typedef struct tn_area {
    tn_value *address, *is_granted, *is_refused;
    uint32_t bytes, used;
} tn_area;

// An allocation that may go on the stack.
typedef struct tn_temporary {
    tn_op *op;
    tn_allocation allocation;
    uint32_t object;
    tn_reason problem;  // Why it stays on the heap, if it does,
    const tn_op *cause; // and where.

    tn_block *home;            // Its slots go at the start of this.
    uint32_t depth;            // The loops around it.
    bool keeps_count;          // It must be known when a slot's object is no longer in use.
    bool grows, has_work;      // It is resized; its destructor does something.
    bool is_counted_elsewhere; // Not all of its counts are done inline.
    uint32_t slot_count;       // 0 if it stays on the heap.
    uint32_t capacity;         // The bytes of data that a slot holds.
    tn_layout layout;          // Of a slot.

    tn_area *area; // NULL if its slots are fixed.
    tn_value *slots[TN_MAX_SLOTS];
    tn_value
        *counts[TN_MAX_SLOTS]; // If it keeps a count: the word that says if the slot is in use.
    tn_value *overflows[TN_MAX_SLOTS]; // If it grows: the word that points to its overflow object.
    tn_value *fits;                    // NULL if the size is a constant.
} tn_temporary;

typedef TN_VEC(tn_temporary *) tn_temporary_list;

typedef struct tn_temporaries {
    tn_pass *pass;
    tn_arena *arena;
    tn_escape escape;
    TN_VEC(tn_temporary) list;
    tn_temporary **of_object;     // Also by the object of its data. NULL for any other.
    const tn_op *last_entry_slot; // The entry block cannot be split before this.
    int64_t budget;               // For all walks.
    uint32_t bytes;               // That all slots take,
    bool has_area;                // in an area or else as fixed slots.
} tn_temporaries;

static inline bool tn_is_counted(const tn_temporary *t) { return t->op->results->owned; }

// Whether every run takes a slot, and nothing needs to know when that is free again.
static inline bool tn_is_always_on_stack(const tn_temporary *t) {
    return t->slot_count && !t->area && !t->keeps_count && !t->allocation.extent_count;
}

// Only the first reason is kept.
static inline void tn_refuse_slot(tn_temporary *t, const tn_op *cause, tn_reason problem) {
    if (!t->problem) {
        t->problem = problem;
        t->cause = cause;
    }
    t->slot_count = 0;
}

// The operand that `op` frees, retains or releases, or NULL.
tn_use *tn_freed_or_counted(const tn_op *op);

// Whether `value` is, whenever it is used, what `allocation` gave on its latest run.
bool tn_is_latest(const tn_value *value, const tn_op *allocation);

// ---- room.c

// Sets `bytes` and `has_area`, and each temporary's capacity and layout. Refuses what does not fit.
tn_status tn_find_room(tn_temporaries *all);
// Where the data of a slot starts.
uint32_t tn_data_offset(const tn_temporary *t);

// ---- overlap.c

// Sets `keeps_count` if it can run while what it made before is in use, and the `slot_count` that
// is worth having.
tn_status tn_find_overlap(tn_temporaries *all, tn_flow *flow, tn_temporary *t);

// ---- contents.c

// At `place` a copy of `release` has lowered the slot's count. Ends the object if that `is_last`.
tn_status tn_end_object(const tn_temporary *t, uint32_t number, tn_op *release, tn_value *is_last,
                        tn_place place);
tn_status tn_guard_resize(tn_op *resize, const tn_temporary_list *seen);

// ---- rewrite.c

// Whether a count can be skipped for each slot that it may see.
bool tn_can_guard_count(const tn_temporaries *all, const tn_op *op);
tn_status tn_move_to_stack(tn_temporaries *all);

#endif
