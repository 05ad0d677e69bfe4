// The state of the refcount pass on one region, for one runtime. refcount.c says how it works.
#ifndef TN_PASS_REFCOUNT_STRAND_H
#define TN_PASS_REFCOUNT_STRAND_H

#include "analysis/identity.h"
#include "pass/pass.h"

enum { TN_MANY = 1 << 29 }; // More references than any function counts.

// What the operation in a slot may do to an object that it need not name.
enum {
    TN_MARK_BARRIER = 1,  // Give up a reference to it.
    TN_MARK_RELEASE = 2,  // The same, being a release that this pass may yet erase.
    TN_MARK_USE = 4,      // Need it alive, whichever it is.
    TN_MARK_TOUCH = 8,    // Anything but be a release.
    TN_MARK_OPAQUE = 16,  // Move its references unseen.
    TN_MARK_OBSERVE = 32, // Read its count.
    TN_MARK_UNWIND = 64,  // Leave the function.
    TN_MARK_STEAL = 128,  // Give up a reference that stands under another name.
};

typedef enum tn_step_kind {
    TN_STEP_COUNT,    // A retain or release that may be edited.
    TN_STEP_GAIN,     // A retain that may not.
    TN_STEP_TAKE,     // An operation takes references over,
    TN_STEP_MAY_TAKE, // or perhaps only borrows one,
    TN_STEP_CAPTURE,  // or does as it likes with them.
    TN_STEP_GAP,      // Operations that leave the root's references as they are.
    TN_STEP_EDGE,     // The start of an edge, where counts may be inserted.
    TN_STEP_PASS,     // The root becomes a phi, and some references go with it.
} tn_step_kind;

// An operation that names a root. A borrow has kind TN_STEP_GAP.
typedef struct tn_event {
    uint32_t slot;
    int32_t delta;
    uint8_t kind;
} tn_event;

enum { TN_ESCAPED = 1, TN_STORED = 2 };

// A place in the life of a root.
typedef struct tn_point {
    uint32_t slot;    // It lies before this slot.
    int32_t acquired; // References that the root has for certain got and not given up,
    int32_t owed;     // and that it will for certain give up.
    int32_t unstored; // Those acquired, less one for each store. See memory.c.
    int32_t deficit;  // References that the edited function lacks here.
    int32_t need;     // The part of the deficit that serves to erase something.
    uint8_t escape;
    bool is_kept;  // Something else keeps the object alive from here to the next point.
    bool is_fixed; // The strand begins or ends here with the count that it had.
    bool is_phi;
} tn_point;

typedef struct tn_step {
    uint32_t from, to; // Points.
    int32_t delta;     // References added, as the plan stands.
    union {
        uint32_t slot; // Of an operation, or the first of a gap.
        uint32_t edge;
        uint32_t phi; // The point at which it is born.
    };
    uint32_t root;
    int32_t least, most; // While solving: how much the deficit may grow across it,
    int32_t target;      // and the references that a deficit cancels as soon as it gets here.
    uint8_t kind;
    uint8_t marks;  // Of a gap's slots.
    bool is_named;  // The gap borrows the root.
    bool is_empty;  // On this edge the root holds no object.
    bool is_doomed; // This edge leads to a failure or a crash, unlike its siblings.
    bool is_placeable;
} tn_step;

// A value that is its own root. Its points, and its steps, are in the order of their slots.
typedef struct tn_root {
    uint32_t value, web;
    uint32_t first_point, end_point, first_step, end_step;
    tn_op *retain, *release; // Patterns for new operations on it.
} tn_root;

// Roots that are joined by phis.
typedef struct tn_web {
    uint32_t first_root, end_root, first_point, end_point, first_step, end_step;
    const char *frozen; // Why it has no strands, if so.
    bool has_amounts;   // Some operation counts by more than one.
    bool has_null;      // Some phi has a null input.
    bool is_exposed;    // Some root may be known to operations that do not name it.
    bool is_in_memory;  // See memory.c.
    bool is_precise;    // Its releases may not come earlier.
    bool has_deficit;
} tn_web;

typedef enum tn_round {
    TN_ROUND_NESTED, // Retains sink while another reference is certain throughout.
    TN_ROUND_QUIET,  // Retains sink, and need another reference only where something may release.
    TN_ROUND_HOIST,  // Releases rise, and need another reference only where the object is used.
} tn_round;

