// The split pass: where only some paths need a count, splits its operand into two values, one for
// those paths and one for the rest. `refcount` can then erase the counts of the second value.
//
//     %s = phi [%argument, ^view], [%new, ^copy]
//     %lent = phi [%argument, ^view], [null, ^copy]     // new
//     %own = phi [null, ^view], [%new, ^copy]           // new
//     ...
//     if %lent: release %lent                           // these two replace `release %s`
//     if %own: release %own
//
// The pass looks for two shapes in loops. One is a phi that mixes held arguments with other
// objects, as above. The other is a retain and release around a branch, of which only some arms may
// release anything.
//
// Why it is sound. At any time one of the two halves is the old value and the other is null, so the
// same counts run. The old value is never stored or consumed, so no reference changes its name.
//
// What it costs. The live ranges of the refcount pass, a bounded number of walks over them, and a
// bounded number of new phis.
#include "ir/format.h"
#include "pass/counts/plan.h"

enum { MAX_PHIS = 32, MAX_INPUTS = 32, MAX_CANDIDATES = 8 };
enum { CHEAP, COSTLY, HALVES }; // `refcount` is expected to erase the counts of the first half.

// A value to split at the start of a node. From there on two phis, its halves, stand for it.
typedef struct halving {
    uint32_t value, node;
    // For each edge into the node, in order: whether the value goes to the cheap half. If NULL, the
    // value is a phi, and its held inputs go to the cheap half.
    const bool *is_cheap;
    tn_op *halves[HALVES];
} halving;

typedef struct split_count {
    tn_op *op;
    uint32_t halving;
} split_count;

typedef struct splitter {
    tn_plan *plan;
    TN_VEC(halving) halvings;
    TN_VEC(split_count) counts;
    uint32_t *halving_of; // By value, for a phi that is halved.
} splitter;

static bool can_split_count(const tn_op *op) {
    return tn_can_guard(op) && op->amount == 1 && !(op->result_count && op->results->uses) &&
           tn_type_of(op->function, tn_op_input(op, 0)).kind == TN_TYPE_POINTER;
}

static bool can_take_phis(const tn_flow *flow, uint32_t node) {
    return flow->nodes.items[node].opens_block && tn_row_size(&flow->in, node) <= MAX_INPUTS;
}

static bool is_in_loop(const tn_flow *flow, uint32_t position) {
    return flow->cycle[flow->node_at[position]] != TN_NONE;
}

// Whether the root's references only ever change at counts that can be split.
static bool is_only_counted(const tn_plan *plan, const tn_root *root) {
    for (uint32_t s = root->first_step; s < root->end_step; s++) {
        const tn_step *step = &plan->steps.items[s];
        if (step->kind == TN_STEP_COUNT
                ? !can_split_count(plan->flow.ops[step->position])
                : step->kind != TN_STEP_SEGMENT && step->kind != TN_STEP_EDGE &&
                      step->kind != TN_STEP_PHI)
            return false;
    }
    return true;
}

static bool is_phi(const tn_plan *plan, const tn_root *root) {
    return plan->points.items[root->first_point].is_phi;
}

// ---- Phis that mix held arguments with other objects

static bool is_worth_halving(const tn_plan *plan, const tn_web *web) {
    const tn_flow *flow = &plan->flow;
    bool retains_held = false, has_other = false, counts_phi = false;
    for (uint32_t r = web->first_root; r < web->end_root; r++) {
        const tn_root *root = &plan->roots.items[r];
        bool is_held = plan->is_held[root->value];
        if (is_phi(plan, root) &&
            (!is_only_counted(plan, root) || !can_take_phis(flow, tn_flow_home(flow, root->value))))
            return false;
        has_other |= !is_held && !is_phi(plan, root);
        for (uint32_t s = root->first_step; s < root->end_step; s++) {
            const tn_step *step = &plan->steps.items[s];
            if (step->kind != TN_STEP_COUNT || !is_in_loop(flow, step->position))
                continue;
            retains_held |= is_held && step->delta > 0;
            counts_phi |= is_phi(plan, root);
        }
    }
    return retains_held && has_other && counts_phi;
}

static tn_status halve_phis(splitter *s, const tn_web *web) {
    const tn_plan *plan = s->plan;
    if (s->halvings.count + (web->end_root - web->first_root) > MAX_PHIS ||
        !is_worth_halving(plan, web))
        return TN_OK;
    for (uint32_t r = web->first_root; r < web->end_root; r++) {
        const tn_root *root = &plan->roots.items[r];
        if (!is_phi(plan, root))
            continue;
        s->halving_of[root->value] = s->halvings.count;
        for (uint32_t i = root->first_step; i < root->end_step; i++)
            if (plan->steps.items[i].kind == TN_STEP_COUNT)
                TN_PUSH(plan->arena, s->counts,
                        (split_count){plan->flow.ops[plan->steps.items[i].position],
                                      s->halvings.count});
        TN_PUSH(plan->arena, s->halvings,
                (halving){root->value, tn_flow_home(&plan->flow, root->value)});
    }
    return TN_OK;
}

