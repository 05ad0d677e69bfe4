// Builds the flow graph: first in the order of the text, then renumbered.
#include "analysis/flow.h"

static tn_status number_value(tn_flow *flow, tn_value *value, uint32_t *out) {
    if (!value)
        return TN_ERROR_INVALID;
    if (value->index >= flow->values.count || flow->values.items[value->index].value != value) {
        value->index = flow->values.count;
        TN_PUSH(flow->arena, flow->values, (tn_flow_value){value, 0, TN_NONE});
    }
    *out = value->index;
    return TN_OK;
}

static tn_status add_node(tn_flow *flow, tn_block *block, tn_op *start, uint32_t *out) {
    *out = flow->nodes.count;
    TN_PUSH(flow->arena, flow->nodes, (tn_node){.block = block, .start = start});
    return TN_OK;
}

static tn_status add_edge(tn_flow *flow, uint32_t from, uint32_t to, uint32_t transfers) {
    tn_edge edge = {.from = from, .to = to, .empty = TN_NONE, .transfer_count = transfers};
    if (transfers)
        TN_NEW(flow->arena, edge.transfers, transfers);
    TN_PUSH(flow->arena, flow->edges, edge);
    return TN_OK;
}

static tn_status set_transfer(tn_flow *flow, tn_transfer *transfer, tn_value *from, tn_value *to) {
    transfer->from = TN_NONE;
    if (from)
        TN_TRY(number_value(flow, from, &transfer->from));
    return number_value(flow, to, &transfer->to);
}

// ---- Structured operations

// An edge on which the last `count` operands of `source` become the `count` values at `targets`.
static tn_status pass_on(tn_flow *flow, uint32_t from, uint32_t to, const tn_op *source,
                         tn_value *targets, uint32_t count) {
    TN_TRY(add_edge(flow, from, to, count));
    for (uint32_t i = 0; i < count; i++)
        TN_TRY(set_transfer(flow, &TN_LAST(flow->edges).transfers[i],
                            tn_op_input(source, source->operand_count - count + i), &targets[i]));
    return TN_OK;
}

static tn_value *last_arguments(const tn_region *region, uint32_t count) {
    return count ? region->first->arguments + region->first->argument_count - count : NULL;
}

static tn_status add_run(tn_flow *flow, uint32_t *node);

static tn_status add_region(tn_flow *flow, const tn_region *region, uint32_t *first,
                            uint32_t *last) {
    TN_TRY(add_node(flow, region->first, region->first->first, first));
    *last = *first;
    TN_TRY(add_run(flow, last));
    const tn_op *end = region->first->last;
    if (end && (end->kind == TN_KIND_RETURN || tn_op_successor_count(end)))
        flow->doubt = end;
    return TN_OK;
}

static tn_status add_choice(tn_flow *flow, tn_op *op, uint32_t before, uint32_t after) {
    bool skips = !op->regions->next && !op->result_count;
    for (const tn_region *region = op->regions; region; region = region->next) {
        uint32_t first, last;
        skips |= !region->first;
        if (!region->first)
            continue;
        TN_TRY(add_region(flow, region, &first, &last));
        TN_TRY(add_edge(flow, before, first, 0));
        TN_TRY(pass_on(flow, last, after, tn_region_yield(region), op->results, op->result_count));
    }
    return skips ? add_edge(flow, before, after, 0) : TN_OK;
}

static tn_status add_for(tn_flow *flow, tn_op *op, uint32_t before, uint32_t after) {
    uint32_t count = op->result_count, head, first, last;
    tn_value *carried = last_arguments(op->regions, count);
    TN_TRY(add_node(flow, NULL, NULL, &head));
    TN_TRY(add_region(flow, op->regions, &first, &last));
    TN_TRY(pass_on(flow, before, head, op, carried, count));
    TN_TRY(pass_on(flow, last, head, tn_region_yield(op->regions), carried, count));
    TN_TRY(add_edge(flow, head, first, 0));
    TN_TRY(add_edge(flow, head, after, count));
    for (uint32_t i = 0; i < count; i++)
        TN_TRY(
            set_transfer(flow, &TN_LAST(flow->edges).transfers[i], &carried[i], &op->results[i]));
    return TN_OK;
}

