// Finds what is certainly wrong in one function: a use or a release after the last release, and a
// leak. An object is followed from its definition, with the least and the most references that it
// may have, until something happens that the models do not account for:
//
//     %x = create               1 to 1
//     if (%c) retain %x         1 to 2
//     release %x                0 to 1
//     release %x                0 to 0: not reported, since one path is right
//     use %x                    reported
#include "check/check.h"

enum { STEPS_PER_POSITION = 64, FREE_STEPS = 1 << 22, MAX_REFERENCES = 1 << 20 };

typedef struct bounds {
    int32_t least, most;
    const tn_op *last; // Where a reference last went.
    uint32_t object;   // They are valid for this one.
    uint8_t visits;
    bool is_lost; // It is no longer followed.
} bounds;

typedef struct tracker {
    tn_checker *checker;
    tn_flow flow;
    uint32_t *objects;
    uint8_t *outcomes, *crash; // By node: with and without the failures that a model knows of.
    bool *gives_result;        // By node: some path through it stores the result. May be NULL.
    tn_graph users;            // From each object to the positions that name it, in order.
    tn_graph phis;             // From each object to the edges on which it becomes another.
    bounds *entering;          // By node.
    uint32_t *leads_on;        // By node: the last object that is named in it or after it.
    tn_indices nodes;          // Those.
    int64_t budget;

    const tn_counting *counting; // Of the function's counts; NULL while storage is followed.
    uint32_t object;
    bool may_be_lent; // A parameter whose own reference no path has been seen to give up.
    bool is_ever_freed, is_held, reports, is_done;
} tracker;

static tn_status say(tracker *t, tn_severity severity, const tn_op *at, const char *message,
                     const bounds *now, uint32_t node) {
    const tn_value *value = t->flow.values.items[t->object].value;
    if (!t->reports || t->is_done)
        return TN_OK;
    t->is_done = true;
    TN_TRY(tn_check_say(t->checker, severity, tn_op_position(at), message));
    TN_TRY(tn_check_say(
        t->checker, TN_SEVERITY_NOTE,
        tn_value_op(value) ? tn_op_position(value->op) : t->flow.function->text.data,
        tn_value_op(value) ? "the object comes from here" : "the object is a parameter"));
    t->budget -= t->flow.nodes.count;
    TN_TRY(tn_check_say_path(t->checker, &t->flow, tn_flow_home(&t->flow, t->object), node));
    return now->last ? tn_check_say(t->checker, TN_SEVERITY_NOTE, tn_op_position(now->last),
                                    "it was last given up here")
                     : TN_OK;
}

// The references that an operand adds, or false if it does something unaccounted for.
static bool effect_of(const tracker *t, const tn_op *op, uint32_t operand, int32_t *delta,
                      bool *uses) {
    unsigned access = op->operands[operand].access, mode = tn_check_mode(t->checker, op, operand);
    *uses = mode >= TN_MODE_BORROW;
    if (mode == TN_MODE_DEBUG || op->kind == TN_KIND_EQUAL || op->kind == TN_KIND_UNEQUAL)
        return true;
    if (!t->counting) {
        *delta = -(access == TN_ACCESS_FREE);
        *uses = access != TN_ACCESS_VIEW && access != TN_ACCESS_NAME;
        return tn_access_is_exact(access) && access != TN_ACCESS_STORED;
    }
    if (tn_kind_changes_count(op->kind)) {
        *delta = op->kind == TN_KIND_RELEASE ? -(int32_t)op->amount : (int32_t)op->amount;
        return op->role->counting == t->counting;
    }
    *delta = -(mode == TN_MODE_CONSUME || mode == TN_MODE_REDEEM);
    // A part, or an address inside the object, may be given up in its stead.
    bool is_derived = op->result_count &&
                      (op->gives.alias == TN_ALIASES_PART || op->kind == TN_KIND_EXTRACT) &&
                      op->gives.alias != TN_ALIASES_OPERAND;
    return !is_derived && (mode <= TN_MODE_REDEEM || (mode == TN_MODE_ARGUMENT && t->is_held));
}

