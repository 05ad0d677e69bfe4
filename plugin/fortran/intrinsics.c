// Intrinsic functions: TRIM, ADJUSTL, REPEAT and NORM2.
#include "errors.h"
#include "routine.h"

#include <string.h>

// ---- Text

static const char *decide_text(plan *todo) {
    const char *obstacle = tn_plan_source(todo, 1);
    return obstacle || (is_text(todo->of) && todo->from_rank == 0) ? obstacle
                                                                   : "the argument is an array";
}

// Returns the number of blanks at one end of `from`.
static void count_blanks(emitter *e, const view *text, bool from_end) {
    counted_loop loop = tn_emit_loop(e, text->size);
    ir_value last = BINARY(e, Sub, text->size, tn_emit_number(e, 1));
    ir_value at = from_end ? BINARY(e, Sub, last, loop.index) : loop.index;
    ir_value letter =
        tn_emit_load(e, LLVMInt8TypeInContext(e->llvm), tn_emit_offset(e, text->base, at), 0);
    LLVMBasicBlockRef rest = tn_emit_if(e, COMPARE(e, NE, letter, tn_emit_integer(e, 8, ' ')));
    LLVMBuildRet(e->builder, loop.index);
    tn_emit_end(e, rest);
    tn_emit_end_loop(e, loop);
    LLVMBuildRet(e->builder, text->size);
}

static void build_trailing(emitter *e, const operands *given) {
    count_blanks(e, &given->from, true);
}

static void build_leading(emitter *e, const operands *given) {
    count_blanks(e, &given->from, false);
}

static LLVMTypeRef number_type(emitter *e) { return LLVMInt64TypeInContext(e->llvm); }

static void build_allocate_text(emitter *e, const operands *given) {
    LLVMBuildRet(e->builder, tn_allocate(e, given, given->to.size));
}

static void give_text(emitter *e, const plan *todo, ir_value base, ir_value size) {
    tn_descriptor_establish(e, argument(todo, 0), 0, todo->of, ATTRIBUTE_ALLOCATABLE);
    tn_view_store(e, &(view){.base = base, .size = size}, argument(todo, 0));
}

// Makes the call's result a new string of `size` bytes, and gives its address.
static ir_value new_text(emitter *e, const plan *todo, ir_value size) {
    static const helper allocate = {"allocate_text", "alwaysinline", build_allocate_text,
                                    tn_emit_pointer_type};
    operands given = located(todo);
    given.to.size = size;
    ir_value base = tn_helper_call(e, &allocate, &given);
    give_text(e, todo, base, size);
    return base;
}

static ir_value expand_trim(emitter *e, const plan *todo) {
    static const helper trailing = {"trailing_blanks", "", build_trailing, number_type};
    view text = tn_view_load(e, argument(todo, 1), 0, todo->of);
    ir_value blanks = tn_helper_call(e, &trailing, &(operands){.of = todo->of, .from = text});
    ir_value kept = BINARY(e, Sub, text.size, blanks);
    tn_emit_move(e, new_text(e, todo, kept), text.base, kept);
    return NULL;
}

static ir_value expand_adjustl(emitter *e, const plan *todo) {
    static const helper leading = {"leading_blanks", "", build_leading, number_type};
    view text = tn_view_load(e, argument(todo, 1), 0, todo->of);
    ir_value blanks = tn_helper_call(e, &leading, &(operands){.of = todo->of, .from = text});
    ir_value kept = BINARY(e, Sub, text.size, blanks), result = new_text(e, todo, text.size);
    tn_emit_move(e, result, tn_emit_offset(e, text.base, blanks), kept);
    tn_emit_fill(e, tn_emit_offset(e, result, kept), ' ', blanks);
    return NULL;
}

// The one extent of `from` is the number of copies.
static void build_repeat(emitter *e, const operands *given) {
    const view *text = &given->from;
    tn_require_copies(e, given, text->extent[0]);
    ir_value result = tn_allocate(e, given, BINARY(e, Mul, text->size, text->extent[0]));
    counted_loop loop =
        tn_emit_loop(e, SELECT(e, IS_NULL(e, text->size), text->size, text->extent[0]));
    ir_value place = tn_emit_offset(e, result, BINARY(e, Mul, loop.index, text->size));
    tn_emit_move(e, place, text->base, text->size);
    tn_emit_end_loop(e, loop);
    LLVMBuildRet(e->builder, result);
}

static ir_value expand_repeat(emitter *e, const plan *todo) {
    static const helper repeat = {"repeat", "inlinehint", build_repeat, tn_emit_pointer_type};
    operands given = located(todo);
    given.from = tn_view_load(e, argument(todo, 1), 0, todo->of);
    given.from.rank = 1;
    given.from.extent[0] = argument(todo, 2);
    ir_value size = BINARY(e, Mul, given.from.size, given.from.extent[0]);
    give_text(e, todo, tn_helper_call(e, &repeat, &given), size);
    return NULL;
}

