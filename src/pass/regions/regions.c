// The regions pass: serves the allocations of a function, and of all that it calls, from a small
// heap in that function's frame.
//
//     call @grow(%vector)              %region = alloca [2016 x i8]
//     ...                        =>    call @grow.region(%vector, %region)
//     call @free(%items)               ...
//                                      if (%items is in %region) mark it free; else call
//                                      @free(%items)
//
// `@grow.region` is a private copy of `@grow`. Its allocation takes from the region if there is
// room, and from the heap if not. Sizes stay as they are, so a container grows just as it did.
//
// Why it is sound. The analysis of contexts shows that nothing can reach such an object once the
// *owner* of the region has returned, and names every free that may be given it. Each of those is
// in the owner or in a copy, and tests the address first. An object is only put in the region by a
// context whose whole chain of calls runs in copies. The region gives out its bytes as a heap does,
// so it does not matter how many objects of one allocation are alive at once.
//
// An object belongs to the innermost function that outlives it. So a function that keeps its
// temporaries to itself is not copied: it owns a region. stack.c and tail_calls.c keep the
// bound on the stack.
//
// What it costs. One analysis for each function that allocates, or may be given a new object, and
// one more if a tail call is in the way. All of them share a budget that is linear in the module's
// size, and so do the copies.
#include "pass/regions/regions.h"
#include "format/skim.h"
#include "ir/format.h"

enum {
    STEPS_PER_OPERATION = 256,
    MAX_STEPS = 1 << 21, // For one function. The module starts with as many to spare.
    SPARE_COPIES = 4096, // In operations.
};

// ---- Contexts

static bool can_be_copied(const tn_planner *planner, const tn_rules *rules) {
    return !rules->function->traits.is_variadic && !rules->function->has.own_labels &&
           !tn_find_objection_to_slots(rules->function) && !tn_needs_its_registers(planner, rules);
}

static tn_status describe_contexts(tn_owner *o) {
    const tn_contexts *all = &o->contexts;
    tn_arcs arcs = {0};
    tn_indices rigid = {0};
    TN_NEW(o->arena, o->of_context, all->list.count);
    for (uint32_t i = 1; i < all->list.count; i++) {
        const tn_call_context *context = &all->list.items[i];
        const tn_context_choice *parent = &o->of_context[context->parent];
        o->of_context[i] = (tn_context_choice){parent->is_in_loop || context->call->is_in_loop,
                                               parent->only_fails || context->call->only_fails,
                                               .entry = parent->entry ?: context->call->op};
        if (!can_be_copied(o->planner, context->rules))
            TN_PUSH(o->arena, rigid, i);
    }
    for (uint32_t i = 0; i < all->calls.count; i++) {
        const tn_context_call *call = &all->calls.items[i];
        const tn_rules *callee = all->list.items[call->callee].rules;
        TN_PUSH(o->arena, arcs, (tn_arc){call->caller, i});
        bool is_by_library = call->site->op->callee && !tn_direct_callee(call->site);
        // Addresses cannot tell targets apart: another library may have its own copy of each.
        if (!call->is_only_target || is_by_library ||
            !tn_call_fits(call->site->op, callee->function))
            TN_PUSH(o->arena, rigid, call->callee);
    }
    TN_TRY(tn_graph_build(o->arena, all->list.count, &arcs, &o->calls_of));
    while (rigid.count) {
        uint32_t context = TN_POP(rigid);
        if (o->of_context[context].is_rigid)
            continue;
        o->of_context[context].is_rigid = true;
        TN_ROW (call, o->calls_of, context)
            TN_PUSH(o->arena, rigid, all->calls.items[*call].callee);
    }
    return TN_OK;
}

// ---- Objects

static void refuse(tn_object_choice *choice, tn_reason problem, const tn_op *cause) {
    if (!choice->problem)
        *choice = (tn_object_choice){false, problem, cause};
}

static bool suits_region(const tn_op *op) {
    tn_allocation allocation;
    return tn_decode_allocation(op, &allocation) && allocation.bytes &&
           allocation.bytes <= TN_REGION_CAPACITY && allocation.align <= TN_MAX_SLOT_ALIGN &&
           !(allocation.align & (allocation.align - 1));
}

static bool is_parting_call(const tn_owner *o, const tn_op *op) {
    TN_EACH (call, o->parting_calls)
        if (call->op == op)
            return true;
    return false;
}

