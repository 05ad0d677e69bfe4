// What one path through the new code around an operation must come to: the same as the runtime
// would do to a block on the heap, done to the slot.
#include "check/temporaries/temporaries.h"

static const tn_term idle = {NULL, TN_IDLE}, zero = {0};

// ---- Cells and actions

static bool is_found(const tn_machine *m, tn_term address, tn_term value) {
    return value.base && tn_same_term(tn_found_at(m, address), value);
}

// Whether the slot `maker` makes exists on this path. A pointer can only be to one that does.
static bool exists(const tn_machine *m, const tn_edit *maker) {
    return !maker || !tn_is_area_slot(maker) ||
           tn_is_area_slot(tn_maker_of(m->rewrite, m->target)) ||
           tn_assumes(m, TN_IS_EQUAL, (tn_term){maker->values[0]}, zero, false);
}

// A new slot that stands for nothing may be used for anything.
static const char *find_stray(const tn_stack_proof *p, uint32_t actions) {
    const tn_machine *m = &p->machine;
    TN_EACH (cell, m->cells) {
        const tn_edit *maker = tn_maker_of(p->rewrite, cell->address.base);
        bool is_inside = maker && maker->kind == TN_EDIT_SLOT && cell->address.offset >= 0 &&
                         cell->address.offset <= (int64_t)maker->type.layout.size - TN_WORD_BYTES &&
                         maker->type.layout.align % TN_WORD_BYTES == 0;
        if (!exists(m, maker))
            return "this may touch an area that was refused";
        bool is_allowed = cell->is_expected || !cell->is_written ||
                          (is_inside && !p->of_slot[cell->address.base->id]);
        if (!is_allowed || (!is_inside && !cell->is_expected) ||
            (maker && maker->kind == TN_EDIT_SLOT && !is_inside))
            return "the new code here touches memory that it has no business with";
    }
    return m->actions.count == actions ? NULL : "the new code here does more than it should";
}

const char *tn_judge_other(tn_stack_proof *p, const tn_op *op) {
    const tn_machine *m = &p->machine;
    const tn_use *managed = tn_managed_operand(op);
    bool must_give = p->take && op->kind == TN_KIND_RETURN;
    const tn_edit *give = tn_action_at(m, 0);
    if (must_give &&
        !(tn_edit_calls(give, TN_CALL_GIVE_AREA) && give->values[0] == p->take->made->results &&
          give->constant == p->take->constant))
        return "this does not give back the area that was taken";
    // A count or a free of null does nothing, and null is never resized.
    bool is_null = managed && tn_assumes(m, TN_IS_EQUAL, (tn_term){managed->value}, zero, true);
    if (!is_null &&
        (!m->has_run || (managed && !tn_same_term(m->given, (tn_term){managed->value}))))
        return "this no longer does its work on storage that is not in a slot";
    return find_stray(p, must_give);
}

// ---- Allocations

// The most that the path lets `value` be.
static uint64_t bound_of(const tn_machine *m, const tn_value *value) {
    uint64_t bound = UINT64_MAX;
    TN_EACH (known, m->assumptions)
        if (known->test == TN_IS_AT_MOST && known->holds && !known->right.base &&
            tn_same_term(known->left, tn_term_of(m, value)))
            bound = TN_MIN(bound, (uint64_t)known->right.offset);
    return bound;
}

static bool is_product(const tn_rewrite *r, const tn_value *value, const tn_allocation *a) {
    for (uint32_t i = a->extent_count; value && i-- > 1;) {
        const tn_edit *maker = tn_maker_of(r, value);
        bool multiplies = maker && maker->kind == TN_EDIT_COMPUTE && maker->number == TN_MULTIPLY &&
                          tn_unmerged(r, maker->values[1]) == a->extents[i];
        value = multiplies ? maker->values[0] : NULL;
    }
    return value && tn_unmerged(r, value) == a->extents[0];
}