static tn_status pass_op(tracker *t, const tn_op *op, bounds *now, uint32_t node) {
    now->is_lost |= op->regions && !tn_kind_is_structured(op->kind);
    for (uint32_t i = 0; i < op->operand_count && !now->is_lost; i++) {
        int32_t delta = 0;
        bool uses;
        if (t->objects[tn_op_input(op, i)->index] != t->object)
            continue;
        now->is_lost =
            !effect_of(t, op, i, &delta, &uses) || (t->is_held && now->least + delta < 0);
        if (!now->is_lost && !t->is_held && uses && now->most < TN_MAX(1, -delta))
            TN_TRY(say(t, TN_SEVERITY_ERROR, op,
                       delta < 0 && !t->counting ? "this frees storage that has been freed"
                       : !t->counting            ? "this uses storage that has been freed"
                       : delta < 0 ? "this gives up a reference after the last one is gone"
                                   : "this uses an object after its last reference is gone",
                       now, node));
        now->least = TN_MIN(TN_MAX(now->least + delta, 0), MAX_REFERENCES);
        now->most = now->most >= MAX_REFERENCES ? MAX_REFERENCES : TN_MAX(now->most + delta, 0);
        t->may_be_lent &= now->least > 0 || now->is_lost;
        now->last = delta < 0 ? op : now->last;
    }
    return TN_OK;
}

static tn_status check_leak(tracker *t, const bounds *now, uint32_t node) {
    const tn_node *n = &t->flow.nodes.items[node];
    bool fails = t->outcomes[node] & TN_ALWAYS_FAILS || (t->gives_result && !t->gives_result[node]);
    bool crashes = t->crash[node] & TN_ALWAYS_FAILS;
    const tn_op *at = n->start ? n->start : t->flow.region->owner;
    if (now->is_lost || now->least <= t->may_be_lent || crashes || (t->is_held && !fails) ||
        t->flow.post_dominators.size[node] == 0)
        return TN_OK;
    // Storage that no path frees may be a device's shared memory, or be left to a later pass.
    bool is_certain = !fails && (t->counting || t->is_ever_freed);
    return say(t, !is_certain ? TN_SEVERITY_WARNING : TN_SEVERITY_ERROR,
               t->leads_on[node] == t->object && tn_flow_last(&t->flow, node)
                   ? tn_flow_last(&t->flow, node)
                   : at,
               fails         ? "a reference leaks when the function fails here"
               : t->counting ? "a reference leaks on the path that returns from here"
                             : "storage leaks on the path that returns from here",
               now, node);
}

static bool arrive(tracker *t, uint32_t node, bounds now) {
    enum { MAX_VISITS = 4 };
    bounds *old = &t->entering[node];
    if (old->object == t->object) {
        if ((!now.is_lost || old->is_lost) && now.least >= old->least && now.most <= old->most)
            return false;
        bool widens = old->visits >= MAX_VISITS;
        now = (bounds){widens ? 0 : TN_MIN(now.least, old->least),
                       widens ? MAX_REFERENCES : TN_MAX(now.most, old->most),
                       old->last,
                       t->object,
                       old->visits,
                       now.is_lost || old->is_lost};
    }
    now.visits = old->object == t->object ? old->visits + 1 : 0;
    *old = now;
    return true;
}

static tn_status visit(tracker *t, uint32_t node, bounds now, const uint32_t **user,
                       bool *changed) {
    const tn_flow *flow = &t->flow;
    const uint32_t *end = t->users.targets + t->users.first[t->object + 1];
    for (; *user < end && **user < flow->nodes.items[node].end; ++*user, t->budget--)
        if (**user > flow->nodes.items[node].first)
            TN_TRY(pass_op(t, flow->ops[**user], &now, node));
    if (tn_row_size(&flow->out, node) == 0)
        return check_leak(t, &now, node);
    TN_ROW (e, flow->out, node) {
        const tn_edge *edge = &flow->edges.items[*e];
        bounds there = now;
        TN_ROW (passing, t->phis, t->object)
            there.is_lost |= *passing == *e;
        t->budget -= 1 + tn_row_size(&t->phis, t->object);
        if (edge->is_off_resume || (edge->empty != TN_NONE && t->objects[edge->empty] == t->object))
            continue;
        if (t->leads_on[edge->to] != t->object || edge->to == tn_flow_home(flow, t->object))
            TN_TRY(check_leak(t, &there, edge->to));
        else
            *changed |= arrive(t, edge->to, there) && edge->to <= node;
    }
    return TN_OK;
}

