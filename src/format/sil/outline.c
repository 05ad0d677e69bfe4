// Finds the functions, and what the Swift declarations say of types. All else passes through.
#include "format/sil/parser.h"
#include "support/scan.h"

typedef struct reader {
    tn_sil_lexer l;
    tn_module *module;
    tn_sil_module *data;
    tn_function *outline;
} reader;

static tn_status skim(tn_sil_lexer *l) {
    const char *close = tn_skim_braces(l->token.start + 1, l->end, true);
    if (!close)
        return TN_FAIL(l->error, TN_ERROR_SYNTAX, l->token.start, "this is never closed");
    tn_sil_seek(l, close + 1);
    return TN_OK;
}

// Notes the names between the angle brackets that open at `token`, if any do.
static tn_status note_parameters(reader *r, tn_sil_token token) {
    for (bool is_open = token.kind == '<'; is_open && token.kind > TN_SIL_BROKEN;) {
        uint8_t before = token.kind;
        token = tn_sil_lex(tn_sil_end(token), r->l.end);
        if (token.kind == TN_SIL_WORD && (before == '<' || before == ',' || before == TN_SIL_WORD))
            TN_TRY(tn_map_put(&r->data->shadowed, &r->module->arena, tn_sil_text(token), r->data));
        is_open = token.kind != '{' && token.kind != '(' && !token.starts_line &&
                  !tn_sil_is(token, "where");
    }
    return TN_OK;
}

// Whether no other module can bring its own copy of the function.
static bool is_the_only_body(tn_sil_token linkage) {
    return linkage.kind != TN_SIL_WORD || tn_sil_is(linkage, "hidden") ||
           tn_sil_is(linkage, "private") || tn_sil_is(linkage, "public") ||
           tn_sil_is(linkage, "package");
}

static tn_status read_function(reader *r) {
    tn_sil_lexer *l = &r->l;
    l->tokens.count = 0;
    TN_TRY(tn_sil_read_line(l, true));
    const tn_sil_token *first = l->tokens.items, *end = first + l->tokens.count, *name = first;
    const char *ownership = NULL;
    for (; name < end && (name->kind != TN_SIL_AT || name->depth); name++)
        ownership = name->depth == 1 && tn_sil_is(*name, "ossa") ? name->start : ownership;
    if (end - name < 4 || name[1].kind != ':' || name[2].kind != '$')
        return TN_FAIL(l->error, TN_ERROR_SYNTAX, first->start, "a function needs '@name : $Type'");
    if (l->token.kind != '{' || l->token.starts_line)
        return TN_OK;
    for (const tn_sil_token *token = name; token < end && token->kind != TN_SIL_ARROW; token++)
        if (token->depth == 0)
            TN_TRY(note_parameters(r, *token));
    TN_TRY(skim(l));
    tn_function *function;
    void **slot;
    TN_TRY(tn_function_new(r->module, (tn_text){name->start + 1, name->size - 1}, &function));
    TN_TRY(tn_map_slot(&r->data->functions, &r->module->arena, function->name, &slot));
    function->text = tn_text_between(first->start, l->consumed);
    function->symbols = &r->data->functions;
    function->traits.trusted = !*slot && is_the_only_body(first[1]);
    *slot = function;
    if (ownership)
        tn_function_doubt(function, ownership, "it is in ownership form");
    return tn_outline_add(r->outline, function);
}

// ---- Declarations

// Passes the rest of a line, and any braces that open on it.
static tn_status skip_line(tn_sil_lexer *l) {
    do {
        if (l->token.kind == TN_SIL_BROKEN || l->token.kind == '}')
            return tn_sil_unexpected(l, "a declaration");
        if (l->token.kind == '{')
            TN_TRY(skim(l));
        else
            tn_sil_seek(l, tn_sil_end(l->token));
    } while (!l->token.starts_line && l->token.kind != '}');
    return TN_OK;
}

static bool declares_type(tn_sil_token token) {
    return tn_sil_is(token, "struct") || tn_sil_is(token, "enum") || tn_sil_is(token, "class") ||
           tn_sil_is(token, "actor") || tn_sil_is(token, "typealias") ||
           tn_sil_is(token, "protocol");
}

// A stored field is `... var name: Type`, with an attribute that says so or without accessors.
static tn_status read_member(reader *r, tn_sil_declaration *declaration) {
    tn_sil_lexer *l = &r->l;
    tn_sil_token name = {0};
    const char *type = NULL;
    bool is_stored = false, is_static = false;
    do {
        tn_sil_token token = l->token;
        declaration->is_plain &= !declares_type(token) && !tn_sil_is(token, "deinit");
        is_stored |= tn_sil_is(token, "@_hasStorage") || tn_sil_is(token, "@sil_stored");
        is_static |= !name.size && tn_sil_is(token, "static");
        if (token.kind <= TN_SIL_BROKEN || token.kind == '{' || token.kind == '}')
            break;
        tn_sil_seek(l, tn_sil_end(token));
        if (!name.size && (tn_sil_is(token, "var") || tn_sil_is(token, "let")))
            name = l->token;
        if (name.size && !type && token.kind == ':')
            type = l->token.start;
    } while (!l->token.starts_line);
    bool has_accessors = l->token.kind == '{' && !l->token.starts_line;
    if (name.size && !is_static && (is_stored || !has_accessors)) {
        TN_PUSH(&r->module->arena, declaration->names, tn_sil_text(name));
        TN_PUSH(&r->module->arena, declaration->types,
                type && type < l->consumed ? tn_text_between(type, l->consumed) : tn_text_of("?"));
    }
    return l->token.kind == '{' || l->token.kind == TN_SIL_BROKEN ? skip_line(l) : TN_OK;
}

