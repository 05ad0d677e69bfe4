// Replays a function's edit log on LLVM's own IR.
//
// The text had one operation for each instruction, so the two are paired by walking both. Each edit
// is then made as src/format/llvm/emit.c spells it: LLVM parses the text of a new call, computation
// or slot, so those need no code here. At the end the same walk
// must pair the edited function with the result, or else the log did not tell the whole story.
#include "bridge.h"

#include "format/llvm/parser.h"
#include "format/writer.h"

#include <llvm-c/DebugInfo.h>

typedef TN_VEC(LLVMValueRef) natives;

typedef struct replay {
    tn_arena arena;
    LLVMValueRef target;
    LLVMContextRef context;
    LLVMBuilderRef builder;
    LLVMValueRef *ops;    // By id.
    LLVMValueRef *values; // By id, but for constants.
    natives *constants;   // By id. One spelling, such as `0`, may stand for one of each type.
    natives detached;
    tn_map types, parsed;          // By spelling: types, and instructions.
    TN_VEC(LLVMModuleRef) scratch; // One for each parsed instruction.
} replay;

// Stops the replay unless `condition` holds.
#define REQUIRE(condition) TN_TRY((condition) ? TN_OK : TN_ERROR_INVALID)

// ---- Pairing

// LLVM's number for what is operand `index` in the text, or -1 if it has none or that is not known.
static int native_index(LLVMValueRef instruction, uint32_t index) {
    int count = LLVMGetNumOperands(instruction);
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if ((int)index >= count || LLVMIsAFuncletPadInst(instruction) ||
        (opcode == LLVMSwitch && index > 0))
        return -1;
    if (opcode != LLVMCall && opcode != LLVMInvoke && opcode != LLVMCallBr)
        return (int)index;
    uint32_t arguments = LLVMGetNumArgOperands(instruction);
    LLVMValueRef callee = LLVMGetCalledValue(instruction);
    for (uint32_t i = 0; LLVMIsAIntrinsicInst(instruction) && i <= index && i < arguments; i++)
        if (LLVMGetValueKind(LLVMGetOperand(instruction, i)) == LLVMMetadataAsValueValueKind)
            return -1;
    // The text has an indirect callee before the operands of bundles, and LLVM has it last.
    if (index < arguments || LLVMIsAGlobalValue(callee))
        return (int)index;
    return index == arguments ? count - 1 : (int)index - 1;
}

static LLVMValueRef native_operand(LLVMValueRef instruction, uint32_t index) {
    int number = native_index(instruction, index);
    return number < 0 ? NULL : LLVMGetOperand(instruction, (unsigned)number);
}

static LLVMBasicBlockRef native_block(const replay *r, const tn_block *block) {
    return r->values[block->label.id] ? LLVMValueAsBasicBlock(r->values[block->label.id]) : NULL;
}

// The text leaves out what only serves a debugger.
static LLVMValueRef past_debug(LLVMValueRef instruction) {
    while (instruction && LLVMIsADbgInfoIntrinsic(instruction))
        instruction = LLVMGetNextInstruction(instruction);
    return instruction;
}

typedef tn_status pair_visitor(replay *r, const tn_op *op, LLVMValueRef instruction);

static tn_status for_each_pair(replay *r, const tn_function *function, pair_visitor *visit) {
    LLVMBasicBlockRef native = LLVMGetFirstBasicBlock(r->target);
    for (const tn_block *block = function->root->regions->first; block; block = block->next) {
        REQUIRE(native);
        LLVMValueRef instruction = past_debug(LLVMGetFirstInstruction(native));
        for (const tn_op *op = block->first; op; op = op->next) {
            REQUIRE(instruction);
            TN_TRY(visit(r, op, instruction));
            instruction = past_debug(LLVMGetNextInstruction(instruction));
        }
        REQUIRE(!instruction);
        native = LLVMGetNextBasicBlock(native);
    }
    REQUIRE(!native);
    return TN_OK;
}

static tn_status bind(replay *r, const tn_op *op, LLVMValueRef instruction) {
    REQUIRE(instruction && LLVMIsAInstruction(instruction));
    r->ops[op->id] = instruction;
    if (op->result_count)
        r->values[op->results->id] = instruction;
    return TN_OK;
}

