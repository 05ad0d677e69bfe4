#include "analysis/identity.h"

enum {
    MOST_ROUNDS = 16,  // A round can only part values. Deeply nested loops need one each.
    MOST_FIELDS = 256, // Insertions that are searched for the field that is extracted.
};

// One list of indices may start with the other: then one field lies inside the other.
static bool is_within(tn_text inner, tn_text outer) {
    return inner.size > outer.size && !tn_is_digit(inner.data[outer.size]) &&
           tn_text_equal((tn_text){inner.data, outer.size}, outer);
}

static const tn_value *inserted_field(const tn_op *extract) {
    tn_text wanted = tn_op_span(extract, extract->detail);
    const tn_op *op = extract;
    for (int step = 0; step < MOST_FIELDS; step++) {
        op = tn_op_input(op, 0) ? tn_value_op(tn_op_input(op, 0)) : NULL;
        if (!op || op->kind != TN_KIND_INSERT)
            return NULL;
        tn_text field = tn_op_span(op, op->detail);
        if (tn_text_equal(field, wanted))
            return tn_op_input(op, 1);
        if (is_within(field, wanted) || is_within(wanted, field))
            return NULL;
    }
    return NULL;
}

static void merge(tn_identity *identity, uint32_t value, uint32_t with, bool casts) {
    if (identity->root[with] == TN_NONE)
        return;
    identity->root[value] = identity->root[with];
    identity->is_cast[value] = casts || identity->is_cast[with];
}

static void visit_op(const tn_flow *flow, tn_identity *identity, const tn_op *op) {
    const tn_value *source = op->flags & TN_OP_FORWARDS    ? tn_op_input(op, 0)
                             : op->kind == TN_KIND_EXTRACT ? inserted_field(op)
                                                           : NULL;
    if (source && source->index < flow->values.count &&
        flow->values.items[source->index].value == source)
        merge(identity, op->results->index, source->index,
              op->flags & TN_OP_FORWARDS && op->kind != TN_KIND_RETAIN && op->kind != TN_KIND_ACQUIRE);
}

// Returns whether the phi's root changed. Inputs that have no root yet are hoped to agree.
static bool visit_phi(const tn_flow *flow, tn_identity *identity, uint32_t node, uint32_t phi) {
    uint32_t old = identity->root[phi], agreed = TN_NONE, column = flow->values.items[phi].phi;
    bool casts = false;
    if (old == phi)
        return false;
    TN_ROW (e, flow->in, node) {
        const tn_edge *edge = &flow->edges.items[*e];
        uint32_t input = edge->transfers[column].from;
        uint32_t root = input == TN_NONE ? phi : identity->root[input];
        if (root == TN_NONE || input == phi)
            continue;
        agreed = agreed == TN_NONE || agreed == root ? root : phi;
        casts |= root != phi && identity->is_cast[input];
        casts |= edge->branch && edge->branch->labels[edge->successor].mode & TN_EDGE_FORWARDS;
    }
    const tn_region *region = tn_value_block(flow->values.items[phi].value)->region;
    if (agreed == TN_NONE || flow->values.items[agreed].slot >= flow->values.items[phi].slot ||
        !tn_value_is_in_scope(flow->values.items[agreed].value, region))
        agreed = phi;
    casts &= agreed != phi;
    bool changed = agreed != old || casts != identity->is_cast[phi];
    identity->root[phi] = agreed;
    identity->is_cast[phi] = casts;
    return changed;
}

static bool visit_all(const tn_flow *flow, tn_identity *identity) {
    bool changed = false;
    for (uint32_t index = 0; index < flow->nodes.count; index++) {
        const tn_node *node = &flow->nodes.items[index];
        if (tn_row_size(&flow->in, index)) {
            const tn_edge *edge = &flow->edges.items[flow->in.targets[flow->in.first[index]]];
            for (uint32_t i = 0; i < edge->transfer_count; i++)
                changed |= visit_phi(flow, identity, index, edge->transfers[i].to);
        }
        for (uint32_t slot = node->first + 1; slot < node->end; slot++)
            if (flow->ops[slot]->result_count == 1)
                visit_op(flow, identity, flow->ops[slot]);
    }
    return changed;
}

static bool may_merge(const tn_flow *flow, const tn_flow_value *value) {
    const tn_op *op = value->slot ? flow->ops[value->slot] : NULL;
    return value->phi != TN_NONE ||
           (op && op->result_count == 1 &&
            (op->flags & TN_OP_FORWARDS || (op->kind == TN_KIND_EXTRACT && inserted_field(op))));
}

tn_status tn_identity_find(const tn_flow *flow, tn_identity *out) {
    uint32_t count = flow->values.count;
    TN_NEW(flow->arena, out->root, count);
    TN_NEW(flow->arena, out->is_cast, count);
    for (uint32_t value = 0; value < count; value++)
        out->root[value] = may_merge(flow, &flow->values.items[value]) ? TN_NONE : value;
    for (int round = 0; visit_all(flow, out); round++)
        for (uint32_t value = 0; round == MOST_ROUNDS && value < count; value++)
            if (flow->values.items[value].phi != TN_NONE) {
                out->root[value] = value;
                out->is_cast[value] = false;
            }
    // Only IR in which a use comes before its definition leaves any of these.
    for (uint32_t value = 0; value < count; value++)
        if (out->root[value] == TN_NONE)
            out->root[value] = value;
    return TN_OK;
}