static tn_status read_type(reader *r) {
    tn_sil_lexer *l = &r->l;
    tn_sil_token keyword = l->token;
    tn_sil_declaration *declaration;
    TN_NEW(&r->module->arena, declaration, 1);
    declaration->is_class = tn_sil_is(keyword, "class");
    declaration->is_struct = tn_sil_is(keyword, "struct");
    declaration->is_plain = declaration->is_struct || tn_sil_is(keyword, "enum");
    tn_sil_seek(l, tn_sil_end(keyword));
    TN_TRY(
        tn_map_put(&r->data->declarations, &r->module->arena, tn_sil_text(l->token), declaration));
    TN_TRY(note_parameters(r, tn_sil_lex(tn_sil_end(l->token), l->end)));
    for (; l->token.kind != '{' && !l->token.starts_line; tn_sil_seek(l, tn_sil_end(l->token)))
        declaration->is_plain &= l->token.kind != '~';
    if (l->token.kind != '{') {
        declaration->is_plain = false;
        return TN_OK;
    }
    for (tn_sil_seek(l, tn_sil_end(l->token)); l->token.kind != '}';)
        TN_TRY(l->token.kind == TN_SIL_END ? tn_sil_unexpected(l, "'}'")
                                           : read_member(r, declaration));
    tn_sil_seek(l, tn_sil_end(l->token));
    return TN_OK;
}

// Notes the types that are declared inside the braces of a Swift declaration.
static tn_status note_nested_types(reader *r, tn_text text) {
    const char *open = memchr(text.data, '{', text.size), *end = tn_text_end(text);
    for (tn_sil_token token = tn_sil_lex(open ? open : end, end), next; token.kind > TN_SIL_BROKEN;
         token = next) {
        next = tn_sil_lex(tn_sil_end(token), end);
        if (declares_type(token) || tn_sil_is(token, "associatedtype"))
            TN_TRY(tn_map_put(&r->data->shadowed, &r->module->arena, tn_sil_text(next), r->data));
    }
    return TN_OK;
}

static tn_status read_declaration(reader *r) {
    tn_sil_lexer *l = &r->l;
    if (l->token.kind == TN_SIL_VALUE)
        return tn_sil_unexpected(l, "a declaration");
    // Attributes and modifiers may stand before the keyword.
    bool is_swift =
        !tn_text_starts(tn_sil_text(l->token), "sil_") && !tn_sil_is(l->token, "import");
    for (tn_sil_token token = l->token;
         is_swift && token.kind > TN_SIL_BROKEN && token.kind != '{';) {
        if (declares_type(token)) {
            tn_sil_seek(l, token.start);
            return read_type(r);
        }
        token = tn_sil_lex(tn_sil_end(token), l->end);
        is_swift = !token.starts_line;
    }
    return skip_line(l);
}

// What SIL does not print of the standard library. These types are frozen, so their fields are part
// of its binary interface. A declaration in the file takes the place of one with its name.
static const char standard_library[] =
    "struct String {\n var _guts: _StringGuts\n}\n"
    "struct Character {\n var _str: String\n}\n"
    "struct _StringGuts {\n var _object: _StringObject\n}\n"
    "struct _StringObject {\n var _countAndFlagsBits: UInt64\n var _object: "
    "Builtin.BridgeObject\n}\n"
    "struct Array {\n var _buffer: _Buffer\n}\n"
    "struct ContiguousArray {\n var _buffer: _Buffer\n}\n"
    "struct _ArrayBuffer {\n var _storage: _ArrayBridgeStorage\n}\n"
    "struct _BridgeStorage {\n var rawValue: Builtin.BridgeObject\n}\n"
    "struct _ContiguousArrayBuffer {\n var _storage: __ContiguousArrayStorageBase\n}\n"
    "struct Dictionary {\n var _variant: _Variant\n}\n"
    "struct _NativeDictionary {\n var _storage: __RawDictionaryStorage\n}\n"
    "struct Set {\n var _variant: _Variant\n}\n"
    "struct _NativeSet {\n var _storage: __RawSetStorage\n}\n";

static tn_status read_items(reader *r, tn_text text, tn_arena *scratch, tn_error *error) {
    tn_sil_lexer_init(&r->l, text, scratch, error);
    while (r->l.token.kind != TN_SIL_END) {
        tn_sil_token first = r->l.token;
        TN_TRY(tn_sil_is(first, "sil") ? read_function(r) : read_declaration(r));
        if (tn_text_starts(tn_sil_text(first), "sil"))
            continue;
        tn_text declaration = tn_text_between(first.start, r->l.consumed);
        TN_TRY(note_nested_types(r, declaration));
        TN_TRY(tn_sil_note_enums(r->data, &r->module->arena, declaration));
    }
    return TN_OK;
}

tn_status tn_sil_read_outline(tn_module *module, tn_arena *scratch, tn_error *error) {
    reader r = {.module = module};
    TN_NEW(&module->arena, r.data, 1);
    module->format_data = r.data;
    TN_TRY(tn_outline_new(module, module->text, &r.outline));
    TN_TRY(read_items(&r, tn_text_of(standard_library), scratch, error));
    return read_items(&r, module->text, scratch, error);
}
