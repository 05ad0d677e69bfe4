// Intrinsic assignment: `to = from`, with reallocation if `to` is an allocatable.
//
// Flang converts the right side to the type of the left, and has another routine for a polymorphic
// variable. So what is known of either side's type holds for both.
#include "copy.h"
#include "derived.h"
#include "errors.h"
#include "facts.h"
#include "routine.h"

#include <string.h>

static const char temporary_routine[] = "_FortranAAssignTemporary";
static const char explicit_length_routine[] = "_FortranAAssignExplicitLengthCharacter";

// ---- Helpers

static void build_assign(emitter *e, const operands *given) {
    tn_require_assignable(e, given);
    tn_copy(e, given);
}

static const helper assign = {"assign", "inlinehint", build_assign, NULL};

// The lower bound of an empty dimension is 1.
static void install(emitter *e, view array, ir_value descriptor) {
    for (int i = 0; i < array.rank; i++) {
        ir_value has_elements = COMPARE(e, SGT, array.extent[i], tn_emit_number(e, 0));
        array.lower[i] = SELECT(e, has_elements, array.lower[i], tn_emit_number(e, 1));
    }
    tn_view_store(e, &array, descriptor);
}

static void release_if(emitter *e, const operands *given, ir_value condition) {
    LLVMBasicBlockRef rest = tn_emit_if(e, condition);
    tn_release(e, given, &given->to);
    tn_emit_end(e, rest);
}

// Gives the allocatable new storage, for elements of `size` bytes. The old storage goes first,
// unless the source lies in it, as in `a = a(2:)`.
static void reallocate(emitter *e, const operands *given, ir_value size) {
    const view *old = &given->to;
    ir_value is_allocated = IS_NOT_NULL(e, old->base), no = tn_emit_integer(e, 1, false);
    ir_value end = tn_emit_offset(e, old->base, tn_view_bytes(e, old));
    ir_value starts_inside = COMPARE(e, UGE, given->from.base, old->base);
    ir_value is_inside = BINARY(e, And, starts_inside, COMPARE(e, ULT, given->from.base, end));
    release_if(e, given, SELECT(e, is_allocated, NOT(e, is_inside), no));
    view copy = tn_duplicate(e, given, size);
    release_if(e, given, SELECT(e, is_allocated, is_inside, no));
    install(e, copy, given->descriptor);
}

static ir_value is_unfit(emitter *e, const operands *given, ir_value size) {
    ir_value fits = BINARY(e, And, tn_view_same_extents(e, &given->to, &given->from),
                           COMPARE(e, EQ, given->to.size, size));
    return SELECT(e, IS_NULL(e, given->to.base), tn_emit_integer(e, 1, true), NOT(e, fits));
}

static void assign_variable(emitter *e, const operands *outer, bool keeps_length) {
    operands given = *outer;
    given.to = tn_view_load(e, given.descriptor, given.from.rank, given.of);
    ir_value size = keeps_length ? given.to.size : given.from.size;
    ir_value is_allocatable = tn_descriptor_is_allocatable(e, given.descriptor);
    LLVMBasicBlockRef rest =
        tn_emit_if(e, BINARY(e, And, is_allocatable, is_unfit(e, &given, size)));
    reallocate(e, &given, size);
    rest = tn_emit_else(e, rest);
    given.descriptor = NULL;
    build_assign(e, &given);
    tn_emit_end(e, rest);
}

static void build_assign_variable(emitter *e, const operands *given) {
    assign_variable(e, given, false);
}

static void build_assign_keeping_length(emitter *e, const operands *given) {
    assign_variable(e, given, true);
}

// The usual case is simpler: the target is an allocatable, and the source is no part of it.
static void build_assign_apart(emitter *e, const operands *outer) {
    operands given = *outer;
    given.to = tn_view_load(e, given.descriptor, given.from.rank, given.of);
    LLVMBasicBlockRef rest = tn_emit_if(e, is_unfit(e, &given, given.from.size));
    release_if(e, &given, IS_NOT_NULL(e, given.to.base));
    install(e, tn_new_like(e, &given, given.from.size), given.descriptor);
    tn_emit_end(e, rest);
    ir_value base = tn_emit_load(e, tn_emit_pointer_type(e), given.descriptor, AT_BASE);
    given.to = tn_view_packed(e, base, given.from.size, &given.from);
    tn_copy_apart(e, &given);
}

