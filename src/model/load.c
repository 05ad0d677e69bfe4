// Reads a model from YAML. docs/models.md describes the format.
#include "model/model.h"

#include <stdio.h>
#include <yaml.h>

enum { MODEL_VERSION = 1, MAX_MODEL_SIZE = 1 << 20, MAX_MODEL_NESTING = 16 };

typedef struct loader {
    tn_arena *arena;
    tn_text text;
    tn_error *error;
    yaml_document_t document;

    tn_model *model;
    tn_counting *counting;
    tn_texts *keep_mentions;
} loader;

// Lists of these end with a NULL name.
typedef struct word {
    const char *name;
    int value;
} word;

static const word formats[] = {
    {"mlir", TN_FORMAT_MLIR}, {"llvm", TN_FORMAT_LLVM}, {"sil", TN_FORMAT_SIL}, {0}};
static const word results[] = {{"operand", TN_OP_FORWARDS},
                               {"part", TN_OP_PART},
                               {"new", TN_OP_CREATES},
                               {"dispatch", TN_OP_DISPATCHES},
                               {"null", TN_OP_GIVES_NULL},
                               {"reserved", TN_OP_RESERVES},
                               {0}};
static const word failures[] = {{"true", TN_OP_FAILS}, {"false", 0}, {0}};
static const word places[] = {{"heap", TN_OP_ON_HEAP}, {"stack", TN_OP_ON_STACK}, {0}};
static const word costs[] = {{"always", TN_OP_CHEAP | TN_OP_REDONE},
                             {"always-costly", TN_OP_COSTLY | TN_OP_REDONE},
                             {"cheap", TN_OP_CHEAP},
                             {"costly", TN_OP_COSTLY},
                             {0}};
static const word accesses[] = {{"none", TN_ACCESS_ANY},      {"pin", TN_ACCESS_PIN},
                                {"touch", TN_ACCESS_TOUCH},   {"view", TN_ACCESS_VIEW},
                                {"name", TN_ACCESS_NAME},     {"read", TN_ACCESS_READ},
                                {"source", TN_ACCESS_SOURCE}, {"stored", TN_ACCESS_STORED},
                                {"write", TN_ACCESS_WRITE},   {"deep-write", TN_ACCESS_DEEP},
                                {"free", TN_ACCESS_FREE},     {"begin", TN_ACCESS_BEGIN},
                                {"end", TN_ACCESS_END},       {0}};
static const word effects[] = {{"use", TN_EFFECT_USE},
                               {"release", TN_EFFECT_RELEASE},
                               {"unwind", TN_EFFECT_UNWIND},
                               {"observe", TN_EFFECT_OBSERVE},
                               {"unknown", TN_EFFECTS_UNKNOWN | TN_EFFECT_UNWIND},
                               {0}};
static const word modes[] = {{"ignore", TN_MODE_FORWARD},
                             {"borrow", TN_MODE_BORROW},
                             {"consume", TN_MODE_CONSUME},
                             {"may-consume", TN_MODE_MAY_CONSUME},
                             {"redeem", TN_MODE_REDEEM},
                             {"capture", TN_MODE_CAPTURE},
                             {0}};

