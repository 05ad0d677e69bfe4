// The sizes and alignments of LLVM's types, by the module's data layout. Without one nothing has a
// size, since the compiler will take the layout from a target that the text does not name.
#include "format/llvm/parser.h"

// One question may look at this many types, this deep, or pass this many tokens.
enum { MAX_TYPES = 4096, MAX_DEPTH = 64, MAX_TOKENS = 1024 };

// ---- The data layout

// Reads up to `count` numbers with colons between them, and says how many there were.
static int read_numbers(tn_text entry, uint32_t *numbers, int count) {
    const char *at = entry.data, *end = tn_text_end(entry);
    int found = 0;
    for (; found < count && at <= end; at++) {
        const char *digits = at;
        while (at < end && *at != ':')
            at++;
        numbers[found++] = at == digits ? 0 : tn_text_number(tn_text_between(digits, at));
    }
    return found;
}

static void set_rule(tn_llvm_layout *layout, tn_llvm_rule rule) {
    uint32_t i = 0;
    while (i < layout->rule_count &&
           (layout->rules[i].letter != rule.letter || layout->rules[i].bits != rule.bits))
        i++;
    layout->is_known &= i < TN_COUNT(layout->rules);
    if (!layout->is_known)
        return;
    layout->rules[i] = rule;
    layout->rule_count += i == layout->rule_count;
}

static void read_entry(tn_llvm_layout *layout, tn_text entry) {
    char letter = *entry.data;
    uint32_t numbers[4] = {0};
    int count = read_numbers((tn_text){entry.data + 1, entry.size - 1}, numbers, 4);
    layout->has_stack_space |= letter == 'A' && numbers[0] != 0;
    if (!strchr("pifva", letter) || (letter == 'p' && numbers[0] != 0))
        return;
    // A pointer's entry has its address space before its size.
    const uint32_t *fields = numbers + (letter == 'p');
    count -= letter == 'p';
    uint32_t align = fields[1] / 8, preferred = count > 2 ? fields[2] / 8 : align;
    layout->is_known &= count >= 2 && (align || letter == 'a') && !(align & (align - 1)) &&
                        !(preferred & (preferred - 1));
    set_rule(layout, (tn_llvm_rule){letter, letter == 'p' ? 0 : fields[0], TN_MAX(align, 1),
                                    TN_MAX(preferred, 1)});
    if (letter == 'p')
        layout->pointer = (tn_layout){fields[0] / 8, align};
}

// A layout only lists where it differs from the defaults of LLVM's language reference.
void tn_llvm_read_layout(tn_text text, tn_llvm_layout *out) {
    static const char defaults[] = "p:64:64-i1:8-i8:8-i16:16-i32:32-i64:32:64-f16:16-f32:32-f64:64-"
                                   "f128:128-v64:64-v128:128-a:0:64";
    *out = (tn_llvm_layout){.is_known = text.size > 0};
    const tn_text lists[] = {tn_text_of(defaults), text};
    for (size_t i = 0; i < TN_COUNT(lists); i++) {
        const char *end = tn_text_end(lists[i]);
        for (const char *at = lists[i].data, *stop; at < end; at = stop + 1) {
            stop = memchr(at, '-', (size_t)(end - at));
            stop = stop ? stop : end;
            if (stop > at)
                read_entry(out, tn_text_between(at, stop));
        }
    }
}

// ---- Types

typedef struct measurer {
    const tn_llvm_module *module;
    int budget;
} measurer;

typedef struct measure {
    uint32_t size, align;
    uint32_t preferred; // The alignment of an alloca that states none.
} measure;

typedef struct cursor {
    tn_llvm_token token;
    const char *end;
} cursor;

static const measure unknown = {0};

static cursor cursor_at(tn_text text) {
    return (cursor){tn_llvm_lex(text.data, tn_text_end(text)), tn_text_end(text)};
}

