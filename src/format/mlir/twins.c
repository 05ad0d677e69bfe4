// A cache of the operations that have been read. Most are spelled like an earlier one, their twin,
// but for the names of their values:
//
//     %a = memref.load %m[%i] : memref<4xf32>
//     %b = memref.load %n[%j] : memref<4xf32>
//
// The second means the same as the first, so it is read by comparing bytes, with no tokens.
#include "format/mlir/parser.h"
#include "support/scan.h"

enum { MAX_USES = 8, BUCKETS = 1024 };

// A copy of an operation, which outlives the IR of its function.
typedef struct record {
    const tn_mlir_table *table; // What its callee and its aliases were looked up in.
    tn_op op;
    tn_use uses[MAX_USES]; // Operands and successors, in the order of the text.
    tn_value result;
} record;

// Hashes the end of the name and, unless a value follows it, the start of a callee or a constant.
// For a branch it hashes the length of the line, in which branches differ most.
static record **bucket_of(const tn_mlir_parser *p, tn_text name) {
    const char *after = tn_text_end(name);
    uint64_t bytes = 0;
    if (p->end - after >= 2 && after[1] == '^')
        bytes = (uint64_t)(tn_scan_comment(after, after + TN_MIN(p->end - after, 256)) - after) / 4
                << 8;
    else if (name.size >= 6 && p->end - after >= 4)
        memcpy(&bytes, after - (after[1] == '%' ? 6 : 4), 8);
    return (record **)p->function->memo->data +
           ((bytes + name.size) * 0x9e3779b97f4a7c15U >> 40) % BUCKETS;
}

// An operation that spans lines, or uses `%name#1`, is not cached: how it is read depends on more
// than the bytes between its names.
tn_status tn_mlir_note_twin(tn_mlir_parser *p, const tn_op *op) {
    tn_memo *memo = p->function->memo;
    const char *end = op->text + op->size;
    if (op->regions || op->operand_count + op->label_count > MAX_USES || op->result_count > 1 ||
        end == p->end || tn_scan_comment(op->text, end + TN_MIN(p->end - end, 16)) < end)
        return TN_OK;
    for (const tn_use *use = op->operands; use < op->operands + op->operand_count; use++)
        if (use->hole.size != tn_mlir_lex(op->text + use->hole.offset, p->end).size)
            return TN_OK;
    if (!memo->data && !(memo->data = tn_arena_zeroed(memo->arena, BUCKETS * sizeof(record *))))
        return TN_ERROR_MEMORY;
    record **bucket = bucket_of(p, tn_op_name(op));
    if (!*bucket)
        TN_NEW(memo->arena, *bucket, 1);
    record *copy = *bucket;
    copy->table = tn_mlir_table_of(p->function);
    copy->op = *op;
    for (uint32_t operand = 0, label = 0; operand + label < op->operand_count + op->label_count;) {
        bool is_label = label < op->label_count &&
                        (operand == op->operand_count ||
                         op->labels[label].hole.offset < op->operands[operand].hole.offset);
        tn_use *next = &copy->uses[operand + label];
        *next = is_label ? op->labels[label++] : op->operands[operand++];
    }
    if (op->result_count)
        copy->result = *op->results;
    return TN_OK;
}

static const record *find_twin(const tn_mlir_parser *p, tn_mlir_token name, bool has_result) {
    const record *found = name.kind == TN_MLIR_DOTTED ? *bucket_of(p, tn_mlir_text(name)) : NULL;
    const tn_mlir_table *table = tn_mlir_table_of(p->function);
    if (!found || found->op.result_count != has_result || found->op.name.size != name.size)
        return NULL;
    bool calls = found->op.callee || found->op.kind == TN_KIND_CALL;
    return (calls ? found->table == table : found->table->aliases == table->aliases) ? found : NULL;
}

static bool take_same(const char **at, const char *end, const char *expected,
                      const char *expected_end) {
    if (end - *at < expected_end - expected ||
        memcmp(*at, expected, (size_t)(expected_end - expected)) != 0)
        return false;
    *at += expected_end - expected;
    return true;
}

// The end of the operation that is named at `at`, if it is a twin. What it uses goes to `names`.
static const char *match(const tn_mlir_parser *p, const record *twin, const char *at,
                         tn_text *names) {
    const char *text = twin->op.text, *expected = text + twin->op.name.offset;
    for (uint32_t i = 0; i < twin->op.operand_count + twin->op.label_count; i++) {
        const tn_use *use = &twin->uses[i];
        if (!take_same(&at, p->end, expected, text + use->hole.offset))
            return NULL;
        tn_mlir_token name = tn_mlir_lex(at, p->end);
        if (name.kind != (use->is_label ? TN_MLIR_LABEL : TN_MLIR_VALUE) || name.start != at)
            return NULL;
        names[i] = tn_mlir_text(name);
        at += name.size;
        expected = text + use->hole.offset + use->hole.size;
    }
    // The byte after it is compared too, so that the last token ends where it did.
    return take_same(&at, p->end, expected, text + twin->op.size + 1) ? at - 1 : NULL;
}

static void copy_meaning(tn_op *op, const tn_op *twin) {
    op->role = twin->role;
    op->callee = twin->callee;
    op->kind = twin->kind;
    op->effects = twin->effects;
    op->flags = twin->flags;
    op->gives = twin->gives;
    op->storage = twin->storage;
    op->count = twin->count;
    op->recompute = twin->recompute;
    op->exit = twin->exit;
    op->amount = twin->amount;
    tn_op_note_meaning(op);
    // An amount stands after the operand.
    if (twin->amount_hole.size)
        op->amount_hole =
            (tn_span){twin->amount_hole.offset + op->size - twin->size, twin->amount_hole.size};
}

static tn_status bind_uses(tn_mlir_parser *p, tn_op *op, const record *twin, const tn_text *names) {
    tn_use *next[2] = {op->operands, op->labels};
    for (uint32_t i = 0; i < op->operand_count + op->label_count; i++) {
        tn_use *use = next[twin->uses[i].is_label]++;
        assert(names[i].data);
        use->hole = tn_span_of(op->text, names[i]);
        use->mode = twin->uses[i].mode;
        use->access = twin->uses[i].access;
        TN_TRY(use->is_label ? tn_mlir_use_block(p, use, names[i])
                             : tn_mlir_use(p, use, names[i], 0, p->scope->is_all_modelled));
    }
    return TN_OK;
}

tn_status tn_mlir_parse_twin(tn_mlir_parser *p, tn_op **out) {
    const tn_mlir_token first = p->token;
    tn_mlir_token name = first;
    tn_text names[MAX_USES] = {{0}};
    bool has_result = first.kind == TN_MLIR_VALUE;
    if (has_result && tn_text_starts(tn_text_between(tn_mlir_end(first), p->end), " = "))
        name = tn_mlir_lex(tn_mlir_end(first) + 3, p->end);
    const record *twin = find_twin(p, name, has_result);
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
    TN_TRY(tn_op_new(p->function, twin->op.operand_count, twin->op.label_count, has_result, out));
    tn_op *op = *out;
    tn_op_set_text(op, tn_text_between(first.start, end), tn_mlir_take_line(p));
    op->name = tn_span_of(op->text, tn_mlir_text(name));
    copy_meaning(op, &twin->op);
    TN_TRY(bind_uses(p, op, twin, names));
    if (!has_result)
        return TN_OK;
    op->results->owned = twin->result.owned;
    op->results->flags = twin->result.flags & TN_VALUE_NULL;
    tn_mlir_name_value(op->results, first, op->text);
    return tn_mlir_define(p, tn_mlir_text(first), op->results, 1, false);
}
