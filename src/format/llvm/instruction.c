// Reads one instruction into a draft. A local name is a type or a value by where it stands.
#include "format/llvm/parser.h"

static tn_status parse_operand(tn_llvm_parser *p, tn_text type, bool is_debug) {
    tn_llvm_operand operand = {
        .type = type, .is_label = tn_text_is(type, "label"), .is_debug = is_debug};
    unsigned attributes = 0;
    TN_TRY(tn_llvm_parse_attributes(p, false, &attributes));
    if (operand.is_label && p->token.kind != TN_LLVM_LOCAL)
        return tn_llvm_unexpected(p, "the name of a block");
    TN_TRY(tn_llvm_parse_value(p, &operand));
    operand.attributes = attributes;
    TN_PUSH(p->scratch, p->operands, operand);
    return TN_OK;
}

static tn_status skip_node(tn_llvm_parser *p) {
    bool is_lone = p->token.size == 1;
    tn_llvm_advance(p);
    if (is_lone && p->token.kind == TN_LLVM_STRING)
        tn_llvm_advance(p);
    else if (p->token.kind == (is_lone ? '{' : '('))
        return tn_llvm_skip_group(p);
    return TN_OK;
}

// Only a value, or a list of values, can name anything local.
static tn_status parse_metadata(tn_llvm_parser *p) {
    bool is_list = tn_text_is(tn_llvm_text(p->token), "!DIArgList");
    tn_text type;
    if (p->token.kind == TN_LLVM_META && !is_list)
        return skip_node(p);
    if (is_list) {
        tn_llvm_advance(p);
        TN_TRY(tn_llvm_expect(p, '(', "'('"));
    }
    for (bool more = !is_list || p->token.kind != ')'; more;) {
        TN_TRY(tn_llvm_parse_type(p, &type));
        TN_TRY(parse_operand(p, type, true));
        if ((more = is_list && p->token.kind == ','))
            tn_llvm_advance(p);
    }
    return is_list ? tn_llvm_expect(p, ')', "')'") : TN_OK;
}

static tn_status parse_typed(tn_llvm_parser *p, tn_text type) {
    return tn_text_is(type, "metadata") ? parse_metadata(p) : parse_operand(p, type, false);
}

// With `is_record` every item is metadata, without saying so.
static tn_status parse_arguments(tn_llvm_parser *p, bool is_record) {
    TN_TRY(tn_llvm_expect(p, '(', "'(' and the arguments"));
    while (p->token.kind != ')') {
        tn_text type = tn_text_of("metadata");
        if (tn_llvm_is(p->token, "...")) {
            tn_llvm_advance(p);
            break;
        }
        if (!is_record)
            TN_TRY(tn_llvm_parse_type(p, &type));
        TN_TRY(parse_typed(p, type));
        if (p->token.kind != ')')
            TN_TRY(tn_llvm_expect(p, ',', "',' or ')'"));
    }
    return tn_llvm_expect(p, ')', "')'");
}

static tn_status parse_call(tn_llvm_parser *p, tn_llvm_draft *d) {
    tn_llvm_operand callee = {.type = tn_text_of("ptr")};
    TN_TRY(tn_llvm_parse_attributes(p, true, &(unsigned){0}));
    TN_TRY(tn_llvm_parse_type(p, &d->types[d->type_count++]));
    bool is_direct = p->token.kind == TN_LLVM_GLOBAL;
    if (is_direct)
        d->callee = tn_llvm_name(p->token);
    TN_TRY(tn_llvm_parse_value(p, &callee));
    TN_TRY(parse_arguments(p, false));
    d->arguments = p->operands.count;
    d->arguments_end = p->consumed;
    if (!is_direct)
        TN_PUSH(p->scratch, p->operands, callee);
    return TN_OK;
}

static tn_status parse_bundle(tn_llvm_parser *p, tn_llvm_draft *d) {
    bool is_attached = tn_text_is(tn_llvm_text(p->token), "\"clang.arc.attachedcall\"");
    uint32_t first = p->operands.count;
    d->has_bundle |= !tn_text_is(tn_llvm_text(p->token), "\"funclet\"");
    tn_llvm_advance(p);
    TN_TRY(parse_arguments(p, false));
    if (is_attached && p->operands.count == first + 1) {
        tn_text function = TN_LAST(p->operands).spelling;
        d->attached = tn_text_unquote((tn_text){function.data + 1, function.size - 1});
    }
    return TN_OK;
}

static tn_status parse_inputs(tn_llvm_parser *p, tn_text type) {
    while (p->token.kind == '[') {
        tn_llvm_advance(p);
        TN_TRY(parse_operand(p, type, false));
        TN_TRY(tn_llvm_expect(p, ',', "',' and a block"));
        TN_TRY(parse_operand(p, tn_text_of("label"), false));
        TN_TRY(tn_llvm_expect(p, ']', "']'"));
        if (p->token.kind != ',' || tn_llvm_peek(p).kind != '[')
            break;
        tn_llvm_advance(p);
    }
    return TN_OK;
}

