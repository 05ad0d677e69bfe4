// Works out each object's deficit at each point, from the exits back: the references that the
// second version must lack there, if it is to end with the same count as the first.
//
//     release %x     erased    so before this the deficit is 1
//     return                   deficit 0
//
// Going backwards needs no guessing at a phi: on each edge, what holds of it holds of its input.
// Where branches disagree about a deficit, one of them is chosen; forward.c reports the others.
#include "check/counts/proof.h"

enum { MAX_SWEEPS = 40, UNLIMITED = 1 << 28 };

static int32_t plus(int32_t to_release, int32_t more) {
    return to_release >= UNLIMITED || more >= UNLIMITED ? UNLIMITED : TN_MAX(to_release + more, 0);
}

static tn_status undo_touch(tn_proof *p, tn_state *state, uint32_t object, tn_touch touch,
                            bool hides) {
    tn_entry entry = tn_state_get(state, object);
    if (!p->is_counted[object] || touch == TN_IGNORES)
        return TN_OK;
    entry.is_named = true;
    entry.is_needed |= touch != TN_CAPTURES;
    entry.to_release = touch == TN_CAPTURES && hides
                           ? 0
                           : plus(entry.to_release, (touch == TN_TAKES) - (touch == TN_GAINS));
    return tn_state_set(p, state, entry);
}

static tn_status undo_op(tn_proof *p, const tn_aligned_op *aligned, tn_state *state) {
    const tn_op *op = aligned->before;
    if (tn_is_own_count(p, aligned)) {
        tn_entry entry = tn_state_get(state, aligned->object);
        entry.deficit += tn_check_delta(aligned->after) - tn_check_delta(op);
        entry.to_release = plus(entry.to_release, -tn_check_delta(op));
        entry.is_named = true;
        entry.is_needed |= op != NULL;
        return p->is_counted[aligned->object] ? tn_state_set(p, state, entry) : TN_OK;
    }
    if (!op)
        return TN_OK;
    for (uint32_t i = 0; i < op->result_count; i++)
        if (p->pair->objects[op->results[i].index] == op->results[i].index &&
            p->flow->values.items[op->results[i].index].phi == TN_NONE)
            TN_TRY(tn_state_set(p, state, (tn_entry){op->results[i].index}));
    for (uint32_t i = 0; tn_hides_all(p, aligned) && i < state->count; i++)
        state->items[i].to_release = 0;
    for (uint32_t i = 0; i < op->operand_count; i++)
        TN_TRY(undo_touch(p, state, p->pair->objects[tn_op_input(op, i)->index],
                          tn_touch_of(p, aligned, i), tn_hides_captured(p, aligned)));
    for (const tn_op *inner = op;
         op->regions && !tn_kind_is_structured(op->kind) && (inner = tn_walk_within(inner, op));)
        for (uint32_t i = 0; i < inner->operand_count; i++)
            TN_TRY(undo_touch(p, state, p->pair->objects[tn_op_input(inner, i)->index], TN_CAPTURES,
                              tn_hides_captured(p, aligned)));
    return TN_OK;
}

static bool is_same(const tn_state *a, const tn_state *b) {
    for (uint32_t i = 0; i < a->count && a->count == b->count; i++) {
        const tn_entry *x = &a->items[i], *y = &b->items[i];
        if (x->object != y->object || x->deficit != y->deficit || x->to_release != y->to_release ||
            x->is_named != y->is_named || x->is_needed != y->is_needed)
            return false;
    }
    return a->count == b->count;
}

// Points `*kept` at a lasting copy of `state`, which may be the one at `like`.
static tn_status keep(tn_proof *p, const tn_state *state, const tn_state *like,
                      const tn_state **kept) {
    tn_state *copy;
    p->budget -= state->count / 4;
    if (*kept && is_same(*kept, state))
        return TN_OK;
    if (like && is_same(like, state)) {
        *kept = like;
        return TN_OK;
    }
    TN_NEW(p->arena, copy, 1);
    *kept = copy;
    return tn_state_copy(p, state, copy);
}

static tn_status undo_range(tn_proof *p, tn_range range, tn_state *state) {
    for (uint32_t i = range.end; i-- > range.first && p->budget > 0;) {
        tn_aligned_op *aligned = &p->pair->aligned.items[i];
        TN_TRY(keep(p, state, i + 1 < range.end ? aligned[1].later : NULL, &aligned->later));
        TN_TRY(undo_op(p, aligned, state));
    }
    return TN_OK;
}

static tn_status undo_link(tn_proof *p, tn_link *link) {
    const tn_state *later = p->future[link->to];
    const uint32_t *objects = p->pair->objects;
    tn_state state = p->work[0];
    TN_TRY(tn_state_copy(p, later, &state));
    for (int round = 0; round < 2; round++) {
        for (uint32_t i = 0; i < link->last->transfer_count; i++) {
            tn_transfer transfer = link->last->transfers[i];
            if (objects[transfer.to] != transfer.to)
                continue;
            if (round == 0)
                TN_TRY(tn_state_set(p, &state, (tn_entry){transfer.to}));
            if (round == 0 || transfer.from == TN_NONE || !p->is_counted[objects[transfer.from]])
                continue;
            tn_entry phi = tn_state_get(later, transfer.to),
                     input = tn_state_get(&state, objects[transfer.from]);
            input.deficit += phi.deficit;
            input.to_release = plus(input.to_release, phi.to_release);
            input.is_named = true;
            input.is_needed |= phi.is_needed;
            TN_TRY(tn_state_set(p, &state, input));
        }
    }
    TN_TRY(undo_range(p, link->range, &state));
    p->work[0] = state;
    return keep(p, &state, later, &link->later);
}

