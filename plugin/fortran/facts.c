#include "facts.h"

#include "types.h"

#include <llvm-c/Target.h>
#include <string.h>

// The fields of a descriptor's LLVM type.
enum { FIELD_BASE, FIELD_SIZE, FIELD_VERSION, FIELD_RANK, FIELD_CODE, FIELD_ATTRIBUTE };
enum { FIELD_EXTRA = 6, HEADER_FIELDS };

// A variable with more uses than this is taken to be unknown, which bounds the time.
enum { MAX_USES = 4096, MAX_COPIES = 4 };

const char *tn_callee_name(ir_value instruction) {
    size_t length;
    ir_value callee = LLVMIsACallInst(instruction) ? LLVMGetCalledValue(instruction) : NULL;
    return callee && LLVMIsAFunction(callee) ? LLVMGetValueName2(callee, &length) : "";
}

bool tn_calls(ir_value instruction, const char *name) {
    return strcmp(tn_callee_name(instruction), name) == 0;
}

// ---- Layouts

static bool read_layout(LLVMTypeRef type, facts *out) {
    static const unsigned widths[HEADER_FIELDS] = {0, 64, 32, 8, 8, 8, 8};
    if (!type || LLVMGetTypeKind(type) != LLVMStructTypeKind || !LLVMIsLiteralStruct(type))
        return false;
    unsigned count = LLVMCountStructElementTypes(type), next = HEADER_FIELDS;
    if (count < HEADER_FIELDS)
        return false;
    for (unsigned i = FIELD_SIZE; i < HEADER_FIELDS; i++)
        if (LLVMStructGetTypeAtIndex(type, i) !=
            LLVMIntTypeInContext(LLVMGetTypeContext(type), widths[i]))
            return false;
    out->rank = 0;
    if (next < count && LLVMGetTypeKind(LLVMStructGetTypeAtIndex(type, next)) == LLVMArrayTypeKind)
        out->rank = (int)LLVMGetArrayLength2(LLVMStructGetTypeAtIndex(type, next++));
    out->has_addendum = next < count;
    return out->has_layout = true;
}

static bool is_gep(ir_value value) {
    return LLVMIsAGetElementPtrInst(value) ||
           (LLVMIsAConstantExpr(value) && LLVMGetConstOpcode(value) == LLVMGetElementPtr);
}

// The type that the definition of `address` gives to what lies there, or NULL.
static LLVMTypeRef type_at(ir_value address) {
    LLVMTypeRef type = NULL;
    if (LLVMIsAAllocaInst(address))
        type = LLVMGetAllocatedType(address);
    else if (LLVMIsAGlobalVariable(address))
        type = LLVMGlobalGetValueType(address);
    else if (is_gep(address))
        type = LLVMGetGEPSourceElementType(address);
    for (int i = 2; type && is_gep(address) && i < LLVMGetNumOperands(address); i++) {
        ir_value index = LLVMGetOperand(address, (unsigned)i);
        type = LLVMGetTypeKind(type) == LLVMStructTypeKind
                   ? LLVMStructGetTypeAtIndex(type, (unsigned)LLVMConstIntGetZExtValue(index))
                   : LLVMGetElementType(type);
    }
    // The address of a global's first component is folded to that of the global.
    while (type && LLVMIsAGlobalVariable(address)) {
        if (LLVMGetTypeKind(type) == LLVMArrayTypeKind && LLVMGetArrayLength2(type) > 0)
            type = LLVMGetElementType(type);
        else if (LLVMGetTypeKind(type) == LLVMStructTypeKind && !LLVMIsLiteralStruct(type) &&
                 LLVMCountStructElementTypes(type) > 0)
            type = LLVMStructGetTypeAtIndex(type, 0);
        else
            break;
    }
    return type;
}

// An argument has no type, but a whole copy of it has. Under SELECT RANK that differs by branch,
// so the copy must be one that runs whenever `call` does.
static bool read_layout_of_copy(ir_value address, ir_value call, facts *out) {
    LLVMBasicBlockRef block = LLVMGetInstructionParent(call);
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(LLVMGetBasicBlockParent(block));
    int budget = MAX_USES;
    for (LLVMUseRef use = LLVMGetFirstUse(address); use && budget--; use = LLVMGetNextUse(use)) {
        ir_value copy = LLVMGetUser(use);
        if (!LLVMIsAMemCpyInst(copy) ||
            (LLVMGetInstructionParent(copy) != block && LLVMGetInstructionParent(copy) != entry))
            continue;
        ir_value other = LLVMGetOperand(copy, LLVMGetOperand(copy, 0) == address);
        ir_value bytes = LLVMGetOperand(copy, 2);
        facts found = {0};
        if (LLVMIsAAllocaInst(other) && read_layout(type_at(other), &found) &&
            LLVMIsAConstantInt(bytes) &&
            LLVMConstIntGetSExtValue(bytes) == descriptor_bytes(found.rank, found.has_addendum)) {
            *out = found;
            return true;
        }
    }
    return false;
}

