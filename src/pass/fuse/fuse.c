// The fuse pass: does without the temporaries of whole-array code.
//
//     t = a - b                  t is *deferred*: only its shape is worked out here,
//     out[1:] = t * t            and its elements in the *loop* of this store, from the *leaves*
//     x = x + t                  a and b. This loop computes them again, and overwrites the old x.
//
// The operations have the roles of ir/array.h. The pass changes none, but adds marks that tell the
// host how to build their loops: see tn_routine. Buffers that are copied whole are in copies.c.
//
// Why it is sound. A deferred array is used only by loops in its own block, no element of it can
// fail, and nothing before the last of those loops may write a leaf. That loop itself may: the host
// tests at run time each leaf that is not marked as apart, and stores the array after all if need
// be. An array is overwritten only if nothing else reaches it, nothing needs it later, and its loop
// reads each of its elements only to compute the one that takes its place.
//
// What it costs. A few scans of each block.
#include "pass/fuse/fuse.h"

static bool have_same_type(const tn_fuser *f, const tn_value *first, const tn_value *second) {
    tn_array_type a, b;
    return tn_decode_array(f->pass->function, first, &a) &&
           tn_decode_array(f->pass->function, second, &b) && a.rank == b.rank && a.wide == b.wide &&
           tn_text_equal(a.element, b.element);
}

// The leaf whose storage the result of `op` may take, or NULL.
static tn_value *find_dying_leaf(const tn_fuser *f, const tn_op *op, const tn_leaves *leaves) {
    TN_EACH (leaf, *leaves) {
        const tn_array *array = tn_array_of(f, leaf->value);
        bool fits = leaf->is_in_step && array->is_sole && !array->is_captured &&
                    TN_MAX(array->last_use, array->last_reading) <= tn_position(f, op) &&
                    !(leaf->value->flags & TN_VALUE_PINNED) &&
                    have_same_type(f, leaf->value, op->results);
        for (uint32_t i = 0; fits && i < leaves->count; i++)
            fits = &leaves->items[i] == leaf ||
                   tn_array_of(f, leaves->items[i].value)->head != leaf->value;
        if (fits)
            return leaf->value;
    }
    return NULL;
}

static const tn_use *first_use_in_block(const tn_value *value) {
    const tn_use *first = NULL;
    for (const tn_use *use = value->uses; use; use = use->next) {
        if (use->owner->block != tn_value_block(value) ||
            tn_array_role_is_idle(tn_array_role_of(use->owner)))
            continue;
        if (!first || use->owner->order < first->owner->order)
            first = use;
    }
    return first;
}

// The store into a slice of `zeros` before which nothing else uses it, or NULL.
static tn_op *find_first_store(const tn_value *zeros) {
    const tn_use *use = first_use_in_block(zeros);
    tn_op *slice = use ? use->owner : NULL, *store = slice ? slice->next : NULL;
    bool fits = store && tn_array_role_of(slice) == TN_ARRAY_SLICE && use == slice->operands &&
                tn_array_role_of(store) == TN_ARRAY_STORE &&
                tn_op_input(store, 0) == slice->results && tn_op_input(store, 1) != zeros &&
                tn_op_input(store, 1) != slice->results && !(zeros->flags & TN_VALUE_PINNED);
    return fits ? store : NULL;
}

typedef TN_VEC(tn_edit) tn_marks;

static tn_status plan(const tn_fuser *f, tn_marks *marks, tn_op *before, tn_routine routine,
                      tn_value *first, tn_value *second) {
    TN_PUSH(f->arena, *marks,
            (tn_edit){TN_EDIT_CALL, NULL, {first, second}, routine, .place = tn_before(before)});
    return TN_OK;
}

static tn_status plan_write(const tn_fuser *f, tn_op *op, tn_marks *marks) {
    tn_value *destination = tn_op_input(op, 0);
    tn_leaves leaves = {0};
    if (tn_is_copy_onto_itself(op)) {
        TN_TRY(TN_REMARK(f->pass, TN_REASON_COPY_ONTO_ITSELF, op));
        return plan(f, marks, op, TN_MARK_SAME, destination, tn_op_input(op, 1));
    }
    TN_TRY(tn_find_leaves(f, op, &leaves));
    TN_EACH (leaf, leaves)
        if (!(tn_array_of(f, leaf->value)->origins & tn_array_of(f, destination)->origins))
            TN_TRY(plan(f, marks, op, TN_MARK_APART, destination, leaf->value));
    return TN_OK;
}

