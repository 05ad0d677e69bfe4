// Aligns two versions of a region. They must agree in all but their counts, their names, their
// debug information, and blocks that only lead from one block to another.
#include "check/counts/pair.h"

typedef struct aligner {
    tn_pair *pair;
    tn_comparison *comparison; // NULL if the log vouches for the spelling.
    tn_flow *flows[2];
    uint32_t *objects[2];
    uint32_t *partners[2]; // For each version, by node: that of the other.
    uint32_t *renaming;    // By value of the second version: that of the first.
    tn_counts counts[2];   // Those since the last operation that was aligned.
    const tn_op *mismatch;
    bool is_renamed; // Every value has been met once.
} aligner;

// What the flow graph's edges say in full need not be compared as an operation.
static bool is_compared(const aligner *a, const tn_op *op) {
    const tn_op *owner = op->block->region->owner;
    bool is_in_edges = op->kind == TN_KIND_PHI ||
                       (op->kind == TN_KIND_BRANCH && op->label_count == 1) ||
                       (op->kind == TN_KIND_YIELD && tn_kind_is_structured(owner->kind) &&
                        owner->kind != TN_KIND_WHILE);
    bool only_has_edges = op->kind == TN_KIND_PLAIN && op->label_count && !op->effects &&
                          !op->operand_count && !op->result_count;
    if (!is_in_edges)
        return !tn_op_is_count(op) && !tn_op_is_debug(op) && !only_has_edges;
    return a->comparison && !op->function->module->format->comparer->is_bare(a->comparison, op);
}

static const tn_edge *edge_of(const tn_flow *flow, const tn_graph *edges, uint32_t node,
                              uint32_t number) {
    return &flow->edges.items[edges->targets[edges->first[node] + number]];
}

static bool is_part_of_link(const aligner *a, const tn_flow *flow, uint32_t node) {
    if (tn_row_size(&flow->in, node) != 1 || tn_row_size(&flow->out, node) != 1)
        return false;
    const tn_edge *entering = edge_of(flow, &flow->in, node, 0);
    if (entering->transfer_count && entering->transfers->from == TN_NONE)
        return false;
    for (uint32_t position = flow->nodes.items[node].first + 1;
         position < flow->nodes.items[node].end; position++)
        if (is_compared(a, flow->ops[position]))
            return false;
    return true;
}

// ---- Values

static uint32_t object_of(const aligner *a, int version, uint32_t value) {
    uint32_t object = a->objects[version][value];
    if (version == 0)
        return object;
    return a->renaming[object] == TN_NONE ? TN_NONE : a->objects[0][a->renaming[object]];
}

static bool same_input(const aligner *a, uint32_t before, uint32_t after) {
    if (!a->is_renamed)
        return true;
    if (before == TN_NONE || after == TN_NONE)
        return before == after;
    return object_of(a, 0, before) == object_of(a, 1, after);
}

static void rename_values(aligner *a, const tn_value *before, const tn_value *after,
                          uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        a->renaming[after[i].index] = before[i].index;
}

// A constant is known by its spelling, and a value of an outer region by the object that it is.
static tn_status rename_outsiders(aligner *a) {
    const tn_function_pair *function = a->pair->function;
    tn_map constants = {0}, outer = {0};
    for (int version = 0; version < 2; version++) {
        TN_EACH (entry, a->flows[version]->values) {
            const tn_value *value = entry->value;
            const tn_value *const *object = &function->objects[version][value->id];
            bool is_constant = value->kind == TN_VALUE_CONSTANT;
            if (!is_constant && (entry->position || !*object))
                continue;
            void **first;
            TN_TRY(is_constant
                       ? tn_map_slot(&constants, a->pair->arena, value->name, &first)
                       : tn_map_slot(&outer, a->pair->arena,
                                     (tn_text){(const char *)object, sizeof *object}, &first));
            if (version == 0 && !*first)
                *first = entry->value;
            if (*first)
                (version ? a->renaming : a->objects[0])[value->index] = ((tn_value *)*first)->index;
        }
    }
    for (uint32_t value = 0; value < a->flows[0]->values.count; value++)
        a->objects[0][value] = a->objects[0][a->objects[0][value]];
    return TN_OK;
}

