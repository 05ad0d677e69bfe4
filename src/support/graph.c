#include "support/graph.h"

tn_status tn_graph_build(tn_arena *arena, uint32_t count, const tn_arcs *arcs, tn_graph *out) {
    out->count = count;
    TN_NEW(arena, out->first, (size_t)count + 2);
    TN_NEW(arena, out->targets, arcs->count);
    TN_EACH (arc, *arcs)
        out->first[arc->from + 2]++;
    for (uint32_t n = 0; n < count; n++)
        out->first[n + 2] += out->first[n + 1];
    TN_EACH (arc, *arcs)
        out->targets[out->first[arc->from + 1]++] = arc->to;
    return TN_OK;
}

tn_status tn_graph_reverse(tn_arena *arena, const tn_graph *graph, tn_graph *out) {
    tn_arcs arcs = {.count = graph->first[graph->count]};
    TN_NEW(arena, arcs.items, arcs.count);
    for (uint32_t n = 0; n < graph->count; n++)
        for (uint32_t i = graph->first[n]; i < graph->first[n + 1]; i++)
            arcs.items[i] = (tn_arc){graph->targets[i], n};
    return tn_graph_build(arena, graph->count, &arcs, out);
}

// A depth-first search that can be continued from further roots.
typedef struct search {
    const tn_graph *graph;
    uint32_t *number, *parent, *cursor; // By node: place in `pre`, tree parent, arcs left.
    tn_indices pre, post;
} search;

static tn_status search_begin(tn_arena *arena, const tn_graph *graph, search *s) {
    *s = (search){.graph = graph};
    TN_NEW_NONE(arena, s->number, graph->count);
    TN_NEW_NONE(arena, s->parent, graph->count);
    TN_NEW(arena, s->cursor, graph->count);
    TN_NEW(arena, s->pre.items, graph->count);
    TN_NEW(arena, s->post.items, graph->count);
    return TN_OK;
}

static void discover(search *s, uint32_t node, uint32_t parent) {
    s->number[node] = s->pre.count;
    s->pre.items[s->pre.count++] = node;
    s->parent[node] = parent;
    s->cursor[node] = s->graph->first[node + 1];
}

// Takes arcs last to first, so that reverse post-order follows them first to last.
static void search_from(search *s, uint32_t node) {
    if (s->number[node] != TN_NONE)
        return;
    discover(s, node, TN_NONE);
    while (node != TN_NONE) {
        if (s->cursor[node] == s->graph->first[node]) {
            s->post.items[s->post.count++] = node;
            node = s->parent[node];
            continue;
        }
        uint32_t target = s->graph->targets[--s->cursor[node]];
        if (s->number[target] == TN_NONE) {
            discover(s, target, node);
            node = target;
        }
    }
}

tn_status tn_graph_order(tn_arena *arena, const tn_graph *graph, uint32_t root, tn_indices *out) {
    search s;
    TN_TRY(search_begin(arena, graph, &s));
    search_from(&s, root);
    for (uint32_t i = 0; i < s.post.count; i++)
        s.pre.items[i] = s.post.items[s.post.count - 1 - i];
    *out = s.pre;
    return TN_OK;
}

// Kosaraju's two searches, with the reversed graph first so that sinks come out first.
tn_status tn_graph_components(tn_arena *arena, const tn_graph *graph, tn_graph *members) {
    tn_graph reverse;
    search back, forth;
    TN_TRY(tn_graph_reverse(arena, graph, &reverse));
    TN_TRY(search_begin(arena, &reverse, &back));
    TN_TRY(search_begin(arena, graph, &forth));
    for (uint32_t n = graph->count; n-- > 0;)
        search_from(&back, n);
    *members = (tn_graph){.targets = forth.pre.items};
    TN_NEW(arena, members->first, (size_t)graph->count + 1);
    for (uint32_t i = graph->count; i-- > 0;) {
        search_from(&forth, back.post.items[i]);
        if (forth.pre.count > members->first[members->count])
            members->first[++members->count] = forth.pre.count;
    }
    return TN_OK;
}

