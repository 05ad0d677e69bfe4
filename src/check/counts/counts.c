// Proves a rewrite of counts, region by region and runtime by runtime.
#include "check/counts/proof.h"

enum { STEPS_PER_OP = 2048, STEPS_PER_POSITION = 16, FREE_STEPS = 1 << 22, MAX_SWEEPS = 64 };
enum { ENTRIES_PER_POSITION = 32, FREE_ENTRIES = 1 << 20 };

static tn_status find_counted(tn_proof *p) {
    const tn_flow *flow = p->flow;
    const uint32_t *objects = p->pair->objects;
    tn_arcs arcs = {0};
    tn_graph neighbours;
    tn_indices work = {0};
    TN_NEW(p->arena, p->is_counted, flow->values.count);
    TN_EACH (aligned, p->pair->aligned) {
        if (tn_is_own_count(p, aligned))
            TN_PUSH(p->arena, work, aligned->object);
        for (uint32_t i = 0; p->counting->transfers_known && !tn_is_count(aligned) &&
                             i < aligned->before->operand_count;
             i++)
            if (tn_touch_of(p, aligned, i) != TN_IGNORES &&
                tn_touch_of(p, aligned, i) != TN_CAPTURES)
                TN_PUSH(p->arena, work, objects[tn_op_input(aligned->before, i)->index]);
    }
    TN_EACH (edge, flow->edges) {
        for (uint32_t i = 0; i < edge->transfer_count; i++) {
            if (edge->transfers[i].from == TN_NONE)
                continue;
            TN_PUSH(p->arena, arcs,
                    (tn_arc){objects[edge->transfers[i].from], objects[edge->transfers[i].to]});
            TN_PUSH(p->arena, arcs,
                    (tn_arc){objects[edge->transfers[i].to], objects[edge->transfers[i].from]});
        }
    }
    TN_TRY(tn_graph_build(p->arena, flow->values.count, &arcs, &neighbours));
    while (work.count) {
        uint32_t object = TN_POP(work);
        if (p->is_counted[object] || flow->values.items[object].value->flags & TN_VALUE_NULL)
            continue;
        p->is_counted[object] = true;
        TN_ROW (next, neighbours, object)
            TN_PUSH(p->arena, work, *next);
    }
    return TN_OK;
}

static int64_t added_on(const tn_pair *pair, tn_range range, const tn_op **added) {
    int64_t more = 0;
    for (const tn_aligned_op *aligned = pair->aligned.items + range.first;
         range.first < range.end && aligned < pair->aligned.items + range.end; aligned++) {
        more += !aligned->before - !aligned->after;
        *added = aligned->before ? *added : aligned->after;
    }
    return more;
}

// The longest path, if each new count is a step forwards and each erased one a step back.
static tn_status check_executed(tn_pair *pair) {
    const tn_flow *flow = &pair->flow;
    int64_t *most;
    const tn_op **added; // By node: the last new count on that path.
    const tn_op *culprit = NULL;
    TN_NEW(pair->arena, most, flow->nodes.count);
    TN_NEW(pair->arena, added, flow->nodes.count);
    for (uint32_t node = 1; node < flow->nodes.count; node++)
        most[node] = INT64_MIN / 2;
    for (int sweep = 0, changed = true; changed && !culprit; sweep++) {
        changed = false;
        for (uint32_t node = 0; node < flow->nodes.count; node++) {
            const tn_op *here = added[node];
            int64_t at_end = most[node] + added_on(pair, pair->ranges[node], &here);
            culprit = at_end > 0 && tn_row_size(&flow->out, node) == 0 ? here : culprit;
            TN_ROW (l, pair->links_from, node) {
                const tn_link *link = &pair->links.items[*l];
                const tn_op *there = here;
                int64_t more = at_end + added_on(pair, link->range, &there);
                if (more <= most[link->to] || link->first->is_off_resume)
                    continue;
                most[link->to] = more;
                added[link->to] = there;
                changed |= link->to <= node;
                culprit = sweep >= MAX_SWEEPS ? there : culprit;
            }
        }
    }
    return culprit ? tn_check_say(pair->checker, TN_SEVERITY_ERROR, tn_op_position(culprit),
                                  "a path through here runs more count operations than before")
                   : TN_OK;
}

