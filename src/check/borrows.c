// Proves the part of the borrow pass's log that comes before its edits of counts.
//
// A call that lends its arguments must be followed by the releases of the thunk that it replaces,
// and nothing else. A parameter that becomes borrowed must only be read and counted. From any place
// where its own reference may have gone, nothing may notice that its object now lives to the end.
//
// That each path loses one release of the parameter is then for counts/ to prove.
#include "check/rewrite.h"
#include "ir/borrowing.h"

enum { MAX_SWEEPS = 64, GONE = 0, UNREACHED = INT32_MAX };

typedef struct prover {
    const tn_rewrite *rewrite;
    tn_flow flow;
    uint32_t *objects;
    const tn_value *parameter;
    const tn_late_release *release;
    bool *may_be_it; // By object: the parameter, and the phis that it flows into.
} prover;

// ---- Calls

static bool is_part_of_lending(const tn_edit *edit) {
    return edit->kind == TN_EDIT_RELEASE || edit->kind == TN_EDIT_COMPUTE ||
           edit->kind == TN_EDIT_GUARD;
}

// The next edit of the log, applied, if it is of that kind. Otherwise `out` has made nothing.
static tn_status replay_next(const tn_replay *replay, tn_edit_log *log, tn_edit_kind kind,
                             const tn_op *call, tn_edit *out) {
    const tn_edit *logged = log->edits.items;
    bool is_known = false;
    if (log->edits.count && logged->kind == kind) {
        *out = *logged;
        TN_TRY(tn_replay_translate(replay, out, &is_known));
    }
    if (!is_known || (kind == TN_EDIT_RELEASE &&
                      (out->op != call || !tn_is_borrowed(call->callee, out->number)))) {
        *out = (tn_edit){0};
        return TN_OK;
    }
    TN_TRY(tn_edit_apply(replay->target, out));
    if (out->made)
        tn_replay_made(replay, logged, out);
    log->edits.items++;
    log->edits.count--;
    return TN_OK;
}

static tn_status replay_release(const tn_replay *replay, tn_edit_log *log, const tn_op *call,
                                const tn_op *next, uint32_t number, bool *is_right) {
    bool skips_null = call->callee->releases[number].skips_null;
    tn_edit test = {0}, release, guard;
    if (skips_null)
        TN_TRY(replay_next(replay, log, TN_EDIT_COMPUTE, call, &test));
    TN_TRY(replay_next(replay, log, TN_EDIT_RELEASE, call, &release));
    *is_right = release.made && release.number == number && release.place.before == next;
    if (!skips_null || !*is_right)
        return TN_OK;
    TN_TRY(replay_next(replay, log, TN_EDIT_GUARD, call, &guard));
    *is_right = test.made && test.number == TN_IS_SAME && !test.values[1] &&
                test.values[0] == tn_op_input(call, number) && guard.op == release.made &&
                guard.values[0] == test.made->results;
    return TN_OK;
}

static tn_status replay_lending(const tn_rewrite *r, const tn_replay *replay, tn_edit_log *log) {
    const tn_op *call = replay->ops[log->edits.items->op->id];
    bool is_right = call && call->kind == TN_KIND_CALL && call->callee && call->callee->borrowing &&
                    call->operand_count == call->callee->borrowing->parameter_count && call->next &&
                    !(call->flags & TN_OP_MUST_TAIL);
    if (!is_right)
        return tn_refuse(r, call ? call : r->function->root, "this cannot lend its arguments");
    const tn_op *next = call->next;
    TN_TRY(replay_next(replay, log, TN_EDIT_LEND, call, &(tn_edit){0}));
    for (uint32_t i = 0; is_right && i < call->operand_count; i++)
        if (tn_is_borrowed(call->callee, i))
            TN_TRY(replay_release(replay, log, call, next, i, &is_right));
    return is_right ? TN_OK
                    : tn_refuse(r, call, "this call is not followed by its thunk's releases");
}

