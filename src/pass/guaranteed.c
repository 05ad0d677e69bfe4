// The guaranteed pass: erases a scope in which an object is guaranteed to live, and the retain and
// release around the scope.
//
// Why it is sound. Between the retain and the scope's begin, nothing has an effect but other
// retains. The object is guaranteed to live until the scope's end. If the release follows the end,
// nothing between them has an effect. The begin and the end run equally often, so each path keeps
// its net effect. The scope gives up only references that it takes itself. So the release matches
// the retain, and does not give up the reference of the owner that guarantees the object's life.
//
// What it costs. One flow graph for a function that has a scope, and a walk over each scope. The
// walks share a budget that is linear in the function's size.
#include "analysis/escape/aliases.h"
#include "analysis/summary.h"
#include "pass/pass.h"

enum { VISITS_PER_POSITION = 64 };

typedef struct finder {
    tn_pass *pass;
    tn_flow flow;
    tn_identity identity;
    uint32_t *seen; // By node: the walk that was here last.
    uint32_t walk;
    int64_t *spare;        // By node: the references that the scope has taken on entry to it.
    bool *is_taken;        // By position: the count is erased with another scope.
    uint32_t *alias_class; // By root: equal for roots that are computed from each other.
    bool *is_stored;       // By alias class: the function may put a member in memory.
    int64_t budget;
} finder;

// The scope's begin gives a pair: the object, and a token for the scope's end. `halves` are the
// operations that extract the two.
typedef struct scope {
    tn_op *retain, *begin, *halves[2], *end, *release;
    tn_reason problem;
    const tn_op *cause;
} scope;

static bool refuse(scope *s, const tn_op *cause, tn_reason problem) {
    s->problem = problem;
    s->cause = cause;
    return false;
}

static uint32_t root_of(const finder *f, const tn_value *value) {
    return f->identity.root[value->index];
}

static bool is_idle(const tn_op *op) {
    return !tn_op_effects(op) && !op->regions && op->kind != TN_KIND_SCOPE_BEGIN &&
           !op->label_count;
}

static bool find_retain(finder *f, scope *s) {
    for (tn_op *op = s->begin->previous; op && f->budget-- > 0; op = op->previous) {
        if (op->kind == TN_KIND_RETAIN && op->amount == 1 && !f->is_taken[op->index] &&
            root_of(f, tn_op_input(op, 0)) == root_of(f, tn_op_input(s->begin, 0))) {
            s->retain = op;
            return true;
        }
        if (op->kind != TN_KIND_RETAIN && !is_idle(op))
            return refuse(s, op, TN_REASON_SCOPE_NOT_AT_RETAIN);
    }
    return refuse(s, NULL, TN_REASON_SCOPE_WITHOUT_RETAIN);
}

static bool find_halves(const finder *f, scope *s) {
    for (const tn_use *use = s->begin->results->uses; use; use = use->next) {
        tn_op *op = use->owner;
        uint32_t half = op->kind == TN_KIND_EXTRACT && tn_field_depth(op->field) == 1
                            ? tn_field_index(op->field, 0)
                            : TN_NONE;
        if (half < 2 && !s->halves[half] && tn_flow_has(&f->flow, op))
            s->halves[half] = op;
        else if (use->mode != TN_MODE_DEBUG && !op->count.takes_any_type)
            return refuse(s, op, TN_REASON_SCOPE_START_USED);
    }
    if (!s->halves[0] || !s->halves[1])
        return refuse(s, NULL, TN_REASON_SCOPE_NOT_UNPACKED);
    if ((s->begin->results->flags | s->halves[0]->results->flags | s->halves[1]->results->flags) &
        TN_VALUE_PINNED)
        return refuse(s, NULL, TN_REASON_SCOPE_NAME_AMBIGUOUS);
    for (const tn_use *use = s->halves[1]->results->uses; use; use = use->next) {
        if (use->owner->kind == TN_KIND_SCOPE_END && !s->end)
            s->end = use->owner;
        else if (use->mode != TN_MODE_DEBUG)
            return refuse(s, use->owner, TN_REASON_SCOPE_TOKEN_USED);
    }
    if (!s->end)
        return refuse(s, NULL, TN_REASON_SCOPE_WITHOUT_END);
    for (const tn_use *use = s->end->result_count ? s->end->results->uses : NULL; use;
         use = use->next)
        if (use->mode != TN_MODE_DEBUG)
            return refuse(s, use->owner, TN_REASON_SCOPE_END_USED);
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
        refuse(s, s->end, TN_REASON_SCOPE_END_UNCERTAIN);
        return TN_OK;
    }
    uint32_t start = f->flow.node_at[s->begin->index], end = f->flow.node_at[s->end->index];
    bool repeats = false;
    if (start == end)
        return TN_OK;
    TN_TRY(tn_flow_post_dominators(&f->flow));
    if (!tn_dominates(&f->flow.post_dominators, end, start)) {
        refuse(s, s->end, TN_REASON_SCOPE_END_BYPASSED);
        return TN_OK;
    }
    TN_TRY(repeats_alone(f, start, end, false, &repeats));
    TN_TRY(repeats_alone(f, end, start, true, &repeats));
    if (repeats)
        refuse(s, s->end, TN_REASON_SCOPE_CUT_BY_LOOP);
    return TN_OK;
}

