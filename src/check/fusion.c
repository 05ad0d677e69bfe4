// Proves the marks that `fuse` puts on array operations.
//
// The pass asks, of each array, what may happen before its last reader. This check starts from each
// loop, goes back through the deferred arrays that it computes, and asks what has been written
// since each of them stood. It finds an array's storage by searching backwards for allocations.
#include "check/rewrite.h"

enum { FREE_STEPS = 1 << 20, STEPS_PER_OP = 1024 };

typedef TN_VEC(const tn_value *) values;

typedef struct facts {
    bool is_deferred, has_sources, is_escaped;
    const tn_value *overwritten; // By the loop that makes this value.
    const tn_value *mask;        // That over which its loop runs, if it is deferred.
    values sources;              // Where its storage may come from.
    uint32_t visit, loop_visit;
} facts;

typedef struct prover {
    const tn_rewrite *r;
    tn_flow flow;
    facts *facts; // By the `id` of a value.
    uint32_t visit, loop_visit;
    int64_t budget;
} prover;

static facts *facts_of(const prover *p, const tn_value *value) { return &p->facts[value->id]; }

static bool is_mark(const prover *p, const tn_op *op) { return op->id >= p->r->old_op_count; }

// Whether `op` may do anything with the elements of its operands.
static bool is_active(const prover *p, const tn_op *op) {
    return !is_mark(p, op) && !tn_array_role_is_idle(tn_array_role_of(op));
}

static tn_array_role role_of(const tn_value *value) {
    return tn_value_op(value) ? tn_array_role_of(value->op) : TN_ARRAY_NONE;
}

static bool is_joined(const prover *p, const tn_value *value) {
    return value->kind == TN_VALUE_ARGUMENT && value->block->region == p->flow.region &&
           value->block != p->flow.region->first && value->index < p->flow.values.count &&
           p->flow.values.items[value->index].value == value;
}

// What `edge` passes for a block's argument, or NULL if that is not known.
static const tn_value *passed_for(const prover *p, const tn_edge *edge, uint32_t phi) {
    uint32_t from = phi < edge->transfer_count ? edge->transfers[phi].from : TN_NONE;
    return from == TN_NONE ? NULL : p->flow.values.items[from].value;
}

// ---- Storage

static tn_status find_sources(prover *p, const tn_value *start) {
    facts *own = facts_of(p, start);
    values stack = {0};
    if (!own->has_sources)
        TN_PUSH(p->r->arena, stack, start);
    own->has_sources = true;
    for (p->visit++; stack.count && p->budget-- > 0;) {
        const tn_value *value = TN_POP(stack);
        tn_array_role role = role_of(value);
        if (facts_of(p, value)->visit == p->visit)
            continue;
        facts_of(p, value)->visit = p->visit;
        if (role == TN_ARRAY_SLICE || role == TN_ARRAY_ALIAS) {
            for (uint32_t i = 0; i < (role == TN_ARRAY_SLICE ? 1 : value->op->operand_count); i++)
                TN_PUSH(p->r->arena, stack, tn_op_input(value->op, i));
        } else if (!is_joined(p, value)) {
            TN_PUSH(p->r->arena, own->sources, value);
        } else {
            TN_ROW (edge, p->flow.in, tn_flow_home(&p->flow, value->index)) {
                const tn_value *passed = passed_for(p, &p->flow.edges.items[*edge],
                                                    p->flow.values.items[value->index].phi);
                if (passed)
                    TN_PUSH(p->r->arena, stack, passed);
                else
                    TN_PUSH(p->r->arena, own->sources, value);
            }
        }
    }
    return TN_OK;
}

static bool may_keep(const prover *p, const tn_op *op) {
    return !is_mark(p, op) &&
           (op->block->region != p->flow.region ||
            (!tn_array_role_of(op) && op->kind != TN_KIND_BRANCH && op->kind != TN_KIND_RETURN));
}

