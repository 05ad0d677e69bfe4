// Works out, from the exits back, what is still to come for each object.
//
// Going backwards needs no guessing at a phi: on each edge, what holds of it holds of its input.
// Where branches disagree about what is missing, one of them is chosen; forward.c finds the others.
#include "check/proof.h"

enum { MOST_SWEEPS = 40, UNLIMITED = 1 << 28 };

static int32_t plus(int32_t owed, int32_t more) {
    return owed >= UNLIMITED || more >= UNLIMITED ? UNLIMITED : TN_MAX(owed + more, 0);
}

static tn_status undo_touch(tn_proof *p, tn_ledger *ledger, uint32_t object, tn_touch touch,
                            bool hides) {
    tn_entry entry = tn_ledger_get(ledger, object);
    if (!p->is_counted[object] || touch == TN_IGNORES)
        return TN_OK;
    entry.is_named = true;
    entry.is_needed |= touch != TN_CAPTURES;
    entry.owed = touch == TN_CAPTURES && hides
                     ? 0
                     : plus(entry.owed, (touch == TN_TAKES) - (touch == TN_GAINS));
    return tn_ledger_set(p, ledger, entry);
}

static tn_status undo_beat(tn_proof *p, const tn_beat *beat, tn_ledger *ledger) {
    const tn_op *op = beat->before;
    if (tn_beat_is_ours(p, beat)) {
        tn_entry entry = tn_ledger_get(ledger, beat->object);
        entry.missing += tn_check_delta(beat->after) - tn_check_delta(op);
        entry.owed = plus(entry.owed, -tn_check_delta(op));
        entry.is_named = true;
        entry.is_needed |= op != NULL;
        return p->is_counted[beat->object] ? tn_ledger_set(p, ledger, entry) : TN_OK;
    }
    if (!op)
        return TN_OK;
    for (uint32_t i = 0; i < op->result_count; i++)
        if (p->pair->objects[op->results[i].index] == op->results[i].index &&
            p->flow->values.items[op->results[i].index].phi == TN_NONE)
            TN_TRY(tn_ledger_set(p, ledger, (tn_entry){op->results[i].index}));
    for (uint32_t i = 0; tn_hides_all(p, beat) && i < ledger->count; i++)
        ledger->items[i].owed = 0;
    for (uint32_t i = 0; i < op->operand_count; i++)
        TN_TRY(undo_touch(p, ledger, p->pair->objects[tn_op_input(op, i)->index],
                          tn_touch_of(p, beat, i), tn_hides_captured(p, beat)));
    for (const tn_op *inner = op;
         op->regions && !tn_kind_is_structured(op->kind) && (inner = tn_walk_within(inner, op));)
        for (uint32_t i = 0; i < inner->operand_count; i++)
            TN_TRY(undo_touch(p, ledger, p->pair->objects[tn_op_input(inner, i)->index],
                              TN_CAPTURES, tn_hides_captured(p, beat)));
    return TN_OK;
}

static bool is_same(const tn_ledger *a, const tn_ledger *b) {
    for (uint32_t i = 0; i < a->count && a->count == b->count; i++) {
        const tn_entry *x = &a->items[i], *y = &b->items[i];
        if (x->object != y->object || x->missing != y->missing || x->owed != y->owed ||
            x->is_named != y->is_named || x->is_needed != y->is_needed)
            return false;
    }
    return a->count == b->count;
}

// Points `*kept` at a lasting copy of `ledger`, which may be the one at `like`.
static tn_status keep(tn_proof *p, const tn_ledger *ledger, const tn_ledger *like,
                      const tn_ledger **kept) {
    tn_ledger *copy;
    p->budget -= ledger->count / 4;
    if (*kept && is_same(*kept, ledger))
        return TN_OK;
    if (like && is_same(like, ledger)) {
        *kept = like;
        return TN_OK;
    }
    TN_NEW(p->arena, copy, 1);
    *kept = copy;
    return tn_ledger_copy(p, ledger, copy);
}

static tn_status undo_track(tn_proof *p, tn_track track, tn_ledger *ledger) {
    for (uint32_t i = track.end; i-- > track.first && p->budget > 0;) {
        tn_beat *beat = &p->pair->beats.items[i];
        TN_TRY(keep(p, ledger, i + 1 < track.end ? beat[1].later : NULL, &beat->later));
        TN_TRY(undo_beat(p, beat, ledger));
    }
    return TN_OK;
}

static tn_status undo_link(tn_proof *p, tn_link *link) {
    const tn_ledger *later = p->future[link->to];
    const uint32_t *objects = p->pair->objects;
    tn_ledger ledger;
    TN_TRY(tn_ledger_copy(p, later, &ledger));
    for (int round = 0; round < 2; round++) {
        for (uint32_t i = 0; i < link->last->transfer_count; i++) {
            tn_transfer transfer = link->last->transfers[i];
            if (objects[transfer.to] != transfer.to)
                continue;
            if (round == 0)
                TN_TRY(tn_ledger_set(p, &ledger, (tn_entry){transfer.to}));
            if (round == 0 || transfer.from == TN_NONE || !p->is_counted[objects[transfer.from]])
                continue;
            tn_entry phi = tn_ledger_get(later, transfer.to),
                     input = tn_ledger_get(&ledger, objects[transfer.from]);
            input.missing += phi.missing;
            input.owed = plus(input.owed, phi.owed);
            input.is_named = true;
            input.is_needed |= phi.is_needed;
            TN_TRY(tn_ledger_set(p, &ledger, input));
        }
    }
    TN_TRY(undo_track(p, link->track, &ledger));
    return keep(p, &ledger, later, &link->later);
}

