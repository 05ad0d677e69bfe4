// Shows that whenever an owner reads a range of bytes, the range holds what that owner put there.
//
// regalloc2's checker asks the same of registers, and carries a map from each register to its value
// through the whole function. Frames are large and most of their bytes seldom change, so here the
// map is only worked out on the paths that lead to a read:
//
//     store %a, %buffer+0        bytes 0 to 8 hold %a
//     suspend
//     store %b, %buffer+4        bytes 4 to 8 hold %b
//     %a2 = load %buffer+0       going back, the store of %b is met before that of %a: refused
//
// Each rule is a small automaton that is run along all paths, forwards or backwards, from some of
// an owner's events. A walk takes each node at most once in each state.
#include "check/frame/frame.h"

enum { STATES = 3, STOP = STATES };

typedef struct walker {
    tn_frame_proof *proof;
    uint32_t *first_event;   // By node, and one more.
    tn_graph events_of;      // From each owner.
    uint32_t *stamps, stamp; // By node and state.
    tn_arcs work;            // Nodes and states.

    uint32_t owner;
    const tn_byte_event *seed;
} walker;

typedef struct rule {
    bool (*applies)(const tn_owner *owner);
    unsigned seeds; // Walks start at the owner's events that have any of these flags.
    bool goes_back;
    // The next state, or STOP. The seed itself is met first, in the state STOP.
    uint32_t (*step)(walker *w, tn_byte_event *event, uint32_t state, const char **problem);
} rule;

// ---- What an event means to the owner of a walk

enum { ACCESS = TN_EVENT_READS | TN_EVENT_WRITES };

static unsigned own(const walker *w, const tn_byte_event *event) {
    return event->owner == w->owner ? event->flags : 0;
}

static bool overlap(tn_bytes a, tn_bytes b) {
    return a.buffer && a.buffer == b.buffer && a.offset < b.offset + b.size &&
           b.offset < a.offset + a.size;
}

// The flags of an event of another owner that has some of the same bytes.
static unsigned foreign(const walker *w, const tn_byte_event *event) {
    const tn_owner *owners = w->proof->owners.items;
    bool shares = event->owner != TN_NONE && event->owner != w->owner &&
                  overlap(owners[event->owner].bytes, owners[w->owner].bytes);
    return shares ? event->flags : 0;
}

static bool overwrites(const walker *w, const tn_byte_event *event) {
    if (w->proof->owners.items[w->owner].bytes.buffer)
        return foreign(w, event) & TN_EVENT_WRITES;
    unsigned flags = own(w, event);
    return event->flags & TN_EVENT_SUSPENDS || (flags & (TN_EVENT_NEW_START | TN_EVENT_NEW_END) &&
                                                !(flags & (TN_EVENT_STARTS | TN_EVENT_ENDS)));
}

// Whether `event` is a new store, and no old code touches memory from there to the slot's end.
static bool comes_last(const walker *w, const tn_byte_event *event) {
    tn_frame_proof *p = w->proof;
    const tn_op *op = p->flow.ops[event->position];
    if (!tn_is_made_by(p->rewrite, op, TN_EDIT_STORE))
        return false;
    for (; op && (!op->effects || tn_change_of(p->rewrite, op)->maker); op = op->next, p->budget--)
        for (uint32_t i = 0; i < op->operand_count; i++)
            if (op->operands[i].access == TN_ACCESS_END &&
                tn_op_input(op, i) == p->owners.items[w->owner].value)
                return true;
    return false;
}

// ---- The rules

// Back from a read of a value, its store must come before any other write, and before the entry.
static uint32_t find_value(walker *w, tn_byte_event *event, uint32_t state, const char **problem) {
    if (state != STOP && own(w, event))
        return STOP;
    if (overwrites(w, event) || event->flags & TN_EVENT_ENTERS)
        *problem = w->proof->owners.items[w->owner].bytes.buffer
                       ? "this load may not find the value that it stands for"
                       : "this uses an address that a slot off the frame had before a suspend";
    return 0;
}

// Goes back from a read of a slot. The slot need not have been written at all, so another owner's
// write is a fault only if it follows one of the slot's own writes.
static uint32_t find_contents(walker *w, tn_byte_event *event, uint32_t state,
                              const char **problem) {
    enum { INTACT, OVERWRITTEN };
    unsigned flags = own(w, event);
    if (state == STOP)
        return INTACT;
    if (flags & (TN_EVENT_STARTS | TN_EVENT_ENDS) || (state == INTACT && flags & TN_EVENT_READS))
        return STOP;
    if (state == OVERWRITTEN && flags & TN_EVENT_WRITES)
        *problem = "this may not find what was written to the slot";
    return overwrites(w, event) ? OVERWRITTEN : state;
}

