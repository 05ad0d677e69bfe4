// Makes the IR what a layout says.
#include "pass/frame/frame.h"

#include <stdarg.h>
#include <stdio.h>

typedef struct rewriter {
    tn_frame *frame;
    const tn_frame_syntax *syntax;
    tn_value *buffer;
    tn_op *after_begin;
    tn_op **edge_ends;        // By edge, once it is split.
    const tn_item **items_of; // By value.
} rewriter;

static tn_status put(rewriter *r, tn_op *op, tn_site site) {
    const tn_flow *flow = r->frame->flow;
    const tn_node *node = &flow->nodes.items[site.node];
    tn_op *before = site.slot < node->end ? flow->ops[site.slot] : node->stop;
    if (site.edge != TN_NONE && !r->edge_ends[site.edge]) {
        tn_block *block;
        TN_TRY(tn_edge_split(flow->edges.items[site.edge].branch,
                             flow->edges.items[site.edge].successor, &block));
        r->edge_ends[site.edge] = block->last;
    }
    before = site.edge == TN_NONE ? before : r->edge_ends[site.edge];
    op->origin = tn_op_position(before ? before : node->block->region->owner);
    return tn_op_move(op, before ? before->block : node->block, before);
}

static tn_status put_before(tn_op *op, tn_op *before) {
    op->origin = tn_op_position(before);
    return tn_op_move(op, before->block, before);
}

// Reads an operation from one of the format's patterns, in which the names 0 and 1 are `values`.
static tn_status build(rewriter *r, tn_value *const values[2], tn_op **out, const char *pattern,
                       ...) {
    tn_function *function = r->frame->flow->function;
    tn_text text;
    va_list arguments;
    va_start(arguments, pattern);
    tn_status status = tn_arena_print_list(function->arena, &text, pattern, arguments);
    va_end(arguments);
    TN_TRY(status);
    return r->frame->format->read_op(function, text, values, 2, &r->frame->pass->error, out);
}

static tn_status put_barrier(rewriter *r, tn_op *before) {
    tn_op *barrier;
    TN_TRY(build(r, (tn_value *[2]){r->buffer}, &barrier, r->syntax->barrier));
    return put_before(barrier, before);
}

// Accesses to two objects may be reordered on the strength of their types. So where bytes change
// hands, which is at an object's first access if it has no marker, nothing may pass.
static tn_status move_slot(rewriter *r, const tn_item *item, tn_value *address) {
    const tn_flow *flow = r->frame->flow;
    TN_EACH (interval, item->life) {
        tn_op *first = flow->ops[interval->first];
        bool may_follow = item->shared_from != TN_NONE && (interval->first >= item->shared_from ||
                                                           flow->cycle[interval->node] != TN_NONE);
        if (may_follow && first && r->frame->crossing.zone[interval->node] == TN_ZONE_BODY)
            TN_TRY(put_barrier(r, first));
    }
    tn_value_replace_uses(item->slot->op->results, address);
    return TN_OK;
}

static tn_status make_buffer(rewriter *r, tn_layout *layout) {
    tn_frame *f = r->frame;
    tn_op *op;
    TN_TRY(build(r, (tn_value *[2]){0}, &op, r->syntax->buffer, layout->buffer.size,
                 layout->buffer.align));
    TN_TRY(put_before(op, f->flow->region->first->first));
    r->buffer = op->results;
    TN_EACH (item, layout->items) {
        TN_TRY(build(r, (tn_value *[2]){r->buffer}, &op, r->syntax->address, item->offset));
        TN_TRY(put_before(op, r->after_begin));
        item->address = op->results;
        if (!item->slot)
            r->items_of[item->value] = item;
    }
    return TN_OK;
}

static tn_status put_escape(rewriter *r, tn_site site) {
    const tn_flow *flow = r->frame->flow;
    tn_op *barrier;
    while (site.edge == TN_NONE && ++site.slot < flow->nodes.items[site.node].end &&
           flow->ops[site.slot]->flags & TN_OP_LEADS) {
    }
    TN_TRY(build(r, (tn_value *[2]){r->buffer}, &barrier, r->syntax->barrier));
    return put(r, barrier, site);
}