static bool fits(const tn_machine *m, const tn_allocation *a, uint64_t room) {
    enum { MAX_FACTOR = 1 << 15 }; // No product of such extents wraps round.
    uint64_t elements = a->extent_count ? UINT64_MAX : 1;
    for (uint32_t i = 0; i < a->extent_count; i++)
        if (bound_of(m, a->extents[i]) > MAX_FACTOR)
            return false;
    TN_EACH (known, m->assumptions)
        if (a->extent_count && is_product(m->rewrite, known->left.base, a))
            elements = TN_MIN(elements, bound_of(m, known->left.base));
    return a->bytes && elements <= room / a->bytes;
}

static bool has_header(const tn_machine *m, const tn_op *op, tn_stand_in *s) {
    const tn_heap_shape *shape = &op->role->shape;
    const tn_cell *data = tn_cell_at(m, tn_word_in(s->slot, op, TN_WORD_DATA));
    s->data_offset = shape->header.count * TN_WORD_BYTES;
    if (data && data->value.offset > s->data_offset && data->value.offset <= UINT32_MAX)
        s->data_offset = (uint32_t)data->value.offset;
    for (uint32_t i = 0; i < shape->header.count; i++) {
        unsigned word = shape->header.items[i];
        tn_term value = word == TN_WORD_COUNT  ? tn_plus(idle, 1)
                        : word == TN_WORD_DATA ? (tn_term){s->slot, s->data_offset}
                        : word == TN_WORD_SIZE ? tn_term_of(m, tn_op_input(op, shape->size_operand))
                                               : zero;
        if (!tn_leaves(m, (tn_term){s->slot, (int64_t)i * TN_WORD_BYTES}, value))
            return false;
    }
    return true;
}

// The path may write zeros to the data. Gives whether it does so to all that the object may have.
static bool zeroes_data(const tn_machine *m, const tn_allocation *a, const tn_stand_in *s) {
    uint64_t size = a->extent_count ? bound_of(m, a->extents[0]) * a->bytes : a->bytes, zeros = 0;
    while (s->data_offset + zeros + TN_WORD_BYTES <= s->made->type.layout.size &&
           tn_leaves(m, (tn_term){s->slot, (int64_t)(s->data_offset + zeros)}, zero))
        zeros += TN_WORD_BYTES;
    return a->extent_count <= 1 && zeros >= size;
}

// A slot of no other use that is set to null here will point to the overflow object.
static void find_overflow(tn_stack_proof *p, tn_stand_in *s) {
    TN_EACH (cell, p->machine.cells) {
        const tn_value *base = cell->address.base;
        const tn_edit *maker = tn_maker_of(p->rewrite, base);
        if (!s->overflow && s->count.base && maker && maker->kind == TN_EDIT_SLOT &&
            !p->of_slot[base->id]) {
            s->overflow = base;
            p->of_slot[base->id] = s;
        }
    }
}

