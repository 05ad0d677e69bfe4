#include "check/temporaries/machine.h"
#include "check/temporaries/escape.h"

enum { MAX_CHOICES = 12, MAX_DEPTH = 32 };

// ---- The rings

static tn_status new_code(const tn_machine *m, tn_code code, tn_code *before, tn_code **out) {
    TN_NEW(m->rewrite->arena, *out, 1);
    code.next = before ? before : *out;
    code.previous = before ? before->previous : *out;
    **out = code;
    (*out)->previous->next = (*out)->next->previous = *out;
    return TN_OK;
}

// Gives NULL for a new operation that is no place for another.
static tn_status find_code(const tn_machine *m, const tn_op *op, tn_code **out) {
    if (op->id < m->rewrite->old_op_count && !m->rings[op->id]) {
        TN_TRY(new_code(m, (tn_code){.owner = op}, NULL, &m->rings[op->id]));
        TN_TRY(new_code(m, (tn_code){.op = op, .owner = op}, m->rings[op->id], &m->codes[op->id]));
    }
    *out = m->codes[op->id];
    return TN_OK;
}

// A guard that directly follows an old operation, and tests what was computed for that, goes with
// it.
static void move_to_tester(const tn_machine *m, tn_code *guard) {
    const tn_op *test = tn_value_op(guard->edit->values[0]);
    const tn_op *tester = test && m->codes[test->id] ? m->codes[test->id]->owner : NULL;
    if (!tester || tester->id + 1 != guard->owner->id || !tester->storage.resizes ||
        tester->label_count || guard->previous != m->rings[guard->owner->id])
        return;
    tn_code_unlink(guard);
    guard->owner = tester;
    guard->next = m->rings[tester->id];
    guard->previous = guard->next->previous;
    guard->previous->next = guard->next->previous = guard;
}

static tn_status add_guard(const tn_machine *m, const tn_edit *edit, tn_code *guarded) {
    tn_code *guard, *inside;
    TN_TRY(new_code(m, (tn_code){.edit = edit, .owner = guarded->owner}, guarded, &guard));
    tn_code_unlink(guarded);
    if (guarded->edit)
        move_to_tester(m, guard);
    TN_TRY(new_code(m, (tn_code){.owner = guard->owner}, NULL, &guard->instead));
    TN_TRY(new_code(m, (tn_code){.owner = guard->owner}, NULL, &guard->run));
    TN_TRY(new_code(m, (tn_code){.op = edit->op, .edit = guarded->edit, .owner = guard->owner},
                    guard->run, &inside));
    m->codes[edit->op->id] = inside;
    m->codes[edit->made->id] = guard->instead;
    m->codes[(edit->guard ? edit->guard->test : edit->made->block->region->owner)->id] = guard;
    return TN_OK;
}

// Of the constants, only null is known to be a pointer. A format need not know any type.
static bool may_be_of_kind(const tn_function *function, const tn_value *value, tn_type_kind kind) {
    if (value && value->kind == TN_VALUE_CONSTANT)
        return kind == (value->flags & TN_VALUE_NULL ? TN_TYPE_POINTER : TN_TYPE_INTEGER);
    tn_type_kind found = value ? tn_type_of(function, value).kind : TN_TYPE_OTHER;
    return found == kind || found == TN_TYPE_OTHER;
}

static bool is_well_typed(const tn_function *function, const tn_edit *edit) {
    tn_type_kind kinds[] = {TN_TYPE_POINTER, TN_TYPE_POINTER, TN_TYPE_INTEGER};
    if (edit->kind == TN_EDIT_STORE)
        kinds[0] = edit->type.kind;
    else if (tn_edit_calls(edit, TN_CALL_FUNCTION))
        kinds[1] = TN_TYPE_INTEGER, kinds[2] = TN_TYPE_POINTER;
    else if (edit->kind == TN_EDIT_COMPUTE && edit->number != TN_IS_SAME &&
             edit->number != TN_IS_OTHER)
        kinds[0] = kinds[1] = edit->number == TN_AND ? TN_TYPE_BOOLEAN : TN_TYPE_INTEGER;
    else if (edit->kind == TN_EDIT_GUARD)
        return may_be_of_kind(function, edit->values[0], TN_TYPE_BOOLEAN) &&
               (!edit->merge || !edit->guard ||
                may_be_of_kind(function, edit->values[1],
                               tn_type_of(function, edit->op->results).kind));
    for (size_t i = 0; i < TN_COUNT(kinds); i++)
        if (!may_be_of_kind(function, edit->values[i], kinds[i]))
            return false;
    return true;
}

