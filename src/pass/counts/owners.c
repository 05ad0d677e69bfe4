// Finds where a root has an owner: something other than its own references that keeps its object
// alive. An owner is the caller, or the values that a phi chooses among, or an object of which the
// root is an immutable part. The part may also be one that a callee returns.
//
//     %x = select %c, %a, %b
//     retain %x
//     call @f()      // %a and %b each have a reference here, so the pair on %x can go
//     release %x
//     release %a
//     release %b
#include "analysis/summarise/returned.h"
#include "pass/counts/plan.h"

enum { MAX_OWNERS = 4, MAX_VISITS = 24, MAX_QUERIES = 12 };

// The values that together keep a root alive. Each is defined before the root on every path, so in
// a loop the root never comes from an earlier instance of an owner.
typedef struct owners {
    uint32_t values[MAX_OWNERS];
    uint32_t count;
    bool are_known; // The search has run.
    bool exist;     // The search succeeded, so `values` is complete.
} owners;

typedef struct finder {
    tn_plan *plan;
    tn_graph sources; // From each root that is a phi or a part, to the roots that it is made of.
    owners *owners;   // By value.
} finder;

static tn_status find_sources(finder *f) {
    const tn_plan *plan = f->plan;
    const tn_flow *flow = &plan->flow;
    tn_arcs arcs = {0};
    for (uint32_t v = 0; v < flow->values.count; v++) {
        const tn_flow_value *value = &flow->values.items[v];
        const tn_op *op = flow->ops[value->position];
        uint32_t before = arcs.count;
        if (plan->identity.root[v] != v)
            continue;
        const tn_value *owner = op && value->phi == TN_NONE ? tn_result_owner(op) : NULL;
        if (owner)
            TN_PUSH(plan->arena, arcs, (tn_arc){v, plan->identity.root[owner->index]});
        if (value->phi == TN_NONE)
            continue;
        TN_ROW (e, flow->in, flow->node_at[value->position]) {
            uint32_t from = flow->edges.items[*e].transfers[value->phi].from;
            if (from == TN_NONE) {
                arcs.count = before;
                break;
            }
            TN_PUSH(plan->arena, arcs, (tn_arc){v, plan->identity.root[from]});
        }
    }
    return tn_graph_build(plan->arena, flow->values.count, &arcs, &f->sources);
}

// A phi or a part is held if all its sources are held.
static tn_status spread_held(finder *f) {
    tn_plan *plan = f->plan;
    tn_graph dependants;
    tn_indices unheld = {0};
    bool any = false;
    for (uint32_t v = 0; v < plan->flow.values.count; v++)
        any |= plan->is_held[v];
    if (!any)
        return TN_OK;
    TN_TRY(tn_graph_reverse(plan->arena, &f->sources, &dependants));
    for (uint32_t v = 0; v < plan->flow.values.count; v++) {
        plan->is_held[v] |= tn_row_size(&f->sources, v) > 0;
        if (!plan->is_held[v] && tn_row_size(&dependants, v))
            TN_PUSH(plan->arena, unheld, v);
    }
    while (unheld.count) {
        uint32_t source = TN_POP(unheld);
        TN_ROW (v, dependants, source) {
            if (plan->is_held[*v])
                TN_PUSH(plan->arena, unheld, *v);
            plan->is_held[*v] = false;
        }
    }
    return TN_OK;
}

static bool is_defined_before(const tn_flow *flow, uint32_t a, uint32_t b) {
    return flow->values.items[a].position < flow->values.items[b].position &&
           tn_dominates(&flow->dominators, tn_flow_home(flow, a), tn_flow_home(flow, b));
}

// False if the list is full.
static bool add_once(uint32_t *list, uint32_t *count, uint32_t capacity, uint32_t value) {
    for (uint32_t i = 0; i < *count; i++)
        if (list[i] == value)
            return true;
    if (*count == capacity)
        return false;
    list[(*count)++] = value;
    return true;
}

static const owners *owners_of(finder *f, uint32_t value) {
    owners *found = &f->owners[value];
    uint32_t visited[MAX_VISITS] = {value}, count = 1;
    if (found->are_known)
        return found;
    found->are_known = true;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t inputs = tn_row_size(&f->sources, visited[i]);
        if (inputs == 0 || inputs > 4 * MAX_VISITS)
            return found;
        TN_ROW (source, f->sources, visited[i]) {
            if (f->plan->is_held[*source])
                continue;
            bool fits = is_defined_before(&f->plan->flow, *source, value)
                            ? add_once(found->values, &found->count, MAX_OWNERS, *source)
                            : add_once(visited, &count, MAX_VISITS, *source);
            if (!fits)
                return found;
        }
    }
    found->exist = true;
    return found;
}

// Whether `value` has a reference of its own while the positions from `first` up to `end` run.
static bool has_reference(const tn_plan *plan, uint32_t value, uint32_t first, uint32_t end) {
    enum { MAX_POINTS = 64 };
    if (plan->root_of[value] == TN_NONE)
        return false;
    const tn_root *root = &plan->roots.items[plan->root_of[value]];
    const tn_point *points = plan->points.items;
    uint32_t low = root->first_point, high = root->end_point;
    if (low == high || points[high - 1].position < end)
        return false;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        if (points[middle].position <= first)
            low = middle;
        else
            high = middle;
    }
    const tn_node *node = &plan->flow.nodes.items[plan->flow.node_at[first - 1]];
    if (points[low].position > first || points[low].position <= node->first)
        return false;
    for (uint32_t p = low; p < low + MAX_POINTS; p++) {
        if (tn_certain_references(plan, &points[p]) == 0 || points[p].position > node->end)
            return false;
        if (points[p].position >= end)
            return true;
    }
    return false;
}

// Whether each owner of `value` is alive from `first` up to `end`, through a reference or through
// owners of its own.
static bool has_owner(finder *f, uint32_t value, uint32_t first, uint32_t end, int *queries_left) {
    const owners *found = owners_of(f, value);
    if (!found->exist)
        return false;
    for (uint32_t i = 0; i < found->count; i++) {
        if (has_reference(f->plan, found->values[i], first, end))
            continue;
        if (--*queries_left == 0 || !has_owner(f, found->values[i], first, end, queries_left))
            return false;
    }
    return true;
}

tn_status tn_find_owners(tn_plan *plan) {
    finder f = {.plan = plan};
    TN_TRY(find_sources(&f));
    TN_TRY(spread_held(&f));
    TN_EACH (root, plan->roots) {
        tn_point *points = plan->points.items;
        bool is_held = plan->is_held[root->value];
        for (uint32_t p = root->first_point; is_held && p < root->end_point; p++)
            points[p].has_owner = true;
        if (is_held || !tn_row_size(&f.sources, root->value))
            continue;
        if (!f.owners)
            TN_NEW(plan->arena, f.owners, plan->flow.values.count);
        TN_TRY(tn_flow_dominators(&plan->flow));
        if (!owners_of(&f, root->value)->exist)
            continue;
        // A point is left either by one segment, or by steps that span no position.
        for (uint32_t s = root->first_step; s < root->end_step; s++) {
            const tn_step *step = &plan->steps.items[s];
            tn_point *from = &points[step->from];
            uint32_t end =
                step->kind == TN_STEP_SEGMENT ? points[step->to].position : from->position;
            int queries_left = MAX_QUERIES;
            from->has_owner = tn_certain_references(plan, from) > 0 &&
                              has_owner(&f, root->value, from->position, end, &queries_left);
        }
    }
    return TN_OK;
}
