// The verifier: every link is mutual, and every definition dominates its uses.
#include "ir/ir.h"
#include "support/graph.h"

typedef struct verifier {
    tn_function *function;
    tn_arena *scratch;
    tn_error *error;
    bool *defined; // By value: it is in the function's tree.
    tn_arcs arcs;  // Between labels, and from an extra root to the entry of each region.
    tn_dominators tree;
} verifier;

static tn_status invalid(const verifier *v, const tn_op *op, const char *message) {
    return TN_FAIL(v->error, TN_ERROR_INVALID, tn_op_position(op), "%s", message);
}

static tn_status check_values(verifier *v, const tn_op *near, tn_value *values, uint32_t count) {
    for (tn_value *value = values; count-- > 0; value++) {
        v->defined[value->id] = true;
        for (tn_use **link = &value->uses; *link; link = &(*link)->next)
            if ((*link)->link != link || (*link)->value != value)
                return invalid(v, near, "a use list is broken");
            else if ((*link)->owner->function != v->function)
                return invalid(v, near, "a value is used in another function");
    }
    return TN_OK;
}

static tn_status check_block(verifier *v, const tn_region *region, tn_block *block) {
    TN_TRY(check_values(v, region->owner, &block->label, 1));
    TN_TRY(check_values(v, region->owner, block->arguments, block->argument_count));
    if (block == region->first)
        TN_PUSH(v->scratch, v->arcs, (tn_arc){v->function->value_count, block->label.id});
    const tn_op *previous = NULL;
    for (const tn_op *op = block->first; op; previous = op, op = op->next) {
        if (op->block != block || op->previous != previous ||
            (previous && previous->order >= op->order))
            return invalid(v, op, "the list of operations is broken");
        for (size_t i = 0; i < tn_op_successor_count(op); i++) {
            const tn_value *label = op->labels[i].value;
            if (!label || label->kind != TN_VALUE_LABEL || label->block->region != region)
                return invalid(v, op, "a successor is not a block of this region");
            TN_PUSH(v->scratch, v->arcs, (tn_arc){block->label.id, label->id});
        }
    }
    if (block->last != previous || block->region != region)
        return invalid(v, region->owner, "the list of blocks is broken");
    return TN_OK;
}

static bool block_dominates(const verifier *v, const tn_block *a, const tn_block *b) {
    bool unreachable = v->tree.size[b->label.id] == 0;
    return unreachable || tn_dominates(&v->tree, a->label.id, b->label.id);
}

static bool reaches(const verifier *v, const tn_value *value, const tn_use *use) {
    const tn_block *home = tn_value_block(value);
    const tn_op *user = use->owner;
    size_t index = tn_use_index(use);
    if (user->kind == TN_KIND_PHI && index < user->label_count)
        return user->labels[index].value &&
               block_dominates(v, home, user->labels[index].value->block);
    while (user->block && user->block->region != home->region) {
        user = user->block->region->owner;
        // An unknown operation may show the names in its header to all of its regions.
        if (value->flags & TN_VALUE_IN_HEADER && user == home->region->owner)
            return user->kind == TN_KIND_UNKNOWN;
    }
    if (!user->block)
        return false;
    if (!home->region->ordered || v->tree.size[user->block->label.id] == 0)
        return true;
    if (user->block != home)
        return block_dominates(v, home, user->block);
    return value->kind != TN_VALUE_RESULT || value->op->order < user->order;
}

static tn_status check_use(const verifier *v, const tn_use *use) {
    const tn_value *value = use->value;
    if (!value)
        return invalid(v, use->owner, "an operand has no value");
    if (*use->link != use)
        return invalid(v, use->owner, "a use list is broken");
    if (value->kind == TN_VALUE_CONSTANT)
        return TN_OK;
    const tn_block *home = tn_value_block(value);
    if (!home || home->region->owner->function != v->function || !v->defined[value->id])
        return invalid(v, use->owner, "an operand is not defined in this function");
    if (value->kind == TN_VALUE_LABEL || value->flags & TN_VALUE_PINNED ||
        use->mode == TN_MODE_DEBUG || reaches(v, value, use))
        return TN_OK;
    const tn_op *op = use->owner;
    return TN_FAIL(v->error, TN_ERROR_INVALID,
                   op->origin ? op->origin : op->text + use->hole.offset,
                   "the definition of '%%%.*s' does not dominate this use", TN_SHOW(value->name));
}

tn_status tn_function_check(tn_function *function, tn_arena *scratch, tn_error *error) {
    verifier v = {.function = function, .scratch = scratch, .error = error};
    TN_NEW(scratch, v.defined, function->value_count);
    for (tn_op *op = function->root; op; op = tn_walk_next(op)) {
        TN_TRY(check_values(&v, op, op->results, op->result_count));
        for (const tn_region *region = op->regions; region; region = region->next)
            for (tn_block *block = region->first; block; block = block->next)
                TN_TRY(check_block(&v, region, block));
    }
    tn_graph graph;
    TN_TRY(tn_graph_build(scratch, function->value_count + 1, &v.arcs, &graph));
    TN_TRY(tn_graph_dominators(scratch, &graph, function->value_count, &v.tree));
    for (const tn_op *op = function->root; op; op = tn_walk_next(op)) {
        for (uint32_t i = 0; i < op->operand_count; i++)
            TN_TRY(check_use(&v, &op->operands[i]));
        for (uint32_t i = 0; i < op->label_count; i++)
            TN_TRY(check_use(&v, &op->labels[i]));
    }
    return TN_OK;
}
