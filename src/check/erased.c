// Confirms that operations which a pass erased could not have been noticed.
#include "check/check.h"

enum { MAX_STEPS = 1 << 28 };

static tn_status refuse(tn_checker *checker, const tn_op *op, const char *message) {
    return tn_check_say(checker, TN_SEVERITY_ERROR, tn_op_position(op), message);
}

static bool has_debug_operand(const tn_op *op) {
    for (uint32_t i = 0; i < op->operand_count; i++)
        if (op->operands[i].mode == TN_MODE_DEBUG)
            return true;
    return false;
}

// ---- Scopes

typedef struct scopes {
    tn_checker *checker;
    tn_flow flow;
    uint32_t *objects;
    bool *is_erased; // By slot.
} scopes;

// A promise and both its halves stand for its operand.
static uint32_t promised(const scopes *s, const tn_value *value) {
    for (;;) {
        const tn_op *op = tn_value_op(s->flow.values.items[s->objects[value->index]].value);
        if (!op || !tn_flow_has(&s->flow, op) || !s->is_erased[op->index] ||
            op->kind == TN_KIND_PROMISE_END)
            return s->objects[value->index];
        value = tn_op_input(op, 0);
    }
}

typedef struct balance {
    int32_t deficit, promises;
    int64_t spare; // While some are missing: the references that the remaining operations took.
    bool is_known;
} balance;

static int64_t gain_of(const scopes *s, uint32_t object, const tn_op *op) {
    int64_t gain = 0;
    for (uint32_t i = 0; i < op->operand_count; i++) {
        if (promised(s, tn_op_input(op, i)) != object)
            continue;
        if (tn_op_is_count(op))
            gain += tn_check_delta(op);
        else
            gain -= op->operands[i].mode == TN_MODE_CONSUME;
    }
    return gain;
}

static const char *pass_node(const scopes *s, uint32_t object, uint32_t node, balance *now,
                             const tn_op **at) {
    for (uint32_t slot = s->flow.nodes.items[node].first + 1; slot < s->flow.nodes.items[node].end;
         slot++) {
        const tn_op *op = *at = s->flow.ops[slot];
        if (!s->is_erased[slot] &&
            tn_check_effects(s->checker, op) & (TN_EFFECT_RELEASE | TN_EFFECT_OBSERVE) &&
            now->deficit > 0 && now->promises <= 0)
            return "this may free an object whose retain was erased, outside any promise";
        if (now->deficit <= 0)
            now->spare = 0;
        else if (!s->is_erased[slot] && (now->spare += gain_of(s, object, op)) < 0)
            return "this gives up the reference whose retain was erased";
        if (!s->is_erased[slot] || !op->operand_count || promised(s, tn_op_input(op, 0)) != object)
            continue;
        now->deficit += tn_op_is_count(op) ? tn_check_delta(op) : 0;
        now->promises += (op->kind == TN_KIND_PROMISE) - (op->kind == TN_KIND_PROMISE_END);
    }
    return tn_row_size(&s->flow.out, node) == 0 && now->deficit
               ? "the erased counts do not balance on a path to here"
               : NULL;
}

static tn_status check_object(scopes *s, uint32_t object, balance *entering) {
    memset(entering, 0, s->flow.nodes.count * sizeof *entering);
    entering[0].is_known = true;
    for (uint32_t node = 0; node < s->flow.nodes.count; node++) {
        balance now = entering[node];
        const tn_op *at = s->flow.region->owner;
        const char *problem = pass_node(s, object, node, &now, &at);
        TN_ROW (e, s->flow.out, node) {
            balance *next = &entering[s->flow.edges.items[*e].to];
            if (next->is_known && (next->deficit != now.deficit || next->promises != now.promises))
                problem = "the erased counts differ between the paths from here";
            int64_t spare = next->is_known ? TN_MIN(next->spare, now.spare) : now.spare;
            if (now.deficit > 0 && s->flow.edges.items[*e].to <= node && spare < next->spare)
                problem = "this loop gives up the reference whose retain was erased";
            *next = now;
            next->spare = spare;
        }
        if (problem)
            return refuse(s->checker, at, problem);
    }
    return TN_OK;
}

