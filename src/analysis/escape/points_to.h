// Which storage each value may point to, and which storage can be reached once its function has
// returned.
//
// An object stands for all the storage that one operation allocates. Each parameter has three: what
// it points to, what that points to, and all beyond. One more stands for everything else.
//
//     %list = call @allocate(24)    // {list}
//     %item = call @allocate(8)     // {item}
//     store %item, %list            // `list` now holds {item}
//     %first = load %list           // {item}
//     store %first, %out            // `item` reaches the caller; `list` is local
//
// The order of the operations does not matter (Andersen, 1994). The words of an object are told
// apart where an address is a constant offset from its start. A pointer is followed through
// offsets, integers, aggregates, phis, memory, and calls whose callee has a summary. Whatever else
// is given a pointer lets its object escape. The sets name all that points to a local object; for
// one that has escaped they may say "outside" instead.
//
// What it costs. A few rounds over the operands, with sets of at most TN_MAX_OBJECTS bits.
// Allocations beyond those count as outside.
#ifndef TN_ANALYSIS_ESCAPE_POINTS_TO_H
#define TN_ANALYSIS_ESCAPE_POINTS_TO_H

#include "analysis/escape/routes.h"
#include "model/model.h"

enum { TN_OBJECT_OUTSIDE, TN_OBJECT_NULL, TN_FIRST_OBJECT, TN_MAX_OBJECTS = 512 };
enum { TN_LEVELS = 3 }; // The objects of a parameter.

typedef enum tn_fate { TN_FATE_LOCAL, TN_FATE_REACHES_CALLER, TN_FATE_ESCAPES } tn_fate;

// A bit for each of the first 32 words of an object. With all set, for any place in it.
typedef uint32_t tn_words;
#define TN_ALL_WORDS UINT32_MAX

// Code that is not in view, and a test of an address, are taken to expect no more than this.
enum { TN_MAX_UNSEEN_ALIGN = 64 };

typedef struct tn_object {
    tn_op *allocation; // NULL for an object of a parameter. A call stands for its callee's results.
    const tn_role *allocator;
    uint32_t parameter, level;
    uint32_t data;      // For a header: the object that its data pointer leads to, or else itself.
    uint8_t fate;       // A tn_fate,
    const tn_op *cause; // and the use that decides it.
    bool is_counted, is_freed, is_resized, is_stored_to;
    const tn_op *counting_call, *freeing_call; // Calls whose callees may do that.
    uint32_t align;                            // The most that the program expects of it.
    // Of a parameter's object: the words that are read as numbers, and whether its own address may
    // be read so.
    tn_words numeric_words;
    bool is_punned;
    bool is_measured; // Two pointers into it are subtracted, to give a length.
} tn_object;

// A set of objects: `words` times 64 bits.
typedef uint64_t *tn_object_set;

typedef struct tn_escape {
    const tn_function *function;
    TN_VEC(tn_object) objects;
    uint32_t words;
    uint64_t *targets;  // A set for each value, by `id`.
    uint64_t *contents; // A set for each object.
    tn_words *places;   // For each holder and each object that it holds: where.
    tn_object_set returned;
    bool has_results;
} tn_escape;

// Leaves `out` without objects if the sets do not settle in a few rounds, or within a budget that
// is linear in the function's size.
tn_status tn_escape_find(const tn_function *function, tn_arena *arena, tn_escape *out);
// The same, with an object for each call of a function that has a tn_results_summary.
tn_status tn_escape_find_with_results(const tn_function *function, tn_arena *arena, tn_escape *out);

static inline tn_object_set tn_targets(const tn_escape *escape, const tn_value *value) {
    return escape->targets + (size_t)value->id * escape->words;
}

static inline tn_object_set tn_contents(const tn_escape *escape, uint32_t object) {
    return escape->contents + (size_t)object * escape->words;
}

static inline tn_words *tn_place_in(const tn_escape *escape, uint32_t holder, uint32_t held) {
    return &escape->places[(size_t)holder * escape->objects.count + held];
}

