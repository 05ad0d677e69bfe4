// The checker's own view of identity, of callees, and of paths that fail.
#include "check/check.h"

// ---- Objects

static uint32_t find(uint32_t *same, uint32_t value) {
    while (same[value] != value)
        value = same[value] = same[same[value]];
    return value;
}

static const tn_value *source_of(const tn_op *op, bool views) {
    enum { MAX_FIELDS = 256 };
    if (op->gives.alias == TN_ALIASES_OPERAND ||
        (views && op->operand_count &&
         (op->operands->access == TN_ACCESS_VIEW || op->operands->access == TN_ACCESS_NAME)))
        return tn_op_input(op, 0);
    const tn_op *insert = op;
    for (int i = 0; op->kind == TN_KIND_EXTRACT && i < MAX_FIELDS; i++) {
        insert = tn_value_op(tn_op_input(insert, 0));
        if (!insert || insert->kind != TN_KIND_INSERT)
            break;
        if (tn_fields_overlap(insert->field, op->field))
            return insert->field == op->field ? tn_op_input(insert, 1) : NULL;
    }
    return NULL;
}

// Take the graph with an arc from each value to the casts and phis that it flows into, and from one
// root to all other values. A value is the same object as any that dominates it there.
tn_status tn_check_find_objects(const tn_flow *flow, bool views, uint32_t **out) {
    uint32_t count = flow->values.count;
    tn_arcs arcs = {0};
    tn_graph becomes;
    tn_dominators tree;
    TN_EACH (edge, flow->edges)
        for (uint32_t i = 0; i < edge->transfer_count; i++)
            TN_PUSH(flow->arena, arcs,
                    (tn_arc){TN_MIN(edge->transfers[i].from, count), edge->transfers[i].to});
    for (uint32_t value = 0; value < count; value++) {
        const tn_flow_value *born = &flow->values.items[value];
        const tn_value *source =
            flow->ops[born->position] ? source_of(flow->ops[born->position], views) : NULL;
        bool is_known =
            source && source->index < count && flow->values.items[source->index].value == source;
        if (born->phi == TN_NONE)
            TN_PUSH(flow->arena, arcs, (tn_arc){is_known ? source->index : count, value});
    }
    TN_TRY(tn_graph_build(flow->arena, count + 1, &arcs, &becomes));
    TN_TRY(tn_graph_dominators(flow->arena, &becomes, count, &tree));
    for (uint32_t value = 0; value < count; value++)
        tree.parent[value] = tree.parent[value] >= count ? value : tree.parent[value];
    for (uint32_t value = 0; value < count; value++)
        tree.parent[value] = find(tree.parent, value);
    *out = tree.parent;
    return TN_OK;
}

// ---- Callees

static const tn_callee *callee_of(const tn_checker *checker, const tn_op *op) {
    bool has_body = op->kind == TN_KIND_CALL && op->callee && op->callee->state != TN_BODY_NONE;
    return has_body && checker->callees[op->callee->index].is_known
               ? &checker->callees[op->callee->index]
               : NULL;
}

unsigned tn_check_effects(const tn_checker *checker, const tn_op *op) {
    const tn_callee *callee = callee_of(checker, op);
    if (!callee)
        return op->effects;
    return (op->callee->traits.trusted ? op->effects & callee->effects : op->effects) |
           (callee->effects & TN_EFFECTS_SHOWN);
}

tn_mode tn_check_mode(const tn_checker *checker, const tn_op *op, uint32_t operand) {
    const tn_callee *callee = callee_of(checker, op);
    tn_mode mode = op->operands[operand].mode;
    if (!callee || !op->callee->traits.trusted || operand >= callee->parameter_count)
        return mode;
    tn_mode found = tn_is_borrowed(op->callee, operand) ? TN_MODE_BORROW : callee->modes[operand];
    bool is_settled = mode == TN_MODE_MAY_CONSUME && found < TN_MODE_ARGUMENT;
    return mode == TN_MODE_ARGUMENT || is_settled ? found : mode;
}

// What a path has done with the references to a parameter.
enum {
    NONE_YET = 1,
    ONE = 2,       // It has given up just one.
    OTHER = 4,     // It has done anything else.
    PASSED_ON = 8, // It has given the parameter to a callee, under the runtime's convention.
};

