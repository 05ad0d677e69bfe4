#include "analysis/escape/points_to.h"
#include "analysis/summary.h"

enum { MAX_ROUNDS = 32, MAX_POINTER_PARAMETERS = 80, MAX_WORDS = TN_MAX_OBJECTS / 64 };
enum { STEPS_PER_OPERATION = 2048 };

typedef struct solver {
    tn_escape *escape;
    const tn_op *op; // The one that is being visited.
    bool changed;
    int64_t budget; // For the loops over the members of sets.
} solver;

// ---- Sets

static void add_all(solver *s, tn_object_set to, const uint64_t *from) {
    for (uint32_t i = 0; i < s->escape->words; i++) {
        s->changed |= (from[i] & ~to[i]) != 0;
        to[i] |= from[i];
    }
}

static void add(solver *s, tn_object_set to, uint32_t object) {
    s->changed |= !tn_set_has(to, object);
    to[object / 64] |= (uint64_t)1 << object % 64;
}

// Adds what the members of `from` hold. `to` is a set of the caller's own.
static void add_contents(const tn_escape *escape, tn_object_set to, const uint64_t *from) {
    TN_MEMBERS (object, escape, from)
        for (uint32_t i = 0; i < escape->words; i++)
            to[i] |= tn_contents(escape, object)[i];
}

void tn_set_close(const tn_escape *escape, tn_object_set set) {
    uint64_t fresh[MAX_WORDS];
    memcpy(fresh, set, escape->words * sizeof *set);
    while (tn_set_next(escape, fresh, 0) != TN_NONE) {
        uint64_t held[MAX_WORDS] = {0};
        add_contents(escape, held, fresh);
        for (uint32_t i = 0; i < escape->words; i++) {
            fresh[i] = held[i] & ~set[i];
            set[i] |= held[i];
        }
    }
}

static uint32_t size_of(const solver *s, const uint64_t *set) {
    uint32_t size = 0;
    for (uint32_t i = 0; i < s->escape->words; i++)
        size += set[i] ? (uint32_t)__builtin_popcountll(set[i]) : 0;
    return size;
}

static tn_object_set targets(const solver *s, const tn_value *value) {
    return tn_targets(s->escape, value);
}

// ---- Places within an object

// Whether `set` names any object in particular.
static bool names_object(const solver *s, const uint64_t *set) {
    return tn_set_next(s->escape, set, TN_FIRST_OBJECT) != TN_NONE;
}

// A parameter's object starts where the parameter points, and data where its header says.
static bool is_start(const solver *s, const tn_value *pointer) {
    const tn_op *op = tn_value_op(pointer);
    if (!op || tn_op_makes_storage(op))
        return op || pointer->flags & TN_VALUE_IN_HEADER;
    if (!op->operand_count || op->operands->access != TN_ACCESS_READ)
        return false;
    TN_MEMBERS (number, s->escape, targets(s, tn_op_input(op, 0))) {
        const tn_object *holder = &s->escape->objects.items[number];
        if (number >= TN_FIRST_OBJECT &&
            (!holder->allocation || holder->data == number || holder->is_stored_to))
            return false;
    }
    return true;
}

// Given `words` counted from `pointer`, the same counted from the start of its object.
static tn_words words_at(const solver *s, const tn_value *pointer, tn_words words) {
    enum { MAX_STEPS = 8 };
    uint64_t offset = 0;
    for (int step = 0; !is_start(s, pointer); step++) {
        const tn_op *op = tn_value_op(pointer);
        uint32_t bytes;
        if (step == MAX_STEPS || !op || !op->operand_count || !tn_use_is_view(op->operands) ||
            !tn_decode_offset(op, &bytes))
            return TN_ALL_WORDS;
        offset += bytes;
        pointer = tn_op_input(op, 0);
    }
    if (words == TN_ALL_WORDS || offset % TN_WORD_BYTES || offset / TN_WORD_BYTES >= 32)
        return TN_ALL_WORDS;
    uint64_t shifted = (uint64_t)words << offset / TN_WORD_BYTES;
    return shifted > TN_ALL_WORDS ? TN_ALL_WORDS : (tn_words)shifted;
}