static inline bool tn_set_has(const uint64_t *set, uint32_t object) {
    return set[object / 64] >> object % 64 & 1;
}

// The first member from `object` on, or TN_NONE.
static inline uint32_t tn_set_next(const tn_escape *escape, const uint64_t *set, uint32_t object) {
    for (uint32_t word = object / 64; word < escape->words; object = ++word * 64)
        if (set[word] >> object % 64)
            return object + (uint32_t)__builtin_ctzll(set[word] >> object % 64);
    return TN_NONE;
}

#define TN_MEMBERS(object, escape, set)                                                            \
    for (uint32_t object = tn_set_next(escape, set, 0); (object) != TN_NONE;                       \
         (object) = tn_set_next(escape, set, (object) + 1))

// Adds to `set` all that its members hold, and so on.
void tn_set_close(const tn_escape *escape, tn_object_set set);

const tn_stack_facts *tn_stack_facts_of(const tn_function *function);

// ---- addresses.c

// What becomes of the addresses that a function turns into numbers.
typedef struct tn_address_use {
    enum {
        TN_ADDRESS_LEAKS,    // `value` is used in a way that can carry its address anywhere.
        TN_ADDRESS_MEASURED, // It is subtracted from another pointer into the same object.
        TN_ADDRESS_TESTED,   // It is tested for being a multiple of `align`.
    } kind;
    const tn_op *op;
    const tn_value *value;
    uint32_t align;
} tn_address_use;
typedef TN_VEC(tn_address_use) tn_address_uses;

tn_status tn_find_address_uses(const tn_escape *escape, tn_arena *arena, tn_address_uses *out);

// ---- callees.c

// What a function does with one object of one of its parameters.
typedef enum tn_pointer_fact_kind {
    TN_FACT_ESCAPES,
    TN_FACT_COUNTED,
    TN_FACT_FREED,
    TN_FACT_WRITTEN,  // It may come to hold pointers to anything outside.
    TN_FACT_RETURNED, // The result may point to it.
    TN_FACT_PUNNED,   // A pointer to it may be read from memory as a number.
    TN_FACT_MEASURED, // Two pointers into it are subtracted, so it must be one object.
    TN_FACT_NUMERIC,  // Its `words` are read as numbers.
    TN_FACT_ALIGNED,  // It is expected to be a multiple of `align`.
    TN_FACT_STORED,   // A pointer to it may be put in the other object.
} tn_pointer_fact_kind;

typedef struct tn_pointer_fact {
    tn_pointer_fact_kind kind;
    uint32_t parameter, level, other_parameter, other_level;
    tn_words words; // Of the other object, if there is one.
    uint32_t align;
} tn_pointer_fact;

struct tn_escape_summary {
    TN_VEC(tn_pointer_fact) facts;
    uint32_t parameter_count;
    uint32_t op_count;
    uint32_t stack_bytes; // The most that passes have added to the stack, with its callees'.
    bool does_nothing;
    bool may_call_back;     // Or has slots that are not known. See tn_may_call_back.
    bool allocates;         // It or a callee has an allocation that could get a slot.
    bool allocates_in_loop; // Set by the inline-allocators pass.
    bool returns_new;       // It gives its caller an object that it has allocated.
};

// Where a function puts the objects that it can make in its caller's region. In these facts, level
// 0 is a header and level 1 its data.
struct tn_results_summary {
    const tn_role *allocator;
    TN_VEC(tn_pointer_fact) facts;
};

// Each gives that of the function which `op` calls, or NULL.
const tn_results_summary *tn_op_results(const tn_op *op);
const tn_escape_summary *tn_op_escape_summary(const tn_op *op);

// Whether a function without a body never calls the program's own.
bool tn_is_leaf(const tn_function *function);
// Whether `op` may run code whose slots are not known. Such code may even call op's function again.
bool tn_may_call_back(const tn_op *op);
// The first such operation.
const tn_op *tn_find_call_back(const tn_function *function);

tn_status tn_escape_summarise(const tn_escape *escape, tn_arena *keep, tn_escape_summary **out);

#endif
