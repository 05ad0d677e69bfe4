// Reads one entry of a model: what a function or an operation does.
#include "model/loader.h"

static const tn_word truths[] = {{"true", true}, {"false", false}, {0}};
static const tn_word aliases[] = {{"operand", TN_ALIASES_OPERAND},
                                  {"part", TN_ALIASES_PART},
                                  {"nothing", TN_ALIASES_NOTHING},
                                  {0}};
static const tn_word places[] = {
    {"heap", TN_ON_HEAP}, {"stack", TN_ON_STACK}, {"nothing", TN_NOWHERE}, {0}};
enum { AUTOMATIC = 4 };
static const tn_word costs[] = {{"always", TN_COST_CHEAP | AUTOMATIC},
                                {"always-costly", TN_COST_HIGH | AUTOMATIC},
                                {"cheap", TN_COST_CHEAP},
                                {"costly", TN_COST_HIGH},
                                {0}};
static const tn_word arithmetics[] = {{"to-number", TN_ARITHMETIC_TO_NUMBER},
                                      {"to-pointer", TN_ARITHMETIC_TO_POINTER},
                                      {"resize", TN_ARITHMETIC_RESIZE},
                                      {"choose", TN_ARITHMETIC_CHOOSE},
                                      {"compare", TN_ARITHMETIC_COMPARE},
                                      {"add", TN_ARITHMETIC_ADD},
                                      {"subtract", TN_ARITHMETIC_SUBTRACT},
                                      {"multiply", TN_ARITHMETIC_MULTIPLY},
                                      {"divide", TN_ARITHMETIC_DIVIDE},
                                      {"remainder", TN_ARITHMETIC_REMAINDER},
                                      {"shift-left", TN_ARITHMETIC_SHIFT_LEFT},
                                      {"shift-right", TN_ARITHMETIC_SHIFT_RIGHT},
                                      {"and", TN_ARITHMETIC_AND},
                                      {"or", TN_ARITHMETIC_OR},
                                      {"xor", TN_ARITHMETIC_XOR},
                                      {0}};
static const tn_word accesses[] = {{"none", TN_ACCESS_ANY},      {"pin", TN_ACCESS_PIN},
                                   {"touch", TN_ACCESS_TOUCH},   {"view", TN_ACCESS_VIEW},
                                   {"name", TN_ACCESS_NAME},     {"read", TN_ACCESS_READ},
                                   {"source", TN_ACCESS_SOURCE}, {"stored", TN_ACCESS_STORED},
                                   {"write", TN_ACCESS_WRITE},   {"deep-write", TN_ACCESS_DEEP},
                                   {"free", TN_ACCESS_FREE},     {"begin", TN_ACCESS_BEGIN},
                                   {"end", TN_ACCESS_END},       {0}};
static const tn_word array_roles[] = {{"map", TN_ARRAY_MAP},
                                      {"zeros", TN_ARRAY_ZEROS},
                                      {"gather", TN_ARRAY_GATHER},
                                      {"filter", TN_ARRAY_FILTER},
                                      {"checked-map", TN_ARRAY_CHECKED_MAP},
                                      {"reduce", TN_ARRAY_REDUCE},
                                      {"read", TN_ARRAY_READ},
                                      {"store", TN_ARRAY_STORE},
                                      {"update", TN_ARRAY_UPDATE},
                                      {"masked-store", TN_ARRAY_MASKED_STORE},
                                      {"write", TN_ARRAY_WRITE},
                                      {"slice", TN_ARRAY_SLICE},
                                      {"alias", TN_ARRAY_ALIAS},
                                      {"given", TN_ARRAY_GIVEN},
                                      {"fetch", TN_ARRAY_FETCH},
                                      {"measure", TN_ARRAY_MEASURE},
                                      {"release", TN_ARRAY_RELEASE},
                                      {"mark", TN_ARRAY_MARK},
                                      {0}};