static int ascending(const void *a, const void *b) {
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

static tn_status add_node(tracker *t, uint32_t node) {
    if (t->leads_on[node] != t->object && !t->flow.nodes.items[node].is_off_resume)
        TN_PUSH(t->flow.arena, t->nodes, node);
    t->leads_on[node] = t->flow.nodes.items[node].is_off_resume ? TN_NONE : t->object;
    return TN_OK;
}

static tn_status follow(tracker *t, int32_t references) {
    const tn_flow *flow = &t->flow;
    uint32_t home = tn_flow_home(flow, t->object);
    bounds born = {references, references, NULL, t->object};
    t->nodes.count = 0;
    t->is_done = t->reports = false;
    TN_TRY(add_node(t, home));
    TN_ROW (position, t->users, t->object) {
        TN_TRY(add_node(t, flow->node_at[*position]));
        // What a coroutine returns is its caller's from the first suspend on.
        if (flow->nodes.items[flow->node_at[*position]].is_off_resume)
            TN_TRY(pass_op(t, flow->ops[*position], &born, home));
    }
    born.last = NULL;
    TN_ROW (e, t->phis, t->object)
        TN_TRY(add_node(t, flow->edges.items[*e].from));
    for (uint32_t i = 1; i < t->nodes.count && t->budget-- > 0; i++)
        TN_ROW (e, flow->in, t->nodes.items[i])
            TN_TRY(add_node(t, flow->edges.items[*e].from));
    TN_SORT(t->nodes, ascending);
    for (bool changed = true; !t->reports && t->budget > 0;) {
        const uint32_t *user = t->users.targets + t->users.first[t->object];
        t->reports = !changed;
        changed = false;
        TN_EACH (node, t->nodes)
            if (*node == home || t->entering[*node].object == t->object)
                TN_TRY(visit(t, *node, *node == home ? born : t->entering[*node], &user, &changed));
    }
    return TN_OK;
}

static tn_status index_uses(tracker *t) {
    const tn_flow *flow = &t->flow;
    tn_arcs users = {0}, phis = {0};
    for (uint32_t position = 0, inner = 0; position < flow->position_count; position++) {
        const tn_op *op = flow->ops[position];
        bool passes_on = op && (op->kind == TN_KIND_PHI || op->kind == TN_KIND_SELECT ||
                                op->kind == TN_KIND_BRANCH || tn_kind_is_structured(op->kind) ||
                                op->kind == TN_KIND_YIELD);
        for (uint32_t i = 0; op && !passes_on && i < op->operand_count; i++) {
            bool is_first = true;
            for (uint32_t j = 0; j < i && j < 64; j++)
                is_first &=
                    t->objects[tn_op_input(op, j)->index] != t->objects[tn_op_input(op, i)->index];
            if (is_first && op->operands[i].mode != TN_MODE_DEBUG)
                TN_PUSH(flow->arena, users,
                        (tn_arc){t->objects[tn_op_input(op, i)->index], position});
        }
        for (; inner < flow->inner_uses.count && flow->inner_uses.items[inner].from == position;
             inner++)
            TN_PUSH(flow->arena, users,
                    (tn_arc){t->objects[flow->inner_uses.items[inner].to], position});
    }
    for (uint32_t e = 0; e < flow->edges.count; e++)
        for (const tn_transfer *x = flow->edges.items[e].transfers;
             x && x < flow->edges.items[e].transfers + flow->edges.items[e].transfer_count; x++)
            if (x->from != TN_NONE && t->objects[x->from] != t->objects[x->to])
                TN_PUSH(flow->arena, phis, (tn_arc){t->objects[x->from], e});
    TN_TRY(tn_graph_build(flow->arena, flow->values.count, &users, &t->users));
    return tn_graph_build(flow->arena, flow->values.count, &phis, &t->phis);
}

// The references that a value starts with, if it can be followed at all.
static bool find_initial_count(tracker *t, const tn_value *value, const tn_counting *counting,
                               int32_t *references) {
    const tn_op *maker = tn_value_op(value);
    bool is_parameter = value->kind == TN_VALUE_ARGUMENT && value->block == t->flow.region->first;
    bool is_counted = false;
    t->is_ever_freed = false;
    TN_ROW (position, t->users, t->object) {
        const tn_op *user = t->flow.ops[*position];
        is_counted |= tn_op_is_count(user) && user->role->counting == counting;
        t->is_ever_freed |= user->operand_count && user->operands->access == TN_ACCESS_FREE;
    }
    if (value->flags & (TN_VALUE_PINNED | TN_VALUE_LENT) ||
        (maker && !tn_flow_has(&t->flow, maker)))
        return false;
    t->is_held =
        counting && is_parameter && tn_check_convention(counting, value) == TN_ARGUMENTS_HELD;
    t->may_be_lent = is_parameter && !t->is_held;
    *references = counting ? value->owned + (maker && maker->gives.is_reserved) : 1;
    if (!counting)
        return maker && maker->storage.place == TN_ON_HEAP && !value->owned;
    if (is_parameter && tn_check_convention(counting, value) == TN_ARGUMENTS_OWNED)
        *references = is_counted;
    // Where others may hold references too, giving up the last of one's own frees nothing for sure.
    bool is_alone =
        counting->transfers_known || (maker && maker->gives.alias == TN_ALIASES_NOTHING);
    return (t->is_held && is_counted) ||
           (*references > 0 && is_alone &&
            (is_counted || (maker && maker->role && maker->role->counting == counting)));
}

static tn_status check_with(tracker *t, const tn_counting *counting) {
    t->counting = counting;
    TN_TRY(tn_check_find_objects(&t->flow, !counting, &t->objects));
    TN_TRY(index_uses(t));
    for (uint32_t node = 0; node < t->flow.nodes.count; node++)
        t->leads_on[node] = t->entering[node].object = TN_NONE;
    for (t->object = 0; t->object < t->flow.values.count && t->budget > 0; t->object++) {
        int32_t references;
        if (t->objects[t->object] == t->object &&
            find_initial_count(t, t->flow.values.items[t->object].value, counting, &references))
            TN_TRY(follow(t, references));
    }
    return TN_OK;
}

// A path that stores no result has failed, even if no store is seen to report that.
static tn_status find_results(tracker *t) {
    const tn_flow *flow = &t->flow;
    for (int backwards = 0; backwards < 2; backwards++) {
        tn_indices work = {0};
        bool *is_reached;
        TN_NEW(flow->arena, is_reached, flow->nodes.count);
        for (uint32_t position = 0; position < flow->position_count; position++)
            if (flow->ops[position] && tn_op_stores_result(flow->ops[position]))
                TN_PUSH(flow->arena, work, flow->node_at[position]);
        if (work.count && !t->gives_result)
            TN_NEW(flow->arena, t->gives_result, flow->nodes.count);
        while (work.count) {
            uint32_t node = TN_POP(work);
            if (is_reached[node])
                continue;
            is_reached[node] = t->gives_result[node] = true;
            TN_ROW (e, *(backwards ? &flow->in : &flow->out), node)
                TN_PUSH(flow->arena, work,
                        backwards ? flow->edges.items[*e].from : flow->edges.items[*e].to);
        }
    }
    return TN_OK;
}

tn_status tn_check_lifetimes(tn_checker *checker, tn_function *function) {
    tracker t = {checker};
    TN_VEC(const tn_counting *) runtimes = {0};
    if (function->doubt)
        return TN_OK;
    TN_TRY(tn_flow_build(function, function->root->regions, checker->scratch, &t.flow));
    if (t.flow.doubt)
        return TN_OK;
    TN_TRY(tn_flow_post_dominators(&t.flow));
    TN_TRY(tn_check_find_outcomes(checker, &t.flow, false, &t.crash));
    TN_TRY(tn_check_find_outcomes(checker, &t.flow, true, &t.outcomes));
    TN_TRY(find_results(&t));
    TN_NEW(checker->scratch, t.entering, t.flow.nodes.count);
    TN_NEW(checker->scratch, t.leads_on, t.flow.nodes.count);
    t.budget = FREE_STEPS + (int64_t)STEPS_PER_POSITION * t.flow.position_count;
    TN_PUSH(checker->scratch, runtimes, NULL);
    for (uint32_t position = 0; position < t.flow.position_count; position++) {
        const tn_op *op = t.flow.ops[position];
        bool is_new = op && (tn_op_is_count(op) || (op->role && op->role->owned));
        TN_EACH (known, runtimes)
            is_new = is_new && *known != op->role->counting;
        if (is_new)
            TN_PUSH(checker->scratch, runtimes, op->role->counting);
    }
    TN_EACH (runtime, runtimes)
        TN_TRY(check_with(&t, *runtime));
    return t.budget > 0
               ? TN_OK
               : tn_check_give_up(checker, function->text.data, "too much is live for too long");
}