typedef struct tn_plan {
    tn_pass *pass;
    tn_arena *arena;
    tn_flow flow;
    tn_identity identity;
    const tn_counting *counting;

    uint8_t *marks;    // A tree of ors; slot s is at slot_count + s.
    uint8_t *doom;     // By node.
    uint32_t *root_of; // By value: its place in `roots`, if it is a root that is counted.
    bool *is_held;     // By value, if it is a root: it outlives the call.
    bool *is_debtor;   // By edge: it has a retain of a root that has no reference of its own.
    tn_event *events;
    tn_graph events_of; // From each root.
    tn_ops on_null;     // Count operations that do nothing.

    TN_VEC(tn_root) roots;
    TN_VEC(tn_web) webs;
    TN_VEC(tn_point) points;
    TN_VEC(tn_step) steps;

    tn_round round;
    bool is_rigid;     // While solving: nothing may be inserted.
    tn_graph steps_at; // From each point. Built when a web does not settle at once.
    uint32_t *queue;
    bool *is_queued;
} tn_plan;

enum { TN_DOOMED = 1, TN_CALM = 2 };

// ---- events.c

// Marks the slots, and finds the webs, their roots and their events.
tn_status tn_find_events(tn_plan *plan);
void tn_mark(tn_plan *plan, uint32_t slot, unsigned marks);
unsigned tn_marks_between(const tn_plan *plan, uint32_t first, uint32_t end);
// Tells the gaps of new marks.
void tn_refresh_gaps(tn_plan *plan);

// ---- strand.c, ledger.c, keeper.c, memory.c

tn_status tn_build_strands(tn_plan *plan);
tn_status tn_fill_ledgers(tn_plan *plan);
// Marks the slots and edges that use a root while it has no reference of its own.
void tn_mark_debts(tn_plan *plan);
tn_status tn_find_keepers(tn_plan *plan);
tn_status tn_find_memory(tn_plan *plan);
// Whether something in `gap` may ask if a stored reference of its root is the only one.
bool tn_may_be_tested(const tn_plan *plan, const tn_step *gap);

// The references that a root certainly has at `point`.
static inline int32_t tn_level(const tn_plan *plan, const tn_point *point) {
    return plan->counting->transfers_known ? point->acquired : TN_MIN(point->acquired, point->owed);
}

// ---- solve.c, fold.c

tn_status tn_solve_round(tn_plan *plan, tn_round round);
void tn_fold(tn_plan *plan);
// The most that the deficit may be across `gap` in a round, and the marks to blame.
int32_t tn_gap_limit(const tn_plan *plan, const tn_step *gap, tn_round round, unsigned *blame);

// ---- edit.c, explain.c

tn_status tn_carry_out(tn_plan *plan);
tn_status tn_explain_kept(tn_plan *plan);

// ---- Fixed points

enum { TN_CHANGED_FROM = 1, TN_CHANGED_TO = 2, TN_CHANGED_PHI = 4 };

// Makes the points of `step` agree with it, always in one direction, and says which changed.
typedef unsigned tn_relax(tn_plan *plan, const tn_step *step);

tn_status tn_settle_slowly(tn_plan *plan, const tn_web *web, tn_relax *relax, bool *settled);

// Relaxes the steps of `web` until nothing changes, or until that has taken too long.
static TN_INLINE tn_status tn_settle(tn_plan *plan, const tn_web *web, tn_relax *relax,
                                     bool backwards, bool *settled) {
    const tn_step *first = plan->steps.items + web->first_step;
    const tn_step *end = plan->steps.items + web->end_step;
    for (int sweep = 0; sweep < 5; sweep++, backwards = !backwards) {
        unsigned changed = 0;
        if (backwards)
            for (const tn_step *step = end; step-- > first;)
                changed |= relax(plan, step);
        else
            for (const tn_step *step = first; step < end; step++)
                changed |= relax(plan, step);
        if ((*settled = !changed))
            return TN_OK;
    }
    return tn_settle_slowly(plan, web, relax, settled);
}

static inline unsigned tn_lower(int32_t *value, int32_t limit, unsigned flag) {
    int32_t old = *value;
    *value = TN_MIN(old, limit);
    return (old > limit) * flag;
}

#endif
