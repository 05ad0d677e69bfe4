// The refcount pass: cancels, moves and merges retains and releases.
//
// A root is a value after looking through casts. Its deficit at some place is how many fewer
// references it has there than in the input. Erasing a pair leaves a deficit between the two:
//
//     retain %x     // deficit 1
//     call @f()     // may release: safe only if %x has another reference
//     release %x    // deficit 0
//
// The pass is a data-flow problem over deficits, from which the edits follow. Where the deficit
// grows, a retain is erased or a release inserted. Where it shrinks, a release is erased or a
// retain inserted. So this moves a retain to the one branch that needs it:
//
//     retain %x                     // erased: deficit 1
//     cond_br %c, ^keep, ^drop
//   ^keep:                          // a retain is inserted on this edge: deficit 0
//     call @consume(%x)
//     ...
//   ^drop:
//     release %x                    // erased: deficit 0
//
// The live ranges come from pass/counts/plan.h, and the roots of one web are solved together.
//
//     solve.c        chooses the deficits, in rounds that sink retains and then hoist releases
//     fold.c         merges the neighbouring counts that are left
//     edit.c         changes the IR, and explain.c says why the rest stays
//
// Why it is sound. The deficit is zero where a live range begins and ends, so each path keeps its
// net effect, even in an unbalanced function. An object dies only where something releases. At each
// such place, the root must certainly have more references than its deficit. As many are enough
// while the root has an owner (owners.c). No reference is counted for two roots, so the argument
// holds even if several roots are one object. Where finalizers cannot be observed, an object may
// also die early, once past its last use. No reference count is ever higher than in the input,
// except where the object is shown to live on (fold.c).
//
// An operation is only inserted on a path on which another was erased, so no path runs more.
//
// What it costs. Time and memory are linear in the sum of the live ranges, which live_range.c caps
// at a multiple of the function's size. Every fixed point has a budget too, past which the
// operations stay.
#include "pass/refcount/refcount.h"

static tn_status choose_deficits(tn_plan *plan) {
    TN_TRY(tn_find_owners(plan));
    TN_TRY(tn_find_memory(plan));
    TN_TRY(tn_solve_round(plan, TN_ROUND_NESTED));
    if (plan->policy.sinks_unnested_retains)
        TN_TRY(tn_solve_round(plan, TN_ROUND_SINK));
    tn_mark_unowned_uses(plan);
    TN_TRY(tn_solve_round(plan, TN_ROUND_HOIST));
    tn_fold(plan);
    return TN_OK;
}

// The work for one plan: a region with a flow graph of its own, and one runtime that counts in it.
typedef struct task {
    tn_region *region;
    const tn_counting *runtime;
} task;
typedef TN_VEC(task) tasks;

// Adds to `all` the tasks in `region`, which is part of the flow graph of `top`. `own` holds the
// tasks that `top` has so far.
static tn_status find_tasks(tn_arena *arena, tn_region *top, const tn_region *region, tasks *own,
                            tasks *all) {
    for (const tn_block *block = region->first; block; block = block->next) {
        for (const tn_op *op = block->first; op; op = op->next) {
            bool is_new = tn_op_is_count(op);
            TN_EACH (known, *own)
                is_new = is_new && known->runtime != op->role->counting;
            if (is_new) {
                TN_PUSH(arena, *own, (task){top, op->role->counting});
                TN_PUSH(arena, *all, TN_LAST(*own));
            }
            for (tn_region *inner = op->regions; inner; inner = inner->next)
                TN_TRY(tn_kind_is_structured(op->kind)
                           ? find_tasks(arena, top, inner, own, all)
                           : find_tasks(arena, inner, inner, &(tasks){0}, all));
        }
    }
    return TN_OK;
}

tn_status tn_run_refcount(tn_pass *pass) {
    tn_region *body = pass->function->root->regions;
    tasks all = {0};
    if (pass->options->remarks & TN_REMARK_MISSED)
        TN_TRY(tn_explain_odd_counts(pass));
    if (!(pass->function->has.kinds & (1U << TN_KIND_RETAIN | 1U << TN_KIND_RELEASE)))
        return TN_OK;
    TN_TRY(find_tasks(&pass->scratch, body, body, &(tasks){0}, &all));
    TN_EACH (work, all) {
        tn_arena_mark mark = tn_arena_save(&pass->scratch);
        tn_plan plan;
        TN_TRY(tn_plan_start(pass, work->region, work->runtime, &plan));
        if (plan.flow.doubt) {
            TN_TRY(TN_REMARK(pass, TN_REASON_FLOW_UNCLEAR, plan.flow.doubt));
        } else {
            TN_TRY(tn_find_references(&plan));
            TN_TRY(choose_deficits(&plan));
            if (pass->options->remarks & TN_REMARK_MISSED)
                TN_TRY(tn_explain_kept(&plan));
            TN_TRY(tn_carry_out(&plan));
        }
        tn_arena_rewind(&pass->scratch, mark);
    }
    return TN_OK;
}

// Builds the flow graph of the pass's function, if one plan can cover all its counts.
static tn_status start_only_plan(tn_pass *pass, tn_plan *plan, bool *exists) {
    tn_region *body = pass->function->root->regions;
    tasks all = {0};
    TN_TRY(find_tasks(&pass->scratch, body, body, &(tasks){0}, &all));
    *exists = all.count == 1 && all.items[0].region == body;
    if (*exists)
        TN_TRY(tn_plan_start(pass, body, all.items[0].runtime, plan));
    *exists = *exists && !plan->flow.doubt;
    return TN_OK;
}

static int64_t count_releases(const tn_function *function) {
    int64_t count = 0;
    for (const tn_op *op = function->root; op; op = tn_walk_next(op))
        count += op->kind == TN_KIND_RELEASE;
    return count;
}

static bool leaves_release(const tn_plan *plan) {
    int64_t left = count_releases(plan->flow.function);
    TN_EACH (op, plan->on_null)
        left -= (*op)->kind == TN_KIND_RELEASE;
    TN_EACH (step, plan->steps) {
        if (step->kind == TN_STEP_COUNT && plan->flow.ops[step->position]->kind == TN_KIND_RELEASE)
            left -= step->delta == 0;
        else if (step->kind == TN_STEP_EDGE)
            left += step->delta < 0;
    }
    return left > 0;
}

tn_status tn_refcount_leaves_release(tn_pass *pass, bool *out) {
    tn_plan plan;
    bool has_plan;
    TN_TRY(start_only_plan(pass, &plan, &has_plan));
    if (has_plan) {
        TN_TRY(tn_find_references(&plan));
        TN_TRY(choose_deficits(&plan));
    }
    *out = has_plan ? leaves_release(&plan) : count_releases(pass->function) > 0;
    return TN_OK;
}