static tn_llvm_token take(cursor *c) {
    tn_llvm_token token = c->token;
    c->token = tn_llvm_lex(tn_llvm_end(token), c->end);
    return token;
}

// An integer is aligned like the next larger one that has a rule. One that is larger than all has
// no sure alignment: LLVM adds a rule for i128 to the layouts of some targets as it reads them.
static const tn_llvm_rule *find_rule(const measurer *m, char letter, uint32_t bits) {
    const tn_llvm_layout *layout = &m->module->layout;
    const tn_llvm_rule *best = NULL;
    for (const tn_llvm_rule *rule = layout->rules; rule < layout->rules + layout->rule_count;
         rule++)
        if (rule->letter == letter &&
            (rule->bits == bits || (letter == 'i' && rule->bits > bits)) &&
            (!best || rule->bits < best->bits))
            best = rule;
    return best;
}

static measure padded(uint64_t size, uint32_t align, uint32_t preferred) {
    size = align ? tn_align_up(size, align) : 0;
    return size <= INT32_MAX ? (measure){(uint32_t)size, align, preferred} : unknown;
}

static measure by_rule(const measurer *m, char letter, uint32_t bits) {
    const tn_llvm_rule *rule = find_rule(m, letter, bits);
    return rule ? padded(((uint64_t)bits + 7) / 8, rule->align, rule->preferred) : unknown;
}

// The width of an integer or a floating-point type, or 0.
static uint32_t width_of(tn_text word, tn_type_kind *kind) {
    static const struct {
        const char *name;
        uint32_t bits;
    } floats[] = {{"double", 64}, {"float", 32},    {"half", 16},
                  {"bfloat", 16}, {"x86_fp80", 80}, {"fp128", 128}};
    uint32_t bits = word.size > 1 && *word.data == 'i'
                        ? tn_text_number((tn_text){word.data + 1, word.size - 1})
                        : TN_NONE;
    if (bits != TN_NONE) {
        *kind = bits == 1 ? TN_TYPE_BOOLEAN : TN_TYPE_INTEGER;
        return bits;
    }
    for (size_t i = 0; i < TN_COUNT(floats); i++) {
        if (tn_text_is(word, floats[i].name)) {
            *kind = TN_TYPE_FLOAT;
            return floats[i].bits;
        }
    }
    *kind = tn_text_is(word, "ptr")     ? TN_TYPE_POINTER
            : tn_text_is(word, "token") ? TN_TYPE_TOKEN
                                        : TN_TYPE_OTHER;
    return 0;
}

static measure measure_word(const measurer *m, tn_text word) {
    tn_layout pointer = m->module->layout.pointer;
    tn_type_kind kind;
    uint32_t bits = width_of(word, &kind);
    if (kind == TN_TYPE_POINTER)
        return padded(pointer.size, pointer.align, find_rule(m, 'p', 0)->preferred);
    return bits ? by_rule(m, kind == TN_TYPE_FLOAT ? 'f' : 'i', bits) : unknown;
}

static measure measure_type(measurer *m, cursor *c, int depth);

static measure measure_struct(measurer *m, cursor *c, bool is_packed, int depth) {
    const tn_llvm_rule *rule = find_rule(m, 'a', 0);
    uint64_t size = 0;
    uint32_t align = 1;
    for (bool more = c->token.kind != '}'; more; more = c->token.kind == ',' && take(c).size) {
        measure field = measure_type(m, c, depth + 1);
        if (!field.align)
            return unknown;
        field.align = is_packed ? 1 : field.align;
        size = tn_align_up(size, field.align) + field.size;
        align = TN_MAX(align, field.align);
    }
    if (take(c).kind != '}' || (is_packed && take(c).kind != '>'))
        return unknown;
    return padded(size, is_packed ? 1 : TN_MAX(align, rule->align), TN_MAX(align, rule->preferred));
}

