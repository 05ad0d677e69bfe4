// mutate proved|refused SEED PASS FILE [MODEL]
//
// Makes one random change to the log that the pass wrote for each function, again and again until
// the checker proves such a mutant, or refuses one. Prints the module with those, or else with the
// pass's own edits, and a line for each mutant on standard error.
#include "harness.h"

#include <err.h>
#include <stdio.h>

enum { MAX_TRIALS = 50, MAX_DRAWS = 100, MAX_ERASED = 64 };

typedef enum mutation {
    // These change one edit.
    SKIP,
    REPEAT,
    OTHER_NUMBER,
    OTHER_VALUE,
    OTHER_OP,
    OTHER_PLACE,
    SMALLER_TYPE,
    // These add edits like it.
    ONE_MORE_OP,
    ONE_MORE_PAIR,
    ONE_MORE_TREE,
    ONE_MORE_SLOT,
    MUTATIONS,
} mutation;

static const char *const names[MUTATIONS] = {
    "skip",         "repeat",      "other-number",  "other-value",   "other-op",     "other-place",
    "smaller-type", "one-more-op", "one-more-pair", "one-more-tree", "one-more-slot"};

static unsigned short dice[3];
static uint32_t trials, target;
static mutation chosen;
static bool keeps_refused;
static bool is_restoring; // There are no more mutants of this function, so its own log is kept.

static uint32_t draw(uint32_t count) { return (uint32_t)nrand48(dice) % count; }

static bool is_in_function(const tn_op *op) {
    while (op->block)
        op = op->block->region->owner;
    return op == op->function->root;
}

static bool is_whole(const tn_op *op) {
    for (uint32_t i = 0; i < op->operand_count; i++)
        if (!tn_op_input(op, i))
            return false;
    return true;
}

// An edit that names what an earlier one no longer makes, or has erased, is left out.
static tn_status apply(const trial *t, const tn_edit *logged) {
    tn_edit edit = *logged;
    bool is_known;
    // Without an earlier guard, the place may be in another block.
    edit.place.block = edit.place.before ? NULL : edit.place.block;
    TN_TRY(tn_replay_translate(&t->replay, &edit, &is_known));
    edit.place.block = edit.place.before ? edit.place.before->block : edit.place.block;
    if (!is_known || (edit.op && !edit.place.block && !is_in_function(edit.op)) ||
        (edit.place.before && !is_in_function(edit.place.before)) ||
        (edit.op && edit.place.block && !is_whole(edit.op)))
        return TN_OK;
    if (edit.op && tn_edit_drops_operand(&edit) &&
        !tn_use_is_spelled(&edit.op->operands[edit.number]))
        return TN_OK;
    TN_TRY(tn_edit_apply(t->function, &edit));
    if (edit.made)
        tn_replay_made(&t->replay, logged, &edit);
    return TN_OK;
}

// ---- Changing an edit

// Another operation of the pass's reading that is much like `like`, or NULL.
static tn_op *similar_op(const trial *t, const tn_op *like) {
    const tn_ops *ops = &t->replay.source->ops;
    for (uint32_t i = 0, first = draw(ops->count); i < ops->count; i++) {
        tn_op *op = ops->items[(first + i) % ops->count];
        if (op != like && op->block && op->role == like->role && op->kind == like->kind &&
            op->operand_count == like->operand_count && op->result_count == like->result_count &&
            op->label_count == like->label_count)
            return op;
    }
    return NULL;
}

static const tn_edit *similar_edit(const trial *t, const tn_edit *like) {
    for (uint32_t i = 0, first = draw(t->log->edits.count); i < t->log->edits.count; i++) {
        const tn_edit *edit = &t->log->edits.items[(first + i) % t->log->edits.count];
        if (edit != like && edit->kind == like->kind &&
            (edit->kind != TN_EDIT_CALL || edit->number == like->number))
            return edit;
    }
    return like;
}

// Mostly a few operations away, so that the IR stays well formed.
static tn_place nearby_place(const trial *t, tn_place place) {
    const tn_ops *ops = &t->replay.source->ops;
    uint32_t reach = draw(2) ? 4 : 40, index = place.before ? place.before->id : TN_NONE;
    index = index < ops->count ? index + draw(2 * reach + 1) - reach : draw(ops->count);
    tn_op *op = index < ops->count ? ops->items[index] : NULL;
    return op && op->block && !(op->flags & TN_OP_LEADS) ? tn_before(op) : place;
}