static const helper apart = {"assign_apart", "inlinehint", build_assign_apart, NULL};
static const helper variable = {"assign_variable", "inlinehint", build_assign_variable, NULL};
static const helper keeping_length = {"assign_keeping_length", "inlinehint",
                                      build_assign_keeping_length, NULL};

// The source is a packed temporary that dies here, so an unallocated target takes its storage.
static void build_take_over(emitter *e, const operands *given) {
    ir_value base = tn_emit_load(e, tn_emit_pointer_type(e), given->descriptor, AT_BASE);

    LLVMBasicBlockRef rest =
        tn_emit_if(e, BINARY(e, And, IS_NULL(e, base), tn_view_is_packed(e, &given->from)));
    install(e, given->from, given->descriptor);
    rest = tn_emit_else(e, rest);
    tn_emit_attributes(e, tn_helper_call(e, &apart, given), "noinline");
    tn_emit_free(e, given->from.base);
    tn_emit_end(e, rest);
}

// ---- Taking over a temporary

static bool only_accesses(ir_value address, ir_value user, int depth);

static bool all_only_access(ir_value address, int depth) {
    for (LLVMUseRef use = LLVMGetFirstUse(address); use; use = LLVMGetNextUse(use))
        if (!only_accesses(address, LLVMGetUser(use), depth))
            return false;
    return true;
}

static bool only_accesses(ir_value address, ir_value user, int depth) {
    enum { MAX_DEPTH = 4 };
    if (LLVMIsAGetElementPtrInst(user))
        return depth < MAX_DEPTH && all_only_access(user, depth + 1);
    return LLVMIsALoadInst(user) || LLVMIsAMemIntrinsic(user) ||
           (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) != address);
}

static bool has_one_use(ir_value value) {
    return LLVMGetFirstUse(value) && !LLVMGetNextUse(LLVMGetFirstUse(value));
}

// The call that frees the source right after the assignment, if all its accesses are in plain view.
static ir_value find_free_of_source(const plan *todo, ir_value built) {
    ir_value storage = tn_facts_base(built), next = LLVMGetNextInstruction(todo->call);
    if (!storage || !tn_calls(storage, "malloc") || !tn_calls(next, "free") ||
        LLVMGetOperand(next, 0) != storage || !has_one_use(built))
        return NULL;
    for (LLVMUseRef use = LLVMGetFirstUse(storage); use; use = LLVMGetNextUse(use)) {
        ir_value user = LLVMGetUser(use);
        if (user != next && user != built && !only_accesses(storage, user, 0))
            return NULL;
    }
    for (LLVMUseRef use = LLVMGetFirstUse(argument(todo, 1)); use; use = LLVMGetNextUse(use))
        if (LLVMGetUser(use) != todo->call && !LLVMIsAStoreInst(LLVMGetUser(use)))
            return NULL;
    return next;
}

// Flang's TBAA tags say that a temporary is no variable, which stops being true.
static void drop_tags(emitter *e, ir_value address) {
    unsigned tbaa = LLVMGetMDKindIDInContext(e->llvm, "tbaa", strlen("tbaa"));
    for (LLVMUseRef use = LLVMGetFirstUse(address); use; use = LLVMGetNextUse(use)) {
        LLVMSetMetadata(LLVMGetUser(use), tbaa, NULL);
        if (LLVMIsAGetElementPtrInst(LLVMGetUser(use)))
            drop_tags(e, LLVMGetUser(use));
    }
}

// ---- The routines

// Flang passes the target's own descriptor only to have it reallocated. Any other goes in a copy.
static bool is_allocatable(ir_value descriptor, const facts *known) {
    if (LLVMIsAAllocaInst(descriptor))
        return known->is_allocatable;
    return LLVMIsAArgument(descriptor) || LLVMIsAGlobalVariable(descriptor) ||
           (LLVMIsAGetElementPtrInst(descriptor) && known->has_layout);
}