// Tells the inner regions which object each value that this region defines is.
static void publish_objects(const aligner *a) {
    const tn_value **const *objects = a->pair->function->objects;
    for (int version = 0; version < 2; version++) {
        TN_EACH (entry, a->flows[version]->values) {
            const tn_value *value = entry->value;
            uint32_t object = object_of(a, version, value->index);
            bool is_ours = entry->position || (value->kind == TN_VALUE_ARGUMENT &&
                                               value->block == a->flows[version]->region->first);
            if (!is_ours || object == TN_NONE)
                continue;
            const tn_value *first = a->flows[0]->values.items[object].value;
            objects[version][value->id] = objects[0][first->id] ? objects[0][first->id] : first;
        }
    }
}

// ---- Operations

static tn_status same_spelling(const aligner *a, const tn_op *before, const tn_op *after,
                               bool *out) {
    *out = true;
    if (!a->comparison || before->kind == TN_KIND_FUNCTION)
        return TN_OK;
    return before->function->module->format->comparer->same_op(a->comparison, before, after, out);
}

// Successors without arguments that name one block are one edge of the flow graph. Gives the first
// of them, once `first_label` is filled in.
static uint32_t first_twin(const aligner *a, const tn_op *op, uint32_t successor) {
    const tn_value *label = op->labels[successor].value;
    return label->block->argument_count ? successor : a->pair->function->first_label[label->id];
}

static tn_status same_targets(aligner *a, const tn_op *before, const tn_op *after, bool *out) {
    uint32_t count = (uint32_t)tn_op_successor_count(before), *twins;
    *out = count == tn_op_successor_count(after);
    if (!*out || count < 2)
        return TN_OK;
    TN_NEW(a->pair->arena, twins, count);
    for (int version = 0; version < 2; version++) {
        const tn_op *op = version ? after : before;
        for (uint32_t i = count; i-- > 0;)
            a->pair->function->first_label[op->labels[i].value->id] = i;
        for (uint32_t i = 0; i < count; i++) {
            *out &= version == 0 || twins[i] == first_twin(a, op, i);
            twins[i] = first_twin(a, op, i);
        }
    }
    return TN_OK;
}

static tn_status same_operation(aligner *a, const tn_op *before, const tn_op *after, bool *out) {
    *out = before->kind == after->kind && before->role == after->role &&
           before->operand_count == after->operand_count &&
           before->result_count == after->result_count && !before->callee == !after->callee &&
           (!before->callee || tn_text_equal(before->callee->name, after->callee->name));
    // The edges have a phi's inputs, which may be listed in any order.
    for (uint32_t i = 0; *out && before->kind != TN_KIND_PHI && i < before->operand_count; i++)
        *out = before->operands[i].mode == TN_MODE_DEBUG ||
               same_input(a, tn_op_input(before, i)->index, tn_op_input(after, i)->index);
    if (*out)
        rename_values(a, before->results, after->results, before->result_count);
    if (*out && a->is_renamed)
        TN_TRY(same_targets(a, before, after, out));
    return *out && a->is_renamed ? same_spelling(a, before, after, out) : TN_OK;
}

// A count may only say more than its kind does, or allow an earlier death, if it did so before.
static tn_status check_count(aligner *a, const tn_aligned_op *count) {
    const tn_op *before = count->before, *after = count->after;
    if (!after)
        return TN_OK;
    bool agrees = !before || !before->count.is_precise || after->count.is_precise;
    if (agrees && a->comparison &&
        !after->function->module->format->comparer->is_bare(a->comparison, after)) {
        agrees = false;
        if (before)
            TN_TRY(same_spelling(a, before, after, &agrees));
    }
    a->pair->respelled = agrees ? a->pair->respelled : after;
    return TN_OK;
}

