#include "analysis/identity.h"

enum {
    STEPS_PER_VALUE = 256, // Past this, each phi is its own root.
    MAX_FIELDS = 256,      // Insertions that are searched for the field that is extracted.
};

static const tn_value *inserted_field(const tn_op *extract) {
    const tn_op *op = extract;
    for (int step = 0; step < MAX_FIELDS; step++) {
        op = tn_op_input(op, 0) ? tn_value_op(tn_op_input(op, 0)) : NULL;
        if (!op || op->kind != TN_KIND_INSERT)
            return NULL;
        if (tn_fields_overlap(op->field, extract->field))
            return op->field == extract->field ? tn_op_input(op, 1) : NULL;
    }
    return NULL;
}

// While the roots are sought, each value points to an earlier one that it is taken to be, or to
// itself. A phi points to the latest value that all its inputs lead to, as in the dominator
// algorithm of Cooper, Harvey and Kennedy (2001). Inputs that have not been met are assumed to
// agree.
typedef struct finder {
    const tn_flow *flow;
    uint32_t *earlier;
    int64_t budget;
} finder;

static uint32_t meet(finder *f, uint32_t a, uint32_t b) {
    while (a != b && f->budget-- > 0) {
        uint32_t *later =
            f->flow->values.items[a].position > f->flow->values.items[b].position ? &a : &b;
        if (f->earlier[*later] == *later)
            return TN_NONE;
        *later = f->earlier[*later];
    }
    return a == b ? a : TN_NONE;
}

// Returns whether the phi has changed.
static bool visit_phi(finder *f, uint32_t node, uint32_t phi) {
    const tn_flow *flow = f->flow;
    uint32_t old = f->earlier[phi], agreed = TN_NONE, column = flow->values.items[phi].phi;
    if (old == phi)
        return false;
    TN_ROW (e, flow->in, node) {
        const tn_edge *edge = &flow->edges.items[*e];
        uint32_t input = edge->transfers[column].from;
        if (input != TN_NONE && f->earlier[input] == TN_NONE)
            continue;
        agreed = agreed == TN_NONE || input == TN_NONE ? input : meet(f, agreed, input);
        if (agreed == TN_NONE)
            break;
    }
    bool is_own = agreed == TN_NONE ||
                  flow->values.items[agreed].position >= flow->values.items[phi].position;
    f->earlier[phi] = is_own ? phi : agreed;
    return f->earlier[phi] != old;
}

// A chain of operations that forward is passed in one step.
static void visit_op(finder *f, const tn_op *op) {
    const tn_flow *flow = f->flow;
    const tn_value *source = op->gives.alias == TN_ALIASES_OPERAND ? tn_op_input(op, 0)
                             : op->kind == TN_KIND_EXTRACT         ? inserted_field(op)
                                                                   : NULL;
    uint32_t result = op->results->index;
    if (flow->values.items[result].phi != TN_NONE)
        return;
    f->earlier[result] = result;
    if (!source || source->index >= flow->values.count ||
        flow->values.items[source->index].value != source || f->earlier[source->index] == TN_NONE ||
        source == op->results)
        return;
    bool is_phi = flow->values.items[source->index].phi != TN_NONE;
    f->earlier[result] = is_phi ? source->index : f->earlier[source->index];
}

static const tn_edge *first_way_in(const tn_flow *flow, uint32_t node) {
    TN_ROW (e, flow->in, node)
        if (flow->edges.items[*e].from < node)
            return &flow->edges.items[*e];
    return NULL;
}

static bool visit_all(finder *f, bool with_operations) {
    const tn_flow *flow = f->flow;
    bool changed = false;
    for (uint32_t index = 0; index < flow->nodes.count; index++) {
        const tn_node *node = &flow->nodes.items[index];
        const tn_edge *edge = first_way_in(flow, index);
        for (uint32_t i = 0; edge && i < edge->transfer_count; i++)
            changed |= visit_phi(f, index, edge->transfers[i].to);
        for (uint32_t position = node->first + 1; with_operations && position < node->end;
             position++)
            if (flow->ops[position]->result_count == 1)
                visit_op(f, flow->ops[position]);
        f->budget -= 1 + (edge ? edge->transfer_count : 0);
    }
    return changed;
}

static void finish_node(finder *f, uint32_t index) {
    const tn_flow *flow = f->flow;
    const tn_node *node = &flow->nodes.items[index];
    const tn_edge *edge = first_way_in(flow, index);
    for (uint32_t i = 0; edge && i < edge->transfer_count; i++) {
        uint32_t phi = edge->transfers[i].to;
        f->earlier[phi] = f->budget > 0 ? f->earlier[f->earlier[phi]] : phi;
    }
    for (uint32_t position = node->first + 1; position < node->end; position++) {
        uint32_t result =
            flow->ops[position]->result_count == 1 ? flow->ops[position]->results->index : TN_NONE;
        if (result != TN_NONE && flow->values.items[result].phi == TN_NONE)
            f->earlier[result] = f->earlier[f->earlier[result]];
    }
}

tn_status tn_identity_find(const tn_flow *flow, tn_identity *out) {
    uint32_t count = flow->values.count;
    TN_NEW(flow->arena, out->root, count);
    finder f = {flow, out->root, STEPS_PER_VALUE * ((int64_t)count + flow->edges.count + 1)};
    for (uint32_t value = 0; value < count; value++) {
        const tn_flow_value *born = &flow->values.items[value];
        const tn_op *op = flow->ops[born->position];
        out->root[value] = born->phi != TN_NONE || (op && op->result_count == 1) ? TN_NONE : value;
    }
    for (bool is_first = true; visit_all(&f, is_first) && f.budget > 0;)
        is_first = false;
    for (uint32_t node = 0; node < flow->nodes.count; node++)
        finish_node(&f, node);
    return TN_OK;
}
