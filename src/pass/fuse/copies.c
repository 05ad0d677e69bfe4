// The part of `fuse` for buffers: uses one buffer where a whole copy makes two the same.
//
//     %t = alloc                        %t = alloc
//     fill %t            => fill %out   copy %in, %t       => read %in
//     copy %t, %out                     read %t
//     free %t                           free %t
//
// Why it is sound. Every use of the temporary is known, and stands in the copy's block. On the
// left, nothing can read or write the destination while the temporary is built, and nothing uses
// the temporary afterwards. On the right, nothing writes the temporary again, nor the source until
// the temporary's last use. An operation that may do anything, wait for a thread or leave the block
// rules both out. Two buffers are taken to overlap unless one is an allocation of this function,
// and the other another one or a parameter.
//
// What it costs. One scan of each temporary's life. The scans share a linear budget.
#include "pass/fuse/fuse.h"

enum { STEPS_PER_OPERATION = 16, MAX_VIEWS = 32 };

typedef struct merger {
    tn_pass *pass;
    int64_t budget;
    bool *is_spoken_for; // By `id`: it lies in the life of a temporary that has been merged.
} merger;

typedef struct candidate {
    tn_op *allocation, *copy;
    tn_value *other;
    tn_op *first, *last; // Its uses but for views and frees, as operations of its block.
    bool is_written_elsewhere;
    tn_ops frees;
} candidate;

static const tn_value *base_of(const tn_value *value) {
    for (int i = 0; i < MAX_VIEWS; i++) {
        const tn_op *op = tn_value_op(value);
        if (!op || !op->operand_count || !tn_use_is_view(op->operands))
            break;
        value = tn_op_input(op, 0);
    }
    return value;
}

static bool is_allocation(const tn_value *base) {
    return tn_value_op(base) && tn_op_allocates(base->op);
}

static bool is_parameter(const tn_value *base) {
    return base->kind == TN_VALUE_ARGUMENT &&
           base->block == base->block->region->owner->function->root->regions->first;
}

static bool may_overlap(const tn_value *first, const tn_value *second) {
    const tn_value *a = base_of(first), *b = base_of(second);
    return a == b || !((is_allocation(a) && (is_allocation(b) || is_parameter(b))) ||
                       (is_allocation(b) && is_parameter(a)));
}

// The operation of `block` that is or holds `op`, or NULL if an unknown region lies between.
static tn_op *in_block(tn_op *op, const tn_block *block) {
    while (op && op->block != block) {
        op = tn_region_owner(op->block->region);
        op = op && tn_kind_is_structured(op->kind) ? op : NULL;
    }
    return op;
}

// Sets `*is_known` to false at a use that is not understood.
static tn_status find_uses(merger *m, candidate *c, const tn_value *value, int depth,
                           bool *is_known) {
    *is_known &= !(value->flags & TN_VALUE_PINNED) && depth < MAX_VIEWS;
    for (const tn_use *use = value->uses; use && *is_known; use = use->next) {
        tn_op *op = use->owner, *outer = in_block(op, c->allocation->block);
        bool writes = use->access == TN_ACCESS_WRITE;
        *is_known = outer && m->budget-- > 0;
        if (!*is_known)
            break;
        if (use->access == TN_ACCESS_VIEW && tn_op_is_pure(op) && op->result_count == 1) {
            TN_TRY(find_uses(m, c, op->results, depth + 1, is_known));
        } else if (use->access == TN_ACCESS_FREE) {
            TN_PUSH(&m->pass->scratch, c->frees, op);
        } else if (use->access != TN_ACCESS_TOUCH || !tn_op_is_pure(op)) {
            *is_known = writes || use->access == TN_ACCESS_READ || use->access == TN_ACCESS_SOURCE;
            c->is_written_elsewhere |= writes && op != c->copy;
            c->first = c->first && c->first->order < outer->order ? c->first : outer;
            c->last = c->last && c->last->order > outer->order ? c->last : outer;
        }
    }
    return TN_OK;
}

