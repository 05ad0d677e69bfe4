// Proves that the releases which a pass has added on failing paths are of references that leaked.
//
// Going backwards, it finds each value's demand: the most references that any path from there gives
// up through it, less those that the path takes first.
//
//     %a = call @allocate()     // supplies 1
//     retain %a                 // demand 1 before this
//     release %a                // demand 2
//     release %a                // demand 1: the new one
//
// No demand may be greater than what the value comes with, and no value may be stored while a new
// release is still to come. A new release must be on a path that fails, and nothing after it may
// use any object.
#include "check/rewrite.h"
#include "support/partition.h"

enum { MAX_SWEEPS = 32, STEPS_PER_POSITION = 4096 };

typedef struct demand {
    uint32_t object;
    int32_t references;
    bool has_new; // Some path gives one up at a new release.
} demand;
typedef TN_VEC(demand) demands;

typedef struct prover {
    const tn_rewrite *rewrite;
    const tn_counting *counting;
    tn_flow flow;
    uint32_t *objects;
    bool *is_followed; // By object: it has a new release, or meets one that has at a phi.
    uint8_t *outcomes, *hazards;
    demands *at_start; // By node.
    demands now, onward;
    int64_t budget;
} prover;

static bool is_new(const prover *p, const tn_op *op) {
    return tn_is_made_by(p->rewrite, op, TN_EDIT_COPY);
}

static const tn_value *value_of(const prover *p, uint32_t object) {
    return p->flow.values.items[object].value;
}

// ---- Where the new releases stand

static bool is_harmless(const prover *p, const tn_op *op) {
    unsigned effects = tn_check_effects(p->rewrite->checker, op);
    if (!effects || op->kind == TN_KIND_RELEASE || op->exit.fails)
        return true;
    const tn_use *address = op->operand_count ? &op->operands[op->operand_count - 1] : NULL;
    const tn_op *maker = address ? tn_value_op(address->value) : NULL;
    return effects == TN_EFFECT_USE && maker && maker->storage.place == TN_ON_STACK &&
           (address->access == TN_ACCESS_READ || address->access == TN_ACCESS_WRITE);
}

// An edge that goes back is taken to come from a path that has not failed, and to lead to harm.
static tn_status check_places(const prover *p) {
    const tn_flow *flow = &p->flow;
    bool *is_failing, *is_harmful;
    TN_NEW(flow->arena, is_failing, flow->nodes.count);
    TN_NEW(flow->arena, is_harmful, flow->nodes.count);
    for (uint32_t node = 0; node < flow->nodes.count; node++) {
        bool has_failed = node > 0;
        TN_ROW (e, flow->in, node)
            has_failed &= is_failing[flow->edges.items[*e].from];
        is_failing[node] = has_failed || p->outcomes[node] & TN_ALWAYS_FAILS;
    }
    for (uint32_t node = flow->nodes.count; node-- > 0;) {
        TN_ROW (e, flow->out, node)
            is_harmful[node] |=
                flow->edges.items[*e].to <= node || is_harmful[flow->edges.items[*e].to];
        for (uint32_t position = flow->nodes.items[node].end;
             --position > flow->nodes.items[node].first;) {
            const tn_op *op = flow->ops[position];
            if (is_new(p, op) && !is_failing[node])
                return tn_refuse(p->rewrite, op, "this new release is on a path that may succeed");
            if (is_new(p, op) && is_harmful[node])
                return tn_refuse(p->rewrite, op, "the object may be used after this new release");
            is_harmful[node] |= !is_harmless(p, op);
        }
    }
    return TN_OK;
}

// ---- Demands

static tn_status demand_of(prover *p, demands *all, uint32_t object, demand **out) {
    p->budget -= 1 + all->count;
    TN_EACH (known, *all)
        if ((*out = known)->object == object)
            return TN_OK;
    TN_PUSH(p->flow.arena, *all, (demand){object});
    *out = &TN_LAST(*all);
    return TN_OK;
}

static demand take(demands *all, uint32_t object) {
    TN_EACH (known, *all) {
        demand found = *known;
        if (found.object != object)
            continue;
        *known = TN_LAST(*all);
        all->count--;
        return found;
    }
    return (demand){object};
}