static tn_status add_while(tn_flow *flow, tn_op *op, uint32_t before, uint32_t after) {
    const tn_region *test = op->regions, *body = test->next;
    uint32_t inputs = op->operand_count, results = op->result_count;
    uint32_t test_first, test_last, body_first, body_last;
    TN_TRY(add_region(flow, test, &test_first, &test_last));
    TN_TRY(add_region(flow, body, &body_first, &body_last));
    const tn_op *condition = tn_region_yield(test);
    tn_value *carried = last_arguments(test, inputs);
    TN_TRY(pass_on(flow, before, test_first, op, carried, inputs));
    TN_TRY(pass_on(flow, body_last, test_first, tn_region_yield(body), carried, inputs));
    TN_TRY(pass_on(flow, test_last, body_first, condition, last_arguments(body, results), results));
    return pass_on(flow, test_last, after, condition, op->results, results);
}

// The selects from `first` on that share its condition become phis, so that two which swap their
// operands are seen to pass on one reference to each. Gives the last of them.
static tn_status add_selects(tn_flow *flow, tn_op *first, uint32_t before, uint32_t after,
                             tn_op **last) {
    enum { LONGEST_RUN = 64 };
    tn_op *run[LONGEST_RUN];
    uint32_t count = 0;
    for (tn_op *op = first; op && count < LONGEST_RUN; op = op->next) {
        if (op->kind == TN_KIND_PLAIN && !op->effects && !op->label_count)
            continue;
        bool joins = op->kind == TN_KIND_SELECT && tn_op_input(op, 0) == tn_op_input(first, 0);
        for (uint32_t i = 1; joins && i <= 2; i++) {
            const tn_op *maker = tn_op_input(op, i) ? tn_value_op(tn_op_input(op, i)) : NULL;
            joins =
                op == first || !maker || maker->block != op->block || maker->order < first->order;
        }
        if (!joins)
            break;
        run[count++] = op;
    }
    for (uint32_t side = 1; side <= 2; side++) {
        TN_TRY(add_edge(flow, before, after, count));
        for (uint32_t i = 0; i < count; i++)
            TN_TRY(set_transfer(flow, &TN_LAST(flow->edges).transfers[i], tn_op_input(run[i], side),
                                run[i]->results));
    }
    *last = run[count - 1];
    return TN_OK;
}

static bool ends_block(const tn_op *op) {
    return tn_op_successor_count(op) || op->kind == TN_KIND_RETURN || op->kind == TN_KIND_YIELD ||
           op->kind == TN_KIND_UNREACHABLE;
}

static bool parts_before(const tn_op *op) {
    return op->kind == TN_KIND_SAVE || op->kind == TN_KIND_SUSPEND ||
           op->kind == TN_KIND_FRAME_END ||
           (op->previous &&
            (op->previous->kind == TN_KIND_SUSPEND || op->previous->kind == TN_KIND_FRAME_BEGIN));
}

// Adds the nodes of a block, from its first one at `*node`, and leaves its last one there.
static tn_status add_run(tn_flow *flow, uint32_t *node) {
    tn_block *block = flow->nodes.items[*node].block;
    flow->nodes.items[*node].opens_block = true;
    for (tn_op *op = block->first; op; op = op->next) {
        bool is_structured = tn_kind_is_structured(op->kind);
        if ((op->next && ends_block(op)) ||
            (is_structured && !tn_op_is_shaped_like(op, op->kind))) {
            flow->doubt = op;
            return TN_OK;
        }
        uint32_t before = *node;
        if (flow->is_for_frame && parts_before(op)) {
            flow->nodes.items[before].stop = op;
            TN_TRY(add_node(flow, block, op, node));
            TN_TRY(add_edge(flow, before, *node, 0));
            before = *node;
        }
        if (!is_structured && (op->kind != TN_KIND_SELECT || flow->is_for_frame))
            continue;
        tn_op *stop = flow->nodes.items[before].stop = is_structured ? op->next : op;
        TN_TRY(add_node(flow, block, stop, node));
        TN_TRY(op->kind == TN_KIND_SELECT   ? add_selects(flow, op, before, *node, &op)
               : op->kind == TN_KIND_CHOICE ? add_choice(flow, op, before, *node)
               : op->kind == TN_KIND_FOR    ? add_for(flow, op, before, *node)
                                            : add_while(flow, op, before, *node));
    }
    return TN_OK;
}

// ---- Branches

// The value that holds no object on the edge to a successor, if any.
static tn_value *empty_on(const tn_op *branch, unsigned known) {
    if (known & TN_EDGE_IF_EMPTY)
        return tn_op_input(branch, 0);
    if (!(known & (TN_EDGE_IF_TRUE | TN_EDGE_IF_FALSE)) || !tn_op_input(branch, 0))
        return NULL;
    const tn_op *test = tn_value_op(tn_op_input(branch, 0));
    if (!test || test->kind != (known & TN_EDGE_IF_TRUE ? TN_KIND_EQUAL : TN_KIND_UNEQUAL))
        return NULL;
    for (uint32_t i = 0; i < 2; i++)
        if (tn_op_input(test, i) && tn_op_input(test, i)->flags & TN_VALUE_NULL)
            return tn_op_input(test, 1 - i);
    return NULL;
}