// False if the mutation does not apply to such an edit, or changes nothing.
static bool change(const trial *t, const tn_edit *old, tn_edit *new) {
    const tn_edit *other = similar_edit(t, old);
    uint32_t which = old->values[1] ? draw(2) : 0;
    switch (chosen) {
    case SKIP: return true;
    case REPEAT: return old->place.block;
    case OTHER_NUMBER:
        if (old->kind == TN_EDIT_OFFSET)
            new->number = draw(2) ? other->number : old->number + (1U << draw(5));
        else if (tn_edit_sets(old, TN_ATTRIBUTE_AMOUNT))
            new->constant += old->constant > 1 && draw(2) ? -1 : 1;
        else if (old->kind == TN_EDIT_SPLIT_EDGE && old->op->label_count == 2 &&
                 old->op->kind == TN_KIND_BRANCH)
            new->number = !old->number;
        else if (old->kind == TN_EDIT_COMPUTE && !old->values[1] && old->number != TN_IS_SAME)
            new->constant += draw(2) ? 1 : draw(2) ? -1 : 64;
        return new->number != old->number || new->constant != old->constant;
    case OTHER_VALUE:
        new->values[which] = other->values[which];
        return old->values[which] && new->values[which] && new->values[which] != old->values[which];
    case OTHER_PLACE:
        new->place = old->place.block ? nearby_place(t, old->place) : old->place;
        return new->place.before != old->place.before;
    case SMALLER_TYPE:
        *(draw(2) ? &new->type.layout.size : &new->type.layout.align) /= 2;
        return old->kind == TN_EDIT_SLOT && new->type.layout.size && new->type.layout.align;
    case ONE_MORE_PAIR:
        new->op = old->kind == TN_EDIT_ERASE && old->op->kind == TN_KIND_RETAIN
                      ? similar_op(t, old->op)
                      : NULL;
        return new->op;
    case ONE_MORE_TREE:
        new->op =
            old->kind == TN_EDIT_ERASE && old->op->result_count ? similar_op(t, old->op) : NULL;
        return new->op;
    case ONE_MORE_SLOT:
        new->op = old->kind == TN_EDIT_SLOT && old->op && !old->op->results->owned
                      ? similar_op(t, old->op)
                      : NULL;
        return new->op;
    default:
        if (old->kind != TN_EDIT_ERASE && !tn_edit_sets(old, TN_ATTRIBUTE_OFF_FRAME) &&
            (old->kind != TN_EDIT_COPY || old->values[0]) &&
            (old->kind != TN_EDIT_SET_OPERAND || !old->values[0] || chosen != OTHER_OP))
            return false;
        new->op = similar_op(t, old->op);
        return new->op;
    }
}

// ---- Adding edits

// Erases a retain, and some release of the same value.
static tn_status erase_pair(tn_op *retain) {
    tn_op *release = NULL;
    tn_value *object = tn_op_input(retain, 0);
    uint32_t seen = 0;
    for (const tn_use *use = object ? object->uses : NULL; use; use = use->next)
        if (use->owner->kind == TN_KIND_RELEASE && draw(++seen) == 0)
            release = use->owner;
    if (retain->result_count && object)
        TN_TRY(tn_edit_replace(retain->function, retain->results, object));
    TN_TRY(tn_edit_erase(retain));
    return release ? tn_edit_erase(release) : TN_OK;
}

// Erases an operation and all that depends on it, short of the branches.
static tn_status erase_tree(tn_op *root) {
    tn_op *tree[MAX_ERASED] = {root};
    for (uint32_t next = 0, count = 1; next < count; next++) {
        if (!is_in_function(tree[next]))
            continue;
        for (const tn_use *use = tree[next]->result_count ? tree[next]->results->uses : NULL;
             use && count < MAX_ERASED; use = use->next)
            if (use->owner->next)
                tree[count++] = use->owner;
        TN_TRY(tn_edit_erase(tree[next]));
    }
    return TN_OK;
}

