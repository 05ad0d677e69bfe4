// Array constructors with arrays among their items, such as `[list, item]`.
//
// Flang starts a constructor's state, and then pushes each item. If it knows the final extent, it
// has allocated the result, and the state need only be the address of the next element. The runtime
// keeps another state, so the calls of one constructor are all expanded or all stay.
#include "copy.h"
#include "facts.h"
#include "routine.h"

static const char start_routine[] = "_FortranAInitArrayConstructorVector";
static const char push_routine[] = "_FortranAPushArrayConstructorValue";
static const char push_scalar_routine[] = "_FortranAPushArrayConstructorSimpleScalar";

enum { MAX_ITEMS = 64 }; // Each call looks at all the others.

static const char *decide_result(plan *start) {
    ir_value base = tn_facts_base(tn_facts_first_value(argument(start, 1)));
    if (!base || !tn_calls(base, "malloc"))
        return "the extent of the result is not known beforehand";
    facts result = tn_facts_of_value(tn_facts_first_value(argument(start, 1)));
    start->of = result.of;
    if (result.obstacle)
        return result.obstacle;
    return result.of.size && !result.of.owns ? NULL : "the items are text, or own storage";
}

static const char *decide(plan *todo) {
    ir_value state = argument(todo, 0);
    plan start = {0};
    int calls = 0;
    if (!LLVMIsAAllocaInst(state))
        return "the constructor's state is not known";
    for (LLVMUseRef use = LLVMGetFirstUse(state); use; use = LLVMGetNextUse(use)) {
        ir_value user = LLVMGetUser(use);
        if (++calls > MAX_ITEMS)
            return "the constructor has too many items";
        if (tn_calls(user, start_routine) && !start.call)
            start.call = user;
        else if (!tn_calls(user, push_routine) && !tn_calls(user, push_scalar_routine))
            return "the constructor's state is not known";
    }
    const char *obstacle = start.call ? decide_result(&start) : "the constructor has no start";
    for (LLVMUseRef use = LLVMGetFirstUse(state); use && !obstacle; use = LLVMGetNextUse(use)) {
        plan item = {.call = LLVMGetUser(use)};
        if (!tn_calls(item.call, push_routine))
            continue;
        obstacle = tn_plan_source(&item, 1);
        if (!obstacle && (item.of.code != start.of.code || item.of.type != start.of.type))
            obstacle = "an item has another type";
        if (item.call == todo->call)
            todo->from_rank = item.from_rank;
    }
    todo->of = start.of;
    return obstacle;
}

static ir_value expand_start(emitter *e, const plan *todo) {
    ir_value first = tn_emit_load(e, tn_emit_pointer_type(e), argument(todo, 1), AT_BASE);
    tn_emit_store(e, first, argument(todo, 0), 0);
    return NULL;
}

static ir_value expand_push(emitter *e, const plan *todo) {
    static const helper push = {"push", "inlinehint", tn_copy_apart, NULL};
    operands given = {.of = todo->of};
    if (tn_calls(todo->call, push_routine))
        given.from = tn_view_load(e, argument(todo, 1), todo->from_rank, todo->of);
    else
        given.from = (view){.base = argument(todo, 1), .size = tn_emit_number(e, todo->of.size)};
    ir_value next = tn_emit_load(e, tn_emit_pointer_type(e), argument(todo, 0), 0);
    given.to = tn_view_packed(e, next, given.from.size, &given.from);
    tn_helper_call(e, &push, &given);
    tn_emit_store(e, tn_emit_offset(e, next, tn_view_bytes(e, &given.to)), argument(todo, 0), 0);
    return NULL;
}

const routine tn_constructor_routines[] = {{start_routine, "ppipi", decide, expand_start},
                                           {push_routine, "pp", decide, expand_push},
                                           {push_scalar_routine, "pp", decide, expand_push},
                                           {0}};
