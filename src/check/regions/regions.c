// Follows the plan from the owner, to learn in which versions each context runs. Then each object
// that one of those may put in the region must be local, and every free of it must be told.
#include "check/regions/regions.h"

// A context, as one version runs it. TN_NONE is the function itself.
typedef struct run {
    uint32_t context, version;
} run;

typedef struct proof {
    tn_checker *checker;
    const tn_contexts *all;
    const tn_region_plan *plan;
    tn_graph calls_of;
    TN_VEC(run) runs;
    tn_indices *versions_of; // By context.
    bool *is_in_region;      // By object.
} proof;

static tn_status refuse(const proof *p, const tn_op *op, const char *message) {
    return p->checker->verdict == TN_VERDICT_RIGHT
               ? tn_check_say(p->checker, TN_SEVERITY_ERROR, tn_op_position(op), message)
               : TN_OK;
}

static const tn_region_use *use_of(const proof *p, uint32_t version, const tn_op *op) {
    for (uint32_t i = 0; version != TN_NONE && i < p->plan->versions.items[version].uses.count; i++)
        if (p->plan->versions.items[version].uses.items[i].op == op)
            return &p->plan->versions.items[version].uses.items[i];
    return NULL;
}

static tn_status add_run(proof *p, run found) {
    TN_EACH (known, p->versions_of[found.context])
        if (*known == found.version)
            return TN_OK;
    TN_PUSH(p->checker->scratch, p->versions_of[found.context], found.version);
    TN_PUSH(p->checker->scratch, p->runs, found);
    return TN_OK;
}

static bool has_one_target(const proof *p, uint32_t context, const tn_site *call) {
    uint32_t count = 0;
    if (call->target == TN_NONE)
        return true;
    TN_EACH (target, tn_variable_in(p->all, context, call->target)->pointees)
        count += target->object != TN_THE_NULL;
    return count == 1;
}

static tn_status follow_calls(proof *p, run from) {
    TN_EACH (site, p->all->list.items[from.context].rules->calls) {
        const tn_region_use *use = use_of(p, from.version, site->op);
        const tn_version *copy = use ? &p->plan->versions.items[use->callee] : NULL;
        bool is_found = false;
        TN_ROW (number, p->calls_of, from.context) {
            const tn_context_call *call = &p->all->calls.items[*number];
            if (call->site != site)
                continue;
            is_found = copy && p->all->list.items[call->callee].rules->function == copy->function;
            TN_TRY(add_run(p, (run){call->callee, is_found ? use->callee : TN_NONE}));
        }
        if (copy && (!is_found || !has_one_target(p, from.context, site) ||
                     site->op->callee != tn_direct_callee(site) || copy->source != TN_REGION_GIVEN))
            return refuse(p, site->op,
                          "this may call another function than the one that is copied");
    }
    return TN_OK;
}

static tn_status find_objects(const proof *p) {
    for (uint32_t i = 0; i < p->all->objects.count; i++) {
        const tn_context_object *object = &p->all->objects.items[i];
        for (uint32_t j = 0; object->site && j < p->versions_of[object->context].count; j++) {
            const tn_region_use *use =
                use_of(p, p->versions_of[object->context].items[j], object->site->op);
            p->is_in_region[i] |= use && use->makes;
        }
        if (object->site && p->is_in_region[i] && object->fate != TN_FATE_LOCAL)
            return refuse(p, object->site->op, "this may be reached after its region is gone");
    }
    return TN_OK;
}

static tn_status check_frees(const proof *p, run at) {
    TN_EACH (free, p->all->list.items[at.context].rules->frees)
        TN_EACH (pointee, tn_variable_in(p->all, at.context, free->variable)->pointees)
            if (p->is_in_region[pointee->object] &&
                !(use_of(p, at.version, free->op) &&
                  tn_families_agree(p->all->objects.items[pointee->object].site->op, free->op)))
                return refuse(p, free->op, "this may give an object of the region to the heap");
    return TN_OK;
}

// Only a local object can lead to one in the region.
static bool leaves_region_behind(const proof *p, uint32_t owner, const tn_op *exit) {
    bool is_last = false, is_given_local = false;
    TN_EACH (call, p->all->list.items->rules->last_calls) {
        if (call->op != exit)
            continue;
        is_last = true;
        TN_EACH (argument, call->arguments) {
            TN_EACH (pointee, tn_variable_in(p->all, 0, *argument)->pointees) {
                const tn_context_object *object = &p->all->objects.items[pointee->object];
                is_given_local |= object->site && object->fate == TN_FATE_LOCAL;
            }
        }
    }
    return is_last && !is_given_local && !use_of(p, owner, exit);
}

tn_status tn_check_regions(tn_checker *checker, const tn_contexts *contexts,
                           const tn_region_plan *plan, uint32_t owner) {
    proof p = {checker, contexts, plan};
    tn_arcs arcs = {0};
    for (uint32_t i = 0; i < contexts->calls.count; i++)
        TN_PUSH(checker->scratch, arcs, (tn_arc){contexts->calls.items[i].caller, i});
    TN_TRY(tn_graph_build(checker->scratch, contexts->list.count, &arcs, &p.calls_of));
    const tn_op *broken = tn_find_broken_rule(contexts, &p.calls_of);
    if (broken)
        return refuse(&p, broken, "a pointer may go further here than the pass has found");
    TN_NEW(checker->scratch, p.versions_of, contexts->list.count);
    TN_NEW(checker->scratch, p.is_in_region, contexts->objects.count);
    TN_TRY(add_run(&p, (run){0, owner}));
    for (uint32_t i = 0; i < p.runs.count; i++)
        TN_TRY(follow_calls(&p, p.runs.items[i]));
    TN_TRY(find_objects(&p));
    TN_EACH (at, p.runs)
        TN_TRY(check_frees(&p, *at));
    TN_EACH (exit, plan->versions.items[owner].exits)
        if (!leaves_region_behind(&p, owner, *exit))
            return refuse(&p, *exit, "the region is given up before this, but may still be used");
    return TN_OK;
}
