// Reads operations, regions and blocks.
#include "format/mlir/parser.h"

// A token that defines a region's argument, and so is no operand.
enum { DEFINITION = 0x80 };

// An operation whose end has not been reached.
typedef struct draft {
    const char *start;
    uint32_t first, name; // Its tokens in the parser's list: the first, and its name.
    uint32_t unexamined;  // The first token that no region has been offered as an argument.
    uint32_t results;
    const tn_role *role, *privatizer;
    tn_region *regions, *last_region;
    bool is_generic, is_skimmed, has_body;
    bool is_complete; // In generic form: its result types have begun.
    uint32_t depth;
} draft;

void tn_mlir_parser_init(tn_mlir_parser *p, tn_function *function, tn_text text, tn_arena *scratch,
                         tn_error *error) {
    const char *start = tn_skip_bom(text);
    *p = (tn_mlir_parser){.function = function,
                          .vocabulary = &function->module->models->of[TN_FORMAT_MLIR],
                          .scratch = scratch,
                          .error = error,
                          .token = tn_mlir_lex(start, tn_text_end(text)),
                          .consumed = start,
                          .end = tn_text_end(text),
                          .placed = start};
}

static inline void advance(tn_mlir_parser *p) {
    p->consumed = tn_mlir_end(p->token);
    p->token = tn_mlir_lex(p->consumed, p->end);
}

// Copies field by field: reading the whole token just after its parts were stored would stall.
static inline tn_status keep(tn_mlir_parser *p, uint32_t depth) {
    TN_PUSH(p->scratch, p->tokens,
            (tn_mlir_token){p->token.start, p->token.size, (uint16_t)depth, p->token.kind});
    advance(p);
    return TN_OK;
}

static tn_status unexpected(tn_mlir_parser *p, const char *wanted) {
    return tn_unexpected(p->error, p->token.kind == TN_MLIR_END ? NULL : p->token.start,
                         p->consumed, p->token.kind == TN_MLIR_BROKEN, wanted);
}

static tn_status expect(tn_mlir_parser *p, uint8_t kind, const char *wanted) {
    return p->token.kind == kind ? keep(p, 0) : unexpected(p, wanted);
}

// ---- Blocks and regions

static tn_status parse_group(tn_mlir_parser *p, draft *d);

// Sets the type of an argument from the tokens after its name.
static void read_argument_type(const tn_mlir_parser *p, tn_value *argument,
                               const tn_mlir_token *name) {
    const tn_mlir_token *at = name + 2, *end = p->tokens.items + p->tokens.count;
    if (at >= end || name[1].kind != ':')
        return;
    argument->type = tn_mlir_take_type(&at, end);
    if (p->nesting == 1 && tn_mlir_type_mode(p, argument->type) == TN_MODE_MAY_CONSUME)
        argument->flags |= TN_VALUE_LENT;
}

static tn_status parse_header(tn_mlir_parser *p, tn_block **out) {
    tn_mlir_token label = p->token;
    draft header = {.first = p->tokens.count, .is_skimmed = true};
    TN_TRY(tn_mlir_find_block(p, tn_mlir_text(label), out));
    tn_block *block = *out;
    if (block->region)
        return TN_MLIR_FAIL(p, label.start, "this region already has a block of this name");
    block->region = p->scope->region;
    p->scope->block_start = label.start;
    advance(p);
    if (p->token.kind == '(')
        TN_TRY(parse_group(p, &header));
    TN_TRY(expect(p, ':', "':' after the block's name"));
    block->header = tn_mlir_take_line(p);
    tn_mlir_name_value(&block->label, label, block->header.data);

    uint32_t count = 0;
    for (uint32_t i = header.first; i < p->tokens.count; i++)
        count += p->tokens.items[i].kind == TN_MLIR_VALUE;
    TN_TRY(tn_block_make_arguments(p->function, block, count));
    tn_value *argument = block->arguments;
    for (uint32_t i = header.first; i < p->tokens.count; i++) {
        const tn_mlir_token *token = &p->tokens.items[i];
        if (token->kind != TN_MLIR_VALUE)
            continue;
        tn_mlir_name_value(argument, *token, block->header.data);
        read_argument_type(p, argument, token);
        if (!argument->type.size)
            return TN_MLIR_FAIL(p, tn_mlir_end(*token), "expected ':' and the argument's type");
        TN_TRY(tn_mlir_define(p, tn_mlir_text(*token), argument++, 1, false));
    }
    p->tokens.count = header.first;
    return TN_OK;
}

