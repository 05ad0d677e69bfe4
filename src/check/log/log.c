// Replays a pass's log on the function as it was, confirms that this gives the function as it is,
// and hands the two versions to the check for that kind of pass.
#include "check/log/log.h"
#include "check/counts/counts.h"
#include "check/frame/frame.h"
#include "check/temporaries/temporaries.h"

// An edit has one of these bits. A copy that adds a count, an operand that is dropped, and each
// attribute and routine have bits of their own.
enum { ADDED_COUNT = 16, DROPPED_OPERAND, FIRST_ATTRIBUTE, FIRST_ROUTINE = 32 };
#define BIT(number) ((uint64_t)1 << (number))
#define KIND(name) BIT(TN_EDIT_##name)
#define SETS(name) BIT(FIRST_ATTRIBUTE + TN_ATTRIBUTE_##name)
#define CALLS(name) BIT(FIRST_ROUTINE + TN_CALL_##name)

static uint64_t bit_of(const tn_edit *edit) {
    return BIT(edit->kind == TN_EDIT_CALL        ? FIRST_ROUTINE + edit->number
               : edit->kind == TN_EDIT_ATTRIBUTE ? FIRST_ATTRIBUTE + edit->number
               : tn_edit_adds_count(edit)        ? ADDED_COUNT
               : tn_edit_drops_operand(edit)     ? DROPPED_OPERAND
                                                 : edit->kind);
}

#define ERASING (KIND(ERASE) | KIND(REPLACE))
#define MEMORY (KIND(SLOT) | KIND(OFFSET) | KIND(LOAD) | KIND(STORE))
#define MARKING (BIT(FIRST_ROUTINE + TN_ROUTINES) - BIT(FIRST_ROUTINE + TN_MARK_DEFERRED))
#define GUARDING (KIND(COMPUTE) | KIND(GUARD) | BIT(ADDED_COUNT))

static const struct {
    uint64_t edits; // A bit for each edit that the argument covers.
    tn_status (*check)(const tn_rewrite *rewrite);
    // Optional. It sees the function before the log is replayed.
    tn_status (*prepare)(tn_rewrite *rewrite, const tn_replay *replay, const tn_edit_log *log);
} arguments[] = {
    [TN_ARGUE_COUNTS] = {ERASING | SETS(AMOUNT) | KIND(SPLIT_EDGE) | BIT(ADDED_COUNT) |
                         CALLS(NOTHING)},
    [TN_ARGUE_CLEANUP] = {KIND(SPLIT_EDGE) | BIT(ADDED_COUNT), tn_check_cleanup},
    [TN_ARGUE_HALVES] = {GUARDING | KIND(PHI) | KIND(SET_OPERAND) | KIND(ERASE), tn_check_halves},
    [TN_ARGUE_SCOPES] = {ERASING, tn_check_scopes},
    [TN_ARGUE_STORAGE] = {ERASING | BIT(DROPPED_OPERAND), tn_check_storage},
    [TN_ARGUE_FUSION] = {ERASING | MARKING, tn_check_fusion},
    [TN_ARGUE_FRAME] = {ERASING | MEMORY | KIND(SET_OPERAND) | KIND(SPLIT_EDGE) | KIND(COPY) |
                            SETS(OFF_FRAME) | SETS(NEVER_INLINE) | CALLS(BARRIER),
                        tn_check_frame},
    [TN_ARGUE_TEMPORARIES] = {ERASING | MEMORY | GUARDING | KIND(SET_OPERAND) | KIND(COPY) |
                                  KIND(VIEW) | SETS(NO_TAIL) | SETS(HOLDS_SLOTS) |
                                  CALLS(TAKE_AREA) | CALLS(GIVE_AREA) | CALLS(BARRIER) |
                                  CALLS(FUNCTION) | CALLS(NOTHING) | CALLS(BEGIN) | CALLS(FREEZE) |
                                  CALLS(COPY_BYTES),
                              tn_check_temporaries, tn_prepare_temporaries},
    [TN_ARGUE_REUSE] = {MEMORY | GUARDING | CALLS(BARRIER), tn_check_reuse, tn_prepare_reuse},
    [TN_ARGUE_LENDING] = {KIND(COMPUTE) | KIND(GUARD) | SETS(PRIVATE) | CALLS(OPEN_REGION) |
                              CALLS(CLOSE_REGION) | CALLS(OFFER_REGION) | CALLS(CLAIM_REGION) |
                              CALLS(MAKE_IN_REGION),
                          tn_check_lending, tn_prepare_lending},
};

