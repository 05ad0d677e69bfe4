// The state of a proof that a rewrite of one runtime's counts adds no fault. forward.c says how.
#ifndef TN_CHECK_PROOF_H
#define TN_CHECK_PROOF_H

#include "check/counts/pair.h"

// What is known of one object at one place. An object of which nothing is known has no entry.
typedef struct tn_entry {
    uint32_t object;
    // Of the paths from here, as backward.c finds it:
    int32_t deficit;    // The references that the second version lacks.
    int32_t to_release; // Those that the first version gives up on every path.
    bool is_named;      // Some path names the object,
    bool is_needed;     // and every path uses it.

    // Of the paths to here, as forward.c finds it:
    int32_t acquired; // References that the first version has taken and not given up,
    int32_t certain;  // and that nothing else can have given up for it.
    int32_t unstored; // Those acquired, less one for each store.
    bool has_escaped, is_stored;
    const tn_op *cause;    // Where the deficit began.
    const tn_op *freed_at; // Where the second version may have freed it, or NULL. If it has:
    bool lacks_others;     // the deficit was greater than this name's own references;
    bool has_run_since;    // something with an effect has run since.
} tn_entry;

// Entries in the order of their objects.
struct tn_state {
    tn_entry *items;
    uint32_t count, capacity;
};

enum {
    TN_IS_STORED = 1,        // The object is stored, or is put into a value that is.
    TN_HAS_STORED_ALIAS = 2, // It may be stored under another name.
};

typedef struct tn_proof {
    tn_pair *pair;
    tn_checker *checker;
    tn_arena *arena;
    tn_flow *flow;
    const tn_counting *counting;
    uint8_t *outcomes;       // By node. See tn_check_find_outcomes.
    bool *is_counted;        // By object: some operation counts it, or a phi that it meets.
    bool *is_held;           // By object: it outlives the call.
    uint8_t *memory;         // By object: not 0 if one of its references may lie in memory.
    const tn_state **future; // By node, at its start.
    uint32_t *distance;      // By node: the edges from it to the nearest exit.
    int64_t budget;          // Steps. Once they are spent, nothing is proved or reported.
    int64_t room;            // Entries that states may still be given memory for.
    tn_state work[2];        // Reused, so that a sweep takes no new memory.
    bool has_fault;          // A fault has been reported.
} tn_proof;

// What an operation that is no count does with an object that it names.
typedef enum tn_touch {
    TN_IGNORES,
    TN_BORROWS,
    TN_TAKES,
    TN_MAY_TAKE,
    TN_GAINS,
    TN_CAPTURES
} tn_touch;

// ---- state.c

// Gives an entry of zeros for an object that has none.
tn_entry tn_state_get(const tn_state *state, uint32_t object);
tn_status tn_state_set(tn_proof *proof, tn_state *state, tn_entry entry);
// Reuses the memory of `out`.
tn_status tn_state_copy(tn_proof *proof, const tn_state *state, tn_state *out);

tn_touch tn_touch_of(const tn_proof *proof, const tn_aligned_op *aligned, uint32_t operand);
bool tn_is_own_count(const tn_proof *proof, const tn_aligned_op *aligned);
// Whether references may come and go unseen at `aligned`: for the objects that it captures, or for
// all.
bool tn_hides_captured(const tn_proof *proof, const tn_aligned_op *aligned);
bool tn_hides_all(const tn_proof *proof, const tn_aligned_op *aligned);
bool tn_link_starts_failure(const tn_proof *proof, const tn_link *link);

// ---- explain.c

// Says which counts of `object` differ from `link`, or else from `node`, to the nearest exit.
tn_status tn_say_rest_of_path(const tn_proof *proof, uint32_t node, const tn_link *link,
                              uint32_t object);

// ---- memory.c, backward.c, forward.c

tn_status tn_find_stored(tn_proof *proof);
tn_status tn_find_futures(tn_proof *proof);
tn_status tn_follow_paths(tn_proof *proof);

#endif