// ---- A pair that only some arms of a branch need

// The states of the paths to a point, as bits: the root is not retained; it is retained, and
// nothing since may have released; it is retained, and something since may have released.
enum { UNRETAINED = 1, RETAIN_UNNEEDED = 2, RETAIN_NEEDED = 4 };

static bool may_release(const tn_step *step) {
    return step->marks &
           (TN_MARK_MAY_RELEASE | TN_MARK_ERASABLE_RELEASE | TN_MARK_OBSERVE | TN_MARK_UNWIND);
}

// Fills in `states`, indexed by point from the root's first. False if a few sweeps are not enough.
static bool find_states(const tn_plan *plan, const tn_root *root, uint8_t *states) {
    enum { MAX_SWEEPS = 4 };
    bool changed = true;
    states[0] = UNRETAINED;
    for (int sweep = 0; sweep < MAX_SWEEPS && changed; sweep++) {
        changed = false;
        for (uint32_t s = root->first_step; s < root->end_step; s++) {
            const tn_step *step = &plan->steps.items[s];
            unsigned state = states[step->from - root->first_point];
            if (step->to < root->first_point)
                continue;
            if (step->kind == TN_STEP_COUNT)
                state = step->delta > 0 ? RETAIN_UNNEEDED : UNRETAINED;
            else if (state & RETAIN_UNNEEDED && may_release(step))
                state = (state & UNRETAINED) | RETAIN_NEEDED;
            changed |= state & ~states[step->to - root->first_point];
            states[step->to - root->first_point] |= (uint8_t)state;
        }
    }
    return !changed;
}

// Whether the live range from `node` on is entered only through `node`, has no retain, and has
// nothing that may release before the root's own release. Paths that fail may release.
static bool ends_safely(const tn_plan *plan, const tn_root *root, const uint8_t *states,
                        uint32_t node) {
    const tn_flow *flow = &plan->flow;
    for (uint32_t s = root->first_step; s < root->end_step; s++) {
        const tn_step *step = &plan->steps.items[s];
        uint32_t here = flow->node_at[plan->points.items[step->from].position - 1];
        if (!tn_dominates(&flow->dominators, node, here))
            continue;
        if (step->delta > 0 || (states[step->from - root->first_point] & RETAIN_UNNEEDED &&
                                may_release(step) && !plan->paths_from[here].always_fail))
            return false;
        uint32_t next = step->kind == TN_STEP_EDGE ? flow->edges.items[step->edge].to : here;
        if (next != here && step->to >= root->first_point &&
            (next == node || !tn_dominates(&flow->dominators, node, next)))
            return false;
    }
    return true;
}

static tn_status halve_at(splitter *s, const tn_root *root, const uint8_t *states, uint32_t node) {
    const tn_plan *plan = s->plan;
    const tn_flow *flow = &plan->flow;
    const uint32_t *edges = flow->in.targets + flow->in.first[node];
    bool *is_cheap, has_cheap = false;
    TN_NEW(plan->arena, is_cheap, tn_row_size(&flow->in, node));
    for (uint32_t i = root->first_step; i < root->end_step; i++) {
        const tn_step *step = &plan->steps.items[i];
        if (step->kind != TN_STEP_EDGE || flow->edges.items[step->edge].to != node)
            continue;
        for (uint32_t place = 0; place < tn_row_size(&flow->in, node); place++)
            if (edges[place] == step->edge)
                has_cheap |= is_cheap[place] =
                    states[step->from - root->first_point] == RETAIN_UNNEEDED;
    }
    if (!has_cheap)
        return TN_OK;
    for (uint32_t i = root->first_step; i < root->end_step; i++) {
        const tn_step *step = &plan->steps.items[i];
        if (step->kind == TN_STEP_COUNT &&
            tn_dominates(&flow->dominators, node, flow->node_at[step->position]))
            TN_PUSH(plan->arena, s->counts,
                    (split_count){flow->ops[step->position], s->halvings.count});
    }
    TN_PUSH(plan->arena, s->halvings, (halving){root->value, node, is_cheap});
    return TN_OK;
}