static tn_status plan_result(const tn_fuser *f, tn_op *op, tn_marks *marks) {
    tn_array *array = tn_array_of(f, op->results);
    tn_array_role role = tn_array_role_of(op);
    assert(op->next); // See can_be_marked.
    if (array->is_deferred) {
        TN_TRY(plan(f, marks, op->next, TN_MARK_DEFERRED, op->results, NULL));
        if (array->is_costly)
            TN_TRY(plan(f, marks, op->next, TN_MARK_COSTLY, op->results, NULL));
    }
    if (role == TN_ARRAY_SLICE)
        return TN_OK;
    if (array->is_deferred) {
        f->pass->counters[TN_ALLOCATIONS_ERASED]++;
        return TN_REMARK(f->pass, TN_REASON_FUSED, op, array->last_loop, op->results);
    }
    tn_leaves leaves = {0};
    TN_TRY(tn_find_leaves(f, op, &leaves));
    tn_value *dying = role == TN_ARRAY_FILTER ? NULL : find_dying_leaf(f, op, &leaves);
    if (dying) {
        f->pass->counters[TN_ALLOCATIONS_REUSING]++;
        TN_TRY(plan(f, marks, op->next, TN_MARK_OVERWRITES, op->results, dying));
        return TN_REMARK(f->pass, TN_REASON_OVERWRITES_OPERAND, op, NULL, op->results, dying);
    }
    tn_op *store = role == TN_ARRAY_ZEROS ? find_first_store(op->results) : NULL;
    if (store) {
        TN_TRY(plan(f, marks, store, TN_MARK_CLEARS, tn_op_input(store, 0), op->results));
        TN_TRY(TN_REMARK(f->pass, TN_REASON_CLEARED_IN_PART, op, store, op->results));
    }
    array->why_stored.op = op;
    array->why_stored.value = op->results;
    return tn_pass_remark(f->pass, &array->why_stored);
}

static tn_status plan_block(tn_fuser *f, const tn_block *block, tn_marks *marks) {
    TN_TRY(tn_choose_deferred(f, block));
    for (const tn_op *op = block->first; op; op = op->next) {
        const tn_array *array = op->result_count ? tn_array_of(f, op->results) : NULL;
        if (!array || !array->is_deferred || !array->last_loop)
            continue;
        TN_EACH (leaf, array->leaves) {
            tn_array *family = tn_family_of(f, leaf->value);
            family->last_reading = TN_MAX(family->last_reading, tn_position(f, array->last_loop));
        }
    }
    for (tn_op *op = block->first; op; op = op->next) {
        tn_array_role role = tn_array_role_of(op);
        if (tn_array_role_writes(role) && role != TN_ARRAY_WRITE)
            TN_TRY(plan_write(f, op, marks));
        else if (tn_may_be_deferred(op))
            TN_TRY(plan_result(f, op, marks));
    }
    return TN_OK;
}

// A mark goes after the operation that it speaks of, so no block may end with one of those. Marks
// that are there already could contradict new ones.
static bool can_be_marked(const tn_function *function) {
    for (const tn_op *op = function->root; (op = tn_walk_next(op));)
        if (tn_array_role_of(op) == TN_ARRAY_MARK || (tn_array_role_of(op) && !op->next))
            return false;
    return !function->rigid;
}

tn_status tn_run_fuse(tn_pass *pass) {
    tn_function *function = pass->function;
    if (function->is_outline)
        return TN_OK;
    // The two parts would each need the other's edits proved, and no host has both kinds of array.
    if (!function->has.arrays)
        return tn_merge_copies(pass);
    if (!can_be_marked(function))
        return TN_OK;
    tn_fuser f = {pass, &pass->scratch, function->root->regions};
    tn_marks marks = {0};
    TN_NEW(f.arena, f.arrays, function->value_count);
    TN_NEW(f.arena, f.positions, function->op_count);
    TN_TRY(tn_find_origins(&f));
    for (const tn_block *block = f.body->first; block; block = block->next)
        TN_TRY(plan_block(&f, block, &marks));
    TN_EACH (planned, marks)
        TN_TRY(tn_edit_apply(function, planned));
    return TN_OK;
}
