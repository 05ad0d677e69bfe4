// The start and the end of an object's life: ALLOCATE, DEALLOCATE, MOVE_ALLOC, default
// initialisation, and the deallocation of components. Flang itself expands the simplest cases of
// the first two.
#include "../bridge.h"
#include "copy.h"
#include "derived.h"
#include "errors.h"
#include "facts.h"
#include "routine.h"
#include "types.h"

static const char has_status[] = "the statement has STAT=";
static const char unknown_default[] = "the default value has a procedure or class(*) pointer";

// The values of STAT=.
enum { STATUS_NOT_ALLOCATED = 11, STATUS_ALREADY_ALLOCATED = 12, STATUS_NO_MEMORY = 19 };

static bool needs_initialising(element of) {
    return of.type && tn_type_needs_initialising(of.type);
}

static ir_value succeed(emitter *e) { return tn_emit_integer(e, 32, 0); }

static LLVMTypeRef status_type(emitter *e) { return LLVMInt32TypeInContext(e->llvm); }

static void return_status_if(emitter *e, ir_value condition, int status) {
    LLVMBasicBlockRef rest = tn_emit_if(e, condition);
    LLVMBuildRet(e->builder, tn_emit_integer(e, 32, status));
    tn_emit_end(e, rest);
}

// The argument `index` says whether there is a STAT=, and the next is the ERRMSG=.
static const char *decide_status(const plan *todo, unsigned index) {
    return LLVMIsAConstantInt(argument(todo, index)) && LLVMIsNull(argument(todo, index + 1))
               ? NULL
               : "the statement has ERRMSG=";
}

// ---- Initialisation and destruction

static const char *decide_destroy(plan *todo) { return tn_plan_source(todo, 0); }

static void build_destroy(emitter *e, const operands *given) {
    LLVMBasicBlockRef rest = tn_emit_if(e, IS_NOT_NULL(e, given->to.base));
    tn_derived_destroy(e, given->of, &given->to);
    tn_emit_end(e, rest);
}

static ir_value expand_destroy(emitter *e, const plan *todo) {
    static const helper destroy = {"destroy_if_present", "alwaysinline", build_destroy, NULL};
    if (!todo->of.owns)
        return NULL;
    view object = tn_view_load(e, argument(todo, 0), todo->from_rank, todo->of);
    tn_helper_call(e, &destroy, &(operands){.of = todo->of, .to = object});
    return NULL;
}

static const char *decide_initialise(plan *todo) {
    const char *obstacle = tn_plan_source(todo, 0);
    if (!obstacle && todo->of.type && !tn_type_can_initialise(todo->of.type))
        return unknown_default;
    return obstacle;
}

static ir_value expand_initialise(emitter *e, const plan *todo) {
    if (!needs_initialising(todo->of))
        return NULL;
    view object = tn_view_load(e, argument(todo, 0), todo->from_rank, todo->of);
    tn_derived_initialise(e, todo->of, &object);
    return NULL;
}

// ---- ALLOCATE

static const char *decide_set_bounds(plan *todo) {
    return LLVMIsAConstantInt(argument(todo, 1)) ? NULL : "the dimension is not known";
}

// The bounds of an allocated array stay, as the ALLOCATE is about to fail.
static void store_bound(emitter *e, ir_value value, ir_value descriptor, int64_t offset) {
    ir_value base = tn_emit_load(e, tn_emit_pointer_type(e), descriptor, AT_BASE);
    ir_value old = tn_emit_load_number(e, descriptor, offset);
    tn_emit_store(e, SELECT(e, IS_NULL(e, base), value, old), descriptor, offset);
}

static ir_value expand_set_bounds(emitter *e, const plan *todo) {
    ir_value descriptor = argument(todo, 0), lower = argument(todo, 2), upper = argument(todo, 3);
    int64_t at = dimension_at((int)LLVMConstIntGetSExtValue(argument(todo, 1)));
    ir_value has_elements = COMPARE(e, SGE, upper, lower), one = tn_emit_number(e, 1);
    ir_value extent = BINARY(e, Add, BINARY(e, Sub, upper, lower), one);
    store_bound(e, SELECT(e, has_elements, lower, one), descriptor, at + AT_LOWER);
    store_bound(e, SELECT(e, has_elements, extent, tn_emit_number(e, 0)), descriptor,
                at + AT_EXTENT);
    return NULL;
}

// For a type of fixed size, a mold gives only its bounds.
static const char *decide_apply_mold(plan *todo) {
    const char *obstacle = tn_plan_source(todo, 1);
    facts variable = tn_facts_of(todo->call, 0);
    if (obstacle || !variable.has_layout || variable.has_addendum || is_text(todo->of))
        return obstacle ? obstacle : "the mold may give a type or a length";
    return todo->from_rank <= variable.rank ? NULL : "the two sides differ in rank";
}