// The words that the load or store of `value` at `pointer` covers. A call may cover any.
static tn_words words_accessed(const solver *s, const tn_value *pointer, const tn_value *value) {
    if (s->op->callee || words_at(s, pointer, 1) == TN_ALL_WORDS)
        return TN_ALL_WORDS;
    tn_layout layout = tn_type_of(s->escape->function, value).layout;
    uint32_t count = (layout.size + TN_WORD_BYTES - 1) / TN_WORD_BYTES;
    return tn_layout_is_known(layout) && count < 32 ? words_at(s, pointer, (1U << count) - 1)
                                                    : TN_ALL_WORDS;
}

static void put(solver *s, uint32_t holder, uint32_t held, tn_words words) {
    tn_words *place = tn_place_in(s->escape, holder, held);
    s->changed |= (words & ~*place) != 0;
    *place |= words;
    add(s, tn_contents(s->escape, holder), held);
}

// ---- What can happen to objects

static void worsen(solver *s, uint32_t number, tn_fate fate, const tn_op *cause) {
    tn_object *object = &s->escape->objects.items[number];
    if (object->fate >= fate)
        return;
    object->fate = (uint8_t)fate;
    object->cause = cause;
    s->changed = true;
    add(s, tn_contents(s->escape, number), TN_OBJECT_OUTSIDE);
}

static void let_escape(solver *s, const uint64_t *set) {
    TN_MEMBERS (object, s->escape, set)
        worsen(s, object, TN_FATE_ESCAPES, s->op);
}

static void give_to_caller(solver *s, const uint64_t *set) {
    TN_MEMBERS (object, s->escape, set)
        if (s->escape->objects.items[object].allocation)
            worsen(s, object, TN_FATE_REACHES_CALLER, s->op);
}

static void store(solver *s, const uint64_t *stored, const uint64_t *into, tn_words words) {
    s->budget -= (int64_t)size_of(s, into) * (1 + size_of(s, stored));
    TN_MEMBERS (object, s->escape, into) {
        tn_object *holder = &s->escape->objects.items[object];
        s->changed |= !holder->is_stored_to && names_object(s, stored);
        holder->is_stored_to |= names_object(s, stored);
        TN_MEMBERS (held, s->escape, stored)
            if (object >= TN_FIRST_OBJECT)
                put(s, object, held, words);
        if (holder->fate == TN_FATE_ESCAPES)
            let_escape(s, stored);
        else if (!holder->allocation)
            give_to_caller(s, stored);
    }
}

static void store_unknown(solver *s, const uint64_t *into) {
    TN_MEMBERS (object, s->escape, into)
        add(s, tn_contents(s->escape, object), TN_OBJECT_OUTSIDE);
}

// Storage that was not made to be counted has a destructor that nothing describes.
static void count(solver *s, const uint64_t *set) {
    TN_MEMBERS (number, s->escape, set) {
        tn_object *object = &s->escape->objects.items[number];
        object->is_counted = true;
        object->counting_call = tn_op_is_count(s->op) ? object->counting_call : s->op;
        if (object->allocation && !object->allocator->owned)
            worsen(s, number, TN_FATE_ESCAPES, s->op);
    }
}

static void let_free(solver *s, const uint64_t *set, bool is_in_callee) {
    TN_MEMBERS (number, s->escape, set) {
        tn_object *object = &s->escape->objects.items[number];
        object->is_freed = true;
        object->freeing_call = is_in_callee ? s->op : object->freeing_call;
        if (object->allocation && (object->allocation->role != object->allocator ||
                                   !tn_families_agree(object->allocation, s->op)))
            worsen(s, number, TN_FATE_ESCAPES, s->op);
    }
}

static void expect_alignment(solver *s, const uint64_t *set, uint32_t align) {
    TN_MEMBERS (number, s->escape, set)
        s->escape->objects.items[number].align =
            TN_MAX(s->escape->objects.items[number].align, align);
}

// A pointer to the object may be read from memory as a number, which is not followed.
static void pun(solver *s, uint32_t number) {
    tn_object *object = &s->escape->objects.items[number];
    object->is_punned = true;
    if (object->allocation && !object->allocator->counting->has_typed_pointers)
        worsen(s, number, TN_FATE_ESCAPES, s->op);
}

