// Finding roles, and giving them to operations.
#include "ir/format.h"
#include "model/model.h"

#include <tenure/areas.h>

unsigned tn_role_topics(const tn_role *role) {
    return (tn_kind_changes_count(role->kind) || role->kind == TN_KIND_SCOPE_BEGIN ? TN_TOPIC_COUNTS
                                                                                   : 0) |
           (role->storage.place || role->array ? TN_TOPIC_STORAGE : 0) |
           (role->storage.is_sized || tn_role_lacks_block(role) ? TN_TOPIC_SIZED : 0) |
           (role->kind == TN_KIND_SUSPEND ? TN_TOPIC_FRAMES : 0);
}

uint32_t tn_header_code(const tn_heap_shape *shape) {
    static const uint32_t codes[] = {[TN_WORD_ZERO] = TN_HEADER_ZERO,
                                     [TN_WORD_COUNT] = TN_HEADER_COUNT,
                                     [TN_WORD_DATA] = TN_HEADER_DATA,
                                     [TN_WORD_SIZE] = TN_HEADER_SIZE};
    if (shape->header.count > TN_MAX_HEADER_WORDS || tn_header_find(shape, TN_WORD_COUNT) != 0 ||
        tn_header_find(shape, TN_WORD_DATA) == TN_NONE)
        return 0;
    uint32_t code = 0;
    for (uint32_t i = shape->header.count; i-- > 0;)
        code = code << TN_HEADER_CODE_BITS | codes[shape->header.items[i]];
    return code;
}

const tn_role *tn_roles_find(const tn_roles *roles, tn_text name) {
    const tn_role *best = tn_map_get(&roles->exact, name);
    if (best || !(roles->initials & tn_initial_bit(name)))
        return best;
    TN_EACH (pattern, roles->patterns) {
        tn_text prefix = {(*pattern)->name.data, (*pattern)->name.size - 1};
        if (name.size >= prefix.size &&
            (!prefix.size || name.data[prefix.size - 1] == prefix.data[prefix.size - 1]) &&
            (!best || prefix.size + 1 >= best->name.size) &&
            tn_text_equal(prefix, (tn_text){name.data, prefix.size}))
            best = *pattern;
    }
    return best;
}

static uint32_t region_count(const tn_op *op) {
    uint32_t count = 0;
    for (const tn_region *region = op->regions; region; region = region->next)
        count++;
    return count;
}

tn_op *tn_region_yield(const tn_region *region) {
    tn_op *last = region->first ? region->first->last : NULL;
    return last && last->kind == TN_KIND_YIELD ? last : NULL;
}

// Whether `region` is one block that takes at least `takes` arguments and yields `yields` values.
// Its yield has `extra` more operands, such as a loop's condition.
static bool carries(const tn_region *region, uint32_t takes, uint32_t yields, uint32_t extra) {
    const tn_op *yield = tn_region_yield(region);
    return region->first && !region->first->next && region->first->argument_count >= takes &&
           (yield ? yield->operand_count : 0) == yields + extra;
}

bool tn_op_is_shaped_like(const tn_op *op, tn_kind kind) {
    uint32_t regions = region_count(op), results = op->result_count;
    const tn_region *first = op->regions;
    if (op->label_count || !regions)
        return false;
    if (kind == TN_KIND_FOR)
        return regions == 1 && op->operand_count >= results && carries(first, results, results, 0);
    if (kind == TN_KIND_WHILE)
        return regions == 2 && carries(first, op->operand_count, results, 1) &&
               carries(first->next, results, op->operand_count, 0);
    for (const tn_region *region = first; region; region = region->next)
        if ((region->first || results) && !carries(region, 0, results, 0))
            return false;
    return true;
}

static bool fits_block(const tn_heap_shape *shape, uint32_t arguments) {
    const uint32_t operands[] = {shape->size_operand,       shape->align_operand,
                                 shape->destructor_operand, shape->count_operand,
                                 shape->old_operand,        shape->text_operand};
    for (size_t i = 0; i < TN_COUNT(operands); i++)
        if (operands[i] != TN_NONE && operands[i] >= arguments)
            return false;
    return true;
}

static bool fits_array(tn_array_role role, uint32_t operands, uint32_t results) {
    if (role == TN_ARRAY_MASKED_STORE)
        return !results && operands == 3;
    if (tn_array_role_writes(role))
        return !results && (role == TN_ARRAY_STORE ? operands == 2 : operands > 0);
    if (role == TN_ARRAY_MARK)
        return true;
    if (tn_array_role_is_idle(role))
        return operands == 1 && !results;
    switch (role) {
    case TN_ARRAY_REDUCE: return operands == 1 && results <= 1;
    case TN_ARRAY_READ: return results <= 1;
    case TN_ARRAY_FILTER:
    case TN_ARRAY_SLICE: return operands == 2 && results == 1;
    case TN_ARRAY_GATHER: return operands > 0 && results == 1;
    case TN_ARRAY_ZEROS:
    case TN_ARRAY_GIVEN: return operands == 0 && results == 1;
    default: return results == 1;
    }
}

