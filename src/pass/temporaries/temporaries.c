// The temporaries pass: gives a stack slot to an allocation that nothing can reach once its
// function has returned.
//
//     %p = call @allocate(%n)          %p = %n <= 1024 ? %slot : call @allocate(%n)
//     ...                        =>    ...
//     release %p                       if (%p != %slot) release %p
//
// With a constant size the tests go too. An allocation that can run again while its last object is
// in use, as in `y = y + h * k`, gets two slots. A count then says whether each is free, and if
// neither is the heap serves.
//
// Why it is sound. The escape analysis shows that the object is local, so every operation that can
// see it is known. The slot has the alignment and the header that the allocator gives, but a count
// so large that no release, here or in a callee, brings it to zero. Each free that may see the slot
// is skipped for it, and no callee may free it. A slot is taken again only when its last object has
// been freed or can no longer be used, and starts a new lifetime then. No call that can reach a
// slot stays a tail call.
//
// room.c keeps the bound on the stack.
//
// What it costs. The escape analysis, and for allocations in loops searches that share a budget
// linear in the function's size.
#include "pass/temporaries/temporaries.h"

enum {
    MAX_CONSTANT_BYTES = 4096,
    STEPS_PER_OPERATION = 256,
};

// ---- What may go on the stack

static void check_fate(tn_temporary *t, const tn_object *object) {
    if (object->fate == TN_FATE_REACHES_CALLER)
        tn_refuse_slot(t, object->cause, TN_REASON_GIVEN_TO_CALLER);
    if (object->fate == TN_FATE_ESCAPES)
        tn_refuse_slot(t, object->cause,
                       object->cause->callee || object->cause->kind == TN_KIND_CALL
                           ? TN_REASON_CALLEE_MAY_KEEP
                           : TN_REASON_ESCAPES);
    if (object->freeing_call && !tn_is_counted(t))
        tn_refuse_slot(t, object->freeing_call, TN_REASON_CALLEE_MAY_FREE);
}

// Finds where a slot for `t->op` would go, which is where the stack begins: in the function, or in
// a region that has a stack of its own.
static void find_home(tn_temporary *t) {
    const tn_function *function = t->op->function;
    const tn_stack_facts *stack = tn_stack_facts_of(function);
    const tn_region *region = tn_flow_region(t->op->block);
    while (region->owner != function->root &&
           !tn_roles_find(&stack->own_regions, tn_op_name(region->owner))) {
        if (!tn_roles_find(&stack->shared_regions, tn_op_name(region->owner)))
            tn_refuse_slot(t, region->owner, TN_REASON_STACK_UNKNOWN);
        region = tn_flow_region(region->owner->block);
    }
    t->home = region->first;
    for (const tn_op *outer = t->op; outer != function->root; outer = outer->block->region->owner)
        if (outer->storage.separates_rounds)
            tn_refuse_slot(t, outer, TN_REASON_ROUNDS_SEPARATE);
}

// An overflow object is made by a copy of the allocation, elsewhere.
static bool can_grow(const tn_op *op) {
    const tn_heap_shape *shape = &op->role->shape;
    for (uint32_t i = 0; i < op->operand_count; i++)
        if (i != shape->size_operand && tn_op_input(op, i)->kind != TN_VALUE_CONSTANT)
            return false;
    return op->results->owned && tn_header_find(shape, TN_WORD_DATA) != TN_NONE &&
           tn_header_find(shape, TN_WORD_SIZE) != TN_NONE;
}

static void check_contents(tn_temporary *t, const tn_object *object) {
    const tn_function *destructor = t->allocation.destructor;
    t->grows = object->is_resized;
    t->has_work = destructor && !destructor->escapes->does_nothing;
    t->is_counted_elsewhere = object->counting_call;
    if ((t->grows || t->has_work) && object->counting_call)
        tn_refuse_slot(t, object->counting_call, TN_REASON_CALLEE_MAY_RELEASE);
    if (t->grows && (!can_grow(t->op) || t->allocation.bytes > TN_MIN_CAPACITY))
        tn_refuse_slot(t, NULL, TN_REASON_RESIZED);
}

static void examine(tn_temporaries *all, tn_temporary *t) {
    const tn_op *op = t->op, *last_slot = all->last_entry_slot;
    const tn_object *objects = all->escape.objects.items;
    if (!tn_decode_allocation(op, &t->allocation) || !tn_can_guard(op) ||
        tn_fills_data(&op->role->shape) ||
        (t->allocation.is_raw && last_slot && op->block == last_slot->block &&
         op->order < last_slot->order))
        tn_refuse_slot(t, NULL, TN_REASON_ALLOCATION_UNCLEAR);
    if (t->object == TN_NONE) {
        tn_refuse_slot(t, NULL,
                       t->allocation.has_destructor ? TN_REASON_DESTRUCTOR_UNKNOWN
                                                    : TN_REASON_TOO_MANY_OBJECTS);
        return;
    }
    if (tn_is_counted(t) && !op->role->counting->finalizers_hidden)
        tn_refuse_slot(t, NULL, TN_REASON_COUNT_VISIBLE);
    check_fate(t, &objects[t->object]);
    check_fate(t, &objects[objects[t->object].data]);
    check_contents(t, &objects[t->object]);
    uint32_t align = TN_MAX(objects[t->object].align, objects[objects[t->object].data].align);
    align = t->allocation.align = TN_MAX(align, t->allocation.align);
    if (t->allocation.bytes > (t->allocation.extent_count ? TN_MIN_CAPACITY : MAX_CONSTANT_BYTES) ||
        !t->allocation.bytes || align > TN_MAX_SLOT_ALIGN || align & (align - 1))
        tn_refuse_slot(t, NULL, TN_REASON_UNFIT_FOR_STACK);
    find_home(t);
}

