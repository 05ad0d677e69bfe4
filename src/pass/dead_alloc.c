// The dead-alloc pass: erases storage that nothing reads, and all that served only it.
//
// Why it is sound. An operation is needed unless a model says that it only computes, reads,
// allocates, or writes or frees what it is given. Whatever a needed operation names is needed, and
// so is the branch or loop around it. A write is needed once any pointer of its target's class is,
// and from the start if the class may point to foreign storage. So nothing that stays can name, or
// read through any pointer, what goes. Need only spreads, so storage that only feeds itself or
// other dead storage is found in the same run.
//
// What it costs. Near-linear in the function's operands; nothing if it allocates nothing.
#include "analysis/escape/storage.h"
#include "ir/edit.h"
#include "ir/format.h"
#include "pass/pass.h"

typedef enum fate { UNNEEDED, NEEDED, ERASED } fate;

typedef struct sweep {
    tn_pass *pass;
    tn_arena *arena;
    bool in_kernels; // Only storage in kernels goes, and only if it is merely viewed and freed.
    tn_storage storage;
    tn_ops ops; // In the order of the text.
    tn_op **by_id;
    uint8_t *fates;          // By `id`.
    const tn_op **cause;     // By `id`: the use that makes it needed.
    bool *is_object;         // By class: it has an allocation that is counted.
    const tn_op **allocator; // By class: one of its allocations that has a family.
    bool *is_read;           // By class.
    tn_graph tied;           // From each class to the operations that are needed if it is.
    tn_ops work;
} sweep;

static uint32_t class_of(sweep *s, const tn_value *value) {
    return tn_storage_class(&s->storage, value->id);
}

static bool is_null(const sweep *s, const tn_value *value) {
    return tn_storage_is_null(&s->storage, value);
}

static tn_op *parent_of(const tn_op *op) { return tn_region_owner(op->block->region); }

// The allocation that `op` compares with null. If that goes, it is taken to have succeeded.
static const tn_op *tested_allocation(const sweep *s, const tn_op *op) {
    if ((op->kind != TN_KIND_EQUAL && op->kind != TN_KIND_UNEQUAL) ||
        tn_type_of(op->function, op->results).kind != TN_TYPE_BOOLEAN)
        return NULL;
    for (uint32_t i = 0; i < 2 && !s->in_kernels; i++) {
        const tn_op *maker = tn_value_op(tn_op_input(op, i));
        if (maker && maker->storage.place == TN_ON_HEAP &&
            tn_op_input(op, 1 - i)->flags & TN_VALUE_NULL)
            return maker;
    }
    return NULL;
}

static bool can_drop(sweep *s, const tn_use *use) {
    return use->access == TN_ACCESS_PRIVATE && !s->in_kernels &&
           !s->storage.classes.items[class_of(s, use->value)].is_foreign;
}

// ---- What is needed

static tn_status need(sweep *s, tn_op *op, const tn_op *cause) {
    if (op && s->fates[op->id] == UNNEEDED) {
        s->fates[op->id] = NEEDED;
        s->cause[op->id] = cause;
        TN_PUSH(s->arena, s->work, op);
    }
    return TN_OK;
}

static tn_status need_value(sweep *s, const tn_value *value, const tn_op *cause) {
    TN_TRY(need(s, tn_value_op(value), cause));
    for (uint32_t class = class_of(s, value); class != TN_NONE && !s->is_read[class];
         class = tn_storage_content(&s->storage, class)) {
        s->is_read[class] = true;
        TN_ROW (index, s->tied, class)
            TN_TRY(need(s, s->by_id[*index], cause));
    }
    return TN_OK;
}

static tn_status spread_need(sweep *s) {
    while (s->work.count) {
        tn_op *op = TN_POP(s->work);
        TN_TRY(need(s, parent_of(op), op));
        for (const tn_region *region = op->regions; region; region = region->next)
            TN_TRY(need(s,
                        op->storage.is_self_contained && region->first ? region->first->last
                                                                       : tn_region_yield(region),
                        op));
        for (const tn_use *use = op->operands; use < op->operands + op->operand_count; use++) {
            bool passes_blame =
                (tn_use_is_view(use) || tn_access_changes(use->access)) && s->cause[op->id];
            if (use->mode != TN_MODE_DEBUG && !tested_allocation(s, op) && !can_drop(s, use))
                TN_TRY(need_value(s, use->value, passes_blame ? s->cause[op->id] : op));
        }
    }
    return TN_OK;
}

static bool is_in_kernel(const tn_op *op) {
    const tn_module *module = op->function->module;
    while ((op = parent_of(op)))
        TN_EACH (name, module->models->of[module->format->id].kernels)
            if (tn_text_equal(*name, tn_op_name(op)))
                return true;
    return false;
}

// An unknown operation may require that it holds a loop, or a nest of them.
static bool may_be_required(const tn_op *op) {
    const tn_op *outer = op;
    while (outer && outer->kind == TN_KIND_FOR)
        outer = parent_of(outer);
    return outer && outer != op && !tn_kind_is_structured(outer->kind);
}

