// Proves a rewrite of counts, region by region and runtime by runtime.
#include "check/proof.h"

enum { STEPS_PER_BEAT = 2048, STEPS_PER_SLOT = 16, FREE_STEPS = 1 << 22, MOST_SWEEPS = 64 };

static tn_status find_counted(tn_proof *p) {
    const tn_flow *flow = p->flow;
    const uint32_t *objects = p->pair->objects;
    tn_arcs arcs = {0};
    tn_graph neighbours;
    tn_indices work = {0};
    TN_NEW(p->arena, p->is_counted, flow->values.count);
    TN_EACH (beat, p->pair->beats) {
        if (tn_beat_is_ours(p, beat))
            TN_PUSH(p->arena, work, beat->object);
        for (uint32_t i = 0; p->counting->transfers_known && !tn_beat_is_count(beat) &&
                             i < beat->before->operand_count;
             i++)
            if (tn_touch_of(p, beat, i) != TN_IGNORES && tn_touch_of(p, beat, i) != TN_CAPTURES)
                TN_PUSH(p->arena, work, objects[tn_op_input(beat->before, i)->index]);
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

static int64_t added_on(const tn_pair *pair, tn_track track, const tn_op **added) {
    int64_t more = 0;
    for (const tn_beat *beat = pair->beats.items + track.first;
         track.first < track.end && beat < pair->beats.items + track.end; beat++) {
        more += !beat->before - !beat->after;
        *added = beat->before ? *added : beat->after;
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
            int64_t at_end = most[node] + added_on(pair, pair->tracks[node], &here);
            culprit = at_end > 0 && tn_row_size(&flow->out, node) == 0 ? here : culprit;
            TN_ROW (l, pair->links_from, node) {
                const tn_link *link = &pair->links.items[*l];
                const tn_op *there = here;
                int64_t more = at_end + added_on(pair, link->track, &there);
                if (more <= most[link->to] || link->first->is_aside)
                    continue;
                most[link->to] = more;
                added[link->to] = there;
                changed |= link->to <= node;
                culprit = sweep >= MOST_SWEEPS ? there : culprit;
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
        if (link->first->is_aside || pair->flow.nodes.items[link->from].is_aside)
            for (uint32_t i = link->track.first; i < link->track.end; i++)
                found = pair->beats.items[i].before ? pair->beats.items[i].before
                                                    : pair->beats.items[i].after;
    for (uint32_t node = 0; node < pair->flow.nodes.count; node++) {
        bool is_aside = pair->flow.nodes.items[node].is_aside, is_saved = false;
        for (uint32_t i = pair->tracks[node].first; i < pair->tracks[node].end; i++) {
            const tn_beat *beat = &pair->beats.items[i];
            is_saved |= beat->before && beat->before->kind == TN_KIND_SAVE;
            is_saved &= !beat->before || beat->before->kind != TN_KIND_SUSPEND;
            if (tn_beat_is_count(beat) &&
                (is_aside ? tn_check_delta(beat->before) != tn_check_delta(beat->after)
                          : is_saved && !beat->before))
                found = beat->before ? beat->before : beat->after;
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
        tn_proof p = {pair, checker, pair->arena, &pair->flow, *runtime};
        p.budget = FREE_STEPS + (int64_t)STEPS_PER_BEAT * pair->beats.count +
                   (int64_t)STEPS_PER_SLOT * pair->flow.slot_count;
        TN_TRY(tn_check_find_doom(checker, p.flow, p.counting->failures_leak, &p.doom));
        TN_TRY(find_counted(&p));
        TN_TRY(tn_find_stored(&p));
        TN_TRY(tn_find_futures(&p));
        if (p.budget > 0)
            TN_TRY(tn_follow_paths(&p));
        if (p.is_over)
            return TN_OK;
        if (p.budget <= 0)
            return tn_check_give_up(checker, tn_op_position(pair->flow.region->owner),
                                    "the counts do not settle in reasonable time");
    }
    return pair->runtimes.count ? check_executed(pair) : TN_OK;
}

tn_status tn_check_counts(tn_checker *checker, tn_function *before, tn_function *after) {
    tn_region_pairs work = {0};
    if (before->doubt || after->doubt)
        return tn_check_give_up(checker, after->text.data,
                                before->doubt ? before->doubt : after->doubt);
    TN_PUSH(checker->keep, work, (tn_region_pair){before->root->regions, after->root->regions});
    for (uint32_t i = 0; i < work.count; i++) {
        tn_arena_mark mark = tn_arena_save(checker->scratch);
        tn_pair pair;
        TN_TRY(tn_pair_align(checker, work.items[i], &work, &pair));
        if (pair.is_aligned)
            TN_TRY(prove(&pair));
        tn_arena_rewind(checker->scratch, mark);
    }
    return TN_OK;
}