static bool is_only_target(const tn_escape *escape, const tn_value *value, uint32_t object) {
    const uint64_t *set = tn_targets(escape, value);
    return tn_set_next(escape, set, 0) == object && tn_set_next(escape, set, object + 1) == TN_NONE;
}

// A free must be able to tell the slot from the heap: by its address, by the test of the size, or
// because it is never given anything else.
static void check_free(tn_temporaries *all, const tn_use *use) {
    const tn_op *op = use->owner;
    TN_MEMBERS (object, &all->escape, tn_targets(&all->escape, use->value)) {
        tn_temporary *t = all->of_object[object];
        if (!t || tn_is_counted(t))
            continue;
        bool can_tell = t->allocation.is_raw
                            ? tn_type_of(op->function, use->value).kind == TN_TYPE_POINTER
                            : tn_is_latest(use->value, t->op) ||
                                  (!t->allocation.extent_count &&
                                   is_only_target(&all->escape, use->value, object));
        if (!can_tell || !tn_can_guard(op) || op->result_count)
            tn_refuse_slot(t, op, TN_REASON_FREE_AMBIGUOUS);
    }
}

static tn_status find_temporaries(tn_temporaries *all) {
    tn_function *function = all->pass->function;
    const tn_escape *escape = &all->escape;
    uint32_t *object_of;
    TN_NEW_NONE(all->arena, object_of, function->op_count);
    TN_NEW(all->arena, all->of_object, TN_MAX_OBJECTS);
    for (uint32_t object = escape->objects.count; object-- > 0;)
        if (escape->objects.items[object].allocation)
            object_of[escape->objects.items[object].allocation->id] = object;
    for (const tn_op *op = function->root->regions->first->first; op; op = op->next)
        if (op->role && op->role->storage.place == TN_ON_STACK)
            all->last_entry_slot = op;
    for (tn_op *op = function->root; (op = tn_walk_next(op));)
        if (op->storage.is_sized)
            TN_PUSH(all->arena, all->list, (tn_temporary){op, .object = object_of[op->id]});
    TN_EACH (t, all->list) {
        examine(all, t);
        if (t->object != TN_NONE)
            all->of_object[t->object] = all->of_object[escape->objects.items[t->object].data] = t;
    }
    for (const tn_op *op = function->root; (op = tn_walk_next(op));)
        if (!tn_op_is_count(op) && tn_freed_or_counted(op))
            check_free(all, tn_freed_or_counted(op));
    return TN_OK;
}

// ---- How often each runs

// By cycle: an operation in it that `separates_rounds`, or NULL.
static tn_status find_separators(const tn_flow *flow, const tn_op ***out) {
    TN_NEW(flow->arena, *out, flow->nodes.count);
    for (uint32_t position = 0; position < flow->position_count; position++) {
        const tn_op *op = flow->ops[position];
        uint32_t cycle = flow->cycle[flow->node_at[position]];
        // A structured loop speaks of its own rounds, which find_home has seen to.
        if (op && op->storage.separates_rounds && !op->regions && cycle != TN_NONE)
            (*out)[cycle] = op;
    }
    return TN_OK;
}

// Deals with `first`, and with all later ones in its region.
static tn_status examine_region(tn_temporaries *all, tn_temporary *first) {
    tn_function *function = all->pass->function;
    tn_region *region = tn_flow_region(first->op->block);
    tn_flow flow;
    tn_loops loops;
    bool *can_succeed = NULL;
    const tn_op **separators = NULL;
    TN_TRY(tn_flow_build(function, region, all->arena, &flow));
    if (!flow.doubt) {
        TN_TRY(tn_loops_find(&flow, &loops));
        TN_TRY(tn_flow_cycles(&flow));
        TN_TRY(tn_find_successes(&flow, NULL, &can_succeed));
        TN_TRY(find_separators(&flow, &separators));
    }
    for (tn_temporary *t = first; t < all->list.items + all->list.count; t++) {
        if (t->problem || tn_flow_region(t->op->block) != region)
            continue;
        if (!can_succeed || !tn_flow_has(&flow, t->op)) {
            tn_refuse_slot(t, flow.doubt, TN_REASON_TIME_UNCLEAR);
            continue;
        }
        uint32_t node = flow.node_at[t->op->index];
        t->depth = loops.depth[node] + (region != function->root->regions);
        TN_TRY(tn_find_overlap(all, &flow, t));
        if (flow.cycle[node] != TN_NONE && separators[flow.cycle[node]])
            tn_refuse_slot(t, separators[flow.cycle[node]], TN_REASON_ROUNDS_SEPARATE);
        if (!t->depth && !can_succeed[node])
            tn_refuse_slot(t, NULL, TN_REASON_ONLY_FOR_FAILURE);
        if (t->keeps_count && !t->allocation.is_raw)
            tn_refuse_slot(t, NULL, TN_REASON_ROUNDS_OVERLAP);
        t->keeps_count |= t->grows || t->has_work;
    }
    return TN_OK;
}

