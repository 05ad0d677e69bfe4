// Reads a model from YAML. docs/models.md describes the format.
#include "model/loader.h"

enum { MODEL_VERSION = 2 };

// ---- Tables of entries

// A key may hold several names, with blanks between them.
static tn_status add_names(tn_loader *l, const yaml_node_t *key, tn_model_entry added,
                           tn_map *seen) {
    tn_text names;
    TN_TRY(tn_yaml_text(l, key, &names));
    for (const char *at = names.data; *(at += strspn(at, " ")); at += added.role.name.size) {
        void **slot;
        added.role.name = (tn_text){at, strcspn(at, " ")};
        TN_TRY(tn_map_slot(seen, l->arena, added.role.name, &slot));
        if (*slot)
            return TN_REJECT(l, key, "'%.*s' is given twice", TN_SHOW(added.role.name));
        *slot = l;
        TN_PUSH(l->arena, l->model->entries, added);
    }
    return TN_OK;
}

static tn_status read_table(tn_loader *l, const yaml_node_t *node, size_t table) {
    if (!node)
        return TN_OK;
    if (node->type != YAML_MAPPING_NODE)
        return TN_REJECT(l, node, "expected names and what they do");
    tn_map seen = {0};
    for (yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        tn_role role = {.counting = &l->model->counting,
                        .model_unless = &l->model->storage_unless,
                        .keep_mentions = l->keep_mentions};
        const yaml_node_t *value = tn_yaml_node(l, pair->value);
        if (table == offsetof(tn_vocabulary, types))
            TN_TRY(tn_load_modes(l, value, &role));
        else if (table == offsetof(tn_vocabulary, conventions))
            TN_TRY(tn_load_convention(l, value, &role));
        else
            TN_TRY(tn_load_role(l, value, &role));
        if (table == offsetof(tn_vocabulary, functions) && role.kind != TN_KIND_PLAIN &&
            !tn_kind_fits_call(role.kind))
            return TN_REJECT(l, value, "only an operation can have this role");
        TN_TRY(add_names(l, tn_yaml_node(l, pair->key), (tn_model_entry){role, table}, &seen));
    }
    return TN_OK;
}

// ---- What holds for the whole runtime

// Leaves `*out` as it is if `node` is NULL.
static tn_status read_assumption(tn_loader *l, const yaml_node_t *node, const char *no,
                                 const char *yes, bool *out) {
    int value = *out;
    if (node)
        TN_TRY(tn_yaml_word(l, node, "value", (tn_word[]){{no, 0}, {yes, 1}, {0}}, &value));
    *out = value;
    return TN_OK;
}

