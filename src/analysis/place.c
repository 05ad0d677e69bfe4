// Where an operation can stand so that it runs on one edge only.
#include "analysis/flow.h"

static bool is_in_scope(const tn_value *value, const tn_region *region) {
    if (value->kind == TN_VALUE_CONSTANT)
        return true;
    const tn_region *home = tn_value_block(value)->region;
    while (region != home && region->owner->block)
        region = region->owner->block->region;
    return region == home;
}

static bool at_start(const tn_flow *flow, const tn_edge *edge, tn_place *out) {
    const tn_node *node = &flow->nodes.items[edge->to];
    if (!node->block || node->is_off_resume || tn_row_size(&flow->in, edge->to) != 1)
        return false;
    *out = (tn_place){node->block, node->start};
    while (out->before && out->before->flags & TN_OP_LEADS)
        out->before = out->before->next;
    return out->before || out->before == node->start;
}

static bool at_end(const tn_flow *flow, const tn_edge *edge, tn_place *out) {
    const tn_node *node = &flow->nodes.items[edge->from];
    if (!node->block || tn_row_size(&flow->out, edge->from) != 1)
        return false;
    tn_op *last = tn_flow_last(flow, edge->from);
    bool leaves = last && (last->kind == TN_KIND_BRANCH || last->kind == TN_KIND_YIELD ||
                           tn_kind_is_structured(last->kind));
    *out = (tn_place){node->block, leaves ? last : NULL};
    // Otherwise the region ends in a yield that is not spelled, unless its last operation is one.
    return leaves || !last || (last->kind != TN_KIND_UNKNOWN && !last->label_count);
}

static bool find_place(const tn_flow *flow, const tn_edge *edge, tn_place *out) {
    return at_end(flow, edge, out) || at_start(flow, edge, out);
}

bool tn_flow_can_place(const tn_flow *flow, const tn_edge *edge, const tn_value *value) {
    tn_place place;
    if (flow->is_rigid || edge->is_off_resume || flow->nodes.items[edge->from].is_off_resume)
        return false;
    if (find_place(flow, edge, &place))
        return is_in_scope(value, place.block->region);
    return edge->branch && is_in_scope(value, edge->branch->block->region) &&
           tn_edge_can_split(edge->branch, edge->successor);
}

tn_status tn_flow_place(const tn_flow *flow, const tn_edge *edge, tn_place *out) {
    if (find_place(flow, edge, out))
        return TN_OK;
    return tn_edit_split_edge(edge->branch, edge->successor, out);
}
