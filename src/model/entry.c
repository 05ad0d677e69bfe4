// Reads one entry of a model: what a function or an operation does.
#include "model/loader.h"

static const tn_word aliases[] = {
    {"operand", TN_OP_FORWARDS}, {"part", TN_OP_PART}, {"nothing", TN_OP_CREATES}, {0}};
static const tn_word nulls[] = {{"true", TN_OP_GIVES_NULL}, {"false", 0}, {0}};
static const tn_word reserves[] = {{"true", TN_OP_RESERVES}, {"false", 0}, {0}};
static const tn_word dispatches[] = {{"true", TN_OP_DISPATCHES}, {"false", 0}, {0}};
static const tn_word failures[] = {{"true", TN_OP_FAILS}, {"false", 0}, {0}};
static const tn_word follows[] = {{"true", 0}, {"false", TN_OP_SHALLOW}, {0}};
static const tn_word resizes[] = {{"true", TN_OP_RESIZES}, {"false", 0}, {0}};
static const tn_word places[] = {
    {"heap", TN_OP_ON_HEAP}, {"stack", TN_OP_ON_STACK}, {"nothing", 0}, {0}};
static const tn_word costs[] = {{"always", TN_OP_CHEAP | TN_OP_REDONE},
                                {"always-costly", TN_OP_COSTLY | TN_OP_REDONE},
                                {"cheap", TN_OP_CHEAP},
                                {"costly", TN_OP_COSTLY},
                                {0}};
static const tn_word accesses[] = {{"none", TN_ACCESS_ANY},      {"pin", TN_ACCESS_PIN},
                                   {"touch", TN_ACCESS_TOUCH},   {"view", TN_ACCESS_VIEW},
                                   {"name", TN_ACCESS_NAME},     {"read", TN_ACCESS_READ},
                                   {"source", TN_ACCESS_SOURCE}, {"stored", TN_ACCESS_STORED},
                                   {"write", TN_ACCESS_WRITE},   {"deep-write", TN_ACCESS_DEEP},
                                   {"free", TN_ACCESS_FREE},     {"begin", TN_ACCESS_BEGIN},
                                   {"end", TN_ACCESS_END},       {0}};
static const tn_word effects[] = {{"use", TN_EFFECT_USE},
                                  {"release", TN_EFFECT_RELEASE},
                                  {"unwind", TN_EFFECT_UNWIND},
                                  {"observe", TN_EFFECT_OBSERVE},
                                  {"unknown", TN_EFFECTS_UNKNOWN | TN_EFFECT_UNWIND},
                                  {0}};