// ---- NORM2

static const char *decide_norm2(plan *todo) {
    ir_value function = LLVMGetBasicBlockParent(LLVMGetInstructionParent(todo->call));
    if (strncmp(LLVMGetTarget(LLVMGetGlobalParent(function)), "x86_64", strlen("x86_64")) != 0)
        return "on this target, the runtime may round differently";
    if (!LLVMIsNull(argument(todo, 3)))
        return "there is a DIM";
    todo->of.size = LLVMGetTypeKind(LLVMTypeOf(todo->call)) == LLVMFloatTypeKind ? 4 : 8;
    return tn_plan_rank(todo, 0);
}

static LLVMTypeRef double_type(emitter *e) { return LLVMDoubleTypeInContext(e->llvm); }

static LLVMTypeRef float_type(emitter *e) { return LLVMFloatTypeInContext(e->llvm); }

static ir_value squared_ratio(emitter *e, ir_value small, ir_value large) {
    ir_value ratio = BINARY(e, FDiv, small, large);
    return BINARY(e, FMul, ratio, ratio);
}

// The norm is `scale * sqrt(1 + sum)`, where `scale` is the largest magnitude so far, and `sum` has
// the squares of the others over it. Each step rounds as the runtime's does, in double precision.
static void build_norm2(emitter *e, const operands *given) {
    enum { SCALE = 0, SUM = 8, STATE_BYTES = 16 };
    LLVMTypeRef real = double_type(e);
    LLVMTypeRef stored = given->of.size == 4 ? float_type(e) : real;
    ir_value state = tn_emit_local(e, STATE_BYTES), zero = LLVMConstReal(real, 0);
    tn_emit_store(e, zero, state, SCALE);
    tn_emit_store(e, zero, state, SUM);

    nest loops = tn_nest_open(e, &given->from, 0);
    ir_value item = tn_emit_load(e, stored, tn_nest_address(e, &loops, &given->from), 0);
    item = LLVMBuildFPCast(e->builder, item, real, "");
    item = tn_emit_call(e, "llvm.fabs.f64", real, &item, 1);
    ir_value scale = tn_emit_load(e, real, state, SCALE), sum = tn_emit_load(e, real, state, SUM);
    LLVMBasicBlockRef rest = tn_emit_if(e, LLVMBuildFCmp(e->builder, LLVMRealOEQ, scale, zero, ""));
    tn_emit_store(e, item, state, SCALE);
    rest = tn_emit_else(e, rest);
    LLVMBasicBlockRef usual =
        tn_emit_if(e, LLVMBuildFCmp(e->builder, LLVMRealOGT, item, scale, ""));
    ir_value square = squared_ratio(e, scale, item);
    tn_emit_store(e, BINARY(e, FAdd, BINARY(e, FMul, sum, square), square), state, SUM);
    tn_emit_store(e, item, state, SCALE);
    usual = tn_emit_else(e, usual);
    tn_emit_store(e, BINARY(e, FAdd, sum, squared_ratio(e, item, scale)), state, SUM);
    tn_emit_end(e, usual);
    tn_emit_end(e, rest);
    tn_nest_close(e, &loops);

    sum = BINARY(e, FAdd, tn_emit_load(e, real, state, SUM), LLVMConstReal(real, 1));
    ir_value root = tn_emit_call(e, "llvm.sqrt.f64", real, &sum, 1);
    ir_value norm = BINARY(e, FMul, tn_emit_load(e, real, state, SCALE), root);
    // As with the runtime, the call stays between those that set the rounding or read the flags.
    tn_emit_call(e, "llvm.sideeffect", NULL, NULL, 0);
    LLVMBuildRet(e->builder, LLVMBuildFPCast(e->builder, norm, stored, ""));
}

static ir_value expand_norm2(emitter *e, const plan *todo) {
    // Inlined, its last product could be fused with a sum of the caller's.
    static const helper of_double = {"norm2", "noinline willreturn", build_norm2, double_type};
    static const helper of_float = {"norm2", "noinline willreturn", build_norm2, float_type};
    view array = tn_view_load(e, argument(todo, 0), todo->from_rank, todo->of);
    return tn_helper_call(e, todo->of.size == 4 ? &of_float : &of_double,
                          &(operands){.of = todo->of, .from = array});
}

const routine tn_intrinsic_routines[] = {{"_FortranATrim", "pppi", decide_text, expand_trim},
                                         {"_FortranAAdjustl", "pppi", decide_text, expand_adjustl},
                                         {"_FortranARepeat", "ppipi", decide_text, expand_repeat},
                                         {"_FortranANorm2_4", "ppii", decide_norm2, expand_norm2},
                                         {"_FortranANorm2_8", "ppii", decide_norm2, expand_norm2},
                                         {0}};
