// The state of the remat and frame passes on one coroutine. frame.c says how they work.
//
// A position is an operation's index in the flow graph. A slot is a stack allocation. A slot's
// scope runs from a marker that starts its lifetime to one that ends it. Its life is where its
// bytes matter. A use crosses if a suspend lies between the definition and the use. A mark tells
// CoroSplit to keep a slot off the frame. CoroSplit stands for whatever part of the compiler lays
// the frame out.
#ifndef TN_PASS_FRAME_FRAME_H
#define TN_PASS_FRAME_FRAME_H

#include "analysis/crossing.h"
#include "ir/format.h"
#include "pass/pass.h"

// The positions of one node from `first` up to `end`. What is live on entry starts at the node's
// own first position, and what is live on exit ends one past the node's end.
typedef struct tn_interval {
    uint32_t node, first, end;
} tn_interval;
typedef TN_VEC(tn_interval) tn_intervals;

// A place before the operation at `position` (the node's end if there is none), or on an edge.
typedef struct tn_site {
    uint32_t node, position, edge;
} tn_site;
typedef TN_VEC(tn_site) tn_sites;

// A use that crosses a suspend, or an operand of a copy.
typedef struct tn_demand {
    tn_site site;
    tn_use *use;   // For a copy's operand, the same operand of the original operation.
    uint32_t user; // The copy whose operand this is, or TN_NONE.
    uint32_t copy; // The copy that the operand is to use, or TN_NONE.
} tn_demand;
typedef TN_VEC(tn_demand) tn_demands;

// A new instance of a value after a suspend: loaded from the buffer, or recomputed.
typedef struct tn_copy {
    uint32_t value;
    tn_site site;
    tn_op *op;
} tn_copy;

// How a value gets across: not at all, left to CoroSplit, stored in the buffer, or recomputed.
typedef enum tn_way { TN_UNNEEDED, TN_LEFT, TN_STORED, TN_RECOMPUTED } tn_way;

// What is known of one value.
typedef struct tn_facts {
    tn_layout layout;
    uint8_t depth;          // The longest chain of recomputable operations that ends in it, or 0.
    bool is_free;           // CoroSplit can provide it after a suspend without storing anything.
    bool is_fixed;          // It may be neither put in the buffer nor recomputed.
    bool is_address;        // It points into the stack, or into a parameter that CoroSplit copies.
    bool is_in_cycle;       // It, or a value recomputable from it, has a crossing use on a cycle.
    bool is_pinned;         // The optimiser must go on seeing where it comes from.
    const tn_use *crossing; // The last use that crosses.
    uint32_t crossing_node;
} tn_facts;

// A stack allocation of known size.
typedef struct tn_slot {
    tn_op *op;
    tn_layout layout;
    tn_ops starts, ends;              // Its markers.
    tn_intervals scope;               // Empty if it has no start, and so is always in scope.
    tn_intervals life;                // Only known if it can move or be marked.
    tn_sites openings;                // Each path into its life passes one of these first.
    const tn_op *suspend, *later_use; // For the view: a suspend that it spans, and the next use.
    bool is_in_frame;                 // As the function stands, CoroSplit puts it there.
    bool may_be_in_frame;
    bool can_move; // Into the buffer.

    // Whether it can be marked to stay off the frame, and the edits that go with the mark.
    bool can_be_marked;
    bool needs_new_markers; // Replace its starts by new ones at `openings`; add ends at `closings`.
    tn_sites closings;
    tn_ops calls_to_keep;
} tn_slot;

// A value or a slot in the frame.
typedef struct tn_item {
    tn_layout layout;
    tn_intervals life;
    uint32_t value; // TN_NONE for a slot.
    tn_slot *slot;
    uint32_t offset;   // In the buffer; in an estimate, the number of its field.
    uint32_t kept_for; // If CoroSplit stores it: the value whose crossing use is the cause.
    const struct tn_item *last_neighbour;
    bool is_shared; // Another item of the buffer uses some of its bytes.
    // For a slot: the first position that can run after another slot has used the shared bytes.
    // TN_NONE if it shares with no slot.
    uint32_t shared_from;
    tn_value *address;
} tn_item;
typedef TN_VEC(tn_item) tn_items;

// One way to carry everything across.
typedef struct tn_frame_plan {
    uint8_t *ways; // By value. NULL if all are left to CoroSplit.
    tn_demands demands;
    TN_VEC(tn_copy) copies; // In reverse order of their values' definitions.
    tn_items items;         // What shares the buffer.
    tn_layout buffer;
    uint64_t bytes; // The estimate of the whole frame.
} tn_frame_plan;

// Each record that a walk keeps, such as an interval, costs this many steps of the budget.
enum { TN_STEPS_PER_RECORD = 32 };

