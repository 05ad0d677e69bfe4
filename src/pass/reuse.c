// The reuse pass: a loop that releases an object and then allocates one of the same size keeps the
// object. That spares a large object its trip to the operating system and back.
//
//     release %old                 if (count of %old == 1) spare = %old; else release %old
//     ...                    =>    ...
//     %new = allocate(%n)          %new = size of spare == %n ? spare : (release spare,
//     allocate(%n))
//
// Why it is sound. A count of one shows that the release would free the object, and the escape
// analysis shows that the object has the header and the alignment that the allocator would give. No
// destructor is skipped. The spare object is released before anything else that may allocate and
// before the function is left, so the heap's peak is the same and nothing leaks.
//
// What it costs. The escape analysis of a function that allocates in a loop, and one search from
// each of a bounded number of releases.
#include "analysis/escape/points_to.h"
#include "analysis/loops.h"
#include "pass/pass.h"

enum { MAX_RELEASES = 16, MAX_STOPS = 16, NO_SIZE = -1 };

typedef struct reuser {
    tn_pass *pass;
    tn_arena *arena;
    tn_flow flow;
    tn_loops loops;
    tn_escape escape;
    const tn_op *model; // An allocation like all those whose objects are kept.
    uint32_t align;
    tn_ops releases;
    bool *is_stop; // By position: the spare object must be dealt with before this operation.
    tn_value *spare, *spare_size; // Slots.
} reuser;

static bool is_reusable(const tn_op *op, uint32_t *align) {
    tn_allocation allocation;
    if (!op->storage.is_sized || !op->results->owned || !op->role->counting->finalizers_hidden ||
        !tn_decode_allocation(op, &allocation))
        return false;
    *align = allocation.align;
    return allocation.is_raw && op->role->shape.destructor_operand == TN_NONE &&
           tn_header_find(&op->role->shape, TN_WORD_SIZE) != TN_NONE && *align != TN_NONE;
}

static bool is_like_model(const reuser *r, const tn_op *op) {
    uint32_t align;
    return op->role == r->model->role && is_reusable(op, &align) && align == r->align;
}

static uint32_t depth_of(const reuser *r, const tn_op *op) {
    return tn_flow_has(&r->flow, op) ? r->loops.depth[r->flow.node_at[op->index]] : 0;
}

// A stack slot that is released has a count above one, or the runtime would free it.
static bool may_keep(const reuser *r, const tn_op *release) {
    bool sees_block = false;
    if (release->kind != TN_KIND_RELEASE || release->amount != 1 || release->result_count ||
        !depth_of(r, release) || release->count.is_precise || !tn_can_guard(release) ||
        tn_type_of(release->function, tn_op_input(release, 0)).kind != TN_TYPE_POINTER)
        return false;
    TN_MEMBERS (object, &r->escape, tn_targets(&r->escape, tn_op_input(release, 0))) {
        const tn_op *maker = r->escape.objects.items[object].allocation;
        if (object == TN_OBJECT_NULL || (maker && maker->storage.place == TN_ON_STACK))
            continue;
        if (!maker || !is_like_model(r, maker))
            return false;
        sees_block = true;
    }
    return sees_block;
}

// Only what a model describes as working on given storage, or as having no effect, is known not to
// allocate.
static bool may_allocate_or_leave(const tn_op *op) {
    if (op->kind == TN_KIND_RETURN || op->storage.place == TN_ON_HEAP || op->storage.is_sized ||
        op->exit.tail == TN_TAIL_REQUIRED)
        return true;
    if (tn_op_is_count(op) || (!op->effects && !(op->result_count && op->results->owned)))
        return false;
    return op->kind != TN_KIND_PLAIN || op->effects != TN_EFFECT_USE || !op->operand_count ||
           !tn_access_is_exact(op->operands->access);
}

