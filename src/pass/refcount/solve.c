// Chooses the deficits of one round, web by web, in two data-flow problems.
//
// The first problem lowers `max_deficit` to the greatest deficit that is safe at each point. This
// decides which counts are erased. The second raises `deficit` from zero to the least that erases
// the same counts, so that nothing moves in vain. Each step bounds the deficit's growth across it:
//
//     a retain of 1     0 to 1      kept, or erased
//     a release of 1    -1 to 0     erased, or kept
//     an edge           below 0 by inserting retains, or in TN_ROUND_HOIST above 0 by releases
//     anything else     0
//
// On an edge where the root is null, a deficit may come or go with no edit. That erases a pair
// whose halves are each guarded by a test for null.
#include "pass/refcount/refcount.h"

#include <stdlib.h>

static const tn_web *web_of(const tn_plan *plan, const tn_step *step) {
    return &plan->webs.items[plan->roots.items[step->root].web];
}

// How much deficit may vanish on an edge without a retain being inserted. Either the root is null
// on the edge, or the edge enters a failure where the retained references would only leak.
static int32_t droppable(const tn_plan *plan, const tn_step *step) {
    const tn_point *from = &plan->points.items[step->from];
    if (step->is_null)
        return TN_MANY;
    if (!step->enters_failure || from->escape || step->to != web_of(plan, step)->first_point)
        return 0;
    // The root is dead on the failing path, but a release there may give up its reference through
    // another value. So the path must release nothing, unless failures leak: such a path gives up a
    // reference only through the value that holds it.
    bool never_releases = plan->paths_from[plan->flow.edges.items[step->edge].to].never_release;
    if (!never_releases && !plan->policy.failures_leak)
        return 0;
    bool stays_alive = (never_releases || plan->is_held[plan->roots.items[step->root].value]) &&
                       !tn_must_leak(plan, step);
    return TN_MAX(tn_certain_references(plan, from) - (stays_alive ? 0 : 1), 0);
}

static void set_range(const tn_plan *plan, const tn_web *web, tn_step *step) {
    const tn_root *root = &plan->roots.items[step->root];
    bool hoists = plan->round == TN_ROUND_HOIST;
    int32_t delta = step->kind == TN_STEP_COUNT || step->kind == TN_STEP_EDGE ? step->delta : 0;
    step->cancellable = TN_MAX(hoists ? delta : -delta, 0);
    step->min_growth = TN_MIN(delta, 0);
    step->max_growth = TN_MAX(delta, 0);
    if (step->kind != TN_STEP_EDGE)
        return;
    // A null input gives a phi a deficit for which no retain was erased.
    bool may_lack_retain = !hoists && web->has_null && plan->points.items[root->first_point].is_phi;
    bool may_insert = step->is_placeable && plan->may_insert && !may_lack_retain;
    if (hoists) {
        step->min_growth = 0;
        step->max_growth = may_insert && root->takes_release ? TN_MANY : delta;
    } else {
        step->min_growth = may_insert && root->takes_retain ? -TN_MANY : -droppable(plan, step);
        step->max_growth = step->is_null && web->grows_on_null ? TN_MANY : delta;
    }
}

// ---- The greatest deficits

// An owner is as good as one more reference.
static int32_t certain_with_owner(const tn_plan *plan, const tn_point *point) {
    return tn_certain_references(plan, point) + (point->has_owner ? 1 : 0);
}

int32_t tn_segment_limit(const tn_plan *plan, const tn_step *segment, tn_round round,
                         unsigned *blockers) {
    const tn_point *from = &plan->points.items[segment->from];
    bool hoists = round == TN_ROUND_HOIST;
    // An exception needs the true count if the root was stored: by the time that the exception
    // leaves the function, the reference may belong to the container.
    *blockers = TN_MARK_OBSERVE | (hoists || from->escape & TN_STORED ? TN_MARK_UNWIND : 0);
    if (segment->marks & *blockers)
        return 0;
    int32_t must_remain =
        plan->policy.opaque_ops_read_counts && tn_may_be_tested(plan, segment) ? 2 : 1;
    if (!hoists) {
        *blockers = TN_MARK_MAY_RELEASE | TN_MARK_UNWIND;
        if (!(segment->marks & *blockers))
            return TN_MANY;
        return TN_MAX(certain_with_owner(plan, from) - must_remain, 0);
    }
    const tn_web *web = web_of(plan, segment);
    *blockers = TN_MARK_USE;
    if (web->is_precise)
        *blockers |= TN_MARK_SIDE_EFFECT | TN_MARK_MAY_RELEASE | TN_MARK_ERASABLE_RELEASE;
    else if (web->is_exposed && plan->policy.exposed_uses_are_hidden)
        *blockers |= TN_MARK_SIDE_EFFECT;
    if (!segment->is_borrowed && !(segment->marks & *blockers))
        return TN_MANY;
    // This round also hoists the releases of owners, so the caller is the only owner to rely on.
    int32_t certain = TN_MIN(tn_certain_references(plan, from),
                             tn_certain_references(plan, &plan->points.items[segment->to]));
    if (plan->is_held[plan->roots.items[segment->root].value])
        certain++;
    return TN_MAX(certain - must_remain, 0);
}