// An allocatable's storage is on the heap, and is freed by way of its descriptor.
static bool is_outside_allocatables(ir_value storage) {
    if (!storage || !tn_calls(storage, "malloc"))
        return storage && (LLVMIsAGlobalVariable(storage) || LLVMIsAAllocaInst(storage));
    for (LLVMUseRef use = LLVMGetFirstUse(storage); use; use = LLVMGetNextUse(use))
        if (tn_calls(LLVMGetUser(use), "free"))
            return true;
    return false;
}

static const char *decide(plan *todo) {
    facts to = tn_facts_of(todo->call, 0), from = tn_facts_of(todo->call, 1);
    if (to.obstacle || from.obstacle)
        return to.obstacle ? to.obstacle : from.obstacle;
    if (!from.has_layout || (from.rank == 0 && !to.has_layout))
        return "the rank is not known";
    // A source with an addendum may be of an extension of the target's type.
    todo->of = from.of.code || from.has_addendum ? from.of : to.of;
    todo->from_rank = from.rank;
    todo->to_rank = to.has_layout ? to.rank : from.rank;
    todo->is_fixed = to.is_fixed;
    if (!todo->of.code)
        return "the type is not known";
    if ((to.of.code && (to.of.code != todo->of.code || to.of.type != todo->of.type)) ||
        (to.has_layout && to.has_addendum != from.has_addendum))
        return "the two sides differ in type";
    if (from.rank > 0 && from.rank != todo->to_rank)
        return "the two sides differ in rank";
    if (tn_calls(todo->call, temporary_routine)) {
        // This routine also serves polymorphic targets, and raw storage, which it initialises.
        if (!to.has_layout || (to.has_addendum && !to.of.type))
            return "the target may be polymorphic";
        if (todo->of.owns && (to.rank > 0 || !to.is_fixed))
            return "the target may be storage that is not initialised";
    }
    bool keeps_length = tn_calls(todo->call, explicit_length_routine);
    if (is_text(todo->of) && from.rank < todo->to_rank && !to.is_fixed && !keeps_length)
        return "a scalar may change the length of the whole array";
    todo->is_apart = from.rank == todo->to_rank && !keeps_length &&
                     is_allocatable(argument(todo, 0), &to) &&
                     is_outside_allocatables(tn_facts_base(from.built));
    if (todo->is_apart && from.rank > 0 && !todo->of.owns &&
        tn_facts_look_like_result(argument(todo, 0)))
        todo->given_away = find_free_of_source(todo, from.built);
    return NULL;
}

static ir_value expand(emitter *e, const plan *todo) {
    operands given = located(todo);
    given.from = tn_view_load(e, argument(todo, 1), todo->from_rank, todo->of);
    if (!todo->is_fixed)
        given.descriptor = argument(todo, 0);
    if (todo->is_fixed || todo->from_rank < todo->to_rank) {
        given.to = tn_view_load(e, argument(todo, 0), todo->to_rank, todo->of);
        if (todo->of.owns && tn_calls(todo->call, temporary_routine))
            tn_derived_blank(e, given.to.base, given.to.size);
        tn_helper_call(e, &assign, &given);
    } else if (todo->given_away) {
        static const helper take_over = {"take_over", "alwaysinline", build_take_over, NULL};
        drop_tags(e, LLVMGetOperand(todo->given_away, 0));
        LLVMInstructionEraseFromParent(todo->given_away);
        tn_helper_call(e, &take_over, &given);
    } else if (todo->is_apart) {
        tn_helper_call(e, &apart, &given);
    } else {
        bool keeps_length = tn_calls(todo->call, explicit_length_routine);
        tn_helper_call(e, keeps_length ? &keeping_length : &variable, &given);
    }
    return NULL;
}

const routine tn_assignment_routines[] = {{"_FortranAAssign", "pppi", decide, expand},
                                          {temporary_routine, "pppi", decide, expand},
                                          {explicit_length_routine, "pppi", decide, expand},
                                          {0}};
