// Proves a rewrite of a coroutine's frame: each operand must still be the value that it was.
//
//     %a = call @next()
//     store %a, %buffer+8        new
//     %b = add %a, 1             erased
//     suspend
//     %a2 = load %buffer+8       new: stands for %a, if that is what the bytes hold here
//     %b2 = add %a2, 1           new: stands for %b, if %a2 stands for %a
//     call @use(%b)              its operand becomes %b2
//
// This file goes back from each changed operand to learn which value each load must find, and where
// each slot has moved. bytes.c then shows that the buffer holds those values.
//
// In a loop, a new value cannot stand for a stale instance of an old value. The old values that it
// is computed from dominate the new value, and the new value dominates its use. So whenever one of
// the old values is defined again, the new value is computed again before its use.
#include "check/frame/frame.h"

enum { STEPS_PER_POSITION = 8192, FREE_STEPS = 1 << 28 };

// By `id` of a value.
typedef struct meaning {
    tn_bytes address;           // For a new pointer: its buffer, offset and the buffer's size.
    uint32_t align;             // The alignment of that buffer.
    const tn_value *stands_for; // For a load or a copy: the old value that it replaces.
    const tn_value *home;       // For a slot: the new pointer that replaces it.
} meaning;

typedef struct prover {
    tn_frame_proof proof;
    const tn_rewrite *rewrite;
    meaning *meanings;
    tn_map owners; // From a value and its place to the number of that owner.
} prover;

static bool is_recomputable(const tn_op *op) { return op->recompute.cost && op->result_count == 1; }

// An operation that is cheap, and that the compiler itself recomputes at will, is plain arithmetic.
static bool cannot_fail(const tn_op *op) {
    return op->recompute.cost == TN_COST_CHEAP && op->recompute.is_automatic && !op->effects;
}

static const tn_op *original_of(const tn_rewrite *r, const tn_op *op) {
    while (tn_is_made_by(r, op, TN_EDIT_COPY))
        op = tn_change_of(r, op)->maker->op;
    return op;
}

// ---- What the new values stand for

static void find_meanings(const prover *p) {
    const tn_rewrite *r = p->rewrite;
    for (const tn_edit *edit = r->edits; edit < r->edits + r->edit_count; edit++) {
        if (!edit->made || !edit->made->result_count)
            continue;
        meaning *made = &p->meanings[edit->made->results->id];
        if (edit->kind == TN_EDIT_SLOT) {
            made->address = (tn_bytes){edit->made->results, 0, edit->type.layout.size};
            made->align = edit->type.layout.align;
        } else if (edit->kind == TN_EDIT_OFFSET) {
            const meaning *base = &p->meanings[tn_op_input(edit->made, 0)->id];
            if (edit->number <= base->address.size - base->address.offset) {
                *made = (meaning){base->address, base->align};
                made->address.offset += edit->number;
            }
        } else if (edit->kind == TN_EDIT_COPY) {
            made->stands_for = original_of(r, edit->made)->results;
        }
    }
}

// Whether `new` can stand for `old`. The first use that is checked decides which value a load
// stands for, and which new address a slot has. Later uses must agree.
static bool can_stand_for(const prover *p, const tn_value *new, const tn_value *old) {
    meaning *of_new = &p->meanings[new->id], *of_old = &p->meanings[old->id];
    if (of_new->address.buffer && tn_value_op(old) && old->op->storage.place == TN_ON_STACK) {
        of_old->home = of_old->home ? of_old->home : new;
        return of_old->home == new && tn_is_erased(p->rewrite, old->op);
    }
    if (!of_new->stands_for && tn_is_made_by(p->rewrite, tn_value_op(new), TN_EDIT_LOAD))
        of_new->stands_for = old;
    return new == old || of_new->stands_for == old;
}

static tn_status check_operands(const prover *p, const tn_op *op) {
    const tn_op *original = original_of(p->rewrite, op);
    for (uint32_t i = 0; !tn_change_of(p->rewrite, original)->maker && i < op->operand_count; i++)
        if (op->operands[i].mode != TN_MODE_DEBUG &&
            !can_stand_for(p, tn_new_input(p->rewrite, op, i), tn_op_input(original, i)))
            return tn_refuse(p->rewrite, op, "this now has another value as its operand");
    return TN_OK;
}