// Only a release that is done inline can end an object.
static void check_count(tn_temporaries *all, const tn_op *op) {
    bool can_guard = tn_can_guard_count(all, op);
    if (op->storage.resizes)
        can_guard &= tn_type_of(op->function, op->results).kind == TN_TYPE_POINTER;
    const tn_temporary *first = NULL;
    TN_MEMBERS (object, &all->escape, tn_targets(&all->escape, tn_op_input(op, 0))) {
        tn_temporary *t = all->of_object[object];
        if (!t || !t->slot_count || t->object != object)
            continue;
        first = first ? first : t;
        t->is_counted_elsewhere |= !can_guard;
        if (((t->grows || t->has_work) && (!can_guard || op->amount != 1)) ||
            (op->storage.resizes && tn_data_offset(t) != tn_data_offset(first)))
            tn_refuse_slot(t, op, TN_REASON_COUNT_AMBIGUOUS);
    }
}

// ---- The pass

static tn_status report(tn_pass *pass, const tn_temporary *t, bool has_area) {
    bool may_use_heap = t->allocation.extent_count || t->grows;
    pass->counters[TN_ALLOCATIONS_ON_STACK] += t->slot_count > 0;
    t->op->storage.has_slot = t->slot_count > 0;
    if (!t->slot_count && pass->plans_regions && !tn_is_counted(t))
        return TN_OK; // That pass says what becomes of it.
    if (!t->slot_count)
        return TN_REMARK(pass, t->problem, t->op, t->cause, t->op->results);
    return TN_REMARK(pass,
                     has_area       ? TN_REASON_IN_AREA
                     : may_use_heap ? TN_REASON_ON_STACK_IF_SMALL
                                    : TN_REASON_ON_STACK,
                     t->op, .value = t->op->results, .numbers = {t->capacity});
}

static tn_status refuse_all(tn_pass *pass, const tn_op *cause, tn_reason problem) {
    for (tn_op *op = pass->function->root; (op = tn_walk_next(op));)
        if (op->storage.is_sized)
            TN_TRY(report(pass, &(tn_temporary){op, .problem = problem, .cause = cause}, false));
    return TN_OK;
}

tn_reason tn_find_objection_to_slots(const tn_function *function) {
    if (function->has.kinds & 1U << TN_KIND_SUSPEND)
        return TN_REASON_IN_COROUTINE;
    if (function->traits.limits_frame)
        return TN_REASON_FRAME_LIMITED;
    if (function->traits.has_small_stack)
        return TN_REASON_SMALL_STACK;
    if (function->traits.is_for_size)
        return TN_REASON_FOR_SIZE;
    if (function->traits.is_watched)
        return TN_REASON_SANITIZED;
    if (function->traits.is_unoptimised || function->rigid)
        return TN_REASON_FUNCTION_RIGID;
    for (const tn_op *op = function->root; (op = tn_walk_next(op));)
        if (op->exit.tail == TN_TAIL_REQUIRED)
            return TN_REASON_TAIL_CALL_REQUIRED;
    return TN_REASON_NONE;
}

tn_status tn_run_temporaries(tn_pass *pass) {
    tn_function *function = pass->function;
    if (function->is_outline || !function->has.sized_allocations)
        return TN_OK;
    if (tn_find_objection_to_slots(function))
        return refuse_all(pass, NULL, tn_find_objection_to_slots(function));
    if (!pass->escape)
        return refuse_all(pass, tn_find_call_back(function), TN_REASON_MAY_CALL_BACK);

    tn_temporaries all = {pass, &pass->scratch, .escape = *pass->escape};
    all.budget = (int64_t)STEPS_PER_OPERATION * function->op_count;
    TN_TRY(find_temporaries(&all));
    TN_EACH (t, all.list)
        if (!t->problem && !t->slot_count)
            TN_TRY(examine_region(&all, t));
    for (const tn_op *op = function->root; (op = tn_walk_next(op));)
        if (tn_op_is_count(op) || op->storage.resizes)
            check_count(&all, op);
    TN_TRY(tn_find_room(&all));
    TN_EACH (t, all.list)
        TN_TRY(report(pass, t, all.has_area));
    return all.bytes ? tn_move_to_stack(&all) : TN_OK;
}