tn_status tn_mlir_parse_blocks(tn_mlir_parser *p, tn_block *block) {
    tn_region *region = p->scope->region;
    region->first = block;
    if (block)
        block->region = region;
    while (p->token.kind != '}' && p->token.kind != TN_MLIR_END) {
        if (p->token.kind == TN_MLIR_LABEL) {
            tn_block **link = block ? &block->next : &region->first;
            TN_TRY(parse_header(p, link));
            block = *link;
            continue;
        }
        tn_op *op = NULL;
        if (p->function->memo && p->function->memo->data)
            TN_TRY(tn_mlir_parse_twin(p, &op));
        if (!op)
            TN_TRY(tn_mlir_parse_op(p, &op));
        tn_block_append(block, op);
    }
    return TN_OK;
}

// Whether the name at `token` in the header of `d` defines an argument of the region that opens.
static bool defines_argument(const tn_mlir_parser *p, const draft *d, const tn_mlir_token *token) {
    if (token->kind != TN_MLIR_VALUE || d->is_generic)
        return false;
    bool is_assigned = token + 1 < p->tokens.items + p->tokens.count && token[1].kind == '=';
    switch (d->role ? d->role->kind : TN_KIND_UNKNOWN) {
    case TN_KIND_CHOICE: return false;
    case TN_KIND_FOR:
    case TN_KIND_WHILE: return is_assigned;
    default: return !tn_mlir_is_bound(p, tn_mlir_text(*token));
    }
}

static tn_status make_entry(tn_mlir_parser *p, draft *d, tn_block **out) {
    uint32_t count = 0;
    tn_mlir_token *first = p->tokens.items + d->unexamined,
                  *end = p->tokens.items + p->tokens.count;
    for (tn_mlir_token *token = first; token < end; token++) {
        if (defines_argument(p, d, token)) {
            token->kind |= DEFINITION;
            count++;
        }
    }
    d->unexamined = p->tokens.count;
    TN_TRY(tn_block_new(p->function, out));
    (*out)->header = (tn_text){p->placed, 0};
    TN_TRY(tn_block_make_arguments(p->function, *out, count));
    tn_value *argument = (*out)->arguments;
    for (const tn_mlir_token *token = first; token < end; token++) {
        if (!(token->kind & DEFINITION))
            continue;
        tn_mlir_name_value(argument, *token, d->start);
        argument->flags |= TN_VALUE_IN_HEADER;
        read_argument_type(p, argument, token);
        TN_TRY(tn_mlir_define(p, tn_mlir_text(*token), argument++, 1, !p->scope->is_modelled));
    }
    return TN_OK;
}

// An unknown operation may show the names in its header to its later regions as well.
static tn_status inherit_arguments(tn_mlir_parser *p, const draft *d) {
    tn_block *entry = d->regions ? d->regions->first : NULL;
    for (uint32_t i = 0; entry && !p->scope->is_modelled && i < entry->argument_count; i++) {
        tn_value *argument = &entry->arguments[i];
        tn_text name = {argument->name.data - 1, argument->name.size + 1};
        if (argument->flags & TN_VALUE_IN_HEADER && !tn_mlir_is_bound(p, name))
            TN_TRY(tn_mlir_define(p, name, argument, 1, true));
    }
    return TN_OK;
}

