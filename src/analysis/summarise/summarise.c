#include "analysis/summarise/summarise.h"
#include "analysis/escape/routes.h"
#include "analysis/summarise/returned.h"

// ---- Effects

static unsigned effects_of(const tn_function *function, bool ignores_releases) {
    unsigned effects =
        function->doubt ? TN_EFFECTS_UNKNOWN | TN_EFFECT_UNWIND | TN_EFFECTS_HAZARDS : 0;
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

// What is done with a parameter beyond borrowing it.
typedef struct handling {
    const tn_op *taker; // The first operation that takes one reference.
    bool is_passed;     // It goes to a function of which only the convention is known.
    bool is_captured;   // Anything else.
} handling;

static handling handling_of(const tn_trail *trail) {
    handling found = {0};
    TN_EACH (value, trail->values)
        found.is_captured |= ((*value)->flags & TN_VALUE_PINNED) != 0;
    for (uint32_t i = 0; i < trail->uses.count && !found.is_captured; i++) {
        const tn_use *use = trail->uses.items[i];
        const tn_op *op = use->owner;
        tn_mode mode = tn_operand_mode(op, (uint32_t)tn_use_index(use));
        bool takes_one = (mode == TN_MODE_CONSUME && op->kind != TN_KIND_RETURN) ||
                         (op->kind == TN_KIND_RELEASE && op->amount == 1);
        if (mode == TN_MODE_FORWARD)
            found.is_captured = op->kind != TN_KIND_PLAIN && op->kind != TN_KIND_CALL &&
                                tn_routes_of(use) & ~TN_TO_DEPENDENT;
        else if (takes_one && !found.taker)
            found.taker = op;
        else if (mode == TN_MODE_ARGUMENT)
            found.is_passed = true;
        else
            found.is_captured = mode > TN_MODE_BORROW;
    }
    return found;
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
    tn_summary *summary = &function->summary;
    tn_trail trail;
    TN_TRY(tn_trail_make(function, scratch, &trail));
    for (uint32_t i = 0; i < summary->parameter_count; i++) {
        if (tn_is_borrowed(function, i))
            continue;
        handling found = {.is_captured = true};
        bool consumed = false;
        if (!function->doubt) {
            TN_TRY(tn_follow(&trail, &entry->arguments[i], TN_TO_CAST));
            found = handling_of(&trail);
        }
        if (found.taker && !found.is_captured && !found.is_passed && !is_recursive)
            TN_TRY(runs_once(&flow, found.taker, &consumed));
        if (!consumed && !function->doubt && i < MAX_LENT &&
            entry->arguments[i].flags & TN_VALUE_LENT)
            TN_TRY(is_given(&flow, &entry->arguments[i], &consumed));
        uint8_t mode = consumed                           ? TN_MODE_CONSUME
                       : found.is_captured || found.taker ? TN_MODE_CAPTURE
                       : found.is_passed                  ? TN_MODE_ARGUMENT
                                                          : TN_MODE_BORROW;
        *changed |= mode != summary->modes[i];
        summary->modes[i] = mode;
    }
    return TN_OK;
}

tn_status tn_summarise(const tn_functions *group, bool is_recursive, bool ignores_releases,
                       tn_arena *keep, tn_arena *scratch) {
    enum { MAX_ROUNDS = 8 };
    unsigned effects = 0;
    TN_EACH (member, *group) {
        tn_summary *summary = &(*member)->summary;
        *summary = (tn_summary){.parameter_count = (*member)->root->regions->first->argument_count};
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
    TN_EACH (member, *group) {
        tn_summary *summary = &(*member)->summary;
        for (uint32_t i = 0; changed && i < summary->parameter_count; i++)
            summary->modes[i] = tn_is_borrowed(*member, i) ? TN_MODE_BORROW : TN_MODE_CAPTURE;
        if (!is_recursive)
            TN_TRY(tn_find_result_owners(*member, keep, summary));
    }
    return TN_OK;
}