static const tn_word modes[] = {{"ignore", TN_MODE_FORWARD},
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

static tn_status read_preset(tn_loader *l, const yaml_node_t *node, tn_role *role) {
    tn_word names[TN_COUNT(presets) + 1] = {{0}};
    int index = 0;
    for (size_t i = 0; i < TN_COUNT(presets); i++)
        names[i] = (tn_word){presets[i].name, (int)i};
    if (node)
        TN_TRY(tn_yaml_word(l, node, "role", names, &index));
    role->kind = presets[index].kind;
    role->effects = presets[index].effects;
    role->flags = presets[index].flags;
    role->modes.count = 1;
    TN_NEW(l->arena, role->modes.items, 1);
    role->modes.items[0] = presets[index].mode;
    return TN_OK;
}

static tn_status read_choices(tn_loader *l, const yaml_node_t *node, const tn_word *words,
                              tn_choices *out) {
    out->count = (uint32_t)tn_yaml_count(node);
    if (out->count == 0)
        return TN_REJECT(l, node, "expected at least one word");
    TN_NEW(l->arena, out->items, out->count);
    for (uint32_t i = 0; i < out->count; i++) {
        int choice = 0;
        TN_TRY(tn_yaml_word(l, tn_yaml_item(l, node, i), "value", words, &choice));
        out->items[i] = (uint8_t)choice;
    }
    return TN_OK;
}

static tn_status read_effects(tn_loader *l, const yaml_node_t *node, tn_role *role) {
    role->effects = 0;
    for (size_t i = 0; i < tn_yaml_count(node); i++) {
        int effect = 0;
        TN_TRY(tn_yaml_word(l, tn_yaml_item(l, node, i), "effect", effects, &effect));
        role->effects |= (uint8_t)effect;
    }
    return TN_OK;
}

tn_status tn_load_modes(tn_loader *l, const yaml_node_t *node, tn_role *role) {
    return read_choices(l, node, modes, &role->modes);
}

static tn_status read_block(tn_loader *l, const yaml_node_t *node, tn_role *role) {
    enum { SIZE, ALIGN_OPERAND, DESTRUCTOR, ALIGN, HEADER, UNWRITTEN, BLOCK_KEYS };
    enum { MAX_HEADER = 32 };
    static const tn_word block_keys[] = {{"size-operand", SIZE},
                                         {"align-operand", ALIGN_OPERAND},
                                         {"destructor-operand", DESTRUCTOR},
                                         {"align", ALIGN},
                                         {"header", HEADER},
                                         {"unwritten", UNWRITTEN},
                                         {0}};
    static const tn_word words[] = {{"zero", TN_WORD_ZERO},
                                    {"count", TN_WORD_COUNT},
                                    {"data", TN_WORD_DATA},
                                    {"size", TN_WORD_SIZE},
                                    {0}};
    static const tn_word unwritten[] = {{"arbitrary", false}, {"undefined", true}, {0}};
    int is_undefined = false;
    tn_block_shape *block = &role->block;
    uint32_t *const numbers[] = {&block->size_operand, &block->align_operand,
                                 &block->destructor_operand, &block->align};
    yaml_node_t *field[BLOCK_KEYS] = {0};
    TN_TRY(tn_yaml_fields(l, node, block_keys, field));
    role->flags |= TN_OP_SIZED;
    for (int key = SIZE; key <= ALIGN; key++) {
        *numbers[key] = TN_NONE;
        if (field[key])
            TN_TRY(tn_yaml_number(l, field[key], UINT16_MAX, numbers[key]));
    }
    if (!block->align || block->align & (block->align - 1))
        return TN_REJECT(l, node, "a block needs an 'align' that is a power of two");
    if (!field[SIZE] && l->model->format == TN_FORMAT_LLVM)
        return TN_REJECT(l, node, "a block needs a 'size-operand'");
    if (field[HEADER] &&
        (l->model->format != TN_FORMAT_LLVM || tn_yaml_count(field[HEADER]) > MAX_HEADER))
        return TN_REJECT(l, field[HEADER], "only LLVM has headers, of at most %d words",
                         MAX_HEADER);
    if (field[HEADER])
        TN_TRY(read_choices(l, field[HEADER], words, &block->header));
    if (field[UNWRITTEN])
        TN_TRY(tn_yaml_word(l, field[UNWRITTEN], "value", unwritten, &is_undefined));
    block->is_undefined = is_undefined;
    if (field[DESTRUCTOR] && (tn_header_find(block, TN_WORD_DATA) == TN_NONE ||
                              tn_header_find(block, TN_WORD_SIZE) == TN_NONE || !role->owned))
        return TN_REJECT(l, node, "a destructor needs a header with 'count', 'data' and 'size'");
    if ((tn_header_find(block, TN_WORD_COUNT) != TN_NONE) != role->owned)
        return TN_REJECT(l, node, "a header has a 'count' exactly if the result owns 1 reference");
    return TN_OK;
}

tn_status tn_load_convention(tn_loader *l, const yaml_node_t *node, tn_role *role) {
    static const tn_word words[] = {
        {"unknown", TN_MODE_CAPTURE}, {"held", TN_MODE_BORROW}, {"owned", TN_MODE_CONSUME}, {0}};
    return read_choices(l, node, words, &role->modes);
}

// ---- Tests

// Blanks may stand around the `x` of a shape, so it ends a word.
static bool is_in_word(char c) { return (c >= 'a' && c <= 'z' && c != 'x') || tn_is_digit(c); }

static tn_text longest_word(tn_text pattern) {
    tn_text longest = {pattern.data, 0};
    for (size_t start = 0, end = 0; start < pattern.size; start = ++end) {
        while (end < pattern.size && is_in_word(pattern.data[end]))
            end++;
        if (end - start >= longest.size)
            longest = (tn_text){pattern.data + start, end - start};
    }
    return longest;
}

tn_status tn_load_tests(tn_loader *l, const yaml_node_t *node, tn_tests *out) {
    static const tn_word kinds[] = {{"type", TN_TEST_TYPE},
                                    {"attribute", TN_TEST_ATTRIBUTE},
                                    {"last-argument", TN_TEST_LAST_ARGUMENT},
                                    {0}};
    yaml_node_t *field[TN_COUNT(kinds)] = {0};
    if (node)
        TN_TRY(tn_yaml_fields(l, node, kinds, field));
    for (const tn_word *key = kinds; key->name; key++) {
        const yaml_node_t *list = field[key->value];
        tn_texts patterns = {0};
        int format = key->value == TN_TEST_LAST_ARGUMENT ? TN_FORMAT_LLVM : TN_FORMAT_MLIR;
        if (list && l->model->format != format)
            return TN_REJECT(l, list, "'%s' does not apply to this format", key->name);
        TN_TRY(tn_yaml_texts(l, list, &patterns));
        TN_EACH (pattern, patterns)
            TN_PUSH(l->arena, *out, (tn_test){key->value, *pattern, longest_word(*pattern)});
    }
    return TN_OK;
}

// ---- Entries

enum {
    ROLE,
    EFFECTS,
    OPERANDS,
    STORAGE,
    STORAGE_IF,
    STORAGE_UNLESS,
    STORAGE_NEEDS,
    RESULT_OWNS,
    RESULT_RESERVES,
    RESULT_ALIASES,
    RESULT_NULL,
    RESULT_IS,
    ALLOCATES,
    BLOCK,
    FOLLOWS_POINTERS,
    RESIZES,
    RECOMPUTE,
    FAILS,
    AMOUNT,
    IMPRECISE,
    RESUME,
    DISPATCHES,
    KEYS
};

static const tn_word keys[KEYS + 1] = {{"role", ROLE},
                                       {"effects", EFFECTS},
                                       {"operands", OPERANDS},
                                       {"storage", STORAGE},
                                       {"storage-if", STORAGE_IF, .version = 2},
                                       {"storage-unless", STORAGE_UNLESS, .version = 2},
                                       {"storage-needs", STORAGE_NEEDS, .version = 1},
                                       {"result-owns", RESULT_OWNS},
                                       {"result-reserves", RESULT_RESERVES, .version = 2},
                                       {"result-aliases", RESULT_ALIASES, .version = 2},
                                       {"result-null", RESULT_NULL, .version = 2},
                                       {"result-is", RESULT_IS, .version = 1},
                                       {"allocates", ALLOCATES},
                                       {"block", BLOCK, .version = 2},
                                       {"resizes", RESIZES, .version = 2},
                                       {"follows-pointers", FOLLOWS_POINTERS, .version = 2},
                                       {"recompute", RECOMPUTE},
                                       {"fails", FAILS},
                                       {"amount", AMOUNT},
                                       {"imprecise", IMPRECISE},
                                       {"resume", RESUME},
                                       {"dispatches", DISPATCHES, .version = 2}};

// The values of the keys that only set flags of the role.
static const tn_word *const flag_words[KEYS] = {
    [RESULT_RESERVES] = reserves, [RESULT_ALIASES] = aliases,   [RESULT_NULL] = nulls,
    [ALLOCATES] = places,         [RECOMPUTE] = costs,          [FAILS] = failures,
    [DISPATCHES] = dispatches,    [FOLLOWS_POINTERS] = follows, [RESIZES] = resizes};

static bool applies(int key, tn_kind kind) {
    bool is_plain = kind == TN_KIND_PLAIN;
    switch (key) {
    case ROLE: return true;
    case EFFECTS: return is_plain || (tn_kind_is_of_coroutine(kind));
    case STORAGE_IF:
    case STORAGE_UNLESS:
    case STORAGE_NEEDS: return is_plain || kind == TN_KIND_UNKNOWN; // The role `private`.
    case RESULT_IS: return is_plain || kind == TN_KIND_SUSPEND;
    case RECOMPUTE: return is_plain || kind == TN_KIND_SELECT;
    case AMOUNT: return kind == TN_KIND_RETAIN || kind == TN_KIND_RELEASE;
    case IMPRECISE: return kind == TN_KIND_RELEASE;
    case RESUME:
    case DISPATCHES: return kind == TN_KIND_SUSPEND;
    default: return is_plain;
    }
}

static tn_status read_key(tn_loader *l, int key, const yaml_node_t *value, tn_role *role) {
    uint32_t owned = 0;
    int flag = 0;
    switch (key) {
    case ROLE: return TN_OK;
    case EFFECTS: return read_effects(l, value, role);
    case OPERANDS: return tn_load_modes(l, value, role);
    case STORAGE: return read_choices(l, value, accesses, &role->accesses);
    case STORAGE_IF: return tn_load_tests(l, value, &role->storage_if);
    case STORAGE_UNLESS: return tn_load_tests(l, value, &role->storage_unless);
    case STORAGE_NEEDS: return tn_yaml_text(l, value, &role->storage_needs);
    case RESULT_IS: return tn_migrate_result_is(l, value, role);
    case BLOCK: return read_block(l, value, role);
    case AMOUNT: return tn_yaml_text(l, value, &role->amount);
    case IMPRECISE: return tn_yaml_text(l, value, &role->imprecise);
    case RESUME: return tn_yaml_number(l, value, UINT8_MAX, &role->resume);
    case RESULT_OWNS:
        TN_TRY(tn_yaml_number(l, value, UINT8_MAX, &owned));
        role->owned = (uint8_t)owned;
        return TN_OK;
    default:
        TN_TRY(tn_yaml_word(l, value, "value", flag_words[key], &flag));
        role->flags |= (uint32_t)flag;
        return TN_OK;
    }
}

// Refuses claims about the result that contradict each other.
static tn_status check_result(tn_loader *l, yaml_node_t *const *field, const tn_role *role) {
    const yaml_node_t *ownership = role->owned                    ? field[RESULT_OWNS]
                                   : role->flags & TN_OP_RESERVES ? field[RESULT_RESERVES]
                                                                  : NULL;
    if (ownership && role->flags & TN_OP_FORWARDS)
        return TN_REJECT(l, ownership, "a result that is its operand owns nothing of its own");
    if (field[RESULT_NULL] && role->flags & TN_OP_GIVES_NULL &&
        (ownership || role->flags & (TN_OP_FORWARDS | TN_OP_PART | TN_OP_CREATES)))
        return TN_REJECT(l, field[RESULT_NULL], "a null result is no object, and owns nothing");
    return TN_OK;
}

tn_status tn_load_role(tn_loader *l, const yaml_node_t *node, tn_role *role) {
    if (node->type == YAML_SCALAR_NODE)
        return read_preset(l, node, role);
    yaml_node_t *field[KEYS] = {0};
    TN_TRY(tn_yaml_fields(l, node, keys, field));
    TN_TRY(read_preset(l, field[ROLE], role));
    for (int key = 0; key < KEYS; key++) {
        if (!field[key])
            continue;
        if (!applies(key, role->kind))
            return TN_REJECT(l, field[key], "'%s' does not apply to this role", keys[key].name);
        TN_TRY(read_key(l, key, field[key], role));
    }
    return check_result(l, field, role);
}