static tn_status parse_region(tn_mlir_parser *p, draft *d) {
    const char *open = p->token.start, *placed = p->placed;
    if (p->given)
        return TN_MLIR_FAIL(p, open, "an operation that is built cannot have regions");
    if (++p->nesting > TN_MAX_NESTING)
        return TN_MLIR_FAIL(p, open, "regions are nested more than %d deep", TN_MAX_NESTING);
    tn_region *region;
    TN_NEW(p->function->arena, region, 1);
    TN_TRY(keep(p, d->depth));
    tn_mlir_take_line(p);
    const char *start = p->placed;

    tn_mlir_scope scope;
    tn_block *entry = NULL;
    uint8_t kind = d->role ? d->role->kind : TN_KIND_UNKNOWN;
    region->ordered = kind == TN_KIND_FUNCTION || tn_kind_is_structured(kind);
    tn_mlir_open_scope(p, &scope, region, region->ordered);
    tn_text name = tn_text_unquote(tn_mlir_text(p->tokens.items[d->name]));
    scope.is_in_plain_module = (tn_text_is(name, "module") || tn_text_is(name, "builtin.module")) &&
                               (!scope.outer->outer || scope.outer->is_in_plain_module);
    scope.has_no_system = scope.outer->has_no_system;
    for (uint32_t i = d->name; scope.is_in_plain_module && i + 2 < p->tokens.count; i++)
        if (tn_text_is(tn_mlir_text(p->tokens.items[i]), "llvm.target_triple"))
            scope.has_no_system = !tn_triple_has_system(tn_mlir_text(p->tokens.items[i + 2]));
    TN_TRY(inherit_arguments(p, d));
    if (p->token.kind != TN_MLIR_LABEL && !(d->is_generic && p->token.kind == '}'))
        TN_TRY(make_entry(p, d, &entry));
    TN_TRY(tn_mlir_parse_blocks(p, entry));
    if (p->token.kind != '}')
        return TN_MLIR_FAIL(p, open, "this region is never closed");
    TN_TRY(tn_mlir_close_scope(p));

    region->hole = tn_span_of(d->start, tn_text_between(start, p->placed));
    *(d->regions ? &d->last_region->next : &d->regions) = region;
    d->last_region = region;
    p->placed = placed;
    p->nesting--;
    return keep(p, d->depth);
}

static tn_status skim_region(tn_mlir_parser *p, draft *d) {
    const char *open = p->token.start, *close = tn_skim_braces(open + 1, p->end, false);
    if (!close)
        return TN_MLIR_FAIL(p, open, "this region is never closed");
    TN_TRY(keep(p, d->depth));
    d->has_body |= p->token.kind != '}';
    p->token = tn_mlir_lex(close, p->end);
    return keep(p, d->depth);
}

// ---- Operations

static bool opens_region(const tn_mlir_parser *p, const draft *d) {
    tn_mlir_token previous = TN_LAST(p->tokens);
    if (!d->is_generic)
        return d->name && tn_mlir_at_region(p, d->role, previous, d->depth);
    return d->depth == 1 && !d->is_complete && (previous.kind == '(' || previous.kind == ',');
}

// Whether the last token starts the location of an operation or of an argument. After punctuation,
// a location is an attribute's value.
static bool at_location(const tn_mlir_parser *p, const draft *d) {
    const tn_mlir_token *last = &TN_LAST(p->tokens);
    return tn_mlir_is(*last, "loc") && p->tokens.count > TN_MAX(d->first, d->name) + 1 &&
           !strchr("=,:<([{", last[-1].kind);
}

// Drops the tokens from `first` on, so that an operation is read alike with and without locations.
// They stay if they name a value or a block, or hold a region: a dialect may have a clause `loc`.
static void drop_location(tn_mlir_parser *p, const draft *d, uint32_t first) {
    for (uint32_t i = first; i < p->tokens.count; i++)
        if (p->tokens.items[i].kind == TN_MLIR_VALUE || p->tokens.items[i].kind == TN_MLIR_LABEL)
            return;
    if (first >= d->unexamined)
        p->tokens.count = first;
}

// Reads from an opening bracket to the one that closes it, and any regions between.
static tn_status parse_group(tn_mlir_parser *p, draft *d) {
    uint8_t closers[TN_MAX_NESTING];
    uint32_t location = 0; // The token `loc` of the outermost location that is open, if any.
    do {
        uint8_t kind = p->token.kind;
        if (kind == '{' && opens_region(p, d)) {
            TN_TRY(d->is_skimmed ? skim_region(p, d) : parse_region(p, d));
        } else if (kind == '(' || kind == '[' || kind == '{') {
            if (d->depth == TN_MAX_NESTING)
                return TN_MLIR_FAIL(p, p->token.start, "brackets are nested more than %d deep",
                                    TN_MAX_NESTING);
            closers[d->depth] = kind == '(' ? ')' : kind == '[' ? ']' : '}';
            if (!location && kind == '(' && at_location(p, d))
                location = p->tokens.count - 1;
            TN_TRY(keep(p, d->depth++));
        } else if (kind == closers[d->depth - 1]) {
            TN_TRY(keep(p, --d->depth));
            if (location && p->tokens.items[location].depth == d->depth) {
                drop_location(p, d, location);
                location = 0;
            }
        } else if (kind == ')' || kind == ']' || kind == '}' || kind <= TN_MLIR_BROKEN) {
            return unexpected(p, (char[]){'\'', (char)closers[d->depth - 1], '\'', '\0'});
        } else {
            TN_TRY(keep(p, d->depth));
        }
    } while (d->depth > 0);
    return TN_OK;
}