static bool fits(const tn_role *role, const tn_op *op, uint32_t arguments) {
    uint32_t regions = region_count(op);
    bool is_flat = !regions && !op->label_count;
    // Its reader deals with a count that is invoked, or whose result is no object.
    bool is_llvm_call =
        op->kind == TN_KIND_CALL && op->function->module->format->id == TN_FORMAT_LLVM;
    if (role->array && !fits_array(role->array, arguments, op->result_count))
        return false;
    if (role->storage.place && op->result_count != 1)
        return false;
    if (role->storage.is_sized && (op->result_count != 1 || !fits_block(&role->shape, arguments)))
        return false;
    if (role->storage.resizes && (arguments != 2 || op->result_count != 1))
        return false;
    if (tn_result_is_of_operand(role->gives) && (!arguments || op->result_count != 1))
        return false;
    switch ((tn_kind)role->kind) {
    case TN_KIND_RETAIN:
    case TN_KIND_RELEASE:
    case TN_KIND_ACQUIRE:
        return (is_flat || is_llvm_call) &&
               arguments == 1U + (tn_text_number(role->amount) != TN_NONE) &&
               op->result_count <= (role->kind != TN_KIND_RELEASE || is_llvm_call);
    case TN_KIND_SCOPE_BEGIN: return is_flat && arguments == 1 && op->result_count == 1;
    case TN_KIND_SCOPE_END: return is_flat && arguments == 1 && op->result_count <= 1;
    case TN_KIND_SELECT: return is_flat && arguments == 3 && op->result_count == 1;
    case TN_KIND_BRANCH: return !regions && op->label_count && !op->result_count;
    case TN_KIND_SUSPEND:
        return !regions &&
               (!op->label_count || (op->kind != TN_KIND_CALL && role->resume < op->label_count));
    case TN_KIND_FRAME_BEGIN: return is_flat && op->result_count == 1;
    case TN_KIND_CHOICE:
    case TN_KIND_FOR:
    case TN_KIND_WHILE: return tn_op_is_shaped_like(op, role->kind);
    case TN_KIND_UNKNOWN:                // The role `private`: only its clause is read.
    case TN_KIND_FUNCTION: return false; // Only an outline has these.
    case TN_KIND_CALL:
    case TN_KIND_PLAIN: return !regions && (!op->label_count || op->kind == TN_KIND_CALL);
    default: return is_flat;
    }
}

static bool passes_any(const tn_tests *tests, tn_tester *tester, const void *subject) {
    TN_EACH (test, *tests)
        if (tester(subject, test, false))
            return true;
    return false;
}

bool tn_role_allows_storage(const tn_role *role, tn_tester *tester, const void *subject) {
    TN_EACH (test, role->storage_if)
        if (!tester(subject, test, true))
            return false;
    return !passes_any(&role->storage_unless, tester, subject) &&
           !passes_any(role->model_unless, tester, subject);
}

void tn_role_note_misfit(const tn_role *role, tn_op *op) {
    if (!role || !tn_kind_counts(role->kind))
        return;
    op->count.is_odd = true;
    op->function->has.odd_counts = true;
}

bool tn_role_apply(const tn_role *role, tn_op *op, uint32_t arguments) {
    if (!fits(role, op, arguments)) {
        tn_role_note_misfit(role, op);
        return false;
    }
    op->role = role;
    op->kind = role->kind;
    op->effects = role->effects;
    op->flags |= role->kind == TN_KIND_ACQUIRE ? TN_OP_LEADS : 0;
    op->gives = role->gives;
    op->storage = role->storage;
    op->recompute = role->recompute;
    op->exit.fails = role->fails;
    op->amount = 1;
    tn_op_note_meaning(op);
    for (uint32_t i = 0; i < arguments; i++) {
        op->operands[i].mode = role->modes.items[TN_MIN(i, role->modes.count - 1)];
        if (role->accesses.count)
            op->operands[i].access = role->accesses.items[TN_MIN(i, role->accesses.count - 1)];
    }
    for (uint32_t i = 0; i < op->result_count; i++) {
        op->results[i].owned = role->owned;
        op->results[i].flags |= role->gives.is_null ? TN_VALUE_NULL : 0;
    }
    if (op->result_count && (op->kind == TN_KIND_RETAIN || op->kind == TN_KIND_ACQUIRE))
        op->gives.alias = TN_ALIASES_OPERAND;
    if (role->keep_mentions && tn_role_has_storage(role) && !tn_mentions_allow_op(role, op))
        tn_role_forget_storage(op);
    return true;
}

void tn_role_forget_storage(tn_op *op) {
    op->storage.place = TN_NOWHERE;
    op->storage.is_sized = op->storage.resizes = false;
    op->recompute = (tn_recompute_meaning){0};
    op->effects |= TN_EFFECT_USE;
    for (uint32_t i = 0; i < op->operand_count; i++)
        op->operands[i].access = TN_ACCESS_ANY;
}

void tn_role_forget(tn_op *op) {
    tn_role_forget_storage(op);
    tn_role_note_misfit(op->role, op);
    op->role = NULL;
    op->kind = TN_KIND_UNKNOWN;
    op->effects = TN_EFFECTS_UNKNOWN;
    op->gives = (tn_result_meaning){0};
    op->count.is_precise = false;
    for (uint32_t i = 0; i < op->operand_count; i++)
        op->operands[i].mode = TN_MODE_CAPTURE;
    for (uint32_t i = 0; i < op->result_count; i++)
        op->results[i].owned = 0;
}