static bool is_object(const finder *f, const scope *s, const tn_value *value) {
    uint32_t root = root_of(f, value);
    return root == root_of(f, tn_op_input(s->begin, 0)) || root == root_of(f, s->begin->results) ||
           root == root_of(f, s->halves[0]->results);
}

static bool can_close(const finder *f, const scope *s, const tn_op *op) {
    return op->kind == TN_KIND_RELEASE && op->amount == 1 && !op->label_count &&
           !f->is_taken[op->index] && op->role->counting == s->retain->role->counting &&
           is_object(f, s, tn_op_input(op, 0));
}

// Finds the release next to the scope's end, and takes the earliest. Before the end, other releases
// may come between: the object is guaranteed to live there, so they cannot free it.
static bool find_release(finder *f, scope *s) {
    for (tn_op *op = s->end->previous;
         op && (is_idle(op) || op->kind == TN_KIND_RELEASE) && f->budget-- > 0; op = op->previous)
        s->release = can_close(f, s, op) ? op : s->release;
    tn_op *next = s->end->next;
    while (next && is_idle(next) && f->budget-- > 0)
        next = next->next;
    if (!s->release && next && can_close(f, s, next))
        s->release = next;
    return s->release || refuse(s, s->end, TN_REASON_SCOPE_WITHOUT_RELEASE);
}

// ---- What happens between the retain and the release

static tn_status find_alias_classes(finder *f) {
    tn_aliases aliases;
    TN_TRY(tn_aliases_find(&f->flow, &f->identity, TN_TO_VALUES, &aliases));
    TN_TRY(tn_alias_classes(&aliases, &f->alias_class));
    TN_NEW(f->flow.arena, f->is_stored, f->flow.values.count);
    TN_EACH (root, aliases.stored)
        f->is_stored[f->alias_class[*root]] = true;
    return TN_OK;
}

static uint32_t class_of(const finder *f, const tn_value *value) {
    return f->alias_class[root_of(f, value)];
}

static bool may_be_object(const finder *f, const scope *s, const tn_value *value) {
    return class_of(f, value) == class_of(f, s->begin->results);
}

static bool only_renames(const tn_use *use) {
    bool may_take = use->mode > TN_MODE_BORROW && use->mode != TN_MODE_CAPTURE;
    return use->owner->kind == TN_KIND_SCOPE_BEGIN || (tn_routes_to_results(use) && !may_take);
}

// The references to the object that `op` certainly takes, less those that it may give up.
static int64_t gain_of(const finder *f, const scope *s, const tn_op *op) {
    const tn_counting *counting = s->retain->role->counting;
    int64_t gain = 0;
    for (uint32_t i = 0; i < op->operand_count && op->kind != TN_KIND_SCOPE_END; i++) {
        const tn_value *value = tn_op_input(op, i);
        tn_mode mode = tn_operand_mode(op, i);
        if (!may_be_object(f, s, value) || only_renames(&op->operands[i]))
            continue;
        if (op->kind == TN_KIND_RELEASE)
            gain -= op->amount;
        else if (op->kind == TN_KIND_RETAIN)
            gain += op->role->counting == counting && is_object(f, s, value) ? op->amount : 0;
        else if (mode == TN_MODE_ARGUMENT)
            gain -= counting->arguments != TN_ARGUMENTS_HELD;
        else
            gain -= mode > TN_MODE_BORROW;
    }
    return gain;
}

// Checks a node from `position` on. Returns false at the scope's release, or on a problem.
static bool pass_through(finder *f, scope *s, uint32_t node, uint32_t position, int64_t *spare) {
    for (; position < f->flow.nodes.items[node].end; position++) {
        const tn_op *op = f->flow.ops[position];
        unsigned effects = tn_op_is_count(op) ? 0 : tn_op_effects(op);
        if (op == s->release)
            return false;
        if (f->budget-- <= 0)
            return refuse(s, NULL, TN_REASON_TOO_MANY_SCOPES);
        if (op->kind == TN_KIND_SCOPE_BEGIN && op != s->begin && may_be_object(f, s, op->results))
            return refuse(s, op, TN_REASON_SCOPE_NEEDED_BY_OTHER);
        if (effects & TN_EFFECT_UNWIND && !s->retain->role->counting->never_unwinds)
            return refuse(s, op, TN_REASON_SCOPE_LEFT_BY_EXCEPTION);
        // The scope's guarantee rules out that a callee depends on the count. The exception is an
        // object that this function may store, and so put within the callee's reach.
        if (effects & TN_EFFECT_OBSERVE ||
            (effects & TN_EFFECT_OPAQUE &&
             (op->kind != TN_KIND_CALL || f->is_stored[class_of(f, s->begin->results)])))
            return refuse(s, op, TN_REASON_SCOPE_COUNT_READ);
        if ((*spare += gain_of(f, s, op)) < 0)
            return refuse(s, op, TN_REASON_SCOPE_REFERENCE_LOST);
    }
    return true;
}