static tn_status read_counting(tn_loader *l, const yaml_node_t *node) {
    enum {
        ARGUMENTS,
        TRANSFERS,
        REFERENCES,
        FINALIZERS,
        EXCEPTIONS,
        FAILURES,
        FREEING,
        INLINING,
        POINTERS,
        COUNT_OFFSET,
        OUTPUT,
        KEYS
    };
    static const tn_word keys[] = {{"arguments", ARGUMENTS},
                                   {"transfers", TRANSFERS},
                                   {"references", REFERENCES},
                                   {"finalizers", FINALIZERS},
                                   {"exceptions", EXCEPTIONS},
                                   {"failures", FAILURES, .version = 2},
                                   {"freeing", FREEING, .version = 2},
                                   {"inlining", INLINING, .version = 2},
                                   {"pointers", POINTERS, .version = 2},
                                   {"count-offset", COUNT_OFFSET, .version = 2},
                                   {"failure-output", OUTPUT, .version = 1},
                                   {0}};
    static const tn_word arguments[] = {{"unknown", TN_ARGUMENTS_UNKNOWN},
                                        {"held", TN_ARGUMENTS_HELD},
                                        {"owned", TN_ARGUMENTS_OWNED},
                                        {0}};
    yaml_node_t *field[KEYS] = {0};
    tn_counting *c = &l->model->counting;
    int convention = c->arguments;
    TN_TRY(tn_yaml_fields(l, node, keys, field));
    if (field[ARGUMENTS])
        TN_TRY(tn_yaml_word(l, field[ARGUMENTS], "value", arguments, &convention));
    c->arguments = (uint8_t)convention;
    TN_TRY(read_assumption(l, field[TRANSFERS], "unknown", "known", &c->transfers_known));
    TN_TRY(
        read_assumption(l, field[REFERENCES], "unknown", "stay-with-names", &c->stays_with_names));
    TN_TRY(read_assumption(l, field[FINALIZERS], "observable", "hidden", &c->finalizers_hidden));
    TN_TRY(read_assumption(l, field[EXCEPTIONS], "possible", "none", &c->never_unwinds));
    TN_TRY(read_assumption(l, field[FAILURES], "clean-up", "leak", &c->failures_leak));
    // No pass depends on how a runtime frees, but models may say it.
    TN_TRY(read_assumption(l, field[FREEING], "recursive", "iterative", &(bool){false}));
    TN_TRY(read_assumption(l, field[INLINING], "early", "late", &c->inlines_late));
    TN_TRY(read_assumption(l, field[POINTERS], "untyped", "typed", &c->has_typed_pointers));
    c->shows_count |= field[COUNT_OFFSET] != NULL;
    if (field[COUNT_OFFSET])
        TN_TRY(tn_yaml_number(l, field[COUNT_OFFSET], UINT16_MAX, &c->count_offset));
    return field[OUTPUT] ? tn_migrate_failure_output(l, field[OUTPUT]) : TN_OK;
}

static tn_status read_failure_stores(tn_loader *l, const yaml_node_t *node) {
    enum { PARAMETER, METADATA, KEYS };
    static const tn_word keys[] = {{"parameter", PARAMETER}, {"metadata", METADATA}, {0}};
    yaml_node_t *field[KEYS] = {0};
    if (l->model->format != TN_FORMAT_LLVM)
        return TN_REJECT(l, node, "'failure-stores' does not apply to this format");
    TN_TRY(tn_yaml_fields(l, node, keys, field));
    TN_TRY(tn_yaml_texts(l, field[PARAMETER], &l->model->failure_stores.parameters));
    return tn_yaml_texts(l, field[METADATA], &l->model->failure_stores.metadata);
}

static tn_status read_stack(tn_loader *l, const yaml_node_t *node) {
    static const tn_word keys[] = {{"leaf-operations", 0},
                                   {"leaf-functions", 1},
                                   {"own-regions", 2},
                                   {"shared-regions", 3},
                                   {"touching-operations", 4},
                                   {"byte-functions", 5},
                                   {"cursor-functions", 6},
                                   {"sort-functions", 7},
                                   {"inlined-in-place", 8},
                                   {"fixed-bytes", 9},
                                   {"areas", 10},
                                   {0}};
    static const size_t tables[] = {offsetof(tn_vocabulary, stack.leaf_operations),
                                    offsetof(tn_vocabulary, stack.leaf_functions),
                                    offsetof(tn_vocabulary, stack.own_regions),
                                    offsetof(tn_vocabulary, stack.shared_regions),
                                    offsetof(tn_vocabulary, stack.touching_operations),
                                    offsetof(tn_vocabulary, stack.byte_functions),
                                    offsetof(tn_vocabulary, stack.cursor_functions),
                                    offsetof(tn_vocabulary, stack.sort_functions)};
    // No function with slots is inlined, so `inlined-in-place` says nothing that matters.
    enum { FIXED_BYTES = 9, AREAS, KEYS };
    yaml_node_t *field[KEYS] = {0};
    TN_TRY(tn_yaml_fields(l, node, keys, field));
    if (field[FIXED_BYTES])
        TN_TRY(tn_yaml_number(l, field[FIXED_BYTES], UINT16_MAX, &l->model->counting.fixed_bytes));
    TN_TRY(read_assumption(l, field[AREAS], "none", "pool", &l->model->has_pool));
    if (l->model->has_pool && l->model->format != TN_FORMAT_LLVM)
        return TN_REJECT(l, field[AREAS], "'areas' does not apply to this format");
    for (size_t key = 0; key < TN_COUNT(tables); key++) {
        tn_map seen = {0};
        for (size_t i = 0; field[key] && i < tn_yaml_count(field[key]); i++)
            TN_TRY(add_names(l, tn_yaml_item(l, field[key], i),
                             (tn_model_entry){.table = tables[key]}, &seen));
    }
    return TN_OK;
}

