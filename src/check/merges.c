// Proves that two buffers can be one.
//
// The log replaces an erased allocation by another buffer. The check runs through the allocation's
// block, and keeps track of whose contents the one piece of storage has:
//
//     %t = alloc          both: those of %t may be anything
//     write %t            only %t's
//     copy %t, %out       both again, so the copy can go
//     read %out           needs %out's
//
// At the end of the block it must have those of the buffer that stays.
#include "check/rewrite.h"

enum { TEMPORARY = 1, OTHER = 2, THIRD = 4, MAX_STEPS = 64 };

typedef struct merge {
    const tn_rewrite *rewrite;
    const tn_value *temporary, *other;
    unsigned holds;
    const bool *is_replaced; // By `id`.
    bool met_third;          // Another temporary that is merged has been used.
} merge;

static const tn_value *origin_of(const tn_value *value) {
    for (int i = 0; i < MAX_STEPS && tn_value_op(value) && value->op->operand_count &&
                    tn_use_is_view(value->op->operands);
         i++)
        value = tn_op_input(value->op, 0);
    return value;
}

static bool is_fresh(const tn_value *value) {
    return tn_value_op(value) && tn_op_allocates(value->op);
}

// Which of the two `pointer` may name.
static unsigned named_by(const merge *m, const tn_value *pointer) {
    const tn_block *entry = m->rewrite->function->root->regions->first;
    const tn_value *a = origin_of(pointer), *b = origin_of(m->other);
    if (a == m->temporary)
        return TEMPORARY;
    bool is_a_given = a->kind == TN_VALUE_ARGUMENT && a->block == entry;
    bool is_b_given = b->kind == TN_VALUE_ARGUMENT && b->block == entry;
    bool are_apart = a != b && (is_fresh(a) || is_a_given) && (is_fresh(b) || is_b_given) &&
                     !(is_a_given && is_b_given);
    return are_apart ? 0 : OTHER;
}

static bool is_copy_of_the_two(const merge *m, const tn_op *op) {
    return op->storage.copies_alike && op->block == m->temporary->op->block &&
           ((tn_op_input(op, 0) == m->temporary && tn_op_input(op, 1) == m->other) ||
            (tn_op_input(op, 1) == m->temporary && tn_op_input(op, 0) == m->other));
}

// Adds whose contents `op` needs, and whose it changes. False if it lets the temporary out of
// sight.
static bool add_accesses(const merge *m, const tn_op *op, unsigned *reads, unsigned *writes) {
    const tn_op *parent = tn_region_owner(op->block->region);
    bool is_described = !op->effects || (parent && parent->storage.is_self_contained);
    for (const tn_use *use = op->operands; use < op->operands + op->operand_count; use++) {
        unsigned named = named_by(m, use->value);
        if (named != TEMPORARY && use->access != TN_ACCESS_FREE && !tn_op_is_pure(op) &&
            !tn_is_erased(m->rewrite, op) && m->is_replaced[origin_of(use->value)->id])
            *reads |= THIRD;
        if (use->access == TN_ACCESS_READ || use->access == TN_ACCESS_SOURCE)
            *reads |= named;
        else if (use->access == TN_ACCESS_WRITE || use->access == TN_ACCESS_FREE)
            *writes |= named;
        else if (named == TEMPORARY &&
                 !(tn_op_is_pure(op) && (tn_use_is_view(use) || use->access == TN_ACCESS_TOUCH)))
            return false;
        else
            continue;
        is_described |= op->effects == TN_EFFECT_USE;
        if (named == TEMPORARY && use->access == TN_ACCESS_FREE)
            return false;
    }
    *reads |= is_described ? 0 : OTHER;
    *writes |= is_described ? 0 : OTHER;
    return true;
}

