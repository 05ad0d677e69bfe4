// In `state = state + step(state)`, each round copies a container to a new one of the same length.
// LLVM sees two addresses that change, and not that their distance stays. So every temporary of the
// loop has a size that is known only at run time, and none can live in registers.
//
//     %start = phi [%first, %entry], [%new, %loop]        %start = phi ...
//     %end = phi [%first + 24, ...], [%new + %n, ...]  => %end = %start + 24
//     %n = %end - %start
//
// The proof is by induction: the distance with which the loop is entered is assumed, and each edge
// back must then give the same.
#include "lengths.h"

#include <llvm-c/Target.h>
#include <stddef.h>

enum { MAX_PAIRS = 64, MAX_STEPS = 1024, MAX_GUARDS = 4, MAX_SHIFT = 6 };
// Numbers are followed from 0 to this, where no sign matters and nothing overflows.
enum { MAX_NUMBER = 1 << 24, UNKNOWN = -1 };

typedef struct pair {
    LLVMValueRef end, start; // The first is a phi.
    int64_t bytes;
} pair;

typedef struct proof {
    LLVMTargetDataRef layout;
    pair known[MAX_PAIRS];
    int count, steps_left;
} proof;

static int64_t distance(proof *p, LLVMValueRef end, LLVMValueRef start);

static int64_t in_range(int64_t number) {
    return number >= 0 && number <= MAX_NUMBER ? number : UNKNOWN;
}

// ---- Numbers

static int64_t compute(LLVMOpcode opcode, int64_t a, int64_t b) {
    switch (opcode) {
    case LLVMAdd: return a + b;
    case LLVMSub: return a - b;
    case LLVMMul: return a * b;
    case LLVMSDiv:
    case LLVMUDiv: return b > 0 ? a / b : UNKNOWN;
    case LLVMShl: return b >= 0 && b <= MAX_SHIFT ? a << b : UNKNOWN;
    case LLVMAShr:
    case LLVMLShr: return b >= 0 && b <= MAX_SHIFT ? a >> b : UNKNOWN;
    default: return UNKNOWN;
    }
}

static int64_t value_of(proof *p, LLVMValueRef number) {
    LLVMTypeRef type = LLVMTypeOf(number);
    if (p->steps_left-- <= 0 || type != LLVMInt64TypeInContext(LLVMGetTypeContext(type)))
        return UNKNOWN;
    if (LLVMIsAConstantInt(number))
        return in_range(LLVMConstIntGetSExtValue(number));
    if (!LLVMIsABinaryOperator(number))
        return UNKNOWN;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(number);
    LLVMValueRef left = LLVMGetOperand(number, 0), right = LLVMGetOperand(number, 1);
    if (opcode == LLVMSub && LLVMIsAPtrToIntInst(left) && LLVMIsAPtrToIntInst(right))
        return distance(p, LLVMGetOperand(left, 0), LLVMGetOperand(right, 0));
    int64_t a = value_of(p, left);
    if (a == UNKNOWN)
        return UNKNOWN;
    // LLVM subtracts a constant by adding its negative.
    int64_t b = LLVMIsAConstantInt(right) ? LLVMConstIntGetSExtValue(right) : value_of(p, right);
    bool is_known = LLVMIsAConstantInt(right) ? b >= -MAX_NUMBER && b <= MAX_NUMBER : b != UNKNOWN;
    return is_known ? in_range(compute(opcode, a, b)) : UNKNOWN;
}

// ---- Edges

// 1 if the two operands of `comparison` are equal, 0 if they differ, or UNKNOWN.
static int64_t are_equal(proof *p, LLVMValueRef comparison) {
    LLVMValueRef left = LLVMGetOperand(comparison, 0), right = LLVMGetOperand(comparison, 1);
    if (LLVMGetTypeKind(LLVMTypeOf(left)) == LLVMPointerTypeKind) {
        int64_t bytes = distance(p, left, right);
        bytes = bytes == UNKNOWN ? distance(p, right, left) : bytes;
        return bytes == UNKNOWN ? UNKNOWN : bytes == 0;
    }
    int64_t a = value_of(p, left), b = a == UNKNOWN ? UNKNOWN : value_of(p, right);
    return b == UNKNOWN ? UNKNOWN : a == b;
}

