// Decides where a function's slots go, and shares that room out. It keeps the bound on a thread's
// stack, which docs/temporaries.md states.
//
// Fixed slots are plain stack allocations. A function has them only if the slots of all that it may
// call are known and fit beside its own. So a thread holds one chain of such functions at a time,
// at the far end of its stack. Each is marked never to be inlined, so no recursion can take its
// slots.
//
// Any other function may ask for an area when it is entered, and gives that back when it returns.
// The host grants an area only while the thread's total allows it. Without one, the heap serves.
#include "pass/temporaries/temporaries.h"

enum {
    MAX_CAPACITY = 1024, // For a size that is known only at run time,
    // and for an object that owns others. Numba's sort keeps a list of 1,624 bytes.
    MAX_OWNER_CAPACITY = 2048,
    MAX_FUNCTION_BYTES = 8192,
    MAX_POOL_AREA = 16384,
};

// ---- Sharing out

uint32_t tn_data_offset(const tn_temporary *t) {
    const tn_heap_shape *shape = &t->op->role->shape;
    uint32_t header = shape->header.count * TN_WORD_BYTES;
    bool is_apart = tn_header_find(shape, TN_WORD_DATA) != TN_NONE;
    return is_apart ? (uint32_t)tn_align_up(header, t->allocation.align) : header;
}

// Gives the bytes that `t` then takes, with room to align each slot and to count its users.
static uint32_t set_capacity(tn_temporary *t, uint32_t capacity) {
    uint32_t align = TN_MAX(t->allocation.align, 2 * TN_WORD_BYTES);
    capacity = TN_MIN(capacity, t->allocation.has_destructor ? MAX_OWNER_CAPACITY : MAX_CAPACITY);
    t->capacity = t->allocation.extent_count || t->grows ? capacity : (uint32_t)t->allocation.bytes;
    t->layout = (tn_layout){(uint32_t)tn_align_up(tn_data_offset(t) + t->capacity, align), align};
    return t->slot_count * (t->layout.size + align + (t->grows ? 4 * TN_WORD_BYTES : 0));
}

static int deepest_first(const void *first, const void *second) {
    const tn_temporary *a = *(tn_temporary *const *)first, *b = *(tn_temporary *const *)second;
    return a->depth != b->depth ? (a->depth < b->depth) - (a->depth > b->depth) : (a > b) - (a < b);
}

// The temporaries in the deepest loops come first. Those of one depth get the largest capacity for
// which they all fit.
static void share(tn_temporary_list order, uint32_t room, tn_reason if_full, uint32_t *taken) {
    for (uint32_t first = 0, end = 0; first < order.count; first = end) {
        while (end < order.count && order.items[end]->depth == order.items[first]->depth)
            end++;
        uint32_t capacity = 2 * MAX_OWNER_CAPACITY, wanted;
        do {
            capacity /= 2;
            wanted = 0;
            for (uint32_t i = first; i < end; i++)
                wanted += set_capacity(order.items[i], capacity);
        } while (*taken + wanted > room && capacity > TN_MIN_CAPACITY);
        for (uint32_t i = first; i < end; i++) {
            uint32_t bytes = set_capacity(order.items[i], capacity);
            if (*taken + bytes > room)
                tn_refuse_slot(order.items[i], NULL, if_full);
            else
                *taken += bytes;
        }
    }
}

// ---- Choosing the place

static bool may_recurse(const tn_op *op) {
    return op->kind == TN_KIND_CALL && tn_may_call_back(op) &&
           (!op->callee || op->callee == op->function ||
            (op->callee->state != TN_BODY_NONE && !tn_op_escape_summary(op)));
}

