// Reads what stands outside the functions' bodies. Metadata, which is most of it, is only skimmed.
#include "format/llvm/parser.h"
#include "support/scan.h"

typedef struct reader {
    tn_llvm_parser p;
    tn_module *module;
    tn_llvm_module *data;
    tn_function *outline;
    tn_functions functions;
    tn_texts tables; // The name and the definition of each private constant, in turns.
    bool has_coroutines, is_sanitized, has_inline_group, has_private_candidate;
    bool is_pic, is_pie;  // The code is position-independent, and for an executable.
    bool binds_own_calls; // On the target, a library's calls of its own functions always reach
                          // those.
} reader;

static bool starts_line(const tn_llvm_parser *p) {
    return memchr(p->consumed, '\n', (size_t)(p->token.start - p->consumed));
}

// Whether the next token starts a definition or a directive of the module.
static bool at_entity(const tn_llvm_parser *p) {
    static const char *const words[] = {"define",          "declare",         "attributes",
                                        "module",          "source_filename", "uselistorder",
                                        "uselistorder_bb", "deplibs"};
    switch (p->token.kind) {
    case TN_LLVM_END:
    case '^':
        return p->token.kind == TN_LLVM_END || starts_line(p) || p->consumed == p->token.start;
    case TN_LLVM_LOCAL:
    case TN_LLVM_GLOBAL:
    case TN_LLVM_META: return tn_llvm_peek(p).kind == '=';
    case TN_LLVM_WORD: break;
    default: return false;
    }
    if (*p->token.start == '$' || tn_llvm_is(p->token, "target"))
        return tn_llvm_peek(p).kind != '(' && tn_llvm_peek(p).kind != ')';
    for (size_t i = 0; i < TN_COUNT(words); i++)
        if (tn_llvm_is(p->token, words[i]))
            return true;
    return false;
}

static tn_status skip_one(tn_llvm_parser *p) {
    uint32_t kind = p->token.kind;
    if (kind == '(' || kind == '[' || kind == '{' || kind == '<')
        return tn_llvm_skip_group(p);
    if (kind == TN_LLVM_BROKEN || kind == ')' || kind == ']' || kind == '}' || kind == '>')
        return tn_llvm_unexpected(p, "a definition or a declaration");
    tn_llvm_advance(p);
    return TN_OK;
}

static tn_status skip_rest(tn_llvm_parser *p) {
    while (!at_entity(p))
        TN_TRY(skip_one(p));
    return p->consumed[-1] == '=' || p->consumed[-1] == ',' ? tn_llvm_unexpected(p, "more") : TN_OK;
}

// ---- Functions

static tn_status parse_parameters(tn_llvm_parser *p) {
    p->operands.count = 0;
    TN_TRY(tn_llvm_expect(p, '(', "'(' and the parameters"));
    while (p->token.kind != ')' && !tn_llvm_is(p->token, "...")) {
        tn_llvm_operand parameter = {0};
        unsigned attributes = 0;
        TN_TRY(tn_llvm_parse_type(p, &parameter.type));
        TN_TRY(tn_llvm_parse_attributes(p, false, &attributes));
        parameter.attributes = attributes;
        if (p->token.kind == TN_LLVM_LOCAL)
            TN_TRY(tn_llvm_parse_value(p, &parameter));
        TN_PUSH(p->scratch, p->operands, parameter);
        if (p->token.kind != ')')
            TN_TRY(tn_llvm_expect(p, ',', "',' or ')'"));
    }
    if ((p->is_variadic = p->token.kind != ')'))
        tn_llvm_advance(p);
    return tn_llvm_expect(p, ')', "')'");
}