static tn_status parse_results(tn_mlir_parser *p, draft *d) {
    enum { MAX_GROUP = 65536 };
    for (;;) {
        uint32_t count = 1;
        TN_TRY(expect(p, TN_MLIR_VALUE, "the name of a result"));
        if (p->token.kind == ':') {
            advance(p);
            count = tn_text_number(tn_mlir_text(p->token));
            if (count == 0 || count > MAX_GROUP || d->results > MAX_GROUP)
                return unexpected(p, "a number of results, up to 65536");
            TN_TRY(keep(p, 0));
        }
        d->results += count;
        if (p->token.kind != ',')
            return expect(p, '=', "'=' after the results");
        advance(p);
    }
}

static tn_status define_results(tn_mlir_parser *p, const draft *d, tn_op *op) {
    tn_value *result = op->results;
    for (uint32_t i = d->first; result < op->results + op->result_count; i++) {
        tn_mlir_token token = p->tokens.items[i];
        bool grouped = p->tokens.items[i + 1].kind == TN_MLIR_NUMBER;
        uint32_t count = grouped ? tn_text_number(tn_mlir_text(p->tokens.items[++i])) : 1;
        tn_mlir_name_value(result, token, op->text);
        for (uint32_t member = 0; grouped && member < count; member++) {
            result[member].name = result->name;
            result[member].member = member;
            result[member].flags |= TN_VALUE_GROUPED;
        }
        if (!p->given)
            TN_TRY(tn_mlir_define(p, tn_mlir_text(token), result, count, false));
        result += count;
    }
    return TN_OK;
}

static tn_status bind_names(tn_mlir_parser *p, tn_op *op, tn_mlir_tokens tokens, bool must_bind) {
    tn_use *operand = op->operands, *label = op->labels;
    for (const tn_mlir_token *token = tokens.first; token < tokens.end; token++) {
        tn_text name = tn_mlir_text(*token);
        if (token->kind == TN_MLIR_LABEL) {
            label->hole = tn_span_of(op->text, name);
            TN_TRY(tn_mlir_use_block(p, label++, name));
        } else if (token->kind == TN_MLIR_VALUE) {
            uint32_t member = TN_NONE;
            if (token + 1 < tokens.end && token[1].kind == TN_MLIR_ATTRIBUTE)
                member = tn_text_number((tn_text){token[1].start + 1, token[1].size - 1});
            token += member != TN_NONE;
            operand->hole = tn_span_of(op->text, tn_text_between(name.data, tn_mlir_end(*token)));
            TN_TRY(tn_mlir_use(p, operand++, name, member == TN_NONE ? 0 : member, must_bind));
        }
    }
    return TN_OK;
}

static tn_status finish_op(tn_mlir_parser *p, const draft *d, tn_op **out) {
    tn_mlir_tokens tokens = {p->tokens.items + d->name, p->tokens.items + p->tokens.count};
    uint32_t operands = 0, labels = 0;
    for (const tn_mlir_token *token = tokens.first; !d->is_skimmed && token < tokens.end; token++) {
        operands += token->kind == TN_MLIR_VALUE;
        labels += token->kind == TN_MLIR_LABEL;
    }
    TN_TRY(tn_op_new(p->function, operands, labels, d->results, out));
    tn_op *op = *out;
    tn_op_set_text(op, tn_text_between(d->start, p->consumed), tn_mlir_take_line(p));
    op->name = tn_span_of(op->text, tn_text_unquote(tn_mlir_text(*tokens.first)));
    op->flags = d->is_generic ? TN_OP_GENERIC : 0;
    op->regions = d->regions;
    for (tn_region *region = op->regions; region; region = region->next)
        region->owner = op;

    if (d->is_skimmed) {
        TN_TRY(tn_mlir_add_function(p, op, tokens, d->has_body));
    } else {
        bool is_known = d->is_generic || d->role;
        TN_TRY(bind_names(p, op, tokens, is_known && p->scope->is_all_modelled));
        if (d->role)
            TN_TRY(tn_mlir_interpret(p, op, d->role, tokens));
        if (op->role)
            tn_mlir_read_copy(op, tokens);
        else if (!d->results &&
                 tn_roles_find(&p->vocabulary->stack.touching_operations, tn_op_name(op)))
            tn_mlir_read_buffers(op, tokens);
        if (d->privatizer && !d->is_generic)
            TN_TRY(tn_mlir_read_private(p, op, d->privatizer));
        if (op->role && !d->is_generic && p->function->memo)
            TN_TRY(tn_mlir_note_twin(p, op));
    }
    TN_TRY(define_results(p, d, op));
    p->tokens.count = d->first;
    return TN_OK;
}