// ---- New operations

static bool runs_before(const tn_flow *flow, const tn_op *first, const tn_op *second) {
    return tn_flow_has(flow, first) && first->index < second->index &&
           tn_dominates(&flow->dominators, flow->node_at[first->index],
                        flow->node_at[second->index]);
}

// Gives the part of a buffer that an object of `layout` takes at `pointer`.
static tn_status find_bytes(const prover *p, const tn_op *at, const tn_value *pointer,
                            tn_layout layout, tn_bytes *out) {
    const meaning *m = &p->meanings[pointer->id];
    *out = (tn_bytes){m->address.buffer, m->address.offset, layout.size};
    if (!out->buffer || !tn_layout_is_known(layout) || layout.size > m->address.size - out->offset)
        return tn_refuse(p->rewrite, at, "these bytes do not lie within a buffer");
    if (m->align % layout.align || out->offset % layout.align)
        return tn_refuse(p->rewrite, at, "these bytes are less aligned than they must be");
    return TN_OK;
}

static tn_status find_owner(prover *p, const tn_value *value, tn_bytes bytes, uint32_t *out) {
    uint32_t *key;
    void **slot;
    TN_NEW(p->rewrite->arena, key, 4); // The owner's number follows.
    key[0] = value->id;
    key[1] = bytes.buffer->id;
    key[2] = bytes.offset;
    TN_TRY(
        tn_map_slot(&p->owners, p->rewrite->arena, (tn_text){(char *)key, 3 * sizeof *key}, &slot));
    if (!*slot) {
        *slot = &key[3];
        TN_TRY(tn_add_owner(&p->proof, (tn_owner){value, bytes}, &key[3]));
    }
    *out = *(uint32_t *)*slot;
    return TN_OK;
}

static tn_status add_access(prover *p, const tn_edit *edit) {
    const tn_op *op = edit->made;
    bool stores = edit->kind == TN_EDIT_STORE;
    const tn_value *moved = stores ? tn_op_input(op, 0) : op->results;
    const tn_value *value = p->meanings[moved->id].stands_for;
    tn_bytes bytes;
    uint32_t owner;
    TN_TRY(find_bytes(p, op, tn_op_input(op, stores), edit->type.layout, &bytes));
    if (!tn_is_undisputed(p->rewrite) || (!value && !stores))
        return TN_OK;
    value = value ? value : moved;
    tn_type type = tn_type_of(p->rewrite->function, value);
    if (value->flags & TN_VALUE_SPECIAL || type.layout.size != bytes.size ||
        !tn_text_equal(type.spelling, edit->type.spelling))
        return tn_refuse(p->rewrite, op, "the value cannot be kept in memory as this type");
    TN_TRY(find_owner(p, value, bytes, &owner));
    return tn_add_byte_event(&p->proof, op, owner, stores ? TN_EVENT_WRITES : TN_EVENT_READS);
}

static tn_status check_new(prover *p, const tn_edit *edit) {
    const tn_rewrite *r = p->rewrite;
    const tn_op *op = edit->made, *original = original_of(r, op);
    if (!tn_flow_has(&p->proof.flow, op) ||
        (edit->kind == TN_EDIT_SLOT && op->block != r->function->root->regions->first))
        return tn_refuse(r, op, "nothing new may be put here");
    if (tn_edit_calls(edit, TN_CALL_BARRIER))
        return tn_add_byte_event(&p->proof, op, TN_NONE, TN_EVENT_BARRIER);
    if (edit->kind != TN_EDIT_LOAD && edit->kind != TN_EDIT_STORE &&
        (edit->kind != TN_EDIT_COPY || tn_op_is_marker(op)))
        return TN_OK;
    if (tn_is_in_window(&p->proof, op))
        return tn_refuse(r, op, "this uses the frame while the coroutine may run elsewhere");
    if (tn_frame_may_be_gone(&p->proof, op))
        return tn_refuse(r, op, "this uses the frame when it may be gone");
    if (edit->kind != TN_EDIT_COPY)
        return add_access(p, edit);
    if (!is_recomputable(original) || tn_change_of(r, original)->maker)
        return tn_refuse(r, op, "this may give another result when it runs again");
    return cannot_fail(original) || runs_before(&p->proof.flow, original, op)
               ? TN_OK
               : tn_refuse(r, op, "this may fail on a path on which it did not run");
}