// Finds the operations that an object which `release` has kept can get to first.
static tn_status find_stops(const reuser *r, const tn_op *release, tn_ops *out) {
    const tn_flow *flow = &r->flow;
    tn_indices work = {0};
    bool *is_reached;
    TN_NEW(r->arena, is_reached, flow->nodes.count);
    TN_PUSH(r->arena, work, release->index + 1);
    while (work.count && out->count <= MAX_STOPS) {
        uint32_t position = TN_POP(work), node = flow->node_at[position - 1];
        uint32_t end = flow->nodes.items[node].end;
        while (position < end && !may_allocate_or_leave(flow->ops[position]))
            position++;
        if (position < end) {
            TN_PUSH(r->arena, *out, flow->ops[position]);
            continue;
        }
        TN_ROW (e, flow->out, node) {
            uint32_t next = flow->edges.items[*e].to;
            if (!is_reached[next])
                TN_PUSH(r->arena, work, flow->nodes.items[next].first + 1);
            is_reached[next] = true;
        }
    }
    return TN_OK;
}

static tn_status consider(reuser *r, tn_op *release) {
    tn_ops stops = {0};
    bool is_taken_again = false, has_places = true;
    TN_TRY(find_stops(r, release, &stops));
    TN_EACH (stop, stops) {
        is_taken_again |= is_like_model(r, *stop) && tn_can_guard(*stop) && depth_of(r, *stop);
        has_places &= !((*stop)->flags & TN_OP_LEADS);
    }
    if (!is_taken_again || !has_places || stops.count > MAX_STOPS)
        return TN_OK;
    TN_PUSH(r->arena, r->releases, release);
    TN_EACH (stop, stops)
        r->is_stop[(*stop)->index] = true;
    return TN_OK;
}

// ---- The edits

static tn_status load_word(tn_place place, tn_type_kind kind, tn_value *address, tn_value **out) {
    return tn_build_load(place, tn_word_type(kind), address, out);
}

static tn_status set_spare(const reuser *r, tn_place place, tn_value *object, tn_value *size) {
    TN_TRY(tn_build_store(place, tn_word_type(TN_TYPE_POINTER), object, r->spare));
    return tn_build_store(place, tn_word_type(TN_TYPE_INTEGER), size, r->spare_size);
}

static tn_status clear_spare(const reuser *r, tn_place place) {
    tn_value *null, *no_size;
    TN_TRY(tn_constant_null(r->pass->function, &null));
    TN_TRY(tn_constant_integer(r->pass->function, NO_SIZE, &no_size));
    return set_spare(r, place, null, no_size);
}

static tn_status release_spare(const reuser *r, tn_op *before) {
    tn_place place = tn_before(before);
    tn_value *object, *is_null;
    tn_op *release;
    TN_TRY(load_word(place, TN_TYPE_POINTER, r->spare, &object));
    TN_TRY(clear_spare(r, place));
    TN_TRY(tn_build_compute(place, TN_IS_SAME, object, NULL, 0, &is_null));
    TN_TRY(tn_build_count(place, r->releases.items[0], object, &release));
    return tn_edit_guard(release, is_null, NULL, &place);
}

static tn_status word_of(const reuser *r, tn_place place, tn_value *object, tn_header_word word,
                         tn_value **out) {
    uint32_t number = tn_header_find(&r->model->role->shape, word);
    return tn_build_offset(place, object, number * TN_WORD_BYTES, out);
}

static tn_status keep_object(const reuser *r, tn_op *release) {
    tn_value *object = tn_op_input(release, 0), *is_null, *address, *count, *is_last, *zero, *size;
    tn_place place = tn_before(release);
    TN_TRY(tn_constant_integer(r->pass->function, 0, &zero));
    TN_TRY(tn_build_compute(place, TN_IS_SAME, object, NULL, 0, &is_null));
    TN_TRY(word_of(r, place, object, TN_WORD_COUNT, &address));
    TN_TRY(tn_build_load_count(place, address, &count));
    TN_TRY(tn_build_compute(place, TN_IS_EQUAL, count, NULL, 1, &is_last));
    TN_TRY(tn_edit_guard(count->op, is_null, zero, &place));
    TN_TRY(tn_edit_guard(release, is_last, NULL, &place));
    TN_TRY(release_spare(r, place.before));
    place = tn_before(place.before);
    TN_TRY(word_of(r, place, object, TN_WORD_SIZE, &address));
    TN_TRY(load_word(place, TN_TYPE_INTEGER, address, &size));
    return set_spare(r, place, object, size);
}

