// Lines up two versions of a region. They must agree in all but their counts, their names, their
// spelling, and blocks that only lead from one block to another.
#include "check/pair.h"

typedef struct aligner {
    tn_pair *pair;
    tn_flow *flows[2];
    uint32_t *objects[2];
    uint32_t *partner;  // By node of the first version: that of the second.
    uint32_t *renaming; // By value of the second version: that of the first.
    tn_region_pairs *inner;
    tn_ops counts[2]; // Those since the last operation that was lined up.
    const tn_op *mismatch;
    bool is_complete; // The renaming is.
} aligner;

static bool is_debug(const tn_op *op) {
    bool only_describes = op->kind == TN_KIND_PLAIN && !op->effects && !op->result_count;
    for (uint32_t i = 0; i < op->operand_count; i++)
        only_describes &= op->operands[i].mode == TN_MODE_DEBUG;
    return only_describes;
}

// What the flow graph's edges say in full need not be compared as an operation.
static bool is_landmark(const tn_op *op) {
    return !tn_op_is_count(op) && op->kind != TN_KIND_PHI && !is_debug(op) &&
           !(op->kind == TN_KIND_BRANCH && op->label_count == 1) &&
           !(op->kind == TN_KIND_YIELD && tn_kind_is_structured(op->block->region->owner->kind) &&
             op->block->region->owner->kind != TN_KIND_WHILE);
}

static const tn_edge *first_edge(const tn_flow *flow, uint32_t node) {
    return &flow->edges.items[flow->out.targets[flow->out.first[node]]];
}

static bool is_thin(const tn_flow *flow, uint32_t node) {
    if (tn_row_size(&flow->in, node) != 1 || tn_row_size(&flow->out, node) != 1)
        return false;
    const tn_edge *entering = &flow->edges.items[flow->in.targets[flow->in.first[node]]];
    if (entering->transfer_count && entering->transfers->from == TN_NONE)
        return false;
    for (uint32_t slot = flow->nodes.items[node].first + 1; slot < flow->nodes.items[node].end;
         slot++)
        if (is_landmark(flow->ops[slot]))
            return false;
    return true;
}

// ---- Values

static uint32_t object_of(const aligner *a, int version, uint32_t value) {
    if (value == TN_NONE)
        return TN_NONE;
    uint32_t object = a->objects[version][value];
    if (version == 0 || a->renaming[object] == TN_NONE)
        return version == 0 ? object : TN_NONE;
    return a->objects[0][a->renaming[object]];
}

static bool same_input(const aligner *a, uint32_t before, uint32_t after) {
    if (!a->is_complete || before == TN_NONE || after == TN_NONE)
        return !a->is_complete || before == after;
    const tn_value *first = a->flows[0]->values.items[a->objects[0][before]].value;
    const tn_value *second = a->flows[1]->values.items[a->objects[1][after]].value;
    if (first->kind == TN_VALUE_CONSTANT || second->kind == TN_VALUE_CONSTANT)
        return first->kind == second->kind && tn_text_equal(first->name, second->name);
    return object_of(a, 0, before) == object_of(a, 1, after);
}

static void rename_values(aligner *a, const tn_value *before, const tn_value *after,
                          uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        a->renaming[after[i].index] = before[i].index;
}

// What comes from outside the region is known by its name, or by where it is first used.
static tn_status rename_outsiders(aligner *a) {
    tn_map by_name = {0};
    for (int version = 0; version < 2; version++) {
        TN_EACH (value, a->flows[version]->values) {
            if (value->slot || value->value->kind != TN_VALUE_CONSTANT)
                continue;
            const tn_value *first = version ? tn_map_get(&by_name, value->value->name) : NULL;
            if (version == 0)
                TN_TRY(tn_map_put(&by_name, a->pair->arena, value->value->name, value->value));
            else if (first)
                a->renaming[value->value->index] = first->index;
        }
    }
    return TN_OK;
}

// ---- Counts

static bool counts_agree(const aligner *a, const tn_op *before, const tn_op *after) {
    return before->kind == after->kind && before->role->counting == after->role->counting &&
           object_of(a, 0, tn_op_input(before, 0)->index) ==
               object_of(a, 1, tn_op_input(after, 0)->index);
}

static tn_status add_count(aligner *a, const tn_op *before, const tn_op *after) {
    tn_pair *pair = a->pair;
    const tn_op *op = before ? before : after;
    assert(op);
    uint32_t object = object_of(a, !before, tn_op_input(op, 0)->index);
    bool is_new = !before || !after || before->amount != after->amount;
    if (object == TN_NONE)
        a->mismatch = op;
    TN_EACH (runtime, pair->runtimes)
        is_new &= *runtime != op->role->counting;
    if (is_new)
        TN_PUSH(pair->arena, pair->runtimes, op->role->counting);
    TN_PUSH(pair->arena, pair->beats, (tn_beat){before, after, object, NULL});
    return TN_OK;
}