// What a role means where its entry says no more.
static const struct preset {
    const char *name;
    uint8_t kind, effects, mode;
    uint32_t flags;
} presets[] = {
    {"plain", TN_KIND_PLAIN, TN_EFFECTS_UNKNOWN | TN_EFFECT_UNWIND, TN_MODE_CAPTURE, 0},
    {"pure", TN_KIND_PLAIN, 0, TN_MODE_CAPTURE, 0},
    {"identity", TN_KIND_PLAIN, 0, TN_MODE_FORWARD, TN_OP_FORWARDS},
    {"debug", TN_KIND_PLAIN, 0, TN_MODE_DEBUG, 0},
    {"retain", TN_KIND_RETAIN, TN_EFFECT_USE, TN_MODE_CAPTURE, 0},
    {"release", TN_KIND_RELEASE, TN_EFFECT_RELEASE, TN_MODE_CAPTURE, 0},
    {"acquire", TN_KIND_ACQUIRE, TN_EFFECT_USE, TN_MODE_CAPTURE, TN_OP_LEADS},
    {"promise", TN_KIND_PROMISE, TN_EFFECT_USE, TN_MODE_CAPTURE, 0},
    {"promise-end", TN_KIND_PROMISE_END, TN_EFFECT_USE, TN_MODE_CAPTURE, 0},
    {"private", TN_KIND_UNKNOWN, TN_EFFECTS_UNKNOWN, TN_MODE_CAPTURE, 0},
    {"function", TN_KIND_FUNCTION, 0, TN_MODE_CAPTURE, 0},
    {"call", TN_KIND_CALL, TN_EFFECTS_UNKNOWN, TN_MODE_ARGUMENT, 0},
    {"select", TN_KIND_SELECT, 0, TN_MODE_FORWARD, 0},
    {"branch", TN_KIND_BRANCH, 0, TN_MODE_FORWARD, 0},
    {"return", TN_KIND_RETURN, 0, TN_MODE_CAPTURE, 0},
    {"unreachable", TN_KIND_UNREACHABLE, 0, TN_MODE_CAPTURE, 0},
    {"frame-begin", TN_KIND_FRAME_BEGIN, TN_EFFECT_USE, TN_MODE_CAPTURE, 0},
    {"frame-free", TN_KIND_FRAME_FREE, TN_EFFECT_USE, TN_MODE_CAPTURE, 0},
    {"frame-end", TN_KIND_FRAME_END, TN_EFFECT_RELEASE, TN_MODE_CAPTURE, 0},
    {"save", TN_KIND_SAVE, TN_EFFECT_RELEASE, TN_MODE_CAPTURE, 0},
    {"suspend", TN_KIND_SUSPEND, TN_EFFECT_RELEASE, TN_MODE_CAPTURE, 0},
    {"choice", TN_KIND_CHOICE, 0, TN_MODE_FORWARD, 0},
    {"for", TN_KIND_FOR, 0, TN_MODE_FORWARD, 0},
    {"while", TN_KIND_WHILE, 0, TN_MODE_FORWARD, 0},
    {"yield", TN_KIND_YIELD, 0, TN_MODE_FORWARD, 0},
};

// ---- Nodes

// libyaml counts lines, and characters within a line.
static const char *place(const loader *l, yaml_mark_t mark) {
    const char *at = tn_skip_bom(l->text), *end = tn_text_end(l->text);
    for (size_t line = 0; line < mark.line && at < end; at++)
        line += *at == '\n';
    for (size_t column = 0; column < mark.column && at < end; column++)
        while (++at < end && (*at & 0xc0) == 0x80) {
        }
    return at;
}

#define REJECT(l, node, ...)                                                                       \
    TN_FAIL((l)->error, TN_ERROR_SYNTAX, place(l, (node)->start_mark), __VA_ARGS__)

static yaml_node_t *node_at(loader *l, int index) {
    return yaml_document_get_node(&l->document, index);
}

static tn_status read_scalar(loader *l, const yaml_node_t *node, tn_text *out) {
    if (node->type != YAML_SCALAR_NODE || node->data.scalar.length == 0)
        return REJECT(l, node, "expected a word");
    tn_text text = {(const char *)node->data.scalar.value, node->data.scalar.length};
    return tn_arena_copy(l->arena, text, out);
}

static tn_status read_number(loader *l, const yaml_node_t *node, uint32_t most, uint32_t *out) {
    tn_text text;
    TN_TRY(read_scalar(l, node, &text));
    *out = tn_text_number(text);
    return *out <= most ? TN_OK : REJECT(l, node, "expected a number from 0 to %u", most);
}

static tn_status read_word(loader *l, const yaml_node_t *node, const char *what, const word *words,
                           int *out) {
    tn_text text;
    TN_TRY(read_scalar(l, node, &text));
    for (const word *w = words; w->name; w++) {
        *out = w->value;
        if (tn_text_is(text, w->name))
            return TN_OK;
    }
    char known[256] = "";
    for (const word *w = words; w->name; w++)
        snprintf(known + strlen(known), sizeof known - strlen(known), "%s%s", w > words ? ", " : "",
                 w->name);
    return REJECT(l, node, "unknown %s '%.40s'; expected one of: %s", what, text.data, known);
}

