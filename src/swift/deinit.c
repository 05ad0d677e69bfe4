// Finds deinitialisers that could show in which order objects die, in the module or outside it.
//
// The passes keep that order in SIL. But Swift's LLVM passes then swap releases that stand next to
// each other, and erasing a count changes which ones do:
//     strong_release %a
//     strong_retain %x      // Once this is erased, %b dies before %a.
//     strong_release %b
// That cannot be seen if every deinitialiser only frees things, or adds constants to counters.
#include "swift/swift.h"

#include <string.h>

// Lists of patterns, each ending with NULL.
static const char *const deinit_symbols[] = {"$s*f[dDZ]", NULL};
// clang-format off
static const char *const silent_instructions[] = {
    "debug_value *", "function_ref *", "global_addr *", "integer_literal *", "metatype *",
    "begin_access *", "end_access *", "*_element_addr *", "ref_tail_addr *", "index_addr *",
    "address_to_pointer *", "pointer_to_address *", "load *", "struct *", "tuple *", "enum *",
    "struct_extract *", "tuple_extract *", "unchecked_enum_data *", "upcast *",
    "unchecked_ref_cast *", "cond_fail *", "return *", "strong_retain *", "retain_value *",
    "strong_release *", "release_value *", "unowned_release *", "destroy_addr *", "dealloc_ref *",
    "begin_dealloc_ref *", "set_deallocating *", "fix_lifetime *", "mark_dependence *",
    "alloc_stack *", "dealloc_stack *", "is_unique *",
    "builtin \"s???_with_overflow_*", "builtin \"cmp_*", "builtin \"*OrBitCast_*",
    "builtin \"assumeNonNegative_*", "builtin \"destroyArray\"*", "builtin \"destroyDefaultActor\"*",
    NULL};
// clang-format on
static const char *const branches[] = {"br *", "cond_br *", "switch_enum *", NULL};

// The instruction on a line such as `  %1 = load %0 : $*Int`, or NULL.
static const char *instruction_on(const char *line) {
    if (!starts_with(line, "  ") || starts_with(line, "  //"))
        return NULL;
    const char *equals = strchr("%(", line[2]) ? strstr(line, " = ") : NULL;
    return equals ? equals + 3 : line + 2;
}

static const char *operand(workspace *work, const char *instruction, int index) {
    const char *at = strchr(instruction, '%');
    while (at && index-- > 0)
        at = strchr(at + 1, '%');
    return at ? print(work, "%.*s", (int)strspn(at + 1, "0123456789") + 1, at) : "";
}

// The instruction that defines an operand, if it matches `pattern`; otherwise "".
static const char *definition(workspace *work, strings body, const char *instruction, int index,
                              const char *pattern) {
    const char *start = print(work, "  %s = ", operand(work, instruction, index));
    for (size_t i = 0; i < body.count; i++)
        if (starts_with(body.items[i], start)) {
            const char *found = body.items[i] + strlen(start);
            return matches(found, (const char *[]){pattern, NULL}) ? found : "";
        }
    return "";
}

// Whether `store` ends `counter += constant` or `counter -= constant`.
static bool adds_constant(workspace *work, strings body, const char *store) {
    const char *wrapped = definition(work, body, store, 0, "struct $*");
    const char *sum = definition(work, body, wrapped, 0, "tuple_extract *");
    const char *add = definition(work, body, sum, 0, "builtin \"s[as][du][db]_with_overflow_*");
    const char *load = definition(work, body, add, 0, "load *");
    const char *field = definition(work, body, load, 0, "struct_element_addr *");
    return *definition(work, body, add, 1, "integer_literal *") && *field &&
           strcmp(operand(work, field, 0), operand(work, store, 1)) == 0;
}

// Whether `store` writes to the stack or to the dying object, as the loop that frees a list does.
static bool stores_locally(workspace *work, strings body, const char *store) {
    return *definition(work, body, store, 1, "alloc_stack *") ||
           *definition(work, body, store, 1, "ref_element_addr %0[ ,]*");
}

// Whether `apply` calls another deinitialiser, as that of a subclass does.
static bool calls_deinit(workspace *work, strings body, const char *apply) {
    const char *callee = strchr(definition(work, body, apply, 0, "function_ref @*"), '@');
    return callee &&
           matches(print(work, "%.*s", (int)strcspn(callee + 1, " "), callee + 1), deinit_symbols);
}

static bool is_observant(workspace *work, strings body) {
    bool always_runs = true; // Up to the first branch.
    for (size_t i = 0; i < body.count; i++) {
        const char *instruction = instruction_on(body.items[i]);
        if (!instruction)
            continue;
        // Only the first word is a name; a pattern must not match the operands instead.
        const char *space = strchr(instruction, ' ');
        const char *head = space && !starts_with(instruction, "builtin ")
                               ? print(work, "%.*s", (int)(space + 1 - instruction), instruction)
                               : instruction;
        bool is_silent;
        if (strcmp(head, "store ") == 0)
            is_silent = stores_locally(work, body, instruction) ||
                        (always_runs && adds_constant(work, body, instruction));
        else if (strcmp(head, "apply ") == 0)
            is_silent = always_runs && calls_deinit(work, body, instruction);
        else
            is_silent = matches(head, branches) || matches(head, silent_instructions);
        if (!is_silent)
            return true;
        always_runs &= !matches(head, branches);
    }
    return false;
}

const char *find_observant_deinit(workspace *work, sil_file file) {
    for (const sil_item *item = file.items; item < file.items + file.count; item++)
        if (is_own_function(item) && matches(item->name, deinit_symbols) &&
            is_observant(work, item->body))
            return item->title;
    return NULL;
}

// ---- Other modules

// The standard library's deinitialisers only free things, apart from those of these types.
static const char *const observant_types[] = {"*AsyncStream*", "*AsyncThrowingStream*",
                                              "*CheckedContinuation*", NULL};
// These modules have no other classes.
static const char *const plain_imports[] = {
    "import Builtin", "import Swift", "import SwiftShims",        "import _Concurrency",
    "import Glibc",   "import Musl",  "import _StringProcessing", NULL};

const char *find_foreign_deinit(workspace *work, sil_file file, bool is_testable) {
    bool is_program = false;
    for (const sil_item *item = file.items; item < file.items + file.count; item++) {
        if (matches(item->line,
                    (const char *[]){"import *", "@* import *", "[a-z]* import *", NULL}) &&
            !matches(item->line, plain_imports))
            return print(work, "a deinitialiser of %s", strrchr(item->line, ' ') + 1);
        if (matches(item->line, observant_types))
            return "a deinitialiser of _Concurrency";
        is_program |= is_own_function(item) && strcmp(item->name, "main") == 0;
    }
    return is_program && !is_testable ? NULL : "a deinitialiser of a module that imports this one";
}
