// The remat and frame passes: make a coroutine's frame smaller before the compiler splits it.
//
// `remat` chooses, by a minimum cut, which values to recompute after a suspend. `frame` does the
// same and three things more. It hoists arithmetic above a suspend if fewer bytes then cross. It
// marks a slot to stay on the stack if the slot's bytes matter at no suspend. It puts other slots
// and values in one buffer, where items whose lives do not meet share bytes:
//
//     %a = call @next()            %a = call @next()
//                                  store %a, %buffer
//     suspend                      suspend
//                                  barrier %buffer       ; or the optimiser would undo all this
//                                  %a2 = load %buffer
//     call @use(%a)                call @use(%a2)
//     %b = call @next()            %b = call @next()
//                                  store %b, %buffer     ; the same bytes
//
// A coroutine is only rewritten if its frame is estimated to shrink.
//
// Why it is sound. Only what a model allows is recomputed, from operands that are the same values
// as before. A value's bytes are its own from its store to its last load, and a slot's throughout
// its life, which slots.c defines. Nothing is put between a save and its suspend, or where the
// frame may be gone.
//
// What it costs. Linear in the sum of the lives, times the items that are live at once. All walks,
// and the memory for what they find, share a budget that is linear in the function's size; past it
// the coroutine stays as it is.
#include "pass/frame/frame.h"

enum { STEPS_PER_POSITION = 256, FREE_STEPS = 1 << 26 };

// Leaves `f->flow` NULL if the function is no coroutine that can be understood.
static tn_status examine(tn_pass *pass, bool moves_bytes, tn_frame *f) {
    tn_function *function = pass->function;
    *f = (tn_frame){
        .pass = pass, .arena = &pass->scratch, .rules = function->module->format->coroutines};
    if (!(function->has.kinds & 1U << TN_KIND_SUSPEND) || !f->rules)
        return TN_OK;
    TN_TRY(tn_crossing_find(function, f->arena, &f->crossing));
    if (f->crossing.doubt)
        return TN_REMARK(pass, TN_REASON_SUSPENDS_UNCLEAR, f->crossing.doubt);
    if (!f->crossing.suspend_count)
        return TN_OK;
    f->coroutine = f->rules->describe(f->crossing.begin, f->crossing.suspend_count);
    if (!f->coroutine.has_sizes)
        return TN_REMARK(pass, TN_REASON_NO_DATA_LAYOUT, f->crossing.begin);
    f->flow = &f->crossing.flow;
    f->has_buffer = moves_bytes && f->coroutine.takes_buffer;
    f->marks_slots = moves_bytes && f->coroutine.heeds_marks;
    f->budget = FREE_STEPS + (int64_t)STEPS_PER_POSITION * f->flow->position_count;
    TN_TRY(tn_find_paths(f));
    TN_TRY(tn_find_values(f));
    return tn_find_slots(f);
}

// Finds a use or a suspend for which CoroSplit would touch a frame that may be freed. Whether the
// access survives is up to the optimiser, and any edit might change the outcome. So such a
// coroutine is left alone.
static const tn_op *late_reader(const tn_frame *f) {
    TN_EACH (demand, f->uses)
        if (f->is_tail[f->flow->node_at[demand->use->owner->index]])
            return demand->use->owner;
    for (uint32_t node = 0; node < f->flow->nodes.count; node++)
        if (tn_is_window(f, node) && f->freed_at[node] == 0)
            return f->crossing.suspend[node];
    return NULL;
}

// Left to CoroSplit, a hoisted value would be computed after the suspend again.
static bool stores_hoists(const tn_frame *f, const tn_frame_plan *plan) {
    TN_EACH (root, f->hoists)
        if (plan->ways[*root] != TN_STORED)
            return false;
    return true;
}

static tn_status try_plan(tn_frame *f, bool recomputes, tn_frame_plan *best) {
    tn_frame_plan plan = {0};
    TN_TRY(tn_choose_ways(f, recomputes, &plan));
    TN_TRY(tn_place_copies(f, &plan));
    TN_TRY(tn_pack(f, &plan));
    if (plan.bytes < best->bytes && stores_hoists(f, &plan))
        *best = plan;
    return TN_OK;
}

// Of plans with equal frames, takes the one that edits least. In order: marks alone, slots in the
// buffer, values in the buffer too, recomputing, hoisting.
static tn_status choose_plan(tn_frame *f, tn_frame_plan *best) {
    TN_TRY(tn_pack(f, best));
    if (!f->has_buffer)
        return try_plan(f, true, best);
    TN_TRY(try_plan(f, false, best));
    TN_TRY(try_plan(f, true, best));
    const tn_frame unhoisted = *f;
    uint64_t unhoisted_bytes = best->bytes;
    TN_TRY(tn_find_hoists(f));
    if (!f->hoists.count)
        return TN_OK;
    TN_TRY(tn_find_values(f));
    TN_TRY(try_plan(f, true, best));
    if (best->bytes == unhoisted_bytes) {
        f->hoists.count = 0;
        f->facts = unhoisted.facts;
        f->uses = unhoisted.uses;
    }
    return TN_OK;
}

