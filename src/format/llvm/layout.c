// The sizes and alignments of LLVM's types, by the module's data layout.
#include "format/llvm/parser.h"

// One question may look at this many types, this deep.
enum { MOST_TYPES = 4096, DEEPEST_TYPE = 64 };

typedef struct measurer {
    const tn_llvm_module *module;
    int budget;
} measurer;

typedef struct cursor {
    tn_llvm_token token;
    const char *end;
} cursor;

static const tn_measure unknown = {0, 0};

static cursor cursor_at(tn_text text) {
    return (cursor){tn_llvm_lex(text.data, tn_text_end(text)), tn_text_end(text)};
}
static tn_llvm_token take(cursor *c) {
    tn_llvm_token token = c->token;
    c->token = tn_llvm_lex(tn_llvm_end(token), c->end);
    return token;
}

// Number `index` in the entry of the layout that starts with `key` and a colon, in bytes.
static uint32_t look_up(const measurer *m, tn_text key, int index, uint32_t otherwise) {
    const char *at = m->module->layout.data, *end = at ? tn_text_end(m->module->layout) : NULL;
    for (const char *stop; at < end; at = stop + 1) {
        stop = memchr(at, '-', (size_t)(end - at));
        stop = stop ? stop : end;
        if ((size_t)(stop - at) <= key.size || at[key.size] != ':' ||
            !tn_text_equal(key, (tn_text){at, key.size}))
            continue;
        for (; index >= 0 && at; index--)
            at = (at = memchr(at, ':', (size_t)(stop - at))) ? at + 1 : NULL;
        const char *digits = at;
        while (at && at < stop && tn_is_digit(*at))
            at++;
        uint32_t bits = at ? tn_text_number(tn_text_between(digits, at)) : TN_NONE;
        return bits == TN_NONE ? 0 : bits / 8;
    }
    return otherwise;
}

static tn_measure padded(uint64_t size, uint32_t align) {
    size = align ? (size + align - 1) / align * align : 0;
    return size <= INT32_MAX ? (tn_measure){(uint32_t)size, align} : unknown;
}

static tn_measure measure_pointer(const measurer *m) {
    tn_text key = tn_text_of(look_up(m, tn_text_of("p0"), 0, 0) ? "p0" : "p");
    return (tn_measure){look_up(m, key, 0, 8), look_up(m, key, 1, 8)};
}

static tn_measure measure_word(const measurer *m, tn_text word) {
    static const struct {
        const char *name, *key;
        uint32_t size;
    } floats[] = {{"half", "f16", 2},   {"bfloat", "f16", 2},    {"float", "f32", 4},
                  {"double", "f64", 8}, {"x86_fp80", "f80", 16}, {"fp128", "f128", 16}};
    static const char *const integers[] = {"i8", "i16", "i32", "i64", "i128"};
    if (tn_text_is(word, "ptr") || tn_text_is(word, "token"))
        return *word.data == 'p' ? measure_pointer(m) : (tn_measure){0, 1};
    for (size_t i = 0; i < TN_COUNT(floats); i++)
        if (tn_text_is(word, floats[i].name))
            return padded(*word.data == 'x' ? 10 : floats[i].size,
                          look_up(m, tn_text_of(floats[i].key), 0, floats[i].size));
    uint32_t bits = *word.data == 'i' ? tn_text_number((tn_text){word.data + 1, word.size - 1})
                                      : TN_NONE,
             align = 1;
    // An integer is aligned like the next larger one that has a rule, or else like the largest.
    for (uint32_t i = 0; i < TN_COUNT(integers) && (i == 0 || bits > 4U << i); i++)
        align = look_up(m, tn_text_of(integers[i]), 0, i < 3 ? 1U << i : align);
    return bits == TN_NONE ? unknown : padded((bits + 7) / 8, align);
}

static tn_measure measure(measurer *m, cursor *c, int depth);

static tn_measure measure_struct(measurer *m, cursor *c, bool is_packed, int depth) {
    uint64_t size = 0;
    uint32_t align = 1;
    for (bool more = c->token.kind != '}'; more; more = c->token.kind == ',' && take(c).size) {
        tn_measure field = measure(m, c, depth + 1);
        if (!field.align)
            return unknown;
        field.align = is_packed ? 1 : field.align;
        size = (size + field.align - 1) / field.align * field.align + field.size;
        align = TN_MAX(align, field.align);
    }
    return take(c).kind == '}' && (!is_packed || take(c).kind == '>') ? padded(size, align)
                                                                      : unknown;
}