static tn_status find_escaped(prover *p) {
    for (const tn_op *op = p->r->function->root; (op = tn_walk_next(op));)
        for (uint32_t i = 0; may_keep(p, op) && i < op->operand_count; i++) {
            TN_TRY(find_sources(p, tn_op_input(op, i)));
            TN_EACH (source, facts_of(p, tn_op_input(op, i))->sources)
                facts_of(p, *source)->is_escaped = true;
        }
    return TN_OK;
}

// Whether what comes from `other` may be the storage that `made` allocates.
static bool may_be(const prover *p, const tn_value *made, const tn_value *other) {
    return made == other || (facts_of(p, made)->is_escaped && role_of(other) != TN_ARRAY_GIVEN &&
                             !tn_array_role_allocates(role_of(other)));
}

static tn_status may_share(prover *p, const tn_value *first, const tn_value *second, bool *out) {
    TN_TRY(find_sources(p, first));
    TN_TRY(find_sources(p, second));
    *out = false;
    TN_EACH (a, facts_of(p, first)->sources)
        for (uint32_t i = 0; i < facts_of(p, second)->sources.count && p->budget-- > 0; i++) {
            const tn_value *b = facts_of(p, second)->sources.items[i];
            *out |= tn_array_role_allocates(role_of(*a))  ? may_be(p, *a, b)
                    : tn_array_role_allocates(role_of(b)) ? may_be(p, b, *a)
                                                          : true;
        }
    return TN_OK;
}

// What `value` is a view of, within its block.
static const tn_value *viewed(prover *p, const tn_value *value) {
    while (p->budget-- > 0 &&
           (role_of(value) == TN_ARRAY_SLICE ||
            (role_of(value) == TN_ARRAY_ALIAS && value->op->operand_count == 1)) &&
           tn_value_block(tn_op_input(value->op, 0)) == value->op->block)
        value = tn_op_input(value->op, 0);
    return value;
}

// Whether `whole` and its views are used only in their block, only up to `last`, and by nothing
// that may keep them.
static bool stays_in_view(prover *p, const tn_value *whole, const tn_op *last) {
    if (tn_value_block(whole) != last->block || whole->flags & TN_VALUE_PINNED)
        return false;
    for (const tn_op *op = p->r->function->root; (op = tn_walk_next(op)) && p->budget-- > 0;)
        for (uint32_t i = 0; is_active(p, op) && i < op->operand_count; i++)
            if (viewed(p, tn_op_input(op, i)) == whole &&
                (op->block != last->block || op->order > last->order || may_keep(p, op) ||
                 (tn_array_role_of(op) == TN_ARRAY_ALIAS && op->operand_count > 1)))
                return false;
    return true;
}

// Whether, on every path, `start` is an allocation that has been handed on under one name only.
static tn_status is_only_name(prover *p, const tn_value *start, bool *out) {
    values stack = {0};
    TN_PUSH(p->r->arena, stack, start);
    for (p->visit++; stack.count && *out;) {
        const tn_value *value = TN_POP(stack);
        if (facts_of(p, value)->visit == p->visit || tn_array_role_allocates(role_of(value)))
            continue;
        facts_of(p, value)->visit = p->visit;
        *out = is_joined(p, value);
        if (!*out)
            break;
        TN_ROW (number, p->flow.in, tn_flow_home(&p->flow, value->index)) {
            const tn_edge *edge = &p->flow.edges.items[*number];
            const tn_value *passed = passed_for(p, edge, p->flow.values.items[value->index].phi);
            uint32_t names = 0;
            for (uint32_t i = 0; i < edge->transfer_count; i++)
                names += !passed_for(p, edge, i) || viewed(p, passed_for(p, edge, i)) == passed;
            *out &= passed && names == 1 &&
                    stays_in_view(p, passed, p->flow.nodes.items[edge->from].block->last);
            TN_PUSH(p->r->arena, stack, passed);
        }
    }
    return TN_OK;
}

