// Most operations are spelled like an earlier one but for the names of their values. Such a twin
// means the same, so it is read by comparing bytes, with no tokens and no second interpretation.
#include "format/mlir/parser.h"
#include "support/scan.h"

enum { MOST_OPERANDS = 8, PLACES = 1024 };

// A copy of an operation, which outlives the IR of its function.
typedef struct record {
    const tn_map *symbols; // What its callee and its aliases were looked up in.
    tn_op op;
    tn_use operands[MOST_OPERANDS];
    tn_value result;
} record;

// By the end of the name and, unless a value follows it, the start of a callee or a constant.
static record **place_of(const tn_mlir_parser *p, tn_text name) {
    const char *after = tn_text_end(name);
    uint64_t bytes = 0;
    if (name.size >= 6 && p->end - after >= 4)
        memcpy(&bytes, after - (after[1] == '%' ? 6 : 4), 8);
    return (record **)p->function->memo->data +
           ((bytes + name.size) * 0x9e3779b97f4a7c15U >> 40) % PLACES;
}

// Where a line ends, and what `%name#1` is, depend on more than the bytes between the names.
tn_status tn_mlir_note_twin(tn_mlir_parser *p, const tn_op *op) {
    tn_memo *memo = p->function->memo;
    const char *end = op->text + op->size;
    if (op->regions || op->label_count || op->operand_count > MOST_OPERANDS ||
        op->result_count > 1 || end == p->end ||
        tn_scan_comment(op->text, end + TN_MIN(p->end - end, 16)) < end)
        return TN_OK;
    for (const tn_use *use = op->operands; use < op->operands + op->operand_count; use++)
        if (use->hole.size != tn_mlir_lex(op->text + use->hole.offset, p->end).size)
            return TN_OK;
    if (!memo->data && !(memo->data = tn_arena_zeroed(memo->arena, PLACES * sizeof(record *))))
        return TN_ERROR_MEMORY;
    record **place = place_of(p, tn_op_name(op));
    if (!*place)
        TN_NEW(memo->arena, *place, 1);
    record *copy = *place;
    copy->symbols = p->function->symbols;
    copy->op = *op;
    copy->op.operands = memcpy(copy->operands, op->operands, op->operand_count * sizeof(tn_use));
    copy->op.results = memcpy(&copy->result, op->results, op->result_count * sizeof(tn_value));
    return TN_OK;
}

static const tn_op *find_twin(const tn_mlir_parser *p, tn_mlir_token name, bool has_result) {
    const record *found = name.kind == TN_MLIR_DOTTED ? *place_of(p, tn_mlir_text(name)) : NULL;
    return found && found->symbols == p->function->symbols &&
                   found->op.result_count == has_result && found->op.name.size == name.size
               ? &found->op
               : NULL;
}

static bool take_same(const char **at, const char *end, const char *model, const char *model_end) {
    if (end - *at < model_end - model || memcmp(*at, model, (size_t)(model_end - model)) != 0)
        return false;
    *at += model_end - model;
    return true;
}

// The end of the operation that is named at `at`, if it is a twin. Its operands go to `names`.
static const char *match(const tn_mlir_parser *p, const tn_op *twin, const char *at,
                         tn_text *names) {
    const char *model = twin->text + twin->name.offset;
    for (uint32_t i = 0; i < twin->operand_count; i++) {
        const char *hole = twin->text + twin->operands[i].hole.offset;
        if (!take_same(&at, p->end, model, hole))
            return NULL;
        tn_mlir_token name = tn_mlir_lex(at, p->end);
        if (name.kind != TN_MLIR_VALUE || name.start != at)
            return NULL;
        names[i] = tn_mlir_text(name);
        at += name.size;
        model = hole + twin->operands[i].hole.size;
    }
    // The byte after it is compared too, so that the last token ends where it did.
    return take_same(&at, p->end, model, twin->text + twin->size + 1) ? at - 1 : NULL;
}

static void copy_meaning(tn_op *op, const tn_op *twin) {
    op->function->kinds |= 1U << twin->kind;
    op->function->op_flags |= twin->flags;
    op->role = twin->role;
    op->callee = twin->callee;
    op->kind = twin->kind;
    op->effects = twin->effects;
    op->flags = twin->flags;
    op->amount = twin->amount;
    // An amount stands after the operand.
    if (twin->detail.size)
        op->detail = (tn_span){twin->detail.offset + op->size - twin->size, twin->detail.size};
    for (uint32_t i = 0; i < op->operand_count; i++) {
        op->operands[i].mode = twin->operands[i].mode;
        op->operands[i].access = twin->operands[i].access;
    }
    if (op->result_count) {
        op->results->owned = twin->results->owned;
        op->results->flags = twin->results->flags & TN_VALUE_NULL;
    }
}

tn_status tn_mlir_parse_twin(tn_mlir_parser *p, tn_op **out) {
    const tn_mlir_token first = p->token;
    tn_mlir_token name = first;
    tn_text names[MOST_OPERANDS] = {{0}};
    bool has_result = first.kind == TN_MLIR_VALUE;
    if (has_result && tn_text_starts(tn_text_between(tn_mlir_end(first), p->end), " = "))
        name = tn_mlir_lex(tn_mlir_end(first) + 3, p->end);
    const tn_op *twin = find_twin(p, name, has_result);
    const char *end = twin ? match(p, twin, name.start, names) : NULL;
    if (!end)
        return TN_OK;
    p->token = tn_mlir_lex(end, p->end);
    if (p->token.kind != '}' &&
        !tn_mlir_at_boundary(p, end[-1] == '}' ? '}' : TN_MLIR_WORD, true)) {
        p->token = first;
        return TN_OK;
    }
    p->consumed = end;
    TN_TRY(tn_op_new(p->function, twin->operand_count, 0, has_result, out));
    tn_op *op = *out;
    tn_op_set_text(op, tn_text_between(first.start, end), tn_mlir_take_line(p));
    op->name = tn_span_of(op->text, tn_mlir_text(name));
    copy_meaning(op, twin);
    for (uint32_t i = 0; i < op->operand_count; i++) {
        op->operands[i].hole = tn_span_of(op->text, names[i]);
        TN_TRY(tn_mlir_use(p, &op->operands[i], names[i], 0, p->scope->is_all_modelled));
    }
    if (!has_result)
        return TN_OK;
    tn_mlir_name_value(op->results, first, op->text);
    return tn_mlir_define(p, tn_mlir_text(first), op->results, 1, false);
}