static void read_as_number(solver *s, const uint64_t *holders, tn_words words) {
    const tn_escape *escape = s->escape;
    TN_MEMBERS (number, escape, holders) {
        tn_object *holder = &escape->objects.items[number];
        const tn_op *maker = holder->allocation;
        holder->numeric_words |= words;
        s->budget -= size_of(s, tn_contents(escape, number));
        TN_MEMBERS (held, escape, tn_contents(escape, number))
            if (*tn_place_in(escape, number, held) & words &&
                !(maker && held == holder->data && held != number))
                pun(s, held);
        // A slot's count is not the one that the program expects.
        bool is_header = maker && holder->allocator->storage.is_sized && holder->allocator->owned &&
                         maker != holder[-1].allocation;
        if (is_header && words != TN_ALL_WORDS &&
            words >> tn_header_find(&holder->allocator->shape, TN_WORD_COUNT) & 1)
            worsen(s, number, TN_FATE_ESCAPES, s->op);
    }
}

// The difference of two pointers is a length only if they point into one object.
static void measure(solver *s, const uint64_t *set) {
    if (size_of(s, set) - tn_set_has(set, TN_OBJECT_NULL) > 1)
        let_escape(s, set);
    TN_MEMBERS (number, s->escape, set)
        s->escape->objects.items[number].is_measured = true;
}

// What an object holds shares its fate. The caller sees no local object, and so would lose sight of
// a parameter that is put in one.
static void spread_fates(solver *s) {
    const tn_escape *escape = s->escape;
    for (uint32_t number = TN_FIRST_OBJECT; number < escape->objects.count; number++) {
        const tn_object *holder = &escape->objects.items[number];
        if (holder->fate == TN_FATE_LOCAL)
            continue;
        s->budget -= size_of(s, tn_contents(escape, number));
        TN_MEMBERS (held, escape, tn_contents(escape, number))
            worsen(s, held, escape->objects.items[held].allocation ? holder->fate : TN_FATE_ESCAPES,
                   holder->cause);
    }
}

// ---- Calls

// `data` is set for a destructor, whose first parameter points to that object and others to none.
static void find_level(solver *s, uint32_t data, uint32_t parameter, uint32_t level,
                       tn_object_set out) {
    const tn_escape *escape = s->escape;
    memset(out, 0, escape->words * sizeof *out);
    if (data == TN_NONE)
        memcpy(out, targets(s, tn_op_input(s->op, parameter)), escape->words * sizeof *out);
    else if (parameter == 0)
        out[data / 64] = 1ULL << data % 64;
    for (uint32_t i = 0; i < level; i++) {
        uint64_t held[MAX_WORDS] = {0};
        s->budget -= size_of(s, out);
        add_contents(escape, held, out);
        memcpy(out, held, escape->words * sizeof *out);
    }
    if (level == TN_LEVELS - 1)
        tn_set_close(escape, out);
    s->budget -= size_of(s, out);
}

static void apply_summary(solver *s, const tn_escape_summary *summary, uint32_t data) {
    const tn_op *call = s->op;
    TN_EACH (fact, summary->facts) {
        uint64_t set[MAX_WORDS], other[MAX_WORDS];
        find_level(s, data, fact->parameter, fact->level, set);
        switch (fact->kind) {
        case TN_FACT_ESCAPES: let_escape(s, set); break;
        case TN_FACT_COUNTED: count(s, set); break;
        case TN_FACT_FREED: let_free(s, set, true); break;
        case TN_FACT_WRITTEN: store_unknown(s, set); break;
        case TN_FACT_MEASURED: measure(s, set); break;
        case TN_FACT_ALIGNED: expect_alignment(s, set, fact->align); break;
        case TN_FACT_PUNNED:
            TN_MEMBERS (object, s->escape, set)
                pun(s, object);
            break;
        case TN_FACT_NUMERIC:
            read_as_number(s, set,
                           fact->level || data != TN_NONE
                               ? TN_ALL_WORDS
                               : words_at(s, tn_op_input(call, fact->parameter), fact->words));
            break;
        case TN_FACT_RETURNED:
            for (uint32_t i = 0; i < call->result_count && data == TN_NONE; i++)
                add_all(s, targets(s, &call->results[i]), set);
            break;
        case TN_FACT_STORED:
            find_level(s, data, fact->other_parameter, fact->other_level, other);
            store(s, set, other,
                  fact->other_level || data != TN_NONE
                      ? TN_ALL_WORDS
                      : words_at(s, tn_op_input(call, fact->other_parameter), fact->words));
            break;
        }
    }
}