tn_status tn_machine_init(const tn_rewrite *r, tn_machine *m) {
    *m = (tn_machine){r};
    TN_NEW(r->arena, m->rings, r->function->op_count);
    TN_NEW(r->arena, m->codes, r->function->op_count);
    for (const tn_edit *edit = r->edits; edit < r->edits + r->edit_count; edit++) {
        const tn_op *at = edit->kind == TN_EDIT_GUARD ? edit->op : edit->place.before;
        tn_code *next = NULL;
        if (!edit->made)
            continue;
        if (at)
            TN_TRY(find_code(m, at, &next));
        if (!next || tn_is_erased(r, edit->made) || (edit->kind == TN_EDIT_GUARD && next->op != at))
            return tn_refuse(r, edit->made, "nothing new may be put here");
        if (!is_well_typed(r->function, edit))
            return tn_refuse(r, edit->made, "this is given a value of another type");
        TN_TRY(edit->kind == TN_EDIT_GUARD
                   ? add_guard(m, edit, next)
                   : new_code(m, (tn_code){.op = edit->made, .edit = edit, .owner = next->owner},
                              next, &m->codes[edit->made->id]));
    }
    // The numbers may be new values.
    TN_NEW(r->arena, m->terms, r->function->value_count + TN_COUNT(m->numbers));
    TN_NEW(r->arena, m->stamps, r->function->value_count + TN_COUNT(m->numbers));
    m->stamp = 1;
    return TN_OK;
}

static const int64_t numbers[] = {0, 0, -1, TN_IDLE, TN_IDLE + 1};

tn_status tn_machine_learn_numbers(tn_machine *m) {
    for (size_t i = 0; i < TN_COUNT(numbers); i++) {
        tn_value *value;
        TN_TRY(i ? tn_constant_integer(m->rewrite->function, numbers[i], &value)
                 : tn_constant_null(m->rewrite->function, &value));
        m->numbers[i] = value;
    }
    return TN_OK;
}

// ---- Terms

const tn_edit *tn_maker_of(const tn_rewrite *r, const tn_value *value) {
    return value && tn_value_op(value) ? tn_change_of(r, value->op)->maker : NULL;
}

const tn_value *tn_unmerged(const tn_rewrite *r, const tn_value *value) {
    const tn_edit *maker = tn_maker_of(r, value);
    return maker && maker->kind == TN_EDIT_GUARD ? maker->op->results : value;
}

static void bind(const tn_machine *m, const tn_value *value, tn_term term) {
    m->terms[value->id] = term;
    m->stamps[value->id] = m->stamp;
}

tn_term tn_term_of(const tn_machine *m, const tn_value *value) {
    int64_t offset = 0;
    for (;;) {
        value = tn_unmerged(m->rewrite, value);
        const tn_edit *maker = tn_maker_of(m->rewrite, value);
        if (m->stamps[value->id] == m->stamp)
            return tn_plus(m->terms[value->id], offset);
        bool adds =
            maker && maker->kind == TN_EDIT_COMPUTE && maker->number == TN_ADD && !maker->values[1];
        if (!adds && (!maker || (maker->kind != TN_EDIT_OFFSET && maker->kind != TN_EDIT_VIEW)))
            break;
        offset = tn_plus((tn_term){NULL, offset}, adds ? maker->constant : maker->number).offset;
        value = maker->values[0];
    }
    for (size_t i = 0; i < TN_COUNT(numbers); i++)
        if (value == m->numbers[i])
            return tn_plus((tn_term){NULL, numbers[i]}, offset);
    return (tn_term){value, offset};
}

