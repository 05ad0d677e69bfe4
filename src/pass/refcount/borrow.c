// The borrow pass: a parameter that comes with a reference, and is only read, becomes borrowed. Its
// release moves to the callers, where it often meets a retain.
//
//     @size(%tree):                       @size.borrowing(%tree):
//       %left = load %tree                  %left = load %tree
//       retain %left               =>       %n = call @size.borrowing(%left)
//       release %tree                       ...
//       %n = call @size(%left)
//       ...
//
// The old name goes to a thunk (ir/borrowing.h), whose code lend.c then puts in each caller.
//
// To the refcount pass's solver, such a parameter is held by the caller, and has a spare reference
// besides: its deficit may be 1 from the start. It is borrowed if the solver takes up that offer on
// every path. Functions that call each other are first tried on copies, with all their candidates
// supposed to be borrowed, and again without those that fail.
//
// Why it is sound. The caller now gives up the reference that the callee did, so only the time of
// that release changes, and late_release.c shows that nothing can tell. The rest is a rewrite by
// `refcount`. Each path loses a release for the one that its caller gains. No release is left after
// a recursive call, so a tail call stays one.
//
// What it costs. A walk over the uses of each owned parameter. Where one is only read, the work of
// `refcount` a bounded number of times.
#include "pass/refcount/borrow.h"
#include "analysis/escape/routes.h"
#include "format/writer.h"

enum { MAX_GROUP = 32, MAX_ROUNDS = 6 };

typedef struct found_release {
    const tn_op *op;
    uint32_t place; // In a walk, which also finds it in a copy.
} found_release;

typedef struct member {
    tn_function *function;
    tn_function *subject; // What is being planned for: the function, or a copy of it.
    uint32_t chosen;      // A bit for each parameter that is still a candidate,
    uint32_t nullable;    // and for each whose release must skip null.
    found_release
        releases[TN_MAX_BORROWED]; // By candidate: one like that which callers are to make.
    tn_plan plan;
    bool has_plan;
} member;

typedef struct borrower {
    tn_pass *pass;
    TN_VEC(member) members;
    tn_functions subjects;
    bool is_recursive;
    bool has_changed; // The choice has, in this round.
} borrower;

#define EACH_BIT(bit, mask)                                                                        \
    for (uint32_t bit = 0; (bit) < TN_MAX_BORROWED; (bit)++)                                       \
        if ((mask) >> (bit) & 1)

static tn_value *parameter_of(const tn_function *function, uint32_t number) {
    return &function->root->regions->first->arguments[number];
}

static tn_op *op_at(const tn_function *function, uint32_t place) {
    tn_op *op = function->root;
    while (place-- > 0)
        op = tn_walk_next(op);
    return op;
}

static member *member_for(const borrower *b, const tn_function *callee) {
    TN_EACH (m, b->members)
        if (callee && callee->state != TN_BODY_NONE && callee->index == m->function->index)
            return m;
    return NULL;
}

static tn_status refuse(borrower *b, member *m, uint32_t number, tn_objection why) {
    tn_pass *pass = b->pass;
    tn_text message;
    bool was_chosen = m->chosen >> number & 1;
    m->chosen &= ~(1U << number);
    b->has_changed |= was_chosen;
    if (!was_chosen || !(pass->options->remarks & TN_REMARK_MISSED))
        return TN_OK;
    pass->function = m->function;
    TN_TRY(tn_arena_print(pass->keep, &message, "%%%.*s stays owned: %s",
                          TN_SHOW(parameter_of(m->function, number)->name), why.reason));
    return tn_pass_remark(pass, TN_REMARK_MISSED, m->function->text.data,
                          why.cause ? tn_op_position(why.cause) : NULL, message.data);
}

// ---- Candidates

static bool may_change_signature(const tn_function *function) {
    const tn_function_traits *traits = &function->traits;
    return traits->trusted && !function->doubt && !function->rigid && !function->role &&
           !traits->borrowed && !traits->result_parameter && !traits->is_unoptimised &&
           !traits->keeps_heap && !traits->keeps_names &&
           !(function->kinds & 1U << TN_KIND_SUSPEND);
}

static bool is_owned(const tn_value *parameter, const tn_counting *runtime) {
    if (parameter->flags & (TN_VALUE_LENT | TN_VALUE_PINNED))
        return false;
    return parameter->flags & TN_VALUE_OWN_CONVENTION ? parameter->owned
                                                      : tn_policy_for(runtime).parameters_are_owned;
}