// Any interleaving of the two lists is sound to reason about. This one pairs as many as it can, a
// retain with an early one and a release with a late one, so that few references seem to be
// missing.
static tn_status add_counts(aligner *a) {
    enum { LARGEST_TABLE = 1 << 16, PAIRED = 1 << 20 };
    tn_op **before = a->counts[0].items, **after = a->counts[1].items;
    size_t rows = a->counts[0].count, columns = a->counts[1].count, width = columns + 1;
    int64_t *best = NULL;
    a->counts[0].count = a->counts[1].count = 0;
    if (!a->is_complete)
        return TN_OK;
    if (rows && columns && rows * columns <= LARGEST_TABLE)
        TN_NEW(a->pair->arena, best, (rows + 1) * width);
    for (size_t i = rows; best && i-- > 0;) {
        for (size_t j = columns; j-- > 0;) {
            int64_t paired = PAIRED +
                             (before[i]->kind == TN_KIND_RETAIN ? -(int64_t)i : (int64_t)i) +
                             best[(i + 1) * width + j + 1];
            int64_t apart = TN_MAX(best[(i + 1) * width + j], best[i * width + j + 1]);
            best[i * width + j] =
                counts_agree(a, before[i], after[j]) ? TN_MAX(paired, apart) : apart;
        }
    }
    for (size_t i = 0, j = 0; i < rows || j < columns;) {
        bool has_both = i < rows && j < columns, takes_before = i < rows, takes_after = j < columns;
        if (has_both && best) {
            bool can_skip_before = best[i * width + j] == best[(i + 1) * width + j];
            bool can_skip_after = best[i * width + j] == best[i * width + j + 1];
            takes_before =
                !can_skip_after || (can_skip_before && after[j]->kind == TN_KIND_RELEASE);
            takes_after = !takes_before || !can_skip_before;
        } else if (has_both) {
            takes_after = counts_agree(a, before[i], after[j]);
        }
        TN_TRY(add_count(a, takes_before ? before[i] : NULL, takes_after ? after[j] : NULL));
        i += takes_before;
        j += takes_after;
    }
    return TN_OK;
}

// ---- Operations, nodes and edges

// Gathers counts from `*slot` on, and gives the next other operation of the node, if any.
static tn_status next_landmark(aligner *a, int version, uint32_t node, uint32_t *slot,
                               tn_op **out) {
    const tn_flow *flow = a->flows[version];
    for (*out = NULL; !*out && ++*slot < flow->nodes.items[node].end;) {
        tn_op *op = flow->ops[*slot];
        if (tn_op_is_count(op))
            TN_PUSH(a->pair->arena, a->counts[version], op);
        *out = is_landmark(op) ? op : NULL;
    }
    return TN_OK;
}

static bool is_same_operation(aligner *a, const tn_op *before, const tn_op *after) {
    bool is_same = before->kind == after->kind && before->role == after->role &&
                   before->operand_count == after->operand_count &&
                   before->result_count == after->result_count &&
                   !before->callee == !after->callee &&
                   (before->role || tn_text_equal(tn_op_name(before), tn_op_name(after))) &&
                   (!before->callee || tn_text_equal(before->callee->name, after->callee->name));
    for (uint32_t i = 0; is_same && i < before->operand_count; i++) {
        uint32_t first = tn_op_input(before, i)->index, second = tn_op_input(after, i)->index;
        uint32_t *renamed = &a->renaming[a->objects[1][second]];
        if (*renamed == TN_NONE && !a->flows[1]->values.items[a->objects[1][second]].slot)
            *renamed = first;
        is_same = before->operands[i].mode == TN_MODE_DEBUG || same_input(a, first, second);
    }
    if (is_same)
        rename_values(a, before->results, after->results, before->result_count);
    return is_same;
}

static tn_status add_regions(aligner *a, const tn_op *before, const tn_op *after) {
    tn_region *first = before->regions, *second = after->regions;
    for (; first && second; first = first->next, second = second->next) {
        uint32_t count = first->first ? first->first->argument_count : 0;
        if (!first->first != !second->first ||
            (second->first && second->first->argument_count != count))
            a->mismatch = after;
        else if (count && tn_kind_is_structured(before->kind))
            rename_values(a, first->first->arguments, second->first->arguments, count);
        else if (first->first && a->is_complete && !tn_kind_is_structured(before->kind))
            TN_PUSH(a->pair->checker->keep, *a->inner, (tn_region_pair){first, second});
    }
    a->mismatch = first || second ? after : a->mismatch;
    return TN_OK;
}

static tn_status add_node(aligner *a, uint32_t node) {
    tn_pair *pair = a->pair;
    uint32_t nodes[2] = {node, a->partner[node]};
    uint32_t slots[2] = {a->flows[0]->nodes.items[node].first,
                         a->flows[1]->nodes.items[nodes[1]].first};
    pair->tracks[node].first = pair->beats.count;
    for (tn_op *ops[2]; !a->mismatch;) {
        TN_TRY(next_landmark(a, 0, nodes[0], &slots[0], &ops[0]));
        TN_TRY(next_landmark(a, 1, nodes[1], &slots[1], &ops[1]));
        TN_TRY(add_counts(a));
        if (!ops[0] && !ops[1])
            break;
        if (!ops[0] || !ops[1] || !is_same_operation(a, ops[0], ops[1]))
            a->mismatch = ops[1] ? ops[1] : ops[0];
        else
            TN_TRY(add_regions(a, ops[0], ops[1]));
        TN_PUSH(pair->arena, pair->beats, (tn_beat){ops[0], ops[1], TN_NONE, NULL});
    }
    pair->tracks[node].end = pair->beats.count;
    return TN_OK;
}

