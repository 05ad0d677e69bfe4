// Finds which arrays may share storage, and which are the only way to theirs.
//
// An origin is an operation that allocates. Each has a bit, which it shares with others in a
// function that has many. Origins flow forwards through views and branches.
//
// What it costs. A sweep for each block argument that a chain of back edges passes, up to a limit.
#include "pass/fuse/fuse.h"

enum { MAX_SWEEPS = 32 };
enum { GIVEN = 1, FOREIGN = 2, FETCHED = 4, FIRST_ALLOCATION_BIT = 3 };

bool tn_is_only_given(const tn_array *array) { return array->origins == GIVEN; }

static bool is_view(const tn_op *op) {
    tn_array_role role = tn_array_role_of(op);
    return role == TN_ARRAY_SLICE || (role == TN_ARRAY_ALIAS && op->operand_count == 1);
}

static void define(tn_fuser *f, const tn_value *value, uint64_t origins, bool is_sole) {
    *tn_array_of(f, value) = (tn_array){origins, .head = value, .is_sole = is_sole};
}

static void define_all(tn_fuser *f) {
    uint32_t allocations = 0;
    for (const tn_block *block = f->body->first; block; block = block->next) {
        bool is_entry = block == f->body->first;
        uint32_t position = 0;
        for (uint32_t i = 0; i < block->argument_count; i++)
            define(f, &block->arguments[i], is_entry ? FOREIGN : 0, !is_entry);
        for (const tn_op *op = block->first; op; op = op->next) {
            tn_array_role role = tn_array_role_of(op);
            f->positions[op->id] = ++position;
            for (const tn_value *result = op->results; result < op->results + op->result_count;
                 result++) {
                uint32_t bit =
                    FIRST_ALLOCATION_BIT + allocations % (TN_ORIGIN_BITS - FIRST_ALLOCATION_BIT);
                allocations += tn_array_role_allocates(role);
                if (tn_array_role_allocates(role))
                    define(f, result, (uint64_t)1 << bit, true);
                else if (role == TN_ARRAY_SLICE || role == TN_ARRAY_ALIAS)
                    define(f, result, 0, false);
                else
                    define(f, result,
                           role == TN_ARRAY_GIVEN ? GIVEN
                           : role                 ? FETCHED
                                                  : FOREIGN,
                           false);
                const tn_value *source = is_view(op) ? tn_op_input(op, 0) : NULL;
                if (source && tn_value_block(source) == block && tn_array_of(f, source)->head)
                    tn_array_of(f, result)->head = tn_array_of(f, source)->head;
            }
        }
    }
}

// Whether `use` hands its value to code that may keep it.
static bool escapes(const tn_fuser *f, const tn_use *use) {
    const tn_op *op = use->owner;
    return op->block->region != f->body ||
           !(tn_array_role_of(op) || op->kind == TN_KIND_BRANCH || op->kind == TN_KIND_RETURN);
}

static void note_uses(tn_fuser *f) {
    for (const tn_op *op = f->body->owner; (op = tn_walk_next(op));)
        for (const tn_use *use = op->operands; use < op->operands + op->operand_count; use++) {
            if (!tn_array_of(f, use->value)->head)
                define(f, use->value, FOREIGN, false);
            if (tn_array_role_is_idle(tn_array_role_of(op)))
                continue;
            tn_array *family = tn_family_of(f, use->value);
            bool is_far = tn_value_block(use->value) != op->block;
            family->is_captured |= is_far || escapes(f, use) ||
                                   (tn_array_role_of(op) == TN_ARRAY_ALIAS && !is_view(op));
            family->last_use = is_far || op->kind == TN_KIND_BRANCH
                                   ? TN_NONE
                                   : TN_MAX(family->last_use, tn_position(f, op));
        }
}

static bool add_origins(const tn_fuser *f, const tn_value *to, const tn_value *from) {
    uint64_t *origins = &tn_array_of(f, to)->origins, before = *origins;
    *origins |= tn_array_of(f, from)->origins;
    return *origins != before;
}

// `passed` has one operand for each argument of `target`. `counts` is all zeros, and is left so.
static bool pass_on(const tn_fuser *f, const tn_use *passed, const tn_block *target,
                    uint32_t *counts) {
    bool has_changed = false;
    for (uint32_t i = 0; i < target->argument_count; i++)
        counts[tn_array_of(f, passed[i].value)->head->id]++;
    for (uint32_t i = 0; i < target->argument_count; i++) {
        const tn_array *from = tn_array_of(f, passed[i].value);
        tn_array *to = tn_array_of(f, &target->arguments[i]);
        bool is_sole = from->is_sole && !from->is_captured && counts[from->head->id] == 1;
        has_changed |= add_origins(f, to->head, passed[i].value) || (to->is_sole && !is_sole);
        to->is_sole &= is_sole;
    }
    for (uint32_t i = 0; i < target->argument_count; i++)
        counts[tn_array_of(f, passed[i].value)->head->id] = 0;
    return has_changed;
}

static bool follow_edges(const tn_fuser *f, const tn_op *branch, uint32_t *counts) {
    bool has_changed = false;
    uint32_t end = branch->operand_count;
    for (uint32_t i = branch->label_count; i-- > 0;) {
        const tn_block *target = branch->labels[i].value->block;
        if (branch->kind == TN_KIND_BRANCH && target->argument_count <= end) {
            end -= target->argument_count;
            has_changed |= pass_on(f, branch->operands + end, target, counts);
            continue;
        }
        for (uint32_t j = 0; j < target->argument_count; j++) {
            tn_array *argument = tn_array_of(f, &target->arguments[j]);
            has_changed |= argument->origins != UINT64_MAX;
            argument->origins = UINT64_MAX;
            argument->is_sole = false;
        }
    }
    return has_changed;
}

static bool sweep(const tn_fuser *f, uint32_t *counts) {
    bool has_changed = false;
    for (const tn_block *block = f->body->first; block; block = block->next)
        for (const tn_op *op = block->first; op; op = op->next) {
            tn_array_role role = tn_array_role_of(op);
            uint32_t sources = role == TN_ARRAY_ALIAS ? op->operand_count : role == TN_ARRAY_SLICE;
            for (uint32_t i = 0; i < sources; i++)
                has_changed |= add_origins(f, op->results, tn_op_input(op, i));
            has_changed |= follow_edges(f, op, counts);
        }
    return has_changed;
}

tn_status tn_find_origins(tn_fuser *f) {
    uint32_t *counts, value_count = f->pass->function->value_count, sweeps = 0;
    TN_NEW(f->arena, counts, value_count);
    define_all(f);
    note_uses(f);
    while (sweeps < MAX_SWEEPS && sweep(f, counts))
        sweeps++;
    // What comes from other code may be anything that was ever handed to it.
    uint64_t known_elsewhere = GIVEN;
    for (const tn_op *op = f->body->owner; (op = tn_walk_next(op));)
        for (const tn_use *use = op->operands; use < op->operands + op->operand_count; use++)
            known_elsewhere |= escapes(f, use) ? tn_array_of(f, use->value)->origins : 0;
    for (tn_array *array = f->arrays; array < f->arrays + value_count; array++) {
        array->origins |= sweeps == MAX_SWEEPS ? UINT64_MAX : 0;
        array->may_be_borrowed = array->origins & (FOREIGN | FETCHED);
        array->may_be_lender =
            array->origins & (known_elsewhere | FOREIGN) & ~(uint64_t)(GIVEN | FETCHED);
        array->origins |= array->may_be_borrowed ? known_elsewhere : 0;
        array->is_sole &= sweeps < MAX_SWEEPS;
    }
    return TN_OK;
}