static tn_status parse_name(tn_mlir_parser *p, draft *d) {
    tn_mlir_token name = p->token;
    bool is_top = p->aliases && !p->scope->outer && !d->results;
    bool is_alias = is_top && (name.kind == TN_MLIR_TYPE || name.kind == TN_MLIR_ATTRIBUTE);
    if (name.kind != TN_MLIR_WORD && name.kind != TN_MLIR_DOTTED && name.kind != TN_MLIR_STRING &&
        !is_alias && !(is_top && name.kind == TN_MLIR_RESOURCES))
        return unexpected(p, "an operation");
    d->role = tn_mlir_find_role(p, name);
    if (d->role && d->role->kind == TN_KIND_UNKNOWN) {
        d->privatizer = d->role;
        d->role = NULL;
    }
    d->is_generic = name.kind == TN_MLIR_STRING;
    d->is_skimmed = p->aliases && d->role && d->role->kind == TN_KIND_FUNCTION;
    d->name = d->unexamined = p->tokens.count;
    TN_TRY(keep(p, 0));
    if (is_alias)
        return expect(p, '=', "'=' after the alias");
    return !d->is_generic || p->token.kind == '(' ? TN_OK : unexpected(p, "'(' and the operands");
}

static tn_status note_alias(tn_mlir_parser *p, const draft *d) {
    const tn_mlir_token *name = &p->tokens.items[d->name];
    tn_arena *arena = &p->function->module->arena;
    tn_text *meaning;
    if (tn_mlir_is(name[2], "loc"))
        return TN_OK;
    TN_NEW(arena, meaning, 1);
    *meaning = tn_text_between(name[2].start, p->consumed);
    return tn_map_put(p->aliases, arena, tn_mlir_text(*name), meaning);
}

// What can be told of a cut-off operation without knowing its grammar.
static tn_status check_end(tn_mlir_parser *p, const draft *d) {
    uint8_t last = TN_LAST(p->tokens).kind;
    if (last == ',' || last == '=' || last == ':' || last == TN_MLIR_ARROW)
        return unexpected(p, "the rest of the operation");
    // A custom form may go on with a quoted name, which then seems to start a generic operation.
    if (d->is_generic && !d->is_complete && (d->role || p->token.kind == TN_MLIR_END))
        return unexpected(p, "':' and the operation's function type");
    return TN_OK;
}

tn_status tn_mlir_parse_op(tn_mlir_parser *p, tn_op **out) {
    // Index 0 stays unused, so that a draft with a name can be told from a block's header.
    if (p->tokens.count == 0)
        TN_PUSH(p->scratch, p->tokens, p->token);
    draft d = {.start = p->token.start, .first = p->tokens.count};
    if (p->token.kind == TN_MLIR_VALUE)
        TN_TRY(parse_results(p, &d));
    TN_TRY(parse_name(p, &d));
    for (uint8_t kind; (kind = p->token.kind) != '}' && kind != TN_MLIR_END;) {
        if (kind == TN_MLIR_BROKEN || kind == ')' || kind == ']')
            return unexpected(p, "an operation");
        if (kind <= TN_MLIR_RESOURCES &&
            tn_mlir_at_boundary(p, TN_LAST(p->tokens).kind,
                                d.is_generic ? d.is_complete : d.role != NULL))
            break;
        d.is_complete |= kind == TN_MLIR_ARROW;
        TN_TRY(kind == '(' || kind == '[' || kind == '{' ? parse_group(p, &d) : keep(p, 0));
    }
    TN_TRY(check_end(p, &d));
    if (*p->tokens.items[d.name].start == '!' || *p->tokens.items[d.name].start == '#')
        TN_TRY(note_alias(p, &d));
    return finish_op(p, &d, out);
}