static void apply_results(solver *s, const tn_results_summary *summary) {
    const tn_escape *escape = s->escape;
    const tn_op *call = s->op;
    uint32_t header = TN_FIRST_OBJECT;
    while (header < escape->objects.count && escape->objects.items[header].allocation != call)
        header++;
    s->budget -= header;
    for (uint32_t i = 0; header < escape->objects.count && i < summary->facts.count; i++) {
        const tn_pointer_fact *fact = &summary->facts.items[i];
        uint64_t set[MAX_WORDS] = {0}, other[MAX_WORDS];
        set[(header + fact->level) / 64] = 1ULL << (header + fact->level) % 64;
        if (fact->kind == TN_FACT_RETURNED) {
            if (call->result_count)
                add_all(s, targets(s, call->results), set);
            continue;
        }
        find_level(s, TN_NONE, fact->other_parameter, fact->other_level, other);
        store(s, set, other,
              fact->other_level
                  ? TN_ALL_WORDS
                  : words_at(s, tn_op_input(call, fact->other_parameter), fact->words));
    }
}

// ---- Operations

static void flow_to_results(solver *s, const uint64_t *set) {
    for (uint32_t i = 0; i < s->op->result_count; i++)
        add_all(s, targets(s, &s->op->results[i]), set);
}

static void make_unknown(solver *s, const tn_value *values, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        add(s, targets(s, &values[i]), TN_OBJECT_OUTSIDE);
}

static void let_operands_escape(solver *s) {
    for (uint32_t i = 0; i < s->op->operand_count; i++)
        if (s->op->operands[i].mode != TN_MODE_DEBUG)
            let_escape(s, targets(s, tn_op_input(s->op, i)));
}

// The last of `values` take the operands that end at `end`, and any others come from elsewhere.
static void pass_on(solver *s, uint32_t end, const tn_value *values, uint32_t count,
                    uint32_t passed) {
    passed = TN_MIN(passed, TN_MIN(count, end));
    make_unknown(s, values, count - passed);
    for (uint32_t i = 1; i <= passed; i++)
        add_all(s, targets(s, &values[count - i]), targets(s, tn_op_input(s->op, end - i)));
}

static void pass_to_region(solver *s, const tn_region *region, uint32_t passed) {
    pass_on(s, s->op->operand_count, region->first->arguments, region->first->argument_count,
            passed);
}

static void visit_branch(solver *s) {
    const tn_op *op = s->op;
    uint32_t end = op->operand_count;
    for (uint32_t i = op->label_count; i-- > 0;) {
        const tn_block *target = op->labels[i].value->block;
        if (target->argument_count > end || op->labels[i].mode & TN_EDGE_FORWARDS) {
            let_operands_escape(s);
            make_unknown(s, target->arguments, target->argument_count);
            continue;
        }
        pass_on(s, end, target->arguments, target->argument_count, target->argument_count);
        end -= target->argument_count;
    }
}

static void visit_yield(solver *s) {
    const tn_region *region = s->op->block->region;
    const tn_op *owner = region->owner;
    bool ends_body = owner->kind == TN_KIND_WHILE && region != owner->regions;
    if (ends_body) {
        pass_to_region(s, owner->regions, owner->operand_count);
        return;
    }
    pass_on(s, s->op->operand_count, owner->results, owner->result_count, owner->result_count);
    if (owner->kind != TN_KIND_CHOICE)
        pass_to_region(s, region->next ? region->next : region, owner->result_count);
}

static void visit_structured(solver *s) {
    const tn_op *op = s->op;
    if (op->kind == TN_KIND_WHILE) {
        pass_to_region(s, op->regions, op->operand_count);
    } else if (op->kind == TN_KIND_FOR) {
        pass_to_region(s, op->regions, op->result_count);
        pass_on(s, op->operand_count, op->results, op->result_count, op->result_count);
    }
}

