// Chooses the deficits of one round: first the greatest that are safe, then the least that erase
// as much, so that nothing moves in vain.
#include "pass/refcount/strand.h"

static const tn_web *web_of(const tn_plan *plan, const tn_step *step) {
    return &plan->webs.items[plan->roots.items[step->root].web];
}

// References that need not be made good on an edge: there is no object, or they would only leak.
static int32_t forgiven(const tn_plan *plan, const tn_step *step) {
    const tn_point *from = &plan->points.items[step->from];
    if (step->is_empty)
        return TN_MANY;
    if (!step->is_doomed || from->escape || step->to != web_of(plan, step)->first_point)
        return 0;
    // Unless failures are promised to leak, a release there may be of this object by another name.
    bool is_calm = plan->doom[plan->flow.edges.items[step->edge].to] & TN_CALM;
    if (!is_calm && !plan->counting->failures_leak)
        return 0;
    bool stays_alive = is_calm || plan->is_held[plan->roots.items[step->root].value];
    return TN_MAX(tn_level(plan, from) + stays_alive - 1, 0);
}

static void set_range(const tn_plan *plan, tn_step *step) {
    const tn_root *root = &plan->roots.items[step->root];
    bool hoists = plan->round == TN_ROUND_HOIST, is_open = step->is_placeable && !plan->is_rigid;
    int32_t delta = step->kind == TN_STEP_COUNT || step->kind == TN_STEP_EDGE ? step->delta : 0;
    step->target = TN_MAX(hoists ? delta : -delta, 0);
    step->least = TN_MIN(delta, 0);
    step->most = TN_MAX(delta, 0);
    if (step->kind != TN_STEP_EDGE)
        return;
    step->least = hoists ? 0 : is_open && root->retain ? -TN_MANY : -forgiven(plan, step);
    step->most = hoists && is_open && root->release ? TN_MANY : delta;
}

// ---- The greatest deficits

int32_t tn_gap_limit(const tn_plan *plan, const tn_step *gap, tn_round round, unsigned *blame) {
    const tn_point *from = &plan->points.items[gap->from];
    bool hoists = round == TN_ROUND_HOIST;
    // What was stored may be the container's by the time that an exception leaves the function.
    *blame = TN_MARK_OBSERVE | (hoists || from->escape & TN_STORED ? TN_MARK_UNWIND : 0);
    if (gap->marks & *blame)
        return 0;
    int32_t remaining = !plan->counting->finalizers_hidden && tn_may_be_tested(plan, gap) ? 2 : 1;
    if (!hoists) {
        *blame = TN_MARK_BARRIER | TN_MARK_UNWIND;
        return gap->marks & *blame ? TN_MAX(tn_level(plan, from) + from->is_kept - remaining, 0)
                                   : TN_MANY;
    }
    const tn_web *web = web_of(plan, gap);
    *blame = TN_MARK_USE;
    if (web->is_precise)
        *blame |= TN_MARK_TOUCH | TN_MARK_BARRIER | TN_MARK_RELEASE;
    else if (web->is_exposed && plan->counting->transfers_known)
        *blame |= TN_MARK_TOUCH;
    if (!gap->is_named && !(gap->marks & *blame))
        return TN_MANY;
    // Keepers' releases rise in this round too, so only the caller is relied on.
    int32_t level = TN_MIN(tn_level(plan, from), tn_level(plan, &plan->points.items[gap->to]));
    return TN_MAX(level + plan->is_held[plan->roots.items[gap->root].value] - remaining, 0);
}

