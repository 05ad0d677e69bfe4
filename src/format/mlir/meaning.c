// Reads from an operation's tokens what its role needs: an amount, a callee, types.
#include "format/mlir/parser.h"

static bool is_key(tn_mlir_token token, tn_text key) {
    return (token.kind == TN_MLIR_WORD || token.kind == TN_MLIR_STRING) &&
           tn_text_equal(tn_text_unquote(tn_mlir_text(token)), key);
}

// The first token of the value of attribute `key`, or NULL.
static const tn_mlir_token *find_attribute(tn_mlir_tokens tokens, tn_text key) {
    for (const tn_mlir_token *token = tokens.first; token + 2 < tokens.end; token++)
        if (token->depth == 1 && token[1].kind == '=' && is_key(*token, key))
            return token + 2;
    return NULL;
}

static const tn_mlir_token *find_kind(tn_mlir_tokens tokens, uint8_t kind, uint32_t deepest) {
    for (const tn_mlir_token *token = tokens.first; token < tokens.end; token++)
        if (token->kind == kind && token->depth <= deepest)
            return token;
    return NULL;
}

// ---- Types

tn_text tn_mlir_take_type(const tn_mlir_token **at, const tn_mlir_token *end) {
    const tn_mlir_token *first = *at, *token = first;
    for (uint32_t angles = 0; token < end && token->depth >= first->depth; token++) {
        if (token->depth > first->depth)
            continue;
        if (!angles && (token->kind == ',' || token->kind == '{'))
            break;
        angles += (uint32_t)(token->kind == '<') - (angles && token->kind == '>');
    }
    *at = token;
    return token == first ? (tn_text){0} : tn_text_between(first->start, tn_mlir_end(token[-1]));
}

static tn_text resolve(const tn_map *aliases, tn_text type) {
    const tn_text *meaning;
    for (int step = 0; step < 16 && type.size && (meaning = tn_map_get(aliases, type)); step++)
        type = *meaning;
    return type;
}

tn_mode tn_mlir_type_mode(const tn_mlir_parser *p, tn_text type) {
    type = resolve(tn_mlir_aliases(p), type);
    const tn_role *role = tn_roles_find(&p->vocabulary->types, type);
    return role ? role->modes.items[0] : TN_MODE_ARGUMENT;
}

// Reads a list of types, which stands in parentheses if `enclosed`, and steps past it. Gives each
// of `count` operands or results what its type says. False unless there are just that many.
static bool read_types(const tn_mlir_parser *p, const tn_mlir_token **at, const tn_mlir_token *end,
                       bool enclosed, tn_use *operands, tn_value *results, uint32_t count) {
    if (enclosed && (*at == end || (*at)++->kind != '('))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        if (i > 0 && (*at == end || (*at)++->kind != ','))
            return false;
        tn_text type = tn_mlir_take_type(at, end);
        tn_mode mode = tn_mlir_type_mode(p, type);
        if (operands)
            operands[i].mode = (uint8_t)mode;
        else if (results && (mode == TN_MODE_CONSUME || mode == TN_MODE_MAY_CONSUME))
            results[i].owned = 1;
    }
    return !enclosed || (*at < end && (*at)++->kind == ')');
}

// The token after the colon that starts the operation's types.
static const tn_mlir_token *find_signature(tn_mlir_tokens tokens) {
    for (const tn_mlir_token *token = tokens.end; token-- > tokens.first;)
        if (token->kind == ':' && token->depth == 0)
            return token + 1;
    return tokens.end;
}

// ---- Roles

static bool read_return(const tn_mlir_parser *p, tn_op *op, tn_mlir_tokens tokens) {
    const tn_mlir_token *at = find_signature(tokens);
    if (!read_types(p, &at, tokens.end, op->flags & TN_OP_GENERIC, op->operands, NULL,
                    op->operand_count))
        return false;
    for (uint32_t i = 0; i < op->operand_count; i++) {
        uint8_t *mode = &op->operands[i].mode;
        *mode = *mode == TN_MODE_MAY_CONSUME ? TN_MODE_CONSUME
                : *mode == TN_MODE_ARGUMENT  ? TN_MODE_CAPTURE
                                             : *mode;
    }
    return true;
}