static bool disturbs(const tn_op *op, const tn_value *buffer, bool reads_too) {
    const tn_op *parent = tn_region_owner(op->block->region);
    bool is_explained = !op->effects || (parent && parent->storage.is_self_contained);
    for (const tn_use *use = op->operands; use < op->operands + op->operand_count; use++) {
        bool reads = use->access == TN_ACCESS_READ || use->access == TN_ACCESS_SOURCE;
        bool writes = use->access == TN_ACCESS_WRITE || use->access == TN_ACCESS_FREE;
        if ((writes || (reads && reads_too)) && may_overlap(use->value, buffer))
            return true;
        is_explained |= (reads || writes) && op->effects == TN_EFFECT_USE;
    }
    return !is_explained;
}

// Whether anything after `from`, and before `end`, may write the other buffer, or read it.
static bool is_disturbed(merger *m, const candidate *c, const tn_op *from, const tn_op *end,
                         bool reads_too) {
    for (const tn_op *outer = from->next; outer && outer != end; outer = outer->next)
        for (const tn_op *op = outer; op; op = tn_walk_within(op, outer))
            if (m->budget-- <= 0 || disturbs(op, c->other, reads_too))
                return true;
    return false;
}

static bool can_merge(merger *m, const candidate *c) {
    const tn_op *maker = tn_value_op(c->other);
    if (may_overlap(c->other, c->allocation->results))
        return false;
    for (const tn_use *use = c->allocation->results->uses; use; use = use->next)
        if (maker && maker->block == c->allocation->block &&
            maker->order >= in_block(use->owner, maker->block)->order)
            return false;
    assert(c->last); // The copy is a use.
    for (const tn_op *outer = c->allocation; outer != c->last->next; outer = outer->next)
        for (const tn_op *op = outer; op; op = tn_walk_within(op, outer))
            if (m->budget-- <= 0 || m->is_spoken_for[op->id])
                return false;
    if (c->other == tn_op_input(c->copy, 1))
        return c->last == c->copy && !is_disturbed(m, c, c->allocation, c->copy, true);
    return c->first == c->copy && !c->is_written_elsewhere &&
           !is_disturbed(m, c, c->copy, c->last->next, false);
}

// The checker proves each merge on the function as it was, so their lives must not meet.
static tn_status merge(merger *m, const candidate *c) {
    for (const tn_op *outer = c->allocation; outer != c->last->next; outer = outer->next)
        for (const tn_op *op = outer; op; op = tn_walk_within(op, outer))
            m->is_spoken_for[op->id] = true;
    m->pass->counters[TN_ALLOCATIONS_ERASED]++;
    TN_TRY(TN_REMARK(m->pass, TN_REASON_BUFFERS_MERGED, c->allocation, c->copy,
                     c->allocation->results, c->other));
    TN_EACH (free, c->frees)
        TN_TRY(tn_edit_erase(*free));
    TN_TRY(tn_edit_erase(c->copy));
    TN_TRY(tn_edit_replace(m->pass->function, c->allocation->results, c->other));
    return tn_edit_erase(c->allocation);
}

tn_status tn_merge_copies(tn_pass *pass) {
    tn_function *function = pass->function;
    merger m = {pass, (int64_t)STEPS_PER_OPERATION * function->op_count};
    tn_ops copies = {0};
    if (!function->has.whole_copies)
        return TN_OK;
    TN_NEW(&pass->scratch, m.is_spoken_for, function->op_count);
    for (tn_op *op = function->root; (op = tn_walk_next(op));)
        if (op->storage.copies_alike)
            TN_PUSH(&pass->scratch, copies, op);
    TN_EACH (copy, copies) {
        for (uint32_t side = 0; side < 2 && !m.is_spoken_for[(*copy)->id]; side++) {
            candidate c = {tn_value_op(tn_op_input(*copy, side)), *copy,
                           tn_op_input(*copy, 1 - side)};
            bool is_known = c.allocation && c.allocation->storage.place == TN_ON_HEAP &&
                            c.allocation->block == c.copy->block;
            if (is_known)
                TN_TRY(find_uses(&m, &c, c.allocation->results, 0, &is_known));
            if (is_known && can_merge(&m, &c))
                TN_TRY(merge(&m, &c));
        }
    }
    return TN_OK;
}
