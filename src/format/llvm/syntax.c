// The pieces of LLVM's grammar that stand everywhere: keywords, types, constants and attributes.
#include "format/llvm/parser.h"

#define OPCODE(name, class, ...) {name, TN_LLVM_##class, __VA_ARGS__}
#define BINARY(name) OPCODE(name, EXPRESSION, TN_LLVM_BINARY, TN_LLVM_FIRST_TYPE)
#define CAST(name) OPCODE(name, EXPRESSION, TN_LLVM_TYPE_SECOND, TN_LLVM_SECOND_TYPE)
#define TYPED(name, result, ...)                                                                   \
    OPCODE(name, EXPRESSION, TN_LLVM_TYPED, TN_LLVM_##result, __VA_ARGS__)
#define WORD(name, class) {name, TN_LLVM_##class}
#define ATTRIBUTE(name, bits) {name, .attributes = (bits)}

static const tn_llvm_word words[] = {
    BINARY("add"),
    BINARY("sub"),
    BINARY("mul"),
    BINARY("udiv"),
    BINARY("sdiv"),
    BINARY("urem"),
    BINARY("srem"),
    BINARY("shl"),
    BINARY("lshr"),
    BINARY("ashr"),
    BINARY("and"),
    BINARY("or"),
    BINARY("xor"),
    BINARY("fadd"),
    BINARY("fsub"),
    BINARY("fmul"),
    BINARY("fdiv"),
    BINARY("frem"),
    OPCODE("icmp", EXPRESSION, TN_LLVM_BINARY, TN_LLVM_OTHER_TYPE),
    OPCODE("fcmp", EXPRESSION, TN_LLVM_BINARY, TN_LLVM_OTHER_TYPE),
    CAST("trunc"),
    CAST("zext"),
    CAST("sext"),
    CAST("fptrunc"),
    CAST("fpext"),
    CAST("fptoui"),
    CAST("fptosi"),
    CAST("uitofp"),
    CAST("sitofp"),
    CAST("ptrtoint"),
    CAST("ptrtoaddr"),
    CAST("inttoptr"),
    CAST("bitcast"),
    CAST("addrspacecast"),
    CAST("va_arg"),
    TYPED("fneg", FIRST_TYPE),
    TYPED("freeze", FIRST_TYPE),
    TYPED("select", SECOND_TYPE),
    TYPED("extractelement", OTHER_TYPE),
    TYPED("insertelement", FIRST_TYPE),
    TYPED("shufflevector", OTHER_TYPE),
    TYPED("extractvalue", OTHER_TYPE, 0, TN_KIND_EXTRACT),
    TYPED("insertvalue", FIRST_TYPE, 0, TN_KIND_INSERT),
    TYPED("store", NO_RESULT),
    TYPED("fence", NO_RESULT),
    TYPED("cmpxchg", OTHER_TYPE),
    TYPED("atomicrmw", SECOND_TYPE),
    OPCODE("load", PLAIN_WORD, TN_LLVM_TYPE_FIRST, TN_LLVM_FIRST_TYPE),
    OPCODE("alloca", PLAIN_WORD, TN_LLVM_TYPE_FIRST, TN_LLVM_OTHER_TYPE),
    OPCODE("getelementptr", EXPRESSION, TN_LLVM_TYPE_FIRST, TN_LLVM_SECOND_TYPE),
    OPCODE("landingpad", PLAIN_WORD, TN_LLVM_TYPE_FIRST, TN_LLVM_FIRST_TYPE, TN_LLVM_LEADS),
    OPCODE("phi", PLAIN_WORD, TN_LLVM_PHI, TN_LLVM_FIRST_TYPE, TN_LLVM_LEADS, TN_KIND_PHI),
    OPCODE("call", PLAIN_WORD, TN_LLVM_CALL, TN_LLVM_FIRST_TYPE, 0, TN_KIND_CALL),
    OPCODE("invoke", PLAIN_WORD, TN_LLVM_CALL, TN_LLVM_FIRST_TYPE, TN_LLVM_ENDS_BLOCK,
           TN_KIND_CALL),
    OPCODE("callbr", PLAIN_WORD, TN_LLVM_CALL, TN_LLVM_FIRST_TYPE, TN_LLVM_ENDS_BLOCK),
    OPCODE("tail", PLAIN_WORD, TN_LLVM_TAIL),
    OPCODE("musttail", PLAIN_WORD, TN_LLVM_TAIL),
    OPCODE("notail", PLAIN_WORD, TN_LLVM_TAIL),
    TYPED("ret", NO_RESULT, TN_LLVM_ENDS_BLOCK),
    TYPED("br", NO_RESULT, TN_LLVM_ENDS_BLOCK),
    TYPED("switch", NO_RESULT, TN_LLVM_ENDS_BLOCK),
    TYPED("resume", NO_RESULT, TN_LLVM_ENDS_BLOCK),
    TYPED("indirectbr", NO_RESULT, TN_LLVM_ENDS_BLOCK),
    TYPED("unreachable", NO_RESULT, TN_LLVM_ENDS_BLOCK),
    TYPED("catchret", NO_RESULT, TN_LLVM_ENDS_BLOCK | TN_LLVM_FUNCLET),
    TYPED("cleanupret", NO_RESULT, TN_LLVM_ENDS_BLOCK | TN_LLVM_FUNCLET),
    TYPED("catchswitch", OTHER_TYPE, TN_LLVM_ENDS_BLOCK | TN_LLVM_LEADS | TN_LLVM_FUNCLET),
    TYPED("catchpad", OTHER_TYPE, TN_LLVM_LEADS | TN_LLVM_FUNCLET),
    TYPED("cleanuppad", OTHER_TYPE, TN_LLVM_LEADS | TN_LLVM_FUNCLET),

    WORD("void", TYPE_WORD),
    WORD("ptr", TYPE_WORD),
    WORD("half", TYPE_WORD),
    WORD("bfloat", TYPE_WORD),
    WORD("float", TYPE_WORD),
    WORD("double", TYPE_WORD),
    WORD("fp128", TYPE_WORD),
    WORD("x86_fp80", TYPE_WORD),
    WORD("ppc_fp128", TYPE_WORD),
    WORD("x86_mmx", TYPE_WORD),
    WORD("x86_amx", TYPE_WORD),
    WORD("label", TYPE_WORD),
    WORD("token", TYPE_WORD),
    WORD("metadata", TYPE_WORD),
    WORD("target", TYPE_WORD),
    WORD("true", LITERAL),
    WORD("false", LITERAL),
    WORD("none", LITERAL),
    WORD("null", NULL),
    WORD("undef", NULL),
    WORD("poison", NULL),
    WORD("zeroinitializer", LITERAL),
    WORD("c", EXPRESSION),
    WORD("asm", EXPRESSION),
    WORD("blockaddress", EXPRESSION),
    WORD("dso_local_equivalent", EXPRESSION),
    WORD("no_cfi", EXPRESSION),
    WORD("splat", EXPRESSION),
    WORD("ptrauth", EXPRESSION),

    ATTRIBUTE("readnone", TN_LLVM_NO_ACCESS | TN_LLVM_NO_WRITE),
    ATTRIBUTE("readonly", TN_LLVM_NO_WRITE),
    ATTRIBUTE("nounwind", TN_LLVM_NO_UNWIND),
    ATTRIBUTE("nofree", TN_LLVM_NO_FREE),
    ATTRIBUTE("nosync", TN_LLVM_NO_SYNC),
    ATTRIBUTE("nocapture", TN_LLVM_NO_CAPTURE | TN_LLVM_LIMITS_CAPTURE),
    ATTRIBUTE("captures", TN_LLVM_LIMITS_CAPTURE),
    ATTRIBUTE("nocallback", TN_LLVM_NO_CALLBACK),
    ATTRIBUTE("noinline", TN_LLVM_NO_INLINE),
    ATTRIBUTE("alwaysinline", TN_LLVM_ALWAYS_INLINE),
    ATTRIBUTE("null_pointer_is_valid", TN_LLVM_NULL_IS_VALID),
    ATTRIBUTE("returned", TN_LLVM_RETURNED),
    ATTRIBUTE("returns_twice", TN_LLVM_RETURNS_TWICE),
    ATTRIBUTE("optnone", TN_LLVM_NO_OPTIMISE),
    ATTRIBUTE("optsize", TN_LLVM_FOR_SIZE),
    ATTRIBUTE("minsize", TN_LLVM_FOR_SIZE),
    ATTRIBUTE("presplitcoroutine", TN_LLVM_COROUTINE),
    ATTRIBUTE("nobuiltin", TN_LLVM_NO_BUILTIN),
    ATTRIBUTE("builtin", TN_LLVM_BUILTIN),
    ATTRIBUTE("swifterror", TN_LLVM_SPECIAL_SLOT),
    ATTRIBUTE("inalloca", TN_LLVM_SPECIAL_SLOT),
    ATTRIBUTE("noundef", TN_LLVM_NO_UNDEF),
    ATTRIBUTE("byval", TN_LLVM_BY_VALUE),
    ATTRIBUTE("sret", TN_LLVM_FOR_RESULT),
    ATTRIBUTE("preallocated", TN_LLVM_SPECIAL_SLOT),
};

tn_status tn_llvm_add_words(tn_map *map, tn_arena *arena, const tn_vocabulary *vocabulary) {
    tn_llvm_word *copies;
    TN_NEW(arena, copies, TN_COUNT(words));
    TN_TRY(tn_map_reserve(map, arena, 2 * TN_COUNT(words)));
    for (size_t i = 0; i < TN_COUNT(words); i++) {
        tn_text spelling = tn_text_of(words[i].spelling);
        copies[i] = words[i];
        copies[i].role = words[i].syntax ? tn_roles_find(&vocabulary->operations, spelling) : NULL;
        TN_TRY(tn_map_put(map, arena, spelling, &copies[i]));
    }
    return TN_OK;
}

// ---- Tokens

static inline const tn_llvm_word *classify(const tn_llvm_parser *p, tn_llvm_token token) {
    static const tn_llvm_word plain = {""}, type = {"", TN_LLVM_TYPE_WORD},
                              literal = {"", TN_LLVM_LITERAL};
    if (token.kind != TN_LLVM_WORD)
        return &plain;
    tn_text text = tn_llvm_text(token);
    if (tn_text_is(text, "ptr") ||
        (*text.data == 'i' && text.size > 1 && tn_is_digit(text.data[1])))
        return &type;
    const tn_llvm_word *word = tn_map_get(&p->module->words, text);
    return word                                                         ? word
           : tn_text_starts(text, "u0x") || tn_text_starts(text, "s0x") ? &literal
                                                                        : &plain;
}

void tn_llvm_seek(tn_llvm_parser *p, const char *at) {
    tn_llvm_token token = tn_llvm_lex(at, p->end);
    p->consumed = at;
    p->token = token;
    p->word = classify(p, token);
}

void tn_llvm_parser_init(tn_llvm_parser *p, const tn_module *module, tn_text text,
                         tn_arena *scratch, tn_error *error) {
    *p = (tn_llvm_parser){.module = module->format_data,
                          .vocabulary = &module->models->of[TN_FORMAT_LLVM],
                          .scratch = scratch,
                          .error = error,
                          .end = tn_text_end(text),
                          .placed = text.data};
    tn_llvm_seek(p, tn_skip_bom(text));
}

tn_status tn_llvm_unexpected(tn_llvm_parser *p, const char *wanted) {
    return tn_unexpected(p->error, p->token.kind == TN_LLVM_END ? NULL : p->token.start,
                         p->consumed, p->token.kind == TN_LLVM_BROKEN, wanted);
}

tn_status tn_llvm_expect(tn_llvm_parser *p, uint32_t kind, const char *wanted) {
    if (p->token.kind != kind)
        return tn_llvm_unexpected(p, wanted);
    tn_llvm_advance(p);
    return TN_OK;
}

static bool opens(uint32_t kind) {
    return kind == '(' || kind == '[' || kind == '{' || kind == '<';
}

tn_status tn_llvm_skip_group(tn_llvm_parser *p) {
    const char *open = p->token.start;
    tn_llvm_token token = p->token;
    // Braces are counted apart, since they alone told where the function ends.
    for (ptrdiff_t depth = 0, braces = 0;; token = tn_llvm_lex(tn_llvm_end(token), p->end)) {
        if (token.kind <= TN_LLVM_BROKEN)
            return TN_LLVM_FAIL(p, open, "this is never closed");
        braces += (token.kind == '{') - (token.kind == '}');
        depth += opens(token.kind) -
                 (token.kind == ')' || token.kind == ']' || token.kind == '}' || token.kind == '>');
        if (braces < 0 || (braces && !depth))
            return TN_LLVM_FAIL(p, token.start, "this does not match the bracket that is open");
        if (!depth)
            break;
    }
    tn_llvm_seek(p, tn_llvm_end(token));
    return TN_OK;
}

// ---- Types and values

bool tn_llvm_at_type(const tn_llvm_parser *p) {
    if (p->token.kind == '[')
        return tn_llvm_peek(p).kind == TN_LLVM_NUMBER;
    return p->word->word_class == TN_LLVM_TYPE_WORD || p->token.kind == TN_LLVM_LOCAL ||
           p->token.kind == '{' || p->token.kind == '<';
}

tn_status tn_llvm_parse_type(tn_llvm_parser *p, tn_text *out) {
    const char *start = p->token.start;
    if (!tn_llvm_at_type(p))
        return tn_llvm_unexpected(p, "a type");
    bool is_target = tn_llvm_is(p->token, "target");
    if (!opens(p->token.kind))
        tn_llvm_advance(p);
    if (p->token.start == start || (is_target && p->token.kind == '('))
        TN_TRY(tn_llvm_skip_group(p));
    *out = tn_text_between(start, p->consumed);
    while (p->token.kind == '*' || p->token.kind == '(' || tn_llvm_is(p->token, "addrspace")) {
        bool is_parameters = p->token.kind == '(', is_space = p->token.kind == TN_LLVM_WORD;
        if (!is_parameters)
            tn_llvm_advance(p);
        if (is_parameters || (is_space && p->token.kind == '('))
            TN_TRY(tn_llvm_skip_group(p));
        if (!is_parameters)
            *out = tn_text_between(start, p->consumed);
    }
    return TN_OK;
}

static tn_status skip_expression(tn_llvm_parser *p) {
    bool is_assembly = tn_llvm_is(p->token, "asm");
    for (bool is_range = true; is_range;) {
        is_range = false;
        for (; p->token.kind == TN_LLVM_WORD; tn_llvm_advance(p))
            is_range = tn_llvm_is(p->token, "inrange");
        if (p->token.kind == '(')
            TN_TRY(tn_llvm_skip_group(p));
        else
            TN_TRY(tn_llvm_expect(p,
                                  p->token.kind == TN_LLVM_GLOBAL ? TN_LLVM_GLOBAL : TN_LLVM_STRING,
                                  "the rest of the constant"));
    }
    if (!is_assembly)
        return TN_OK;
    TN_TRY(tn_llvm_expect(p, ',', "',' and the constraints"));
    return tn_llvm_expect(p, TN_LLVM_STRING, "the constraints");
}

tn_status tn_llvm_parse_value(tn_llvm_parser *p, tn_llvm_operand *out) {
    const char *start = p->token.start;
    uint32_t kind = p->token.kind, word_class = p->word->word_class;
    out->is_null = word_class == TN_LLVM_NULL;
    if (kind == TN_LLVM_LOCAL || kind == TN_LLVM_GLOBAL || kind == TN_LLVM_NUMBER ||
        word_class == TN_LLVM_LITERAL || word_class == TN_LLVM_NULL)
        tn_llvm_advance(p);
    else if (word_class == TN_LLVM_EXPRESSION)
        TN_TRY(skip_expression(p));
    else if (opens(kind))
        TN_TRY(tn_llvm_skip_group(p));
    else
        return tn_llvm_unexpected(p, "a value");
    out->spelling = tn_text_between(start, p->consumed);
    return TN_OK;
}

// ---- Attributes

// `text` is what stands in the parentheses of `memory`: kinds of access, some after a place.
static unsigned memory_attributes(tn_text text) {
    if (tn_text_find(text, "write"))
        return 0;
    return tn_text_find(text, "read") ? TN_LLVM_NO_WRITE : TN_LLVM_NO_WRITE | TN_LLVM_NO_ACCESS;
}

static unsigned string_attributes(tn_text text) {
    return tn_text_is(text, "\"coroutine.presplit\"") ? TN_LLVM_COROUTINE
           : tn_text_is(text, "\"tenure-borrowed\"")  ? TN_LLVM_BORROWED
           : tn_text_is(text, "\"tenure-slots\"")     ? TN_LLVM_HAS_SLOTS
           : tn_text_is(text, "\"warn-stack-size\"")  ? TN_LLVM_LIMITS_FRAME
           : tn_text_is(text, "\"tenure-pinned\"")    ? TN_LLVM_PINNED
                                                      : 0;
}

tn_status tn_llvm_parse_attribute(tn_llvm_parser *p, unsigned *attributes) {
    tn_llvm_token name = p->token;
    const uint32_t *group =
        name.kind == TN_LLVM_HASH ? tn_map_get(&p->module->groups, tn_llvm_text(name)) : NULL;
    *attributes |= group ? *group : p->word->attributes;
    if (name.kind == TN_LLVM_STRING)
        *attributes |= string_attributes(tn_llvm_text(name));
    else if (tn_text_starts(tn_llvm_text(name), "sanitize_"))
        *attributes |= TN_LLVM_SANITIZED;
    tn_llvm_advance(p);
    if (p->token.kind == TN_LLVM_NUMBER && tn_llvm_is(name, "align"))
        p->align = TN_MAX(p->align, tn_text_number(tn_llvm_text(p->token)));
    if (p->token.kind == '=' || (p->token.kind == TN_LLVM_NUMBER &&
                                 (tn_llvm_is(name, "align") || tn_llvm_is(name, "cc")))) {
        if (p->token.kind == '=')
            tn_llvm_advance(p);
        return tn_llvm_expect(p, p->token.kind == TN_LLVM_NUMBER ? TN_LLVM_NUMBER : TN_LLVM_STRING,
                              "the attribute's value");
    } else if (p->token.kind == '(' && name.kind == TN_LLVM_WORD) {
        const char *open = p->token.start;
        TN_TRY(tn_llvm_skip_group(p));
        tn_text inside = tn_text_between(open, p->consumed);
        if (tn_llvm_is(name, "memory"))
            *attributes |= memory_attributes(inside);
        else if (tn_llvm_is(name, "align"))
            p->align =
                TN_MAX(p->align, tn_text_number((tn_text){inside.data + 1, inside.size - 2}));
        else if (tn_llvm_is(name, "captures") && tn_text_is(inside, "(none)"))
            *attributes |= TN_LLVM_NO_CAPTURE;
    }
    return TN_OK;
}

tn_status tn_llvm_parse_attributes(tn_llvm_parser *p, bool before_type, unsigned *attributes) {
    while (p->token.kind == TN_LLVM_STRING ||
           (p->token.kind == TN_LLVM_WORD &&
            (before_type ? p->word->word_class != TN_LLVM_TYPE_WORD
                         : p->word->word_class == TN_LLVM_PLAIN_WORD)))
        TN_TRY(tn_llvm_parse_attribute(p, attributes));
    return TN_OK;
}
