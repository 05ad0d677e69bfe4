// The state of the remat and frame passes on one coroutine. frame.c says how they work.
#ifndef TN_PASS_FRAME_FRAME_H
#define TN_PASS_FRAME_FRAME_H

#include "analysis/crossing.h"
#include "ir/format.h"
#include "pass/pass.h"

// The slots of one node, from `first` up to `end`, which is one past the node's for what lives on.
typedef struct tn_interval {
    uint32_t node, first, end;
} tn_interval;
typedef TN_VEC(tn_interval) tn_intervals;

// A place before the operation in `slot` (the node's end if there is none), or on an edge.
typedef struct tn_site {
    uint32_t node, slot, edge;
} tn_site;

// A use that crosses a suspend, or an operand of a copy.
typedef struct tn_demand {
    tn_site site;
    tn_use *use;   // The use; for a copy, that of the original.
    uint32_t user; // The copy, or TN_NONE.
    uint32_t copy; // The copy that serves it.
} tn_demand;

// A value once more, after a suspend: loaded or recomputed.
typedef struct tn_copy {
    uint32_t value;
    tn_site site;
    tn_op *op;
} tn_copy;

typedef enum tn_way { TN_UNNEEDED, TN_LEFT, TN_STORED, TN_RECOMPUTED } tn_way;

// By number of value.
typedef struct tn_facts {
    tn_layout measure;
    uint8_t depth;    // Of the recomputable operations that it is made by; 0 if its own is not one.
    bool is_free;     // The splitter has it without storing anything.
    bool is_fixed;    // It must stay a plain value.
    bool is_address;  // It points into the stack, or into a parameter that the splitter copies.
    bool is_in_cycle; // A use that crosses, of it or of something made of it, is on a cycle.
    const tn_use *crossing; // The last use that crosses, and its node.
    uint32_t crossing_node;
} tn_facts;

// A stack allocation of known size.
typedef struct tn_slot {
    tn_op *op;
    tn_layout measure;
    tn_intervals scope; // Between its markers.
    tn_intervals life;  // Where its bytes matter.
    tn_ops markers;
    const tn_op *suspend, *later_use; // What keeps it in the frame.
    bool is_fixed;                    // It must stay an allocation of its own, as it is.
    bool was_in_frame;                // As far as can be told, the splitter would put it there,
    bool may_be_in_frame;
    bool needs_frame;
} tn_slot;

// Something in the frame.
typedef struct tn_item {
    tn_layout measure;
    tn_intervals life;
    uint32_t value; // TN_NONE for a slot.
    tn_slot *slot;
    uint32_t offset;
    uint32_t kept_for; // The value whose use keeps it there, if the splitter stores it.
    const struct tn_item *last_neighbour;
    uint32_t shared_from; // Of a slot: where another one may first use its bytes, or TN_NONE.
    tn_value *address;
} tn_item;
typedef TN_VEC(tn_item) tn_items;

// One way to carry the values across.
typedef struct tn_frame_plan {
    uint8_t *ways; // By value.
    TN_VEC(tn_demand) demands;
    TN_VEC(tn_copy) copies; // Those of later values first.
    tn_items items;         // What shares the buffer.
    tn_layout buffer;
    uint64_t bytes; // The estimate of the whole frame.
} tn_frame_plan;

typedef struct tn_frame {
    tn_pass *pass;
    tn_arena *arena;
    const tn_coroutine_rules *rules;
    tn_coroutine coroutine;
    tn_crossing crossing;
    tn_flow *flow;
    bool counts_markings; // Estimates leave out the slots that can be marked to stay off the frame.
    bool has_buffer;      // Otherwise only recomputing is allowed.

    tn_facts *facts;
    tn_indices order; // The values, by birth.
    TN_VEC(tn_demand) uses;
    TN_VEC(tn_slot) slots;

    uint32_t *freed_at; // By node: the slot after which the frame may be gone, or TN_NONE.
    bool *is_exit; // By node: nothing is left to do but return to whoever resumed the coroutine.
    uint32_t *stamps, stamp; // By node, for walks.
    int64_t budget;          // For all walks; once it is spent, nothing is edited.
} tn_frame;

// ---- values.c, slots.c

tn_status tn_find_values(tn_frame *frame);
// Where a value is put in the buffer; the node is TN_NONE if there is no such place.
tn_site tn_store_site(const tn_frame *frame, uint32_t value);
// Sets the ways: by a minimum cut, or else to store whatever can be.
tn_status tn_choose_ways(tn_frame *frame, bool recomputes, tn_frame_plan *layout);
tn_status tn_place_copies(tn_frame *frame, tn_frame_plan *layout);
tn_status tn_find_slots(tn_frame *frame);

// ---- pack.c

// Lays out the buffer, and estimates the frame.
tn_status tn_pack(tn_frame *frame, tn_frame_plan *layout);
// What the splitter will itself put in the frame: with `layout`, or if that is NULL as the function
// stands. Items that it lets share get the same offset.
tn_status tn_estimate(tn_frame *frame, const tn_frame_plan *layout, tn_items *items,
                      uint64_t *bytes);

// ---- rewrite.c

tn_status tn_rewrite_frame(tn_frame *frame, tn_frame_plan *layout);

static inline tn_value *tn_frame_value(const tn_frame *frame, uint32_t number) {
    return frame->flow->values.items[number].value;
}

#endif