// ---- Aggregates

// A field that is not itself an aggregate, or NULL.
static ir_value field_of(ir_value built, unsigned index) {
    for (; LLVMIsAInsertValueInst(built); built = LLVMGetOperand(built, 0))
        if (LLVMGetIndices(built)[0] == index)
            return LLVMGetOperand(built, 1);
    return LLVMIsAConstant(built) ? LLVMGetAggregateElement(built, index) : NULL;
}

// -1 if it is not a constant.
static int64_t number_in(ir_value built, unsigned index) {
    ir_value value = field_of(built, index);
    return value && LLVMIsAConstantInt(value) ? LLVMConstIntGetSExtValue(value) : -1;
}

ir_value tn_facts_base(ir_value built) { return built ? field_of(built, FIELD_BASE) : NULL; }

static void read_element(ir_value built, facts *out) {
    int64_t code = number_in(built, FIELD_CODE), size = number_in(built, FIELD_SIZE);
    if (number_in(built, FIELD_VERSION) != DESCRIPTOR_VERSION ||
        number_in(built, FIELD_RANK) != out->rank) {
        out->obstacle = "the descriptor has an unknown form";
    } else if (number_in(built, FIELD_EXTRA) > EXTRA_ADDENDUM) {
        out->obstacle = "the storage has an allocator of its own";
    } else if (out->has_addendum) {
        ir_value type = field_of(built, HEADER_FIELDS + (out->rank > 0));
        if (code != CODE_DERIVED || !type || !LLVMIsAGlobalVariable(type))
            out->obstacle = "the type is polymorphic";
        else if (!(out->obstacle = tn_type_examine(type, &out->of)) && out->of.size != size)
            out->obstacle = "the size of an element is not that of its type";
    } else if (code == CODE_TEXT) {
        out->of = (element){.code = CODE_TEXT};
    } else if (code == CODE_TEXT_2 || code == CODE_TEXT_4) {
        out->obstacle = "the characters are wide";
    } else if (code <= 0 || code == CODE_DERIVED || size <= 0) {
        out->obstacle = "the type is not known";
    } else {
        out->of = (element){.code = (int)code, .size = size};
    }
}

facts tn_facts_of_value(ir_value built) {
    facts found = {.built = built};
    if (read_layout(LLVMTypeOf(built), &found))
        read_element(built, &found);
    return found;
}

// ---- Components

// If `address` is that of an allocatable component, the description of its owner has its type. An
// owner that passes examination has no polymorphic component.
static void read_component(ir_value address, facts *out) {
    if (!LLVMIsAGetElementPtrInst(address) || LLVMGetNumOperands(address) != 3)
        return;
    LLVMBasicBlockRef block = LLVMGetInstructionParent(address);
    LLVMModuleRef module = LLVMGetGlobalParent(LLVMGetBasicBlockParent(block));
    LLVMTypeRef lowered = LLVMGetGEPSourceElementType(address);
    ir_value type = tn_type_find(module, lowered);
    element owner;
    if (!type || tn_type_examine(type, &owner))
        return;
    unsigned index = (unsigned)LLVMConstIntGetZExtValue(LLVMGetOperand(address, 2));
    int64_t offset = (int64_t)LLVMOffsetOfElement(LLVMGetModuleDataLayout(module), lowered, index);
    for (unsigned i = 0; i < tn_type_component_count(type); i++) {
        component part = tn_type_component(type, i);
        if (part.stored == STORED_ALLOCATABLE && part.offset == offset && part.rank == out->rank &&
            (part.of.type != NULL) == out->has_addendum)
            out->of = part.of;
    }
}

// ---- What an alloca holds