static const tn_op *first_release(const tn_function *function) {
    const tn_op *op = function->kinds & 1U << TN_KIND_RELEASE ? function->root : NULL;
    while (op && op->kind != TN_KIND_RELEASE)
        op = tn_walk_next(op);
    return op;
}

// Whether `op` chooses between the parameter and something that is loaded, as a list's cursor does.
static bool is_cursor(const tn_op *op) {
    for (uint32_t i = 0; op->kind == TN_KIND_PHI && i < op->operand_count; i++) {
        const tn_op *maker = tn_value_op(tn_op_input(op, i));
        if (maker && maker->operand_count && !maker->results->owned && maker->kind != TN_KIND_PHI)
            return true;
    }
    return false;
}

// A quick look at the uses, which spares most functions a plan. Unless a caller has a retain that
// the release might cancel, only a loop that walks on from the parameter has anything to gain.
static bool may_gain(const borrower *b, const tn_function *function, const tn_counting *runtime,
                     const tn_trail *trail) {
    bool has_gain = function->calls.callers_retain;
    TN_EACH (use, trail->uses) {
        const tn_op *op = (*use)->owner;
        has_gain |= is_cursor(op);
        tn_mode mode = tn_operand_mode(op, (uint32_t)tn_use_index(*use));
        bool is_lent = mode <= TN_MODE_BORROW ||
                       (mode == TN_MODE_ARGUMENT && tn_policy_for(runtime).calls_borrow);
        if (!is_lent && !tn_op_is_count(op) && !member_for(b, op->callee))
            return false;
    }
    return has_gain && trail->uses.count;
}

// A release of the parameter. One that is only passed on to a recursive call has none, and makes do
// with a release that is spelled for its type.
static found_release find_release(const borrower *b, const tn_function *function,
                                  const tn_trail *trail) {
    const tn_value *parameter = trail->values.items[0];
    found_release found = {0};
    uint32_t place = 0;
    for (const tn_op *op = function->root; op; op = tn_walk_next(op), place++) {
        if (op->kind != TN_KIND_RELEASE || op->amount != 1 || op->label_count)
            continue;
        const tn_value *operand = tn_op_input(op, 0);
        if (tn_trail_has(trail, operand) && tn_can_count(op, parameter))
            return (found_release){op, place};
        if (!found.op && b->is_recursive && parameter->type.size &&
            tn_text_equal(operand->type, parameter->type))
            found = (found_release){op, place};
    }
    return found;
}

static tn_status is_name_free(const tn_function *function, tn_arena *arena, bool *out) {
    tn_text name;
    TN_TRY(tn_arena_print(arena, &name, "%.*s" TN_BORROWING_SUFFIX, TN_SHOW(function->name)));
    *out = !tn_find_callee(function, name);
    return TN_OK;
}

static tn_status find_candidates(borrower *b, member *m) {
    tn_function *function = m->function;
    const tn_op *release = may_change_signature(function) ? first_release(function) : NULL;
    uint32_t count = release ? function->root->regions->first->argument_count : 0;
    tn_trail trail = {0};
    for (uint32_t i = 0; i < count && i < TN_MAX_BORROWED; i++) {
        const tn_value *parameter = parameter_of(function, i);
        bool is_free;
        if (!is_owned(parameter, release->role->counting))
            continue;
        if (!trail.arena)
            TN_TRY(tn_trail_make(function, &b->pass->scratch, &trail));
        TN_TRY(tn_follow(&trail, parameter, TN_TO_CAST | TN_TO_CHOICE));
        if (may_gain(b, function, release->role->counting, &trail))
            m->releases[i] = find_release(b, function, &trail);
        if (!m->releases[i].op)
            continue;
        m->chosen |= 1U << i;
        TN_TRY(is_name_free(function, &b->pass->scratch, &is_free));
        if (!is_free || !tn_can_borrow(function, parameter))
            TN_TRY(refuse(b, m, i, (tn_objection){"no thunk can be made for its function"}));
    }
    return TN_OK;
}

// ---- Editing the functions, or their copies

static tn_status choose_subjects(borrower *b, bool copies) {
    b->subjects = (tn_functions){0};
    TN_EACH (m, b->members) {
        m->subject = m->function;
        if (copies) {
            TN_TRY(tn_function_copy(m->function, &b->pass->scratch, &b->pass->error, &m->subject));
            TN_NEW(&b->pass->scratch, m->subject->log, 1);
            m->subject->log->arena = &b->pass->scratch;
        }
        TN_PUSH(&b->pass->scratch, b->subjects, m->subject);
    }
    TN_EACH (m, b->members)
        for (tn_op *op = m->subject->root; copies && (op = tn_walk_next(op));)
            if (member_for(b, op->callee))
                op->callee = member_for(b, op->callee)->subject;
    return TN_OK;
}

