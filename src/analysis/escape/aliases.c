#include "analysis/escape/aliases.h"
#include "support/partition.h"

typedef struct finder {
    const tn_flow *flow;
    const uint32_t *root;
    tn_arcs arcs;
} finder;

static tn_status add_arc(finder *f, uint32_t from, uint32_t to) {
    if (from == TN_NONE || f->root[from] == f->root[to] ||
        f->flow->values.items[f->root[from]].value->flags & TN_VALUE_NULL)
        return TN_OK;
    TN_PUSH(f->flow->arena, f->arcs, (tn_arc){f->root[from], f->root[to]});
    return TN_OK;
}

static tn_status add_use(finder *f, const tn_use *use, unsigned wanted, tn_aliases *out) {
    const tn_op *op = use->owner;
    unsigned routes = tn_routes_of(use);
    // Two addresses have nothing in common for having the same constant offset.
    if (use > op->operands && use->value->kind == TN_VALUE_CONSTANT)
        routes &= ~(unsigned)TN_TO_COMPUTED;
    for (uint32_t i = 0; i < op->result_count && routes & wanted; i++)
        TN_TRY(add_arc(f, use->value->index, op->results[i].index));
    if (routes & TN_TO_MEMORY)
        TN_PUSH(out->arena, out->stored, f->root[use->value->index]);
    return TN_OK;
}

tn_status tn_aliases_find(const tn_flow *flow, const tn_identity *identity, unsigned routes,
                          tn_aliases *out) {
    finder f = {flow, identity->root};
    *out = (tn_aliases){flow->arena};
    // The edges have these.
    routes &= ~(unsigned)(TN_TO_CHOICE | TN_TO_ARGUMENT);
    for (uint32_t position = 0; position < flow->position_count; position++) {
        const tn_op *op = flow->ops[position];
        for (uint32_t i = 0; op && i < op->operand_count; i++)
            TN_TRY(add_use(&f, &op->operands[i], routes, out));
    }
    TN_EACH (use, flow->inner_uses)
        TN_PUSH(out->arena, out->stored, f.root[use->to]);
    TN_EACH (edge, flow->edges)
        for (uint32_t i = 0; i < edge->transfer_count; i++)
            TN_TRY(add_arc(&f, edge->transfers[i].from, edge->transfers[i].to));
    TN_TRY(tn_graph_build(out->arena, flow->values.count, &f.arcs, &out->becomes));
    return tn_graph_reverse(out->arena, &out->becomes, &out->comes_from);
}

tn_status tn_aliases_in_memory(const tn_aliases *aliases, tn_indices *out) {
    const tn_graph *const directions[] = {&aliases->comes_from, &aliases->becomes};
    bool *is_found;
    *out = (tn_indices){0};
    TN_NEW(aliases->arena, is_found, aliases->becomes.count);
    TN_EACH (root, aliases->stored) {
        if (!is_found[*root])
            TN_PUSH(aliases->arena, *out, *root);
        is_found[*root] = true;
    }
    for (size_t direction = 0; direction < TN_COUNT(directions); direction++) {
        for (uint32_t i = 0; i < out->count; i++) {
            TN_ROW (next, *directions[direction], out->items[i]) {
                if (!is_found[*next])
                    TN_PUSH(aliases->arena, *out, *next);
                is_found[*next] = true;
            }
        }
    }
    return TN_OK;
}

tn_status tn_alias_classes(const tn_aliases *aliases, uint32_t **out) {
    tn_partition classes;
    TN_TRY(tn_partition_make(aliases->arena, aliases->becomes.count, &classes));
    for (uint32_t root = 0; root < classes.count; root++)
        TN_ROW (next, aliases->becomes, root)
            tn_partition_join(&classes, tn_partition_find(&classes, root),
                              tn_partition_find(&classes, *next));
    for (uint32_t root = 0; root < classes.count; root++)
        classes.items[root] = tn_partition_find(&classes, root);
    *out = classes.items;
    return TN_OK;
}