// Starts the model as a copy of the one that `node` names. That one's kernels and failure stores
// are in force already.
static tn_status extend(tn_loader *l, const yaml_node_t *node) {
    tn_model *model = l->model;
    tn_text name;
    TN_TRY(tn_yaml_text(l, node, &name));
    TN_TRY(tn_models_need(l->models, model->format, l->error));
    const tn_model *base = tn_map_get(&l->models->of[model->format].models, name);
    if (!base)
        return TN_REJECT(l, node, "no earlier model of this format is named '%.40s'", name.data);
    model->counting = base->counting;
    TN_EACH (test, base->storage_unless)
        TN_PUSH(l->arena, model->storage_unless, *test);
    TN_EACH (entry, base->entries) {
        TN_PUSH(l->arena, model->entries, *entry);
        TN_LAST(model->entries).role.counting = &model->counting;
        TN_LAST(model->entries).role.model_unless = &model->storage_unless;
    }
    return TN_OK;
}

// ---- The file

// The version comes first: a later format may have keys that this one does not know.
static tn_status read_version(tn_loader *l, const yaml_node_t *root) {
    if (root->type != YAML_MAPPING_NODE)
        return TN_REJECT(l, root, "expected keys and values");
    for (yaml_node_pair_t *pair = root->data.mapping.pairs.start;
         pair < root->data.mapping.pairs.top; pair++) {
        tn_text key, value;
        TN_TRY(tn_yaml_text(l, tn_yaml_node(l, pair->key), &key));
        if (!tn_text_is(key, "version"))
            continue;
        TN_TRY(tn_yaml_text(l, tn_yaml_node(l, pair->value), &value));
        l->version = tn_text_number(value);
        if (l->version >= 1 && l->version <= MODEL_VERSION)
            return TN_OK;
        return TN_REJECT(l, tn_yaml_node(l, pair->value),
                         "this release reads models of versions 1 to %d", MODEL_VERSION);
    }
    return TN_REJECT(l, root, "the model needs 'version: %d'", MODEL_VERSION);
}

enum {
    VERSION,
    NAME,
    FORMAT,
    SUMMARY,
    EXTENDS,
    COUNTING,
    FAILURE_STORES,
    RESULT_PARAMETER,
    CONVENTIONS,
    KERNELS,
    STACK,
    STORAGE_UNLESS,
    KEEP_MENTIONS,
    TYPES,
    OPERATIONS,
    FUNCTIONS,
    FILE_KEYS
};

static const tn_word file_keys[] = {{"version", VERSION},
                                    {"name", NAME},
                                    {"format", FORMAT},
                                    {"summary", SUMMARY},
                                    {"extends", EXTENDS, .version = 2},
                                    {"counting", COUNTING},
                                    {"failure-stores", FAILURE_STORES, .version = 2},
                                    {"result-parameter", RESULT_PARAMETER, .version = 2},
                                    {"conventions", CONVENTIONS, .version = 2},
                                    {"kernels", KERNELS},
                                    {"stack", STACK, .version = 2},
                                    {"storage-unless", STORAGE_UNLESS, .version = 2},
                                    {"keep-mentions", KEEP_MENTIONS, .version = 1},
                                    {"types", TYPES},
                                    {"operations", OPERATIONS},
                                    {"functions", FUNCTIONS},
                                    {0}};