const char *tn_judge_allocation(tn_stack_proof *p, tn_moved_allocation *moved) {
    const tn_machine *m = &p->machine;
    const tn_allocation *a = &moved->allocation;
    moved->may_use_heap |= m->has_run;
    if (m->has_run)
        return find_stray(p, 0);
    tn_term result = tn_term_of(m, moved->op->results);
    tn_stand_in *s = moved->slots;
    while (s && !tn_same_term(result, (tn_term){s->slot}))
        s = s->next;
    if (!s)
        return "what takes this allocation's place is no slot of its own";
    bool is_known_free = s->count.base && s->is_set_up &&
                         tn_assumes(m, TN_IS_EQUAL, tn_found_at(m, s->count), idle, true);
    if (s->count.base ? !is_known_free : moved->may_overlap)
        return "this may take a slot that is still in use";
    if (!exists(m, s->made))
        return "this may touch an area that was refused";
    find_overflow(p, s);
    bool is_in_area = tn_is_area_slot(s->made);
    bool begins = tn_edit_calls(tn_action_at(m, 0), is_in_area ? TN_CALL_BARRIER : TN_CALL_BEGIN) &&
                  tn_same_term(m->actions.items->inputs[0], result);
    if (a->is_raw && (!begins || !has_header(m, moved->op, s) ||
                      (s->count.base && !tn_leaves(m, s->count, tn_plus(idle, 1))) ||
                      (s->overflow && !tn_leaves(m, (tn_term){s->overflow}, zero))))
        return "the slot is not set up as the allocator sets up a block";
    tn_layout layout = s->made->type.layout;
    bool is_apart = tn_header_find(&moved->op->role->shape, TN_WORD_DATA) != TN_NONE;
    if (!a->align || layout.align % a->align || (is_apart && s->data_offset % a->align))
        return "the slot is less aligned than the allocator's block";
    if (s->data_offset > layout.size || !fits(m, a, layout.size - s->data_offset))
        return "the slot may be too small";
    bool freezes = tn_edit_calls(tn_action_at(m, 1), TN_CALL_FREEZE) &&
                   tn_same_term(m->actions.items[1].inputs[0], result);
    if (!zeroes_data(m, a, s) && a->is_raw && !moved->op->role->shape.is_undefined && !freezes &&
        !is_in_area)
        return "the bytes of the slot are undefined, where the block's were only arbitrary";
    // What takes the place of a call that can unwind keeps its edges.
    bool keeps_edges = tn_edit_calls(tn_action_at(m, a->is_raw + freezes), TN_CALL_NOTHING);
    return find_stray(p, a->is_raw + freezes + keeps_edges);
}

// ---- Releases

static bool destroys(const tn_machine *m, const tn_moved_allocation *moved, const tn_stand_in *s) {
    const tn_action *call = m->actions.items;
    const tn_op *allocation = moved->op;
    return tn_edit_calls(tn_action_at(m, 0), TN_CALL_FUNCTION) &&
           call->edit->callee == moved->allocation.destructor && call->edit->values[2] &&
           call->edit->values[2]->flags & TN_VALUE_NULL &&
           is_found(m, tn_word_in(s->slot, allocation, TN_WORD_DATA), call->inputs[0]) &&
           is_found(m, tn_word_in(s->slot, allocation, TN_WORD_SIZE), call->inputs[1]);
}

// An overflow object has the same destructor, and runs that itself.
static const char *judge_end(const tn_stack_proof *p, const tn_op *release,
                             const tn_moved_allocation *moved, const tn_stand_in *s) {
    static const char problem[] = "this does not end the object as its last release would";
    const tn_machine *m = &p->machine;
    tn_term count = tn_plus(tn_found_at(m, s->count), tn_check_delta(release));
    tn_term overflow = s->overflow ? tn_found_at(m, (tn_term){s->overflow}) : zero;
    if (tn_assumes(m, TN_IS_EQUAL, count, idle, false))
        return find_stray(p, 0);
    if (!tn_assumes(m, TN_IS_EQUAL, count, idle, true))
        return problem;
    if (!s->overflow || tn_assumes(m, TN_IS_EQUAL, overflow, zero, true))
        return !moved->has_destructor || destroys(m, moved, s)
                   ? find_stray(p, moved->has_destructor)
                   : problem;
    const tn_op *call =
        tn_edit_adds_count(tn_action_at(m, 0)) ? m->actions.items->edit->made : NULL;
    return call && tn_check_delta(call) == -1 && call->role->counting == release->role->counting &&
                   tn_assumes(m, TN_IS_EQUAL, overflow, zero, false) &&
                   tn_same_term(m->actions.items->inputs[0], overflow)
               ? find_stray(p, 1)
               : problem;
}

static const char *judge_count(const tn_stack_proof *p, const tn_op *op,
                               const tn_moved_allocation *moved, const tn_stand_in *s) {
    static const char problem[] = "the slot's count no longer follows the object's";
    const tn_machine *m = &p->machine;
    bool has_work = moved->has_destructor || s->overflow;
    if (m->has_run)
        return has_work || !tn_same_term(m->given, (tn_term){s->slot}) ||
                       (s->count.base && s->count.base != s->slot)
                   ? problem
                   : find_stray(p, 0);
    tn_term count = s->count.base ? tn_found_at(m, s->count) : zero;
    if (s->count.base ? !count.base || !tn_leaves(m, s->count, tn_plus(count, tn_check_delta(op)))
                      : has_work)
        return problem;
    return has_work && op->kind == TN_KIND_RELEASE ? judge_end(p, op, moved, s) : find_stray(p, 0);
}

