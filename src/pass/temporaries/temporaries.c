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
// A function gets slots only if it cannot be on the stack twice: it is not recursive, and calls
// nothing that is not seen. So its callees' slots are known, and bounded together with its own.
// Nor is it inlined into a function that can.
//
// What it costs. The escape analysis, and for allocations in loops searches that share a budget
// linear in the function's size.
#include "pass/temporaries/temporaries.h"

enum {
    MAX_ALIGN = 64,
    MAX_CONSTANT_BYTES = 4096,
    MAX_CAPACITY = 1024, // For a size that is known only at run time.
    MIN_CAPACITY = 256,
    MAX_FUNCTION_BYTES = 8192,
    MAX_CHAIN_BYTES = 16384, // With all that its callees take.
    STEPS_PER_OPERATION = 256,
};

static void refuse(tn_temporary *t, const tn_op *cause, tn_reason problem) {
    if (!t->problem) {
        t->problem = problem;
        t->cause = cause;
    }
    t->slot_count = 0;
}

// ---- What may go on the stack

static void check_fate(tn_temporary *t, const tn_object *object) {
    if (object->fate == TN_FATE_REACHES_CALLER)
        refuse(t, object->cause, TN_REASON_GIVEN_TO_CALLER);
    if (object->fate == TN_FATE_ESCAPES)
        refuse(t, object->cause,
               object->cause->callee || object->cause->kind == TN_KIND_CALL
                   ? TN_REASON_CALLEE_MAY_KEEP
                   : TN_REASON_ESCAPES);
    if (object->freeing_call && !tn_is_counted(t))
        refuse(t, object->freeing_call, TN_REASON_CALLEE_MAY_FREE);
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
            refuse(t, region->owner, TN_REASON_STACK_UNKNOWN);
        region = tn_flow_region(region->owner->block);
    }
    t->home = region->first;
    for (const tn_op *outer = t->op; outer != function->root; outer = outer->block->region->owner)
        if (outer->storage.separates_rounds)
            refuse(t, outer, TN_REASON_ROUNDS_SEPARATE);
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
        refuse(t, object->counting_call, TN_REASON_CALLEE_MAY_RELEASE);
    if (t->grows && (!can_grow(t->op) || t->allocation.bytes > MIN_CAPACITY))
        refuse(t, NULL, TN_REASON_RESIZED);
}

static void examine(tn_temporaries *all, tn_temporary *t) {
    const tn_op *op = t->op, *last_slot = all->last_entry_slot;
    const tn_object *objects = all->escape.objects.items;
    if (!tn_decode_allocation(op, &t->allocation) || !tn_can_guard(op) ||
        (t->allocation.is_raw && last_slot && op->block == last_slot->block &&
         op->order < last_slot->order))
        refuse(t, NULL, TN_REASON_ALLOCATION_UNCLEAR);
    if (t->object == TN_NONE) {
        refuse(t, NULL,
               t->allocation.has_destructor ? TN_REASON_DESTRUCTOR_UNKNOWN
                                            : TN_REASON_TOO_MANY_OBJECTS);
        return;
    }
    if (tn_is_counted(t) && !op->role->counting->finalizers_hidden)
        refuse(t, NULL, TN_REASON_COUNT_VISIBLE);
    check_fate(t, &objects[t->object]);
    check_fate(t, &objects[objects[t->object].data]);
    check_contents(t, &objects[t->object]);
    uint32_t align = TN_MAX(objects[t->object].align, objects[objects[t->object].data].align);
    align = t->allocation.align = TN_MAX(align, t->allocation.align);
    if (t->allocation.bytes > (t->allocation.extent_count ? MIN_CAPACITY : MAX_CONSTANT_BYTES) ||
        !t->allocation.bytes || align > MAX_ALIGN || align & (align - 1))
        refuse(t, NULL, TN_REASON_UNFIT_FOR_STACK);
    find_home(t);
}