// ---- Replaying

static tn_status add_changes(tn_rewrite *r) {
    while (r->changes.count < r->function->op_count)
        TN_PUSH(r->arena, r->changes, (tn_change){0});
    return TN_OK;
}

// While the log is replayed, `operands` has the old operands and the IR the new ones.
static tn_status save_operands(tn_rewrite *r, const tn_op *op) {
    tn_change *change = &r->changes.items[op->id];
    if (change->operands || op->id >= r->old_op_count)
        return TN_OK;
    TN_NEW(r->arena, change->operands, op->operand_count);
    for (uint32_t i = 0; i < op->operand_count; i++)
        change->operands[i] = tn_op_input(op, i);
    return TN_OK;
}

static tn_status save_users(tn_rewrite *r, const tn_value *value) {
    for (const tn_use *use = value->uses; use; use = use->next)
        TN_TRY(save_operands(r, use->owner));
    return TN_OK;
}

static void restore_operands(tn_rewrite *r) {
    for (tn_op *op = r->function->root; op; op = tn_walk_next(op)) {
        tn_value **operands = r->changes.items[op->id].operands;
        for (uint32_t i = 0; operands && i < op->operand_count; i++) {
            tn_value *old = operands[i];
            operands[i] = tn_op_input(op, i);
            tn_use_set(&op->operands[i], old);
        }
    }
    for (const tn_edit *edit = r->edits; edit < r->edits + r->edit_count; edit++)
        if (tn_edit_drops_operand(edit) && r->changes.items[edit->op->id].operands)
            r->changes.items[edit->op->id].operands[edit->number] = NULL;
}

static tn_status replay_edit(tn_rewrite *r, tn_edit *edit) {
    tn_op *op = edit->op;
    switch (edit->kind) {
    case TN_EDIT_ERASE:
        for (tn_op *inner = op; inner;)
            if (tn_is_erased(r, inner)) {
                inner = tn_walk_past(inner, op);
            } else {
                r->changes.items[inner->id].is_erased = true;
                inner = tn_walk_within(inner, op);
            }
        return TN_OK;
    case TN_EDIT_ATTRIBUTE:
        r->changes.items[op->id].is_off_frame |= edit->number == TN_ATTRIBUTE_OFF_FRAME;
        r->changes.items[op->id].is_private |= edit->number == TN_ATTRIBUTE_PRIVATE;
        r->changes.items[op->id].is_kept_call |=
            edit->number ==
            (op == r->function->root ? TN_ATTRIBUTE_HOLDS_SLOTS : TN_ATTRIBUTE_NEVER_INLINE);
        if (edit->number != TN_ATTRIBUTE_AMOUNT && edit->number != TN_ATTRIBUTE_NO_TAIL)
            return TN_OK;
        break;
    case TN_EDIT_SET_OPERAND:
        if (!edit->values[0])
            return save_operands(r, op);
        r->changes.items[op->id].is_given_another = true;
        TN_TRY(save_operands(r, op));
        break;
    case TN_EDIT_REPLACE:
        if (tn_value_op(edit->values[0]) && !tn_change_of(r, edit->values[0]->op)->replacement)
            r->changes.items[edit->values[0]->op->id].replacement = edit->values[1];
        TN_TRY(save_users(r, edit->values[0]));
        break;
    case TN_EDIT_GUARD:
        if (op->result_count)
            TN_TRY(save_users(r, op->results));
        break;
    default: break;
    }
    TN_TRY(tn_edit_apply(r->function, edit));
    TN_TRY(add_changes(r));
    if (edit->made)
        r->changes.items[edit->made->id].maker = edit;
    if (edit->merge)
        r->changes.items[edit->merge->id].maker = edit;
    return TN_OK;
}

static tn_status refuse_unlogged(const tn_rewrite *r, const tn_op *op) {
    return tn_refuse(r, op, "the log does not account for a change here");
}