static void set_limits(tn_plan *plan, const tn_web *web) {
    tn_point *points = plan->points.items;
    tn_round round = plan->round;
    for (tn_point *point = points + web->first_point; point < points + web->end_point; point++) {
        int32_t level = tn_level(plan, point);
        point->need = 0;
        point->deficit = point->is_fixed            ? 0
                         : round == TN_ROUND_NESTED ? TN_MAX(level + point->is_kept - 1, 0)
                         : round == TN_ROUND_HOIST  ? level
                                                    : TN_MANY;
    }
    for (uint32_t r = web->first_root; r < web->end_root; r++) {
        tn_point *born = &points[plan->roots.items[r].first_point];
        tn_lower(&born->deficit,
                 born->is_phi && round == TN_ROUND_QUIET    ? born->owed
                 : born->is_phi && round == TN_ROUND_NESTED ? TN_MANY
                                                            : 0,
                 0);
    }
    for (uint32_t s = web->first_step; s < web->end_step; s++) {
        tn_step *step = &plan->steps.items[s];
        tn_point *from = &points[step->from];
        unsigned blame;
        set_range(plan, step);
        if (step->kind == TN_STEP_GAP)
            tn_lower(&from->deficit, tn_gap_limit(plan, step, round, &blame), 0);
        else if (round == TN_ROUND_HOIST &&
                 (step->kind == TN_STEP_GAIN || step->kind == TN_STEP_MAY_TAKE ||
                  (step->kind == TN_STEP_EDGE && plan->is_debtor[step->edge])))
            tn_lower(&from->deficit, TN_MAX(tn_level(plan, from) - 1, 0), 0);
    }
}

static inline unsigned relax_down(tn_plan *plan, const tn_step *step) {
    tn_point *points = plan->points.items;
    int32_t *from = &points[step->from].deficit, *to = &points[step->to].deficit;
    if (step->kind == TN_STEP_PASS) {
        int32_t *phi = &points[step->phi].deficit;
        unsigned changed = tn_lower(phi, *from, TN_CHANGED_PHI);
        changed |= tn_lower(to, *from >= TN_MANY ? TN_MANY : *from - *phi, TN_CHANGED_TO);
        return changed | tn_lower(from, *phi + *to, TN_CHANGED_FROM);
    }
    int32_t most_to = *from + step->most, most_from = *to - step->least, target = step->target;
    if (plan->round == TN_ROUND_HOIST)
        most_from = target ? TN_MAX(*to - target, 0) : most_from;
    else
        most_to = target && *from < TN_MANY ? TN_MAX(*from - target, 0) : most_to;
    unsigned changed = tn_lower(to, most_to, TN_CHANGED_TO);
    return changed | tn_lower(from, most_from, TN_CHANGED_FROM);
}

// ---- The least deficits that erase as much

static unsigned raise_to(int32_t *value, int32_t floor, unsigned flag) {
    int32_t old = *value;
    *value = TN_MAX(old, floor);
    return (old < floor) * flag;
}

// Narrows each range to go on erasing what the greatest deficits do, and says if that is anything.
static bool keep_erasures(tn_plan *plan, const tn_web *web) {
    const tn_point *points = plan->points.items;
    bool hoists = plan->round == TN_ROUND_HOIST;
    int32_t any = 0;
    for (tn_step *step = plan->steps.items + web->first_step,
                 *end = plan->steps.items + web->end_step;
         step < end; step++) {
        int32_t growth = points[step->to].deficit - points[step->from].deficit;
        int32_t erased = TN_MIN(step->target, TN_MAX(hoists ? growth : -growth, 0));
        if (hoists)
            step->least = erased ? erased : step->least;
        else
            step->most = erased ? -erased : step->most;
        any |= erased;
    }
    return any;
}

static inline unsigned relax_up(tn_plan *plan, const tn_step *step) {
    tn_point *points = plan->points.items, *from = &points[step->from], *to = &points[step->to];
    if (step->kind == TN_STEP_PASS) {
        tn_point *phi = &points[step->phi];
        unsigned changed = 0;
        if (from->need > phi->need + to->need)
            changed = raise_to(&phi->need, phi->deficit, TN_CHANGED_PHI) |
                      raise_to(&to->need, to->deficit, TN_CHANGED_TO);
        return changed | raise_to(&from->need, phi->need + to->need, TN_CHANGED_FROM);
    }
    unsigned changed = raise_to(&to->need, from->need + step->least, TN_CHANGED_TO);
    return changed | raise_to(&from->need, to->need - step->most, TN_CHANGED_FROM);
}

// ---- Webs