// These routines leave the dynamic type of a descriptor that they take as it is.
static bool keeps_type(ir_value call, ir_value descriptor) {
    static const char *const names[] = {"_FortranAAssign", "_FortranAAllocatableSetBounds",
                                        "_FortranAAllocatableAllocate",
                                        "_FortranAAllocatableDeallocate"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (tn_calls(call, names[i]))
            return true;
    return tn_calls(call, "_FortranAMoveAlloc") && LLVMGetOperand(call, 0) != descriptor;
}

static bool is_only_loaded(ir_value address) {
    for (LLVMUseRef use = LLVMGetFirstUse(address); use; use = LLVMGetNextUse(use))
        if (!LLVMIsALoadInst(LLVMGetUser(use)))
            return false;
    return true;
}

typedef struct history {
    ir_value built;      // One aggregate that the alloca is given, or NULL.
    ir_value original;   // What it is a copy of, if it is given nothing else.
    bool is_only_write;  // It is given nothing else.
    bool is_stored;      // That is by a store, so the alloca is no variable.
    bool may_be_retyped; // It is handed to code that may change a polymorphic variable's type.
} history;

static history history_of(ir_value descriptor, int copies_left) {
    history found = {0};
    if (!LLVMIsAAllocaInst(descriptor) || copies_left == 0)
        return found;
    int writes = 0, budget = MAX_USES;
    bool copies_a_value = true;
    for (LLVMUseRef use = LLVMGetFirstUse(descriptor); use; use = LLVMGetNextUse(use)) {
        ir_value user = LLVMGetUser(use);
        if (budget-- == 0)
            return (history){0};
        if (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 1) == descriptor) {
            writes++;
            if (LLVMTypeOf(LLVMGetOperand(user, 0)) == LLVMGetAllocatedType(descriptor)) {
                found.built = LLVMGetOperand(user, 0);
                found.is_stored = true;
            }
        } else if (LLVMIsAMemCpyInst(user) && LLVMGetOperand(user, 0) == descriptor) {
            writes++;
            ir_value source = LLVMGetOperand(user, 1);
            if (found.built || type_at(source) != LLVMGetAllocatedType(descriptor))
                continue;
            found.original = source;
            history copied = history_of(source, copies_left - 1);
            found.built = copied.built;
            copies_a_value = copied.is_only_write && (copied.is_stored || !copied.may_be_retyped);
        } else if (is_gep(user)) {
            writes += !is_only_loaded(user);
        } else if (!LLVMIsAMemCpyInst(user) && !LLVMIsALoadInst(user) &&
                   !keeps_type(user, descriptor)) {
            found.may_be_retyped = true;
        }
    }
    if (writes != 1)
        found.original = NULL;
    found.is_only_write = found.built && writes == 1 && copies_a_value;
    return found;
}

ir_value tn_facts_first_value(ir_value descriptor) {
    history past = history_of(descriptor, MAX_COPIES);
    return past.is_only_write ? past.built : NULL;
}

facts tn_facts_of(ir_value call, unsigned index) {
    ir_value descriptor = LLVMGetOperand(call, index);
    facts found = {0};
    if (!read_layout(type_at(descriptor), &found) &&
        (LLVMIsNull(descriptor) || LLVMIsUndef(descriptor) ||
         !read_layout_of_copy(descriptor, call, &found)))
        return found;
    if (found.rank > MAX_RANK) {
        found.obstacle = "the rank is assumed, or above 7";
        return found;
    }
    history past = history_of(descriptor, MAX_COPIES);
    if (LLVMIsAGlobalVariable(descriptor) &&
        read_layout(LLVMGlobalGetValueType(descriptor), &found))
        past.built = LLVMGetInitializer(descriptor);
    if (!past.built) {
        read_component(past.original ? past.original : descriptor, &found);
        return found;
    }
    found.is_fixed =
        past.is_only_write && number_in(past.built, FIELD_ATTRIBUTE) == ATTRIBUTE_OTHER;
    found.is_allocatable = number_in(past.built, FIELD_ATTRIBUTE) == ATTRIBUTE_ALLOCATABLE;
    if (found.is_fixed || (past.is_only_write && past.is_stored))
        found.built = past.built;
    // A variable without an addendum has one type for good, which any of its values tells.
    if (!found.has_addendum || found.built || (past.is_only_write && !past.may_be_retyped))
        read_element(past.built, &found);
    return found;
}

bool tn_facts_look_like_result(ir_value address) {
    if (LLVMIsAAllocaInst(address)) // Any other local variable is reset when it is deallocated.
        return tn_facts_first_value(address) != NULL;
    while (LLVMIsAGetElementPtrInst(address))
        address = LLVMGetOperand(address, 0);
    if (!LLVMIsAArgument(address))
        return false;
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(LLVMGetParamParent(address));
    int budget = MAX_USES;
    for (LLVMUseRef use = LLVMGetFirstUse(address); use && budget--; use = LLVMGetNextUse(use)) {
        ir_value user = LLVMGetUser(use);
        if (LLVMIsAMemCpyInst(user) && LLVMGetOperand(user, 0) == address &&
            LLVMGetInstructionParent(user) == entry)
            return true;
    }
    return false;
}