static tn_status supply(prover *p, demand wanted, const tn_op *at) {
    const tn_value *value = value_of(p, wanted.object);
    int32_t owned = tn_check_owned(p->counting, value);
    if (wanted.has_new && !owned && value->kind != TN_VALUE_ARGUMENT)
        return tn_refuse(p->rewrite, at, "a new release is of a value of unknown ownership");
    if (wanted.has_new && wanted.references > owned)
        return tn_refuse(p->rewrite, at, "a path from here gives up a reference too many");
    return TN_OK;
}

static tn_status undo_use(prover *p, const tn_op *op, uint32_t operand) {
    uint32_t object = p->objects[tn_op_input(op, operand)->index];
    tn_mode mode = tn_check_mode(p->rewrite->checker, op, operand);
    demand *wanted;
    if (!p->is_followed[object] || mode <= TN_MODE_BORROW ||
        (mode == TN_MODE_ARGUMENT && p->counting->arguments == TN_ARGUMENTS_HELD))
        return TN_OK;
    TN_TRY(demand_of(p, &p->now, object, &wanted));
    if (tn_kind_counts(op->kind) && op->role->counting == p->counting) {
        wanted->references = TN_MAX(wanted->references - tn_check_delta(op), 0);
        wanted->has_new |= is_new(p, op);
    } else if (mode == TN_MODE_CONSUME || mode == TN_MODE_MAY_CONSUME ||
               (tn_op_stores_result(op) && p->counting->stores_results)) {
        wanted->references++;
    } else if (wanted->has_new) {
        return tn_refuse(p->rewrite, op, "this may keep a reference that a new release gives up");
    }
    return TN_OK;
}

// A callee that fails stores no result, so one that was loaded before the test of its status has
// no reference on the edge to the failure.
static bool is_missing_result(const prover *p, const tn_edge *edge, uint32_t object) {
    const tn_op *load = tn_value_op(value_of(p, object));
    const tn_op *branch = tn_flow_last(&p->flow, edge->from);
    if (!load || !tn_op_loads_result(load) || !branch || load->block != branch->block ||
        !(p->outcomes[edge->to] & TN_ALWAYS_FAILS))
        return false;
    const tn_op *call = load;
    while (call && !(call->kind == TN_KIND_CALL && call->effects))
        call = call->previous;
    return call != NULL;
}

// Fills `onward` with the demands at the start of `edge`.
static tn_status undo_edge(prover *p, const tn_edge *edge) {
    const demands *later = &p->at_start[edge->to];
    p->onward.count = 0;
    TN_EACH (coming, *later) {
        const tn_flow_value *born = &p->flow.values.items[coming->object];
        uint32_t object = coming->object;
        demand *wanted;
        if (born->phi != TN_NONE && p->flow.node_at[born->position] == edge->to) {
            uint32_t input = edge->transfers[born->phi].from;
            if (input == TN_NONE) {
                TN_TRY(supply(p, *coming, p->flow.region->owner));
                continue;
            }
            object = p->objects[input];
        }
        if (value_of(p, object)->flags & TN_VALUE_UNDEFINED && coming->has_new)
            return tn_refuse(p->rewrite, p->flow.region->owner,
                             "a new release may be of an undefined value");
        if (value_of(p, object)->flags & TN_VALUE_NULL ||
            (edge->empty != TN_NONE && p->objects[edge->empty] == object))
            continue;
        if (coming->has_new && is_missing_result(p, edge, object))
            return tn_refuse(p->rewrite, tn_flow_last(&p->flow, edge->from),
                             "a new release is of the result of a call that has failed");
        if (coming->has_new && !(p->outcomes[edge->from] & TN_ALWAYS_FAILS) &&
            tn_check_must_leak(p->hazards[edge - p->flow.edges.items], value_of(p, object)))
            return tn_refuse(p->rewrite, tn_flow_last(&p->flow, edge->from),
                             "this failure may need an object that is now released, or break it");
        TN_TRY(demand_of(p, &p->onward, object, &wanted));
        wanted->references += coming->references;
        wanted->has_new |= coming->has_new;
    }
    return TN_OK;
}

static tn_status raise_all(prover *p, demands *all, const demands *floors, bool *changed) {
    TN_EACH (floor, *floors) {
        demand *wanted;
        TN_TRY(demand_of(p, all, floor->object, &wanted));
        *changed |= floor->references > wanted->references || floor->has_new > wanted->has_new;
        wanted->references = TN_MAX(wanted->references, floor->references);
        wanted->has_new |= floor->has_new;
    }
    return TN_OK;
}

