// Finds arithmetic that the optimiser has sunk below a suspend, but that is better done above it:
//
//     %a = call @next()
//     %b = call @next()
//     suspend                  ; carries %a and %b
//     %sum = add %a, %b        ; above the suspend, it would carry only %sum
//
// The arithmetic forms a tree: a root, inner values that nothing else uses, and leaves that cross
// the suspend. Only cheap operations that cannot fail are hoisted, so it is harmless to run them on
// a path that would skip them.
#include "pass/frame/frame.h"

enum { LARGEST_TREE = 64 };

typedef struct tree {
    uint32_t values[LARGEST_TREE], count; // The root comes first.
    uint32_t leaves[LARGEST_TREE], leaf_count;
} tree;

static bool can_hoist(const tn_frame *f, uint32_t value) {
    const tn_facts *facts = &f->facts[value];
    const tn_op *op = tn_value_op(tn_frame_value(f, value));
    return op && facts->depth && op->recompute.cost == TN_COST_CHEAP &&
           op->recompute.is_automatic && !facts->is_free && !facts->is_fixed &&
           !facts->is_address && tn_is_plain_body(f, tn_flow_home(f->flow, value));
}

static bool has_one_use(const tn_value *value) {
    uint32_t count = 0;
    for (const tn_use *use = value->uses; use && count < 2; use = use->next)
        count += use->mode != TN_MODE_DEBUG;
    return count == 1;
}

static bool grow(tn_frame *f, tree *t) {
    for (uint32_t i = 0; i < t->count; i++, f->budget--) {
        const tn_op *op = tn_frame_value(f, t->values[i])->op;
        for (uint32_t j = 0; j < op->operand_count; j++) {
            const tn_value *input = tn_op_input(op, j);
            if (input->kind == TN_VALUE_CONSTANT)
                continue;
            if (f->facts[input->index].is_free || t->count + t->leaf_count == LARGEST_TREE)
                return false;
            if (tn_crosses(&f->crossing, tn_flow_home(f->flow, input->index),
                           f->flow->node_at[op->index]))
                t->leaves[t->leaf_count++] = input->index;
            else if (can_hoist(f, input->index) && has_one_use(input))
                t->values[t->count++] = input->index;
            else
                return false;
        }
    }
    return t->leaf_count > 0;
}

// The last place that dominates the root, that all leaves reach without a suspend, and that is on
// no cycle without a suspend. The node is TN_NONE if there is no such place.
static tn_site find_site(tn_frame *f, const tree *t) {
    const tn_flow *flow = f->flow;
    uint32_t first_home = TN_NONE, last_born = 0;
    for (uint32_t i = 0; i < t->leaf_count; i++) {
        const tn_op *op = tn_value_op(tn_frame_value(f, t->leaves[i]));
        first_home = TN_MIN(first_home, tn_flow_home(flow, t->leaves[i]));
        last_born = TN_MAX(last_born, op ? op->index : flow->values.items[t->leaves[i]].position);
    }
    for (uint32_t node = tn_flow_home(flow, t->values[0]); node && f->budget-- > 0;
         node = flow->dominators.parent[node]) {
        tn_site site = tn_end_of(f, node);
        if (site.position <= last_born)
            break;
        if (tn_is_plain_body(f, node) && !f->crossing.is_hot[node] &&
            !tn_crosses(&f->crossing, first_home, node))
            return site;
    }
    return (tn_site){.node = TN_NONE};
}

// Whether the leaves that would stop crossing are larger than the root. `crossings` counts, by
// value, the uses that cross. If the answer is yes, the tree's uses are subtracted from it.
static bool saves_bytes(const tn_frame *f, const tree *t, uint32_t *crossings) {
    uint64_t saved = 0;
    for (uint32_t i = 0; i < t->leaf_count; i++)
        saved += --crossings[t->leaves[i]] ? 0 : f->facts[t->leaves[i]].layout.size;
    if (saved > f->facts[t->values[0]].layout.size)
        return true;
    for (uint32_t i = 0; i < t->leaf_count; i++)
        crossings[t->leaves[i]]++;
    return false;
}

tn_status tn_find_hoists(tn_frame *f) {
    uint32_t *crossings;
    bool *is_leaf;
    TN_NEW(f->arena, is_leaf, f->flow->values.count);
    TN_NEW(f->arena, crossings, f->flow->values.count);
    TN_NEW(f->arena, f->is_hoisted, f->flow->values.count);
    TN_NEW(f->arena, f->hoisted_to, f->flow->values.count);
    TN_EACH (demand, f->uses)
        crossings[demand->use->value->index]++;
    for (uint32_t i = f->order.count; i-- > 0 && f->budget > 0;) {
        uint32_t root = f->order.items[i];
        if (f->is_hoisted[root] || is_leaf[root] || !can_hoist(f, root))
            continue;
        tree t = {{root}, 1};
        tn_site site = grow(f, &t) ? find_site(f, &t) : (tn_site){.node = TN_NONE};
        if (site.node == TN_NONE || !saves_bytes(f, &t, crossings))
            continue;
        for (uint32_t j = 0; j < t.count; j++) {
            f->is_hoisted[t.values[j]] = true;
            f->hoisted_to[t.values[j]] = site;
        }
        for (uint32_t j = 0; j < t.leaf_count; j++)
            is_leaf[t.leaves[j]] = true;
        TN_PUSH(f->arena, f->hoists, root);
    }
    return TN_OK;
}
