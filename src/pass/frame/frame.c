// The remat and frame passes: make a coroutine's frame smaller before the compiler splits it.
//
// `remat` chooses, by a minimum cut, which values to recompute after a suspend. `frame` does that
// too, marks the stack allocations whose bytes matter at no suspend, and puts the other allocations
// and values in one buffer, where those whose lives do not meet share bytes. The buffer's address
// escapes, so that the optimiser does not undo this. A coroutine is only rewritten if its frame is
// estimated to shrink.
//
// Why it is sound. Only what a model allows is recomputed, from operands that are the same values
// as before. A value's bytes are its own from its store to its last load. An allocation's are its
// own between any two accesses or, once its address may be known elsewhere, for all of its scope;
// without markers that is the whole function. Nothing is put between a save and its suspend.
//
// What it costs. Linear in the sum of the lives, times the items that are live at once. All walks
// share a budget that is linear in the function's size; past it the coroutine stays as it is.
#include "pass/frame/frame.h"

enum { STEPS_PER_SLOT = 256, FREE_STEPS = 1 << 24 };

// Leaves `f->flow` NULL if the function is no coroutine that can be understood.
static tn_status examine(tn_pass *pass, bool has_buffer, tn_frame *f) {
    tn_function *function = pass->function;
    *f = (tn_frame){
        .pass = pass, .arena = &pass->scratch, .rules = function->module->format->coroutines};
    if (!(function->kinds & 1U << TN_KIND_SUSPEND) || !f->rules)
        return TN_OK;
    TN_TRY(tn_crossing_find(function, f->arena, &f->crossing));
    if (f->crossing.doubt)
        return tn_pass_remark(pass, TN_REMARK_MISSED, tn_op_position(f->crossing.doubt), NULL,
                              "coroutine left alone: its suspends are unclear here");
    if (!f->crossing.suspend_count)
        return TN_OK;
    f->flow = &f->crossing.flow;
    f->coroutine = f->rules->describe(f->crossing.begin, f->crossing.suspend_count);
    f->has_buffer = has_buffer && f->coroutine.takes_buffer;
    f->budget = FREE_STEPS + (int64_t)STEPS_PER_SLOT * f->flow->slot_count;
    TN_NEW(f->arena, f->stamps, f->flow->nodes.count);
    TN_TRY(tn_find_values(f));
    return tn_find_slots(f);
}

// Leaves `best` without ways if nothing does better than marking slots alone.
static tn_status choose_layout(tn_frame *f, tn_frame_plan *best) {
    f->counts_markings = true;
    TN_TRY(tn_estimate(f, NULL, &(tn_items){0}, &best->bytes));
    for (int recomputes = !f->has_buffer; recomputes <= 1; recomputes++) {
        tn_frame_plan layout = {0};
        TN_TRY(tn_choose_ways(f, recomputes, &layout));
        TN_TRY(tn_place_copies(f, &layout));
        TN_TRY(tn_pack(f, &layout));
        if (layout.bytes < best->bytes)
            *best = layout;
    }
    return TN_OK;
}

// A scope that spans a suspend would be cut in two, and the part without its beginning taken for
// dead. Such markers go.
static tn_status keep_off_frame(tn_frame *f, const tn_slot *slot) {
    TN_TRY(tn_edit_keep_off_frame(slot->op));
    TN_EACH (marker, slot->markers)
        if (slot->suspend)
            TN_TRY(tn_edit_erase(*marker));
    return tn_pass_remark(f->pass, TN_REMARK_PASSED, tn_op_position(slot->op), NULL,
                          "allocation kept off the frame: its bytes matter at no suspend");
}

static tn_status run(tn_pass *pass, bool has_buffer) {
    tn_frame f;
    tn_frame_plan layout = {0};
    uint64_t before;
    if (pass->function->is_unoptimised || pass->function->rigid)
        return TN_OK;
    TN_TRY(examine(pass, has_buffer, &f));
    if (!f.flow)
        return TN_OK;
    const char *at = tn_op_position(f.crossing.begin);
    TN_TRY(tn_estimate(&f, NULL, &(tn_items){0}, &before));
    TN_TRY(choose_layout(&f, &layout));
    if (f.budget <= 0)
        return tn_pass_remark(pass, TN_REMARK_MISSED, at, NULL,
                              "coroutine left alone: too much is live at once");
    if (layout.ways)
        TN_TRY(tn_rewrite_frame(&f, &layout));
    TN_EACH (slot, f.slots)
        if (f.has_buffer && f.coroutine.heeds_marks && !slot->is_fixed && !slot->needs_frame &&
            slot->may_be_in_frame)
            TN_TRY(keep_off_frame(&f, slot));
    pass->counters[TN_FRAME_BYTES_SAVED] += before - TN_MIN(before, layout.bytes);
    tn_text message;
    if (layout.bytes >= before)
        return tn_pass_remark(pass, TN_REMARK_MISSED, at, NULL,
                              "frame kept: no smaller layout was found");
    TN_TRY(tn_arena_print(pass->keep, &message, "frame shrunk, by estimate from %llu to %llu bytes",
                          (unsigned long long)before, (unsigned long long)layout.bytes));
    return tn_pass_remark(pass, TN_REMARK_PASSED, at, NULL, message.data);
}

tn_status tn_run_remat(tn_pass *pass) { return run(pass, false); }
tn_status tn_run_frame(tn_pass *pass) { return run(pass, true); }

// ---- The view

static const char *position_of(const tn_op *op) { return op ? tn_op_position(op) : NULL; }

static tn_status add_row(tn_frame *f, const tn_item *item, tn_frame_note row) {
    const tn_value *value = item->slot ? item->slot->op->results : tn_frame_value(f, item->value);
    const tn_op *op = tn_value_op(value);
    row.bytes = item->measure.size;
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
    tn_frame_plan layout = {0};
    tn_frame_note row = {.function = pass->function};
    TN_TRY(examine(pass, true, &f));
    if (!f.flow)
        return TN_OK;
    TN_TRY(tn_estimate(&f, NULL, &items, &row.frame_bytes));
    TN_TRY(choose_layout(&f, &layout));
    bool stays = f.budget <= 0 || pass->function->is_unoptimised || pass->function->rigid;
    row.shrunk_bytes = stays ? row.frame_bytes : layout.bytes;
    uint32_t rows = 0;
    TN_EACH (item, items) {
        row.is_shared = item->offset != rows;
        rows += item->offset == rows;
        TN_TRY(add_row(&f, item, row));
    }
    row.is_shared = false;
    row.bytes = f.coroutine.header + 1 + (f.crossing.suspend_count > 256);
    row.at = tn_op_position(f.crossing.begin);
    TN_PUSH(pass->keep, pass->frame_notes, row);
    return TN_OK;
}
