// Operations on whole arrays, which stand in generic form, and the marks that `fuse` adds.
//
//     %2 = "array.map"(%0, %1) {work = 3} : (memref<?xf64>, memref<1xf64>) -> memref<?xf64>
//     "tenure.deferred"(%2) : (memref<?xf64>) -> ()
#include "format/mlir/parser.h"

static bool take_type(const tn_mlir_token **at, const tn_mlir_token *end, tn_value *value,
                      bool is_first) {
    if (!is_first && (*at == end || (*at)++->kind != ','))
        return false;
    tn_text type = tn_mlir_take_type(at, end);
    if (value && !value->type.size)
        value->type = type;
    return type.size;
}

bool tn_mlir_read_array_types(tn_op *op, const tn_mlir_token *at, const tn_mlir_token *end) {
    if (!(op->flags & TN_OP_GENERIC) || at == end || at++->kind != '(')
        return false;
    for (uint32_t i = 0; i < op->operand_count; i++)
        if (!take_type(&at, end, tn_op_input(op, i), i == 0))
            return false;
    if (end - at < 3 || at++->kind != ')' || at++->kind != TN_MLIR_ARROW)
        return false;
    return !op->result_count || take_type(&at, end, op->results, true);
}

tn_status tn_mlir_emit_mark(tn_function *function, tn_edit *edit) {
    static const char *const names[] = {
        [TN_MARK_DEFERRED] = "deferred", [TN_MARK_COSTLY] = "costly",
        [TN_MARK_APART] = "apart",       [TN_MARK_SAME] = "same",
        [TN_MARK_CLEARS] = "clears",     [TN_MARK_OVERWRITES] = "overwrites",
    };
    tn_value *const *values = edit->values;
    if (edit->number < TN_MARK_DEFERRED)
        return TN_ERROR_REFUSED;
    if (!values[1])
        return tn_op_spell(function, values, 1, &edit->made, "\"tenure.%s\"(%%0) : (%.*s) -> ()",
                           names[edit->number], TN_SHOW(values[0]->type));
    return tn_op_spell(function, values, 2, &edit->made,
                       "\"tenure.%s\"(%%0, %%1) : (%.*s, %.*s) -> ()", names[edit->number],
                       TN_SHOW(values[0]->type), TN_SHOW(values[1]->type));
}