tn_status tn_check_erased_scopes(tn_checker *checker, tn_function *before, const bool *erased) {
    scopes s = {checker};
    bool *is_checked;
    balance *entering;
    TN_TRY(tn_flow_build(before, before->root->regions, checker->scratch, &s.flow));
    if (s.flow.doubt)
        return tn_check_give_up(checker, tn_op_position(s.flow.doubt),
                                "the flow of control is unclear");
    TN_TRY(tn_check_find_objects(&s.flow, false, &s.objects));
    TN_NEW(checker->scratch, s.is_erased, s.flow.slot_count);
    TN_NEW(checker->scratch, is_checked, s.flow.values.count);
    TN_NEW(checker->scratch, entering, s.flow.nodes.count);
    for (const tn_op *op = before->root; (op = tn_walk_next(op));) {
        if (!*erased++ || has_debug_operand(op) || !tn_flow_has(&s.flow, op))
            continue;
        if (!tn_op_is_count(op) && op->kind != TN_KIND_PROMISE && op->kind != TN_KIND_PROMISE_END &&
            op->kind != TN_KIND_EXTRACT)
            return refuse(checker, op, "this was erased, but is no part of a scope");
        s.is_erased[op->index] = true;
    }
    int64_t budget = MAX_STEPS;
    for (uint32_t slot = 0; slot < s.flow.slot_count && checker->verdict == TN_VERDICT_RIGHT;
         slot++) {
        uint32_t object =
            s.is_erased[slot] ? promised(&s, tn_op_input(s.flow.ops[slot], 0)) : TN_NONE;
        if (object == TN_NONE || is_checked[object])
            continue;
        is_checked[object] = true;
        if ((budget -= s.flow.slot_count) < 0)
            return tn_check_give_up(checker, before->text.data, "it has too many scopes");
        TN_TRY(check_object(&s, object, entering));
    }
    return TN_OK;
}

// ---- Storage

// Each erased allocation is two places: itself, and whatever a runtime allocates through it. Place
// 0 is everything else. Sets of places are found by inclusion, where the pass unifies.
typedef struct places {
    uint32_t words;
    uint64_t *targets; // By `id` of a value.
    uint64_t *content; // By place.
    uint64_t *outside; // The set of place 0 alone.
    bool changed;
} places;

static uint64_t *targets_of(const places *p, const tn_value *value) {
    return p->targets + (size_t)value->id * p->words;
}

static void include(places *p, uint64_t *set, const uint64_t *more) {
    for (uint32_t i = 0; i < p->words; i++) {
        p->changed |= (more[i] & ~set[i]) != 0;
        set[i] |= more[i];
    }
}

// Adds the contents of the places in `of` to `set`, or with `stores` the other way round.
static void transfer(places *p, const uint64_t *of, uint64_t *set, bool stores) {
    for (uint32_t i = 0; i < p->words; i++) {
        for (uint64_t bits = of[i]; bits; bits &= bits - 1) {
            uint64_t *content =
                p->content + ((size_t)i * 64 + (size_t)__builtin_ctzll(bits)) * p->words;
            include(p, stores ? content : set, stores ? set : content);
        }
    }
}

static void follow(places *p, const tn_op *op, uint64_t *spare) {
    bool is_explained =
             op->flags & (TN_OP_ON_HEAP | TN_OP_ON_STACK) || op->flags & TN_OP_GIVES_NULL,
         has_source = false;
    memset(spare, 0, p->words * sizeof *spare);
    for (const tn_use *use = op->operands; use < op->operands + op->operand_count; use++) {
        bool passes =
            use->access == TN_ACCESS_VIEW || use->access == TN_ACCESS_NAME ||
            op->kind == TN_KIND_PHI ||
            (use == op->operands ? op->flags & TN_OP_FORWARDS : op->kind == TN_KIND_SELECT);
        if (passes || use->access == TN_ACCESS_STORED)
            include(&(places){p->words}, spare, targets_of(p, use->value));
        if (use->access == TN_ACCESS_READ || use->access == TN_ACCESS_SOURCE)
            transfer(&(places){p->words, .content = p->content}, targets_of(p, use->value), spare,
                     false);
        if (tn_use_private_copy(use))
            include(p, targets_of(p, tn_use_private_copy(use)), targets_of(p, use->value));
        is_explained |= passes || use->access == TN_ACCESS_READ;
        has_source |= use->access == TN_ACCESS_STORED || use->access == TN_ACCESS_SOURCE;
    }
    for (uint32_t i = 0; i < op->result_count; i++)
        include(p, targets_of(p, &op->results[i]), is_explained ? spare : p->outside);
    for (const tn_use *use = op->operands; use < op->operands + op->operand_count; use++)
        if (use->access == TN_ACCESS_WRITE)
            transfer(p, targets_of(p, use->value), has_source ? spare : p->outside, true);
}