// ---- What is done with a parameter

static tn_status find_names(prover *p) {
    const tn_flow *flow = &p->flow;
    TN_NEW(flow->arena, p->may_be_it, flow->values.count);
    p->may_be_it[p->parameter->index] = true;
    bool changed = true;
    for (int sweep = 0; changed && sweep < MAX_SWEEPS; sweep++) {
        changed = false;
        TN_EACH (edge, flow->edges) {
            for (uint32_t i = 0; i < edge->transfer_count; i++) {
                tn_transfer t = edge->transfers[i];
                bool flows = t.from != TN_NONE && p->may_be_it[p->objects[t.from]];
                changed |= flows && !p->may_be_it[p->objects[t.to]];
                p->may_be_it[p->objects[t.to]] |= flows;
            }
        }
    }
    return changed ? tn_check_give_up(p->rewrite->checker, tn_op_position(flow->region->owner),
                                      "a parameter passes through too many phis")
                   : TN_OK;
}

static bool is_like_late_release(const prover *p, const tn_op *op) {
    return op->role == p->release->role && (p->release->is_precise || !(op->flags & TN_OP_PRECISE));
}

static tn_status check_uses(const prover *p) {
    const tn_flow *flow = &p->flow;
    const tn_rewrite *r = p->rewrite;
    bool is_released = false;
    for (uint32_t position = 0; position < flow->position_count; position++) {
        const tn_op *op = flow->ops[position];
        if (op && op->flags & TN_OP_MUST_TAIL)
            return tn_refuse(r, op, "this tail call would leave the thunk's frame on the stack");
        for (uint32_t i = 0; op && i < op->operand_count; i++) {
            if (!p->may_be_it[p->objects[tn_op_input(op, i)->index]])
                continue;
            tn_mode mode = tn_check_mode(r->checker, op, i);
            bool is_lent = mode <= TN_MODE_BORROW ||
                           (mode == TN_MODE_ARGUMENT &&
                            p->release->role->counting->arguments == TN_ARGUMENTS_HELD);
            is_released |= op->kind == TN_KIND_RELEASE;
            if (op->kind == TN_KIND_RELEASE && !is_like_late_release(p, op))
                return tn_refuse(r, op, "this is not the release that the callers now make");
            if (!tn_kind_counts(op->kind) && !is_lent)
                return tn_refuse(r, op, "this may keep a parameter that is now borrowed");
        }
    }
    if (!is_released)
        return tn_refuse(r, flow->region->owner,
                         "a parameter that is now borrowed was never released");
    TN_EACH (use, flow->inner_uses)
        if (p->may_be_it[p->objects[use->to]])
            return tn_refuse(r, flow->ops[use->from],
                             "this may keep a parameter that is now borrowed");
    TN_EACH (edge, flow->edges)
        if (edge->empty != TN_NONE && p->may_be_it[p->objects[edge->empty]] &&
            !p->release->skips_null)
            return tn_refuse(r, tn_flow_last(flow, edge->from),
                             "this parameter may be null, and its callers do not test for that");
    return TN_OK;
}

// A finalizer that runs after the function has returned must find no address of its stack.
static tn_status check_slots(const prover *p) {
    const tn_flow *flow = &p->flow;
    uint32_t *bases;
    TN_TRY(tn_check_find_objects(flow, true, &bases));
    for (uint32_t position = 0; position < flow->position_count; position++) {
        const tn_op *op = flow->ops[position];
        for (uint32_t i = 0; op && op->effects && i < op->operand_count; i++) {
            const tn_use *use = &op->operands[i];
            const tn_op *maker = tn_value_op(flow->values.items[bases[use->value->index]].value);
            bool may_keep = use->access == TN_ACCESS_STORED || use->access == TN_ACCESS_ANY;
            if (maker && maker->flags & TN_OP_ON_STACK && may_keep && use->mode != TN_MODE_DEBUG &&
                !(op->flags & TN_OP_FORWARDS))
                return tn_refuse(p->rewrite, op,
                                 "this may give a stack slot to an object that now outlives it");
        }
    }
    return TN_OK;
}