static bool read_call(const tn_mlir_parser *p, tn_op *op, tn_mlir_tokens tokens) {
    const tn_mlir_token *symbol = op->flags & TN_OP_GENERIC
                                      ? find_attribute(tokens, tn_text_of("callee"))
                                      : find_kind(tokens, TN_MLIR_SYMBOL, 0);
    const tn_role *described = NULL;
    if (symbol && symbol->kind == TN_MLIR_SYMBOL && symbol + 1 < tokens.end &&
        symbol[1].kind != ':') {
        tn_text name = tn_mlir_symbol_name(*symbol);
        op->callee = p->aliases ? NULL : tn_map_get(p->function->symbols, name);
        described = tn_roles_find(&p->vocabulary->functions, name);
    }
    if (described && !described->amount.size && !described->array && !op->label_count &&
        tn_role_apply(described, op, op->operand_count))
        return true;

    // The custom form of an indirect call leaves out the type of its first operand.
    uint32_t untyped = !symbol && !(op->flags & TN_OP_GENERIC) && op->operand_count;
    const tn_mlir_token *at = find_signature(tokens);
    if (!read_types(p, &at, tokens.end, true, op->operands + untyped, NULL,
                    op->operand_count - untyped) ||
        at == tokens.end || at++->kind != TN_MLIR_ARROW || at == tokens.end)
        return false;
    tn_mark_lent(op);
    return read_types(p, &at, tokens.end, at->kind == '(', NULL, op->results, op->result_count);
}

// Accepts `name %x {amount = N : type} : types`, the same in generic form, and nothing more.
static bool read_count(tn_op *op, const tn_role *role, tn_mlir_tokens tokens) {
    const tn_mlir_token *at = tokens.first + 1, *end = find_signature(tokens) - 1;
    if (end < at || end->kind != ':' || end + 1 == tokens.end)
        return false;
    const char *operand_end = op->text + op->operands[0].hole.offset + op->operands[0].hole.size;
    bool generic = op->flags & TN_OP_GENERIC;
    if (at[generic].kind != TN_MLIR_VALUE)
        return false;
    while (at->start < operand_end)
        at++;
    at += generic;
    if (!role->amount.size)
        return at == end;
    if (generic && at->kind == '<' && end[-1].kind == '>') {
        at++;
        end--;
    }
    bool typed = end - at == 7 && at[4].kind == ':' && at[5].kind == TN_MLIR_WORD;
    if ((end - at != 5 && !typed) || at[0].kind != '{' || !is_key(at[1], role->amount) ||
        at[2].kind != '=' || at[3].kind != TN_MLIR_NUMBER)
        return false;
    op->amount = tn_text_number(tn_mlir_text(at[3]));
    op->amount_hole = tn_span_of(op->text, tn_mlir_text(at[3]));
    op->count.has_amount = true;
    return op->amount >= 1 && op->amount <= TN_MAX_AMOUNT;
}

static bool read_array(tn_op *op, const tn_role *role, tn_mlir_tokens tokens) {
    if (role->amount.size) {
        const tn_mlir_token *work = find_attribute(tokens, role->amount);
        op->amount = work ? tn_text_number(tn_mlir_text(*work)) : TN_NONE;
    }
    op->function->has.arrays = true;
    return op->amount != TN_NONE &&
           tn_mlir_read_array_types(op, find_signature(tokens), tokens.end);
}

// Flang spells `!dir$ ivdep` and its kin with the first three, and `do concurrent` with the last.
static bool separates_rounds(tn_mlir_tokens tokens) {
    for (const tn_mlir_token *token = tokens.first + 1; token < tokens.end; token++)
        if (token->kind == TN_MLIR_WORD &&
            (tn_mlir_is(*token, "accessGroups") || tn_mlir_is(*token, "access_groups") ||
             tn_mlir_is(*token, "loopAnnotation") || tn_mlir_is(*token, "unordered")))
            return true;
    return false;
}

// Whether the signature is like `(!fir.ref<i32>) -> i64`.
static bool gives_address_as_number(tn_mlir_tokens tokens) {
    const tn_mlir_token *at = find_signature(tokens);
    if (tokens.end - at < 2 || *at[1].start != '!')
        return false;
    while (at < tokens.end && (at->kind != TN_MLIR_ARROW || at->depth))
        at++;
    return tokens.end - at > 1 && *at[1].start != '!' && !tn_mlir_is(at[1], "memref");
}

tn_status tn_mlir_interpret(tn_mlir_parser *p, tn_op *op, const tn_role *role,
                            tn_mlir_tokens tokens) {
    if (!tn_role_apply(role, op, op->operand_count))
        return TN_OK;
    bool matches = true;
    if (op->kind == TN_KIND_CALL)
        matches = read_call(p, op, tokens);
    else if (op->kind == TN_KIND_RETURN)
        matches = read_return(p, op, tokens);
    else if (tn_op_is_count(op))
        matches = op->operand_count == 1 && read_count(op, role, tokens);
    else if (role->array)
        matches = read_array(op, role, tokens);
    if (!matches)
        tn_role_forget(op);
    if (op->effects || op->regions)
        op->storage.separates_rounds = separates_rounds(tokens);
    if (op->gives.arithmetic == TN_ARITHMETIC_TO_NUMBER && !gives_address_as_number(tokens))
        op->gives.arithmetic = TN_ARITHMETIC_OTHER;
    if (!op->role || !tn_role_has_storage(op->role))
        return TN_OK;
    bool holds;
    tn_text text = tn_text_between(tn_mlir_end(*tokens.first), tn_mlir_end(tokens.end[-1]));
    TN_TRY(tn_mlir_allows_storage(p, op->role, text, &holds));
    if (!holds)
        tn_role_forget_storage(op);
    return TN_OK;
}