// Follows the references to one parameter through a node, as a set of the states above.
static unsigned follow(const tn_checker *checker, const tn_flow *flow, const uint32_t *objects,
                       uint32_t parameter, uint32_t node, unsigned states, unsigned *seen) {
    for (uint32_t position = flow->nodes.items[node].first + 1;
         position < flow->nodes.items[node].end; position++) {
        const tn_op *op = flow->ops[position];
        for (uint32_t i = 0; i < op->operand_count; i++) {
            tn_mode mode = tn_check_mode(checker, op, i);
            if (objects[tn_op_input(op, i)->index] != parameter || mode <= TN_MODE_BORROW)
                continue;
            if (mode == TN_MODE_ARGUMENT) {
                *seen |= PASSED_ON;
                continue;
            }
            bool gives_up = op->kind == TN_KIND_RELEASE
                                ? op->amount == 1
                                : mode == TN_MODE_CONSUME && op->kind != TN_KIND_RETURN;
            bool is_lent_on = op->operands[i].mode == TN_MODE_MAY_CONSUME;
            *seen |= gives_up && !is_lent_on && states & NONE_YET ? ONE : 0;
            *seen |= !gives_up && !is_lent_on && !tn_op_is_count(op) ? OTHER : 0;
            states = (gives_up && states & NONE_YET ? ONE : 0) |
                     (!gives_up || states & (ONE | OTHER) ? OTHER : 0);
        }
    }
    return states;
}

static tn_status find_mode(const tn_checker *checker, const tn_flow *flow, const uint32_t *objects,
                           const tn_value *parameter, uint8_t *out) {
    uint8_t *entering;
    unsigned at_exits = 0, seen = parameter->flags & TN_VALUE_PINNED ? OTHER : 0;
    TN_NEW(flow->arena, entering, flow->nodes.count);
    TN_EACH (inner, flow->inner_uses)
        seen |= objects[inner->to] == parameter->index ? OTHER : 0;
    entering[0] = NONE_YET;
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t node = 0; node < flow->nodes.count; node++) {
            unsigned states =
                follow(checker, flow, objects, parameter->index, node, entering[node], &seen);
            at_exits |= tn_row_size(&flow->out, node) ? 0 : states;
            seen |= states & ~(unsigned)NONE_YET ? NONE_YET : 0;
            TN_ROW (e, flow->out, node) {
                const tn_edge *edge = &flow->edges.items[*e];
                for (uint32_t i = 0; i < edge->transfer_count; i++)
                    if (edge->transfers[i].from != TN_NONE &&
                        objects[edge->transfers[i].from] == parameter->index &&
                        objects[edge->transfers[i].to] != parameter->index)
                        seen |= OTHER;
                changed |= edge->to <= node && states & ~entering[edge->to];
                entering[edge->to] |= (uint8_t)states;
            }
        }
    }
    // What may be lent is given if any path shows it.
    bool is_given =
        parameter->flags & TN_VALUE_LENT ? seen & ONE : at_exits == ONE && !flow->suspends;
    *out = seen == PASSED_ON            ? TN_MODE_ARGUMENT
           : seen & (OTHER | PASSED_ON) ? TN_MODE_CAPTURE
           : is_given                   ? TN_MODE_CONSUME
           : seen                       ? TN_MODE_CAPTURE
                                        : TN_MODE_BORROW;
    return TN_OK;
}

// Finds the effects and modes of one function, supposing those that are noted for all others.
static tn_status update_callee(tn_checker *checker, tn_function *function, bool *changed) {
    enum { MAX_PARAMETERS = 64 };
    tn_callee *callee = &checker->callees[function->index];
    tn_flow flow;
    uint32_t *objects = NULL;
    unsigned effects =
        callee->effects | (function->doubt ? TN_EFFECTS_UNKNOWN | TN_EFFECT_UNWIND : 0);
    for (const tn_op *op = function->root; (op = tn_walk_next(op));) {
        effects |=
            tn_check_effects(checker, op) | (op->kind == TN_KIND_RELEASE ? TN_EFFECT_USE : 0);
        for (uint32_t i = 0; i < op->operand_count; i++)
            effects |= op->operands[i].mode == TN_MODE_BORROW ? TN_EFFECT_USE : 0;
    }
    *changed |= effects != callee->effects;
    callee->effects = (uint8_t)effects;
    TN_TRY(tn_flow_build(function, function->root->regions, checker->scratch, &flow));
    if (!flow.doubt && !function->doubt)
        TN_TRY(tn_check_find_objects(&flow, false, &objects));
    for (uint32_t i = 0; i < callee->parameter_count; i++) {
        uint8_t mode = TN_MODE_CAPTURE;
        if (objects && i < MAX_PARAMETERS)
            TN_TRY(find_mode(checker, &flow, objects, &flow.region->first->arguments[i], &mode));
        *changed |= mode != callee->modes[i];
        callee->modes[i] = mode;
    }
    return TN_OK;
}

