// The values that cross a suspend: what is known of each, which to recompute, and where.
#include "analysis/escape/storage.h"
#include "pass/frame/frame.h"
#include "support/cut.h"

enum { DEEPEST_RECOMPUTATION = 6 };

// ---- Uses that cross

static tn_status add_use(tn_frame *f, tn_use *use, tn_site site, bool has_place) {
    uint32_t value = use->value->index;
    tn_facts *facts = &f->facts[value];
    uint32_t home =
        tn_is_hoisted(f, value) ? f->hoisted_to[value].node : tn_flow_home(f->flow, value);
    if (use->mode == TN_MODE_DEBUG || facts->is_free || !tn_crosses(&f->crossing, home, site.node))
        return TN_OK;
    facts->crossing = use;
    facts->crossing_node = site.node;
    facts->is_fixed |= !has_place || site.position > f->freed_at[site.node];
    facts->is_in_cycle |= f->flow->cycle[site.node] != TN_NONE;
    TN_PUSH(f->arena, f->uses, (tn_demand){site, use, TN_NONE, TN_NONE});
    return TN_OK;
}

// A phi uses each input at the end of the predecessor. If the predecessor is in a window, where
// nothing may be inserted, the site is a new block on the edge.
static tn_status add_inputs(tn_frame *f, tn_op *phi, uint32_t node) {
    const tn_flow *flow = f->flow;
    TN_ROW (e, flow->in, node)
        flow->nodes.items[flow->edges.items[*e].from].block->label.index = *e;
    for (uint32_t i = 0; i < phi->operand_count && i < phi->label_count; i++) {
        const tn_block *from = phi->labels[i].value->block;
        const tn_edge *edge = &flow->edges.items[TN_MIN(from->label.index, flow->edges.count - 1)];
        if (edge->to != node || flow->nodes.items[edge->from].block != from)
            continue;
        tn_site site = tn_end_of(f, edge->from);
        bool has_place = tn_is_plain_body(f, edge->from);
        if (f->crossing.zone[edge->from] == TN_ZONE_WINDOW) {
            site.edge = from->label.index;
            has_place = tn_is_plain_body(f, node) && tn_can_split(edge);
        }
        TN_TRY(add_use(f, &phi->operands[i], site, has_place));
    }
    return TN_OK;
}

static tn_status add_uses(tn_frame *f, tn_op *op) {
    const tn_flow *flow = f->flow;
    tn_site site = {flow->node_at[op->index], op->index, TN_NONE};
    if (op->kind == TN_KIND_PHI)
        return add_inputs(f, op, site.node);
    if (op->result_count && tn_is_hoisted(f, op->results->index))
        return TN_OK;
    // What a suspend yields is handed over before it suspends.
    if (op->kind == TN_KIND_SUSPEND)
        site = tn_end_of(f, flow->edges.items[flow->in.targets[flow->in.first[site.node]]].from);
    for (uint32_t i = 0; i < op->operand_count; i++)
        TN_TRY(add_use(f, &op->operands[i], site, tn_is_plain_body(f, site.node)));
    return TN_OK;
}

// ---- Facts

static bool is_recomputable(const tn_frame *f, const tn_op *op) {
    const tn_options *options = f->pass->options;
    if (op->result_count != 1 || op->regions || op->label_count || op->flags & TN_OP_LEADS)
        return false;
    return options->recomputable ? options->recomputable(op, options->user) : op->recompute.cost;
}

static void describe(tn_frame *f, uint32_t number) {
    tn_facts *facts = &f->facts[number];
    const tn_value *value = tn_frame_value(f, number);
    const tn_op *op = tn_value_op(value);
    facts->layout = f->rules->spill_layout(f->flow->function, value);
    facts->is_free = value->kind == TN_VALUE_CONSTANT ||
                     (facts->layout.align && !facts->layout.size) ||
                     (op && (op->storage.place == TN_ON_STACK || op == f->crossing.begin));
    facts->is_address =
        value->flags & TN_VALUE_SPECIAL ||
        (op ? op->storage.place == TN_ON_STACK : !facts->layout.align && !facts->is_free);
    facts->is_fixed = value->flags & TN_VALUE_PINNED;
    if (!op || facts->is_free || !tn_flow_has(f->flow, op))
        return;
    bool has_free_inputs = true;
    for (uint32_t i = 0; i < op->operand_count && op->kind != TN_KIND_PHI; i++) {
        const tn_facts *input = &f->facts[tn_op_input(op, i)->index];
        has_free_inputs &= input->is_free;
        facts->is_address |= input->is_address && op->recompute.is_automatic;
        facts->depth = TN_MAX(facts->depth, input->depth);
    }
    facts->is_free = has_free_inputs && op->recompute.is_automatic;
    facts->depth =
        facts->depth < DEEPEST_RECOMPUTATION && is_recomputable(f, op) ? facts->depth + 1 : 0;
}