// ---- Resizes

// Gives the heap object that the path makes for the slot's data, if it does that right.
static tn_term find_move(const tn_machine *m, const tn_op *allocation, const tn_stand_in *s) {
    const tn_edit *first = tn_action_at(m, 0);
    if (!tn_edit_calls(tn_action_at(m, 1), TN_CALL_COPY_BYTES) || first->kind != TN_EDIT_COPY ||
        tn_edit_adds_count(first) || first->op != allocation || m->actions_before_run != 2)
        return zero;
    const tn_op *copy = first->made;
    const tn_term *moved = m->actions.items[1].inputs;
    tn_term size_word = tn_word_in(s->slot, allocation, TN_WORD_SIZE);
    tn_term target_word = tn_word_in(copy->results, allocation, TN_WORD_DATA);
    bool is_right = is_found(m, target_word, moved[0]) && is_found(m, size_word, moved[2]) &&
                    is_found(m, tn_word_in(s->slot, allocation, TN_WORD_DATA), moved[1]);
    for (uint32_t i = 0; is_right && i < copy->operand_count; i++)
        is_right = i == allocation->role->shape.size_operand
                       ? is_found(m, size_word, tn_term_of(m, tn_op_input(copy, i)))
                       : tn_op_input(copy, i) == tn_op_input(allocation, i);
    if (!is_right || !tn_leaves(m, (tn_term){s->overflow}, (tn_term){copy->results}))
        return zero;
    tn_cell *read = tn_cell_at(m, target_word);
    read->is_expected = !read->is_written;
    return (tn_term){copy->results};
}

// The data stays in the slot while it fits. Then it moves to an overflow object, which the runtime
// resizes. Either way the slot's header says where it is.
static const char *judge_resize(const tn_stack_proof *p, const tn_op *op, const tn_op *allocation,
                                const tn_stand_in *s) {
    const tn_machine *m = &p->machine;
    tn_term overflow = s->overflow ? tn_found_at(m, (tn_term){s->overflow}) : zero;
    tn_term data = tn_term_of(m, op->results), size = tn_term_of(m, tn_op_input(op, 1));
    bool was_in_slot = tn_assumes(m, TN_IS_EQUAL, overflow, zero, true), is_right;
    if (!m->has_run) {
        is_right = was_in_slot && tn_same_term(data, (tn_term){s->slot, s->data_offset}) &&
                   bound_of(m, tn_op_input(op, 1)) <= s->made->type.layout.size - s->data_offset;
    } else {
        tn_term target = was_in_slot ? find_move(m, allocation, s) : overflow;
        is_right = (was_in_slot || tn_assumes(m, TN_IS_EQUAL, overflow, zero, false)) &&
                   target.base && tn_same_term(m->given, target);
    }
    return is_right && tn_leaves(m, tn_word_in(s->slot, allocation, TN_WORD_DATA), data) &&
                   tn_leaves(m, tn_word_in(s->slot, allocation, TN_WORD_SIZE), size)
               ? find_stray(p, m->has_run && was_in_slot ? 2 : 0)
               : "this does not resize the slot's object as the runtime would";
}

const char *tn_judge_slot_use(tn_stack_proof *p, const tn_op *op, const tn_moved_allocation *moved,
                              const tn_stand_in *s) {
    const tn_machine *m = &p->machine;
    if (op->storage.resizes)
        return judge_resize(p, op, moved->op, s);
    if (tn_op_is_count(op))
        return judge_count(p, op, moved, s);
    if (m->has_run)
        return "this may free a slot";
    // A slot that is not given back is only never taken again.
    if (s->count.base)
        tn_leaves(m, s->count, idle);
    return find_stray(p, 0);
}
