// Proves that a scope in which an object is guaranteed to live may go, with the counts around it.
//
//     retain %x                     erased    deficit 1
//     %x2, %token = scope_begin %x  erased                in the scope
//     call @f(%x2)                            deficit 1   in the scope: it may release
//     scope_end %token              erased    deficit 1
//     release %x                    erased    deficit 0
//
// An object's deficit is the number of references that it lacks in the new version. All paths to a
// point must give the same deficit, and at each exit it must be zero. While there is a deficit,
// only code in the scope may release anything, and no code may give up the missing reference.
#include "check/rewrite.h"

enum { STEPS_PER_POSITION = 256, FREE_STEPS = 1 << 28 };

typedef struct scopes {
    const tn_rewrite *rewrite;
    tn_flow flow;
    uint32_t *objects;
} scopes;

typedef struct balance {
    int32_t deficit, open_scopes;
    int64_t taken; // While there is a deficit: the references that the remaining code has taken.
    const tn_counting *counting; // Of the counts that make the deficit.
    bool is_known;
} balance;

// ---- What was erased and replaced

// The value that replaces `value` once the erased operations that pass it on are gone.
static const tn_value *survivor_of(const tn_rewrite *r, const tn_value *value) {
    for (const tn_op *op; tn_is_erased(r, op = tn_value_op(value)) && op->operand_count;)
        value = tn_op_input(op, 0);
    return value;
}

static bool is_part_of_scope(const tn_rewrite *r, const tn_op *op) {
    if (op->kind != TN_KIND_EXTRACT)
        return tn_op_is_count(op) || op->kind == TN_KIND_SCOPE_BEGIN ||
               op->kind == TN_KIND_SCOPE_END;
    const tn_op *pair = tn_value_op(tn_op_input(op, 0));
    return tn_is_erased(r, pair) && pair->kind == TN_KIND_SCOPE_BEGIN;
}

// Whether an operand that stays is the object itself, and neither the token nor the pair of both.
static bool names_object(const tn_use *use) {
    const tn_op *op = tn_value_op(use->value);
    if (op && op->kind == TN_KIND_SCOPE_BEGIN)
        return use->owner->count.takes_any_type;
    return op && (op->kind == TN_KIND_RETAIN ||
                  (op->kind == TN_KIND_EXTRACT && tn_field_index(op->field, 0) == 0));
}

static tn_status check_edits(const scopes *s) {
    const tn_rewrite *r = s->rewrite;
    for (const tn_op *op = r->function->root; (op = tn_walk_next(op));) {
        if (tn_op_is_debug(op))
            continue;
        if (tn_is_erased(r, op) && (!is_part_of_scope(r, op) || !tn_flow_has(&s->flow, op)))
            return tn_refuse(r, op, "this was erased, but is no part of a scope");
        for (uint32_t i = 0; !tn_is_erased(r, op) && i < op->operand_count; i++) {
            const tn_value *old = tn_op_input(op, i), *new = tn_new_input(r, op, i);
            if (new != old && op->operands[i].mode != TN_MODE_DEBUG &&
                (!names_object(&op->operands[i]) || new != survivor_of(r, old)))
                return tn_refuse(r, op, "this now uses another object");
        }
    }
    return TN_OK;
}

// ---- Deficits

static uint32_t object_of(const scopes *s, const tn_value *value) {
    for (;;) {
        const tn_value *root = s->flow.values.items[s->objects[value->index]].value;
        if (!tn_is_erased(s->rewrite, tn_value_op(root)))
            return root->index;
        value = tn_op_input(root->op, 0);
    }
}

static int64_t references_taken(const scopes *s, uint32_t object, const tn_op *op) {
    int64_t taken = 0;
    for (uint32_t i = 0; i < op->operand_count; i++) {
        if (object_of(s, tn_op_input(op, i)) != object)
            continue;
        if (tn_op_is_count(op))
            taken += tn_check_delta(op);
        else
            taken -= tn_check_mode(s->rewrite->checker, op, i) == TN_MODE_CONSUME;
    }
    return taken;
}

