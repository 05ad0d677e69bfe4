#include "types.h"

#include <llvm-c/Target.h>
#include <stdio.h>
#include <string.h>

// The fields of `derivedtype` and `component` in Flang's module __fortran_type_info.
enum { TYPE_SIZE = 2, TYPE_LENGTH_PARAMETERS = 5, TYPE_COMPONENTS, TYPE_PROCEDURE_POINTERS };
enum { TYPE_NO_INITIALISATION = 11, TYPE_NO_DESTRUCTION, TYPE_NO_FINALISATION };
enum { TYPE_NO_DEFINED_ASSIGNMENT = 14, TYPE_FIELDS = 16 };
enum { PART_GENRE = 1, PART_CATEGORY, PART_KIND, PART_RANK, PART_OFFSET = 6, PART_LENGTH };
enum { PART_TYPE = 8, PART_BOUNDS = 10, PART_INITIAL, PART_FIELDS };
enum { VALUE_GENRE = 0, VALUE_NUMBER = 2, VALUE_IS_EXPLICIT = 2 };
enum { INTEGER, UNSIGNED, REAL, COMPLEX, CHARACTER, LOGICAL, DERIVED };

// A type that contains itself exceeds any depth. The budget counts components at all depths,
// and bounds the code: each allocatable one takes a part of every helper.
enum { MAX_DEPTH = 8, MAX_COMPONENTS = 1024, ALLOCATABLE_COST = 32 };

static ir_value field(ir_value aggregate, unsigned index) {
    return aggregate ? LLVMGetAggregateElement(aggregate, index) : NULL;
}

// -1 if it is not a number.
static int64_t number(ir_value constant) {
    return constant && LLVMIsAConstantInt(constant) ? LLVMConstIntGetSExtValue(constant) : -1;
}

static ir_value contents(ir_value global) {
    bool is_fixed = global && LLVMIsAGlobalVariable(global) && LLVMIsGlobalConstant(global);
    return is_fixed ? LLVMGetInitializer(global) : NULL;
}

static bool has_fields(ir_value constant, unsigned count) {
    return constant && LLVMGetTypeKind(LLVMTypeOf(constant)) == LLVMStructTypeKind &&
           LLVMCountStructElementTypes(LLVMTypeOf(constant)) == count;
}

static ir_value type_field(ir_value type, unsigned index) { return field(contents(type), index); }

// What a constant descriptor points to, or NULL.
static ir_value target(ir_value descriptor) {
    ir_value base = field(descriptor, 0);
    return base && !LLVMIsNull(base) ? base : NULL;
}

static ir_value part_of(ir_value type, unsigned index) {
    return field(contents(target(type_field(type, TYPE_COMPONENTS))), index);
}

unsigned tn_type_component_count(ir_value type) {
    ir_value parts = contents(target(type_field(type, TYPE_COMPONENTS)));
    return parts ? (unsigned)LLVMGetArrayLength2(LLVMTypeOf(parts)) : 0;
}

static element intrinsic_element(int64_t category, int64_t kind) {
    static const struct {
        int category, kind, code, size;
    } known[] = {{INTEGER, 1, 7, 1},          {INTEGER, 2, 8, 2},   {INTEGER, 4, 9, 4},
                 {INTEGER, 8, 10, 8},         {REAL, 4, 27, 4},     {REAL, 8, 28, 8},
                 {COMPLEX, 4, 34, 8},         {COMPLEX, 8, 35, 16}, {LOGICAL, 1, 39, 1},
                 {LOGICAL, 2, 13, 2},         {LOGICAL, 4, 14, 4},  {LOGICAL, 8, 15, 8},
                 {CHARACTER, 1, CODE_TEXT, 0}};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i].category == category && known[i].kind == kind)
            return (element){.code = known[i].code, .size = known[i].size};
    return (element){0};
}

static element derived_element(ir_value type) {
    return (element){CODE_DERIVED, number(type_field(type, TYPE_SIZE)), type,
                     number(type_field(type, TYPE_NO_DESTRUCTION)) == 0};
}

// -1 if a bound is not a constant.
static int64_t count_elements(ir_value part, int rank) {
    ir_value bounds = contents(target(field(part, PART_BOUNDS)));
    int64_t count = 1;
    for (int i = 0; i < rank; i++) {
        ir_value lower = field(field(bounds, (unsigned)i), 0);
        ir_value upper = field(field(bounds, (unsigned)i), 1);
        if (number(field(lower, VALUE_GENRE)) != VALUE_IS_EXPLICIT ||
            number(field(upper, VALUE_GENRE)) != VALUE_IS_EXPLICIT)
            return -1;
        int64_t span = number(field(upper, VALUE_NUMBER)) - number(field(lower, VALUE_NUMBER));
        count *= span < 0 ? 0 : span + 1;
    }
    return count;
}

