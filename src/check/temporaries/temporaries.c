// Proves that stack slots can stand for heap allocations.
//
//     %p = call @allocate(%n)          %p = %n <= 1024 ? %slot : call @allocate(%n)
//     ...                        =>    ...
//     release %p                       if (%p != %slot) release %p
//
// First, on the old function: nothing can reach the object once the function has returned, and no
// callee frees it (escape.c). That also says which operations may be given the slot. Then the new
// code around each old operation is run on symbols (machine.c), once for each slot that it may be
// given and once for anything else, and paths.c judges what it did.
//
// A slot is either taken only when its own count says that it is free, or its allocation cannot run
// again while the last object is in use (overlap.c).
#include "check/temporaries/temporaries.h"

enum { STEPS_PER_OP = 1024, FREE_STEPS = 1 << 24 };

static tn_region *flow_region_of(const tn_block *block) {
    while (tn_kind_is_structured(block->region->owner->kind))
        block = block->region->owner->block;
    return block->region;
}

// ---- The old function

// Whether a loop around the allocation claims that its rounds use different addresses.
static tn_status needs_new_addresses(tn_flow *flow, const tn_op *allocation, bool *out) {
    TN_TRY(tn_flow_cycles(flow));
    uint32_t cycle = flow->cycle[flow->node_at[allocation->index]];
    for (uint32_t position = 0; cycle != TN_NONE && position < flow->position_count; position++) {
        const tn_op *op = flow->ops[position];
        *out |= op && !op->regions && op->storage.separates_rounds &&
                flow->cycle[flow->node_at[position]] == cycle;
    }
    for (const tn_op *op = allocation; op; op = tn_region_owner(op->block->region))
        *out |= op->storage.separates_rounds;
    return TN_OK;
}

static tn_status find_overlaps(tn_stack_proof *p) {
    const tn_rewrite *r = p->rewrite;
    tn_flow flow = {0};
    int64_t budget = FREE_STEPS + (int64_t)STEPS_PER_OP * r->function->op_count;
    tn_arena_mark start = tn_arena_save(r->arena);
    TN_EACH (moved, p->moved) {
        if (flow.region != flow_region_of(moved->op->block)) {
            tn_arena_rewind(r->arena, start);
            TN_TRY(tn_flow_build(r->function, flow_region_of(moved->op->block), r->arena, &flow));
        }
        if (tn_flow_has(&flow, moved->op))
            TN_TRY(needs_new_addresses(&flow, moved->op, &moved->needs_new_addresses));
        tn_arena_mark mark = tn_arena_save(r->arena);
        if (tn_flow_has(&flow, moved->op) && budget > 0)
            TN_TRY(tn_may_overlap(&p->escape, &flow, moved->op, &budget, &moved->may_overlap));
        tn_arena_rewind(r->arena, mark);
    }
    return budget > 0 ? TN_OK
                      : tn_check_give_up(r->checker, tn_op_position(r->function->root),
                                         "too many of its temporaries live for too long");
}

tn_status tn_prepare_temporaries(tn_rewrite *r, const tn_replay *replay, const tn_edit_log *log) {
    tn_stack_proof *p;
    TN_NEW(r->arena, p, 1);
    p->rewrite = r;
    r->prepared = p;
    tn_find_stack_use(r->checker, r->function);
    TN_TRY(tn_analyse_pointers(r->checker, r->function, &p->escape));
    if (!tn_is_undisputed(r))
        return TN_OK;
    TN_NEW(r->arena, p->of_op, r->function->op_count);
    TN_NEW(r->arena, p->of_object, p->escape.sets.objects.count);
    TN_RESERVE(r->arena, p->moved, log->edits.count);
    TN_EACH (edit, log->edits) {
        const tn_op *op = edit->kind == TN_EDIT_SLOT && edit->op ? replay->ops[edit->op->id] : NULL;
        if (!op || !op->storage.is_sized || p->of_op[op->id])
            continue;
        tn_moved_allocation *moved = p->of_op[op->id] = &p->moved.items[p->moved.count++];
        *moved = (tn_moved_allocation){op, .object = p->escape.object_of[op->results->id]};
        if (!tn_decode_allocation(op, &moved->allocation) || moved->object == TN_ELSEWHERE ||
            tn_fills_data(&op->role->shape) ||
            (op->results->owned && !op->role->counting->finalizers_hidden))
            return tn_refuse(r, op, "too little is known of this allocation to move it");
        const tn_pointer_rules *destructor = tn_rules_of(r->checker, moved->allocation.destructor);
        moved->has_destructor = destructor && !destructor->does_nothing;
        for (uint32_t i = 0; i < TN_CHECKED_ALIGNMENTS; i++)
            if (tn_may_reach(&p->escape, p->escape.aligned + i, moved->object))
                moved->allocation.align =
                    TN_MAX(moved->allocation.align, 1U << (TN_LEAST_CHECKED_ALIGN_LOG + i));
        p->of_object[moved->object] = moved;
    }
    return find_overlaps(p);
}

