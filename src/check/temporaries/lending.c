// Proves that objects which a callee makes in a region do not outlive that region.
//
// Of a callee, this only checks the form of the edits, and notes which of its allocations and calls
// use the region that it claims. The proof is the lender's: its calls are expanded in place, down
// to those allocations, and none of their objects may escape from it.
#include "check/temporaries/temporaries.h"

typedef struct proof {
    tn_escape_proof escape;
    tn_pointer_rules *rules;
    bool *is_lent, *is_handed_on; // By the `id` of a call or an allocation.
} proof;

// The operation that an offer or a `make` was put before.
static const tn_op *subject_of(const tn_edit *edit) { return edit->place.before; }

tn_status tn_prepare_lending(tn_rewrite *r, const tn_replay *replay, const tn_edit_log *log) {
    proof *p;
    TN_NEW(r->arena, p, 1);
    r->prepared = p;
    TN_TRY(tn_find_pointer_rules(r->checker, r->function));
    p->rules = (tn_pointer_rules *)r->checker->callees[r->function->index].pointers;
    const tn_value *claimed = NULL;
    TN_NEW(r->arena, p->is_lent, r->function->op_count);
    TN_NEW(r->arena, p->is_handed_on, r->function->op_count);
    TN_EACH (edit, log->edits) {
        claimed = tn_edit_calls(edit, TN_CALL_CLAIM_REGION) ? edit->made->results : claimed;
        bool uses_region = tn_edit_calls(edit, TN_CALL_OFFER_REGION) ||
                           tn_edit_calls(edit, TN_CALL_MAKE_IN_REGION);
        const tn_op *op =
            uses_region && subject_of(edit) ? replay->ops[subject_of(edit)->id] : NULL;
        if (op)
            (edit->values[0] == claimed ? p->is_handed_on : p->is_lent)[op->id] = true;
    }
    if (!p->rules)
        return tn_check_give_up(r->checker, tn_op_position(r->function->root),
                                "its pointers cannot be followed");
    TN_EACH (object, p->rules->objects)
        object->takes_offer = p->is_handed_on[object->maker];
    TN_EACH (call, p->rules->calls) {
        call->takes_offer = call->op != TN_NONE && p->is_handed_on[call->op];
        call->is_lent = call->op != TN_NONE && p->is_lent[call->op];
    }
    r->checker->callees[r->function->index].lending = claimed ? p->rules : NULL;
    return tn_solve_pointers(r->checker, r->function, &p->escape);
}

static tn_status check_lent_objects(const tn_rewrite *r, const proof *p) {
    const tn_escape_proof *escape = &p->escape;
    uint32_t sinks = p->rules->value_count;
    const uint32_t forbidden[] = {escape->sets.escaped, escape->freed_by_callee, sinks + TN_FREED,
                                  sinks + TN_RESIZED, escape->aligned + TN_CHECKED_ALIGNMENTS - 1};
    TN_EACH (object, escape->in_region)
        for (size_t i = 0; i < TN_COUNT(forbidden); i++)
            if (tn_may_reach(escape, forbidden[i], *object))
                return tn_refuse(r, r->function->root,
                                 "an object in this function's region may outlive it, or be freed");
    return TN_OK;
}

static bool is_made_by(const tn_rewrite *r, const tn_value *value, tn_routine routine) {
    return value && tn_edit_calls(tn_maker_of(r, value), routine);
}

static bool is_followed(const proof *p, const tn_op *op) {
    TN_EACH (object, p->rules->objects)
        if (object->maker == op->id)
            return true;
    TN_EACH (call, p->rules->calls)
        if (call->op == op->id)
            return true;
    return false;
}

static const char *judge_offer(const tn_rewrite *r, const proof *p, const tn_edit *edit) {
    const tn_op *call = edit->made->next;
    bool has_region = is_made_by(r, edit->values[0], TN_CALL_OPEN_REGION) ||
                      is_made_by(r, edit->values[0], TN_CALL_CLAIM_REGION);
    return has_region && call == subject_of(edit) && call->id < r->old_op_count && call->callee &&
                   is_followed(p, call) && r->checker->callees[call->callee->index].lending
               ? NULL
               : "nothing is certain to claim this offer at once";
}