// Whether `op` may go if nothing needs its results, or the storage that it writes.
static bool may_go(const sweep *s, const tn_op *op) {
    unsigned accesses = 0;
    for (uint32_t i = 0; i < op->operand_count; i++)
        accesses |= 1U << op->operands[i].access;
    for (uint32_t i = 0; i < op->result_count; i++)
        if (op->results[i].flags & TN_VALUE_PINNED)
            return false;
    if (op->flags & TN_OP_STAYS || may_be_required(op) ||
        (op->kind != TN_KIND_PHI && op->label_count))
        return false;
    if (parent_of(op) && parent_of(op)->storage.is_self_contained)
        return !s->in_kernels;
    // An unknown operation may use the last one in its region without naming it.
    if (!op->next && parent_of(op) && !tn_kind_is_structured(parent_of(op)->kind))
        return false;
    if (s->in_kernels)
        return tn_op_allocates(op) ? is_in_kernel(op)
                                   : accesses & (1U << TN_ACCESS_VIEW | 1U << TN_ACCESS_NAME |
                                                 1U << TN_ACCESS_FREE);
    if (op->kind == TN_KIND_YIELD)
        return parent_of(op) && tn_kind_is_structured(parent_of(op)->kind);
    return tn_op_allocates(op) || tn_op_is_pure(op) || tn_op_is_count(op) ||
           op->kind == TN_KIND_CHOICE || op->kind == TN_KIND_FOR ||
           accesses >= 1U << TN_ACCESS_NAME ||
           accesses & (1U << TN_ACCESS_VIEW | 1U << TN_ACCESS_READ);
}

// Ties `op` to the classes that it writes, frees or names, or finds that it is needed anyway.
static tn_status tie(sweep *s, tn_op *op, tn_arcs *ties) {
    uint32_t targets = 0, before = ties->count;
    bool is_needed = !may_go(s, op) && !tn_op_is_debug(op);
    for (uint32_t i = 0; i < op->operand_count; i++) {
        const tn_use *use = &op->operands[i];
        if (!tn_access_serves_storage(use->access) && !tn_op_is_count(op))
            continue;
        targets++;
        if (is_null(s, use->value))
            continue;
        uint32_t class = class_of(s, use->value);
        // Releasing any other value may run a finalizer, even if it holds no object.
        is_needed |= tn_op_is_count(op) && !s->is_object[class];
        if (use->access == TN_ACCESS_FREE && s->allocator[class])
            is_needed |= !tn_families_agree(s->allocator[class], op);
        TN_PUSH(s->arena, *ties, (tn_arc){class, op->id});
        if (use->access == TN_ACCESS_DEEP)
            TN_PUSH(s->arena, *ties, (tn_arc){tn_storage_content(&s->storage, class), op->id});
    }
    if (tn_op_allocates(op))
        TN_PUSH(s->arena, *ties, (tn_arc){class_of(s, op->results), op->id});
    is_needed |= targets && ties->count == before;
    for (uint32_t i = before; i < ties->count; i++)
        is_needed |= s->storage.classes.items[ties->items[i].from].is_foreign;
    return is_needed ? need(s, op, NULL) : TN_OK;
}

// Storage of two families in one class stays, since a free of one may be given the other.
static void note_allocation(sweep *s, const tn_op *op) {
    uint32_t class = class_of(s, op->results);
    s->is_object[class] |= op->results->owned > 0;
    if (s->allocator[class] && !tn_families_agree(s->allocator[class], op))
        s->storage.classes.items[class].is_foreign = true;
    s->allocator[class] = op->role->family.size ? op : s->allocator[class];
}

static tn_status find_needed(sweep *s) {
    tn_arcs ties = {0};
    TN_TRY(tn_storage_find(s->pass->function, s->arena, &s->storage));
    uint32_t count = s->pass->function->op_count;
    TN_NEW(s->arena, s->by_id, count);
    for (tn_op *op = s->pass->function->root; (op = tn_walk_next(op));) {
        s->by_id[op->id] = op;
        TN_PUSH(s->arena, s->ops, op);
    }
    TN_NEW(s->arena, s->fates, count);
    TN_NEW(s->arena, s->cause, count);
    TN_NEW(s->arena, s->is_read, s->storage.classes.count);
    TN_NEW(s->arena, s->is_object, s->storage.classes.count);
    TN_NEW(s->arena, s->allocator, s->storage.classes.count);
    TN_EACH (op, s->ops)
        if (tn_op_allocates(*op))
            note_allocation(s, *op);
    TN_EACH (op, s->ops) {
        TN_TRY(tie(s, *op, &ties));
        // The original of a private copy is needed if either is read.
        for (const tn_use *use = (*op)->operands; use < (*op)->operands + (*op)->operand_count;
             use++)
            if (can_drop(s, use) && tn_value_op(use->value))
                TN_PUSH(s->arena, ties, (tn_arc){class_of(s, use->value), use->value->op->id});
    }
    TN_TRY(tn_graph_build(s->arena, s->storage.classes.count, &ties, &s->tied));
    return spread_need(s);
}