// From a save to its suspend, and on the other ways out, the coroutine may be running elsewhere.
static const tn_op *find_forbidden(const tn_pair *pair) {
    const tn_op *found = NULL;
    TN_EACH (link, pair->links)
        if (link->first->is_off_resume || pair->flow.nodes.items[link->from].is_off_resume)
            for (uint32_t i = link->range.first; i < link->range.end; i++)
                found = pair->aligned.items[i].before ? pair->aligned.items[i].before
                                                      : pair->aligned.items[i].after;
    for (uint32_t node = 0; node < pair->flow.nodes.count; node++) {
        bool is_off_resume = pair->flow.nodes.items[node].is_off_resume, is_saved = false;
        for (uint32_t i = pair->ranges[node].first; i < pair->ranges[node].end; i++) {
            const tn_aligned_op *aligned = &pair->aligned.items[i];
            is_saved |= aligned->before && aligned->before->kind == TN_KIND_SAVE;
            is_saved &= !aligned->before || aligned->before->kind != TN_KIND_SUSPEND;
            if (tn_is_count(aligned) &&
                (is_off_resume ? tn_check_delta(aligned->before) != tn_check_delta(aligned->after)
                               : is_saved && !aligned->before))
                found = aligned->before ? aligned->before : aligned->after;
        }
    }
    return found;
}

static tn_status prove(tn_pair *pair) {
    tn_checker *checker = pair->checker;
    const tn_op *forbidden = pair->runtimes.count ? find_forbidden(pair) : NULL;
    if (forbidden)
        return tn_check_give_up(checker, tn_op_position(forbidden),
                                "this count may run while the coroutine is elsewhere");
    TN_EACH (runtime, pair->runtimes) {
        tn_arena_mark mark = tn_arena_save(pair->arena);
        tn_proof p = {pair, checker, pair->arena, &pair->flow, *runtime};
        p.budget = FREE_STEPS + (int64_t)STEPS_PER_OP * pair->aligned.count +
                   (int64_t)STEPS_PER_POSITION * pair->flow.position_count;
        p.room = FREE_ENTRIES + (int64_t)ENTRIES_PER_POSITION * pair->flow.position_count;
        TN_TRY(tn_check_find_outcomes(checker, p.flow, p.counting->failures_leak, &p.outcomes));
        TN_TRY(find_counted(&p));
        TN_TRY(tn_find_stored(&p));
        TN_TRY(tn_find_futures(&p));
        if (p.budget > 0)
            TN_TRY(tn_follow_paths(&p));
        if (p.has_fault)
            return TN_OK;
        if (p.budget <= 0)
            return tn_check_give_up(checker, tn_op_position(pair->flow.region->owner),
                                    "the counts do not settle in reasonable time and memory");
        pair->flow.dominators = (tn_dominators){0};
        tn_arena_rewind(pair->arena, mark);
    }
    return pair->runtimes.count ? check_executed(pair) : TN_OK;
}

static tn_status check_region(tn_checker *checker, tn_function_pair *function, uint32_t index) {
    const uint32_t lines = checker->lines.count, regions = function->regions.count;
    const tn_verdict verdict = checker->verdict;
    const tn_interleaving best = function->rewrite->origins ? TN_BY_ORIGIN : TN_WIDEST_PAIRS;
    const tn_region_pair both = function->regions.items[index];
    // The best interleaving is also the last, so that its fault is the one to be shown.
    for (tn_interleaving way = best;; way++) {
        tn_arena_mark mark = tn_arena_save(checker->scratch);
        tn_pair pair = {checker, function, way < TN_INTERLEAVINGS ? way : best, checker->scratch};
        TN_TRY(tn_pair_align(&pair, both));
        if (pair.is_aligned)
            TN_TRY(prove(&pair));
        if (pair.respelled && checker->lines.count == lines)
            TN_TRY(tn_check_give_up(checker, tn_op_position(pair.respelled),
                                    "this count has attributes that it did not have"));
        tn_arena_rewind(checker->scratch, mark);
        if (checker->lines.count == lines || !pair.had_choice ||
            (way == TN_INTERLEAVINGS && !pair.is_rough))
            return TN_OK;
        checker->lines.count = lines;
        checker->verdict = verdict;
        if (way == TN_INTERLEAVINGS)
            return tn_check_give_up(checker, tn_op_position(both.after->owner),
                                    "it has too many counts in a row to align them");
        function->regions.count = regions;
    }
}

static tn_status check_regions(tn_checker *checker, tn_function_pair *function) {
    const tn_function *before = function->rewrite->before, *after = function->rewrite->after;
    TN_NEW(function->arena, function->objects[0], before->value_count);
    TN_NEW(function->arena, function->objects[1], after->value_count);
    TN_NEW(function->arena, function->first_label, TN_MAX(before->value_count, after->value_count));
    TN_PUSH(function->arena, function->regions,
            (tn_region_pair){before->root->regions, after->root->regions});
    for (uint32_t i = 0; i < function->regions.count; i++)
        TN_TRY(check_region(checker, function, i));
    return TN_OK;
}

tn_status tn_check_counts(tn_checker *checker, const tn_count_rewrite *rewrite) {
    const char *doubt = rewrite->before->doubt ? rewrite->before->doubt : rewrite->after->doubt;
    if (doubt)
        return tn_check_give_up(checker, rewrite->after->text.data, doubt);
    tn_arena arena = {0};
    tn_status status = check_regions(checker, &(tn_function_pair){rewrite, &arena});
    tn_arena_free(&arena);
    return status;
}
