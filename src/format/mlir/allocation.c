// The sizes of `memref.alloc` and `fir.allocmem`, and the operations that put them on the stack.
#include "format/mlir/parser.h"

enum { MAX_ELEMENT_BITS = 128 };

static bool is_fortran(const tn_op *op) { return tn_text_starts(tn_op_name(op), "fir."); }

typedef struct cursor {
    tn_mlir_token token;
    const char *end, *taken; // `taken` is the end of the last piece that was passed.
} cursor;

static cursor cursor_after_name(const tn_op *op) {
    const char *start = tn_text_end(tn_op_name(op)), *end = op->text + op->size;
    return (cursor){tn_mlir_lex_piece(start, end, 0), end, start};
}

static tn_text take(cursor *c) {
    tn_mlir_token token = c->token;
    c->taken = tn_mlir_end(token);
    c->token = tn_mlir_lex_piece(c->taken, c->end, token.kind);
    return tn_mlir_text(token);
}

static bool accept(cursor *c, const char *piece) {
    return tn_text_is(tn_mlir_text(c->token), piece) && take(c).size;
}

// No target takes more than this for an element. 0 if the type is not known.
static uint32_t read_element(cursor *c) {
    if (accept(c, "index"))
        return 8;
    if (accept(c, "complex")) {
        uint32_t part =
            accept(c, "<") && c->token.kind == TN_MLIR_WORD && !tn_mlir_is(c->token, "complex")
                ? read_element(c)
                : 0;
        return accept(c, ">") ? 2 * part : 0;
    }
    if (accept(c, "!fir.logical")) {
        uint32_t bytes = accept(c, "<") ? tn_text_number(take(c)) : 0;
        return accept(c, ">") && bytes <= 8 ? bytes : 0;
    }
    tn_text word = take(c);
    size_t letters = tn_text_starts(word, "bf") || tn_text_starts(word, "ui")
                         ? 2
                         : tn_text_starts(word, "i") || tn_text_starts(word, "f");
    uint32_t bits = tn_text_number((tn_text){word.data + letters, word.size - letters}), bytes = 1;
    if (!letters || bits > MAX_ELEMENT_BITS)
        return 0;
    while (bytes * 8 < bits)
        bytes *= 2;
    return bytes;
}

// Reads `4x?xf32>`. A layout or a memory space after the element is not understood.
static bool read_shape(cursor *c, const tn_op *op, tn_allocation *out) {
    while (c->token.kind == TN_MLIR_NUMBER || c->token.kind == '?') {
        tn_text extent = take(c);
        if (!tn_text_is(extent, "?")) {
            out->bytes *= tn_text_number(extent);
        } else if (out->extent_count < TN_MIN(op->operand_count, TN_MAX_EXTENTS)) {
            out->extents[out->extent_count] = tn_op_input(op, out->extent_count);
            out->extent_count++;
        } else {
            return false;
        }
        if (out->bytes > INT32_MAX || !accept(c, "x"))
            return false;
    }
    uint32_t element = read_element(c);
    out->bytes *= element;
    return element && accept(c, ">") && out->extent_count == op->operand_count;
}

bool tn_mlir_decode_array(const tn_value *value, tn_array_type *out) {
    if (!value->type.size)
        return false;
    const char *start = value->type.data, *end = tn_text_end(value->type);
    cursor c = {tn_mlir_lex_piece(start, end, 0), end, start};
    *out = (tn_array_type){0};
    if (!accept(&c, "memref") || !accept(&c, "<"))
        return false;
    for (; c.token.kind == TN_MLIR_NUMBER || c.token.kind == '?'; out->rank++) {
        out->wide = out->wide << 1 | !tn_text_is(take(&c), "1");
        if (!accept(&c, "x"))
            return false;
    }
    out->element = tn_text_between(c.taken, end);
    out->element_bytes = read_element(&c);
    return out->element_bytes;
}

// The result of `memref.dim` is an affine symbol only while it is seen to come from the allocation.
static bool is_in_affine_region(const tn_op *op) {
    while ((op = tn_region_owner(op->block->region)))
        if (tn_text_starts(tn_op_name(op), "affine."))
            return true;
    return false;
}