static const tn_word effects[] = {{"use", TN_EFFECT_USE},
                                  {"release", TN_EFFECT_RELEASE},
                                  {"unwind", TN_EFFECT_UNWIND},
                                  {"observe", TN_EFFECT_OBSERVE},
                                  {"break", TN_EFFECT_BREAK},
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
    uint8_t kind, effects, mode, alias;
} presets[] = {
    {"plain", TN_KIND_PLAIN, TN_EFFECTS_UNKNOWN | TN_EFFECT_UNWIND, TN_MODE_CAPTURE},
    {"pure", TN_KIND_PLAIN, 0, TN_MODE_CAPTURE},
    {"identity", TN_KIND_PLAIN, 0, TN_MODE_FORWARD, TN_ALIASES_OPERAND},
    {"debug", TN_KIND_PLAIN, 0, TN_MODE_DEBUG},
    {"retain", TN_KIND_RETAIN, TN_EFFECT_USE, TN_MODE_CAPTURE},
    {"release", TN_KIND_RELEASE, TN_EFFECT_RELEASE, TN_MODE_CAPTURE},
    {"acquire", TN_KIND_ACQUIRE, TN_EFFECT_USE, TN_MODE_CAPTURE},
    {"promise", TN_KIND_SCOPE_BEGIN, TN_EFFECT_USE, TN_MODE_CAPTURE},
    {"promise-end", TN_KIND_SCOPE_END, TN_EFFECT_USE, TN_MODE_CAPTURE},
    {"private", TN_KIND_UNKNOWN, TN_EFFECTS_UNKNOWN, TN_MODE_CAPTURE},
    {"function", TN_KIND_FUNCTION, 0, TN_MODE_CAPTURE},
    {"call", TN_KIND_CALL, TN_EFFECTS_UNKNOWN, TN_MODE_ARGUMENT},
    {"select", TN_KIND_SELECT, 0, TN_MODE_FORWARD},
    {"branch", TN_KIND_BRANCH, 0, TN_MODE_FORWARD},
    {"return", TN_KIND_RETURN, 0, TN_MODE_CAPTURE},
    {"unreachable", TN_KIND_UNREACHABLE, 0, TN_MODE_CAPTURE},
    {"frame-begin", TN_KIND_FRAME_BEGIN, TN_EFFECT_USE, TN_MODE_CAPTURE},
    {"frame-free", TN_KIND_FRAME_FREE, TN_EFFECT_USE, TN_MODE_CAPTURE},
    {"frame-end", TN_KIND_FRAME_END, TN_EFFECT_RELEASE, TN_MODE_CAPTURE},
    {"save", TN_KIND_SAVE, TN_EFFECT_RELEASE, TN_MODE_CAPTURE},
    {"suspend", TN_KIND_SUSPEND, TN_EFFECT_RELEASE, TN_MODE_CAPTURE},
    {"choice", TN_KIND_CHOICE, 0, TN_MODE_FORWARD},
    {"for", TN_KIND_FOR, 0, TN_MODE_FORWARD},
    {"while", TN_KIND_WHILE, 0, TN_MODE_FORWARD},
    {"yield", TN_KIND_YIELD, 0, TN_MODE_FORWARD},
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
    role->gives.alias = (unsigned)presets[index].alias & 3U;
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
    enum {
        SIZE,
        ALIGN_OPERAND,
        DESTRUCTOR,
        COUNT,
        OLD,
        TEXT,
        ALIGN,
        HEADER,
        UNWRITTEN,
        BLOCK_KEYS
    };
    enum { ARBITRARY, UNDEFINED, ZERO };
    enum { MAX_HEADER = 32 };
    static const tn_word block_keys[] = {{"size-operand", SIZE},
                                         {"align-operand", ALIGN_OPERAND},
                                         {"destructor-operand", DESTRUCTOR},
                                         {"count-operand", COUNT, .version = 2},
                                         {"old-operand", OLD, .version = 2},
                                         {"text-operand", TEXT, .version = 2},
                                         {"align", ALIGN},
                                         {"header", HEADER},
                                         {"unwritten", UNWRITTEN},
                                         {0}};
    static const tn_word words[] = {{"zero", TN_WORD_ZERO},
                                    {"count", TN_WORD_COUNT},
                                    {"data", TN_WORD_DATA},
                                    {"size", TN_WORD_SIZE},
                                    {0}};
    static const tn_word unwritten[] = {
        {"arbitrary", ARBITRARY}, {"undefined", UNDEFINED}, {"zero", ZERO, .version = 2}, {0}};
    int contents = ARBITRARY;
    tn_heap_shape *shape = &role->shape;
    uint32_t *const numbers[] = {
        &shape->size_operand,  &shape->align_operand, &shape->destructor_operand,
        &shape->count_operand, &shape->old_operand,   &shape->text_operand,
        &shape->align};
    yaml_node_t *field[BLOCK_KEYS] = {0};
    TN_TRY(tn_yaml_fields(l, node, block_keys, field));
    role->storage.is_sized = true;
    for (int key = SIZE; key <= ALIGN; key++) {
        *numbers[key] = TN_NONE;
        if (field[key])
            TN_TRY(tn_yaml_number(l, field[key], UINT16_MAX, numbers[key]));
    }
    if (!shape->align || shape->align & (shape->align - 1))
        return TN_REJECT(l, node, "a block needs an 'align' that is a power of two");
    if (!field[SIZE] && !field[TEXT] && l->model->format == TN_FORMAT_LLVM)
        return TN_REJECT(l, node, "a block needs a 'size-operand'");
    if (field[HEADER] &&
        (l->model->format != TN_FORMAT_LLVM || tn_yaml_count(field[HEADER]) > MAX_HEADER))
        return TN_REJECT(l, field[HEADER], "only LLVM has headers, of at most %d words",
                         MAX_HEADER);
    if (field[HEADER])
        TN_TRY(read_choices(l, field[HEADER], words, &shape->header));
    if (field[UNWRITTEN])
        TN_TRY(tn_yaml_word(l, field[UNWRITTEN], "value", unwritten, &contents));
    shape->is_undefined = contents == UNDEFINED;
    shape->is_zeroed = contents == ZERO;
    if ((field[COUNT] || tn_fills_data(shape)) &&
        (l->model->format != TN_FORMAT_LLVM || field[HEADER]))
        return TN_REJECT(l, node, "only a block in LLVM without a header can be counted or filled");
    if (shape->is_zeroed + !!field[OLD] + !!field[TEXT] > 1 || (field[TEXT] && field[COUNT]))
        return TN_REJECT(l, node, "a block has one source of contents, and text is not counted");
    if (field[DESTRUCTOR] && (tn_header_find(shape, TN_WORD_DATA) == TN_NONE ||
                              tn_header_find(shape, TN_WORD_SIZE) == TN_NONE || !role->owned))
        return TN_REJECT(l, node, "a destructor needs a header with 'count', 'data' and 'size'");
    if ((tn_header_find(shape, TN_WORD_COUNT) != TN_NONE) != role->owned)
        return TN_REJECT(l, node, "a header has a 'count' exactly if the result owns 1 reference");
    if (role->owned) {
        l->model->counting.shows_count = true;
        l->model->counting.count_offset = tn_header_find(shape, TN_WORD_COUNT) * TN_WORD_BYTES;
    }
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
    FAMILY,
    ARITHMETIC,
    ARRAY,
    RECOMPUTE,
    FAILS,
    AMOUNT,
    IMPRECISE,
    RESUME,
    DISPATCHES,
    USES_NUMBERS,
    USES_LINKS,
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
                                       {"family", FAMILY, .version = 2},
                                       {"arithmetic", ARITHMETIC, .version = 2},
                                       {"array", ARRAY, .version = 2},
                                       {"recompute", RECOMPUTE},
                                       {"fails", FAILS},
                                       {"amount", AMOUNT},
                                       {"imprecise", IMPRECISE},
                                       {"resume", RESUME},
                                       {"dispatches", DISPATCHES, .version = 2},
                                       {"uses-numbers", USES_NUMBERS, .version = 2},
                                       {"uses-links", USES_LINKS, .version = 2}};

