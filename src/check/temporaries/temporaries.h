// The state of a proof that stack slots can stand for heap allocations. temporaries.c says how.
#ifndef TN_CHECK_TEMPORARIES_TEMPORARIES_H
#define TN_CHECK_TEMPORARIES_TEMPORARIES_H

#include "check/temporaries/escape.h"
#include "check/temporaries/machine.h"

// A new slot that stands for what an allocation makes.
typedef struct tn_stand_in {
    struct tn_stand_in *next; // Of the same allocation.
    const tn_edit *made;
    const tn_value *slot;
    tn_term count; // The word that says if it is in use. Without a base, there is none.
    const tn_value
        *overflow; // The slot that points to the heap object which has its data, or NULL.
    uint32_t data_offset;
    bool is_set_up;
} tn_stand_in;

typedef struct tn_moved_allocation {
    const tn_op *op;
    tn_allocation allocation;
    uint32_t object;
    tn_stand_in *slots;
    const tn_value *condition; // Of its guard, if it has just one.
    bool may_overlap, may_use_heap, has_destructor, needs_new_addresses;
} tn_moved_allocation;

typedef struct tn_stack_proof {
    const tn_rewrite *rewrite;
    tn_escape_proof escape;
    TN_VEC(tn_moved_allocation) moved;
    tn_moved_allocation **of_op, **of_object; // By `id`; by number.
    tn_stand_in **of_slot; // By `id`. Also of the slot for a count or an overflow.
    const tn_edit *take;   // Of the function's area, or NULL.
    tn_machine machine;
} tn_stack_proof;

// ---- bound.c

tn_status tn_check_bound(const tn_stack_proof *proof);

// ---- paths.c

// Each says what is wrong with the path that the machine has just run, or gives NULL.
const char *tn_judge_allocation(tn_stack_proof *proof, tn_moved_allocation *moved);
// For a free, a count or a resize that is given the slot.
const char *tn_judge_slot_use(tn_stack_proof *proof, const tn_op *op,
                              const tn_moved_allocation *moved, const tn_stand_in *slot);
const char *tn_judge_other(tn_stack_proof *proof, const tn_op *op);

// ---- temporaries.c, reuse.c, lending.c. Each check is prepared on the function as it was.

tn_status tn_prepare_temporaries(tn_rewrite *rewrite, const tn_replay *replay,
                                 const tn_edit_log *log);
tn_status tn_check_temporaries(const tn_rewrite *rewrite);
tn_status tn_prepare_reuse(tn_rewrite *rewrite, const tn_replay *replay, const tn_edit_log *log);
tn_status tn_check_reuse(const tn_rewrite *rewrite);
tn_status tn_prepare_lending(tn_rewrite *rewrite, const tn_replay *replay, const tn_edit_log *log);
tn_status tn_check_lending(const tn_rewrite *rewrite);

#endif