// Where a block begins and ends in the graph. A label's `index` is its place in a list of these.
typedef struct extent {
    uint32_t first, last;
    uint32_t phis;
    uint32_t edge; // The last one that was made into it; later, the one from it that is looked at.
} extent;

static tn_status add_branch(tn_flow *flow, extent *extents, tn_op *branch, uint32_t from) {
    uint32_t passed = 0;
    for (uint32_t i = 0; i < branch->label_count; i++) {
        const tn_value *label = branch->labels[i].value;
        if (!label || label->block->region != flow->region || label->block == flow->region->first) {
            flow->doubt = branch;
            return TN_OK;
        }
        passed += branch->labels[i].mode & TN_EDGE_FORWARDS ? 0 : label->block->argument_count;
    }
    if (branch->kind == TN_KIND_BRANCH && passed > branch->operand_count) {
        flow->doubt = branch;
        return TN_OK;
    }
    uint32_t operand = branch->operand_count - passed;
    for (uint32_t i = 0; i < branch->label_count; i++) {
        tn_block *target = branch->labels[i].value->block;
        extent *to = &extents[target->label.index];
        unsigned known = branch->labels[i].mode;
        bool is_off_resume = branch->kind == TN_KIND_SUSPEND && i != branch->role->resume;
        tn_edge *twin = to->edge == TN_NONE ? NULL : &flow->edges.items[to->edge];
        if (twin && twin->from == from && !target->argument_count) {
            twin->branch = NULL;
            twin->empty = TN_NONE;
            twin->is_off_resume |= is_off_resume;
            continue;
        }
        to->edge = flow->edges.count;
        TN_TRY(add_edge(flow, from, to->first, target->argument_count + to->phis));
        tn_edge *edge = &TN_LAST(flow->edges);
        edge->branch = branch;
        edge->successor = i;
        edge->is_off_resume = is_off_resume;
        if (empty_on(branch, known))
            TN_TRY(number_value(flow, empty_on(branch, known), &edge->empty));
        for (uint32_t j = 0; j < target->argument_count; j++) {
            tn_value *input = known & TN_EDGE_FORWARDS         ? tn_op_input(branch, 0)
                              : branch->kind == TN_KIND_BRANCH ? tn_op_input(branch, operand++)
                                                               : NULL;
            TN_TRY(set_transfer(flow, &edge->transfers[j], input, &target->arguments[j]));
        }
    }
    return TN_OK;
}

static tn_status add_phis(tn_flow *flow, extent *extents, const tn_graph *in,
                          const tn_block *block) {
    uint32_t node = extents[block->label.index].first, column = block->argument_count;
    TN_ROW (e, *in, node)
        extents[flow->nodes.items[flow->edges.items[*e].from].block->label.index].edge = *e;
    for (tn_op *phi = block->first; phi && phi->kind == TN_KIND_PHI; phi = phi->next, column++) {
        TN_ROW (e, *in, node)
            TN_TRY(
                set_transfer(flow, &flow->edges.items[*e].transfers[column], NULL, phi->results));
        for (uint32_t i = 0; i < phi->label_count && i < phi->operand_count; i++) {
            const tn_value *label = phi->labels[i].value;
            const extent *from = label ? &extents[label->index] : NULL;
            tn_edge *edge = from && from->edge != TN_NONE ? &flow->edges.items[from->edge] : NULL;
            if (edge && edge->to == node && edge->from == from->last)
                TN_TRY(set_transfer(flow, &edge->transfers[column], tn_op_input(phi, i),
                                    phi->results));
        }
    }
    return TN_OK;
}

// A graph from each node to the edges that leave it, to those that enter it, or to its successors.
typedef enum view { EDGES_OUT, EDGES_IN, SUCCESSORS, PREDECESSORS } view;