// A free must be able to tell the slot from the heap: by its address, or by the test of the size.
static void check_free(tn_temporaries *all, const tn_use *use) {
    const tn_op *op = use->owner;
    TN_MEMBERS (object, &all->escape, tn_targets(&all->escape, use->value)) {
        tn_temporary *t = all->of_object[object];
        if (!t || tn_is_counted(t))
            continue;
        bool can_tell = t->allocation.is_raw
                            ? tn_type_of(op->function, use->value).kind == TN_TYPE_POINTER
                            : tn_is_latest(use->value, t->op);
        if (!can_tell || !tn_can_guard(op) || op->result_count)
            refuse(t, op, TN_REASON_FREE_AMBIGUOUS);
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
        TN_TRY(tn_find_successes(&flow, &can_succeed));
        TN_TRY(find_separators(&flow, &separators));
    }
    for (tn_temporary *t = first; t < all->list.items + all->list.count; t++) {
        if (t->problem || tn_flow_region(t->op->block) != region)
            continue;
        if (!can_succeed || !tn_flow_has(&flow, t->op)) {
            refuse(t, flow.doubt, TN_REASON_TIME_UNCLEAR);
            continue;
        }
        uint32_t node = flow.node_at[t->op->index];
        t->depth = loops.depth[node] + (region != function->root->regions);
        TN_TRY(tn_find_overlap(all, &flow, t));
        if (flow.cycle[node] != TN_NONE && separators[flow.cycle[node]])
            refuse(t, separators[flow.cycle[node]], TN_REASON_ROUNDS_SEPARATE);
        if (!t->depth && !can_succeed[node])
            refuse(t, NULL, TN_REASON_ONLY_FOR_FAILURE);
        if (t->keeps_count && !t->allocation.is_raw)
            refuse(t, NULL, TN_REASON_ROUNDS_OVERLAP);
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
            refuse(t, op, TN_REASON_COUNT_AMBIGUOUS);
    }
}

// ---- Sharing out the stack

uint32_t tn_data_offset(const tn_temporary *t) {
    const tn_heap_shape *shape = &t->op->role->shape;
    uint32_t header = shape->header.count * TN_WORD_BYTES;
    bool is_apart = tn_header_find(shape, TN_WORD_DATA) != TN_NONE;
    return is_apart ? (uint32_t)tn_align_up(header, t->allocation.align) : header;
}

// Gives the bytes of stack that it then takes, with room to align each slot and to count its users.
static uint32_t set_capacity(tn_temporary *t, uint32_t capacity) {
    uint32_t align = TN_MAX(t->allocation.align, 2 * TN_WORD_BYTES);
    t->capacity = t->allocation.extent_count || t->grows ? capacity : (uint32_t)t->allocation.bytes;
    t->layout = (tn_layout){(uint32_t)tn_align_up(tn_data_offset(t) + t->capacity, align), align};
    return t->slot_count * (t->layout.size + align + (t->grows ? 4 * TN_WORD_BYTES : 0));
}

static int deepest_first(const void *first, const void *second) {
    const tn_temporary *a = *(tn_temporary *const *)first, *b = *(tn_temporary *const *)second;
    return a->depth != b->depth ? (a->depth < b->depth) - (a->depth > b->depth) : (a > b) - (a < b);
}

// Those in the deepest loops come first. Those of one depth get the largest capacity for which
// they all fit.
static tn_status share_stack(tn_temporaries *all, uint32_t room, uint32_t *taken) {
    tn_temporary_list order = {0};
    TN_EACH (t, all->list)
        if (t->slot_count)
            TN_PUSH(all->arena, order, t);
    TN_SORT(order, deepest_first);
    for (uint32_t first = 0, end = 0; first < order.count; first = end) {
        while (end < order.count && order.items[end]->depth == order.items[first]->depth)
            end++;
        uint32_t capacity = 2 * MAX_CAPACITY, wanted;
        do {
            capacity /= 2;
            wanted = 0;
            for (uint32_t i = first; i < end; i++)
                wanted += set_capacity(order.items[i], capacity);
        } while (*taken + wanted > room && capacity > MIN_CAPACITY);
        for (uint32_t i = first; i < end; i++) {
            uint32_t bytes = set_capacity(order.items[i], capacity);
            if (*taken + bytes > room)
                refuse(order.items[i], NULL, TN_REASON_STACK_FULL);
            else
                *taken += bytes;
        }
    }
    return TN_OK;
}