// Passes facts from a value to its operands. If CoroSplit recomputes a fixed value, it stores the
// operands, so they are fixed too. Also rules out recomputing a hoisted value, or a costly one on a
// cycle.
static void inherit(tn_frame *f, uint32_t number) {
    tn_facts *facts = &f->facts[number];
    const tn_op *op = tn_value_op(tn_frame_value(f, number));
    if (!op || !tn_flow_has(f->flow, op))
        return;
    if ((op->recompute.cost == TN_COST_HIGH && facts->is_in_cycle) || tn_is_hoisted(f, number))
        facts->depth = 0;
    for (uint32_t i = 0; i < op->operand_count; i++) {
        tn_facts *input = &f->facts[tn_op_input(op, i)->index];
        input->is_in_cycle |= facts->depth && facts->is_in_cycle;
        input->is_fixed |= facts->is_fixed && op->recompute.is_automatic;
    }
}

// Pins the operands that have TN_ACCESS_PIN, such as another coroutine's handle, and the values
// that they come from. That coroutine's heap allocation can be elided only while the optimiser sees
// where the handle comes from.
static tn_status fix_handles(tn_frame *f) {
    TN_VEC(const tn_value *) work = {0};
    for (uint32_t position = 0; position < f->flow->position_count; position++) {
        const tn_op *op = f->flow->ops[position];
        for (uint32_t i = 0; op && i < op->operand_count; i++)
            if (op->operands[i].access == TN_ACCESS_PIN)
                TN_PUSH(f->arena, work, tn_op_input(op, i));
    }
    while (work.count) {
        const tn_value *value = TN_POP(work);
        const tn_op *op = tn_value_op(value);
        if (!op || !tn_flow_has(f->flow, op) || f->facts[value->index].is_pinned)
            continue;
        f->facts[value->index].is_pinned = f->facts[value->index].is_fixed = true;
        for (uint32_t i = 0; i < op->operand_count; i++)
            if (op->kind == TN_KIND_PHI || op->kind == TN_KIND_SELECT ||
                op->kind == TN_KIND_EXTRACT || tn_use_is_view(&op->operands[i]) ||
                op->operands[i].access == TN_ACCESS_READ)
                TN_PUSH(f->arena, work, tn_op_input(op, i));
    }
    return TN_OK;
}

// Fixes the values that the exits use, such as the return value, and the operands that compute them
// without effects. If their other uses were rewritten, the optimiser could sink the computation
// below the free, and CoroSplit would reload from freed memory:
//
//     %r = add %a, 1      // sunk to the return, where %a would be a reload
//     call @free(%frame)
//     ret %r
static tn_status fix_results(tn_frame *f) {
    const tn_flow *flow = f->flow;
    tn_ops work = {0};
    bool *is_seen;
    TN_NEW(f->arena, is_seen, flow->values.count);
    for (uint32_t position = 0; position < flow->position_count; position++)
        if (flow->ops[position] && f->is_exit[flow->node_at[position]])
            TN_PUSH(f->arena, work, flow->ops[position]);
    while (work.count) {
        const tn_op *user = TN_POP(work);
        for (uint32_t i = 0; i < user->operand_count; i++) {
            const tn_value *value = tn_op_input(user, i);
            tn_op *op = tn_value_op(value);
            if (user->operands[i].mode == TN_MODE_DEBUG || (op && !tn_flow_has(flow, op)) ||
                is_seen[value->index])
                continue;
            is_seen[value->index] = f->facts[value->index].is_fixed = true;
            if (op && !op->effects)
                TN_PUSH(f->arena, work, op);
        }
    }
    return TN_OK;
}

