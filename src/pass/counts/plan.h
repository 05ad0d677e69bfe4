// The live ranges of the counted values in one region, for one runtime. The passes refcount,
// cleanup and split all work on them.
//
// A root is a value after looking through casts. Its live range is a graph of points joined by
// steps. A step is an operation that changes the root's references, a control-flow edge, the root's
// passing to a phi, or a segment: a run of any other operations. Roots that phis join form a web.
// A position is an operation's number in the flow graph: see analysis/flow.h. The deficits are
// those of pass/refcount/refcount.c.
//
//     events.c       finds the webs, and marks what each operation may do to any object
//     hazards.c      finds the failures after which an object must not be released
//     live_range.c   builds the points and steps
//     references.c   finds how many references a root certainly has at each point
//     owners.c       finds where something else, such as the caller, keeps its object alive
//     memory.c       finds where a stored reference may be tested for being the only one
//     policy.h       says what the runtime's model allows
#ifndef TN_PASS_COUNTS_PLAN_H
#define TN_PASS_COUNTS_PLAN_H

#include "analysis/identity.h"
#include "pass/counts/policy.h"
#include "pass/pass.h"

enum { TN_MANY = 1 << 29 }; // More references than any function counts.

// Marks say what an operation may do to an object that is not among its operands.
enum {
    TN_MARK_MAY_RELEASE = 1,      // Give up a reference to it.
    TN_MARK_ERASABLE_RELEASE = 2, // Release it, by a count that this pass may yet erase.
    TN_MARK_USE = 4,              // Need it alive.
    TN_MARK_SIDE_EFFECT = 8,      // Have any effect, other than by being a release.
    TN_MARK_OPAQUE = 16,          // Move its references unseen.
    TN_MARK_OBSERVE = 32,         // Read its count.
    TN_MARK_UNWIND = 64,          // Leave the function.
    TN_MARK_ALIAS_RELEASE = 128,  // Give up a reference that was acquired through another root.
};

typedef enum tn_step_kind {
    TN_STEP_COUNT,        // A retain or release that may be edited.
    TN_STEP_FIXED_RETAIN, // A retain that may not be edited.
    TN_STEP_CONSUME,      // An operation takes references over.
    TN_STEP_MAY_CONSUME,  // An operation either takes a reference over or borrows it.
    TN_STEP_CAPTURE,      // An operation may keep the root and any of its references.
    TN_STEP_BORROW,       // Only in events: in a live range, a borrow is part of a segment.
    TN_STEP_SEGMENT,      // A run of operations that leave the root's references as they are.
    TN_STEP_EDGE,         // The start of a control-flow edge, where counts may be inserted.
    TN_STEP_PHI,          // The root is an input of a phi, and some references go with it.
} tn_step_kind;

// An operation that has a root as an operand.
typedef struct tn_root_event {
    uint32_t position;
    int32_t delta; // The references that it adds.
    uint8_t kind;  // A tn_step_kind.
} tn_root_event;

enum {
    TN_ESCAPED = 1, // Other code may know of the object.
    TN_STORED = 2,  // An operation other than a call has captured the object.
};

// A place between two steps of a live range.
typedef struct tn_point {
    uint32_t position;   // It lies before this position.
    int32_t acquired;    // References that the root has got and not given up, on every path here.
    int32_t to_release;  // References that it gives up on every path from here.
    int32_t unstored;    // `acquired`, less one for each store. See memory.c.
    int32_t max_deficit; // The greatest deficit that is safe in this round.
    int32_t deficit;     // The least deficit that erases as much as `max_deficit`.
    uint8_t escape;      // TN_ESCAPED and TN_STORED.
    bool has_owner;      // Something else keeps the object alive from here to the next point.
    bool is_end;         // The live range ends here, so the deficit is zero.
    bool is_phi;         // A phi is defined here, and may inherit a deficit from its inputs.
} tn_point;

