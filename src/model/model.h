// Models: what a runtime's operations and functions do, as data.
#ifndef TN_MODEL_MODEL_H
#define TN_MODEL_MODEL_H

#include "ir/ir.h"

enum { TN_FORMAT_COUNT = TN_FORMAT_SIL + 1 };

typedef enum tn_arguments {
    TN_ARGUMENTS_UNKNOWN,
    TN_ARGUMENTS_HELD,  // The caller keeps them alive, and a callee takes no reference.
    TN_ARGUMENTS_OWNED, // Each comes with one reference.
} tn_arguments;

// What may be assumed of a runtime's counts. All zeros assumes nothing.
typedef struct tn_counting {
    uint8_t arguments;
    bool transfers_known;   // Each reference comes and goes through one value, at modelled ops.
    bool stays_with_names;  // No value's reference goes to other code and comes back unseen.
    bool finalizers_hidden; // The program cannot tell when an object dies, nor read its count.
    bool never_unwinds;     // No exception passes through a function that counts.
    bool failures_leak;     // A function that fails need not release what it holds.
    bool inlines_late;      // The plugin keeps its functions out of line until the passes have run.
    bool has_typed_pointers; // No pointer to one of its objects is read from memory as a number.
    bool shows_count;        // An object's count can be loaded,
    uint32_t count_offset;   // this many bytes from its address.
    bool stores_results;     // A result that is stored through a parameter comes with a reference.
    uint32_t fixed_bytes;    // See tn_fixed_bytes_for. 0 if the model does not say.
} tn_counting;

// A mode or an access for each operand. The last also holds for all further ones.
typedef struct tn_choices {
    uint32_t count;
    uint8_t *items;
} tn_choices;

typedef enum tn_test_kind { TN_TEST_TYPE, TN_TEST_ATTRIBUTE, TN_TEST_LAST_ARGUMENT } tn_test_kind;

// A question about an operation, which its reader answers: has it this type, say?
typedef struct tn_test {
    tn_test_kind kind;
    tn_text pattern;
    tn_text word; // A part of the pattern that stands in every spelling of a match.
} tn_test;
typedef TN_VEC(tn_test) tn_tests;

// The stores through which a function reports that it failed. See failure.c.
typedef struct tn_failure_stores {
    tn_texts parameters, metadata;
} tn_failure_stores;

// What an allocator puts in each word of a block's header.
typedef enum tn_header_word {
    TN_WORD_ZERO,
    TN_WORD_COUNT,
    TN_WORD_DATA,
    TN_WORD_SIZE
} tn_header_word;

// The block that an allocator makes. Each operand is a number, or TN_NONE.
typedef struct tn_heap_shape {
    uint32_t size_operand, align_operand, destructor_operand;
    uint32_t count_operand; // Multiplies the size.
    uint32_t old_operand;   // A block that it frees, once it has copied what that holds.
    uint32_t text_operand;  // A C string that it copies, up to the size if it has one.
    uint32_t align;         // Of the data, at the least.
    tn_choices header;
    bool is_undefined; // No correct program depends on a byte that it has not written.
    bool is_zeroed;
} tn_heap_shape;

static inline bool tn_copies_data(const tn_heap_shape *shape) {
    return shape->old_operand != TN_NONE || shape->text_operand != TN_NONE;
}

// Whether the allocator gives the data any contents.
static inline bool tn_fills_data(const tn_heap_shape *shape) {
    return shape->is_zeroed || tn_copies_data(shape);
}

// The number of the word, or TN_NONE.
static inline uint32_t tn_header_find(const tn_heap_shape *shape, tn_header_word word) {
    for (uint32_t i = 0; i < shape->header.count; i++)
        if (shape->header.items[i] == word)
            return i;
    return TN_NONE;
}

// The header for tn_region_make, or 0 if a region cannot make one like it.
uint32_t tn_header_code(const tn_heap_shape *shape);

