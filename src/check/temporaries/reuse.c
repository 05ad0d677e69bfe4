// Proves that an object which a release would free can be kept for the next allocation.
//
// The pass adds two slots. Between any two old operations they hold null and -1, or a spare object
// that nothing else refers to and its size. Each path through the new code must keep that true:
//
//     the old spare    was null, or is released, or is the result of an allocation of its size
//     the new spare    is null, or the object of a release that was skipped because its count is 1
//
// And there must be no spare at anything that may allocate or leave the function, so that the
// heap's peak stays and nothing leaks.
#include "check/temporaries/escape.h"
#include "check/temporaries/machine.h"
#include "check/temporaries/temporaries.h"

typedef struct reuse {
    const tn_rewrite *rewrite;
    tn_escape_proof escape;
    tn_flow flow;         // Of the old function.
    const tn_op **makers; // By object.
    tn_machine machine;
    tn_term spare, size; // The addresses of the two slots.
    const tn_op *kind;   // An allocation that is like all whose objects are kept or taken.
    bool *keeps,
        *is_cleared; // By position: some path keeps an object; none leaves one before it runs.
} reuse;

static const tn_term null = {0}, no_size = {NULL, -1};

tn_status tn_prepare_reuse(tn_rewrite *r, const tn_replay *replay, const tn_edit_log *log) {
    reuse *p;
    (void)replay;
    (void)log;
    TN_NEW(r->arena, p, 1);
    p->rewrite = r;
    r->prepared = p;
    // Callers know more from the rules of an earlier pass, before that hid objects in slots.
    tn_callee *callee = &r->checker->callees[r->function->index];
    const tn_pointer_rules *earlier = callee->pointers;
    TN_TRY(tn_analyse_pointers(r->checker, r->function, &p->escape));
    callee->pointers = earlier;
    if (!tn_is_undisputed(r))
        return TN_OK;
    TN_NEW(r->arena, p->makers, p->escape.sets.objects.count);
    for (const tn_op *op = r->function->root; (op = tn_walk_next(op));)
        if (op->result_count && p->escape.object_of[op->results->id] != TN_ELSEWHERE)
            p->makers[p->escape.object_of[op->results->id]] = op;
    return tn_check_build_flow(r->checker, r->function, false, &p->flow);
}

// ---- Objects

// Any such object can stand for any other of its size. The first decides the kind.
static bool is_of_kind(reuse *p, const tn_op *op) {
    tn_allocation allocation, model;
    if (!op || !op->storage.is_sized || !op->results->owned ||
        !op->role->counting->finalizers_hidden || !tn_decode_allocation(op, &allocation) ||
        op->role->shape.destructor_operand != TN_NONE || allocation.align == TN_NONE)
        return false;
    p->kind = p->kind ? p->kind : op;
    return op->role == p->kind->role && tn_decode_allocation(p->kind, &model) &&
           model.align == allocation.align;
}

// A stack slot that is released never has a count of 1.
static bool sees_only_kind(reuse *p, const tn_value *pointer) {
    TN_EACH (place, *tn_places_of(&p->escape.sets, pointer->id)) {
        const tn_op *maker = p->makers[tn_object_at(*place)];
        if (!(maker && maker->storage.place == TN_ON_STACK) && !is_of_kind(p, maker))
            return false;
    }
    return p->kind && pointer->kind != TN_VALUE_CONSTANT;
}

// ---- Paths

static bool is_kept(reuse *p, const tn_op *release) {
    const tn_machine *m = &p->machine;
    const tn_value *object = m->pointer;
    if (release->kind != TN_KIND_RELEASE || release->amount != 1 || release->result_count ||
        !sees_only_kind(p, object))
        return false;
    tn_term count = tn_found_at(m, tn_word_in(object, p->kind, TN_WORD_COUNT));
    tn_term size = tn_found_at(m, tn_word_in(object, p->kind, TN_WORD_SIZE));
    return count.base && tn_is_made_by(p->rewrite, count.base->op, TN_EDIT_LOAD) &&
           tn_maker_of(p->rewrite, count.base)->number == TN_ACQUIRE &&
           tn_assumes(m, TN_IS_EQUAL, count, (tn_term){NULL, 1}, true) && size.base &&
           tn_leaves(m, p->spare, (tn_term){object}) && tn_leaves(m, p->size, size);
}

// Accesses to the old object and to the new must not change places, whatever their types say.
static bool is_taken(reuse *p, const tn_op *op, tn_term spare) {
    const tn_machine *m = &p->machine;
    return spare.base && is_of_kind(p, op) && tn_same_term(tn_term_of(m, op->results), spare) &&
           tn_assumes(m, TN_IS_EQUAL, tn_found_at(m, p->size),
                      tn_term_of(m, tn_op_input(op, op->role->shape.size_operand)), true) &&
           m->actions.count == 1 && tn_edit_calls(tn_action_at(m, 0), TN_CALL_BARRIER) &&
           tn_same_term(m->actions.items->inputs[0], spare);
}

static bool is_given_up(const tn_machine *m, tn_term spare) {
    if (tn_assumes(m, TN_IS_EQUAL, spare, null, true))
        return m->actions.count == 0;
    return spare.base && m->actions.count == 1 && tn_edit_adds_count(tn_action_at(m, 0)) &&
           tn_check_delta(m->actions.items->edit->made) == -1 &&
           tn_same_term(m->actions.items->inputs[0], spare) &&
           (!m->has_run || m->actions_before_run == 1);
}