static tn_status check_inside(finder *f, scope *s) {
    const tn_flow *flow = &f->flow;
    uint32_t start = flow->node_at[s->retain->index], end = flow->node_at[s->end->index];
    tn_indices work = {0};
    TN_TRY(tn_flow_post_dominators(&f->flow));
    f->walk++;
    f->spare[start] = 0;
    TN_PUSH(flow->arena, work, start);
    while (work.count && !s->problem) {
        uint32_t node = TN_POP(work);
        uint32_t before = node == start ? s->retain->index : flow->nodes.items[node].first;
        int64_t spare = f->spare[node];
        if (!pass_through(f, s, node, before + 1, &spare))
            continue;
        TN_ROW (e, flow->out, node) {
            uint32_t next = flow->edges.items[*e].to;
            if (!tn_dominates(&flow->post_dominators, end, next))
                refuse(s, tn_flow_last(flow, node), TN_REASON_SCOPE_PATH_WITHOUT_END);
            else if (f->seen[next] != f->walk)
                TN_PUSH(flow->arena, work, next);
            else if (spare != f->spare[next])
                refuse(s, tn_flow_last(flow, node), TN_REASON_SCOPE_COUNTS_VARY);
            f->seen[next] = f->walk;
            f->spare[next] = spare;
        }
    }
    return TN_OK;
}

// ---- The edit

static tn_status erase_scope(tn_pass *pass, const scope *s) {
    tn_value *object = tn_op_input(s->begin, 0);
    TN_TRY(TN_REMARK(pass, TN_REASON_SCOPE_ERASED, s->begin));
    pass->counters[TN_SCOPES_ERASED]++;
    pass->counters[TN_RETAINS_ERASED]++;
    pass->counters[TN_RELEASES_ERASED]++;
    TN_TRY(tn_edit_erase(s->release));
    tn_op *const marks[] = {s->end, s->halves[1], s->halves[0], s->begin};
    for (size_t i = 0; i < TN_COUNT(marks); i++) {
        if (marks[i]->result_count) {
            TN_TRY(tn_edit_erase_debug_uses(marks[i]->results));
            TN_TRY(tn_edit_replace(pass->function, marks[i]->results, object));
        }
        TN_TRY(tn_edit_erase(marks[i]));
    }
    if (s->retain->gives.alias == TN_ALIASES_OPERAND)
        TN_TRY(tn_edit_replace(pass->function, s->retain->results, tn_op_input(s->retain, 0)));
    return tn_edit_erase(s->retain);
}

tn_status tn_run_guaranteed(tn_pass *pass) {
    tn_function *function = pass->function;
    finder f = {.pass = pass};
    TN_VEC(scope) scopes = {0};
    if (!(function->has.kinds & 1U << TN_KIND_SCOPE_BEGIN))
        return TN_OK;
    TN_TRY(tn_flow_build(function, function->root->regions, &pass->scratch, &f.flow));
    if (f.flow.doubt)
        return TN_OK;
    TN_TRY(tn_identity_find(&f.flow, &f.identity));
    TN_NEW(&pass->scratch, f.seen, f.flow.nodes.count);
    TN_NEW(&pass->scratch, f.is_taken, f.flow.position_count);
    TN_NEW(&pass->scratch, f.spare, f.flow.nodes.count);
    TN_TRY(find_alias_classes(&f));
    f.budget = (int64_t)VISITS_PER_POSITION * f.flow.position_count;
    for (uint32_t position = 0; position < f.flow.position_count; position++) {
        scope s = {.begin = f.flow.ops[position]};
        if (!s.begin || s.begin->kind != TN_KIND_SCOPE_BEGIN)
            continue;
        if (find_retain(&f, &s) && find_halves(&f, &s))
            TN_TRY(check_paths(&f, &s));
        if (!s.problem && find_release(&f, &s))
            TN_TRY(check_inside(&f, &s));
        if (s.problem) {
            TN_TRY(TN_REMARK(pass, s.problem, s.begin, s.cause));
            continue;
        }
        f.is_taken[s.retain->index] = f.is_taken[s.release->index] = true;
        TN_PUSH(&pass->scratch, scopes, s);
    }
    TN_EACH (s, scopes)
        TN_TRY(erase_scope(pass, s));
    return TN_OK;
}