tn_status tn_find_idle_recursion(tn_function *function, const tn_ops *users, tn_arena *arena,
                                 const tn_op **out) {
    tn_flow flow;
    tn_indices work = {0};
    bool *can_succeed, *has_user, *is_idle;
    *out = NULL;
    TN_TRY(tn_flow_build(function, function->root->regions, arena, &flow));
    if (flow.doubt)
        return TN_OK;
    TN_TRY(tn_flow_cycles(&flow));
    TN_TRY(tn_find_successes(&flow, NULL, &can_succeed));
    TN_NEW(arena, has_user, flow.nodes.count);
    TN_EACH (user, *users) {
        uint32_t node = tn_flow_has(&flow, *user) ? flow.node_at[(*user)->index] : TN_NONE;
        if (node != TN_NONE && can_succeed[node] && flow.cycle[node] != TN_NONE)
            return TN_OK;
        if (node != TN_NONE)
            has_user[node] = true;
    }
    TN_TRY(tn_find_successes(&flow, has_user, &is_idle));
    TN_PUSH(arena, work, 0);
    while (work.count && !*out) {
        uint32_t node = TN_POP(work);
        if (!is_idle[node])
            continue;
        is_idle[node] = false;
        for (uint32_t i = flow.nodes.items[node].first + 1; i < flow.nodes.items[node].end; i++)
            *out = may_recurse(flow.ops[i]) ? flow.ops[i] : *out;
        TN_ROW (e, flow.out, node)
            TN_PUSH(arena, work, flow.edges.items[*e].to);
    }
    return TN_OK;
}

// An area on the stack costs about as much as one allocation, and is aligned as the stack is.
// A function asks for only one, so what a region can serve is left to that.
static bool suits_area(const tn_temporaries *all, const tn_temporary *t) {
    tn_areas areas = t->op->function->module->areas;
    return t->allocation.is_raw && (tn_is_counted(t) || !all->pass->plans_regions) &&
           (areas == TN_AREAS_POOL ||
            (areas == TN_AREAS_STACK && t->depth && t->allocation.align <= TN_STACK_AREA_ALIGN));
}

tn_status tn_find_room(tn_temporaries *all) {
    tn_function *function = all->pass->function;
    tn_areas areas = function->module->areas;
    tn_temporary_list order = {0};
    tn_ops users = {0};
    uint32_t limit = 0;
    TN_EACH (t, all->list) {
        if (!t->slot_count)
            continue;
        TN_PUSH(all->arena, order, t);
        TN_PUSH(all->arena, users, t->op);
        limit = TN_MAX(limit, tn_fixed_bytes_for(t->op->role));
    }
    TN_SORT(order, deepest_first);
    if (!function->escapes->may_call_back && !function->traits.must_inline) {
        limit -= TN_MIN(limit, function->escapes->stack_bytes);
        share(order, TN_MIN(limit, MAX_FUNCTION_BYTES), TN_REASON_STACK_FULL, &all->bytes);
        function->escapes->stack_bytes += all->bytes;
        return TN_OK;
    }

    // Giving an area back after such a call, or holding a slot, would make each one take stack.
    const tn_op *tail_call = order.count ? tn_find_tail_call(function) : NULL;
    const tn_op *recursion = NULL;
    if (order.count && areas == TN_AREAS_POOL)
        TN_TRY(tn_find_idle_recursion(function, &users, all->arena, &recursion));
    TN_EACH (t, order) {
        if (tail_call)
            tn_refuse_slot(*t, tail_call, TN_REASON_BEFORE_TAIL_CALL);
        else if (recursion)
            tn_refuse_slot(*t, recursion, TN_REASON_RECURSES_WITHOUT);
        else if (function->traits.must_inline && areas != TN_AREAS_POOL)
            tn_refuse_slot(*t, NULL, TN_REASON_MUST_INLINE);
        all->has_area |= (*t)->slot_count && suits_area(all, *t);
    }
    TN_EACH (t, order)
        if (all->has_area && !suits_area(all, *t))
            tn_refuse_slot(*t, NULL, TN_REASON_RUNS_ONCE);
    if (all->has_area)
        share(order, areas == TN_AREAS_POOL ? MAX_POOL_AREA : TN_MAX_STACK_AREA - TN_AREA_START,
              TN_REASON_STACK_FULL, &all->bytes);
    else // One slot that is this small is within what any frame may grow by.
        share(order, TN_SMALL_SLOT_BYTES + 2 * TN_WORD_BYTES, TN_REASON_RUNS_ONCE, &all->bytes);
    return TN_OK;
}