static const char *judge_spare(reuse *p, const tn_op *op) {
    const tn_machine *m = &p->machine;
    const tn_cell *cell = tn_cell_at(m, p->spare);
    tn_term old = tn_found_at(m, p->spare);
    bool clears = tn_leaves(m, p->spare, null) && tn_leaves(m, p->size, no_size);
    p->is_cleared[op->index] &= clears;
    if (op->index == 1)
        return clears && m->has_run && !m->actions.count ? NULL : "there is a spare from the start";
    if (!m->has_run && op->storage.is_sized)
        return clears && is_taken(p, op, old) ? NULL : "the spare object may not do for this";
    p->keeps[op->index] |= !m->has_run;
    if (!m->has_run && !is_kept(p, op))
        return "this is skipped, but its object is not known to be free for another use";
    bool is_replaced = cell && cell->is_written;
    return (is_replaced ? (clears || !m->has_run) && is_given_up(m, old) : !m->actions.count)
               ? NULL
               : "the spare object is lost or released twice here";
}

// Apart from the two slots, only the header of an object that is not null may be read.
static bool stays_in_bounds(reuse *p) {
    const tn_machine *m = &p->machine;
    TN_EACH (cell, m->cells) {
        bool is_slot =
            tn_same_term(cell->address, p->spare) || tn_same_term(cell->address, p->size);
        bool is_header = m->pointer && cell->address.base == m->pointer &&
                         cell->address.offset >= 0 &&
                         tn_assumes(m, TN_IS_EQUAL, (tn_term){m->pointer}, null, false) &&
                         sees_only_kind(p, m->pointer) &&
                         cell->address.offset / TN_WORD_BYTES < p->kind->role->shape.header.count;
        if (cell->is_written ? !cell->is_expected : !is_slot && !is_header)
            return false;
    }
    return true;
}

static tn_status check_op(reuse *p, const tn_op *op) {
    tn_machine *m = &p->machine;
    m->pointer = tn_op_is_count(op) ? tn_op_input(op, 0) : NULL;
    if (!tn_flow_has(&p->flow, op))
        return tn_refuse(p->rewrite, op, "nothing new may be put here");
    p->is_cleared[op->index] = true;
    do {
        TN_TRY(tn_machine_run(m, op));
        const char *problem = judge_spare(p, op);
        if (problem || !stays_in_bounds(p))
            TN_TRY(tn_refuse(
                p->rewrite, op,
                problem ? problem
                        : "the new code here touches memory that it has no business with"));
    } while (tn_machine_next(m) && tn_is_undisputed(p->rewrite));
    return TN_OK;
}

// ---- Where there may be a spare

static bool may_allocate_or_leave(const tn_op *op) {
    return op->kind == TN_KIND_RETURN || tn_op_makes_storage(op)
               ? op->storage.place != TN_ON_STACK
               : !tn_op_is_count(op) && op->effects & (TN_EFFECT_OPAQUE | TN_EFFECT_UNWIND);
}

static tn_status follow_spares(const reuse *p) {
    const tn_flow *flow = &p->flow;
    tn_indices work = {0};
    bool *is_reached; // By position.
    TN_NEW(flow->arena, is_reached, flow->position_count);
    for (uint32_t position = 0; position < flow->position_count; position++)
        if (p->keeps[position])
            TN_PUSH(flow->arena, work, position);
    while (work.count) {
        uint32_t position = TN_POP(work), node = flow->node_at[position];
        const tn_op *op = flow->ops[position];
        if (is_reached[position] || p->is_cleared[position])
            continue;
        is_reached[position] = true;
        if (op && may_allocate_or_leave(op))
            return tn_refuse(p->rewrite, op, "there may still be a spare object here");
        if (position + 1 < flow->nodes.items[node].end)
            TN_PUSH(flow->arena, work, position + 1);
        else
            TN_ROW (e, flow->out, node)
                TN_PUSH(flow->arena, work, flow->nodes.items[flow->edges.items[*e].to].first);
    }
    return TN_OK;
}

tn_status tn_check_reuse(const tn_rewrite *r) {
    reuse *p = r->prepared;
    const tn_op *first = p->flow.ops[1];
    TN_TRY(tn_machine_init(r, &p->machine));
    if (!tn_is_undisputed(r))
        return TN_OK;
    TN_NEW(r->arena, p->keeps, p->flow.position_count);
    TN_NEW(r->arena, p->is_cleared, p->flow.position_count);
    for (const tn_edit *edit = r->edits; edit < r->edits + r->edit_count; edit++) {
        if (edit->kind != TN_EDIT_SLOT)
            continue;
        if (edit->made->block != r->function->root->regions->first ||
            edit->type.layout.size < TN_WORD_BYTES || edit->type.layout.align < TN_WORD_BYTES)
            return tn_refuse(r, edit->made, "a slot must be made where its stack begins");
        if (!p->size.base)
            (p->spare.base ? &p->size : &p->spare)->base = edit->made->results;
    }
    if (p->spare.base)
        TN_TRY(tn_machine_learn_numbers(&p->machine));
    for (const tn_op *op = r->function->root; tn_is_undisputed(r) && (op = tn_walk_next(op));)
        if (op == first || (op->id < r->old_op_count && p->machine.rings[op->id]))
            TN_TRY(check_op(p, op));
    return follow_spares(p);
}
