// The lend pass: has a callee build its results in storage that its caller lends.
//
//     caller:  %region = open()               callee:  %region = claim()
//              offer(%region)                          %made = make(%region, %n)
//              call @callee(%out)                      %p = %made ? %made : call @allocate(%n)
//              ...                                     store %p, %out
//              close(%region)
//
// A function that only hands a callee's results on offers the region that it has claimed. So this
// works at any depth, and each function stays one function. See <tenure/areas.h> for the calls.
//
// Why it is sound. A function's *results* are counted objects without a destructor that reach
// nothing but its caller. The caller offers a region of its own only if it has shown, with those
// objects in its own escape analysis, that none can be reached once it has returned. Their counts
// never come down to zero, so nothing frees them. The callee becomes private: the copy that runs
// must be this one, which claims the offer before it does anything else.
//
// What it costs. An escape analysis of each function that has results or calls one that does.
#include "pass/pass.h"

#include <tenure/areas.h>

typedef struct lender {
    tn_pass *pass;
    tn_escape escape;
    const tn_role *allocator; // Of the function's own results.
    bool is_result[TN_MAX_OBJECTS];
    tn_ops sites, handed_on, kept; // Allocations; calls whose results go on, and stay here.
} lender;

static bool suits_region(const tn_op *op) {
    tn_allocation allocation;
    const tn_heap_shape *shape = op->storage.is_sized ? &op->role->shape : NULL;
    return shape && tn_header_code(shape) && op->role->counting->finalizers_hidden &&
           op->role->counting->never_unwinds && tn_can_guard(op) &&
           tn_decode_allocation(op, &allocation) && allocation.is_raw &&
           !allocation.has_destructor && allocation.align <= TN_MAX_SLOT_ALIGN &&
           op->block->region == op->function->root->regions;
}

// The caller sees what the parameters hold, but no other object of this function.
static bool is_hidden_from_caller(const tn_escape *escape, uint32_t header) {
    const tn_object *objects = escape->objects.items;
    for (uint32_t holder = TN_FIRST_OBJECT; holder < escape->objects.count; holder++)
        if (objects[holder].allocation && objects[holder].fate != TN_FATE_LOCAL &&
            (tn_set_has(tn_contents(escape, holder), header) ||
             (holder != header && tn_set_has(tn_contents(escape, holder), objects[header].data))))
            return true;
    return false;
}

static tn_status sort_object(lender *l, uint32_t number, bool can_have_results) {
    const tn_object *header = &l->escape.objects.items[number];
    const tn_object *data = &l->escape.objects.items[header->data];
    tn_op *op = header->allocation;
    bool is_call = tn_op_results(op);
    tn_fate fate = TN_MAX(header->fate, data->fate);
    if (!is_call && !suits_region(op))
        return TN_OK;
    if (header->is_resized || header->is_freed || data->is_freed ||
        TN_MAX(header->align, data->align) > TN_MAX_SLOT_ALIGN)
        fate = TN_FATE_ESCAPES;
    if (fate == TN_FATE_LOCAL && is_call) {
        TN_PUSH(&l->pass->scratch, l->kept, op);
    } else if (fate == TN_FATE_REACHES_CALLER && can_have_results &&
               (!l->allocator || tn_header_code(&l->allocator->shape) ==
                                     tn_header_code(&header->allocator->shape)) &&
               !is_hidden_from_caller(&l->escape, number)) {
        l->allocator = header->allocator;
        l->is_result[number] = l->is_result[header->data] = true;
        TN_PUSH(&l->pass->scratch, *(is_call ? &l->handed_on : &l->sites), op);
    } else if (is_call) {
        return TN_REMARK(l->pass, TN_REASON_RESULTS_ESCAPE, op,
                         header->cause ? header->cause : data->cause);
    }
    return TN_OK;
}

// Says where the results go, as if they were one more parameter's objects.
static tn_status summarise(const lender *l) {
    const tn_escape *escape = &l->escape;
    tn_arena *keep = l->pass->keep;
    tn_results_summary *summary;
    TN_NEW(keep, summary, 1);
    summary->allocator = l->allocator;
    for (uint32_t result = TN_FIRST_OBJECT; result < escape->objects.count; result++) {
        tn_pointer_fact fact = {TN_FACT_RETURNED,
                                .level = escape->objects.items[result].data == result};
        if (l->is_result[result] && tn_set_has(escape->returned, result))
            TN_PUSH(keep, summary->facts, fact);
        for (uint32_t holder = TN_FIRST_OBJECT;
             l->is_result[result] && !escape->objects.items[holder].allocation; holder++) {
            fact.kind = TN_FACT_STORED;
            fact.other_parameter = escape->objects.items[holder].parameter;
            fact.other_level = escape->objects.items[holder].level;
            if ((fact.words = *tn_place_in(escape, holder, result)))
                TN_PUSH(keep, summary->facts, fact);
        }
    }
    l->pass->function->results = summary;
    return TN_OK;
}

