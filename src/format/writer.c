// Turns IR back into text: each operation's own text, with its holes filled anew where they
// changed.
#include "format/writer.h"
#include "support/scan.h"

#include <stdlib.h>

typedef struct writer {
    tn_function *function;
    tn_arena *arena;
    tn_texts *pieces;
    tn_error *error;
    bool copies; // What is written has moved, so it must not pass for the input in a diff.
} writer;

// A stretch of an operation's or a header's text, and what stands there now.
typedef struct hole {
    tn_span span;
    const tn_use *use;
    const tn_value *defined;
    const tn_region *region;
    const char *addition;
} hole;
typedef TN_VEC(hole) holes;

static tn_status put(writer *w, tn_text text) {
    if (text.size == 0)
        return TN_OK;
    if (w->copies)
        TN_TRY(tn_arena_copy(w->arena, text, &text));
    if (w->pieces->count && tn_text_end(TN_LAST(*w->pieces)) == text.data &&
        tn_text_holds(w->function->module->text, text.data))
        TN_LAST(*w->pieces).size += text.size;
    else
        TN_PUSH(w->arena, *w->pieces, text);
    return TN_OK;
}

static tn_status start_line(writer *w) {
    bool at_start = !w->pieces->count || tn_text_ends(TN_LAST(*w->pieces), "\n");
    return at_start ? TN_OK : put(w, tn_text_of(w->function->module->newline));
}

static tn_status put_use(writer *w, const tn_use *use) {
    const tn_value *value = use->value;
    if (!value)
        return TN_FAIL(w->error, TN_ERROR_INVALID, tn_op_position(use->owner),
                       "an operand has no value");
    if (value->kind != TN_VALUE_CONSTANT) {
        const char *sigil = w->function->module->format->label_sigil;
        TN_TRY(put(w, tn_text_of(value->kind == TN_VALUE_LABEL ? sigil : "%")));
    } else if (use->hole.offset && !strchr(" \t\r\n([,", use->owner->text[use->hole.offset - 1])) {
        // Without a sigil, it would join the word before it.
        TN_TRY(put(w, tn_text_of(" ")));
    }
    tn_text name = value->name;
    if (value->flags & TN_VALUE_GROUPED)
        TN_TRY(tn_arena_print(w->arena, &name, "%.*s#%u", TN_SHOW(value->name), value->member));
    else if (tn_text_holds(w->function->module->text, name.data))
        TN_TRY(tn_arena_copy(w->arena, name, &name));
    return put(w, name);
}

static tn_status add_uses(writer *w, holes *list, const tn_use *uses, uint32_t count) {
    for (const tn_use *use = uses; count-- > 0; use++)
        if (use->hole.size && (use->changed || !use->value || use->value->flags & TN_VALUE_RENAMED))
            TN_PUSH(w->arena, *list, (hole){use->hole, .use = use});
    return TN_OK;
}

static tn_status add_names(writer *w, holes *list, const tn_value *values, uint32_t count,
                           uint8_t in_header) {
    for (const tn_value *value = values; count-- > 0; value++)
        if (value->site.size && value->flags & TN_VALUE_RENAMED &&
            (value->flags & TN_VALUE_IN_HEADER) == in_header)
            TN_PUSH(w->arena, *list, (hole){value->site, .defined = value});
    return TN_OK;
}

static int by_offset(const void *a, const void *b) {
    uint32_t x = ((const hole *)a)->span.offset, y = ((const hole *)b)->span.offset;
    return (x > y) - (x < y);
}

static tn_status put_block(writer *w, const tn_block *block);

static tn_status fill(writer *w, tn_text text, holes *list) {
    const char *at = text.data;
    TN_SORT(*list, by_offset);
    TN_EACH (h, *list) {
        TN_TRY(put(w, tn_text_between(at, text.data + h->span.offset)));
        at = text.data + h->span.offset + h->span.size;
        if (h->use)
            TN_TRY(put_use(w, h->use));
        else if (h->addition)
            TN_TRY(put(w, tn_text_of(h->addition)));
        else if (h->defined)
            TN_TRY(put(w, h->defined->name));
        else
            for (const tn_block *block = h->region->first; block; block = block->next)
                TN_TRY(put_block(w, block));
    }
    return put(w, tn_text_between(at, tn_text_end(text)));
}

static bool is_untouched(const writer *w, const tn_op *op) {
    return op->kind != TN_KIND_FUNCTION && !op->regions && !(op->flags & TN_OP_DIRTY) &&
           !w->function->spelling.renamed;
}

static tn_status put_op(writer *w, const tn_op *op) {
    if (op->kind == TN_KIND_FUNCTION)
        return tn_render(op->callee, w->arena, w->pieces, w->error);
    if (is_untouched(w, op))
        return put(w, tn_op_text(op));
    hole few[8];
    holes list = {few, 0, TN_COUNT(few)};
    TN_TRY(add_uses(w, &list, op->operands, op->operand_count));
    TN_TRY(add_uses(w, &list, op->labels, op->label_count));
    TN_TRY(add_names(w, &list, op->results, op->result_count, 0));
    const tn_function_spelling *spelling = &w->function->spelling;
    if (op == w->function->root && spelling->addition)
        TN_PUSH(w->arena, list, (hole){{spelling->addition_at}, .addition = spelling->addition});
    if (op == w->function->root && spelling->linkage)
        TN_PUSH(w->arena, list, (hole){spelling->old_linkage, .addition = spelling->linkage});
    for (const tn_region *region = op->regions; region; region = region->next) {
        TN_PUSH(w->arena, list, (hole){region->hole, .region = region});
        if (region->first)
            TN_TRY(add_names(w, &list, region->first->arguments, region->first->argument_count,
                             TN_VALUE_IN_HEADER));
    }
    return fill(w, tn_op_text(op), &list);
}