static int32_t planned_delta(const tn_plan *plan, const tn_step *step) {
    int32_t growth = plan->points.items[step->to].need - plan->points.items[step->from].need;
    if ((step->is_empty || step->is_doomed) && growth < 0)
        growth = TN_MIN(growth + forgiven(plan, step), 0);
    // Across any other step but a passage, the deficit stays as it is.
    return step->delta - growth * (step->kind != TN_STEP_PASS);
}

// Whether the plan would insert far more operations than it erases.
static bool bloats(const tn_plan *plan, const tn_web *web) {
    enum { INSERTED_PER_ERASED = 8 };
    int64_t allowance = 0;
    for (uint32_t s = web->first_step; s < web->end_step; s++) {
        const tn_step *step = &plan->steps.items[s];
        int32_t change = __builtin_abs(planned_delta(plan, step) - step->delta);
        allowance +=
            (int64_t)change * ((step->kind == TN_STEP_COUNT) * (INSERTED_PER_ERASED + 1) - 1);
    }
    return allowance < 0;
}

static tn_status solve(tn_plan *plan, tn_web *web) {
    bool settled;
    web->has_deficit = false;
    set_limits(plan, web);
    TN_TRY(tn_settle(plan, web, relax_down, plan->round == TN_ROUND_HOIST, &settled));
    if (settled && keep_erasures(plan, web))
        TN_TRY(tn_settle(plan, web, relax_up, plan->round != TN_ROUND_HOIST, &web->has_deficit));
    return TN_OK;
}

// An inserted operation must stand for an erased one on every path. An operation that counts by
// several, or a null input, can give a deficit without any being erased.
static tn_status solve_web(tn_plan *plan, tn_web *web) {
    plan->is_rigid = web->has_amounts || (web->has_null && plan->round != TN_ROUND_HOIST);
    TN_TRY(solve(plan, web));
    if (!web->has_deficit || plan->is_rigid || !bloats(plan, web))
        return TN_OK;
    plan->is_rigid = true;
    return solve(plan, web);
}

static void apply(tn_plan *plan, const tn_web *web) {
    for (uint32_t s = web->first_step; s < web->end_step; s++)
        plan->steps.items[s].delta = planned_delta(plan, &plan->steps.items[s]);
    for (uint32_t p = web->first_point; p < web->end_point; p++) {
        tn_point *point = &plan->points.items[p];
        point->acquired = TN_MAX(point->acquired - point->need, 0);
        point->owed = TN_MAX(point->owed - point->need, 0);
        point->unstored = TN_MAX(point->unstored - point->need, -TN_MANY);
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

// Makes barriers of the releases that the plan keeps, or of all that are left.
static bool mark_kept_releases(tn_plan *plan, bool all) {
    bool any = false;
    TN_EACH (step, plan->steps) {
        if (step->kind != TN_STEP_COUNT || step->delta >= 0 ||
            plan->marks[plan->flow.slot_count + step->slot] & TN_MARK_BARRIER)
            continue;
        if (all || !web_of(plan, step)->has_deficit || planned_delta(plan, step) < 0) {
            tn_mark(plan, step->slot, TN_MARK_BARRIER);
            any = true;
        }
    }
    if (any)
        tn_refresh_gaps(plan);
    return any;
}

tn_status tn_solve_round(tn_plan *plan, tn_round round) {
    enum { MOST_HOPES = 6 };
    plan->round = round;
    TN_EACH (web, plan->webs)
        web->has_deficit = has_both_counts(plan, web);
    // Pairs may block only each other, so each release is hoped to go until it is seen to stay.
    for (int hope = 1, again = true; again; hope++) {
        TN_EACH (web, plan->webs)
            if (web->has_deficit)
                TN_TRY(solve_web(plan, web));
        again = round == TN_ROUND_QUIET && mark_kept_releases(plan, false);
        if (again && hope == MOST_HOPES)
            mark_kept_releases(plan, true);
    }
    TN_EACH (web, plan->webs)
        if (web->has_deficit)
            apply(plan, web);
    return TN_OK;
}