static tn_status bind_original(replay *r, const tn_op *op, LLVMValueRef instruction) {
    r->values[op->block->label.id] = LLVMBasicBlockAsValue(LLVMGetInstructionParent(instruction));
    for (uint32_t i = 0; i < op->operand_count; i++) {
        const tn_value *value = tn_op_input(op, i);
        LLVMValueRef native = native_operand(instruction, i);
        bool is_new = value->kind == TN_VALUE_CONSTANT && native && LLVMIsAConstant(native);
        TN_EACH (known, r->constants[value->id])
            is_new &= *known != native;
        if (is_new)
            TN_PUSH(&r->arena, r->constants[value->id], native);
    }
    return bind(r, op, instruction);
}

static tn_status compare(replay *r, const tn_op *op, LLVMValueRef instruction) {
    REQUIRE(r->ops[op->id] == instruction);
    // Whether a new lifetime marker has a size depends on LLVM's version.
    if (op->flags & TN_OP_DISPLACED && op->operand_count &&
        tn_access_is_marker(op->operands->access))
        return TN_OK;
    for (uint32_t i = 0; i < op->operand_count; i++) {
        const tn_value *value = tn_op_input(op, i);
        LLVMValueRef native = native_operand(instruction, i);
        REQUIRE(value);
        if (native && value->kind == TN_VALUE_CONSTANT)
            REQUIRE(LLVMIsAConstant(native) || LLVMIsAInlineAsm(native));
        else if (native)
            REQUIRE(r->values[value->id] == native);
    }
    bool is_phi = LLVMIsAPHINode(instruction);
    if (op->label_count)
        REQUIRE(op->label_count ==
                (is_phi ? LLVMCountIncoming(instruction) : LLVMGetNumSuccessors(instruction)));
    for (uint32_t i = 0; i < op->label_count; i++)
        REQUIRE(native_block(r, op->labels[i].value->block) ==
                (is_phi ? LLVMGetIncomingBlock(instruction, i) : LLVMGetSuccessor(instruction, i)));
    return TN_OK;
}

// ---- Values and types

// One that a pass has made.
static LLVMValueRef new_constant(tn_text spelling, LLVMTypeRef type) {
    if (tn_text_is(spelling, "null") || tn_text_is(spelling, "false"))
        return LLVMConstNull(type);
    if (LLVMGetTypeKind(type) != LLVMIntegerTypeKind)
        return NULL;
    if (tn_text_is(spelling, "true"))
        return LLVMConstAllOnes(type);
    for (size_t i = tn_text_starts(spelling, "-"); i < spelling.size; i++)
        if (!tn_is_digit(spelling.data[i]))
            return NULL;
    return LLVMConstIntOfStringAndSize(type, spelling.data, (unsigned)spelling.size, 10);
}

// Finds LLVM's `value`, which must have `type`.
static tn_status value_of(const replay *r, const tn_value *value, LLVMTypeRef type,
                          LLVMValueRef *out) {
    *out = r->values[value->id];
    TN_EACH (constant, r->constants[value->id])
        *out = LLVMTypeOf(*constant) == type ? *constant : *out;
    if (!*out && value->kind == TN_VALUE_CONSTANT)
        *out = new_constant(value->name, type);
    REQUIRE(*out && LLVMTypeOf(*out) == type);
    return TN_OK;
}

static tn_status address_of(const replay *r, const tn_value *value, LLVMValueRef *out) {
    return value_of(r, value, LLVMPointerTypeInContext(r->context, 0), out);
}

static tn_status type_of(replay *r, tn_type type, LLVMTypeRef *out) {
    void **slot;
    if (!type.spelling.size)
        type.spelling = tn_text_of(type.kind == TN_TYPE_POINTER ? "ptr" : "i64");
    TN_TRY(tn_map_slot(&r->types, &r->arena, type.spelling, &slot));
    if (!*slot)
        *slot = tn_parse_type(LLVMGetGlobalParent(r->target), type.spelling);
    *out = *slot;
    REQUIRE(*out && LLVMTypeIsSized(*out));
    return TN_OK;
}

