// A section that is passed where a contiguous array is expected: the test, the copy in and the
// copy out. Both copies are shallow.
#include "copy.h"
#include "facts.h"
#include "routine.h"

static const char copy_in_routine[] = "_FortranACopyInAssign";

static const char *decide_is_contiguous(plan *todo) { return tn_plan_rank(todo, 0); }

// The stride of a dimension with one element does not count, and an empty array is contiguous.
static ir_value expand_is_contiguous(emitter *e, const plan *todo) {
    view array = tn_view_load(e, argument(todo, 0), todo->from_rank, (element){0});
    view packed = tn_view_packed(e, array.base, array.size, &array);
    ir_value all = tn_emit_integer(e, 1, true);
    for (int i = 0; i < array.rank; i++) {
        ir_value is_single = COMPARE(e, EQ, array.extent[i], tn_emit_number(e, 1));
        ir_value is_packed = COMPARE(e, EQ, array.stride[i], packed.stride[i]);
        all = BINARY(e, And, all, BINARY(e, Or, is_single, is_packed));
    }
    return BINARY(e, Or, all, IS_NULL(e, tn_view_bytes(e, &array)));
}

// To a shallow copy, a derived type is only its bytes.
static const char *decide_copy_in(plan *todo) {
    const char *obstacle = tn_plan_source(todo, 1);
    todo->to_rank = todo->from_rank;
    todo->of.owns = false;
    todo->has_addendum = todo->of.type != NULL;
    todo->of.type = NULL;
    return obstacle || !is_text(todo->of) ? obstacle : "the runtime copies short strings faster";
}

static void build_copy_in(emitter *e, const operands *given) {
    view copy = tn_duplicate(e, given, given->from.size);
    tn_view_store(e, &copy, given->descriptor);
}

static ir_value expand_copy_in(emitter *e, const plan *todo) {
    static const helper copy_in = {"copy_in", "inlinehint", build_copy_in, NULL};
    operands given = located(todo);
    given.descriptor = argument(todo, 0);
    given.from = tn_view_load(e, argument(todo, 1), todo->from_rank, todo->of);
    tn_emit_move(e, given.descriptor, argument(todo, 1),
                 tn_emit_number(e, descriptor_bytes(todo->from_rank, todo->has_addendum)));
    tn_emit_store(e, tn_emit_integer(e, 8, ATTRIBUTE_ALLOCATABLE), given.descriptor, AT_ATTRIBUTE);
    tn_emit_store(e, tn_emit_integer(e, 8, todo->has_addendum ? EXTRA_ADDENDUM : 0),
                  given.descriptor, AT_EXTRA);
    tn_helper_call(e, &copy_in, &given);
    return NULL;
}

// The temporary's descriptor serves one argument, so this is expanded if its copy in is. At -O3
// Flang itself makes the copy in of an INTENT(IN) argument, with `malloc`, and leaves the free.
static const char *decide_copy_out(plan *todo) {
    ir_value temporary = argument(todo, 1);
    plan copy_in = {0};
    if (!LLVMIsAAllocaInst(temporary))
        return "the copy in is not known";
    for (LLVMUseRef use = LLVMGetFirstUse(temporary); use; use = LLVMGetNextUse(use)) {
        if (!tn_calls(LLVMGetUser(use), copy_in_routine))
            continue;
        if (copy_in.call)
            return "there are several copies in";
        copy_in.call = LLVMGetUser(use);
    }
    if (!copy_in.call && LLVMIsNull(argument(todo, 0)))
        return NULL;
    if (!copy_in.call || LLVMGetNumArgOperands(copy_in.call) != 4 ||
        argument(&copy_in, 0) != temporary ||
        (!LLVMIsNull(argument(todo, 0)) && !LLVMIsAAllocaInst(argument(todo, 0))))
        return "the copy in is not known";
    const char *obstacle = decide_copy_in(&copy_in);
    copy_in.call = todo->call;
    *todo = copy_in;
    return obstacle;
}

static ir_value expand_copy_out(emitter *e, const plan *todo) {
    static const helper copy_out = {"copy_out", "inlinehint", tn_copy_apart, NULL};
    operands given = {.of = todo->of};
    given.from = tn_view_load(e, argument(todo, 1), todo->from_rank, todo->of);
    if (!LLVMIsNull(argument(todo, 0))) { // It is null for INTENT(IN).
        given.to = tn_view_load(e, argument(todo, 0), todo->to_rank, todo->of);
        tn_helper_call(e, &copy_out, &given);
    }
    tn_emit_free(e, given.from.base);
    tn_emit_store(e, tn_emit_null(e), argument(todo, 1), AT_BASE);
    return NULL;
}

const routine tn_argument_routines[] = {
    {"_FortranAIsContiguous", "p", decide_is_contiguous, expand_is_contiguous},
    {copy_in_routine, "pppi", decide_copy_in, expand_copy_in},
    {"_FortranACopyOutAssign", "pppi", decide_copy_out, expand_copy_out},
    {0}};