static void examine_object(const tn_owner *o, uint32_t number) {
    const tn_context_object *object = &o->contexts.objects.items[number];
    const tn_op *cause = object->cause;
    tn_object_choice *choice = &o->of_object[number];
    if (object->fate == TN_FATE_REACHES_CALLER)
        refuse(choice, TN_REASON_LEFT_TO_CALLER, cause);
    if (object->fate == TN_FATE_ESCAPES && is_parting_call(o, cause))
        refuse(choice, TN_REASON_BEFORE_TAIL_CALL, cause);
    if (object->fate == TN_FATE_ESCAPES)
        refuse(choice,
               cause && cause->callee && !cause->callee->traits.is_leaf ? TN_REASON_KEPT_BY_CALLEE
               : cause && cause->kind == TN_KIND_CALL                   ? TN_REASON_CALLEE_MAY_KEEP
                                                                        : TN_REASON_ESCAPES,
               cause);
    if (!suits_region(object->site->op))
        refuse(choice, TN_REASON_UNFIT_FOR_STACK, NULL);
    if (o->of_context[object->context].is_rigid)
        refuse(choice, TN_REASON_CALLEE_NOT_COPIED,
               o->contexts.list.items[object->context].call->op);
}

static void examine_free(const tn_owner *o, uint32_t context, const tn_site *free) {
    TN_EACH (pointee, tn_variable_in(&o->contexts, context, free->variable)->pointees) {
        const tn_context_object *object = &o->contexts.objects.items[pointee->object];
        if (!tn_is_on_heap(object))
            continue;
        if (o->of_context[context].is_rigid)
            refuse(&o->of_object[pointee->object], TN_REASON_CALLEE_NOT_COPIED,
                   o->contexts.list.items[context].call->op);
        else if (!tn_families_agree(object->site->op, free->op) || !free->op->callee)
            refuse(&o->of_object[pointee->object], TN_REASON_FREE_AMBIGUOUS, free->op);
    }
}

static tn_status examine_objects(tn_owner *o) {
    const tn_contexts *all = &o->contexts;
    TN_NEW(o->arena, o->of_object, all->objects.count);
    for (uint32_t i = 0; i < all->objects.count; i++)
        if (tn_is_on_heap(&all->objects.items[i]))
            examine_object(o, i);
    for (uint32_t context = 0; context < all->list.count; context++)
        TN_EACH (free, all->list.items[context].rules->frees)
            examine_free(o, context, free);
    return tn_contexts_find_homes(all, o->arena, &o->homes);
}

// ---- Choosing

static bool is_candidate(const tn_owner *o, uint32_t number) {
    return tn_is_on_heap(&o->contexts.objects.items[number]) && !o->of_object[number].problem;
}

static bool only_fails(const tn_owner *o, const tn_context_object *object) {
    return object->site->only_fails || o->of_context[object->context].only_fails;
}

static bool is_worth_region(const tn_owner *o) {
    for (uint32_t i = 0; i < o->contexts.objects.count; i++) {
        const tn_context_object *object = &o->contexts.objects.items[i];
        if (is_candidate(o, i) && o->homes[i] == 0 && !only_fails(o, object) &&
            !object->site->op->storage.has_slot)
            return true;
    }
    return false;
}

static void set_flag(bool *flag, bool is_set, bool *changed) {
    *changed |= is_set && !*flag;
    *flag |= is_set;
}

// A copy owns no region, so the objects whose home it is go in the one that it is given.
static bool choose_more(const tn_owner *o) {
    const tn_contexts *all = &o->contexts;
    bool changed = false;
    for (uint32_t i = 0; i < all->objects.count; i++) {
        const tn_context_object *object = &all->objects.items[i];
        if (!is_candidate(o, i) || !o->of_context[o->homes[i]].is_told || only_fails(o, object))
            continue;
        o->of_object[i].is_in_region = true;
        set_flag(&o->of_context[object->context].is_told, true, &changed);
        o->of_context[object->context].makes = true;
    }
    for (uint32_t context = 0; context < all->list.count; context++)
        TN_EACH (free, all->list.items[context].rules->frees)
            TN_EACH (pointee, tn_variable_in(all, context, free->variable)->pointees)
                set_flag(&o->of_context[context].is_told,
                         o->of_object[pointee->object].is_in_region, &changed);
    for (uint32_t i = all->calls.count; i-- > 0;) {
        tn_context_choice *caller = &o->of_context[all->calls.items[i].caller];
        const tn_context_choice *callee = &o->of_context[all->calls.items[i].callee];
        set_flag(&caller->is_told, callee->is_told, &changed);
        set_flag(&caller->makes, callee->makes, &changed);
    }
    return changed;
}

static void refuse_all(const tn_owner *o, tn_reason problem, const tn_op *cause) {
    for (uint32_t i = 0; i < o->contexts.objects.count; i++)
        if (o->homes[i] == 0 || o->of_object[i].is_in_region)
            refuse(&o->of_object[i], problem, cause);
}