static tn_status read_flag(loader *l, const yaml_node_t *node, const word *words, bool *out) {
    int value = 0;
    TN_TRY(read_word(l, node, "value", words, &value));
    *out = value;
    return TN_OK;
}

// Puts the value of each key of a mapping at `values[i]`, where `keys[i]` names the key.
static tn_status read_fields(loader *l, const yaml_node_t *node, const word *keys,
                             yaml_node_t **values) {
    if (node->type != YAML_MAPPING_NODE)
        return REJECT(l, node, "expected keys and values");
    for (yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        int key = 0;
        TN_TRY(read_word(l, node_at(l, pair->key), "key", keys, &key));
        if (values[key])
            return REJECT(l, node_at(l, pair->key), "this key is given twice");
        values[key] = node_at(l, pair->value);
    }
    return TN_OK;
}

// A lone word counts as a list of one.
static size_t item_count(const yaml_node_t *node) {
    return node->type == YAML_SEQUENCE_NODE
               ? (size_t)(node->data.sequence.items.top - node->data.sequence.items.start)
               : 1;
}

static const yaml_node_t *item(loader *l, const yaml_node_t *node, size_t index) {
    return node->type == YAML_SEQUENCE_NODE ? node_at(l, node->data.sequence.items.start[index])
                                            : node;
}

static tn_status read_texts(loader *l, const yaml_node_t *node, tn_texts *out) {
    for (size_t i = 0; node && i < item_count(node); i++) {
        tn_text text;
        TN_TRY(read_scalar(l, item(l, node, i), &text));
        TN_PUSH(l->arena, *out, text);
    }
    return TN_OK;
}

// ---- Entries

static tn_status read_preset(loader *l, const yaml_node_t *node, tn_role *role) {
    word names[TN_COUNT(presets) + 1] = {{0}};
    int index = 0;
    for (size_t i = 0; i < TN_COUNT(presets); i++)
        names[i] = (word){presets[i].name, (int)i};
    if (node)
        TN_TRY(read_word(l, node, "role", names, &index));
    role->kind = presets[index].kind;
    role->effects = presets[index].effects;
    role->flags = presets[index].flags;
    role->modes.count = 1;
    TN_NEW(l->arena, role->modes.items, 1);
    role->modes.items[0] = presets[index].mode;
    return TN_OK;
}

static tn_status read_choices(loader *l, const yaml_node_t *node, const word *words,
                              tn_choices *out) {
    out->count = (uint32_t)item_count(node);
    if (out->count == 0)
        return REJECT(l, node, "expected at least one word");
    TN_NEW(l->arena, out->items, out->count);
    for (uint32_t i = 0; i < out->count; i++) {
        int choice = 0;
        TN_TRY(read_word(l, item(l, node, i), "value", words, &choice));
        out->items[i] = (uint8_t)choice;
    }
    return TN_OK;
}

static tn_status read_effects(loader *l, const yaml_node_t *node, tn_role *role) {
    role->effects = 0;
    for (size_t i = 0; i < item_count(node); i++) {
        int effect = 0;
        TN_TRY(read_word(l, item(l, node, i), "effect", effects, &effect));
        role->effects |= (uint8_t)effect;
    }
    return TN_OK;
}