static unsigned attribute_kind(const char *name) {
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

// ---- Changing

static tn_status erase(replay *r, LLVMValueRef instruction) {
    REQUIRE(LLVMGetInstructionParent(instruction));
    TN_PUSH(&r->arena, r->detached, instruction);
    tn_detach(instruction);
    return TN_OK;
}

static tn_status replace(const replay *r, const tn_value *value, const tn_value *with) {
    LLVMValueRef old = r->values[value->id], new;
    REQUIRE(old);
    TN_TRY(value_of(r, with, LLVMTypeOf(old), &new));
    if (new != old)
        LLVMReplaceAllUsesWith(old, new);
    return TN_OK;
}

// A `value` that is NULL stands for `undef`.
static tn_status set_operand(const replay *r, LLVMValueRef instruction, uint32_t index,
                             const tn_value *value) {
    LLVMValueRef old = native_operand(instruction, index);
    REQUIRE(old);
    LLVMValueRef new = LLVMGetUndef(LLVMTypeOf(old));
    if (value)
        TN_TRY(value_of(r, value, LLVMTypeOf(old), &new));
    LLVMSetOperand(instruction, (unsigned)native_index(instruction, index), new);
    return TN_OK;
}

static tn_status set_amount(LLVMValueRef count, uint32_t amount) {
    LLVMValueRef old = native_operand(count, 1);
    REQUIRE(old && LLVMIsAConstantInt(old));
    LLVMSetOperand(count, 1, LLVMConstInt(LLVMTypeOf(old), amount, false));
    return TN_OK;
}

static tn_status keep_off_frame(const replay *r, LLVMValueRef slot) {
    static const char name[] = "coro.outside.frame";
    LLVMSetMetadata(slot, LLVMGetMDKindIDInContext(r->context, name, sizeof name - 1),
                    LLVMMetadataAsValue(r->context, LLVMMDNodeInContext2(r->context, NULL, 0)));
    return TN_OK;
}

static tn_status add_call_attribute(const replay *r, LLVMValueRef call, const char *name) {
    LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex,
                             LLVMCreateEnumAttribute(r->context, attribute_kind(name), 0));
    return TN_OK;
}

static tn_status set_attribute(const replay *r, const tn_edit *edit, LLVMValueRef op) {
    switch ((tn_attribute)edit->number) {
    case TN_ATTRIBUTE_AMOUNT: return set_amount(op, (uint32_t)edit->constant);
    case TN_ATTRIBUTE_OFF_FRAME: return keep_off_frame(r, op);
    case TN_ATTRIBUTE_NO_TAIL: LLVMSetTailCall(op, false); return TN_OK;
    case TN_ATTRIBUTE_NEVER_INLINE: return add_call_attribute(r, op, "noinline");
    case TN_ATTRIBUTE_HOLDS_SLOTS:
        LLVMAddAttributeAtIndex(r->target, LLVMAttributeFunctionIndex,
                                LLVMCreateEnumAttribute(r->context, attribute_kind("noinline"), 0));
        LLVMAddTargetDependentFunctionAttr(r->target, "tenure-slots", "");
        return TN_OK;
    case TN_ATTRIBUTE_INLINE: return TN_OK; // The inliner has run.
    case TN_ATTRIBUTE_PRIVATE: break;       // Only a host with a pool lends regions.
    }
    return TN_ERROR_INVALID;
}

// ---- Building

// What is built takes the source line of the instruction that it stands before.
static tn_status move_to(const replay *r, tn_place place) {
    LLVMBasicBlockRef block = native_block(r, place.block);
    LLVMValueRef before = place.before ? r->ops[place.before->id] : NULL;
    REQUIRE(block && (!place.before || (before && LLVMGetInstructionParent(before) == block)));
    LLVMPositionBuilderBeforeDbgRecords(r->builder, block, before);
    LLVMSetCurrentDebugLocation2(r->builder, before ? LLVMInstructionGetDebugLoc(before) : NULL);
    return TN_OK;
}

static tn_status split_edge(replay *r, const tn_edit *edit, LLVMValueRef branch) {
    REQUIRE(LLVMIsATerminatorInst(branch) && edit->number < LLVMGetNumSuccessors(branch));
    LLVMValueRef made = tn_split_edge(branch, edit->number);
    r->values[edit->made->block->label.id] = LLVMBasicBlockAsValue(LLVMGetInstructionParent(made));
    return bind(r, edit->made, made);
}

static tn_status copy(replay *r, const tn_edit *edit, LLVMValueRef original) {
    LLVMValueRef made = LLVMInstructionClone(original);
    LLVMSetCurrentDebugLocation2(r->builder, LLVMInstructionGetDebugLoc(original));
    LLVMInsertIntoBuilder(r->builder, made);
    return bind(r, edit->made, made);
}