static tn_status choose(tn_owner *o) {
    tn_reason problem = tn_find_objection_to_slots(o->planner->pass->function);
    const tn_op *cause = NULL;
    tn_pass *pass = o->planner->pass;
    uint32_t version = o->planner->plan->versions.count;
    bool is_added = false;
    if (!problem && is_worth_region(o)) {
        o->of_context[0].is_told = true;
        while (choose_more(o)) {
        }
        bool is_fixed = tn_region_is_fixed(o);
        if (!is_fixed)
            TN_TRY(tn_find_exits(o, &cause));
        if (cause)
            problem = TN_REASON_BEFORE_TAIL_CALL;
        else if (!is_fixed && (cause = tn_find_needier_call(o)))
            problem = TN_REASON_LEFT_FOR_LOOP;
        if (!problem)
            TN_TRY(tn_add_versions(o, is_fixed ? TN_REGION_FIXED : TN_REGION_ASKED, &is_added));
        problem = problem || is_added ? problem : TN_REASON_COPIES_TOO_LARGE;
    }
    if (problem)
        refuse_all(o, problem, cause);
    return is_added && pass->validator ? pass->validator->check_owner(pass, &o->contexts, version)
                                       : TN_OK;
}

// ---- The module

static bool has_objects(const tn_planner *planner, const tn_rules *rules) {
    TN_EACH (call, rules->calls)
        if (tn_gives_objects(planner, call))
            return true;
    return rules->allocations.count;
}

static tn_status plan_function(tn_planner *planner, tn_callee_rules *callee, tn_sites parting_calls,
                               int64_t *steps) {
    tn_owner o = {planner, &planner->pass->scratch, parting_calls};
    int64_t granted = TN_MIN(*steps, MAX_STEPS), left = granted;
    TN_TRY(tn_contexts_solve(planner->callees, callee->rules, parting_calls, &left, o.arena,
                             &o.contexts));
    *steps -= granted - TN_MAX(left, 0);
    if ((callee->is_intricate = left < 0))
        return tn_report_intricate(planner, callee->rules);
    TN_EACH (object, o.contexts.objects)
        callee->gives_objects |= tn_is_on_heap(object) && object->fate == TN_FATE_REACHES_CALLER &&
                                 suits_region(object->site->op);
    TN_TRY(describe_contexts(&o));
    TN_TRY(examine_objects(&o));
    TN_TRY(choose(&o));
    if (o.parting_calls.count && !parting_calls.count)
        return plan_function(planner, callee, o.parting_calls, steps);
    return tn_report_objects(&o);
}

static tn_status find_order(tn_module *module, tn_arena *arena, tn_functions *out) {
    tn_graph calls, components;
    TN_TRY(tn_call_graph(module, arena, &calls));
    TN_TRY(tn_graph_components(arena, &calls, &components));
    for (uint32_t component = 0; component < components.count; component++)
        TN_ROW (member, components, component)
            if (!module->bodies.items[*member]->is_outline)
                TN_PUSH(arena, *out, module->bodies.items[*member]);
    return TN_OK;
}

static tn_status plan_module(tn_planner *planner, tn_module *module, tn_arena *arena) {
    tn_pass *pass = planner->pass;
    tn_arena_mark mark = tn_arena_save(&pass->scratch);
    tn_functions order = {0};
    bool allocates = false;
    TN_TRY(find_order(module, arena, &order));
    TN_EACH (function, order)
        allocates |= (*function)->calls.topics & TN_TOPIC_SIZED;
    if (!allocates)
        return TN_OK;
    TN_NEW(arena, planner->callees, module->bodies.count);
    TN_NEW(arena, planner->stack, module->bodies.count);
    TN_EACH (function, order) {
        TN_TRY(tn_function_read(*function, NULL, &pass->scratch, &pass->error));
        planner->copy_budget += (*function)->op_count / 2;
    }
    TN_EACH (function, order) {
        tn_rules *rules = NULL;
        if (!(*function)->doubt && !(*function)->role)
            TN_TRY(tn_rules_find(*function, arena, &pass->scratch, &rules));
        planner->callees[(*function)->index].rules = rules;
        tn_arena_rewind(&pass->scratch, mark);
    }
    tn_note_stack(planner, &order);
    int64_t steps = MAX_STEPS;
    TN_EACH (function, order) {
        tn_callee_rules *callee = &planner->callees[(*function)->index];
        pass->function = *function;
        steps += (int64_t)STEPS_PER_OPERATION * (*function)->op_count;
        if (callee->rules && has_objects(planner, callee->rules))
            TN_TRY(plan_function(planner, callee, (tn_sites){0}, &steps));
        if (callee->rules)
            TN_TRY(tn_report_calls(planner, callee));
        tn_arena_rewind(&pass->scratch, mark);
    }
    return TN_OK;
}

tn_status tn_run_regions(tn_pass *pass, tn_module *module) {
    tn_planner planner = {pass, .copy_budget = SPARE_COPIES};
    tn_arena arena = {0};
    TN_NEW(pass->keep, planner.plan, 1);
    module->region_plan = planner.plan;
    tn_status status = plan_module(&planner, module, &arena);
    tn_arena_free(&arena);
    return status;
}