// Gives a slot to an allocation that has none, whether or not it escapes.
static tn_status move_to_stack(tn_op *op) {
    tn_allocation allocation;
    tn_value *slot;
    if (!tn_decode_allocation(op, &allocation) || allocation.extent_count)
        return TN_OK;
    TN_TRY(tn_build_slot(tn_before(op->function->root->regions->first->first), op,
                         (tn_layout){(uint32_t)allocation.bytes, allocation.align}, &slot));
    TN_TRY(TN_BUILD_CALL(tn_before(op), TN_CALL_BEGIN, slot));
    for (tn_use *use = op->results->uses, *next; use; use = next) {
        next = use->next;
        if (use->access == TN_ACCESS_FREE)
            TN_TRY(tn_edit_erase(use->owner));
    }
    TN_TRY(tn_edit_replace(op->function, op->results, slot));
    return tn_edit_erase(op);
}

static tn_status edit(const trial *t, bool *is_edited) {
    const tn_edit *edits = t->log->edits.items;
    tn_edit mutant = {0};
    for (int i = 0; trials && i < MAX_DRAWS && !*is_edited; i++) {
        chosen = draw(MUTATIONS);
        mutant = edits[target = draw(t->log->edits.count)];
        *is_edited = change(t, &edits[target], &mutant);
    }
    // If the log itself were refused once it is replayed, every mutant would seem to be caught.
    if (!*is_edited) {
        is_restoring |= trials != 0;
        trials = 0;
        for (uint32_t i = 0; i < t->log->edits.count; i++, *is_edited = true)
            TN_TRY(apply(t, &edits[i]));
        return TN_OK;
    }
    for (uint32_t i = 0; i < t->log->edits.count; i++) {
        if (i != target || chosen == REPEAT || chosen >= ONE_MORE_OP)
            TN_TRY(apply(t, &edits[i]));
        if (i == target && chosen != SKIP && chosen <= ONE_MORE_OP)
            TN_TRY(apply(t, &mutant));
    }
    tn_op *more = chosen > ONE_MORE_OP && mutant.op ? t->replay.ops[mutant.op->id] : NULL;
    if (!more || !is_in_function(more))
        return TN_OK;
    return (chosen == ONE_MORE_PAIR   ? erase_pair
            : chosen == ONE_MORE_TREE ? erase_tree
                                      : move_to_stack)(more);
}

// Other mutants may have operands of the wrong type, or a lifetime marker on what is no slot.
static bool compiles(const trial *t) {
    const tn_op *op = t->log->edits.items[target].op;
    // What takes a promise's pair or token is handed the object, once the promise is gone.
    if (op && (op->kind == TN_KIND_EXTRACT || op->kind == TN_KIND_SCOPE_END))
        return false;
    for (uint32_t i = 0; op && i < op->operand_count; i++)
        if (op->operands[i].access == TN_ACCESS_BEGIN || op->operands[i].access == TN_ACCESS_END)
            return false;
    return chosen == SKIP || chosen >= ONE_MORE_OP ||
           (chosen == REPEAT && tn_edit_adds_count(&t->log->edits.items[target]));
}

static decision judge(const trial *t, outcome result, const char *at, const char *message) {
    static const char *const outcomes[] = {"proved", "malformed", "refused", "undecided"};
    (void)at;
    if (trials == 0 && result != PROVED)
        errx(1, "@%.*s: the replayed log is not proved: %s", TN_SHOW(t->function->name), message);
    if (trials == 0) {
        trials = !is_restoring;
        is_restoring = false;
        return trials ? TRY_AGAIN : KEEP;
    }
    fprintf(stderr, "%s\t%.*s\t%s of edit %u, of kind %d\t%s\n", outcomes[result],
            TN_SHOW(t->function->name), names[chosen], target, t->log->edits.items[target].kind,
            message);
    bool is_kept = keeps_refused ? result == REFUSED && compiles(t) : result == PROVED;
    trials = is_kept ? 0 : (trials + 1) % MAX_TRIALS;
    is_restoring = !is_kept && trials == 0;
    return is_kept ? KEEP : TRY_AGAIN;
}

int main(int count, char **arguments) {
    if (count > 2) {
        keeps_refused = strcmp(arguments[1], "refused") == 0;
        dice[1] = (unsigned short)strtoul(arguments[2], NULL, 10);
    }
    return run_trials(&(tester){edit, judge}, count - 3, arguments + 3);
}