static tn_status make_view(const tn_flow *flow, view kind, tn_graph *out) {
    tn_arcs arcs = {0};
    uint32_t exit = flow->nodes.count;
    TN_NEW(flow->arena, arcs.items, flow->edges.count + (kind == PREDECESSORS ? exit : 0));
    TN_EACH (edge, flow->edges) {
        bool is_forward = kind == EDGES_OUT || kind == SUCCESSORS;
        uint32_t other = is_forward ? edge->to : edge->from;
        arcs.items[arcs.count] =
            (tn_arc){is_forward ? edge->from : edge->to, kind <= EDGES_IN ? arcs.count : other};
        arcs.count++;
    }
    for (uint32_t node = 0; kind == PREDECESSORS && node < exit; node++)
        if (tn_row_size(&flow->out, node) == 0)
            arcs.items[arcs.count++] = (tn_arc){exit, node};
    return tn_graph_build(flow->arena, exit + (kind == PREDECESSORS), &arcs, out);
}

static tn_status add_blocks(tn_flow *flow) {
    TN_VEC(extent) extents = {0};
    bool has_phis = false;
    for (tn_block *block = flow->region->first; block; block = block->next) {
        extent added = {.edge = TN_NONE};
        for (const tn_op *op = block->first; op && op->kind == TN_KIND_PHI; op = op->next)
            added.phis++;
        has_phis |= added.phis > 0;
        block->label.index = extents.count;
        TN_TRY(add_node(flow, block, block->first, &added.first));
        added.last = added.first;
        TN_TRY(add_run(flow, &added.last));
        TN_PUSH(flow->arena, extents, added);
    }
    for (const tn_block *block = flow->region->first; block && !flow->doubt; block = block->next)
        if (block->last && tn_op_successor_count(block->last))
            TN_TRY(add_branch(flow, extents.items, block->last,
                              extents.items[block->label.index].last));
    if (flow->doubt || !has_phis)
        return TN_OK;
    tn_graph in;
    TN_TRY(make_view(flow, EDGES_IN, &in));
    for (const tn_block *block = flow->region->first; block; block = block->next)
        if (extents.items[block->label.index].phis)
            TN_TRY(add_phis(flow, extents.items, &in, block));
    return TN_OK;
}

// ---- Numbering

static tn_status renumber(tn_flow *flow) {
    tn_graph successors;
    tn_indices order;
    uint32_t *number, kept = 0;
    tn_node *nodes;
    assert(flow->nodes.items);
    TN_TRY(make_view(flow, SUCCESSORS, &successors));
    TN_TRY(tn_graph_order(flow->arena, &successors, 0, &order));
    TN_NEW_NONE(flow->arena, number, flow->nodes.count);
    TN_NEW(flow->arena, nodes, order.count);
    for (uint32_t i = 0; i < order.count; i++) {
        number[order.items[i]] = i;
        nodes[i] = flow->nodes.items[order.items[i]];
    }
    flow->nodes.items = nodes;
    flow->nodes.count = flow->nodes.capacity = order.count;
    TN_EACH (edge, flow->edges) {
        edge->from = number[edge->from];
        edge->to = number[edge->to];
        if (edge->from != TN_NONE)
            flow->edges.items[kept++] = *edge;
    }
    flow->edges.count = kept;
    TN_TRY(make_view(flow, EDGES_OUT, &flow->out));
    return make_view(flow, EDGES_IN, &flow->in);
}

static tn_status born_at(tn_flow *flow, tn_value *values, uint32_t count, uint32_t position) {
    for (uint32_t i = 0, number; i < count; i++) {
        TN_TRY(number_value(flow, &values[i], &number));
        if (flow->values.items[number].phi == TN_NONE)
            flow->values.items[number].position = position;
    }
    return TN_OK;
}

static tn_status add_op(tn_flow *flow, tn_op *op, uint32_t position) {
    uint32_t number;
    op->index = position;
    flow->ops[position] = op;
    for (uint32_t i = 0; i < op->operand_count; i++)
        TN_TRY(number_value(flow, tn_op_input(op, i), &number));
    if (op->regions && !tn_kind_is_structured(op->kind)) {
        for (const tn_op *inner = op; (inner = tn_walk_within(inner, op));) {
            for (uint32_t i = 0; i < inner->operand_count; i++) {
                TN_TRY(number_value(flow, tn_op_input(inner, i), &number));
                if (inner->operands[i].mode != TN_MODE_DEBUG)
                    TN_PUSH(flow->arena, flow->inner_uses, (tn_arc){position, number});
            }
        }
    }
    return born_at(flow, op->results, op->result_count, position);
}

