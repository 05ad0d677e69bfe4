// The state of a proof that a coroutine's new frame holds what the old one did.
//
// A buffer is a stack slot that the pass has added. An owner is something that needs bytes for a
// while: a value that is stored in a buffer, a slot that has moved into a buffer, or a slot that is
// to stay on the stack. An event is what one operation does to one owner.
#ifndef TN_CHECK_FRAME_H
#define TN_CHECK_FRAME_H

#include "check/rewrite.h"

// `buffer` is NULL for bytes on the stack, which no suspend keeps.
typedef struct tn_bytes {
    const tn_value *buffer;
    uint32_t offset, size;
} tn_bytes;

typedef struct tn_owner {
    const tn_value *value; // For a slot, its address.
    tn_bytes bytes;
    bool is_slot;
    uint32_t starts; // For a slot: how many start markers the old version has.
} tn_owner;

enum {
    TN_EVENT_READS = 1 << 0,
    TN_EVENT_WRITES = 1 << 1,
    TN_EVENT_EXPOSES = 1 << 2, // From here on, any code may reach the slot.
    // The optimiser could use this copy of the slot's address in a later lifetime.
    TN_EVENT_PERSISTS = 1 << 3,

    TN_EVENT_STARTS = 1 << 4, // A start or an end marker in the old version.
    TN_EVENT_ENDS = 1 << 5,
    TN_EVENT_NEW_START = 1 << 6, // A start or an end marker in the new version.
    TN_EVENT_NEW_END = 1 << 7,
    TN_EVENT_CONCEALS = 1 << 8, // An end before which the slot may be exposed.

    // These have no owner.
    TN_EVENT_ENTERS = 1 << 9,
    TN_EVENT_SUSPENDS = 1 << 10,
    TN_EVENT_BARRIER = 1 << 11,
};

typedef struct tn_byte_event {
    uint32_t position, owner;
    unsigned flags;
} tn_byte_event;

typedef struct tn_frame_proof {
    const tn_rewrite *rewrite;
    tn_flow flow;
    TN_VEC(tn_owner) owners;
    TN_VEC(tn_byte_event) events;
    bool *is_window;     // By node: it lies between a save and its suspend.
    uint32_t *gone_from; // By node: the position after which the frame may be gone, or TN_NONE.
    bool *is_explained;  // By `id` of a marker: its slot is an owner.
    int64_t budget;      // In steps. A record that is kept in memory costs many.
} tn_frame_proof;

tn_status tn_add_owner(tn_frame_proof *proof, tn_owner owner, uint32_t *out);
// Does nothing for an operation that cannot be reached.
tn_status tn_add_byte_event(tn_frame_proof *proof, const tn_op *op, uint32_t owner, unsigned flags);

static inline bool tn_frame_may_be_gone(const tn_frame_proof *proof, const tn_op *op) {
    return tn_flow_has(&proof->flow, op) &&
           op->index > proof->gone_from[proof->flow.node_at[op->index]];
}

static inline bool tn_is_in_window(const tn_frame_proof *proof, const tn_op *op) {
    return tn_flow_has(&proof->flow, op) && proof->is_window[proof->flow.node_at[op->index]];
}

static inline bool tn_op_is_marker(const tn_op *op) {
    for (uint32_t i = 0; i < op->operand_count; i++)
        if (op->operands[i].access == TN_ACCESS_BEGIN || op->operands[i].access == TN_ACCESS_END)
            return true;
    return false;
}

// ---- events.c

// Fills in `is_window` and `gone_from`, and adds the events that have no owner.
tn_status tn_find_frame_paths(tn_frame_proof *proof);

// Adds a slot as an owner, with all that happens to it.
tn_status tn_add_slot_events(tn_frame_proof *proof, const tn_op *slot, tn_bytes bytes);

// ---- bytes.c

// Shows that each read by an owner finds what that owner wrote.
tn_status tn_check_bytes(tn_frame_proof *proof);

// ---- frame.c

tn_status tn_check_frame(const tn_rewrite *rewrite);

#endif
