// Graph algorithms against their definitions, on random graphs.
#include "harness.h"
#include "support/graph.h"

enum { MAX_NODES = 14, RUNS = 2000 };

static tn_status make_graph(tn_arena *arena, uint64_t *seed, tn_graph *out) {
    uint32_t count = 1 + roll(seed, MAX_NODES);
    tn_arcs arcs = {0};
    for (uint32_t left = roll(seed, 3 * (size_t)count); left > 0; left--) {
        uint32_t from = roll(seed, count);
        TN_PUSH(arena, arcs, (tn_arc){from, roll(seed, count)});
    }
    return tn_graph_build(arena, count, &arcs, out);
}

// The nodes that `node` reaches without entering those in `seen`, together with those.
static uint32_t reach(const tn_graph *graph, uint32_t node, uint32_t seen) {
    if (seen & 1U << node)
        return seen;
    seen |= 1U << node;
    TN_ROW (next, *graph, node)
        seen = reach(graph, *next, seen);
    return seen;
}

static bool reaches(const tn_graph *graph, uint32_t from, uint32_t to, uint32_t avoiding) {
    return (reach(graph, from, avoiding) & ~avoiding) >> to & 1;
}

TEST(a_dominator_is_on_every_path) {
    tn_arena arena = {0};
    for (uint64_t run = 0, seed = 1; run < RUNS; run++) {
        tn_graph graph = {0};
        tn_dominators tree;
        OK(make_graph(&arena, &seed, &graph));
        OK(tn_graph_dominators(&arena, &graph, 0, &tree));
        for (uint32_t a = 0; a < graph.count; a++)
            for (uint32_t b = 0; b < graph.count; b++)
                assert_int_equal(tn_dominates(&tree, a, b),
                                 reaches(&graph, 0, b, 0) && !reaches(&graph, 0, b, 1U << a));
        tn_arena_free(&arena);
    }
}

TEST(components_reach_each_other_and_only_earlier_ones) {
    tn_arena arena = {0};
    for (uint64_t run = 0, seed = 2; run < RUNS; run++) {
        tn_graph graph = {0}, members;
        uint32_t component[MAX_NODES] = {0};
        OK(make_graph(&arena, &seed, &graph));
        OK(tn_graph_components(&arena, &graph, &members));
        assert_int_equal(members.first[members.count], graph.count);
        for (uint32_t c = 0; c < members.count; c++)
            TN_ROW (node, members, c)
                component[*node] = c;
        for (uint32_t a = 0; a < graph.count; a++) {
            for (uint32_t b = 0; b < graph.count; b++) {
                bool there = reaches(&graph, a, b, 0), back = reaches(&graph, b, a, 0);
                assert_int_equal(component[a] == component[b], there && back);
                assert_true(!there || component[b] <= component[a]);
            }
        }
        tn_arena_free(&arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_dominator_is_on_every_path),
        cmocka_unit_test(components_reach_each_other_and_only_earlier_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