static tn_status check_object(const tn_stack_proof *p, const tn_moved_allocation *moved) {
    const tn_escape_proof *escape = &p->escape;
    bool has_work = moved->has_destructor;
    for (const tn_stand_in *s = moved->slots; s; s = s->next)
        has_work |= s->overflow || (s->count.base && s->count.base != s->slot);
    if (p->rewrite->function->traits.is_watched)
        return tn_refuse(p->rewrite, moved->op, "a sanitizer may report on this allocation");
    if (moved->needs_new_addresses)
        return tn_refuse(p->rewrite, moved->op, "the rounds of this loop may not share a slot");
    if (tn_may_reach(escape, escape->sets.escaped, moved->object))
        return tn_refuse(p->rewrite, moved->op, "this may be reached after its slot is gone");
    if (moved->op->results->owned
            ? has_work && tn_may_point_to(&escape->sets, escape->counted_by_callee, moved->object)
            : tn_may_reach(escape, escape->freed_by_callee, moved->object))
        return tn_refuse(p->rewrite, moved->op, "a callee may free this, or release it for good");
    return TN_OK;
}

static tn_status check_tail_call(tn_stack_proof *p, const tn_op *op) {
    uint32_t reached;
    if (op->exit.tail != TN_TAIL_ALLOWED || tn_is_erased(p->rewrite, op))
        return TN_OK;
    TN_TRY(tn_find_reachable(&p->escape, op, &reached));
    TN_EACH (moved, p->moved)
        if (tn_may_reach(&p->escape, reached, moved->object))
            return tn_refuse(p->rewrite, op, "this is still a tail call, but may reach a slot");
    return TN_OK;
}

// ---- The slots

// A slot must be made once for each run of the code on its stack.
static bool is_on_same_stack(const tn_op *slot, const tn_op *user) {
    const tn_module *module = user->function->module;
    const tn_stack_facts *stack = &module->models->of[module->format->id].stack;
    const tn_region *region = flow_region_of(user->block);
    while (region->owner != user->function->root &&
           tn_roles_find(&stack->shared_regions, tn_op_name(region->owner)))
        region = flow_region_of(region->owner->block);
    return slot->block == region->first &&
           (region->owner == user->function->root ||
            tn_roles_find(&stack->own_regions, tn_op_name(region->owner)));
}

static tn_status add_slot(tn_stack_proof *p, const tn_edit *edit) {
    const tn_rewrite *r = p->rewrite;
    bool is_old = edit->op && edit->op->id < r->old_op_count;
    tn_moved_allocation *moved = is_old ? p->of_op[edit->op->id] : NULL;
    tn_stand_in *s;
    if (!tn_is_area_slot(edit) && (moved ? !is_on_same_stack(edit->made, moved->op)
                                         : edit->made->block != r->function->root->regions->first))
        return tn_refuse(r, edit->made, "a slot must be made where its stack begins");
    if (!moved)
        return TN_OK;
    TN_NEW(r->arena, s, 1);
    *s = (tn_stand_in){moved->slots, edit, edit->made->results};
    moved->slots = p->of_slot[s->slot->id] = s;
    return moved->allocation.is_raw ? tn_machine_learn_numbers(&p->machine) : TN_OK;
}

// A slot keeps a count if the guard that takes it ends in a test of a loaded word.
static void find_count(tn_stack_proof *p, const tn_edit *guard) {
    const tn_rewrite *r = p->rewrite;
    const tn_value *slot = guard->values[1] ? tn_term_of(&p->machine, guard->values[1]).base : NULL;
    tn_stand_in *s = slot ? p->of_slot[slot->id] : NULL;
    const tn_edit *test = tn_maker_of(r, guard->values[0]);
    if (test && test->kind == TN_EDIT_COMPUTE && test->number == TN_AND)
        test = tn_maker_of(r, test->values[1]);
    const tn_edit *load =
        test && test->kind == TN_EDIT_COMPUTE ? tn_maker_of(r, test->values[0]) : NULL;
    if (!s || !load || load->kind != TN_EDIT_LOAD)
        return;
    tn_term count = tn_term_of(&p->machine, load->values[0]);
    if (count.base && (count.base == s->slot || !p->of_slot[count.base->id])) {
        s->count = count;
        p->of_slot[count.base->id] = s;
    }
}