static tn_status read_heading(tn_loader *l, const yaml_node_t *root, yaml_node_t *const *field) {
    static const tn_word formats[] = {
        {"mlir", TN_FORMAT_MLIR}, {"llvm", TN_FORMAT_LLVM}, {"sil", TN_FORMAT_SIL}, {0}};
    tn_text name, summary = tn_text_of("");
    for (int key = NAME; key <= FORMAT; key++)
        if (!field[key])
            return TN_REJECT(l, root, "the model needs a '%s'", file_keys[key].name);
    TN_TRY(tn_yaml_text(l, field[NAME], &name));
    TN_TRY(tn_yaml_word(l, field[FORMAT], "format", formats, &l->model->format));
    if (field[SUMMARY])
        TN_TRY(tn_yaml_text(l, field[SUMMARY], &summary));
    l->model->description = (tn_description){name.data, summary.data};
    return TN_OK;
}

static tn_status read_conventions(tn_loader *l, yaml_node_t *const *field) {
    for (int key = RESULT_PARAMETER; key <= CONVENTIONS; key++)
        if (field[key] && l->model->format != TN_FORMAT_LLVM)
            return TN_REJECT(l, field[key], "'%s' does not apply to this format",
                             file_keys[key].name);
    TN_TRY(tn_yaml_texts(l, field[RESULT_PARAMETER], &l->model->result_parameters));
    l->model->counting.stores_results |= l->model->result_parameters.count > 0;
    return read_table(l, field[CONVENTIONS], offsetof(tn_vocabulary, conventions));
}

static tn_status read_model(tn_loader *l) {
    const yaml_node_t *root = yaml_document_get_root_node(&l->document);
    if (!root)
        return TN_FAIL(l->error, TN_ERROR_SYNTAX, tn_skip_bom(l->text), "the model is empty");
    yaml_node_t *field[FILE_KEYS] = {0};
    TN_TRY(read_version(l, root));
    TN_TRY(tn_yaml_fields(l, root, file_keys, field));
    TN_TRY(read_heading(l, root, field));
    if (field[EXTENDS])
        TN_TRY(extend(l, field[EXTENDS]));
    if (field[COUNTING])
        TN_TRY(read_counting(l, field[COUNTING]));
    if (field[FAILURE_STORES])
        TN_TRY(read_failure_stores(l, field[FAILURE_STORES]));
    TN_TRY(read_conventions(l, field));
    if (l->version == 1) {
        TN_NEW(l->arena, l->keep_mentions, 1);
        TN_TRY(tn_yaml_texts(l, field[KEEP_MENTIONS], l->keep_mentions));
    }
    if (field[STACK])
        TN_TRY(read_stack(l, field[STACK]));
    TN_TRY(tn_yaml_texts(l, field[KERNELS], &l->model->kernels));
    TN_TRY(tn_load_tests(l, field[STORAGE_UNLESS], &l->model->storage_unless));
    TN_TRY(read_table(l, field[TYPES], offsetof(tn_vocabulary, types)));
    TN_TRY(read_table(l, field[OPERATIONS], offsetof(tn_vocabulary, operations)));
    return read_table(l, field[FUNCTIONS], offsetof(tn_vocabulary, functions));
}

tn_status tn_model_read(tn_models *models, tn_text text, bool is_built_in, tn_error *error,
                        tn_model **out) {
    TN_NEW(&models->arena, *out, 1);
    tn_loader l = {
        .models = models, .arena = &models->arena, .text = text, .error = error, .model = *out};
    TN_TRY(tn_yaml_load(&l, is_built_in));
    tn_status status = read_model(&l);
    yaml_document_delete(&l.document);
    return status;
}