static tn_status change_signatures(borrower *b, bool is_real) {
    TN_EACH (m, b->members)
        EACH_BIT (i, m->chosen)
            TN_TRY(tn_edit_borrow(parameter_of(m->subject, i),
                                  op_at(m->subject, m->releases[i].place), m->nullable >> i & 1));
    TN_EACH (m, b->members) {
        b->pass->function = m->subject;
        if (b->is_recursive)
            TN_TRY(tn_lend_arguments(b->pass, m->subject, is_real));
    }
    return TN_OK;
}

// ---- Planning

static const tn_root *root_for(const member *m, uint32_t number) {
    const tn_value *parameter = parameter_of(m->subject, number);
    uint32_t root = m->has_plan ? m->plan.root_of[parameter->index] : TN_NONE;
    return root == TN_NONE ? NULL : &m->plan.roots.items[root];
}

static tn_status examine_parameter(borrower *b, member *m, uint32_t number) {
    const tn_plan *plan = &m->plan;
    const tn_root *root = root_for(m, number);
    if (!root)
        return refuse(b, m, number, (tn_objection){"its counts cannot be followed"});
    const tn_web *web = &plan->webs.items[root->web];
    const tn_op *like = m->releases[number].op;
    tn_objection why;
    TN_TRY(tn_find_objection(&m->plan, root, b->is_recursive, &why));
    bool may_be_null = false;
    for (uint32_t s = web->first_step; s < web->end_step; s++)
        may_be_null |= plan->steps.items[s].is_null;
    if (!why.reason &&
        (!web->release || web->release->role != like->role ||
         (web->release->flags ^ like->flags) & TN_OP_PRECISE ||
         (may_be_null &&
          tn_type_of(m->subject, parameter_of(m->subject, number)).kind != TN_TYPE_POINTER)))
        why = (tn_objection){"its counts cannot be followed"};
    // Only copies have been edited by now.
    b->has_changed |= b->is_recursive && may_be_null && !(m->nullable >> number & 1);
    m->nullable |= (uint32_t)may_be_null << number;
    return why.reason ? refuse(b, m, number, why) : TN_OK;
}

static bool may_fail_and_leak(const tn_plan *plan) {
    for (uint32_t i = 0; plan->policy.failures_leak && i < plan->flow.position_count; i++)
        if (plan->flow.ops[i] && plan->flow.ops[i]->flags & TN_OP_FAILS)
            return true;
    return false;
}

static tn_status plan_member(borrower *b, member *m) {
    b->pass->function = m->subject;
    TN_TRY(tn_start_only_plan(b->pass, &m->plan, &m->has_plan));
    m->has_plan = m->has_plan && !may_fail_and_leak(&m->plan);
    m->plan.spare = m->chosen;
    if (m->has_plan)
        TN_TRY(tn_find_references(&m->plan));
    EACH_BIT (i, m->plan.spare)
        TN_TRY(examine_parameter(b, m, i));
    return m->has_plan && !b->has_changed ? tn_choose_deficits(&m->plan) : TN_OK;
}

static bool leaves_release(const member *m) {
    return m->has_plan ? tn_plan_leaves_release(&m->plan) : first_release(m->subject) != NULL;
}

// As in `refcount`, functions that call each other are first supposed to release nothing.
static tn_status plan_members(borrower *b) {
    tn_pass *pass = b->pass;
    for (bool is_optimistic = b->is_recursive, is_wrong = true; is_wrong; is_optimistic = false) {
        is_wrong = false;
        if (b->is_recursive)
            TN_TRY(tn_summarise(&b->subjects, true, is_optimistic, b->subjects.items[0]->keep,
                                &pass->scratch));
        TN_EACH (m, b->members) {
            TN_TRY(plan_member(b, m));
            is_wrong |= is_optimistic && !b->has_changed && leaves_release(m);
        }
    }
    return TN_OK;
}

// ---- What the plans must achieve

static tn_status refuse_all(borrower *b, member *m, tn_objection why) {
    EACH_BIT (i, m->chosen)
        TN_TRY(refuse(b, m, i, why));
    return TN_OK;
}

static bool is_kept(const member *m, const tn_op *release) {
    if (!m->has_plan)
        return true;
    const tn_plan *plan = &m->plan;
    uint32_t number = plan->root_of[plan->identity.root[tn_op_input(release, 0)->index]];
    const tn_root *root = number == TN_NONE ? NULL : &plan->roots.items[number];
    for (uint32_t s = root ? root->first_step : 0; root && s < root->end_step; s++)
        if (plan->steps.items[s].kind == TN_STEP_COUNT &&
            plan->steps.items[s].position == release->index)
            return plan->steps.items[s].delta != 0;
    return root != NULL;
}