typedef struct tn_frame {
    tn_pass *pass;
    tn_arena *arena;
    const tn_coroutine_rules *rules;
    tn_coroutine coroutine;
    tn_crossing crossing;
    tn_flow *flow;
    bool has_buffer; // Otherwise only recomputing is allowed.
    bool marks_slots;
    bool counts_doubtful_slots; // Estimates include unmarked doubtful slots: see frame.c.

    tn_facts *facts;
    tn_indices order; // The values, in the order of their definitions.
    tn_demands uses;
    TN_VEC(tn_slot) slots;

    // The roots of the trees that plans assume to be hoisted (hoist.c). The two arrays are by
    // value, and are valid only if `hoists` is not empty.
    tn_indices hoists;
    bool *is_hoisted;
    tn_site *hoisted_to;

    // By node.
    uint32_t *freed_at;   // The position after which the frame may be gone, or TN_NONE.
    bool *is_exit;        // Nothing is left to do but return to whoever resumed the coroutine.
    bool *is_tail;        // It runs once the coroutine has suspended, when the frame may be gone.
    uint32_t *cycle_head; // The first node that shares a cycle with it, or TN_NONE.
    bool *in_suspending_loop;
    uint32_t *stamps, *needed, stamp; // For walks.
    tn_indices work;                  // Only its memory is kept from one walk to the next.

    int64_t budget; // For all walks; once it is spent, nothing is edited.
} tn_frame;

// ---- paths.c

// Fills in the arrays of `frame` that are indexed by node.
tn_status tn_find_paths(tn_frame *frame);
// The place before a node's terminator.
tn_site tn_end_of(const tn_frame *frame, uint32_t node);

// ---- values.c

tn_status tn_find_values(tn_frame *frame);
// Where a value is put in the buffer; the node is TN_NONE if there is no such place.
tn_site tn_store_site(const tn_frame *frame, uint32_t value);
// Sets `plan->ways` by a minimum cut. Unless `recomputes` is set, only addresses are recomputed.
tn_status tn_choose_ways(tn_frame *frame, bool recomputes, tn_frame_plan *plan);
tn_status tn_place_copies(tn_frame *frame, tn_frame_plan *plan);

// ---- hoist.c

// Sets `hoists`. Hoisting changes which uses cross, so tn_find_values must then run again.
tn_status tn_find_hoists(tn_frame *frame);

static inline bool tn_is_hoisted(const tn_frame *frame, uint32_t value) {
    return frame->hoists.count && frame->is_hoisted[value];
}

// ---- life.c

// An operation that uses a slot's bytes, or that ends their life.
typedef struct tn_byte_event {
    uint32_t position;
    bool ends;
} tn_byte_event;
typedef TN_VEC(tn_byte_event) tn_byte_events;

// How far a life extends after a use. No life extends past an event that `ends`.
typedef enum tn_reach { TN_TO_LAST_USE, TN_TO_END, TN_TO_FIRST_WINDOW } tn_reach;

// Sorts `events`. `openings` may be NULL.
tn_status tn_trace_life(tn_frame *frame, tn_byte_events *events, tn_reach reach, tn_intervals *life,
                        tn_sites *openings);
tn_status tn_add_interval(tn_frame *frame, tn_intervals *life, tn_interval interval);

// ---- slots.c, pack.c, estimate.c

tn_status tn_find_slots(tn_frame *frame);

// Places the items, the largest first, each at the lowest offset that is free throughout its life.
// With `as_fields`, imitates CoroSplit: an offset is the number of a field, and a field holds one
// item at a time.
tn_status tn_place_items(tn_frame *frame, tn_items *items, bool as_fields);
// Chooses the slots for the buffer, lays it out, and estimates the frame.
tn_status tn_pack(tn_frame *frame, tn_frame_plan *plan);

// Lists what CoroSplit will itself put in the frame, once `plan` and the marks are applied. If
// `plan` is NULL, takes the function as it stands. Items that share a field get the same offset.
tn_status tn_estimate(tn_frame *frame, const tn_frame_plan *plan, tn_items *items, uint64_t *bytes);

// ---- rewrite.c

tn_status tn_rewrite_frame(tn_frame *frame, tn_frame_plan *plan);

static inline tn_value *tn_frame_value(const tn_frame *frame, uint32_t number) {
    return frame->flow->values.items[number].value;
}

static inline bool tn_is_plain_body(const tn_frame *frame, uint32_t node) {
    return frame->crossing.zone[node] == TN_ZONE_BODY &&
           !frame->flow->nodes.items[node].is_off_resume;
}

// The first position that can run after `position` in `node`. In a cycle, all of that cycle can.
static inline uint32_t tn_first_after(const tn_frame *f, uint32_t node, uint32_t position) {
    uint32_t head = f->cycle_head[node];
    return head == TN_NONE ? position : f->flow->nodes.items[head].first;
}

static inline bool tn_is_window(const tn_frame *frame, uint32_t node) {
    return frame->crossing.zone[node] == TN_ZONE_WINDOW;
}

static inline bool tn_can_split(const tn_edge *edge) {
    return edge->branch && tn_edge_can_split(edge->branch, edge->successor);
}

#endif