static tn_status step(merge *m, const tn_op *outer) {
    const tn_rewrite *r = m->rewrite;
    unsigned reads = 0, writes = 0;
    if (tn_is_erased(r, outer) && is_copy_of_the_two(m, outer)) {
        if (m->met_third || !(m->holds & named_by(m, tn_op_input(outer, 0))))
            return tn_refuse(r, outer, "the source of this copy has been overwritten");
        m->holds = TEMPORARY | OTHER;
        return TN_OK;
    }
    for (const tn_op *op = outer; op; op = tn_walk_within(op, outer)) {
        bool frees_temporary = op->operand_count && op->operands->access == TN_ACCESS_FREE &&
                               named_by(m, tn_op_input(op, 0)) == TEMPORARY;
        if (!(frees_temporary && tn_is_erased(r, op)) && !add_accesses(m, op, &reads, &writes))
            return tn_refuse(r, op, "this may keep or free a buffer that is now shared");
    }
    m->met_third |= reads & THIRD;
    reads &= ~(unsigned)THIRD;
    if (m->met_third && (reads | writes) & TEMPORARY)
        return tn_refuse(r, outer, "the lives of two merged buffers meet here");
    // A write may be partial, so it needs the contents too. Within one operation any order may
    // hold.
    unsigned needs = reads | writes;
    if ((needs & ~m->holds) || (writes && needs != writes) || writes == (TEMPORARY | OTHER))
        return tn_refuse(r, outer, "this would see what was written to the other buffer");
    m->holds = writes ? writes : m->holds;
    return TN_OK;
}

static tn_status check_merge(const tn_rewrite *r, const tn_value *temporary, const tn_value *other,
                             const bool *is_replaced, int64_t *budget) {
    const tn_op *allocation = tn_value_op(temporary), *last = NULL;
    merge m = {r, temporary, other, TEMPORARY | OTHER, is_replaced};
    if (!allocation || !tn_op_allocates(allocation) || !tn_is_erased(r, allocation))
        return tn_refuse(r, allocation ? allocation : r->function->root,
                         "only an allocation that is erased may be replaced");
    bool is_copied = false;
    for (const tn_op *op = allocation->next; op && tn_is_undisputed(r); last = op, op = op->next) {
        if ((*budget)-- <= 0)
            return tn_check_give_up(r->checker, tn_op_position(op), "it has too many copies");
        is_copied |= tn_is_erased(r, op) && is_copy_of_the_two(&m, op);
        TN_TRY(step(&m, op));
    }
    if (!is_copied || !(m.holds & OTHER))
        return tn_refuse(r, last ? last : allocation,
                         "the buffer that stays has lost its contents here");
    return TN_OK;
}

// A value that is used outside its block can be so only through a use list.
static bool leaves_block(const tn_value *value, const tn_block *block, int depth) {
    for (const tn_use *use = value->uses; use; use = use->next) {
        const tn_op *op = use->owner;
        while (op->block != block && tn_kind_is_structured(op->block->region->owner->kind))
            op = op->block->region->owner;
        if (op->block != block ||
            (tn_use_is_view(use) &&
             (depth == MAX_STEPS || leaves_block(use->owner->results, block, depth + 1))))
            return true;
    }
    return false;
}

tn_status tn_check_merges(const tn_rewrite *r) {
    int64_t budget = (1 << 20) + 64 * (int64_t)r->function->op_count;
    bool *is_replaced, *is_accounted;
    TN_NEW(r->arena, is_replaced, r->function->value_count);
    TN_NEW(r->arena, is_accounted, r->function->op_count);
    for (const tn_edit *edit = r->edits; edit < r->edits + r->edit_count; edit++)
        if (edit->kind == TN_EDIT_REPLACE)
            is_replaced[edit->values[0]->id] = true;
    for (const tn_edit *edit = r->edits; edit < r->edits + r->edit_count; edit++) {
        if (edit->kind != TN_EDIT_REPLACE)
            continue;
        const tn_value *temporary = edit->values[0];
        merge m = {r, temporary, edit->values[1]};
        TN_TRY(check_merge(r, temporary, m.other, is_replaced, &budget));
        if (!tn_is_undisputed(r))
            return TN_OK;
        if (leaves_block(temporary, temporary->op->block, 0))
            return tn_refuse(r, temporary->op, "this buffer is used outside its block");
        is_accounted[temporary->op->id] = true;
        for (const tn_use *use = temporary->uses; use; use = use->next)
            is_accounted[use->owner->id] |= is_copy_of_the_two(&m, use->owner);
    }
    for (const tn_op *op = r->function->root; (op = tn_walk_next(op));) {
        bool frees = op->operand_count && op->operands->access == TN_ACCESS_FREE &&
                     is_replaced[origin_of(tn_op_input(op, 0))->id];
        if (tn_is_erased(r, op) && !is_accounted[op->id] && !frees)
            return tn_refuse(r, op, "this was erased, but is no part of a buffer that was merged");
    }
    return TN_OK;
}
