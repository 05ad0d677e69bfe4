// What is gathered about one slot while it is examined.
#ifndef TN_PASS_FRAME_SLOTS_H
#define TN_PASS_FRAME_SLOTS_H

#include "analysis/escape/routes.h"
#include "pass/frame/frame.h"

typedef struct tn_examiner {
    tn_frame *frame;
    tn_slot *slot;
    tn_trail *pointers, *derived;  // The values that point into it, and all that are made of those.
    tn_indices uses, starts, ends; // Positions.
    tn_ops calls;                  // Those that are given its address.
    bool is_captured;
    bool escapes;         // It is captured in a way that CoroSplit sees.
    bool address_lingers; // The optimiser could carry its address into a later lifetime.
    bool address_crosses; // Other than as a value that CoroSplit makes anew.
    bool is_fixed;        // It must stay as it is.
    bool is_pinned;       // It must stay an allocation of its own.
    bool repeats;         // A start can follow a start,
    bool restarts;        // and with a suspend between them.
} tn_examiner;

// ---- slots.c

// `openings` may be NULL.
tn_status tn_find_life(tn_examiner *x, tn_reach reach, tn_intervals *life, tn_sites *openings);
// The suspend of a window that `life` meets, or NULL.
const tn_op *tn_window_in(const tn_frame *frame, const tn_intervals *life);
bool tn_can_build_at(const tn_frame *frame, const tn_sites *sites);

// ---- marks.c

// For a slot with markers whose life meets no window: sets `can_be_marked`, and what goes with it.
tn_status tn_plan_mark(tn_examiner *x);

#endif