// An offset points where its base does. Only from null or a constant can an index lead elsewhere.
static void visit_pure(solver *s) {
    const tn_op *op = s->op;
    const tn_use *first = op->operands;
    bool is_offset = op->operand_count && tn_use_is_view(first) &&
                     first->value->kind != TN_VALUE_CONSTANT &&
                     !tn_set_has(targets(s, first->value), TN_OBJECT_NULL);
    if (!op->operand_count && op->results->flags & TN_VALUE_NULL)
        add(s, targets(s, op->results), TN_OBJECT_NULL);
    else if (!op->operand_count)
        make_unknown(s, op->results, op->result_count);
    for (const tn_use *use = first; use < first + op->operand_count; use++) {
        if (use->access == TN_ACCESS_TOUCH)
            make_unknown(s, op->results, op->result_count);
        else if (tn_routes_of(use) & (is_offset ? TN_TO_VIEW : TN_TO_VALUES))
            flow_to_results(s, targets(s, use->value));
    }
}

// A number that is only stored again may be a pointer on its way to other memory.
static bool is_used_as_number(const tn_function *function, const tn_value *value) {
    const tn_use *use = value->uses;
    while (use && (use->access == TN_ACCESS_STORED || use->mode == TN_MODE_DEBUG))
        use = use->next;
    return use && tn_type_of(function, value).has_numbers;
}

// A header's data pointer is only ever read as a pointer.
static void visit_read(solver *s, const tn_value *pointer) {
    const tn_escape *escape = s->escape;
    const tn_op *op = s->op;
    uint64_t held[MAX_WORDS] = {0};
    add_contents(escape, held, targets(s, pointer));
    if (op->effects & TN_EFFECT_OBSERVE)
        let_escape(s, targets(s, pointer));
    if (op->result_count != 1 || !names_object(s, held)) {
        flow_to_results(s, held);
        return;
    }
    tn_words words = words_accessed(s, pointer, op->results);
    tn_object_set result = targets(s, op->results);
    if (is_used_as_number(escape->function, op->results))
        read_as_number(s, targets(s, pointer), words);
    TN_MEMBERS (number, escape, targets(s, pointer)) {
        const tn_object *holder = &escape->objects.items[number];
        s->budget -= size_of(s, tn_contents(escape, number));
        TN_MEMBERS (member, escape, tn_contents(escape, number)) {
            if (tn_set_has(result, member))
                continue;
            bool is_there = member < TN_FIRST_OBJECT || !holder->allocation ||
                            *tn_place_in(escape, number, member) & words;
            if (is_there && holder->allocation && member == holder->data && member != number &&
                !holder->is_stored_to)
                is_there = !tn_type_of(escape->function, op->results).is_numeric;
            add(s, result, is_there ? member : TN_OBJECT_OUTSIDE);
        }
    }
}

static void visit_write(solver *s, const tn_value *pointer) {
    const uint64_t *into = targets(s, pointer);
    const tn_op *op = s->op;
    bool is_explained = false;
    for (const tn_use *use = op->operands; use < op->operands + op->operand_count; use++) {
        uint64_t held[MAX_WORDS] = {0};
        if (use->access == TN_ACCESS_SOURCE)
            add_contents(s->escape, held, targets(s, use->value));
        else if (use->access != TN_ACCESS_STORED)
            continue;
        if (use->access == TN_ACCESS_SOURCE)
            store(s, held, into, TN_ALL_WORDS);
        else
            store(s, targets(s, use->value), into,
                  !names_object(s, targets(s, use->value))
                      ? TN_ALL_WORDS
                      : words_accessed(s, pointer, use->value));
        is_explained = true;
    }
    if (!is_explained)
        store_unknown(s, into);
}

static bool writes(const tn_op *op) {
    for (uint32_t i = 0; i < op->operand_count; i++)
        if (op->operands[i].access == TN_ACCESS_WRITE)
            return true;
    return false;
}