static tn_status undo_node(prover *p, uint32_t node, bool *changed) {
    const tn_flow *flow = &p->flow;
    p->now.count = 0;
    TN_ROW (e, flow->out, node) {
        TN_TRY(undo_edge(p, &flow->edges.items[*e]));
        TN_TRY(raise_all(p, &p->now, &p->onward, &(bool){false}));
    }
    for (uint32_t position = flow->nodes.items[node].end;
         --position > flow->nodes.items[node].first;) {
        const tn_op *op = flow->ops[position];
        for (uint32_t i = 0; i < op->result_count; i++)
            if (p->is_followed[op->results[i].index] &&
                flow->values.items[op->results[i].index].phi == TN_NONE)
                TN_TRY(supply(p, take(&p->now, op->results[i].index), op));
        for (uint32_t i = 0; i < op->operand_count; i++)
            TN_TRY(undo_use(p, op, i));
    }
    return raise_all(p, &p->at_start[node], &p->now, changed);
}

static tn_status find_followed(prover *p) {
    const tn_flow *flow = &p->flow;
    tn_partition webs;
    bool *has_new;
    TN_TRY(tn_partition_make(flow->arena, flow->values.count, &webs));
    TN_NEW(flow->arena, has_new, flow->values.count);
    TN_NEW(flow->arena, p->is_followed, flow->values.count);
    TN_EACH (edge, flow->edges)
        for (const tn_transfer *t = edge->transfers;
             t && t < edge->transfers + edge->transfer_count; t++)
            if (t->from != TN_NONE && !(value_of(p, p->objects[t->from])->flags & TN_VALUE_NULL))
                tn_partition_join(&webs, tn_partition_find(&webs, p->objects[t->from]),
                                  tn_partition_find(&webs, p->objects[t->to]));
    for (uint32_t position = 0; position < flow->position_count; position++)
        if (is_new(p, flow->ops[position]))
            has_new[tn_partition_find(
                &webs, p->objects[tn_op_input(flow->ops[position], 0)->index])] = true;
    for (uint32_t value = 0; value < flow->values.count; value++)
        p->is_followed[value] =
            p->objects[value] == value && has_new[tn_partition_find(&webs, value)];
    return TN_OK;
}

static tn_status check_demands(prover *p) {
    const tn_flow *flow = &p->flow;
    bool changed = true;
    p->budget = (int64_t)STEPS_PER_POSITION * flow->position_count;
    TN_NEW(flow->arena, p->at_start, flow->nodes.count);
    TN_TRY(find_followed(p));
    for (int sweep = 0; changed && sweep < MAX_SWEEPS && p->budget > 0; sweep++) {
        changed = false;
        for (uint32_t node = flow->nodes.count; node-- > 0 && p->budget > 0;)
            TN_TRY(undo_node(p, node, &changed));
    }
    TN_EACH (wanted, p->at_start[0])
        TN_TRY(supply(p, *wanted, flow->region->owner));
    if (!tn_is_undisputed(p->rewrite) || (!changed && p->budget > 0))
        return TN_OK;
    return tn_check_give_up(p->rewrite->checker, tn_op_position(flow->region->owner),
                            "the references do not settle in reasonable time");
}

tn_status tn_check_cleanup(const tn_rewrite *rewrite) {
    tn_function *function = rewrite->function;
    prover p = {rewrite};
    TN_TRY(tn_flow_build(function, function->root->regions, rewrite->arena, &p.flow));
    for (const tn_op *op = function->root; (op = tn_walk_next(op));) {
        if (!is_new(&p, op))
            continue;
        p.counting = p.counting ? p.counting : op->role->counting;
        if (op->kind != TN_KIND_RELEASE || op->role->counting != p.counting ||
            !p.counting->failures_leak || !p.counting->finalizers_hidden || p.flow.doubt ||
            p.flow.suspends || p.flow.inner_uses.count || !tn_flow_has(&p.flow, op))
            return tn_refuse(rewrite, op, "this is no release that a failure is known to lack");
    }
    if (!p.counting)
        return TN_OK;
    TN_TRY(tn_check_find_objects(&p.flow, false, &p.objects));
    TN_TRY(tn_check_find_outcomes(rewrite->checker, &p.flow, true, &p.outcomes));
    TN_TRY(tn_check_find_hazards(rewrite->checker, &p.flow, p.outcomes, &p.hazards));
    TN_TRY(check_places(&p));
    return check_demands(&p);
}