// pass_erased and pass_kept update `now` for `op`. They return what is wrong with `op`, or NULL.
static const char *pass_erased(const tn_op *op, balance *now) {
    now->open_scopes += (op->kind == TN_KIND_SCOPE_BEGIN) - (op->kind == TN_KIND_SCOPE_END);
    if (!tn_op_is_count(op))
        return NULL;
    bool is_same_runtime = !now->deficit || now->counting == op->role->counting;
    now->counting = op->role->counting;
    now->deficit += tn_check_delta(op);
    now->taken = now->deficit ? now->taken : 0;
    return now->deficit < 0 || !is_same_runtime ? "this release was erased without its retain"
                                                : NULL;
}

static const char *pass_kept(const scopes *s, uint32_t object, const tn_op *op, balance *now) {
    unsigned effects = tn_check_effects(s->rewrite->checker, op);
    if (!now->deficit)
        return NULL;
    if (effects & TN_EFFECT_OBSERVE)
        return "this may read a count that the rewrite has changed";
    if (effects & TN_EFFECT_UNWIND && !now->counting->never_unwinds)
        return "an exception from here leaves another count than before";
    if (effects & TN_EFFECT_RELEASE && now->open_scopes <= 0)
        return "this may free an object whose retain was erased, outside any scope";
    now->taken += references_taken(s, object, op);
    return now->taken < 0 ? "this gives up the reference whose retain was erased" : NULL;
}

static const char *leave_node(const scopes *s, uint32_t node, balance now, balance *entering) {
    if (tn_row_size(&s->flow.out, node) == 0 && (now.deficit || now.open_scopes))
        return "what was erased does not balance on a path to here";
    TN_ROW (e, s->flow.out, node) {
        uint32_t to = s->flow.edges.items[*e].to;
        balance *next = &entering[to];
        if (!next->is_known)
            *next = now;
        if (next->deficit != now.deficit || next->open_scopes != now.open_scopes)
            return "what was erased differs between the paths from here";
        if (to <= node && now.taken < next->taken)
            return "this loop gives up the reference whose retain was erased";
        next->taken = TN_MIN(next->taken, now.taken);
    }
    return NULL;
}

static tn_status check_object(const scopes *s, uint32_t object, balance *entering) {
    const tn_flow *flow = &s->flow;
    memset(entering, 0, flow->nodes.count * sizeof *entering);
    entering[0].is_known = true;
    for (uint32_t node = 0; node < flow->nodes.count; node++) {
        balance now = entering[node];
        const tn_op *op = flow->region->owner;
        const char *problem = NULL;
        for (uint32_t position = flow->nodes.items[node].first + 1;
             !problem && position < flow->nodes.items[node].end; position++) {
            op = flow->ops[position];
            if (!tn_is_erased(s->rewrite, op))
                problem = pass_kept(s, object, op, &now);
            else if (!tn_op_is_debug(op) && object_of(s, tn_op_input(op, 0)) == object)
                problem = pass_erased(op, &now);
        }
        if (problem || (problem = leave_node(s, node, now, entering)))
            return tn_refuse(s->rewrite, op, problem);
    }
    return TN_OK;
}

tn_status tn_check_scopes(const tn_rewrite *r) {
    scopes s = {r};
    bool *is_checked;
    balance *entering;
    TN_TRY(tn_check_build_flow(r->checker, r->function, false, &s.flow));
    if (tn_is_undisputed(r))
        TN_TRY(check_edits(&s));
    if (!tn_is_undisputed(r))
        return TN_OK;
    TN_TRY(tn_check_find_objects(&s.flow, false, &s.objects));
    TN_NEW(r->arena, is_checked, s.flow.values.count);
    TN_NEW(r->arena, entering, s.flow.nodes.count);
    int64_t budget = FREE_STEPS + (int64_t)STEPS_PER_POSITION * s.flow.position_count;
    for (uint32_t position = 0; position < s.flow.position_count && tn_is_undisputed(r);
         position++) {
        const tn_op *op = s.flow.ops[position];
        if (!tn_is_erased(r, op) || tn_op_is_debug(op))
            continue;
        uint32_t object = object_of(&s, tn_op_input(op, 0));
        if (is_checked[object])
            continue;
        is_checked[object] = true;
        if ((budget -= s.flow.position_count) < 0)
            return tn_check_give_up(r->checker, tn_op_position(op), "there are too many scopes");
        TN_TRY(check_object(&s, object, entering));
    }
    return TN_OK;
}