static bool never_branches(proof *p, LLVMValueRef branch, LLVMBasicBlockRef to) {
    LLVMValueRef test =
        LLVMIsABranchInst(branch) && LLVMIsConditional(branch) ? LLVMGetCondition(branch) : NULL;
    if (!test || !LLVMIsAICmpInst(test))
        return false;
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(test);
    int64_t equal = predicate == LLVMIntEQ || predicate == LLVMIntNE ? are_equal(p, test) : UNKNOWN;
    return equal != UNKNOWN && LLVMGetSuccessor(branch, equal != (predicate == LLVMIntEQ)) != to;
}

// A copy of an empty container allocates nothing, but this one is never empty.
static bool is_never_taken(proof *p, LLVMBasicBlockRef from, LLVMBasicBlockRef to) {
    for (int i = 0; i < MAX_GUARDS; i++) {
        if (never_branches(p, LLVMGetBasicBlockTerminator(from), to))
            return true;
        LLVMUseRef entry = LLVMGetFirstUse(LLVMBasicBlockAsValue(from));
        if (!entry || LLVMGetNextUse(entry) || !LLVMIsAInstruction(LLVMGetUser(entry)))
            return false;
        to = from;
        from = LLVMGetInstructionParent(LLVMGetUser(entry));
    }
    return false;
}

// ---- Distances

static bool are_side_by_side(LLVMValueRef phi, LLVMValueRef other) {
    return LLVMIsAPHINode(other) &&
           LLVMGetInstructionParent(other) == LLVMGetInstructionParent(phi);
}

static LLVMValueRef input_from(LLVMValueRef phi, LLVMBasicBlockRef block) {
    unsigned i = 0;
    while (LLVMGetIncomingBlock(phi, i) != block)
        i++;
    return LLVMGetIncomingValue(phi, i);
}

static int64_t distance_on_all_edges(proof *p, LLVMValueRef end, LLVMValueRef start) {
    int64_t common = UNKNOWN;
    for (unsigned i = 0; i < LLVMCountIncoming(end); i++) {
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(end, i);
        if (p->steps_left-- <= 0)
            return UNKNOWN;
        if (is_never_taken(p, from, LLVMGetInstructionParent(end)))
            continue;
        LLVMValueRef first = are_side_by_side(end, start) ? input_from(start, from) : start;
        int64_t bytes = distance(p, LLVMGetIncomingValue(end, i), first);
        if (bytes == UNKNOWN || (common != UNKNOWN && bytes != common))
            return UNKNOWN;
        common = bytes;
    }
    return common;
}

static bool is_step(LLVMValueRef address) {
    return LLVMIsAGetElementPtrInst(address) && LLVMGetNumOperands(address) == 2;
}

static int64_t bytes_of_step(proof *p, LLVMValueRef step) {
    LLVMTypeRef element = LLVMGetGEPSourceElementType(step);
    int64_t index = value_of(p, LLVMGetOperand(step, 1));
    if (index == UNKNOWN || LLVMGetTypeKind(element) == LLVMScalableVectorTypeKind)
        return UNKNOWN;
    int64_t size = in_range((int64_t)LLVMABISizeOfType(p->layout, element));
    return size == UNKNOWN ? UNKNOWN : in_range(index * size);
}