// A release after a recursive call would make a tail call take stack.
static tn_status check_calls(borrower *b, const member *m) {
    for (const tn_op *op = m->subject->root; (op = tn_walk_next(op));) {
        member *callee = member_for(b, op->callee);
        if (callee && op->callee->borrowing)
            TN_TRY(refuse_all(b, callee, (tn_objection){"no release can follow the call", op}));
    }
    TN_EACH (edit, m->subject->log->edits)
        if (edit->kind == TN_EDIT_RELEASE && is_kept(m, edit->made))
            TN_TRY(refuse(
                b, member_for(b, edit->op->callee), edit->number,
                (tn_objection){"a release would have to follow the recursive call", edit->op}));
    return TN_OK;
}

static tn_status check_plans(borrower *b) {
    TN_EACH (m, b->members) {
        EACH_BIT (i, m->chosen)
            if (m->plan.points.items[root_for(m, i)->first_point].acquired)
                TN_TRY(refuse(b, m, i, (tn_objection){"not every path has a release to spare"}));
        if (m->subject != m->function)
            TN_TRY(check_calls(b, m));
    }
    return TN_OK;
}

static bool has_candidate(const borrower *b) {
    TN_EACH (m, b->members)
        if (m->chosen)
            return true;
    return false;
}

// Leaves `has_changed` set if the choice does not settle.
static tn_status settle(borrower *b) {
    tn_arena_mark mark = tn_arena_save(&b->pass->scratch);
    b->has_changed = true;
    for (int round = 0; round < MAX_ROUNDS && b->has_changed && has_candidate(b); round++) {
        tn_arena_rewind(&b->pass->scratch, mark);
        b->has_changed = false;
        TN_TRY(choose_subjects(b, b->is_recursive));
        if (b->is_recursive)
            TN_TRY(change_signatures(b, false));
        TN_TRY(plan_members(b));
        if (!b->has_changed)
            TN_TRY(check_plans(b));
    }
    return TN_OK;
}

// ---- The pass

static tn_status carry_out(tn_pass *pass, member *m) {
    uint64_t kept = pass->counters[TN_COUNTS_KEPT]; // `refcount` will count them.
    pass->function = m->function;
    EACH_BIT (i, m->chosen) {
        tn_text message;
        pass->counters[TN_PARAMETERS_BORROWED]++;
        pass->counters[TN_RELEASES_INSERTED]++; // The thunk's.
        TN_TRY(tn_arena_print(pass->keep, &message, "%%%.*s is now borrowed: callers release it",
                              TN_SHOW(parameter_of(m->function, i)->name)));
        TN_TRY(tn_pass_remark(pass, TN_REMARK_PASSED, m->function->text.data, NULL, message.data));
    }
    if (m->has_plan)
        TN_TRY(tn_carry_out(&m->plan));
    pass->counters[TN_COUNTS_KEPT] = kept;
    return TN_OK;
}

tn_status tn_run_borrow(tn_pass *pass, const tn_functions *group, bool is_recursive) {
    borrower b = {pass, .is_recursive = is_recursive};
    TN_EACH (function, *group) {
        pass->function = *function;
        if ((*function)->calls.calls_thunks)
            TN_TRY(tn_lend_arguments(pass, *function, true));
    }
    if (group->count > MAX_GROUP || group->items[0]->is_outline)
        return TN_OK;
    TN_RESERVE(&pass->scratch, b.members, group->count);
    TN_EACH (function, *group) {
        if ((*function)->doubt || (*function)->borrowing)
            return TN_OK;
        TN_PUSH(&pass->scratch, b.members, (member){*function});
    }
    TN_EACH (m, b.members)
        TN_TRY(find_candidates(&b, m));
    TN_TRY(settle(&b));
    if (b.has_changed)
        return TN_OK;
    TN_TRY(choose_subjects(&b, false));
    TN_TRY(change_signatures(&b, true));
    if (is_recursive) {
        TN_TRY(plan_members(&b));
        if (!b.has_changed)
            TN_TRY(check_plans(&b));
    }
    if (b.has_changed)
        return TN_FAIL(&pass->error, TN_ERROR_INVALID, group->items[0]->text.data,
                       "this function does not read back as it was written");
    TN_EACH (m, b.members)
        TN_TRY(carry_out(pass, m));
    return TN_OK;
}