// Reads a key whose value is one word.
static tn_status read_word(tn_loader *l, int key, const yaml_node_t *value, tn_role *role) {
    static const tn_word *const words[KEYS] = {[RESULT_ALIASES] = aliases,
                                               [ALLOCATES] = places,
                                               [RECOMPUTE] = costs,
                                               [ARRAY] = array_roles,
                                               [ARITHMETIC] = arithmetics};
    int choice = 0;
    TN_TRY(tn_yaml_word(l, value, "value", words[key] ? words[key] : truths, &choice));
    switch (key) {
    case RESULT_ALIASES: role->gives.alias = (unsigned)choice & 3U; break;
    case RESULT_RESERVES: role->gives.is_reserved = choice; break;
    case RESULT_NULL: role->gives.is_null = choice; break;
    case DISPATCHES: role->gives.dispatches = choice; break;
    case ARITHMETIC: role->gives.arithmetic = (unsigned)choice & 15U; break;
    case ARRAY:
        if (l->model->format != TN_FORMAT_MLIR)
            return TN_REJECT(l, value, "only MLIR has operations on whole arrays");
        role->array = (uint8_t)choice;
        break;
    case ALLOCATES: role->storage.place = (unsigned)choice & 3U; break;
    case FOLLOWS_POINTERS: role->storage.is_shallow = !choice; break;
    case RESIZES:
        role->storage.resizes = choice;
        role->effects |= choice ? TN_EFFECT_BREAK : 0;
        break;
    case RECOMPUTE:
        role->recompute = (tn_recompute_meaning){(unsigned)choice & 3U, choice & AUTOMATIC};
        break;
    default: role->fails = choice;
    }
    return TN_OK;
}