tn_status tn_find_values(tn_frame *f) {
    tn_flow *flow = f->flow;
    tn_arcs births = {0};
    tn_graph born;
    TN_NEW(f->arena, f->facts, flow->values.count);
    f->uses = (tn_demands){0};
    for (uint32_t value = 0; value < flow->values.count; value++) {
        const tn_op *op = tn_value_op(tn_frame_value(f, value));
        TN_PUSH(
            f->arena, births,
            (tn_arc){op && tn_flow_has(flow, op) ? op->index : flow->values.items[value].position,
                     value});
    }
    TN_TRY(tn_graph_build(f->arena, flow->position_count, &births, &born));
    f->order = (tn_indices){born.targets, births.count, births.count};
    TN_EACH (value, f->order)
        describe(f, *value);
    for (uint32_t position = 0; position < flow->position_count; position++)
        if (flow->ops[position])
            TN_TRY(add_uses(f, flow->ops[position]));
    TN_EACH (inner, flow->inner_uses)
        f->facts[inner->to].is_fixed = true;
    TN_TRY(fix_handles(f));
    TN_TRY(fix_results(f));
    for (uint32_t i = f->order.count; i-- > 0;)
        inherit(f, f->order.items[i]);
    return TN_OK;
}

// ---- Store or recompute

tn_site tn_store_site(const tn_frame *f, uint32_t value) {
    const tn_flow *flow = f->flow;
    const tn_op *op = tn_value_op(tn_frame_value(f, value));
    if (tn_is_hoisted(f, value))
        return f->hoisted_to[value];
    uint32_t node = tn_flow_home(flow, value),
             position = op ? op->index : flow->values.items[value].position;
    if (f->crossing.zone[node] == TN_ZONE_BEFORE) {
        op = f->crossing.begin;
        node = flow->node_at[op->index];
    }
    // If the definition ends its node, the store goes at the start of the first successor.
    if (op && (op == f->crossing.begin || tn_op_successor_count(op))) {
        node = flow->edges.items[flow->out.targets[flow->out.first[node]]].to;
        position = flow->nodes.items[node].first;
        if (tn_row_size(&flow->in, node) > 1)
            return (tn_site){.node = TN_NONE};
    }
    while (++position < flow->nodes.items[node].end && flow->ops[position]->flags & TN_OP_LEADS) {
    }
    return (tn_site){tn_is_plain_body(f, node) ? node : TN_NONE, position, TN_NONE};
}

static bool can_store(const tn_frame *f, uint32_t value) {
    const tn_facts *facts = &f->facts[value];
    return f->has_buffer && !facts->is_fixed && !facts->is_address && facts->layout.align &&
           facts->layout.align <= f->coroutine.max_align && tn_store_site(f, value).node != TN_NONE;
}

static bool can_recompute(const tn_frame *f, uint32_t value, bool recomputes) {
    const tn_facts *facts = &f->facts[value];
    return facts->depth && !facts->is_fixed && (recomputes || facts->is_address);
}

// In the network, each value is two nodes, joined by a pipe whose capacity is the value's size.
// Flow runs from the values that cannot be recomputed to the uses that cross. So the minimum cut is
// the cheapest set of values to keep.
tn_status tn_choose_ways(tn_frame *f, bool recomputes, tn_frame_plan *plan) {
    const int64_t penalty = (int64_t)1 << 32, endless = INT64_MAX / 4;
    uint32_t count = f->flow->values.count;
    tn_pipes pipes = {0};
    bool *is_wanted, *near_sink;
    TN_NEW(f->arena, is_wanted, count);
    TN_NEW(f->arena, plan->ways, count);
    for (uint32_t i = f->order.count; i-- > 0;) {
        uint32_t value = f->order.items[i], in = 2 + 2 * value, out = in + 1;
        const tn_facts *facts = &f->facts[value];
        const tn_op *op = tn_value_op(tn_frame_value(f, value));
        if (!facts->crossing && !is_wanted[value])
            continue;
        bool is_kept_as_is =
            can_store(f, value) || (facts->layout.align && !(op && op->recompute.is_automatic));
        int64_t bytes = facts->is_fixed && facts->crossing ? 0
                        : is_kept_as_is                    ? facts->layout.size
                                                           : penalty;
        TN_PUSH(f->arena, pipes, (tn_pipe){in, out, bytes});
        if (facts->crossing)
            TN_PUSH(f->arena, pipes, (tn_pipe){out, TN_SINK, endless});
        if (!can_recompute(f, value, recomputes)) {
            TN_PUSH(f->arena, pipes, (tn_pipe){TN_SOURCE, in, endless});
            continue;
        }
        assert(op);
        for (uint32_t j = 0; j < op->operand_count; j++) {
            uint32_t input = tn_op_input(op, j)->index;
            if ((is_wanted[input] = !f->facts[input].is_free))
                TN_PUSH(f->arena, pipes, (tn_pipe){3 + 2 * input, in, endless});
        }
    }
    TN_TRY(tn_min_cut(f->arena, 2 + 2 * count, &pipes, &near_sink));
    for (uint32_t value = 0; value < count; value++)
        plan->ways[value] = near_sink[2 + 2 * value]    ? TN_RECOMPUTED
                            : !near_sink[3 + 2 * value] ? TN_UNNEEDED
                            : can_store(f, value)       ? TN_STORED
                                                        : TN_LEFT;
    return TN_OK;
}

