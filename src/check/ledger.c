// Sparse tables of objects, and what both directions of a proof ask of an operation.
#include "check/proof.h"

static uint32_t place_of(const tn_ledger *ledger, uint32_t object) {
    uint32_t low = 0, high = ledger->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (ledger->items[middle].object < object)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

tn_entry tn_ledger_get(const tn_ledger *ledger, uint32_t object) {
    uint32_t at = place_of(ledger, object);
    return at < ledger->count && ledger->items[at].object == object ? ledger->items[at]
                                                                    : (tn_entry){object};
}

tn_status tn_ledger_set(tn_proof *proof, tn_ledger *ledger, tn_entry entry) {
    uint32_t at = place_of(ledger, entry.object), after = ledger->count - at;
    bool is_there = after && ledger->items[at].object == entry.object;
    bool says_something = entry.missing || entry.owed || entry.is_named || entry.is_needed ||
                          entry.acquired || entry.certain || entry.unstored || entry.has_escaped ||
                          entry.cause || entry.killer;
    proof->budget -= 1 + after / 8;
    if (says_something && !is_there) {
        TN_PUSH(proof->arena, *ledger, entry);
        memmove(ledger->items + at + 1, ledger->items + at, after * sizeof entry);
    }
    if (says_something) {
        ledger->items[at] = entry;
    } else if (is_there) {
        memmove(ledger->items + at, ledger->items + at + 1, (after - 1) * sizeof entry);
        ledger->count--;
    }
    return TN_OK;
}

tn_status tn_ledger_copy(tn_proof *proof, const tn_ledger *ledger, tn_ledger *out) {
    tn_ledger copy = {.count = ledger->count};
    proof->budget -= 1 + ledger->count;
    TN_RESERVE(proof->arena, copy, ledger->count + 1);
    if (ledger->count)
        memcpy(copy.items, ledger->items, ledger->count * sizeof *copy.items);
    *out = copy;
    return TN_OK;
}

bool tn_beat_is_ours(const tn_proof *proof, const tn_beat *beat) {
    return tn_beat_is_count(beat) &&
           (beat->before ? beat->before : beat->after)->role->counting == proof->counting;
}

tn_touch tn_touch_of(const tn_proof *proof, const tn_beat *beat, uint32_t operand) {
    const tn_op *op = beat->before;
    const tn_op *maker = tn_value_op(
        proof->flow->values.items[proof->pair->objects[tn_op_input(op, operand)->index]].value);
    if (op->kind == TN_KIND_ACQUIRE && op->role->counting == proof->counting)
        return TN_GAINS;
    if (op->kind == TN_KIND_YIELD && op->block->region == proof->flow->region)
        return TN_CAPTURES;
    switch (tn_check_mode(proof->checker, beat->after ? beat->after : op, operand)) {
    case TN_MODE_DEBUG:
    case TN_MODE_FORWARD: return TN_IGNORES;
    case TN_MODE_BORROW: return TN_BORROWS;
    case TN_MODE_REDEEM: return maker && maker->flags & TN_OP_RESERVES ? TN_IGNORES : TN_TAKES;
    case TN_MODE_CONSUME: return TN_TAKES;
    case TN_MODE_MAY_CONSUME: return TN_MAY_TAKE;
    case TN_MODE_ARGUMENT:
        return proof->counting->arguments == TN_ARGUMENTS_HELD ? TN_BORROWS : TN_CAPTURES;
    default: return TN_CAPTURES;
    }
}

bool tn_hides_captured(const tn_proof *proof, const tn_beat *beat) {
    const tn_op *op = beat->before;
    return proof->counting->transfers_known || !proof->counting->stays_with_names ||
           (op->kind == TN_KIND_CALL && op->callee && op->callee->trusted);
}

bool tn_hides_all(const tn_proof *proof, const tn_beat *beat) {
    return !proof->counting->transfers_known && !proof->counting->stays_with_names && beat->after &&
           tn_check_effects(proof->checker, beat->after) & TN_EFFECT_OPAQUE;
}

bool tn_link_is_doomed(const tn_proof *proof, const tn_link *link) {
    return proof->doom[link->first->to] & ~proof->doom[link->from] & 1;
}