static tn_status add_counts(aligner *a) {
    uint32_t first = a->pair->aligned.count;
    if (a->is_renamed && !a->mismatch)
        TN_TRY(tn_pair_interleave(a->pair, &a->counts[0], &a->counts[1]));
    for (uint32_t i = first; i < a->pair->aligned.count; i++)
        TN_TRY(check_count(a, &a->pair->aligned.items[i]));
    a->counts[0].count = a->counts[1].count = 0;
    return TN_OK;
}

// Gathers the counts that follow `*position`, and gives the node's next operation to compare, if
// any.
static tn_status next_compared(aligner *a, int version, uint32_t node, uint32_t *position,
                               tn_op **out) {
    const tn_flow *flow = a->flows[version];
    for (*out = NULL; !*out && ++*position < flow->nodes.items[node].end;) {
        tn_op *op = flow->ops[*position];
        if (tn_op_is_count(op) && a->is_renamed) {
            tn_count count = {op, object_of(a, version, tn_op_input(op, 0)->index)};
            a->mismatch = count.object == TN_NONE ? op : a->mismatch;
            TN_PUSH(a->pair->arena, a->counts[version], count);
        }
        *out = is_compared(a, op) ? op : NULL;
    }
    return TN_OK;
}

static tn_status add_regions(aligner *a, const tn_op *before, const tn_op *after) {
    tn_function_pair *function = a->pair->function;
    tn_region *first = before->regions, *second = after->regions;
    for (; first && second; first = first->next, second = second->next) {
        uint32_t count = first->first ? first->first->argument_count : 0;
        if (!first->first != !second->first ||
            (second->first && second->first->argument_count != count))
            a->mismatch = after;
        else if (count && tn_kind_is_structured(before->kind))
            rename_values(a, first->first->arguments, second->first->arguments, count);
        else if (first->first && a->is_renamed && !tn_kind_is_structured(before->kind))
            TN_PUSH(function->arena, function->regions, (tn_region_pair){first, second});
    }
    // A custom form leaves out an empty `else`.
    const tn_region *rest = first ? first : second;
    if (rest && (rest->first || rest->next || before->kind != TN_KIND_CHOICE))
        a->mismatch = after;
    return TN_OK;
}

// ---- Nodes and edges

static tn_status add_node(aligner *a, uint32_t node) {
    tn_pair *pair = a->pair;
    uint32_t nodes[2] = {node, a->partners[0][node]};
    uint32_t positions[2] = {a->flows[0]->nodes.items[node].first,
                             a->flows[1]->nodes.items[nodes[1]].first};
    pair->ranges[node].first = pair->aligned.count;
    for (tn_op *ops[2]; !a->mismatch;) {
        bool is_same = false;
        TN_TRY(next_compared(a, 0, nodes[0], &positions[0], &ops[0]));
        TN_TRY(next_compared(a, 1, nodes[1], &positions[1], &ops[1]));
        TN_TRY(add_counts(a));
        if (!ops[0] && !ops[1])
            break;
        if (ops[0] && ops[1])
            TN_TRY(same_operation(a, ops[0], ops[1], &is_same));
        if (is_same)
            TN_TRY(add_regions(a, ops[0], ops[1]));
        else
            a->mismatch = ops[1] ? ops[1] : ops[0];
        TN_PUSH(pair->arena, pair->aligned, (tn_aligned_op){ops[0], ops[1], TN_NONE});
    }
    pair->ranges[node].end = pair->aligned.count;
    return TN_OK;
}

static bool match_nodes(aligner *a, uint32_t before, uint32_t after) {
    if (a->partners[0][before] == TN_NONE && a->partners[1][after] == TN_NONE) {
        a->partners[0][before] = after;
        a->partners[1][after] = before;
    }
    return a->partners[0][before] == after;
}