// What a model says of an operation, a function or a type.
struct tn_role {
    tn_text name;
    const tn_counting *counting; // Of its model.
    uint8_t kind, effects;
    uint8_t array; // A tn_array_role.
    uint8_t owned;
    bool fails;
    tn_result_meaning gives;
    tn_storage_meaning storage;
    tn_recompute_meaning recompute;
    tn_text family; // Allocators and frees with the same name work on one heap. May be empty.
    tn_choices modes, accesses;
    tn_heap_shape shape; // If it `is_sized`.
    tn_text amount;      // The attribute, or the number of the operand, that says how many.
    tn_text imprecise;   // The metadata without which a release is precise.
    uint32_t resume;     // The successor at which a suspend goes on.
    // All that it does with memory: it uses this many bytes at each argument as numbers, or follows
    // and changes the pointers in that many bytes of each node of a linked structure.
    uint32_t number_bytes, link_bytes;

    // What it does to storage holds only for an operation that passes all of the first tests, and
    // none of the others.
    tn_tests storage_if, storage_unless;
    const tn_tests *model_unless;

    // The same, as texts. `keep_mentions` is set for the roles of a model of version 1.
    tn_text storage_needs;
    const tn_texts *keep_mentions;
};

static inline tn_array_role tn_array_role_of(const tn_op *op) {
    return op->role ? op->role->array : TN_ARRAY_NONE;
}

// Roles by name. A name that ends in `*` stands for all that start like it.
typedef struct tn_roles {
    tn_map exact;
    TN_VEC(const tn_role *) patterns;
    uint64_t initials; // See tn_initial_bit. Most names start like no pattern.
} tn_roles;

// A bit that depends on the first character. The pattern `*` has all.
static inline uint64_t tn_initial_bit(tn_text name) {
    return name.size && *name.data != '*' ? (uint64_t)1 << (uint8_t)*name.data % 64 : UINT64_MAX;
}

// Lists of names. Their roles say nothing.
typedef struct tn_stack_facts {
    tn_roles leaf_operations, leaf_functions; // These never call the program's own functions.
    tn_roles byte_functions;   // These use only numbers, from where each argument points on.
    tn_roles cursor_functions; // The same, but their last pointer is to a pointer into the first's.
    tn_roles sort_functions;   // These do what C's `qsort` does.
    tn_roles touching_operations; // These read and write their operands' storage, and keep none.
    tn_roles own_regions;         // Each run of these operations' regions has a stack of its own,
    tn_roles shared_regions;      // and these run theirs one at a time, on the stack around them.
    bool has_pool;                // The host provides <tenure/areas.h>.
} tn_stack_facts;

// The bound on a thread's stack. Fixed slots and areas together take at most 4 KiB.
enum {
    TN_FIXED_BYTES = 2080, // Two slots of 1 KiB, with room to align them.
    TN_STACK_AREA_BYTES = 2016,
    TN_MAX_STACK_AREA = TN_STACK_AREA_BYTES / 2, // So that a callee can have one too.
    TN_SMALL_SLOT_BYTES = 32,                    // Any frame may grow by this much.
    TN_STACK_AREA_ALIGN = 16,
    TN_POOL_AREA_ALIGN = 64,
    TN_MAX_SLOT_ALIGN = 64, // An object that needs more stays on the heap.
};

// The most that a chain of calls may have in fixed slots, if it starts at a user of `allocator`.
static inline uint32_t tn_fixed_bytes_for(const tn_role *allocator) {
    return allocator->counting->fixed_bytes ? allocator->counting->fixed_bytes : TN_FIXED_BYTES;
}

// What all the models of one format say together.
typedef struct tn_vocabulary {
    tn_map models; // From a name to the last tn_model that has it.
    tn_roles operations, functions;
    tn_roles types;       // The first mode is what a call does with a value of the type.
    tn_roles conventions; // The modes are what a call of the function does with each argument.
    tn_failure_stores failure_stores;
    tn_texts result_parameters;
    tn_stack_facts stack;
    TN_VEC(const tn_role *) notable; // The operations that have a topic; see role.c.
    tn_texts kernels;                // Operations whose regions run on a device.
    bool has_built_ins;
} tn_vocabulary;

struct tn_models {
    tn_arena arena;
    tn_vocabulary of[TN_FORMAT_COUNT];
    TN_VEC(tn_description) list;
};

// ---- load.c

typedef struct tn_model_entry {
    tn_role role;
    size_t table; // The offset of its tn_roles in a tn_vocabulary.
} tn_model_entry;

