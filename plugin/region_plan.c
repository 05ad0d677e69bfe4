// Restates the regions pass's plan in terms that the C++ half can follow: numbers of functions and
// of instructions.
#include "region_plan.h"

#include "ir/regions.h"
#include "model/model.h"

const uint32_t tn_small_region_bytes = TN_SMALL_REGION_BYTES;

static tn_status find_positions(const tn_function *function, tn_arena *arena, uint32_t **out) {
    uint32_t position = 0;
    TN_NEW(arena, *out, function->op_count);
    for (const tn_op *op = function->root; (op = tn_walk_next(op));)
        (*out)[op->id] = position++;
    return TN_OK;
}

static int operand_or_none(uint32_t operand) { return operand == TN_NONE ? -1 : (int)operand; }

static tn_planned_use restate(const tn_region_use *use, uint32_t position) {
    const tn_op *op = use->op;
    tn_planned_use out = {
        position, operand_or_none(use->callee), use->makes, use->is_inline, -1, -1, -1, -1};
    tn_allocation allocation;
    if (use->callee != TN_NONE)
        return out;
    if (op->storage.is_sized && tn_decode_allocation(op, &allocation)) {
        const tn_heap_shape *shape = &op->role->shape;
        out.size_operand = operand_or_none(shape->size_operand);
        out.count_operand = operand_or_none(shape->count_operand);
        out.freed_operand = operand_or_none(shape->old_operand);
        out.text_operand = operand_or_none(shape->text_operand);
        out.align = allocation.align;
        out.is_zeroed = shape->is_zeroed;
    }
    for (uint32_t i = 0; i < op->operand_count; i++)
        if (op->operands[i].access == TN_ACCESS_FREE)
            out.freed_operand = (int)i;
    return out;
}

tn_status tn_restate_plan(const tn_module *module, tn_arena *arena, tn_planned_versions *out) {
    const tn_region_plan *plan = module->region_plan;
    tn_planned_version *versions;
    uint32_t **positions; // By function.
    if (!plan || !plan->versions.count)
        return TN_OK;
    TN_NEW(arena, versions, plan->versions.count);
    TN_NEW(arena, positions, module->bodies.count);
    *out = (tn_planned_versions){versions, plan->versions.count};
    TN_EACH (version, plan->versions) {
        uint32_t index = version->function->index;
        tn_planned_use *uses;
        uint32_t *exits;
        TN_NEW(arena, uses, version->uses.count);
        TN_NEW(arena, exits, version->exits.count);
        if (!positions[index])
            TN_TRY(find_positions(version->function, arena, &positions[index]));
        *versions++ = (tn_planned_version){index,
                                           version->source == TN_REGION_GIVEN,
                                           version->source == TN_REGION_FIXED,
                                           version->region_bytes,
                                           uses,
                                           version->uses.count,
                                           exits,
                                           version->exits.count};
        TN_EACH (use, version->uses)
            *uses++ = restate(use, positions[index][use->op->id]);
        TN_EACH (exit, version->exits)
            *exits++ = positions[index][(*exit)->id];
    }
    return TN_OK;
}