// ---- Loops

static bool is_same_slice(const tn_value *a, const tn_value *b) {
    return role_of(a) == TN_ARRAY_SLICE && role_of(b) == TN_ARRAY_SLICE &&
           a->op->role == b->op->role && a->op->block == b->op->block &&
           tn_op_input(a->op, 0) == tn_op_input(b->op, 0) &&
           tn_op_input(a->op, 1) == tn_op_input(b->op, 1);
}

// Whether `leaf` may be a view from other code that only `released` keeps alive.
static tn_status may_free(prover *p, const tn_op *deferred, const tn_value *leaf,
                          const tn_value *released, bool *out) {
    bool is_borrowed = false, is_lender = false;
    TN_TRY(find_sources(p, leaf));
    TN_TRY(find_sources(p, released));
    TN_EACH (source, facts_of(p, leaf)->sources)
        is_borrowed |= !role_of(*source) || role_of(*source) == TN_ARRAY_FETCH;
    TN_EACH (source, facts_of(p, released)->sources)
        is_lender |= tn_array_role_allocates(role_of(*source)) ? facts_of(p, *source)->is_escaped
                                                               : !role_of(*source);
    for (uint32_t i = 0; i < deferred->operand_count; i++)
        is_lender &= viewed(p, tn_op_input(deferred, i)) != viewed(p, released);
    *out = is_borrowed && is_lender;
    return TN_OK;
}

// `deferred` reads `leaf` where `loop` stands, and no longer where it stands itself.
static tn_status check_delay(prover *p, const tn_op *deferred, const tn_value *leaf,
                             const tn_op *loop) {
    for (const tn_op *op = deferred->next; op != loop && p->budget-- > 0; op = op->next) {
        tn_array_role role = tn_array_role_of(op);
        bool writes = !role && !is_mark(p, op) && !tn_op_is_pure(op);
        if (role == TN_ARRAY_RELEASE)
            TN_TRY(may_free(p, deferred, leaf, tn_op_input(op, 0), &writes));
        if (tn_array_role_writes(role) &&
            !(role == TN_ARRAY_STORE && is_same_slice(tn_op_input(op, 0), tn_op_input(op, 1))))
            TN_TRY(may_share(p, tn_op_input(op, 0), leaf, &writes));
        if (writes ||
            (op->result_count && facts_of(p, op->results)->overwritten == viewed(p, leaf)))
            return tn_refuse(p->r, op, "this may change an operand of an array that is deferred");
    }
    return TN_OK;
}

static tn_status check_loop(prover *p, const tn_op *loop) {
    typedef struct step {
        const tn_op *op;
        bool is_shifted; // Its elements are needed at other places than the loop's own.
    } step;
    const tn_value *overwritten =
        loop->result_count ? facts_of(p, loop->results)->overwritten : NULL;
    TN_VEC(step) stack = {0};
    TN_PUSH(p->r->arena, stack, (step){loop, false});
    for (p->loop_visit += 2; stack.count;) {
        step at = TN_POP(stack);
        tn_array_role role = tn_array_role_of(at.op);
        for (uint32_t i = 0; i < (role == TN_ARRAY_SLICE ? 1 : at.op->operand_count); i++) {
            const tn_value *operand = tn_op_input(at.op, i);
            facts *known = facts_of(p, operand);
            bool is_shifted = at.is_shifted || !tn_array_role_streams(role, i);
            if (known->is_deferred && known->loop_visit < p->loop_visit + is_shifted) {
                known->loop_visit = p->loop_visit + is_shifted;
                TN_PUSH(p->r->arena, stack, (step){operand->op, is_shifted});
            }
            if (known->is_deferred)
                continue;
            if (overwritten && viewed(p, operand) == overwritten &&
                (is_shifted || operand != overwritten))
                return tn_refuse(p->r, loop, "this may read elements that it has overwritten");
            if (at.op != loop)
                TN_TRY(check_delay(p, at.op, operand, loop));
        }
    }
    return TN_OK;
}