// Accesses to the old object and to the new must not change places, whatever their types say.
static tn_status take_object(const reuser *r, tn_op *allocation) {
    tn_value *wanted = tn_op_input(allocation, allocation->role->shape.size_operand);
    tn_value *object, *size, *fits;
    tn_place place = tn_before(allocation);
    TN_TRY(load_word(place, TN_TYPE_POINTER, r->spare, &object));
    TN_TRY(load_word(place, TN_TYPE_INTEGER, r->spare_size, &size));
    TN_TRY(tn_build_compute(place, TN_IS_EQUAL, size, wanted, 0, &fits));
    TN_TRY(tn_edit_guard(allocation, fits, object, &place));
    TN_TRY(TN_BUILD_CALL(place, TN_CALL_BARRIER, object));
    r->pass->counters[TN_ALLOCATIONS_REUSING]++;
    TN_TRY(TN_REMARK(r->pass, TN_REASON_REUSED, allocation));
    return clear_spare(r, place);
}

static tn_status rewrite(reuser *r) {
    tn_op *first = r->flow.region->first->first;
    tn_layout word = tn_word_type(TN_TYPE_POINTER).layout;
    TN_TRY(tn_build_slot(tn_before(first), NULL, word, &r->spare));
    TN_TRY(tn_build_slot(tn_before(first), NULL, word, &r->spare_size));
    TN_TRY(clear_spare(r, tn_before(first)));
    for (uint32_t position = r->flow.position_count; position-- > 0;) {
        tn_op *op = r->flow.ops[position];
        if (!r->is_stop[position])
            continue;
        if (is_like_model(r, op) && tn_can_guard(op))
            TN_TRY(take_object(r, op));
        TN_TRY(release_spare(r, op));
    }
    TN_EACH (release, r->releases)
        TN_TRY(keep_object(r, *release));
    return TN_OK;
}

tn_status tn_run_reuse(tn_pass *pass) {
    tn_function *function = pass->function;
    reuser r = {pass, &pass->scratch};
    if (!function->has.sized_allocations || !(function->has.kinds & 1U << TN_KIND_RELEASE) ||
        function->has.kinds & 1U << TN_KIND_SUSPEND || function->traits.is_unoptimised ||
        function->rigid || function->traits.is_for_size || function->traits.is_watched)
        return TN_OK;
    const tn_op *first = function->root;
    while ((first = tn_walk_next(first)) && !is_reusable(first, &r.align)) {
    }
    if (!first)
        return TN_OK;
    TN_TRY(tn_flow_build(function, function->root->regions, r.arena, &r.flow));
    if (r.flow.doubt)
        return TN_OK;
    TN_TRY(tn_loops_find(&r.flow, &r.loops));
    for (const tn_op *op = first; op && !r.model; op = tn_walk_next(op))
        r.model = depth_of(&r, op) && is_reusable(op, &r.align) ? op : NULL;
    if (!r.model)
        return TN_OK;
    TN_TRY(tn_escape_find(function, r.arena, &r.escape));
    TN_NEW(r.arena, r.is_stop, r.flow.position_count);
    for (uint32_t position = 0, tried = 0;
         r.escape.objects.count && position < r.flow.position_count && tried < MAX_RELEASES;
         position++) {
        if (!r.flow.ops[position] || !may_keep(&r, r.flow.ops[position]))
            continue;
        tried++;
        TN_TRY(consider(&r, r.flow.ops[position]));
    }
    return r.releases.count ? rewrite(&r) : TN_OK;
}