// An address that was given away in one lifetime is good in the next, so each later start exposes
// the slot again. A slot with one start is exempt, as it is when LLVM itself lets slots share the
// stack.
static uint32_t expose_again(walker *w, tn_byte_event *event, uint32_t state,
                             const char **problem) {
    (void)problem;
    if (state != STOP && own(w, event) & TN_EVENT_STARTS)
        event->flags |= TN_EVENT_EXPOSES | TN_EVENT_WRITES;
    return 0;
}

// Any code may read or write an exposed slot, so its bytes are its own until its lifetime ends.
static uint32_t stay_exposed(walker *w, tn_byte_event *event, uint32_t state,
                             const char **problem) {
    unsigned flags = state == STOP ? 0 : own(w, event);
    if (flags & TN_EVENT_ENDS)
        event->flags |= TN_EVENT_CONCEALS;
    if (overwrites(w, event) && !comes_last(w, event))
        *problem = "the slot's bytes may be lost while the address that this gives away is in use";
    return flags & (TN_EVENT_ENDS | TN_EVENT_EXPOSES) ? STOP : 0;
}

// The optimiser may reorder accesses to two slots if their types differ. So where the slots share
// bytes, a barrier or a suspend must lie between an access to one and an access to the other.
static uint32_t find_barrier(walker *w, tn_byte_event *event, uint32_t state,
                             const char **problem) {
    if (state != STOP &&
        (own(w, event) & ACCESS || event->flags & (TN_EVENT_BARRIER | TN_EVENT_SUSPENDS)))
        return STOP;
    if (foreign(w, event) & (ACCESS | TN_EVENT_CONCEALS) &&
        w->proof->owners.items[event->owner].is_slot)
        *problem = "no barrier keeps this after the last access to the slot that had these bytes";
    return 0;
}

// Each part of a split coroutine has its own copy of a slot that is off the frame. So a part that
// uses the slot must start its lifetime. The part must also end the lifetime, or the optimiser
// might put off a read until after the suspend.
static uint32_t follow_markers(walker *w, tn_byte_event *event, uint32_t state,
                               const char **problem) {
    enum { DEAD, STARTED, USED };
    unsigned flags = own(w, event);
    if (state != STOP && flags & (TN_EVENT_STARTS | TN_EVENT_ENDS))
        return STOP;
    if (state == DEAD && flags & ACCESS)
        *problem = "a use of the slot that this starts now lies outside its lifetime";
    if (state == USED && event->flags & TN_EVENT_SUSPENDS)
        *problem = "the slot that this starts is off the frame, but does not end before a suspend";
    if (flags & TN_EVENT_NEW_START)
        return STARTED;
    if (state == STOP || flags & TN_EVENT_NEW_END || event->flags & TN_EVENT_SUSPENDS)
        return DEAD;
    return flags & ACCESS ? USED : state;
}

static uint32_t outlive_address(walker *w, tn_byte_event *event, uint32_t has_suspended,
                                const char **problem) {
    if (has_suspended == true && own(w, event) & TN_EVENT_STARTS)
        *problem = "this may keep an address that the slot no longer has in its next lifetime";
    return has_suspended == true || event->flags & TN_EVENT_SUSPENDS;
}

static bool is_value(const tn_owner *owner) { return !owner->is_slot; }
static bool is_slot(const tn_owner *owner) { return owner->is_slot; }
static bool has_moved(const tn_owner *owner) { return owner->is_slot && owner->bytes.buffer; }
static bool is_off_frame(const tn_owner *owner) { return owner->is_slot && !owner->bytes.buffer; }
static bool has_several_starts(const tn_owner *owner) { return owner->starts > 1; }

// The order matters: the first two rules add flags to events, and later rules rely on the flags.
static const rule rules[] = {
    {has_several_starts, TN_EVENT_EXPOSES, false, expose_again},
    {is_slot, TN_EVENT_EXPOSES, false, stay_exposed},
    {is_value, TN_EVENT_READS, true, find_value},
    {is_slot, TN_EVENT_READS, true, find_contents},
    {has_moved, ACCESS, true, find_barrier},
    {is_off_frame, TN_EVENT_STARTS, false, follow_markers},
    {is_off_frame, TN_EVENT_PERSISTS, false, outlive_address},
};

// ---- Walking

static tn_status report(const walker *w, const tn_byte_event *cause, const char *problem) {
    const tn_flow *flow = &w->proof->flow;
    const tn_op *op = flow->ops[cause->position];
    TN_TRY(tn_refuse(w->proof->rewrite, flow->ops[w->seed->position], problem));
    return tn_check_say(w->proof->rewrite->checker, TN_SEVERITY_NOTE,
                        tn_op_position(op ? op : flow->region->owner),
                        "a path that goes wrong passes here");
}

