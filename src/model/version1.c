// What the keys of format version 1 that version 2 lacks mean.
//
// `result-is` and `failure-output` become their successors as a model is read. `keep-mentions` and
// `storage-needs` may hold any text, which no test of types or attributes can stand for, so their
// texts are still looked for in each operation.
#include "ir/format.h"
#include "model/loader.h"
#include "support/scan.h"

tn_status tn_migrate_result_is(tn_loader *l, const yaml_node_t *node, tn_role *role) {
    enum { DISPATCH = TN_ALIASES_NOTHING + 1, NULL_RESULT, RESERVED };
    static const tn_word results[] = {{"operand", TN_ALIASES_OPERAND},
                                      {"part", TN_ALIASES_PART},
                                      {"new", TN_ALIASES_NOTHING},
                                      {"dispatch", DISPATCH},
                                      {"null", NULL_RESULT},
                                      {"reserved", RESERVED},
                                      {0}};
    int choice = 0;
    TN_TRY(tn_yaml_word(l, node, "value", results, &choice));
    if (choice <= TN_ALIASES_NOTHING)
        role->gives.alias = (unsigned)choice & 3U;
    role->gives.dispatches = choice == DISPATCH;
    role->gives.is_null = choice == NULL_RESULT;
    role->gives.is_reserved = choice == RESERVED;
    return TN_OK;
}

tn_status tn_migrate_failure_output(tn_loader *l, const yaml_node_t *node) {
    tn_failure_stores *stores = &l->model->failure_stores;
    l->model->counting.failures_leak = true;
    TN_TRY(tn_yaml_texts(l, node, &stores->parameters));
    return tn_yaml_texts(l, node, &stores->metadata);
}

// ---- Mentions

// `at` is at the opening quote.
static const char *past_string(const tn_format *format, const char *at, const char *end) {
    for (at++; at < end && *at != '"'; at++)
        at += *at == '\\' && format->escapes_quotes && at + 1 < end;
    return at < end ? at + 1 : end;
}

// Whether `part` stands in the operation, other than in the name of a value, in a comment or in the
// location that ends it.
static bool mentions(const tn_op *op, tn_text part) {
    const tn_format *format = op->function->module->format;
    const char *start = op->text + op->name.offset, *end = op->text + op->size;
    const tn_use *use = op->operands, *last = op->operands + op->operand_count;
    if (!tn_scan_text(tn_text_between(start, end), part))
        return false;
    const char *at = start + op->name.size + (op->flags & TN_OP_GENERIC ? 1 : 0);
    while (at < end) {
        tn_text rest = tn_text_between(at, end);
        const char *resume = NULL; // Set where text that does not count starts.
        while (use < last && op->text + use->hole.offset < at)
            use++;
        if (use < last && op->text + use->hole.offset == at && *at == '%')
            resume = at + use->hole.size;
        else if (tn_text_starts(rest, format->comment))
            resume = tn_scan_comment(at, end);
        else if (tn_text_starts(rest, ", loc \"") ||
                 (tn_text_starts(rest, " loc(") && !tn_text_ends(tn_text_between(start, at), "=")))
            resume = end;
        if (resume && tn_scan_text(tn_text_between(start, at), part))
            return true;
        if (resume)
            at = start = resume;
        else
            at = *at == '"' ? past_string(format, at, end) : at + 1;
    }
    return tn_scan_text(tn_text_between(start, end), part);
}

bool tn_mentions_allow_op(const tn_role *role, const tn_op *op) {
    TN_EACH (mention, *role->keep_mentions)
        if (mentions(op, *mention))
            return false;
    return !role->storage_needs.size || mentions(op, role->storage_needs);
}

bool tn_mentions_allow_type(const tn_role *role, tn_text type) {
    TN_EACH (mention, *role->keep_mentions)
        if (tn_scan_text(type, *mention))
            return false;
    return tn_scan_text(type, role->storage_needs);
}