// A doubtful slot is predicted to stay off the frame, but CoroSplit may put it there all the same:
// its scope spans a suspend, or is so long that CoroSplit may give up its search.
static bool has_doubtful_slot(const tn_frame *f, bool can_be_marked) {
    TN_EACH (slot, f->slots)
        if (slot->can_be_marked == can_be_marked && slot->may_be_in_frame && !slot->is_in_frame)
            return true;
    return false;
}

// A doubtful slot without a mark may share a field with a slot that the plan moves to the buffer.
// The field would then stay, and the frame could grow. If so, drops all of the plan but the marks.
static tn_status drop_plan_if_larger(tn_frame *f, tn_frame_plan *plan) {
    uint64_t before, after;
    if (!plan->items.count || !has_doubtful_slot(f, false))
        return TN_OK;
    f->counts_doubtful_slots = true;
    TN_TRY(tn_estimate(f, NULL, &(tn_items){0}, &before));
    TN_TRY(tn_estimate(f, plan, &(tn_items){0}, &after));
    f->counts_doubtful_slots = false;
    if (after <= before)
        return TN_OK;
    *plan = (tn_frame_plan){0};
    return tn_estimate(f, plan, &(tn_items){0}, &plan->bytes);
}

static tn_status run(tn_pass *pass, bool moves_bytes) {
    tn_frame f;
    tn_frame_plan plan = {0};
    uint64_t before;
    if (pass->function->traits.is_unoptimised || pass->function->rigid)
        return TN_OK;
    TN_TRY(examine(pass, moves_bytes, &f));
    if (!f.flow)
        return TN_OK;
    const tn_op *begin = f.crossing.begin, *reader = late_reader(&f);
    if (reader)
        return TN_REMARK(pass, TN_REASON_FRAME_GONE, reader);
    TN_TRY(tn_estimate(&f, NULL, &(tn_items){0}, &before));
    TN_TRY(choose_plan(&f, &plan));
    TN_TRY(drop_plan_if_larger(&f, &plan));
    if (f.budget <= 0)
        return TN_REMARK(pass, TN_REASON_TOO_MUCH_LIVE, begin);
    if (plan.bytes >= before) {
        if (has_doubtful_slot(&f, true))
            return tn_rewrite_frame(&f, &(tn_frame_plan){0});
        return TN_REMARK(pass, TN_REASON_FRAME_SMALLEST, begin);
    }
    TN_TRY(tn_rewrite_frame(&f, &plan));
    pass->counters[TN_FRAME_BYTES_SAVED] += before - plan.bytes;
    return TN_REMARK(pass, TN_REASON_FRAME_SHRUNK, begin, .numbers = {before, plan.bytes});
}

tn_status tn_run_remat(tn_pass *pass) { return run(pass, false); }
tn_status tn_run_frame(tn_pass *pass) { return run(pass, true); }

// ---- The view

static const char *position_of(const tn_op *op) { return op ? tn_op_position(op) : NULL; }

static tn_status add_row(tn_frame *f, const tn_item *item, tn_frame_note row) {
    const tn_value *value = item->slot ? item->slot->op->results : tn_frame_value(f, item->value);
    const tn_op *op = tn_value_op(value);
    row.bytes = item->layout.size;
    row.is_allocation = item->slot != NULL;
    row.at = op ? tn_op_position(op)
             : tn_text_holds(f->flow->function->text, value->name.data)
                 ? value->name.data
                 : f->flow->function->text.data;
    TN_TRY(tn_arena_copy(f->pass->keep, value->name, &row.name));
    for (const tn_use *use = value->uses; use; use = use->next)
        row.variable = use->mode == TN_MODE_DEBUG ? tn_op_position(use->owner) : row.variable;
    const tn_facts *facts = &f->facts[item->kept_for];
    row.suspend =
        position_of(item->slot ? item->slot->suspend : f->crossing.suspend[facts->crossing_node]);
    row.use = position_of(item->slot ? item->slot->later_use : facts->crossing->owner);
    TN_PUSH(f->pass->keep, f->pass->frame_notes, row);
    return TN_OK;
}

tn_status tn_run_frame_view(tn_pass *pass) {
    tn_frame f;
    tn_items items;
    tn_frame_plan plan = {0};
    tn_frame_note row = {.function = pass->function};
    TN_TRY(examine(pass, true, &f));
    if (!f.flow)
        return TN_OK;
    TN_TRY(tn_estimate(&f, NULL, &items, &row.frame_bytes));
    tn_frame planned = f;
    TN_TRY(choose_plan(&planned, &plan));
    TN_TRY(drop_plan_if_larger(&planned, &plan));
    bool stays = planned.budget <= 0 || pass->function->traits.is_unoptimised ||
                 pass->function->rigid || late_reader(&f);
    row.shrunk_bytes = stays ? row.frame_bytes : TN_MIN(plan.bytes, row.frame_bytes);
    tn_slot promise = {.op = f.coroutine.promise};
    if (promise.op)
        TN_TRY(add_row(&f, &(tn_item){tn_slot_layout(promise.op), .slot = &promise}, row));
    uint32_t fields = 0;
    TN_EACH (item, items) {
        row.is_shared = item->offset != fields;
        fields += item->offset == fields;
        TN_TRY(add_row(&f, item, row));
    }
    row.is_shared = false;
    row.bytes = f.coroutine.header + f.coroutine.index_bytes;
    row.at = tn_op_position(f.crossing.begin);
    TN_PUSH(pass->keep, pass->frame_notes, row);
    return TN_OK;
}