static void visit_use(solver *s, const tn_use *use) {
    const uint64_t *set = targets(s, use->value);
    uint64_t held[MAX_WORDS] = {0};
    switch ((tn_access)use->access) {
    case TN_ACCESS_VIEW:
    case TN_ACCESS_NAME: flow_to_results(s, set); break;
    case TN_ACCESS_READ: visit_read(s, use->value); break;
    case TN_ACCESS_WRITE: visit_write(s, use->value); break;
    case TN_ACCESS_SOURCE:
    case TN_ACCESS_STORED:
        if (!writes(s->op))
            let_escape(s, set);
        break;
    case TN_ACCESS_TOUCH:
    case TN_ACCESS_DEEP:
        if (!s->op->storage.is_shallow)
            add_contents(s->escape, held, set);
        let_escape(s, held);
        store_unknown(s, set);
        if (s->op->kind == TN_KIND_CALL)
            expect_alignment(s, set, TN_MAX_UNSEEN_ALIGN);
        // That a callee keeps no copy of a pointer does not stop it from freeing the storage.
        if (use->access == TN_ACCESS_TOUCH && use->mode != TN_MODE_BORROW &&
            tn_op_effects(s->op) & TN_EFFECT_RELEASE)
            let_free(s, set, true);
        break;
    case TN_ACCESS_FREE: let_free(s, set, false); break;
    case TN_ACCESS_BEGIN:
    case TN_ACCESS_END: break;
    case TN_ACCESS_ANY:
    case TN_ACCESS_PIN:
    case TN_ACCESS_PRIVATE:
        if (tn_routes_of(use) & TN_TO_UNKNOWN)
            let_escape(s, set);
        break;
    }
}

// What a destructor does is taken to happen where the object is made, since order does not matter.
static void visit_destructor(solver *s) {
    tn_allocation allocation;
    uint32_t header = tn_set_next(s->escape, targets(s, s->op->results), TN_FIRST_OBJECT);
    if (tn_decode_allocation(s->op, &allocation) && allocation.destructor)
        apply_summary(s, allocation.destructor->escapes, s->escape->objects.items[header].data);
}

// The data may move, but is still the same object.
static void visit_resize(solver *s) {
    const tn_value *header = tn_op_input(s->op, 0);
    uint64_t data[MAX_WORDS] = {0};
    add_contents(s->escape, data, targets(s, header));
    flow_to_results(s, data);
    TN_MEMBERS (object, s->escape, targets(s, header))
        s->escape->objects.items[object].is_resized = true;
}

// Only the results of a load or of an allocation are known in full.
static void visit_other(solver *s) {
    const tn_op *op = s->op;
    const tn_escape_summary *summary = tn_op_escape_summary(op);
    bool is_read = op->operand_count && op->operands->access == TN_ACCESS_READ;
    bool is_object = op->result_count && tn_op_makes_storage(op) &&
                     tn_set_next(s->escape, targets(s, op->results), TN_FIRST_OBJECT) != TN_NONE;
    if (!is_read && !is_object)
        make_unknown(s, op->results, op->result_count);
    for (uint32_t i = 0; i < op->label_count; i++)
        make_unknown(s, op->labels[i].value->block->arguments,
                     op->labels[i].value->block->argument_count);
    for (const tn_region *region = op->regions; region; region = region->next)
        if (region->first)
            make_unknown(s, region->first->arguments, region->first->argument_count);
    if (summary)
        apply_summary(s, summary, TN_NONE);
    if (s->escape->has_results && tn_op_results(op))
        apply_results(s, tn_op_results(op));
    if (is_object && op->storage.is_sized && op->role->shape.destructor_operand != TN_NONE)
        visit_destructor(s);
    for (uint32_t i = summary ? summary->parameter_count : 0; i < op->operand_count; i++)
        if (op->operands[i].mode != TN_MODE_DEBUG)
            visit_use(s, &op->operands[i]);
}