static int32_t point_limit(const tn_plan *plan, const tn_point *point) {
    if (point->is_end)
        return 0;
    if (plan->round == TN_ROUND_NESTED)
        return TN_MAX(certain_with_owner(plan, point) - 1, 0);
    return plan->round == TN_ROUND_HOIST ? tn_certain_references(plan, point) : TN_MANY;
}

// A phi is defined with the deficit of the retains that sink into it.
static int32_t definition_limit(const tn_plan *plan, const tn_root *root) {
    const tn_point *point = &plan->points.items[root->first_point];
    if (plan->round == TN_ROUND_HOIST || !point->is_phi)
        return 0;
    return plan->round == TN_ROUND_SINK ? point->to_release : TN_MANY;
}

// Whether the object must be alive at `step`, which is no segment.
static bool needs_object(const tn_plan *plan, const tn_step *step) {
    return step->kind == TN_STEP_FIXED_RETAIN || step->kind == TN_STEP_MAY_CONSUME ||
           (step->kind == TN_STEP_EDGE && plan->has_unowned_retain[step->edge]);
}

static void limit_deficit(tn_point *point, int32_t limit) {
    point->max_deficit = TN_MIN(point->max_deficit, limit);
}

static void set_limits(tn_plan *plan, const tn_web *web) {
    tn_point *points = plan->points.items;
    tn_round round = plan->round;
    for (tn_point *point = points + web->first_point; point < points + web->end_point; point++) {
        point->deficit = 0;
        point->max_deficit = point_limit(plan, point);
    }
    for (uint32_t r = web->first_root; r < web->end_root; r++)
        limit_deficit(&points[plan->roots.items[r].first_point],
                      definition_limit(plan, &plan->roots.items[r]));
    for (uint32_t s = web->first_step; s < web->end_step; s++) {
        tn_step *step = &plan->steps.items[s];
        tn_point *from = &points[step->from];
        unsigned blockers;
        set_range(plan, web, step);
        if (step->kind == TN_STEP_SEGMENT)
            limit_deficit(from, tn_segment_limit(plan, step, round, &blockers));
        else if (round == TN_ROUND_HOIST && needs_object(plan, step))
            limit_deficit(from, TN_MAX(tn_certain_references(plan, from) - 1, 0));
    }
}

static inline unsigned relax_max_deficit(tn_plan *plan, const tn_step *step) {
    tn_point *points = plan->points.items;
    int32_t *from = &points[step->from].max_deficit, *to = &points[step->to].max_deficit;
    // The deficit is split between the phi and the rest of the root's own live range.
    if (step->kind == TN_STEP_PHI) {
        int32_t *phi = &points[step->phi].max_deficit;
        unsigned changed = tn_lower(phi, *from, TN_CHANGED_PHI);
        changed |= tn_lower(to, *from >= TN_MANY ? TN_MANY : *from - *phi, TN_CHANGED_TO);
        return changed | tn_lower(from, *phi + *to, TN_CHANGED_FROM);
    }
    int32_t to_limit = *from + step->max_growth, from_limit = *to - step->min_growth;
    // A deficit is used up by the first count that it can cancel, in the direction of the round.
    if (step->cancellable && plan->round == TN_ROUND_HOIST)
        from_limit = TN_MAX(*to - step->cancellable, 0);
    else if (step->cancellable && *from < TN_MANY)
        to_limit = TN_MAX(*from - step->cancellable, 0);
    unsigned changed = tn_lower(to, to_limit, TN_CHANGED_TO);
    return changed | tn_lower(from, from_limit, TN_CHANGED_FROM);
}