static tn_status add_link(aligner *a, const tn_edge *edges[2]) {
    tn_pair *pair = a->pair;
    tn_link link = {.from = edges[0]->from, .first = edges[0], .range.first = pair->aligned.count};
    for (int version = 0; version < 2; version++) {
        const tn_flow *flow = a->flows[version];
        for (uint32_t node; is_part_of_link(a, flow, node = edges[version]->to);) {
            uint32_t position = flow->nodes.items[node].first;
            TN_TRY(next_compared(a, version, node, &position, &(tn_op *){NULL}));
            edges[version] = edge_of(flow, &flow->out, node, 0);
        }
    }
    TN_TRY(add_counts(a));
    link.last = edges[0];
    link.to = edges[0]->to;
    link.range.end = pair->aligned.count;
    TN_PUSH(pair->arena, pair->links, link);

    bool agrees = match_nodes(a, edges[0]->to, edges[1]->to) &&
                  edges[0]->transfer_count == edges[1]->transfer_count;
    for (uint32_t i = 0; agrees && i < edges[0]->transfer_count; i++) {
        a->renaming[edges[1]->transfers[i].to] = edges[0]->transfers[i].to;
        agrees = same_input(a, edges[0]->transfers[i].from, edges[1]->transfers[i].from);
    }
    const tn_op *branch = tn_flow_last(a->flows[0], link.from);
    if (!agrees)
        a->mismatch = branch ? branch : pair->flow.region->owner;
    return TN_OK;
}

static tn_status add_all(aligner *a) {
    tn_pair *pair = a->pair;
    const tn_flow *first = a->flows[0], *second = a->flows[1];
    pair->aligned.count = pair->links.count = 0;
    for (uint32_t node = 0; node < first->nodes.count && !a->mismatch; node++) {
        uint32_t partner = a->partners[0][node], count = tn_row_size(&first->out, node);
        if (partner == TN_NONE)
            continue;
        TN_TRY(add_node(a, node));
        if (!a->mismatch && count != tn_row_size(&second->out, partner))
            a->mismatch = first->region->owner;
        for (uint32_t i = 0; i < count && !a->mismatch; i++)
            TN_TRY(add_link(a, (const tn_edge *[]){edge_of(first, &first->out, node, i),
                                                   edge_of(second, &second->out, partner, i)}));
    }
    return TN_OK;
}

tn_status tn_pair_align(tn_pair *pair, tn_region_pair regions) {
    tn_flow second;
    tn_arena *arena = pair->arena;
    tn_function *before = regions.before->owner->function, *after = regions.after->owner->function;
    aligner a = {pair, pair->function->rewrite->comparison, {&pair->flow, &second}};
    TN_TRY(tn_flow_build(before, regions.before, arena, &pair->flow));
    TN_TRY(tn_flow_build(after, regions.after, arena, &second));
    const tn_block *entries[] = {regions.before->first, regions.after->first};
    if (pair->flow.doubt || second.doubt ||
        entries[0]->argument_count != entries[1]->argument_count)
        return tn_check_give_up(pair->checker, tn_op_position(regions.after->owner),
                                "the flow of control is unclear, or differs");
    for (int version = 0; version < 2; version++) {
        TN_TRY(tn_check_find_objects(a.flows[version], false, &a.objects[version]));
        TN_NEW_NONE(arena, a.partners[version], a.flows[version]->nodes.count);
    }
    pair->objects = a.objects[0];
    TN_NEW(arena, pair->ranges, pair->flow.nodes.count);
    TN_NEW_NONE(arena, a.renaming, second.values.count);
    match_nodes(&a, 0, 0);
    rename_values(&a, entries[0]->arguments, entries[1]->arguments, entries[0]->argument_count);
    TN_TRY(rename_outsiders(&a));
    // A phi can be given a value from further on, so the first sweep only learns the names.
    TN_TRY(add_all(&a));
    a.is_renamed = true;
    TN_TRY(add_all(&a));
    if (a.mismatch)
        return tn_check_give_up(pair->checker, tn_op_position(a.mismatch),
                                "the versions differ here in more than their counts");
    publish_objects(&a);
    tn_arcs arcs = {0};
    TN_EACH (link, pair->links)
        TN_PUSH(arena, arcs, (tn_arc){link->from, arcs.count});
    pair->is_aligned = true;
    return tn_graph_build(arena, pair->flow.nodes.count, &arcs, &pair->links_from);
}