static void visit(solver *s, const tn_op *op) {
    const tn_op *owner = op->block->region->owner;
    s->op = op;
    if (op->kind == TN_KIND_RETAIN || op->kind == TN_KIND_RELEASE) {
        count(s, targets(s, tn_op_input(op, 0)));
        flow_to_results(s, targets(s, tn_op_input(op, 0)));
    } else if (op->storage.resizes) {
        visit_resize(s);
    } else if (op->kind == TN_KIND_BRANCH) {
        visit_branch(s);
    } else if (op->kind == TN_KIND_YIELD && tn_kind_is_structured(owner->kind)) {
        visit_yield(s);
    } else if (tn_kind_is_structured(op->kind)) {
        visit_structured(s);
    } else if (op->kind == TN_KIND_RETURN && owner == op->function->root) {
        for (uint32_t i = 0; i < op->operand_count; i++) {
            add_all(s, s->escape->returned, targets(s, tn_op_input(op, i)));
            give_to_caller(s, targets(s, tn_op_input(op, i)));
        }
    } else if (op->kind == TN_KIND_RETURN || op->kind == TN_KIND_YIELD) {
        let_operands_escape(s);
    } else if (op->gives.is_truth) {
        make_unknown(s, op->results, op->result_count);
    } else if (tn_op_is_pure(op) && !tn_op_makes_storage(op)) {
        visit_pure(s);
    } else {
        visit_other(s);
    }
}

// ---- The objects, and what is known at the start

// A destructor is given all that its object holds, so it must have a summary.
static bool is_understood(const tn_op *op) {
    tn_allocation allocation;
    if (!op->storage.is_sized)
        return tn_op_allocates(op) && !op->results->owned;
    if (tn_copies_data(&op->role->shape)) // It holds what another did.
        return false;
    if (!tn_decode_allocation(op, &allocation))
        return !op->results->owned && tn_op_allocates(op);
    const tn_function *destructor = allocation.destructor;
    return !allocation.has_destructor ||
           (destructor && destructor->traits.is_equivalent && destructor->escapes &&
            !destructor->escapes->may_call_back);
}

static tn_status add_allocations(tn_escape *escape, tn_arena *arena, bool on_stack) {
    for (tn_op *op = escape->function->root; (op = tn_walk_next(op));) {
        uint32_t number = escape->objects.count;
        if (number + 2 > TN_MAX_OBJECTS)
            break;
        const tn_results_summary *results = escape->has_results ? tn_op_results(op) : NULL;
        if ((op->storage.place == TN_ON_STACK) != on_stack ||
            !(results || (tn_op_makes_storage(op) && is_understood(op))))
            continue;
        const tn_role *allocator = results ? results->allocator : op->role;
        bool is_apart = (results || op->storage.is_sized) &&
                        tn_header_find(&allocator->shape, TN_WORD_DATA) != TN_NONE;
        for (int part = 0; part <= is_apart; part++)
            TN_PUSH(arena, escape->objects, (tn_object){op, allocator, .data = number + is_apart});
    }
    return TN_OK;
}

static tn_status find_objects(tn_escape *escape, tn_arena *arena) {
    const tn_function *function = escape->function;
    const tn_block *entry = function->root->regions->first;
    for (int i = 0; i < TN_FIRST_OBJECT; i++)
        TN_PUSH(arena, escape->objects, (tn_object){.fate = TN_FATE_ESCAPES});
    for (uint32_t i = 0, found = 0; i < entry->argument_count; i++) {
        tn_type_kind kind = tn_type_of(function, &entry->arguments[i]).kind;
        if ((kind != TN_TYPE_POINTER && kind != TN_TYPE_OTHER) || found++ >= MAX_POINTER_PARAMETERS)
            continue;
        for (uint32_t level = 0; level < TN_LEVELS; level++)
            TN_PUSH(arena, escape->objects, (tn_object){.parameter = i, .level = level});
    }
    TN_TRY(add_allocations(escape, arena, false));
    return add_allocations(escape, arena, true);
}