// The allocation runs only if `make` has given null.
static const char *judge_guard(const tn_rewrite *r, const proof *p, const tn_edit *guard) {
    const tn_op *op = guard->op;
    const tn_edit *test = tn_maker_of(r, guard->values[0]);
    const tn_edit *make = guard->values[1] ? tn_maker_of(r, guard->values[1]) : NULL;
    tn_allocation allocation;
    if (!tn_edit_calls(make, TN_CALL_MAKE_IN_REGION) || subject_of(make) != op || !test ||
        test->kind != TN_EDIT_COMPUTE || test->number != TN_IS_OTHER || test->values[1] ||
        test->values[0] != guard->values[1] || make->made->next != test->made ||
        test->made->next != guard->guard->test ||
        !is_made_by(r, make->values[0], TN_CALL_CLAIM_REGION))
        return "this is skipped, though the region may not have given an object";
    bool is_alike = op->storage.is_sized && is_followed(p, op) &&
                    op->role->counting->finalizers_hidden && !r->function->traits.is_watched &&
                    tn_decode_allocation(op, &allocation) && !allocation.has_destructor &&
                    allocation.align <= TN_POOL_AREA_ALIGN && make->constant &&
                    make->constant == tn_header_code(&op->role->shape) &&
                    make->values[1] == tn_op_input(op, op->role->shape.size_operand);
    return is_alike ? NULL : "the region's object is not like the one that this makes";
}

static const char *judge(const tn_rewrite *r, const proof *p, const tn_edit *edit) {
    const tn_op *first = r->function->root->regions->first->first;
    if (edit->kind == TN_EDIT_GUARD)
        return judge_guard(r, p, edit);
    if (tn_edit_calls(edit, TN_CALL_OFFER_REGION))
        return judge_offer(r, p, edit);
    if (tn_edit_calls(edit, TN_CALL_CLAIM_REGION) &&
        (edit->made != first || !r->function->traits.can_be_private ||
         !tn_change_of(r, r->function->root)->is_private))
        return "an offer must be claimed first of all, by a private function";
    if (tn_edit_calls(edit, TN_CALL_CLOSE_REGION) &&
        !(is_made_by(r, edit->values[0], TN_CALL_OPEN_REGION) && edit->made->next &&
          edit->made->next->kind == TN_KIND_RETURN))
        return "a region may only be closed by its owner, on returning";
    return NULL;
}

static tn_status check_closed(const tn_rewrite *r, const tn_edit *open) {
    const tn_block *entry = r->function->root->regions->first;
    for (const tn_block *block = entry; block; block = block->next) {
        const tn_op *last = block->last;
        const tn_edit *close = last->previous ? tn_change_of(r, last->previous)->maker : NULL;
        if (open->made->block != entry ||
            (last->kind == TN_KIND_RETURN && !(tn_edit_calls(close, TN_CALL_CLOSE_REGION) &&
                                               close->values[0] == open->made->results)))
            return tn_refuse(r, last, "the region is not opened once, and closed here");
    }
    return TN_OK;
}

tn_status tn_check_lending(const tn_rewrite *r) {
    const proof *p = r->prepared;
    if (r->function->module->areas != TN_AREAS_POOL ||
        r->function->has.kinds & 1U << TN_KIND_SUSPEND)
        return tn_refuse(r, r->function->root, "this function may not use a region");
    for (const tn_edit *edit = r->edits; edit < r->edits + r->edit_count; edit++) {
        const char *problem = judge(r, p, edit);
        if (problem)
            return tn_refuse(r, edit->op ? edit->op : edit->made, problem);
        if (tn_edit_calls(edit, TN_CALL_OPEN_REGION))
            TN_TRY(check_closed(r, edit));
    }
    return check_lent_objects(r, p);
}