// ---- Functions

// Whether an attribute such as `llvm.linkage` may let another body replace the function's.
static bool has_linkage(tn_mlir_tokens tokens) {
    for (const tn_mlir_token *token = tokens.first + 1; token < tokens.end; token++) {
        bool is_name =
            token->kind == TN_MLIR_WORD || token->kind == TN_MLIR_DOTTED ||
            (token->kind == TN_MLIR_STRING && token + 1 < tokens.end && token[1].kind == '=');
        tn_mlir_token name = *token;
        if (token->kind == TN_MLIR_ATTRIBUTE)
            name = tn_mlir_lex_piece(token->start, tn_mlir_end(*token), 0);
        else if (!is_name)
            continue;
        if (tn_text_find(tn_mlir_text(name), "linkage"))
            return true;
    }
    return false;
}

// A function in anything but a plain module, as in `gpu.module`, may be a kernel.
static bool is_for_device(const tn_mlir_parser *p, tn_mlir_tokens tokens) {
    static const char *const signs[] = {"gpu.", "acc.", "cuf.", "omp.declare_target", "spirv."};
    for (const tn_mlir_token *token = tokens.first + 1; token < tokens.end; token++)
        for (size_t i = 0; i < TN_COUNT(signs); i++)
            if (tn_text_starts(tn_text_unquote(tn_mlir_text(*token)), signs[i]))
                return true;
    return p->scope->outer && !p->scope->is_in_plain_module;
}

// A bit for each parameter that a function's header marks as borrowed.
static uint32_t find_borrowed(tn_mlir_tokens tokens, bool is_generic) {
    uint32_t found = 0, count = 0;
    for (const tn_mlir_token *token = tokens.first + 1; token < tokens.end; token++) {
        // The generic form has a list with one dictionary for each argument.
        if (is_generic && tn_mlir_is(*token, "arg_attrs"))
            count = 0;
        count +=
            is_generic ? token->kind == '{' && token->depth == 2 : token->kind == TN_MLIR_VALUE;
        if (token->kind == TN_MLIR_DOTTED &&
            tn_text_is(tn_mlir_text(*token), TN_MLIR_BORROWED_ATTRIBUTE) && count &&
            count <= TN_MAX_BORROWED)
            found |= 1U << (count - 1);
    }
    return found;
}

tn_status tn_mlir_add_function(tn_mlir_parser *p, tn_op *op, tn_mlir_tokens tokens, bool has_body) {
    tn_module *module = p->function->module;
    bool generic = op->flags & TN_OP_GENERIC;
    const tn_mlir_token *symbol = generic ? find_attribute(tokens, tn_text_of("sym_name"))
                                          : find_kind(tokens, TN_MLIR_SYMBOL, 0);
    if (!symbol || op->result_count)
        return TN_MLIR_FAIL(p, op->text, "a function needs a name, and has no results");
    tn_mlir_table **table = &p->scope->table;
    if (!*table) {
        TN_NEW(&module->arena, *table, 1);
        (*table)->aliases = p->aliases;
    }
    tn_text name = tn_mlir_symbol_name(*symbol);
    tn_function *function;
    TN_TRY(tn_function_new(module, name, &function));
    function->text = tn_op_text(op);
    function->symbols = &(*table)->functions;
    function->traits.trusted = has_body && !has_linkage(tokens);
    function->traits.borrowed = find_borrowed(tokens, generic);
    op->kind = TN_KIND_FUNCTION;
    op->callee = function;

    void **slot;
    TN_TRY(tn_map_slot(&(*table)->functions, &module->arena, name, &slot));
    if (*slot)
        function->traits.trusted = false;
    function->traits.is_equivalent = function->traits.trusted;
    function->traits.has_small_stack = p->scope->has_no_system || is_for_device(p, tokens);
    // The attributes that mark a function with slots can be added only if none of them is there.
    function->traits.must_inline = generic;
    for (const tn_mlir_token *token = tokens.first; token < tokens.end; token++) {
        function->traits.must_inline |= tn_mlir_is(*token, "passthrough") ||
                                        tn_mlir_is(*token, "always_inline") ||
                                        tn_mlir_is(*token, "inline_attr");
        function->traits.has_slots |= tn_text_is(tn_mlir_text(*token), "\"tenure-slots\"");
    }
    *slot = function;
    return has_body ? tn_module_add_body(module, function) : TN_OK;
}