static ir_value expand_apply_mold(emitter *e, const plan *todo) {
    view mold = tn_view_load(e, argument(todo, 1), todo->from_rank, todo->of);
    for (int i = 0; i < mold.rank; i++) {
        store_bound(e, mold.lower[i], argument(todo, 0), dimension_at(i) + AT_LOWER);
        store_bound(e, mold.extent[i], argument(todo, 0), dimension_at(i) + AT_EXTENT);
    }
    return NULL;
}

// `to` is what the descriptor holds. A negative length of text counts as 0.
static view lay_out(emitter *e, const operands *given) {
    ir_value size = tn_emit_maximum(e, given->to.size, tn_emit_number(e, 0));
    return tn_view_packed(e, NULL, size, &given->to);
}

static view allocate(emitter *e, const operands *given) {
    tn_require_unallocated(e, given);
    view array = lay_out(e, given);
    array.base = tn_allocate(e, given, tn_view_bytes(e, &array));
    tn_view_store(e, &array, given->descriptor);
    return array;
}

static void build_allocate(emitter *e, const operands *given) {
    view array = allocate(e, given);
    if (needs_initialising(given->of))
        tn_derived_initialise(e, given->of, &array);
}

// A program may allocate only to learn whether it can, and LLVM takes an allocation that it erases
// to succeed. So a large request is first tried by calls that LLVM must leave.
static void fail_if_too_large(emitter *e, ir_value bytes) {
    enum { LARGE_BYTES = 1 << 26 };
    LLVMBasicBlockRef rest = tn_emit_if(e, COMPARE(e, UGT, bytes, tn_emit_number(e, LARGE_BYTES)));
    ir_value trial = tn_emit_call(e, "malloc", tn_emit_pointer_type(e), &bytes, 1);
    tn_emit_attributes(e, trial, "nobuiltin " TN_UNREPORTED);
    tn_emit_barrier(e, trial);
    return_status_if(e, IS_NULL(e, trial), STATUS_NO_MEMORY);
    tn_emit_attributes(e, tn_emit_call(e, "free", NULL, &trial, 1), "nobuiltin");
    tn_emit_end(e, rest);
}

static void build_try_allocate(emitter *e, const operands *given) {
    return_status_if(e, IS_NOT_NULL(e, given->to.base), STATUS_ALREADY_ALLOCATED);
    view array = lay_out(e, given);
    ir_value bytes = tn_view_bytes(e, &array);
    fail_if_too_large(e, bytes);
    array.base = tn_try_allocate(e, bytes);
    return_status_if(e, IS_NULL(e, array.base), STATUS_NO_MEMORY);
    tn_view_store(e, &array, given->descriptor);
    if (needs_initialising(given->of))
        tn_derived_initialise(e, given->of, &array);
    LLVMBuildRet(e->builder, succeed(e));
}

static operands with_variable(emitter *e, const plan *todo, int rank) {
    operands given = located(todo);
    given.descriptor = argument(todo, 0);
    given.to = tn_view_load(e, given.descriptor, rank, todo->of);
    return given;
}

static const char *decide_allocate(plan *todo) {
    if (!LLVMIsNull(argument(todo, 6)))
        return "the storage has a way of its own to be copied";
    return decide_status(todo, 2) ?: decide_initialise(todo);
}

static ir_value expand_allocate(emitter *e, const plan *todo) {
    static const helper plain = {"allocate", "inlinehint", build_allocate, NULL};
    static const helper tried = {"try_allocate", "inlinehint", build_try_allocate, status_type};
    operands given = with_variable(e, todo, todo->from_rank);
    if (!LLVMIsNull(argument(todo, 2)))
        return tn_helper_call(e, &tried, &given);
    tn_helper_call(e, &plain, &given);
    return succeed(e);
}

static const char *decide_allocate_source(plan *todo) {
    if (!LLVMIsNull(argument(todo, 2)))
        return has_status;
    const char *obstacle = tn_plan_source(todo, 1);
    facts to = tn_facts_of(todo->call, 0);
    if (obstacle || to.obstacle)
        return obstacle ? obstacle : to.obstacle;
    if (!to.has_layout || (todo->from_rank > 0 && todo->from_rank != to.rank))
        return "the rank is not known";
    if (to.has_addendum || todo->of.type)
        return "the variable may be polymorphic";
    if (is_text(todo->of) && todo->from_rank < to.rank)
        return "the source is one string for a whole array";
    todo->to_rank = to.rank;
    return NULL;
}