tn_status tn_graph_find_components(tn_arena *arena, const tn_graph *members, uint32_t **out) {
    TN_NEW(arena, *out, members->first[members->count]);
    for (uint32_t component = 0; component < members->count; component++)
        TN_ROW (node, *members, component)
            (*out)[*node] = component;
    return TN_OK;
}

// Lengauer and Tarjan's link-eval forest, with path compression, on depth-first numbers.
typedef struct forest {
    uint32_t *ancestor, *best, *semi, *path;
} forest;

// The node with the least semidominator between `node` and the root of its tree.
static uint32_t eval(forest *f, uint32_t node) {
    uint32_t length = 0;
    for (uint32_t n = node; f->ancestor[n] != TN_NONE && f->ancestor[f->ancestor[n]] != TN_NONE;
         n = f->ancestor[n])
        f->path[length++] = n;
    while (length > 0) {
        uint32_t n = f->path[--length], above = f->ancestor[n];
        if (f->semi[f->best[above]] < f->semi[f->best[n]])
            f->best[n] = f->best[above];
        f->ancestor[n] = f->ancestor[above];
    }
    return f->best[node];
}

// Immediate dominators, both as depth-first numbers.
static tn_status immediate_dominators(tn_arena *arena, const search *s, uint32_t **out) {
    uint32_t count = s->pre.count, *idom, *bucket, *next_in_bucket;
    tn_graph reverse;
    forest f;
    TN_TRY(tn_graph_reverse(arena, s->graph, &reverse));
    TN_NEW_NONE(arena, f.ancestor, count);
    TN_NEW(arena, f.best, count);
    TN_NEW(arena, f.semi, count);
    TN_NEW(arena, f.path, count);
    TN_NEW(arena, idom, count);
    TN_NEW_NONE(arena, bucket, count);
    TN_NEW(arena, next_in_bucket, count);
    for (uint32_t n = 0; n < count; n++)
        f.best[n] = f.semi[n] = n;

    for (uint32_t n = count; n-- > 1;) {
        uint32_t node = s->pre.items[n], parent = s->number[s->parent[node]];
        for (uint32_t i = reverse.first[node]; i < reverse.first[node + 1]; i++) {
            uint32_t from = s->number[reverse.targets[i]];
            uint32_t semi = from == TN_NONE ? TN_NONE : f.semi[eval(&f, from)];
            f.semi[n] = TN_MIN(f.semi[n], semi);
        }
        next_in_bucket[n] = bucket[f.semi[n]];
        bucket[f.semi[n]] = n;
        f.ancestor[n] = parent;
        for (uint32_t m = bucket[parent]; m != TN_NONE; m = next_in_bucket[m]) {
            uint32_t least = eval(&f, m);
            idom[m] = f.semi[least] < f.semi[m] ? least : parent;
        }
        bucket[parent] = TN_NONE;
    }
    for (uint32_t n = 1; n < count; n++)
        if (idom[n] != f.semi[n])
            idom[n] = idom[idom[n]];
    *out = idom;
    return TN_OK;
}

tn_status tn_graph_dominators(tn_arena *arena, const tn_graph *graph, uint32_t root,
                              tn_dominators *out) {
    search s;
    uint32_t *idom, *unused_start;
    TN_TRY(search_begin(arena, graph, &s));
    search_from(&s, root);
    TN_TRY(immediate_dominators(arena, &s, &idom));
    TN_NEW_NONE(arena, out->parent, graph->count);
    TN_NEW(arena, out->start, graph->count);
    TN_NEW(arena, out->size, graph->count);
    TN_NEW(arena, unused_start, graph->count);

    // A dominator is discovered before all that it dominates.
    for (uint32_t n = s.pre.count; n-- > 1;) {
        uint32_t node = s.pre.items[n];
        out->parent[node] = s.pre.items[idom[n]];
        out->size[out->parent[node]] += ++out->size[node];
    }
    out->size[root]++;
    unused_start[root] = 1;
    for (uint32_t n = 1; n < s.pre.count; n++) {
        uint32_t node = s.pre.items[n];
        out->start[node] = unused_start[out->parent[node]];
        unused_start[out->parent[node]] += out->size[node];
        unused_start[node] = out->start[node] + 1;
    }
    return TN_OK;
}