// ---- The pass

static tn_status report(tn_pass *pass, const tn_temporary *t) {
    bool may_use_heap = t->allocation.extent_count || t->grows;
    pass->counters[TN_ALLOCATIONS_ON_STACK] += t->slot_count > 0;
    if (!t->slot_count)
        return TN_REMARK(pass, t->problem, t->op, t->cause, t->op->results);
    return TN_REMARK(pass, may_use_heap ? TN_REASON_ON_STACK_IF_SMALL : TN_REASON_ON_STACK, t->op,
                     .value = t->op->results, .numbers = {t->capacity});
}

static tn_status refuse_all(tn_pass *pass, const tn_op *cause, tn_reason problem) {
    for (tn_op *op = pass->function->root; (op = tn_walk_next(op));)
        if (op->storage.is_sized)
            TN_TRY(report(pass, &(tn_temporary){op, .problem = problem, .cause = cause}));
    return TN_OK;
}

// Why the function as a whole gets no slots, if that is so.
static tn_reason find_objection(const tn_function *function) {
    if (function->calls.may_be_nested)
        return TN_REASON_IN_RECURSION;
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

// The slots of a callee must not be inlined into a recursion, nor to where a loop would make them
// anew in each round, nor to where an allocation could have no slot.
static tn_status keep_calls(const tn_function *function, bool may_recurse) {
    const tn_roles *in_place = &tn_stack_facts_of(function)->inlined_in_place;
    for (tn_op *op = function->root; function->calls.calls_slots && (op = tn_walk_next(op));) {
        const tn_escape_summary *callee = tn_op_escape_summary(op);
        if (!callee || !callee->stack_bytes)
            continue;
        bool may_repeat = op->block != function->root->regions->first;
        tn_temporary inlined = {op};
        find_home(&inlined);
        if (may_recurse || inlined.problem ||
            (may_repeat && tn_roles_find(in_place, tn_op_name(op))))
            TN_TRY(tn_edit_set_attribute(op, TN_ATTRIBUTE_AVOID_INLINE));
    }
    return TN_OK;
}

tn_status tn_run_temporaries(tn_pass *pass) {
    tn_function *function = pass->function;
    if (!pass->escape)
        return TN_OK;
    tn_temporaries all = {pass, &pass->scratch, .escape = *pass->escape};
    tn_escape_summary *summary = function->escapes;
    TN_TRY(keep_calls(function, summary->may_call_back));
    if (!function->has.sized_allocations)
        return TN_OK;
    if (summary->may_call_back)
        return refuse_all(pass, tn_find_call_back(function), TN_REASON_MAY_CALL_BACK);
    if (find_objection(function))
        return refuse_all(pass, NULL, find_objection(function));

    uint32_t taken = 0;
    all.budget = (int64_t)STEPS_PER_OPERATION * function->op_count;
    TN_TRY(find_temporaries(&all));
    TN_EACH (t, all.list)
        if (!t->problem && !t->slot_count)
            TN_TRY(examine_region(&all, t));
    for (const tn_op *op = function->root; (op = tn_walk_next(op));)
        if (tn_op_is_count(op) || op->storage.resizes)
            check_count(&all, op);
    TN_TRY(share_stack(&all, TN_MIN(MAX_FUNCTION_BYTES, MAX_CHAIN_BYTES - summary->stack_bytes),
                       &taken));
    summary->stack_bytes += taken;
    TN_EACH (t, all.list)
        TN_TRY(report(pass, t));
    return taken ? tn_move_to_stack(&all) : TN_OK;
}
