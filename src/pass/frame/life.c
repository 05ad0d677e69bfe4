// Traces a slot's life through the flow graph, from the events that use it and end it.
//
// A node with events is walked once as if the bytes were dead on entry, and once more if they turn
// out to be live. So the first use in each node starts an interval, whatever came before.
#include "pass/frame/frame.h"

typedef struct tracer {
    tn_frame *frame;
    const tn_byte_events *events;
    tn_reach reach;
    tn_intervals *life;
    // `needed[node] == stamp`: after the node, a use can come before any end.
    // `stamps[node] == stamp`: the bytes are live on entry to the node.
    uint32_t stamp;
} tracer;

tn_status tn_add_interval(tn_frame *f, tn_intervals *life, tn_interval interval) {
    f->budget -= TN_STEPS_PER_RECORD;
    TN_PUSH(f->arena, *life, interval);
    return TN_OK;
}

static int by_position(const void *first, const void *second) {
    const tn_byte_event *a = first, *b = second;
    if (a->position != b->position)
        return a->position < b->position ? -1 : 1;
    return a->ends - b->ends;
}

// The first event at or after `position`, or the end.
static const tn_byte_event *event_from(const tracer *t, uint32_t position) {
    uint32_t low = 0, high = t->events->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (t->events->items[middle].position < position)
            low = middle + 1;
        else
            high = middle;
    }
    return t->events->items + low;
}

// NULL if the node has none.
static const tn_byte_event *first_event(const tracer *t, uint32_t index) {
    const tn_node *node = &t->frame->flow->nodes.items[index];
    const tn_byte_event *event = event_from(t, node->first);
    return event < t->events->items + t->events->count && event->position < node->end ? event
                                                                                      : NULL;
}

// Only what can run after an event is ever asked about, so the walk goes no further back.
static tn_status find_needed(const tracer *t) {
    tn_frame *f = t->frame;
    const tn_flow *flow = f->flow;
    uint32_t earliest = TN_NONE;
    TN_EACH (event, *t->events)
        earliest =
            TN_MIN(earliest, tn_first_after(f, flow->node_at[event->position], event->position));
    f->work.count = 0;
    TN_EACH (event, *t->events)
        if (!event->ends && event == first_event(t, flow->node_at[event->position]))
            TN_PUSH(f->arena, f->work, flow->node_at[event->position]);
    while (f->work.count && f->budget > 0) {
        uint32_t node = TN_POP(f->work);
        TN_ROW (e, flow->in, node) {
            uint32_t from = flow->edges.items[*e].from;
            f->budget--;
            if (f->needed[from] != t->stamp && flow->nodes.items[from].end > earliest &&
                !first_event(t, from))
                TN_PUSH(f->arena, f->work, from);
            f->needed[from] = t->stamp;
        }
    }
    return TN_OK;
}

// Whether a use can come before any end does, from the start of `node` on.
static bool is_needed_in(const tracer *t, uint32_t node) {
    const tn_byte_event *event = first_event(t, node);
    return event ? !event->ends : t->frame->needed[node] == t->stamp;
}

// Adds the intervals of one node. The caller sets `*is_live` to whether the bytes are live on
// entry, and gets back whether they are live on exit.
static tn_status walk_node(const tracer *t, uint32_t index, bool *is_live) {
    tn_frame *f = t->frame;
    const tn_node *node = &f->flow->nodes.items[index];
    tn_interval open = {index, node->first, node->first};
    for (const tn_byte_event *e = event_from(t, node->first), *stop = event_from(t, node->end);
         e < stop; e++) {
        if (!e->ends) {
            open.first = *is_live ? open.first : e->position;
            open.end = e->position + 1;
        } else if (*is_live) {
            open.end = t->reach == TN_TO_LAST_USE ? open.end : TN_MAX(open.end, e->position);
            TN_TRY(tn_add_interval(f, t->life, open));
        }
        *is_live = !e->ends;
    }
    if (!*is_live)
        return TN_OK;
    *is_live = t->reach == TN_TO_LAST_USE ? f->needed[index] == t->stamp
                                          : t->reach == TN_TO_END || !tn_is_window(f, index);
    open.end = *is_live ? node->end + 1 : open.end;
    return tn_add_interval(f, t->life, open);
}

static tn_status walk(const tracer *t) {
    tn_frame *f = t->frame;
    const tn_flow *flow = f->flow;
    f->work.count = 0;
    TN_EACH (event, *t->events)
        if (!f->work.count || TN_LAST(f->work) != flow->node_at[event->position])
            TN_PUSH(f->arena, f->work, flow->node_at[event->position]);
    for (uint32_t i = 0, seeds = f->work.count; i < f->work.count && f->budget > 0; i++) {
        uint32_t node = f->work.items[i];
        bool is_live = i >= seeds;
        TN_TRY(walk_node(t, node, &is_live));
        TN_ROW (e, flow->out, node) {
            uint32_t to = flow->edges.items[*e].to;
            f->budget--;
            // Skips tails: they only return to the resumer, so no use after resuming needs them.
            if (!is_live || f->stamps[to] == t->stamp || f->is_tail[to] ||
                (t->reach == TN_TO_LAST_USE && !is_needed_in(t, to)))
                continue;
            f->stamps[to] = t->stamp;
            TN_PUSH(f->arena, f->work, to);
        }
    }
    return TN_OK;
}

static bool is_live_out(const tracer *t, uint32_t node) {
    const tn_frame *f = t->frame;
    if (!first_event(t, node))
        return f->stamps[node] == t->stamp;
    return !event_from(t, f->flow->nodes.items[node].end)[-1].ends;
}

// Finds where the life opens: at each use before which the bytes are dead. If the bytes are live
// into a node on only some edges, and a use can follow, the life also opens at the end of each
// other predecessor.
static tn_status find_openings(const tracer *t, tn_sites *out) {
    tn_frame *f = t->frame;
    const tn_flow *flow = f->flow;
    TN_EACH (event, *t->events) {
        uint32_t node = flow->node_at[event->position];
        bool is_reached =
            event == first_event(t, node) ? f->stamps[node] == t->stamp : !event[-1].ends;
        if (!event->ends && !is_reached)
            TN_PUSH(f->arena, *out, (tn_site){node, event->position, TN_NONE});
    }
    TN_EACH (interval, *t->life) {
        if (interval->first != flow->nodes.items[interval->node].first ||
            !is_needed_in(t, interval->node))
            continue;
        TN_ROW (e, flow->in, interval->node) {
            uint32_t from = flow->edges.items[*e].from;
            f->budget--;
            if (is_live_out(t, from))
                continue;
            tn_site site = tn_end_of(f, from);
            site.edge = tn_is_window(f, from) ? *e : TN_NONE;
            f->budget -= TN_STEPS_PER_RECORD;
            TN_PUSH(f->arena, *out, site);
        }
    }
    return TN_OK;
}

tn_status tn_trace_life(tn_frame *f, tn_byte_events *events, tn_reach reach, tn_intervals *life,
                        tn_sites *openings) {
    tracer t = {f, events, reach, life, ++f->stamp};
    if (!events->count)
        return TN_OK;
    TN_SORT(*events, by_position);
    if (reach == TN_TO_LAST_USE || openings)
        TN_TRY(find_needed(&t));
    TN_TRY(walk(&t));
    return openings ? find_openings(&t, openings) : TN_OK;
}