tn_status tn_llvm_parse_header(tn_llvm_parser *p, tn_llvm_token *name, unsigned *attributes) {
    p->align = 0;
    while (p->token.kind != TN_LLVM_GLOBAL && p->token.kind != TN_LLVM_END)
        TN_TRY(tn_llvm_is(p->token, "align") ? tn_llvm_parse_attribute(p, attributes)
                                             : skip_one(p));
    uint32_t result_align = p->align;
    *name = p->token;
    TN_TRY(tn_llvm_expect(p, TN_LLVM_GLOBAL, "the function's name"));
    TN_TRY(parse_parameters(p));
    if (tn_llvm_is(p->token, "unnamed_addr") || tn_llvm_is(p->token, "local_unnamed_addr"))
        tn_llvm_advance(p);
    if (tn_llvm_is(p->token, "addrspace"))
        TN_TRY(tn_llvm_parse_attribute(p, attributes));
    p->attributes_at = p->consumed;
    while (p->token.kind != '{' && !at_entity(p)) {
        tn_llvm_token token = p->token;
        if (tn_llvm_is(token, "prefix") || tn_llvm_is(token, "prologue") ||
            tn_llvm_is(token, "personality")) {
            tn_llvm_advance(p);
            TN_TRY(tn_llvm_parse_type(p, &(tn_text){0}));
            TN_TRY(tn_llvm_parse_value(p, &(tn_llvm_operand){0}));
        } else if (token.kind == TN_LLVM_WORD || token.kind == TN_LLVM_HASH ||
                   token.kind == TN_LLVM_STRING) {
            TN_TRY(tn_llvm_parse_attribute(p, attributes));
        } else {
            TN_TRY(skip_one(p));
            if (token.kind == TN_LLVM_META && token.size == 1)
                TN_TRY(skip_one(p));
        }
    }
    p->align = result_align;
    return TN_OK;
}

// Another body may take the place of one with such a linkage, when it is linked or loaded.
static bool is_replaceable(const tn_llvm_parser *p, const tn_function *function) {
    tn_llvm_token linkage = tn_llvm_lex(function->text.data + strlen("define"), p->end);
    return tn_text_starts(tn_llvm_text(linkage), "linkonce") ||
           tn_text_starts(tn_llvm_text(linkage), "weak") ||
           tn_llvm_is(linkage, "available_externally");
}

// Whether `keyword` stands before the function's name, and not just in the name of a type.
static bool has_keyword(const tn_function *function, const char *keyword) {
    const char *end = function->name.data;
    for (tn_llvm_token token = tn_llvm_lex(function->text.data, end); token.kind > TN_LLVM_BROKEN;
         token = tn_llvm_lex(tn_llvm_end(token), end))
        if (tn_llvm_is(token, keyword))
            return true;
    return false;
}

static bool obeys_one_definition_rule(const tn_function *function) {
    tn_llvm_token linkage =
        tn_llvm_lex(function->text.data + strlen("define"), tn_text_end(function->text));
    return function->state != TN_BODY_NONE &&
           (tn_llvm_is(linkage, "linkonce_odr") || tn_llvm_is(linkage, "weak_odr"));
}

// Nothing else may need this definition, and a private function has no visibility or comdat.
static bool can_be_private(const tn_function *function) {
    if (!tn_text_starts(function->text, "define linkonce_odr ") || function->role)
        return false;
    const char *line_end = memchr(function->text.data, '\n', function->text.size);
    return line_end && !tn_text_find(tn_text_between(function->text.data, line_end), "comdat") &&
           line_end[-1 - (line_end[-1] == '\r')] == '{' && !has_keyword(function, "hidden") &&
           !has_keyword(function, "protected") && !has_keyword(function, "dllexport") &&
           !has_keyword(function, "dso_preemptable");
}

static bool is_private(const tn_function *function) {
    return has_keyword(function, "internal") || has_keyword(function, "private");
}

static bool is_local(const tn_function *function) {
    return is_private(function) || has_keyword(function, "dso_local") ||
           has_keyword(function, "hidden") || has_keyword(function, "protected");
}

// A module's own private `free`, say, is not the library's.
static bool is_namesake(const tn_function *function) {
    const tn_role *role = function->role;
    return role && tn_role_has_storage(role) && is_private(function);
}