// ---- Conditions

bool tn_assumes(const tn_machine *m, tn_operator test, tn_term left, tn_term right, bool holds) {
    TN_EACH (known, m->assumptions)
        if (known->test == test && tn_same_term(known->left, left) &&
            tn_same_term(known->right, right))
            return known->holds == holds;
    return false;
}

static bool is_made_by(const tn_machine *m, tn_term term, tn_edit_kind kind) {
    return term.base && tn_is_made_by(m->rewrite, tn_value_op(term.base), kind);
}

// A new slot is not null, nor another slot, nor the pointer of a case that has no target. Nor is a
// new allocation null.
static bool are_apart(const tn_machine *m, tn_term a, tn_term b) {
    if (is_made_by(m, a, TN_EDIT_COPY) && !tn_edit_adds_count(tn_maker_of(m->rewrite, a.base)))
        return !b.base;
    return is_made_by(m, a, TN_EDIT_SLOT) &&
           (!b.base || b.base == m->pointer || is_made_by(m, b, TN_EDIT_SLOT));
}

static tn_status decide(tn_machine *m, tn_operator test, tn_term left, tn_term right, bool *out) {
    *out = left.offset == right.offset && left.base == right.base;
    if (test == TN_IS_EQUAL &&
        (left.base == right.base || are_apart(m, left, right) || are_apart(m, right, left)))
        return TN_OK;
    *out = tn_assumes(m, test, left, right, true);
    if (*out || tn_assumes(m, test, left, right, false))
        return TN_OK;
    if (m->choice_count == MAX_CHOICES)
        return tn_is_undisputed(m->rewrite)
                   ? tn_check_give_up(m->rewrite->checker,
                                      tn_op_position(m->rewrite->function->root),
                                      "its new code has too many paths")
                   : TN_OK;
    *out = m->choices >> m->choice_count++ & 1;
    TN_PUSH(m->rewrite->arena, m->assumptions, (tn_assumption){test, left, right, *out});
    return TN_OK;
}

static tn_status holds(tn_machine *m, const tn_value *condition, int depth, bool *out) {
    const tn_edit *test = tn_maker_of(m->rewrite, condition);
    *out = m->target;
    if (condition == m->verdict)
        return TN_OK;
    if (!test || test->kind != TN_EDIT_COMPUTE || test->number == TN_ADD ||
        test->number == TN_MULTIPLY || depth > MAX_DEPTH)
        return decide(m, TN_IS_EQUAL, (tn_term){condition}, (tn_term){NULL, 1}, out);
    if (test->number == TN_AND) {
        TN_TRY(holds(m, test->values[0], depth + 1, out));
        return *out ? holds(m, test->values[1], depth + 1, out) : TN_OK;
    }
    tn_term right = test->values[1]
                        ? tn_term_of(m, test->values[1])
                        : (tn_term){NULL, test->number == TN_IS_SAME || test->number == TN_IS_OTHER
                                              ? 0
                                              : test->constant};
    bool is_order = test->number == TN_IS_AT_MOST || test->number == TN_IS_ABOVE;
    TN_TRY(decide(m, is_order ? TN_IS_AT_MOST : TN_IS_EQUAL, tn_term_of(m, test->values[0]), right,
                  out));
    *out ^= test->number == TN_IS_ABOVE || test->number == TN_IS_OTHER;
    return TN_OK;
}

// ---- Running

tn_cell *tn_cell_at(const tn_machine *m, tn_term address) {
    TN_EACH (cell, m->cells)
        if (tn_same_term(cell->address, address))
            return cell;
    return NULL;
}