static bool constrains(const tn_proof *p, const tn_link *link, uint32_t object) {
    return link->later && !tn_link_starts_failure(p, link) &&
           (link->first->empty == TN_NONE || p->pair->objects[link->first->empty] != object);
}

// The deficit is taken from the link that is nearest to an exit, so that loops settle.
static tn_entry join_links(const tn_proof *p, uint32_t node, uint32_t object) {
    tn_entry joined = {object, .to_release = UNLIMITED, .is_needed = true};
    uint32_t nearest = TN_NONE;
    int32_t greatest = 0;
    TN_ROW (l, p->pair->links_from, node) {
        const tn_link *link = &p->pair->links.items[*l];
        tn_entry entry = link->later ? tn_state_get(link->later, object) : (tn_entry){object};
        joined.is_named |= entry.is_named;
        joined.is_needed &= entry.is_needed || !link->later;
        if (link->first->empty == TN_NONE || p->pair->objects[link->first->empty] != object)
            greatest = TN_MAX(greatest, entry.deficit);
        if (!constrains(p, link, object))
            continue;
        joined.to_release = TN_MIN(joined.to_release, entry.to_release);
        joined.deficit = p->distance[link->to] <= nearest ? entry.deficit : joined.deficit;
        nearest = TN_MIN(nearest, p->distance[link->to]);
    }
    // A loop that can only be left by failing has no such link. A deficit may fall on the way to a
    // failure but not rise, so it is the greatest of all.
    if (p->distance[node] == TN_NONE)
        joined.deficit = TN_MAX(joined.deficit, greatest);
    return joined;
}

// With `settles`, a node from which no exit can be reached has nothing to release.
static tn_status update_node(tn_proof *p, uint32_t node, bool settles, bool *changed) {
    tn_state state = {p->work[1].items, 0, p->work[1].capacity};
    bool has_successor_state = settles || tn_row_size(&p->pair->links_from, node) == 0;
    TN_ROW (l, p->pair->links_from, node) {
        tn_link *link = &p->pair->links.items[*l];
        if (p->future[link->to] && !link->first->is_off_resume && p->budget > 0)
            TN_TRY(undo_link(p, link));
        has_successor_state |= link->later && !tn_link_starts_failure(p, link);
    }
    if (!has_successor_state)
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
            joined.to_release = settles && joined.to_release >= UNLIMITED ? 0 : joined.to_release;
            p->budget -= tn_row_size(&p->pair->links_from, node);
            TN_TRY(tn_state_set(p, &state, joined));
        }
    }
    const tn_state *old = p->future[node];
    TN_TRY(undo_range(p, p->pair->ranges[node], &state));
    TN_TRY(keep(p, &state, NULL, &p->future[node]));
    p->work[1] = state;
    *changed |= old != p->future[node];
    return TN_OK;
}

static tn_status find_distances(const tn_proof *p, uint32_t **out) {
    const tn_flow *flow = p->flow;
    tn_indices work = {0};
    TN_NEW_NONE(p->arena, *out, flow->nodes.count);
    for (uint32_t node = 0; node < flow->nodes.count; node++)
        if (tn_row_size(&flow->out, node) == 0 || flow->nodes.items[node].is_off_resume)
            TN_PUSH(p->arena, work, ((*out)[node] = 0, node));
    for (uint32_t i = 0; i < work.count; i++) {
        TN_ROW (e, flow->in, work.items[i]) {
            const tn_edge *edge = &flow->edges.items[*e];
            if ((*out)[edge->from] == TN_NONE && !edge->is_off_resume &&
                !(p->outcomes[edge->to] & ~p->outcomes[edge->from] & TN_ALWAYS_FAILS)) {
                (*out)[edge->from] = (*out)[edge->to] + 1;
                TN_PUSH(p->arena, work, edge->from);
            }
        }
    }
    return TN_OK;
}

tn_status tn_find_futures(tn_proof *p) {
    static const tn_state nothing = {0};
    const tn_flow *flow = p->flow;
    TN_NEW(p->arena, p->future, flow->nodes.count);
    TN_TRY(find_distances(p, &p->distance));
    TN_EACH (aligned, p->pair->aligned)
        aligned->later = NULL;
    TN_EACH (link, p->pair->links)
        link->later = NULL;
    for (uint32_t node = 0; node < flow->nodes.count; node++)
        p->future[node] = flow->nodes.items[node].is_off_resume ? &nothing : NULL;
    int sweeps = 0;
    for (int settles = 0; settles < 2; settles++) {
        for (bool changed = true; changed && p->budget > 0;
             p->budget = ++sweeps < MAX_SWEEPS ? p->budget : 0) {
            changed = false;
            for (uint32_t node = flow->nodes.count; node-- > 0 && p->budget > 0;)
                if (!flow->nodes.items[node].is_off_resume)
                    TN_TRY(update_node(p, node, settles, &changed));
        }
    }
    return TN_OK;
}