static measure measure_elements(measurer *m, cursor *c, bool is_vector, int depth) {
    uint32_t count = tn_text_number(tn_llvm_text(take(c)));
    if (count == TN_NONE || !tn_llvm_is(take(c), "x"))
        return unknown;
    tn_type_kind kind;
    uint64_t bits = width_of(tn_llvm_text(c->token), &kind);
    measure element = measure_type(m, c, depth + 1);
    take(c);
    if (!is_vector)
        return padded((uint64_t)element.size * count, element.align, element.preferred);
    // A vector's elements are packed by the bit. Without a rule it is aligned to its own size.
    bits = count * (kind == TN_TYPE_POINTER ? 8ULL * element.size : bits);
    if (!element.align || bits < 8 || bits > 4096 || bits & (bits - 1))
        return unknown;
    uint32_t size = (uint32_t)bits / 8;
    return find_rule(m, 'v', size * 8) ? by_rule(m, 'v', size * 8) : padded(size, size, size);
}

static measure measure_type(measurer *m, cursor *c, int depth) {
    tn_llvm_token token = take(c);
    measure found = unknown;
    if (depth > MAX_DEPTH || m->budget-- <= 0 || !m->module->layout.is_known)
        return unknown;
    if (token.kind == TN_LLVM_WORD) {
        found = measure_word(m, tn_llvm_text(token));
    } else if (token.kind == TN_LLVM_LOCAL) {
        const tn_text *body = tn_map_get(&m->module->types, tn_llvm_name(token));
        cursor inner = cursor_at(body ? *body : tn_text_of(""));
        found = measure_type(m, &inner, depth + 1);
    } else if (token.kind == '{' || (token.kind == '<' && c->token.kind == '{' && take(c).size)) {
        found = measure_struct(m, c, token.kind == '<', depth);
    } else if (token.kind == '[' || token.kind == '<') {
        found = measure_elements(m, c, token.kind == '<', depth);
    }
    bool goes_on =
        c->token.kind == '*' || c->token.kind == '(' || tn_llvm_is(c->token, "addrspace");
    return goes_on ? unknown : found;
}

tn_layout tn_llvm_measure(const tn_llvm_module *module, tn_text type) {
    measurer m = {module, MAX_TYPES};
    cursor c = cursor_at(type.size ? type : tn_text_of(""));
    measure found = measure_type(&m, &c, 0);
    return (tn_layout){found.size, found.align};
}

// ---- Fields

static void pass_type(cursor *c, int *budget) {
    for (int depth = 0; c->token.kind > TN_LLVM_BROKEN && --*budget > 0; take(c)) {
        uint32_t kind = c->token.kind;
        depth += (kind == '{' || kind == '[' || kind == '<' || kind == '(') -
                 (kind == '}' || kind == ']' || kind == '>' || kind == ')');
        if (depth < 0 || (depth == 0 && kind == ','))
            return;
    }
}

tn_text tn_llvm_field_type(const tn_llvm_module *module, tn_text type, tn_field field) {
    int budget = MAX_TOKENS;
    for (unsigned level = 0; level < tn_field_depth(field) && type.size; level++) {
        cursor c = cursor_at(type);
        const tn_text *body = c.token.kind == TN_LLVM_LOCAL
                                  ? tn_map_get(&module->types, tn_llvm_name(c.token))
                                  : NULL;
        c = body ? cursor_at(*body) : c;
        uint32_t opener = take(&c).kind;
        for (int skipped = opener == '[' ? 2 : opener == '<'; skipped > 0; skipped--)
            take(&c);
        for (uint32_t i = 0; opener != '[' && i < tn_field_index(field, level) && budget > 0; i++) {
            pass_type(&c, &budget);
            take(&c);
        }
        const char *start = c.token.start;
        pass_type(&c, &budget);
        type = tn_text_between(start, budget > 0 ? c.token.start : start);
        while (type.size && (uint8_t)tn_text_end(type)[-1] <= ' ')
            type.size--;
    }
    return type;
}