static tn_status access_cell(tn_machine *m, const tn_edit *edit) {
    bool stores = edit->kind == TN_EDIT_STORE;
    tn_term address = tn_term_of(m, edit->values[stores]), loaded = {edit->made->results};
    if (!tn_cell_at(m, address))
        TN_PUSH(m->rewrite->arena, m->cells,
                (tn_cell){address, loaded, stores ? (tn_term){0} : loaded});
    tn_cell *cell = tn_cell_at(m, address);
    if (edit->type.layout.size != TN_WORD_BYTES || address.offset % TN_WORD_BYTES)
        return tn_refuse(m->rewrite, edit->made, "this is no access to a whole word");
    cell->value = stores ? tn_term_of(m, edit->values[0]) : cell->value;
    cell->is_written |= stores;
    if (!stores)
        bind(m, loaded.base, cell->value);
    return TN_OK;
}

static tn_status act(tn_machine *m, const tn_edit *edit) {
    tn_action action = {edit};
    for (size_t i = 0; i < TN_COUNT(action.inputs); i++)
        action.inputs[i] = edit->values[i] ? tn_term_of(m, edit->values[i]) : (tn_term){0};
    // What was stored in a slot is lost when it starts anew, or is frozen.
    TN_EACH (cell, m->cells)
        if ((tn_edit_calls(edit, TN_CALL_BEGIN) || tn_edit_calls(edit, TN_CALL_FREEZE)) &&
            cell->address.base == action.inputs[0].base)
            *cell = (tn_cell){cell->address, cell->address, cell->first};
    TN_PUSH(m->rewrite->arena, m->actions, action);
    return TN_OK;
}

static tn_status run_op(tn_machine *m, const tn_code *code) {
    const tn_op *op = code->op;
    if (!code->edit) {
        m->has_run = !tn_is_erased(m->rewrite, op);
        m->actions_before_run = m->actions.count;
        const tn_use *managed = tn_managed_operand(op);
        if (managed)
            m->given = tn_term_of(m, tn_change_of(m->rewrite, op)->is_given_another
                                         ? tn_new_input(m->rewrite, op, 0)
                                         : managed->value);
        const tn_value *replacement = tn_change_of(m->rewrite, op)->replacement;
        if (replacement)
            bind(m, op->results, tn_term_of(m, replacement));
        return TN_OK;
    }
    switch (code->edit->kind) {
    case TN_EDIT_CALL: return code->edit->number == TN_CALL_NOTHING ? TN_OK : act(m, code->edit);
    case TN_EDIT_SLOT:
    case TN_EDIT_VIEW:
    case TN_EDIT_OFFSET:
    case TN_EDIT_COMPUTE: return TN_OK;
    case TN_EDIT_LOAD:
    case TN_EDIT_STORE: return access_cell(m, code->edit);
    default: return act(m, code->edit);
    }
}

static tn_status run_ring(tn_machine *m, const tn_code *head, int depth) {
    for (const tn_code *code = head->next; code != head; code = code->next) {
        bool is_skipped = false;
        if (!code->run) {
            TN_TRY(run_op(m, code));
            continue;
        }
        if (depth > MAX_DEPTH)
            return tn_refuse(m->rewrite, code->edit->op, "nothing new may be put here");
        TN_TRY(holds(m, code->edit->values[0], 0, &is_skipped));
        TN_TRY(run_ring(m, is_skipped ? code->instead : code->run, depth + 1));
        if (is_skipped && code->edit->merge)
            bind(m, code->edit->op->results, tn_term_of(m, code->edit->values[1]));
    }
    return TN_OK;
}

tn_status tn_machine_run(tn_machine *m, const tn_op *op) {
    m->stamp++;
    m->choice_count = m->cells.count = m->assumptions.count = m->actions.count = 0;
    m->has_run = false;
    if (m->target)
        bind(m, m->pointer, (tn_term){m->target});
    TN_TRY(find_code(m, op, &(tn_code *){NULL}));
    return run_ring(m, m->rings[op->id], 0);
}

bool tn_machine_next(tn_machine *m) {
    uint32_t last = m->choice_count;
    while (last > 0 && m->choices >> (last - 1) & 1)
        last--;
    m->choices = last ? (m->choices & ((1U << (last - 1)) - 1)) | 1U << (last - 1) : 0;
    return last > 0;
}