// Takes out the code that marks each counted slot as free, before any old code can run that uses
// it.
static void find_setup(tn_stack_proof *p) {
    const tn_rewrite *r = p->rewrite;
    const tn_machine *m = &p->machine;
    const tn_value *begun = NULL;
    for (const tn_op *op = r->function->root->regions->first->first; op; op = op->next) {
        const tn_edit *edit = tn_change_of(r, op)->maker;
        if (edit ? edit->kind == TN_EDIT_LOAD : op->id < r->old_op_count && p->of_op[op->id])
            break;
        if (!edit || (!tn_edit_calls(edit, TN_CALL_BEGIN) && edit->kind != TN_EDIT_STORE))
            continue;
        bool stores = edit->kind == TN_EDIT_STORE;
        tn_term address = tn_term_of(m, edit->values[stores]);
        tn_stand_in *s = address.base ? p->of_slot[address.base->id] : NULL;
        if (!s || s->is_set_up || address.base != s->count.base)
            continue;
        if (stores)
            s->is_set_up = tn_same_term(address, s->count) &&
                           (address.base != s->slot || begun == s->slot) &&
                           tn_same_term(tn_term_of(m, edit->values[0]), (tn_term){NULL, TN_IDLE});
        begun = stores ? NULL : address.base;
        if (s->is_set_up || begun == s->slot)
            tn_code_unlink(m->codes[op->id]);
    }
}

// The same in an area: takes out the call for it, and the stores that follow it if it is granted.
static void find_area_setup(tn_stack_proof *p) {
    const tn_machine *m = &p->machine;
    tn_code *take = m->codes[p->take->made->id];
    for (tn_code *code = take->next; code->edit; code = code->next) {
        tn_edit_kind kind = code->edit->kind;
        if (kind == TN_EDIT_SLOT || kind == TN_EDIT_OFFSET || kind == TN_EDIT_COMPUTE)
            continue;
        const tn_edit *test = code->run ? tn_maker_of(p->rewrite, code->edit->values[0]) : NULL;
        const tn_code *inside = code->run ? code->run->next : NULL;
        if (!test || test->kind != TN_EDIT_COMPUTE || test->number != TN_IS_SAME ||
            test->values[1] || test->values[0] != p->take->made->results ||
            code->instead->next != code->instead || inside->next != code->run || !inside->edit ||
            inside->edit->kind != TN_EDIT_STORE)
            break;
        tn_term address = tn_term_of(m, inside->edit->values[1]);
        tn_stand_in *s = address.base ? p->of_slot[address.base->id] : NULL;
        if (!s || !tn_same_term(address, s->count) ||
            !tn_same_term(tn_term_of(m, inside->edit->values[0]), (tn_term){NULL, TN_IDLE}))
            break;
        s->is_set_up = true;
        tn_code_unlink(code);
    }
    tn_code_unlink(take);
}

// A retain gives its operand again, which a slot may have replaced by now.
static bool is_operand(const tn_rewrite *r, const tn_op *count, const tn_value *value) {
    const tn_value *operand = tn_op_input(count, 0);
    return tn_unmerged(r, value) == operand ||
           (tn_value_op(operand) && tn_change_of(r, operand->op)->replacement == value);
}

static tn_status read_edit(tn_stack_proof *p, const tn_edit *edit) {
    const tn_rewrite *r = p->rewrite;
    const tn_op *op = edit->kind == TN_EDIT_REPLACE ? tn_value_op(edit->values[0]) : edit->op;
    tn_moved_allocation *moved = op && op->id < r->old_op_count ? p->of_op[op->id] : NULL;
    bool is_allowed = true;
    if (edit->kind == TN_EDIT_SLOT)
        return add_slot(p, edit);
    if (tn_edit_calls(edit, TN_CALL_TAKE_AREA)) {
        if (p->take || edit->made->block != r->function->root->regions->first)
            return tn_refuse(r, edit->made, "an area must be taken once, on entry");
        p->take = edit;
    } else if (edit->kind == TN_EDIT_GUARD && moved) {
        moved->condition = moved->condition ? NULL : edit->values[0];
        find_count(p, edit);
    } else if (edit->kind == TN_EDIT_VIEW) {
        is_allowed = moved && p->of_slot[edit->values[0]->id] &&
                     p->of_slot[edit->values[0]->id]->made->op == op;
    } else if (edit->kind == TN_EDIT_REPLACE || (edit->kind == TN_EDIT_GUARD && edit->merge)) {
        is_allowed = op && (edit->merge || tn_is_erased(r, op)) &&
                     (!tn_op_is_count(op) || is_operand(r, op, edit->values[1]));
    } else if (edit->kind == TN_EDIT_SET_OPERAND) {
        is_allowed = (tn_is_made_by(r, op, TN_EDIT_COPY) && !tn_op_is_count(op)) ||
                     (op && op->storage.resizes && edit->number == 0);
    }
    return is_allowed ? TN_OK
                      : tn_refuse(r, op ? op : r->function->root, "this now has another operand");
}