// ---- What goes

static tn_status condemn(sweep *s, tn_op *op) {
    if (op && s->fates[op->id] == UNNEEDED && !tn_op_is_debug(op)) {
        s->fates[op->id] = ERASED;
        TN_PUSH(s->arena, s->work, op);
    }
    return TN_OK;
}

static tn_status condemn_users(sweep *s, const tn_value *value) {
    for (const tn_use *use = value->uses; use; use = use->next) {
        TN_TRY(condemn(s, use->owner));
        if (tn_use_private_copy(use))
            TN_TRY(condemn_users(s, tn_use_private_copy(use)));
    }
    return TN_OK;
}

// Code that was dead all along, and has nothing to do with dead storage, is not ours to touch.
static tn_status spread_erasure(sweep *s) {
    while (s->work.count) {
        tn_op *op = TN_POP(s->work);
        for (uint32_t i = 0; i < op->result_count; i++)
            TN_TRY(condemn_users(s, &op->results[i]));
        if (s->in_kernels)
            continue;
        TN_TRY(condemn(s, parent_of(op)));
        for (uint32_t i = 0; i < op->operand_count; i++)
            TN_TRY(condemn(s, tn_value_op(tn_op_input(op, i))));
        for (tn_op *inner = tn_walk_within(op, op); inner; inner = tn_walk_past(inner, op))
            TN_TRY(condemn(s, inner));
    }
    return TN_OK;
}

// Only debug operations, tests for null and requests for private copies can still use `value`.
static tn_status let_go(sweep *s, tn_value *value) {
    tn_function *function = s->pass->function;
    tn_value *constant;
    for (tn_use **link = &value->uses, *use; (use = *link);) {
        tn_op *user = use->owner;
        if (s->fates[user->id] == ERASED) {
            link = &use->next;
        } else if (use->access == TN_ACCESS_PRIVATE || use->mode == TN_MODE_DEBUG) {
            if (tn_use_private_copy(use))
                TN_TRY(let_go(s, tn_use_private_copy(use)));
            TN_TRY(tn_edit_set_operand(use, NULL));
        } else {
            TN_TRY(tn_constant_boolean(function, user->kind == TN_KIND_UNEQUAL, &constant));
            TN_TRY(tn_edit_replace(function, user->results, constant));
            TN_TRY(tn_edit_erase(user));
        }
    }
    return TN_OK;
}

static tn_status report(sweep *s, const tn_op *allocation) {
    const tn_op *cause = s->cause[allocation->id];
    if (s->fates[allocation->id] == UNNEEDED) {
        s->pass->counters[TN_ALLOCATIONS_ERASED]++;
        return TN_REMARK(s->pass, TN_REASON_NEVER_READ, allocation, .value = allocation->results);
    }
    if (s->in_kernels && !is_in_kernel(allocation))
        return TN_OK;
    for (const tn_use *use = allocation->results->uses; use && !cause; use = use->next)
        cause = s->fates[use->owner->id] == NEEDED ? use->owner : NULL;
    if (s->pass->plans_regions &&
        (allocation->storage.is_sized || allocation->storage.place == TN_ON_STACK))
        return TN_OK; // A user of the plugin wants to know what stays on the heap, and is told
                      // later.
    return TN_REMARK(
        s->pass, s->cause[allocation->id] ? TN_REASON_ALLOCATION_USED : TN_REASON_ALLOCATION_MIXED,
        allocation, cause, allocation->results);
}

static tn_status run(tn_pass *pass, bool in_kernels) {
    sweep s = {.pass = pass, .arena = &pass->scratch, .in_kernels = in_kernels};
    if (!pass->function->has.allocations || pass->function->traits.is_watched ||
        pass->function->traits.is_unoptimised)
        return TN_OK;
    TN_TRY(find_needed(&s));
    TN_EACH (op, s.ops)
        if (tn_op_allocates(*op))
            TN_TRY(report(&s, *op));
    TN_EACH (op, s.ops)
        if (tn_op_allocates(*op))
            TN_TRY(condemn(&s, *op));
    TN_TRY(spread_erasure(&s));
    // Users come after what they use, but for phis.
    for (uint32_t index = s.ops.count; index-- > 0;) {
        tn_op *op = s.ops.items[index];
        if (s.fates[op->id] != ERASED)
            continue;
        for (uint32_t i = 0; i < op->result_count; i++)
            TN_TRY(let_go(&s, &op->results[i]));
        TN_TRY(tn_edit_erase(op));
    }
    return TN_OK;
}

tn_status tn_run_dead_alloc(tn_pass *pass) { return run(pass, false); }
tn_status tn_run_kernel_alloc(tn_pass *pass) { return run(pass, true); }
