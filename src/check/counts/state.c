// Sparse tables of objects, and what both directions of a proof ask of an operation.
#include "check/counts/proof.h"

static uint32_t place_of(const tn_state *state, uint32_t object) {
    uint32_t low = 0, high = state->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (state->items[middle].object < object)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

tn_entry tn_state_get(const tn_state *state, uint32_t object) {
    uint32_t at = place_of(state, object);
    return at < state->count && state->items[at].object == object ? state->items[at]
                                                                  : (tn_entry){object};
}

// Running out of room ends the proof as running out of steps does.
static void take_room(tn_proof *proof, uint32_t entries) {
    proof->room -= entries;
    proof->budget = proof->room < 0 ? 0 : proof->budget;
}

tn_status tn_state_set(tn_proof *proof, tn_state *state, tn_entry entry) {
    uint32_t at = place_of(state, entry.object), after = state->count - at;
    bool is_there = after && state->items[at].object == entry.object;
    bool says_something = entry.deficit || entry.to_release || entry.is_named || entry.is_needed ||
                          entry.acquired || entry.certain || entry.unstored || entry.has_escaped ||
                          entry.cause || entry.freed_at;
    proof->budget -= 1 + after / 8;
    if (says_something && !is_there) {
        uint32_t capacity = state->capacity;
        TN_PUSH(proof->arena, *state, entry);
        take_room(proof, state->capacity == capacity ? 0 : state->capacity);
        memmove(state->items + at + 1, state->items + at, after * sizeof entry);
    }
    if (says_something) {
        state->items[at] = entry;
    } else if (is_there) {
        memmove(state->items + at, state->items + at + 1, (after - 1) * sizeof entry);
        state->count--;
    }
    return TN_OK;
}

tn_status tn_state_copy(tn_proof *proof, const tn_state *state, tn_state *out) {
    proof->budget -= 1 + state->count;
    if (out->capacity < state->count) {
        uint32_t capacity = TN_MAX(state->count, 2 * out->capacity);
        take_room(proof, capacity);
        TN_RESERVE(proof->arena, *out, capacity);
    }
    out->count = state->count;
    if (state->count)
        memcpy(out->items, state->items, state->count * sizeof *out->items);
    return TN_OK;
}

bool tn_is_own_count(const tn_proof *proof, const tn_aligned_op *aligned) {
    return tn_is_count(aligned) &&
           (aligned->before ? aligned->before : aligned->after)->role->counting == proof->counting;
}

tn_touch tn_touch_of(const tn_proof *proof, const tn_aligned_op *aligned, uint32_t operand) {
    const tn_op *op = aligned->before;
    const tn_op *maker = tn_value_op(
        proof->flow->values.items[proof->pair->objects[tn_op_input(op, operand)->index]].value);
    if (op->kind == TN_KIND_ACQUIRE && op->role->counting == proof->counting)
        return TN_GAINS;
    if (op->kind == TN_KIND_YIELD && op->block->region == proof->flow->region)
        return TN_CAPTURES;
    if (operand == 0 && tn_op_stores_result(op) && proof->counting->stores_results)
        return TN_TAKES;
    switch (tn_check_mode(proof->checker, aligned->after ? aligned->after : op, operand)) {
    case TN_MODE_DEBUG:
    case TN_MODE_FORWARD: return TN_IGNORES;
    case TN_MODE_BORROW: return TN_BORROWS;
    case TN_MODE_REDEEM: return maker && maker->gives.is_reserved ? TN_IGNORES : TN_TAKES;
    case TN_MODE_CONSUME: return TN_TAKES;
    case TN_MODE_MAY_CONSUME: return TN_MAY_TAKE;
    case TN_MODE_ARGUMENT:
        return proof->counting->arguments == TN_ARGUMENTS_HELD ? TN_BORROWS : TN_CAPTURES;
    default: return TN_CAPTURES;
    }
}

bool tn_hides_captured(const tn_proof *proof, const tn_aligned_op *aligned) {
    const tn_op *op = aligned->before;
    return proof->counting->transfers_known || !proof->counting->stays_with_names ||
           (op->kind == TN_KIND_CALL && op->callee && op->callee->traits.trusted);
}

bool tn_hides_all(const tn_proof *proof, const tn_aligned_op *aligned) {
    return !proof->counting->transfers_known && !proof->counting->stays_with_names &&
           aligned->after && tn_check_effects(proof->checker, aligned->after) & TN_EFFECT_OPAQUE;
}

bool tn_link_starts_failure(const tn_proof *proof, const tn_link *link) {
    return proof->outcomes[link->first->to] & ~proof->outcomes[link->from] & TN_ALWAYS_FAILS;
}