typedef struct tn_step {
    uint32_t from, to; // Points.
    int32_t delta;     // References added, as the plan stands.
    union {
        uint32_t position; // Of an operation, or the first of a segment.
        uint32_t edge;     // Of a TN_STEP_EDGE.
        uint32_t phi;      // Of a TN_STEP_PHI: the point at which the phi is defined.
    };
    uint32_t root;
    int32_t min_growth, max_growth; // While solving: how the deficit may change across the step.
    int32_t cancellable;            // While solving: how much of `delta` a deficit can cancel.
    uint8_t kind;
    uint8_t marks;       // Of a segment's operations together.
    bool is_borrowed;    // An operation in the segment borrows the root.
    bool is_null;        // On this edge the root holds no object.
    bool enters_failure; // All paths through this edge fail, but not all from its source.
    bool is_placeable;   // An operation on the root can be inserted on this edge.
} tn_step;

// A root that is counted. Its points, and its steps, are in the order of their positions.
typedef struct tn_root {
    uint32_t value, web;
    uint32_t first_point, end_point, first_step, end_step;
    bool takes_retain, takes_release; // Its type suits a copy of the web's `retain` or `release`.
} tn_root;

// Roots that phis join. A web's first point belongs to no root: each edge on which a root dies
// leads to that point.
typedef struct tn_web {
    uint32_t first_root, end_root, first_point, end_point, first_step, end_step;
    tn_reason skip_reason;   // If set, it has no live ranges.
    tn_op *retain, *release; // The patterns for new counts. Either may be NULL.
    bool has_amounts;        // Some operation counts by more than one.
    bool has_null;           // Some phi has a null input.
    bool passes_null_test;   // Some root lives on after an edge on which it is null.
    bool grows_on_null;      // In this round, the deficit may grow where a root is null.
    bool has_mixed_counts;   // It is retained, or released, in ways that are not interchangeable.
    bool is_exposed;         // Operations may reach its objects other than through their operands.
    bool is_in_memory;       // See memory.c.
    bool is_precise;         // Its objects may not die earlier than they did.
    bool is_active;          // This round may still erase something in it.
} tn_web;

typedef enum tn_round {
    TN_ROUND_NESTED, // Retains sink while another reference is certain throughout.
    TN_ROUND_SINK,   // Retains sink, and need another reference only where something may release.
    TN_ROUND_HOIST,  // Releases rise, and need another reference only where the object is used.
} tn_round;

// What holds on all paths from a node.
typedef struct tn_paths {
    bool always_fail;   // Each path reports a failure, or ends in `unreachable`.
    bool never_release; // No path may release an object or read a count.
} tn_paths;

typedef struct tn_plan {
    tn_pass *pass;
    tn_arena *arena;
    tn_flow flow;
    tn_identity identity;
    const tn_counting *runtime; // Used only to tell its counts from other runtimes' counts.
    tn_policy policy;

    uint8_t *marks;           // A segment tree of bitwise ors; position s is at position_count + s.
    tn_paths *paths_from;     // By node.
    uint32_t *root_of;        // By value: its place in `roots`, if it is a root that is counted.
    bool *is_held;            // By value, for a root: its object lives throughout the call.
    uint8_t *hazards;         // By edge to a failure: the TN_EFFECTS_HAZARDS that it may have.
    bool *has_unowned_retain; // By edge: it retains a root that has no reference of its own.
    tn_root_event *events;
    tn_graph events_of; // From each root.
    tn_ops on_null;     // Counts whose operand is null, and which so do nothing.

    TN_VEC(tn_root) roots;
    TN_VEC(tn_web) webs;
    TN_VEC(tn_point) points;
    TN_VEC(tn_step) steps;

    tn_round round;
    bool may_insert; // In the web that is being solved.

    // The worklist of fixpoint.c, built on first use.
    tn_graph steps_at; // From each point.
    uint32_t *queue;
    bool *is_queued;
} tn_plan;

// ---- plan.c

// Builds the flow graph of `region`. The caller must look at its `doubt`.
tn_status tn_plan_start(tn_pass *pass, tn_region *region, const tn_counting *runtime, tn_plan *out);
// After tn_plan_start: finds the events, builds the live ranges and counts the references.
tn_status tn_find_references(tn_plan *plan);