// ---- Values

static bool is_vector_of_numbers(tn_text type) {
    cursor c = cursor_at(type);
    return take(&c).kind == '<' && take(&c).kind == TN_LLVM_NUMBER && tn_llvm_is(take(&c), "x") &&
           width_of(tn_llvm_text(take(&c)), &(tn_type_kind){0}) && c.token.kind == '>';
}

// The result of `extractvalue` keeps the aggregate's type until its own is asked for.
tn_text tn_llvm_type_of(const tn_function *function, const tn_value *value) {
    const tn_op *op = tn_value_op(value);
    return op && op->kind == TN_KIND_EXTRACT
               ? tn_llvm_field_type(function->module->format_data, value->type, op->field)
               : value->type;
}

tn_type tn_llvm_decode_type(const tn_function *function, const tn_value *value) {
    tn_type type = {.spelling = tn_llvm_type_of(function, value)};
    if (!type.spelling.size)
        return type;
    type.bits = width_of(type.spelling, &type.kind);
    type.is_numeric = type.bits || is_vector_of_numbers(type.spelling);
    bool is_aggregate = strchr("{[%", *type.spelling.data) || tn_text_starts(type.spelling, "<{");
    type.has_numbers = type.is_numeric || is_aggregate;
    type.has_pointers =
        !type.is_numeric && (tn_text_find(type.spelling, "ptr") ||
                             tn_text_find(type.spelling, "*") || tn_text_find(type.spelling, "%"));
    type.layout = tn_llvm_measure(function->module->format_data, type.spelling);
    return type;
}

tn_layout tn_llvm_decode_slot(const tn_op *op) {
    measurer m = {op->function->module->format_data, MAX_TYPES};
    cursor c = cursor_at(tn_text_between(tn_text_end(tn_op_name(op)), op->text + op->size));
    measure element = measure_type(&m, &c, 0);
    uint32_t count = op->operand_count ? tn_text_number(tn_op_span(op, op->operands->hole)) : 1;
    uint32_t align = element.preferred;
    while (c.token.kind > TN_LLVM_BROKEN) {
        tn_llvm_token token = take(&c);
        if (tn_llvm_is(token, "addrspace"))
            return (tn_layout){0};
        if (tn_llvm_is(token, "align"))
            align = tn_text_number(tn_llvm_text(c.token));
    }
    uint64_t size = (uint64_t)element.size * count;
    if (!element.align || count == TN_NONE || size > INT32_MAX || align & (align - 1))
        return (tn_layout){0};
    return (tn_layout){(uint32_t)size, align};
}

tn_layout tn_llvm_decode_store(const tn_op *op) {
    tn_text rest = tn_text_between(tn_text_end(tn_op_name(op)), op->text + op->size);
    return op->callee ? (tn_layout){0} : tn_llvm_measure(op->function->module->format_data, rest);
}

// LLVM gives a constant offset this form: `getelementptr i8, ptr %base, i64 16`.
bool tn_llvm_decode_offset(const tn_op *op, uint32_t *bytes) {
    if (op->operand_count != 2 || !tn_text_is(tn_op_name(op), "getelementptr") ||
        tn_op_input(op, 1)->kind != TN_VALUE_CONSTANT)
        return false;
    cursor c = cursor_at(tn_text_between(tn_text_end(tn_op_name(op)), op->text + op->size));
    while (tn_llvm_is(c.token, "inbounds") || tn_llvm_is(c.token, "nuw") ||
           tn_llvm_is(c.token, "nusw"))
        take(&c);
    *bytes = tn_text_number(tn_op_input(op, 1)->name);
    // A narrow index would be read with a sign.
    return tn_llvm_is(take(&c), "i8") && take(&c).kind == ',' && tn_llvm_is(take(&c), "ptr") &&
           take(&c).size && take(&c).kind == ',' && tn_llvm_is(take(&c), "i64") &&
           *bytes != TN_NONE;
}