// Runs the rule from event `next` to the end of `node`, and notes where it must go on.
static tn_status walk_node(walker *w, const rule *r, uint32_t node, uint32_t next, uint32_t state) {
    tn_frame_proof *p = w->proof;
    const tn_flow *flow = &p->flow;
    for (; next >= w->first_event[node] && next < w->first_event[node + 1];
         next += r->goes_back ? TN_NONE : 1) {
        const char *problem = NULL;
        state = r->step(w, &p->events.items[next], state, &problem);
        p->budget--;
        if (problem)
            return report(w, &p->events.items[next], problem);
        if (state == STOP)
            return TN_OK;
    }
    TN_ROW (e, *(r->goes_back ? &flow->in : &flow->out), node) {
        uint32_t other = r->goes_back ? flow->edges.items[*e].from : flow->edges.items[*e].to;
        uint32_t *stamp = &w->stamps[(size_t)other * STATES + state];
        p->budget--;
        if (*stamp != w->stamp)
            TN_PUSH(flow->arena, w->work, (tn_arc){other, state});
        *stamp = w->stamp;
    }
    return TN_OK;
}

static bool goes_on(const tn_frame_proof *p) {
    return p->budget > 0 && tn_is_undisputed(p->rewrite);
}

static tn_status apply(walker *w, const rule *r) {
    const tn_frame_proof *p = w->proof;
    w->stamp++;
    TN_ROW (index, w->events_of, w->owner) {
        w->seed = &p->events.items[*index];
        if (w->seed->flags & r->seeds && goes_on(p))
            TN_TRY(walk_node(w, r, p->flow.node_at[w->seed->position], *index, STOP));
        while (w->work.count && goes_on(p)) {
            tn_arc next = TN_POP(w->work);
            uint32_t first =
                r->goes_back ? w->first_event[next.from + 1] - 1 : w->first_event[next.from];
            TN_TRY(walk_node(w, r, next.from, first, next.to));
        }
    }
    return TN_OK;
}

// ---- Events in order

static int by_position(const void *first, const void *second) {
    const tn_byte_event *a = first, *b = second;
    if (a->position != b->position)
        return a->position < b->position ? -1 : 1;
    return (a->owner > b->owner) - (a->owner < b->owner);
}

// Leaves one event for each operation and owner.
static tn_status order_events(walker *w) {
    tn_frame_proof *p = w->proof;
    const tn_flow *flow = &p->flow;
    tn_byte_event *events = p->events.items;
    uint32_t kept = 0;
    tn_arcs owned = {0};
    TN_SORT(p->events, by_position);
    TN_NEW(flow->arena, w->first_event, flow->nodes.count + 1);
    TN_EACH (event, p->events) {
        if (kept && by_position(event, &events[kept - 1]) == 0) {
            events[kept - 1].flags |= event->flags;
            continue;
        }
        if (event->owner != TN_NONE)
            TN_PUSH(flow->arena, owned, (tn_arc){event->owner, kept});
        w->first_event[flow->node_at[event->position] + 1]++;
        events[kept++] = *event;
    }
    p->events.count = kept;
    for (uint32_t node = 0; node < flow->nodes.count; node++)
        w->first_event[node + 1] += w->first_event[node];
    return tn_graph_build(flow->arena, p->owners.count, &owned, &w->events_of);
}

// Refuses an operation that touches two owners with shared bytes. The events of one operation have
// no order among themselves, so the walks cannot judge them.
static tn_status check_single_operations(walker *w) {
    tn_frame_proof *p = w->proof;
    for (uint32_t i = 0; i < p->events.count && goes_on(p); i++) {
        const tn_byte_event *event = &p->events.items[i];
        w->owner = event->owner;
        for (const tn_byte_event *other = event + 1;
             event->owner != TN_NONE && other < p->events.items + p->events.count &&
             other->position == event->position;
             other++, p->budget--)
            if (foreign(w, other))
                return tn_refuse(p->rewrite, p->flow.ops[event->position],
                                 "this may use two slots that now share their bytes");
    }
    return TN_OK;
}

tn_status tn_check_bytes(tn_frame_proof *p) {
    walker w = {p};
    TN_TRY(order_events(&w));
    TN_NEW(p->flow.arena, w.stamps, (size_t)p->flow.nodes.count * STATES);
    TN_TRY(check_single_operations(&w));
    for (const rule *r = rules; r < rules + TN_COUNT(rules); r++)
        for (w.owner = 0; w.owner < p->owners.count && goes_on(p); w.owner++)
            if (r->applies(&p->owners.items[w.owner]))
                TN_TRY(apply(&w, r));
    return p->budget > 0 || !tn_is_undisputed(p->rewrite)
               ? TN_OK
               : tn_check_give_up(p->rewrite->checker, tn_op_position(p->flow.region->owner),
                                  "too much is live at once in its frame");
}