// Takes the first node at which paths that needed the retain meet paths that did not.
static tn_status halve_pair(splitter *s, const tn_root *root) {
    const tn_plan *plan = s->plan;
    const tn_flow *flow = &plan->flow;
    const tn_op *retain = plan->webs.items[root->web].retain;
    uint8_t *states;
    if (s->halvings.count == MAX_PHIS || plan->is_held[root->value] || is_phi(plan, root) ||
        !root->takes_retain || !is_in_loop(flow, retain->index) || !is_only_counted(plan, root))
        return TN_OK;
    TN_NEW(plan->arena, states, root->end_point - root->first_point);
    if (!find_states(plan, root, states))
        return TN_OK;
    for (uint32_t p = root->first_point, tried = 0; p < root->end_point && tried < MAX_CANDIDATES;
         p++) {
        const tn_point *point = &plan->points.items[p];
        uint32_t node = flow->node_at[point->position - 1];
        if (states[p - root->first_point] != (RETAIN_UNNEEDED | RETAIN_NEEDED) ||
            point->to_release != 1 || point->position != flow->nodes.items[node].first + 1 ||
            !is_in_loop(flow, point->position - 1) || !can_take_phis(flow, node))
            continue;
        if (ends_safely(plan, root, states, node))
            return halve_at(s, root, states, node);
        tried++;
    }
    return TN_OK;
}

// ---- The edit

// The input of one half on the node's incoming edge number `place`. NULL stands for a null pointer.
static tn_value *input_of(const splitter *s, const halving *h, int half, uint32_t place) {
    const tn_plan *plan = s->plan;
    const tn_flow *flow = &plan->flow;
    if (h->is_cheap)
        return h->is_cheap[place] == (half == CHEAP) ? flow->values.items[h->value].value : NULL;
    const tn_edge *edge = &flow->edges.items[flow->in.targets[flow->in.first[h->node] + place]];
    uint32_t input = plan->identity.root[edge->transfers[flow->values.items[h->value].phi].from];
    tn_value *value = flow->values.items[input].value;
    if (s->halving_of[input] != TN_NONE)
        return s->halvings.items[s->halving_of[input]].halves[half]->results;
    return value->flags & TN_VALUE_NULL || plan->is_held[input] != (half == CHEAP) ? NULL : value;
}

static tn_status fill_phi(const splitter *s, const halving *h, int half) {
    const tn_flow *flow = &s->plan->flow;
    tn_op *phi = h->halves[half];
    for (uint32_t place = 0; place < tn_row_size(&flow->in, h->node); place++) {
        const tn_edge *edge = &flow->edges.items[flow->in.targets[flow->in.first[h->node] + place]];
        tn_value *input = input_of(s, h, half, place);
        for (uint32_t i = 0; input && i < phi->label_count; i++)
            if (phi->labels[i].value->block == flow->nodes.items[edge->from].block)
                TN_TRY(tn_edit_set_operand(&phi->operands[i], input));
    }
    return TN_OK;
}

static tn_status replace_count(tn_pass *pass, tn_op *count, const halving *h) {
    for (int half = CHEAP; half < HALVES; half++) {
        tn_value *value = h->halves[half]->results, *is_null;
        tn_op *copy;
        TN_TRY(tn_build_compute(tn_before(count), TN_IS_SAME, value, NULL, 0, &is_null));
        TN_TRY(tn_build_count(tn_before(count), count, value, &copy));
        TN_TRY(tn_edit_guard(copy, is_null, NULL, &(tn_place){0}));
    }
    TN_TRY(TN_REMARK(pass, TN_REASON_COUNT_SPLIT, count));
    return tn_edit_erase(count);
}

static tn_status carry_out(const splitter *s) {
    TN_EACH (h, s->halvings)
        for (int half = CHEAP; half < HALVES; half++)
            TN_TRY(tn_build_phi(s->plan->flow.nodes.items[h->node].block, &h->halves[half]));
    TN_EACH (h, s->halvings)
        for (int half = CHEAP; half < HALVES; half++)
            TN_TRY(fill_phi(s, h, half));
    TN_EACH (count, s->counts)
        TN_TRY(replace_count(s->plan->pass, count->op, &s->halvings.items[count->halving]));
    return TN_OK;
}

tn_status tn_run_split(tn_pass *pass) {
    tn_function *function = pass->function;
    const tn_op *retain = function->has.kinds & 1U << TN_KIND_RETAIN ? function->root : NULL;
    while (retain && retain->kind != TN_KIND_RETAIN)
        retain = tn_walk_next(retain);
    if (!retain || !function->module->format->has_phis || function->traits.is_unoptimised)
        return TN_OK;
    const tn_counting *runtime = retain->role->counting;
    tn_plan plan;
    splitter s = {&plan};
    TN_TRY(tn_plan_start(pass, pass->function->root->regions, runtime, &plan));
    if (plan.flow.doubt || plan.flow.suspends || plan.flow.is_rigid)
        return TN_OK;
    TN_TRY(tn_find_references(&plan));
    TN_TRY(tn_flow_cycles(&plan.flow));
    TN_TRY(tn_flow_dominators(&plan.flow));
    TN_NEW_NONE(plan.arena, s.halving_of, plan.flow.values.count);
    TN_EACH (web, plan.webs)
        if (!web->skip_reason)
            TN_TRY(web->end_root == web->first_root + 1
                       ? halve_pair(&s, &plan.roots.items[web->first_root])
                       : halve_phis(&s, web));
    return carry_out(&s);
}