// ---- events.c

// Marks the operations, and finds the webs, their roots and their events.
tn_status tn_find_events(tn_plan *plan);
void tn_mark(tn_plan *plan, uint32_t position, unsigned marks);
unsigned tn_marks_between(const tn_plan *plan, uint32_t first, uint32_t end);
// Brings the segments' marks up to date after calls of tn_mark.
void tn_refresh_segments(tn_plan *plan);

// ---- hazards.c

// Sets `hazards`, given `paths_from`.
tn_status tn_find_hazards(tn_plan *plan);

// ---- live_range.c, references.c, owners.c, memory.c

tn_status tn_build_live_ranges(tn_plan *plan);
tn_status tn_count_references(tn_plan *plan);
// Whether `step` gives up more references than its root has certainly acquired.
bool tn_gives_up_unacquired(const tn_plan *plan, const tn_step *step);
// Marks the operations and edges that use a root while it has no reference of its own.
void tn_mark_unowned_uses(tn_plan *plan);
tn_status tn_find_owners(tn_plan *plan);
tn_status tn_find_memory(tn_plan *plan);
// Whether something in `segment` may ask if a stored reference of its root is the only one.
bool tn_may_be_tested(const tn_plan *plan, const tn_step *segment);

static inline bool tn_is_callee_result(const tn_plan *plan, const tn_value *value) {
    const tn_op *load = tn_value_op(value);
    return plan->policy.results_are_stored && load && tn_op_loads_result(load);
}

// Whether the root's object must not be released in the failure that `step` enters. The failure's
// report may point into the object, or the failure may have left the object unfit for its
// destructor. The second does not apply to a plain heap allocation, which has no destructor.
static inline bool tn_must_leak(const tn_plan *plan, const tn_step *step) {
    unsigned hazards = plan->hazards ? plan->hazards[step->edge] : 0;
    const tn_op *maker =
        tn_value_op(plan->flow.values.items[plan->roots.items[step->root].value].value);
    return hazards & TN_EFFECT_LEND || (hazards && !(maker && maker->storage.place == TN_ON_HEAP));
}

static inline int32_t tn_certain_references(const tn_plan *plan, const tn_point *point) {
    return plan->policy.needs_later_release ? TN_MIN(point->acquired, point->to_release)
                                            : point->acquired;
}

// ---- fixpoint.c

enum { TN_CHANGED_FROM = 1, TN_CHANGED_TO = 2, TN_CHANGED_PHI = 4 };

// A monotone transfer function: makes the points of `step` agree with it, and says which changed.
typedef unsigned tn_relax(tn_plan *plan, const tn_step *step);

tn_status tn_fixpoint_worklist(tn_plan *plan, const tn_web *web, tn_relax *relax, bool *converged);

// Relaxes the steps of `web` until nothing changes, or until the budget is spent. Most webs
// converge in a few sweeps, which are inline so that `relax` is too.
static TN_INLINE tn_status tn_fixpoint(tn_plan *plan, const tn_web *web, tn_relax *relax,
                                       bool backwards, bool *converged) {
    enum { MAX_SWEEPS = 5 };
    const tn_step *first = plan->steps.items + web->first_step;
    const tn_step *end = plan->steps.items + web->end_step;
    for (int sweep = 0; sweep < MAX_SWEEPS; sweep++, backwards = !backwards) {
        unsigned changed = 0;
        if (backwards)
            for (const tn_step *step = end; step-- > first;)
                changed |= relax(plan, step);
        else
            for (const tn_step *step = first; step < end; step++)
                changed |= relax(plan, step);
        *converged = !changed;
        if (*converged)
            return TN_OK;
    }
    return tn_fixpoint_worklist(plan, web, relax, converged);
}

// Lowers `*value` to `limit`. Returns `flag` if that changed it, and otherwise 0.
static inline unsigned tn_lower(int32_t *value, int32_t limit, unsigned flag) {
    int32_t old = *value;
    *value = TN_MIN(old, limit);
    return old > limit ? flag : 0;
}

#endif
