#include "analysis/escape/storage.h"

uint32_t tn_storage_class(tn_storage *storage, uint32_t member) {
    return tn_partition_find(&storage->members, member);
}

uint32_t tn_storage_content(tn_storage *storage, uint32_t class) {
    uint32_t content = storage->classes.items[class].content;
    return content == TN_NONE ? TN_NONE : tn_storage_class(storage, content);
}

static tn_status need_content(tn_storage *s, uint32_t member, uint32_t *out) {
    uint32_t class = tn_storage_class(s, member);
    if (s->classes.items[class].content == TN_NONE) {
        s->classes.items[class].content = s->classes.count;
        TN_PUSH(s->arena, s->members, s->classes.count);
        TN_PUSH(s->arena, s->classes, (tn_class){TN_NONE});
    }
    *out = tn_storage_content(s, class);
    return TN_OK;
}

static void unify(tn_storage *s, uint32_t a, uint32_t b) {
    while (a != TN_NONE && b != TN_NONE &&
           (a = tn_storage_class(s, a)) != (b = tn_storage_class(s, b))) {
        tn_class *kept = &s->classes.items[TN_MIN(a, b)], *merged = &s->classes.items[TN_MAX(a, b)];
        tn_partition_join(&s->members, TN_MIN(a, b), TN_MAX(a, b));
        kept->is_foreign |= merged->is_foreign;
        kept->has_allocation |= merged->has_allocation;
        kept->has_offset |= merged->has_offset;
        a = kept->content;
        b = merged->content;
        kept->content = a == TN_NONE ? b : a;
    }
}

static void make_foreign(tn_storage *s, uint32_t member) {
    s->classes.items[tn_storage_class(s, member)].is_foreign = true;
}

// Lets `value` flow into a class.
static void add_to(tn_storage *s, const tn_value *value, uint32_t class) {
    if (tn_storage_is_null(s, value))
        return;
    if (value->kind == TN_VALUE_CONSTANT)
        make_foreign(s, class);
    else
        unify(s, value->id, class);
}

static tn_status visit_results(tn_storage *s, const tn_op *op) {
    bool is_explained = tn_op_allocates(op);
    for (uint32_t i = 0; i < op->operand_count; i++) {
        const tn_value *input = tn_op_input(op, i);
        bool reads = op->operands[i].access == TN_ACCESS_READ;
        bool is_null = tn_storage_is_null(s, input);
        uint32_t content = TN_NONE;
        if (reads)
            TN_TRY(need_content(s, input->id, &content));
        else if (!(tn_routes_of(&op->operands[i]) & (TN_TO_CAST | TN_TO_VIEW | TN_TO_CHOICE)))
            continue;
        // Arithmetic can make any address from null.
        if (is_null && op->kind == TN_KIND_PLAIN && (reads || op->recompute.cost == TN_COST_CHEAP))
            continue;
        is_explained = true;
        for (const tn_value *result = op->results; result < op->results + op->result_count;
             result++) {
            s->is_null[result->id] = is_null && tn_use_is_view(&op->operands[i]);
            if (reads)
                unify(s, result->id, content);
            else
                add_to(s, input, result->id);
        }
    }
    tn_class *made = &s->classes.items[tn_storage_class(s, op->results->id)];
    made->has_allocation |= tn_op_allocates(op);
    made->has_offset |= op->kind == TN_KIND_PLAIN && op->recompute.cost == TN_COST_CHEAP &&
                        op->operand_count && tn_use_is_view(op->operands);
    for (uint32_t i = 0; i < op->result_count; i++)
        if (!is_explained || op->results[i].flags & TN_VALUE_PINNED)
            make_foreign(s, op->results[i].id);
    return TN_OK;
}

static tn_status visit_write(tn_storage *s, const tn_op *op, const tn_use *target) {
    uint32_t content, source;
    bool is_explained = false;
    TN_TRY(need_content(s, target->value->id, &content));
    // Only the runtime's own storage is put in a descriptor, but that may then hold anything.
    if (target->access == TN_ACCESS_DEEP)
        TN_TRY(need_content(s, content, &content));
    for (const tn_use *use = op->operands; use < op->operands + op->operand_count; use++) {
        if (use->access == TN_ACCESS_STORED) {
            add_to(s, use->value, content);
        } else if (use->access == TN_ACCESS_SOURCE) {
            TN_TRY(need_content(s, use->value->id, &source));
            unify(s, source, content);
        }
        is_explained |= use->access == TN_ACCESS_STORED || use->access == TN_ACCESS_SOURCE;
    }
    if (!is_explained)
        make_foreign(s, content);
    return TN_OK;
}

static tn_status visit(tn_storage *s, const tn_op *op) {
    for (const tn_use *use = op->operands; use < op->operands + op->operand_count; use++) {
        if (!use->value)
            return TN_ERROR_INVALID;
        if (use->value->kind != TN_VALUE_RESULT &&
            (!tn_value_is_private_copy(use->value) || use->value->flags & TN_VALUE_PINNED))
            make_foreign(s, use->value->id);
        // A copy is taken for its original, so the two stay or go together.
        const tn_value *copy = tn_use_private_copy(use);
        if (copy)
            unify(s, use->value->id, copy->id);
        if (copy && (copy->flags & TN_VALUE_PINNED || s->is_null[use->value->id]))
            make_foreign(s, copy->id);
    }
    for (const tn_use *use = op->operands; use < op->operands + op->operand_count; use++)
        if (use->access == TN_ACCESS_WRITE || use->access == TN_ACCESS_DEEP)
            TN_TRY(visit_write(s, op, use));
    return op->result_count ? visit_results(s, op) : TN_OK;
}

tn_status tn_storage_find(const tn_function *function, tn_arena *arena, tn_storage *out) {
    *out = (tn_storage){.arena = arena, .null_is_address = function->traits.null_is_address};
    TN_NEW(arena, out->is_null, function->value_count);
    TN_TRY(tn_partition_make(arena, function->value_count, &out->members));
    TN_RESERVE(arena, out->classes, function->value_count + function->value_count / 2);
    for (uint32_t id = 0; id < function->value_count; id++)
        out->classes.items[out->classes.count++] = (tn_class){TN_NONE};
    for (const tn_op *op = function->root; (op = tn_walk_next(op));)
        TN_TRY(visit(out, op));
    // Null may have come through memory before the arithmetic.
    TN_EACH (class, out->classes)
        class->is_foreign |= class->has_offset && !class->has_allocation;
    // Foreign storage may hold anything.
    for (uint32_t class = 0; class < out->classes.count; class++) {
        if (tn_storage_class(out, class) != class || !out->classes.items[class].is_foreign)
            continue;
        for (uint32_t held = class; (held = tn_storage_content(out, held)) != TN_NONE &&
                                    !out->classes.items[held].is_foreign;)
            out->classes.items[held].is_foreign = true;
    }
    return TN_OK;
}
