// Dinic's algorithm, with levels counted from the sink.
#include "support/cut.h"

typedef struct network {
    tn_pipe *pipes; // Each is next to its reverse.
    tn_graph leaving;
    uint32_t *level, *next, *list;
} network;

static bool find_levels(network *n) {
    memset(n->level, 0xff, n->leaving.count * sizeof *n->level);
    n->level[n->list[0] = TN_SINK] = 0;
    for (uint32_t done = 0, found = 1; done < found; done++) {
        TN_ROW (p, n->leaving, n->list[done]) {
            const tn_pipe *entering = &n->pipes[*p ^ 1];
            if (entering->room > 0 && n->level[entering->from] == TN_NONE)
                n->level[n->list[found++] = entering->from] = n->level[entering->to] + 1;
        }
    }
    return n->level[TN_SOURCE] != TN_NONE;
}

static void fill_shortest_paths(network *n) {
    memcpy(n->next, n->leaving.first, n->leaving.count * sizeof *n->next);
    for (uint32_t node = TN_SOURCE, length = 0;;) {
        if (node == TN_SINK) {
            int64_t amount = INT64_MAX;
            for (uint32_t i = 0; i < length; i++)
                amount = TN_MIN(amount, n->pipes[n->list[i]].room);
            for (; length > 0; length--) {
                n->pipes[n->list[length - 1]].room -= amount;
                n->pipes[n->list[length - 1] ^ 1].room += amount;
            }
            node = TN_SOURCE;
        } else if (n->next[node] < n->leaving.first[node + 1]) {
            uint32_t pipe = n->leaving.targets[n->next[node]];
            if (n->pipes[pipe].room > 0 && n->level[n->pipes[pipe].to] == n->level[node] - 1)
                node = n->pipes[n->list[length++] = pipe].to;
            else
                n->next[node]++;
        } else if (length > 0) {
            n->next[node = n->pipes[n->list[--length]].from]++;
        } else {
            return;
        }
    }
}

tn_status tn_min_cut(tn_arena *arena, uint32_t count, const tn_pipes *pipes, bool **near_sink) {
    network n;
    tn_arcs arcs = {0};
    TN_NEW(arena, n.pipes, 2 * (size_t)pipes->count);
    TN_EACH (pipe, *pipes) {
        n.pipes[arcs.count] = *pipe;
        TN_PUSH(arena, arcs, (tn_arc){pipe->from, arcs.count});
        n.pipes[arcs.count] = (tn_pipe){pipe->to, pipe->from, 0};
        TN_PUSH(arena, arcs, (tn_arc){pipe->to, arcs.count});
    }
    TN_TRY(tn_graph_build(arena, count, &arcs, &n.leaving));
    TN_NEW(arena, n.level, count);
    TN_NEW(arena, n.next, count);
    TN_NEW(arena, n.list, count);
    TN_NEW(arena, *near_sink, count);
    while (find_levels(&n))
        fill_shortest_paths(&n);
    for (uint32_t node = 0; node < count; node++)
        (*near_sink)[node] = n.level[node] != TN_NONE;
    return TN_OK;
}