// ---- The least deficits that erase as much

static unsigned raise_to(int32_t *value, int32_t floor, unsigned flag) {
    int32_t old = *value;
    *value = TN_MAX(old, floor);
    return old < floor ? flag : 0;
}

// Narrows each step's range of growth, so that the least deficits erase the same counts as the
// greatest. Returns whether any count is erased.
static bool keep_erasures(tn_plan *plan, const tn_web *web) {
    const tn_point *points = plan->points.items;
    bool hoists = plan->round == TN_ROUND_HOIST;
    bool any = false;
    for (tn_step *step = plan->steps.items + web->first_step,
                 *end = plan->steps.items + web->end_step;
         step < end; step++) {
        int32_t growth = points[step->to].max_deficit - points[step->from].max_deficit;
        int32_t erased = TN_MIN(step->cancellable, TN_MAX(hoists ? growth : -growth, 0));
        if (!erased)
            continue;
        if (hoists)
            step->min_growth = erased;
        else
            step->max_growth = -erased;
        any = true;
    }
    return any;
}

static inline unsigned relax_deficit(tn_plan *plan, const tn_step *step) {
    tn_point *points = plan->points.items, *from = &points[step->from], *to = &points[step->to];
    if (step->kind == TN_STEP_PHI) {
        tn_point *phi = &points[step->phi];
        unsigned changed = 0;
        if (from->deficit > phi->deficit + to->deficit)
            changed = raise_to(&phi->deficit, phi->max_deficit, TN_CHANGED_PHI) |
                      raise_to(&to->deficit, to->max_deficit, TN_CHANGED_TO);
        return changed | raise_to(&from->deficit, phi->deficit + to->deficit, TN_CHANGED_FROM);
    }
    unsigned changed = raise_to(&to->deficit, from->deficit + step->min_growth, TN_CHANGED_TO);
    return changed | raise_to(&from->deficit, to->deficit - step->max_growth, TN_CHANGED_FROM);
}

// ---- Webs

// The references that `step` adds once the deficits are applied.
static TN_INLINE int32_t planned_delta(const tn_plan *plan, const tn_step *step) {
    int32_t growth = plan->points.items[step->to].deficit - plan->points.items[step->from].deficit;
    if (growth == 0 || step->kind == TN_STEP_PHI)
        return step->delta;
    if ((step->is_null || step->enters_failure) && growth < 0)
        growth = TN_MIN(growth + droppable(plan, step), 0);
    if (step->is_null && web_of(plan, step)->grows_on_null)
        growth = TN_MIN(growth, TN_MAX(step->delta, 0));
    return step->delta - growth;
}

typedef struct tally {
    int64_t erased, inserted;
} tally;

static tally count_edits(const tn_plan *plan, const tn_web *web) {
    tally edits = {0};
    for (uint32_t s = web->first_step; web->is_active && s < web->end_step; s++) {
        const tn_step *step = &plan->steps.items[s];
        int32_t change = abs(planned_delta(plan, step) - step->delta);
        if (step->kind == TN_STEP_COUNT)
            edits.erased += change;
        else
            edits.inserted += change;
    }
    return edits;
}

static tn_status solve(tn_plan *plan, tn_web *web) {
    bool converged;
    web->is_active = false;
    set_limits(plan, web);
    TN_TRY(tn_fixpoint(plan, web, relax_max_deficit, plan->round == TN_ROUND_HOIST, &converged));
    if (!converged || !keep_erasures(plan, web))
        return TN_OK;
    TN_TRY(tn_fixpoint(plan, web, relax_deficit, plan->round != TN_ROUND_HOIST, &converged));
    web->is_active = converged;
    return TN_OK;
}

// Solves a web, inserting counts on edges where that is allowed. On every path, each inserted count
// must replace an erased one. A count by several can give a deficit without being erased, so a web
// that has one gets no insertions.
static tn_status solve_with_moves(tn_plan *plan, tn_web *web) {
    enum { INSERTED_PER_ERASED = 8 };
    web->grows_on_null = false;
    plan->may_insert = !web->has_amounts && !web->has_mixed_counts;
    TN_TRY(solve(plan, web));
    tally edits = plan->may_insert ? count_edits(plan, web) : (tally){0};
    if (edits.inserted <= INSERTED_PER_ERASED * edits.erased)
        return TN_OK;
    plan->may_insert = false;
    return solve(plan, web);
}

