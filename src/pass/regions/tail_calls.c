// Keeps each tail call one, if it may be part of an endless chain. An owner gives its area back
// before such a call, or has none.
//
//     %region = alloca                      %region = alloca
//     ...                                   ...
//     tail call @next(%total)         =>    give the area back
//     ret                                   tail call @next(%total)
//                                           ret
//
// Why it is sound. The call is given no local object, and nothing else can lead to one. After it
// the function only returns.
//
// What such a call is given, as a tree is to the function that frees it, stays on the heap.
#include "pass/regions/regions.h"

// With one more, a call on x86-64 would pass an argument on the stack.
enum { MAX_WORDS_OF_TAIL_CALLER = 5 };

// A call that is given a part of its caller's frame is no tail call.
static bool is_given_slot(const tn_op *call) {
    for (uint32_t i = 0; i < call->operand_count; i++)
        if (tn_find_slot(tn_op_input(call, i)) && call->exit.tail == TN_TAIL_NONE)
            return true;
    return false;
}

// Nor is any call that may follow one which may keep such a part.
static bool may_keep_slot(const tn_op *op) {
    bool may_write = op->kind == TN_KIND_CALL && !op->role && op->effects & TN_EFFECT_RELEASE &&
                     (op->callee ? !op->callee->traits.is_leaf : op->flags & TN_OP_INDIRECT);
    for (uint32_t i = 0; may_write && i < op->operand_count; i++)
        if (op->operands[i].access == TN_ACCESS_ANY && tn_find_slot(tn_op_input(op, i)))
            return true;
    return false;
}

// By `id`: whether a path leads there from one of `work`, and is certain to stay.
static tn_status find_reached(const tn_function *function, tn_ops work, tn_arena *arena,
                              bool **out) {
    TN_NEW(arena, *out, function->op_count);
    while (work.count) {
        for (tn_op *op = TN_POP(work); op && !(*out)[op->id]; op = op->next) {
            (*out)[op->id] = true;
            if (op->kind == TN_KIND_PHI || (op->kind == TN_KIND_BRANCH && tn_may_be_decided(op)))
                continue;
            for (uint32_t i = 0; i < op->label_count; i++)
                TN_PUSH(arena, work, op->labels[i].value->block->first);
        }
    }
    return TN_OK;
}

// By `id`: whether an operation may run after a call that may keep a slot.
static tn_status find_exposed(const tn_function *function, tn_arena *arena, bool **out) {
    tn_ops entry = {0}, keepers = {0};
    bool *is_live;
    TN_PUSH(arena, entry, function->root->regions->first->first);
    TN_TRY(find_reached(function, entry, arena, &is_live));
    for (tn_op *op = function->root; (op = tn_walk_next(op));)
        if (is_live[op->id] && may_keep_slot(op))
            TN_PUSH(arena, keepers, op);
    return find_reached(function, keepers, arena, out);
}

// Whether each return gives a value, so that a call which gives none is no jump.
static bool always_gives_result(const tn_function *function) {
    for (const tn_op *op = function->root; (op = tn_walk_next(op));) {
        if (op->kind != TN_KIND_RETURN)
            continue;
        const tn_value *result = op->operand_count ? tn_op_input(op, 0) : NULL;
        if (!result || result->flags & TN_VALUE_UNDEFINED)
            return false;
        const tn_op *phi = tn_value_op(result);
        for (uint32_t i = 0; phi && phi->kind == TN_KIND_PHI && i < phi->operand_count; i++)
            if (tn_op_input(phi, i)->flags & TN_VALUE_UNDEFINED)
                return false;
    }
    return true;
}

static bool may_be_link_of_chain(const tn_planner *planner, const tn_op *op) {
    return op->kind == TN_KIND_CALL && tn_may_go_on(planner, op) && tn_is_in_tail_position(op) &&
           !is_given_slot(op);
}

bool tn_needs_its_registers(const tn_planner *planner, const tn_rules *rules) {
    const tn_value *parameters = rules->function->root->regions->first->arguments;
    uint64_t words = 0;
    for (uint32_t i = 0; i < rules->parameter_count; i++) {
        tn_layout layout = tn_type_of(rules->function, &parameters[i]).layout;
        words += tn_layout_is_known(layout) ? (layout.size + TN_WORD_BYTES - 1) / TN_WORD_BYTES
                                            : UINT32_MAX;
    }
    const tn_op *op = rules->function->root;
    while (words > MAX_WORDS_OF_TAIL_CALLER && (op = tn_walk_next(op)))
        if (may_be_link_of_chain(planner, op))
            return true;
    return false;
}

// The root's call `op` as the analysis has followed it, or NULL.
static const tn_context_call *find_followed(const tn_owner *o, const tn_op *op) {
    TN_ROW (number, o->calls_of, 0)
        if (o->contexts.calls.items[*number].site->op == op)
            return &o->contexts.calls.items[*number];
    return NULL;
}

static bool has_bounded_target(const tn_owner *o, const tn_context_call *call) {
    const tn_function *callee = o->contexts.list.items[call->callee].rules->function;
    return call->is_only_target && o->planner->stack[callee->index].is_bounded;
}

static bool is_given_local_object(const tn_contexts *all, const tn_site *call) {
    TN_EACH (argument, call->arguments) {
        TN_EACH (pointee, tn_variable_in(all, 0, *argument)->pointees) {
            const tn_context_object *object = &all->objects.items[pointee->object];
            if (object->site && object->fate == TN_FATE_LOCAL)
                return true;
        }
    }
    return false;
}

static const tn_site *find_last_call(const tn_owner *o, const tn_op *op) {
    TN_EACH (call, o->contexts.list.items[0].rules->last_calls)
        if (call->op == op)
            return call;
    return NULL;
}

tn_status tn_find_exits(tn_owner *o, const tn_op **obstacle) {
    const tn_function *root = o->contexts.list.items[0].rules->function;
    bool *is_exposed;
    TN_TRY(find_exposed(root, o->arena, &is_exposed));
    bool gives_result = always_gives_result(root);
    for (tn_op *op = root->root; (op = tn_walk_next(op));) {
        bool stays_a_call = is_exposed[op->id] || (gives_result && !op->result_count);
        if (!may_be_link_of_chain(o->planner, op) ||
            (stays_a_call && op->exit.tail == TN_TAIL_NONE))
            continue;
        const tn_context_call *followed = find_followed(o, op);
        if (followed && has_bounded_target(o, followed))
            continue;
        const tn_site *last = find_last_call(o, op);
        bool is_parting = last && is_given_local_object(&o->contexts, last);
        if (is_parting)
            TN_PUSH(o->arena, o->parting_calls, *last);
        if (!last || is_parting || (followed && o->of_context[followed->callee].is_told))
            *obstacle = op;
        else
            TN_PUSH(o->planner->pass->keep, o->exits, op);
    }
    return TN_OK;
}