static int64_t distance(proof *p, LLVMValueRef end, LLVMValueRef start) {
    if (end == start)
        return 0;
    if (p->steps_left-- <= 0)
        return UNKNOWN;
    if (is_step(end)) {
        int64_t before = distance(p, LLVMGetOperand(end, 0), start);
        int64_t bytes = before == UNKNOWN ? UNKNOWN : bytes_of_step(p, end);
        return bytes == UNKNOWN ? UNKNOWN : in_range(before + bytes);
    }
    if (!LLVMIsAPHINode(end))
        return UNKNOWN;
    for (int i = 0; i < p->count; i++)
        if (p->known[i].end == end && p->known[i].start == start)
            return p->known[i].bytes;
    if (p->count == MAX_PAIRS)
        return UNKNOWN;
    // A pair that leads back to itself finds this, and so is unknown.
    pair *found = &p->known[p->count++];
    *found = (pair){end, start, UNKNOWN};
    return found->bytes = distance_on_all_edges(p, end, start);
}

// ---- The function

// Gives the phi beside `end` that has the start of a new object where `end` has a place in it.
static pair find_candidate(proof *p, LLVMValueRef end) {
    for (unsigned i = 0; i < LLVMCountIncoming(end); i++) {
        LLVMValueRef step = LLVMGetIncomingValue(end, i);
        LLVMValueRef made = is_step(step) ? LLVMGetOperand(step, 0) : NULL;
        if (!made || !(LLVMIsACallInst(made) || LLVMIsAInvokeInst(made)))
            continue;
        for (LLVMUseRef use = LLVMGetFirstUse(made); use && p->steps_left-- > 0;
             use = LLVMGetNextUse(use)) {
            LLVMValueRef start = LLVMGetUser(use);
            if (start != end && are_side_by_side(end, start) &&
                input_from(start, LLVMGetIncomingBlock(end, i)) == made)
                return (pair){end, start, bytes_of_step(p, step)};
        }
    }
    return (pair){.bytes = UNKNOWN};
}

static void replace(pair proved, LLVMValueRef before) {
    LLVMContextRef llvm = LLVMGetTypeContext(LLVMTypeOf(proved.end));
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(llvm);
    LLVMValueRef bytes = LLVMConstInt(LLVMInt64TypeInContext(llvm), (uint64_t)proved.bytes, false);
    LLVMPositionBuilderBefore(builder, before);
    LLVMReplaceAllUsesWith(proved.end, LLVMBuildGEP2(builder, LLVMInt8TypeInContext(llvm),
                                                     proved.start, &bytes, 1, ""));
    LLVMInstructionEraseFromParent(proved.end);
    LLVMDisposeBuilder(builder);
}

static bool fix_in_block(LLVMBasicBlockRef block, LLVMTargetDataRef layout) {
    LLVMValueRef rest = LLVMGetFirstInstruction(block);
    bool has_changed = false;
    while (LLVMIsAPHINode(rest))
        rest = LLVMGetNextInstruction(rest);
    if (LLVMIsALandingPadInst(rest) || LLVMIsAFuncletPadInst(rest) || LLVMIsACatchSwitchInst(rest))
        return false;
    for (LLVMValueRef end = LLVMGetFirstInstruction(block), next; LLVMIsAPHINode(end); end = next) {
        next = LLVMGetNextInstruction(end);
        if (LLVMTypeOf(end) != LLVMPointerTypeInContext(LLVMGetTypeContext(LLVMTypeOf(end)), 0))
            continue;
        proof p = {layout, .steps_left = MAX_STEPS};
        pair assumed = find_candidate(&p, end);
        p.known[0] = assumed;
        p.count = 1;
        if (assumed.bytes > 0 && distance_on_all_edges(&p, end, assumed.start) == assumed.bytes) {
            replace(assumed, rest);
            has_changed = true;
        }
    }
    return has_changed;
}

bool tn_fix_lengths(LLVMValueRef function) {
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(function));
    bool has_changed = false;
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function);
         block && LLVMPointerSize(layout) == sizeof(int64_t); block = LLVMGetNextBasicBlock(block))
        has_changed |= fix_in_block(block, layout);
    return has_changed;
}