// ---- Marks

static tn_status check_deferred(const prover *p, const tn_value *value, const tn_op *mark) {
    tn_array_role role = role_of(value);
    if (role == TN_ARRAY_SLICE ? !facts_of(p, tn_op_input(value->op, 0))->is_deferred
                               : role < TN_ARRAY_MAP || role > TN_ARRAY_FILTER)
        return tn_refuse(p->r, mark, "this array cannot be computed later");
    for (const tn_use *use = value->uses; use; use = use->next) {
        const tn_op *user = use->owner;
        tn_array_role reads = tn_array_role_of(user);
        bool takes_elements = reads == TN_ARRAY_SLICE
                                  ? use == user->operands && facts_of(p, user->results)->is_deferred
                                  : tn_array_role_streams(reads, tn_use_index(use));
        if (is_active(p, user) && (!takes_elements || user->block != value->op->block ||
                                   user->block->region != p->flow.region))
            return tn_refuse(p->r, user, "this needs a deferred array in memory");
    }
    return TN_OK;
}

// A deferred array is defined before its uses in the order of the text.
static tn_status check_masks(const prover *p) {
    for (const tn_op *op = p->r->function->root; (op = tn_walk_next(op));) {
        tn_array_role role = tn_array_role_of(op);
        facts *result = op->result_count ? facts_of(p, op->results) : &(facts){0};
        const tn_value *mask = NULL;
        uint32_t masked = 0, deferred = 0;
        for (uint32_t i = 0; i < op->operand_count; i++) {
            const facts *operand = facts_of(p, tn_op_input(op, i));
            mask = mask ? mask : operand->mask;
            masked += mask && operand->mask == mask;
            deferred += operand->is_deferred;
        }
        bool holds = !mask || role == TN_ARRAY_REDUCE || role == TN_ARRAY_RELEASE ||
                     is_mark(p, op) ||
                     (role == TN_ARRAY_MAP && result->is_deferred && masked == op->operand_count);
        if (role == TN_ARRAY_MASKED_STORE && deferred)
            holds = mask == tn_op_input(op, 1) && facts_of(p, tn_op_input(op, 2))->mask == mask;
        if (!holds)
            return tn_refuse(p->r, op, "this cannot run in a loop over the mask");
        if (result->is_deferred)
            result->mask = role == TN_ARRAY_FILTER ? tn_op_input(op, 1) : mask;
    }
    return TN_OK;
}

static tn_status check_overwrite(prover *p, const tn_value *result, const tn_value *old,
                                 const tn_op *mark) {
    tn_array_role role = role_of(result);
    tn_array_type a, b;
    bool holds =
        (role == TN_ARRAY_MAP || role == TN_ARRAY_CHECKED_MAP || role == TN_ARRAY_GATHER) &&
        !facts_of(p, result)->is_deferred && !facts_of(p, old)->is_deferred &&
        facts_of(p, result)->overwritten == old && tn_decode_array(p->r->function, result, &a) &&
        tn_decode_array(p->r->function, old, &b) && a.rank == b.rank &&
        tn_text_equal(a.element, b.element);
    if (!holds)
        return tn_refuse(p->r, mark, "this array cannot be built in the other");
    holds = stays_in_view(p, old, result->op);
    // Only one array can take its storage.
    for (const tn_op *op = result->op->block->first; op && p->budget-- > 0; op = op->next)
        holds &=
            op == result->op || !op->result_count || facts_of(p, op->results)->overwritten != old;
    TN_TRY(is_only_name(p, old, &holds));
    return holds
               ? TN_OK
               : tn_refuse(p->r, result->op, "the array that this overwrites may still be in use");
}