// What held of the operand of the count that was copied need not hold of another value elsewhere.
static tn_status count(replay *r, const tn_edit *edit, LLVMValueRef like) {
    static const char *const facts[] = {"nonnull", "noundef", "align", "dereferenceable",
                                        "dereferenceable_or_null"};
    static const char *const scopes[] = {"noalias", "alias.scope"};
    TN_TRY(copy(r, edit, like));
    LLVMValueRef made = r->ops[edit->made->id];
    for (size_t i = 0; i < TN_COUNT(facts); i++) {
        LLVMRemoveCallSiteEnumAttribute(made, LLVMAttributeReturnIndex, attribute_kind(facts[i]));
        LLVMRemoveCallSiteEnumAttribute(made, 1, attribute_kind(facts[i]));
    }
    for (size_t i = 0; i < TN_COUNT(scopes); i++)
        LLVMSetMetadata(
            made, LLVMGetMDKindIDInContext(r->context, scopes[i], (unsigned)strlen(scopes[i])),
            NULL);
    return set_operand(r, made, 0, edit->values[0]);
}

static tn_status phi_of_nulls(replay *r, const tn_edit *edit) {
    REQUIRE(edit->place.block);
    LLVMBasicBlockRef block = native_block(r, edit->place.block);
    LLVMValueRef null = LLVMConstNull(LLVMPointerTypeInContext(r->context, 0));
    LLVMValueRef phi = LLVMBuildPhi(r->builder, LLVMTypeOf(null), "");
    for (LLVMBasicBlockRef from = LLVMGetFirstBasicBlock(r->target); from;
         from = LLVMGetNextBasicBlock(from)) {
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(from);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++)
            if (LLVMGetSuccessor(branch, i) == block)
                LLVMAddIncoming(phi, &null, &from, 1);
    }
    return bind(r, edit->made, phi);
}

static tn_status invoke_nothing(replay *r, const tn_edit *edit, LLVMValueRef invoke) {
    static const char name[] = "llvm.donothing";
    REQUIRE(LLVMIsAInvokeInst(invoke));
    LLVMValueRef callee = LLVMGetIntrinsicDeclaration(
        LLVMGetGlobalParent(r->target), LLVMLookupIntrinsicID(name, sizeof name - 1), NULL, 0);
    return bind(r, edit->made,
                LLVMBuildInvoke2(r->builder, LLVMGlobalGetValueType(callee), callee, NULL, 0,
                                 LLVMGetNormalDest(invoke), LLVMGetUnwindDest(invoke), ""));
}

// Puts the text of a new operation in a function that defines `%0`, `%1` and `%2`. A pointer is an
// alloca there, since LLVM drops a lifetime marker of anything else.
static tn_status parse_spelling(replay *r, const tn_edit *edit, LLVMValueRef *out) {
    tn_llvm_parser p;
    tn_texts parts = {0};
    tn_text text, types[TN_EDIT_VALUES] = {{0}};
    const char *declaration = edit->kind == TN_EDIT_CALL && !edit->made->callee
                                  ? tn_llvm_declaration_of(edit->number)
                                  : NULL;
    TN_TRY(tn_llvm_reread(edit->made, &r->arena, &p, &(tn_llvm_draft){0}));
    TN_EACH (operand, p.operands)
        if (*operand->spelling.data == '%')
            types[operand->spelling.data[1] - '0'] = operand->type;
    TN_TRY(tn_push_printed(&r->arena, &parts, "%s define void @tenure.spelling() { entry:",
                           declaration ? declaration : ""));
    for (uint32_t i = 0; i < TN_EDIT_VALUES; i++)
        TN_TRY(types[i].size && !tn_text_is(types[i], "ptr")
                   ? tn_push_printed(&r->arena, &parts, " %%%u = freeze %.*s poison", i,
                                     TN_SHOW(types[i]))
                   : tn_push_printed(&r->arena, &parts, " %%%u = alloca i8", i));
    TN_TRY(
        tn_push_printed(&r->arena, &parts, " %.*s unreachable }", TN_SHOW(tn_op_text(edit->made))));
    TN_TRY(tn_join(&r->arena, &parts, &text));
    TN_PUSH(&r->arena, r->scratch, NULL);
    TN_LAST(r->scratch) = LLVMModuleCreateWithNameInContext("", r->context);
    *out = tn_parse_instruction(TN_LAST(r->scratch), LLVMGetGlobalParent(r->target),
                                edit->made->callee ? edit->made->callee->name : (tn_text){0},
                                text.data, "tenure.spelling");
    REQUIRE(*out);
    return TN_OK;
}