static tn_status offer(lender *l, const tn_ops *calls, tn_value *region, tn_reason reason) {
    TN_EACH (call, *calls) {
        TN_TRY(TN_REMARK(l->pass, reason, *call));
        TN_TRY(TN_BUILD_CALL(tn_before(*call), TN_CALL_OFFER_REGION, region));
    }
    return TN_OK;
}

static tn_status make_in_region(lender *l, tn_op *op, tn_value *region) {
    const tn_heap_shape *shape = &op->role->shape;
    tn_edit make = {TN_EDIT_CALL, .values = {region, tn_op_input(op, shape->size_operand)},
                    .number = TN_CALL_MAKE_IN_REGION, .constant = tn_header_code(shape)};
    tn_value *made, *is_made;
    TN_TRY(TN_REMARK(l->pass, TN_REASON_IN_CALLERS_REGION, op, .value = op->results,
                     .numbers = {TN_REGION_OBJECT_BYTES}));
    TN_TRY(tn_build_edit(tn_before(op), make, &made));
    TN_TRY(tn_build_compute(tn_before(op), TN_IS_OTHER, made, NULL, 0, &is_made));
    return tn_edit_guard(op, is_made, made, &(tn_place){0});
}

static tn_status rewrite(lender *l) {
    tn_function *function = l->pass->function;
    tn_place start = tn_before(function->root->regions->first->first);
    tn_value *region;
    if (l->allocator) {
        TN_TRY(summarise(l));
        TN_TRY(tn_edit_set_attribute(function->root, TN_ATTRIBUTE_PRIVATE));
        TN_TRY(
            tn_build_edit(start, (tn_edit){TN_EDIT_CALL, .number = TN_CALL_CLAIM_REGION}, &region));
        TN_TRY(offer(l, &l->handed_on, region, TN_REASON_REGION_HANDED_ON));
        TN_EACH (site, l->sites)
            TN_TRY(make_in_region(l, *site, region));
    }
    if (!l->kept.count)
        return TN_OK;
    TN_TRY(tn_build_edit(start, (tn_edit){TN_EDIT_CALL, .number = TN_CALL_OPEN_REGION}, &region));
    TN_TRY(offer(l, &l->kept, region, TN_REASON_REGION_LENT));
    for (tn_block *block = function->root->regions->first; block; block = block->next)
        if (block->last->kind == TN_KIND_RETURN)
            TN_TRY(TN_BUILD_CALL(tn_before(block->last), TN_CALL_CLOSE_REGION, region));
    return TN_OK;
}

// A guard in the entry block would cut off the stack slots that follow it there.
static bool is_before_slot(const tn_op *op) {
    for (const tn_op *next = op; op->block == op->block->region->first && next; next = next->next)
        if (next->storage.place == TN_ON_STACK)
            return true;
    return false;
}

tn_status tn_run_lend(tn_pass *pass) {
    tn_function *function = pass->function;
    if (function->is_outline || function->module->areas != TN_AREAS_POOL ||
        tn_find_objection_to_slots(function))
        return TN_OK;
    bool can_have_results = function->traits.can_be_private && function->calls.is_called;
    bool has_work = can_have_results && function->has.sized_allocations;
    for (const tn_op *op = function->root; !has_work && (op = tn_walk_next(op));)
        has_work = tn_op_results(op);
    if (!has_work)
        return TN_OK;
    lender l = {pass};
    TN_TRY(tn_escape_find_with_results(function, &pass->scratch, &l.escape));
    for (uint32_t number = TN_FIRST_OBJECT; number < l.escape.objects.count; number++) {
        const tn_object *object = &l.escape.objects.items[number];
        if (object->allocation && object->data != number)
            TN_TRY(
                sort_object(&l, number, can_have_results && !is_before_slot(object->allocation)));
    }
    // Closing a region after such a call would make each one take stack.
    if (l.kept.count && tn_find_tail_call(function))
        l.kept.count = 0;
    const tn_op *recursion = NULL;
    if (l.kept.count)
        TN_TRY(tn_find_idle_recursion(function, &l.kept, &pass->scratch, &recursion));
    while (recursion && l.kept.count)
        TN_TRY(
            TN_REMARK(pass, TN_REASON_RECURSES_WITHOUT, l.kept.items[--l.kept.count], recursion));
    return rewrite(&l);
}
