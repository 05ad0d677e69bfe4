// Carries edits over from a function to another reading of the same text.
#ifndef TN_CHECK_REPLAY_H
#define TN_CHECK_REPLAY_H

#include "ir/edit.h"

// The parts of a function that its text spells, in the order of the text.
typedef struct tn_listing {
    tn_function *function;
    tn_ops ops;
    TN_VEC(tn_value *) values; // Results, labels and arguments.
    TN_VEC(tn_use *) uses;
    TN_VEC(tn_value *) inputs; // What each use named when the list was made.
} tn_listing;

tn_status tn_list_function(tn_function *function, tn_arena *arena, tn_listing *out);

// An operand that was dropped keeps its number, but is no longer in the text.
static inline bool tn_use_is_spelled(const tn_use *use) {
    return !use->value || use->value->kind != TN_VALUE_CONSTANT || use->value->name.size;
}

// The tables are by `id` in the function that was edited first.
typedef struct tn_replay {
    const tn_listing *source;
    tn_function *target;
    tn_op **ops;
    tn_value **values;
    uint32_t *first_use; // By operation: its first in the source's `uses`.
} tn_replay;

// `source` was listed before the edits. Leaves `out` without tables if `target` does not match it.
tn_status tn_replay_begin(const tn_listing *source, tn_function *target, tn_arena *arena,
                          tn_replay *out);

// The target's counterpart of `value`, or NULL.
tn_status tn_replay_value(const tn_replay *replay, const tn_value *value, tn_value **out);

// Makes `edit` speak of the target. `*is_known` is false if it names what the target lacks.
tn_status tn_replay_translate(const tn_replay *replay, tn_edit *edit, bool *is_known);

// Notes that `twin` is the target's counterpart of `op`.
void tn_replay_pair(const tn_replay *replay, const tn_op *op, tn_op *twin);
// The same for all that two edits have made.
void tn_replay_made(const tn_replay *replay, const tn_edit *edit, const tn_edit *twin);

#endif
