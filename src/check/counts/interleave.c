// Merges the counts that two versions run between the same two other operations.
//
// Any merge that keeps the order of both lists is sound to reason about, but a poor one makes a
// reference seem to be missing. Here the remaining release is best paired with the second one:
//
//     before    retain %x   release %x   release %x
//     after                              release %x
//
// No one rule finds the best merge, so a proof that fails is tried again with the next.
#include "check/counts/pair.h"

enum { MAX_CELLS = 1 << 18 };
static const int64_t PAIRED = (int64_t)1 << 44; // Outweighs any other score.

typedef struct merge {
    tn_pair *pair;
    const tn_count *before, *after;
    uint32_t rows, columns;
} merge;

static bool can_pair(const merge *m, uint32_t i, uint32_t j) {
    const tn_op *before = m->before[i].op, *after = m->after[j].op;
    return before->kind == after->kind && before->role->counting == after->role->counting &&
           m->before[i].object == m->after[j].object;
}

// Either may be NULL.
static tn_status add(const merge *m, const tn_count *before, const tn_count *after) {
    tn_pair *pair = m->pair;
    const tn_count *either = before ? before : after;
    assert(either);
    bool is_new_runtime = !before || !after || before->op->amount != after->op->amount;
    TN_EACH (runtime, pair->runtimes)
        is_new_runtime &= *runtime != either->op->role->counting;
    if (is_new_runtime)
        TN_PUSH(pair->arena, pair->runtimes, either->op->role->counting);
    TN_PUSH(pair->arena, pair->aligned,
            (tn_aligned_op){before ? before->op : NULL, after ? after->op : NULL, either->object});
    return TN_OK;
}

// ---- In one sweep

// Pairs each count with itself. A new retain comes before erased counts, a new release after them.
static tn_status merge_by_origin(const merge *m) {
    const tn_op *const *origins = m->pair->function->rewrite->origins;
    uint32_t i = 0;
    for (uint32_t j = 0, next_old = 0; j < m->columns; j++) {
        while (next_old < m->columns && (next_old < j || !origins[m->after[next_old].op->id]))
            next_old++;
        const tn_op *stop = next_old < m->columns ? origins[m->after[next_old].op->id] : NULL;
        if (j == next_old || m->after[j].op->kind == TN_KIND_RELEASE)
            while (i < m->rows && m->before[i].op != stop)
                TN_TRY(add(m, &m->before[i++], NULL));
        bool pairs = j == next_old && i < m->rows && can_pair(m, i, j);
        TN_TRY(add(m, pairs ? &m->before[i++] : NULL, &m->after[j]));
    }
    while (i < m->rows)
        TN_TRY(add(m, &m->before[i++], NULL));
    return TN_OK;
}

static tn_status merge_greedily(const merge *m) {
    uint32_t j = 0;
    for (uint32_t i = 0; i < m->rows; i++)
        TN_TRY(add(m, &m->before[i], j < m->columns && can_pair(m, i, j) ? &m->after[j++] : NULL));
    while (j < m->columns)
        TN_TRY(add(m, NULL, &m->after[j++]));
    return TN_OK;
}

// ---- As a longest common subsequence

static int64_t *score_at(const merge *m, uint32_t i, uint32_t j) {
    return &m->pair->scores[(size_t)i * (m->columns + 1) + j];
}

// Notes that the first version has `delta` more references, and updates the sum of all deficits.
static void shift(const merge *m, uint32_t object, int32_t delta, int64_t *deficits) {
    int32_t *change = &m->pair->changes[object];
    *deficits += TN_MAX(*change + delta, 0) - TN_MAX(*change, 0);
    *change += delta;
}

// Scores the best merge of what follows the first `i` and `j` counts, for each `i` and `j`.
static void fill_scores(const merge *m) {
    int64_t deficits = 0;
    for (uint32_t i = 0; i < m->rows; i++) {
        shift(m, m->before[i].object, tn_check_delta(m->before[i].op), &deficits);
        *score_at(m, i, m->columns) = 0;
    }
    for (uint32_t j = 0; j <= m->columns; j++)
        *score_at(m, m->rows, j) = 0;
    for (uint32_t i = m->rows; i-- > 0;) {
        shift(m, m->before[i].object, -tn_check_delta(m->before[i].op), &deficits);
        for (uint32_t j = 0; j < m->columns; j++)
            shift(m, m->after[j].object, -tn_check_delta(m->after[j].op), &deficits);
        for (uint32_t j = m->columns; j-- > 0;) {
            shift(m, m->after[j].object, tn_check_delta(m->after[j].op), &deficits);
            int64_t best = TN_MAX(*score_at(m, i + 1, j), *score_at(m, i, j + 1));
            int64_t width = m->before[i].op->kind == TN_KIND_RETAIN ? -(int64_t)i : (int64_t)i;
            int64_t merit = m->pair->interleaving == TN_WIDEST_PAIRS ? width : -deficits;
            if (can_pair(m, i, j))
                best = TN_MAX(best, PAIRED + merit + *score_at(m, i + 1, j + 1));
            *score_at(m, i, j) = best;
        }
    }
}

static tn_status merge_by_scores(const merge *m) {
    uint32_t i = 0, j = 0;
    fill_scores(m);
    while (i < m->rows && j < m->columns) {
        bool can_skip_before = *score_at(m, i, j) == *score_at(m, i + 1, j);
        bool can_skip_after = *score_at(m, i, j) == *score_at(m, i, j + 1);
        if (can_skip_before && (!can_skip_after || m->after[j].op->kind == TN_KIND_RELEASE))
            TN_TRY(add(m, &m->before[i++], NULL));
        else if (can_skip_after)
            TN_TRY(add(m, NULL, &m->after[j++]));
        else
            TN_TRY(add(m, &m->before[i++], &m->after[j++]));
    }
    return merge_greedily(
        &(merge){m->pair, m->before + i, m->after + j, m->rows - i, m->columns - j});
}

static bool is_unchanged(const merge *m) {
    for (uint32_t i = 0; m->rows == m->columns && i < m->rows; i++)
        if (!can_pair(m, i, i))
            return false;
    return m->rows == m->columns;
}

tn_status tn_pair_interleave(tn_pair *pair, const tn_counts *before, const tn_counts *after) {
    merge m = {pair, before->items, after->items, before->count, after->count};
    if (!m.rows || !m.columns || is_unchanged(&m))
        return merge_greedily(&m);
    pair->had_choice = true;
    if (pair->interleaving == TN_BY_ORIGIN)
        return merge_by_origin(&m);
    size_t cells = ((size_t)m.rows + 1) * (m.columns + 1);
    if (cells > MAX_CELLS) {
        pair->is_rough = true;
        return merge_greedily(&m);
    }
    if (!pair->scores) {
        pair->scores = tn_arena_take(pair->arena, MAX_CELLS * sizeof *pair->scores);
        TN_NEW(pair->arena, pair->changes, pair->flow.values.count);
    }
    return pair->scores ? merge_by_scores(&m) : TN_ERROR_MEMORY;
}