static tn_measure measure_elements(measurer *m, cursor *c, bool is_vector, int depth) {
    uint32_t count = tn_text_number(tn_llvm_text(take(c)));
    if (count == TN_NONE || !tn_llvm_is(take(c), "x"))
        return unknown;
    tn_text word = tn_llvm_text(c->token);
    tn_measure element = measure(m, c, depth + 1);
    uint64_t size = (uint64_t)element.size * count;
    take(c);
    if (!is_vector)
        return padded(size, element.align);
    // A vector's elements are packed by the bit. Only the usual ones are measured.
    bool is_usual = *word.data != 'i' ||
                    tn_text_number((tn_text){word.data + 1, word.size - 1}) == element.size * 8;
    return is_usual && size && size <= 64 && !(size & (size - 1)) ? padded(size, (uint32_t)size)
                                                                  : unknown;
}

static tn_measure measure(measurer *m, cursor *c, int depth) {
    tn_llvm_token token = take(c);
    tn_measure found = unknown;
    if (depth > DEEPEST_TYPE || m->budget-- <= 0)
        return unknown;
    if (token.kind == TN_LLVM_WORD) {
        found = measure_word(m, tn_llvm_text(token));
    } else if (token.kind == TN_LLVM_LOCAL) {
        const tn_text *body = tn_map_get(&m->module->types, tn_llvm_name(token));
        cursor inner = cursor_at(body ? *body : tn_text_of(""));
        found = measure(m, &inner, depth + 1);
    } else if (token.kind == '{' || (token.kind == '<' && c->token.kind == '{' && take(c).size)) {
        found = measure_struct(m, c, token.kind == '<', depth);
    } else if (token.kind == '[' || token.kind == '<') {
        found = measure_elements(m, c, token.kind == '<', depth);
    }
    return c->token.kind == '*' || c->token.kind == '(' || tn_llvm_is(c->token, "addrspace")
               ? unknown
               : found;
}

tn_measure tn_llvm_measure(const tn_function *function, const tn_value *value) {
    measurer m = {function->module->format_data, MOST_TYPES};
    if (!value->type.size)
        return unknown;
    cursor c = cursor_at(value->type);
    return measure(&m, &c, 0);
}

tn_measure tn_llvm_measure_storage(const tn_op *op) {
    measurer m = {op->function->module->format_data, MOST_TYPES};
    cursor c = cursor_at(tn_text_between(tn_text_end(tn_op_name(op)), op->text + op->size));
    tn_measure element = measure(&m, &c, 0);
    uint32_t count = op->operand_count ? tn_text_number(tn_op_span(op, op->operands->hole)) : 1;
    while (c.token.kind > TN_LLVM_BROKEN) {
        tn_llvm_token token = take(&c);
        if (tn_llvm_is(token, "addrspace"))
            return unknown;
        if (tn_llvm_is(token, "align") && element.align)
            element.align = tn_text_number(tn_llvm_text(c.token));
    }
    uint64_t size = (uint64_t)element.size * count;
    return count == TN_NONE || size > INT32_MAX || element.align == TN_NONE
               ? unknown
               : (tn_measure){(uint32_t)size, element.align};
}

// ---- Fields

static void pass_type(cursor *c) {
    for (int depth = 0; c->token.kind > TN_LLVM_BROKEN; take(c)) {
        uint32_t kind = c->token.kind;
        depth += (kind == '{' || kind == '[' || kind == '<' || kind == '(') -
                 (kind == '}' || kind == ']' || kind == '>' || kind == ')');
        if (depth < 0 || (depth == 0 && kind == ','))
            return;
    }
}

tn_text tn_llvm_field_type(const tn_llvm_module *module, tn_text type, tn_text indices) {
    for (cursor path = cursor_at(indices); path.token.kind == TN_LLVM_NUMBER && type.size;
         take(&path)) {
        uint32_t index = tn_text_number(tn_llvm_text(take(&path)));
        cursor c = cursor_at(type);
        const tn_text *body = c.token.kind == TN_LLVM_LOCAL
                                  ? tn_map_get(&module->types, tn_llvm_name(c.token))
                                  : NULL;
        c = body ? cursor_at(*body) : c;
        uint32_t opener = take(&c).kind;
        for (int skipped = opener == '[' ? 2 : opener == '<'; skipped > 0; skipped--)
            take(&c);
        for (; opener != '[' && index > 0 && c.token.kind > TN_LLVM_BROKEN; index--) {
            pass_type(&c);
            take(&c);
        }
        const char *start = c.token.start;
        pass_type(&c);
        type = tn_text_between(start, c.token.start);
        while (type.size && (uint8_t)tn_text_end(type)[-1] <= ' ')
            type.size--;
    }
    return type;
}
