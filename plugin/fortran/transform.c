// Intrinsic functions of arrays that Flang leaves to its runtime: SIZE, SPREAD and PACK.
//
// The descriptor of a result already has its type and rank.
#include "copy.h"
#include "errors.h"
#include "facts.h"
#include "routine.h"

static const char *decide_size(plan *todo) { return tn_plan_rank(todo, 0); }

static ir_value expand_size(emitter *e, const plan *todo) {
    view array = tn_view_load(e, argument(todo, 0), todo->from_rank, (element){0});
    return tn_view_count(e, &array);
}

static const char *decide_result(plan *todo) {
    const char *obstacle = tn_plan_source(todo, 1);
    facts result = tn_facts_of(todo->call, 0);
    todo->to_rank = result.rank;
    if (obstacle || result.obstacle)
        return obstacle ? obstacle : result.obstacle;
    if (!result.has_layout || result.of.code != todo->of.code || todo->of.type)
        return "the type is not an intrinsic one";
    return NULL;
}

// ---- SPREAD

static const char *decide_spread(plan *todo) {
    const char *obstacle = decide_result(todo);
    ir_value dimension = argument(todo, 2);
    int64_t number = LLVMIsAConstantInt(dimension) ? LLVMConstIntGetSExtValue(dimension) : 0;
    bool is_valid = todo->to_rank == todo->from_rank + 1 && number >= 1 && number <= todo->to_rank;
    return obstacle || is_valid ? obstacle : "the dimension is not known";
}

static void build_spread(emitter *e, const operands *given) {
    view copy = tn_duplicate(e, given, given->from.size);
    tn_view_store(e, &copy, given->descriptor);
}

// The result is a copy of the source, seen with one more dimension whose stride is 0.
static ir_value expand_spread(emitter *e, const plan *todo) {
    static const helper spread = {"spread", "inlinehint", build_spread, NULL};
    view source = tn_view_load(e, argument(todo, 1), todo->from_rank, todo->of);
    int added = (int)LLVMConstIntGetSExtValue(argument(todo, 2)) - 1;
    ir_value zero = tn_emit_number(e, 0), copies = tn_emit_maximum(e, argument(todo, 3), zero);
    operands given = located(todo);
    given.descriptor = argument(todo, 0);
    given.from = (view){.rank = todo->to_rank, .base = source.base, .size = source.size};
    for (int i = 0, next = 0; i < todo->to_rank; i++) {
        given.from.lower[i] = tn_emit_number(e, 1);
        given.from.extent[i] = i == added ? copies : source.extent[next];
        given.from.stride[i] = i == added ? zero : source.stride[next];
        next += i != added;
    }
    tn_helper_call(e, &spread, &given);
    return NULL;
}

// ---- PACK

static const char *decide_pack(plan *todo) {
    const char *obstacle = decide_result(todo);
    facts mask = tn_facts_of(todo->call, 2);
    if (obstacle)
        return obstacle;
    if (!LLVMIsNull(argument(todo, 3)))
        return "there is a VECTOR";
    bool is_usual = !mask.obstacle && mask.of.size == MASK_BYTES && mask.rank == todo->from_rank;
    return is_usual && todo->of.size ? NULL : "the mask is not a default logical array";
}

// Goes through `from`, whose mask is `to`. Gives the number of chosen elements, and copies them to
// `storage` unless that is NULL.
static ir_value choose(emitter *e, const operands *given, ir_value storage) {
    ir_value counter = tn_emit_local(e, sizeof(int64_t));
    tn_emit_store(e, tn_emit_number(e, 0), counter, 0);
    nest loops = tn_nest_open(e, &given->from, 0);
    LLVMTypeRef logical = LLVMIntTypeInContext(e->llvm, 8 * MASK_BYTES);
    ir_value is_chosen = tn_emit_load(e, logical, tn_nest_address(e, &loops, &given->to), 0);
    LLVMBasicBlockRef rest = tn_emit_if(e, IS_NOT_NULL(e, is_chosen));
    ir_value count = tn_emit_load_number(e, counter, 0), size = given->from.size;
    if (storage) {
        ir_value place = tn_emit_offset(e, storage, BINARY(e, Mul, count, size));
        tn_emit_move(e, place, tn_nest_address(e, &loops, &given->from), size);
    }
    tn_emit_store(e, BINARY(e, Add, count, tn_emit_number(e, 1)), counter, 0);
    tn_emit_end(e, rest);
    tn_nest_close(e, &loops);
    return tn_emit_load_number(e, counter, 0);
}

static void build_pack(emitter *e, const operands *given) {
    tn_require_conforming_mask(e, given);
    view result = tn_view_run(e, NULL, given->from.size, choose(e, given, NULL));
    result.base = tn_allocate(e, given, tn_view_bytes(e, &result));
    choose(e, given, result.base);
    tn_view_store(e, &result, given->descriptor);
}

static ir_value expand_pack(emitter *e, const plan *todo) {
    static const helper pack = {"pack", "inlinehint", build_pack, NULL};
    operands given = located(todo);
    given.descriptor = argument(todo, 0);
    given.from = tn_view_load(e, argument(todo, 1), todo->from_rank, todo->of);
    given.to = tn_view_load(e, argument(todo, 2), todo->from_rank, todo->of);
    tn_helper_call(e, &pack, &given);
    return NULL;
}

const routine tn_transform_routines[] = {
    {"_FortranASize", "ppi", decide_size, expand_size},
    {"_FortranASpread", "ppiipi", decide_spread, expand_spread},
    {"_FortranAPack", "pppppi", decide_pack, expand_pack},
    {0}};