// The buffer's address escapes before each load, and at least once. That happens only after a
// suspend: the part before must be no dearer to inline, or its allocation might not be elided.
static tn_status let_buffer_escape(rewriter *r, const tn_layout *layout) {
    const tn_frame *f = r->frame;
    const tn_flow *flow = f->flow;
    const uint32_t *stretch = f->crossing.stretch;
    bool *loads, *has_escaped, any = false;
    TN_NEW(f->arena, loads, flow->nodes.count);
    TN_NEW(f->arena, has_escaped, flow->nodes.count);
    TN_EACH (copy, layout->copies) {
        if (!r->items_of[copy->value])
            continue;
        any = true;
        if (copy->site.edge == TN_NONE)
            loads[stretch[copy->site.node]] = true;
        else
            TN_TRY(put_escape(r, copy->site));
    }
    for (uint32_t node = 1; node < flow->nodes.count; node++) {
        bool resumes =
            stretch[node] == node && f->crossing.zone[node] == TN_ZONE_BODY && !f->is_exit[node];
        has_escaped[node] = has_escaped[flow->dominators.parent[node]];
        if (has_escaped[node] || !(loads[node] || (resumes && !any)))
            continue;
        has_escaped[node] = any = true;
        TN_TRY(put_escape(r, (tn_site){node, flow->nodes.items[node].first, TN_NONE}));
    }
    return TN_OK;
}

static tn_status make_copy(rewriter *r, tn_copy *copy) {
    tn_value *value = tn_frame_value(r->frame, copy->value);
    const tn_item *item = r->items_of[copy->value];
    if (item) {
        TN_TRY(build(r, (tn_value *[2]){item->address}, &copy->op, r->syntax->load,
                     TN_SHOW(value->type), item->measure.align));
    } else {
        TN_TRY(tn_op_clone(value->op, &copy->op));
        r->frame->pass->counters[TN_VALUES_RECOMPUTED]++;
    }
    return put(r, copy->op, copy->site);
}

// What is put before one operation comes out in the order of the calls: loads and copies by the
// birth of their values, and only then whatever may take over the bytes that they read.
tn_status tn_rewrite_frame(tn_frame *f, tn_layout *layout) {
    rewriter r = {f, f->format->frame, .after_begin = f->crossing.begin->next};
    TN_NEW(f->arena, r.edge_ends, f->flow->edges.count);
    TN_NEW(f->arena, r.items_of, f->flow->values.count);
    if (layout->items.count) {
        TN_TRY(make_buffer(&r, layout));
        TN_TRY(let_buffer_escape(&r, layout));
    }
    for (uint32_t i = layout->copies.count; i-- > 0;)
        TN_TRY(make_copy(&r, &layout->copies.items[i]));
    TN_EACH (demand, layout->demands) {
        if (demand->copy == TN_NONE)
            continue;
        tn_use *use =
            demand->user == TN_NONE
                ? demand->use
                : &layout->copies.items[demand->user].op->operands[tn_use_index(demand->use)];
        tn_use_set(use, layout->copies.items[demand->copy].op->results);
    }
    TN_EACH (item, layout->items) {
        if (item->slot)
            continue;
        tn_value *value = tn_frame_value(f, item->value);
        tn_op *store;
        TN_TRY(build(&r, (tn_value *[2]){value, item->address}, &store, r.syntax->store,
                     TN_SHOW(value->type), item->measure.align));
        TN_TRY(put(&r, store, tn_store_site(f, item->value)));
    }
    TN_EACH (item, layout->items)
        if (item->slot)
            TN_TRY(move_slot(&r, item, item->address));
    TN_EACH (item, layout->items) {
        if (!item->slot)
            continue;
        TN_EACH (marker, item->slot->markers)
            TN_TRY(tn_op_remove(*marker));
        TN_TRY(tn_op_remove(item->slot->op));
    }
    TN_EACH (copy, layout->copies) {
        const tn_value *value = tn_frame_value(f, copy->value);
        if (!r.items_of[copy->value] && !value->uses && value->op->block)
            TN_TRY(tn_op_remove(value->op));
    }
    return TN_OK;
}