tn_status tn_check_summarise(tn_checker *checker, const tn_functions *group) {
    enum { MAX_ROUNDS = 32 };
    TN_EACH (member, *group) {
        tn_callee *callee = &checker->callees[(*member)->index];
        *callee = (tn_callee){.is_known = true,
                              .parameter_count = (*member)->root->regions->first->argument_count,
                              .pointers = callee->pointers,
                              .lending = callee->lending,
                              .stack = callee->stack};
        TN_NEW(checker->keep, callee->modes, callee->parameter_count);
        memset(callee->modes, TN_MODE_BORROW, callee->parameter_count);
    }
    bool changed = true;
    for (int round = 0; changed && round < MAX_ROUNDS; round++) {
        changed = false;
        TN_EACH (member, *group) {
            tn_arena_mark mark = tn_arena_save(checker->scratch);
            TN_TRY(update_callee(checker, *member, &changed));
            tn_arena_rewind(checker->scratch, mark);
        }
    }
    TN_EACH (member, *group)
        checker->callees[(*member)->index].is_known = !changed;
    if (group->count > 1)
        return TN_OK;
    tn_arena_mark mark = tn_arena_save(checker->scratch);
    TN_TRY(tn_check_find_owners(checker, group->items[0]));
    tn_arena_rewind(checker->scratch, mark);
    return TN_OK;
}

// ---- Failure

tn_status tn_check_find_hazards(const tn_checker *checker, const tn_flow *flow,
                                const uint8_t *outcomes, uint8_t **out) {
    uint8_t *own, *behind, *ahead;
    TN_NEW(flow->arena, own, flow->nodes.count);
    TN_NEW(flow->arena, behind, flow->nodes.count);
    TN_NEW(flow->arena, ahead, flow->nodes.count);
    TN_NEW(flow->arena, *out, flow->edges.count);
    for (uint32_t position = 0; position < flow->position_count; position++)
        if (flow->ops[position])
            own[flow->node_at[position]] |=
                tn_check_effects(checker, flow->ops[position]) & TN_EFFECTS_HAZARDS;
    for (uint32_t node = flow->nodes.count; node-- > 0;) {
        bool can_branch_to_failure = false;
        ahead[node] = own[node];
        TN_ROW (e, flow->out, node) {
            ahead[node] |= ahead[flow->edges.items[*e].to];
            can_branch_to_failure |= outcomes[flow->edges.items[*e].to] & TN_ALWAYS_FAILS;
        }
        // Otherwise the branch is taken to separate the operation's failure from its success.
        behind[node] = can_branch_to_failure ? 0 : own[node];
    }
    for (uint32_t node = 0; node < flow->nodes.count; node++)
        TN_ROW (e, flow->out, node) {
            uint32_t to = flow->edges.items[*e].to;
            behind[to] |= behind[node];
            if (outcomes[to] & TN_ALWAYS_FAILS)
                (*out)[*e] = own[node] | behind[node] | ahead[to];
        }
    return TN_OK;
}

tn_status tn_check_find_outcomes(const tn_checker *checker, const tn_flow *flow,
                                 bool failures_count, uint8_t **out) {
    TN_NEW(flow->arena, *out, flow->nodes.count);
    for (uint32_t node = flow->nodes.count; node-- > 0;) {
        bool goes_on = tn_row_size(&flow->out, node), fails = goes_on, releases_nothing = true;
        TN_ROW (e, flow->out, node) {
            fails &= (*out)[flow->edges.items[*e].to] & TN_ALWAYS_FAILS;
            releases_nothing &= ((*out)[flow->edges.items[*e].to] & TN_NEVER_RELEASES) != 0;
        }
        for (uint32_t position = flow->nodes.items[node].first + 1;
             position < flow->nodes.items[node].end; position++) {
            const tn_op *op = flow->ops[position];
            fails |= op->kind == TN_KIND_UNREACHABLE || (failures_count && op->exit.fails);
            releases_nothing &=
                !(tn_check_effects(checker, op) & (TN_EFFECT_RELEASE | TN_EFFECT_OBSERVE));
        }
        (*out)[node] = (fails ? TN_ALWAYS_FAILS : 0) | (releases_nothing ? TN_NEVER_RELEASES : 0);
    }
    return TN_OK;
}