static tn_status read_role(loader *l, const yaml_node_t *node, tn_role *role) {
    enum {
        ROLE,
        EFFECTS,
        OPERANDS,
        STORAGE,
        NEEDS,
        OWNED,
        RESULT,
        ALLOCATES,
        RECOMPUTE,
        FAILS,
        AMOUNT,
        IMPRECISE,
        RESUME,
        KEYS
    };
    static const word keys[] = {{"role", ROLE},           {"effects", EFFECTS},
                                {"operands", OPERANDS},   {"storage", STORAGE},
                                {"storage-needs", NEEDS}, {"result-owns", OWNED},
                                {"result-is", RESULT},    {"allocates", ALLOCATES},
                                {"recompute", RECOMPUTE}, {"fails", FAILS},
                                {"amount", AMOUNT},       {"imprecise", IMPRECISE},
                                {"resume", RESUME},       {0}};
    static const word *const flag_words[KEYS] = {
        [RESULT] = results, [ALLOCATES] = places, [RECOMPUTE] = costs, [FAILS] = failures};
    if (node->type == YAML_SCALAR_NODE)
        return read_preset(l, node, role);
    yaml_node_t *field[KEYS] = {0};
    TN_TRY(read_fields(l, node, keys, field));
    TN_TRY(read_preset(l, field[ROLE], role));
    bool is_plain = role->kind == TN_KIND_PLAIN;
    const bool also_applies[KEYS] = {
        [ROLE] = true,
        [NEEDS] = role->kind == TN_KIND_UNKNOWN,
        [RECOMPUTE] = role->kind == TN_KIND_SELECT,
        [AMOUNT] = role->kind == TN_KIND_RETAIN || role->kind == TN_KIND_RELEASE,
        [IMPRECISE] = role->kind == TN_KIND_RELEASE,
        [EFFECTS] = role->kind >= TN_KIND_FRAME_BEGIN && role->kind <= TN_KIND_SUSPEND,
        [RESULT] = role->kind == TN_KIND_SUSPEND,
        [RESUME] = role->kind == TN_KIND_SUSPEND};
    for (int key = 0, flag = 0; key < KEYS; key++) {
        if (field[key] && !also_applies[key] && !(is_plain && key < AMOUNT))
            return REJECT(l, field[key], "'%s' does not apply to this role", keys[key].name);
        if (field[key] && flag_words[key]) {
            TN_TRY(read_word(l, field[key], "value", flag_words[key], &flag));
            role->flags |= (uint32_t)flag;
        }
    }
    uint32_t owned = 0;
    if (field[EFFECTS])
        TN_TRY(read_effects(l, field[EFFECTS], role));
    if (field[OPERANDS])
        TN_TRY(read_choices(l, field[OPERANDS], modes, &role->modes));
    if (field[STORAGE])
        TN_TRY(read_choices(l, field[STORAGE], accesses, &role->accesses));
    if (field[NEEDS])
        TN_TRY(read_scalar(l, field[NEEDS], &role->storage_needs));
    if (field[OWNED])
        TN_TRY(read_number(l, field[OWNED], UINT8_MAX, &owned));
    if (field[AMOUNT])
        TN_TRY(read_scalar(l, field[AMOUNT], &role->amount));
    if (field[IMPRECISE])
        TN_TRY(read_scalar(l, field[IMPRECISE], &role->imprecise));
    if (field[RESUME])
        TN_TRY(read_number(l, field[RESUME], UINT8_MAX, &role->resume));
    role->owned = (uint8_t)owned;
    if (owned && role->flags & TN_OP_FORWARDS)
        return REJECT(l, field[OWNED], "a result that is its operand owns nothing of its own");
    return TN_OK;
}

// A key may hold several names, with blanks between them.
static tn_status add_names(loader *l, const yaml_node_t *key, tn_model_entry added, tn_map *seen) {
    tn_text names;
    TN_TRY(read_scalar(l, key, &names));
    for (const char *at = names.data; *(at += strspn(at, " ")); at += added.role.name.size) {
        void **slot;
        added.role.name = (tn_text){at, strcspn(at, " ")};
        TN_TRY(tn_map_slot(seen, l->arena, added.role.name, &slot));
        if (*slot)
            return REJECT(l, key, "'%.*s' is given twice", TN_SHOW(added.role.name));
        *slot = l;
        TN_PUSH(l->arena, l->model->entries, added);
    }
    return TN_OK;
}

static tn_status read_table(loader *l, const yaml_node_t *node, size_t table) {
    if (!node)
        return TN_OK;
    if (node->type != YAML_MAPPING_NODE)
        return REJECT(l, node, "expected names and what they do");
    tn_map seen = {0};
    for (yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        tn_role role = {.counting = l->counting, .keep_mentions = l->keep_mentions};
        const yaml_node_t *value = node_at(l, pair->value);
        TN_TRY(table == offsetof(tn_vocabulary, types) ? read_choices(l, value, modes, &role.modes)
                                                       : read_role(l, value, &role));
        if (table == offsetof(tn_vocabulary, functions) && role.kind != TN_KIND_PLAIN &&
            (role.kind < TN_KIND_RETAIN || role.kind > TN_KIND_SUSPEND))
            return REJECT(l, value, "only an operation can have this role");
        TN_TRY(add_names(l, node_at(l, pair->key), (tn_model_entry){role, table}, &seen));
    }
    return TN_OK;
}