static void seed_objects(solver *s) {
    const tn_escape *escape = s->escape;
    const tn_block *entry = escape->function->root->regions->first;
    for (uint32_t number = 0; number < escape->objects.count; number++) {
        const tn_object *object = &escape->objects.items[number];
        tn_object_set held = tn_contents(escape, number);
        if (number < TN_FIRST_OBJECT) {
            add(s, held, TN_OBJECT_OUTSIDE);
        } else if (!object->allocation) {
            add(s, held, number + (object->level + 1 < TN_LEVELS));
            if (object->level == 0)
                add(s, targets(s, &entry->arguments[object->parameter]), number);
        } else if (object->allocation != object[-1].allocation) {
            if (tn_op_makes_storage(object->allocation))
                add(s, targets(s, object->allocation->results), number);
            if (object->data != number)
                put(s, number, object->data,
                    1U << tn_header_find(&object->allocator->shape, TN_WORD_DATA));
        }
    }
    for (uint32_t i = 0; i < entry->argument_count; i++)
        if (tn_set_next(escape, targets(s, &entry->arguments[i]), 0) == TN_NONE)
            make_unknown(s, &entry->arguments[i], 1);
}

// An unknown operation may run its regions later or on another thread, and text that is in no use
// list may name a pinned value.
static void visit_operands(solver *s, const tn_op *op) {
    const tn_region *region = tn_flow_region(op->block);
    s->op = op;
    for (const tn_use *use = op->operands; use < op->operands + op->operand_count; use++) {
        const tn_value *value = use->value;
        if (value->kind == TN_VALUE_CONSTANT)
            add(s, targets(s, value),
                value->flags & TN_VALUE_NULL ? TN_OBJECT_NULL : TN_OBJECT_OUTSIDE);
        else if (op->exit.tail == TN_TAIL_REQUIRED ||
                 (tn_value_block(value)->region != op->block->region &&
                  tn_flow_region(tn_value_block(value)) != region))
            let_escape(s, targets(s, value));
        if (op->storage.align_log > 3)
            expect_alignment(s, targets(s, value), 1U << op->storage.align_log);
    }
}

static void visit_pinned(solver *s, const tn_value *values, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (values[i].flags & TN_VALUE_PINNED)
            let_escape(s, targets(s, &values[i]));
}

static void visit_all(solver *s) {
    for (const tn_op *op = s->escape->function->root; s->budget > 0 && (op = tn_walk_next(op));) {
        visit_operands(s, op);
        visit(s, op);
        visit_pinned(s, op->results, op->result_count);
        if (!op->previous)
            visit_pinned(s, op->block->arguments, op->block->argument_count);
    }
    spread_fates(s);
}

static tn_status visit_addresses(solver *s, tn_arena *arena) {
    tn_arena_mark mark = tn_arena_save(arena);
    tn_address_uses uses = {0};
    TN_TRY(tn_find_address_uses(s->escape, arena, &uses));
    TN_EACH (use, uses) {
        s->op = use->op;
        if (use->kind == TN_ADDRESS_LEAKS)
            let_escape(s, targets(s, use->value));
        else if (use->kind == TN_ADDRESS_MEASURED)
            measure(s, targets(s, use->value));
        else
            expect_alignment(s, targets(s, use->value), use->align);
    }
    tn_arena_rewind(arena, mark);
    return TN_OK;
}

static tn_status solve(tn_arena *arena, tn_escape *out) {
    const tn_function *function = out->function;
    TN_TRY(find_objects(out, arena));
    out->words = (out->objects.count + 63) / 64;
    TN_NEW(arena, out->targets, (size_t)function->value_count * out->words);
    TN_NEW(arena, out->contents, (size_t)out->objects.count * out->words);
    TN_NEW(arena, out->places, (size_t)out->objects.count * out->objects.count);
    TN_NEW(arena, out->returned, out->words);
    solver s = {out, .budget = (int64_t)STEPS_PER_OPERATION * function->op_count};
    seed_objects(&s);
    for (int round = 0; s.changed && round < MAX_ROUNDS; round++) {
        s.changed = false;
        visit_all(&s);
        if (!s.changed)
            TN_TRY(visit_addresses(&s, arena));
    }
    out->objects.count = s.changed || s.budget <= 0 ? 0 : out->objects.count;
    return TN_OK;
}

tn_status tn_escape_find(const tn_function *function, tn_arena *arena, tn_escape *out) {
    *out = (tn_escape){function};
    return solve(arena, out);
}

tn_status tn_escape_find_with_results(const tn_function *function, tn_arena *arena,
                                      tn_escape *out) {
    *out = (tn_escape){function, .has_results = true};
    return solve(arena, out);
}
