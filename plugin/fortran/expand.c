#include "expand.h"

#include "facts.h"
#include "routine.h"

#include <llvm-c/DebugInfo.h>
#include <llvm-c/Target.h>
#include <stdlib.h>
#include <string.h>

// ---- Which modules

static bool contains(const char *text, size_t size, const char *word) {
    for (size_t i = 0; i + strlen(word) <= size; i++)
        if (memcmp(text + i, word, strlen(word)) == 0)
            return true;
    return false;
}

static bool is_from_flang_22(LLVMModuleRef module) {
    ir_value producer, name;
    if (LLVMGetNamedMetadataNumOperands(module, "llvm.ident") != 1)
        return false;
    LLVMGetNamedMetadataOperands(module, "llvm.ident", &producer);
    if (LLVMGetMDNodeNumOperands(producer) != 1)
        return false;
    LLVMGetMDNodeOperands(producer, &name);
    unsigned size;
    const char *text = LLVMGetMDString(name, &size);
    return text && contains(text, size, "flang version 22.1.");
}

// CUDA Fortran has other allocators. With its own malloc or free, a module could call itself.
static bool has_other_allocators(LLVMModuleRef module) {
    for (ir_value each = LLVMGetFirstFunction(module); each; each = LLVMGetNextFunction(each)) {
        size_t size;
        const char *name = LLVMGetValueName2(each, &size);
        bool is_allocator = strcmp(name, "malloc") == 0 || strcmp(name, "free") == 0;
        if (contains(name, size, "_FortranACUF") || (is_allocator && !LLVMIsDeclaration(each)))
            return true;
    }
    return false;
}

bool tn_fortran_is_known(LLVMModuleRef module) {
    const char *target = LLVMGetTarget(module);
    bool is_host = strstr(target, "x86_64") == target || strstr(target, "aarch64") == target;
    return is_host && LLVMPointerSize(LLVMGetModuleDataLayout(module)) == 8 &&
           is_from_flang_22(module) && !has_other_allocators(module);
}

// ---- Which calls

const char *tn_plan_source(plan *todo, unsigned index) {
    facts source = tn_facts_of(todo->call, index);
    todo->of = source.of;
    todo->from_rank = source.rank;
    return source.obstacle || source.of.code ? source.obstacle : "the type is not known";
}

const char *tn_plan_rank(plan *todo, unsigned index) {
    facts source = tn_facts_of(todo->call, index);
    todo->from_rank = source.rank;
    return source.has_layout && source.rank <= MAX_RANK ? NULL : "the rank is not known";
}

static bool has_parameters(ir_value call, const char *letters) {
    if (LLVMGetNumArgOperands(call) != strlen(letters))
        return false;
    for (unsigned i = 0; letters[i]; i++)
        if (LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperand(call, i))) !=
            (letters[i] == 'p' ? LLVMPointerTypeKind : LLVMIntegerTypeKind))
            return false;
    return true;
}

static const routine *routine_of(ir_value instruction) {
    static const routine *const lists[] = {tn_assignment_routines, tn_argument_routines,
                                           tn_lifetime_routines,   tn_intrinsic_routines,
                                           tn_transform_routines,  tn_constructor_routines};
    const char *name = tn_callee_name(instruction);
    if (strncmp(name, "_FortranA", strlen("_FortranA")) != 0 ||
        !LLVMIsDeclaration(LLVMGetCalledValue(instruction)))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const routine *each = lists[i]; each->name; each++)
            if (strcmp(name, each->name) == 0)
                return has_parameters(instruction, each->parameters) ? each : NULL;
    return NULL;
}

// ---- One function

// LLVM's time for a function grows with the square of its expansions.
enum { MAX_EXPANSIONS = 400 };

typedef struct job {
    const routine *called;
    plan todo;
} job;

// Gives the number of calls of known routines, and puts the first `capacity` of them in `jobs`.
static size_t find_calls(ir_value function, job *jobs, size_t capacity) {
    size_t count = 0;
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block)) {
        for (ir_value at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at)) {
            const routine *called = routine_of(at);
            if (called && count < capacity)
                jobs[count] = (job){called, {.call = at}};
            count += called != NULL;
        }
    }
    return count;
}

static void replace(emitter *e, const job *work) {
    ir_value call = work->todo.call;
    LLVMPositionBuilderBefore(e->builder, call);
    LLVMSetCurrentDebugLocation2(e->builder, LLVMInstructionGetDebugLoc(call));
    ir_value result = work->called->expand(e, &work->todo);
    if (result)
        LLVMReplaceAllUsesWith(call, result);
    LLVMInstructionEraseFromParent(call);
}

bool tn_fortran_expand(LLVMValueRef function, tn_fortran_report *report) {
    size_t count = find_calls(function, NULL, 0), accepted = 0;
    job *jobs = count ? calloc(count, sizeof *jobs) : NULL;
    if (!jobs)
        return false;
    find_calls(function, jobs, count);
    // An expansion writes descriptors in ways that Flang does not, so all decisions come first.
    for (size_t i = 0; i < count && jobs[i].called; i++) {
        const char *obstacle = accepted < MAX_EXPANSIONS ? jobs[i].called->decide(&jobs[i].todo)
                                                         : "the function has too many such calls";
        report(jobs[i].todo.call, jobs[i].called->name, obstacle);
        if (!obstacle)
            jobs[accepted++] = jobs[i];
    }
    emitter e = {.module = LLVMGetGlobalParent(function), .function = function};
    e.llvm = LLVMGetModuleContext(e.module);
    e.builder = LLVMCreateBuilderInContext(e.llvm);
    for (size_t i = 0; i < accepted; i++)
        replace(&e, &jobs[i]);
    LLVMDisposeBuilder(e.builder);
    free(jobs);
    return accepted > 0;
}