tn_text tn_indent_at(const tn_module *module, const char *at) {
    if (!tn_text_holds(module->text, at))
        return tn_text_of("  ");
    const char *first = tn_skip_bom(module->text), *start = at;
    // Far into a line, the search would make writing quadratic.
    while (start > first && start[-1] != '\n' && at - start < 1024)
        start--;
    const char *end = start;
    while (end < at && (*end == ' ' || *end == '\t'))
        end++;
    return tn_text_between(start, end);
}

static tn_status put_displaced(writer *w, const tn_op *op, const tn_op *neighbour) {
    const tn_module *module = w->function->module;
    bool copied = w->copies;
    w->copies = true;
    TN_TRY(start_line(w));
    TN_TRY(put(w, tn_indent_at(module, tn_op_position(neighbour ? neighbour : op))));
    if (!neighbour && op->block->region->owner->flags & TN_OP_DISPLACED)
        TN_TRY(put(w, tn_text_of("  ")));
    TN_TRY(put_op(w, op));
    w->copies = copied;
    return put(w, tn_text_of(module->newline));
}

static int by_place(const void *a, const void *b) {
    const char *x = ((const tn_orphan *)a)->at, *y = ((const tn_orphan *)b)->at;
    return (x > y) - (x < y);
}

static tn_status put_header(writer *w, const tn_block *block) {
    hole few[8];
    holes list = {few, 0, TN_COUNT(few)};
    if (block->displaced)
        TN_TRY(start_line(w));
    if (w->function->spelling.renamed) {
        TN_TRY(add_names(w, &list, &block->label, 1, 0));
        TN_TRY(add_names(w, &list, block->arguments, block->argument_count, 0));
    }
    return fill(w, block->header, &list);
}

static tn_status put_block(writer *w, const tn_block *block) {
    TN_VEC(tn_orphan) orphans = {0};
    for (const tn_orphan *orphan = block->orphans; orphan; orphan = orphan->next)
        TN_PUSH(w->arena, orphans, *orphan);
    TN_SORT(orphans, by_place);

    TN_TRY(put_header(w, block));
    const tn_op *neighbour = block->first;
    while (neighbour && neighbour->flags & TN_OP_DISPLACED)
        neighbour = neighbour->next;
    uint32_t written = 0;
    for (const tn_op *op = block->first; op; op = op->next) {
        if (op->flags & TN_OP_DISPLACED) {
            TN_TRY(put_displaced(w, op, neighbour));
            continue;
        }
        neighbour = op;
        for (; written < orphans.count && orphans.items[written].at < tn_op_position(op); written++)
            TN_TRY(put(w, orphans.items[written].text));
        if (is_untouched(w, op)) {
            TN_TRY(put(w, (tn_text){op->text - op->lead, (size_t)op->lead + op->size + op->trail}));
            continue;
        }
        TN_TRY(put(w, (tn_text){op->text - op->lead, op->lead}));
        TN_TRY(put_op(w, op));
        TN_TRY(put(w, (tn_text){op->text + op->size, op->trail}));
    }
    for (; written < orphans.count; written++)
        TN_TRY(put(w, orphans.items[written].text));
    return TN_OK;
}

tn_status tn_render(tn_function *function, tn_arena *arena, tn_texts *pieces, tn_error *error) {
    writer w = {function, arena, pieces, error, false};
    if (function->state == TN_BODY_DROPPED && function->changed) {
        TN_EACH (piece, function->spelling.pieces)
            TN_TRY(put(&w, *piece));
        return TN_OK;
    }
    if (!function->changed && !function->is_outline)
        return put(&w, function->text);
    if (function->changed && function->module->format->finish)
        TN_TRY(function->module->format->finish(function));
    return put_op(&w, function->root);
}

tn_status tn_render_joined(tn_function *function, tn_arena *arena, tn_error *error, tn_text *out) {
    tn_texts pieces = {0};
    *out = function->text;
    if (!function->changed)
        return TN_OK;
    TN_TRY(tn_render(function, arena, &pieces, error));
    return tn_join(arena, &pieces, out);
}

tn_status tn_function_reread(const tn_function *function, tn_text text, tn_arena *arena,
                             tn_error *error, tn_function **out) {
    tn_arena scratch = {0};
    TN_NEW(arena, *out, 1);
    tn_function *copy = *out;
    *copy = *function;
    copy->text = text;
    copy->state = TN_BODY_UNREAD;
    copy->changed = copy->spelling.renamed = false;
    copy->log = NULL;
    tn_status status = tn_function_read(copy, arena, &scratch, error);
    tn_arena_free(&scratch);
    return status;
}

tn_status tn_render_and_drop(tn_function *function, tn_arena *keep, tn_arena *scratch,
                             tn_error *error) {
    tn_texts pieces = {0}, *kept = &function->spelling.pieces;
    if (function->changed) {
        TN_TRY(tn_render(function, scratch, &pieces, error));
        TN_NEW(keep, kept->items, pieces.count);
    }
    for (uint32_t i = 0; i < pieces.count;) {
        tn_texts made = {pieces.items + i, 0, 0};
        for (; i < pieces.count && !tn_text_holds(function->module->text, pieces.items[i].data);
             i++)
            made.count++;
        if (made.count)
            TN_TRY(tn_join(keep, &made, &kept->items[kept->count++]));
        else
            kept->items[kept->count++] = pieces.items[i++];
    }
    function->state = TN_BODY_DROPPED;
    function->root = NULL;
    return TN_OK;
}
