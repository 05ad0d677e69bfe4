// Operations in the style of `linalg.generic`, which read the buffers in `ins(...)` and write those
// in `outs(...)`.
#include "format/mlir/parser.h"

// Whether the regions, apart from their last operations, only compute.
static bool only_computes(const tn_op *op) {
    for (const tn_op *inner = tn_walk_within(op, op); inner; inner = tn_walk_within(inner, op))
        if (inner->regions || inner->block->next || (inner->next && !tn_op_is_pure(inner)))
            return false;
    return true;
}

// An element that is a buffer, or of a dialect's type, may be a pointer.
static bool has_only_numbers(tn_mlir_tokens tokens) {
    for (const tn_mlir_token *token = tokens.first; token < tokens.end; token++) {
        tn_text text = tn_mlir_text(*token);
        if (token->kind == TN_MLIR_TYPE ||
            (tn_text_ends(text, "memref") &&
             (text.size > strlen("memref") || token[-1].kind == '<')))
            return false;
    }
    return true;
}

void tn_mlir_read_buffers(tn_op *op, tn_mlir_tokens tokens) {
    const char *outputs = NULL;
    for (const tn_mlir_token *token = tokens.first; token + 1 < tokens.end; token++)
        if (token->depth == 0 && tn_mlir_is(*token, "outs") && token[1].kind == '(')
            outputs = token->start;
    bool is_understood = outputs && only_computes(op) && has_only_numbers(tokens);
    for (tn_use *use = op->operands; use < op->operands + op->operand_count; use++) {
        use->mode = TN_MODE_BORROW;
        use->access = !is_understood                          ? TN_ACCESS_TOUCH
                      : op->text + use->hole.offset > outputs ? TN_ACCESS_WRITE
                                                              : TN_ACCESS_SOURCE;
    }
    if (is_understood) {
        op->effects = TN_EFFECT_USE;
        op->storage.is_self_contained = true;
    }
}

// Each type follows a colon, or the `to` after the first, and runs to the bracket that closes it.
static tn_text next_buffer_type(const tn_mlir_token **at, const tn_mlir_token *end) {
    while (*at < end && !tn_mlir_is(**at, "memref"))
        ++*at;
    const tn_mlir_token *first = *at;
    for (int depth = 0; *at < end; ++*at) {
        depth += ((*at)->kind == '<') - ((*at)->kind == '>');
        if (depth == 0 && *at > first)
            return tn_text_between(first->start, tn_mlir_end(*(*at)++));
    }
    return (tn_text){0};
}

void tn_mlir_read_copy(tn_op *op, tn_mlir_tokens tokens) {
    if (op->operand_count != 2 || op->result_count || op->flags & TN_OP_GENERIC ||
        op->operands[0].access != TN_ACCESS_SOURCE || op->operands[1].access != TN_ACCESS_WRITE)
        return;
    const tn_mlir_token *at = tokens.first + 1;
    tn_text from = next_buffer_type(&at, tokens.end), to = next_buffer_type(&at, tokens.end);
    if (from.data && to.data && tn_text_equal(from, to) && !next_buffer_type(&at, tokens.end).size)
        op->storage.copies_alike = true;
    tn_op_note_meaning(op);
}
