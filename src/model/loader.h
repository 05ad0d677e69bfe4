// The model loader's state, and what its parts offer each other.
#ifndef TN_MODEL_LOADER_H
#define TN_MODEL_LOADER_H

#include "model/model.h"

#include <yaml.h>

typedef struct tn_loader {
    tn_models *models;
    tn_arena *arena;
    tn_text text;
    tn_error *error;
    yaml_document_t document;

    uint32_t version;
    tn_model *model;
    tn_texts *keep_mentions; // Only in version 1.
} tn_loader;

// A key, or one of the values that a key may have. A list of these ends with a NULL name.
typedef struct tn_word {
    const char *name;
    int value;
    uint8_t version; // If set, the only version of the format that has it.
} tn_word;

#define TN_REJECT(l, node, ...)                                                                    \
    TN_FAIL((l)->error, TN_ERROR_SYNTAX, tn_yaml_place(l, (node)->start_mark), __VA_ARGS__)

// ---- document.c

// Fills `l->document`, which the caller then deletes. A trusted text is not checked for limits.
tn_status tn_yaml_load(tn_loader *l, bool is_trusted);
const char *tn_yaml_place(const tn_loader *l, yaml_mark_t mark);

static inline yaml_node_t *tn_yaml_node(tn_loader *l, int index) {
    return yaml_document_get_node(&l->document, index);
}

tn_status tn_yaml_text(tn_loader *l, const yaml_node_t *node, tn_text *out);
tn_status tn_yaml_number(tn_loader *l, const yaml_node_t *node, uint32_t most, uint32_t *out);
// `what` names the kind of word in an error.
tn_status tn_yaml_word(tn_loader *l, const yaml_node_t *node, const char *what,
                       const tn_word *words, int *out);
// Puts the value of each key of a mapping at `values[i]`, where `i` is the key's value in `keys`.
tn_status tn_yaml_fields(tn_loader *l, const yaml_node_t *node, const tn_word *keys,
                         yaml_node_t **values);

// A lone word counts as a list of one.
size_t tn_yaml_count(const yaml_node_t *node);
const yaml_node_t *tn_yaml_item(tn_loader *l, const yaml_node_t *node, size_t index);
// Adds the items of a list to `out`. `node` may be NULL.
tn_status tn_yaml_texts(tn_loader *l, const yaml_node_t *node, tn_texts *out);

// ---- entry.c

tn_status tn_load_role(tn_loader *l, const yaml_node_t *node, tn_role *role);
tn_status tn_load_convention(tn_loader *l, const yaml_node_t *node, tn_role *role);
tn_status tn_load_modes(tn_loader *l, const yaml_node_t *node, tn_role *role);
// Adds the tests of a `storage-if` or a `storage-unless` to `out`. `node` may be NULL.
tn_status tn_load_tests(tn_loader *l, const yaml_node_t *node, tn_tests *out);

// ---- version1.c

tn_status tn_migrate_result_is(tn_loader *l, const yaml_node_t *node, tn_role *role);
tn_status tn_migrate_failure_output(tn_loader *l, const yaml_node_t *node);

#endif