static tn_status build_as_spelled(replay *r, const tn_edit *edit) {
    void **parsed;
    TN_TRY(tn_map_slot(&r->parsed, &r->arena, tn_op_text(edit->made), &parsed));
    if (!*parsed)
        TN_TRY(parse_spelling(r, edit, (LLVMValueRef *)parsed));
    // The operands are all found first, so that nothing is left half made.
    LLVMValueRef stand_ins[TN_EDIT_VALUES], values[TN_EDIT_VALUES] = {0};
    for (uint32_t i = 0; i < TN_EDIT_VALUES; i++) {
        stand_ins[i] = i ? LLVMGetNextInstruction(stand_ins[i - 1])
                         : LLVMGetFirstInstruction(LLVMGetInstructionParent(*parsed));
        if (LLVMGetFirstUse(stand_ins[i]))
            TN_TRY(value_of(r, edit->values[i], LLVMTypeOf(stand_ins[i]), &values[i]));
    }
    LLVMValueRef made = LLVMInstructionClone(*parsed);
    for (unsigned operand = 0; (int)operand < LLVMGetNumOperands(made); operand++)
        for (uint32_t i = 0; i < TN_EDIT_VALUES; i++)
            if (LLVMGetOperand(made, operand) == stand_ins[i])
                LLVMSetOperand(made, operand, values[i]);
    if (edit->op && edit->kind == TN_EDIT_CALL)
        LLVMSetCurrentDebugLocation2(r->builder, LLVMInstructionGetDebugLoc(r->ops[edit->op->id]));
    LLVMInsertIntoBuilder(r->builder, made);
    tn_adopt_callee(made, LLVMGetGlobalParent(r->target));
    return bind(r, edit->made, made);
}

static tn_status load(replay *r, const tn_edit *edit) {
    LLVMTypeRef type;
    LLVMValueRef address;
    TN_TRY(type_of(r, edit->type, &type));
    TN_TRY(address_of(r, edit->values[0], &address));
    LLVMValueRef made = LLVMBuildLoad2(r->builder, type, address, "");
    LLVMSetAlignment(made, edit->type.layout.align);
    if (edit->number == TN_ACQUIRE)
        LLVMSetOrdering(made, LLVMAtomicOrderingAcquire);
    return bind(r, edit->made, made);
}

static tn_status store(replay *r, const tn_edit *edit) {
    LLVMTypeRef type;
    LLVMValueRef value, address;
    TN_TRY(type_of(r, edit->type, &type));
    TN_TRY(value_of(r, edit->values[0], type, &value));
    TN_TRY(address_of(r, edit->values[1], &address));
    LLVMValueRef made = LLVMBuildStore(r->builder, value, address);
    LLVMSetAlignment(made, edit->type.layout.align);
    return bind(r, edit->made, made);
}

static tn_status guard(replay *r, const tn_edit *edit, LLVMValueRef op) {
    LLVMValueRef condition, substitute = NULL, made[TN_GUARD_PARTS];
    TN_TRY(value_of(r, edit->values[0], LLVMInt1TypeInContext(r->context), &condition));
    if (edit->merge)
        TN_TRY(value_of(r, edit->values[1], LLVMTypeOf(op), &substitute));
    REQUIRE(LLVMGetInstructionParent(op) && (LLVMIsAInvokeInst(op) || !LLVMIsATerminatorInst(op)));
    tn_guard(op, condition, substitute, made);
    const tn_guard_parts *parts = edit->guard;
    const tn_block *blocks[] = {parts->instead, parts->run, parts->after};
    LLVMBasicBlockRef native[] = {LLVMGetInstructionParent(made[TN_GUARD_INSTEAD]),
                                  LLVMGetInstructionParent(op),
                                  LLVMGetSuccessor(made[TN_GUARD_RUN], 0)};
    for (size_t i = 0; i < TN_COUNT(blocks); i++)
        r->values[blocks[i]->label.id] = LLVMBasicBlockAsValue(native[i]);
    TN_TRY(bind(r, parts->test, made[TN_GUARD_TEST]));
    TN_TRY(bind(r, parts->run_end, made[TN_GUARD_RUN]));
    if (parts->resume)
        TN_TRY(bind(r, parts->resume, LLVMGetBasicBlockTerminator(native[2])));
    TN_TRY(bind(r, edit->made, made[TN_GUARD_INSTEAD]));
    return edit->merge ? bind(r, edit->merge, made[TN_GUARD_MERGE]) : TN_OK;
}