// ---- Where the copies go

// The latest site that dominates both `a` and `b`, which are in one segment.
static tn_site before_both(tn_frame *f, tn_site a, tn_site b) {
    const tn_dominators *tree = &f->flow->dominators;
    while (!tn_dominates(tree, a.node, b.node) && f->budget-- > 0)
        a = tn_end_of(f, tree->parent[a.node]);
    a.position = a.node == b.node ? TN_MIN(a.position, b.position) : a.position;
    return a;
}

static tn_site out_of_loops(tn_frame *f, tn_site site) {
    const tn_flow *flow = f->flow;
    for (const tn_node *node;
         site.edge == TN_NONE && site.node != f->crossing.segment[site.node] && f->budget-- > 0;
         site = tn_end_of(f, flow->dominators.parent[site.node])) {
        node = &flow->nodes.items[site.node];
        if (!f->crossing.is_hot[site.node] && node->block && node->block->region == flow->region)
            break;
    }
    return site;
}

// `serving` holds, for each segment and then for each edge, the last copy that was placed there.
static tn_status serve(tn_frame *f, tn_frame_plan *plan, uint32_t value, const tn_indices *demands,
                       uint32_t *serving) {
    TN_EACH (index, *demands) {
        tn_demand *demand = &plan->demands.items[*index];
        tn_site site = demand->site;
        uint32_t *copy = &serving[site.edge == TN_NONE ? f->crossing.segment[site.node]
                                                       : f->flow->nodes.count + site.edge];
        if (*copy == TN_NONE || plan->copies.items[*copy].value != value) {
            *copy = plan->copies.count;
            TN_PUSH(f->arena, plan->copies, (tn_copy){value, site, NULL});
        }
        plan->copies.items[*copy].site = before_both(f, plan->copies.items[*copy].site, site);
        demand->copy = *copy;
    }
    return TN_OK;
}

tn_status tn_place_copies(tn_frame *f, tn_frame_plan *plan) {
    tn_indices *demands_of;
    uint32_t *serving;
    TN_NEW(f->arena, demands_of, f->flow->values.count);
    TN_NEW_NONE(f->arena, serving, f->flow->nodes.count + f->flow->edges.count);
    TN_EACH (use, f->uses) {
        TN_PUSH(f->arena, demands_of[use->use->value->index], plan->demands.count);
        TN_PUSH(f->arena, plan->demands, *use);
    }
    for (uint32_t i = f->order.count; i-- > 0 && f->budget > 0;) {
        uint32_t value = f->order.items[i], first = plan->copies.count;
        if (!demands_of[value].count)
            plan->ways[value] = TN_UNNEEDED;
        if (plan->ways[value] < TN_STORED)
            continue;
        TN_TRY(serve(f, plan, value, &demands_of[value], serving));
        const tn_op *op = tn_value_op(tn_frame_value(f, value));
        for (uint32_t copy = first; copy < plan->copies.count; copy++, f->budget--) {
            tn_site site = plan->copies.items[copy].site =
                out_of_loops(f, plan->copies.items[copy].site);
            for (uint32_t j = 0; plan->ways[value] == TN_RECOMPUTED && j < op->operand_count; j++) {
                TN_PUSH(f->arena, demands_of[tn_op_input(op, j)->index], plan->demands.count);
                TN_PUSH(f->arena, plan->demands,
                        (tn_demand){site, &op->operands[j], copy, TN_NONE});
            }
        }
    }
    return TN_OK;
}
