// Which uses in a coroutine are reached from their definition across a suspend.
#ifndef TN_ANALYSIS_CROSSING_H
#define TN_ANALYSIS_CROSSING_H

#include "analysis/flow.h"

typedef enum tn_zone {
    TN_ZONE_BODY,
    TN_ZONE_BEFORE, // There is no frame yet.
    TN_ZONE_WINDOW, // From a save until the way on is chosen: the frame may be in use elsewhere.
    TN_ZONE_AFTER,  // Only the first call gets here, so nothing crosses into it.
} tn_zone;

// All by node. A segment is what runs without a suspend from one node on, which dominates it.
typedef struct tn_crossing {
    tn_flow flow; // Its nodes also end at each save, suspend, and beginning or end of the frame.
    uint8_t *zone;
    uint32_t *segment;
    tn_op **suspend; // That of a window; elsewhere, the last after which the segment can start.
    bool *is_hot;    // On a cycle within its segment.
    tn_op *begin;
    uint32_t suspend_count;
    const tn_op *doubt; // Nothing else is valid if the function is unclear here.
} tn_crossing;

tn_status tn_crossing_find(tn_function *function, tn_arena *arena, tn_crossing *out);

// The save of a suspend, or the suspend itself if it has none.
static inline const tn_op *tn_window_start(const tn_op *suspend) {
    const tn_op *save = suspend->operand_count ? tn_value_op(tn_op_input(suspend, 0)) : NULL;
    return save && save->kind == TN_KIND_SAVE ? save : suspend;
}

// Whether what is born in node `from` must be in the frame to be used in `to`, which it dominates.
static inline bool tn_crosses(const tn_crossing *c, uint32_t from, uint32_t to) {
    bool shares_window = c->zone[from] == TN_ZONE_WINDOW && c->zone[to] == TN_ZONE_WINDOW &&
                         c->suspend[from] == c->suspend[to];
    return c->segment[to] > from && c->zone[to] != TN_ZONE_AFTER && !shares_window;
}

#endif
