// The guaranteed pass: erases a scope in which an object is promised to stay alive, and the retain
// and release around it.
//
// Why it is sound. Nothing happens between the retain and the promise, the promise keeps the object
// alive to its end, and from there to the release nothing happens that could tell. The two ends run
// equally often, so each path keeps its net effect. The scope gives up no reference but those that
// it takes, so the release is the retain's, and not that of the owner on whom the promise rests.
//
// What it costs. One flow graph for a function that has a promise, and for each promise a walk over
// its scope. The walks share a budget that is linear in the function's size.
#include "analysis/identity.h"
#include "analysis/summary.h"
#include "pass/pass.h"

enum { VISITS_PER_SLOT = 64 };

typedef struct finder {
    tn_pass *pass;
    tn_flow flow;
    tn_identity identity;
    uint32_t *seen; // By node: the walk that was here last.
    uint32_t walk;
    int64_t *spare;  // By node: the references that the scope has taken when it gets there.
    bool *is_taken;  // By slot: another scope erases it.
    bool *is_stored; // By value: the function may put it in memory.
    int64_t budget;
} finder;

// The promise gives a pair: the object, and a token for the end.
typedef struct scope {
    tn_op *retain, *promise, *halves[2], *end, *release;
    const char *problem;
    const tn_op *cause;
} scope;

static bool refuse(scope *s, const tn_op *cause, const char *problem) {
    s->problem = problem;
    s->cause = cause;
    return false;
}

static uint32_t root_of(const finder *f, const tn_value *value) {
    return f->identity.root[value->index];
}

static bool is_idle(const tn_op *op) {
    return !tn_op_effects(op) && !op->regions && op->kind != TN_KIND_PROMISE && !op->label_count;
}

static bool find_retain(finder *f, scope *s) {
    for (tn_op *op = s->promise->previous; op && f->budget-- > 0; op = op->previous) {
        if (op->kind == TN_KIND_RETAIN && op->amount == 1 && !f->is_taken[op->index] &&
            root_of(f, tn_op_input(op, 0)) == root_of(f, tn_op_input(s->promise, 0))) {
            s->retain = op;
            return true;
        }
        if (op->kind != TN_KIND_RETAIN && !is_idle(op))
            return refuse(s, op,
                          "scope kept: something happens between the retain and the promise");
    }
    return refuse(s, NULL, "scope kept: no retain of the object comes before it in its block");
}

static bool find_halves(scope *s) {
    for (const tn_use *use = s->promise->results->uses; use; use = use->next) {
        tn_op *op = use->owner;
        uint32_t half =
            op->kind == TN_KIND_EXTRACT ? tn_text_number(tn_op_span(op, op->detail)) : TN_NONE;
        if (half < 2 && !s->halves[half])
            s->halves[half] = op;
        else if (use->mode != TN_MODE_DEBUG && !tn_op_is_count(op))
            return refuse(s, op, "scope kept: the promise has another use");
    }
    if (!s->halves[0] || !s->halves[1])
        return refuse(s, NULL, "scope kept: the object and the token are not both taken out");
    if ((s->promise->results->flags | s->halves[0]->results->flags | s->halves[1]->results->flags) &
        TN_VALUE_PINNED)
        return refuse(s, NULL, "scope kept: a name in it could also mean another value");
    for (const tn_use *use = s->halves[1]->results->uses; use; use = use->next) {
        if (use->owner->kind == TN_KIND_PROMISE_END && !s->end)
            s->end = use->owner;
        else if (use->mode != TN_MODE_DEBUG)
            return refuse(s, use->owner, "scope kept: the token has another use");
    }
    if (!s->end)
        return refuse(s, NULL, "scope kept: it never ends");
    for (const tn_use *use = s->end->result_count ? s->end->results->uses : NULL; use;
         use = use->next)
        if (use->mode != TN_MODE_DEBUG)
            return refuse(s, use->owner, "scope kept: the result of its end is used");
    return true;
}

// Whether `from` can run again before `other` does, looking forwards or backwards.
static tn_status repeats_alone(finder *f, uint32_t from, uint32_t other, bool backwards,
                               bool *out) {
    const tn_flow *flow = &f->flow;
    tn_indices work = {0};
    f->seen[other] = ++f->walk;
    TN_PUSH(flow->arena, work, from);
    while (work.count && !*out) {
        uint32_t node = TN_POP(work);
        TN_ROW (e, *(backwards ? &flow->in : &flow->out), node) {
            uint32_t next = backwards ? flow->edges.items[*e].from : flow->edges.items[*e].to;
            *out |= next == from || f->budget-- <= 0;
            if (f->seen[next] != f->walk)
                TN_PUSH(flow->arena, work, next);
            f->seen[next] = f->walk;
        }
    }
    return TN_OK;
}