// ---- What runs once its reference may have gone

static bool is_later_parameter(const prover *p, const tn_value *value) {
    const tn_value *parameters = p->flow.region->first->arguments;
    value = p->flow.values.items[p->objects[value->index]].value;
    return value->kind == TN_VALUE_ARGUMENT && value->block == p->flow.region->first &&
           value > p->parameter && tn_is_borrowed(p->flow.function, (uint32_t)(value - parameters));
}

static const char *objection_to(const prover *p, const tn_op *op) {
    const tn_checker *checker = p->rewrite->checker;
    const tn_counting *counting = p->release->role->counting;
    unsigned effects = tn_check_effects(checker, op);
    bool is_own_count = tn_op_is_count(op) && op->role->counting == counting;
    if (is_own_count && op->kind == TN_KIND_RETAIN)
        return NULL;
    bool repeats = p->flow.cycle[p->flow.node_at[op->index]] != TN_NONE;
    bool recurses = op->callee && op->callee->state != TN_BODY_NONE &&
                    op->callee->index == p->flow.function->index;
    if (!counting->frees_iteratively &&
        (is_own_count ? repeats || !is_later_parameter(p, tn_op_input(op, 0))
                      : recurses || effects & TN_EFFECT_RELEASE))
        return "this frees a chain link by link, which one release would now have to free";
    if (is_own_count)
        return counting->finalizers_hidden || is_later_parameter(p, tn_op_input(op, 0))
                   ? NULL
                   : "an object that could die before this now dies after it";
    effects &= counting->never_unwinds ? ~(unsigned)TN_EFFECT_UNWIND : ~0U;
    unsigned harmless = counting->finalizers_hidden ? TN_EFFECT_USE | TN_EFFECT_RELEASE : 0;
    return effects & ~harmless || tn_check_manages_heap(checker, op)
               ? "an object that could die before this now outlives it"
               : NULL;
}

// Gives the fewest references that the parameter has at the end of the node. GONE is for good.
static int32_t follow_node(const prover *p, uint32_t node, int32_t references, const tn_op **at,
                           const char **objection) {
    const tn_flow *flow = &p->flow;
    for (uint32_t i = flow->nodes.items[node].first + 1; i < flow->nodes.items[node].end; i++) {
        const tn_op *op = flow->ops[i];
        if (references == GONE && !*objection && (*objection = objection_to(p, op)))
            *at = op;
        if (references != GONE && tn_kind_counts(op->kind) &&
            p->objects[tn_op_input(op, 0)->index] == p->parameter->index)
            references = TN_MAX(references + tn_check_delta(op), GONE);
    }
    return references;
}

static bool passes_to_phi(const prover *p, const tn_edge *edge) {
    for (uint32_t i = 0; i < edge->transfer_count; i++)
        if (edge->transfers[i].from != TN_NONE &&
            p->objects[edge->transfers[i].from] == p->parameter->index &&
            p->objects[edge->transfers[i].to] != p->parameter->index)
            return true;
    return false;
}