// Solves a web, letting the deficit grow on edges where the root is null. Such a deficit comes from
// no erased count, so nothing may be inserted.
static tn_status solve_on_null(tn_plan *plan, tn_web *web) {
    web->grows_on_null = true;
    plan->may_insert = false;
    return solve(plan, web);
}

// If a root lives on after an edge on which it is null, solves the web both ways and keeps the
// better result.
static tn_status solve_web(tn_plan *plan, tn_web *web) {
    if (!web->passes_null_test || plan->round == TN_ROUND_HOIST)
        return solve_with_moves(plan, web);
    // Most webs have nothing to erase even if both insertions and growth on null are allowed.
    web->grows_on_null = plan->may_insert = true;
    TN_TRY(solve(plan, web));
    if (!web->is_active)
        return TN_OK;
    TN_TRY(solve_on_null(plan, web));
    int64_t erased_on_null = count_edits(plan, web).erased;
    TN_TRY(solve_with_moves(plan, web));
    tally with_moves = count_edits(plan, web);
    bool is_as_good = with_moves.erased > erased_on_null ||
                      (with_moves.erased == erased_on_null && !with_moves.inserted);
    return is_as_good ? TN_OK : solve_on_null(plan, web);
}

static void apply(tn_plan *plan, const tn_web *web) {
    for (uint32_t s = web->first_step; s < web->end_step; s++)
        plan->steps.items[s].delta = planned_delta(plan, &plan->steps.items[s]);
    for (uint32_t p = web->first_point; p < web->end_point; p++) {
        tn_point *point = &plan->points.items[p];
        point->acquired = TN_MAX(point->acquired - point->deficit, 0);
        point->to_release = TN_MAX(point->to_release - point->deficit, 0);
        point->unstored = TN_MAX(point->unstored - point->deficit, -TN_MANY);
    }
}

static bool has_both_counts(const tn_plan *plan, const tn_web *web) {
    bool retains = false, releases = false;
    for (uint32_t s = web->first_step; s < web->end_step && !(retains && releases); s++) {
        const tn_step *step = &plan->steps.items[s];
        retains |= step->delta > 0;
        releases |= step->delta < 0 && step->kind == TN_STEP_COUNT;
    }
    return retains && releases;
}

// A release frees nothing if the caller holds the object and the root gives up its own reference.
static bool may_free(const tn_plan *plan, const tn_step *release) {
    return !plan->is_held[plan->roots.items[release->root].value] ||
           tn_certain_references(plan, &plan->points.items[release->from]) < -release->delta;
}

// Gives TN_MARK_MAY_RELEASE to each release that may free an object and that the plan keeps. With
// `all`, also to those that the plan erases. Returns whether any mark is new.
static bool mark_kept_releases(tn_plan *plan, bool all) {
    bool any = false;
    TN_EACH (step, plan->steps) {
        if (step->kind != TN_STEP_COUNT || step->delta >= 0 || !may_free(plan, step) ||
            plan->marks[plan->flow.position_count + step->position] & TN_MARK_MAY_RELEASE)
            continue;
        if (all || !web_of(plan, step)->is_active || planned_delta(plan, step) < 0) {
            tn_mark(plan, step->position, TN_MARK_MAY_RELEASE);
            any = true;
        }
    }
    if (any)
        tn_refresh_segments(plan);
    return any;
}

tn_status tn_solve_round(tn_plan *plan, tn_round round) {
    enum { MAX_ITERATIONS = 6 };
    plan->round = round;
    TN_EACH (web, plan->webs)
        web->is_active = has_both_counts(plan, web);
    // Two pairs may each be kept only by the other's release, since their roots may be one object.
    // So the round first assumes that every release is erased. It then marks the releases that
    // stay, and solves again until no more need a mark.
    bool again = true;
    for (int iteration = 1; again; iteration++) {
        TN_EACH (web, plan->webs)
            if (web->is_active)
                TN_TRY(solve_web(plan, web));
        again = round == TN_ROUND_SINK && mark_kept_releases(plan, false);
        if (again && iteration == MAX_ITERATIONS)
            mark_kept_releases(plan, true);
    }
    TN_EACH (web, plan->webs)
        if (web->is_active)
            apply(plan, web);
    return TN_OK;
}