static bool is_harmless(const tn_op *op) {
    bool has_role = op->flags & (TN_OP_ON_HEAP | TN_OP_ON_STACK) || tn_op_is_pure(op) ||
                    tn_op_is_count(op) || has_debug_operand(op) || op->kind == TN_KIND_CHOICE ||
                    op->kind == TN_KIND_FOR || op->kind == TN_KIND_YIELD;
    for (uint32_t i = 0; i < op->operand_count; i++)
        has_role |= op->operands[i].access >= TN_ACCESS_VIEW;
    return has_role;
}

static bool uses_erased_copy(const places *p, const tn_op *op) {
    for (const tn_use *use = op->operands; use < op->operands + op->operand_count; use++)
        for (uint32_t i = 0;
             tn_value_is_private_copy(use->value) && use->access != TN_ACCESS_PRIVATE &&
             use->mode != TN_MODE_DEBUG && i < p->words;
             i++)
            if (targets_of(p, use->value)[i] >> (i == 0))
                return true;
    return false;
}

static tn_status seed(tn_checker *checker, tn_function *before, const bool *erased, places *p) {
    uint32_t count = 1;
    const bool *flag = erased;
    for (const tn_op *op = before->root; (op = tn_walk_next(op));)
        count += *flag++ && op->flags & (TN_OP_ON_HEAP | TN_OP_ON_STACK) ? 2 : 0;
    p->words = count / 64 + 1;
    if ((uint64_t)p->words * (before->value_count + count) > MAX_STEPS / 16)
        return tn_check_give_up(checker, before->text.data, "it has too many allocations");
    TN_NEW(checker->scratch, p->targets, (size_t)p->words * before->value_count);
    TN_NEW(checker->scratch, p->content, (size_t)p->words * count);
    TN_NEW(checker->scratch, p->outside, p->words);
    p->outside[0] = p->content[0] = 1;
    count = 1;
    for (const tn_op *op = before->root; (op = tn_walk_next(op)); erased++) {
        for (uint32_t i = 0; i < op->operand_count; i++)
            if (tn_op_input(op, i)->kind != TN_VALUE_RESULT &&
                !tn_value_is_private_copy(tn_op_input(op, i)) &&
                !(tn_op_input(op, i)->flags & TN_VALUE_NULL))
                *targets_of(p, tn_op_input(op, i)) = 1;
        if (!(op->flags & (TN_OP_ON_HEAP | TN_OP_ON_STACK)))
            continue;
        uint32_t own = *erased ? count : 0, held = *erased ? count + 1 : 0;
        count += *erased ? 2 : 0;
        targets_of(p, op->results)[own / 64] |= (uint64_t)1 << own % 64;
        p->content[(size_t)own * p->words + held / 64] |= (uint64_t)1 << held % 64;
        p->content[(size_t)held * p->words] |= 1;
    }
    return TN_OK;
}

tn_status tn_check_erased_storage(tn_checker *checker, tn_function *before, const bool *erased) {
    places p = {0};
    uint64_t *spare;
    TN_TRY(seed(checker, before, erased, &p));
    if (!p.targets)
        return TN_OK;
    TN_NEW(checker->scratch, spare, p.words);
    int64_t budget = MAX_STEPS;
    for (p.changed = true; p.changed && budget > 0;) {
        p.changed = false;
        for (const tn_op *op = before->root; (op = tn_walk_next(op)); budget -= p.words)
            follow(&p, op, spare);
    }
    if (p.changed)
        return tn_check_give_up(checker, before->text.data,
                                "its pointers do not settle in reasonable time");
    for (const tn_op *op = before->root; (op = tn_walk_next(op));) {
        bool stays = !*erased++;
        if (stays && uses_erased_copy(&p, op))
            return refuse(checker, op, "this uses a private copy of storage that was erased");
        if (stays)
            continue;
        if (!is_harmless(op))
            return refuse(checker, op, "this was erased, but may have an effect");
        for (const tn_use *use = op->operands; use < op->operands + op->operand_count; use++) {
            memcpy(spare, targets_of(&p, use->value), p.words * sizeof *spare);
            if (use->access == TN_ACCESS_DEEP)
                transfer(&p, targets_of(&p, use->value), spare, false);
            if ((use->access >= TN_ACCESS_WRITE || tn_op_is_count(op)) && spare[0] & 1)
                return refuse(checker, op,
                              "this was erased, but may write or free storage that stays");
        }
    }
    return TN_OK;
}
