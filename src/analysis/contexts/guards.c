// What the branches that lead to an operation prove about addresses. Code that copies between
// ranges which may overlap, as a string's `replace` does, relies on such tests:
//
//     if (from < at && at < from + count)      at - from lies within one object
//     if (old < new && at < from + new)        from + (new - old) does not go back
#include "analysis/contexts/reader.h"
#include "ir/format.h"

enum { MAX_GUARDS = 8 };

// As numbers without a sign, `low` is less than `high`.
typedef struct guard {
    const tn_value *low, *high;
} guard;

typedef struct guards {
    guard items[MAX_GUARDS];
    uint32_t count;
} guards;

static const tn_use *only_edge_to(const tn_block *block) {
    const tn_use *found = NULL;
    for (const tn_use *use = block->label.uses; use; use = use->next) {
        if (found && use->owner->kind != TN_KIND_PHI)
            return NULL;
        found = use->owner->kind == TN_KIND_PHI ? found : use;
    }
    return found;
}

static guards find_guards(const tn_op *op) {
    guards found = {0};
    const tn_use *edge;
    for (int steps = 0; steps < MAX_GUARDS && (edge = only_edge_to(op->block)); steps++) {
        op = edge->owner;
        const tn_op *test = edge->mode & TN_EDGE_IF_TRUE ? tn_value_op(tn_op_input(op, 0)) : NULL;
        if (test && (test->gives.is_below || test->gives.is_above))
            found.items[found.count++] = (guard){tn_op_input(test, test->gives.is_above),
                                                 tn_op_input(test, test->gives.is_below)};
    }
    return found;
}

static bool has_guard(const guards *all, const tn_value *low, const tn_value *high) {
    TN_EACH (known, *all)
        if (known->low == low && known->high == high)
            return true;
    return false;
}

// The view that gives `pointer`, if it has one index and stays in its source's object.
static const tn_op *view_in_bounds(const tn_value *pointer) {
    const tn_op *op = tn_value_op(pointer);
    return op && op->gives.is_in_bounds && op->operand_count == 2 ? op : NULL;
}

bool tn_is_shown_inside(const tn_op *op, const tn_value *pointer, const tn_value *start) {
    guards all = find_guards(op);
    TN_EACH (known, all) {
        const tn_op *end = known->low == pointer ? view_in_bounds(known->high) : NULL;
        if (end && tn_op_input(end, 0) == start)
            return has_guard(&all, start, pointer);
    }
    return false;
}

// A branch has tested an address that would have no meaning if `number` were negative.
static bool is_shown_a_length(const tn_rule_reader *r, const guards *all, const tn_value *number) {
    TN_EACH (known, *all) {
        const tn_op *end = view_in_bounds(known->high);
        if (!end || tn_op_input(end, 1) != number)
            continue;
        tn_displacement step = end->function->module->format->decode_displacement(end, r->scratch);
        if (step.is_in_bytes && step.stride && !step.may_go_back)
            return true;
    }
    return false;
}

bool tn_is_shown_to_go_forward(const tn_rule_reader *r, const tn_op *view) {
    const tn_op *index = tn_value_op(tn_op_input(view, 1));
    if (!index || index->gives.arithmetic != TN_ARITHMETIC_SUBTRACT || index->operand_count != 2)
        return false;
    guards all = find_guards(view);
    return has_guard(&all, tn_op_input(index, 1), tn_op_input(index, 0)) &&
           is_shown_a_length(r, &all, tn_op_input(index, 0));
}