static tn_status check_paths(finder *f, scope *s) {
    if (!tn_flow_has(&f->flow, s->end)) {
        refuse(s, s->end, "scope kept: its end is not certain to run");
        return TN_OK;
    }
    uint32_t start = f->flow.node_at[s->promise->index], end = f->flow.node_at[s->end->index];
    bool repeats = false;
    if (start == end)
        return TN_OK;
    TN_TRY(tn_flow_post_dominators(&f->flow));
    if (!tn_dominates(&f->flow.post_dominators, end, start)) {
        refuse(s, s->end, "scope kept: some path leaves it without passing its end");
        return TN_OK;
    }
    TN_TRY(repeats_alone(f, start, end, false, &repeats));
    TN_TRY(repeats_alone(f, end, start, true, &repeats));
    if (repeats)
        refuse(s, s->end, "scope kept: a loop may hold only one of its ends");
    return TN_OK;
}

static bool is_object(const finder *f, const scope *s, uint32_t value) {
    uint32_t root = f->identity.root[value];
    return root == root_of(f, tn_op_input(s->promise, 0)) ||
           root == root_of(f, s->promise->results) || root == root_of(f, s->halves[0]->results);
}

static bool can_close(const finder *f, const scope *s, const tn_op *op) {
    return op->kind == TN_KIND_RELEASE && op->amount == 1 && !f->is_taken[op->index] &&
           op->role->counting == s->retain->role->counting &&
           is_object(f, s, tn_op_input(op, 0)->index);
}

// Takes the earliest. Before the end the object is promised, so other releases do no harm there.
static bool find_release(finder *f, scope *s) {
    for (tn_op *op = s->end->previous;
         op && (is_idle(op) || op->kind == TN_KIND_RELEASE) && f->budget-- > 0; op = op->previous)
        s->release = can_close(f, s, op) ? op : s->release;
    tn_op *next = s->end->next;
    while (next && is_idle(next) && f->budget-- > 0)
        next = next->next;
    if (!s->release && next && can_close(f, s, next))
        s->release = next;
    return s->release ||
           refuse(s, s->end, "scope kept: no release of the object stands next to its end");
}

// The references to the object that `op` takes, less those that it may give up.
static int64_t gain_of(const finder *f, const scope *s, const tn_op *op) {
    const tn_counting *counting = s->retain->role->counting;
    bool renames = (op->kind == TN_KIND_SELECT || op->kind == TN_KIND_INSERT) &&
                   !is_object(f, s, op->results->index);
    int64_t gain = 0;
    if (op == s->halves[0] || op == s->halves[1])
        return 0;
    for (uint32_t i = 0; i < op->operand_count; i++) {
        tn_mode mode = tn_operand_mode(op, i);
        if (!is_object(f, s, tn_op_input(op, i)->index))
            continue;
        if (tn_op_is_count(op) && op->role->counting == counting)
            gain += op->kind == TN_KIND_RETAIN ? op->amount : -(int64_t)op->amount;
        else if (mode == TN_MODE_ARGUMENT)
            gain -= counting->arguments != TN_ARGUMENTS_HELD;
        else
            gain -= renames || mode > TN_MODE_BORROW;
    }
    return gain;
}

// A callee that asks whether some variable holds the only reference is for the promise to rule out,
// unless this function has filled one.
static bool may_read_count(const finder *f, const scope *s, const tn_op *op) {
    unsigned effects = tn_op_is_count(op) ? 0 : tn_op_effects(op);
    return effects & TN_EFFECT_OBSERVE ||
           (effects & TN_EFFECT_OPAQUE && !s->retain->role->counting->finalizers_hidden &&
            (op->kind != TN_KIND_CALL || f->is_stored[root_of(f, tn_op_input(s->promise, 0))]));
}

// Follows a node from `slot`. Returns whether the scope goes on after it.
static bool pass_through(finder *f, scope *s, uint32_t node, uint32_t slot, int64_t *spare) {
    for (; slot < f->flow.nodes.items[node].end; slot++) {
        const tn_op *op = f->flow.ops[slot];
        if (op == s->release)
            return false;
        if (f->budget-- <= 0)
            return refuse(s, NULL, "scope kept: the function has too many to follow");
        if (may_read_count(f, s, op))
            return refuse(s, op, "scope kept: this may read the object's count");
        if ((*spare += gain_of(f, s, op)) < 0)
            return refuse(s, op, "scope kept: this may give up the reference that the retain took");
    }
    return true;
}