// ---- The log

static tn_status apply(replay *r, const tn_edit *edit) {
    LLVMValueRef op = edit->op ? r->ops[edit->op->id] : NULL;
    REQUIRE(op || !edit->op || tn_edit_sets(edit, TN_ATTRIBUTE_HOLDS_SLOTS));
    if (edit->place.block)
        TN_TRY(move_to(r, edit->place));
    // No default: the build fails until a new kind of edit has its case.
    switch (edit->kind) {
    case TN_EDIT_ERASE: return erase(r, op);
    case TN_EDIT_REPLACE: return replace(r, edit->values[0], edit->values[1]);
    case TN_EDIT_SET_OPERAND: return set_operand(r, op, edit->number, edit->values[0]);
    case TN_EDIT_ATTRIBUTE: return set_attribute(r, edit, op);
    case TN_EDIT_SPLIT_EDGE: return split_edge(r, edit, op);
    case TN_EDIT_GUARD: return guard(r, edit, op);
    case TN_EDIT_PHI: return phi_of_nulls(r, edit);
    case TN_EDIT_COPY: return (edit->values[0] ? count : copy)(r, edit, op);
    case TN_EDIT_CALL:
        return edit->made->label_count ? invoke_nothing(r, edit, op) : build_as_spelled(r, edit);
    case TN_EDIT_COMPUTE:
    case TN_EDIT_SLOT:
    case TN_EDIT_OFFSET: return build_as_spelled(r, edit);
    case TN_EDIT_VIEW: break; // LLVM's allocations are raw.
    case TN_EDIT_LOAD: return load(r, edit);
    case TN_EDIT_STORE: return store(r, edit);
    }
    return TN_ERROR_INVALID;
}

static tn_status pair_with_original(replay *r, const tn_function *original,
                                    const tn_function *edited) {
    const tn_block *entry = original->root->regions->first;
    TN_NEW(&r->arena, r->ops, edited->op_count);
    TN_NEW(&r->arena, r->values, edited->value_count);
    TN_NEW(&r->arena, r->constants, edited->value_count);
    REQUIRE(entry->argument_count == LLVMCountParams(r->target));
    for (uint32_t i = 0; i < entry->argument_count; i++)
        r->values[entry->arguments[i].id] = LLVMGetParam(r->target, i);
    TN_TRY(for_each_pair(r, original, bind_original));
    return for_each_pair(r, original, compare);
}

static const char *replay_all(replay *r, const tn_function *original, const tn_function *edited) {
    if (pair_with_original(r, original, edited) != TN_OK)
        return "its text was not read as LLVM meant it";
    TN_EACH (edit, edited->log->edits)
        if (apply(r, edit) != TN_OK)
            return "an edit does not fit LLVM's IR";
    return for_each_pair(r, edited, compare) == TN_OK ? NULL : "the edits give another function";
}

const char *tn_replay(const tn_function *original, const tn_function *edited, LLVMValueRef target) {
    replay r = {.target = target, .context = LLVMGetTypeContext(LLVMTypeOf(target))};
    r.builder = LLVMCreateBuilderInContext(r.context);
    const char *failure = replay_all(&r, original, edited);
    // Each lost its uses when it was detached, but a later edit may have given it one.
    TN_EACH (instruction, r.detached) {
        if (LLVMGetFirstUse(*instruction))
            LLVMReplaceAllUsesWith(*instruction, LLVMGetPoison(LLVMTypeOf(*instruction)));
        LLVMDeleteInstruction(*instruction);
    }
    TN_EACH (module, r.scratch)
        LLVMDisposeModule(*module);
    LLVMDisposeBuilder(r.builder);
    tn_arena_free(&r.arena);
    return failure;
}