tn_status tn_llvm_note_definition(tn_module *module, tn_text name) {
    tn_llvm_module *data = module->format_data;
    const tn_role *role = tn_roles_find(&module->models->of[TN_FORMAT_LLVM].functions, name);
    return role && role->family.size
               ? tn_map_put(&data->replaced, &module->arena, role->family, data)
               : TN_OK;
}

static tn_status read_function(reader *r) {
    tn_llvm_parser *p = &r->p;
    const char *start = p->token.start;
    bool has_body = tn_llvm_is(p->token, "define");
    tn_llvm_token name;
    tn_function *function;
    TN_TRY(tn_llvm_parse_header(p, &name, &(unsigned){0}));
    if (has_body) {
        const char *close = p->token.kind == '{' ? tn_llvm_skim(p->token.start + 1, p->end) : NULL;
        if (!close)
            return p->token.kind == '{'
                       ? TN_LLVM_FAIL(p, p->token.start, "this body is never closed")
                       : tn_llvm_unexpected(p, "'{' and the body");
        tn_llvm_seek(p, close + 1);
    }
    void **slot;
    TN_TRY(tn_function_new(r->module, tn_llvm_name(name), &function));
    TN_TRY(tn_map_slot(&r->data->functions, &r->module->arena, function->name, &slot));
    TN_PUSH(p->scratch, r->functions, function);
    function->text = tn_text_between(start, p->consumed);
    function->symbols = &r->data->functions;
    function->role = tn_roles_find(&p->vocabulary->functions, function->name);
    if (has_body && function->role)
        TN_TRY(tn_llvm_note_definition(r->module, function->name));
    function->role = is_namesake(function) ? NULL : function->role;
    function->traits.trusted = has_body && !*slot && !is_replaceable(p, function);
    *slot = function;
    return has_body ? tn_outline_add(r->outline, function) : TN_OK;
}

static bool is_result_parameter(const tn_llvm_parser *p, tn_text spelling) {
    TN_EACH (name, p->vocabulary->result_parameters)
        if (spelling.size && tn_text_equal(*name, (tn_text){spelling.data + 1, spelling.size - 1}))
            return true;
    return false;
}

// Argument promotion makes parameters without attributes. It calls them `NAME.OFFSET.val`, unless
// names are discarded.
static bool is_from_source(const tn_llvm_operand *parameter) {
    tn_text name = parameter->spelling;
    return parameter->attributes & TN_LLVM_NO_UNDEF ||
           (name.size > 1 && !tn_is_digit(name.data[1]) && !tn_text_find(name, ".val"));
}

// Attribute groups stand at the end, so the headers are read a second time.
static tn_status read_signature(reader *r, tn_function *function) {
    tn_llvm_parser *p = &r->p;
    tn_llvm_signature *signature;
    tn_llvm_token name;
    TN_NEW(&r->module->arena, signature, 1);
    tn_llvm_seek(p, function->text.data);
    TN_TRY(tn_llvm_parse_header(p, &name, &signature->attributes));
    signature->result_align = p->align;
    function->traits.is_variadic = p->is_variadic;
    // LLVM changes the parameters of a private function, and nothing in the text records that.
    function->traits.is_reshaped =
        !(signature->attributes & TN_LLVM_PINNED) && is_private(function);
    TN_NEW(&r->module->arena, signature->parameters, p->operands.count);
    TN_EACH (parameter, p->operands) {
        if (parameter->attributes & TN_LLVM_BORROWED && signature->count < TN_MAX_BORROWED)
            function->traits.borrowed |= 1U << signature->count;
        if (function->traits.is_reshaped && signature->count < TN_MAX_SOURCE_PARAMETERS &&
            is_from_source(parameter))
            function->traits.source_parameters |= 1U << signature->count;
        signature->parameters[signature->count++] = parameter->attributes;
        if (is_result_parameter(p, parameter->spelling))
            function->traits.result_parameter = signature->count;
    }
    function->format_data = signature;
    r->has_coroutines |= signature->attributes & TN_LLVM_COROUTINE;
    // Any other function with these attributes may still have slots of its own.
    function->traits.is_leaf = tn_text_starts(function->name, "llvm.") &&
                               signature->attributes & (TN_LLVM_NO_CALLBACK | TN_LLVM_NO_ACCESS);
    function->traits.must_inline = signature->attributes & TN_LLVM_ALWAYS_INLINE;
    function->traits.has_slots = signature->attributes & TN_LLVM_HAS_SLOTS;
    function->traits.limits_frame = signature->attributes & TN_LLVM_LIMITS_FRAME;
    function->traits.has_small_stack = !r->data->has_system;
    function->traits.is_for_size = signature->attributes & TN_LLVM_FOR_SIZE;
    r->is_sanitized |= signature->attributes & TN_LLVM_SANITIZED;
    function->calls.may_be_nested = signature->attributes & TN_LLVM_COROUTINE;
    function->traits.null_is_address = signature->attributes & TN_LLVM_NULL_IS_VALID;
    function->traits.is_unoptimised = signature->attributes & TN_LLVM_NO_OPTIMISE;
    if (function->state == TN_BODY_UNREAD && function->role &&
        function->role->kind != TN_KIND_PLAIN)
        tn_function_doubt(function, function->text.data, "it implements the runtime's counting");
    return TN_OK;
}

