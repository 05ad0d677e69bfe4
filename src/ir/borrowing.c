#include "ir/borrowing.h"
#include "ir/format.h"

bool tn_can_borrow(const tn_function *function, const tn_value *parameter) {
    const tn_format *format = function->module->format;
    return format->can_borrow && format->can_borrow(function, parameter);
}

tn_function *tn_find_callee(const tn_function *function, tn_text name) {
    tn_function *found = tn_map_get(function->symbols, name);
    if (found || !tn_text_ends(name, TN_BORROWING_SUFFIX))
        return found;
    name.size -= strlen(TN_BORROWING_SUFFIX);
    found = tn_map_get(function->symbols, name);
    return found && found->borrowing ? &found->borrowing->body : NULL;
}

void tn_mark_borrowed(const tn_function *function) {
    const tn_block *entry = function->root->regions->first;
    for (uint32_t i = 0; function->traits.borrowed && i < entry->argument_count; i++) {
        if (!tn_is_borrowed(function, i))
            continue;
        entry->arguments[i].flags |= TN_VALUE_HELD | TN_VALUE_OWN_CONVENTION;
        entry->arguments[i].owned = 0;
    }
}

// An operand that was left to the callee's summary still is.
void tn_mark_lent(tn_op *call) {
    const tn_function *callee = call->callee;
    if (!callee || !callee->traits.borrowed || callee->borrowing)
        return;
    for (uint32_t i = 0; i < call->operand_count; i++)
        if (tn_is_borrowed(callee, i) && call->operands[i].mode == TN_MODE_CONSUME)
            call->operands[i].mode = TN_MODE_BORROW;
}

static tn_status make_borrowing(tn_function *function) {
    tn_borrowing *made;
    TN_NEW(function->keep, made, 1);
    made->parameter_count = function->root->regions->first->argument_count;
    TN_NEW(function->keep, made->releases, made->parameter_count);
    made->body = (tn_function){.module = function->module,
                               .index = function->index,
                               .format_data = function->format_data,
                               .traits = function->traits,
                               .releases = made->releases,
                               .summary.effects = TN_EFFECTS_UNKNOWN | TN_EFFECT_UNWIND,
                               .state = TN_BODY_DROPPED};
    function->borrowing = made;
    return tn_arena_print(function->keep, &made->body.name, "%.*s" TN_BORROWING_SUFFIX,
                          TN_SHOW(function->name));
}

tn_status tn_borrow(tn_function *function, uint32_t parameter, const tn_op *release,
                    bool skips_null) {
    if (!function->borrowing)
        TN_TRY(make_borrowing(function));
    function->traits.borrowed |= 1U << parameter;
    function->borrowing->body.traits.borrowed = function->traits.borrowed;
    function->borrowing->releases[parameter] =
        (tn_late_release){.role = release->role,
                          .is_precise = release->flags & TN_OP_PRECISE,
                          .skips_null = skips_null};
    tn_mark_borrowed(function);
    return TN_OK;
}