static tn_status check_lateness(const prover *p) {
    const tn_flow *flow = &p->flow;
    const char *objection = NULL;
    const tn_op *at = NULL;
    int32_t *least;
    bool changed = true;
    TN_NEW(flow->arena, least, flow->nodes.count);
    for (uint32_t node = 0; node < flow->nodes.count; node++)
        least[node] = node ? UNREACHED : 1;
    for (int sweep = 0; changed && !objection && sweep < MAX_SWEEPS; sweep++) {
        changed = false;
        for (uint32_t node = 0; node < flow->nodes.count; node++) {
            int32_t left = least[node] == UNREACHED
                               ? UNREACHED
                               : follow_node(p, node, least[node], &at, &objection);
            TN_ROW (e, flow->out, node) {
                const tn_edge *edge = &flow->edges.items[*e];
                bool is_null =
                    edge->empty != TN_NONE && p->objects[edge->empty] == p->parameter->index;
                int32_t there = is_null || left == UNREACHED ? UNREACHED
                                : passes_to_phi(p, edge)     ? GONE
                                                             : left;
                changed |= there < least[edge->to] && edge->to <= node;
                least[edge->to] = TN_MIN(least[edge->to], there);
            }
        }
    }
    if (objection)
        return tn_refuse(p->rewrite, at, objection);
    return changed ? tn_check_give_up(p->rewrite->checker, tn_op_position(flow->region->owner),
                                      "the references do not settle in reasonable time")
                   : TN_OK;
}

static bool may_fail(const tn_function *function) {
    const tn_op *op = function->root;
    while (op && !(op->flags & TN_OP_FAILS))
        op = tn_walk_next(op);
    return op;
}

tn_status tn_check_late_releases(tn_checker *checker, tn_function *function, uint32_t borrowed) {
    const tn_rewrite *r = &(tn_rewrite){checker, checker->scratch, function};
    prover p = {r};
    TN_TRY(tn_check_build_flow(r->checker, function, false, &p.flow));
    if (!tn_is_undisputed(r))
        return TN_OK;
    TN_TRY(tn_flow_cycles(&p.flow));
    TN_TRY(tn_check_find_objects(&p.flow, false, &p.objects));
    TN_TRY(check_slots(&p));
    for (uint32_t i = 0; i < TN_MAX_BORROWED && tn_is_undisputed(r); i++) {
        if (!(borrowed >> i & 1))
            continue;
        p.parameter = &p.flow.region->first->arguments[i];
        p.release = &function->borrowing->releases[i];
        if (p.flow.suspends || (p.release->role->counting->failures_leak && may_fail(function)))
            return tn_refuse(r, function->root, "this may be left without releasing its parameter");
        TN_TRY(find_names(&p));
        TN_TRY(check_uses(&p));
        TN_TRY(check_lateness(&p));
    }
    return TN_OK;
}

// ---- The log

static tn_status replay_borrow(const tn_rewrite *r, const tn_replay *replay, tn_edit_log *log) {
    const tn_op *like = replay->ops[log->edits.items->op->id];
    const tn_value *parameter = replay->values[log->edits.items->values[0]->id];
    if (!like || like->kind != TN_KIND_RELEASE || like->amount != 1 || !parameter ||
        !r->function->traits.trusted || parameter->flags & TN_VALUE_HELD)
        return tn_refuse(r, r->function->root, "this parameter cannot be borrowed");
    return replay_next(replay, log, TN_EDIT_BORROW, NULL, &(tn_edit){0});
}

tn_status tn_check_borrows(tn_rewrite *r, const tn_replay *replay, tn_edit_log *log) {
    uint32_t before = r->function->traits.borrowed;
    while (log->edits.count && tn_is_undisputed(r)) {
        const tn_edit *edit = log->edits.items;
        if (edit->kind == TN_EDIT_LEND)
            TN_TRY(replay_lending(r, replay, log));
        else if (edit->kind == TN_EDIT_BORROW)
            TN_TRY(replay_borrow(r, replay, log));
        else if (is_part_of_lending(edit))
            TN_TRY(tn_refuse(r, r->function->root, "an edit is no part of lending an argument"));
        else
            break;
    }
    r->old_op_count = r->function->op_count;
    r->spare = r->function->traits.borrowed & ~before;
    if (r->function->traits.borrowed != replay->source->function->traits.borrowed)
        return tn_refuse(r, r->function->root, "the log does not account for a change here");
    return r->spare && tn_is_undisputed(r)
               ? tn_check_late_releases(r->checker, r->function, r->spare)
               : TN_OK;
}
