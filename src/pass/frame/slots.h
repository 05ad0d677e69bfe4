// What is gathered about one slot while it is examined.
#ifndef TN_PASS_FRAME_SLOTS_H
#define TN_PASS_FRAME_SLOTS_H

#include "analysis/escape/routes.h"
#include "pass/frame/frame.h"

typedef struct tn_examiner {
    tn_frame *frame;
    tn_slot *slot;
    // The values that point into the slot, and all values that are computed from its address.
    tn_trail *pointers, *derived;
    tn_indices uses, starts, ends; // Positions.
    tn_ops calls;                  // The calls without a role that are given its address.
    bool is_captured;
    bool escapes;          // It is captured in a way that CoroSplit sees.
    bool address_persists; // The optimiser could carry its address into a later lifetime.
    bool address_crosses;  // A pointer into it crosses, and CoroSplit cannot recompute it for free.
    bool is_fixed;         // It must stay as it is.
    bool is_pinned;        // It must stay an allocation of its own.
    bool repeats;          // One start can run after another, or twice.
    bool restarts;         // A suspend can lie between two starts.
} tn_examiner;

// ---- slots.c

// `openings` may be NULL.
tn_status tn_find_life(tn_examiner *x, tn_reach reach, tn_intervals *life, tn_sites *openings);
// The suspend of a window that `life` meets, or NULL.
const tn_op *tn_window_in(const tn_frame *frame, const tn_intervals *life);
bool tn_can_build_at(const tn_frame *frame, const tn_sites *sites);

// ---- marks.c

// Sets `can_be_marked`, and plans the edits that go with the mark. The slot must have a start, and
// its life must meet no window.
tn_status tn_plan_mark(tn_examiner *x);

#endif
