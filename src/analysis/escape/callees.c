// What a function does with the pointers that it is given, for its callers' escape analysis. Like
// Go's escape tags, it says for each parameter where that may flow.
#include "analysis/escape/points_to.h"
#include "analysis/summary.h"
#include "ir/format.h"

enum { MAX_STORES = 256 };

const tn_escape_summary *tn_op_escape_summary(const tn_op *op) {
    const tn_function *callee = op->kind == TN_KIND_CALL ? op->callee : NULL;
    const tn_escape_summary *summary =
        callee && callee->traits.is_equivalent ? callee->escapes : NULL;
    return summary && summary->parameter_count <= op->operand_count ? summary : NULL;
}

const tn_results_summary *tn_op_results(const tn_op *op) {
    return tn_op_escape_summary(op) && !op->label_count ? op->callee->results : NULL;
}

const tn_stack_facts *tn_stack_facts_of(const tn_function *function) {
    return &function->module->models->of[function->module->format->id].stack;
}

bool tn_is_leaf(const tn_function *function) {
    const tn_stack_facts *stack = tn_stack_facts_of(function);
    return function->traits.is_leaf || tn_roles_find(&stack->leaf_functions, function->name);
}

static bool frees(const tn_op *op) {
    return op->operand_count && op->operands->access == TN_ACCESS_FREE;
}

// A model's tests leave out the types that come with code of the program's, such as a finalizer.
static bool is_given_excluded_view(const tn_op *call) {
    for (uint32_t i = 0; i < call->operand_count; i++) {
        const tn_op *view = tn_value_op(tn_op_input(call, i));
        if (view && view->role && view->role->accesses.count && view->operand_count &&
            view->role->accesses.items[0] == TN_ACCESS_VIEW && !tn_use_is_view(view->operands))
            return true;
    }
    return false;
}

bool tn_may_call_back(const tn_op *op) {
    const tn_stack_facts *stack = tn_stack_facts_of(op->function);
    if (op->kind == TN_KIND_RELEASE)
        return !op->role->counting->finalizers_hidden;
    if (op->kind == TN_KIND_SUSPEND)
        return true;
    // A call's attributes do not count: a function without effects may still recurse.
    if ((op->kind != TN_KIND_CALL && !(op->effects & TN_EFFECT_OPAQUE)) || tn_op_makes_storage(op))
        return false;
    // The copy of an inline function that the linker picks may have other slots than this one.
    const tn_escape_summary *callee = tn_op_escape_summary(op);
    if (callee)
        return callee->may_call_back || (callee->allocates && !op->callee->traits.trusted);
    if (frees(op) && (op->kind != TN_KIND_CALL || !op->callee || op->callee->state == TN_BODY_NONE))
        return false;
    if (op->callee)
        return op->callee->state != TN_BODY_NONE || is_given_excluded_view(op) ||
               !tn_is_leaf(op->callee);
    return op->kind == TN_KIND_CALL || !tn_roles_find(&stack->leaf_operations, tn_op_name(op));
}

const tn_op *tn_find_call_back(const tn_function *function) {
    const tn_op *op = function->root;
    while ((op = tn_walk_next(op)) && !tn_may_call_back(op)) {
    }
    return op;
}

static tn_status add_facts(const tn_escape *escape, uint32_t number, tn_arena *keep,
                           tn_escape_summary *summary) {
    const tn_object *object = &escape->objects.items[number];
    const bool holds[] = {
        [TN_FACT_ESCAPES] = object->fate == TN_FATE_ESCAPES || object->is_resized,
        [TN_FACT_COUNTED] = object->is_counted,
        [TN_FACT_FREED] = object->is_freed,
        [TN_FACT_RETURNED] = tn_set_has(escape->returned, number),
        [TN_FACT_PUNNED] = object->is_punned,
        [TN_FACT_MEASURED] = object->is_measured,
        [TN_FACT_NUMERIC] = object->numeric_words,
        [TN_FACT_ALIGNED] = object->align,
    };
    for (tn_pointer_fact_kind kind = 0; kind < TN_COUNT(holds); kind++)
        if (holds[kind])
            TN_PUSH(keep, summary->facts,
                    (tn_pointer_fact){kind, object->parameter, object->level,
                                      .words = object->numeric_words, .align = object->align});
    bool is_written = false;
    TN_MEMBERS (member, escape, tn_contents(escape, number)) {
        const tn_object *held = &escape->objects.items[member];
        // What it holds from the start has no place.
        if (member < TN_FIRST_OBJECT || held->allocation) {
            is_written = true;
        } else if (*tn_place_in(escape, number, member)) {
            TN_PUSH(keep, summary->facts,
                    (tn_pointer_fact){TN_FACT_STORED, held->parameter, held->level,
                                      object->parameter, object->level,
                                      *tn_place_in(escape, number, member)});
        }
    }
    if (is_written)
        TN_PUSH(keep, summary->facts,
                (tn_pointer_fact){TN_FACT_WRITTEN, object->parameter, object->level});
    return TN_OK;
}

tn_status tn_escape_summarise(const tn_escape *escape, tn_arena *keep, tn_escape_summary **out) {
    const tn_function *function = escape->function;
    const tn_block *entry = function->root->regions->first;
    TN_NEW(keep, *out, 1);
    tn_escape_summary *summary = *out;
    summary->parameter_count = entry->argument_count;
    summary->may_call_back =
        function->traits.has_slots || function->was_given_slots || tn_find_call_back(function);
    summary->does_nothing = entry->first && entry->first->kind == TN_KIND_RETURN;
    for (const tn_op *op = function->root; (op = tn_walk_next(op));) {
        const tn_escape_summary *callee = tn_op_escape_summary(op);
        summary->allocates |= op->storage.is_sized || (callee && callee->allocates);
        summary->op_count += !tn_op_is_debug(op);
        summary->stack_bytes = TN_MAX(summary->stack_bytes, callee ? callee->stack_bytes : 0);
    }
    for (uint32_t number = TN_FIRST_OBJECT; number < escape->objects.count; number++) {
        const tn_object *object = &escape->objects.items[number];
        if (!object->allocation && summary->facts.count <= MAX_STORES)
            TN_TRY(add_facts(escape, number, keep, summary));
        summary->returns_new |= object->allocation && object->allocation->storage.is_sized &&
                                object->fate == TN_FATE_REACHES_CALLER;
    }
    bool gives_up = !escape->objects.count || summary->facts.count > MAX_STORES;
    summary->facts.count = gives_up ? 0 : summary->facts.count;
    for (uint32_t i = 0; i < entry->argument_count; i++)
        if (gives_up || tn_set_has(tn_targets(escape, &entry->arguments[i]), TN_OBJECT_OUTSIDE))
            TN_PUSH(keep, summary->facts, (tn_pointer_fact){TN_FACT_ESCAPES, i});
    return TN_OK;
}