static bool speaks_for(const tn_proof *p, const tn_link *link, uint32_t object) {
    return link->later && !tn_link_is_doomed(p, link) &&
           (link->first->empty == TN_NONE || p->pair->objects[link->first->empty] != object);
}

// What is missing is taken from the link that is nearest to an exit, so that loops settle.
static tn_entry join_links(const tn_proof *p, uint32_t node, uint32_t object) {
    tn_entry joined = {object, .owed = UNLIMITED, .is_needed = true};
    uint32_t nearest = TN_NONE;
    TN_ROW (l, p->pair->links_from, node) {
        const tn_link *link = &p->pair->links.items[*l];
        tn_entry entry = link->later ? tn_ledger_get(link->later, object) : (tn_entry){object};
        joined.is_named |= entry.is_named;
        joined.is_needed &= entry.is_needed || !link->later;
        if (!speaks_for(p, link, object))
            continue;
        joined.owed = TN_MIN(joined.owed, entry.owed);
        joined.missing = p->distance[link->to] <= nearest ? entry.missing : joined.missing;
        nearest = TN_MIN(nearest, p->distance[link->to]);
    }
    return joined;
}

// `settles` makes a node that no exit has been heard from owe nothing.
static tn_status update_node(tn_proof *p, uint32_t node, bool settles, bool *changed) {
    tn_ledger ledger = {0};
    bool has_news = settles || tn_row_size(&p->pair->links_from, node) == 0;
    TN_ROW (l, p->pair->links_from, node) {
        tn_link *link = &p->pair->links.items[*l];
        if (p->future[link->to] && !link->first->is_aside)
            TN_TRY(undo_link(p, link));
        has_news |= link->later && !tn_link_is_doomed(p, link);
    }
    if (!has_news)
        return TN_OK;
    TN_ROW (l, p->pair->links_from, node) {
        const tn_link *link = &p->pair->links.items[*l];
        for (uint32_t i = 0; link->later && i <= link->later->count && p->budget > 0; i++) {
            bool is_empty = i == link->later->count;
            uint32_t object = !is_empty ? link->later->items[i].object
                              : link->first->empty == TN_NONE
                                  ? TN_NONE
                                  : p->pair->objects[link->first->empty];
            if (object == TN_NONE || !p->is_counted[object])
                continue;
            tn_entry joined = join_links(p, node, object);
            joined.owed = settles && joined.owed >= UNLIMITED ? 0 : joined.owed;
            p->budget -= tn_row_size(&p->pair->links_from, node);
            TN_TRY(tn_ledger_set(p, &ledger, joined));
        }
    }
    const tn_ledger *old = p->future[node];
    TN_TRY(undo_track(p, p->pair->tracks[node], &ledger));
    TN_TRY(keep(p, &ledger, NULL, &p->future[node]));
    *changed |= old != p->future[node];
    return TN_OK;
}

static tn_status find_distances(const tn_proof *p, uint32_t **out) {
    const tn_flow *flow = p->flow;
    tn_indices work = {0};
    TN_NEW_NONE(p->arena, *out, flow->nodes.count);
    for (uint32_t node = 0; node < flow->nodes.count; node++)
        if (tn_row_size(&flow->out, node) == 0 || flow->nodes.items[node].is_aside)
            TN_PUSH(p->arena, work, ((*out)[node] = 0, node));
    for (uint32_t i = 0; i < work.count; i++) {
        TN_ROW (e, flow->in, work.items[i]) {
            const tn_edge *edge = &flow->edges.items[*e];
            if ((*out)[edge->from] == TN_NONE && !edge->is_aside &&
                !(p->doom[edge->to] & ~p->doom[edge->from] & 1)) {
                (*out)[edge->from] = (*out)[edge->to] + 1;
                TN_PUSH(p->arena, work, edge->from);
            }
        }
    }
    return TN_OK;
}

tn_status tn_find_futures(tn_proof *p) {
    static const tn_ledger nothing = {0};
    const tn_flow *flow = p->flow;
    TN_NEW(p->arena, p->future, flow->nodes.count);
    TN_TRY(find_distances(p, &p->distance));
    TN_EACH (beat, p->pair->beats)
        beat->later = NULL;
    TN_EACH (link, p->pair->links)
        link->later = NULL;
    for (uint32_t node = 0; node < flow->nodes.count; node++)
        p->future[node] = flow->nodes.items[node].is_aside ? &nothing : NULL;
    int sweeps = 0;
    for (int settles = 0; settles < 2; settles++) {
        for (bool changed = true; changed && p->budget > 0;
             p->budget = ++sweeps < MOST_SWEEPS ? p->budget : 0) {
            changed = false;
            for (uint32_t node = flow->nodes.count; node-- > 0 && p->budget > 0;)
                if (!flow->nodes.items[node].is_aside)
                    TN_TRY(update_node(p, node, settles, &changed));
        }
    }
    return TN_OK;
}