static void build_allocate_source(emitter *e, const operands *given) {
    view array = allocate(e, given);
    operands copy = tn_operands_with(given, &array, &given->from);
    tn_require_conforming_source(e, &copy);
    tn_copy_apart(e, &copy);
}

static ir_value expand_allocate_source(emitter *e, const plan *todo) {
    static const helper sourced = {"allocate_source", "inlinehint", build_allocate_source, NULL};
    operands given = with_variable(e, todo, todo->to_rank);
    given.from = tn_view_load(e, argument(todo, 1), todo->from_rank, todo->of);
    tn_helper_call(e, &sourced, &given);
    return succeed(e);
}

// ---- DEALLOCATE

static const char *decide_deallocate(plan *todo) {
    return decide_status(todo, 1) ?: tn_plan_source(todo, 0);
}

static void deallocate(emitter *e, const operands *given) {
    tn_release(e, given, &given->to);
    tn_emit_store(e, tn_emit_null(e), given->descriptor, AT_BASE);
}

static void build_deallocate(emitter *e, const operands *given) {
    tn_require_allocated(e, given);
    deallocate(e, given);
}

static void build_try_deallocate(emitter *e, const operands *given) {
    return_status_if(e, IS_NULL(e, given->to.base), STATUS_NOT_ALLOCATED);
    deallocate(e, given);
    LLVMBuildRet(e->builder, succeed(e));
}

static ir_value expand_deallocate(emitter *e, const plan *todo) {
    static const helper plain = {"deallocate", "inlinehint", build_deallocate, NULL};
    static const helper tried = {"try_deallocate", "inlinehint", build_try_deallocate, status_type};
    operands given = with_variable(e, todo, todo->from_rank);
    if (!LLVMIsNull(argument(todo, 1)))
        return tn_helper_call(e, &tried, &given);
    tn_helper_call(e, &plain, &given);
    return succeed(e);
}

// ---- MOVE_ALLOC

// Only the target's type matters: if that is not polymorphic, the source has the same.
static const char *decide_move(plan *todo) {
    facts to = tn_facts_of(todo->call, 0);
    if (!LLVMIsNull(argument(todo, 3)))
        return has_status;
    if (to.obstacle || !to.has_layout)
        return to.obstacle ?: "the rank is not known";
    if (to.has_addendum && !to.of.code)
        return "the variable may be polymorphic";
    todo->of = to.has_addendum ? to.of : (element){.code = CODE_BYTE, .size = 1};
    todo->to_rank = to.rank;
    return NULL;
}

// In place of its base, `from` has its descriptor. Flang tells LLVM that two variables never have
// the same storage, so no access may cross the move.
static void build_move(emitter *e, const operands *given) {
    ir_value source = given->from.base;
    ir_value moved = tn_emit_load(e, tn_emit_pointer_type(e), source, AT_BASE);
    LLVMBasicBlockRef rest = tn_emit_if(e, IS_NOT_NULL(e, given->to.base));
    tn_require_other_storage(e, given, moved);
    deallocate(e, given);
    tn_emit_end(e, rest);
    rest = tn_emit_if(e, IS_NOT_NULL(e, moved));
    int64_t bytes = dimension_at(given->to.rank) + (given->of.type ? TYPE_BYTES : 0);
    tn_emit_move(e, given->descriptor, source, tn_emit_number(e, bytes));
    tn_emit_store(e, tn_emit_null(e), source, AT_BASE);
    tn_emit_barrier(e, moved);
    tn_emit_end(e, rest);
}

static ir_value expand_move(emitter *e, const plan *todo) {
    static const helper move = {"move_alloc", "inlinehint", build_move, NULL};
    operands given = with_variable(e, todo, todo->to_rank);
    given.from.base = argument(todo, 1);
    tn_helper_call(e, &move, &given);
    return succeed(e);
}

const routine tn_lifetime_routines[] = {
    {"_FortranADestroy", "p", decide_destroy, expand_destroy},
    {"_FortranADestroyWithoutFinalization", "p", decide_destroy, expand_destroy},
    {"_FortranAInitialize", "ppi", decide_initialise, expand_initialise},
    {"_FortranAAllocatableSetBounds", "piii", decide_set_bounds, expand_set_bounds},
    {"_FortranAAllocatableApplyMold", "ppi", decide_apply_mold, expand_apply_mold},
    {"_FortranAAllocatableAllocate", "ppippip", decide_allocate, expand_allocate},
    {"_FortranAAllocatableAllocateSource", "ppippi", decide_allocate_source,
     expand_allocate_source},
    {"_FortranAAllocatableDeallocate", "pippi", decide_deallocate, expand_deallocate},
    {"_FortranAMoveAlloc", "pppippi", decide_move, expand_move},
    {0}};
