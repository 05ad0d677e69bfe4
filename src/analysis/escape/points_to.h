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

typedef struct tn_object {
    tn_op *allocation; // NULL for an object of a parameter.
    uint32_t parameter, level;
    uint32_t data;      // For a header: the object that its data pointer leads to, or else itself.
    uint8_t fate;       // A tn_fate,
    const tn_op *cause; // and the use that decides it.
    bool is_counted, is_freed, is_resized, is_stored_to;
    const tn_op *counting_call, *freeing_call; // Calls whose callees may do that.
} tn_object;

// A bit for each of the first 32 words of an object. With all set, for any place in it.
typedef uint32_t tn_words;
#define TN_ALL_WORDS UINT32_MAX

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
} tn_escape;

// Leaves `out` without objects if the sets do not settle in a few rounds, or within a budget that
// is linear in the function's size.
tn_status tn_escape_find(const tn_function *function, tn_arena *arena, tn_escape *out);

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

// ---- callees.c

// What a function does with one object of one of its parameters.
typedef enum tn_pointer_fact_kind {
    TN_FACT_ESCAPES,
    TN_FACT_COUNTED,
    TN_FACT_FREED,
    TN_FACT_WRITTEN,  // It may come to hold pointers to anything outside.
    TN_FACT_RETURNED, // The result may point to it.
    TN_FACT_STORED,   // A pointer to it may be put in the other object.
} tn_pointer_fact_kind;

typedef struct tn_pointer_fact {
    tn_pointer_fact_kind kind;
    uint32_t parameter, level, other_parameter, other_level;
    tn_words words; // Of the other object.
} tn_pointer_fact;

// Only a function that cannot lead back to its callers has one. See tn_find_call_back.
struct tn_escape_summary {
    TN_VEC(tn_pointer_fact) facts;
    uint32_t parameter_count;
    uint32_t op_count;
    uint32_t stack_bytes; // The most that passes have added to the stack, with its callees'.
    bool does_nothing;
    bool returns_new; // It gives its caller an object that it has allocated.
};

// That of the function which `op` calls, or NULL.
const tn_escape_summary *tn_op_escape_summary(const tn_op *op);

// The first operation that may run code which is not seen, and which so may call `function` again.
const tn_op *tn_find_call_back(const tn_function *function);

tn_status tn_escape_summarise(const tn_escape *escape, tn_arena *keep, tn_escape_summary **out);

#endif
