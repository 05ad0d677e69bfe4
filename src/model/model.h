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

// What a runtime promises about its counts. All zeros promises nothing.
typedef struct tn_counting {
    uint8_t arguments;
    bool transfers_known;   // Each reference comes and goes under its own name, at a modelled op.
    bool stays_with_names;  // No reference leaves a value's name and comes back to it unseen.
    bool finalizers_hidden; // The program cannot tell when an object dies, nor read its count.
    bool never_unwinds;     // No exception passes through a function that counts.
    bool failures_leak;     // A function that fails does not release what it holds.
} tn_counting;

// One for each operand. The last also holds for all further ones.
typedef struct tn_choices {
    uint32_t count;
    uint8_t *items;
} tn_choices;

struct tn_role {
    tn_text name;
    const tn_counting *counting; // Of its model.
    uint8_t kind, effects;
    uint8_t owned;
    uint32_t flags;
    tn_choices modes, accesses;
    tn_text amount;    // The attribute, or the number of the operand, that says how many.
    tn_text imprecise; // The metadata without which a release is precise.
    // What it does to storage holds only for an operation with none of these texts, and with this.
    const tn_texts *keep_mentions;
    tn_text storage_needs;
    uint32_t resume; // The successor at which a suspend goes on.
};

// Roles by name. A name that ends in `*` stands for all that start like it.
typedef struct tn_roles {
    tn_map exact;
    TN_VEC(const tn_role *) patterns;
} tn_roles;

typedef struct tn_vocabulary {
    tn_roles operations, functions;
    tn_roles types;                  // The first mode is what a call does with a value of the type.
    tn_texts failure_outputs;        // Parameters through which a function reports that it failed.
    TN_VEC(const tn_role *) notable; // The operations that count, promise, suspend or allocate.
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
    tn_description description;
    int format;
    TN_VEC(tn_model_entry) entries;
    tn_texts failure_outputs, kernels;
} tn_model;

tn_status tn_model_read(tn_arena *arena, tn_text text, bool is_built_in, tn_error *error,
                        tn_model *out);

// ---- models.c

// Lists the built-in models. Reading them all would take most of a short run, so those of a format
// are read when it is first needed.
tn_status tn_models_init(tn_models *models);
tn_status tn_models_need(tn_models *models, tn_format_id format, tn_error *error);

// Adds the YAML in `text`, all of it or none.
tn_status tn_models_add(tn_models *models, tn_text text, tn_error *error);

// ---- role.c

// Which passes have something to do with an operation.
enum { TN_TOPIC_COUNTS = 1, TN_TOPIC_STORAGE = 2, TN_TOPIC_FRAMES = 4, TN_TOPIC_ANYTHING = 8 };
unsigned tn_role_topics(const tn_role *role);

// Returns NULL if no model knows `name`.
const tn_role *tn_roles_find(const tn_roles *roles, tn_text name);

// Gives `op` the meaning of `role`, unless its operands, results, successors or regions do not
// fit. The first `arguments` operands are the role's; later ones keep their modes.
bool tn_role_apply(const tn_role *role, tn_op *op, uint32_t arguments);

// Whether `type` has none of the mentions that keep storage, and the text that the role needs.
bool tn_role_allows_storage(const tn_role *role, tn_text type);

// The yield that ends `region`, or NULL.
tn_op *tn_region_yield(const tn_region *region);

// Whether the regions of `op` take and yield as many values as a `kind` of operation needs.
bool tn_op_is_shaped_like(const tn_op *op, tn_kind kind);

// Makes `op` one that may do anything.
void tn_role_forget(tn_op *op);
// Makes it one that must stay, and whose storage must.
void tn_role_forget_storage(tn_op *op);

#endif
