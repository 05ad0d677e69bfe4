// Proves that the new slots keep the bound on a thread's stack.
//
// Fixed slots: the function is marked never to be inlined. Either the slots of all that it may call
// are known and fit beside its own, or its own are so small that any frame may have them.
//
// Slots in an area: the function takes one area, on entry, of a size that the host allows. The
// slots lie inside it, aligned and apart. paths.c sees that no slot is touched when the area was
// refused, and that each return gives the area back once.
#include "check/temporaries/temporaries.h"

// ---- What a call of the function may add to the stack

static bool is_given_program_code(const tn_op *call) {
    for (uint32_t i = 0; i < call->operand_count; i++) {
        const tn_op *view = tn_value_op(tn_op_input(call, i));
        if (view && view->role && view->role->accesses.count && view->operand_count &&
            view->role->accesses.items[0] == TN_ACCESS_VIEW && !tn_use_is_view(view->operands))
            return true;
    }
    return false;
}

// Whether `op`, which calls no body that is seen, can run none of the program's code.
static bool is_leaf(const tn_op *op) {
    const tn_module *module = op->function->module;
    const tn_stack_facts *stack = &module->models->of[module->format->id].stack;
    const tn_use *managed = tn_managed_operand(op);
    if (op->kind == TN_KIND_RELEASE)
        return op->role->counting->finalizers_hidden;
    if (op->kind == TN_KIND_SUSPEND)
        return false;
    if (tn_op_makes_storage(op) || (managed && managed->access == TN_ACCESS_FREE) ||
        (op->kind != TN_KIND_CALL && !(op->effects & TN_EFFECT_OPAQUE)))
        return true;
    if (!op->callee)
        return op->kind != TN_KIND_CALL && tn_roles_find(&stack->leaf_operations, tn_op_name(op));
    return op->callee->state == TN_BODY_NONE && !is_given_program_code(op) &&
           (op->callee->traits.is_leaf || tn_roles_find(&stack->leaf_functions, op->callee->name));
}

void tn_find_stack_use(tn_checker *checker, const tn_function *function) {
    tn_stack_use use = {.is_known = !function->doubt && !function->traits.has_slots &&
                                    !function->was_given_slots};
    for (const tn_op *op = function->root; (op = tn_walk_next(op));) {
        const tn_function *callee = op->kind == TN_KIND_CALL ? op->callee : NULL;
        use.allocates |= op->storage.is_sized;
        if (!callee || callee->state == TN_BODY_NONE || tn_op_makes_storage(op)) {
            use.is_known &= is_leaf(op);
            continue;
        }
        // Another copy of the callee may be the one that runs, and may have been given other slots.
        tn_stack_use inner = checker->callees[callee->index].stack;
        use.is_known &= inner.is_known && callee != function && callee->traits.is_equivalent &&
                        (callee->traits.trusted || !inner.allocates);
        use.allocates |= inner.allocates;
        use.bytes = TN_MAX(use.bytes, inner.bytes);
    }
    checker->callees[function->index].stack = use;
}

// ---- The new slots

static tn_status check_area(const tn_stack_proof *p) {
    const tn_rewrite *r = p->rewrite;
    tn_areas areas = r->function->module->areas;
    uint32_t align = areas == TN_AREAS_POOL ? TN_POOL_AREA_ALIGN : TN_STACK_AREA_ALIGN;
    uint64_t end = 1; // No slot is at the area's own address, so none is ever null.
    if (!areas || (areas == TN_AREAS_STACK && p->take->constant > TN_MAX_STACK_AREA) ||
        r->function->has.kinds & 1U << TN_KIND_SUSPEND)
        return tn_refuse(r, p->take->made, "the function may not have such an area");
    for (const tn_edit *edit = r->edits; edit < r->edits + r->edit_count; edit++) {
        if (!tn_is_area_slot(edit))
            continue;
        tn_layout layout = edit->type.layout;
        bool fits = edit->values[0] == p->take->made->results && edit->number >= end &&
                    layout.align && align % layout.align == 0 && edit->number % layout.align == 0;
        end = (uint64_t)edit->number + layout.size;
        if (!fits || (int64_t)end > p->take->constant)
            return tn_refuse(r, edit->made, "this slot is not in a part of the area of its own");
    }
    return TN_OK;
}

tn_status tn_check_bound(const tn_stack_proof *p) {
    const tn_rewrite *r = p->rewrite;
    tn_stack_use *use = &r->checker->callees[r->function->index].stack;
    uint64_t bytes = 0;
    uint32_t limit = 0;
    const tn_op *last = NULL;
    for (const tn_edit *edit = r->edits; edit < r->edits + r->edit_count; edit++) {
        if (tn_is_area_slot(edit) && !p->take)
            return tn_refuse(r, edit->made, "this slot is not in a part of the area of its own");
        // A word for the new code's own use ends up in a register.
        if (edit->kind != TN_EDIT_SLOT || edit->values[0] ||
            (!edit->op && edit->type.layout.size <= TN_WORD_BYTES))
            continue;
        bytes += edit->type.layout.size;
        limit = TN_MAX(limit, edit->op && edit->op->role ? tn_fixed_bytes_for(edit->op->role) : 0);
        last = edit->made;
    }
    if (p->take)
        TN_TRY(check_area(p));
    if (!last)
        return TN_OK;
    if (!tn_change_of(r, r->function->root)->is_kept_call || r->function->traits.must_inline)
        return tn_refuse(r, last, "this slot may be inlined into a recursion");
    if (use->is_known ? use->bytes + bytes > limit : bytes > TN_SMALL_SLOT_BYTES)
        return tn_refuse(r, last, "with this slot, a thread's stack may grow past its bound");
    use->bytes += (uint32_t)bytes;
    return TN_OK;
}
