#include "analysis/summary.h"

// ---- Effects

static unsigned effects_of(const tn_function *function, bool ignores_releases) {
    unsigned effects = function->doubt ? TN_EFFECTS_UNKNOWN | TN_EFFECT_UNWIND : 0;
    for (const tn_op *op = function->root; (op = tn_walk_next(op));) {
        if (op->kind == TN_KIND_RELEASE)
            effects |= ignores_releases ? 0 : TN_EFFECT_RELEASE | TN_EFFECT_USE;
        else
            effects |= tn_op_effects(op);
        for (uint32_t i = 0; !(effects & TN_EFFECT_USE) && i < op->operand_count; i++)
            effects |= op->operands[i].mode == TN_MODE_BORROW ? TN_EFFECT_USE : 0;
    }
    return effects;
}

// ---- Parameters

static tn_status need_flow(tn_flow *flow) {
    tn_function *function = flow->function;
    return flow->region ? TN_OK
                        : tn_flow_build(function, function->root->regions, flow->arena, flow);
}

// Whether `op` runs exactly once in every call of its function that returns.
static tn_status runs_once(tn_flow *flow, const tn_op *op, bool *out) {
    TN_TRY(need_flow(flow));
    *out = false;
    if (flow->doubt || flow->suspends || !tn_flow_has(flow, op) ||
        op->function->summary.effects & TN_EFFECT_UNWIND)
        return TN_OK;
    TN_TRY(tn_flow_post_dominators(flow));
    TN_TRY(tn_flow_cycles(flow));
    uint32_t node = flow->node_at[op->index];
    *out = flow->cycle[node] == TN_NONE && tn_dominates(&flow->post_dominators, node, 0);
    return TN_OK;
}

// Finds whether anything but the one operation at `*taker` does more than borrow the parameter, or
// pass it on to a function of which only the convention is known.
static tn_status examine(const tn_value *parameter, tn_arena *scratch, const tn_op **taker,
                         bool *captured, bool *passed) {
    TN_VEC(const tn_value *) work = {0};
    TN_PUSH(scratch, work, parameter);
    while (work.count && !*captured) {
        const tn_value *value = TN_POP(work);
        *captured = value->flags & TN_VALUE_PINNED;
        for (const tn_use *use = value->uses; use && !*captured; use = use->next) {
            const tn_op *op = use->owner;
            tn_mode mode = tn_operand_mode(op, (uint32_t)tn_use_index(use));
            if (op->flags & TN_OP_FORWARDS && use == op->operands)
                TN_PUSH(scratch, work, op->results);
            if (mode == TN_MODE_FORWARD)
                *captured = op->kind != TN_KIND_PLAIN && op->kind != TN_KIND_CALL &&
                            op->kind != TN_KIND_EQUAL && op->kind != TN_KIND_UNEQUAL;
            else if (!*taker && ((mode == TN_MODE_CONSUME && op->kind != TN_KIND_RETURN) ||
                                 (op->kind == TN_KIND_RELEASE && op->amount == 1)))
                *taker = op;
            else if (mode == TN_MODE_ARGUMENT)
                *passed = true;
            else
                *captured = mode > TN_MODE_BORROW;
        }
    }
    return TN_OK;
}

static bool is_only_counted_and_lent(const tn_value *parameter) {
    for (const tn_use *use = parameter->uses; use; use = use->next)
        if (!tn_op_is_count(use->owner) && use->mode != TN_MODE_BORROW &&
            use->mode != TN_MODE_MAY_CONSUME && use->mode != TN_MODE_DEBUG)
            return false;
    return !(parameter->flags & TN_VALUE_PINNED);
}

// A parameter is either lent or given, on all paths alike. It is given if some path releases it
// before any retain.
static tn_status is_given(tn_flow *flow, const tn_value *parameter, bool *out) {
    bool *is_reached;
    tn_indices work = {0};
    TN_TRY(need_flow(flow));
    if (flow->doubt || !is_only_counted_and_lent(parameter))
        return TN_OK;
    TN_NEW(flow->arena, is_reached, flow->nodes.count);
    TN_PUSH(flow->arena, work, 0);
    while (work.count && !*out) {
        uint32_t index = TN_POP(work);
        const tn_op *op = flow->nodes.items[index].start, *stop = flow->nodes.items[index].stop;
        while (op != stop && !(tn_op_is_count(op) && tn_op_input(op, 0) == parameter))
            op = op->next;
        *out = op != stop && op->kind == TN_KIND_RELEASE;
        TN_ROW (e, flow->out, index) {
            uint32_t next = flow->edges.items[*e].to;
            if (op == stop && !is_reached[next]) {
                is_reached[next] = true;
                TN_PUSH(flow->arena, work, next);
            }
        }
    }
    return TN_OK;
}

static tn_status update_modes(tn_function *function, bool is_recursive, tn_arena *scratch,
                              bool *changed) {
    enum { MAX_LENT = 32 }; // Each takes a walk through the function.
    const tn_block *entry = function->root->regions->first;
    tn_flow flow = {.function = function, .arena = scratch};
    for (uint32_t i = 0; i < function->summary.parameter_count; i++) {
        const tn_op *taker = NULL;
        bool captured = function->doubt != NULL, consumed = false, passed = false;
        TN_TRY(examine(&entry->arguments[i], scratch, &taker, &captured, &passed));
        if (taker && !captured && !passed && !is_recursive)
            TN_TRY(runs_once(&flow, taker, &consumed));
        if (!consumed && !function->doubt && i < MAX_LENT &&
            entry->arguments[i].flags & TN_VALUE_LENT)
            TN_TRY(is_given(&flow, &entry->arguments[i], &consumed));
        uint8_t mode = consumed            ? TN_MODE_CONSUME
                       : captured || taker ? TN_MODE_CAPTURE
                       : passed            ? TN_MODE_ARGUMENT
                                           : TN_MODE_BORROW;
        *changed |= mode != function->summary.modes[i];
        function->summary.modes[i] = mode;
    }
    return TN_OK;
}

tn_status tn_summarise(const tn_functions *group, bool is_recursive, bool ignores_releases,
                       tn_arena *keep, tn_arena *scratch) {
    enum { MAX_ROUNDS = 8 };
    unsigned effects = 0;
    TN_EACH (member, *group) {
        tn_summary *summary = &(*member)->summary;
        summary->effects = 0;
        summary->parameter_count = (*member)->root->regions->first->argument_count;
        TN_NEW(keep, summary->modes, summary->parameter_count);
        memset(summary->modes, TN_MODE_BORROW, summary->parameter_count);
    }
    TN_EACH (member, *group)
        effects |= effects_of(*member, ignores_releases);
    TN_EACH (member, *group)
        (*member)->summary.effects = (uint8_t)effects;

    bool changed = true;
    for (int round = 0; changed && round < MAX_ROUNDS; round++) {
        changed = false;
        TN_EACH (member, *group) {
            tn_arena_mark mark = tn_arena_save(scratch);
            TN_TRY(update_modes(*member, is_recursive, scratch, &changed));
            tn_arena_rewind(scratch, mark);
        }
        changed &= is_recursive;
    }
    TN_EACH (member, *group)
        if (changed)
            memset((*member)->summary.modes, TN_MODE_CAPTURE, (*member)->summary.parameter_count);
    return TN_OK;
}