// What one file says.
typedef struct tn_model {
    bool has_pool;
    tn_description description;
    int format;
    TN_VEC(tn_model_entry) entries;
    tn_counting counting;
    tn_failure_stores failure_stores;
    tn_texts result_parameters;
    tn_tests storage_unless;
    tn_texts kernels;
} tn_model;

// Allocates in the arena of `models`, but does not add the model to them.
tn_status tn_model_read(tn_models *models, tn_text text, bool is_built_in, tn_error *error,
                        tn_model **out);

// ---- models.c

// Lists the built-in models. Reading them all would take most of a short run, so those of a format
// are read when it is first needed.
tn_status tn_models_init(tn_models *models);
tn_status tn_models_need(tn_models *models, tn_format_id format, tn_error *error);

// Adds the YAML in `text`, all of it or none.
tn_status tn_models_add(tn_models *models, tn_text text, tn_error *error);

// ---- role.c

// Which passes have something to do with an operation.
enum {
    TN_TOPIC_COUNTS = 1,
    TN_TOPIC_STORAGE = 2,
    TN_TOPIC_FRAMES = 4,
    TN_TOPIC_SIZED = 8,
    TN_TOPIC_ANYTHING = 16
};
unsigned tn_role_topics(const tn_role *role);

// Returns NULL if no model knows `name`.
const tn_role *tn_roles_find(const tn_roles *roles, tn_text name);

// Gives `op` the meaning of `role`, unless its operands, results, successors or regions do not
// fit. The first `arguments` operands are the role's; later ones keep their modes.
bool tn_role_apply(const tn_role *role, tn_op *op, uint32_t arguments);

// For a reader that does not give `op` its role after all. `role` may be NULL.
void tn_role_note_misfit(const tn_role *role, tn_op *op);

static inline bool tn_role_has_storage(const tn_role *role) {
    return role->accesses.count || role->storage.place || role->storage.is_sized;
}

// Whether it belongs to a family of allocators, and the model does not say what it makes.
static inline bool tn_role_lacks_block(const tn_role *role) {
    return role->family.size && !tn_role_has_storage(role);
}

// Whether the operation `free` may be given what `allocation` makes, as far as their families say.
static inline bool tn_families_agree(const tn_op *allocation, const tn_op *free) {
    tn_text made = allocation->role->family, freed = free->role ? free->role->family : (tn_text){0};
    return !made.size || !freed.size || tn_text_equal(made, freed);
}

// Whether `subject` passes `test`. In doubt it gives `!is_required`, which keeps the storage.
typedef bool tn_tester(const void *subject, const tn_test *test, bool is_required);

// Whether what `role` says of storage holds for `subject`. A reader asks this after tn_role_apply,
// and if not calls tn_role_forget_storage.
bool tn_role_allows_storage(const tn_role *role, tn_tester *tester, const void *subject);

// The yield that ends `region`, or NULL.
tn_op *tn_region_yield(const tn_region *region);

// Whether the regions of `op` take and yield as many values as a `kind` of operation needs.
bool tn_op_is_shaped_like(const tn_op *op, tn_kind kind);

// Makes `op` one that may do anything.
void tn_role_forget(tn_op *op);
// Makes it one that must stay, and whose storage must.
void tn_role_forget_storage(tn_op *op);

// ---- calls.c, failure.c

// The body has just been read.
void tn_apply_conventions(tn_function *function);
// Give what `traits.borrowed` says to a function's parameters, and to a call's operands.
void tn_mark_borrowed(const tn_function *function);
void tn_mark_lent(tn_op *call);
// Whether an entry or a convention, which may be NULL, depends on the order of the arguments.
bool tn_role_tells_operands_apart(const tn_role *role);

typedef bool tn_has_metadata(const tn_op *op, tn_text name);

// Gives TN_EFFECT_LEND to a call that reports a failure, if it may keep a pointer.
void tn_mark_lending_call(tn_op *call);

// Marks the stores that report a failure for good, and the hazards of each report. The body has
// just been read.
tn_status tn_mark_failures(const tn_function *function, const tn_failure_stores *stores,
                           tn_has_metadata *has_metadata, tn_arena *scratch);

// ---- version1.c

// Whether the role's `keep_mentions` and `storage_needs` let what it says of storage hold.
bool tn_mentions_allow_op(const tn_role *role, const tn_op *op);
bool tn_mentions_allow_type(const tn_role *role, tn_text type);

#endif