// ---- Other entities

static tn_status read_group(reader *r) {
    tn_llvm_parser *p = &r->p;
    uint32_t *attributes;
    TN_NEW(&r->module->arena, attributes, 1);
    tn_llvm_advance(p);
    TN_TRY(tn_map_put(&r->data->groups, &r->module->arena, tn_llvm_text(p->token), attributes));
    TN_TRY(tn_llvm_expect(p, TN_LLVM_HASH, "the number of the group"));
    TN_TRY(tn_llvm_expect(p, '=', "'='"));
    TN_TRY(tn_llvm_expect(p, '{', "'{'"));
    while (p->token.kind == TN_LLVM_WORD || p->token.kind == TN_LLVM_STRING)
        TN_TRY(tn_llvm_parse_attribute(p, attributes));
    r->has_inline_group |= (*attributes & TN_LLVM_ALWAYS_INLINE) != 0;
    return tn_llvm_expect(p, '}', "an attribute or '}'");
}

static tn_status read_type(reader *r) {
    tn_llvm_parser *p = &r->p;
    tn_text name = tn_llvm_name(p->token), *body;
    TN_NEW(&r->module->arena, body, 1);
    tn_llvm_advance(p);
    tn_llvm_advance(p);
    if (!tn_llvm_is(p->token, "type"))
        return tn_llvm_unexpected(p, "'type'");
    tn_llvm_advance(p);
    const char *start = p->token.start;
    TN_TRY(skip_rest(p));
    *body = tn_text_between(TN_MIN(start, p->consumed), p->consumed);
    return tn_map_put(&r->data->types, &r->module->arena, name, body);
}

static tn_status read_global(reader *r) {
    tn_llvm_parser *p = &r->p;
    tn_text name = tn_llvm_text(p->token);
    bool may_differ = false, is_own = false;
    tn_llvm_advance(p);
    for (tn_llvm_advance(p); p->token.kind == TN_LLVM_WORD && !at_entity(p); tn_llvm_advance(p)) {
        if (tn_llvm_is(p->token, "alias") || tn_llvm_is(p->token, "ifunc"))
            TN_TRY(tn_llvm_note_definition(
                r->module, tn_text_unquote((tn_text){name.data + 1, name.size - 1})));
        may_differ |= tn_llvm_is(p->token, "thread_local") || tn_llvm_is(p->token, "extern_weak");
        is_own |= tn_llvm_is(p->token, "internal");
        if (!tn_llvm_is(p->token, "constant") || may_differ)
            continue;
        TN_TRY(tn_map_put(&r->data->constants, &r->module->arena, name, r->data));
        if (is_own) {
            TN_PUSH(p->scratch, r->tables,
                    tn_text_unquote((tn_text){name.data + 1, name.size - 1}));
            TN_PUSH(p->scratch, r->tables, tn_text_between(tn_llvm_end(p->token), p->end));
        }
    }
    return skip_rest(p);
}

