// What the compiler will make of a coroutine once tenure is done. A format knows; passes ask.
#ifndef TN_IR_COROUTINE_H
#define TN_IR_COROUTINE_H

#include "ir/ir.h"

typedef struct tn_coroutine {
    uint32_t header;       // The bytes that every frame starts with.
    uint32_t index_bytes;  // Those that say where to resume.
    tn_op *promise;        // A stack slot with a fixed place after the header, or NULL.
    uint32_t max_align;    // What the frame's allocator guarantees.
    uint32_t search_limit; // A slot whose scope has more blocks may go in the frame unexamined.
    bool has_sizes;        // Otherwise nothing else here is known.
    bool takes_buffer;     // A new stack slot may hold values across suspends,
    bool moves_slots;      // and the bytes of other slots, whose identity nothing relies on.
    bool heeds_marks;      // A slot can be marked to stay on the stack.
} tn_coroutine;

// What the compiler looks at to decide whether a stack slot goes in the frame. A slot's scope runs
// from a marker that begins its lifetime to one that ends it.
typedef struct tn_slot_facts {
    bool has_begin, has_end;
    bool escapes;
    bool uses_cross;          // A suspend lies between two uses.
    bool scope_crosses;       // A suspend lies in its scope,
    bool rest_crosses;        // or one in its scope other than the suspend that all uses follow.
    bool follows_one_suspend; // One suspend dominates all uses, with no other between.
    bool restarts;            // A suspend lies between two beginnings.
} tn_slot_facts;

typedef struct tn_coroutine_rules {
    tn_coroutine (*describe)(const tn_op *begin, uint32_t suspend_count);
    // What a value takes in the frame. May be a guess where no buffer is allowed.
    tn_layout (*spill_layout)(const tn_function *function, const tn_value *value);
    bool (*keeps_in_frame)(const tn_coroutine *coroutine, const tn_slot_facts *slot);
    // The size of a frame that holds `fields`, the index among them, besides the header and the
    // promise. May reorder them.
    uint64_t (*frame_size)(const tn_coroutine *coroutine, tn_layout *fields, uint32_t count);
} tn_coroutine_rules;

#endif