static tn_status read_counting(loader *l, const yaml_node_t *node) {
    enum { ARGUMENTS, TRANSFERS, REFERENCES, FINALIZERS, EXCEPTIONS, FAILURE, KEYS };
    static const word keys[] = {{"arguments", ARGUMENTS},
                                {"transfers", TRANSFERS},
                                {"references", REFERENCES},
                                {"finalizers", FINALIZERS},
                                {"exceptions", EXCEPTIONS},
                                {"failure-output", FAILURE},
                                {0}};
    static const word arguments[] = {{"unknown", TN_ARGUMENTS_UNKNOWN},
                                     {"held", TN_ARGUMENTS_HELD},
                                     {"owned", TN_ARGUMENTS_OWNED},
                                     {0}};
    static const word transfers[] = {{"unknown", 0}, {"known", 1}, {0}};
    static const word references[] = {{"unknown", 0}, {"stay-with-names", 1}, {0}};
    static const word finalizers[] = {{"observable", 0}, {"hidden", 1}, {0}};
    static const word exceptions[] = {{"possible", 0}, {"none", 1}, {0}};
    yaml_node_t *field[KEYS] = {0};
    tn_counting *counting = l->counting;
    int convention = TN_ARGUMENTS_UNKNOWN;
    TN_TRY(read_fields(l, node, keys, field));
    if (field[ARGUMENTS])
        TN_TRY(read_word(l, field[ARGUMENTS], "value", arguments, &convention));
    counting->arguments = (uint8_t)convention;
    if (field[TRANSFERS])
        TN_TRY(read_flag(l, field[TRANSFERS], transfers, &counting->transfers_known));
    if (field[REFERENCES])
        TN_TRY(read_flag(l, field[REFERENCES], references, &counting->stays_with_names));
    if (field[FINALIZERS])
        TN_TRY(read_flag(l, field[FINALIZERS], finalizers, &counting->finalizers_hidden));
    if (field[EXCEPTIONS])
        TN_TRY(read_flag(l, field[EXCEPTIONS], exceptions, &counting->never_unwinds));
    counting->failures_leak = field[FAILURE] != NULL;
    return read_texts(l, field[FAILURE], &l->model->failure_outputs);
}

// The version comes first: a later format may have keys that this one does not know.
static tn_status check_version(loader *l, const yaml_node_t *root) {
    if (root->type != YAML_MAPPING_NODE)
        return REJECT(l, root, "expected keys and values");
    for (yaml_node_pair_t *pair = root->data.mapping.pairs.start;
         pair < root->data.mapping.pairs.top; pair++) {
        tn_text key, value;
        TN_TRY(read_scalar(l, node_at(l, pair->key), &key));
        if (!tn_text_is(key, "version"))
            continue;
        TN_TRY(read_scalar(l, node_at(l, pair->value), &value));
        if (tn_text_number(value) == MODEL_VERSION)
            return TN_OK;
        return REJECT(l, node_at(l, pair->value), "this release reads models of version %d only",
                      MODEL_VERSION);
    }
    return REJECT(l, root, "the model needs 'version: %d'", MODEL_VERSION);
}