component tn_type_component(ir_value type, unsigned index) {
    ir_value part = part_of(type, index), inner = target(field(part, PART_TYPE));
    component made = {.stored = number(field(part, PART_GENRE)),
                      .offset = number(field(part, PART_OFFSET)),
                      .rank = (int)number(field(part, PART_RANK))};
    made.of = inner ? derived_element(inner)
                    : intrinsic_element(number(field(part, PART_CATEGORY)),
                                        number(field(part, PART_KIND)));
    if (made.stored == STORED_IN_PLACE)
        made.count = count_elements(part, made.rank);
    ir_value length = field(part, PART_LENGTH);
    if (number(field(length, VALUE_GENRE)) == VALUE_IS_EXPLICIT)
        made.length = number(field(length, VALUE_NUMBER));
    ir_value initial = field(field(part, PART_INITIAL), 0); // An address, as an integer.
    if (!LLVMIsNull(initial))
        made.initial = LLVMIsAConstantExpr(initial) ? LLVMGetOperand(initial, 0) : initial;
    return made;
}

bool tn_component_owns(component part) {
    return part.stored == STORED_ALLOCATABLE ||
           (part.stored == STORED_IN_PLACE && part.of.owns && part.count > 0);
}

static const char *find_obstacle(ir_value type, int depth, int *budget) {
    static const char *const unreadable = "the type's description is not in this file";
    if (!has_fields(contents(type), TYPE_FIELDS))
        return unreadable;
    if (depth > MAX_DEPTH)
        return "the type is recursive, or nested too deeply";
    // A polymorphic component counts as both, since its dynamic type may have either.
    if (number(type_field(type, TYPE_NO_FINALISATION)) != 1)
        return "the type has a finalizer or a polymorphic component";
    if (number(type_field(type, TYPE_NO_DEFINED_ASSIGNMENT)) != 1)
        return "the type has a defined assignment";
    if (target(type_field(type, TYPE_LENGTH_PARAMETERS)))
        return "the type has a length parameter";
    if (derived_element(type).size <= 0)
        return "the type is empty";
    ir_value parts = target(type_field(type, TYPE_COMPONENTS));
    if (parts && !contents(parts))
        return unreadable;

    int64_t previous = 0;
    for (unsigned i = 0; i < tn_type_component_count(type); i++) {
        if (!has_fields(part_of(type, i), PART_FIELDS))
            return unreadable;
        component part = tn_type_component(type, i);
        *budget -= part.stored == STORED_ALLOCATABLE ? ALLOCATABLE_COST : 1;
        if (*budget < 0)
            return "the type has too many components";
        if (part.stored < STORED_IN_PLACE || part.stored > STORED_ALLOCATABLE || part.count < 0 ||
            part.offset < previous)
            return "a component has an unusual kind of storage";
        previous = part.offset;
        if (part.stored == STORED_ALLOCATABLE && (part.rank > MAX_RANK || !part.of.code))
            return "an allocatable component has an unusual type or rank";
        if (tn_component_owns(part) && !derived_element(type).owns)
            return "the type's description contradicts itself";
        // An empty parent is usual, and has nothing to copy or to free.
        bool is_empty = part.stored == STORED_IN_PLACE && part.of.size == 0;
        if (part.of.type && part.stored != STORED_BY_POINTER && !is_empty) {
            const char *obstacle = find_obstacle(part.of.type, depth + 1, budget);
            if (obstacle)
                return obstacle;
        }
    }
    return NULL;
}

const char *tn_type_examine(ir_value type, element *out) {
    int budget = MAX_COMPONENTS;
    const char *obstacle = find_obstacle(type, 0, &budget);
    if (!obstacle)
        *out = derived_element(type);
    return obstacle;
}

// The type `point` of the module `shapes` is _QMshapesTpoint, and described by _QMshapesEXdtXpoint.
// Flang puts the source's names in lower case.
ir_value tn_type_find(LLVMModuleRef module, LLVMTypeRef lowered) {
    const char *name =
        LLVMGetTypeKind(lowered) == LLVMStructTypeKind ? LLVMGetStructName(lowered) : NULL;
    const char *mark = name ? strrchr(name, 'T') : NULL;
    char wanted[512];
    if (!mark || snprintf(wanted, sizeof wanted, "%.*sEXdtX%s", (int)(mark - name), name,
                          mark + 1) >= (int)sizeof wanted)
        return NULL;
    ir_value type = LLVMGetNamedGlobal(module, wanted);
    int64_t size = (int64_t)LLVMABISizeOfType(LLVMGetModuleDataLayout(module), lowered);
    return has_fields(contents(type), TYPE_FIELDS) && derived_element(type).size == size ? type
                                                                                         : NULL;
}

bool tn_type_needs_initialising(ir_value type) {
    return number(type_field(type, TYPE_NO_INITIALISATION)) == 0;
}

bool tn_type_can_initialise(ir_value type) {
    if (!tn_type_needs_initialising(type))
        return true;
    if (target(type_field(type, TYPE_PROCEDURE_POINTERS)))
        return false;
    for (unsigned i = 0; i < tn_type_component_count(type); i++) {
        component part = tn_type_component(type, i);
        bool is_known = true;
        if (part.initial)
            is_known = LLVMIsAGlobalVariable(part.initial) && part.stored != STORED_ALLOCATABLE;
        else if (part.stored == STORED_BY_POINTER)
            is_known = part.of.code && part.of.size >= 0 && part.rank <= MAX_RANK;
        else if (part.stored == STORED_IN_PLACE && part.of.type && part.of.size)
            is_known = tn_type_can_initialise(part.of.type);
        if (!is_known)
            return false;
    }
    return true;
}