// Below the top level of a function, that matters to `memref.dim`, and to each `linalg` operation
// that is later turned into affine loops. Those take a constant size from the type.
static bool may_bound_affine_loop(const tn_value *buffer, bool is_dynamic, int casts_left) {
    for (const tn_use *use = buffer->uses; use; use = use->next) {
        const tn_op *user = use->owner;
        tn_text name = tn_op_name(user);
        if (tn_text_is(name, "memref.dim") || (is_dynamic && tn_text_starts(name, "linalg.")))
            return true;
        if (tn_text_is(name, "memref.cast") && user->result_count &&
            (!casts_left || may_bound_affine_loop(user->results, is_dynamic, casts_left - 1)))
            return true;
    }
    return false;
}

// Gives the type of the buffer. Any attribute but an alignment may mean that it must be on the
// heap.
static tn_text read_memref(const tn_op *op, tn_allocation *out) {
    cursor c = cursor_after_name(op);
    while (c.token.kind > TN_MLIR_BROKEN && !accept(&c, ")"))
        take(&c);
    if (accept(&c, "{")) {
        uint32_t align = accept(&c, "alignment") && accept(&c, "=") ? tn_text_number(take(&c)) : 0;
        if (!align || (accept(&c, ":") && !accept(&c, "i64")) || !accept(&c, "}"))
            return (tn_text){0};
        out->align = TN_MAX(out->align, align);
    }
    const char *start = accept(&c, ":") ? c.token.start : NULL;
    if (!start || !accept(&c, "memref") || !accept(&c, "<") || !read_shape(&c, op, out) ||
        (out->extent_count && is_in_affine_region(op)))
        return (tn_text){0};
    return tn_text_between(start, c.taken);
}

// Gives the type of the array. Flang marks what the program itself allocates as `must_be_heap`.
static tn_text read_array(const tn_op *op, tn_allocation *out) {
    cursor c = cursor_after_name(op);
    const char *start = c.token.start;
    if (!accept(&c, "!fir.array") || !accept(&c, "<") || !read_shape(&c, op, out))
        return (tn_text){0};
    tn_text type = tn_text_between(start, c.taken);
    while (c.token.kind > TN_MLIR_BROKEN)
        if (tn_text_ends(tn_text_unquote(take(&c)), "must_be_heap"))
            return (tn_text){0};
    return type;
}

static tn_text read_type(const tn_op *op, tn_allocation *out) {
    *out = (tn_allocation){.bytes = 1, .align = op->role->shape.align};
    if (op->flags & TN_OP_GENERIC)
        return (tn_text){0};
    if (tn_text_is(tn_op_name(op), "fir.allocmem"))
        return read_array(op, out);
    return tn_text_is(tn_op_name(op), "memref.alloc") ? read_memref(op, out) : (tn_text){0};
}

bool tn_mlir_decode_allocation(const tn_op *op, tn_allocation *out) {
    enum { MAX_CASTS = 4 };
    return read_type(op, out).size > 0 &&
           (op->block->region->owner == op->function->root ||
            !may_bound_affine_loop(op->results, out->extent_count > 0, MAX_CASTS));
}

// ---- Edits

// A buffer of a constant size keeps its type, so that later passes can take it apart. FIR has no
// way to ask for an alignment but by the type.
tn_status tn_mlir_emit_slot(tn_function *function, tn_edit *edit) {
    tn_allocation allocation;
    tn_layout layout = edit->type.layout;
    tn_text type = read_type(edit->op, &allocation);
    if (is_fortran(edit->op))
        return tn_op_spell(function, NULL, 0, &edit->made, "%%r = fir.alloca !fir.array<%uxi128>",
                           layout.size / 16);
    if (allocation.extent_count)
        TN_TRY(tn_arena_print(function->arena, &type, "memref<%uxi8>", layout.size));
    return tn_op_spell(function, NULL, 0, &edit->made,
                       "%%r = memref.alloca() {alignment = %u : i64} : %.*s", layout.align,
                       TN_SHOW(type));
}

