// Proves that two modules differ only in the counts of their functions, and those safely.
#include "check/counts/counts.h"

// The checker knows callees by their place in the second module.
static void redirect_calls(const tn_function *function, const tn_module *module) {
    for (tn_op *op = function->root; (op = tn_walk_next(op));)
        if (op->kind == TN_KIND_CALL && op->callee && op->callee->state != TN_BODY_NONE)
            op->callee = module->bodies.items[op->callee->index];
}

static bool has_counts(const tn_function *function) {
    return function->has.kinds & (1U << TN_KIND_RETAIN | 1U << TN_KIND_RELEASE);
}

static bool has_same_text(const tn_function *first, const tn_function *second) {
    return !first->changed && !second->changed && tn_text_equal(first->text, second->text);
}

static tn_status check_function(tn_checker *checker, tn_comparison *comparison, tn_function *first,
                                tn_function *second) {
    const tn_comparer *comparer = first->module->format->comparer;
    if (second->is_outline && !has_counts(first) && !has_counts(second))
        return TN_OK;
    // The same text can still refer to other attributes or metadata.
    bool is_copy = !second->is_outline && has_same_text(first, second), agrees = true;
    const tn_op *ops[2] = {first->root, second->root};
    while (!second->is_outline && ops[0] && ops[1]) {
        if (!tn_op_is_debug(ops[0]))
            TN_TRY(comparer->same_op(comparison, ops[0], ops[1], &agrees));
        if (!agrees)
            return tn_check_give_up(checker, tn_op_position(ops[1]),
                                    "the versions differ here in more than their counts");
        for (int version = 0; version < 2; version++)
            ops[version] = is_copy ? tn_walk_next(ops[version]) : NULL;
    }
    if (is_copy)
        return TN_OK;
    redirect_calls(first, second->module);
    tn_status status = tn_check_counts(checker, &(tn_count_rewrite){first, second, comparison});
    redirect_calls(first, first->module);
    return status;
}

static tn_status check_all(tn_checker *checker, tn_comparison *comparison) {
    const tn_module *before = comparison->modules[0], *after = comparison->modules[1];
    bool agrees = before->format == after->format && before->bodies.count == after->bodies.count;
    for (uint32_t i = 0; agrees && i < after->bodies.count; i++)
        agrees = tn_text_equal(before->bodies.items[i]->name, after->bodies.items[i]->name);
    if (!agrees)
        return tn_check_give_up(checker, after->text.data,
                                "the modules do not define the same functions in the same order");
    const char *at = NULL;
    TN_TRY(after->format->comparer->same_outline(comparison, &agrees, &at));
    if (!agrees)
        return tn_check_give_up(checker, tn_text_holds(after->text, at) ? at : after->text.data,
                                "the modules differ outside their functions");
    for (uint32_t i = 0; i < after->bodies.count; i++)
        TN_TRY(
            check_function(checker, comparison, before->bodies.items[i], after->bodies.items[i]));
    return TN_OK;
}

tn_status tn_check_modules(tn_checker *checker, tn_module *before, tn_module *after) {
    tn_arena arena = {0};
    tn_status status = check_all(checker, &(tn_comparison){{before, after}, &arena});
    tn_arena_free(&arena);
    return status;
}