static tn_status add_link(aligner *a, const tn_edge *edges[2]) {
    tn_pair *pair = a->pair;
    tn_link link = {.from = edges[0]->from, .first = edges[0], .track.first = pair->beats.count};
    for (int version = 0; version < 2; version++) {
        const tn_flow *flow = a->flows[version];
        for (; is_thin(flow, edges[version]->to);
             edges[version] = first_edge(flow, edges[version]->to))
            TN_TRY(next_landmark(a, version, edges[version]->to,
                                 &(uint32_t){flow->nodes.items[edges[version]->to].first},
                                 &(tn_op *){NULL}));
    }
    TN_TRY(add_counts(a));
    link.last = edges[0];
    link.to = edges[0]->to;
    link.track.end = pair->beats.count;
    TN_PUSH(pair->arena, pair->links, link);

    bool agrees = a->partner[link.to] == TN_NONE || a->partner[link.to] == edges[1]->to;
    agrees &= edges[0]->transfer_count == edges[1]->transfer_count;
    a->partner[link.to] = edges[1]->to;
    for (uint32_t i = 0; agrees && i < edges[0]->transfer_count; i++) {
        a->renaming[edges[1]->transfers[i].to] = edges[0]->transfers[i].to;
        agrees = same_input(a, edges[0]->transfers[i].from, edges[1]->transfers[i].from);
    }
    if (!agrees)
        a->mismatch = tn_flow_last(a->flows[0], link.from) ? tn_flow_last(a->flows[0], link.from)
                                                           : pair->flow.region->owner;
    return TN_OK;
}

static tn_status add_all(aligner *a) {
    tn_pair *pair = a->pair;
    pair->beats.count = pair->links.count = 0;
    for (uint32_t node = 0; node < pair->flow.nodes.count && !a->mismatch; node++) {
        if (a->partner[node] == TN_NONE)
            continue;
        TN_TRY(add_node(a, node));
        uint32_t count = tn_row_size(&pair->flow.out, node);
        if (count != tn_row_size(&a->flows[1]->out, a->partner[node]))
            a->mismatch = pair->flow.region->owner;
        for (uint32_t i = 0; i < count && !a->mismatch; i++) {
            const tn_edge *edges[2];
            for (int version = 0; version < 2; version++) {
                const tn_flow *flow = a->flows[version];
                edges[version] =
                    &flow->edges
                         .items[flow->out.targets
                                    [flow->out.first[version ? a->partner[node] : node] + i]];
            }
            TN_TRY(add_link(a, edges));
        }
    }
    return TN_OK;
}

tn_status tn_pair_align(tn_checker *checker, tn_region_pair regions, tn_region_pairs *inner,
                        tn_pair *pair) {
    tn_flow second;
    *pair = (tn_pair){.checker = checker, .arena = checker->scratch};
    aligner a = {pair, {&pair->flow, &second}, .inner = inner};
    TN_TRY(
        tn_flow_build(regions.before->owner->function, regions.before, pair->arena, &pair->flow));
    TN_TRY(tn_flow_build(regions.after->owner->function, regions.after, pair->arena, &second));
    const tn_block *entries[] = {regions.before->first, regions.after->first};
    if (pair->flow.doubt || second.doubt ||
        entries[0]->argument_count != entries[1]->argument_count)
        return tn_check_give_up(checker, tn_op_position(regions.after->owner),
                                "the flow of control is unclear, or differs");
    for (int version = 0; version < 2; version++)
        TN_TRY(tn_check_find_objects(a.flows[version], false, &a.objects[version]));
    pair->objects = a.objects[0];
    TN_NEW(pair->arena, pair->tracks, pair->flow.nodes.count);
    TN_NEW_NONE(pair->arena, a.partner, pair->flow.nodes.count);
    TN_NEW_NONE(pair->arena, a.renaming, second.values.count);
    a.partner[0] = 0;
    rename_values(&a, entries[0]->arguments, entries[1]->arguments, entries[0]->argument_count);
    TN_TRY(rename_outsiders(&a));
    // A phi can be given a value from further on, so the first pass only learns the names.
    TN_TRY(add_all(&a));
    a.is_complete = true;
    TN_TRY(add_all(&a));
    if (a.mismatch)
        return tn_check_give_up(checker, tn_op_position(a.mismatch),
                                "the versions differ here in more than their counts");
    tn_arcs arcs = {0};
    TN_EACH (link, pair->links)
        TN_PUSH(pair->arena, arcs, (tn_arc){link->from, arcs.count});
    pair->is_aligned = true;
    return tn_graph_build(pair->arena, pair->flow.nodes.count, &arcs, &pair->links_from);
}
