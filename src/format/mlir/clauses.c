// The clause `private(@recipe %a -> %copy, %b : !type, !type)`, in which an operation asks for its
// own copies of storage. Nothing else of such an operation is understood.
#include "format/mlir/parser.h"

enum { MAX_ITEMS = 64 };

typedef struct clause {
    tn_text text, items[MAX_ITEMS], types[MAX_ITEMS];
    uint32_t count;
} clause;

static tn_mlir_token after(const tn_op *op, tn_mlir_token token) {
    return tn_mlir_lex(tn_mlir_end(token), op->text + op->regions->hole.offset);
}

static tn_mlir_token find_keyword(const tn_op *op) {
    tn_mlir_token token = {op->text + op->name.offset};
    for (int depth = 0; (token = after(op, token)).kind > TN_MLIR_BROKEN;) {
        if (depth == 0 && tn_mlir_is(token, "private") && after(op, token).kind == '(')
            break;
        depth +=
            (token.kind == '(' || token.kind == '{') - (token.kind == ')' || token.kind == '}');
    }
    return token;
}

// False unless the operation has the clause, in just that shape.
static bool read_clause(const tn_op *op, clause *out) {
    tn_mlir_token keyword = find_keyword(op), token = after(op, keyword);
    out->count = 0;
    for (bool more = keyword.kind == TN_MLIR_WORD; more; more = token.kind == ',') {
        tn_mlir_token first = after(op, token),
                      last = first.kind == TN_MLIR_SYMBOL ? after(op, first) : first;
        if (last.kind == TN_MLIR_VALUE && after(op, last).kind == TN_MLIR_ARROW)
            last = after(op, after(op, last));
        if (last.kind != TN_MLIR_VALUE || out->count == MAX_ITEMS)
            return false;
        out->items[out->count++] = tn_text_between(first.start, tn_mlir_end(last));
        token = after(op, last);
    }
    for (uint32_t i = 0; i < out->count; i++) {
        tn_mlir_token type = after(op, token);
        if (token.kind != (i ? ',' : ':') ||
            (type.kind != TN_MLIR_TYPE && type.kind != TN_MLIR_WORD))
            return false;
        out->types[i] = tn_mlir_text(type);
        token = after(op, type);
    }
    out->text = tn_text_between(keyword.start, tn_mlir_end(token));
    // What follows may belong to the clause, as `private_barrier` does.
    return out->count && token.kind == ')' &&
           !tn_text_starts(tn_mlir_text(after(op, token)), "private");
}

static bool is_in(tn_text item, const tn_op *op, tn_span span) {
    return span.size && tn_text_holds(item, op->text + span.offset);
}

// Its operand is the item's first name, and the copy is its second, if it has two.
static void mark_item(tn_op *op, tn_text item) {
    tn_block *entry = op->regions->first;
    tn_use *original = NULL;
    tn_value *copy = NULL;
    uint32_t operands = 0;
    for (tn_use *use = op->operands; use < op->operands + op->operand_count; use++)
        if (is_in(item, op, use->hole) && ++operands)
            original = use;
    for (uint32_t i = 0; i < entry->argument_count; i++)
        if (entry->arguments[i].flags & TN_VALUE_IN_HEADER &&
            is_in(item, op, entry->arguments[i].site))
            copy = &entry->arguments[i];
    if (operands != 1 || (copy && copy->site.offset < original->hole.offset))
        return;
    original->access = TN_ACCESS_PRIVATE;
    if (copy)
        copy->member = (uint32_t)tn_use_index(original) + 1;
}

tn_status tn_mlir_read_private(tn_mlir_parser *p, tn_op *op, const tn_role *role) {
    clause found;
    if (!op->regions || !op->regions->first || op->operand_count > 4 * MAX_ITEMS ||
        !read_clause(op, &found))
        return TN_OK;
    for (uint32_t i = 0; i < found.count; i++) {
        bool holds;
        TN_TRY(tn_mlir_allows_storage(p, role, found.types[i], &holds));
        if (holds && (!role->keep_mentions || tn_mentions_allow_type(role, found.types[i])))
            mark_item(op, found.items[i]);
    }
    return TN_OK;
}

// With the comma before it, or else the one after.
static tn_span with_comma(const tn_op *op, const tn_text *list, uint32_t index) {
    return tn_span_of(
        op->text, index ? tn_text_between(tn_text_end(list[index - 1]), tn_text_end(list[index]))
                        : tn_text_between(list[0].data, list[1].data));
}

tn_status tn_mlir_drop_private(tn_use *use) {
    tn_op *op = use->owner;
    tn_value *copy = tn_use_private_copy(use), *nothing;
    uint32_t index = 0;
    clause found;
    if (!read_clause(op, &found))
        return TN_ERROR_INVALID;
    while (index + 1 < found.count && !is_in(found.items[index], op, use->hole))
        index++;
    TN_TRY(tn_function_constant(op->function, tn_text_of(""), &nothing));
    tn_use_set(use, nothing);
    use->hole = (tn_span){0};
    use->access = TN_ACCESS_ANY;
    if (copy) {
        copy->site = (tn_span){0};
        copy->member = 0;
    }
    if (found.count == 1) {
        tn_span whole = tn_span_of(op->text, found.text);
        bool has_blank = op->text[whole.offset - 1] == ' ';
        return tn_op_respell(op, (tn_span){whole.offset - has_blank, whole.size + has_blank}, "");
    }
    tn_span item = with_comma(op, found.items, index), type = with_comma(op, found.types, index);
    TN_TRY(tn_op_respell(op, type, ""));
    return tn_op_respell(op, item, "");
}