static bool applies(int key, const tn_role *role) {
    tn_kind kind = role->kind;
    bool is_plain = kind == TN_KIND_PLAIN;
    switch (key) {
    case ROLE: return true;
    case EFFECTS: return is_plain || (tn_kind_is_of_coroutine(kind));
    case STORAGE_IF:
    case STORAGE_UNLESS:
    case STORAGE_NEEDS: return is_plain || kind == TN_KIND_UNKNOWN; // The role `private`.
    case RESULT_IS: return is_plain || kind == TN_KIND_SUSPEND;
    case ARITHMETIC:
    case RECOMPUTE: return is_plain || kind == TN_KIND_SELECT;
    case AMOUNT: return kind == TN_KIND_RETAIN || kind == TN_KIND_RELEASE || role->array;
    case IMPRECISE: return kind == TN_KIND_RELEASE;
    case RESUME:
    case DISPATCHES: return kind == TN_KIND_SUSPEND;
    default: return is_plain;
    }
}

static tn_status read_key(tn_loader *l, int key, const yaml_node_t *value, tn_role *role) {
    uint32_t owned = 0;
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
    case FAMILY: return tn_yaml_text(l, value, &role->family);
    case AMOUNT: return tn_yaml_text(l, value, &role->amount);
    case IMPRECISE: return tn_yaml_text(l, value, &role->imprecise);
    case RESUME: return tn_yaml_number(l, value, UINT8_MAX, &role->resume);
    case USES_NUMBERS: return tn_yaml_number(l, value, UINT16_MAX, &role->number_bytes);
    case USES_LINKS: return tn_yaml_number(l, value, UINT16_MAX, &role->link_bytes);
    case RESULT_OWNS:
        TN_TRY(tn_yaml_number(l, value, UINT8_MAX, &owned));
        role->owned = (uint8_t)owned;
        return TN_OK;
    default: return read_word(l, key, value, role);
    }
}

// Refuses claims about the result that contradict each other.
static tn_status check_result(tn_loader *l, yaml_node_t *const *field, const tn_role *role) {
    const yaml_node_t *ownership = role->owned               ? field[RESULT_OWNS]
                                   : role->gives.is_reserved ? field[RESULT_RESERVES]
                                                             : NULL;
    if (ownership && role->gives.alias == TN_ALIASES_OPERAND)
        return TN_REJECT(l, ownership, "a result that is its operand owns nothing of its own");
    if (field[RESULT_NULL] && role->gives.is_null && (ownership || role->gives.alias))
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
        if (!applies(key, role))
            return TN_REJECT(l, field[key], "'%s' does not apply to this role", keys[key].name);
        TN_TRY(read_key(l, key, field[key], role));
    }
    return check_result(l, field, role);
}
