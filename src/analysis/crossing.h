// Which uses in a coroutine are reached from their definition across a suspend.
#ifndef TN_ANALYSIS_CROSSING_H
#define TN_ANALYSIS_CROSSING_H

#include "analysis/flow.h"

typedef enum tn_zone {
    TN_ZONE_BODY,
    TN_ZONE_BEFORE, // There is no frame yet.
    TN_ZONE_WINDOW, // From a save to the branch on the suspend: may be running elsewhere.
    TN_ZONE_AFTER,  // Only the first call gets here, so nothing crosses into it.
} tn_zone;

// The arrays are by node. A segment is the code that runs without a suspend from one node on. That
// node dominates the segment, and is its number in `segment`.
typedef struct tn_crossing {
    tn_flow flow; // Its nodes also end at each save, suspend, and beginning or end of the frame.
    uint8_t *zone;
    uint32_t *segment;
    // For a window, its suspend. Elsewhere, the last suspend after which the node's segment can
    // start.
    tn_op **suspend;
    bool *is_hot; // On a cycle within its segment.
    tn_op *begin;
    uint32_t suspend_count;
    const tn_op *doubt; // An operation that defies the analysis. If set, nothing else is valid.
} tn_crossing;

tn_status tn_crossing_find(tn_function *function, tn_arena *arena, tn_crossing *out);

// The save of a suspend, or the suspend itself if it has none.
static inline const tn_op *tn_window_start(const tn_op *suspend) {
    const tn_op *save = suspend->operand_count ? tn_value_op(tn_op_input(suspend, 0)) : NULL;
    return save && save->kind == TN_KIND_SAVE ? save : suspend;
}

// Whether a value defined in node `from` must be in the frame to be used in node `to`. `from` must
// dominate `to`.
static inline bool tn_crosses(const tn_crossing *c, uint32_t from, uint32_t to) {
    bool shares_window = c->zone[from] == TN_ZONE_WINDOW && c->zone[to] == TN_ZONE_WINDOW &&
                         c->suspend[from] == c->suspend[to];
    return c->segment[to] > from && c->zone[to] != TN_ZONE_AFTER && !shares_window;
}

#endif