// A line of metadata that ends in a bracket, before another such line, needs no closer look.
static tn_status skip_metadata(reader *r) {
    tn_llvm_parser *p = &r->p;
    const char *line = p->token.start;
    for (const char *end;
         (end = tn_scan_line(line, p->end)) + 2 < p->end && end[1] == '!' && tn_is_digit(end[2]);
         line = end + 1) {
        char last = end[end[-1] == '\r' ? -2 : -1];
        if (last != ')' && last != '}')
            break;
    }
    tn_llvm_seek(p, line);
    tn_text skipped = tn_text_between(p->placed, tn_scan_line(line, p->end));
    r->data->has_interposition |=
        tn_scan_text(skipped, tn_text_of("SemanticInterposition\"")) != NULL;
    r->is_pic |= tn_scan_text(skipped, tn_text_of("PIC Level\"")) != NULL;
    r->is_pie |= tn_scan_text(skipped, tn_text_of("PIE Level\"")) != NULL;
    tn_llvm_advance(p);
    return skip_rest(p);
}

static tn_status read_entity(reader *r) {
    tn_llvm_parser *p = &r->p;
    tn_llvm_token first = p->token;
    p->placed = first.start;
    if (!at_entity(p) && first.kind != '^')
        return tn_llvm_unexpected(p, "a definition or a declaration");
    if (tn_llvm_is(first, "define") || tn_llvm_is(first, "declare"))
        return read_function(r);
    if (tn_llvm_is(first, "attributes"))
        return read_group(r);
    if (first.kind == TN_LLVM_META)
        return skip_metadata(r);
    if (first.kind == TN_LLVM_LOCAL || first.kind == TN_LLVM_GLOBAL)
        return first.kind == TN_LLVM_LOCAL ? read_type(r) : read_global(r);
    tn_llvm_advance(p);
    tn_text value =
        tn_text_unquote(tn_llvm_text(tn_llvm_lex(tn_llvm_end(tn_llvm_peek(p)), p->end)));
    if (tn_llvm_is(p->token, "datalayout"))
        tn_llvm_read_layout(value, &r->data->layout);
    if (tn_llvm_is(p->token, "triple")) {
        r->data->has_system = tn_triple_has_system(value);
        r->binds_own_calls = tn_text_find(value, "-apple") || tn_text_find(value, "-windows");
    }
    return skip_rest(p);
}

// Numbers change when an instruction goes, and the address may be taken anywhere in the module.
static void find_block_addresses(reader *r) {
    const char *at = r->module->text.data, *end = r->p.end;
    while ((at = tn_scan_text(tn_text_between(at, end), tn_text_of("blockaddress")))) {
        tn_llvm_token tokens[5] = {tn_llvm_lex(at++, end)};
        for (size_t i = 1; i < TN_COUNT(tokens); i++)
            tokens[i] = tn_llvm_lex(tn_llvm_end(tokens[i - 1]), end);
        if (tokens[2].kind != TN_LLVM_GLOBAL || tokens[4].kind != TN_LLVM_LOCAL ||
            tn_text_number(tn_llvm_name(tokens[4])) == TN_NONE)
            continue;
        tn_function *function = tn_map_get(&r->data->functions, tn_llvm_name(tokens[2]));
        // With escapes, a name can be spelled in more ways than are looked up. Then it may be any.
        for (uint32_t i = 0; i < (function ? 1 : r->functions.count); i++) {
            tn_function *pinned = function ? function : r->functions.items[i];
            tn_function_doubt(pinned, tokens[0].start, "the address of a numbered block is taken");
            pinned->traits.keeps_names = true;
        }
        if (!function)
            return;
    }
}