// ---- Old operations

static tn_status add_slot(prover *p, const tn_op *op, const tn_coroutine *coroutine) {
    const tn_rewrite *r = p->rewrite;
    const tn_value *home = op->result_count ? p->meanings[op->results->id].home : NULL;
    tn_bytes bytes = {0};
    if (!home && !tn_change_of(r, op)->is_off_frame)
        return TN_OK;
    if (op->storage.place != TN_ON_STACK || op->block != r->function->root->regions->first ||
        tn_change_of(r, op)->maker || op == coroutine->promise ||
        (home && (!coroutine->moves_slots || op->storage.is_off_frame)))
        return tn_refuse(r, op, "this must stay where the compiler puts it");
    if (home)
        TN_TRY(find_bytes(p, op, home, tn_slot_layout(op), &bytes));
    return tn_add_slot_events(&p->proof, op, bytes);
}

static tn_status check_erased(const prover *p, const tn_op *op) {
    const tn_change *change = tn_change_of(p->rewrite, op);
    if (tn_op_is_marker(op))
        return (change->is_erased || change->maker) && !p->proof.is_explained[op->id]
                   ? tn_refuse(p->rewrite, op,
                               "this changes the lifetime of a slot that stays as it is")
                   : TN_OK;
    return change->is_erased && !tn_op_is_pure(op) && !is_recomputable(op) && !tn_op_is_debug(op)
               ? tn_refuse(p->rewrite, op, "this was erased, but may have an effect")
               : TN_OK;
}

static tn_coroutine describe(const tn_flow *flow) {
    const tn_coroutine_rules *rules = flow->function->module->format->coroutines;
    for (uint32_t position = 0; rules && position < flow->position_count; position++)
        if (flow->ops[position] && flow->ops[position]->kind == TN_KIND_FRAME_BEGIN)
            return rules->describe(flow->ops[position], 1);
    return (tn_coroutine){0};
}

tn_status tn_check_frame(const tn_rewrite *r) {
    prover p = {{r}, r};
    const tn_op *root = r->function->root;
    TN_TRY(tn_check_build_flow(r->checker, r->function, true, &p.proof.flow));
    if (!tn_is_undisputed(r))
        return TN_OK;
    tn_coroutine coroutine = describe(&p.proof.flow);
    p.proof.budget = FREE_STEPS + (int64_t)STEPS_PER_POSITION * p.proof.flow.position_count;
    TN_TRY(tn_flow_dominators(&p.proof.flow));
    TN_TRY(tn_find_frame_paths(&p.proof));
    TN_NEW(r->arena, p.meanings, r->function->value_count);
    TN_NEW(r->arena, p.proof.is_explained, r->function->op_count);
    find_meanings(&p);
    for (const tn_op *op = root; (op = tn_walk_next(op));)
        if (!tn_is_erased(r, op))
            TN_TRY(check_operands(&p, op));
    for (const tn_edit *edit = r->edits; edit < r->edits + r->edit_count; edit++)
        if (edit->made && !tn_is_erased(r, edit->made))
            TN_TRY(check_new(&p, edit));
    for (const tn_op *op = root; (op = tn_walk_next(op));)
        TN_TRY(add_slot(&p, op, &coroutine));
    for (const tn_op *op = root; p.proof.budget > 0 && (op = tn_walk_next(op));)
        TN_TRY(check_erased(&p, op));
    return tn_is_undisputed(r) ? tn_check_bytes(&p.proof) : TN_OK;
}
