// Proves that counts which were split in two still do what they did.
//
//     release %v      becomes      if %a: release %a
//                                  if %b: release %b
//
// This holds if one of %a and %b is always %v, and the other null. Two new phis in one block are
// such halves of a value if their inputs are on every edge, which may assume it of the phis again.
#include "check/rewrite.h"

enum { EDITS_PER_HALF = 3, EDITS_PER_COUNT = 2 * EDITS_PER_HALF + 1 };

static const char not_halves[] = "the two halves of a value are not that value and null";

typedef struct claim {
    const tn_value *whole, *halves[2];
} claim;

typedef struct prover {
    const tn_rewrite *rewrite;
    tn_flow flow;
    uint32_t *objects;
    TN_VEC(claim) claims;
    const tn_value **whole_of, **other_of; // By `id` of a first half that has a claim.
} prover;

static const tn_value *object_of(const prover *p, const tn_value *value) {
    return p->flow.values.items[p->objects[value->index]].value;
}

static bool is_null(const tn_value *value) {
    return value->flags & TN_VALUE_NULL && !(value->flags & TN_VALUE_UNDEFINED);
}

static bool is_new_phi(const prover *p, const tn_value *value) {
    return tn_is_made_by(p->rewrite, tn_value_op(value), TN_EDIT_PHI) &&
           tn_flow_has(&p->flow, value->op) && p->flow.values.items[value->index].phi != TN_NONE;
}

// Either shows it at once, or notes it for later.
static tn_status require(prover *p, claim c, const tn_op *at) {
    const tn_value *first = c.halves[0], *second = c.halves[1];
    c.whole = object_of(p, c.whole);
    if (is_new_phi(p, first) && is_new_phi(p, second) && first->op->block == second->op->block) {
        if (!p->whole_of[first->id]) {
            p->whole_of[first->id] = c.whole;
            p->other_of[first->id] = second;
            TN_PUSH(p->rewrite->arena, p->claims, c);
        }
        if (p->whole_of[first->id] == c.whole && p->other_of[first->id] == second)
            return TN_OK;
    } else if (is_null(first) && is_null(second)) {
        if (c.whole->flags & TN_VALUE_NULL)
            return TN_OK;
    } else if (is_null(first) || is_null(second)) {
        if (object_of(p, is_null(first) ? second : first) == c.whole)
            return TN_OK;
    }
    return tn_refuse(p->rewrite, at, not_halves);
}

static tn_status check_claim(prover *p, claim c) {
    const tn_flow *flow = &p->flow;
    const tn_flow_value *whole = &flow->values.items[c.whole->index];
    uint32_t node = tn_flow_home(flow, c.halves[0]->index);
    bool is_born_here = tn_flow_home(flow, c.whole->index) == node;
    if (is_born_here ? whole->phi == TN_NONE
                     : !tn_dominates(&flow->dominators, tn_flow_home(flow, c.whole->index), node))
        return tn_refuse(p->rewrite, c.halves[0]->op, "a value is halved before it is defined");
    TN_ROW (e, flow->in, node) {
        const tn_transfer *transfers = flow->edges.items[*e].transfers;
        uint32_t inputs[] = {is_born_here ? transfers[whole->phi].from : c.whole->index,
                             transfers[flow->values.items[c.halves[0]->index].phi].from,
                             transfers[flow->values.items[c.halves[1]->index].phi].from};
        if (inputs[0] == TN_NONE || inputs[1] == TN_NONE || inputs[2] == TN_NONE)
            return tn_refuse(p->rewrite, c.halves[0]->op, not_halves);
        const tn_flow_value *values = flow->values.items;
        TN_TRY(require(
            p, (claim){values[inputs[0]].value, {values[inputs[1]].value, values[inputs[2]].value}},
            c.halves[0]->op));
    }
    return TN_OK;
}

// The value that three edits count, just before `count` and unless it is null; else NULL.
static const tn_value *guarded_half(const tn_edit *edits, const tn_op *count) {
    const tn_edit *test = edits, *copy = edits + 1, *guard = edits + 2;
    bool fits = test->kind == TN_EDIT_COMPUTE && test->number == TN_IS_SAME && !test->values[1] &&
                tn_edit_adds_count(copy) && copy->op == count && copy->place.before == count &&
                copy->values[0] == test->values[0] && guard->kind == TN_EDIT_GUARD &&
                guard->op == copy->made && guard->values[0] == test->made->results;
    return fits ? copy->values[0] : NULL;
}

// A value whose counts have moved to other names must not give up references under its own.
static tn_status check_names(const prover *p) {
    const tn_flow *flow = &p->flow;
    bool *is_halved;
    TN_NEW(flow->arena, is_halved, flow->values.count);
    TN_EACH (c, p->claims)
        is_halved[c->whole->index] = true;
    for (uint32_t position = 0; position < flow->position_count; position++) {
        const tn_op *op = flow->ops[position];
        for (uint32_t i = 0; op && !tn_op_is_count(op) && i < op->operand_count; i++) {
            tn_mode mode = tn_check_mode(p->rewrite->checker, op, i);
            if (is_halved[p->objects[tn_op_input(op, i)->index]] && mode > TN_MODE_BORROW &&
                mode != TN_MODE_ARGUMENT)
                return tn_refuse(p->rewrite, op,
                                 "this takes a reference from a value that was halved");
        }
    }
    return TN_OK;
}

tn_status tn_check_halves(const tn_rewrite *rewrite) {
    tn_function *function = rewrite->function;
    const tn_edit *edit = rewrite->edits, *end = edit + rewrite->edit_count;
    prover p = {rewrite};
    if (!edit)
        return TN_OK;
    TN_TRY(tn_flow_build(function, function->root->regions, rewrite->arena, &p.flow));
    if (p.flow.doubt)
        return tn_check_give_up(rewrite->checker, tn_op_position(p.flow.doubt),
                                "the flow of control is unclear");
    TN_TRY(tn_flow_dominators(&p.flow));
    TN_TRY(tn_check_find_objects(&p.flow, false, &p.objects));
    TN_NEW(rewrite->arena, p.whole_of, function->value_count);
    TN_NEW(rewrite->arena, p.other_of, function->value_count);
    while (edit < end &&
           (edit->kind == TN_EDIT_PHI ||
            (edit->kind == TN_EDIT_SET_OPERAND && tn_is_made_by(rewrite, edit->op, TN_EDIT_PHI))))
        edit++;
    for (; edit < end; edit += EDITS_PER_COUNT) {
        assert(edit);
        const tn_edit *last = end - edit >= EDITS_PER_COUNT ? edit + EDITS_PER_COUNT - 1 : NULL;
        const tn_op *count = last && last->kind == TN_EDIT_ERASE ? last->op : NULL;
        bool is_count = count && tn_op_is_count(count) && tn_flow_has(&p.flow, count);
        const tn_value *first = is_count ? guarded_half(edit, count) : NULL;
        const tn_value *second = is_count ? guarded_half(edit + EDITS_PER_HALF, count) : NULL;
        if (!first || !second)
            return tn_refuse(rewrite, edit->op ? edit->op : function->root,
                             "this edit is no part of splitting a count");
        TN_TRY(require(&p, (claim){tn_op_input(count, 0), {first, second}}, count));
    }
    for (uint32_t i = 0; i < p.claims.count; i++)
        TN_TRY(check_claim(&p, p.claims.items[i]));
    return check_names(&p);
}