// ---- The new code

// `moved` is of the allocation that `op` is, or whose slot it is given. Either may be NULL.
static tn_status check_case(tn_stack_proof *p, const tn_op *op, tn_moved_allocation *moved,
                            const tn_stand_in *slot) {
    tn_machine *m = &p->machine;
    m->target = slot ? slot->slot : NULL;
    do {
        TN_TRY(tn_machine_run(m, op));
        const char *problem = slot    ? tn_judge_slot_use(p, op, moved, slot)
                              : moved ? tn_judge_allocation(p, moved)
                                      : tn_judge_other(p, op);
        if (problem)
            TN_TRY(tn_refuse(p->rewrite, op, problem));
    } while (tn_machine_next(m) && tn_is_undisputed(p->rewrite));
    return TN_OK;
}

static tn_status check_op(tn_stack_proof *p, const tn_op *op) {
    tn_machine *m = &p->machine;
    const tn_use *managed = tn_managed_operand(op);
    bool may_be_other = !managed;
    m->pointer = managed ? managed->value : NULL;
    m->verdict = NULL;
    if (managed && m->pointer->kind == TN_VALUE_CONSTANT)
        may_be_other = !(m->pointer->flags & TN_VALUE_NULL);
    const tn_indices *places =
        managed ? tn_places_of(&p->escape.sets, m->pointer->id) : &(tn_indices){0};
    TN_EACH (place, *places) {
        tn_moved_allocation *moved = p->of_object[tn_object_at(*place)];
        may_be_other |= !moved || moved->may_use_heap;
        if (moved && !tn_families_agree(moved->op, op))
            return tn_refuse(p->rewrite, op, "this is of another family than the allocation");
        // A counted object is never freed outright.
        if (!moved || (moved->op->results->owned && managed->access == TN_ACCESS_FREE))
            continue;
        if (!moved->allocation.is_raw && !moved->slots->next &&
            tn_is_latest_result(m->pointer, moved->op))
            m->verdict = moved->condition;
        for (const tn_stand_in *s = moved->slots; s; s = s->next)
            TN_TRY(check_case(p, op, moved, s));
    }
    bool is_touched = m->rings[op->id] || tn_is_erased(p->rewrite, op) ||
                      (p->take && op->kind == TN_KIND_RETURN) ||
                      tn_change_of(p->rewrite, op)->is_given_another;
    return may_be_other && is_touched ? check_case(p, op, NULL, NULL) : TN_OK;
}

tn_status tn_check_temporaries(const tn_rewrite *r) {
    tn_stack_proof *p = r->prepared;
    TN_TRY(tn_machine_init(r, &p->machine));
    TN_NEW(r->arena, p->of_slot, r->function->value_count + TN_COUNT(p->machine.numbers));
    for (uint32_t i = 0; i < r->edit_count && tn_is_undisputed(r); i++)
        TN_TRY(read_edit(p, &r->edits[i]));
    if (tn_is_undisputed(r))
        (p->take ? find_area_setup : find_setup)(p);
    for (uint32_t i = 0; i < p->moved.count && tn_is_undisputed(r); i++) {
        TN_TRY(check_case(p, p->moved.items[i].op, &p->moved.items[i], NULL));
        TN_TRY(check_object(p, &p->moved.items[i]));
    }
    for (const tn_op *op = r->function->root; tn_is_undisputed(r) && (op = tn_walk_next(op));) {
        if (op->id >= r->old_op_count || p->of_op[op->id])
            continue;
        TN_TRY(check_op(p, op));
        TN_TRY(check_tail_call(p, op));
    }
    if (tn_is_undisputed(r))
        TN_TRY(tn_check_bound(p));
    return p->escape.sets.budget > 0 || !tn_is_undisputed(r)
               ? TN_OK
               : tn_check_give_up(r->checker, tn_op_position(r->function->root),
                                  "its pointers cannot be followed");
}