// Reads a type and whatever values belong to it.
static tn_status parse_item(tn_llvm_parser *p, tn_llvm_draft *d) {
    tn_text type;
    uint32_t index = d->type_count++;
    TN_TRY(tn_llvm_parse_type(p, &type));
    if (index < TN_COUNT(d->types))
        d->types[index] = type;
    switch (d->opcode->syntax) {
    case TN_LLVM_PHI: return parse_inputs(p, type);
    case TN_LLVM_BINARY:
        TN_TRY(parse_operand(p, type, false));
        TN_TRY(tn_llvm_expect(p, ',', "',' and the second operand"));
        break;
    case TN_LLVM_TYPE_FIRST:
    case TN_LLVM_TYPE_SECOND:
        if (index == (d->opcode->syntax == TN_LLVM_TYPE_SECOND))
            return TN_OK;
        break;
    default:
        if (tn_text_is(type, "void"))
            return TN_OK;
    }
    return parse_typed(p, type);
}

static tn_status parse_word(tn_llvm_parser *p, tn_llvm_draft *d) {
    tn_llvm_token word = p->token;
    if (tn_llvm_is(word, "within") || tn_llvm_is(word, "from")) {
        tn_llvm_advance(p);
        return parse_operand(p, tn_text_of("token"), false);
    }
    d->is_atomic |= tn_llvm_is(word, "atomic");
    d->is_exact |= tn_llvm_is(word, "exact");
    d->is_below |= tn_llvm_is(word, "ult");
    d->is_above |= tn_llvm_is(word, "ugt");
    d->is_in_bounds |= tn_llvm_is(word, "inbounds");
    d->is_volatile |= tn_llvm_is(word, "volatile");
    if (tn_llvm_is(word, "eq") || tn_llvm_is(word, "ne"))
        d->equality = tn_llvm_text(word);
    return tn_llvm_parse_attribute(p, &d->attributes);
}

static bool at_next_instruction(const tn_llvm_parser *p, const tn_llvm_draft *d) {
    switch (p->token.kind) {
    case TN_LLVM_END:
    case TN_LLVM_LABEL:
    case '}': return true;
    case TN_LLVM_LOCAL: return tn_llvm_peek(p).kind == '=';
    case TN_LLVM_HASH: return p->token.size > 1 && !tn_is_digit(p->token.start[1]);
    case TN_LLVM_WORD:
        // An atomic update names its operation as an opcode does.
        if (p->word->syntax)
            return d->type_count > 0 || !tn_text_is(d->name, "atomicrmw");
        return tn_llvm_is(p->token, "uselistorder");
    default: return false;
    }
}

static bool separates_rounds(tn_text metadata) {
    return tn_text_is(metadata, "!llvm.access.group") ||
           tn_text_is(metadata, "!llvm.mem.parallel_loop_access") ||
           tn_text_starts(metadata, "!invariant.");
}

static tn_status parse_rest(tn_llvm_parser *p, tn_llvm_draft *d) {
    int depth = 0;
    while (!at_next_instruction(p, d)) {
        uint32_t kind = p->token.kind;
        if (tn_llvm_at_type(p)) {
            TN_TRY(parse_item(p, d));
        } else if (kind == TN_LLVM_STRING && depth > 0) {
            TN_TRY(parse_bundle(p, d));
        } else if (kind == TN_LLVM_WORD || kind == TN_LLVM_STRING || kind == TN_LLVM_HASH) {
            TN_TRY(parse_word(p, d));
        } else if (kind == TN_LLVM_META) {
            d->metadata = d->metadata ? d->metadata : p->token.start;
            d->separates_rounds |= separates_rounds(tn_llvm_text(p->token));
            TN_TRY(skip_node(p));
        } else if (kind == ',' || kind == '[' || (kind == ']' && depth > 0) ||
                   kind == TN_LLVM_NUMBER) {
            if (kind == TN_LLVM_NUMBER)
                d->has_long_field |=
                    !tn_field_append(&d->field, tn_text_number(tn_llvm_text(p->token)));
            depth += (kind == '[') - (kind == ']');
            tn_llvm_advance(p);
        } else {
            return tn_llvm_unexpected(p, "an operand or the next instruction");
        }
    }
    if (depth > 0 || p->consumed[-1] == ',')
        return tn_llvm_unexpected(p, "the rest of the instruction");
    return TN_OK;
}

tn_status tn_llvm_parse_instruction(tn_llvm_parser *p, tn_llvm_draft *d) {
    static const tn_llvm_word record = {"#dbg", .kind = TN_KIND_PLAIN};
    p->operands.count = p->align = 0;
    if (p->word->syntax == TN_LLVM_TAIL) {
        d->is_tail = tn_llvm_is(p->token, "musttail");
        d->may_be_tail = tn_llvm_is(p->token, "tail");
        tn_llvm_advance(p);
    }
    d->name = tn_llvm_text(p->token);
    d->opcode = p->token.kind == TN_LLVM_HASH ? &record : p->word;
    if (d->opcode != &record && (!d->opcode->syntax || d->opcode->syntax == TN_LLVM_TAIL))
        return tn_llvm_unexpected(p, "an instruction");
    tn_llvm_advance(p);
    if (d->opcode == &record)
        return parse_arguments(p, true);
    if (d->opcode->syntax == TN_LLVM_CALL)
        TN_TRY(parse_call(p, d));
    return parse_rest(p, d);
}