static tn_status check_inside(finder *f, scope *s) {
    const tn_flow *flow = &f->flow;
    uint32_t start = flow->node_at[s->promise->index];
    tn_indices work = {0};
    f->walk++;
    f->spare[start] = 0;
    TN_PUSH(flow->arena, work, start);
    while (work.count && !s->problem) {
        uint32_t node = TN_POP(work);
        uint32_t before = node == start ? s->promise->index : flow->nodes.items[node].first;
        int64_t spare = f->spare[node];
        if (!pass_through(f, s, node, before + 1, &spare))
            continue;
        TN_ROW (e, flow->out, node) {
            const tn_edge *edge = &flow->edges.items[*e];
            int64_t left = spare;
            for (uint32_t i = 0; i < edge->transfer_count; i++)
                left -= edge->transfers[i].from != TN_NONE &&
                        is_object(f, s, edge->transfers[i].from) &&
                        !is_object(f, s, edge->transfers[i].to);
            if (left < 0 || (f->seen[edge->to] == f->walk && left != f->spare[edge->to]))
                refuse(s, tn_flow_last(flow, node), "scope kept: its counts depend on the path");
            else if (f->seen[edge->to] != f->walk)
                TN_PUSH(flow->arena, work, edge->to);
            f->seen[edge->to] = f->walk;
            f->spare[edge->to] = left;
        }
    }
    return TN_OK;
}

static void find_stored(finder *f) {
    for (uint32_t slot = 0; slot < f->flow.slot_count; slot++) {
        const tn_op *op = f->flow.ops[slot];
        for (uint32_t i = 0; op && i < op->operand_count; i++)
            f->is_stored[root_of(f, tn_op_input(op, i))] |= tn_use_stores(&op->operands[i]);
    }
}

static tn_status erase_scope(tn_pass *pass, const scope *s) {
    tn_value *object = tn_op_input(s->promise, 0);
    TN_TRY(tn_pass_remark(pass, TN_REMARK_PASSED, tn_op_position(s->promise), NULL,
                          "scope erased, with its retain and release"));
    pass->counters[TN_SCOPES_ERASED]++;
    pass->counters[TN_RETAINS_ERASED]++;
    pass->counters[TN_RELEASES_ERASED]++;
    TN_TRY(tn_op_remove(s->release));
    tn_op *const marks[] = {s->end, s->halves[1], s->halves[0], s->promise};
    for (size_t i = 0; i < TN_COUNT(marks); i++) {
        if (marks[i]->result_count) {
            TN_TRY(tn_erase_debug_uses(marks[i]->results));
            tn_value_replace_uses(marks[i]->results, object);
        }
        TN_TRY(tn_op_remove(marks[i]));
    }
    if (s->retain->result_count)
        tn_value_replace_uses(s->retain->results, tn_op_input(s->retain, 0));
    return tn_op_remove(s->retain);
}

tn_status tn_run_guaranteed(tn_pass *pass) {
    tn_function *function = pass->function;
    finder f = {.pass = pass};
    TN_VEC(scope) scopes = {0};
    if (!(function->kinds & 1U << TN_KIND_PROMISE))
        return TN_OK;
    TN_TRY(tn_flow_build(function, function->root->regions, &pass->scratch, &f.flow));
    if (f.flow.doubt)
        return TN_OK;
    TN_TRY(tn_identity_find(&f.flow, &f.identity));
    TN_NEW(&pass->scratch, f.seen, f.flow.nodes.count);
    TN_NEW(&pass->scratch, f.is_taken, f.flow.slot_count);
    TN_NEW(&pass->scratch, f.spare, f.flow.nodes.count);
    TN_NEW(&pass->scratch, f.is_stored, f.flow.values.count);
    find_stored(&f);
    f.budget = (int64_t)VISITS_PER_SLOT * f.flow.slot_count;
    for (uint32_t slot = 0; slot < f.flow.slot_count; slot++) {
        scope s = {.promise = f.flow.ops[slot]};
        if (!s.promise || s.promise->kind != TN_KIND_PROMISE)
            continue;
        if (find_retain(&f, &s) && find_halves(&s))
            TN_TRY(check_paths(&f, &s));
        if (!s.problem && find_release(&f, &s))
            TN_TRY(check_inside(&f, &s));
        if (s.problem) {
            TN_TRY(tn_pass_remark(pass, TN_REMARK_MISSED, tn_op_position(s.promise),
                                  s.cause ? tn_op_position(s.cause) : NULL, s.problem));
            continue;
        }
        f.is_taken[s.retain->index] = f.is_taken[s.release->index] = true;
        TN_PUSH(&pass->scratch, scopes, s);
    }
    TN_EACH (s, scopes)
        TN_TRY(erase_scope(pass, s));
    return TN_OK;
}