tn_status tn_mlir_emit_view(tn_function *function, tn_edit *edit) {
    static const char extents[] = "%2, %3, %4, %5";
    tn_allocation allocation;
    uint32_t size = edit->type.layout.size;
    tn_text type = read_type(edit->op, &allocation);
    tn_value *values[2 + TN_MAX_EXTENTS] = {edit->values[0]};
    if (is_fortran(edit->op))
        return tn_op_spell(
            function, values, 1, &edit->made,
            "%%r = fir.convert %%0 : (!fir.ref<!fir.array<%uxi128>>) -> !fir.heap<%.*s>", size / 16,
            TN_SHOW(type));
    if (!allocation.extent_count)
        return tn_op_spell(function, values, 1, &edit->made, "%%r = memref.cast %%0 : %.*s to %.*s",
                           TN_SHOW(type), TN_SHOW(type));
    TN_TRY(tn_mlir_make_index(edit->place, 0, &values[1]));
    memcpy((void *)&values[2], (void *)allocation.extents, sizeof allocation.extents);
    return tn_op_spell(function, values, 2 + allocation.extent_count, &edit->made,
                       "%%r = memref.view %%0[%%1][%.*s] : memref<%uxi8> to %.*s",
                       (int)allocation.extent_count * 4 - 2, extents, size, TN_SHOW(type));
}

// Appends `text` to that of `op`, and then a region of one empty block.
static tn_status add_region(tn_op *op, const char *text, tn_region **link) {
    TN_TRY(tn_op_respell(op, (tn_span){op->size, 0}, text));
    TN_NEW(op->function->arena, *link, 1);
    **link = (tn_region){.owner = op, .ordered = true};
    TN_TRY(tn_block_new(op->function, &(*link)->first));
    (*link)->first->region = *link;
    (*link)->first->header = tn_text_of("");
    return TN_OK;
}

// Gives `choice` two regions, each of which yields `value` of `type`, or nothing.
static tn_status add_arms(tn_op *choice, tn_value *value, tn_text type) {
    tn_function *function = choice->function;
    const char *newline = function->module->newline;
    const char *name = is_fortran(choice) ? "fir.result" : "scf.yield";
    tn_text indent = tn_indent_at(function->module, choice->origin), text;
    uint32_t starts[2];
    for (int arm = 0; arm < 2; arm++) {
        tn_region **link = arm ? &choice->regions->next : &choice->regions;
        tn_op *yield;
        TN_TRY(tn_arena_print(function->arena, &text, "%.*s%s {%s", arm ? (int)indent.size : 0,
                              indent.data, arm ? "} else" : "", newline));
        TN_TRY(add_region(choice, text.data, link));
        starts[arm] = choice->size;
        TN_TRY(tn_op_spell(function, &value, 1, &yield, "%s%s%.*s", name, type.size ? " %0 : " : "",
                           TN_SHOW(type)));
        yield->origin = choice->origin;
        TN_TRY(tn_op_move(yield, (*link)->first, NULL));
    }
    TN_TRY(tn_arena_print(function->arena, &text, "%.*s}", TN_SHOW(indent)));
    TN_TRY(tn_op_respell(choice, (tn_span){choice->size, 0}, text.data));
    choice->regions->hole = (tn_span){starts[0], 0};
    choice->regions->next->hole = (tn_span){starts[1], 0};
    const tn_roles *roles = &function->module->models->of[TN_FORMAT_MLIR].operations;
    tn_role_apply(tn_roles_find(roles, tn_op_name(choice)), choice, 1);
    return TN_OK;
}

// The operation goes into the second region of a new `if`.
tn_status tn_mlir_emit_guard(tn_function *function, tn_edit *edit) {
    tn_op *op = edit->op, *choice;
    const char *name = is_fortran(op) ? "fir.if" : "scf.if";
    tn_text type = op->result_count ? read_type(op, &(tn_allocation){0}) : tn_text_of("");
    if (type.size && is_fortran(op))
        TN_TRY(tn_arena_print(function->arena, &type, "!fir.heap<%.*s>", TN_SHOW(type)));
    TN_TRY(type.size ? tn_op_spell(function, edit->values, 1, &choice, "%%r = %s %%0 -> (%.*s)",
                                   name, TN_SHOW(type))
                     : tn_op_spell(function, edit->values, 1, &choice, "%s %%0", name));
    choice->origin = tn_op_position(op);
    TN_TRY(add_arms(choice, edit->values[1], type));
    tn_op *otherwise = choice->regions->next->first->last;
    TN_TRY(tn_op_move(choice, op->block, op));
    TN_TRY(tn_op_move(op, otherwise->block, otherwise));
    edit->made = choice->regions->first->last;
    if (op->result_count) {
        edit->merge = choice;
        tn_value_replace_uses(op->results, choice->results);
        tn_use_set(otherwise->operands, op->results);
    }
    return TN_OK;
}