static tn_status replay_log(tn_rewrite *r, const tn_replay *replay, const tn_edit_log *log,
                            uint64_t allowed) {
    TN_NEW(r->arena, r->edits, log->edits.count);
    TN_RESERVE(r->arena, r->changes, r->function->op_count + log->edits.count);
    TN_TRY(add_changes(r));
    TN_EACH (logged, log->edits) {
        const tn_op *at = logged->op ? logged->op : logged->made ? logged->made : r->function->root;
        tn_edit *edit = &r->edits[r->edit_count++];
        bool is_known;
        *edit = *logged;
        if (!(allowed & bit_of(edit)))
            return tn_refuse(r, at, "this pass may not make such an edit");
        TN_TRY(tn_replay_translate(replay, edit, &is_known));
        if (!is_known)
            return refuse_unlogged(r, at);
        TN_TRY(replay_edit(r, edit));
        if (edit->made)
            tn_replay_made(replay, logged, edit);
    }
    restore_operands(r);
    return TN_OK;
}

// ---- Comparing

// A debug operation may go with an operand that is dropped, and cannot change what the code does.
static const tn_op *next_to_compare(const tn_rewrite *r, const tn_op *op) {
    do
        op = tn_walk_next(op);
    while (op && (tn_op_is_debug(op) || (op->function == r->function && tn_is_erased(r, op))));
    return op;
}

static tn_status same_operands(const tn_rewrite *r, const tn_replay *replay, const tn_op *op,
                               const tn_op *twin, bool *out) {
    uint32_t next = 0;
    *out = op->label_count == twin->label_count;
    for (uint32_t i = 0; *out && i < op->label_count; i++)
        *out = replay->values[op->labels[i].value->id] == twin->labels[i].value;
    for (uint32_t i = 0; *out && i < op->operand_count; i++) {
        tn_value *expected;
        if (!tn_use_is_spelled(&op->operands[i]))
            continue;
        while (next < twin->operand_count && twin->operands[next].mode != TN_MODE_DEBUG &&
               !tn_new_input(r, twin, next))
            next++;
        TN_TRY(tn_replay_value(replay, tn_op_input(op, i), &expected));
        *out = next < twin->operand_count &&
               (op->operands[i].mode == TN_MODE_DEBUG || tn_new_input(r, twin, next) == expected);
        next++;
    }
    for (; *out && next < twin->operand_count; next++)
        *out = !tn_new_input(r, twin, next);
    return TN_OK;
}

static tn_status compare_with_result(const tn_rewrite *r, const tn_replay *replay) {
    const tn_op *op = replay->source->function->root, *twin = r->function->root;
    for (bool agrees = true; agrees;) {
        op = next_to_compare(r, op);
        twin = next_to_compare(r, twin);
        if (!op && !twin)
            return TN_OK;
        // A format may need more operations to spell an edit, such as one for a constant.
        if (op && twin && !replay->ops[op->id] && twin->id >= r->old_op_count &&
            !tn_change_of(r, twin)->maker && op->role == twin->role)
            tn_replay_pair(replay, op, (tn_op *)twin);
        agrees = op && twin && replay->ops[op->id] == twin && op->amount == twin->amount &&
                 replay->values[op->block->label.id] == &twin->block->label;
        if (agrees)
            TN_TRY(same_operands(r, replay, op, twin, &agrees));
    }
    return refuse_unlogged(r, twin ? twin : op);
}

tn_status tn_check_log(tn_checker *checker, const tn_replay *replay, const tn_edit_log *log,
                       tn_argument argument) {
    tn_rewrite r = {checker, checker->scratch, replay->target,
                    .old_op_count = replay->target->op_count};
    if (arguments[argument].prepare)
        TN_TRY(arguments[argument].prepare(&r, replay, log));
    // Counts are proved on the two versions apart, as they are for two modules.
    if (argument == TN_ARGUE_COUNTS && tn_is_undisputed(&r))
        TN_TRY(
            tn_check_counts(checker, &(tn_count_rewrite){replay->target, replay->source->function,
                                                         NULL, (const tn_op *const *)replay->ops}));
    if (tn_is_undisputed(&r))
        TN_TRY(replay_log(&r, replay, log, arguments[argument].edits));
    if (tn_is_undisputed(&r))
        TN_TRY(compare_with_result(&r, replay));
    return tn_is_undisputed(&r) && arguments[argument].check ? arguments[argument].check(&r)
                                                             : TN_OK;
}