static tn_status read_model(loader *l) {
    enum {
        VERSION,
        NAME,
        FORMAT,
        SUMMARY,
        COUNTING,
        KERNELS,
        MENTIONS,
        TYPES,
        OPERATIONS,
        FUNCTIONS,
        KEYS
    };
    static const word keys[] = {{"version", VERSION},
                                {"name", NAME},
                                {"format", FORMAT},
                                {"summary", SUMMARY},
                                {"counting", COUNTING},
                                {"kernels", KERNELS},
                                {"keep-mentions", MENTIONS},
                                {"types", TYPES},
                                {"operations", OPERATIONS},
                                {"functions", FUNCTIONS},
                                {0}};
    const yaml_node_t *root = yaml_document_get_root_node(&l->document);
    if (!root)
        return TN_FAIL(l->error, TN_ERROR_SYNTAX, tn_skip_bom(l->text), "the model is empty");
    yaml_node_t *field[KEYS] = {0};
    tn_text name, summary = tn_text_of("");
    TN_TRY(check_version(l, root));
    TN_TRY(read_fields(l, root, keys, field));
    for (int key = NAME; key <= FORMAT; key++)
        if (!field[key])
            return REJECT(l, root, "the model needs a '%s'", keys[key].name);
    TN_TRY(read_scalar(l, field[NAME], &name));
    TN_TRY(read_word(l, field[FORMAT], "format", formats, &l->model->format));
    if (field[SUMMARY])
        TN_TRY(read_scalar(l, field[SUMMARY], &summary));
    l->model->description = (tn_description){name.data, summary.data};
    TN_NEW(l->arena, l->counting, 1);
    if (field[COUNTING])
        TN_TRY(read_counting(l, field[COUNTING]));
    TN_NEW(l->arena, l->keep_mentions, 1);
    TN_TRY(read_texts(l, field[KERNELS], &l->model->kernels));
    TN_TRY(read_texts(l, field[MENTIONS], l->keep_mentions));
    TN_TRY(read_table(l, field[TYPES], offsetof(tn_vocabulary, types)));
    TN_TRY(read_table(l, field[OPERATIONS], offsetof(tn_vocabulary, operations)));
    return read_table(l, field[FUNCTIONS], offsetof(tn_vocabulary, functions));
}

// ---- Files

static tn_status parser_error(const loader *l, const yaml_parser_t *parser) {
    if (parser->error == YAML_MEMORY_ERROR || !parser->problem)
        return TN_ERROR_MEMORY;
    const char *at = parser->error == YAML_READER_ERROR
                         ? l->text.data + TN_MIN(parser->problem_offset, l->text.size)
                         : place(l, parser->problem_mark);
    return TN_FAIL(l->error, TN_ERROR_SYNTAX, at, "%s", parser->problem);
}

// libyaml's time is quadratic in the depth of brackets, and an alias lets a small text describe a
// large model. A second document would be ignored.
static tn_status check_events(const loader *l, yaml_parser_t *parser) {
    for (int depth = 0, documents = 0;;) {
        yaml_event_t event;
        if (!yaml_parser_parse(parser, &event))
            return parser_error(l, parser);
        yaml_event_type_t type = event.type;
        const char *problem = NULL;
        depth += (type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT) -
                 (type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT);
        documents += type == YAML_DOCUMENT_START_EVENT;
        if (depth > MAX_MODEL_NESTING)
            problem = "no model is nested this deep";
        else if (documents > 1)
            problem = "a file holds one model";
        else if (type == YAML_ALIAS_EVENT)
            problem = "a model cannot use aliases";
        yaml_mark_t mark = event.start_mark;
        yaml_event_delete(&event);
        if (problem)
            return TN_FAIL(l->error, TN_ERROR_SYNTAX, place(l, mark), "%s", problem);
        if (type == YAML_STREAM_END_EVENT)
            return TN_OK;
    }
}

static tn_status load_document(const loader *l, yaml_document_t *document) {
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        return TN_ERROR_MEMORY;
    yaml_parser_set_input_string(&parser, (const unsigned char *)l->text.data, l->text.size);
    tn_status status = !document                             ? check_events(l, &parser)
                       : yaml_parser_load(&parser, document) ? TN_OK
                                                             : parser_error(l, &parser);
    yaml_parser_delete(&parser);
    return status;
}

tn_status tn_model_read(tn_arena *arena, tn_text text, bool is_built_in, tn_error *error,
                        tn_model *out) {
    loader l = {.arena = arena, .text = text, .error = error, .model = out};
    *out = (tn_model){0};
    if (text.size > MAX_MODEL_SIZE)
        return TN_FAIL(error, TN_ERROR_SYNTAX, NULL, "a model may have at most 1 MiB");
    if (!is_built_in)
        TN_TRY(load_document(&l, NULL));
    TN_TRY(load_document(&l, &l.document));
    tn_status status = read_model(&l);
    yaml_document_delete(&l.document);
    return status;
}