static bool is_first_use(prover *p, const tn_value *slice, const tn_value *zeros) {
    if (role_of(zeros) != TN_ARRAY_ZEROS || role_of(slice) != TN_ARRAY_SLICE ||
        tn_op_input(slice->op, 0) != zeros)
        return false;
    for (const tn_op *op = zeros->op->next; op && p->budget-- > 0; op = op->next)
        for (uint32_t i = op->operand_count; op != slice->op && is_active(p, op) && i-- > 0;)
            if (tn_op_input(op, i) == zeros || tn_op_input(op, i) == slice)
                return i == 0 && tn_op_input(op, 0) == slice &&
                       tn_array_role_of(op) == TN_ARRAY_STORE;
    return false;
}

static tn_status check_mark(prover *p, const tn_edit *edit) {
    const tn_value *first = edit->values[0], *second = edit->values[1];
    bool shares;
    if (!second != (edit->number == TN_MARK_DEFERRED || edit->number == TN_MARK_COSTLY))
        return tn_refuse(p->r, edit->made, "this mark has the wrong number of arrays");
    switch (edit->number) {
    case TN_MARK_DEFERRED: return check_deferred(p, first, edit->made);
    case TN_MARK_OVERWRITES: return check_overwrite(p, first, second, edit->made);
    case TN_MARK_APART:
        TN_TRY(may_share(p, first, second, &shares));
        return shares ? tn_refuse(p->r, edit->made, "these arrays may overlap") : TN_OK;
    case TN_MARK_SAME:
        return is_same_slice(first, second)
                   ? TN_OK
                   : tn_refuse(p->r, edit->made, "these may be different views");
    case TN_MARK_CLEARS:
        return is_first_use(p, first, second)
                   ? TN_OK
                   : tn_refuse(p->r, edit->made, "this array may be used before it is cleared");
    default: return TN_OK; // That an array is costly changes no result.
    }
}

static tn_status prove(prover *p) {
    const tn_rewrite *r = p->r;
    const tn_edit *end = r->edits + r->edit_count;
    for (const tn_edit *edit = r->edits; edit < end; edit++) {
        if (edit->kind != TN_EDIT_CALL)
            return tn_refuse(r, r->function->root,
                             "a function of array operations may only be marked");
        facts_of(p, edit->values[0])->is_deferred |= edit->number == TN_MARK_DEFERRED;
        if (edit->number == TN_MARK_OVERWRITES)
            facts_of(p, edit->values[0])->overwritten = edit->values[1];
    }
    TN_TRY(find_escaped(p));
    for (const tn_edit *edit = r->edits; edit < end && p->budget > 0; edit++)
        TN_TRY(check_mark(p, edit));
    if (tn_is_undisputed(r))
        TN_TRY(check_masks(p));
    for (const tn_op *op = r->function->root;
         (op = tn_walk_next(op)) && tn_is_undisputed(r) && p->budget > 0;)
        if (tn_array_role_of(op) && is_active(p, op) &&
            !(op->result_count && facts_of(p, op->results)->is_deferred))
            TN_TRY(check_loop(p, op));
    return TN_OK;
}

tn_status tn_check_fusion(const tn_rewrite *r) {
    bool has_marks = r->function->has.arrays;
    for (const tn_edit *edit = r->edits; edit < r->edits + r->edit_count; edit++)
        has_marks |= edit->kind == TN_EDIT_CALL;
    if (!has_marks)
        return tn_check_merges(r);
    prover p = {r, .budget = FREE_STEPS + (int64_t)STEPS_PER_OP * r->function->op_count};
    TN_NEW(r->arena, p.facts, r->function->value_count);
    TN_TRY(tn_check_build_flow(r->checker, r->function, false, &p.flow));
    if (tn_is_undisputed(r))
        TN_TRY(prove(&p));
    if (p.budget > 0 || !tn_is_undisputed(r))
        return TN_OK;
    return tn_check_give_up(r->checker, r->function->text.data, "it has too many arrays");
}
