#include "api/thunks.h"
#include "pass/refcount/borrow.h"

// How far a parameter may be passed on to functions that stand later in the file.
enum { MAX_SWEEPS = 16 };

// A function of the first module, and what stands for it in the second.
typedef struct pair {
    tn_function *function;
    const tn_function *twin, *thunk; // `thunk` is NULL unless the twin is a body that borrows.
} pair;

static uint32_t function_count(const tn_module *module) {
    return module->bodies.count - module->outlines.count;
}

bool tn_has_new_thunks(const tn_module *before, const tn_module *after) {
    bool has_body = false;
    TN_EACH (function, after->bodies)
        has_body |= (*function)->traits.borrowed != 0;
    return has_body && before->format == after->format &&
           function_count(after) > function_count(before);
}

// Whether `body` is `function` under the name that a thunk calls.
static bool is_body_of(const tn_function *body, const tn_function *function) {
    return body->traits.borrowed && !function->traits.borrowed &&
           body->name.size == function->name.size + strlen(TN_BORROWING_SUFFIX) &&
           tn_text_ends(body->name, TN_BORROWING_SUFFIX) &&
           memcmp(body->name.data, function->name.data, function->name.size) == 0;
}

static tn_op *find_release_like(const tn_function *function, const tn_value *parameter,
                                const tn_op *like) {
    for (tn_op *op = function->root; (op = tn_walk_next(op));)
        if (op->kind == TN_KIND_RELEASE && op->amount == 1 && !op->label_count &&
            op->role == like->role && !((op->flags ^ like->flags) & TN_OP_PRECISE) &&
            (tn_op_input(op, 0) == parameter ||
             tn_text_equal(tn_op_input(op, 0)->type, parameter->type)))
            return op;
    return NULL;
}

// What does not fit is left out, and the modules then differ.
static tn_status borrow_like(tn_function *function, const tn_function *body,
                             const tn_function *thunk) {
    const tn_block *entry = function->root->regions->first, *other = thunk->root->regions->first;
    for (uint32_t i = 0; i < entry->argument_count && i < other->argument_count; i++) {
        tn_value *parameter = &entry->arguments[i];
        tn_op *release = NULL;
        bool skips_null = false;
        for (const tn_use *use = other->arguments[i].uses; use; use = use->next) {
            skips_null |= use->owner->kind == TN_KIND_EQUAL;
            if (use->owner->kind == TN_KIND_RELEASE)
                release = find_release_like(function, parameter, use->owner);
        }
        bool fits = function->traits.trusted && !function->doubt && !function->role &&
                    !(parameter->flags & TN_VALUE_HELD) &&
                    (function->borrowing || tn_can_borrow(function, parameter));
        if (tn_is_borrowed(body, i) && !tn_is_borrowed(function, i) && release && fits)
            TN_TRY(tn_edit_borrow(parameter, release, skips_null));
    }
    return TN_OK;
}

static tn_op *next_call(const tn_op *op) {
    tn_op *next = tn_walk_next(op);
    while (next && next->kind != TN_KIND_CALL)
        next = tn_walk_next(next);
    return next;
}

static tn_status lend_like(const tn_function *function, const tn_function *twin) {
    tn_op *call = function->root, *other = twin->root;
    while ((call = next_call(call)) && (other = next_call(other)))
        if (tn_can_lend(call) && other->callee &&
            tn_text_equal(other->callee->name, call->callee->borrowing->body.name))
            TN_TRY(tn_lend(call));
    return TN_OK;
}

tn_status tn_add_thunks(tn_checker *checker, tn_module *before, const tn_module *after,
                        tn_indices *spare) {
    tn_function **others = after->bodies.items;
    TN_VEC(pair) pairs = {0};
    for (uint32_t i = 0, k = 0; i < function_count(before) && k < function_count(after); i++) {
        pair next = {before->bodies.items[i], others[k++]};
        next.function->keep = &before->arena;
        if (k < function_count(after) && is_body_of(next.twin, next.function))
            next.thunk = others[k++];
        TN_PUSH(checker->keep, pairs, next);
    }
    // What only passes a parameter on has no release of it until that call lends.
    for (int sweep = 0; sweep < MAX_SWEEPS; sweep++) {
        TN_EACH (p, pairs) {
            if (!p->thunk || p->function->traits.borrowed == p->twin->traits.borrowed)
                continue;
            TN_TRY(lend_like(p->function, p->twin));
            TN_TRY(borrow_like(p->function, p->twin, p->thunk));
        }
    }
    // What runs before a later release is the code of `after`, which may release less.
    const tn_callee *twins = checker->callees;
    TN_NEW(checker->keep, checker->callees, before->bodies.count);
    TN_EACH (p, pairs) {
        checker->callees[p->function->index] = twins[p->twin->index];
        TN_TRY(lend_like(p->function, p->twin));
    }
    TN_EACH (p, pairs) {
        tn_function *function = p->function;
        if (function->borrowing)
            TN_PUSH(checker->keep, *spare, function->traits.borrowed);
        TN_PUSH(checker->keep, *spare, 0);
        if (function->borrowing)
            TN_TRY(tn_check_late_releases(checker, function, function->traits.borrowed));
        tn_arena_rewind(checker->scratch, (tn_arena_mark){0});
    }
    return TN_OK;
}
