// What is known of the frames of MLIR's async coroutines. Their types have no sizes yet, so values
// can be recomputed but not packed.
#include "format/mlir/parser.h"

static tn_coroutine describe(const tn_op *begin, uint32_t suspend_count) {
    (void)begin;
    return (tn_coroutine){
        .header = 16, .has_sizes = true, .index_bytes = suspend_count > 256 ? 2 : 1};
}

// Only a weight for choosing what to recompute, so a guess will do: the last type that is spelled.
static tn_layout spill_layout(const tn_function *function, const tn_value *value) {
    (void)function;
    const tn_op *op = tn_value_op(value);
    tn_text text = op ? tn_op_text(op) : value->type;
    uint32_t bits = 64;
    if (!text.size || (op && op->regions))
        return (tn_layout){8, 8};
    for (tn_mlir_token token = tn_mlir_lex(text.data, tn_text_end(text));
         token.kind > TN_MLIR_BROKEN && !tn_mlir_is(token, "loc");
         token = tn_mlir_lex(tn_mlir_end(token), tn_text_end(text)))
        if (token.kind == TN_MLIR_WORD || token.kind == TN_MLIR_TYPE)
            bits = *token.start == 'i' || *token.start == 'f'
                       ? tn_text_number((tn_text){token.start + 1, token.size - 1})
                       : 64;
    uint32_t size = op && tn_text_find(tn_op_name(op), ".cmp") ? 1 : bits > 64 ? 8 : (bits + 7) / 8;
    return (tn_layout){size, TN_MAX(size, 1)};
}

static uint64_t frame_size(const tn_coroutine *coroutine, tn_layout *fields, uint32_t count) {
    uint64_t size = coroutine->header;
    for (uint32_t i = 0; i < count; i++)
        size += fields[i].size;
    return tn_align_up(size, 8);
}

const tn_coroutine_rules tn_mlir_async = {
    .describe = describe, .spill_layout = spill_layout, .frame_size = frame_size};
