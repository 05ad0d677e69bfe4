// Finds the failures whose leaks the program depends on.
//
//     %data = call @resize(%list, %n)     // TN_EFFECT_BREAK: after a failure %list has no data,
//     cond_br %data == null, ^fail, ^ok   // and its destructor would crash
//
//     store %record, %report              // TN_EFFECT_LEND: %record points into an array,
//     store %report, %status              // which must outlive the report
//
// An operation's hazard applies to each failing path that contains the operation, or that the
// operation can lead to. The exception is an operation whose result is tested at once. Past the
// test, the paths that go on are those on which it succeeded, so later failures do not get its
// hazard.
#include "pass/counts/plan.h"

static bool depends_on(const tn_op *user, const tn_op *op, int steps_left) {
    for (uint32_t i = 0; steps_left && i < user->operand_count; i++) {
        const tn_op *input = tn_value_op(tn_op_input(user, i));
        if (input == op || (input && input->kind != TN_KIND_PHI && tn_op_is_pure(input) &&
                            depends_on(input, op, steps_left - 1)))
            return true;
    }
    return false;
}

static bool is_tested_at_once(const tn_plan *plan, const tn_op *op) {
    enum { MAX_STEPS = 4 };
    const tn_flow *flow = &plan->flow;
    uint32_t node = flow->node_at[op->index];
    bool may_fail = false;
    TN_ROW (e, flow->out, node)
        may_fail |= plan->paths_from[flow->edges.items[*e].to].always_fail;
    return may_fail && depends_on(tn_flow_last(flow, node), op, MAX_STEPS);
}

// Adds each node's hazards to all the nodes that it reaches, or with `backwards`, that reach it.
static tn_status spread(const tn_flow *flow, uint8_t *hazards, bool backwards) {
    tn_indices work = {0};
    for (uint32_t node = 0; node < flow->nodes.count; node++)
        if (hazards[node])
            TN_PUSH(flow->arena, work, node);
    while (work.count) {
        uint32_t node = TN_POP(work);
        TN_ROW (e, *(backwards ? &flow->in : &flow->out), node) {
            uint32_t next = backwards ? flow->edges.items[*e].from : flow->edges.items[*e].to;
            if (hazards[node] & ~hazards[next])
                TN_PUSH(flow->arena, work, next);
            hazards[next] |= hazards[node];
        }
    }
    return TN_OK;
}

tn_status tn_find_hazards(tn_plan *plan) {
    const tn_flow *flow = &plan->flow;
    uint8_t *own, *behind, *ahead; // By node.
    TN_NEW(plan->arena, own, flow->nodes.count);
    TN_NEW(plan->arena, behind, flow->nodes.count);
    TN_NEW(plan->arena, ahead, flow->nodes.count);
    TN_NEW(plan->arena, plan->hazards, flow->edges.count);
    for (uint32_t position = 0; position < flow->position_count; position++) {
        const tn_op *op = flow->ops[position];
        uint8_t hazards = op ? tn_op_effects(op) & TN_EFFECTS_HAZARDS : 0;
        uint32_t node = flow->node_at[position];
        own[node] |= hazards;
        ahead[node] |= hazards;
        behind[node] |= hazards && !is_tested_at_once(plan, op) ? hazards : 0;
    }
    TN_TRY(spread(flow, behind, false));
    TN_TRY(spread(flow, ahead, true));
    for (uint32_t e = 0; e < flow->edges.count; e++) {
        const tn_edge *edge = &flow->edges.items[e];
        plan->hazards[e] = own[edge->from] | behind[edge->from] | ahead[edge->to];
    }
    return TN_OK;
}
