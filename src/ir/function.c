// Functions: reading their bodies on demand, their names and their constants.
#include "ir/format.h"
#include "support/scan.h"

tn_status tn_report(tn_reporter *reporter, tn_status status, const char *file, tn_text text) {
    if (status == TN_OK)
        return status;
    if (status == TN_ERROR_MEMORY)
        tn_error_set(&reporter->error, NULL, "out of memory");
    tn_locator locator = tn_locator_of(file, text);
    reporter->diagnostic =
        (tn_diagnostic){tn_locate(&locator, reporter->error.at), reporter->error.message};
    return status;
}

tn_function *tn_module_function(const tn_module *module, size_t index) {
    size_t count = module->bodies.count - module->outlines.count;
    return index < count ? module->bodies.items[index] : NULL;
}

tn_text tn_function_name(const tn_function *function) { return function->name; }

bool tn_function_is_changed(const tn_function *function) { return function->changed; }

tn_status tn_function_new(tn_module *module, tn_text name, tn_function **out) {
    TN_NEW(&module->arena, *out, 1);
    (*out)->module = module;
    (*out)->name = name;
    (*out)->summary.effects = TN_EFFECTS_UNKNOWN | TN_EFFECT_UNWIND;
    return TN_OK;
}

tn_status tn_module_add_body(tn_module *module, tn_function *function) {
    function->state = TN_BODY_UNREAD;
    function->index = module->bodies.count;
    TN_PUSH(&module->arena, module->bodies, function);
    return TN_OK;
}

tn_status tn_function_make_root(tn_function *function) {
    tn_region *region;
    TN_TRY(tn_op_new(function, 0, 0, 0, &function->root));
    TN_NEW(function->arena, region, 1);
    TN_TRY(tn_block_new(function, &region->first));
    region->first->region = region;
    region->first->header = (tn_text){function->text.data, 0};
    region->owner = function->root;
    function->root->regions = region;
    tn_op_set_text(function->root, function->text, function->text);
    return TN_OK;
}

tn_status tn_outline_new(tn_module *module, tn_text text, tn_function **out) {
    TN_TRY(tn_function_new(module, tn_text_of(""), out));
    tn_function *outline = *out;
    TN_PUSH(&module->arena, module->outlines, outline);
    outline->text = text;
    outline->is_outline = true;
    outline->state = TN_BODY_READ;
    outline->arena = &outline->own_arena;
    return tn_function_make_root(outline);
}

tn_status tn_outline_add(tn_function *outline, tn_function *function) {
    tn_region *region = outline->root->regions;
    tn_op *op;
    TN_TRY(tn_op_new(outline, 0, 0, 0, &op));
    op->kind = TN_KIND_FUNCTION;
    op->callee = function;
    tn_op_set_text(
        op, function->text,
        tn_text_between(outline->text.data + region->hole.size, tn_text_end(function->text)));
    region->hole.size += op->lead + op->size;
    tn_block_append(region->first, op);
    return tn_module_add_body(outline->module, function);
}

tn_status tn_function_read(tn_function *function, tn_arena *arena, tn_arena *scratch,
                           tn_error *error) {
    if (function->state == TN_BODY_READ)
        return TN_OK;
    if (function->state != TN_BODY_UNREAD)
        return TN_FAIL(error, TN_ERROR_REFUSED, NULL, "the IR was dropped by a final run");
    function->arena = arena ? arena : &function->own_arena;
    function->op_count = function->value_count = 0;
    function->constants = (tn_map){0};
    function->spelling.addition = function->spelling.linkage = NULL;
    function->results = NULL;
    function->was_given_slots = false;
    tn_arena_mark mark = tn_arena_save(scratch);
    TN_TRY(function->module->format->read_body(function, scratch, error));
    tn_arena_rewind(scratch, mark);
    function->state = TN_BODY_READ;
    return TN_OK;
}

tn_status tn_function_body(tn_function *function, tn_region **out) {
    tn_arena scratch = {0};
    tn_status status =
        tn_function_read(function, NULL, &scratch, &function->module->reporter->error);
    tn_arena_free(&scratch);
    *out = status == TN_OK ? function->root->regions : NULL;
    return tn_module_report(function->module, status);
}

tn_status tn_function_verify(tn_function *function) {
    tn_region *body;
    TN_TRY(tn_function_body(function, &body));
    tn_arena scratch = {0};
    tn_status status = tn_function_check(function, &scratch, &function->module->reporter->error);
    tn_arena_free(&scratch);
    return tn_module_report(function->module, status);
}

void tn_function_reset(tn_function *function) {
    function->changed = function->spelling.renamed = false;
    function->state = TN_BODY_UNREAD;
}

void tn_function_doubt(tn_function *function, const char *at, const char *reason) {
    if (!function->doubt) {
        function->doubt = reason;
        function->doubt_at = at;
    }
}

uint32_t tn_first_free_name(tn_text text) {
    uint32_t first = 1;
    const char *end = tn_text_end(text);
    for (const char *at = text.data;
         (at = tn_scan_text(tn_text_between(at, end), tn_text_of("tn")));) {
        const char *digits = at += 2;
        while (at < end && tn_is_digit(*at))
            at++;
        uint32_t number = tn_text_number(tn_text_between(digits, at));
        if (number != TN_NONE && number >= first)
            first = number + 1;
    }
    return first;
}

tn_status tn_function_fresh_name(tn_function *function, tn_text *out) {
    if (function->spelling.next_name == 0)
        function->spelling.next_name = tn_first_free_name(function->text);
    return tn_arena_print(function->arena, out, "tn%u", function->spelling.next_name++);
}

tn_status tn_function_constant(tn_function *function, tn_text spelling, tn_value **out) {
    void **slot;
    TN_TRY(tn_map_slot(&function->constants, function->arena, spelling, &slot));
    if (!*slot) {
        tn_value *value;
        TN_NEW(function->arena, value, 1);
        *value =
            (tn_value){.name = spelling, .kind = TN_VALUE_CONSTANT, .id = function->value_count++};
        *slot = value;
    }
    *out = *slot;
    return TN_OK;
}