// `alwaysinline` on a call, as from `flatten`, overrides `noinline` on its callee. `start` is how
// that attribute or its group begins. Any function that is named before it on its line may be
// meant.
static void find_forced_calls(reader *r, tn_text body, const char *start) {
    const char *at = body.data, *end = tn_text_end(body), *done = at;
    while ((at = tn_scan_text(tn_text_between(at, end), tn_text_of(start)))) {
        tn_llvm_token token = tn_llvm_lex(at++, end);
        const uint32_t *group = tn_map_get(&r->data->groups, tn_llvm_text(token));
        if (token.kind == TN_LLVM_HASH && !(group && *group & TN_LLVM_ALWAYS_INLINE))
            continue;
        const char *line = memrchr(done, '\n', (size_t)(token.start - done));
        for (tn_llvm_token word = tn_llvm_lex(line ? line : done, end); word.start < token.start;
             word = tn_llvm_lex(tn_llvm_end(word), end)) {
            tn_function *callee = word.kind == TN_LLVM_GLOBAL
                                      ? tn_map_get(&r->data->functions, tn_llvm_name(word))
                                      : NULL;
            if (callee)
                callee->traits.must_inline = true;
        }
        done = token.start;
    }
}

// The address of a function must stay that of the copy which the linker picks.
static void find_taken_addresses(reader *r) {
    const char *at = r->module->text.data, *end = r->p.end;
    while ((at = memchr(at, '@', (size_t)(end - at)))) {
        tn_llvm_token name = tn_llvm_lex(at++, end);
        if (name.kind != TN_LLVM_GLOBAL || tn_llvm_lex(tn_llvm_end(name), end).kind == '(')
            continue;
        tn_function *function = tn_map_get(&r->data->functions, tn_llvm_name(name));
        if (function)
            function->traits.can_be_private = false;
    }
}

tn_status tn_llvm_read_outline(tn_module *module, tn_arena *scratch, tn_error *error) {
    reader r = {.module = module};
    TN_NEW(&module->arena, r.data, 1);
    module->format_data = r.data;
    TN_TRY(tn_llvm_add_words(&r.data->words, &module->arena, &module->models->of[TN_FORMAT_LLVM]));
    TN_TRY(tn_outline_new(module, module->text, &r.outline));
    tn_llvm_parser_init(&r.p, module, module->text, scratch, error);
    while (r.p.token.kind != TN_LLVM_END)
        TN_TRY(read_entity(&r));
    // A program may override what a shared library exports, though clang assumes that none does.
    r.data->has_interposition |= r.is_pic && !r.is_pie && !r.binds_own_calls;
    TN_EACH (function, r.functions) {
        TN_TRY(read_signature(&r, *function));
        (*function)->traits.trusted &= !r.data->has_interposition || is_local(*function);
        (*function)->traits.is_exported = (*function)->traits.trusted && !is_local(*function);
        (*function)->traits.is_equivalent =
            (*function)->traits.trusted || obeys_one_definition_rule(*function);
        (*function)->traits.can_be_private = can_be_private(*function);
        r.has_private_candidate |= (*function)->traits.can_be_private;
    }
    // A sanitizer also reports on the functions that it does not instrument.
    TN_EACH (function, r.functions)
        (*function)->traits.is_watched = r.is_sanitized;
    for (uint32_t i = 0; i < r.tables.count; i += 2)
        TN_TRY(tn_llvm_read_table(module, r.tables.items[i], r.tables.items[i + 1]));
    find_block_addresses(&r);
    if (r.has_private_candidate && module->areas == TN_AREAS_POOL)
        find_taken_addresses(&r);
    TN_EACH (function, r.functions) {
        find_forced_calls(&r, (*function)->text, "alwaysinline");
        if (r.has_inline_group)
            find_forced_calls(&r, (*function)->text, "#");
    }
    // Only the frame pass asks, and the search takes time.
    r.data->relies_on_identity = !r.has_coroutines;
    TN_EACH (function, r.functions)
        r.data->relies_on_identity =
            r.data->relies_on_identity || tn_llvm_relies_on_identity((*function)->text);
    return TN_OK;
}