static tn_status fill_node(tn_flow *flow, uint32_t index) {
    const tn_node *node = &flow->nodes.items[index];
    uint32_t position = node->first;
    if (tn_row_size(&flow->in, index)) {
        const tn_edge *edge = &flow->edges.items[flow->in.targets[flow->in.first[index]]];
        for (uint32_t i = 0; i < edge->transfer_count; i++) {
            flow->values.items[edge->transfers[i].to].position = position;
            flow->values.items[edge->transfers[i].to].phi = i;
        }
    }
    if (node->opens_block)
        TN_TRY(born_at(flow, node->block->arguments, node->block->argument_count, position));
    bool is_saved = false;
    flow->node_at[position] = index;
    for (tn_op *op = node->start; op != node->stop; op = op->next) {
        flow->node_at[++position] = index;
        TN_TRY(add_op(flow, op, position));
        is_saved = op->kind == TN_KIND_SAVE || (is_saved && op->kind != TN_KIND_SUSPEND);
        flow->suspends |= op->kind == TN_KIND_SUSPEND;
    }
    flow->is_rigid |= is_saved;
    return TN_OK;
}

static tn_status mark_aside(tn_flow *flow) {
    tn_indices work = {0};
    TN_EACH (edge, flow->edges)
        if (edge->is_off_resume)
            TN_PUSH(flow->arena, work, edge->to);
    while (work.count) {
        uint32_t node = TN_POP(work);
        if (flow->nodes.items[node].is_off_resume)
            continue;
        flow->nodes.items[node].is_off_resume = true;
        TN_ROW (e, flow->out, node)
            TN_PUSH(flow->arena, work, flow->edges.items[*e].to);
    }
    return TN_OK;
}

static tn_status build(tn_flow *flow) {
    tn_arena *arena = flow->arena;
    const tn_function *function = flow->function;
    flow->is_rigid = function->rigid;
    if (flow->region->owner == function->root)
        TN_RESERVE(arena, flow->values, function->value_count);
    TN_TRY(add_blocks(flow));
    if (flow->doubt)
        return TN_OK;
    TN_TRY(renumber(flow));
    TN_EACH (node, flow->nodes) {
        node->first = flow->position_count++;
        for (const tn_op *op = node->start; op != node->stop; op = op->next)
            flow->position_count++;
        node->end = flow->position_count;
    }
    TN_NEW(arena, flow->ops, flow->position_count);
    TN_NEW(arena, flow->node_at, flow->position_count);
    for (uint32_t node = 0; node < flow->nodes.count; node++)
        TN_TRY(fill_node(flow, node));
    return flow->suspends ? mark_aside(flow) : TN_OK;
}

tn_status tn_flow_build(tn_function *function, tn_region *region, tn_arena *arena, tn_flow *flow) {
    *flow = (tn_flow){.function = function, .region = region, .arena = arena};
    return build(flow);
}

tn_status tn_flow_build_for_frame(tn_function *function, tn_arena *arena, tn_flow *flow) {
    *flow = (tn_flow){.function = function,
                      .region = function->root->regions,
                      .arena = arena,
                      .is_for_frame = true};
    return build(flow);
}

// ---- Dominators and cycles

tn_status tn_flow_dominators(tn_flow *flow) {
    tn_graph graph;
    if (flow->dominators.parent)
        return TN_OK;
    TN_TRY(make_view(flow, SUCCESSORS, &graph));
    return tn_graph_dominators(flow->arena, &graph, 0, &flow->dominators);
}

tn_status tn_flow_post_dominators(tn_flow *flow) {
    tn_graph graph;
    if (flow->post_dominators.parent)
        return TN_OK;
    TN_TRY(make_view(flow, PREDECESSORS, &graph));
    return tn_graph_dominators(flow->arena, &graph, flow->nodes.count, &flow->post_dominators);
}

tn_status tn_flow_cycles(tn_flow *flow) {
    tn_graph graph, members;
    if (flow->cycle)
        return TN_OK;
    TN_TRY(make_view(flow, SUCCESSORS, &graph));
    TN_TRY(tn_graph_components(flow->arena, &graph, &members));
    TN_NEW_NONE(flow->arena, flow->cycle, flow->nodes.count);
    for (uint32_t component = 0; component < members.count; component++)
        TN_ROW (node, members, component)
            if (tn_row_size(&members, component) > 1)
                flow->cycle[*node] = members.targets[members.first[component]];
    TN_EACH (edge, flow->edges)
        if (edge->from == edge->to && flow->cycle[edge->to] == TN_NONE)
            flow->cycle[edge->to] = edge->to;
    return TN_OK;
}

tn_region *tn_flow_region(const tn_block *block) {
    while (tn_kind_is_structured(block->region->owner->kind))
        block = block->region->owner->block;
    return block->region;
}
