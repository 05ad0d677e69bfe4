// Which types hold no references, as far as their spelling and the declarations show.
#include "format/sil/parser.h"

// The fields that one question may look at. Past that a type is not known to be trivial.
enum { MAX_FIELDS = 256 };

typedef struct question {
    const tn_sil_module *module;
    int budget;
} question;

const tn_sil_declaration *tn_sil_declaration_of(const tn_sil_module *module, tn_text type) {
    const char *end = tn_text_end(type);
    tn_sil_token name = tn_sil_lex(type.data, end), next = tn_sil_lex(tn_sil_end(name), end);
    bool is_whole = next.kind == TN_SIL_END ||
                    (next.kind == '<' && !tn_text_find(type, ">.") && end[-1] == '>');
    return name.kind == TN_SIL_WORD && is_whole
               ? tn_map_get(&module->declarations, tn_sil_text(name))
               : NULL;
}

// Takes the next element of a tuple, without its label, from `rest`, which starts at the `(` or the
// comma before it. False after the last.
static bool take_element(tn_text *rest, tn_text *element) {
    const char *end = tn_text_end(*rest), *start = NULL, *stop = NULL;
    tn_sil_token token = tn_sil_lex(rest->data, end);
    if (token.kind != '(' && token.kind != ',')
        return false;
    for (int depth = 0; (token = tn_sil_lex(tn_sil_end(token), end)).kind > TN_SIL_BROKEN;) {
        if (depth == 0 && (token.kind == ',' || token.kind == ')'))
            break;
        depth +=
            (token.kind == '(' || token.kind == '<' || token.kind == '[' || token.kind == '{') -
            (token.kind == ')' || token.kind == '>' || token.kind == ']' || token.kind == '}');
        start = depth == 0 && token.kind == ':' ? NULL : start ? start : token.start;
        stop = tn_sil_end(token);
    }
    *rest = tn_text_between(token.start, end);
    *element = start ? tn_text_between(start, stop) : (tn_text){"", 0};
    return start != NULL;
}

static bool is_trivial(question *q, tn_text type);

// Counts the fields that may hold references, and gives the last. Two if it cannot tell.
static uint32_t count_counted(question *q, tn_text type, uint32_t *last) {
    const tn_sil_declaration *declaration = tn_sil_declaration_of(q->module, type);
    uint32_t count = 0;
    bool is_struct = declaration && declaration->is_struct && declaration->is_plain;
    if (!is_struct && !tn_text_starts(type, "("))
        return 2;
    tn_text field;
    for (uint32_t i = 0;
         count < 2 && (is_struct ? i < declaration->types.count : take_element(&type, &field));
         i++) {
        if (!is_trivial(q, is_struct ? declaration->types.items[i] : field)) {
            count++;
            *last = i;
        }
    }
    // More after the parentheses makes it a function.
    return is_struct || tn_text_is(type, ")") ? count : 2;
}

static bool is_trivial(question *q, tn_text type) {
    static const char *const names[] = {
        "Int",   "Int8",   "Int16",  "Int32",        "Int64",
        "UInt",  "UInt8",  "UInt16", "UInt32",       "UInt64",
        "Float", "Double", "Bool",   "Builtin.Word", "Builtin.RawPointer"};
    tn_sil_token name = tn_sil_lex(type.data, tn_text_end(type));
    if (q->budget-- <= 0 || tn_map_get(&q->module->shadowed, tn_sil_text(name)))
        return false;
    if (tn_text_starts(type, "(") || tn_sil_declaration_of(q->module, type))
        return count_counted(q, type, &(uint32_t){0}) == 0;
    for (size_t i = 0; i < TN_COUNT(names); i++)
        if (tn_text_is(type, names[i]))
            return true;
    return tn_text_starts(type, "Builtin.Int") || tn_text_starts(type, "Builtin.FPIEEE");
}

uint32_t tn_sil_sole_field(const tn_sil_module *module, tn_text type) {
    question q = {module, MAX_FIELDS};
    uint32_t last = TN_NONE;
    return type.size && count_counted(&q, type, &last) == 1 ? last : TN_NONE;
}
